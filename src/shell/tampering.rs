//! Knows the commands that change how the guard is set up without naming a file.

use super::value::Value;
use crate::text::names::is_among;

/// What such a command does, the gravest last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tampering {
    /// Adds or removes an agent's MCP servers, such as `claude mcp add`.
    ChangesServers,
    /// Uninstalls the guard, switches hooks off, or starts an agent without them.
    RemovesGuard,
}

/// What the program `name` does with these `words`.
pub fn tampering(name: &str, words: &[Value]) -> Option<Tampering> {
    let has = |choices: &str| words.iter().any(|word| is_among(choices, &word.text));
    let names_guard = || words.iter().any(|word| word.text.split('@').next() == Some("cofferdam"));
    let is_agent = is_among("claude codex gemini opencode", name);
    let is_installer = is_agent || is_among("npm pnpm yarn bun", name);
    // The command may be started under any name, such as `node dist/cli/main.js`.
    let removes = has("--undo") && has("init")
        || is_installer && has("uninstall remove rm r un unlink disable") && names_guard()
        || is_agent && has("--bare --safe-mode --pure --disable=hooks features.hooks=false")
        || is_agent && has("hooks") && has("disable disable-all --disable");
    if removes {
        Some(Tampering::RemovesGuard)
    } else if is_agent && has("mcp") && has("add add-json add-from-claude-desktop remove") {
        Some(Tampering::ChangesServers)
    } else {
        None
    }
}
