//! Stops a call that would stage, commit or push a protected file or a secret.

use super::support::{
    Cargo, Context, Destination, Finding, Leak, Level, Refusal, Source, exact_name, label, printable, quoted, tag,
};
use crate::git::{Change, ChangedFile, Changeset, Holder, Secret};
use crate::policy::Classification;
use crate::scrub::{self, harmless, known::Learned};
use crate::settings::Approval;
use crate::text::names::{is_among, words};
use crate::text::path::Access;
use crate::tools::Plan;

/// Words in the path of a file whose passwords and tokens are made up, unless they are a vendor's or known.
const SAMPLES: &str = "test tests spec specs fixture fixtures testdata mock mocks example examples sample samples docs";
/// Past this many findings the call is stopped for the first ones, and the rest come up once those are dealt with.
const MAX_FINDINGS: usize = 64;

pub fn check(plan: &Plan, context: &Context) -> Vec<Finding> {
    let mut findings = Vec::new();
    for changeset in context.changesets {
        let judge = Judge { plan, context, changeset, to: destination(plan, context, changeset) };
        let changes = match &changeset.changes {
            Ok(changes) => changes,
            Err(why) => {
                findings.push(judge.unchecked(why));
                continue;
            }
        };
        // The oldest commit comes first, since taking it out takes the later ones along.
        let found = changes.iter().rev().flat_map(|change: &Change| {
            let (judge, holder) = (&judge, &change.holder);
            let in_message = change.secrets.iter().filter_map(move |secret| judge.secret(secret, None, holder));
            let in_files = change.files.iter().flat_map(move |file| match judge.protection(file) {
                Some((class, is_doubtful)) => Vec::from_iter(judge.protected(file, class, is_doubtful, holder)),
                None => file.secrets.iter().filter_map(|secret| judge.secret(secret, Some(file), holder)).collect(),
            });
            in_message.chain(in_files)
        });
        findings.extend(found.take(MAX_FINDINGS));
        findings.extend((changeset.is_foreign && !changes.is_empty()).then(|| judge.foreign()));
    }
    findings
}

/// Where `changeset` goes. Staging and committing have the name of the push that follows, so one yes covers all three.
fn destination(plan: &Plan, context: &Context, Changeset { folder, push, .. }: &Changeset) -> Destination {
    let pushed = push.and_then(|index| context.outgoing.get(plan.payload_of_push(index)));
    let pushed = pushed.filter(|outgoing| plan.script.is_some() && !outgoing.payload.addresses.is_empty());
    pushed.map(|outgoing| outgoing.to.clone()).unwrap_or_else(|| Destination {
        label: label(context.call, "git: this repository"),
        name: exact_name(&format!("the repository of {}", folder.display())),
        is_certain: true,
        ..Destination::default()
    })
}

struct Judge<'a> {
    plan: &'a Plan,
    context: &'a Context<'a>,
    changeset: &'a Changeset,
    to: Destination,
}

impl Judge<'_> {
    /// The rule that protects `file`, and whether only the file's name speaks for a secret in what is added to it.
    fn protection(&self, file: &ChangedFile) -> Option<(Classification, bool)> {
        let class = self.context.gate.refusing_name(&self.changeset.top.join(&file.path), Access::Read)?;
        let (name, text) = (file.path.rsplit('/').next().unwrap_or_default(), String::from_utf8_lossy(&file.added));
        if class.is_built_in && file.secrets.is_empty() && harmless::holds_no_secret(name, &text) {
            return None;
        }
        let is_doubtful = (class.is_dotenv() || class.is_by_word())
            && file.secrets.is_empty()
            && Learned::of_file(name, &text).values.is_empty();
        // Many projects track a dotenv file of plain settings.
        (file.is_new || !is_doubtful).then_some((class, is_doubtful))
    }

    fn protected(
        &self,
        file: &ChangedFile,
        class: Classification,
        is_doubtful: bool,
        holder: &Holder,
    ) -> Option<Finding> {
        let approval = Approval { what: exact_name(&format!("the file {}", file.path)), to: self.to.name.clone() };
        if self.context.has_approved(&approval) && !class.is_final() {
            return None;
        }
        let (rule, why) = (class.rule.clone().unwrap_or_default(), class.reason.clone().unwrap_or_default());
        let what = format!("{} {} (rule {rule}: {why})", self.verb(), place(Some(file), holder));
        let reason = format!("cofferdam refused to {what}. {}", self.way_out(Some(file), holder, true));
        let refusal = Refusal { path: file.path.clone(), effect: Some(class.effect), ..Refusal::new(&rule, reason) };
        let refusal =
            if class.is_final() { refusal } else { refusal.unless(serde_json::json!({ "approved": [approval] })) };
        Some(match is_doubtful {
            true => Finding::Consent(format!("The agent wants to {what}."), refusal, Some(approval)),
            false => Finding::Refuse(refusal),
        })
    }

    fn secret(&self, secret: &Secret, file: Option<&ChangedFile>, holder: &Holder) -> Option<Finding> {
        let (Context { knowledge, session, .. }, value) = (self.context, secret.value.as_bytes());
        let known = (knowledge.known)().values_in(value);
        let is_key = !known.is_empty() || !secret.is_generic && scrub::is_vendor_key(secret.kind);
        let is_made_up = || {
            file.is_some_and(|file| words(&file.path).iter().any(|word| is_among(SAMPLES, word)))
                || session.own_secrets.contains(&knowledge.ledger.hash(value)) && !session.typed.has(&secret.value)
        };
        if self.plan.allows_secrets() || !is_key && is_made_up() {
            return None;
        }
        let name = match known.first().filter(|known| !known.name.is_empty()) {
            Some(known) => format!("the secret {}", printable(&known.name)),
            None => format!("the {} {}", secret.kind, tag(value)),
        };
        let leak = Leak {
            level: if is_key { Level::Deny } else { Level::Ask },
            rule: "secret",
            what: format!("a secret ({}) in {}", secret.kind, place(file, holder)),
            sample: String::new(),
            advice: self.way_out(file, holder, false),
            source: Source { label: secret.kind.into(), name, ..Source::default() },
            to: self.to.clone(),
            cargo: Cargo::Secret,
        };
        (!self.context.allows(&leak)).then_some(Finding::Leak(leak))
    }

    fn unchecked(&self, why: &str) -> Finding {
        let problem = format!("could not check what git would {}, because {why} (rule git-unchecked)", self.verb());
        let reason = format!("cofferdam {problem}. Do it in smaller steps, or ask the user to do it.");
        Finding::Consent(format!("cofferdam {problem}."), Refusal::new("git-unchecked", reason), None)
    }

    fn foreign(&self) -> Finding {
        let top = self.changeset.top.to_string_lossy();
        let source =
            Source { label: printable(&top), name: exact_name(&format!("the commits of {top}")), ..Source::default() };
        let (what, to) = (format!("the commits of {}, to none of its remotes", quoted(&top)), self.to.clone());
        let (sample, advice) = Default::default();
        Finding::Leak(Leak {
            level: Level::Ask,
            rule: "local-file",
            what,
            sample,
            advice,
            source,
            to,
            cargo: Cargo::Data,
        })
    }

    fn verb(&self) -> &'static str {
        match self.changeset.changes.iter().flatten().next() {
            _ if self.changeset.push.is_some() => "push",
            Some(change) if change.holder == Holder::WorkTree => "stage",
            _ => "commit",
        }
    }

    /// How to take a secret out of `file` or else the message, or to take out all of a file that `is_protected`.
    fn way_out(&self, file: Option<&ChangedFile>, holder: &Holder, is_protected: bool) -> String {
        let fix = match file {
            None => "leave the secret out of the message",
            Some(file) if is_protected && !file.is_new => "leave the file's changes out (git restore --staged FILE)",
            Some(_) if is_protected && *holder == Holder::WorkTree => {
                "add the file to .gitignore, or name the other files"
            }
            Some(_) if is_protected => "unstage the file (git rm --cached FILE) and add it to .gitignore",
            Some(_) => "have the file read the value from a variable instead",
        };
        match holder {
            Holder::Commit(hash) => format!(
                "A later commit that removes it does not help. In a call of its own, undo the commits from there \
                 (git reset --soft {hash}^, or git update-ref -d HEAD if it is the first), {fix}, and commit again."
            ),
            Holder::Tag(_) => "Make the tag again without it (git tag -f).".into(),
            _ => format!("To go on, {fix}."),
        }
    }
}

fn place(file: Option<&ChangedFile>, holder: &Holder) -> String {
    match (file.map(|file| quoted(&file.path)), holder) {
        (Some(file), Holder::Commit(hash)) => format!("{file} in commit {hash}"),
        (Some(file), _) => file,
        (None, Holder::Commit(hash)) => format!("the message of commit {hash}"),
        (None, Holder::Tag(name)) => format!("the message of the tag {}", quoted(name)),
        (None, _) => "the commit's message".into(),
    }
}

#[test]
fn a_name_alone_asks_and_a_secret_refuses() {
    use super::support::testing::*;
    let staging = |(path, is_new, added): (&str, bool, &str)| {
        let file =
            ChangedFile { path: path.into(), is_new, added: added.as_bytes().to_vec().into(), secrets: Vec::new() };
        let change = Change { holder: Holder::WorkTree, message: "".into(), secrets: vec![], files: vec![file] };
        let changeset = Changeset {
            folder: ROOT.into(),
            top: ROOT.into(),
            push: None,
            is_foreign: false,
            changes: Ok(vec![change]),
        };
        World { changesets: vec![changeset], ..World::default() }.bash("git add -A")
    };
    let secret = &format!("API_KEY={KNOWN_VALUE}");
    let files =
        [(".env", false, &**secret), ("a.key", true, "x"), (".env.test", true, "PORT=1"), (".env", false, "PORT=1")];
    assert_eq!(files.map(staging), ["deny env-file", "deny key-ext-key", "ask env-variant", ""]);
}
