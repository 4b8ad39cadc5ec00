//! Finds the encoded regions of a text and visits their decoded bytes (a layer), recursively.
//!
//! ```
//! let mut seen = Vec::new();
//! cofferdam::decode::each_layer(b"id=68656c6c6f20776f726c6421", &mut |bytes| seen.push(bytes.to_vec()));
//! assert!(seen.contains(&b"hello world!".to_vec()));
//! ```
//!
//! Only text is found: compressed or encrypted bytes are skipped. A region that can be decoded in several ways is
//! visited once for each, so a visitor also sees some nonsense.

mod dump;
mod escaped;
mod narrow;
mod radix;
mod rows;
mod seeds;
mod spaced;
#[cfg(test)]
pub(crate) mod tests;
mod transform;

pub use escaped::is_invisible;
pub use transform::{reversed, rot13};

use super::MAX_DEPTH;
use seeds::Seed;
use std::ops::Range;

/// Maps a non-empty range of decoded bytes to the range of the outer text that it came from.
pub type Trace<'t> = &'t dyn Fn(Range<usize>) -> Range<usize>;
type Visit<'v> = &'v mut dyn FnMut(&[u8], Trace);

/// What the caller searches for. For single words, an escape between two words, such as `\n`, need not be undone.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Wanted {
    Passages,
    Words,
}

/// Decoded text shorter than this is likely to be a coincidence.
const SHORTEST: usize = 8;

/// Visits the bytes decoded from each encoded region of `text`, and from the regions in those, to [`MAX_DEPTH`].
pub fn each_layer(text: &[u8], visit: &mut dyn FnMut(&[u8])) {
    descend(text, MAX_DEPTH, true, Wanted::Passages, &mut |bytes, _| visit(bytes));
}

/// Like [`each_layer`], for finding single words. `visit` also gets a [`Trace`] from the layer back to `text`.
///
/// Text in which only line ends, tabs and quotes are escaped is not visited: it has the same words as `text`.
pub fn each_traced_layer(text: &[u8], visit: &mut dyn FnMut(&[u8], Trace)) {
    descend(text, MAX_DEPTH, true, Wanted::Words, visit);
}

/// Visits the layers of `text`, up to `levels` deep. Removing gaps and joining lines use up no level, since any
/// encoding may be wrapped. This still ends: gaps are not removed twice in a row, and joined text has no lines.
fn descend(text: &[u8], levels: usize, may_have_gaps: bool, wanted: Wanted, visit: Visit) {
    if levels == 0 || text.len() < SHORTEST {
        return;
    }
    let mut enter = |bytes: &[u8], trace: Trace, levels: usize, may_have_gaps: bool| {
        if bytes.len() >= SHORTEST {
            visit(bytes, trace);
            descend(bytes, levels, may_have_gaps, wanted, &mut |inner, back| visit(inner, &|range| trace(back(range))));
        }
    };
    let mut runs = radix::Runs::default();
    seeds::each(text, &mut |seed| match seed {
        Seed::Run(run) => runs.decode(text, run, &mut |bytes, trace| enter(bytes, trace, levels - 1, true)),
        Seed::Groups(groups) => {
            dump::decode(text, &groups, &mut |bytes, trace| enter(bytes, trace, levels - 1, true));
            if may_have_gaps && groups.may_be_spaced {
                let view = spaced::without_gaps(text, &groups);
                enter(&view.bytes, &|range| view.source(range), levels, false);
            }
        }
    });
    narrow::decode(text, &mut |bytes, trace| enter(bytes, trace, levels, may_have_gaps));
    escaped::decode(text, wanted, &mut |bytes, trace| enter(bytes, trace, levels - 1, true));
}

/// Whether `byte` is a control character that text does not have. UTF-16 and lists of strings have zeros.
fn is_binary(byte: u8) -> bool {
    byte < b' ' && !matches!(byte, 0 | b'\t' | b'\n' | b'\r' | 0x0c | 0x1b)
}

/// Visits the stretches of `bytes` that are text.
fn each_text(bytes: &[u8], trace: Trace, visit: Visit) {
    for stretch in bytes.utf8_chunks().flat_map(|chunk| chunk.valid().as_bytes().split(|&byte| is_binary(byte))) {
        if stretch.len() >= SHORTEST {
            let start = stretch.as_ptr().addr() - bytes.as_ptr().addr();
            visit(stretch, &|range| trace(shifted(range, start)));
        }
    }
}

fn shifted(range: Range<usize>, by: usize) -> Range<usize> {
    range.start + by..range.end + by
}
