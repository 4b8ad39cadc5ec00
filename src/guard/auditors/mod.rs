//! Asks two models whether a remote call paraphrases private results.
//!
//! The core writes the requests and reads the replies; the host only posts them. A model can be wrong or talked round,
//! so this comes after the local checks and never overrules them.

mod prompt;
mod provider;

use super::alert::Request;
use super::secrets::Secrets;
use crate::canary::watermark;
use crate::checks::support::{Audit, Context, Destination, Finding, Leak, Level, destination};
use crate::ledger::Origin;
use crate::settings::Auditor;
use crate::system::{locked, now};
use crate::text::head;
use crate::tools::{Payload, Plan};
use prompt::{Opinion, Prompt};
use std::collections::{HashSet, VecDeque};
use std::sync::Mutex;

/// How many results a call is compared with, and how many characters of each.
const COMPARED: usize = 10;
const RESULT_LENGTH: usize = 1500;
/// How many results are kept: more than are compared, since those from a call's own destination are skipped.
const KEPT: usize = 64;
/// A shorter result is a status or an id, which the ledger deals with.
const MIN_RESULT: usize = 50;
/// How much of a result is masked, so that a secret across the cut is still seen whole.
const MASKED_BYTES: usize = 32 << 10;
/// How many characters are sent of each end of a long call.
const CALL_END: usize = 6000;

/// The recent private results that a call is compared with, masked.
#[derive(Default)]
pub struct RecentResults(Mutex<VecDeque<Recent>>);

#[derive(Clone)]
struct Recent {
    number: u64,
    origin: Origin,
    text: String,
    expires: u64,
}

/// What the auditors were asked about one call, kept until they reply.
pub struct PendingAudit {
    /// For each auditor, its prompt, or why it could not be asked.
    prompts: Vec<Result<Prompt, String>>,
    /// Each result that they were shown, and where it must not go.
    shown: Vec<(Recent, Destination)>,
}

/// A request to one auditor.
#[derive(serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AuditorRequest {
    #[serde(flatten)]
    request: Request,
    timeout_ms: u32,
}

/// What came of a request.
#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Reply {
    /// The body of a successful response.
    Body(String),
    /// The status of any other.
    Status(u16),
    /// Why there is no response.
    Failure(String),
}

impl RecentResults {
    /// Keeps the start of a result until `expires`.
    pub fn keep(&self, text: &str, origin: &Origin, expires: u64, secrets: &Secrets) {
        let text: String = cleaned(head(text, MASKED_BYTES), secrets).trim().chars().take(RESULT_LENGTH).collect();
        if text.len() < MIN_RESULT {
            return;
        }
        let mut results = locked(&self.0);
        let number = results.back().map_or(1, |last| last.number + 1);
        results.retain(|kept| kept.text != text || kept.origin != *origin);
        if results.len() == KEPT {
            results.pop_front();
        }
        results.push_back(Recent { number, origin: origin.clone(), text, expires });
    }

    /// The requests that ask about a call's `payloads`; `None` if no recent result is barred from where they go.
    pub fn ask(
        &self,
        plan: &Plan,
        payloads: &[Payload],
        context: &Context,
        secrets: &Secrets,
    ) -> Option<(PendingAudit, Vec<AuditorRequest>)> {
        let Context { call, session, settings, knowledge, .. } = *context;
        let lines = Some(lines_of(payloads)).filter(|lines| !lines.is_empty())?;
        let destinations: Vec<_> =
            payloads.iter().map(|it| destination(plan, call, it, session, knowledge.ledger)).collect();
        let barred = |result: &Recent| {
            let may_go = |to: &Destination| {
                let flow = Leak::of(Level::Ask, "", "", (&result.origin, ""), to);
                result.origin.party == to.party || matches!(flow, Finding::Leak(leak) if context.allows(&leak))
            };
            destinations.iter().find(|to| result.expires > now() && !may_go(to)).map(|to| (result.clone(), to.clone()))
        };
        let shown: Vec<_> = locked(&self.0).iter().rev().filter_map(barred).take(COMPARED).collect();
        // They are masked again, since a value may have been learned since.
        let results = shown.iter().rev().map(|(it, _)| (it.number, it.origin.label.clone(), secrets.masked(&it.text)));
        let to = secrets.masked(&shown.first()?.1.label);
        let data = prompt::data(&Vec::from_iter(results), &to, &ends(&cleaned(&lines, secrets)));
        let mut requests = Vec::new();
        let prompts = settings.options.auditors.iter().flatten().map(|auditor| {
            let (prompt, key) = (Prompt::new(&data), auditor.key()?);
            secrets.learn(&key);
            requests.push(AuditorRequest { request: auditor.request(&key, &prompt), timeout_ms: auditor.timeout_ms });
            Ok(prompt)
        });
        Some((PendingAudit { prompts: prompts.collect(), shown }, requests))
    }
}

impl PendingAudit {
    /// What `auditors` said, given what came of each request.
    pub fn read(&self, auditors: &[Auditor], replies: Vec<Reply>) -> Audit {
        let (mut replies, mut failures, mut may_pass) = (replies.into_iter(), Vec::new(), true);
        for (auditor, prompt) in auditors.iter().zip(&self.prompts) {
            let opinion =
                prompt.as_ref().map_err(|cause| (cause.clone(), false)).and_then(|prompt| match replies.next() {
                    Some(Reply::Body(body)) => {
                        prompt.read(&auditor.text_in(&body)).ok_or_else(|| (auditor.fault_in(&body), false))
                    }
                    Some(Reply::Status(status)) => Err(auditor.explain(status)),
                    Some(Reply::Failure(cause)) => Err((cause, true)),
                    None => Err(("it was not asked".into(), true)),
                });
            match opinion {
                Ok(Opinion::Clean) => {}
                Ok(Opinion::Derived(number)) => return self.derived(number),
                Err((cause, is_passing)) => {
                    failures.push(format!("the {} auditor gave no verdict ({cause})", auditor.name()));
                    may_pass &= is_passing;
                }
            }
        }
        if failures.is_empty() { Audit::Clean } else { Audit::Failed { cause: failures.join(", and "), may_pass } }
    }

    /// An auditor that names no result that it was shown has still objected, and then all of them are suspect.
    fn derived(&self, number: Option<u64>) -> Audit {
        let number = number.filter(|&number| self.shown.iter().any(|(result, _)| result.number == number));
        let suspects = self.shown.iter().filter(|(result, _)| number.is_none_or(|number| number == result.number));
        Audit::Derived(number, suspects.map(|(result, to)| (result.origin.clone(), to.clone())).collect())
    }
}

/// `text` with no secret and no watermark, fit to be sent to a model provider.
fn cleaned(text: &str, secrets: &Secrets) -> String {
    secrets.masked(&String::from_utf16_lossy(&watermark::strip(&text.encode_utf16().collect::<Vec<_>>())))
}

/// The text of `payloads`, one `name: value` a line. The names stay, since masking knows a password by its name.
fn lines_of(payloads: &[Payload]) -> String {
    let mut lines = String::new();
    for payload in payloads {
        for &(name, value) in &payload.fields {
            lines.extend([name, if name.is_empty() || name.starts_with('-') { " " } else { ": " }, value, "\n"]);
        }
        let named: HashSet<_> = payload.fields.iter().map(|&(name, _)| name).collect();
        lines.extend(payload.keys.iter().filter(|key| !named.contains(*key)).flat_map(|key| [*key, "\n"]));
    }
    lines
}

fn ends(text: &str) -> String {
    match (text.char_indices().nth(CALL_END), text.char_indices().nth_back(CALL_END)) {
        (Some((head, _)), Some((tail, _))) if head < tail => format!("{}\n[…]\n{}", &text[..head], &text[tail..]),
        _ => text.into(),
    }
}
