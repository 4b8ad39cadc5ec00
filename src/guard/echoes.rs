//! Finds echoes and continuations of known values in a result. Both depend on the session, and not on one text alone.
//!
//! An echo is a known value, or part of one, that the agent wrote itself. It is not masked for being known, since a
//! guess must come back the same whether it is right or wrong. A continuation is the rest of a value that was cut at
//! the end of the result before.

use crate::json::Json;
use crate::scrub::known::{Hit, Known, PIECE, is_generated};
use crate::text::ByteSet;
use crate::tools::Call;
use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use zeroize::Zeroizing;

/// Part of a value is still an echo with this many characters more than the agent wrote, since a loop could try them
/// all.
const ENUMERABLE: usize = 4;
/// A generated value of this length is not guessed, so an earlier call that held it excuses nothing.
const UNGUESSABLE: usize = 16;
/// How many guesses and words are kept; past that they are forgotten, and masked again.
const MAX_WRITTEN: usize = 1 << 16;
/// How far along its line the words around a value are read.
const MARGIN: usize = 256;
/// Hosts put a few lines of their own before and after a tool's output.
const EDGE_LINES: usize = 3;
const MAX_ENDS: usize = 64;

/// How the last lines of a result's strings ended.
pub type Ends = Vec<Zeroizing<Vec<u8>>>;

/// What an agent has written that may be a guess at a known value.
#[derive(Default, Clone)]
pub struct Guesses {
    /// The parts of values that it has written, each with the position of its value.
    written: HashSet<(usize, Range<usize>)>,
    /// Hashes of the words of the calls that held one.
    words: HashSet<u64>,
    hasher: RandomState,
}

/// The masking of one result. It works on what the session held when it began, and so needs no lock.
pub struct Masking<'a> {
    pub known: &'a Known,
    pub guesses: &'a Guesses,
    /// The values that this call's arguments hold whole.
    pub whole: &'a [usize],
    pub earlier_ends: &'a Ends,
    /// The line ends of this result, as far as it has been read.
    pub ends: Ends,
}

impl Guesses {
    /// Notes the `traces` of known values that the agent wrote in `call`.
    pub fn note(&mut self, call: &Call, traces: Vec<Hit>) {
        if self.written.len() + self.words.len() > MAX_WRITTEN {
            (self.written, self.words) = Default::default();
        }
        self.note_words(call.tool, call.args);
        self.written.extend(traces.into_iter().map(|hit| (hit.value, hit.part)));
    }

    fn note_words(&mut self, tool: &str, args: &Json) {
        args.each_string("", &mut |key, text| {
            for word in [tool, key, &text.value].into_iter().flat_map(|text| words(text.as_bytes())) {
                self.words.insert(self.hash(word));
            }
        });
    }

    fn hash(&self, word: &[u8]) -> u64 {
        self.hasher.hash_one(&*Zeroizing::new(word.to_ascii_lowercase()))
    }
}

impl Masking<'_> {
    /// What to mask in `text`, which is one string of the result.
    pub fn find(&mut self, text: &[u8]) -> Vec<Hit> {
        let mut hits = self.known.find(text);
        hits.extend(continuations(self.known, self.earlier_ends, text));
        self.keep_ends(text);
        if !self.guesses.written.is_empty() {
            hits.retain(|hit| !self.is_echo(text, hit));
        }
        hits
    }

    fn is_echo(&self, text: &[u8], hit: &Hit) -> bool {
        let Guesses { written, words: own, .. } = self.guesses;
        if !self.known.is_whole(hit) {
            return written.iter().any(|(value, part)| {
                let shared = part.end.min(hit.part.end).saturating_sub(part.start.max(hit.part.start));
                *value == hit.value && hit.part.len() - shared <= ENUMERABLE
            });
        }
        let value = self.known.values()[hit.value].expose();
        let may_be_guessed = value.len() < UNGUESSABLE || !is_generated(value);
        let was_written =
            self.whole.contains(&hit.value) || may_be_guessed && written.contains(&(hit.value, hit.part.clone()));
        if !was_written {
            return false;
        }
        // Beside a word that the agent did not write, the value came from somewhere else and is the real thing.
        let before = text[hit.range.start.saturating_sub(MARGIN)..hit.range.start].rsplit(|&byte| byte == b'\n').next();
        let after = text[hit.range.end..text.len().min(hit.range.end + MARGIN)].split(|&byte| byte == b'\n').next();
        let (before, after) = (before.unwrap_or_default(), after.unwrap_or_default());
        // A word that touches the value or the edge of what is read is not a whole one.
        let before = &before[if before.len() == MARGIN { ByteSet::ALNUM.skip(before, 0) } else { 0 }..];
        let after =
            &after[..if after.len() == MARGIN { ByteSet::ALNUM.skip_back(after, MARGIN, 0) } else { after.len() }];
        let before = &before[..ByteSet::ALNUM.skip_back(before, before.len(), 0)];
        let after = &after[ByteSet::ALNUM.skip(after, 0)..];
        words(before).chain(words(after)).all(|word| own.contains(&self.guesses.hash(word)))
    }

    /// Keeps how the last lines of `text` end. Ends that are part of a value go first, so that most texts try no others.
    fn keep_ends(&mut self, text: &[u8]) {
        let ends = &mut self.ends;
        let mut rest = text.trim_ascii_end();
        for _ in 0..EDGE_LINES {
            let start = memchr::memrchr(b'\n', rest).map_or(0, |at| at + 1);
            let end = &rest[start.max(rest.len().saturating_sub(PIECE))..];
            if self.known.may_follow(end) {
                ends.insert(0, end.to_vec().into());
                ends.truncate(MAX_ENDS);
            } else if ends.len() < MAX_ENDS && !end.is_empty() {
                ends.push(end.to_vec().into());
            }
            rest = rest[..start].trim_ascii_end();
        }
    }
}

/// The starts of the first lines of `text` that complete a value which one of `earlier_ends` began.
pub fn continuations(known: &Known, earlier_ends: &Ends, text: &[u8]) -> Vec<Hit> {
    let mut hits = Vec::new();
    let line_starts = [0].into_iter().chain(memchr::memchr_iter(b'\n', text).map(|at| at + 1));
    for start in line_starts.take(EDGE_LINES) {
        let is_likely = known.may_precede(&text[start..]);
        let ends = earlier_ends.iter().take_while(|end| is_likely || known.may_follow(end));
        let found = ends.filter_map(|end| known.across(end, &text[start..]));
        hits.extend(found.map(|hit| Hit { range: start..start + hit.range.end, ..hit }));
    }
    hits
}

/// The runs of letters and digits in `text`, less the numbers that tools add to lines.
fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| !byte.is_ascii_alphanumeric()).filter(|word| word.iter().any(u8::is_ascii_alphabetic))
}
