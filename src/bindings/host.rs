//! What cofferdam's own hosts need of the core besides judging and masking.

use super::boundary::{Result, contain, to_js};
use super::guard::JsGuard;
use super::tree::settings;
use crate::guard::{Answer, SharedStore};
use crate::json::raw;
use crate::store::{Event, offers::Offer};
use crate::text::path::absolute;
use crate::{Error, inspect, scrub};
use napi::bindgen_prelude::*;
use napi_derive::napi;
use serde_json::value::RawValue;
use std::cell::RefCell;
use std::collections::BTreeMap;

/// Something that a host has learned.
#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum HostEvent {
    /// The host has begun to guard.
    Started,
    /// The agent's client goes by this name.
    ClientNamed(String),
    /// The agent works in this folder too, which is a path or a `file:` URL.
    AddRoot(String),
    /// The host was started in this folder, which may be the agent's project.
    StartedIn(String),
    /// The host has named all the folders that it knows of.
    RootsSettled,
    /// A server is given these variables or headers, of which some may be secret.
    LearnVariables(BTreeMap<String, serde_json::Value>),
    /// The harness keeps its provider keys in this file.
    LearnKeyStore(String),
    /// This came of the question with this id.
    Answered {
        /// The id in the verdict.
        id: String,
        /// What came of it.
        answer: Answer,
    },
    /// The last prompts of a session may not have come from the user.
    RetractPrompts {
        /// The session.
        session: String,
        /// How many.
        count: usize,
    },
    /// The harness has copied a command's output into a file, which is to be masked in place.
    Captured {
        /// The file, which may still be growing.
        file: String,
        /// How many of its bytes have been masked before.
        masked: u64,
    },
    /// This session is over.
    EndSession(String),
    /// The model said this.
    ModelReplied(String),
    /// The shared store has failed, for this reason.
    StoreDown(String),
    /// The shared store has lost records, and this says how: "has been flushed".
    StoreLost(String),
    /// The shared store works.
    StoreUp,
    /// This went wrong in the host, and the user and the journal should hear of it.
    Failed(String),
}

/// Tells `guard` of an event. Returns the alert that is due for it, if any. @internal
#[napi(ts_args_type = "guard: Guard, event: HostEvent", ts_return_type = "Request | null")]
pub fn tell<'env>(env: &'env Env, guard: &JsGuard, event: Unknown) -> Result<Unknown<'env>> {
    contain(|| {
        let guard = guard.open()?;
        match settings(env, Some(event), "event")? {
            HostEvent::Started => guard.note_start(),
            HostEvent::ClientNamed(name) => guard.reporter.set_agent(&name),
            HostEvent::AddRoot(root) => guard.rules.add_root(&absolute(&root, &guard.root)),
            HostEvent::StartedIn(folder) => guard.rules.guess_root(folder.as_ref()),
            HostEvent::RootsSettled => guard.discovery.settle(),
            HostEvent::StoreLost(what) => guard.memory.note_loss(&what),
            HostEvent::LearnVariables(variables) => guard
                .secrets
                .learn_variables(variables.iter().filter_map(|(name, value)| Some((&**name, value.as_str()?)))),
            HostEvent::LearnKeyStore(file) => guard.secrets.learn_key_store(file.as_ref()),
            HostEvent::Answered { id, answer } => return to_js(env, &guard.resolve(&id, answer)?),
            HostEvent::RetractPrompts { session, count } => guard.retract_prompts(count, &session),
            HostEvent::Captured { file, masked } => guard.mask_capture(file.as_ref(), masked)?,
            HostEvent::EndSession(session) => guard.end_session(&session),
            HostEvent::ModelReplied(reply) => guard.note_reply(&reply),
            HostEvent::StoreDown(cause) => guard.memory.set_outage(Some(cause)),
            HostEvent::StoreUp => guard.memory.set_outage(None),
            HostEvent::Failed(message) => guard.reporter.announce(Event::new("error", message)),
        }
        Ok(Null.into_unknown(env)?)
    })
}

/// What a host may ask about its guard.
#[derive(serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HostStatus {
    /// The store that the host must connect.
    shared_store: Option<SharedStore>,
    /// Whether an option names the workspace.
    has_root: bool,
    /// Whether the guard knows any project's secrets.
    has_workspace: bool,
    /// Whether the guard only journals.
    is_watching: bool,
    /// The layers of settings in force.
    layers: Vec<crate::settings::Explained>,
    /// The ids of the user's path rules, those in `rulesFile` too.
    user_rules: Vec<String>,
    /// What in them was ignored.
    ignored: Vec<String>,
    /// The system's and the projects' files that count, whether they exist or not.
    settings_files: Vec<std::path::PathBuf>,
    /// The token to plant in the system prompt.
    prompt_canary: Option<String>,
    /// How many events of each type there have been.
    counters: BTreeMap<String, u64>,
    /// The journal's folder, if an option names it.
    journal_folder: Option<std::path::PathBuf>,
    /// The first errors that the user was told of.
    errors: Vec<String>,
    /// The `sg_*` tools.
    #[schemars(with = "()", extend("x-typescript" = "{ name: string; description: string; inputSchema: object }[]"))]
    inspection_tools: &'static RawValue,
}

/// @internal
#[napi(ts_return_type = "HostStatus")]
pub fn host_status<'env>(env: &'env Env, guard: &JsGuard) -> Result<Unknown<'env>> {
    contain(|| {
        let guard = guard.open()?;
        let status = HostStatus {
            shared_store: guard.memory.shared.clone(),
            has_root: guard.settings.origin("root").is_some(),
            has_workspace: guard.discovery.has_workspace(),
            is_watching: guard.settings.is_watching(),
            layers: guard.settings.explain(),
            user_rules: guard.rules.current().policy.own_ids(),
            ignored: guard.settings.warnings.clone(),
            settings_files: guard.rules.settings_files(),
            prompt_canary: guard.canary.clone(),
            counters: guard.reporter.counters(),
            journal_folder: guard.settings.options.audit.dir.as_ref().map(|folder| guard.root.join(folder)),
            errors: guard.reporter.errors(),
            inspection_tools: serde_json::from_str(inspect::tools::DEFINITIONS).map_err(|_| Error::Internal)?,
        };
        to_js(env, &status)
    })
}

/// Gives `guard` the records that were `read` from a shared store and, if the host `has_room`, takes its own. @internal
#[napi]
pub fn exchange_records(guard: &JsGuard, read: Vec<BufferSlice>, has_room: bool) -> Result<Vec<Buffer>> {
    contain(|| {
        let memory = &guard.open()?.memory;
        read.iter().for_each(|record| memory.absorb_stored(record));
        Ok(if has_room { memory.take_unsaved().into_iter().map(Buffer::from).collect() } else { Vec::new() })
    })
}

/// `variables` without those that are for the guard alone. @internal
#[napi(ts_args_type = "guard: Guard, variables: object", ts_return_type = "Record<string, string>")]
pub fn child_environment<'env>(env: &'env Env, guard: &JsGuard, variables: Unknown) -> Result<Unknown<'env>> {
    contain(|| {
        let (guard, mut variables): (_, serde_json::Map<_, _>) =
            (guard.open()?, settings(env, Some(variables), "env")?);
        variables.retain(|name, _| !guard.is_own_variable(name));
        to_js(env, &variables)
    })
}

/// The remedy that a refusal offered under `id`. With `accept`, it is saved first. @internal
#[napi(ts_return_type = "Offer")]
pub fn offer<'env>(env: &'env Env, id: String, accept: bool) -> Result<Unknown<'env>> {
    contain(|| {
        let offer = Offer::find(&id)?;
        if accept {
            offer.accept()?;
        }
        to_js(env, &offer)
    })
}

/// The start of a running job's output, up to where a secret may have only partly arrived. @internal
#[napi]
pub fn complete_part(guard: &JsGuard, output: String) -> Result<String> {
    contain(|| Ok(guard.open()?.complete_part(&output).to_owned()))
}

/// A file in UTF-8 or, with a byte order mark, UTF-16. @internal
#[napi]
pub fn read_text(path: String) -> Result<String> {
    contain(|| Ok(crate::store::read_text(path.as_ref(), "the file")?.to_string()))
}

/// Where the member at `path` starts and ends in `json`, or with `items` each item of that array. @internal
#[napi(ts_return_type = "[start: number, end: number][]")]
pub fn json_spans(json: &[u8], path: Vec<String>, items: bool) -> Result<Vec<[u32; 2]>> {
    contain(|| Ok(raw::spans(json, &path, items).iter().map(|span| [span.start as u32, span.end as u32]).collect()))
}

/// A function that masks each next piece of a stream, with the known values of `guard` too. No piece ends it. @internal
#[napi(ts_return_type = "(piece?: Buffer) => Buffer")]
pub fn open_stream<'env>(env: &'env Env, guard: Option<&JsGuard>) -> Result<Function<'env, (), Buffer>> {
    contain(|| {
        let secrets = guard.map(JsGuard::open).transpose()?.map(|guard| guard.secrets.clone());
        let state = RefCell::new((scrub::Stream::default(), secrets));
        Ok(env.create_function_from_closure("push", move |call| {
            let piece = if call.length() > 0 { Some(call.get::<BufferSlice>(0)?) } else { None };
            let masked = contain(|| {
                let (stream, secrets) = &mut *state.borrow_mut();
                // The end of the stream lets go of the known values.
                let secrets = if piece.is_some() { secrets.clone() } else { secrets.take() };
                let find = |text: &[u8]| secrets.as_ref().map_or_else(|| scrub::find(text), |it| it.find_afresh(text));
                Ok(match piece {
                    Some(piece) => stream.push(&piece, find),
                    None => stream.finish(find),
                })
            });
            masked.map(Buffer::from).map_err(|error| napi::Error::from_reason(&error.reason))
        })?)
    })
}
