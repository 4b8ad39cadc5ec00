//! The guard's parts, how they are built from its settings, and what both a call and a result need of them.

use super::auditors::RecentResults;
use super::discovery::Discovery;
use super::disk::RealDisk;
use super::memory::Memory;
use super::observer::Observer;
use super::pins::Pins;
use super::projects::Projects;
use super::reporter::Reporter;
use super::rules::LiveRules;
use super::secrets::Secrets;
use super::sessions::Sessions;
use crate::canary::prompt;
use crate::checks::support::Gate;
use crate::policy::{Policy, Workspace};
use crate::settings::{Auditor, Explained, Layer, Options, Profile, Settings};
use crate::shell::{Disk, Surroundings};
use crate::store::{Event, Journal};
use crate::system::{locked, random_id};
use crate::text::path::STATE_FOLDER;
use crate::tools::{Call, Plan};
use crate::{Error, Result};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::SystemTime;
use zeroize::Zeroizing;

/// Judges tool calls and masks their results. Threads may share it.
pub struct Guard {
    /// The options and the host's profile, which never change.
    pub settings: Settings,
    /// Where the options' relative paths start.
    pub root: PathBuf,
    /// The folder that the guard's own files are in by default.
    pub state: PathBuf,
    /// When the guard was made.
    pub started: SystemTime,
    /// The token for the host to plant in the system prompt, if `promptCanary` is on.
    pub canary: Option<String>,
    /// The path rules.
    pub rules: Arc<LiveRules>,
    /// Finds further folders to learn secrets from.
    pub discovery: Discovery,
    /// What the user has allowed for single projects.
    pub projects: Projects,
    /// The known values and the seal key.
    pub secrets: Arc<Secrets>,
    /// The ledger and its store.
    pub memory: Arc<Memory>,
    /// The journal and standard error.
    pub reporter: Arc<Reporter>,
    /// The `openWorldHint` of each tool that a server has listed.
    pub hints: Mutex<BTreeMap<String, bool>>,
    /// The definitions of the tools that servers have listed.
    pub pins: Pins,
    /// A host's own bookkeeping, if it has any.
    pub observer: OnceLock<Arc<dyn Observer>>,
    pub(super) sessions: Mutex<Sessions>,
    /// The placeholders that have been put into results, each with the server's tool whose result had it last.
    pub(super) placeholders: Mutex<Arc<HashMap<String, String>>>,
    pub(super) recent_results: RecentResults,
    /// Names this guard in its alerts.
    pub(super) id: String,
    surroundings: Surroundings,
}

impl Guard {
    /// Compiles `layers` of options, the strongest first. Every mistake in them surfaces here.
    pub fn new(mut layers: Vec<Layer>, profile: Profile) -> Result<Self> {
        let sought = super::settings_files::surround(&mut layers, &profile)?;
        let settings = Settings::new(layers, profile)?;
        let (Settings { options, profile, .. }, locate) = (&settings, |error| settings.locate(error));
        let root = std::path::absolute(options.root.as_deref().unwrap_or(Path::new(".")))
            .map_err(|error| locate(Error::config("root", error.to_string())))?;
        let state =
            std::env::home_dir().filter(|_| profile.keeps_state_at_home).as_ref().unwrap_or(&root).join(STATE_FOLDER);
        let place =
            |path: Option<&PathBuf>, default: &str| path.map_or_else(|| state.join(default), |path| root.join(path));
        let (seal_file, logs) =
            (place(options.seal_key.path.as_ref(), "seal.key"), place(options.audit.dir.as_ref(), "logs"));
        let store_file = place(options.store.as_ref().and_then(|store| store.path.as_ref()), "ledger.db");
        let rules_file = options.rules_file.as_ref().map(|file| root.join(file));
        let journal = Journal::new(logs, options.audit.max_bytes, options.audit.keep);

        let mut workspace = Workspace::default();
        let others = profile
            .own_files
            .iter()
            .map(|file| root.join(file))
            .chain(rules_file.clone())
            .chain(profile.system_file.clone())
            .chain(profile.projects_file.clone());
        for file in others.chain([state.clone(), seal_file.clone(), journal.stem(), store_file.clone()]) {
            workspace.add_own_file(&file, &RealDisk.resolve(&file));
        }
        if options.root.is_some() || !profile.has_no_workspace {
            workspace.add_root(&root, RealDisk.resolve(&root));
        }
        let has_seal = seal_file.is_file() || std::env::var_os(&options.seal_key.env).is_some();
        let home = std::env::home_dir().filter(|_| profile.system_file.is_some());
        let logins = home.map(|home| home.join(STATE_FOLDER).join("logins"));
        let secrets =
            Arc::new(Secrets::new(options.seal_key.env.clone(), seal_file, logins, settings.patterns.clone()));
        let id = random_id();
        let reporter =
            Arc::new(Reporter::new(options.audit.enabled.then_some(journal), secrets.clone(), &settings, &id));
        let rules = LiveRules::new(&settings, rules_file, sought, workspace, secrets.clone(), reporter.clone())
            .map_err(locate)?;
        learn_own_secrets(options, &secrets).map_err(locate)?;
        if has_seal {
            // Loaded now so that it is masked. If it is unreadable, whatever needs it will say so.
            let _ = secrets.seal();
        }
        Ok(Self {
            memory: Memory::open(&settings, &store_file, &secrets, &reporter)?,
            projects: Projects::new(&settings, rules.clone(), reporter.clone()).map_err(locate)?,
            discovery: Discovery::new(profile, &state, rules.clone(), reporter.clone()),
            pins: Pins::new(secrets.clone(), reporter.clone()),
            canary: options.prompt_canary.then(|| prompt::mint(&mut rand::rng())).transpose()?,
            settings,
            root,
            state,
            started: SystemTime::now(),
            rules,
            secrets,
            reporter,
            hints: Mutex::default(),
            observer: OnceLock::new(),
            sessions: Mutex::default(),
            placeholders: Mutex::default(),
            recent_results: RecentResults::default(),
            id,
            surroundings: Surroundings {
                disk: Arc::new(RealDisk),
                protects_name: Policy::protects_name,
                variables: Vec::new(),
            },
        })
    }

    /// Journals that a host has begun to guard, so that a quiet machine differs from an unguarded one.
    pub fn note_start(&self) {
        let describe = |layer: Explained| Some(format!("{} ({})", layer.file?.display(), layer.options.join(", ")));
        let files: Vec<_> = self.settings.explain().into_iter().filter_map(describe).collect();
        let settings = if files.is_empty() { "no settings file".into() } else { files.join(", ") };
        let message = format!("cofferdam {} started, with {settings}", env!("CARGO_PKG_VERSION"));
        self.reporter.record(&Event::new("start", message));
        self.settings.warnings.iter().for_each(|warning| self.reporter.announce(Event::new("error", warning)));
        if self.settings.is_watching() {
            self.reporter.tell(&Event::new("start", "in watch mode: nothing is stopped or masked, only journalled"));
        }
    }

    /// Runs `work` with the path gate as it is now.
    pub fn with_gate<T>(&self, work: impl FnOnce(Gate) -> T) -> T {
        let (workspace, hard_link) = (&self.rules.current(), &|path: &Path| self.secrets.hard_link(path));
        work(Gate { workspace, surroundings: &self.surroundings, hard_link, profile: &self.settings.profile })
    }

    /// The folders that the relative paths of `call` may start from. A server may take one from any of its folders.
    pub fn bases(&self, call: &Call) -> Vec<PathBuf> {
        if let Some(cwd) = call.cwd {
            return vec![self.root.join(cwd)];
        }
        let mut bases = self.rules.current().roots.clone();
        if self.settings.profile.has_no_workspace && !bases.contains(&self.root) {
            bases.push(self.root.clone());
        }
        bases
    }

    pub(super) fn plan(&self, call: &Call) -> Result<Arc<Plan>> {
        Plan::new(call, self.bases(call), &self.settings.overrides(), &self.surroundings).map(Arc::new)
    }

    /// Notes what the user typed in `session`, which is theirs to send.
    pub fn note_prompt(&self, prompt: &str, session: &str) {
        locked(&self.sessions).edit(session).note_prompt(prompt, &self.memory.ledger());
    }

    /// Forgets the last `count` prompts of `session`, which may not have come from the user.
    pub fn retract_prompts(&self, count: usize, session: &str) {
        locked(&self.sessions).edit(session).retract_prompts(count, &self.memory.ledger());
    }

    /// Forgets what was kept for one agent session.
    pub fn end_session(&self, session: &str) {
        locked(&self.sessions).end(session);
    }

    /// Whether the variable `name` is for the guard alone, and must not reach a server that its host starts.
    pub fn is_own_variable(&self, name: &str) -> bool {
        let Options { seal_key, auditors, .. } = &self.settings.options;
        let keys = auditors.iter().flatten().map(|auditor| &*auditor.api_key_env);
        let mut own = keys.chain([&seal_key.env, "SECRET_GUARD_SEAL_KEY", "CANARY_MCP_*", "COFFERDAM_*"]);
        own.any(|own| crate::text::names::matches(own, name))
    }
}

/// Learns the secrets in this process's environment and in `options`.
fn learn_own_secrets(options: &Options, secrets: &Secrets) -> Result<()> {
    let readable =
        std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let variables = Zeroizing::new(Vec::from_iter(readable));
    secrets.learn_variables(variables.iter().map(|(name, value)| (&**name, &**value)));
    secrets.learn_variables(options.webhook.as_ref().and_then(|it| Some(("WEBHOOK_SECRET", it.secret.as_deref()?))));
    secrets.learn_variables(options.store.as_ref().and_then(|store| Some(("STORE_URL", store.url.as_deref()?))));
    for (index, auditor) in options.auditors.iter().flatten().enumerate() {
        if !crate::scrub::find(auditor.api_key_env.as_bytes()).is_empty() {
            return Err(Error::config(format!("auditors[{index}].api_key_env"), Auditor::NOT_A_VARIABLE));
        }
        secrets.learn(&auditor.key().unwrap_or_default());
    }
    Ok(())
}
