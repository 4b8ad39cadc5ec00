//! Every option, with its type, default and description. This is the one place where they are written.
//!
//! `npm run generate` makes `schema.json`, the typings and the tables in `docs/configuration.md` from this file, in this
//! order. A link in a description is relative to `docs/`.

use crate::policy::Rule;
use crate::scrub::Pattern;
use crate::tools::ToolOptions;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// A guard's settings. An unknown one is an error. Relative paths start from `root`.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, default, rename_all = "camelCase")]
#[schemars(rename = "GuardOptions")]
pub struct Options {
    /// The workspace. If absent, the current folder.
    pub root: Option<PathBuf>,
    /// `watch` [changes and stops nothing](teams.md#watch-mode), and journals what `enforce` would have done.
    pub mode: Mode,
    /// [Path rules](#path-rules), tried in order before the built-in ones.
    pub rules: Vec<Rule>,
    /// Patterns for paths that pass before any rule.
    pub allow: Vec<String>,
    /// A JSON file with more of both: `{ "rules": […], "allow": […] }`.
    pub rules_file: Option<PathBuf>,
    /// Reloads `rulesFile` within a second of a change.
    pub watch_rules: bool,
    /// Classifies the paths of only these among a harness's own tools, in place of [all](tools.md). Those of MCP tools always are.
    pub gate_tools: Option<Vec<String>>,
    /// Sends the commands of only these tools to the [shell gate](shell.md), in place of [all that run one](tools.md).
    pub shell_tools: Option<Vec<String>>,
    /// Refuses a [search for secrets](dsh.md#searches) that could reach a protected file.
    pub guard_search_patterns: bool,
    /// Masks results by [shape](masking.md) and by [known value](known-values.md).
    pub mask_results: bool,
    /// [Token formats of your own](masking.md#your-own-formats-and-terms), which are masked and may not leave.
    pub patterns: Vec<Pattern>,
    /// [Confidential words](masking.md#your-own-formats-and-terms): readable, but asked about when they leave.
    pub terms: Vec<String>,
    /// Puts real values back for [placeholders](handles.md), in `Verdict.args`. On in the proxy.
    pub restore: bool,
    /// How many [questions](inspection.md#the-budget) an agent may ask about one value, ever.
    pub probe_budget: u32,
    /// Plants a canary in the system prompt, in a host that has one.
    pub prompt_canary: bool,

    /// The only tools that may run, each `server__tool` or a bare name, with an optional `*` at the end. If empty, all.
    pub allowed_tools: Vec<String>,
    /// The only hosts that remote calls may name: `example.com`, `*.example.com` (any depth, not the name itself) or
    /// `*`. If absent, all; `[]` allows none.
    pub allowed_domains: Option<Vec<String>>,
    /// What you know about tools, named as in `allowedTools`: `reach` (`local` or `remote`), `data` (`private` or
    /// `public`), `allowSecrets` and `showTokens`. The most exact name wins.
    pub tools: BTreeMap<String, ToolOptions>,
    /// The servers that are believed when `openWorldHint: false` calls a tool local.
    pub trusted_servers: Vec<String>,
    /// What may be sent where, one `{ what, to }` each, exactly as [refusals](approvals.md) print them.
    pub approved: Vec<Approval>,
    /// More `allow` and `approved` entries for single projects, by each one's absolute path, or `*` for all.
    pub projects: BTreeMap<String, Project>,
    /// The `{ from, to }` pairs of tools that are never asked about, as the journal names them. Each side may end in `*`.
    pub allowed_flows: Vec<AllowedFlow>,
    /// `strict` also asks about one private id, URL or address, and every write to a [planted destination](hijacks.md#planted-destinations).
    pub sensitivity: Sensitivity,
    /// `ask` asks before [personal data](hijacks.md#personal-data) leaves, `mask` also hides it in results, and `off` does neither.
    pub personal_data: PersonalData,
    /// `log` and `alert` let a leak through. Neither opens the path gate, `allowedTools` or `allowedDomains`.
    pub on_leak: OnLeak,
    /// Where [alerts](leaks.md#alerts) go.
    pub webhook: Option<Webhook>,
    /// Ends each prose result with an invisible mark, and takes marks out of later calls.
    pub watermark: bool,
    /// [Two models](auditors.md), of different providers, that are asked whether a remote call paraphrases a result.
    #[schemars(length(equal = 2))]
    pub auditors: Option<Vec<Auditor>>,
    /// What happens to a call when an auditor gives no verdict: `block` or `allow`.
    pub audit_timeout_action: TimeoutAction,

    /// The key behind fingerprints and stored hashes.
    pub seal_key: SealOptions,
    /// The journal.
    pub audit: JournalOptions,
    /// How long results are remembered, and in how much memory.
    pub ledger: LedgerOptions,
    /// Where the ledger is kept. If absent, in `sqlite` for the command and else in `memory`.
    pub store: Option<StoreOptions>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            root: None,
            mode: Mode::Enforce,
            rules: Vec::new(),
            allow: Vec::new(),
            rules_file: None,
            watch_rules: true,
            gate_tools: None,
            shell_tools: None,
            guard_search_patterns: true,
            mask_results: true,
            patterns: Vec::new(),
            terms: Vec::new(),
            restore: false,
            probe_budget: 16,
            prompt_canary: false,
            allowed_tools: Vec::new(),
            allowed_domains: None,
            tools: BTreeMap::new(),
            trusted_servers: Vec::new(),
            approved: Vec::new(),
            projects: BTreeMap::new(),
            allowed_flows: Vec::new(),
            sensitivity: Sensitivity::Balanced,
            personal_data: PersonalData::Ask,
            on_leak: OnLeak::Halt,
            webhook: None,
            watermark: false,
            auditors: None,
            audit_timeout_action: TimeoutAction::Block,
            seal_key: SealOptions::default(),
            audit: JournalOptions::default(),
            ledger: LedgerOptions::default(),
            store: None,
        }
    }
}

/// Whether the guard acts on what it finds.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// It refuses, asks and masks.
    Enforce,
    /// It only journals that.
    Watch,
}

/// One thing that may go to one place.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Approval {
    /// One secret, the text of one source, or the files in one folder.
    pub what: String,
    /// A host, repository, mail domain or server.
    pub to: String,
}

/// What the user has allowed for one project.
#[derive(Default, Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Project {
    /// Patterns for paths that pass before any rule. A relative one starts from the project's folder.
    pub allow: Vec<String>,
    /// What may be sent where.
    pub approved: Vec<Approval>,
}

/// A source and a destination.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AllowedFlow {
    /// The source, as the journal names it.
    pub from: String,
    /// The destination, as the journal names it.
    pub to: String,
}

/// What is done when a remote call carries one private id, URL or address.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Sensitivity {
    /// The call runs, and is journalled.
    Balanced,
    /// The user is asked.
    Strict,
}

/// What is done about cards, ids and other personal data in private results.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum PersonalData {
    /// The user is asked before it leaves for another party.
    Ask,
    /// It is also masked in results.
    Mask,
    /// Nothing.
    Off,
}

/// What a leak leads to.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum OnLeak {
    /// The call is refused, or the user is asked.
    Halt,
    /// The call runs, and is journalled and reported to the webhook.
    Alert,
    /// The call runs, and is journalled.
    Log,
}

/// Where alerts go.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Webhook {
    /// An HTTPS URL on the public internet.
    pub url: String,
    /// The key that each body is signed with.
    pub secret: Option<String>,
    /// Accepts a receiver on this machine, over HTTP too.
    #[serde(default)]
    pub allow_loopback: bool,
    /// Also sends an alert for each call that is refused, or that the user declines.
    #[serde(default)]
    pub on_refusal: bool,
}

/// One model. Its keys are spelled as in @exfil/canary's file.
#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Auditor {
    /// Whose API it speaks.
    pub provider: Provider,
    /// The model's name.
    pub model: String,
    /// The variable that holds its key.
    pub api_key_env: String,
    /// How long it has to answer.
    #[serde(default = "default_timeout_ms")]
    #[schemars(range(min = 1, max = 600_000))]
    pub timeout_ms: u32,
    /// Another address for that API.
    pub base_url: Option<String>,
    /// That file has comments under keys that start with `_`.
    #[serde(flatten, skip_serializing)]
    #[schemars(skip)]
    pub(super) other_keys: BTreeMap<String, serde::de::IgnoredAny>,
}

fn default_timeout_ms() -> u32 {
    8000
}

/// A model provider.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Provider {
    Anthropic,
    OpenAi,
    Google,
}

/// What happens to a call when an auditor gives no verdict.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum TimeoutAction {
    /// The call counts as a leak.
    Block,
    /// The call runs, unless the other auditor objects.
    Allow,
}

/// Where the key behind fingerprints and stored hashes comes from.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[schemars(rename = "SealKey")]
pub struct SealOptions {
    /// The variable that holds the key, which wins over the file.
    pub env: String,
    /// The key's file, which is created if there is none. If absent, `.secret-guard/seal.key`.
    pub path: Option<PathBuf>,
}

impl Default for SealOptions {
    fn default() -> Self {
        Self { env: "SECRET_GUARD_SEAL_KEY".into(), path: None }
    }
}

/// Whether and where the journal is kept.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, default, rename_all = "camelCase")]
#[schemars(rename = "AuditOptions")]
pub struct JournalOptions {
    /// Writes the journal.
    pub enabled: bool,
    /// The journal's folder. If absent, `.secret-guard/logs`.
    pub dir: Option<PathBuf>,
    /// The size past which its file is rotated.
    #[schemars(range(min = 1))]
    pub max_bytes: u64,
    /// How many rotated files are kept.
    pub keep: u32,
}

impl Default for JournalOptions {
    fn default() -> Self {
        Self { enabled: true, dir: None, max_bytes: 1 << 20, keep: 5 }
    }
}

/// How long and how much is remembered.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, default, rename_all = "camelCase")]
pub struct LedgerOptions {
    /// How long a result is remembered, from 60 to 86400.
    #[schemars(range(min = 60, max = 86_400))]
    pub ttl_seconds: u64,
    /// The cap on the ledger's memory, and on a SQLite store.
    #[schemars(range(min = 1 << 20))]
    pub max_bytes: usize,
}

impl Default for LedgerOptions {
    fn default() -> Self {
        Self { ttl_seconds: 3600, max_bytes: 256 << 20 }
    }
}

/// Where the ledger is kept.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("x-typescript" = "{ type: 'memory' } | { type: 'sqlite'; path?: string } | { type: 'redis'; url: string }"))]
pub struct StoreOptions {
    /// `memory`, `sqlite` or `redis`.
    #[serde(rename = "type")]
    pub kind: StoreKind,
    /// The file of a `sqlite` store. If absent, `.secret-guard/ledger.db`.
    pub path: Option<PathBuf>,
    /// The address of a `redis` store, which may be Valkey.
    pub url: Option<String>,
}

/// A kind of store.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum StoreKind {
    Memory,
    Sqlite,
    Redis,
}
