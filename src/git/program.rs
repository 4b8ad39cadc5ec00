//! Runs git so that a repository's configuration cannot run a program, and within limits of size and time.

use std::cell::Cell;
use std::ffi::OsString;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use zeroize::Zeroizing;

/// How many bytes of changes are read for one call, and for how long.
const MAX_BYTES: usize = 64 << 20;
const MAX_TIME: Duration = Duration::from_secs(20);

const SETTINGS: [&str; 5] = [
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "core.quotePath=false",
    "grep.fullName=false",
    "grep.fallbackToNoIndex=false",
];
/// Variables set for git. Without them a partial clone fetches missing objects, through a program that it configures.
const VARIABLES: [(&str, &str); 3] =
    [("GIT_ALLOW_PROTOCOL", "none"), ("GIT_NO_LAZY_FETCH", "1"), ("GIT_OPTIONAL_LOCKS", "0")];
/// Variables removed for git. The guard inherits them if a git hook started it, and they describe that hook's run.
const FOREIGN_VARIABLES: [&str; 4] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_DIFF_OPTS"];

/// Why git gave no answer. Each is worded to follow "because".
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    #[error("git could not be started")]
    Missing,
    #[error("git could not read the repository")]
    Refused,
    #[error("it is more than {} MiB of changes", MAX_BYTES >> 20)]
    TooLarge,
    #[error("git took more than {} seconds", MAX_TIME.as_secs())]
    TooSlow,
}

pub type Answer<T> = Result<T, Failure>;

/// `answer`, or an empty one if git exited with an error, which is how `git grep` reports that nothing matched.
pub fn or_nothing<T: Default>(answer: Answer<T>) -> Answer<T> {
    if matches!(answer, Err(Failure::Refused)) { Ok(T::default()) } else { answer }
}

/// What is left of the limits for one call.
pub struct Budget {
    bytes: Cell<usize>,
    deadline: Instant,
}

impl Default for Budget {
    fn default() -> Self {
        Self { bytes: MAX_BYTES.into(), deadline: Instant::now() + MAX_TIME }
    }
}

impl Budget {
    pub fn spend(&self, bytes: usize) -> Answer<()> {
        self.bytes.set(self.bytes.get().checked_sub(bytes).ok_or(Failure::TooLarge)?);
        if Instant::now() < self.deadline { Ok(()) } else { Err(Failure::TooSlow) }
    }
}

/// git, in one folder.
pub struct Git<'b> {
    pub(super) folder: PathBuf,
    /// The options before the subcommand.
    pub(super) options: Vec<OsString>,
    pub(super) budget: &'b Budget,
}

impl Git<'_> {
    /// What git prints for `words` in `folder`, if it succeeds. The command must not read the work tree's changes.
    pub fn ask(folder: &Path, words: &[&str]) -> Option<String> {
        let git = Git { folder: folder.into(), options: Vec::new(), budget: &Budget::default() };
        top_of(folder).and_then(|_| git.text(words).ok())
    }

    /// The repository's settings, in order.
    pub(super) fn settings(&self) -> Answer<Vec<(String, String)>> {
        let listed = self.text(&["config", "--list", "-z"])?;
        let pairs = listed.split_terminator('\0').map(|entry| entry.split_once('\n').unwrap_or((entry, "true")));
        Ok(pairs.map(|(name, value)| (name.into(), value.into())).collect())
    }

    /// Switches off the filters, which git would run on a file in the work tree to compare it.
    pub(super) fn disable_filters(&mut self) -> Answer<()> {
        for (name, _) in self.settings()?.into_iter().filter(|(name, _)| name.starts_with("filter.")) {
            // `-c` would cut such a name short, and leave the filter on.
            if name.contains(['=', char::REPLACEMENT_CHARACTER]) {
                return Err(Failure::Refused);
            }
            self.options.extend(["-c".into(), format!("{name}=").into()]);
        }
        Ok(())
    }

    pub(super) fn text(&self, words: &[&str]) -> Answer<String> {
        Ok(String::from_utf8_lossy(&self.run(words, b"")?).into_owned())
    }

    /// Whether `revision` names a commit.
    pub(super) fn has_commit(&self, revision: &str) -> bool {
        self.text(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")]).is_ok()
    }

    pub(super) fn run(&self, words: &[&str], input: &[u8]) -> Answer<Zeroizing<Vec<u8>>> {
        let mut command = Command::new("git");
        command.arg("-C").arg(&self.folder).args(["--no-pager", "--no-replace-objects"]).args(&self.options);
        command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).args(words).envs(VARIABLES);
        for name in FOREIGN_VARIABLES {
            command.env_remove(name);
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().map_err(|_| Failure::Missing)?;
        let (mut stdin, stdout) = child.stdin.take().zip(child.stdout.take()).ok_or(Failure::Missing)?;
        let (most, (sender, receiver)) = (self.budget.bytes.get() as u64 + 1, mpsc::channel());
        let output = std::thread::scope(|scope| {
            scope.spawn(move || {
                let mut output = Zeroizing::new(Vec::new());
                sender.send(stdout.take(most).read_to_end(&mut output).map(|_| output))
            });
            if !input.is_empty() {
                scope.spawn(move || stdin.write_all(input));
            } else {
                drop(stdin);
            }
            let output = receiver.recv_timeout(self.budget.deadline.saturating_duration_since(Instant::now()));
            let output = output.map_err(|_| Failure::TooSlow).and_then(|read| read.map_err(|_| Failure::Refused));
            let output = output.and_then(|it| self.budget.spend(it.len()).map(|()| it));
            if output.is_err() {
                // Killing git closes its pipes, which lets the threads of this scope end. It may have exited already.
                let _ = child.kill();
            }
            output
        });
        let status = child.wait();
        output.and_then(|it| if status.is_ok_and(|status| status.success()) { Ok(it) } else { Err(Failure::Refused) })
    }
}

/// The top folder of the checkout around `folder`.
pub fn top_of(folder: &Path) -> Option<PathBuf> {
    let folder = dunce::canonicalize(folder).ok()?;
    folder.ancestors().find(|folder| folder.join(".git").exists()).map(Into::into)
}
