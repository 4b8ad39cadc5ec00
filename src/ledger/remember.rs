//! Turns what the agent has seen into records.

use super::fold::fold;
use super::gutters::without_gutters;
use super::hash::{Key, Kind};
use super::winnow::Fingerprints;
use super::{Class, Ledger, Mentions, Origin, Record, entities, names};
use crate::canary::watermark;
use std::collections::HashSet;
use std::ops::Range;

/// A long text is processed in slices, so that memory stays small and the index is never locked for long.
const SLICE: usize = 128 << 10;
const OVERLAP: usize = 1024;
/// A shorter secret could be any word.
pub const MIN_SECRET: usize = 8;
/// A longer secret is remembered by its end, since its start may be a vendor's prefix.
const MAX_SECRET: usize = 24;

/// An odd number that spreads a word's bytes over the top bits of their product.
const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;

/// The parts of one tool result that the ledger remembers.
#[derive(Default)]
pub struct Content {
    /// Its text, in each form that the agent could copy it in.
    pub texts: Vec<String>,
    /// The secrets that were in it.
    pub secrets: Vec<zeroize::Zeroizing<String>>,
    /// The links that held those secrets, before and after masking, without the escapes of the text around them.
    pub links: Vec<zeroize::Zeroizing<String>>,
    /// The destinations and the personal data in it.
    pub mentions: Mentions,
}

/// The hashes of text that may be sent, whichever private source had it too.
#[derive(Default, Clone)]
pub struct Prints(pub(super) HashSet<Key>);

impl Content {
    /// The length of the text, without leading and trailing whitespace.
    pub fn length(&self) -> usize {
        self.texts.iter().map(|text| text.trim_ascii().len()).sum()
    }
}

/// Overlapping slices that cover `length` bytes.
pub fn slices(length: usize) -> impl Iterator<Item = Range<usize>> {
    (0..length.saturating_sub(OVERLAP).max(1))
        .step_by(SLICE)
        .map(move |start| start..length.min(start + SLICE + OVERLAP))
}

impl Ledger {
    /// A hash of `content` and its `origin`, by which a repeated result is recognised.
    pub fn digest(&self, content: &Content, origin: &Origin) -> u64 {
        let parts = content.texts.iter().chain(content.secrets.iter().map(|secret| &**secret));
        parts.fold(origin.party.0 ^ origin.class as u64 ^ (content.mentions.count() as u64) << 8, |all, part| {
            all.rotate_left(1) ^ self.hasher.whole(Kind::Digest, part.as_bytes())
        })
    }

    /// The records for `content`.
    pub fn records(&self, content: &Content, origin: &Origin, expires: u64) -> impl Iterator<Item = Record> {
        let slices = content.texts.iter().flat_map(|text| slices(text.len()).map(|slice| &text.as_bytes()[slice]));
        let (mut keys, hints): (Vec<_>, _) = content.secrets.iter().filter_map(|secret| self.secret(secret)).unzip();
        keys.extend(content.links.iter().map(|link| self.uncased(Kind::Entity, link.as_bytes())));
        let mut mentioned = without_repeats(self.keys_of_mentions(&content.mentions, origin.class));
        let parts = slices.map(move |slice| {
            let mut keys = self.keys(slice);
            keys.append(&mut mentioned);
            (origin.class, keys, Vec::new())
        });
        // Even a secret from a public page is that party's, and may go back only there.
        let parts = parts.chain([(Class::Private, keys, hints)]);
        parts.filter(|(_, keys, _)| !keys.is_empty()).map(move |(class, keys, hints)| {
            let is_named = !origin.source.is_empty();
            let sealed = is_named.then(|| self.hasher.seal(format!("{}\n{}", origin.source, origin.query).as_bytes()));
            let origin = Origin { class, ..origin.without_source() };
            Record { origin, sealed: sealed.unwrap_or_default(), expires, keys, hints }
        })
    }

    /// Adds the hashes of `text` to `prints`.
    pub fn add_prints(&self, text: &str, prints: &mut Prints) {
        prints.0.extend(slices(text.len()).flat_map(|slice| self.keys(&text.as_bytes()[slice])));
    }

    /// Like [`add_prints`](Self::add_prints) for a short `name`, which then is no excerpt, but still counts as an id.
    pub fn add_name(&self, name: &str, prints: &mut Prints) {
        let folded = fold(name.as_bytes());
        prints.0.extend(Fingerprints::of(&folded).keys(&folded, &self.hasher));
    }

    /// The hash by which a search reports `secret`.
    pub fn key_of_secret(&self, secret: &str) -> Option<u64> {
        self.secret(secret).map(|(key, _)| key)
    }

    fn keys(&self, text: &[u8]) -> Vec<Key> {
        let hasher = &self.hasher;
        let mut keys = Vec::with_capacity(text.len() / 5);
        // The agent may copy a listing with its line numbers or without them.
        let plain = without_gutters(text);
        for folded in [Some(text), plain.as_deref()].into_iter().flatten().map(fold) {
            keys.extend(Fingerprints::of(&folded).keys(&folded, hasher));
        }
        entities::each(text, |_, span| keys.push(self.uncased(Kind::Entity, &text[span])));
        // Code repeats its words, and comparing one costs less than hashing it.
        let mut recent: [&[u8]; 1024] = [&[]; _];
        for span in entities::long_words(text) {
            let word = &text[span.clone()];
            let end = word.last_chunk().map_or(0, |&end| u64::from_le_bytes(end)) ^ word.len() as u64;
            let place = (end.wrapping_mul(SPREAD) >> 54) as usize;
            if names::is_in_address(text, &span) {
                keys.push(self.uncased(Kind::Entity, word));
            } else if std::mem::replace(&mut recent[place], word) != word {
                keys.push(self.uncased(Kind::Word, word));
            }
        }
        entities::each_short_name(text, |name| {
            let place =
                (name.iter().fold(0, |all, &byte| all << 8 | u64::from(byte)).wrapping_mul(SPREAD) >> 54) as usize;
            if std::mem::replace(&mut recent[place], name) != name {
                keys.push(self.uncased(Kind::Word, name));
            }
        });
        keys.extend(names::listed_files(text).map(|name| self.uncased(Kind::Entity, name)));
        keys.extend(watermark::spans(text).map(|span| hasher.key(Kind::Watermark, &text[span])));
        without_repeats(keys)
    }

    pub(super) fn uncased(&self, kind: Kind, text: &[u8]) -> Key {
        let mut buffer = [0; 64];
        let Some(lower) = buffer.get_mut(..text.len()) else {
            return self.hasher.key(kind, &text.to_ascii_lowercase());
        };
        lower.iter_mut().zip(text).for_each(|(lower, byte)| *lower = byte.to_ascii_lowercase());
        self.hasher.key(kind, lower)
    }

    fn secret(&self, secret: &str) -> Option<(Key, (u16, u8))> {
        let folded = zeroize::Zeroizing::new(fold(secret.as_bytes()));
        let end = &folded[folded.len().saturating_sub(MAX_SECRET)..];
        Some((
            self.hasher.key(Kind::Secret, end),
            (self.hasher.hint(end.first_chunk::<MIN_SECRET>()?), end.len() as u8),
        ))
    }
}

/// Drops most duplicates, more cheaply than sorting would. The index ignores those that remain.
fn without_repeats(mut keys: Vec<Key>) -> Vec<Key> {
    let mut recent = vec![0; keys.len().next_power_of_two()];
    let mask = recent.len() - 1;
    keys.retain(|&key| std::mem::replace(&mut recent[key as usize & mask], key) != key);
    keys
}
