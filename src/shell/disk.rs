//! The disk and the environment behind a trait, so that planning and checks are tested without either.

use std::collections::{BTreeMap, VecDeque};
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use zeroize::Zeroizing;

/// Linux gives up after this many links too.
const MAX_LINKS: usize = 40;
/// A walk that a call waits for looks at this many entries, nearest first.
const MAX_WALKED: usize = 20_000;

/// What a path leads to.
#[derive(Clone, Copy, Default)]
pub struct Stat {
    /// Whether it is a regular file.
    pub is_file: bool,
    /// Whether it is a folder.
    pub is_folder: bool,
    /// Whether the file has other names, through hard links.
    pub has_other_names: bool,
}

/// Answers whether a search skips a path, which is relative to the searched folder and may itself be a folder.
pub type Skips = Box<dyn FnMut(&Path, bool) -> bool>;

/// What may be asked about this machine. Paths are absolute.
pub trait Disk: Send + Sync {
    /// What `path` leads to, with links followed.
    fn stat(&self, path: &Path) -> Option<Stat>;
    /// The target of the symbolic link at `path`.
    fn link(&self, path: &Path) -> Option<PathBuf>;
    /// The name of each entry of `folder`, and whether it is a folder itself. A link to one is not.
    fn entries(&self, folder: &Path) -> Box<dyn Iterator<Item = (OsString, bool)>>;
    /// The text of the file at `path`.
    fn text(&self, path: &Path) -> Option<Zeroizing<String>>;
    /// The value of the environment variable `name`.
    fn variable(&self, name: &str) -> Option<String>;
    /// What ripgrep skips in `folder`: hidden and ignored files, unless `glob` selects them.
    fn skipped_by_search(&self, folder: &Path, glob: Option<&str>) -> Skips;
    /// `path` with every link followed, even where its end, or a link's target, does not exist yet.
    fn resolve(&self, path: &Path) -> PathBuf;

    /// The address of the `origin` of the checkout that holds `folder`.
    fn origin_of_checkout(&self, _folder: &Path) -> Option<String> {
        None
    }
    /// The files below `folder` that its checkout tracks and that `pathspecs` select, relative to it.
    fn tracked_files(&self, _folder: &Path, _pathspecs: &[&str]) -> Vec<String> {
        Vec::new()
    }
    /// The files that the checkout around `folder` tracks, and that hold all of `words`.
    fn tracked_files_with(&self, _folder: &Path, _words: &[&str]) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Whether `path` leads to a regular file.
    fn is_file(&self, path: &Path) -> bool {
        self.stat(path).is_some_and(|stat| stat.is_file)
    }
    /// Whether `path` leads to a folder.
    fn is_folder(&self, path: &Path) -> bool {
        self.stat(path).is_some_and(|stat| stat.is_folder)
    }
    /// Whether anything is at `path`, be it only a link that leads nowhere.
    fn has(&self, path: &Path) -> bool {
        self.stat(path).is_some() || self.link(path).is_some()
    }
}

/// Follows the links in `path` one at a time. `links` counts those followed so far.
pub fn follow_links(disk: &dyn Disk, path: &Path, links: &mut usize) -> PathBuf {
    let mut real = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => {
                real.pop();
            }
            Component::Normal(name) => match disk.link(&real.join(name)) {
                Some(target) if *links < MAX_LINKS => {
                    *links += 1;
                    real = follow_links(disk, &real.join(target), links);
                }
                _ => real.push(name),
            },
            root => real.push(root),
        }
    }
    real
}

/// A breadth-first folder walk that follows no links and can pause. It holds the folders yet to be listed.
#[derive(Default)]
pub struct Walk(pub VecDeque<PathBuf>);

impl Walk {
    /// Lists the next folder, which is relative to `root`. `visit` sees each entry's path and whether it is a folder.
    /// It returns whether to list that folder too, or `None` to stop. Returns `None` once stopped or finished.
    pub fn step(
        &mut self,
        disk: &dyn Disk,
        root: &Path,
        visit: &mut dyn FnMut(&Path, bool) -> Option<bool>,
    ) -> Option<()> {
        let folder = self.0.pop_front()?;
        for (name, is_folder) in disk.entries(&root.join(&folder)) {
            let path = folder.join(name);
            if visit(&path, is_folder)? && is_folder {
                self.0.push_back(path);
            }
        }
        Some(())
    }
}

/// Walks all of `root` at once, showing `visit` each path relative to it. Returns false if there were too many.
pub fn walk(disk: &dyn Disk, root: &Path, mut visit: impl FnMut(&Path, bool) -> bool) -> bool {
    let (mut walk, mut seen) = (Walk([PathBuf::new()].into()), 0);
    let mut counted = |path: &Path, is_folder| {
        seen += 1;
        (seen <= MAX_WALKED).then(|| visit(path, is_folder))
    };
    while walk.step(disk, root, &mut counted).is_some() {}
    seen <= MAX_WALKED
}

/// A disk in memory, for tests: each file's path and text. A text such as `-> .env` makes a link.
#[derive(Default)]
pub struct FakeDisk(pub BTreeMap<PathBuf, String>);

impl Disk for FakeDisk {
    fn stat(&self, path: &Path) -> Option<Stat> {
        let path = self.resolve(path);
        let is_file = *self.0.keys().find(|file| file.starts_with(&path))? == path;
        Some(Stat { is_file, is_folder: !is_file, has_other_names: false })
    }
    fn link(&self, path: &Path) -> Option<PathBuf> {
        self.0.get(path)?.strip_prefix("-> ").map(Into::into)
    }
    fn entries(&self, folder: &Path) -> Box<dyn Iterator<Item = (OsString, bool)>> {
        let folder = self.resolve(folder);
        let below = self.0.keys().filter_map(|file| Some(file.strip_prefix(&folder).ok()?.iter()));
        let entries = below.filter_map(|mut names| Some((names.next()?.to_owned(), names.next().is_some())));
        Box::new(BTreeMap::from_iter(entries).into_iter())
    }
    fn text(&self, path: &Path) -> Option<Zeroizing<String>> {
        self.0.get(&self.resolve(path)).cloned().map(Into::into)
    }
    fn variable(&self, _: &str) -> Option<String> {
        None
    }
    fn skipped_by_search(&self, _: &Path, _: Option<&str>) -> Skips {
        Box::new(|path, _| path.to_string_lossy().starts_with('.'))
    }
    fn resolve(&self, path: &Path) -> PathBuf {
        follow_links(self, path, &mut 0)
    }
}
