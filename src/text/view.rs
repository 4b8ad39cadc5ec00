//! Decoded bytes that can be traced back to their source.

use std::ops::Range;

/// The result of decoding part of a text.
#[derive(Default)]
pub struct View {
    /// The decoded bytes.
    pub bytes: Vec<u8>,
    pieces: Vec<Piece>,
}

/// The bytes from `at` to the next piece came from `source`, spread evenly over it.
/// A text may have one for each word, so they are kept small. No text comes near 4 GiB.
struct Piece {
    at: u32,
    source: Range<u32>,
}

impl View {
    /// Appends `bytes`, which `source` decoded to.
    pub fn push(&mut self, bytes: &[u8], source: Range<usize>) {
        if !bytes.is_empty() {
            self.pieces.push(Piece { at: self.bytes.len() as u32, source: source.start as u32..source.end as u32 });
            self.bytes.extend_from_slice(bytes);
        }
    }

    /// Appends `text[source]` as it is.
    pub fn copy(&mut self, text: &[u8], source: Range<usize>) {
        self.push(&text[source.clone()], source);
    }

    /// The shortest stretch of the source that holds all of `range`, which must not be empty.
    pub fn source(&self, range: Range<usize>) -> Range<usize> {
        let (first, last) = (self.piece_at(range.start), self.piece_at(range.end - 1));
        self.within(first, &range).start..self.within(last, &range).end
    }

    /// Like [`source`](Self::source), but leaves out whatever decoding skipped.
    pub fn source_pieces(&self, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        (self.piece_at(range.start)..=self.piece_at(range.end - 1)).map(move |index| self.within(index, &range))
    }

    fn piece_at(&self, at: usize) -> usize {
        self.pieces.partition_point(|piece| piece.at as usize <= at) - 1
    }

    fn within(&self, index: usize, range: &Range<usize>) -> Range<usize> {
        let Piece { at, source } = &self.pieces[index];
        let (at, source) = (*at as usize, source.start as usize..source.end as usize);
        let length = self.pieces.get(index + 1).map_or(self.bytes.len(), |next| next.at as usize) - at;
        let (from, to) = (range.start.saturating_sub(at), (range.end - at).min(length));
        source.start + from * source.len() / length..source.start + (to * source.len()).div_ceil(length)
    }
}
