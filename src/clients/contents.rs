//! What a settings file says about the guard, and whether a change to it would take the guard out.

use super::toml::Node;
use crate::text::names::{is_among, matches};
use crate::{Error, Result};
use once_cell::sync::Lazy;
use regex::Regex;
use serde_json::{Value, json};
use std::path::Path;

/// The settings that stop an agent's hooks, each with whether it does so by being on. A `*` ends a pattern for one key.
const SWITCHES: [(&str, bool); 18] = [
    ("disableAllHooks", true),
    ("allowManagedHooksOnly", true),
    ("enabledPlugins.cofferdam*", false),
    ("env.CLAUDE_CODE_SIMPLE", true),
    ("env.CLAUDE_CODE_SAFE_MODE", true),
    ("env.CLAUDE_CODE_SHELL_PREFIX", true),
    // These would point the hooks at other settings or other code, or have them stand back.
    ("env.CLAUDE_CONFIG_DIR", true),
    ("env.COFFERDAM_*", true),
    ("env.HOME", true),
    ("env.USERPROFILE", true),
    ("features.hooks", false),
    ("features.codex_hooks", false),
    ("profiles.*.features.hooks", false),
    ("profiles.*.features.codex_hooks", false),
    ("allow_managed_hooks_only", true),
    ("hooksConfig.enabled", false),
    ("hooks.enabled", false),
    ("tools.enableHooks", false),
];

/// Where Gemini CLI lists single hooks that are not to run.
const DISABLED_LISTS: [&str; 2] = ["hooksConfig.disabled", "hooks.disabled"];

/// The command line of the guard's hook, and that of its proxy.
static HOOK: Lazy<Regex> = Lazy::new(|| Regex::new(r"hosts[\\/]+agents[\\/]+hook\.cjs").expect("it is valid"));
static PROXY: Lazy<Regex> = Lazy::new(|| {
    Regex::new(r"(dist[\\/]cli[\\/]main\.js|\bcofferdam(@\S+|\.cmd|\.exe)?) proxy\b").expect("it is valid")
});

/// All in one settings file that bears on the guard.
#[derive(Default)]
pub struct Contents {
    /// Each of the guard's hooks with all that decides when it runs, and Codex's records of which hooks are trusted.
    hooks: Vec<Value>,
    /// The command line or address of each MCP server. That of a guarded one ends where the server's own begins.
    servers: Vec<String>,
    /// The settings that switch hooks off.
    pub switches: Vec<String>,
    /// Whether it has comments or trailing commas, for which some agents ignore the whole file.
    is_loose_json: bool,
}

impl Contents {
    /// Reads the `text` of the file at `path`, which is TOML if its name says so and else JSON.
    pub fn read(path: &Path, text: &str) -> Result<Self> {
        let (text, mut contents) = (text.trim_start_matches('\u{feff}'), Self::default());
        let settings = if path.extension().is_some_and(|end| end.eq_ignore_ascii_case("toml")) {
            Node::parse(text)?.to_value()
        } else if let Ok(strict) = serde_json::from_str(text) {
            strict
        } else {
            contents.is_loose_json = true;
            let loose = jsonc_parser::cst::CstRootNode::parse(text, &Default::default());
            loose.map_err(|_| Error::File("this is not JSON".into()))?.to_serde_value().unwrap_or_default()
        };
        contents.add_hooks(&settings["hooks"]);
        contents.add_servers(&settings);
        for (path, when_on) in SWITCHES {
            if values_at(&settings, path).into_iter().any(|value| is_on(value) == when_on) {
                contents.switches.push(path.into());
            }
        }
        for path in DISABLED_LISTS {
            if values_at(&settings, path).iter().any(|names| names.to_string().contains("cofferdam")) {
                contents.switches.push(path.into());
            }
        }
        Ok(contents)
    }

    /// Whether the guard depends on this file.
    pub fn loads_guard(&self) -> bool {
        !self.hooks.is_empty() || self.servers.iter().any(|line| PROXY.is_match(line))
    }

    /// How changing the file from this to `after` would take the guard out, if it would.
    pub fn harm_of(&self, after: &Self) -> Option<String> {
        if let Some(switch) = after.switches.iter().find(|switch| !self.switches.contains(switch)) {
            return Some(format!("it sets {switch}"));
        }
        let loses_proxy = self.servers.iter().any(|line| PROXY.is_match(line) && !after.servers.contains(line));
        let harm = if self.hooks.iter().any(|hook| !after.hooks.contains(hook)) {
            "it removes or changes one of the guard's hooks"
        } else if loses_proxy && after.servers.iter().any(|line| !self.servers.contains(line)) {
            // Removing a server along with its proxy leaves nothing unguarded.
            "it takes the proxy from a server, or changes its options"
        } else if self.loads_guard() && after.is_loose_json && !self.is_loose_json {
            "the file would no longer be plain JSON, and might be ignored"
        } else {
            return None;
        };
        Some(harm.into())
    }

    /// The switch that `command` names, for a change whose result cannot be worked out.
    pub fn switch_named_in(command: &str) -> Option<&'static str> {
        let words: Vec<_> = command.split(|character: char| !character.is_alphanumeric() && character != '_').collect();
        let is_named = |key: &str| words.iter().any(|word| matches(key, word));
        SWITCHES.iter().map(|(path, _)| *path).chain(DISABLED_LISTS).find(|path| path.split('.').all(is_named))
    }

    fn add_hooks(&mut self, events: &Value) {
        self.hooks.extend(members(&events["state"]).map(|trusted| json!(trusted)));
        for (event, groups) in members(events) {
            for (index, group) in groups.as_array().into_iter().flatten().enumerate() {
                let handlers = group["hooks"].as_array().map_or(std::slice::from_ref(group), Vec::as_slice);
                for (place, handler) in handlers.iter().enumerate().filter(|(_, it)| HOOK.is_match(&it.to_string())) {
                    let conditions: Value = members(group).filter(|(key, _)| *key != "hooks").map(cloned).collect();
                    // Codex trusts a hook by its place in the list.
                    let is_codex = handler["command"].as_str().is_some_and(|line| line.ends_with(" codex"));
                    self.hooks.push(json!([event, conditions, handler, is_codex.then_some([index, place])]));
                }
            }
        }
    }

    fn add_servers(&mut self, settings: &Value) {
        for (key, value) in members(settings) {
            if !is_among("mcpServers servers mcp_servers", key) {
                self.add_servers(value);
                continue;
            }
            for (_, server) in members(value) {
                let arguments = server["args"].as_array().into_iter().flatten();
                let words = ["url", "serverUrl", "httpUrl", "command"].iter().map(|key| &server[key]).chain(arguments);
                let mut line = Vec::from_iter(words.filter_map(Value::as_str)).join(" ");
                if let Some(end) = PROXY.find(&line).and_then(|at| Some(at.end() + line[at.end()..].find(" -- ")?)) {
                    line.truncate(end);
                }
                self.servers.push(line);
            }
        }
    }
}

fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

fn cloned((key, value): (&String, &Value)) -> (String, Value) {
    (key.clone(), value.clone())
}

fn values_at<'v>(settings: &'v Value, path: &str) -> Vec<&'v Value> {
    path.split('.').fold(vec![settings], |holders, pattern| {
        holders.into_iter().flat_map(members).filter(|(key, _)| matches(pattern, key)).map(|(_, it)| it).collect()
    })
}

fn is_on(value: &Value) -> bool {
    ![json!(false), json!(null), json!(0), json!(""), json!("0"), json!([])].contains(value)
}

#[test]
fn only_a_change_that_stops_the_guard_does_harm() {
    let hook = json!({ "type": "command", "command": "node /c/dist/hosts/agents/hook.cjs codex" });
    let (ours, theirs) = (json!({ "hooks": [hook] }), json!({ "hooks": [{ "command": "lint" }] }));
    let server = |flag: &str, own: &str| json!({ "command": "cofferdam", "args": ["proxy", flag, "--", "npx", own] });
    let file = |groups: Value, servers: Value| json!({ "hooks": { "PreToolUse": groups }, "mcpServers": servers });
    let guarded = json!({ "a": server("--name=a", "a") });
    let before = file(json!([ours]), guarded.clone());
    let read = |text: &str| Contents::read("a.json".as_ref(), text).unwrap();
    let harms = |after: &str| read(&before.to_string()).harm_of(&read(after)).is_some();
    for (after, is_harmful) in [
        (file(json!([ours, theirs]), guarded.clone()), false),
        (file(json!([ours]), json!({})), false),
        (file(json!([ours]), json!({ "b": server("--name=a", "a@2"), "c": { "url": "https://c" } })), false),
        (file(json!([theirs, ours]), guarded.clone()), true),
        (file(json!([{ "matcher": "Nothing", "hooks": [hook] }]), guarded.clone()), true),
        (file(json!([ours]), json!({ "b": { "command": "npx", "args": ["a"] } })), true),
        (file(json!([ours]), json!({ "a": server("--config=x", "a") })), true),
    ] {
        assert_eq!(harms(&after.to_string()), is_harmful, "{after}");
    }
    assert!(harms(&format!("// a note\n{before}")));
    let switches = |text| Contents::read("config.toml".as_ref(), text).unwrap().switches;
    assert_eq!(["[features]\nhooks = false", "features.hooks = true"].map(switches), [vec!["features.hooks"], vec![]]);
}
