//! Refuses a search that goes looking for secrets and could reach a protected file.

use super::support::{Context, Finding, Gate, Protected, Refusal, quoted, refuse};
use crate::policy::Classification;
use crate::shell::disk::walk;
use crate::text::path::Access;
use crate::tools::{Plan, Role, Trait};
use once_cell::sync::Lazy;
use regex::Regex;
use std::path::Path;

/// Each pair of braces multiplies the names that a glob stands for.
const MAX_NAMES: usize = 64;

/// What a search for secrets says, as a word of its own: `hashPassword` is a name in code.
static SECRET_WORD: Lazy<Regex> = Lazy::new(|| {
    let words = "pass(word|wd|phrase)|secret|credential|(api|private|access|auth).{0,6}key|(token|key) *=";
    let prefixes = "-BEGIN|AKIA|gh[pousr]_|github_pat_|xox[baprs]|sk_live|sk-";
    Regex::new(&format!("(^|[^A-Za-z])((?i:({words})s?)([^A-Za-z]|$)|{prefixes})")).expect("a valid pattern")
});
/// Words such as `token` and `key`, which ordinary code is full of too. They count only in a search that has a glob.
static COMMON_WORD: Lazy<Regex> = Lazy::new(|| {
    Regex::new("(?i)(^|[^a-z.])env([^a-z]|$)|token|key|auth|pass(w|ph)|secret|credential").expect("a valid pattern")
});
static ESCAPE: Lazy<Regex> = Lazy::new(|| Regex::new(r"\\[bBsSwWdD][*+?]?").expect("a valid pattern"));

pub fn check(plan: &Plan, context: &Context) -> Vec<Finding> {
    let Plan { tool, .. } = plan;
    // `glob`, and most tools named `search_files`, only list names.
    let searches_content =
        tool.is(Trait::ContentSearch) || tool.is(Trait::Search) && tool.get(context.call.args, Role::Regex).is_some();
    if searches_content && context.settings.options.guard_search_patterns {
        refuse(refusal(plan, context))
    } else {
        Vec::new()
    }
}

fn refusal(plan: &Plan, Context { call, gate, .. }: &Context) -> Option<Refusal> {
    let pattern = ESCAPE.replace_all(plan.tool.str(call.args, Role::Pattern)?, " ");
    let glob = plan.tool.str(call.args, Role::Glob);
    if !(SECRET_WORD.is_match(&pattern) || glob.is_some() && COMMON_WORD.is_match(&pattern)) {
        return None;
    }
    let (file, class) = plan.search_folders(call).iter().find_map(|folder| {
        let mut named = glob.into_iter().flat_map(names_in);
        let selected = named.find_map(|name| Some((glob?.into(), refusing(gate, &folder.join(name))?)));
        selected.or_else(|| first_opened(gate, &gate.disk().resolve(folder), glob))
    })?;
    let path = file.to_string_lossy().into_owned();
    let reason = format!(
        "cofferdam refused this search (rule search-pattern): it looks for secrets and would reach {}, which rule {} \
         protects. Narrow it to source files with a path or a glob such as \"*.ts\".",
        quoted(&path),
        class.rule.unwrap_or_default(),
    );
    let refusal = Refusal { path, effect: Some(class.effect), ..Refusal::new("search-pattern", reason) };
    Some(refusal.unless(serde_json::json!({ "guardSearchPatterns": false })))
}

/// The guard's own folder is in every workspace, so it is no reason to refuse; its matches are dropped.
fn refusing(gate: &Gate, file: &Path) -> Option<Classification> {
    gate.refusing_name(file, Access::Read).filter(|class| !class.is_own())
}

/// The shortest names that `glob` stands for: `.env` for `**/.env*`, and `.pem` and `.ts` for `*.{pem,ts}`.
fn names_in(glob: &str) -> Vec<String> {
    let mut names = vec![String::new()];
    let mut rest = if glob.starts_with('!') { "" } else { glob };
    while let Some((before, (choices, after))) = rest.split_once('{').and_then(|(a, b)| Some((a, b.split_once('}')?))) {
        let longer = names.iter().flat_map(|name| choices.split(',').map(move |it| format!("{name}{before}{it}")));
        (names, rest) = (longer.take(MAX_NAMES).collect(), after);
    }
    names.into_iter().map(|name| (name + rest).replace('*', "").trim_start_matches('/').to_owned()).collect()
}

/// The nearest protected file that ripgrep would open in `folder`, relative to it. Matches from a file that is too far
/// in for the walk to reach are dropped from the result all the same.
fn first_opened(gate: &Gate, folder: &Path, glob: Option<&str>) -> Option<Protected> {
    if gate.disk().is_file(folder) {
        return Some((folder.into(), refusing(gate, folder)?));
    }
    let (mut skips, mut found) = (gate.disk().skipped_by_search(folder, glob), None);
    walk(gate.disk(), folder, |below, is_folder| {
        let is_opened = found.is_none() && !skips(below, is_folder);
        if is_opened && !is_folder {
            let file = folder.join(below);
            found =
                refusing(gate, &file).filter(|_| gate.disk().link(&file).is_none()).map(|class| (below.into(), class));
        }
        is_opened
    });
    found
}

#[test]
fn a_search_needs_both_a_telling_word_and_a_protected_file() {
    use super::support::testing::*;
    let grep = |(pattern, path)| World::default().findings("grep", json!({ "pattern": pattern, "path": path }));
    let searches = [("password", "certs"), ("password", "src"), ("hashPassword", "certs")];
    assert_eq!(searches.map(grep), ["deny search-pattern", "", ""]);
}
