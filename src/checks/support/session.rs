//! What one agent session's earlier calls left behind, and the change that a call makes to that if it runs.

use super::browser::Browser;
use super::overlap::Overlaps;
use super::typed::Typed;
use crate::ledger::{Ledger, Party};
use crate::scrub;
use crate::settings::Approval;
use crate::text::path::absolute;
use crate::tools::{Call, Plan, Role, Trait, named_paths};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const MAX_OWN_SECRETS: usize = 4096;
const MAX_DRAFTS: usize = 16;
/// The length of the longest comment that code hosts take.
const MAX_DRAFT: usize = 64 << 10;
const MAX_SHELL_FOLDERS: usize = 8;

/// What checks know of one agent session.
#[derive(Default, Clone)]
pub struct Session {
    /// What the user has agreed to.
    pub approved: HashSet<Approval>,
    /// What the user has typed.
    pub(in crate::checks) typed: Arc<Typed>,
    /// Each server's browser.
    pub browsers: HashMap<String, Browser>,
    /// Keyed hashes of the secrets that the agent has written into files itself, such as a test's fake token.
    pub own_secrets: Arc<HashSet<u64>>,
    /// The confidential terms that results have held, each with the party that it came from and may go back to.
    pub terms_seen: HashSet<(String, Party)>,
    /// The short files that the agent wrote last, each with its text.
    drafts: Vec<(PathBuf, Arc<str>)>,
    /// Where its shell is, if that shell stays where `cd` left it and has moved. There are several folders while it is
    /// not known whether a `cd` ran, and the first is the last certain one.
    pub(in crate::checks) shell_folders: Vec<PathBuf>,
    pub(in crate::checks) overlaps: Overlaps,
}

impl Session {
    /// Forgets the last `count` prompts.
    pub fn retract_prompts(&mut self, count: usize, ledger: &Ledger) {
        self.typed = self.typed.without_last(count, ledger).into();
    }

    /// Notes what the user typed.
    pub fn note_prompt(&mut self, prompt: &str, ledger: &Ledger) {
        Arc::make_mut(&mut self.typed).add(prompt, ledger);
    }

    /// The text that the agent lately wrote as the whole of `file`.
    pub fn draft(&self, file: &Path) -> Option<&str> {
        self.drafts.iter().rfind(|(path, _)| path == file).map(|(_, text)| &**text)
    }
}

/// What a call does to its session. Judging only works this out; nothing changes until one of its methods is called.
#[derive(Default)]
pub struct Change {
    pub(in crate::checks) overlaps: Overlaps,
    /// Where the shell may be before the call, and after it.
    folders_before: Vec<PathBuf>,
    folders_after: Vec<PathBuf>,
    /// Whether the shell ends where each call starts anyway.
    returns_to_base: bool,
    draft: Option<(PathBuf, Arc<str>)>,
    own_secrets: Vec<u64>,
    /// The dotenv file that this call of `sg_set` may change, and the arguments that it was judged with.
    pub dotenv_change: Option<(PathBuf, serde_json::Value)>,
}

impl Change {
    /// Notes what `call` writes into files: the secrets in that, and the text itself if it is all of a short file.
    pub(in crate::checks) fn set_written(&mut self, plan: &Plan, call: &Call, ledger: &Ledger) {
        let writes_file = plan.tool.is(Trait::WritesFile) && !plan.is_remote_tool;
        let mut texts: Vec<_> =
            plan.script.iter().flat_map(|script| &script.stored).map(|it| it.text.as_str()).collect();
        if writes_file {
            call.args.each_string("", &mut |_, text| texts.push(&text.value));
        }
        for text in texts.into_iter().map(str::as_bytes) {
            self.own_secrets.extend(scrub::find(text).into_iter().map(|found| ledger.hash(&text[found.range])));
        }
        if writes_file
            && let Some(text) = plan.tool.str(call.args, Role::Content).filter(|text| text.len() <= MAX_DRAFT)
            && let [path] = &named_paths(&plan.tool, call.args)[..]
        {
            self.draft = Some((absolute(&path.written, &plan.bases[0]), text.into()));
        }
    }

    /// Notes that the shell goes from each folder in `moves` to the one beside it. Each call starts in `base`.
    pub(in crate::checks) fn set_moves(&mut self, moves: Vec<(PathBuf, PathBuf)>, base: &Path) {
        self.returns_to_base = moves.iter().all(|(_, after)| after == base);
        (self.folders_before, self.folders_after) = moves.into_iter().unzip();
    }

    /// The call has been let go. Until [`move_shell`](Self::move_shell), the shell may be in its old folder or its new.
    pub fn start(&mut self, session: &mut Session) {
        session.overlaps.update(std::mem::take(&mut self.overlaps));
        if !self.own_secrets.is_empty() && session.own_secrets.len() < MAX_OWN_SECRETS {
            Arc::make_mut(&mut session.own_secrets).extend(&self.own_secrets);
        }
        session.drafts.extend(self.draft.take());
        session.drafts.drain(..session.drafts.len().saturating_sub(MAX_DRAFTS));
        self.add_possible(session);
    }

    /// The call may have run. Adds what it would leave behind, and forgets nothing.
    pub fn add_possible(&self, session: &mut Session) {
        if self.folders_before != self.folders_after {
            add_folders(session, self.folders_before.iter().chain(&self.folders_after));
        }
    }

    /// The call has run, or surely will, so the shell is no longer in its old folder.
    pub fn move_shell(&self, session: &mut Session) {
        if !self.folders_after.is_empty() {
            session.shell_folders.clear();
            add_folders(session, self.folders_after.iter().filter(|_| !self.returns_to_base));
        }
    }
}

fn add_folders<'f>(session: &mut Session, folders: impl Iterator<Item = &'f PathBuf>) {
    for folder in folders {
        if !session.shell_folders.contains(folder) {
            session.shell_folders.push(folder.clone());
        }
        if session.shell_folders.len() > MAX_SHELL_FOLDERS {
            session.shell_folders.remove(1);
        }
    }
}
