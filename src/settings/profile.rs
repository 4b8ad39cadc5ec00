//! What a host can do and how it is set up, so that the core need not name any host.

use std::path::PathBuf;

/// What a host tells the guard about itself. The default is the library's.
#[derive(Default, serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields, default, rename_all = "camelCase")]
pub struct Profile {
    /// For the journal: the system's name for the user.
    pub user: String,
    /// For the journal: the machine's name.
    pub machine: String,
    /// For the journal: the coding agent or the host that the guard is in.
    pub agent: String,
    /// Where the system's settings would be. They and a project's are read only beside a layer of the user's.
    pub system_file: Option<PathBuf>,
    /// The folders besides the current one whose projects' settings count, if there is no `root`.
    pub project_folders: Vec<PathBuf>,
    /// A further file to take for a project's.
    pub project_file: Option<PathBuf>,
    /// The host has no way to ask the user, so a call that needs consent is refused.
    pub cannot_ask: bool,
    /// The host cannot change a call's arguments, so it can neither take watermarks out nor put values back.
    pub cannot_edit_arguments: bool,
    /// The host may still stop a call that the guard allowed, so only a result shows that the call ran.
    pub may_decline: bool,
    /// The host's name, if its agent can run plugins in the guard's process.
    pub runs_plugins_in: Option<String>,
    /// The host sends its own alerts, so the guard writes none.
    pub sends_own_alerts: bool,
    /// `allowedTools` matches only the whole `server__tool`, in its own case, as it does for @exfil/canary's users.
    pub matches_tools_exactly: bool,
    /// A client chose the current folder, so it is no workspace unless `root` says so.
    pub has_no_workspace: bool,
    /// The guard also learns the secrets of the projects that calls work in, and tells the user's other guards of them.
    pub finds_workspaces: bool,
    /// State is kept in the home folder rather than the workspace, and the ledger in SQLite unless `store` says otherwise.
    pub keeps_state_at_home: bool,
    /// Further files that the agent must not touch, such as the one that configures the guard.
    pub own_files: Vec<PathBuf>,
    /// The guard's code and the plugins that load it, with links followed. The agent may read them, and not change them.
    pub loader_files: Vec<PathBuf>,
    /// The user's settings for their agents and clients, with links followed, since their names may not give them away.
    pub client_files: Vec<PathBuf>,
    /// The host's calls to MCP servers may pass the proxy next, which must not ask about them again.
    pub precedes_proxy: bool,
    /// Whose ledger this is; the system user's if empty.
    pub principal: String,
    /// Where a refusal tells the user to put the option that it offers.
    pub settings_file: Option<String>,
    /// The user's file whose `projects` are kept up with, and where `cofferdam allow` and an "always" save.
    pub projects_file: Option<PathBuf>,
    /// How an agent that lacks the `sg_*` tools is told to work on a dotenv file.
    pub dotenv_advice: Option<String>,
}
