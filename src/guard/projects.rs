//! Holds what the user has allowed for single projects, and keeps up with the file that `cofferdam allow` adds to.

use super::disk::RealDisk;
use super::reporter::Reporter;
use super::rules::LiveRules;
use super::workspace_scan::Watched;
use crate::Result;
use crate::policy::{Policy, Rules};
use crate::settings::{Approval, Project, Settings, read};
use crate::shell::Disk;
use crate::store::{Event, offers::Offer, user_file};
use crate::system::locked;
use crate::text::path::absolute;
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

/// The name under which settings hold for every project.
const EVERY_PROJECT: &str = "*";

/// Each project's folder, with links followed, and its settings. An empty path stands for every project.
type Folders = Vec<(PathBuf, Project)>;

struct State {
    file: Option<Watched>,
    saved: Folders,
    /// The workspace's roots when the `allow` entries were last put in force.
    roots: Option<Vec<PathBuf>>,
    /// What is wrong with the file, so that it is said once.
    problem: Option<String>,
}

/// The projects' settings in force.
pub struct Projects {
    /// The projects in the options, which never change.
    fixed: Folders,
    state: Mutex<State>,
    file: Option<PathBuf>,
    /// Whether the system's settings allow no saved approval.
    is_closed: bool,
    rules: Arc<LiveRules>,
    reporter: Arc<Reporter>,
}

impl Projects {
    pub(super) fn new(settings: &Settings, rules: Arc<LiveRules>, reporter: Arc<Reporter>) -> Result<Self> {
        let (file, mut fixed) = (settings.profile.projects_file.clone(), folders(settings.options.projects.clone())?);
        // What came from the file is read from it again, so that taking an entry out works without a restart too.
        if file.is_some() && settings.origin("projects").is_some_and(|layer| layer.places.is_some()) {
            fixed.clear();
        }
        let everywhere = Project { approved: settings.options.approved.clone(), allow: Vec::new() };
        fixed.push((PathBuf::new(), everywhere));
        let state = State { file: file.clone().map(Watched::new), saved: Vec::new(), roots: None, problem: None };
        Ok(Self { fixed, state: state.into(), file, is_closed: settings.is_closed("approved"), rules, reporter })
    }

    /// Catches up with the file and with the workspace's folders. A bad file leaves the old settings.
    pub fn refresh(&self) {
        let state = &mut *locked(&self.state);
        if let Some(file) = &mut state.file
            && (file.changed().is_some() || !state.saved.is_empty() && !file.path.exists())
        {
            let saved = user_file::projects(&file.path).and_then(|projects| folders(read("projects", &projects)?));
            let problem = saved.as_ref().err().map(|it| it.to_string());
            if let Ok(saved) = saved {
                (state.saved, state.roots) = (saved, None);
            }
            if let Some(problem) = problem.as_ref().filter(|_| problem != state.problem) {
                self.reporter.announce(Event::new("error", format!("the old approvals stay in force: {problem}")));
            }
            state.problem = problem;
        }
        let roots = &self.rules.current().roots;
        if state.roots.as_ref() != Some(roots) {
            state.roots = Some(roots.clone());
            let is_open = |folder: &Path| roots.iter().any(|root| root.starts_with(folder) || folder.starts_with(root));
            let open = self.fixed.iter().chain(&state.saved).filter(|(it, _)| it.as_os_str().is_empty() || is_open(it));
            let allow = open.flat_map(|(_, project)| project.allow.clone()).collect();
            self.rules.set_allowed_here(Policy::compile(&Rules { rules: Vec::new(), allow }).unwrap_or_default());
        }
    }

    /// What is approved for a call whose paths start from `bases`.
    pub(super) fn approved(&self, bases: &[PathBuf]) -> Vec<Approval> {
        if self.is_closed {
            return Vec::new();
        }
        let state = locked(&self.state);
        let holds_call = |folder: &Path| bases.iter().any(|base| RealDisk.resolve(base).starts_with(folder));
        let projects = self.fixed.iter().chain(&state.saved).filter(|(_, project)| !project.approved.is_empty());
        projects.filter(|(folder, _)| holds_call(folder)).flat_map(|(_, project)| project.approved.clone()).collect()
    }

    /// The offer to save `setting` for the project around `base`; `None` if there is no file, or it is not a project's.
    pub(super) fn offer(&self, setting: &str, base: &Path) -> Option<Offer> {
        let setting: Value = serde_json::from_str(setting).ok()?;
        serde_json::from_value::<Project>(setting.clone()).ok()?;
        let (roots, base) = (&self.rules.current().roots, RealDisk.resolve(base));
        let root = roots.iter().filter(|root| base.starts_with(root)).max().or(roots.first());
        let project = root.map_or(EVERY_PROJECT.into(), |root| root.to_string_lossy().into_owned());
        Some(Offer::new(self.file.clone()?, project, setting.as_object()?.clone()))
    }
}

/// `projects` by their folders, with each `allow` entry made absolute and checked.
fn folders(projects: BTreeMap<String, Project>) -> Result<Folders> {
    let located = |(name, mut project): (String, Project)| {
        let (written, place) = (absolute(&name, Path::new("")), format!("projects.{name}"));
        if name != EVERY_PROJECT && !written.is_absolute() {
            return Err(crate::Error::config(place, "expected a folder's absolute path, or \"*\""));
        }
        let folder = if name == EVERY_PROJECT { PathBuf::new() } else { RealDisk.resolve(&written) };
        let within = |start: &Path, pattern: &String| match absolute(pattern, Path::new("")).is_absolute() {
            true => pattern.clone(),
            false if name == EVERY_PROJECT || !pattern.contains(['/', '\\']) => {
                format!("{}/**/{pattern}", globset::escape(&start.to_string_lossy()))
            }
            false => format!("{}/{pattern}", globset::escape(&start.to_string_lossy())),
        };
        let check = |allow: &[String]| Policy::compile(&Rules { rules: Vec::new(), allow: allow.into() });
        check(&project.allow).map_err(|error| crate::Error::config(place, error.to_string()))?;
        let starts = if name == EVERY_PROJECT { vec![&folder] } else { vec![&folder, &written] };
        project.allow = starts.iter().flat_map(|start| project.allow.iter().map(|it| within(start, it))).collect();
        project.allow.sort();
        project.allow.dedup();
        Ok((folder, project))
    };
    projects.into_iter().map(located).collect()
}
