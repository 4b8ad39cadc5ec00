//! Joins the ledger to its store, so that what one process has seen, another finds on its next call.
//!
//! With a store, records reach the index only by being read back, so every process absorbs them in the same order. With
//! SQLite a thread works ahead while the model thinks. Whatever it has not done, the call that needs it does.

use super::ledger_store::{Backend, CHECK_EVERY, LedgerStore, MEMORY_ONLY};
use super::reporter::Reporter;
use super::secrets::Secrets;
use crate::Result;
use crate::ledger::{Class, Content, Ledger, Origin, Record};
use crate::settings::{Settings, StoreKind};
use crate::store::{Event, Seal, network};
use crate::system::{locked, now, steady_now, unreturning_now};
use std::collections::HashSet;
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// Expiry times are rounded up to one part in this many of the lifetime: to a minute, if that is an hour.
const EXPIRY_STEPS: u64 = 60;
/// A shorter text takes less time to deal with than to hand to another thread.
const LONG_TEXT: usize = 4096;
const RECENT_RESULTS: usize = 4096;
const TIDY_EVERY: Duration = Duration::from_secs(10);
/// How often a store is looked at that has no live record.
const IDLE_CHECK_EVERY: Duration = Duration::from_millis(250);
const OTHER_KEY: &str = "the ledger's store was last used with another seal key, so what was seen under that one is \
    lost to this process; give all your guards the same key";
const CHANGED_KEY: &str = "the seal key has changed, and this process now uses the new one. It still knows what was seen \
    under the old key, but that is lost to processes that start from now on";
const NOT_SHARED: &str = "guards on other machines will not find what this one sees, and may damage the file. Give \
    store.path a local file, or use a redis store";

/// What a host needs to carry records to and from a Valkey or Redis store.
#[derive(Clone, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SharedStore {
    url: String,
    /// The key of this principal's stream.
    stream: String,
    /// The key under which the first replica leaves `sealCheck`, which the others must equal.
    seal_key: &'static str,
    seal_check: String,
    /// The key that says when this principal's stream was last added to. It never expires, so it outlasts an eviction.
    written_key: String,
    ttl_seconds: u64,
}

/// The ledger, and the key that it hashes under.
struct Keyed {
    ledger: Arc<Ledger>,
    seal: Arc<Seal>,
    /// The ledger from before the key changed, and when the last of it expires.
    retired: Option<(Arc<Ledger>, u64)>,
}

/// A ledger and its store. Locks are taken in the order of these fields, except `keyed`: no other is taken while it is
/// held.
pub struct Memory {
    keyed: Mutex<Keyed>,
    principal: String,
    /// Where a SQLite store's key comes from, which may change.
    secrets: Option<Arc<Secrets>>,
    /// The shared store, if there is one.
    pub shared: Option<SharedStore>,
    ttl_ms: u64,
    max_bytes: usize,
    /// Long arguments that have yet to be hashed. Held while that is done, so that no result overtakes them.
    authored: Mutex<Vec<Content>>,
    /// Whether a call has needed the index. Held while the store is read, so that records are absorbed in order.
    is_index_needed: Mutex<bool>,
    store: Mutex<LedgerStore>,
    /// Digests of what was remembered lately, each with its expiry.
    recent: Mutex<HashSet<(u64, u64)>>,
    /// The thread that works ahead, and what wakes it.
    worker: Mutex<Option<(SyncSender<()>, JoinHandle<()>)>>,
    reporter: Arc<Reporter>,
}

impl Memory {
    /// Opens the store, whose `file` is used for SQLite. If that is only the host's default and cannot be opened, the
    /// guard says so, and goes on without until it can be.
    pub(super) fn open(
        settings: &Settings,
        file: &Path,
        secrets: &Arc<Secrets>,
        reporter: &Arc<Reporter>,
    ) -> Result<Arc<Self>> {
        let (options, principal) = (&settings.options.ledger, &settings.profile.principal);
        let chosen = settings.options.store.as_ref();
        let default = if settings.profile.keeps_state_at_home { StoreKind::Sqlite } else { StoreKind::Memory };
        let kind = chosen.map_or(default, |store| store.kind);
        let lasting_seal = match (kind != StoreKind::Memory).then(|| secrets.seal()).transpose() {
            Err(error) if chosen.is_none() => {
                reporter.announce(Event::new("error", format!("{error}; {MEMORY_ONLY}")));
                None
            }
            seal => seal?,
        };
        // `follow_key` goes over from a temporary key to the lasting one once that can be read.
        let seal = lasting_seal.clone().map_or_else(|| Seal::temporary().map(Arc::new), Ok)?;
        let backend = match kind {
            StoreKind::Memory => Backend::None,
            StoreKind::Sqlite => Backend::Sqlite(file.into(), stream_number(&seal, principal.as_bytes()), None),
            StoreKind::Redis => Backend::Shared,
        };
        let mut store = LedgerStore::open(backend, options.max_bytes, chosen.is_none(), reporter.clone())?;
        if lasting_seal.is_some() && store.had_other_key(&seal.derive("check", b"")) {
            reporter.announce(Event::new("error", OTHER_KEY));
        }
        if let Some(remote) = (kind == StoreKind::Sqlite).then(|| network::file_system_of(file)).flatten() {
            let message = format!("the ledger's store is on a network folder ({remote}); {NOT_SHARED}");
            reporter.announce(Event::new("error", message));
        }
        let stream = hex::encode(&seal.derive("stream", principal.as_bytes())[..16]);
        let shared = chosen.and_then(|store| store.url.clone()).map(|url| SharedStore {
            url,
            stream: format!("cofferdam:1:ledger:{stream}"),
            seal_key: "cofferdam:1:seal",
            written_key: format!("cofferdam:1:written:{stream}"),
            seal_check: hex::encode(&seal.derive("check", b"")[..16]),
            ttl_seconds: options.ttl_seconds,
        });
        let ledger = Ledger::new(&seal.derive("ledger", principal.as_bytes()), options.max_bytes).into();
        let memory = Self {
            keyed: Keyed { ledger, seal, retired: None }.into(),
            principal: principal.clone(),
            secrets: (kind == StoreKind::Sqlite).then(|| secrets.clone()),
            shared,
            ttl_ms: options.ttl_seconds * 1000,
            max_bytes: options.max_bytes,
            authored: Mutex::default(),
            is_index_needed: Mutex::default(),
            store: store.into(),
            recent: Mutex::default(),
            worker: Mutex::default(),
            reporter: reporter.clone(),
        };
        Ok(if kind == StoreKind::Sqlite { memory.with_worker() } else { memory.into() })
    }

    fn with_worker(self) -> Arc<Self> {
        self.tidy_store();
        let (memory, (wake, woken)) = (Arc::new(self), mpsc::sync_channel(1));
        let weak = Arc::downgrade(&memory);
        let thread = std::thread::spawn(move || {
            let (mut tidied, mut pause) = (Instant::now(), CHECK_EVERY);
            while let woke @ (Ok(()) | Err(RecvTimeoutError::Timeout)) = woken.recv_timeout(pause)
                && let Some(memory) = weak.upgrade()
            {
                // Other processes depend on what this one has seen, even while it is idle.
                memory.follow_key();
                let is_in_use = locked(&memory.store).check().unwrap_or(false);
                pause = if is_in_use { CHECK_EVERY } else { IDLE_CHECK_EVERY };
                memory.hash_authored();
                if (woke.is_ok() || tidied.elapsed() >= TIDY_EVERY) && *locked(&memory.is_index_needed) {
                    // The next remote call will meet the same failure, and report it.
                    let _ = memory.catch_up();
                }
                if tidied.elapsed() >= TIDY_EVERY {
                    memory.tidy_store();
                    tidied = Instant::now();
                }
            }
        });
        *locked(&memory.worker) = Some((wake, thread));
        memory
    }

    /// The ledger as it is now.
    pub(super) fn ledger(&self) -> Arc<Ledger> {
        locked(&self.keyed).ledger.clone()
    }

    /// The ledger from before the seal key changed, while anything in it is live.
    pub(super) fn retired_ledger(&self) -> Option<Arc<Ledger>> {
        let retired = &mut locked(&self.keyed).retired;
        retired.take_if(|(_, expires)| *expires < steady_now());
        retired.as_ref().map(|(ledger, _)| ledger.clone())
    }

    /// Goes over to the key that a process would load if it started now, or the two would not find each other's records.
    fn follow_key(&self) {
        let Some(secrets) = &self.secrets else { return };
        if secrets.follow_seal_file() {
            self.reporter
                .announce(Event::new("error", "the seal key's file was deleted or emptied; it has been put back"));
        }
        let is_new = |seal: &Arc<Seal>| !Arc::ptr_eq(seal, &locked(&self.keyed).seal);
        let Some(seal) = secrets.seal().ok().filter(is_new) else { return };
        let _reading = locked(&self.is_index_needed);
        if !is_new(&seal) {
            return;
        }
        // A failure here is met again, and reported, by the next remote call.
        let _ = self.read_store();
        let (mut store, principal) = (locked(&self.store), self.principal.as_bytes());
        store.change_stream(stream_number(&seal, principal));
        store.had_other_key(&seal.derive("check", b""));
        locked(&self.recent).clear();
        let ledger = Ledger::new(&seal.derive("ledger", principal), self.max_bytes).into();
        let retired = Some((self.ledger(), now() + self.ttl_ms));
        *locked(&self.keyed) = Keyed { ledger, seal, retired };
        self.reporter.announce(Event::new("error", CHANGED_KEY));
    }

    /// Wakes the worker, and returns whether there is one.
    fn wake_worker(&self) -> bool {
        let Some((wake, _)) = &*locked(&self.worker) else { return false };
        // A full channel means that the worker has been woken already.
        let _ = wake.try_send(());
        true
    }

    /// Ends the worker, and saves what is waiting.
    pub fn close(&self) {
        let Some((wake, thread)) = locked(&self.worker).take() else { return };
        drop(wake);
        // A panic there has been reported already.
        let _ = thread.join();
        self.tidy_store();
    }

    /// Remembers what the agent wrote, so that it is not taken for private when it is read back.
    pub(super) fn remember_authored(&self, content: Content) {
        let is_long = content.length() >= LONG_TEXT;
        if content.length() > 0 {
            locked(&self.authored).push(content);
            if !(is_long && self.wake_worker()) {
                self.hash_authored();
            }
        }
    }

    /// Remembers a result. It is in a SQLite store when this returns.
    pub(super) fn remember_result(&self, content: &Content, origin: &Origin) {
        self.follow_key();
        // A short result is no echo of a long text, and need not wait for one.
        if content.length() >= LONG_TEXT / 16 {
            self.hash_authored();
        }
        self.remember(content, origin);
        if content.length() >= LONG_TEXT {
            self.wake_worker();
        }
    }

    fn hash_authored(&self) {
        let origin = Origin { class: Class::Authored, ..Origin::default() };
        locked(&self.authored).drain(..).for_each(|content| self.remember(&content, &origin));
    }

    fn remember(&self, content: &Content, origin: &Origin) {
        let expires = (unreturning_now() + self.ttl_ms).next_multiple_of(self.ttl_ms / EXPIRY_STEPS);
        let ledger = self.ledger();
        let digest = (ledger.digest(content, origin), expires);
        if locked(&self.recent).contains(&digest) {
            return;
        }
        for record in ledger.records(content, origin, expires) {
            let mut store = locked(&self.store);
            if let Backend::None = store.backend {
                drop(store);
                self.absorb(&record);
                continue;
            }
            store.add(expires, record.encode());
            if origin.class != Class::Authored {
                store.save();
            }
            // What the store cannot take is kept by this process alone.
            let overflow = store.take_overflow(self.max_bytes / 8);
            overflow.iter().for_each(|bytes| self.absorb_stored(bytes));
            self.note_eviction("records that were waiting for the store", overflow.len());
        }
        let mut recent = locked(&self.recent);
        if recent.len() == RECENT_RESULTS {
            recent.clear();
        }
        recent.insert(digest);
    }

    /// Absorbs what other processes have seen. If that cannot be done, no remote call can be judged.
    pub(super) fn catch_up(&self) -> Result<()> {
        self.follow_key();
        let mut is_index_needed = locked(&self.is_index_needed);
        *is_index_needed = true;
        self.read_store()
    }

    fn read_store(&self) -> Result<()> {
        loop {
            let (page, is_last) = locked(&self.store).next_page()?;
            page.iter().for_each(|bytes| self.absorb_stored(bytes));
            if is_last {
                return Ok(());
            }
        }
    }

    fn tidy_store(&self) {
        let mut store = locked(&self.store);
        self.note_eviction("records from the store", store.prune(self.max_bytes));
        store.save();
    }

    /// Hands the host the records that a shared store does not have yet. They are the host's to deliver from here on.
    pub fn take_unsaved(&self) -> Vec<Vec<u8>> {
        locked(&self.store).take_unsaved()
    }

    /// Notes why a shared store has failed, or with `None` that it works.
    pub fn set_outage(&self, cause: Option<String>) {
        locked(&self.store).set_outage(cause);
    }

    /// Notes `what` has happened to a shared store that has lost records, and queues this process's own again.
    pub fn note_loss(&self, what: &str) {
        locked(&self.store).note_loss(what);
    }

    /// Absorbs a record that a store held.
    pub fn absorb_stored(&self, bytes: &[u8]) {
        const DAMAGED: &str = "a record in the ledger's store is damaged or from a later release, and was skipped";
        match Record::decode(bytes) {
            Some(record) => self.absorb(&record),
            None => self.reporter.announce(Event::new("error", DAMAGED)),
        }
    }

    fn absorb(&self, record: &Record) {
        self.note_eviction("hashes from memory", self.ledger().absorb(record, steady_now()));
    }

    fn note_eviction(&self, what: &str, count: usize) {
        if count > 0 {
            locked(&self.recent).clear();
            let message = format!("the ledger is at ledger.maxBytes, and dropped {count} {what} early");
            self.reporter.record(&Event::new("evict", message));
        }
    }
}

fn stream_number(seal: &Seal, principal: &[u8]) -> i64 {
    i64::from_le_bytes(seal.derive("stream", principal).as_chunks().0[0])
}
