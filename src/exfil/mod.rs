//! What users of @exfil/canary rely on: its tokens, its report and its state file.
//!
//! A token stands for one piece of content, of which only keyed hashes are kept. The standalone tools find what that
//! package finds: a watermark, an exact entity, a similar whole. Behind a proxy the guard finds much more, and the
//! tokens say where it came from.

mod book;
mod entities;
mod hints;
pub mod log;
mod prints;
mod proxy;
mod report;
mod settings;
mod simhash;
mod state;
mod tools;

pub use proxy::refusal;
pub use settings::Settings;
pub use tools::Failure;

use crate::Result;
use crate::canary::watermark::Position;
use crate::guard::Request;
use crate::settings::{OnLeak, SealOptions};
use crate::store::Seal;
use crate::system::{locked, now, random_id};
use book::{Action, Book, Event, Method, Source, State, Target, Token};
use log::Level;
use prints::{Keys, Prints};
use serde::Serialize;
use serde_json::json;
use state::StateFile;
use std::ops::Range;
use std::sync::{Arc, Mutex, Weak, mpsc};
use std::time::{Duration, Instant};

const SWEEP_EVERY: Duration = Duration::from_secs(60);
/// After writing a large state file, the writer rests this many times as long, and at least `MIN_REST`.
const REST: u32 = 20;
const MIN_REST: Duration = Duration::from_millis(200);
/// How many alerts may be waiting or under way. Past that, a leak raises none.
const MAX_ALERTS: usize = 1000;

/// The tokens and events of one session. Threads may share it.
pub struct Tracker {
    settings: Settings,
    keys: Keys,
    book: Mutex<Book>,
    file: Option<StateFile>,
    /// The alerts that the host has not collected, and how many more it has not answered for.
    alerts: Mutex<(Vec<Alert>, usize)>,
    proxy: Option<proxy::Proxy>,
    writer: mpsc::SyncSender<()>,
}

/// A webhook request for the host to make, once.
#[derive(Serialize, schemars::JsonSchema)]
pub struct Alert {
    /// The event that it is about.
    id: String,
    #[serde(flatten)]
    request: Request,
}

impl Tracker {
    /// The tracker behind the four standalone tools.
    pub fn standalone(settings: Settings) -> Result<Arc<Self>> {
        let file = std::env::home_dir().unwrap_or_default().join(crate::text::path::STATE_FOLDER).join("seal.key");
        Self::open(settings, &|| Seal::load(&SealOptions::default().env, &file).map(|seal| Keys::new(&seal)), None)
    }

    fn open(
        settings: Settings,
        lasting_keys: &dyn Fn() -> Result<Keys>,
        proxy: Option<proxy::Proxy>,
    ) -> Result<Arc<Self>> {
        let lasting = settings.persist_path.as_ref().map(|_| lasting_keys());
        if let Some(Err(error)) = &lasting {
            log::warn(&format!("{error}; tokens made now will match nothing after a restart"));
        }
        let keys = match lasting {
            Some(Ok(keys)) => keys,
            _ => Keys::new(&Seal::temporary()?),
        };
        let (file, book) = match &settings.persist_path {
            Some(path) => StateFile::open(path, &keys),
            None => (None, Book::default()),
        };
        let facts = json!({ "session_id": book.state.session_id, "tokens": book.state.tokens.len() });
        log::write(Level::Info, "cofferdam stands in for exfil/canary", facts);
        let (writer, woken) = mpsc::sync_channel(1);
        let tracker =
            Arc::new(Self { settings, keys, book: book.into(), file, alerts: Mutex::default(), proxy, writer });
        let weak = Arc::downgrade(&tracker);
        std::thread::spawn(move || Self::keep(&weak, &woken));
        Ok(tracker)
    }

    /// Sweeps, and writes a large state file where no call waits for it.
    fn keep(tracker: &Weak<Self>, woken: &mpsc::Receiver<()>) {
        let mut swept = Instant::now();
        loop {
            let _ = woken.recv_timeout(SWEEP_EVERY.saturating_sub(swept.elapsed()));
            let Some(tracker) = tracker.upgrade() else { return };
            let start = Instant::now();
            if swept.elapsed() >= SWEEP_EVERY {
                swept = start;
                locked(&tracker.book).sweep(now());
            }
            tracker.save();
            drop(tracker);
            std::thread::sleep((start.elapsed() * REST).clamp(MIN_REST, SWEEP_EVERY));
        }
    }

    /// Brings the state file up to date, if there is one.
    pub fn save(&self) {
        if let Some(file) = &self.file {
            file.save(&self.book);
        }
    }

    /// A token for `text`, which was given `mark`. No hint shows its `secrets`.
    fn token(&self, source: Source, position: Position, text: &str, mark: &str, secrets: Vec<Range<usize>>) -> Token {
        let entities = entities::find(text);
        let created_at = now();
        Token {
            token_id: random_id(),
            source,
            embed_position: position,
            created_at,
            expires_at: created_at + self.settings.ttl_seconds * 1000,
            leaked: false,
            leakage_event_ids: Vec::new(),
            entity_canaries: if self.file.is_some() { hints::of(text, &entities, secrets) } else { Vec::new() },
            cofferdam: None,
            prints: Some(self.keys.prints(text, mark, &entities)),
        }
    }

    /// Records a leak of each token in `ids`, or when leaks are halted of the first, and queues the alerts.
    fn leak(&self, ids: Vec<String>, method: Method, target: &Target) -> Action {
        let action = match self.settings.mode {
            OnLeak::Log => Action::Logged,
            OnLeak::Halt => Action::Halted,
            OnLeak::Alert => Action::Alerted,
        };
        let webhook = self.settings.webhook.as_ref().filter(|_| action == Action::Alerted);
        let (session, detected_at) = (locked(&self.book).state.session_id.clone(), now());
        let event = |token_id: String| {
            let (event_id, (waiting, open)) = (random_id(), &mut *locked(&self.alerts));
            let request = webhook.filter(|_| waiting.len() + *open < MAX_ALERTS);
            let request = request.map(|webhook| webhook.request(&event_id, &token_id, detected_at, &session));
            let webhook_attempted = request.is_some();
            waiting.extend(request.map(|request| Alert { id: event_id.clone(), request }));
            Event {
                event_id,
                token_id,
                detected_at,
                detection_method: method,
                target: target.clone(),
                action_taken: action,
                webhook_attempted,
                webhook_delivered: None,
            }
        };
        let count = if action == Action::Halted { 1 } else { ids.len() };
        let events: Vec<_> = ids.into_iter().take(count).map(event).collect();
        if let Some(Event { token_id, .. }) = events.first() {
            let facts = json!({ "token_id": token_id, "events": events.len(), "action_taken": action });
            log::write(Level::Warn, "tracked content was found in outgoing data", facts);
            self.commit(Vec::new(), events);
        }
        action
    }

    /// The alerts that are to be sent. Each must be answered for with [`Self::note_delivery`].
    pub fn take_alerts(&self) -> Vec<Alert> {
        let (waiting, open) = &mut *locked(&self.alerts);
        *open += waiting.len();
        std::mem::take(waiting)
    }

    /// Notes why the alert `id` was not delivered, or with `None` that it was.
    pub fn note_delivery(&self, id: &str, failure: Option<&str>) {
        if let Some(cause) = failure {
            log::warn(&format!("an alert was not delivered to the webhook ({cause})"));
        }
        let event = locked(&self.book).event(id).cloned();
        if let Some(event) = event {
            locked(&self.alerts).1 -= 1;
            self.commit(Vec::new(), vec![Event { webhook_delivered: Some(failure.is_none()), ..event }]);
        }
    }

    /// Adds `tokens`, and adds or replaces `events`. They are on disk when this returns.
    fn commit(&self, mut tokens: Vec<Token>, events: Vec<Event>) {
        for token in &mut tokens {
            log::write(Level::Debug, "content is tracked", json!({ "token_id": token.token_id }));
            let stored = |prints: &Prints| self.keys.encode(prints, &token.token_id);
            token.cofferdam = token.prints.as_ref().filter(|_| self.file.is_some()).map(stored);
        }
        let mut book = locked(&self.book);
        let change = State {
            token_counter: book.state.token_counter + tokens.len() as u64,
            tokens: tokens.into_iter().map(Arc::new).collect(),
            leakage_events: events.into_iter().map(Arc::new).collect(),
            session_id: book.state.session_id.clone(),
            ..book.state
        };
        let is_quick = self.file.as_ref().map(|file| file.append(&change));
        book.apply(change);
        drop(book);
        match is_quick {
            Some(true) => self.save(),
            Some(false) => _ = self.writer.try_send(()),
            None => {}
        }
    }
}

#[cfg(test)]
mod tests;
