//! An index of the grams (five-byte substrings) of known values. Matches are extended both ways from a gram.
//!
//! Only every eighth offset of a text is looked up, since any twelve bytes contain a gram at such an offset; for
//! shorter values, every fourth. Case is ignored. Encodings that a decoder could not detect are indexed too.

use super::filter::{Filter, GRAM, hash, slot};
use super::spelling::each_spelling;
use super::{Hit, PIECE, SHORTEST, Value};
use std::ops::Range;
use std::sync::Arc;
use zeroize::Zeroizing;

/// The largest strides that miss no match of [`PIECE`] bytes and of [`SHORTEST`] bytes, respectively.
pub const WIDE: usize = PIECE - GRAM + 1;
pub const CLOSE: usize = SHORTEST - GRAM + 1;

/// How many occurrences of one gram are tried, so that repetitive values cannot slow the scan.
const MAX_CHAIN: usize = 256;

/// One spelling of a value.
struct Form {
    bytes: Zeroizing<Vec<u8>>,
    /// This form's offset in the concatenation of all forms. Such offsets are called places.
    start: usize,
    value: usize,
    value_length: usize,
    is_reversed: bool,
}

/// The spellings of some values, by their grams. The tables are wiped on drop, since they could give a value away.
#[derive(Default)]
pub struct Index {
    forms: Vec<Form>,
    filter: Filter,
    /// Hash chains: `last` has each slot's latest place, `before` each place's predecessor. 1-based; 0 ends a chain.
    last: Zeroizing<Vec<u32>>,
    before: Zeroizing<Vec<u32>>,
}

impl Index {
    /// Indexes `values`, each paired with its position in the full list of known values.
    pub fn new<'v>(values: impl Iterator<Item = (usize, &'v Arc<Value>)>) -> Self {
        let mut forms = Vec::new();
        let mut places = 0;
        for (value, secret) in values {
            each_spelling(secret.expose(), &mut |mut bytes, is_reversed| {
                bytes.make_ascii_lowercase();
                let start = places;
                places += bytes.len();
                forms.push(Form { bytes: bytes.into(), start, value, value_length: secret.len(), is_reversed });
            });
        }
        let slots = places.next_power_of_two().max(1 << 10);
        let (mut filter, mut last, mut before) = (Filter::new(places), vec![0; slots], vec![0; places]);
        for form in &forms {
            for (place, gram) in (form.start..).zip(form.bytes.array_windows()) {
                filter.insert(gram);
                before[place] = std::mem::replace(&mut last[slot(hash(gram), slots)], place as u32 + 1);
            }
        }
        Self { forms, filter, last: last.into(), before: before.into() }
    }

    /// Whether some value may have `gram`.
    pub fn may_hold(&self, gram: &[u8; GRAM]) -> bool {
        self.filter.may_hold(gram)
    }

    /// Appends matches of [`SHORTEST`] bytes or more. Those shorter than `STRIDE + 4` bytes may be missed.
    pub fn scan<const STRIDE: usize>(&self, text: &[u8], hits: &mut Vec<Hit>) {
        let mut at = 0;
        while let Some(candidate) = self.filter.next::<STRIDE>(text, at) {
            at = candidate + STRIDE;
            if self.may_extend(text, candidate) {
                at = at.max(self.extend_all(text, candidate, hits));
            }
        }
    }

    /// Whether the gram at `at` may extend two bytes either way, as in any match. This spares a slow table lookup.
    fn may_extend(&self, text: &[u8], at: usize) -> bool {
        let may_hold = |start: usize| {
            let gram = text.get(start..).and_then(<[u8]>::first_chunk);
            gram.is_some_and(|gram| self.may_hold(gram) || gram.iter().any(|byte| matches!(byte, b'\r' | b'\n')))
        };
        may_hold(at + 2) || may_hold(at.wrapping_sub(2))
    }

    /// Tries each form that may have the gram at `at`, and returns where the first gram past all matches starts.
    #[inline(never)]
    fn extend_all(&self, text: &[u8], at: usize, hits: &mut Vec<Hit>) -> usize {
        let first = hits.len();
        let mut next = at;
        let last = text[at..].first_chunk().map_or(0, |gram| self.last[slot(hash(gram), self.last.len())]);
        let places = std::iter::successors(last.checked_sub(1), |&place| self.before[place as usize].checked_sub(1));
        for place in places.take(MAX_CHAIN).map(|place| place as usize) {
            let form = &self.forms[self.forms.partition_point(|form| form.start <= place) - 1];
            let offset = place - form.start;
            let (text_after, after) = common_prefix(text[at..].iter(), form.bytes[offset..].iter());
            if after < GRAM {
                continue;
            }
            let (text_before, before) = common_prefix(text[..at].iter().rev(), form.bytes[..offset].iter().rev());
            let range = at - text_before..at + text_after;
            let hit = Hit { range, value: form.value, part: form.part(offset - before..offset + after) };
            let covers = |other: &Hit| {
                other.value == hit.value && other.range.start <= hit.range.start && other.range.end >= hit.range.end
            };
            if before + after >= SHORTEST && !hits[first..].last().is_some_and(covers) {
                next = next.max(hit.range.end + 1 - GRAM);
                hits.push(hit);
            }
        }
        next
    }
}

impl Form {
    /// The bytes of the value that `range` of this form spells.
    fn part(&self, range: Range<usize>) -> Range<usize> {
        let (own, value) = (self.bytes.len(), self.value_length);
        let range = if self.is_reversed { own - range.end..own - range.start } else { range };
        range.start * value / own..(range.end * value).div_ceil(own)
    }
}

/// The length of the common prefix in `text` and in `form`. The two differ because line breaks in `text` are skipped.
fn common_prefix<'b>(text: impl Iterator<Item = &'b u8>, form: impl Iterator<Item = &'b u8>) -> (usize, usize) {
    let mut form = form.peekable();
    let (mut length, mut matched) = (0, 0);
    for (at, byte) in text.enumerate() {
        if form.next_if_eq(&&byte.to_ascii_lowercase()).is_some() {
            (length, matched) = (at + 1, matched + 1);
        } else if !matches!(byte, b'\r' | b'\n') || at > length + 1 {
            break;
        }
    }
    (length, matched)
}
