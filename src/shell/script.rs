//! What a command line was found to do.

use super::git::GitStep;
use super::output::Output;
use super::tampering::Tampering;
use crate::text::urls;
use std::path::PathBuf;

/// What a command line does to files, and where it reaches.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Script {
    /// The files and folders that it uses.
    pub files: Vec<FileUse>,
    /// Its commands that can leave the machine.
    pub remotes: Vec<Remote>,
    /// The literal text that it writes into files.
    pub stored: Vec<Stored>,
    /// Its git steps, in order.
    pub git: Vec<GitStep>,
    /// Where a persistent shell is afterwards.
    pub cwd: PathBuf,
    /// Whether anything but the remote commands, and mere filters of their output, adds to what is printed.
    pub has_local_output: bool,
    /// Whether it runs a program whose output may be more than the content of its `files`.
    pub has_program_output: bool,
    /// Whether it runs a program that does more than list or count the names of variables.
    pub may_test_values: bool,
    /// Whether it prints what a password store or a token command gives it.
    pub prints_credential: bool,
    /// The variables whose values it prints, of those that it does not set itself.
    pub printed_variables: Vec<String>,
    /// Whether it also prints what a file or another program gives it.
    pub prints_more: bool,
    /// Whether it runs `cofferdam allow`, which is for the user alone.
    pub loosens_guard: bool,
    /// The gravest change that it makes to how the guard is set up, besides those to its `files`.
    pub tampering: Option<Tampering>,
}

/// One use of a file or folder.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileUse {
    /// The path after quoting, variables and globs.
    pub written: String,
    /// The absolute path, with links kept.
    pub path: PathBuf,
    /// What is done to it.
    pub action: Action,
}

/// What a command does to a path.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Action {
    /// Uses it without showing it, or searches it as part of a whole tree.
    Load,
    /// Searches it along with everything else that a broad pattern such as `*` matches.
    Sweep,
    /// Shows, copies or links to it.
    Read,
    /// Shows or counts only what stands before the `=` on each line.
    ListNames {
        /// The words that are looked for anywhere in a line, which would test a value unless they are names.
        sought: Vec<String>,
    },
    /// Copies it, or links to it, under the same name.
    Duplicate {
        /// The new path.
        to: PathBuf,
    },
    /// Sets one variable in it, with `cofferdam env set`.
    SetVariable,
    /// Changes it, or creates it.
    Write,
    /// Creates it, only if it is missing.
    Create,
    /// Removes it, and everything below it.
    Delete,
    /// Copies, moves, links to or packs a folder, so that its files get other paths.
    Carry {
        /// The folder's new path; none in an archive.
        to: Option<PathBuf>,
        /// Patterns for what is left out.
        except: Vec<String>,
    },
    /// Sends it, and everything below it, off the machine.
    Send {
        /// Patterns for what is left out.
        except: Vec<String>,
    },
}

/// One command that can leave the machine.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Remote {
    /// Such as `curl`, `gh`, `git push`, `ssh` or `aws`.
    pub program: String,
    /// A host in lower case; `github.com/owner/repo` for a named repository; `repo:<folder>` for the checkout's own;
    /// else the program's name.
    pub party: String,
    /// Each URL or bare host that it is given.
    pub urls: Vec<String>,
    /// All literal text that reaches it: its words, heredocs, and what is echoed into it.
    pub text: Vec<String>,
    /// The local files and folders that it sends by name.
    pub sent: Vec<PathBuf>,
    /// What reaches it by expansion or pipe.
    pub feeds: Vec<Feed>,
    /// The programs whose output reaches it, and is worth a question.
    pub outputs: Vec<Output>,
    /// Whether it sends content, rather than only fetching.
    pub publishes: bool,
}

impl Remote {
    /// Whether anybody could run it and get the same: a plain download from the open web, with no login.
    pub fn is_public_fetch(&self) -> bool {
        let is_login = |word: &String| {
            let word = word.to_lowercase();
            ["-u", "-b", "-n", "-e", "--cert"].contains(&&*word)
                || ["--user=", "auth", "cookie", "netrc", "token", "key"]
                    .iter()
                    .any(|hint| word.contains(hint) && !word.contains("://"))
                || word == "--user"
        };
        matches!(&*self.program, "curl" | "wget" | "http" | "https" | "xh")
            && !self.publishes
            && self.feeds.is_empty()
            && self.outputs.is_empty()
            && !self.urls.is_empty()
            && !self.urls.iter().any(|url| urls::is_private_address(url))
            && !self.text.iter().any(is_login)
    }
}

/// Local data that reaches a command without being written in the line.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Feed {
    /// The value of a variable that the line does not set.
    Variable(String),
    /// All the variables.
    Environment,
    /// A file's content.
    File(PathBuf),
}

/// Literal text that is written into a file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Stored {
    /// The absolute path, with links kept.
    pub path: PathBuf,
    /// The text.
    pub text: String,
}
