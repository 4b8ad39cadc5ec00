//! Refuses to store a placeholder over the secret that it stands for.

use super::support::{Context, Finding, Refusal, quoted, refuse};
use crate::scrub;
use crate::shell::{Action, GitAction, GitStep, Remote, Script};
use crate::text::names::is_among;
use crate::text::path::absolute;
use crate::text::{head, patch, tail};
use crate::tools::{Call, Name, Plan, Role, Trait, named_paths};
use once_cell::sync::Lazy;
use regex::Regex;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

const RULE: &str = "write-back";
const OPENING: &str = "[redacted:";
/// The verbs with which a command such as `kubectl create` or `aws ssm put-parameter` stores its words.
const STORING: &str = "write edit create update put patch insert append replace save set add push upsert upload modify \
    apply store";

/// A placeholder, also with its closing bracket escaped as in a `sed` pattern.
static PLACEHOLDER: Lazy<Regex> = Lazy::new(|| Regex::new(r"\[redacted:[a-z0-9-]+:[0-9]+\\?\]").expect("it is valid"));

/// How SQL and the commands for settings say that they store what follows.
static STORES: Lazy<Regex> = Lazy::new(|| {
    let pattern = r"(?ix) \b(?: (?:insert|replace|merge|upsert)\s+(?:\w+\s+){0,2}into | update\s+\S+\s+set | alter\s+(?:user|role|table|system)
        | (?:config|configure|secrets?|env|variables?|kv)[\x20:](?:set|add|put) | git\x20config | redis-cli\x20.*\bh?set )\b";
    Regex::new(pattern).expect("it is valid")
});
/// What stands before a placeholder that `sed` looks for, rather than writes: the `s/\` of `s/\[redacted:…`.
static SOUGHT: Lazy<Regex> = Lazy::new(|| Regex::new(r#"(?:^|['";] ?)s?[/|#]\\$"#).expect("it is valid"));

/// Text that a call stores.
struct Write<'a> {
    text: &'a str,
    /// The local files that it may go into; none if it goes to a server.
    files: Vec<PathBuf>,
    /// Whether the text is surely stored, rather than part of a command that changes these files in some way.
    is_certain: bool,
}

pub fn check(plan: &Plan, context: &Context) -> Vec<Finding> {
    let mut marked = Vec::new();
    context.call.args.each_string("", &mut |key, text| {
        if text.value.contains(OPENING) {
            marked.push((Name::new(key), text.value.as_ref()));
        }
    });
    let writes = match &plan.script {
        _ if marked.is_empty() => Vec::new(),
        Some(script) => of_script(plan, script, &marked),
        None => of_tool(plan, context.call, &marked),
    };
    refuse(writes.iter().find_map(|write| judge(write, context)))
}

fn judge(write: &Write, context: &Context) -> Option<Refusal> {
    let on_disk: Vec<_> = write.files.iter().filter_map(|path| OnDisk::read(path, context)).collect();
    let extension = write.files.first().and_then(|path| path.extension());
    let is_prose = extension.is_some_and(|extension| is_among("md mdx rst txt", &extension.to_string_lossy()));
    PLACEHOLDER.find_iter(write.text).find_map(|found| {
        let placeholder = found.as_str().replace('\\', "");
        let before = &write.text[..found.start()];
        if SOUGHT.is_match(before) || context.restored.contains(&placeholder) {
            return None;
        }
        if let Some(file) = on_disk.iter().find(|file| file.has_secret_at(&placeholder, lead(before))) {
            return Some(refusal(&placeholder, Some(file.path), context));
        }
        let is_quoted = is_prose && before.ends_with('`') && write.text[found.end()..].starts_with('`');
        let is_mention = is_quoted || on_disk.iter().any(|file| file.literal.contains(&placeholder));
        let is_stored = write.is_certain && !is_mention && context.placeholders.contains_key(&placeholder);
        is_stored.then(|| refusal(&placeholder, write.files.first().map(PathBuf::as_path), context))
    })
}

/// What a file holds now.
struct OnDisk<'p> {
    path: &'p Path,
    /// The placeholder of each of its secrets, and what stands before each on its line.
    masked: HashSet<String>,
    leads: HashSet<String>,
    /// The placeholders that it holds as text.
    literal: HashSet<String>,
}

impl<'p> OnDisk<'p> {
    fn read(path: &'p Path, context: &Context) -> Option<Self> {
        let text = context.gate.disk().text(path)?;
        let literal = PLACEHOLDER.find_iter(&text).map(|found| found.as_str().into()).collect();
        let mut file = Self { path, masked: HashSet::new(), leads: HashSet::new(), literal };
        for finding in (context.knowledge.known)().find_with_shapes(text.as_bytes()) {
            file.masked.insert(scrub::placeholder(finding.kind, &text.as_bytes()[finding.range.clone()]));
            file.leads.extend(lead(head(&text, finding.range.start)));
        }
        Some(file)
    }

    /// A file that holds both a secret and its placeholder, as a test may, is judged by the place alone.
    fn has_secret_at(&self, placeholder: &str, lead: Option<String>) -> bool {
        lead.is_some_and(|lead| self.leads.contains(&lead))
            || self.masked.contains(placeholder) && !self.literal.contains(placeholder)
    }
}

/// The last word on the line before a value, which is most often its name.
fn lead(before: &str) -> Option<String> {
    let line = tail(before, 128).rsplit('\n').next()?;
    let is_name = |character: char| character.is_alphanumeric() || character == '_';
    let named = line.trim_end_matches(|character| !is_name(character));
    let name = named.rsplit(|character| !is_name(character)).next()?;
    (!name.is_empty() && line[named.len()..].contains(['=', ':'])).then(|| name.into())
}

fn of_script<'a>(plan: &Plan, script: &'a Script, marked: &[(Name, &'a str)]) -> Vec<Write<'a>> {
    let stored = script.stored.iter().map(|stored| (stored.text.as_str(), vec![stored.path.clone()], true));
    let is_verb = |word: &String| word.split('-').next().is_some_and(|verb| is_among(STORING, verb));
    let stores = |remote: &&Remote| remote.publishes || remote.text.iter().any(is_verb);
    let sent = script.remotes.iter().filter(stores).flat_map(|remote| &remote.text);
    let changed = || script.files.iter().filter(|file| file.action == Action::Write).map(|file| file.path.clone());
    let is_message = |step: &GitStep| matches!(step.action, GitAction::Commit(_) | GitAction::Annotate(_));
    let writes_message = script.git.iter().any(is_message);
    let lines = marked
        .iter()
        .filter(|(name, _)| !plan.tool.has_role(name, Role::Comment))
        .map(|&(_, line)| (line, changed().collect(), !writes_message && is_statement(line)));
    (stored.chain(sent.map(|text| (text.as_str(), Vec::new(), true))).chain(lines))
        .filter(|(text, ..)| text.contains(OPENING))
        .map(|(text, files, is_certain)| Write { text, files, is_certain })
        .collect()
}

/// Whether `text` says to store something before a placeholder.
fn is_statement(text: &str) -> bool {
    text.rfind(OPENING).is_some_and(|last| STORES.is_match(&text[..last]))
}

fn of_tool<'a>(plan: &Plan, call: &Call, marked: &[(Name, &'a str)]) -> Vec<Write<'a>> {
    let (tool, in_bases) =
        (&plan.tool, |path: &str| Vec::from_iter(plan.bases.iter().map(|base| absolute(path, base))));
    let files: Vec<_> = named_paths(tool, call.args).iter().flat_map(|path| in_bases(&path.written)).collect();
    // A harness's lists of tasks and goals are the agent's own notes.
    let has_target = call.server.is_some() || plan.is_remote() || !files.is_empty() || tool.is(Trait::Patches);
    let stores = tool.is(Trait::Stores) && !tool.is(Trait::Looks)
        || tool.str(call.args, Role::Method).is_some_and(|method| is_among("put patch post", method));
    let mut writes = Vec::new();
    for (name, text) in marked.iter().filter(|_| has_target) {
        let is = |role| tool.has_role(name, role);
        if is(Role::Statement) && is_statement(text) || stores && !is(Role::NotStored) {
            if is(Role::Patch) && files.is_empty() {
                let files: Vec<_> = text.lines().filter_map(patch::file_in_heading).flat_map(in_bases).collect();
                let added = text.lines().filter(|line| !line.starts_with('-') && line.contains(OPENING));
                writes.extend(added.map(|text| Write { text, files: files.clone(), is_certain: true }));
            } else {
                writes.push(Write { text, files: files.clone(), is_certain: true });
            }
        }
    }
    writes
}

fn refusal(placeholder: &str, file: Option<&Path>, context: &Context) -> Refusal {
    let path = file.map(|file| file.to_string_lossy().into_owned()).unwrap_or_default();
    let place = if file.is_some() { format!(" in {}", quoted(&path)) } else { String::new() };
    let kept = match context.handles.get(placeholder) {
        Some(_) => " Its value is put back only by a file tool, into the file that had it, under the same name.",
        None => "",
    };
    let reason = format!(
        "cofferdam refused to store {placeholder}{place} (rule {RULE}): it is a redaction, and would take the place of \
         the real secret.{kept} Edit around it: change only the lines or fields that have no such marker, and leave the \
         others as they are, out of a patch's context too. If the secret itself must move or change, refer to it by a variable or ask the user. To \
         mention a redaction, write [redacted] alone."
    );
    Refusal { path, ..Refusal::new(RULE, reason) }
}

#[test]
fn a_placeholder_may_not_stand_where_a_secret_was() {
    use super::support::testing::*;
    let write = |(path, text)| World::default().findings("write", json!({ "file_path": path, "content": text }));
    assert_eq!(
        [("src/a.js", "API_KEY=[redacted:other:3]"), ("new.js", "[redacted:password:12]")].map(write),
        ["deny write-back"; 2]
    );
    assert_eq!([("new.js", "[redacted:other:3]"), ("new.md", "`[redacted:password:12]`")].map(write), ["", ""]);
}
