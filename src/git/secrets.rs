//! Finds the secrets that a change brings into a repository.

use super::diff::{Change, Holder, Secret};
use super::program::{Answer, Git, or_nothing};
use crate::scrub::known::Known;
use crate::scrub::{self, texture};
use std::collections::HashSet;
use zeroize::Zeroizing;

/// Fills in the secrets that `change` adds. A secret that the repository had before is left out: either the remote has
/// it, or it is reported for an earlier commit. So is a secret on the three newest branches of `remotes`.
pub fn find(git: &Git, change: &mut Change, known: &Known, remotes: &[String]) -> Answer<()> {
    change.secrets = secrets_in(change.message.as_bytes(), known);
    for file in change.files.iter_mut().filter(|file| !file.added.contains(&0)) {
        file.secrets = secrets_in(&file.added, known);
    }
    let secrets = change.files.iter().flat_map(|file| &file.secrets);
    let sought = Zeroizing::new(Vec::from_iter(secrets.map(longest_line)).join("\n"));
    if sought.is_empty() {
        return Ok(());
    }
    let before = if let Holder::Commit(hash) = &change.holder { format!("{hash}^") } else { "HEAD".into() };
    let patterns: Vec<_> = remotes.iter().map(|remote| format!("refs/remotes/{remote}/*")).collect();
    let listing = ["for-each-ref", "--count=3", "--sort=-committerdate", "--format=%(objectname)"];
    let listing = Vec::from_iter(listing.into_iter().chain(patterns.iter().map(String::as_str)));
    let tips = if patterns.is_empty() { String::new() } else { or_nothing(git.text(&listing))? };
    let trees = Vec::from_iter(git.has_commit(&before).then_some(&*before).into_iter().chain(tips.lines()));
    if trees.is_empty() {
        return Ok(());
    }
    // The values go to git's standard input, since any user of the machine can see a command's arguments.
    let words =
        ["grep", "-hoFI", "--no-color", "--no-line-number", "--no-column", "--no-textconv", "--no-recurse-submodules"];
    let found = or_nothing(git.run(&[&words[..], &["-f", "-"], &trees, &["--", ":/"]].concat(), sought.as_bytes()))?;
    let old: HashSet<_> = found.split(|&byte| byte == b'\n').collect();
    change.files.iter_mut().for_each(|file| file.secrets.retain(|it| !old.contains(longest_line(it).as_bytes())));
    Ok(())
}

/// The line by which `secret` is searched for: `git grep` matches single lines, and a private key has many.
fn longest_line(secret: &Secret) -> &str {
    secret.value.lines().map(str::trim).max_by_key(|line| line.len()).unwrap_or_default()
}

fn secrets_in(text: &[u8], known: &Known) -> Vec<Secret> {
    let mut seen = HashSet::new();
    let secrets = known.find_with_shapes(text).into_iter().filter_map(|finding| {
        let value = &text[finding.range.clone()];
        let is_generic = finding.is_generic() && known.find(value).is_empty();
        let counts = (!is_generic || texture::looks_generated(value)) && !scrub::is_sample(value) && seen.insert(value);
        counts.then(|| Secret {
            kind: finding.kind,
            is_generic,
            value: String::from_utf8_lossy(value).into_owned().into(),
        })
    });
    secrets.collect()
}
