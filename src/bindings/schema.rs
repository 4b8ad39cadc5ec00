//! Describes the values that cross the boundary, so that `npm/generate.mjs` can write their typings.

use super::boundary::{Result, contain, to_js};
use super::{calls, clients, exfil, host};
use crate::{assess, canary, guard, inspect, policy, settings};
use napi::bindgen_prelude::*;
use napi_derive::napi;

type Options =
    (settings::Options, policy::Rules, settings::Layer, settings::Profile, assess::Options, crate::report::Selection);
type Answers = (
    assess::Assessment,
    policy::Classification,
    inspect::tools::Status,
    guard::Reloaded,
    calls::Judged,
    host::HostStatus,
    clients::ClientSettings,
    crate::store::offers::Offer,
);
type Arguments = (inspect::Op, canary::watermark::Position, guard::Source, guard::Reply, host::HostEvent);
type Exfil = (exfil::ExfilEvent, exfil::FailureCause, crate::exfil::Failure, crate::exfil::Alert);

/// The JSON Schema of each type by its name, and the other spellings of options. @internal
#[napi]
pub fn describe(env: &Env) -> Result<Unknown<'_>> {
    let mut generator = schemars::generate::SchemaSettings::draft07().into_generator();
    generator.subschema_for::<(Options, Answers, Arguments, Exfil)>();
    contain(|| to_js(env, &serde_json::json!({ "types": generator.definitions(), "aliases": settings::ALIASES })))
}
