//! What the user has typed in a session, which is theirs to send.

use crate::ledger::{Ledger, Prints};
use crate::mentions;
use crate::text::tail;
use std::collections::HashSet;
use std::sync::Arc;
use zeroize::Zeroizing;

/// How much is kept. Past that, the older half is forgotten.
const MAX_TEXT: usize = 1 << 20;

/// The user's prompts.
#[derive(Default, Clone)]
pub struct Typed {
    text: Zeroizing<String>,
    /// Where each prompt starts in the text.
    starts: Vec<usize>,
    /// Their hashes, which the ledger's searches pass over.
    pub prints: Arc<Prints>,
    /// The destinations and the personal data in them, as mentions name those.
    pub names: HashSet<String>,
}

impl Typed {
    /// Adds one `prompt`.
    pub fn add(&mut self, prompt: &str, ledger: &Ledger) {
        let mut start = self.text.len();
        self.text.extend([prompt, "\n"]);
        if self.text.len() > MAX_TEXT {
            (*self, start) = (Self { text: tail(&self.text, MAX_TEXT / 2).to_owned().into(), ..Self::default() }, 0);
        }
        self.starts.push(start);
        mentions::in_text("", &self.text[start..], true, &mut |mention| _ = self.names.insert(mention.name));
        ledger.add_prints(&self.text[start..], Arc::make_mut(&mut self.prints));
    }

    /// The same without the last `count` prompts.
    pub fn without_last(&self, count: usize, ledger: &Ledger) -> Self {
        let mut kept = Self::default();
        for prompt in
            [&self.starts[..], &[self.text.len()]].concat().windows(2).take(self.starts.len().saturating_sub(count))
        {
            kept.add(&self.text[prompt[0]..prompt[1] - 1], ledger);
        }
        kept
    }

    /// Whether the user typed the number that a mention calls `name`.
    pub fn has_number(&self, name: &str) -> bool {
        self.names.contains(name) || self.names.contains(mentions::without_prefix(name)) || self.has(name)
    }

    /// Whether the user typed `name`, such as a password or a host, and not merely a longer one that holds it.
    pub fn has(&self, name: &str) -> bool {
        let is_joint = |character: char| ".-_".contains(character);
        self.text.match_indices(name).any(|(at, _)| {
            !self.text[..at].trim_end_matches(is_joint).ends_with(char::is_alphanumeric)
                && !self.text[at + name.len()..].trim_start_matches(is_joint).starts_with(char::is_alphanumeric)
        })
    }
}
