//! A tool call.

use crate::json::Json;
use crate::text::names::matches;
use crate::{Error, Result};

/// One call of a tool.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    /// The MCP server; absent for a harness's own tools.
    pub server: Option<&'a str>,
    /// The tool's name.
    pub tool: &'a str,
    /// Its arguments.
    pub args: &'a Json<'a>,
    /// The folder that relative paths start from; the workspace if absent.
    pub cwd: Option<&'a str>,
    /// The agent session that makes the call.
    pub session: Option<&'a str>,
    /// The tool's `openWorldHint` annotation.
    pub is_open_world: Option<bool>,
    /// False for MCP's other messages, whose `tool` is their method.
    pub is_tool: bool,
    /// The `params` around an MCP call's arguments, which reach the server too.
    pub envelope: &'a Json<'a>,
    /// The variables that the host sets for a shell tool's command.
    pub variables: &'a Json<'a>,
    /// Whether whoever makes the call will run it with the verdict's arguments, as `wrap` does.
    pub takes_edits: bool,
}

impl<'a> Call<'a> {
    /// A call of a harness's `tool` in the workspace.
    pub fn of(tool: &'a str, args: &'a Json<'a>) -> Self {
        Self {
            server: None,
            tool,
            args,
            cwd: None,
            session: None,
            is_open_world: None,
            is_tool: true,
            envelope: &Json::Null,
            variables: &Json::Null,
            takes_edits: false,
        }
    }

    /// Reads the fields of a JavaScript `Call`. A harness's `mcp__server__tool` is that server's tool.
    pub fn from_json(call: &'a Json<'a>) -> Result<Self> {
        let optional = |name: &str| match call.get(name) {
            None | Some(Json::Null) => Ok(None),
            Some(value) => {
                value.as_str().map(Some).ok_or_else(|| Error::Argument(format!("call.{name} must be a string")))
            }
        };
        let tool = call.str("tool").ok_or_else(|| Error::Argument("call.tool must be a string".into()))?;
        let (server, tool) =
            match (optional("server")?, tool.strip_prefix("mcp__").and_then(|rest| rest.split_once("__"))) {
                (None, Some((server, tool))) => (Some(server), tool),
                (server, _) => (server, tool),
            };
        Ok(Self {
            server,
            cwd: optional("cwd")?,
            session: optional("session")?,
            is_open_world: open_world_hint(call),
            variables: call.get("shellVariables").unwrap_or(&Json::Null),
            takes_edits: call.get("takesEdits").is_some_and(|it| it.to_value() == true),
            ..Self::of(tool, call.get("args").unwrap_or(&Json::Null))
        })
    }

    /// `server__tool`, or the bare name of a harness's tool.
    pub fn name(&self) -> String {
        self.server.map_or_else(|| self.tool.into(), |server| format!("{server}__{}", self.tool))
    }

    /// Whether `pattern` names this tool: as `server__tool` or bare, in any case, with an optional `*` at the end.
    pub fn is_named(&self, pattern: &str) -> bool {
        matches(pattern, self.tool)
            || self.server.is_some()
                && (pattern.contains("__") || pattern.ends_with('*'))
                && matches(pattern.strip_prefix("mcp__").unwrap_or(pattern), &self.name())
    }
}

/// The `openWorldHint` among the `annotations` of a call or a tool.
pub fn open_world_hint(annotated: &Json) -> Option<bool> {
    annotated.get("annotations")?.get("openWorldHint")?.to_value().as_bool()
}
