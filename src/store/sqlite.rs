//! The ledger's log in a SQLite file, which the processes of one machine share.

use super::files;
use crate::{Error, Result};
use rusqlite::config::DbConfig;
use rusqlite::ffi::SQLITE_IOERR_SHORT_READ;
use rusqlite::{Connection, ErrorCode, OptionalExtension, TransactionBehavior, params};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The format version, stored in SQLite's `user_version`.
const FORMAT: u32 = 1;
/// Stored in SQLite's `application_id`, so that another program's database is never written to.
const APPLICATION: u32 = u32::from_be_bytes(*b"cfdm");
const TIMEOUT: Duration = Duration::from_secs(3);
/// [`Log::read`] returns once it has read this many bytes, which bounds its memory.
const PAGE_BYTES: usize = 1 << 20;
/// The indexes of the shared-memory file and of the database in `Log::files`.
const SHARED_MEMORY: usize = 2;
const DATABASE: usize = 0;
/// More shared memory than a write-ahead log of 500 MB needs.
const MOST_MAPPED: u64 = 1 << 20;
const INSERT: &str = "INSERT INTO records (stream, expires, body) VALUES (?, ?, ?)";

/// Why the log could not be used.
pub enum Fault {
    /// The file is corrupt, or is not a ledger.
    Damaged,
    /// One of its files has been deleted, replaced or cut short since it was opened.
    Moved,
    /// A record has gone before its time.
    Emptied,
    /// Anything else, such as a full disk.
    Failed(Error),
}

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            _ if error.sqlite_error().is_some_and(|it| it.extended_code.get() == SQLITE_IOERR_SHORT_READ) => {
                Self::Damaged
            }
            Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt | ErrorCode::Unknown) | None => Self::Damaged,
            _ => Self::Failed(Error::File(format!("the ledger's store failed: {error}"))),
        }
    }
}

impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Self {
        Self::Failed(Error::file("cannot open the ledger's store", error))
    }
}

/// What came of using the log.
pub type Outcome<T> = std::result::Result<T, Fault>;

/// One principal's records in the file, and how far they have been read.
pub struct Log {
    connection: Connection,
    stream: i64,
    cursor: i64,
    /// The database, its write-ahead log and its shared memory, each with its identity when it was opened.
    files: [(PathBuf, Option<(u64, u64)>); 3],
    /// The greatest size that the shared memory has had, all of which may be mapped.
    mapped: u64,
    /// The id and the expiry of the latest record that this process has written or read.
    latest: Option<(i64, u64)>,
    /// Whether the file had been deleted or emptied, and was made anew by this connection.
    pub is_replacement: bool,
}

/// A connection to files that others no longer use, which can still be read.
pub struct Abandoned(Connection);

impl Log {
    /// Opens the file at `path`, or creates it.
    pub fn open(path: &Path, stream: i64) -> Outcome<Self> {
        files::create_folder(path.parent().unwrap_or(path))?;
        let mut lock = files::lock(&beside(path, ".lock"))?;
        let is_empty = !fs::metadata(path).is_ok_and(|it| it.len() > 0);
        // The lock's file has a line once there has been a database.
        let has_existed = lock.metadata()?.len() > 0;
        if is_empty && beside(path, "-shm").exists() {
            // Running processes still hold their locks on a file that was emptied.
            remove(&[path.into()])?;
        }
        if is_empty {
            // These belong to a database that was deleted, which running processes may still have open.
            remove(&[beside(path, "-wal"), beside(path, "-shm")])?;
            // Create the file first, since SQLite would make it world-readable.
            files::open(path)?;
        }
        let connection = Connection::open(path)?;
        connection.busy_timeout(TIMEOUT)?;
        let number = |name| connection.pragma_query_value(None, name, |row| row.get::<_, u32>(0));
        match (number("application_id")?, number("user_version")?, number("schema_version")?) {
            (APPLICATION, FORMAT, _) => {}
            (APPLICATION, ..) => {
                let problem =
                    "the ledger's store was written by a later release; upgrade, or give store.path another file";
                return Err(Fault::Failed(Error::File(problem.into())));
            }
            (0, 0, 0 | 1)
                if connection.query_row("SELECT count(*) = 0 FROM sqlite_schema", [], |row| row.get(0))? =>
            {
                connection.execute_batch(&format!(
                    "PRAGMA auto_vacuum = INCREMENTAL;
                     BEGIN;
                     CREATE TABLE records (id INTEGER PRIMARY KEY AUTOINCREMENT, stream INTEGER, expires INTEGER, body BLOB);
                     PRAGMA application_id = {APPLICATION};
                     PRAGMA user_version = {FORMAT};
                     COMMIT;"
                ))?;
            }
            _ => return Err(Fault::Damaged),
        }
        // A commit survives the end of the process without waiting for the disk.
        connection.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 4194304;",
        )?;
        // This read also makes the other two files.
        let latest = "SELECT id, expires FROM records ORDER BY id DESC LIMIT 1";
        let latest =
            connection.query_row(latest, [], |row| Ok((row.get(0)?, row.get::<_, i64>(1)? as u64))).optional()?;
        let files = ["", "-wal", "-shm"].map(|ending| {
            let file = beside(path, ending);
            let identity = fs::metadata(&file).ok().as_ref().and_then(files::identity);
            (file, identity)
        });
        if !has_existed {
            lock.write_all(b"\n")?;
        }
        Ok(Self { connection, stream, cursor: 0, files, mapped: 0, latest, is_replacement: is_empty && has_existed })
    }

    /// Fails unless a process that started now would open the same files. Call it before any other use, since touching
    /// shared memory that has been cut short ends the process.
    pub fn check_files(&mut self) -> Outcome<()> {
        for (index, (file, identity)) in self.files.iter().enumerate().filter(|(_, (_, it))| it.is_some()) {
            let now = fs::metadata(file).ok().filter(|it| files::identity(it) == *identity).ok_or(Fault::Moved)?;
            if index == DATABASE && now.len() == 0 {
                return Err(Fault::Moved);
            }
            if index == SHARED_MEMORY {
                if now.len() < self.mapped.max(1) {
                    return Err(Fault::Moved);
                }
                self.mapped = now.len();
            }
        }
        Ok(())
    }

    /// Fails if the latest known record has gone although it has not expired. Returns whether there is such a record.
    pub fn check_records(&mut self, now: u64) -> Outcome<bool> {
        let Some((id, expires)) = self.latest.filter(|(_, expires)| *expires > now) else { return Ok(false) };
        let is_there = "SELECT 1 FROM records WHERE id = ? AND expires = ?";
        if self.connection.prepare_cached(is_there)?.exists([id, expires as i64])? {
            return Ok(true);
        }
        (self.cursor, self.latest) = (0, None);
        Err(Fault::Emptied)
    }

    /// Gives up these files after [`Fault::Moved`], and removes what is left of them, so that every process starts anew.
    pub fn abandon(self) -> Result<Abandoned> {
        let failed = |error| Error::file("cannot renew the ledger's store", error);
        // Closing it would else write to, and delete, files by names that are now another database's.
        self.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).map_err(|_| Error::Internal)?;
        let [database, .., (shared, _)] = &self.files;
        let is_same =
            |(file, identity): &(PathBuf, _)| fs::metadata(file).is_ok_and(|it| files::identity(&it) == *identity);
        files::create_folder(database.0.parent().unwrap_or(&database.0)).map_err(failed)?;
        let _lock = files::lock(&beside(&database.0, ".lock")).map_err(failed)?;
        if is_same(&self.files[SHARED_MEMORY]) && fs::metadata(shared).is_ok_and(|it| it.len() < self.mapped.max(1)) {
            // Every process can then touch its mapping again, and SQLite fills it anew from the write-ahead log.
            let file = fs::File::options().write(true).open(shared);
            file.and_then(|file| file.set_len(self.mapped.max(MOST_MAPPED))).map_err(failed)?;
        }
        remove(&Vec::from_iter(self.files.iter().filter(|it| is_same(it)).map(|(file, _)| file.clone())))
            .map_err(failed)?;
        Ok(Abandoned(self.connection))
    }

    /// Appends all the records of an `old` store, unless another process has, and returns how many there are.
    pub fn copy_from(&mut self, Abandoned(old): &Abandoned) -> Outcome<usize> {
        let transaction = self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let last = "SELECT body FROM records ORDER BY id DESC LIMIT 1";
        let last: Option<Vec<u8>> = old.query_row(last, [], |row| row.get(0)).optional()?;
        let is_copied = transaction.prepare("SELECT 1 FROM records WHERE body = ?")?.exists([last])?;
        let (mut all, mut count) = (old.prepare("SELECT stream, expires, body FROM records ORDER BY id")?, 0);
        let mut rows = all.query([])?;
        while let Some(row) = rows.next()? {
            let record: (i64, i64, Vec<u8>) = row.try_into()?;
            if !is_copied {
                transaction.prepare_cached(INSERT)?.execute(params![record.0, record.1, record.2])?;
                self.latest = Some((transaction.last_insert_rowid(), record.1 as u64));
            }
            count += 1;
        }
        if let Err(error) = transaction.commit() {
            self.latest = None;
            return Err(error.into());
        }
        Ok(count)
    }

    /// Reads and writes `stream` from now on.
    pub fn follow(&mut self, stream: i64) {
        (self.stream, self.cursor) = (stream, 0);
    }

    /// Notes `check`, which stands for the seal key. Returns whether there are live records from before it changed.
    pub fn note_key(&mut self, check: &[u8], now: u64) -> Outcome<bool> {
        self.connection.execute_batch("CREATE TABLE IF NOT EXISTS seal (id INTEGER PRIMARY KEY, hash BLOB)")?;
        let before: Option<Vec<u8>> =
            self.connection.query_row("SELECT hash FROM seal", [], |row| row.get(0)).optional()?;
        if before.as_deref() == Some(check) {
            return Ok(false);
        }
        self.connection.execute("INSERT OR REPLACE INTO seal VALUES (1, ?)", [check])?;
        Ok(before.is_some() && self.latest.is_some_and(|(_, expires)| expires > now))
    }

    /// Appends records, each with its expiry, all or none.
    pub fn append(&mut self, records: &[(u64, Vec<u8>)]) -> Outcome<()> {
        if let [(expires, body)] = records {
            self.connection.prepare_cached(INSERT)?.execute(params![self.stream, *expires as i64, body])?;
        } else {
            let transaction = self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            for (expires, body) in records {
                transaction.prepare_cached(INSERT)?.execute(params![self.stream, *expires as i64, body])?;
            }
            transaction.commit()?;
        }
        self.latest = records.last().map(|(expires, _)| (self.connection.last_insert_rowid(), *expires));
        Ok(())
    }

    /// The next records that have not expired by `now`, and whether they are the last. `clock` is the system's time.
    pub fn read(&mut self, now: u64, clock: u64) -> Outcome<(Vec<Vec<u8>>, bool)> {
        self.check_records(clock)?;
        let select =
            "SELECT id, iif(stream = ?2 AND expires > ?3, body, NULL), expires FROM records WHERE id > ?1 ORDER BY id";
        let mut statement = self.connection.prepare_cached(select)?;
        let mut rows = statement.query(params![self.cursor, self.stream, now as i64])?;
        let (mut page, mut bytes, mut cursor) = (Vec::new(), 0, self.cursor);
        while bytes < PAGE_BYTES
            && let Some(row) = rows.next()?
        {
            cursor = row.get(0)?;
            self.latest = self.latest.max(Some((cursor, row.get::<_, i64>(2)? as u64)));
            let body: Option<Vec<u8>> = row.get(1)?;
            bytes += body.as_ref().map_or(0, Vec::len);
            page.extend(body);
        }
        self.cursor = cursor;
        Ok((page, bytes < PAGE_BYTES))
    }

    /// Deletes what has expired, then the oldest records while the file is past `max_bytes`, and shrinks the file.
    /// Returns how many unexpired records were deleted.
    pub fn prune(&mut self, now: u64, max_bytes: usize) -> Outcome<usize> {
        // Records expire in about the order of their ids, which saves an index and a scan.
        let expired = "DELETE FROM records WHERE id < ifnull((SELECT id FROM records WHERE expires > ? ORDER BY id LIMIT 1), 1 << 62)";
        let mut deleted = self.connection.execute(expired, [now as i64])?;
        let size = "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        let oldest = "DELETE FROM records WHERE id <= (SELECT min(id) + (max(id) - min(id)) / 8 FROM records)";
        let mut evicted = 0;
        while self.connection.query_row(size, [], |row| row.get::<_, i64>(0))? as usize > max_bytes
            && let count @ 1.. = self.connection.execute(oldest, [])?
        {
            (deleted, evicted) = (deleted + count, evicted + count);
        }
        if deleted > 0 {
            let mut vacuum = self.connection.prepare("PRAGMA incremental_vacuum")?;
            let mut steps = vacuum.query([])?;
            while steps.next()?.is_some() {}
            self.connection.execute_batch("PRAGMA wal_checkpoint(PASSIVE)")?;
        }
        Ok(evicted)
    }
}

/// Renames the damaged file at `path`, and returns its new name; `None` if another process has replaced it already.
pub fn set_aside(path: &Path, now: u64) -> Result<Option<PathBuf>> {
    let failed = |error| Error::file("cannot set the damaged ledger aside", error);
    let _lock = files::lock(&beside(path, ".lock")).map_err(failed)?;
    let whole = format!(
        "SELECT quick_check = 'ok' AND application_id = {APPLICATION} AND (SELECT count(body) >= 0 FROM records) \
         FROM pragma_quick_check, pragma_application_id"
    );
    let probe = Connection::open_with_flags(path, rusqlite::OpenFlags::SQLITE_OPEN_READ_ONLY);
    if !path.exists() || probe.and_then(|probe| probe.query_row(&whole, [], |row| row.get(0))).unwrap_or(false) {
        return Ok(None);
    }
    let aside = beside(path, &format!(".damaged-{now}"));
    for ending in ["", "-wal", "-shm"].into_iter().filter(|ending| beside(path, ending).exists()) {
        fs::rename(beside(path, ending), beside(&aside, ending)).map_err(failed)?;
    }
    Ok(Some(aside))
}

fn remove(files: &[PathBuf]) -> std::io::Result<()> {
    let is_fault = |error: &std::io::Error| error.kind() != std::io::ErrorKind::NotFound;
    files.iter().find_map(|file| fs::remove_file(file).err().filter(is_fault)).map_or(Ok(()), Err)
}

fn beside(path: &Path, ending: &str) -> PathBuf {
    [path.as_os_str(), ending.as_ref()].into_iter().collect::<std::ffi::OsString>().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_file_shrinks_as_records_expire_and_keeps_under_its_cap() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("ledger.db");
        let [mut log, mut other] = [1, 2].map(|stream| Log::open(&path, stream).ok().unwrap());
        log.append(&Vec::from_iter((1..=100).map(|expires| (expires, vec![0; 10_000])))).ok().unwrap();
        assert_eq!((log.read(40, 0).ok().unwrap().0.len(), other.read(0, 0).ok().unwrap().0.len()), (60, 0));
        let size = || std::fs::metadata(&path).unwrap().len();
        assert!(log.prune(50, usize::MAX).ok() == Some(0) && (500_000..600_000).contains(&size()));
        assert!(log.prune(50, 300_000).ok() > Some(0) && size() <= 300_000);
        assert!(log.prune(100, usize::MAX).ok() == Some(0) && size() < 30_000);
        log.append(&[(200, vec![1])]).ok().unwrap();
        assert_eq!(log.read(100, 0).ok().unwrap().0, [[1]]);
    }
}
