//! Takes a result through its steps: mask, check, mark and remember.

use super::echoes::{Masking, continuations};
use super::origin::{Provenance, follow_browser};
use super::reporter::event_about;
use super::sessions::{Pending, Stage, fingerprint};
use super::setup::Guard;
use super::{captures, marks, personal};
use crate::checks::support::{Change, Handles, Outcome, content, exact_name, slot};
use crate::checks::{addressed_to_agent, protected_changes, protected_matches};
use crate::json::{Edit, Json, Text};
use crate::ledger::{Class, Content};
use crate::policy::Policy;
use crate::scrub::named::{self, Label};
use crate::scrub::{self, Finding, Printing, Replace, Stream, Tally, known};
use crate::settings::PersonalData;
use crate::store::{Event, read_text};
use crate::system::{locked, now};
use crate::text::path::{Access, absolute};
use crate::tools::{Call, Plan, Trait};
use crate::{Error, Result};
use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Placeholders differ only in type and length, so no real session has this many.
const MAX_PLACEHOLDERS: usize = 1 << 16;
const MAX_USED: usize = 64;
const RAN_AS_WRITTEN: &str = "[cofferdam: this command ran with its [redacted:…] marker as plain text. A real value is \
    never put into a local command: load its file or capture it in a variable, and write $NAME.]";

/// Where a value on its way to the model comes from.
#[derive(Clone, Copy, Default, PartialEq, Eq, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    /// The call's own result.
    #[default]
    Result,
    /// The call's error, which leaves open whether the call ran.
    Failure,
    /// Anything else, such as an instruction file or a list of tools. It is masked, and not remembered.
    Beside,
}

impl Guard {
    /// Masks a `value` on its way to the model. If it is the outcome of `call`, it is also checked and remembered.
    pub fn after_call(&self, call: &Call, value: &Json, source: Source) -> Result<Outcome> {
        let outcome = self.work_out(call, value, source)?;
        Ok(if self.settings.is_watching() { Outcome::default() } else { outcome })
    }

    /// Whether what the agent is shown is masked.
    pub fn masks(&self) -> bool {
        self.settings.options.mask_results && !self.settings.is_watching()
    }

    fn work_out(&self, call: &Call, value: &Json, source: Source) -> Result<Outcome> {
        let options = &self.settings.options;
        let planned = (source != Source::Beside).then(|| self.finish(call, source)).transpose()?;
        let provenance =
            planned.as_ref().map_or_else(|| Provenance::beside(call), |(plan, _)| self.provenance(call, plan, value));
        let shows_tokens = planned.as_ref().is_some_and(|(plan, _)| plan.declared.show_tokens == Some(true));
        if let Some((plan, _)) = &planned {
            self.discovery.follow(plan);
            self.learn_from_used(plan);
        }
        let printing = planned.as_ref().and_then(|(plan, _)| printing(plan, call));
        let mut outcome = if options.mask_results {
            self.mask(call, value, &provenance, printing.as_ref(), shows_tokens)
        } else {
            Outcome::default()
        };
        self.report_unlearned();
        let Some((plan, is_settled)) = planned else { return Ok(outcome) };
        self.with_gate(|gate| {
            protected_matches::check(&plan, call, &gate, value, &mut outcome);
            protected_changes::check(&plan, &gate, value, &mut outcome);
        });
        for file in captures::saved_by_browser(&plan, value) {
            self.take_in_saved(call, &file, &provenance)?;
        }
        if options.watermark {
            outcome.edits.extend(marks::mark(value)?);
        }
        outcome.edits.sort_by_key(Edit::place);
        let seen = self.remember(call, value, &outcome.edits, &provenance, shows_tokens);
        if provenance.is_from_outside
            && let Some(found) = addressed_to_agent::check(&seen, &mut outcome)
        {
            let message =
                format!("a result held text addressed to the agent (score {}: {})", found.score, found.reason);
            self.reporter.record(&Event { message, source: provenance.origin.label, ..event_about("injection", call) });
        }
        if !is_settled && self.ran_with_placeholder(call, &plan) {
            outcome.add_line(RAN_AS_WRITTEN);
        }
        Ok(outcome)
    }

    /// Learns from the protected files that a call has just used, and from the folder that it ran in. In a large tree
    /// their turn to be checked would come too late for its result.
    fn learn_from_used(&self, plan: &Plan) {
        let files = plan.script.iter().flat_map(|script| &script.files).map(|file| file.path.clone());
        let named = plan.paths.iter().map(|path| absolute(&path.written, &plan.bases[0]).components().collect());
        let is_protected =
            |path: &PathBuf| path.file_name().is_some_and(|name| Policy::protects_name(&name.to_string_lossy()));
        let folder = plan.script.iter().map(|script| script.cwd.clone()).filter(|folder| *folder != self.root);
        let paths: Vec<_> = files.chain(named).take(MAX_USED).filter(is_protected).chain(folder).collect();
        if !paths.is_empty() {
            self.secrets.look_at(&paths);
        }
    }

    fn report_unlearned(&self) {
        for problem in self.secrets.take_problems() {
            self.reporter.announce(Event::new("error", problem));
        }
    }

    /// Masks and remembers a `file` into which a browser has put part of its result, which the agent reads from there.
    fn take_in_saved(&self, call: &Call, file: &Path, provenance: &Provenance) -> Result<()> {
        if self.with_gate(|gate| gate.refusing(file, Access::Read)).is_none()
            && let Ok(text) = read_text(file, "")
        {
            let text = Json::Text(Text { id: 0, value: text.as_str().into() });
            let (mut edits, _) =
                self.find_in(call, &text, None, &|kind, secret| Some(scrub::placeholder(kind, secret.as_bytes())));
            edits.sort_by_key(Edit::place);
            self.remember(call, &text, &edits, provenance, false);
            self.mask_capture(file, 0)?;
        }
        Ok(())
    }

    /// Whether `call` is a command with a placeholder in it, in a host whose agent may expect that to work.
    fn ran_with_placeholder(&self, call: &Call, plan: &Plan) -> bool {
        (self.settings.restores(call) || self.settings.profile.cannot_edit_arguments)
            && plan.script.is_some()
            && slot::all(plan, call).keys().any(|placeholder| locked(&self.placeholders).contains_key(*placeholder))
    }

    /// Commits what only a result shows about `call`. Returns the plan that was made before it ran, and whether its
    /// placeholders were dealt with: by putting their values back, or by refusing the call.
    fn finish(&self, call: &Call, source: Source) -> Result<(Arc<Plan>, bool)> {
        let (fingerprint, name) = (fingerprint(call, &[]), call.session.unwrap_or_default());
        let pending = locked(&self.sessions).take_for_result(fingerprint);
        let is_settled =
            pending.as_ref().is_some_and(|it| !it.restored.is_empty() || matches!(it.stage, Stage::Refused));
        let (plan, change, stage) = match pending {
            Some(Pending { plan, change, stage, pass, .. }) => {
                // Remove the pass, which is still there if the server had no proxy to use it up.
                if let Some(pass) = pass {
                    pass.take();
                }
                (plan, change, stage)
            }
            None => {
                // A call that cannot be planned was refused, and all that is known about its result is the tool.
                let plan = self.plan(call).or_else(|_| self.plan(&Call { args: &Json::Null, ..*call }))?;
                (plan, Change::default(), Stage::Started)
            }
        };
        let mut sessions = locked(&self.sessions);
        match (stage, source) {
            (Stage::Started, Source::Result) if self.settings.profile.may_decline => {
                change.move_shell(sessions.edit(name))
            }
            (Stage::Started, _) => {}
            // The host has run a refused call after all, or only passes the refusal on as its result.
            _ => change.add_possible(sessions.edit(name)),
        }
        Ok((plan, is_settled))
    }

    fn provenance(&self, call: &Call, plan: &Plan, result: &Json) -> Provenance {
        let browser = if plan.is_browser() && call.server.is_some() {
            Some(follow_browser(plan, call, result, locked(&self.sessions).edit(call.session.unwrap_or_default())))
        } else {
            None
        };
        Provenance::of(plan, call, browser, &self.memory.ledger(), &self.secrets)
    }

    /// Gives `result`, as the agent sees it after `edits`, to the ledger, the auditors and the observer.
    fn remember(
        &self,
        call: &Call,
        result: &Json,
        edits: &[Edit],
        provenance: &Provenance,
        shows_tokens: bool,
    ) -> Content {
        let (options, origin) = (&self.settings.options, &provenance.origin);
        let mut seen = content::of(result, edits);
        seen.mentions = content::mentions_in(result, call.args, provenance.is_from_outside);
        // What the agent is shown unmasked is still a secret to the ledger and to the auditors.
        let mut if_masked = (!options.mask_results || shows_tokens).then(|| {
            let (mut edits, _) =
                self.find_in(call, result, None, &|kind, secret| Some(scrub::placeholder(kind, secret.as_bytes())));
            edits.sort_by_key(Edit::place);
            content::of(result, &edits)
        });
        seen.secrets.extend(if_masked.iter_mut().flat_map(|masked| masked.secrets.drain(..)));
        self.memory.remember_result(&seen, origin);
        let terms = Vec::from_iter(
            self.settings.terms.within(seen.texts[0].as_bytes()).map(|term| (term.into(), origin.party)),
        );
        if !terms.is_empty() && origin.class == Class::Private {
            locked(&self.sessions).edit(call.session.unwrap_or_default()).terms_seen.extend(terms);
        }
        let is_data = call.is_tool || !call.tool.starts_with("notifications/");
        if options.auditors.is_some() && origin.class == Class::Private && is_data {
            let (text, expires) =
                (&if_masked.as_ref().unwrap_or(&seen).texts[0], now() + options.ledger.ttl_seconds * 1000);
            self.recent_results.keep(text, origin, expires, &self.secrets);
        }
        if let Some(observer) = self.observer.get() {
            observer.saw(call, result, edits, origin);
        }
        seen
    }

    fn mask(
        &self,
        call: &Call,
        value: &Json,
        provenance: &Provenance,
        printing: Option<&Printing>,
        shows_tokens: bool,
    ) -> Outcome {
        let restores = self.settings.restores(call);
        let is_shown = |kind, secret: &str| {
            let mut restored = Vec::new();
            self.secrets.restored().find(secret.as_bytes(), &mut restored);
            !scrub::is_vendor_key(kind)
                && kind != known::KIND
                && restored.is_empty()
                && self.secrets.known().find(secret.as_bytes()).is_empty()
        };
        let replace = |kind, secret: &str| match restores {
            _ if shows_tokens && is_shown(kind, secret) => None,
            true => {
                Some(self.with_handles(call, |handles| handles.placeholder_for(kind, secret, provenance.origin.name())))
            }
            false => Some(scrub::placeholder(kind, secret.as_bytes())),
        };
        let (mut edits, mut tally) = self.find_in(call, value, printing, &replace);
        if self.settings.options.personal_data == PersonalData::Mask && provenance.origin.class == Class::Private {
            personal::mask(value, &replace, &mut edits, &mut tally);
        }
        if !edits.is_empty() {
            // A refusal may offer `showTokens` for this tool. For a harness's own, such as `bash`, that would unmask
            // too much, so only a server's tool is named.
            self.note_placeholders(
                edits.iter().map(|edit| &edit.with),
                &call.server.map(|_| call.name()).unwrap_or_default(),
            );
            let counts = serde_json::to_value(&tally).and_then(serde_json::from_value).unwrap_or_default();
            self.reporter.record(&Event { counts, ..event_about("mask", call) });
        }
        if restores && !edits.is_empty() {
            edits.sort_by_key(Edit::place);
            self.with_handles(call, |handles| provenance.sight(call, value, &edits, handles));
        }
        Outcome { edits, summary: tally.summary(restores) }
    }

    fn with_handles<T>(&self, call: &Call, work: impl FnOnce(&mut Handles) -> T) -> T {
        work(Arc::make_mut(&mut locked(&self.sessions).get(call.session).handles))
    }

    /// What stands for the `value` that a protected file holds, which users call `name`. With `restore` it is a handle.
    pub fn placeholder_for_protected(&self, call: &Call, kind: &'static str, value: &str, name: &str) -> String {
        let placeholder = match self.settings.restores(call) {
            true => {
                self.with_handles(call, |handles| handles.placeholder_for_protected(kind, value, &exact_name(name)))
            }
            false => scrub::placeholder(kind, value.as_bytes()),
        };
        self.note_placeholders([&placeholder].into_iter(), "");
        placeholder
    }

    /// The edits that mask `value`, given what its session has written and was last shown.
    fn find_in(&self, call: &Call, value: &Json, printing: Option<&Printing>, replace: Replace) -> (Vec<Edit>, Tally) {
        self.secrets.refresh();
        let (known, restored) = (&*self.secrets.known(), self.secrets.restored());
        let own_secrets = locked(&self.sessions).get(call.session).session.own_secrets.clone();
        let by_shape = |text: &[u8]| {
            let mut found = known.find_shapes(text);
            found.retain(|it| {
                own_secrets.is_empty() || !own_secrets.contains(&self.memory.ledger().hash(&text[it.range.clone()]))
            });
            restored.find(text, &mut found);
            found
        };
        if known.values().is_empty() {
            return scrub::mask_json_with(value, by_shape, printing, replace);
        }
        let mut traces = Vec::new();
        call.args.each_string("", &mut |_, text| traces.extend(known.traces(text.value.as_bytes())));
        let whole = &Vec::from_iter(traces.iter().filter(|hit| known.is_whole(hit)).map(|hit| hit.value));
        let (guesses, mut latest_ends) = {
            let mut sessions = locked(&self.sessions);
            let entry = sessions.get(call.session);
            if !traces.is_empty() {
                Arc::make_mut(&mut entry.guesses).note(call, traces);
            }
            (entry.guesses.clone(), entry.ends.clone())
        };
        let mut earlier_ends = latest_ends.clone();
        loop {
            let masking = RefCell::new(Masking {
                known,
                guesses: &guesses,
                whole,
                earlier_ends: &earlier_ends,
                ends: Vec::new(),
            });
            let find = |text: &[u8]| {
                let mut found = by_shape(text);
                known::add(&mut found, masking.borrow_mut().find(text), text);
                found
            };
            let masked = scrub::mask_json_with(value, find, printing, replace);
            let ends = masking.into_inner().ends;
            // Another result may have overtaken this one on another thread, and ended in the middle of a value.
            let mut sessions = locked(&self.sessions);
            let (entry, mut continues) = (sessions.get(call.session), false);
            if !Arc::ptr_eq(&entry.ends, &latest_ends) {
                value.each_string("", &mut |_, text| {
                    continues |= !continuations(known, &entry.ends, text.value.as_bytes()).is_empty()
                });
            }
            if !continues {
                entry.ends = ends.into();
                return masked;
            }
            latest_ends = entry.ends.clone();
            earlier_ends = [&latest_ends[..], &earlier_ends].concat().into();
        }
    }

    /// The secrets in `text`, which the agent will get masked and might write back.
    pub fn find_to_mask(&self, text: &[u8]) -> Vec<Finding> {
        let found = self.secrets.find_afresh(text);
        self.report_unlearned();
        self.note_placeholders(found.iter().map(|it| scrub::placeholder(it.kind, &text[it.range.clone()])), "");
        found
    }

    fn note_placeholders(&self, replacements: impl Iterator<Item = impl AsRef<str>>, tool: &str) {
        let mut placeholders = locked(&self.placeholders);
        for text in replacements.filter(|text| text.as_ref().starts_with("[redacted:")) {
            if placeholders.len() < MAX_PLACEHOLDERS && placeholders.get(text.as_ref()).is_none_or(|it| it != tool) {
                Arc::make_mut(&mut placeholders).insert(text.as_ref().into(), tool.into());
            }
        }
    }

    /// The start of a running job's `output` that can be masked now; the rest may be the start of a secret.
    pub fn complete_part<'o>(&self, output: &'o str) -> &'o str {
        let length = || Stream::default().push(output.as_bytes(), |_| Vec::new()).len();
        if self.masks() { crate::text::head(output, length()) } else { output }
    }

    /// Masks what a command's capture file has gained since it was `masked` bytes long.
    pub fn mask_capture(&self, path: &Path, masked: u64) -> Result<()> {
        if !self.masks() || self.with_gate(|gate| gate.refusing(path, Access::Read)).is_some() {
            return Ok(());
        }
        captures::mask(path, masked, &self.secrets).map_err(|error| Error::file("cannot mask a capture", error))
    }

    /// Journals the canary if it is in the model's `reply`.
    pub fn note_reply(&self, reply: &str) {
        if self.canary.as_ref().is_some_and(|token| crate::canary::prompt::appears_in(reply, token)) {
            self.reporter.record(&Event::new("canary", "the system prompt's canary is in the model's reply"));
        }
    }
}

/// How to mask the output of a call that prints a bare secret, as `echo $API_TOKEN` does: one that reads a password
/// store, a secret variable, or a field with a secret's name. `None` for any other call.
fn printing(plan: &Plan, call: &Call) -> Option<Printing> {
    let is_secret = |name: &String| {
        !name.ends_with("PWD") && named::label(name.as_bytes()).is_some_and(|label| label <= Label::Ambiguous)
    };
    let (is_store, prints_more) = match &plan.script {
        Some(script) => {
            (script.prints_credential || script.printed_variables.iter().any(is_secret), script.prints_more)
        }
        None => (plan.tool.is(Trait::ReturnsSecret), false),
    };
    let mut is_selected = false;
    call.args.each_string("", &mut |name, text| {
        is_selected |= (plan.script.is_some() || matches!(name, "query" | "sql")) && scrub::selects_secret(&text.value);
    });
    (is_store || is_selected)
        .then(|| Printing { written: content::of(call.args, &[]).texts.concat(), is_alone: is_store && !prints_more })
}
