//! Records the git steps of a command line, such as `add`, `commit` and `push`. `crate::git` finds what they contain.

use super::programs::Invocation;
use super::roles::Role;
use super::state::{STEP, Shell};
use super::value::{Source, UNKNOWN, Value};
use super::{Action, Feed, FileUse};
use std::path::PathBuf;

/// One thing that git is told to do.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GitStep {
    /// Where git runs.
    pub folder: PathBuf,
    /// The repository, if it is not the one around that folder.
    pub git_dir: Option<PathBuf>,
    /// What it does.
    pub action: GitAction,
}

/// What git does in one step.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum GitAction {
    /// Makes a repository of the folder.
    Init,
    /// Puts changes into the index.
    Stage(Selection),
    /// Takes these pathspecs out of the index; all of it if there are none.
    Unstage(Vec<String>),
    /// Makes a commit.
    Commit(Commit),
    /// Makes a tag or a note with these texts.
    Annotate(Vec<String>),
    /// Moves `HEAD` to this revision.
    Switch(String),
    /// Brings these revisions onto the branch, with their history.
    Merge(Vec<String>),
    /// Brings these commits onto the branch, without their history.
    Pick(Vec<String>),
    /// Sends commits.
    Push(Push),
}

/// The files that are staged.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Selection {
    /// git's pathspecs; none for the whole checkout.
    pub pathspecs: Vec<String>,
    /// Whether files that git does not track yet are taken.
    pub has_untracked: bool,
    /// Whether ignored ones are too.
    pub has_ignored: bool,
    /// Whether the line first replaces or removes a `.gitignore`, so that what git ignores now says nothing.
    pub drops_ignores: bool,
    /// The files that earlier commands on the line write, each with as much of its text as is known.
    pub written: Vec<(PathBuf, String)>,
}

/// A commit that is yet to be made.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Commit {
    /// The literal texts of its message.
    pub message: Vec<String>,
    /// Whether it takes only the paths that it names, and not what is in the index.
    pub is_partial: bool,
}

/// What a push names.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Push {
    /// The remote's name or address; none for the usual one.
    pub remote: Option<String>,
    /// The refspecs; none for the usual ones.
    pub refspecs: Vec<String>,
    /// Whether all branches go.
    pub has_branches: bool,
    /// Whether all tags go.
    pub has_tags: bool,
    /// Whether the tags on the pushed commits go.
    pub follows_tags: bool,
    /// Which of the line's remote commands it is.
    pub index: usize,
}

impl Shell {
    /// Adds the steps of `call`, if it is a git command. `message` is what it reads from files and from its input.
    pub fn note_git(&mut self, call: &Invocation, message: [&Value; 2]) {
        let has = |flags: &[&str]| flags.iter().any(|flag| call.has_flag(flag));
        let texts = |roles| Vec::from_iter(call.all(roles).map(|value| value.text.clone()));
        let command = match call.name.as_str() {
            "git/subtree/push" => "subtree-push",
            "gh/repo/create" if has(&["--push"]) => "create-remote",
            name => name.strip_prefix("git/").unwrap_or_default(),
        };
        let is_dry = has(&["--dry-run", "--help", "-h"]) || has(&["-n"]) && ["add", "push"].contains(&command);
        if command.is_empty() || is_dry {
            return;
        }
        call.all(&[Role::Body]).chain(message).for_each(|value| self.note_committed(value));
        let message = || call.all(&[Role::Body]).chain(message).flat_map(Value::literals).map(str::to_owned).collect();
        let operands = texts(&[Role::Revision, Role::Search, Role::Change, Role::Ref]);
        let revisions =
            Vec::from_iter(operands.iter().map(|name| if name == "-" { "@{-1}".into() } else { name.clone() }));
        let mut folder = self.scope.cwd.clone();
        let actions = match command {
            "init" => {
                folder = operands.first().map_or(folder, |name| self.path(name));
                vec![GitAction::Init]
            }
            "add" | "stage" | "update-index" => {
                let is_whole = has(&["-A", "--all", "-u", "--update", "-p", "--pathspec-from-file", "--stdin"]);
                let is_changed = |source: &Source| matches!(source, Source::Output(it) if it.program == "git diff");
                let are_tracked =
                    has(&["--renormalize"]) || call.all(&[Role::Revision]).any(|it| it.sources.iter().any(is_changed));
                let has_ignored = has(&["-f", "--force"]) || command == "update-index";
                let has_untracked =
                    !are_tracked && !has(&["-u", "--update", "-p"]) && (command != "update-index" || has(&["--add"]));
                let is_given = is_whole || !operands.is_empty();
                let selection = Selection { has_untracked, has_ignored, ..self.selection(operands) };
                Vec::from_iter(is_given.then_some(GitAction::Stage(selection)))
            }
            "commit" => {
                let is_partial = !operands.is_empty() && !has(&["-i", "--include"]);
                let stages = has(&["-a", "--all", "--pathspec-from-file"]) || !operands.is_empty();
                let stage = stages.then(|| GitAction::Stage(self.selection(operands)));
                stage.into_iter().chain([GitAction::Commit(Commit { message: message(), is_partial })]).collect()
            }
            "merge" | "rebase" | "cherry-pick" | "revert" if has(&["--continue"]) => {
                vec![GitAction::Commit(Commit::default())]
            }
            "reset" if has(&["--hard"]) => vec![GitAction::Unstage(Vec::new()), GitAction::Merge(revisions)],
            "tag" | "notes" => vec![GitAction::Annotate(message())],
            "reset" if !has(&["--soft", "-p", "--patch"]) => {
                vec![GitAction::Unstage(operands.into_iter().filter(|operand| operand != "HEAD").collect())]
            }
            "restore" | "rm" if has(&["-S", "--staged", "--cached"]) && !operands.is_empty() => {
                vec![GitAction::Unstage(operands)]
            }
            "checkout" | "switch" if operands.len() == 1 => revisions.into_iter().map(GitAction::Switch).collect(),
            "merge" | "rebase" => vec![GitAction::Merge(revisions), GitAction::Annotate(message())],
            "cherry-pick" => vec![GitAction::Pick(operands)],
            "push" | "send-pack" if has(&["-d", "--delete"]) => vec![],
            "push" | "send-pack" | "subtree-push" | "create-remote" => {
                let remote = match call.all(&[Role::Repository]).next() {
                    _ if command == "create-remote" => Some("(new)".into()),
                    Some(name) => Some(self.address_of_remote(&name.text).to_owned()),
                    None => Some(self.address_of_remote("origin").to_owned()).filter(|address| address != "origin"),
                };
                // An earlier command may have made a tag, most likely on `HEAD`, as in `npm version patch`.
                let has_head = command == "subtree-push" || has(&["--tags"]) && self.may_have_built;
                vec![GitAction::Push(Push {
                    remote,
                    refspecs: operands.into_iter().chain(has_head.then(|| "HEAD".into())).collect(),
                    has_branches: has(&["--all", "--branches", "--mirror"]),
                    has_tags: has(&["--tags", "--mirror"]),
                    follows_tags: has(&["--follow-tags"]),
                    index: self.script.remotes.len(),
                })]
            }
            _ => vec![],
        };
        let variable = |name| Some(self.scope.variables.get(name)?.first()?.text.clone());
        let place = |role, name| texts(role).pop().or_else(|| variable(name)).map(|path| self.path(&path));
        let (git_dir, work_tree) = (place(&[Role::GitDir], "GIT_DIR"), place(&[Role::WorkTree], "GIT_WORK_TREE"));
        let folder = work_tree.filter(|tree| !folder.starts_with(tree)).unwrap_or(folder);
        let step = |action| GitStep { folder: folder.clone(), git_dir: git_dir.clone(), action };
        self.script.git.extend(actions.into_iter().map(step));
    }

    /// The address that the line has given the remote `name`, or else that name.
    pub fn address_of_remote<'a>(&'a self, name: &'a str) -> &'a str {
        self.scope.variables.get(&format!("remote {name}")).map_or(name, |url| &url[0].text)
    }

    /// Keeps the credentials in `value` for a push later on the line, since git cannot be asked about them yet.
    fn note_committed(&mut self, value: &Value) {
        let is_secret = |source: &&Source| match source {
            Source::Output(output) => output.is_credential,
            _ => matches!(source, Source::Feed(Feed::Environment)),
        };
        self.committed.sources.extend(value.sources.iter().filter(is_secret).cloned());
    }

    fn selection(&mut self, mut pathspecs: Vec<String>) -> Selection {
        // A pathspec such as `"$FILE"` could name anything, so the whole checkout is selected.
        if pathspecs.iter().any(|pathspec| pathspec.contains("${")) {
            pathspecs.clear();
        }
        let size = self.contents.values().map(|content| content.weight() + STEP).sum();
        let is_affordable = self.spend(size);
        let files = self.contents.iter().filter(|(path, _)| is_affordable && !path.starts_with("/dev"));
        let text = |content: &Value| Vec::from_iter(content.literals()).join("\n");
        let mut written: Vec<_> = files.map(|(path, content)| (path.clone(), text(content))).collect();
        written.sort();
        let is_replaced = |file: &&FileUse| {
            let is_kept = |content: &Value| content.sources.contains(&Source::Feed(Feed::File(file.path.clone())));
            file.action == Action::Delete || self.contents.get(&file.path).is_some_and(|content| !is_kept(content))
        };
        let lists = self
            .script
            .files
            .iter()
            .filter(|file| file.path.ends_with(".gitignore") && self.disk().is_file(&file.path));
        let drops_ignores = Vec::from_iter(lists).iter().any(is_replaced);
        let contents: Vec<_> = self.contents.values().filter(|_| is_affordable).cloned().collect();
        contents.iter().for_each(|content| self.note_committed(content));
        Selection { pathspecs, drops_ignores, written, ..Selection::default() }
    }

    /// What `git ls-files` hands to a later command. Only the protected names in it matter.
    pub fn tracked_names(&mut self, call: &Invocation) -> Value {
        let pathspecs = Vec::from_iter(call.all(&[Role::Ref]).map(|pathspec| pathspec.text.as_str()));
        let mut names = self.disk().tracked_files(&self.scope.cwd, &pathspecs);
        names.retain(|name| (self.surroundings.protects_name)(name.rsplit('/').next().unwrap_or(name)));
        names.push(UNKNOWN.into());
        let sources = [Source::Local, Source::Swept].into();
        Value { text: names.join("\n") + "\n", sources }
    }
}
