//! The rules. Each is one file with one function, `check`, from a call's plan and a context to findings.
//!
//! A check changes nothing, and reaches the disk and the clock only through its context. So it can be run again at
//! will, and is tested without either.

pub mod addressed_to_agent;
mod allowed_domains;
mod allowed_tools;
mod auditor;
mod auditor_unavailable;
mod confidential_term;
mod dotenv_change;
mod environment;
mod git_contents;
mod guard_setup;
mod harness_plugin;
mod held_tool;
mod local_file;
mod own_approval;
mod personal_data;
mod placeholder_sent;
mod planted_destination;
mod private_emails;
mod private_id;
mod private_text;
mod private_word_in_url;
mod program_output;
mod prompt_canary;
pub mod protected_changes;
pub mod protected_matches;
mod protected_path;
mod restore_for_party;
mod restore_in_file;
mod search_pattern;
mod secret;
mod secret_variable;
mod shell_paths;
mod similar_text;
mod store_unavailable;
pub mod support;
pub mod tool_change;
mod write_back;

use crate::shell::{GitStep, Script};
use crate::tools::Plan;
use std::path::PathBuf;
use support::{Change, Context, Finding, Level, outgoing};

/// The checks on a call, in order. The first refusal wins, and among equally grave leaks the first names the verdict.
const CHECKS: &[fn(&Plan, &Context) -> Vec<Finding>] = &[
    prompt_canary::check,
    allowed_tools::check,
    held_tool::check,
    protected_path::check,
    shell_paths::check,
    search_pattern::check,
    own_approval::check,
    guard_setup::check,
    dotenv_change::check,
    restore_in_file::check,
    restore_for_party::check,
    placeholder_sent::check,
    write_back::check,
    allowed_domains::check,
    store_unavailable::check,
    git_contents::check,
    secret::check,
    private_text::check,
    confidential_term::check,
    private_word_in_url::check,
    private_emails::check,
    personal_data::check,
    planted_destination::check,
    private_id::check,
    local_file::check,
    secret_variable::check,
    environment::check,
    program_output::check,
    similar_text::check,
    auditor::check,
    auditor_unavailable::check,
    harness_plugin::check,
];

/// What the checks made of a call.
pub struct Review {
    /// What they found. A refusal, if there is one, is the last.
    pub findings: Vec<Finding>,
    /// What the call does to its session, if it runs.
    pub change: Change,
    /// What it has git do, from each folder where its shell may be.
    pub git_steps: Vec<GitStep>,
}

/// Works out what the checks share, and runs them.
pub fn run(plan: &Plan, context: &Context) -> Review {
    let Context { call, session, knowledge, gate, .. } = *context;
    let mut change = Change::default();
    let other_scripts = &follow_shell(plan, context, &mut change);
    let others = other_scripts.iter().filter(|script| script.git != plan.git).flat_map(|script| &script.git);
    let git_steps = plan.git.iter().chain(others).cloned().collect();
    let payloads = outgoing::payloads(plan, call, context.changesets);
    let (outgoing, overlaps) = outgoing::search(plan, call, payloads, session, &gate, knowledge);
    change.overlaps = overlaps;
    change.set_written(plan, call, knowledge.ledger);
    change.dotenv_change = dotenv_change::file_of(plan, call, &gate).map(|file| (file, call.args.to_value()));

    let context = Context { other_scripts, outgoing: &outgoing, ..*context };
    let (mut findings, mut restored) = (Vec::new(), Vec::new());
    for check in CHECKS {
        for mut finding in check(plan, &Context { restored: &restored, ..context }) {
            match &mut finding {
                Finding::Leak(leak) if context.allows(leak) => leak.level = Level::Note,
                Finding::Restore(it) if restored.last() != Some(&it.handle.placeholder) => {
                    restored.push(it.handle.placeholder.clone());
                }
                _ => {}
            }
            findings.push(finding);
        }
        if let Some(refusal) = findings.iter().position(|finding| matches!(finding, Finding::Refuse(_))) {
            findings.truncate(refusal + 1);
            break;
        }
    }
    Review { findings, change, git_steps }
}

/// Some shells stay where `cd` left them, and a call does not say whether its own does. So the command is also read
/// from each folder where the session's shell may be. Returns those readings, and notes in `change` where each ends.
fn follow_shell(plan: &Plan, Context { call, session, gate, .. }: &Context, change: &mut Change) -> Vec<Script> {
    let (Some(script), base) = (&plan.script, &plan.bases[0]) else { return Vec::new() };
    let (mut scripts, mut moves) = (Vec::new(), Vec::new());
    for start in if session.shell_folders.is_empty() { &plan.bases[..1] } else { &session.shell_folders } {
        let there = (start != base).then(|| plan.tool.read_command(call, start, gate.surroundings).ok()).flatten();
        // A `cd` that leads nowhere from there shows that the shell started afresh.
        let is_real = |end: &PathBuf| end == base || gate.disk().is_folder(end);
        let end = there.iter().chain([script]).map(|script| script.cwd.clone()).find(is_real);
        moves.push((start.clone(), end.unwrap_or(base.clone())));
        scripts.extend(there);
    }
    change.set_moves(moves, base);
    scripts
}
