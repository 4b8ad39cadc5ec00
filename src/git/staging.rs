//! Finds what is in the index, and what `git add` would put there.

use super::diff::{self, ChangedFile};
use super::program::{Answer, Failure, Git, or_nothing};
use crate::shell::{Selection, matcher};
use std::collections::HashSet;
use std::io::Read;
use std::path::Path;
use zeroize::Zeroizing;

/// git takes a file for binary if its start has a zero byte. The rest of such a file is not read.
const START: u64 = 8000;
/// The bytes charged to the budget for each file besides its content, which limits the number of files too.
const PER_FILE: usize = 512;

/// What the index adds to `HEAD`, apart from what the pathspecs `unstaged` select.
pub fn in_index(git: &Git, unstaged: &[String]) -> Answer<Vec<ChangedFile>> {
    added_to_head(git, &["--cached"], &pathspecs(&[], unstaged))
}

/// What `selection` would add to `HEAD`, in the checkout at `top`.
pub fn selected(git: &mut Git, top: &Path, selection: &Selection, unstaged: &[String]) -> Answer<Vec<ChangedFile>> {
    let pathspecs = pathspecs(&selection.pathspecs, unstaged);
    // An earlier command on the line may add to a `.gitignore`, as in `echo .env >> .gitignore && git add .`.
    let lists = selection.written.iter().filter(|(path, _)| path.ends_with(".gitignore") && !selection.has_ignored);
    let mut ignored = Vec::new();
    for (list, text) in lists {
        let folder = list.parent().and_then(|folder| from_top(git, top, folder)).unwrap_or_default();
        let patterns = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with(['#', '!']));
        ignored.extend(patterns.map(|it| if folder.is_empty() { it.into() } else { format!("{folder}/**/{it}") }));
    }
    if !top.exists() {
        return written(git, top, selection, &ignored);
    }
    git.disable_filters()?;
    let mut files = added_to_head(git, &[], &pathspecs)?;
    if selection.has_untracked {
        let exclusions: Vec<_> = ignored.iter().map(|pattern| format!("--exclude={pattern}")).collect();
        let mut words = vec!["ls-files", "-z", "--others", "--full-name"];
        words.extend((!selection.has_ignored && !selection.drops_ignores).then_some("--exclude-standard"));
        words.extend(exclusions.iter().map(String::as_str).chain(["--"]).chain(pathspecs.iter().map(String::as_str)));
        for path in git.text(&words)?.split_terminator('\0') {
            files.extend(untracked(git, top, path)?);
        }
    }
    files.extend(written(git, top, selection, &ignored)?);
    Ok(files)
}

fn pathspecs(wanted: &[String], unstaged: &[String]) -> Vec<String> {
    let wanted = if wanted.is_empty() { &[":/".to_owned()][..] } else { wanted };
    wanted.iter().chain(unstaged).cloned().collect()
}

fn added_to_head(git: &Git, options: &[&str], pathspecs: &[String]) -> Answer<Vec<ChangedFile>> {
    let against = |tree: &str| {
        let words = [&["diff-index"], options, &diff::OPTIONS, &[tree, "--"]].concat();
        git.run(&Vec::from_iter(words.into_iter().chain(pathspecs.iter().map(String::as_str))), b"")
    };
    let patch = match against("HEAD") {
        // Before the first commit, everything is new.
        Err(Failure::Refused) if !git.has_commit("HEAD") => {
            against(git.text(&["hash-object", "-t", "tree", "--stdin"])?.trim())
        }
        patch => patch,
    };
    let mut files = diff::files(&patch?);
    // While a merge is under way, what its other side has is not new either.
    if !files.is_empty()
        && let Ok(patch) = against("MERGE_HEAD")
    {
        let changed: HashSet<_> = diff::files(&patch).into_iter().map(|file| file.path).collect();
        files.retain(|file| changed.contains(&file.path));
    }
    Ok(files)
}

/// The new file at `path`, unless it is a link, a nested repository or empty.
fn untracked(git: &Git, top: &Path, path: &str) -> Answer<Option<ChangedFile>> {
    git.budget.spend(PER_FILE)?;
    let Some(size) = top.join(path).symlink_metadata().ok().filter(|it| it.is_file()).map(|it| it.len()) else {
        return Ok(None);
    };
    let (mut added, unreadable) = (Zeroizing::new(Vec::new()), |_| Failure::Refused);
    let file = std::fs::File::open(top.join(path)).map_err(unreadable)?;
    (&file).take(START).read_to_end(&mut added).map_err(unreadable)?;
    if !added.contains(&0) {
        git.budget.spend(usize::try_from(size).unwrap_or(usize::MAX))?;
        file.take(size).read_to_end(&mut added).map_err(unreadable)?;
    }
    Ok((size > 0).then(|| ChangedFile { path: path.into(), is_new: true, added, ..ChangedFile::default() }))
}

/// The selected files that the line is yet to write, but for those that git or the patterns `ignored` leave out.
fn written(git: &Git, top: &Path, selection: &Selection, ignored: &[String]) -> Answer<Vec<ChangedFile>> {
    let is_selected = |path: &Path| {
        let selects = |it: &String| it.contains(['*', '?', ':']) || path.starts_with(git.folder.join(it));
        selection.pathspecs.is_empty() || selection.pathspecs.iter().any(selects)
    };
    let ignored = matcher(&Vec::from_iter(ignored.iter().map(|pattern| pattern.trim_matches('/'))), false);
    let mut files = Vec::new();
    for (path, text) in selection.written.iter().filter(|(path, _)| is_selected(path)) {
        let Some(name) = from_top(git, top, path) else { continue };
        let (below, is_new) = (Path::new(&name), !path.exists());
        let is_ignored = || {
            let listed = or_nothing(git.text(&["check-ignore", "--", &top.join(below).to_string_lossy()]))?;
            Ok(!listed.is_empty() || below.iter().any(|part| ignored.is_match(part)) || ignored.is_match(below))
        };
        let is_left_out = name.starts_with("..") || name.starts_with(".git/") || is_new && !selection.has_untracked;
        if !is_left_out && (selection.has_ignored || !is_ignored()?) {
            let added = format!("{text}\n").into_bytes().into();
            files.push(ChangedFile { path: name, is_new, added, ..ChangedFile::default() });
        }
    }
    Ok(files)
}

/// `path` relative to the checkout's `top`. Links are resolved in `top`, but may not be in `path`.
fn from_top(git: &Git, top: &Path, path: &Path) -> Option<String> {
    let depth = dunce::canonicalize(&git.folder).unwrap_or_default().components().count();
    let as_written = git.folder.ancestors().nth(depth.saturating_sub(top.components().count()));
    let below = [top].into_iter().chain(as_written).find_map(|top| path.strip_prefix(top).ok())?;
    Some(below.to_string_lossy().replace('\\', "/"))
}
