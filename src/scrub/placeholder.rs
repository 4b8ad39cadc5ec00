//! Writes `[redacted:<type>:<length>]` in place of each finding, and the line that explains it to the model.

use super::Finding;
use crate::text::{ByteSet, utf16_length};
use once_cell::sync::Lazy;
use regex::Regex;
use std::collections::{BTreeMap, HashSet};
use std::hash::{BuildHasher, Hash};
use std::ops::Range;

const OPENING: &str = "[redacted:";

/// Appends the placeholder for `secret`, which is UTF-8. Its length is in UTF-16 units, as JavaScript counts.
pub fn write_placeholder(output: &mut String, kind: &str, secret: &[u8]) {
    output.extend([OPENING, kind, ":", itoa::Buffer::new().format(utf16_length(secret)), "]"]);
}

/// The placeholder for `secret`.
pub fn placeholder(kind: &str, secret: &[u8]) -> String {
    let mut output = String::new();
    write_placeholder(&mut output, kind, secret);
    output
}

/// Drops generic findings that overlap an existing placeholder. `found` must be sorted by start offset.
pub(super) fn spare_placeholders(text: &[u8], found: &mut Vec<Finding>) {
    const INSIDE: ByteSet = ByteSet::ALNUM.with(b"-:");
    let mut placeholders = memchr::memmem::find_iter(text, OPENING)
        .map(|start| start..INSIDE.skip(text, start + 1) + 1)
        .filter(|place| matches!(text.get(place.end - 2..place.end), Some([b'0'..=b'9', b']'])))
        .peekable();
    found.retain(|finding| {
        while placeholders.next_if(|place| place.end <= finding.range.start).is_some() {}
        !finding.generic || placeholders.peek().is_none_or(|place| place.start >= finding.range.end)
    });
}

/// `text` with `findings` masked.
pub fn mask_bytes(text: &[u8], findings: &[Finding]) -> Vec<u8> {
    let mut output = Vec::with_capacity(text.len() + 16 * findings.len());
    let (mut copied, mut placeholder) = (0, String::new());
    for Finding { kind, range, .. } in findings {
        output.extend_from_slice(&text[copied..range.start]);
        placeholder.clear();
        write_placeholder(&mut placeholder, kind, &text[range.clone()]);
        output.extend_from_slice(placeholder.as_bytes());
        copied = range.end;
    }
    output.extend_from_slice(&text[copied..]);
    output
}

static PLACEHOLDER: Lazy<Regex> = Lazy::new(|| Regex::new(r"\[redacted:[a-z0-9-]+:[0-9]+\]").expect("it is valid"));

/// Where the placeholders in `text` are.
pub fn placeholders(text: &str) -> impl Iterator<Item = Range<usize>> {
    PLACEHOLDER.find_iter(text).map(|found| found.range())
}

/// `text` with its placeholders taken out.
pub fn without_placeholders(text: &str) -> std::borrow::Cow<'_, str> {
    PLACEHOLDER.replace_all(text, "")
}

/// How many secrets of each type were masked.
#[derive(Debug, Default, Clone, serde::Serialize)]
#[serde(transparent)]
pub struct Tally {
    counts: BTreeMap<&'static str, usize>,
    #[serde(skip)]
    hashes: HashSet<u64>,
}

impl Tally {
    /// Counts `secret`, unless it has been counted at the same `place`: many servers return one text twice.
    pub fn add(&mut self, kind: &'static str, secret: &[u8], place: impl Hash) {
        let hash = self.hashes.hasher().hash_one((secret, place));
        // A listing or a diff shows one key as many lines, of which only the first is counted.
        let is_later_line =
            kind == "private-key" && !secret.starts_with(b"-----BEGIN") && self.counts.contains_key(kind);
        if !is_later_line && self.hashes.insert(hash) {
            *self.counts.entry(kind).or_default() += 1;
        }
    }

    /// The line for the end of a masked result; `None` if nothing was masked. `are_handles` says that the guard
    /// restores a placeholder's value when a later call uses it.
    pub fn summary(&self, are_handles: bool) -> Option<String> {
        let total: usize = self.counts.values().sum();
        let kinds: Vec<String> = self.counts.iter().map(|(kind, count)| format!("{count} {kind}")).collect();
        let advice = match are_handles {
            true => {
                "Each [redacted:…] marker stands for its value: copy it whole into the call that needs it, or leave it \
                 in its place when you edit its file."
            }
            false => "The [redacted:…] markers are redactions, not the real content: never write them back.",
        };
        let plural = if total == 1 { "" } else { "s" };
        (total > 0).then(|| format!("[cofferdam masked {total} secret{plural} ({}). {advice}]", kinds.join(", ")))
    }
}
