//! Goes through the steps of a call, and asks git about each that stages, commits or pushes.

use super::diff::{Change, Holder};
use super::program::{Answer, Budget, Failure, Git, top_of};
use super::{history, secrets, staging};
use crate::scrub::known::Known;
use crate::shell::{GitAction, GitStep, Selection};
use std::path::{Path, PathBuf};

/// What one step would take into a repository, or out to its remote.
pub struct Changeset {
    /// Where git runs.
    pub folder: PathBuf,
    /// The top of that checkout.
    pub top: PathBuf,
    /// For a push: which of the call's remote commands it is.
    pub push: Option<usize>,
    /// Whether it is a push to an address that is none of the repository's remotes.
    pub is_foreign: bool,
    /// The changes, or why they are not known.
    pub changes: Result<Vec<Change>, String>,
}

/// Whether any of `steps` stages, commits or pushes in a repository. This starts no program.
pub fn is_worth_asking(steps: &[GitStep]) -> bool {
    (0..steps.len()).any(|index| has_changeset(&steps[index].action) && Repository::of(steps, index).is_some())
}

/// The changes that each of `steps` would stage, commit or push, with the secrets in them.
pub fn changesets_of(steps: &[GitStep], known: &Known) -> Vec<Changeset> {
    let (budget, mut changesets) = (Budget::default(), Vec::new());
    for (index, step) in steps.iter().enumerate().filter(|(_, step)| has_changeset(&step.action)) {
        let Some(repository) = Repository::of(steps, index) else { continue };
        let push = if let GitAction::Push(push) = &step.action { Some(push.index) } else { None };
        let answer = repository.changes(steps, index, known, &budget);
        let is_last = matches!(answer, Err(Failure::TooLarge | Failure::TooSlow));
        changesets.push(Changeset {
            folder: step.folder.clone(),
            top: repository.top,
            push,
            is_foreign: answer.as_ref().is_ok_and(|(_, is_foreign)| *is_foreign),
            changes: answer.map(|(changes, _)| changes).map_err(|failure| failure.to_string()),
        });
        if is_last {
            break;
        }
    }
    changesets
}

fn has_changeset(action: &GitAction) -> bool {
    matches!(action, GitAction::Stage(_) | GitAction::Commit(_) | GitAction::Push(_))
}

/// The repository that one step works in.
struct Repository {
    folder: PathBuf,
    top: PathBuf,
    git_dir: Option<PathBuf>,
    /// Whether the repository does not exist yet: an earlier `git init` on the line creates it.
    is_new: bool,
}

impl Repository {
    fn of(steps: &[GitStep], index: usize) -> Option<Self> {
        let GitStep { folder, git_dir, .. } = &steps[index];
        // A folder that is named by an unknown variable is most likely in the checkout where the line starts.
        let folder = folder.ancestors().find(|folder| !folder.to_string_lossy().contains("${"))?;
        let makes_it = |step: &&GitStep| step.action == GitAction::Init && folder.starts_with(&step.folder);
        let new = steps[..index].iter().rfind(makes_it).filter(|step| !step.folder.join(".git").exists());
        let top = match (new, git_dir) {
            (Some(step), _) => dunce::canonicalize(&step.folder).unwrap_or_else(|_| step.folder.clone()),
            (_, Some(_)) => dunce::canonicalize(folder).ok()?,
            _ => top_of(folder)?,
        };
        Some(Self { folder: folder.into(), top, git_dir: git_dir.clone(), is_new: new.is_some() })
    }

    fn changes(&self, steps: &[GitStep], index: usize, known: &Known, budget: &Budget) -> Answer<(Vec<Change>, bool)> {
        let mut git = Git { folder: self.folder.clone(), options: Vec::new(), budget };
        // An empty repository in a scratch folder stands in for one that is yet to be made.
        let scratch =
            (self.is_new && self.folder.exists()).then(tempfile::tempdir).transpose().map_err(|_| Failure::Refused)?;
        if let Some(scratch) = &scratch {
            git.text(&["init", "--quiet", "--bare", "--template=", &scratch.path().to_string_lossy()])?;
        }
        if let Some(git_dir) = scratch.as_ref().map(|it| it.path()).or(self.git_dir.as_deref()) {
            git.options.extend(["--git-dir".into(), git_dir.into(), "--work-tree".into(), self.top.clone().into()]);
        }
        let is_here = |step: &&GitStep| step.folder.starts_with(&self.folder) || self.folder.starts_with(&step.folder);
        let earlier: Vec<_> = steps[..index].iter().filter(is_here).map(|step| &step.action).collect();
        let mut remotes = vec!["*".to_owned()];
        let (mut changes, is_foreign) = match &steps[index].action {
            GitAction::Stage(selection) => {
                let unstaged =
                    replaced(steps[index + 1..].iter().take_while(|step| !has_changeset(&step.action)), &self.folder);
                let files = staging::selected(&mut git, &self.top, selection, &unstaged)?;
                (vec![Change::new(Holder::WorkTree, String::new(), files)], false)
            }
            GitAction::Commit(commit) => {
                let unstaged = replaced(steps[..index].iter(), &self.folder);
                let files =
                    if commit.is_partial || self.is_new { Vec::new() } else { staging::in_index(&git, &unstaged)? };
                (vec![Change::new(Holder::Index, commit.message.join("\n"), files)], false)
            }
            GitAction::Push(push) if !self.is_new => history::pushed(&git, push, &earlier, &mut remotes)?,
            _ => (Vec::new(), false),
        };
        changes.iter_mut().try_for_each(|change| secrets::find(&git, change, known, &remotes))?;
        Ok((changes, is_foreign))
    }
}

/// Pathspecs that exclude what `steps` unstage in `folder`, and what they stage anew, which is judged at that step.
fn replaced<'s>(steps: impl Iterator<Item = &'s GitStep>, folder: &Path) -> Vec<String> {
    let mut exclusions = Vec::new();
    for step in steps.filter(|step| step.folder == folder) {
        let (GitAction::Unstage(pathspecs) | GitAction::Stage(Selection { pathspecs, .. })) = &step.action else {
            continue;
        };
        // A magic pathspec such as `:!docs` cannot simply be negated, so nothing is excluded for that step.
        if !pathspecs.iter().any(|pathspec| pathspec.starts_with(':')) {
            exclusions.extend(pathspecs.is_empty().then(|| ":(top,exclude)*".into()));
            exclusions.extend(pathspecs.iter().map(|pathspec| format!(":(exclude){pathspec}")));
        }
    }
    exclusions
}
