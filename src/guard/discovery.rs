//! Finds the folders whose secrets the guard should know, besides those that its host names.
//!
//! These are the projects that calls work in, and those that the user's other guards have. They are only learned from:
//! relative paths and relative rules do not start there.

use super::disk::RealDisk;
use super::reporter::Reporter;
use super::rules::LiveRules;
use super::workspace_scan::{Watched, is_nobodys_project, is_skipped};
use crate::policy::Workspace;
use crate::settings::Profile;
use crate::shell::Disk;
use crate::store::{Event, workspaces};
use crate::system::locked;
use crate::text::path::absolute;
use crate::tools::Plan;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// A folder with one of these is a project, if no checkout is around it.
const PROJECT_FILES: [&str; 7] =
    [".env", ".env.local", ".envrc", "package.json", "pyproject.toml", "Cargo.toml", "go.mod"];
/// How many of a call's paths are looked at.
const MAX_PATHS: usize = 64;
/// How often a guard that is in use renews its folders in the shared list.
const RENEW_EVERY: Duration = Duration::from_secs(60 * 60);
const NO_WORKSPACE: &str = "this guard has no workspace, so it knows no value from your .env files and masks only by \
    shape; give the proxy --root FOLDER";

struct State {
    /// The shared list.
    list: Watched,
    /// This guard's own folders, each with when it was last put in that list.
    own: HashMap<PathBuf, Option<Instant>>,
    seen_roots: HashSet<PathBuf>,
    has_warned: bool,
}

pub struct Discovery {
    state: Mutex<State>,
    is_on: bool,
    /// Only a guard that may have no workspace of its own takes up those of others.
    follows_others: bool,
    rules: Arc<LiveRules>,
    reporter: Arc<Reporter>,
}

impl Discovery {
    pub(super) fn new(profile: &Profile, state: &Path, rules: Arc<LiveRules>, reporter: Arc<Reporter>) -> Self {
        let (own, seen_roots, has_warned) = Default::default();
        let state = State { list: Watched::new(state.join("workspaces")), own, seen_roots, has_warned };
        let (is_on, follows_others) = (profile.finds_workspaces, profile.has_no_workspace);
        Self { state: state.into(), is_on, follows_others, rules, reporter }
    }

    /// Takes up the projects that `plan` works in. That is safe even if the call does not run.
    pub(super) fn follow(&self, plan: &Plan) {
        if !self.is_on {
            return;
        }
        let named = plan.paths.iter().map(|path| absolute(&path.written, &plan.bases[0]));
        let used = plan.script.iter().flat_map(|script| {
            [&script.cwd, &plan.bases[0]].into_iter().chain(script.files.iter().map(|file| &file.path)).cloned()
        });
        let known = self.rules.current();
        let is_new = |path: &PathBuf| path.ends_with("..") || !known.folders().any(|known| is_within(path, known));
        let found: Vec<_> = used.chain(named).filter(is_new).take(MAX_PATHS).filter_map(project_around).collect();
        found.iter().for_each(|project| self.rules.learn_from(project));
        self.exchange(found);
    }

    /// Shares this guard's folders and those just `found`, and takes up those of others.
    fn exchange(&self, mut found: Vec<PathBuf>) {
        let (state, workspace) = (&mut *locked(&self.state), self.rules.current());
        for root in workspace.roots.iter().filter(|root| !state.seen_roots.contains(*root)).collect::<Vec<_>>() {
            state.seen_roots.insert(root.clone());
            // A root such as `app/packages/web` has its `.env` further up, at the top of its checkout.
            let around = project_around(root.clone());
            around.iter().for_each(|project| self.rules.learn_from(project));
            found.extend(around.or_else(|| is_project(root, &workspace).then(|| root.clone())));
        }
        let workspace = self.rules.current();
        for folder in found.into_iter().filter(|folder| workspace.folders().any(|it| folder.starts_with(it))) {
            state.own.entry(folder).or_default();
        }
        for (folder, shared) in state.own.iter_mut().filter(|(_, at)| at.is_none_or(|at| at.elapsed() > RENEW_EVERY)) {
            // A state folder that cannot be written has been reported for the ledger.
            let _ = workspaces::share(&state.list.path, folder);
            *shared = Some(Instant::now());
        }
        if self.follows_others && state.list.changed().is_some() {
            workspaces::shared(&state.list.path).iter().for_each(|folder| self.rules.learn_from(folder));
        }
    }

    /// Whether the guard knows any project's secrets.
    pub fn has_workspace(&self) -> bool {
        let workspace = self.rules.current();
        workspace.folders().any(|folder| is_project(folder, &workspace))
    }

    /// To be called when the host has named all the folders that it knows of. Says so, once, if there are none.
    pub fn settle(&self) {
        if self.is_on {
            self.exchange(Vec::new());
        }
        if !self.has_workspace() && !std::mem::replace(&mut locked(&self.state).has_warned, true) {
            self.reporter.announce(Event::new("error", NO_WORKSPACE));
        }
    }
}

/// A folder that the guard was merely started in, such as `~/.cursor`, counts only if it looks like a project.
fn is_project(folder: &Path, workspace: &Workspace) -> bool {
    let is_guess = workspace.guesses.iter().any(|guess| guess == folder) && !workspace.has_root(folder);
    !is_nobodys_project(folder) && RealDisk.is_folder(folder) && (!is_guess || project_around(folder.into()).is_some())
}

/// A root such as the home folder holds many projects, and is not walked.
fn is_within(path: &Path, root: &Path) -> bool {
    path.starts_with(root) && !path.iter().any(|name| name == "..") && !is_nobodys_project(root)
}

/// The checkout that holds `path`, or else the outermost folder around it that looks like a project.
fn project_around(path: PathBuf) -> Option<PathBuf> {
    let real = RealDisk.resolve(&path);
    let is_inside = |folder: &&Path| !is_nobodys_project(folder) && *folder != std::env::temp_dir();
    let folders: Vec<_> = real.ancestors().take_while(is_inside).filter(|it| !it.iter().any(is_skipped)).collect();
    let has = |folder: &Path, name: &str| RealDisk.has(&folder.join(name));
    let checkout = folders.iter().find(|folder| has(folder, ".git"));
    let project =
        checkout.or_else(|| folders.iter().rfind(|folder| PROJECT_FILES.iter().any(|name| has(folder, name))));
    project.map(|folder| folder.to_path_buf())
}
