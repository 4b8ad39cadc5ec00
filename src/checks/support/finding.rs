//! What a check can find, and how text from a call may be quoted in it.

use super::handle::Handle;
use crate::json::Edit;
use crate::ledger::{Origin, Party};
use crate::policy::Effect;
use crate::scrub::mask_str;
use crate::settings::Approval;
use crate::text::{head, tail};
use crate::tools::Call;
use sha2::{Digest, Sha256};
use std::sync::Arc;

/// How many bytes of a query, and of an excerpt, a question shows.
const QUERY: usize = 120;
const EXCERPT: usize = 80;

/// One thing that a check has to say about a call.
pub enum Finding {
    /// The call must not run, whatever `onLeak` says. No later check is tried.
    Refuse(Refusal),
    /// The call runs only if the user says yes to this question, and else gets the refusal. A yes can last only if
    /// there is an approval to remember it by.
    Consent(String, Refusal, Option<Approval>),
    /// If the call runs, it gets this real value in place of a placeholder.
    Restore(Restoration),
    /// The call carries something that perhaps should not leave. `onLeak` and the user's approvals decide what follows.
    Leak(Leak),
    /// Nothing is stopped, but the journal gets a line.
    Notice {
        /// The line's type: `canary`; `error`, which the user is also shown; or `leak`, which also raises an alert.
        kind: &'static str,
        /// The rule's id, if there is one.
        rule: &'static str,
        /// What happened.
        message: String,
    },
}

impl Finding {
    /// Whether the call runs in spite of this, whatever `onLeak` says.
    pub fn is_harmless(&self) -> bool {
        matches!(self, Self::Notice { .. } | Self::Restore(_) | Self::Leak(Leak { level: Level::Note, .. }))
    }

    /// Whether this is a question that any guard could ask about the call, rather than one about this guard's handles.
    pub fn is_common_question(&self) -> bool {
        matches!(
            self,
            Self::Consent(..) | Self::Leak(Leak { level: Level::Ask, cargo: Cargo::Data | Cargo::Secret, .. })
        )
    }

    /// The approval that would settle this, if the user is to be asked about it.
    pub fn open_approval(&self) -> Option<Approval> {
        match self {
            Self::Consent(_, _, approval) => approval.clone(),
            Self::Leak(leak) if leak.level == Level::Ask => leak.approval(),
            _ => None,
        }
    }
}

/// One placeholder in a call, and the value that takes its place.
pub struct Restoration {
    /// The change to the arguments, with the value quoted for its place.
    pub edit: Edit,
    /// The handle that is used.
    pub handle: Arc<Handle>,
}

/// Why a call is stopped. What the model reads, the journal's line and the command's answer all come from this.
#[derive(Debug, Clone, Default)]
pub struct Refusal {
    /// The id of the rule.
    pub rule: String,
    /// What was wrong, and a way on that works.
    pub reason: String,
    /// The file that it is about.
    pub path: String,
    /// The effect of the path rule.
    pub effect: Option<Effect>,
    /// The options, as JSON, that would allow the call.
    pub setting: String,
}

/// What comes between a reason and its setting.
const REMEDY: &str = " The user can always allow it with the option ";

impl Refusal {
    /// A refusal that no setting lifts.
    pub fn new(rule: &str, reason: String) -> Self {
        Self { rule: rule.into(), reason, ..Self::default() }
    }

    /// Adds the `setting` that would allow the call, to the reason too.
    pub fn unless(self, setting: serde_json::Value) -> Self {
        let reason = format!("{}{REMEDY}{setting}.", self.reason);
        Self { reason, setting: setting.to_string(), ..self }
    }

    /// Takes back the setting that was offered, since the system's settings would overrule it.
    pub fn overruled(self) -> Self {
        let (reason, _) = self.reason.rsplit_once(REMEDY).unwrap_or((&self.reason, ""));
        Self { reason: format!("{reason} The system's settings allow no exception."), setting: String::new(), ..self }
    }
}

/// The findings of a check that either refuses a call or has nothing to say.
pub fn refuse(refusal: Option<Refusal>) -> Vec<Finding> {
    refusal.into_iter().map(Finding::Refuse).collect()
}

/// How a leak is dealt with when `onLeak` is `halt`, the gravest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// The call is refused.
    Deny,
    /// The user is asked.
    Ask,
    /// The call runs, and is journalled.
    Note,
}

/// One thing that a remote call carries.
pub struct Leak {
    /// How it is dealt with.
    pub level: Level,
    /// The id of the rule.
    pub rule: &'static str,
    /// What it is, worded to follow "the call carries".
    pub what: String,
    /// What the user is shown besides, such as an excerpt. It reaches neither the model nor the journal.
    pub sample: String,
    /// How the agent can go on, where leaving it out of the call is not the way.
    pub advice: String,
    /// Where it came from.
    pub source: Source,
    /// Where it is going.
    pub to: Destination,
    /// What kind of thing it is.
    pub cargo: Cargo,
}

/// The kinds of leak that settings treat differently.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cargo {
    /// Text, files or variables, which `allowedFlows` may let through.
    Data,
    /// A secret's value.
    Secret,
    /// A value that the guard itself would put in. Only the user's word lets it go, whatever `onLeak` says.
    Handle,
}

/// Where a leak came from.
#[derive(Clone, Default)]
pub struct Source {
    /// What the journal and `allowedFlows` call it.
    pub label: String,
    /// What an approval calls it; empty if no approval could be narrow enough.
    pub name: String,
    /// Its party, if it is a result.
    pub party: Party,
}

impl Leak {
    /// A leak of `what` from an earlier result, of which `excerpt` is part.
    pub fn of(
        level: Level,
        rule: &'static str,
        what: &str,
        (origin, excerpt): (&Origin, &str),
        to: &Destination,
    ) -> Finding {
        let Origin { label, party, query, .. } = origin;
        let source = Source { label: label.clone(), name: format!("text from {}", origin.name()), party: *party };
        let query = (!query.is_empty()).then(|| format!("It was asked for with \"{}\".", shortened(query, QUERY)));
        let excerpt =
            (!excerpt.is_empty()).then(|| format!("It reads \"{}\".", shortened(from_whole_word(excerpt), EXCERPT)));
        let (what, sample) =
            (format!("{what} from {}", described(origin)), Vec::from_iter(query.into_iter().chain(excerpt)));
        Finding::Leak(Self {
            level,
            rule,
            what,
            sample: sample.join(" "),
            advice: String::new(),
            source,
            to: to.clone(),
            cargo: Cargo::Data,
        })
    }

    /// What a lasting yes is remembered by, if there can be one.
    pub fn approval(&self) -> Option<Approval> {
        let can_last = !self.source.name.is_empty()
            && !self.to.name.is_empty()
            && (self.cargo == Cargo::Data || self.to.is_certain);
        can_last.then(|| Approval { what: self.source.name.clone(), to: self.to.name.clone() })
    }
}

/// A passage starts wherever its first sample does, which is mostly inside a word.
fn from_whole_word(passage: &str) -> &str {
    passage
        .split_once(' ')
        .filter(|(cut, rest)| cut.len() < 16 && rest.len() > cut.len())
        .map_or(passage, |(_, rest)| rest)
}

/// The tool that `origin` names, and its file or page.
pub fn described(origin: &Origin) -> String {
    match origin.name() {
        name if name.starts_with(&origin.label) => name.into(),
        name => format!("{} ({name})", origin.label),
    }
}

/// Where one payload goes.
#[derive(Clone, Default)]
pub struct Destination {
    /// Its party.
    pub party: Party,
    /// What the journal and `allowedFlows` call it.
    pub label: String,
    /// What an approval calls it; empty if that would show a secret.
    pub name: String,
    /// Its addresses, recipients, channel or page, for the question.
    pub in_full: String,
    /// False for a browser's page, unless the browser has confirmed where it is.
    pub is_certain: bool,
    /// Whether it is a program on this machine.
    pub is_loopback: bool,
    /// Which of the call's payloads it is.
    pub index: usize,
}

/// `server__tool (detail)`. A server that is named by a long command line keeps both ends of it.
pub fn label(call: &Call, detail: &str) -> String {
    let short = |text: &str| match mask_str(text) {
        text if text.len() <= 80 => text,
        text => format!("{}…{}", head(&text, 30), tail(&text, 46)),
    };
    let name = short(&call.name());
    let label = if detail.is_empty() { name } else { format!("{name} ({})", short(detail)) };
    label.replace(char::is_control, "\u{fffd}")
}

/// Text from a call as it may stand in a message: masked, shortened, quoted, and with no control characters.
pub fn quoted(text: &str) -> String {
    const LONGEST: usize = 200;
    let masked = printable(text);
    format!("\"{}{}\"", if masked.len() > LONGEST { "…" } else { "" }, tail(&masked, LONGEST))
}

/// `text` masked, and without what could move a terminal's cursor or turn the text around.
pub fn printable(text: &str) -> String {
    let is_hidden = |c: char| {
        c.is_control() || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}')
    };
    mask_str(text).replace(is_hidden, "\u{fffd}")
}

/// The first `length` bytes of `text`, printable and on one line.
pub fn shortened(text: &str, length: usize) -> String {
    // Far more is masked than is shown, so that no secret is cut before it is found.
    let words: Vec<_> = head(text, length + 4096).split_whitespace().collect();
    let line = printable(&words.join(" "));
    if line.len() > length { format!("{}…", head(&line, length)) } else { line }
}

/// `text` as a name in an approval. One that has to be cut gets a hash, so that it still names one thing.
pub fn exact_name(text: &str) -> String {
    const LONGEST: usize = 400;
    let name = printable(text);
    if name.len() > LONGEST { format!("{}… {}", head(&name, LONGEST), tag(name.as_bytes())) } else { name }
}

/// A short hash that tells `bytes` from others. It is not keyed, so they must be no secret, or too random to guess.
pub fn tag(bytes: &[u8]) -> String {
    format!("#{}", hex::encode(&Sha256::digest(bytes)[..6]))
}
