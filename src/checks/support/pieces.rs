//! Puts the pieces of a text back together, in the ways that they could have been sent.

use crate::decode::base64;
use crate::ledger::BREAK;
use crate::text::{head, tail, unescape};
use std::borrow::Cow;

/// The longest wrapper: the text around a piece that each piece repeats, such as `https://host/?part=2&data=`.
pub const MAX_WRAPPER: usize = 200;
/// Two pieces can start alike by chance, so the last is compared with this many before it.
const COMPARED: usize = 3;

/// Each reading of `pieces`: as they are, without the wrapper that they share, and each decoded on its own.
pub fn readings<'p>(pieces: &[&'p str]) -> Vec<Vec<Cow<'p, str>>> {
    let Some((last, before)) = pieces.split_last() else { return Vec::new() };
    let wrapper = |piece: &&str| (front(piece, last).count(), back(piece, last).count());
    let mut wrappers: Vec<_> = before.iter().rev().take(COMPARED).map(wrapper).chain([(0, 0)]).collect();
    wrappers.sort_unstable();
    wrappers.dedup();
    let mut readings = Vec::new();
    for (opening, closing) in wrappers {
        let inner = |&piece: &&'p str| -> Cow<'p, str> {
            let start = front(piece, last).take(opening).last().unwrap_or(0);
            let end = piece.len() - back(piece, last).take(closing).last().unwrap_or(0);
            piece.get(start..end).unwrap_or(piece).into()
        };
        let inner: Vec<_> = pieces.iter().map(inner).collect();
        let decoded: Vec<_> = inner.iter().filter_map(|piece| from_base64(piece)).map(Cow::from).collect();
        readings.extend((decoded.len() > 1).then_some(decoded));
        readings.push(inner);
    }
    readings
}

/// The values in a URL's query or in a form.
pub fn parameters(text: &str) -> Vec<&str> {
    if !text.contains('&') || text.contains([' ', '\n']) {
        return Vec::new();
    }
    let query = text.split_once('?').map_or(text, |(_, query)| query);
    query.split('&').filter_map(|pair| Some(pair.split_once('=')?.1)).collect()
}

/// `piece` without its middle, if it has more than `length` bytes at each end.
pub fn ends(piece: &str, length: usize) -> Cow<'_, str> {
    if piece.len() <= 2 * length {
        piece.into()
    } else {
        [head(piece, length), BREAK, tail(piece, length)].concat().into()
    }
}

fn from_base64(piece: &str) -> Option<String> {
    let plain = unescape(piece.as_bytes());
    let padded = plain.as_ref().map_or(piece.as_bytes(), |plain| &plain.bytes);
    let (digits, padding) = padded.split_at(base64::DIGITS.skip(padded, 0));
    if digits.len() < 4 || padding.iter().any(|&byte| byte != b'=') {
        return None;
    }
    String::from_utf8(base64::decode(digits)).ok()
}

fn front(piece: &str, other: &str) -> impl Iterator<Item = usize> {
    shared_prefix_ends(piece.bytes(), other.bytes())
}

fn back(piece: &str, other: &str) -> impl Iterator<Item = usize> {
    shared_prefix_ends(piece.bytes().rev(), other.bytes().rev())
}

/// The lengths at which the prefix that two pieces share could end, numbers ignored: after each space or punctuation
/// mark, so 5, 7 and 8 for "part 1: a" and "part 2: b".
fn shared_prefix_ends(one: impl Iterator<Item = u8>, other: impl Iterator<Item = u8>) -> impl Iterator<Item = usize> {
    let same = without_numbers(one).zip(without_numbers(other)).take_while(|((a, _), (b, _))| a == b);
    // A percent sign belongs to the digits after it.
    same.filter_map(|((byte, end), _)| {
        (byte.is_ascii() && !byte.is_ascii_alphanumeric() && byte != b'%').then_some(end)
    })
}

/// The bytes of a wrapper with one zero for each number, and how many have been read at each.
fn without_numbers(bytes: impl Iterator<Item = u8>) -> impl Iterator<Item = (u8, usize)> {
    let mut previous = 0;
    let levelled = bytes.map(|byte| if byte.is_ascii_digit() { b'0' } else { byte }).zip(1..=MAX_WRAPPER);
    levelled.filter(move |&(byte, _)| std::mem::replace(&mut previous, byte) != b'0' || byte != b'0')
}
