//! Finds the commits and tags that a push would send: those that its remote is not known to have.

use super::diff::{self, Change, Holder};
use super::program::{Answer, Failure, Git, or_nothing};
use crate::shell::{GitAction, Push, is_url, repository_at};

/// A repository's settings, in order.
struct Settings(Vec<(String, String)>);

impl Settings {
    fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(listed, _)| listed == name).map(|(_, value)| value.as_str())
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.all(name).last()
    }

    /// The name and an address of each remote.
    fn remotes(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().filter_map(|(name, url)| Some((name.strip_prefix("remote.")?.strip_suffix(".url")?, &**url)))
    }
}

/// What `push` would send, after the `earlier` steps on its line. Also says whether it goes to an address that is none
/// of the repository's remotes. Sets `remotes` to those whose commits the destination is assumed to have already.
pub fn pushed(
    git: &Git,
    push: &Push,
    earlier: &[&GitAction],
    remotes: &mut Vec<String>,
) -> Answer<(Vec<Change>, bool)> {
    let settings = Settings(git.settings()?);
    let remote = remote_of(git, push, &settings);
    let is_foreign = remote.is_none()
        && settings.remotes().next().is_some()
        && push.remote.as_deref().is_some_and(|address| is_url(address) || repository_at(address).is_some());
    let of_remote = |key: &str| format!("remote.{}.{key}", remote.as_deref().unwrap_or_default());
    let is_mirror = settings.get(&of_remote("mirror")) == Some("true");

    let mut refspecs: Vec<&str> = push.refspecs.iter().map(String::as_str).collect();
    if refspecs.is_empty() && !push.has_branches && !push.has_tags {
        refspecs.extend(settings.all(&of_remote("push")));
        let usual = if settings.get("push.default") == Some("matching") { ":" } else { "HEAD" };
        refspecs.extend(refspecs.is_empty().then_some(usual));
    }
    let has_branches = push.has_branches || is_mirror || refspecs.iter().any(|it| it.trim_start_matches('+') == ":");
    let sources = refspecs.iter().filter_map(|refspec| refspec.trim_start_matches('+').split(':').next());
    let (patterns, names): (Vec<_>, Vec<_>) =
        sources.filter(|it| !it.is_empty() && !it.starts_with('^') && *it != "tag").partition(|it| it.contains('*'));

    // A fork is assumed to have the commits of `upstream`, the repository that it was made from.
    *remotes = remote.iter().flat_map(|name| [name.clone(), "upstream".into()]).collect();
    let mut limits =
        Vec::from_iter(remotes.iter().flat_map(|name| ["--not".into(), format!("--remotes={name}"), "--not".into()]));
    let lacking = limits.len();
    limits.extend(patterns.iter().map(|pattern| format!("--glob={pattern}")));
    limits.extend(has_branches.then(|| "--branches".into()));
    limits.extend((push.has_tags || is_mirror).then(|| "--tags".into()));

    let mut changes = commits(git, &limits, &names, earlier)?;
    for picked in earlier.iter().filter_map(|action| if let GitAction::Pick(it) = action { Some(it) } else { None }) {
        // `X^!` is the commit without its history.
        let ranges = picked.iter().map(|it| if it.contains("..") { it.clone() } else { format!("{it}^!") });
        for range in ranges {
            changes.extend(or_nothing(log(git, &limits[..lacking], &[&range]))?);
        }
    }
    let is_branch = |name: &&str| *name == "HEAD" || settings.get(&format!("branch.{name}.remote")).is_some();
    let has_all_tags = push.has_tags || is_mirror || patterns.iter().any(|it| it.starts_with("refs/tags"));
    let follows_tags = push.follows_tags || settings.get("push.followtags") == Some("true");
    let named: Vec<_> = names.into_iter().filter(|name| !is_branch(name)).collect();
    if has_all_tags || follows_tags || !named.is_empty() {
        let is_sent = |tag: &str, commit: &str| {
            let is_on = |change: &Change| matches!(&change.holder, Holder::Commit(hash) if commit.starts_with(hash));
            has_all_tags
                || named.iter().any(|name| name.trim_start_matches("refs/tags/") == tag)
                || follows_tags && changes.iter().any(is_on)
        };
        let tags = tags(git, is_sent)?;
        changes.extend(tags);
    }
    Ok((changes, is_foreign))
}

/// The name of the remote that `push` goes to, if it is one of the repository's.
fn remote_of(git: &Git, push: &Push, settings: &Settings) -> Option<String> {
    let mut remotes: Vec<_> = settings.remotes().collect();
    remotes.dedup_by_key(|(name, _)| *name);
    let Some(named) = &push.remote else {
        if let [(only, _)] = remotes[..] {
            return Some(only.into());
        }
        let branch = git.text(&["symbolic-ref", "--quiet", "--short", "HEAD"]).unwrap_or_default();
        let of_branch = |key| settings.get(&format!("branch.{}.{key}", branch.trim()));
        let name = of_branch("pushremote").or(settings.get("remote.pushdefault")).or(of_branch("remote"));
        return Some(name.unwrap_or("origin").into());
    };
    let address = repository_at(named);
    let is_it = |(name, url): &&(&str, &str)| {
        name == named || url == named || address.is_some() && repository_at(url) == address
    };
    remotes.iter().find(is_it).map(|(name, _)| (*name).into())
}

/// The commits of the revisions `names`, as the `earlier` steps leave them.
fn commits(git: &Git, limits: &[String], names: &[&str], earlier: &[&GitAction]) -> Answer<Vec<Change>> {
    let (mut head, mut merged) = ("HEAD", Vec::new());
    for action in earlier {
        match action {
            GitAction::Switch(revision) if git.has_commit(revision) => head = revision,
            GitAction::Merge(revisions) => {
                merged.extend(revisions.iter().filter(|it| git.has_commit(it)).map(|it| &**it))
            }
            _ => {}
        }
    }
    let mut tips: Vec<_> = names.iter().map(|&name| if name == "HEAD" { head } else { name }).chain(merged).collect();
    if tips.is_empty() && limits.last().is_none_or(|limit| limit == "--not") {
        return Ok(Vec::new());
    }
    match log(git, limits, &tips) {
        // A name that git does not know is a branch or a tag that the line is about to make, or a variable.
        Err(Failure::Refused) if git.text(&["rev-parse", "--git-dir"]).is_ok() => {
            tips.push(head);
            tips.retain(|tip| git.has_commit(tip));
            if tips.is_empty() { Ok(Vec::new()) } else { log(git, limits, &tips) }
        }
        answer => answer,
    }
}

fn log(git: &Git, limits: &[String], tips: &[&str]) -> Answer<Vec<Change>> {
    let mut words =
        vec!["log", diff::FORMAT, "--cc", "--root", "--no-show-signature", "--no-notes", "--encoding=UTF-8"];
    words.extend(diff::OPTIONS.into_iter().chain(limits.iter().map(String::as_str)));
    words.extend(["--end-of-options"].iter().chain(tips).chain(&["--"]));
    Ok(diff::commits(&git.run(&words, b"")?))
}

/// The annotated tags for whose name and commit `is_sent` holds.
fn tags(git: &Git, is_sent: impl Fn(&str, &str) -> bool) -> Answer<Vec<Change>> {
    let listed =
        git.text(&["for-each-ref", "--format=%(refname:strip=2) %(*objectname) %(contents)%00", "refs/tags"])?;
    let tags = listed.split('\0').filter_map(|entry| {
        let (name, rest) = entry.trim_start().split_once(' ')?;
        let (commit, message) = rest.split_once(' ')?;
        (!commit.is_empty() && is_sent(name, commit))
            .then(|| Change::new(Holder::Tag(name.into()), message.into(), Vec::new()))
    });
    Ok(tags.collect())
}
