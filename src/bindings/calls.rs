//! The bindings behind every call and result, which cross as JavaScript values or as the bytes of JSON-RPC messages.
//!
//! A large message is handled, and git is asked, off the main thread, so that other calls go on. The answer is then a
//! promise.

use super::boundary::{Result, catch, contain, to_js};
use super::guard::JsGuard;
use super::tree::{Tree, json, settings};
use crate::guard::{Guard, Need, Progress, Request, Scope, Source, Step, Verdict};
use crate::json::{self, Json};
use crate::tools::{Call, Tool, Trait};
use crate::{Error, mcp};
use napi::ScopedTask;
use napi::bindgen_prelude::*;
use napi_derive::napi;
use std::borrow::Cow;
use std::sync::Arc;

/// From this size a message takes milliseconds.
const LARGE_MESSAGE: usize = 512 << 10;

/// How far judging a call has got: it has either a need or a verdict.
#[derive(Default, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Judged {
    need: Option<Need>,
    /// With a need: what to hand to `judge` once it is met.
    #[serde(skip_serializing)]
    #[schemars(with = "Option<serde_json::Value>")]
    progress: Option<Progress>,
    verdict: Option<Verdict>,
    /// With an `ask`: for how long a yes can hold.
    scopes: Option<Vec<Scope>>,
    /// With an `ask`: the id with which `cofferdam allow` saves a yes for always.
    offer: Option<String>,
    /// The message to forward, if it is no longer the same.
    message: Option<String>,
    /// The alerts to post.
    alerts: Option<Vec<Request>>,
}

impl Judged {
    /// `None` for the usual case: a call that runs as it is, with nothing else to be done.
    fn of(step: crate::Result<Step>) -> Option<Self> {
        match step.unwrap_or_else(|error| Step::Done(error.into(), Vec::new())) {
            Step::Need(need, progress) => Some(Self { need: Some(need), progress: Some(progress), ..Self::default() }),
            Step::Done(Verdict::Allow { edits }, alerts) if edits.is_empty() && alerts.is_empty() => None,
            Step::Done(verdict, alerts) => {
                let (scopes, offer) = match &verdict {
                    Verdict::Ask { scopes, offer, .. } => (Some(scopes.clone()), offer.clone()),
                    _ => (None, None),
                };
                Some(Self { verdict: Some(verdict), scopes, offer, alerts: Some(alerts), ..Self::default() })
            }
        }
    }

    fn edits(&mut self) -> Option<&mut [json::Edit]> {
        self.verdict.as_mut().map(Verdict::edits).filter(|edits| !edits.is_empty())
    }

    fn into_js(self, env: &Env) -> crate::Result<Unknown<'_>> {
        let judged = to_js(env, &self)?;
        Object::from_unknown(judged)?.set("progress", self.progress.map(External::new))?;
        Ok(judged)
    }
}

/// A message's guard, and what the host knows about the message.
struct Wire {
    guard: Arc<Guard>,
    server: Option<String>,
    session: Option<String>,
}

impl Wire {
    fn new(guard: &JsGuard, about: Unknown) -> crate::Result<Self> {
        let about = Object::from_unknown(about)?;
        Ok(Self { guard: guard.open()?.clone(), server: about.get("server")?, session: about.get("session")? })
    }

    fn about(&self) -> Call<'_> {
        Call { server: self.server.as_deref(), session: self.session.as_deref(), ..Call::of("", &Json::Null) }
    }

    fn judge(&self, message: &[u8], progress: Progress) -> Answer {
        let message = text(message);
        let mut judged = match catch(|| mcp::judge(&self.guard, &self.about(), &message, progress)) {
            Err(error) if self.guard.lets_pass(&error) => None,
            step => Judged::of(step),
        };
        if let Some(judged) = &mut judged {
            judged.message = judged.edits().map(|edits| json::apply(&message, edits));
        }
        Either::A(judged.map(Box::new))
    }

    fn mask(&self, message: &[u8], request: Option<&[u8]>) -> crate::Result<Answer> {
        match mcp::mask(&self.guard, &self.about(), &text(message), request.map(text).as_deref()) {
            Err(error) if self.guard.lets_pass(&error) => Ok(Either::B(None)),
            masked => masked.map(Either::B),
        }
    }
}

fn text(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode_without_bom_handling(bytes).0
}

/// A judged message, or a masked one.
type Answer = Either<Option<Box<Judged>>, Option<String>>;

fn answer_to_js(env: &Env, answer: Answer) -> crate::Result<Unknown<'_>> {
    match answer {
        Either::A(Some(judged)) => judged.into_js(env),
        Either::B(Some(masked)) => Ok(Buffer::from(masked).into_unknown(env)?),
        _ => Ok(Null.into_unknown(env)?),
    }
}

/// Work for a pool thread.
struct Slow(Option<Box<dyn FnOnce() -> crate::Result<Answer> + Send>>);

impl Slow {
    fn start(env: &Env, work: impl FnOnce() -> crate::Result<Answer> + Send + 'static) -> crate::Result<Unknown<'_>> {
        Ok(AsyncTask::new(Self(Some(Box::new(work)))).into_unknown(env)?)
    }
}

impl<'task> ScopedTask<'task> for Slow {
    type Output = crate::Result<Answer>;
    type JsValue = Unknown<'task>;

    fn compute(&mut self) -> napi::Result<Self::Output> {
        Ok(catch(|| self.0.take().ok_or(Error::Internal)?()))
    }

    fn resolve(&mut self, env: &'task Env, answer: Self::Output) -> napi::Result<Self::JsValue> {
        catch(|| answer_to_js(env, answer?)).map_err(|error| napi::Error::from_reason(error.to_string()))
    }
}

/// Judges `call`, or else a `message`, of which `call` gives the server and the session. Null means "run it as it is".
/// What cannot be checked is denied. With `mayWait`, the call can be held back behind an open question. @internal
#[napi(
    ts_args_type = "guard: Guard, call: Partial<Call>, message?: Buffer, mayWait?: boolean, progress?: unknown, replies?: Reply[]",
    ts_return_type = "Judged | null | Promise<Judged | null>"
)]
pub fn judge<'env>(
    env: &'env Env,
    guard: &JsGuard,
    call: Unknown<'env>,
    message: Option<BufferSlice>,
    may_wait: Option<bool>,
    progress: Option<&mut External<Progress>>,
    replies: Option<Vec<Unknown>>,
) -> Result<Unknown<'env>> {
    let judged = catch(|| {
        let mut progress: Progress = progress.map(|progress| std::mem::take(&mut **progress)).unwrap_or_default();
        progress.may_wait = may_wait == Some(true);
        progress.replies =
            replies.into_iter().flatten().map(|it| settings(env, Some(it), "reply")).collect::<crate::Result<_>>()?;
        if progress.awaits_git() {
            let guard = guard.open()?.clone();
            return Slow::start(env, move || {
                guard.ask_git(&mut progress);
                Ok(Either::A(Some(
                    Judged { need: Some(Need::AskGit), progress: Some(progress), ..Judged::default() }.into(),
                )))
            });
        }
        let Some(message) = message else { return judge_call(env, guard.open()?, call, progress) };
        let wire = Wire::new(guard, call)?;
        if message.len() < LARGE_MESSAGE {
            return answer_to_js(env, wire.judge(&message, progress));
        }
        let message = message.into_buffer(env)?;
        Slow::start(env, move || Ok(wire.judge(&message, progress)))
    });
    contain(|| match judged {
        Err(error) if guard.open().is_ok_and(|guard| guard.lets_pass(&error)) => Ok(Null.into_unknown(env)?),
        Err(error) => answer_to_js(env, Either::A(Judged::of(Err(error)).map(Box::new))),
        judged => judged,
    })
}

fn judge_call<'env>(
    env: &'env Env,
    guard: &Guard,
    call: Unknown<'env>,
    progress: Progress,
) -> crate::Result<Unknown<'env>> {
    let (call, tree) = Tree::read(env, call)?;
    let Some(mut judged) = Judged::of(Ok(guard.judge(&Call::from_json(&call)?, progress))) else {
        return Ok(Null.into_unknown(env)?);
    };
    let edited = judged.edits().map(|edits| tree.edited(edits)).transpose()?;
    let judged = judged.into_js(env)?;
    if let Some(edited) = edited {
        let args: Unknown = Object::from_unknown(edited)?.get_named_property("args")?;
        Object::from_unknown(judged)?.get_named_property::<Object>("verdict")?.set("args", args)?;
    }
    Ok(judged)
}

/// Masks a `value` that came of `call`. `isCaptured` says that the harness may have copied it into a file too. @internal
#[napi(
    ts_generic_types = "T",
    ts_args_type = "guard: Guard, call: Call, value: T, source?: Source",
    ts_return_type = "{ result: T; changed: boolean; summary?: string; isCaptured?: true }"
)]
pub fn mask<'env>(
    env: &'env Env,
    guard: &JsGuard,
    call: Unknown,
    value: Unknown<'env>,
    source: Option<Unknown>,
) -> Result<Object<'env>> {
    let masked = catch(|| {
        let source: Option<Source> = source.map(|source| settings(env, Some(source), "source")).transpose()?;
        let ((value, tree), guard, call) = (Tree::read(env, value)?, guard.open()?, json(env, call)?);
        let call = Call::from_json(&call)?;
        let mut outcome = guard.after_call(&call, &value, source.unwrap_or_default())?;
        let mut answer = Object::new(env)?;
        answer.set("result", tree.edited(&mut outcome.edits)?)?;
        answer.set("changed", !outcome.edits.is_empty())?;
        if let Some(summary) = outcome.summary {
            answer.set("summary", summary)?;
        }
        if source.is_some() && Tool::named(call.server, call.tool).is(Trait::Captured) {
            answer.set("isCaptured", true)?;
        }
        Ok(answer)
    });
    contain(|| match masked {
        Err(error) if guard.open().is_ok_and(|guard| guard.lets_pass(&error)) => {
            let mut answer = Object::new(env)?;
            answer.set("result", value)?;
            answer.set("changed", false)?;
            Ok(answer)
        }
        masked => masked,
    })
}

/// The masked form of a `message` on its way to the model, or null if it stays as it is. @internal
#[napi(
    ts_args_type = "guard: Guard, about: Partial<Call>, message: Buffer, request?: Buffer",
    ts_return_type = "Buffer | null | Promise<Buffer | null>"
)]
pub fn mask_message<'env>(
    env: &'env Env,
    guard: &JsGuard,
    about: Unknown,
    message: BufferSlice,
    request: Option<BufferSlice>,
) -> Result<Unknown<'env>> {
    contain(|| {
        let wire = Wire::new(guard, about)?;
        if message.len() + request.as_ref().map_or(0, |request| request.len()) < LARGE_MESSAGE {
            return answer_to_js(env, wire.mask(&message, request.as_deref())?);
        }
        let (message, request) = (message.into_buffer(env)?, request.map(|it| it.into_buffer(env)).transpose()?);
        Slow::start(env, move || wire.mask(&message, request.as_deref()))
    })
}
