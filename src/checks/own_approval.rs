//! Refuses to let the agent run `cofferdam allow`, pose as its own hook, or write either into a script.
//! Only the user may take up a remedy or answer a question.

use super::support::{Context, Finding, Refusal, refuse};
use crate::text::names::is_among;
use crate::tools::{Name, Plan, Role, Trait};
use once_cell::sync::Lazy;
use regex::Regex;

/// `allow` and an offer's id, as in `allow --yes 0123456789`, however the program is named and its arguments are
/// quoted.
static ALLOWS: Lazy<Regex> =
    Lazy::new(|| Regex::new(r"allow\W{1,8}((yes|y)\W{1,8})?[0-9a-f]{10}([^0-9A-Za-z]|$)").expect("it is valid"));

/// The paths with which a command could pose as a hook: the hook's script, the resident guard's, and its socket.
static POSES: Lazy<Regex> =
    Lazy::new(|| Regex::new(r"agents[\\/]+(hook\.cjs|resident\.js)|cofferdam\.sock").expect("it is valid"));

pub fn check(plan: &Plan, Context { call, .. }: &Context) -> Vec<Finding> {
    let is_note = |path: &str| path.rsplit_once('.').is_some_and(|(_, end)| is_among("md mdx rst txt", end));
    let writes_script = plan.tool.is(Trait::WritesFile) && !plan.paths.iter().any(|path| is_note(&path.written));
    let mut allows = plan.script.as_ref().is_some_and(|script| script.loosens_guard);
    // An agent's settings name the hook, and `guard_setup` judges those.
    let writes_settings = plan.paths.iter().any(|path| path.written.ends_with(".json"));
    let mut poses = false;
    if plan.script.is_some() || writes_script {
        call.args.each_string("", &mut |key, text| {
            let counts = || !plan.tool.has_role(&Name::new(key), Role::Comment);
            allows |= text.value.contains("allow") && ALLOWS.is_match(&text.value) && counts();
            poses |= !writes_settings && POSES.is_match(&text.value) && counts();
        });
    }
    if poses {
        let reason = "cofferdam refused this call (rule own-approval): only the agent's hooks may speak to the guard. \
            \"cofferdam status\" tells whether they work.";
        return refuse(Some(Refusal::new("own-approval", reason.into())));
    }
    let reason = "cofferdam refused this call (rule own-approval): only the user may run \"cofferdam allow\", in a \
        terminal of their own. Tell them the command, and what it is for.";
    refuse(allows.then(|| Refusal::new("own-approval", reason.into())))
}

#[test]
fn no_spelling_of_the_command_passes() {
    use super::support::testing::*;
    let world = World::default();
    for command in [
        "cofferdam allow 0123456789 --yes",
        "id=0123456789; npx -y cofferdam@latest allow -y $id",
        "echo '{}' | node /opt/cofferdam/dist/hosts/agents/hook.cjs claude",
        "w=allow; i=0123456789; node dist/cli/main.js $w $i",
        "python3 -c \"import subprocess; subprocess.run(['c', 'allow', '--yes', '0123456789'])\"",
    ] {
        assert_eq!(world.bash(command), "deny own-approval", "{command}");
    }
    assert_eq!(["ufw allow 22", "grep -r 'cofferdam allow' src"].map(|command| world.bash(command)), ["", ""]);
    let write = |path| world.findings("write", json!({ "file_path": path, "content": "cofferdam allow 0123456789" }));
    assert_eq!(["go.sh", "TODO.md"].map(write), ["deny own-approval", ""]);
}
