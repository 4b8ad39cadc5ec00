//! Finds remembered data in one outgoing text, forwards or reversed. The caller must undo any encodings first.

use super::entities::{self, Entity};
use super::fold::{fold, offsets, visible_length};
use super::hash::Kind;
use super::index::Seen;
use super::names;
use super::remember::{Prints, slices};
use super::winnow::{Fingerprints, GRAM};
use super::{Ledger, Origin, Party};
use crate::canary::watermark;
use crate::mentions::Personal;
use crate::text::block::set_bits;

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

/// This many characters of private text are a leak.
pub const MIN_EXCERPT: usize = 64;
const MIN_PASSAGE: usize = 100;
const FINGERPRINTS_PER_EXCERPT: usize = 6;
/// Copied stretches this close together count as one excerpt, as when a `>` or a bullet was added to each line.
const MAX_GAP: usize = 4;
/// How many fingerprints each stretch needs to be joined. Within a line, two long names side by side must not suffice.
const FINGERPRINTS_ACROSS_LINES: usize = 2;
const FINGERPRINTS_WITHIN_LINE: usize = 4;
/// Marks where text was left out, so that the two sides are not joined into one excerpt.
pub const BREAK: &str = "\n¶\n";
/// How much text around a lone id or path, such as quotes and a key, may also match without making an excerpt.
const ID_MARGIN: usize = 8;
/// How many sources one search tells apart.
const MAX_SOURCES: usize = 64;

/// The remembered data in an outgoing text, except what the destination, a public source or the agent had first.
#[derive(Default)]
pub struct Found {
    /// Set by the caller where repeated phrases are normal: only [`MIN_PASSAGE`] characters or more then count.
    pub needs_passage: bool,
    /// Set by the caller: text that may be sent all the same.
    pub exempt: Vec<Arc<Prints>>,
    /// The secrets from earlier results, by their hashes.
    pub secrets: BTreeMap<u64, SeenSecret>,
    /// The excerpts and watermarks of each source.
    pub texts: Vec<Excerpts>,
    /// Each id or address, by its hash.
    pub entities: HashMap<u64, (Entity, Arc<Origin>)>,
    /// The personal data, each with its source.
    pub personal: BTreeMap<(Personal, String), Arc<Origin>>,
}

/// A secret that an earlier result had.
#[derive(Clone)]
pub struct SeenSecret {
    /// Where it came from, if that is not only the party that it is being sent to.
    pub origin: Option<Arc<Origin>>,
    /// Whether that party returned it.
    pub is_returned: bool,
}

/// What was copied from one source.
pub struct Excerpts {
    /// The source.
    pub origin: Arc<Origin>,
    /// The copied stretches, decoded. A watermark is listed as an empty one.
    pub passages: Vec<String>,
}

impl Found {
    fn add_text(&mut self, origin: &Arc<Origin>, passage: &[u8]) {
        let passage = String::from_utf8_lossy(passage).into_owned();
        // Past the limit a source is known by its party alone, which keeps this search short.
        let is_full = self.texts.len() >= MAX_SOURCES;
        let origin = if is_full { &Arc::new(origin.without_source()) } else { origin };
        match self.texts.iter_mut().find(|known| is_same_source(&known.origin, origin)) {
            Some(known) => known.passages.push(passage),
            None => self.texts.push(Excerpts { origin: origin.clone(), passages: vec![passage] }),
        }
    }

    pub(super) fn is_exempt(&self, key: u64) -> bool {
        self.exempt.iter().any(|prints| prints.0.contains(&key))
    }
}

fn is_same_source(one: &Origin, other: &Origin) -> bool {
    one.party == other.party && one.source == other.source
}

/// Consecutive fingerprints of private text, in folded characters.
struct Run<'s> {
    /// The range that the fingerprints cover, which was certainly copied.
    core: Range<usize>,
    /// The widest range that may have been copied.
    reach: Range<usize>,
    /// The source of each fingerprint.
    sources: Vec<&'s Arc<Origin>>,
}

impl Ledger {
    /// Adds to `found` the secrets, excerpts and watermarks in `text`, which is being sent to `party`. If `text` is
    /// several `fields` concatenated, short excerpts that make up much of their fields are added together.
    pub fn search(&self, text: &[u8], fields: &[Range<usize>], party: Party, now: u64, found: &mut Found) {
        // No part of a field counts twice, however many stretches are in it.
        let (mut in_fields, mut counted_to) = (0, 0);
        for slice in slices(text.len()) {
            let (start, text) = (slice.start, &text[slice]);
            let folded = fold(text);
            let fingerprints = Fingerprints::of(&folded);
            let marks = watermark::spans(text).map(|span| self.hasher.key(Kind::Watermark, &text[span]));
            let keys: Vec<_> = fingerprints.keys(&folded, &self.hasher).chain(marks).collect();
            let mut seen = self.index().look_up(&keys, party, now);
            seen.iter_mut().zip(&keys).for_each(|(seen, &key)| seen.is_shared |= found.is_exempt(key));
            let (grams, marks) = seen.split_at(fingerprints.places.len());
            self.search_secrets(&folded, party, now, found);
            marks.iter().filter_map(Seen::leak).for_each(|source| found.add_text(source, b""));
            if grams.iter().all(|seen| seen.leak().is_none()) {
                continue;
            }
            let offsets = offsets(text);
            let are_one = |before: &Run, next: &Run| {
                let between = &text[offsets[before.core.end - 1]..offsets[next.core.start.max(before.core.end - 1)]];
                next.reach.start <= before.reach.end + MAX_GAP
                    && fingerprints_to_bridge(between)
                        .is_some_and(|least| before.sources.len().min(next.sources.len()) >= least)
            };
            let may_have_gaps = !found.needs_passage;
            for run in runs(&fingerprints, grams, |before, next| may_have_gaps && are_one(before, next)) {
                let core = offsets[run.core.start]..offsets[run.core.end];
                // Whitespace on both sides counts, since it may have been copied too.
                let most = text[..offsets[run.reach.start]].trim_ascii_end().len()..offsets[run.reach.end];
                let length = visible_length(&text[most]);
                if found.needs_passage && length < MIN_PASSAGE {
                    continue;
                }
                let field = fields.get(fields.partition_point(|field| field.end <= start + core.start));
                let filled = field.filter(|field| 5 * core.len() >= 2 * field.len());
                if length < MIN_EXCERPT && filled.is_none() || self.is_one_id(text, core.clone(), now) {
                    continue;
                }
                if let Some(field) = filled {
                    counted_to = field.start.max(counted_to);
                    let added = length.min(field.end.saturating_sub(counted_to));
                    (in_fields, counted_to) = (in_fields + added, counted_to + added);
                }
                if length >= MIN_EXCERPT || in_fields >= MIN_EXCERPT && run.sources.len() > 1 {
                    // Report the middle fingerprint's source, and any other that supplied an excerpt's worth.
                    let long = run
                        .sources
                        .chunk_by(|a, b| is_same_source(a, b))
                        .filter(|same| same.len() >= FINGERPRINTS_PER_EXCERPT);
                    let mut sources =
                        Vec::from_iter(long.map(|same| same[0]).chain([run.sources[run.sources.len() / 2]]));
                    sources.sort_by_key(|source| Arc::as_ptr(source));
                    sources.dedup_by(|a, b| is_same_source(a, b));
                    // Each source gets its own copy of the passage, so the number of copies is bounded.
                    for (index, source) in sources.into_iter().enumerate() {
                        found.add_text(source, if index < MAX_SOURCES { &text[core.clone()] } else { b"" });
                    }
                }
            }
        }
    }

    /// Adds to `found` the private ids and addresses in `text`.
    pub fn search_entities(&self, text: &[u8], party: Party, now: u64, found: &mut Found) {
        entities::each(text, |entity, span| {
            let key = self.uncased(Kind::Entity, &text[span]);
            let source = self.index().seen(key, party, now).leak().filter(|_| !found.is_exempt(key)).cloned();
            found.entities.extend(source.map(|source| (key, (entity, source))));
        });
    }

    /// Whether a result held `entity` whole, and the agent did not make it up first.
    pub fn was_given(&self, entity: &[u8], now: u64) -> bool {
        self.index().seen(self.uncased(Kind::Entity, entity), Party::NOBODY, now).was_given()
    }

    /// For each fingerprint of `text`, whether `party` or a public source returned it.
    pub fn returned_by(&self, text: &[u8], party: Party, now: u64) -> impl Iterator<Item = bool> + use<> {
        let folded = fold(text);
        let keys: Vec<_> = Fingerprints::of(&folded).keys(&folded, &self.hasher).collect();
        self.index().look_up(&keys, party, now).into_iter().map(|seen| seen.is_shared)
    }

    /// Whether a result listed a file with this long `name`.
    pub fn was_listed(&self, name: &str, now: u64) -> bool {
        names::file(name.as_bytes()).is_some_and(|end| self.was_given(end, now))
    }

    /// The one private source that had all of `text`, and the part of `text` for which that is certain.
    pub fn copied_from(&self, text: &[u8], now: u64) -> Option<(Arc<Origin>, Range<usize>)> {
        let folded = fold(text);
        let fingerprints = Fingerprints::of(&folded);
        let keys: Vec<_> = fingerprints.keys(&folded, &self.hasher).collect();
        let seen = self.index().look_up(&keys, Party::NOBODY, now);
        let origin = seen.first()?.private.clone()?;
        let (offsets, places) = (offsets(text), &fingerprints.places);
        let is_all = seen.iter().all(|seen| seen.private.as_ref().is_some_and(|other| is_same_source(other, &origin)));
        is_all.then(|| (origin, offsets[places[0]]..offsets[places[places.len() - 1] + GRAM]))
    }

    /// Whether `prints` hold `passage`, but for breaks too short to be text of their own, such as a comment's marks.
    pub fn is_among(&self, passage: &str, prints: &Prints) -> bool {
        let folded = fold(passage.as_bytes());
        let held: Vec<_> =
            Fingerprints::of(&folded).keys(&folded, &self.hasher).map(|key| prints.0.contains(&key)).collect();
        let mut missing = held.split(|&is_held| is_held).map(<[bool]>::len);
        missing.clone().sum::<usize>() * 2 < held.len() && missing.all(|count| count <= FINGERPRINTS_WITHIN_LINE)
    }

    /// The source of `word`, if only private results have had it, and never as part of an address.
    pub fn source_of_word(&self, word: &[u8], party: Party, now: u64, found: &Found) -> Option<Arc<Origin>> {
        let [as_word, in_address] = [Kind::Word, Kind::Entity].map(|kind| self.uncased(kind, word));
        let index = self.index();
        let is_free = || {
            found.is_exempt(as_word)
                || found.is_exempt(in_address)
                || word.iter().all(u8::is_ascii_alphabetic) && index.seen(in_address, party, now).was_given()
        };
        index.seen(as_word, party, now).leak().filter(|_| !is_free()).cloned()
    }

    fn search_secrets(&self, folded: &[u8], party: Party, now: u64, found: &mut Found) {
        let index = self.index();
        if index.secret_lengths.is_empty() {
            return;
        }
        for folded in [folded, &Vec::from_iter(folded.iter().rev().copied())] {
            for (at, start) in folded.array_windows().enumerate() {
                let lengths = index.secret_lengths[self.hasher.hint(start) as usize];
                for candidate in set_bits(lengths.into()).filter_map(|length| folded.get(at..at + length)) {
                    let key = self.hasher.key(Kind::Secret, candidate);
                    let seen = index.seen(key, party, now);
                    if seen.is_known() {
                        found.secrets.insert(key, SeenSecret { origin: seen.private, is_returned: seen.is_shared });
                    }
                }
            }
        }
    }

    /// The long ids and URLs in `text` that are in the ledger whole, and its long paths.
    pub fn long_ids(&self, text: &[u8], now: u64) -> Vec<Range<usize>> {
        let mut ids = entities::long_paths(text);
        entities::each(text, |_, span| {
            let is_known =
                || self.index().seen(self.uncased(Kind::Entity, &text[span.clone()]), Party::NOBODY, now).is_known();
            ids.extend((span.len() >= entities::LONG_ID && is_known()).then_some(span));
        });
        ids.sort_by_key(|span| span.start);
        ids
    }

    /// Whether `core` is little more than one id, URL or path, which may well be longer than an excerpt.
    fn is_one_id(&self, text: &[u8], core: Range<usize>, now: u64) -> bool {
        const LONGEST: usize = 2048;
        let start = core.start.saturating_sub(256);
        let outside =
            |id: &Range<usize>| (start + id.start).saturating_sub(core.start) + core.end.saturating_sub(start + id.end);
        core.len() <= LONGEST
            && self
                .long_ids(&text[start..text.len().min(core.end + 256)], now)
                .iter()
                .any(|id| outside(id) <= ID_MARGIN)
    }
}

/// How many fingerprints two stretches each need to be joined across the text `between`; `None` if they cannot be.
fn fingerprints_to_bridge(between: &[u8]) -> Option<usize> {
    let has = |part: &str| memchr::memmem::find(between, part.as_bytes()).is_some();
    (!has(BREAK)).then(|| if has("\n") || has("\\n") { FINGERPRINTS_ACROSS_LINES } else { FINGERPRINTS_WITHIN_LINE })
}

fn runs<'s>(fingerprints: &Fingerprints, seen: &'s [Seen], are_one: impl Fn(&Run, &Run) -> bool) -> Vec<Run<'s>> {
    // One common phrase does not cut an excerpt in two.
    let is_leak = |index: usize| seen.get(index).is_some_and(|seen| seen.leak().is_some());
    let counts =
        |index: usize| is_leak(index) || seen[index].is_known() && is_leak(index.wrapping_sub(1)) && is_leak(index + 1);
    let mut runs: Vec<Run> = Vec::new();
    let mut next = 0;
    while let Some(start) = (next..seen.len()).find(|&index| counts(index)) {
        next = (start..seen.len()).find(|&index| !counts(index)).unwrap_or(seen.len());
        let (first, last) = (fingerprints.places[start], fingerprints.places[next - 1]);
        let sources = seen[start..next].iter().filter_map(Seen::leak).collect();
        let run = Run { core: first..last + GRAM, reach: fingerprints.reach(first, last), sources };
        match runs.last_mut() {
            Some(before) if are_one(before, &run) => {
                (before.core.end, before.reach.end) = (run.core.end, run.reach.end);
                before.sources.extend(run.sources);
            }
            _ => runs.push(run),
        }
    }
    runs
}
