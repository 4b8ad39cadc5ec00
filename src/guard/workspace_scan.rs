//! Finds the protected files of a workspace, nearest first, learns their secrets, and notices when they change.

use super::disk::RealDisk;
use crate::policy::{Policy, Workspace};
use crate::scrub::known::{Learned, Value};
use crate::shell::disk::{Disk, Walk};
use crate::store::{identity, read_bytes};
use crate::text::names::{is_among, words};
use crate::text::path::STATE_FOLDER;
use std::cell::RefCell;
use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};
use zeroize::Zeroizing;

/// Folders that are not scanned: other people's code, and what tools generate.
const NOT_WALKED: &str = "node_modules .git .hg .svn target vendor .venv venv site-packages __pycache__ .tox .next .nuxt \
    .cache .gradle .yarn .pnpm-store Pods";
/// Extensions of code and assets. No built-in rule protects such a file unless it is hidden, so most of a repository
/// need not be classified.
const CODE: [&str; 24] = [
    "js", "ts", "tsx", "jsx", "mjs", "py", "rs", "go", "java", "kt", "c", "h", "cc", "cpp", "cs", "rb", "php", "md",
    "html", "css", "map", "png", "jpg", "svg",
];
/// No more folders than this are watched.
const MAX_FOLDERS: usize = 100_000;
/// A larger file is data, not settings.
const MAX_FILE: u64 = 1 << 20;
/// Past this many bytes, one file's values go to [`Harvest::bulk`].
const FIRST_VALUES: usize = 8 << 10;
/// How many files and how many folders are checked on every call.
const NEAR: usize = 12;
/// The rest are checked whenever that takes no more than one part in this many of the time.
const SHARE: u32 = 50;

/// The time, length and identity of a file or folder, which change when its content does.
#[derive(PartialEq)]
struct Stamp(SystemTime, u64, Option<(u64, u64)>);

impl Stamp {
    /// `None` while the clock could still give another change the same time, so that the path is read again.
    fn of(metadata: &Metadata) -> Option<Self> {
        let modified = metadata.modified().ok()?;
        let is_coarse = modified.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|time| time.subsec_nanos() == 0);
        let tick = Duration::from_millis(if is_coarse { 2000 } else { 20 });
        (!modified.elapsed().is_ok_and(|age| age < tick)).then(|| Self(modified, metadata.len(), identity(metadata)))
    }
}

/// A file or folder whose changes are noticed.
pub struct Watched {
    pub path: PathBuf,
    stamp: Option<Stamp>,
}

impl Watched {
    /// Starts to watch `path`, which counts as changed the first time that it is asked about.
    pub fn new(path: PathBuf) -> Self {
        Self { path, stamp: None }
    }

    /// Whether it is there, and has surely not changed since this was last asked.
    pub fn is_as_it_was(&mut self) -> bool {
        let now = fs::metadata(&self.path).ok().as_ref().and_then(Stamp::of);
        let before = std::mem::replace(&mut self.stamp, now);
        before.is_some() && before == self.stamp
    }

    /// Its metadata, if it may have changed since this was last asked.
    pub fn changed(&mut self) -> Option<Metadata> {
        let metadata = fs::metadata(&self.path).ok()?;
        let before = std::mem::replace(&mut self.stamp, Stamp::of(&metadata));
        (before.is_none() || before != self.stamp).then_some(metadata)
    }
}

/// The scan of one workspace under one set of rules.
pub struct WorkspaceScan {
    workspace: Arc<Workspace>,
    files: Vec<Watched>,
    folders: Vec<Watched>,
    seen: HashSet<PathBuf>,
    /// The folders that are new or have changed, and are still to be listed.
    walk: Walk,
    next_full_check: Instant,
    /// What was learned and not yet taken.
    pub harvest: Harvest,
}

/// What a scan has to hand over.
#[derive(Default)]
pub struct Harvest {
    /// The first values of each file.
    pub values: Vec<Value>,
    /// The other values of large files, which must not crowd those out.
    pub bulk: Vec<Value>,
    /// What could not be learned, and why.
    pub problems: Vec<String>,
}

impl WorkspaceScan {
    /// Starts a scan of `workspace`. No folder is listed before [`walk`](Self::walk).
    pub fn new(workspace: Arc<Workspace>) -> Self {
        let (files, folders, seen, walk, harvest) = Default::default();
        let mut scan = Self { workspace, files, folders, seen, walk, harvest, next_full_check: Instant::now() };
        scan.add_tops();
        scan
    }

    /// Goes on under `workspace`, and starts again only if more has changed than the folders to learn from.
    pub fn follow(&mut self, workspace: Arc<Workspace>) {
        if Arc::ptr_eq(&workspace.policy, &self.workspace.policy) && workspace.roots == self.workspace.roots {
            self.workspace = workspace;
            self.add_tops();
        } else {
            *self = Self::new(workspace);
        }
    }

    /// Puts each new folder of the workspace first, since that is where its dotenv files are.
    fn add_tops(&mut self) {
        let workspace = self.workspace.clone();
        let new: Vec<_> = workspace.folders().filter(|top| self.add_folder(top)).collect();
        new.into_iter().rev().for_each(|top| self.walk.0.push_front(top.clone()));
    }

    /// Looks for changes: near the top always, and everywhere if that is due.
    pub fn check(&mut self) {
        let start = Instant::now();
        let is_full = start >= self.next_full_check;
        let count = if is_full { usize::MAX } else { NEAR };
        for file in self.files.iter_mut().take(count) {
            self.harvest.read(file, &self.workspace);
        }
        for folder in self.folders.iter_mut().take(count) {
            if folder.changed().is_some() {
                self.walk.0.push_front(folder.path.clone());
            }
        }
        if is_full {
            self.next_full_check = start + start.elapsed() * SHARE;
        }
    }

    /// Looks at `paths` now, since a call has used them, however far down they are.
    pub fn look_at(&mut self, paths: &[PathBuf]) {
        let workspace = self.workspace.clone();
        for path in paths.iter().filter(|path| workspace.folders().any(|top| path.starts_with(top))) {
            if self.seen.contains(path) {
                for file in self.files.iter_mut().filter(|file| file.path == *path || file.path.parent() == Some(path))
                {
                    self.harvest.read(file, &self.workspace);
                }
                let mut folder = self.folders.iter_mut().rfind(|folder| folder.path.as_os_str() == path.as_os_str());
                self.walk.0.extend(folder.as_mut().and_then(|folder| folder.changed()).map(|_| path.clone()));
            } else if RealDisk.is_file(path) {
                self.add_file(path.clone());
            } else if RealDisk.is_folder(path) && !path.iter().any(is_skipped) && self.add_folder(path) {
                self.walk.0.push_front(path.clone());
            }
        }
    }

    /// Lists the folders that are new or have changed, for as long as `may_go_on`.
    pub fn walk(&mut self, may_go_on: impl Fn() -> bool) {
        let has_own_rules = self.workspace.policy.rule_count() > Policy::default().rule_count();
        let mut walk = std::mem::take(&mut self.walk);
        while let Some(folder) = walk.0.front().filter(|_| may_go_on()) {
            let descends = !is_nobodys_project(folder);
            walk.step(&RealDisk, Path::new(""), &mut |path, is_folder| {
                let name = path.file_name().unwrap_or_default();
                if !is_folder && (has_own_rules || !is_code(name.as_ref())) {
                    self.add_file(path.into());
                }
                Some(is_folder && descends && !is_skipped(name) && self.add_folder(path))
            });
        }
        self.walk = walk;
    }

    /// The protected file that is the same file as the one at `path`.
    pub fn same_file(&self, path: &Path) -> Option<PathBuf> {
        let wanted = Some(identity(&fs::metadata(path).ok()?)?);
        let mut files = self.files.iter().filter(|file| file.stamp.as_ref().is_none_or(|stamp| stamp.2 == wanted));
        files
            .find(|file| fs::metadata(&file.path).is_ok_and(|now| identity(&now) == wanted))
            .map(|file| file.path.clone())
    }

    /// Starts to watch the folder at `path`, and returns whether it is new.
    fn add_folder(&mut self, path: &Path) -> bool {
        let is_new = self.folders.len() < MAX_FOLDERS && self.seen.insert(path.into());
        if is_new && self.folders.len() + 1 == MAX_FOLDERS {
            self.harvest
                .problems
                .push(format!("the workspace has more than {MAX_FOLDERS} folders; no secret in the deepest is known"));
        }
        if is_new {
            let stamp = fs::metadata(path).ok().as_ref().and_then(Stamp::of);
            self.folders.push(Watched { path: path.into(), stamp });
        }
        is_new
    }

    fn add_file(&mut self, path: PathBuf) {
        if (self.workspace.holds_secrets(&path) || is_settings_file(&path)) && self.seen.insert(path.clone()) {
            let mut file = Watched::new(path);
            self.harvest.read(&mut file, &self.workspace);
            self.files.push(file);
        }
    }
}

impl Harvest {
    /// Learns the secrets in `file`, if it has changed.
    fn read(&mut self, file: &mut Watched, workspace: &Workspace) {
        let Some(metadata) = file.changed().filter(Metadata::is_file) else { return };
        let (path, name) = (file.path.display(), name_of(&file.path));
        let bytes = match metadata.len() {
            ..=MAX_FILE => read_bytes(&file.path, "it").map_err(|error| error.to_string()),
            _ => Err(format!("it is larger than {} MiB", MAX_FILE >> 20)),
        };
        // A file that is partly in another encoding still has its ASCII, which is what most secrets are.
        let text = bytes.map(|bytes| {
            Zeroizing::new(Zeroizing::new(encoding_rs::UTF_8.decode(&bytes).0.into_owned()).replace('\0', ""))
        });
        let is_binary = |text: &str| text.bytes().filter(|&byte| byte < b'\t').count() > 8;
        let learned = match text.and_then(|text| if is_binary(&text) { Err("it is not text".into()) } else { Ok(text) })
        {
            Ok(text) if workspace.holds_secrets(&file.path) => Learned::of_file(&name, &text),
            Ok(text) => Learned::of_settings(&text),
            Err(why) => {
                return self.problems.push(format!(
                    "the secrets in {path} are not known, as {why}; they are masked only by their shape"
                ));
            }
        };
        let mut length = 0;
        for (number, mut value) in (1..).zip(learned.values) {
            let name = if value.name.is_empty() { format!("number {number}") } else { value.name.clone() };
            value.name = format!("{name} in {path}");
            length += value.expose().len();
            if length <= FIRST_VALUES { self.values.push(value) } else { self.bulk.push(value) }
        }
    }
}

/// Whether the file at `path` often holds secrets among its settings, though the agent may read it:
/// `docker-compose.yml` does, and `secrets.example.yml` does not.
fn is_settings_file(path: &Path) -> bool {
    const FORMATS: &str = "tfvars yml yaml json properties";
    const NAMES: &str = "tfvars compose secret secrets application appsettings";
    path.extension().is_some_and(|extension| is_among(FORMATS, &extension.to_string_lossy())) && {
        let (name, folder) = (words(&name_of(path)), path.parent().map(name_of).unwrap_or_default());
        let is_sample = |word: &str| is_among("example examples sample samples test tests testdata fixtures", word);
        name.iter().any(|word| is_among(NAMES, word)) && !name.iter().any(|word| is_sample(word)) && !is_sample(&folder)
    }
}

/// Whether the real path `folder` is the home folder, or one above it.
pub fn is_nobodys_project(folder: &Path) -> bool {
    thread_local!(static HOME: RefCell<(Option<PathBuf>, Option<PathBuf>)> = RefCell::default());
    let named = std::env::home_dir();
    HOME.with_borrow_mut(|(last, real)| {
        if *last != named {
            (*real, *last) = (named.as_ref().map(|home| RealDisk.resolve(home)), named);
        }
        folder.parent().is_none() || real.as_ref().is_some_and(|home| home.starts_with(folder))
    })
}

/// Whether a `folder` of this name holds other people's code, or what tools generate.
pub fn is_skipped(folder: &OsStr) -> bool {
    folder == STATE_FOLDER || NOT_WALKED.split(' ').any(|skipped| folder == skipped)
}

fn is_code(name: &Path) -> bool {
    !name.as_os_str().as_encoded_bytes().starts_with(b".")
        && name.extension().is_some_and(|end| CODE.iter().any(|code| end == *code))
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}
