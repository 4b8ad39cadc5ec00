//! Gets the ledger's records into its store and back, keeps them while the store fails, and mends a store that has lost them.

use super::reporter::Reporter;
use crate::store::Event;
use crate::store::sqlite::{self, Fault, Log};
use crate::system::{now, steady_now};
use crate::{Error, Result};
use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Fewer bytes of the agent's own text than this wait for the next result, and are saved with it.
const WORTH_SAVING: usize = 4096;
/// How much of what this process has saved it keeps, to put back if the store loses it.
const MAX_KEPT: usize = 16 << 20;
/// How often a process looks whether the store still has its records.
pub const CHECK_EVERY: Duration = Duration::from_millis(100);
/// After a loss, a remote call waits this long for the other processes to put theirs back.
const SETTLING: Duration = CHECK_EVERY.saturating_mul(4);

pub const MEMORY_ONLY: &str = "what this process sees is kept in its memory only, until that is mended";
const REPLACED: &str =
    "the ledger's store was deleted or emptied; what only processes that have ended had seen is lost";

/// The time at which a record expires, and the encoded record.
type Stored = (u64, Vec<u8>);

/// A store, and the records that it does not have yet.
pub struct LedgerStore {
    pub backend: Backend,
    unsaved: Vec<Stored>,
    unsaved_bytes: usize,
    /// How many of the unsaved records the index has been given directly.
    absorbed: usize,
    /// The latest records that this process has saved.
    kept: VecDeque<Stored>,
    kept_bytes: usize,
    max_kept: usize,
    /// Why the store failed last, unless it has worked since.
    outage: Option<String>,
    lost_at: Option<Instant>,
    /// Whether the store is optional, and has never been open. Until it has, remote calls are judged without it.
    is_awaited: bool,
    reporter: Arc<Reporter>,
}

pub enum Backend {
    None,
    /// The file, the number of this principal's stream in it, and the connection if it is open.
    Sqlite(PathBuf, i64, Option<Box<Log>>),
    /// A server, which the host talks to.
    Shared,
}

impl LedgerStore {
    /// Opens `backend`. A store that `is_optional` and cannot be opened is reported, and tried again at each use.
    pub fn open(backend: Backend, max_bytes: usize, is_optional: bool, reporter: Arc<Reporter>) -> Result<Self> {
        let (unsaved, unsaved_bytes, absorbed, kept, kept_bytes, outage, lost_at) = Default::default();
        let max_kept = MAX_KEPT.min(max_bytes / 8);
        let mut store = Self {
            backend,
            unsaved,
            unsaved_bytes,
            absorbed,
            kept,
            kept_bytes,
            max_kept,
            outage,
            lost_at,
            is_awaited: false,
            reporter,
        };
        match store.with_log(|log, _| Ok(log.is_replacement)) {
            Ok(false) => {}
            Ok(true) => store.reporter.announce(Event::new("error", REPLACED)),
            Err(error) if is_optional => {
                store.is_awaited = true;
                store.set_outage(Some(format!("{error}; {MEMORY_ONLY}")));
            }
            Err(error) => return Err(error),
        }
        Ok(store)
    }

    /// Queues `record`.
    pub fn add(&mut self, expires: u64, record: Vec<u8>) {
        self.unsaved_bytes += record.len();
        self.unsaved.push((expires, record));
    }

    /// Writes what is queued to a SQLite store.
    pub fn save(&mut self) {
        if !matches!(self.backend, Backend::Sqlite(..)) || self.unsaved.is_empty() {
            return;
        }
        // The file may have been deleted meanwhile, and then nobody would find what was written to it.
        let saved = self.with_log(|log, unsaved| log.append(unsaved).and_then(|()| log.check_files()));
        if saved.is_ok() {
            self.keep_unsaved();
        }
        self.set_outage(saved.err().map(|error| format!("{error}; records wait in memory")));
    }

    /// Empties the queue, for a host that delivers its records.
    pub fn take_unsaved(&mut self) -> Vec<Vec<u8>> {
        let records = self.unsaved.iter().map(|(_, record)| record.clone()).collect();
        self.keep_unsaved();
        records
    }

    fn keep_unsaved(&mut self) {
        self.kept_bytes += std::mem::take(&mut self.unsaved_bytes);
        self.absorbed = 0;
        self.kept.extend(self.unsaved.drain(..));
        let now = steady_now();
        while let Some((_, record)) =
            self.kept.pop_front_if(|(expires, _)| self.kept_bytes > self.max_kept || *expires <= now)
        {
            self.kept_bytes -= record.len();
        }
    }

    /// If more than `max_bytes` are queued, as in a long outage, takes the older half out.
    pub fn take_overflow(&mut self, max_bytes: usize) -> Vec<Vec<u8>> {
        let count = if self.unsaved_bytes > max_bytes { self.unsaved.len().div_ceil(2) } else { 0 };
        let records: Vec<_> = self.unsaved.drain(..count).map(|(_, record)| record).collect();
        self.unsaved_bytes -= records.iter().map(Vec::len).sum::<usize>();
        self.absorbed = self.absorbed.saturating_sub(count);
        records
    }

    /// Mends a SQLite store that has lost records. Returns whether it holds any that this process would miss.
    pub fn check(&mut self) -> Result<bool> {
        let is_in_use = self.with_log(|log, _| log.check_records(now()))?;
        if self.outage.is_some() || self.lost_at.is_some_and(|at| at.elapsed() < SETTLING) {
            self.save();
        }
        Ok(is_in_use || !self.unsaved.is_empty())
    }

    /// The store's next records, and whether they are its last. After those come the ones that it does not have yet.
    pub fn next_page(&mut self) -> Result<(Vec<Vec<u8>>, bool)> {
        match (&self.backend, &self.outage) {
            (Backend::Shared, Some(cause)) => return Err(Error::File(cause.clone())),
            (Backend::Shared | Backend::None, _) => return Ok((Vec::new(), true)),
            (Backend::Sqlite(..), None) if self.unsaved_bytes < WORTH_SAVING => {}
            (Backend::Sqlite(..), _) => self.save(),
        }
        let (mut page, mut is_last) = match self.with_log(|log, _| log.read(steady_now(), now())) {
            Err(_) if self.is_awaited => (Vec::new(), true),
            read => read?,
        };
        if let Some(lost_at) = self.lost_at.take() {
            self.save();
            std::thread::sleep(SETTLING.saturating_sub(lost_at.elapsed()));
            is_last = false;
        }
        if is_last {
            page.extend(self.unsaved[self.absorbed..].iter().map(|(_, record)| record.clone()));
            self.absorbed = self.unsaved.len();
        }
        Ok((page, is_last))
    }

    /// Deletes what has expired from a SQLite store, and returns how many live records had to go to fit `max_bytes`.
    pub fn prune(&mut self, max_bytes: usize) -> usize {
        self.with_log(|log, _| log.prune(steady_now(), max_bytes)).unwrap_or(0)
    }

    /// Notes in a SQLite store which seal key is in use, and returns whether it holds records under another.
    pub fn had_other_key(&mut self, check: &[u8]) -> bool {
        self.with_log(|log, _| log.note_key(check, now())).unwrap_or(false)
    }

    /// Goes on in another stream of a SQLite store, as after a change of key. The records for the old one are dropped.
    pub fn change_stream(&mut self, stream: i64) {
        if let Backend::Sqlite(_, own, log) = &mut self.backend {
            *own = stream;
            if let Some(log) = log {
                log.follow(stream);
            }
        }
        self.keep_unsaved();
        (self.kept, self.kept_bytes) = Default::default();
    }

    /// Notes why the store has failed, or with `None` that it works. Only a change is reported.
    pub fn set_outage(&mut self, cause: Option<String>) {
        match (&self.outage, &cause) {
            (None, Some(cause)) => self.reporter.announce(Event::new("error", cause)),
            (Some(_), None) => self.reporter.announce(Event::new("recover", "the ledger's store works again")),
            _ => {}
        }
        self.outage = cause;
    }

    /// Says `what` has happened to the store, and queues again the records that this process has kept.
    pub fn note_loss(&mut self, what: &str) {
        let count = self.kept.len();
        self.unsaved_bytes += std::mem::take(&mut self.kept_bytes);
        self.unsaved.splice(0..0, self.kept.drain(..));
        (self.absorbed, self.lost_at) = (0, Some(Instant::now()));
        let message = format!(
            "the ledger's store {what}. This process puts back {count} records of its own; what only processes that have \
             ended had seen is lost"
        );
        self.reporter.announce(Event::new("error", message));
    }

    /// Runs `work` on a SQLite store and the queue. If the store has gone or is damaged, the work is done on a new one.
    fn with_log<T: Default>(&mut self, mut work: impl FnMut(&mut Log, &[Stored]) -> sqlite::Outcome<T>) -> Result<T> {
        let mut abandoned = None;
        for _ in 0..4 {
            let Backend::Sqlite(path, stream, log) = &mut self.backend else { return Ok(T::default()) };
            let opened = match log.take() {
                Some(open) => Ok(open),
                None => Log::open(path, *stream).map(Box::new),
            };
            let done = match (opened.map(|opened| log.insert(opened)), abandoned.take()) {
                (Ok(log), None) => log.check_files().and_then(|()| work(log, &self.unsaved)),
                (Ok(log), Some(old)) => {
                    let copied = log.copy_from(&old);
                    self.note_rescue(copied.ok());
                    continue;
                }
                (Err(fault), old) => {
                    abandoned = old;
                    Err(fault)
                }
            };
            match done {
                Ok(value) => {
                    self.is_awaited = false;
                    return Ok(value);
                }
                Err(Fault::Failed(error)) => {
                    if abandoned.is_some() {
                        self.note_rescue(None);
                    }
                    return Err(error);
                }
                Err(Fault::Moved) => abandoned = log.take().map(|log| log.abandon()).transpose()?,
                Err(Fault::Emptied) => self.note_loss("has had records deleted before their time"),
                Err(Fault::Damaged) => {
                    let was_open = log.take().is_some();
                    match sqlite::set_aside(path, now())? {
                        Some(aside) => self.note_loss(&format!("is damaged; it was set aside as {}", aside.display())),
                        None if was_open => self.note_loss("was damaged"),
                        None => {}
                    }
                }
            }
        }
        Err(Error::File("the ledger's store is damaged, or keeps being deleted".into()))
    }

    /// Says that the store's files were changed under this process, which then `copied` so many records out of the old ones.
    fn note_rescue(&mut self, copied: Option<usize>) {
        const WHAT: &str = "was deleted or replaced";
        let Some(count) = copied else { return self.note_loss(WHAT) };
        let message = format!("the ledger's store {WHAT}; its {count} records are in the new one, and none was lost");
        self.reporter.announce(Event::new("error", message));
    }
}
