//! Refuses to send a placeholder where its value is meant and cannot be put back, since the call would only fail.

use super::support::slot::{self, Slot, link_around, names_in};
use super::support::{Context, Finding, Refusal, refuse};
use crate::tools::{Name, Plan, Role, Trait};
use serde_json::json;

const RULE: &str = "placeholder";
const BY_VARIABLE: &str = "In a shell, use the value without seeing it: load its file (set -a; . ./.env) or capture it \
    (TOKEN=$(curl … | jq -r .token)), and write $NAME.";

pub fn check(plan: &Plan, context: &Context) -> Vec<Finding> {
    let Context { call, settings, placeholders, handles, restored, outgoing, .. } = *context;
    // A program that has not asked for handles may mean to send the placeholder itself.
    if outgoing.is_empty() || !settings.restores(call) && !settings.profile.cannot_edit_arguments {
        return Vec::new();
    }
    let is_meant = |placeholder: &str, slots: &[Slot]| match plan.script {
        Some(_) => outgoing.iter().flat_map(|it| &it.payload.fields).any(|&(option, word)| {
            let is_header = ["-H", "--header", "-u", "--user"].contains(&option);
            word.contains(placeholder) && (is_header || !word.contains(' ') || names_in(word, placeholder).is_some())
        }),
        // What would be stored is for the write-back rule.
        None if plan.tool.is(Trait::Stores) && !plan.tool.is(Trait::Looks) => false,
        None => slots.iter().any(|Slot { key, text, range }| {
            names_in(&text.value, placeholder).is_some()
                || plan.tool.has_role(&Name::new(key), Role::Program)
                || link_around(&text.value, range).is_some_and(|link| link == text.value)
        }),
    };
    let slots = slot::all(plan, call);
    let mut left = slots.iter().filter(|(placeholder, _)| !restored.iter().any(|it| it == *placeholder));
    let meant = left.find(|(placeholder, slots)| handles.get(placeholder).is_some() || is_meant(placeholder, slots));
    refuse(meant.map(|(&placeholder, _)| {
        let refusal = |why: &str| {
            Refusal::new(
                RULE,
                format!("cofferdam stopped this call (rule {RULE}): {placeholder} is not the real value, and {why}"),
            )
        };
        match (handles.get(placeholder), placeholders.get(placeholder)) {
            (Some(_), _) if plan.script.is_some() => refusal(&format!(
                "is put back only on a line that could not print or keep it. Run curl or another remote program on a \
                 line of its own, with the marker straight in its arguments. Leave out variables, substitutions, \
                 options that show or divert the request (-v, -x), redirections of errors, and filters but jq .path. {BY_VARIABLE}"
            )),
            (Some(_), _) => {
                refusal("is never put into a path, a host's name or a script. Give it as an argument of its own.")
            }
            (None, Some(tool)) if settings.profile.cannot_edit_arguments && !tool.is_empty() => {
                refusal(&format!("this host cannot put that back. {BY_VARIABLE}"))
                    .unless(json!({ "tools": { tool: { "showTokens": true } } }))
            }
            _ if settings.profile.cannot_edit_arguments => {
                refusal(&format!("this host cannot put that back. {BY_VARIABLE}"))
            }
            _ => refusal(
                "this session has no value for it. Get the result that held it again. If that comes through another \
                 proxy, the user must put both servers behind one, with --config.",
            ),
        }
    }))
}

#[test]
fn a_host_that_cannot_edit_calls_says_so() {
    use super::support::testing::*;
    let world = World { profile: json!({ "cannotEditArguments": true }), ..World::default() };
    let texts = ["[redacted:password:12]", "The log shows [redacted:password:12] there."];
    assert_eq!(
        texts.map(|text| world.findings("mcp__site__log_in", json!({ "text": text }))),
        ["deny placeholder", ""]
    );
    assert_eq!(world.bash("curl -H 'Authorization: Bearer [redacted:password:12]' a.test"), "deny placeholder");
    assert_eq!(World::default().findings("mcp__site__log_in", json!({ "text": texts[0] })), "");
}
