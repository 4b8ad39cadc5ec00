//! Sums journals up for the command.

use super::boundary::{Result, contain, to_js};
use super::tree::settings;
use crate::report::Report;
use napi::bindgen_prelude::*;
use napi_derive::napi;

/// @internal
#[napi(ts_args_type = "files: string[], selection: Selection")]
pub fn summarise_journals<'env>(env: &'env Env, files: Vec<String>, selection: Unknown) -> Result<Unknown<'env>> {
    contain(|| to_js(env, &Report::of(&files, settings(env, Some(selection), "selection")?)?))
}
