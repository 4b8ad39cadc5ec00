//! The state of the imagined shell, and the limits on its work.

use super::disk::{Disk, FakeDisk};
use super::syntax::{self, List};
use super::value::Value;
use super::{Action, MAX_NESTING, Script};
use crate::{Error, Result};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

/// The cost of one command or folder entry, where a byte of text costs 1.
pub const STEP: usize = 128;
/// Loops, braces and variables multiply each other, so all the work for one line comes out of one budget.
const BUDGET: usize = 500_000 * STEP;

/// Each `if …; then flags="$flags -x"; fi` doubles what a variable may be, so only the latest so many are kept.
pub const MAX_ALTERNATIVES: usize = 16;

/// The machine that a command is imagined to run on. By default it has no files.
#[derive(Clone)]
pub struct Surroundings {
    /// Its files and environment.
    pub disk: Arc<dyn Disk>,
    /// Whether a file's name alone protects it, so that a glob such as `*.pem` is aimed at protected files.
    pub protects_name: fn(&str) -> bool,
    /// The variables that the host sets for the shell, beyond this process's own.
    pub variables: Vec<(String, String)>,
}

impl Default for Surroundings {
    fn default() -> Self {
        Self { disk: Arc::new(FakeDisk::default()), protects_name: |_| false, variables: Vec::new() }
    }
}

/// What a subshell copies.
#[derive(Clone, Default)]
pub struct Scope {
    pub cwd: PathBuf,
    /// The folders that `cd` has left.
    pub earlier: Vec<PathBuf>,
    /// Where the shell still is if a `cd` into a missing folder failed.
    pub stayed: Option<PathBuf>,
    /// An array has several values, and so has a variable that branches set differently.
    pub variables: HashMap<String, Rc<[Value]>>,
    pub globs_hidden: bool,
}

#[derive(Default)]
pub struct Shell {
    pub surroundings: Surroundings,
    pub script: Script,
    pub scope: Scope,
    pub functions: HashMap<String, Rc<List>>,
    /// What the line has put into files so far.
    pub contents: HashMap<PathBuf, Value>,
    pub used: HashSet<(PathBuf, Action)>,
    /// The path that the last command tested for, and whether it succeeds if that exists.
    pub tested: Option<(PathBuf, bool)>,
    /// A path that must be missing for this command to run.
    pub missing: Option<PathBuf>,
    /// The file that this command's input is redirected from.
    pub input_file: Option<PathBuf>,
    /// The variable that `read` last set.
    pub last_read: Option<String>,
    /// Whether this command's output becomes words.
    pub is_captured: bool,
    /// Whether a later stage takes file names from this one.
    pub lists_names: bool,
    /// Set while the commands print only the names in a file: the words that they look for anywhere in a line.
    pub sought_names: Option<Vec<String>>,
    /// Whether files that are read only fill the environment.
    pub is_loading: bool,
    /// What is being written to a `>(…)`.
    pub written: Value,
    pub in_branch: bool,
    /// The credentials that the line may have put into a commit.
    pub committed: Value,
    /// Whether an earlier command may have made files that are not known.
    pub may_have_built: bool,
    depth: usize,
    spent: usize,
    is_too_deep: bool,
}

impl Shell {
    pub fn new(cwd: &Path, surroundings: &Surroundings) -> Self {
        let variables = surroundings.variables.iter().map(|(name, value)| (name.clone(), [Value::new(value)].into()));
        let scope = Scope { cwd: cwd.to_owned(), variables: variables.collect(), ..Scope::default() };
        Self { scope, surroundings: surroundings.clone(), ..Self::default() }
    }

    pub fn disk(&self) -> &dyn Disk {
        &*self.surroundings.disk
    }

    /// Whether the glob `pattern` is broad, like `*.json` or `*test*`, and not aimed at protected files, like `*.env`.
    pub fn is_broad(&self, pattern: &str) -> bool {
        let name = pattern.rsplit('/').next().unwrap_or(pattern);
        let stem = name.trim_matches('*');
        name.starts_with('*')
            && !stem.contains(['?', '['])
            && !stem.contains("env")
            && !(self.surroundings.protects_name)(stem)
    }

    pub fn finish(self) -> Result<Script> {
        let problem = match (self.is_too_deep, self.spent > BUDGET) {
            (true, _) => format!("the command nests more than {MAX_NESTING} deep; split it into simpler ones"),
            (_, true) => "the command's loops, braces and globs expand too far; split it into smaller ones".into(),
            _ => return Ok(Script { cwd: self.scope.cwd, ..self.script }),
        };
        Err(Error::Limit(problem))
    }

    /// Takes `cost` out of the budget. Returns whether to go on.
    pub fn spend(&mut self, cost: usize) -> bool {
        self.spent = self.spent.saturating_add(cost);
        !self.is_exhausted()
    }

    pub fn is_exhausted(&self) -> bool {
        self.spent > BUDGET || self.is_too_deep
    }

    pub fn afford(&mut self, value: &Value) -> bool {
        self.spend(value.weight())
    }

    /// Runs `run` one level down, unless that is past a limit.
    pub fn nested(&mut self, run: impl FnOnce(&mut Self) -> Value) -> Value {
        self.is_too_deep |= self.depth >= MAX_NESTING;
        if !self.spend(STEP) {
            return Value::default();
        }
        self.depth += 1;
        let output = run(self);
        self.depth -= 1;
        output
    }

    /// Runs `run`, and undoes what it does to the folder and the variables.
    pub fn subshell(&mut self, run: impl FnOnce(&mut Self) -> Value) -> Value {
        self.spend(32 * (self.scope.variables.len() + self.scope.earlier.len()));
        let scope = self.scope.clone();
        let output = run(self);
        self.scope = scope;
        output
    }

    pub fn set(&mut self, name: &str, mut values: Vec<Value>) {
        if let Some(earlier) = self.scope.variables.get(name).filter(|_| self.in_branch) {
            let others = earlier.iter().filter(|old| values.last().is_none_or(|new| new.text != old.text));
            values.extend(others.take(MAX_ALTERNATIVES.saturating_sub(values.len())).cloned().collect::<Vec<_>>());
        }
        self.spend(values.iter().map(Value::weight).sum());
        self.scope.variables.insert(name.to_owned(), values.into());
    }

    /// Runs the command line `source`.
    pub fn line(&mut self, source: &str, input: &Value) -> Value {
        let list = self.spend(8 * source.len()).then(|| syntax::parse(source, self.depth));
        self.is_too_deep |= matches!(list, Some(None));
        self.list(&list.flatten().unwrap_or_default(), input)
    }
}
