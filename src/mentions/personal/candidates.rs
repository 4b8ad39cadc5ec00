//! Lists what in an outgoing text could be personal data, however it has been regrouped.

use crate::mentions::{numbers, words};
use crate::text::ByteSet;
use std::collections::VecDeque;
use std::ops::{Range, RangeInclusive};

/// How many letters and digits personal data has: a PIN is the shortest, and an IBAN the longest.
const LENGTHS: RangeInclusive<usize> = 4..=34;
/// A number of this many digits is not part of a longer one by chance.
const LONG: usize = 13;

/// Visits each run of letters and digits in `text` that could be personal data in any grouping, as a mention names it.
/// Only names of a length that `is_wanted` are visited.
pub fn each_candidate(text: &[u8], is_wanted: &mut dyn FnMut(usize) -> bool, visit: &mut dyn FnMut(&str)) {
    /// The most bytes between two groups, and the most letters in a row: those of an Italian tax code.
    const MAX_GAP: usize = 6;
    const MAX_LETTERS: usize = 6;
    const DIGIT: ByteSet = ByteSet::of(b"0123456789");
    const LETTER: ByteSet = ByteSet::of(b"").with_range(b'a', b'z').with_range(b'A', b'Z');
    let mut stretches: Vec<Range<usize>> = Vec::new();
    // Only the text near a digit is read, which spares most prose.
    for at in (0..text.len()).filter(|&at| DIGIT.has(text[at])) {
        match stretches.last_mut() {
            Some(last) if at <= last.end + 2 * MAX_LETTERS => last.end = text.len().min(at + 2 * MAX_LETTERS),
            _ => stretches.push(at.saturating_sub(2 * MAX_LETTERS)..text.len().min(at + 2 * MAX_LETTERS)),
        }
    }
    for text in stretches.into_iter().map(|stretch| &text[stretch]) {
        // The groups end to end, and where in that the last few start.
        let (mut joined, mut starts, mut at) = (String::new(), VecDeque::new(), 0);
        while let start = words::after_escape(text, ByteSet::ALNUM.seek(text, at))
            && start < text.len()
        {
            if start - at > MAX_GAP {
                starts.clear();
            }
            at = if DIGIT.has(text[start]) { &DIGIT } else { &LETTER }.skip(text, start);
            starts.extend((at > start).then_some(joined.len()));
            joined.extend(text[start..at].iter().map(|byte| char::from(byte.to_ascii_uppercase())));
            while starts.front().is_some_and(|first| joined.len() - first > *LENGTHS.end()) {
                starts.pop_front();
            }
            // A card may be run together with its expiry date.
            if let Some(run) = joined.get(joined.len() - (at - start)..).filter(|run| run.len() > LONG) {
                let lengths = (LONG..run.len().min(*LENGTHS.end())).filter(|&length| is_wanted(length));
                lengths.flat_map(|length| [&run[..length], &run[run.len() - length..]]).for_each(&mut *visit);
            }
            for (nth, run) in starts.iter().rev().map(|&first| &joined[first..]).enumerate() {
                // A few digits come together by chance, so a short code must be in one piece.
                let shortest = if nth == 0 { *LENGTHS.start() } else { 6 };
                // A short code must also stand alone, unlike the `4821` in the hash `9f4821ab`.
                let is_glued =
                    || at < text.len() && ByteSet::ALNUM.has(text[at]) || start > 0 && LETTER.has(text[start - 1]);
                if run.len() >= shortest && (run.len() >= 6 || !is_glued()) && run.bytes().any(|byte| DIGIT.has(byte)) {
                    let short = Some(numbers::without_prefix(run)).filter(|short| short.len() < run.len());
                    [run].into_iter().chain(short).filter(|name| is_wanted(name.len())).for_each(&mut *visit);
                }
            }
        }
    }
}
