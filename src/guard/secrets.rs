//! The values that the guard knows to be secret, and where it learns them.
//!
//! The workspace is scanned on a thread, so that starting costs nothing. Whatever needs the values waits for that scan.

use super::disk::RealDisk;
use super::logins;
use super::restored::Restored;
use super::workspace_scan::{Watched, WorkspaceScan};
use crate::Result;
use crate::policy::Workspace;
use crate::scrub::known::{Known, Learned, SHORTEST, Value};
use crate::scrub::{self, Finding, Patterns};
use crate::shell::Disk;
use crate::store::Seal;
use crate::system::locked;
use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// How long a result waits for the first walk. What is left then is walked a little with each result.
const FIRST_WALK: Duration = Duration::from_secs(5);
const LATER_WALK: Duration = Duration::from_millis(100);
/// How many bytes of values are kept, and as many again of large files: some hundred private keys. The index takes up to a hundred times as much.
const MAX_LEARNED: usize = 1 << 20;

const IS_FULL: &str = "the protected files hold more secrets than are kept; the rest are masked only by their shape";
const MAX_PROBLEMS: usize = 64;

#[derive(Default)]
struct Values {
    scan: Option<WorkspaceScan>,
    is_walked: bool,
    /// The folder of the proxies' logins, in a guard that reads the user's files.
    logins: Option<Watched>,
    /// Only ever added to: a value that was taken out of its file may still be valid.
    all: Vec<Arc<Value>>,
    hashes: HashSet<u64>,
    hasher: RandomState,
    /// How many bytes are kept in each of two pools: the ordinary values, and those of `Harvest::bulk`.
    bytes: [usize; 2],
    /// All that could not be learned, and how much of that has been reported.
    problems: Vec<String>,
    reported: usize,
    patterns: Arc<Patterns>,
    known: Arc<Known>,
}

/// What the scanning thread shares with the guard.
#[derive(Default)]
struct Shared {
    values: Mutex<Values>,
    /// New rules and values, until they are next needed. Kept apart, so that handing them over never waits for a scan.
    inbox: Mutex<(Option<Arc<Workspace>>, Vec<Value>)>,
    /// Whether the disk may have changed since it was last checked.
    is_stale: AtomicBool,
    is_closed: AtomicBool,
}

impl Shared {
    /// Runs `read` on the values once they have all that is known so far.
    fn read<T>(&self, read: impl FnOnce(&mut Values) -> T) -> T {
        let values = &mut *locked(&self.values);
        let (workspace, mut new) = std::mem::take(&mut *locked(&self.inbox));
        let (mut bulk, mut problems) = (Vec::new(), Vec::new());
        if let Some(workspace) = workspace {
            match &mut values.scan {
                Some(scan) => scan.follow(workspace),
                None => values.scan = Some(WorkspaceScan::new(workspace)),
            }
            values.is_walked = false;
        }
        let is_stale = self.is_stale.swap(false, Relaxed);
        if let Some(folder) = values.logins.as_mut().filter(|_| is_stale || !values.is_walked)
            && folder.changed().is_some()
        {
            new.extend(logins::secrets_in(&folder.path));
        }
        if let Some(scan) = &mut values.scan {
            if is_stale && values.is_walked {
                scan.check();
            }
            let deadline = Instant::now() + if values.is_walked { LATER_WALK } else { FIRST_WALK };
            scan.walk(|| !self.is_closed.load(Relaxed) && Instant::now() < deadline);
            values.is_walked = true;
            new.append(&mut scan.harvest.values);
            (bulk, problems) = (std::mem::take(&mut scan.harvest.bulk), std::mem::take(&mut scan.harvest.problems));
        }
        for (pool, value) in new.into_iter().map(|value| (0, value)).chain(bulk.into_iter().map(|value| (1, value))) {
            let (length, hash) = (value.expose().len(), values.hasher.hash_one(value.expose()));
            if values.bytes[pool] + length > MAX_LEARNED {
                let is_new = !values.hashes.contains(&hash) && problems.last().is_none_or(|last| last != IS_FULL);
                problems.extend(is_new.then(|| IS_FULL.into()));
            } else if values.hashes.insert(hash) {
                values.bytes[pool] += length;
                values.all.push(value.into());
            }
        }
        for problem in problems {
            if values.problems.len() < MAX_PROBLEMS && !values.problems.contains(&problem) {
                values.problems.push(problem);
            }
        }
        if values.all.len() > values.known.values().len() {
            values.known = Known::new(values.all.clone()).with_patterns(values.patterns.clone()).into();
        }
        read(values)
    }
}

/// What one guard has learned, and its seal key. Dropping it wipes them.
pub struct Secrets {
    shared: Arc<Shared>,
    restored: Mutex<Arc<Restored>>,
    /// The seal key once it has been needed, and its file.
    seal: Mutex<(Option<Arc<Seal>>, Watched)>,
    /// The variable that gives the seal key, in place of that file.
    seal_variable: String,
}

impl Drop for Secrets {
    fn drop(&mut self) {
        self.shared.is_closed.store(true, Relaxed);
        // Waits for a scan under way. What a poisoned lock holds is wiped when the scanning thread lets go of it.
        if let Ok(mut values) = self.shared.values.lock() {
            *values = Values::default();
        }
    }
}

impl Secrets {
    pub(super) fn new(
        seal_variable: String,
        seal_file: PathBuf,
        logins: Option<PathBuf>,
        patterns: Arc<Patterns>,
    ) -> Self {
        let logins = logins.map(Watched::new);
        let known = Known::default().with_patterns(patterns.clone()).into();
        Self {
            shared: Shared {
                values: Values { patterns, known, logins, ..Values::default() }.into(),
                ..Shared::default()
            }
            .into(),
            restored: Mutex::default(),
            seal: (None, Watched::new(seal_file)).into(),
            seal_variable,
        }
    }

    /// Learns from the files that are protected in `workspace`. Called at the start, and whenever that changes.
    pub(super) fn scan(&self, workspace: &Arc<Workspace>) {
        locked(&self.shared.inbox).0 = Some(workspace.clone());
        let shared = self.shared.clone();
        // Only a head start: if there is no thread to be had, the first result does the scan.
        let _ = std::thread::Builder::new().spawn(move || shared.read(|_| {}));
    }

    /// Learns the secret ones among environment variables or headers.
    pub fn learn_variables<'v>(&self, variables: impl IntoIterator<Item = (&'v str, &'v str)>) {
        let mut learned = Learned::default();
        variables.into_iter().for_each(|(name, value)| learned.setting(name, value));
        learned.values.iter_mut().filter(|value| !value.name.is_empty()).for_each(|value| value.name.insert(0, '$'));
        locked(&self.shared.inbox).1.append(&mut learned.values);
    }

    /// Learns the values in a harness's store of provider keys, which is YAML with one `NAME: value` a line.
    pub fn learn_key_store(&self, file: &Path) {
        let Some(text) = RealDisk.text(file) else { return };
        let entries = text.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(": "));
        let without_comments = entries.map(|(name, value)| (name, value.split(" #").next().unwrap_or(value)));
        self.learn_variables(without_comments.map(|(name, value)| (name, value.trim().trim_matches(['"', '\'']))));
    }

    /// Learns a value that is certainly secret, such as the seal key.
    pub(super) fn learn(&self, value: &str) {
        locked(&self.shared.inbox).1.extend((value.len() >= SHORTEST).then(|| Value::new(value)));
    }

    /// Learns a generated value, which users call `name`.
    pub fn learn_named(&self, value: &str, name: String) {
        let mut value = Value::new(value);
        value.name = name;
        locked(&self.shared.inbox).1.push(value);
    }

    /// Masks `value` from now on, since it has been put into a call.
    pub(super) fn note_restored(&self, value: &str) {
        let mut restored = locked(&self.restored);
        if let Some(more) = restored.with(value) {
            *restored = more.into();
        }
    }

    /// The values that have been put into calls.
    pub(super) fn restored(&self) -> Arc<Restored> {
        locked(&self.restored).clone()
    }

    /// The seal key, which is created when it is first needed.
    pub fn seal(&self) -> Result<Arc<Seal>> {
        let (seal, file) = &mut *locked(&self.seal);
        match seal {
            Some(seal) => Ok(seal.clone()),
            None => Ok(seal.insert(self.keep_secret(Seal::load(&self.seal_variable, &file.path)?)).clone()),
        }
    }

    fn keep_secret(&self, seal: Seal) -> Arc<Seal> {
        self.learn(String::from_utf8_lossy(seal.expose()).rsplit(':').next().unwrap_or_default());
        seal.into()
    }

    /// Keeps up with the key's file: writes it again if it has gone, and takes up another key that it holds. Returns
    /// whether it was written.
    pub(super) fn follow_seal_file(&self) -> bool {
        let (Some(seal), file) = &mut *locked(&self.seal) else { return false };
        if seal.is_from_variable || file.is_as_it_was() {
            return false;
        }
        let is_restored = seal.restore(&file.path);
        if let Some(other) = Seal::read(&file.path).ok().filter(|it| it.expose() != seal.expose()) {
            *seal = self.keep_secret(other);
        }
        is_restored
    }

    /// Makes the next search catch up with changes on disk, so that a call that needs no search pays nothing.
    pub(super) fn refresh(&self) {
        self.shared.is_stale.store(true, Relaxed);
    }

    /// Learns from the files and folders at `paths` now, without waiting for their turn.
    pub(super) fn look_at(&self, paths: &[PathBuf]) {
        self.shared.read(|values| values.scan.iter_mut().for_each(|scan| scan.look_at(paths)));
    }

    /// What could not be learned, each thing once.
    pub(super) fn take_problems(&self) -> Vec<String> {
        self.shared
            .read(|values| values.problems[std::mem::replace(&mut values.reported, values.problems.len())..].to_vec())
    }

    /// The values that are known now.
    pub(super) fn known(&self) -> Arc<Known> {
        self.shared.read(|values| values.known.clone())
    }

    /// The protected file that `path` is a hard link to, if it is one.
    pub(super) fn hard_link(&self, path: &Path) -> Option<PathBuf> {
        self.refresh();
        self.shared.read(|values| values.scan.as_ref()?.same_file(path))
    }

    /// The secrets in `text`, by shape and by the values that are on disk now.
    pub fn find_afresh(&self, text: &[u8]) -> Vec<Finding> {
        self.refresh();
        self.find(text)
    }

    fn find(&self, text: &[u8]) -> Vec<Finding> {
        let mut found = self.known().find_with_shapes(text);
        self.restored().find(text, &mut found);
        found
    }

    /// `text` with its secrets masked. The journal uses this, so it must not journal.
    pub(super) fn masked(&self, text: &str) -> String {
        let found = self.find(text.as_bytes());
        String::from_utf8_lossy(&scrub::mask_bytes(text.as_bytes(), &found)).into_owned()
    }
}
