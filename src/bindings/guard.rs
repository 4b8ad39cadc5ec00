//! The `Guard` class. Its methods that may wait for the network are added by `js/engine/`.

use super::boundary::{Result, contain, to_js};
use super::scrub::scrub_with;
use super::text::string;
use super::tree::{json, settings};
use crate::guard::{Answer, Guard, Scope};
use crate::json::Json;
use crate::settings::Layer;
use crate::tools::Call;
use crate::{Error, inspect};
use napi::bindgen_prelude::*;
use napi_derive::napi;
use std::sync::Arc;

/// Stands at the tool call: judges it before it runs, and masks what it returns.
#[napi(js_name = "Guard")]
pub struct JsGuard(Option<Arc<Guard>>);

#[napi]
impl JsGuard {
    /// Throws `ERR_COFFERDAM_CONFIG`, naming the option, if one is wrong or unknown.
    // cofferdam's own hosts also give their profile, and their layers of options below `options`.
    #[napi(constructor, ts_args_type = "options?: GuardOptions")]
    pub fn new(
        env: &Env,
        options: Option<Unknown>,
        profile: Option<Unknown>,
        layers: Option<Vec<Unknown>>,
    ) -> Result<Self> {
        contain(|| {
            let strongest = settings(env, options, "options").map(|options| Layer { options, ..Layer::default() });
            let weaker = layers.into_iter().flatten().map(|layer| settings(env, Some(layer), "layer"));
            let layers = [strongest].into_iter().chain(weaker).collect::<crate::Result<_>>()?;
            Ok(Self(Some(Guard::new(layers, settings(env, profile, "profile")?)?.into())))
        })
    }

    /// Takes the user's answer to an `ask`. A yes covers that source and that destination for the session, or with `'once'`
    /// nothing further. Either way, run the call without judging it again.
    #[napi(ts_args_type = "id: string, approved: boolean, scope?: 'once' | 'session'", ts_return_type = "void")]
    pub fn resolve<'env>(
        &self,
        env: &'env Env,
        id: Unknown,
        approved: Unknown,
        scope: Option<Unknown>,
    ) -> Result<Unknown<'env>> {
        contain(|| {
            let approved =
                bool::from_unknown(approved).map_err(|_| Error::Argument("approved must be a boolean".into()))?;
            let scope = scope.map(|scope| settings(env, Some(scope), "scope")).transpose()?;
            if scope == Some(Scope::Always) {
                return Err(Error::Config { place: "scope".into(), problem: "expected once or session".into() });
            }
            let answer = if approved { Answer::Yes(scope.unwrap_or_default()) } else { Answer::No };
            // The alert, which the public class posts and does not hand on.
            super::boundary::to_js(env, &self.open()?.resolve(&string(id, "id")?, answer)?)
        })
    }

    /// Takes what the user typed in `session`. It is theirs to send, so no question is asked about it.
    #[napi(ts_args_type = "text: string, session?: string")]
    pub fn note_prompt(&self, text: Unknown, session: Option<Unknown>) -> Result<()> {
        contain(|| {
            let session = session.map(|session| string(session, "session")).transpose()?.unwrap_or_default();
            self.open()?.note_prompt(&string(text, "text")?, &session);
            Ok(())
        })
    }

    /// Masks one string.
    #[napi(ts_args_type = "text: string", ts_return_type = "ScrubResult")]
    pub fn scrub<'env>(&self, env: &'env Env, text: Unknown<'env>) -> Result<Unknown<'env>> {
        contain(|| {
            let guard = self.open()?;
            scrub_with(env, text, |text| guard.find_to_mask(text))
        })
    }

    /// Answers an agent's call of an `sg_*` tool, within its budget. Throws `ERR_COFFERDAM_REFUSED` on a refusal.
    /// `sg_set` runs only once `beforeCall` has let the same call go.
    // cofferdam's own hosts also give the whole call, for its folder and its session.
    #[napi(
        ts_generic_types = "Tool extends keyof SgAnswers",
        ts_args_type = "tool: Tool, args: object",
        ts_return_type = "SgAnswers[Tool]"
    )]
    pub fn inspect<'env>(
        &self,
        env: &'env Env,
        tool: Unknown,
        args: Option<Unknown>,
        call: Option<Unknown>,
    ) -> Result<Unknown<'env>> {
        contain(|| match call.filter(|call| call.get_type().is_ok_and(|it| it == ValueType::Object)) {
            Some(call) => to_js(env, &inspect::tools::call(self.open()?, &Call::from_json(&json(env, call)?)?)?),
            None => self.answer(env, &string(tool, "tool")?, args),
        })
    }

    /// The settings in force, and the class of the path `check` with its links followed.
    #[napi(ts_args_type = "args?: { check?: string }", ts_return_type = "Status")]
    pub fn sg_status<'env>(&self, env: &'env Env, args: Option<Unknown>) -> Result<Unknown<'env>> {
        contain(|| self.answer(env, "sg_status", args))
    }

    /// Loads `rulesFile` again. If it is bad, the old rules stay in force.
    #[napi(ts_return_type = "ReloadResult")]
    pub fn sg_reload<'env>(&self, env: &'env Env) -> Result<Unknown<'env>> {
        contain(|| self.answer(env, "sg_reload", None))
    }

    /// Releases everything. Afterwards every call is denied and every result withheld.
    #[napi(ts_return_type = "Promise<void>")]
    pub fn close(&mut self) -> Result<()> {
        contain(|| {
            if let Some(guard) = self.0.take() {
                guard.memory.close();
            }
            Ok(())
        })
    }
}

impl JsGuard {
    pub(super) fn open(&self) -> crate::Result<&Arc<Guard>> {
        self.0.as_ref().ok_or(Error::Closed)
    }

    fn answer<'env>(&self, env: &'env Env, tool: &str, args: Option<Unknown>) -> crate::Result<Unknown<'env>> {
        let args = args.map_or(Ok(Json::Null), |args| json(env, args))?;
        to_js(env, &inspect::tools::call(self.open()?, &Call::of(tool, &args))?)
    }
}
