//! Finds rows of equally long words, as in a hex dump (`68 65 6c 6c`) or spaced-out text (`h e l l o`).

use super::seeds::{LONG, Seed, marks};
use crate::text::ByteSet;
use crate::text::block::BLOCK;
use std::ops::Range;

/// How far a region extends beyond its groups, to cover the rest of their line and the adjacent lines.
const MARGIN: usize = 160;
/// For each word width, how many such words make a row: more than a date, an address or a sentence has.
const ROW: [usize; LONG] = [0, 6, 7, 5, 4, 4, 3, 2, 2, 2, 2, 2];
/// How many recent words are remembered; a power of two.
const RECENT: usize = 8;

/// Hex digits and the `x` before them, as they are and in rot13.
const NUMERIC: ByteSet = ByteSet::of(b"0123456789abcdefxABCDEFXnopqrskNOPQRSK");

/// What the gaps in spaced-out text are made of.
const GAP: ByteSet = ByteSet::of(b" \t\r\n\x0c-:").with_range(0x80, 0xff);

/// Lines in which words of one width follow each other, as in a dump or in spaced-out text.
pub struct Groups {
    pub region: Range<usize>,
    pub width: usize,
    /// A typical gap between two of the words.
    pub gap: Range<usize>,
    /// Whether some of the words could be numbers.
    pub is_numeric: bool,
    /// Whether the gaps could have been inserted into a text, as opposed to separating the items of a list.
    pub may_be_spaced: bool,
}

/// Tracks the widths of consecutive words, to find rows of them.
#[derive(Default)]
pub struct Rows {
    /// For each width, the region that is still growing.
    open: [Option<Groups>; LONG],
    recent: [Range<usize>; RECENT],
    count: usize,
    /// How many consecutive words had the same width as the latest.
    row: usize,
    /// A score: +2 for a one-character word and -1 for a longer one, so that numbered one-character lines add up too.
    lone: usize,
    /// The start of the word that the previous block ended in the middle of.
    unfinished: Option<usize>,
}

impl Rows {
    /// Forgets the words so far, since text was skipped.
    pub fn restart(&mut self) {
        (self.row, self.lone, self.count, self.unfinished) = (0, 0, 0, None);
    }

    /// The regions that are still open.
    pub fn finish(self) -> impl Iterator<Item = Groups> {
        self.open.into_iter().flatten()
    }

    /// Reads the words of the block at offset `block`. `inside` has a bit set for each letter or digit.
    pub fn read(&mut self, text: &[u8], block: usize, inside: u64, visit: &mut dyn FnMut(Seed)) {
        let before = inside << 1 | u64::from(self.unfinished.is_some());
        let (mut starts, mut ends) = (inside & !before, before & !inside);
        let take = |bits: &mut u64| {
            let at = block + bits.trailing_zeros() as usize;
            *bits &= bits.wrapping_sub(1);
            at
        };
        let mut start = self.unfinished.unwrap_or_else(|| take(&mut starts));
        let (mut count, mut row, mut lone) = (self.count, self.row, self.lone);
        let mut previous = self.recent[count.wrapping_sub(1) % RECENT].len();
        while ends != 0 {
            let end = take(&mut ends);
            let width = (end - start).min(LONG);
            self.recent[count % RECENT] = start..end;
            count += 1;
            row = row * usize::from(width == previous) + 1;
            lone = (lone + 3 * usize::from(width == 1)).saturating_sub(1).min(2 * ROW[1]);
            let score = if width == 1 { lone / 2 } else { row };
            if score >= *ROW.get(width).unwrap_or(&usize::MAX) {
                if let Some(done) = self.note(text, count, width) {
                    visit(Seed::Groups(done));
                }
                // Lower the scores, so that a long row is examined only every few words.
                (row, lone) = (row.min(ROW[width] / 2), lone.min(2 * ROW[1] - 3));
            }
            (previous, start) = (width, take(&mut starts));
        }
        (self.count, self.row, self.lone) = (count, row, lone);
        self.unfinished = (inside >> (BLOCK - 1) == 1).then_some(start);
    }

    /// Adds the row ending at word `count` to the open region, or opens a new region and returns the finished one.
    #[cold]
    fn note(&mut self, text: &[u8], count: usize, width: usize) -> Option<Groups> {
        let first = count - if width == 1 { RECENT.min(count) } else { ROW[width] };
        let words = (first..count).map(|index| self.recent[index % RECENT].clone());
        let (last, row_start) = (self.recent[(count - 1) % RECENT].clone(), self.recent[first % RECENT].start);
        let is_number = |word: Range<usize>| {
            NUMERIC.skip(text, word.start) >= word.end && text[word].iter().any(u8::is_ascii_digit)
        };
        let has_numbers =
            width > 1 && words.clone().filter(|word| is_number(word.clone())).count() * 3 >= 2 * ROW[width];
        if width > 1 && !has_numbers && !words.clone().skip(1).any(|word| GAP.has(text[word.start - 1])) {
            return None;
        }
        // Gaps are compared by their length and their first and last bytes.
        let gaps = words.clone().zip(words.clone().skip(1)).map(|(word, next)| word.end..next.start);
        let mut keys = [0; RECENT];
        for (key, gap) in keys.iter_mut().zip(gaps.clone()) {
            *key = (gap.len() as u32) << 16 | u32::from(text[gap.start]) << 8 | u32::from(text[gap.end - 1]);
        }
        let repeats = |key: u32| keys.iter().filter(|&&other| other == key).count();
        let (gap, key) = gaps.zip(keys).max_by_key(|&(_, key)| (repeats(key), !key))?;
        let is_plain_gap = text[gap.clone()].iter().all(|&byte| GAP.has(byte));
        // A list of bytes has two-digit or prefixed items, so `120, 340, 560` is not one.
        let is_decimal_list =
            width > 2 && text[gap.start] == b',' && words.clone().all(|word| text[word].iter().all(u8::is_ascii_digit));
        let is_numeric = has_numbers && !is_decimal_list;
        // Code has lists of short words too, but seldom so evenly spaced or with so many digits and capitals.
        let is_distinctive = match width {
            1 => repeats(key) >= if is_plain_gap { RECENT / 2 - 1 } else { RECENT - 2 },
            _ => {
                (is_plain_gap || is_numeric)
                    && words.map(|word| marks(&text[word])).sum::<usize>() * 4 >= width * ROW[width]
            }
        };
        if !is_distinctive {
            return None;
        }
        let may_be_spaced = width == 1 || is_plain_gap;
        let end = text.len().min(last.end + MARGIN);
        let open = &mut self.open[width];
        if let Some(groups) = open.as_mut().filter(|groups| row_start <= groups.region.end + MARGIN) {
            groups.region.end = end;
            groups.is_numeric |= is_numeric;
            groups.may_be_spaced |= may_be_spaced;
            return None;
        }
        let from = row_start.saturating_sub(MARGIN);
        let start = memchr::memchr(b'\n', &text[from..row_start]).filter(|_| from > 0).map_or(from, |at| from + at + 1);
        open.replace(Groups { region: start..end, width, gap, is_numeric, may_be_spaced })
    }
}
