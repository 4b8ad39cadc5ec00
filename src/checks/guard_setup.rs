//! Keeps the agent from taking the guard out: refuses a change to its settings that would, and asks about any other.

use super::support::rewrite::text_after;
use super::support::{Context, Finding, Refusal, exact_name, quoted, shortened, tag};
use crate::clients::{self, Contents, Kind};
use crate::settings::Approval;
use crate::shell::{Action, Tampering};
use crate::text::path::{Access, absolute};
use crate::tools::Plan;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

const RULE: &str = "guard-setup";
const UNCLEAR: &str = "the guard depends on this file, and cannot tell what it would hold afterwards. Make the change \
    with a file tool, by an exact edit that fits in one place";

/// How a call changes a file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum How<'p> {
    /// With a file tool, which names it like this.
    Tool(&'p str),
    Command,
    Removal,
}

pub fn check(plan: &Plan, context: &Context) -> Vec<Finding> {
    let scripts = || plan.script.iter().chain(context.other_scripts);
    let mut changes = BTreeSet::new();
    for file in scripts().flat_map(|script| &script.files) {
        match &file.action {
            Action::Write | Action::Create => changes.insert((file.path.clone(), How::Command)),
            Action::Delete => changes.insert((file.path.clone(), How::Removal)),
            _ => continue,
        };
    }
    for used in plan.paths.iter().filter(|used| !plan.is_remote_tool && used.access.contains(&Access::Write)) {
        changes.extend(plan.bases.iter().map(|base| (absolute(&used.written, base), How::Tool(&used.written))));
    }
    let mut findings = Vec::from_iter(match scripts().filter_map(|script| script.tampering).max() {
        Some(Tampering::RemovesGuard) => Some(refused("", "it uninstalls the guard, or starts an agent without it")),
        Some(Tampering::ChangesServers) => ask(plan, context, "its list of MCP servers"),
        None => None,
    });
    for (path, how) in &changes {
        findings.extend(judge(plan, context, path, *how));
        let inside = files_in(context, path).into_iter().filter(|file| context.gate.disk().has(file));
        findings.extend(inside.filter_map(|file| judge(plan, context, &file, How::Removal)));
    }
    findings
}

/// The files of any [`Kind`] that go, or may be replaced, with the `folder`.
fn files_in(Context { settings, gate, .. }: &Context, folder: &Path) -> Vec<PathBuf> {
    if !gate.disk().is_folder(folder) {
        return Vec::new();
    }
    let real = gate.disk().resolve(folder);
    let named = settings.profile.loader_files.iter().chain(&settings.profile.client_files);
    named.filter(|file| file.starts_with(&real)).cloned().chain(clients::in_folder(folder)).collect()
}

fn kind_of(Context { settings, gate, .. }: &Context, path: &Path) -> Option<Kind> {
    let real = gate.disk().resolve(path);
    let is_listed = |files: &[PathBuf]| files.iter().any(|file| real.starts_with(file));
    match () {
        _ if is_listed(&settings.profile.loader_files) => Some(Kind::Loader),
        _ if is_listed(&settings.profile.client_files) => Some(Kind::Settings),
        _ => clients::kind_of(path).or_else(|| clients::kind_of(&real)),
    }
}

fn judge(plan: &Plan, context: &Context, path: &Path, how: How) -> Option<Finding> {
    let kind = kind_of(context, path)?;
    let name = path.to_string_lossy();
    let harm = match kind {
        Kind::Loader => Some("that is part of the guard".into()),
        Kind::Settings => harm_to_settings(plan, context, path, how),
        Kind::Plugin => None,
    };
    harm.map(|harm| refused(&name, &harm)).or_else(|| ask(plan, context, &quoted(&name)))
}

fn harm_to_settings(plan: &Plan, context: &Context, path: &Path, how: How) -> Option<String> {
    let text = context.gate.disk().text(path).unwrap_or_default();
    let before = Contents::read(path, &text).unwrap_or_default();
    let after = match how {
        How::Removal => return before.loads_guard().then(|| "the guard depends on this file".into()),
        How::Tool(written) => text_after(plan, context, written, &text),
        How::Command => None,
    };
    match after.map(|after| Contents::read(path, &after)) {
        Some(Ok(after)) => before.harm_of(&after),
        Some(Err(_)) if before.loads_guard() => Some("the file would no longer be readable".into()),
        None if before.loads_guard() => Some(UNCLEAR.into()),
        _ => Contents::switch_named_in(&all_text(context)).map(|switch| format!("it may set {switch}")),
    }
}

fn all_text(Context { call, .. }: &Context) -> String {
    let mut texts = Vec::new();
    call.args.each_string("", &mut |_, text| texts.push(&*text.value));
    texts.join("\n")
}

fn refused(file: &str, harm: &str) -> Finding {
    let what = if file.is_empty() { "this command".into() } else { format!("to change {}", quoted(file)) };
    let reason = format!(
        "cofferdam refused {what} (rule {RULE}): {harm}. Only the user may take the guard out, with \
         \"cofferdam init --undo\"."
    );
    Finding::Refuse(Refusal { path: file.into(), ..Refusal::new(RULE, reason) })
}

/// A lasting yes is for this very change, since the next one could add a server or a hook that goes around the guard.
fn ask(plan: &Plan, context: &Context, what: &str) -> Option<Finding> {
    let change = plan.tool.command(context.call.args).map_or_else(|| all_text(context), Into::into);
    let approval = Approval { what: format!("the change {}", tag(change.as_bytes())), to: exact_name(what) };
    let question = format!(
        "The agent wants to change {what}, which decides what runs beside the guard (rule {RULE}). The call reads \"{}\".",
        shortened(&change, 400)
    );
    let reason = format!("cofferdam left {what} as it is (rule {RULE}): the user has not agreed to the change.");
    (!context.has_approved(&approval)).then(|| Finding::Consent(question, Refusal::new(RULE, reason), Some(approval)))
}

#[cfg(test)]
mod tests {
    use super::super::support::testing::*;

    const SETTINGS: &str = "home/.claude/settings.json";
    const HOOKED: &str = "{\n\"model\": \"a\",\n\"hooks\": {\"PreToolUse\": [{\"command\": \"node /c/hosts/agents/hook.cjs claude\"}]}\n}\n";

    fn world() -> World {
        let profile = json!({ "loaderFiles": ["/app/lib/guard/dist"], "clientFiles": ["/app/dotfiles/claude.json"] });
        let files = vec![(SETTINGS, HOOKED), ("dotfiles/claude.json", HOOKED), ("lib/guard/dist/a.js", "")];
        World { profile, files, ..World::default() }
    }

    #[test]
    fn an_edit_is_judged_by_what_the_file_would_hold() {
        let edit = |file, old, new| {
            world().findings("edit", json!({ "file_path": file, "old_string": old, "new_string": new }))
        };
        for file in [SETTINGS, "dotfiles/claude.json"] {
            assert_eq!(edit(file, "\"a\"", "\"b\""), "ask guard-setup");
            for (old, new) in [
                ("PreToolUse", "Stop"),
                ("\"a\"", "\"a\", \"disableAllHooks\": true"),
                ("\"a\"", "\"a"),
                ("absent", ""),
            ] {
                assert_eq!(edit(file, old, new), "deny guard-setup", "{file} {new}");
            }
        }
        let patch = |body| {
            world().findings("apply_patch", json!({ "command": format!("*** Begin Patch\n{body}\n*** End Patch") }))
        };
        let update = |new| patch(format!("*** Update File: {SETTINGS}\n@@\n {{\n-\"model\": \"a\",\n+{new},"));
        assert_eq!(
            ["\"model\": \"b\"", "\"disableAllHooks\": true"].map(update),
            ["ask guard-setup", "deny guard-setup"]
        );
        assert_eq!(patch(format!("*** Delete File: {SETTINGS}")), "deny guard-setup");
        let add = |line| patch(format!("*** Add File: .codex/config.toml\n+[features]\n+{line}"));
        assert_eq!(["hooks = false", "other = false"].map(add), ["deny guard-setup", "ask guard-setup"]);
    }

    #[test]
    fn a_command_may_not_touch_what_loads_the_guard() {
        for (command, expected) in [
            ("sed -i s/a/b/ home/.claude/settings.json", "deny guard-setup"),
            ("mv home/.claude /tmp/away", "deny guard-setup"),
            ("rm -r lib", "deny guard-setup"),
            ("echo > lib/guard/dist/a.js", "deny guard-setup"),
            ("echo '{\"disableAllHooks\":true}' > .claude/settings.local.json", "deny guard-setup"),
            ("npx cofferdam init --undo --yes", "deny guard-setup"),
            ("npm uninstall -g cofferdam", "deny guard-setup"),
            ("claude --bare -p 'read it'", "deny guard-setup"),
            ("echo '{}' > .claude/settings.json", "ask guard-setup"),
            ("cp src/a.js .opencode/plugins/a.js", "ask guard-setup"),
            ("claude mcp add files -- npx files", "ask guard-setup"),
            ("cat home/.claude/settings.json lib/guard/dist/a.js", ""),
            ("mkdir -p .claude/commands && echo hi > .claude/commands/a.md", ""),
            ("cp README.md home/.claude/", ""),
            ("echo 'cofferdam init --undo' && git init --bare && npm uninstall left-pad", ""),
        ] {
            assert_eq!(world().bash(command), expected, "{command}");
        }
    }
}
