//! Applies the path rules to absolute paths, given where the agent works and where the guard keeps its own files.

use super::rules::{Classification, Effect, OWN_RULE, Policy};
use crate::text::path::{Access, STATE_FOLDER, normalise};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The rules in force, the folders that they are relative to, and the guard's own files, which no rule opens.
#[derive(Default, Clone)]
pub struct Workspace {
    /// The compiled rules.
    pub policy: Arc<Policy>,
    /// The `allow` entries of the projects that the agent works in.
    pub allowed_here: Arc<Policy>,
    /// The system's rules, which nothing else loosens.
    pub system: Arc<Policy>,
    /// Whether the system's settings keep the user's from opening any path.
    pub is_closed: bool,
    projects: Vec<ProjectRules>,
    /// The folders that the agent works in, with links followed.
    pub roots: Vec<PathBuf>,
    /// Further folders whose secrets are learned, with links followed.
    pub others: Vec<PathBuf>,
    /// Those of the roots and the others that are only folders which the guard or its servers were started in.
    pub guesses: Vec<PathBuf>,
    /// Whether the one root is only the folder that the guard was started in.
    is_guessed: bool,
    /// Each root, and each own file, normalised: once as written and once with links followed.
    prefixes: Vec<String>,
    own_files: Vec<String>,
}

/// The rules in a project's file, which only ever refuse more.
#[derive(Clone)]
struct ProjectRules {
    /// The file's path, normalised. Relative rules start from its folder.
    file: String,
    policy: Arc<Policy>,
}

impl ProjectRules {
    fn class_of(&self, whole: &str) -> Option<Classification> {
        let folder = &self.file[..self.file.rfind('/').map_or(0, |slash| slash + 1)];
        let spellings: Vec<_> =
            [Some(whole), whole.strip_prefix(folder)].into_iter().flatten().map(Into::into).collect();
        self.policy.own_class(&spellings).cloned()
    }
}

impl Workspace {
    /// Adds the rules of the project's `file`, which the agent may then read and not change.
    pub fn add_project_rules(&mut self, file: &Path, policy: Policy) {
        self.projects.push(ProjectRules { file: normalise(&file.to_string_lossy()), policy: policy.into() });
    }

    /// Adds the absolute path `root`, which leads to `real`.
    pub fn add_root(&mut self, root: &Path, real: PathBuf) {
        self.prefixes.extend([root, &real].map(|root| normalise(&root.to_string_lossy())));
        self.prefixes.sort();
        self.prefixes.dedup();
        if std::mem::take(&mut self.is_guessed) {
            self.others.append(&mut self.roots);
        }
        if !self.roots.contains(&real) {
            self.roots.push(real);
        }
    }

    /// Adds `folder` as the root if there is none, until another is added. From then on it is only learned from.
    pub fn guess_root(&mut self, folder: &Path, real: PathBuf) {
        self.guesses.push(real.clone());
        if self.roots.is_empty() {
            self.add_root(folder, real);
            self.is_guessed = true;
        } else {
            self.others.push(real);
        }
    }

    /// Whether the host has named the real path `folder` as a root.
    pub fn has_root(&self, folder: &Path) -> bool {
        !self.is_guessed && self.roots.iter().any(|root| root == folder)
    }

    /// All the folders whose secrets are learned.
    pub fn folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.roots.iter().chain(&self.others)
    }

    /// Protects the absolute `path`, what is under it, and its companions such as `ledger.db-wal` or `events.1.jsonl`.
    pub fn add_own_file(&mut self, path: &Path, real: &Path) {
        self.own_files.extend([path, real].map(|path| normalise(&path.to_string_lossy())));
    }

    /// The class of the absolute `path` on its spelling alone, whole and relative to each root that holds it.
    pub fn classify(&self, path: &Path, is_folder: bool) -> Classification {
        let whole = normalise(&path.to_string_lossy());
        if self.is_own(&whole) {
            return Classification::of_rule(Effect::Block, OWN_RULE, Some("it belongs to the guard"));
        }
        let spellings = self.spellings(&whole);
        let system = self.system_class(&whole, &spellings);
        let user = self.allowed_here.own_class(&spellings[..1]).or_else(|| self.policy.own_class(&spellings)).cloned();
        let usual = || system.clone().unwrap_or_else(|| Policy::default().classify_spellings(&spellings, is_folder));
        let mut class = if self.is_closed { usual().tightened(user) } else { user.unwrap_or_else(usual) };
        let is_allowed_by_name = class.effect == Effect::Allow && class.rule.is_some() && !class.is_built_in;
        for project in self.projects.iter().filter(|_| !is_allowed_by_name) {
            class = class.tightened(project.class_of(&whole));
        }
        let is_settings = self.projects.iter().any(|project| project.file == whole);
        let settings = || Classification::of_rule(Effect::BlockWrite, OWN_RULE, Some("it configures the guard"));
        class.tightened(is_settings.then(settings)).tightened(system)
    }

    /// Whether the secrets in the file at the absolute `path` are to be learned. Allowing a file does not change that.
    pub fn holds_secrets(&self, path: &Path) -> bool {
        let whole = normalise(&path.to_string_lossy());
        let spellings = self.spellings(&whole);
        let others = self.projects.iter().map(|project| project.class_of(&whole));
        let mut others = others.chain([self.system_class(&whole, &spellings)]).flatten();
        !self.is_own(&whole)
            && (self.policy.holds_secrets(&spellings) || others.any(|class| class.effect.refuses(Access::Read)))
    }

    /// A user chooses the workspace, so a system rule that refuses `data/prod` must hold from any folder.
    fn system_class(&self, whole: &str, spellings: &[String]) -> Option<Classification> {
        if !self.system.has_own() {
            return None;
        }
        let endings = whole.match_indices('/').map(|(slash, _)| &whole[slash + 1..]);
        let anywhere = || self.system.own_refusal(&Vec::from_iter(endings.map(String::from)));
        self.system.own_class(spellings).or_else(anywhere).cloned()
    }

    fn spellings(&self, whole: &str) -> Vec<String> {
        let relative = self.prefixes.iter().filter_map(|prefix| whole.strip_prefix(prefix.as_str())?.strip_prefix('/'));
        std::iter::once(whole).chain(relative).map(str::to_owned).collect()
    }

    /// Whether one of the guard's own files is, or will be, somewhere under the absolute `folder`.
    pub fn holds_own_file(&self, folder: &Path) -> bool {
        let folder = normalise(&folder.to_string_lossy());
        let mut below = self.own_files.iter().filter_map(|own| own.strip_prefix(&folder));
        below.any(|rest| folder.is_empty() || rest.starts_with('/'))
    }

    fn is_own(&self, path: &str) -> bool {
        let is_companion = |ending: &str| {
            matches!(ending, "" | "-wal" | "-shm" | "-journal" | ".lock")
                || ending.starts_with('/')
                || ending.starts_with(".damaged-")
                || ending.starts_with('.') && ending.ends_with(".jsonl")
        };
        path.split('/').any(|name| name == STATE_FOLDER)
            || self.own_files.iter().any(|own| path.strip_prefix(own.as_str()).is_some_and(is_companion))
    }
}
