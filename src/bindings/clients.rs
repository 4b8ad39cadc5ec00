//! Reads an agent's settings for `init` and `status`.

use super::boundary::{Result, contain, to_js};
use crate::clients::{Contents, toml::Node};
use napi::bindgen_prelude::*;
use napi_derive::napi;

/// What the core reads in a settings file.
#[derive(serde::Serialize, schemars::JsonSchema)]
pub struct ClientSettings {
    /// The settings in it that switch hooks off.
    switches: Vec<String>,
    /// Its tree, if it is TOML.
    #[schemars(with = "Option<serde_json::Value>")]
    toml: Option<Node>,
}

/// Reads the `text` of `file`, and throws if it does not parse. @internal
#[napi(ts_return_type = "ClientSettings")]
pub fn read_client_settings<'env>(env: &'env Env, file: String, text: String) -> Result<Unknown<'env>> {
    contain(|| {
        let toml = file.to_lowercase().ends_with(".toml").then(|| Node::parse(&text)).transpose()?;
        to_js(env, &ClientSettings { switches: Contents::read(file.as_ref(), &text)?.switches, toml })
    })
}
