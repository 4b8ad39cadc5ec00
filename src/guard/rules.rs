//! Holds the path rules in force, and loads the rules file again when it changes. A bad file leaves the old rules.

use super::disk::RealDisk;
use super::reporter::Reporter;
use super::secrets::Secrets;
use super::settings_files::{project_files, read_layer};
use super::workspace_scan::is_nobodys_project;
use crate::checks::support::quoted;
use crate::policy::{Policy, Rules, Tier, Workspace};
use crate::settings::{Layer, Settings, read};
use crate::shell::Disk;
use crate::store::{Event, user_file};
use crate::system::locked;
use crate::{Error, Result};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

/// The file is polled, since editors replace files by renaming, and watchers misbehave on Windows.
const POLL: Duration = Duration::from_millis(400);
/// How long a changed file must stay as it is, so that half of a save is not loaded.
const QUIET: Duration = Duration::from_millis(300);

/// How many projects besides the roots are learned from. An agent can name any number, and each costs a scan.
const MAX_OTHERS: usize = 64;

/// What is in force after a reload.
#[derive(serde::Serialize, schemars::JsonSchema)]
#[schemars(rename = "ReloadResult")]
pub struct Reloaded {
    /// False if the old rules were kept.
    ok: bool,
    /// How many path rules there are, the built-in ones included.
    rules: usize,
    /// How many `allow` entries there are.
    allow: usize,
    /// What is wrong with the file, and where.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

/// The path rules in force. A change makes a new [`Workspace`], so a call is judged by one set of rules throughout.
pub struct LiveRules {
    current: Mutex<Arc<Workspace>>,
    /// The rules in the options, which come before those in the file.
    own: Rules,
    file: Option<PathBuf>,
    /// The system's and the projects' files that have been looked for. Empty in a guard that reads none.
    sought: Mutex<Vec<PathBuf>>,
    secrets: Arc<Secrets>,
    reporter: Arc<Reporter>,
    /// Dropping this ends the thread that watches the file.
    _watcher: mpsc::Sender<()>,
}

impl LiveRules {
    /// Compiles the rules of `settings` and `file` for `workspace`, and starts to learn the secrets that they protect.
    pub(super) fn new(
        settings: &Settings,
        file: Option<PathBuf>,
        sought: Vec<PathBuf>,
        mut workspace: Workspace,
        secrets: Arc<Secrets>,
        reporter: Arc<Reporter>,
    ) -> Result<Arc<Self>> {
        let options = &settings.options;
        workspace.is_closed = settings.is_closed("allow");
        for layer in &settings.layers {
            add_rules_of(layer, &mut workspace)?;
        }
        reporter.set_project(workspace.roots.first());
        let own = Rules { rules: options.rules.clone(), allow: options.allow.clone() };
        // The file's text is compared, since times and sizes miss a quick edit of the same length.
        let mut loaded = file.as_deref().and_then(|file| RealDisk.text(file));
        if let Some(file) = file.as_deref().filter(|file| !file.exists()) {
            let message =
                format!("rulesFile {} does not exist; its rules hold once it does", quoted(&file.to_string_lossy()));
            reporter.tell(&Event::new("error", message));
        }
        workspace.policy = compile(&own, file.as_deref().filter(|file| file.exists()))?.into();
        let (workspace, (_watcher, alive)) = (Arc::new(workspace), mpsc::channel());
        secrets.scan(&workspace);
        let (current, sought) = (workspace.into(), sought.into());
        let rules = Arc::new(Self { current, own, file: file.clone(), sought, secrets, reporter, _watcher });
        if let Some(file) = file.filter(|_| options.watch_rules) {
            let rules = Arc::downgrade(&rules);
            std::thread::spawn(move || {
                let wait = |time| alive.recv_timeout(time) == Err(mpsc::RecvTimeoutError::Timeout);
                while wait(POLL) {
                    let text = RealDisk.text(&file);
                    if text != loaded && wait(QUIET) && text == RealDisk.text(&file) {
                        loaded = text;
                        if let Some(rules) = rules.upgrade() {
                            rules.reload();
                        }
                    }
                }
            });
        }
        Ok(rules)
    }

    /// The rules as they are now.
    pub fn current(&self) -> Arc<Workspace> {
        locked(&self.current).clone()
    }

    /// Adds the absolute path of a folder that the agent works in.
    pub fn add_root(&self, root: &Path) {
        let real = RealDisk.resolve(root);
        if !self.current().has_root(&real) {
            self.take_up_project(&real);
            self.change(|workspace| workspace.add_root(root, real));
        }
    }

    /// The system's and the projects' files that count, whether they exist or not.
    pub fn settings_files(&self) -> Vec<PathBuf> {
        locked(&self.sought).clone()
    }

    /// Adds the path rules of a project that became known after the start. Other options cannot change by then.
    fn take_up_project(&self, folder: &Path) {
        let mut sought = locked(&self.sought);
        for file in project_files(folder) {
            if sought.is_empty() || sought.contains(&file) {
                continue;
            }
            let problems = self.add_project_file(&file).unwrap_or_else(|error| vec![format!("not in force: {error}")]);
            problems.into_iter().for_each(|problem| self.reporter.announce(Event::new("error", problem)));
            sought.push(file);
        }
    }

    /// Puts the path rules in a project's `file` in force. Returns a warning for each setting in it that is ignored.
    fn add_project_file(&self, file: &Path) -> Result<Vec<String>> {
        let Some(layer) = read_layer(file, Tier::Project)? else { return Ok(Vec::new()) };
        let (_, mut problems) = layer.path_rules().map_err(|error| layer.blame(error))?;
        add_rules_of(&layer, Arc::make_mut(&mut locked(&self.current)))?;
        problems.extend(layer.options.keys().filter(|key| *key != "rules" && *key != "allow").map(|key| {
            format!(
                "{}: {key}: ignored, since the guard was not started in this project; give it as root",
                file.display()
            )
        }));
        Ok(problems)
    }

    /// Adds the folder that the guard was started in. It stands in for a root until there is one.
    pub fn guess_root(&self, folder: &Path) {
        if !is_nobodys_project(&RealDisk.resolve(folder)) {
            self.change(|workspace| workspace.guess_root(folder, RealDisk.resolve(folder)));
        }
    }

    /// Learns the secrets in the project at the real path `folder` too.
    pub(super) fn learn_from(&self, folder: &Path) {
        let workspace = self.current();
        let is_covered = workspace.folders().any(|known| folder.starts_with(known) && !is_nobodys_project(known));
        if !is_covered && workspace.others.len() < MAX_OTHERS {
            self.change(|workspace| workspace.others.push(folder.into()));
        }
    }

    /// Puts the `allow` entries of the agent's projects in force.
    pub(super) fn set_allowed_here(&self, allowed: Policy) {
        Arc::make_mut(&mut locked(&self.current)).allowed_here = allowed.into();
    }

    /// Loads the rules file again.
    pub fn reload(&self) -> Reloaded {
        let compiled = compile(&self.own, self.file.as_deref());
        let error = match compiled {
            Ok(policy) => {
                self.change(|workspace| workspace.policy = policy.into());
                None
            }
            Err(error) => Some(error),
        };
        let policy = self.current().policy.clone();
        let (rules, allow) = (policy.rule_count(), policy.allow_list().len());
        self.reporter.announce(match &error {
            None => Event::new("reload", format!("reloaded: {rules} rules, {allow} allow entries")),
            Some(error) => Event::new("error", format!("the old rules stay in force: {error}")),
        });
        Reloaded {
            ok: error.is_none(),
            rules,
            allow,
            error: error.map(|error| self.secrets.masked(&error.to_string())),
        }
    }

    fn change(&self, change: impl FnOnce(&mut Workspace)) {
        let mut current = locked(&self.current);
        change(Arc::make_mut(&mut current));
        self.secrets.scan(&current);
        self.reporter.set_project(current.roots.first());
    }
}

/// Puts the path rules of `layer` in force, if it is the system's or a project's. The user's are among the options.
fn add_rules_of(layer: &Layer, workspace: &mut Workspace) -> Result<()> {
    let compile = |tier| Ok::<_, Error>(Policy::compile(&layer.path_rules()?.0)?.of_layer(tier));
    match (layer.tier, &layer.file) {
        (Some(Tier::System), _) => workspace.system = compile(Tier::System)?.into(),
        (Some(Tier::Project), Some(file)) => workspace.add_project_rules(file, compile(Tier::Project)?),
        _ => {}
    }
    Ok(())
}

/// The rules `own`, followed by those in `file`.
fn compile(own: &Rules, file: Option<&Path>) -> Result<Policy> {
    let mut all = own.clone();
    if let Some(file) = file {
        let name = format!("rulesFile {}", quoted(&file.to_string_lossy()));
        let Rules { rules, allow } = rules_in(file).map_err(|error| Error::config(name, error.to_string()))?;
        all.rules.extend(rules);
        all.allow.extend(allow);
    }
    Policy::compile(&all)
}

fn rules_in(file: &Path) -> Result<Rules> {
    // Through `Json`, so that a null counts as absent as it does in options.
    let text = Some(user_file::read(file)?).filter(|it| !it.is_null()).map(|it| it.to_string()).unwrap_or_default();
    let rules = read("the file", &crate::json::Json::parse(&text)?.to_value())?;
    // On their own first, so that an error counts from this file's first rule.
    Policy::compile(&rules).map(|_| rules)
}
