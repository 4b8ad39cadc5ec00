//! Turns the findings about a call into one verdict, and the lines for the journal. Nothing here has a side effect.

use super::question;
use super::reporter::event_about;
use crate::checks::support::{Cargo, Finding, Leak, Level, Refusal, Restoration};
use crate::json::Edit;
use crate::ledger::Party;
use crate::settings::{Approval, OnLeak, Settings};
use crate::store::Event;
use crate::tools::Call;
use serde_json::{Value, json};

/// How long a yes lasts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// For the call that was asked about.
    Once,
    /// For that source and that destination, until the agent's session ends.
    #[default]
    Session,
    /// The same, saved for the project.
    Always,
}

/// What is to be done with a call.
#[derive(Debug, serde::Serialize, schemars::JsonSchema)]
#[serde(tag = "action", rename_all = "lowercase")]
pub enum Verdict {
    /// Run the call.
    Allow {
        /// Run the call with these arguments instead. Present only if values were put back or watermarks taken out,
        /// and never to be shown to the model.
        #[serde(skip_serializing)]
        #[schemars(rename = "args", with = "Option<Value>")]
        edits: Vec<Edit>,
    },
    /// Run the call only if the user agrees.
    Ask {
        /// Names the question in `resolve`.
        id: String,
        /// What to ask the user.
        question: String,
        /// The rule that objected.
        rule: String,
        /// The refusal, written for the model, if the user does not agree.
        reason: String,
        /// On a yes, run the call with these arguments instead, as for `allow`.
        #[serde(skip_serializing)]
        #[schemars(rename = "args", with = "Option<Value>")]
        edits: Vec<Edit>,
        /// For how long a yes can hold. Only hosts are told.
        #[serde(skip)]
        scopes: Vec<Scope>,
        /// The id with which `cofferdam allow` saves a yes for always. Only hosts are told.
        #[serde(skip)]
        offer: Option<String>,
    },
    /// Do not run the call.
    Deny {
        /// The rule that objected.
        rule: String,
        /// What was wrong and a way on, written for the model.
        reason: String,
    },
}

impl Verdict {
    /// The changes to make to the call's arguments before it runs.
    pub fn edits(&mut self) -> &mut [Edit] {
        match self {
            Self::Allow { edits } | Self::Ask { edits, .. } => edits,
            Self::Deny { .. } => &mut [],
        }
    }
}

impl From<crate::Error> for Verdict {
    fn from(error: crate::Error) -> Self {
        let Refusal { rule, reason, .. } = unchecked(&error);
        Self::Deny { rule, reason }
    }
}

/// A call that cannot be judged is refused.
pub fn unchecked(error: &crate::Error) -> Refusal {
    Refusal::new("unchecked", format!("cofferdam refused this call because it could not check it: {error}."))
}

/// What the findings about a call come to.
#[derive(Default)]
pub struct Decision {
    /// Why the call is stopped, unless it is allowed.
    pub refusal: Option<Refusal>,
    /// If a yes would lift the refusal: the question, and what a lasting yes approves.
    pub question: Option<(String, Vec<Approval>)>,
    /// The values to put into the call, if it runs.
    pub restorations: Vec<Restoration>,
    /// The lines for the journal, the refusal's last. A leak that is let through comes with its source, for its alert.
    pub events: Vec<(Event, Option<Party>)>,
}

/// Weighs `findings`: a refusal beats a question, and a question beats a note. What the user has just `declined`
/// is refused without one.
pub fn decide(call: &Call, findings: Vec<Finding>, settings: &Settings, declined: &[Approval]) -> Decision {
    let (mut decision, mut leaks, mut consents) = (Decision::default(), Vec::new(), Vec::new());
    for finding in findings {
        match finding {
            Finding::Refuse(refusal) => (decision.refusal, leaks, consents) = (Some(refusal), Vec::new(), Vec::new()),
            Finding::Consent(question, refusal, approval) => {
                decision.refusal.get_or_insert(refusal);
                consents.push((question, approval));
            }
            Finding::Restore(restoration) => decision.restorations.push(restoration),
            Finding::Leak(leak) => leaks.push(leak),
            Finding::Notice { kind, rule, message } => {
                let event = Event { rule: rule.into(), message, ..event_about(kind, call) };
                decision.events.push((event, (kind == "leak").then_some(Party::NOBODY)));
            }
        }
    }
    leaks.sort_by_key(|leak| (leak.level, leak.to.index));
    let halts = settings.options.on_leak == OnLeak::Halt;
    let (mut stopped, passed): (Vec<_>, Vec<_>) =
        leaks.into_iter().partition(|leak| leak.level != Level::Note && (halts || leak.cargo == Cargo::Handle));
    for leak in passed.iter().filter(|_| stopped.is_empty()) {
        let (kind, alert) = if leak.level == Level::Note { ("flow", None) } else { ("leak", Some(leak.source.party)) };
        let message = format!("let through: the call carries {}", leak.what);
        decision.events.push((Event { message, ..event_of(kind, call, leak) }, alert));
    }
    let gravest = stopped.first().map(|leak| leak.level);
    stopped.retain(|leak| Some(leak.level) == gravest);
    let subject = stopped.first().map_or_else(|| event_about("", call), |leak| event_of("", call, leak));
    if !stopped.is_empty() {
        decision.refusal = Some(question::refusal(&stopped));
    }
    if gravest == Some(Level::Ask) || gravest.is_none() && !consents.is_empty() {
        let (question, approvals) = question::ask(consents, &stopped);
        // Where nobody can be asked, this is the only way on.
        if stopped.is_empty() && !approvals.is_empty() {
            let offers =
                |it: Refusal| if it.setting.is_empty() { it.unless(json!({ "approved": approvals })) } else { it };
            decision.refusal = decision.refusal.map(offers);
        }
        decision.question = Some((question, approvals));
    }
    let is_declined = decision.question.iter().flat_map(|(_, approvals)| approvals).any(|it| declined.contains(it));
    if settings.profile.cannot_ask || is_declined {
        decision.question = None;
    }
    decision.refusal = decision.refusal.map(|it| if settings.forbids(&it.setting) { it.overruled() } else { it });
    if decision.refusal.is_none() {
        let mut names: Vec<_> = decision.restorations.iter().map(|it| &it.handle.name).collect();
        names.dedup();
        let put_back = |name| Event { message: format!("put back the secret {name}"), ..event_about("flow", call) };
        decision.events.extend(names.into_iter().map(|name| (put_back(name), None)));
    }
    if let Some(Refusal { rule, reason, path, effect, setting }) = decision.refusal.clone() {
        let kind = if decision.question.is_some() { "ask" } else { "block" }.into();
        let effect = json!(effect).as_str().unwrap_or_default().into();
        decision.events.push((Event { kind, rule, message: reason, path, setting, effect, ..subject }, None));
    }
    decision
}

fn event_of(kind: &str, call: &Call, leak: &Leak) -> Event {
    let (rule, source, destination) = (leak.rule.into(), leak.source.label.clone(), leak.to.label.clone());
    Event { rule, source, destination, ..event_about(kind, call) }
}
