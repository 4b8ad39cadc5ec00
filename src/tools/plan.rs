//! Works out what a call is going to do. The plan is made once, before the call, and kept for its result.

use super::call::Call;
use super::facts::{Data, Reach, Role, Trait};
use super::paths::{PathUse, all_paths, named_paths};
use super::table::Tool;
use crate::Result;
use crate::shell::{GitStep, Remote, Script, Surroundings};
use crate::text::names::is_among;
use crate::text::path::absolute;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

/// What the user says about a tool.
#[derive(Default, Deserialize, Serialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields, default, rename_all = "camelCase")]
pub struct ToolOptions {
    /// Whether the tool can send data off this machine.
    pub reach: Option<Reach>,
    /// Who may see its results.
    pub data: Option<Data>,
    /// Whether it may be sent secrets.
    pub allow_secrets: Option<bool>,
    /// Whether the tokens and passwords that it hands out are left unmasked. Known values and vendors' keys never are.
    pub show_tokens: Option<bool>,
}

/// The options that come before the table.
#[allow(missing_docs, reason = "each is the option of that name")]
pub struct Overrides<'a> {
    pub gate_tools: Option<&'a [String]>,
    pub shell_tools: Option<&'a [String]>,
    pub tools: &'a BTreeMap<String, ToolOptions>,
    pub trusted_servers: &'a [String],
}

/// What a call does.
pub struct Plan {
    /// What the table says about its tool.
    pub tool: Arc<Tool>,
    /// What the user says about its tool.
    pub declared: ToolOptions,
    /// The folders that its relative paths may start from. There is at least one.
    pub bases: Vec<PathBuf>,
    /// The paths among its arguments.
    pub paths: Vec<PathUse>,
    /// Whether the path rules apply to those. The guard's own files are closed either way.
    pub is_gated: bool,
    /// The local files that the tool sends by name.
    pub sent: Vec<PathBuf>,
    /// What its command line or its code does, if it runs any.
    pub script: Option<Script>,
    /// What it has git do, in order.
    pub git: Vec<GitStep>,
    /// Whether the tool itself, rather than a command that it runs, leaves the machine.
    pub is_remote_tool: bool,
}

impl Plan {
    /// Plans `call`. Fails only if its command is past a limit of the shell reader.
    pub fn new(call: &Call, bases: Vec<PathBuf>, overrides: &Overrides, surroundings: &Surroundings) -> Result<Self> {
        let (tool, declared) = (Tool::named(call.server, call.tool), declared(call, overrides.tools));
        // Older configurations list `read` and `edit`, and do not know the tool that does both.
        let gates = |name: &String| call.is_named(name) || tool.is(Trait::Editor) && is_among("read edit", name);
        let is_gated = call.server.is_some() || overrides.gate_tools.is_none_or(|names| names.iter().any(gates));
        let is_listed_shell = overrides.shell_tools.map(|names| names.iter().any(|name| call.is_named(name)));
        let runs_something = is_listed_shell.unwrap_or_else(|| tool.runs_something(call.args));
        let is_local_shell = is_listed_shell.unwrap_or(tool.is(Trait::Shell));
        // The `tools` option decides, or else the table. A server's hint can make a tool remote, but only a trusted
        // server's can make it local.
        let reach = match (declared.reach, call.is_open_world) {
            (Some(reach), _) => Some(reach),
            _ if tool.reach == Some(Reach::Local) && tool.fetches_path(call.args) => Some(Reach::Remote),
            (None, Some(true)) if !is_local_shell => Some(Reach::Remote),
            (None, Some(false)) if overrides.trusted_servers.iter().any(|name| Some(&**name) == call.server) => {
                Some(Reach::Local)
            }
            _ if call.server.is_some() && tool.str(call.args, Role::Elsewhere).is_some() => Some(Reach::Remote),
            _ => tool.reach.or(is_local_shell.then_some(Reach::Local)),
        };
        let (is_remote_tool, disk) = (reach != Some(Reach::Local), &surroundings.disk);
        let is_file = |text: &str| bases.iter().any(|base| disk.is_file(&absolute(text, base)));
        // Most words are no file's name, and are not worth asking the disk about.
        let names_file =
            |text: &str| (text.contains(['.', '/', '\\']) || (surroundings.protects_name)(text)) && is_file(text);
        let paths = if call.is_tool { all_paths(&tool, call.args, &names_file) } else { named_paths(&tool, call.args) };
        // Nothing says where an unlisted tool works. A harness's own is taken to work here, unless it passes things on.
        let passes_on = [Trait::Stores, Trait::Announces, Trait::Publishes].into_iter().any(|it| tool.is(it));
        let may_send = reach.is_some()
            || !tool.is(Trait::InPlace) && (call.server.is_some() || passes_on || tool.names_address(call.args));
        let sent = paths
            .iter()
            .filter(|path| call.is_tool && is_remote_tool && tool.sends(call.args, path, may_send, &is_file));
        let place = |path: &PathUse| {
            let mut places = bases.iter().map(|base| absolute(&path.written, base));
            places.find(|place| disk.is_file(place)).unwrap_or_else(|| absolute(&path.written, &bases[0]))
        };
        let sent = sent.map(place).collect();
        let mut plan =
            Self { tool, declared, bases, paths, is_gated, sent, script: None, git: Vec::new(), is_remote_tool };
        if runs_something {
            if let Some(folder) = plan.tool.str(call.args, Role::Folder) {
                plan.bases[0] = absolute(folder, &plan.bases[0]);
            }
            let script = plan.tool.read_command(call, &plan.bases[0], surroundings)?;
            (plan.git, plan.script) = (script.git.clone(), Some(script));
        } else {
            plan.git = plan.tool.git_steps(call.args, &plan.bases);
        }
        Ok(plan)
    }

    /// The commands of a shell call that leave the machine; none if the user has declared its tool local.
    pub fn remotes(&self) -> &[Remote] {
        self.script.as_ref().filter(|_| self.declared.reach != Some(Reach::Local)).map_or(&[], |script| &script.remotes)
    }

    /// Whether the call can send something off this machine.
    pub fn is_remote(&self) -> bool {
        self.is_remote_tool || !self.remotes().is_empty()
    }

    /// Whether the user lets the tool be sent secrets.
    pub fn allows_secrets(&self) -> bool {
        self.declared.allow_secrets == Some(true)
    }

    /// The folders that `call` would search, if it is a search.
    pub fn search_folders(&self, call: &Call) -> Vec<PathBuf> {
        let path = self.tool.str(call.args, Role::SearchFolder);
        self.bases.iter().map(|base| path.map_or_else(|| base.clone(), |path| absolute(path, base))).collect()
    }
}

/// Each thing that the `tools` option says about `call`, from the most exact name that says it.
fn declared(call: &Call, tools: &BTreeMap<String, ToolOptions>) -> ToolOptions {
    let mut fitting: Vec<_> = tools.iter().filter(|(pattern, _)| call.is_named(pattern)).collect();
    fitting.sort_by_key(|(pattern, _)| (pattern.ends_with('*'), std::cmp::Reverse(pattern.len())));
    fitting.iter().fold(ToolOptions::default(), |first, (_, next)| ToolOptions {
        reach: first.reach.or(next.reach),
        data: first.data.or(next.data),
        allow_secrets: first.allow_secrets.or(next.allow_secrets),
        show_tokens: first.show_tokens.or(next.show_tokens),
    })
}
