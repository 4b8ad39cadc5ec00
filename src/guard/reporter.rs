//! Writes what the guard did to the journal, and tells the user what needs their attention.

use super::secrets::Secrets;
use crate::settings::{Profile, Settings};
use crate::store::{Actor, Event, Journal};
use crate::system::locked;
use crate::tools::Call;
use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

/// A journal line's texts are cut to this many bytes, since the agent chooses how long paths and tool names are.
const LONGEST_TEXT: usize = 8000;
const LONGEST_NAME: usize = 100;
const MAX_ERRORS: usize = 16;

/// Shows the masked messages of every guard in this process, in place of the plain lines on standard error.
pub static PRINTER: OnceLock<fn(&Event)> = OnceLock::new();

/// An event of the type `kind` about `call`.
pub fn event_about(kind: &str, call: &Call) -> Event {
    let actor = Actor { session: call.session.unwrap_or_default().into(), ..Actor::default() };
    Event { actor, server: call.server.unwrap_or_default().into(), tool: call.tool.into(), ..Event::new(kind, "") }
}

/// The journal and standard error. All that goes to either is masked.
pub struct Reporter {
    journal: Option<Journal>,
    is_journal_broken: AtomicBool,
    counters: Mutex<BTreeMap<String, u64>>,
    /// The first errors that the user was told of.
    errors: Mutex<Vec<String>>,
    actor: Mutex<Actor>,
    secrets: Arc<Secrets>,
}

impl Reporter {
    pub(super) fn new(journal: Option<Journal>, secrets: Arc<Secrets>, settings: &Settings, id: &str) -> Self {
        let Profile { user, principal, machine, agent, .. } = &settings.profile;
        let actor = Actor {
            user: if principal.is_empty() { user } else { principal }.clone(),
            machine: machine.clone(),
            project: String::new(),
            agent: agent.clone(),
            session: id.into(),
            mode: if settings.is_watching() { "watch" } else { "" }.into(),
        };
        let (is_journal_broken, counters, errors) = Default::default();
        Self { journal, is_journal_broken, counters, errors, actor: actor.into(), secrets }
    }

    pub(super) fn set_project(&self, folder: Option<&PathBuf>) {
        locked(&self.actor).project = folder.map(|it| it.display().to_string()).unwrap_or_default();
    }

    /// Names the agent in later lines, once its client has said who it is.
    pub fn set_agent(&self, name: &str) {
        locked(&self.actor).agent = crate::text::head(&self.secrets.masked(name), LONGEST_NAME).into();
    }

    /// `event`, with who was at work.
    pub(super) fn attributed(&self, event: &Event) -> Event {
        let mut actor = locked(&self.actor).clone();
        if !event.actor.session.is_empty() {
            actor.session.clone_from(&event.actor.session);
        }
        Event { actor, ..event.clone() }
    }

    /// Journals `event`. A journal that cannot be written is reported once, and stops nothing.
    pub fn record(&self, event: &Event) {
        *locked(&self.counters).entry(event.kind.clone()).or_default() += 1;
        let Some(journal) = &self.journal else { return };
        // Masking by known value waits for the workspace to be scanned, and a start holds only the host's own words.
        let masked = |text: &str| match &*event.kind {
            "start" => crate::scrub::mask_str(text).to_string(),
            _ => self.secrets.masked(text),
        };
        let written = journal.append(&self.attributed(event), |it| crate::text::head(&masked(it), LONGEST_TEXT).into());
        if !self.is_journal_broken.swap(written.is_err(), Relaxed)
            && let Err(error) = written
        {
            let error = crate::Error::file("cannot write the journal", error);
            self.tell(&Event::new("error", format!("{error}; the guard goes on")));
        }
    }

    /// Journals `event`, and shows its message.
    pub fn announce(&self, event: Event) {
        self.tell(&event);
        self.record(&event);
    }

    /// How many events of each type there have been.
    pub fn counters(&self) -> BTreeMap<String, u64> {
        locked(&self.counters).clone()
    }

    /// The first errors that the user was told of, masked.
    pub fn errors(&self) -> Vec<String> {
        locked(&self.errors).clone()
    }

    /// Shows the message of `event`.
    pub(super) fn tell(&self, event: &Event) {
        let message = self.secrets.masked(&event.message);
        if event.kind == "error" && locked(&self.errors).len() < MAX_ERRORS {
            locked(&self.errors).push(message.clone());
        }
        if let Some(print) = PRINTER.get() {
            return print(&Event::new(&event.kind, message));
        }
        let line = format!("cofferdam: {}\n", message.replace(char::is_control, "\u{fffd}"));
        // Standard error may be closed, which must not stop the guard.
        let _ = std::io::stderr().write_all(line.as_bytes());
    }
}
