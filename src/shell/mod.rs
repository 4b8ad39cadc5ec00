//! Reads a shell command line: which files it touches, and where it reaches.
//!
//! Nothing is run. The line is parsed and stepped through, with globs and `find` tried against a [`Disk`].
//!
//! ```
//! use cofferdam::shell::{Action, Language, Surroundings, read};
//! let line = "cd api && f=.env; cat \"$f\" | base64";
//! let script = read(line, Language::Posix, "/app".as_ref(), &Surroundings::default())?;
//! assert_eq!((script.files[0].path.as_path(), &script.files[0].action), ("/app/api/.env".as_ref(), &Action::Read));
//! # Ok::<(), cofferdam::Error>(())
//! ```
//!
//! What a script on disk or a compiled program does by itself is not seen, nor a name that is computed.

mod builtins;
mod calls;
mod code;
mod commands;
pub mod disk;
mod elsewhere;
mod expand;
mod files;
mod git;
mod glob;
mod invoke;
mod listing;
mod names_only;
mod output;
pub mod plain;
mod programs;
mod remote;
mod roles;
mod run;
mod script;
mod state;
mod statements;
mod syntax;
mod tampering;
#[cfg(test)]
mod tests;
mod tokens;
mod value;
mod windows;
mod words;

pub use disk::Disk;
pub use files::ELSEWHERE;
pub use git::{Commit, GitAction, GitStep, Push, Selection};
pub use glob::matcher;
pub use output::Output;
pub use remote::{is_url, repository_at};
pub use script::{Action, Feed, FileUse, Remote, Script, Stored};
pub use state::Surroundings;
pub use tampering::Tampering;

use crate::{Error, Result};
use state::Shell;
use std::path::Path;
use value::Value;

/// The longest command, in bytes: several times what a model writes in one turn.
pub const MAX_LENGTH: usize = 2 << 20;
/// How deep substitutions, compound statements and wrappers may nest. A stack overflow cannot be caught.
pub const MAX_NESTING: usize = 64;

/// What a command is written in.
#[derive(Clone, Copy)]
pub enum Language {
    /// bash and its kin.
    Posix,
    /// PowerShell or cmd, which are read as far as their plain forms go.
    Windows,
    /// An inline program in any language.
    Code,
    /// Input for a running program, which may be a shell or an interpreter. It is read as both.
    Unknown,
}

/// Reads `source` as it would run in the folder `cwd`.
pub fn read(source: &str, language: Language, cwd: &Path, surroundings: &Surroundings) -> Result<Script> {
    if source.len() > MAX_LENGTH {
        return Err(Error::Limit(format!(
            "the command is longer than {} MiB; split it into shorter ones",
            MAX_LENGTH >> 20
        )));
    }
    let mut shell = Shell::new(cwd, surroundings);
    let printed = match language {
        // A shell that is typed into drops zero bytes, and here they would split words.
        Language::Posix => shell.line(&source.replace('\0', ""), &Value::default()),
        Language::Windows => windows::run(&mut shell, source, &Value::default()),
        Language::Code => shell.code(&Value::new(source), false),
        Language::Unknown => {
            shell.code(&Value::new(source), false);
            shell.line(&source.replace('\0', ""), &Value::default())
        }
    };
    shell.note_printed(&printed);
    shell.script.has_local_output |= matches!(language, Language::Code);
    shell.finish()
}
