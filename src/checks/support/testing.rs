//! A small world for the tests of checks: no disk, no clock, no addon.

use super::content;
use super::context::{Audit, Context};
use super::finding::{Finding, Level};
use super::gate::Gate;
use super::handles::Handles;
use super::knowledge::Knowledge;
use super::session::Session;
use crate::git::Changeset;
use crate::json::{Json, Text};
use crate::ledger::{Class, Content, Ledger, Origin};
use crate::policy::{Policy, Rules, Workspace};
use crate::scrub::known::{Known, Value as KnownValue};
use crate::settings::{Layer, Settings, read};
use crate::shell::{Surroundings, disk::FakeDisk};
use crate::tools::{Call, Plan};
pub use serde_json::{Value, json};
use std::sync::Arc;

pub const ROOT: &str = "/app";
pub const KNOWN_VALUE: &str = concat!("q7Hm2", "xLp9Vt", "4Rz8K");
pub const CANARY: &str = "<!--CANARY-0123456789abcdef-->";
pub const PROSE: &str = "We will close the northern warehouse in March, and tell the staff there in February.";
const FILES: &str = ".env .env.local .env.example .gitignore README.md package.json credentials.json api/.env \
    api/main.go src/a.js src/a.py src/credentials.ts certs/server.key certs/server.pem home/.kube/config \
    home/.aws/credentials locked/a.txt template/.env.local .venv/.env/pyvenv.cfg .secret-guard/seal.key empty/.keep";
const LINKS: [(&str, &str); 3] = [("notes-link", ".env"), ("home-link", "home"), ("dangling-link", ".env.production")];

/// A project in `/app` whose files each hold `API_KEY=` and the known value. Set a field to change what checks see.
#[derive(Default)]
pub struct World {
    pub options: Value,
    pub profile: Value,
    /// Further files, each with its text.
    pub files: Vec<(&'static str, &'static str)>,
    /// What a private tool called `notes` has returned.
    pub seen: String,
    /// What one called `inbox` has returned since.
    pub other_result: String,
    pub session: Session,
    pub store_failure: Option<&'static str>,
    pub audit: Option<Audit>,
    pub changesets: Vec<Changeset>,
    /// Whether the host's own records find every text much like that result.
    pub has_similar: bool,
}

impl World {
    pub fn with(options: Value) -> Self {
        Self { options, ..Self::default() }
    }

    pub fn having_seen(text: &str) -> Self {
        Self { seen: text.into(), ..Self::default() }
    }

    /// Gives `look` the plan and context of a call. `mcp__chat__post` is the tool `post` of the server `chat`.
    pub fn look<T>(&self, tool: &str, args: Value, look: impl FnOnce(&Plan, &Context) -> T) -> T {
        let layer = Layer { options: read("", &self.options).unwrap(), ..Layer::default() };
        let settings = &Settings::new(vec![layer], read("", &self.profile).unwrap()).unwrap();
        let files = FILES.split(' ').map(|file| (file, format!("API_KEY={KNOWN_VALUE}")));
        let files = files.chain(LINKS.map(|(link, target)| (link, format!("-> {target}"))));
        let files = files.chain(self.files.iter().map(|&(file, text)| (file, text.into())));
        let disk = Arc::new(FakeDisk(files.map(|(file, text)| (format!("{ROOT}/{file}").into(), text)).collect()));
        let surroundings = &Surroundings { disk, protects_name: Policy::protects_name, variables: Vec::new() };
        let mut workspace = Workspace::default();
        workspace.policy =
            Policy::compile(&Rules { rules: settings.options.rules.clone(), allow: vec![] }).unwrap().into();
        workspace.add_root(ROOT.as_ref(), ROOT.into());
        workspace.add_own_file("/app/.secret-guard".as_ref(), "/app/.secret-guard".as_ref());

        let ledger = &new_ledger();
        let [origin, _] = [("notes", &self.seen), ("inbox", &self.other_result)].map(|(tool, text)| {
            let origin =
                Origin { class: Class::Private, party: ledger.party(tool), label: tool.into(), ..Origin::default() };
            let result = Json::Text(Text { id: 0, value: text.into() });
            let seen =
                Content { mentions: content::mentions_in(&result, &Json::Null, true), ..content::of(&result, &[]) };
            ledger.records(&seen, &origin, 1000).for_each(|record| _ = ledger.absorb(&record, 0));
            origin
        });
        let known = &|| Arc::new(Known::new(vec![KnownValue::new(KNOWN_VALUE).into()]));
        let written = json!({ "tool": tool, "args": args }).to_string();
        let parsed = Json::parse(&written).unwrap();
        let call = &Call::from_json(&parsed).unwrap();
        let context = Context {
            call,
            settings,
            gate: Gate { workspace: &workspace, surroundings, hard_link: &|_| None, profile: &settings.profile },
            knowledge: Knowledge { ledger, now: 0, known, terms: &settings.terms, canary: Some(CANARY) },
            session: &self.session,
            approved: &settings.options.approved,
            placeholders: &[("[redacted:password:12]".into(), "notes".into())].into(),
            handles: &Handles::default(),
            restored: &[],
            store_failure: self.store_failure,
            held_because: None,
            audit: self.audit.as_ref(),
            changesets: &self.changesets,
            similar_sources: Some(&|_, _| Vec::from_iter(self.has_similar.then(|| origin.clone()))),
            other_scripts: &[],
            outgoing: &[],
        };
        look(&Plan::new(call, vec![ROOT.into()], &settings.overrides(), surroundings).unwrap(), &context)
    }

    /// What all the checks find in a call, such as "deny env-file" or "ask private-text, note private-id".
    pub fn findings(&self, tool: &str, args: Value) -> String {
        let describe = |finding: &Finding| match finding {
            Finding::Refuse(refusal) => format!("deny {}", refusal.rule),
            Finding::Restore(_) => "restore".into(),
            Finding::Consent(_, refusal, _) => format!("ask {}", refusal.rule),
            Finding::Leak(leak) if leak.level == Level::Deny => format!("deny {}", leak.rule),
            Finding::Leak(leak) => format!("{} {}", if leak.level == Level::Ask { "ask" } else { "note" }, leak.rule),
            Finding::Notice { kind, .. } => format!("journal {kind}"),
        };
        self.look(tool, args, crate::checks::run).findings.iter().map(describe).collect::<Vec<_>>().join(", ")
    }

    /// The findings in a shell command.
    pub fn bash(&self, command: &str) -> String {
        self.findings("bash", json!({ "command": command }))
    }

    /// The findings in a message to a remote chat.
    pub fn post(&self, text: &str) -> String {
        self.findings("mcp__chat__post", json!({ "text": text }))
    }

    /// Notes a prompt of the user's.
    pub fn typed(&mut self, prompt: &str) {
        self.session.note_prompt(prompt, &new_ledger());
    }

    /// Changes the session as a call does that runs to its end.
    pub fn ran(&mut self, tool: &str, args: Value) {
        let mut change = self.look(tool, args, crate::checks::run).change;
        change.start(&mut self.session);
        change.move_shell(&mut self.session);
    }
}

fn new_ledger() -> Ledger {
    Ledger::new(&[7; 32], 1 << 20)
}
