//! Undoes the escapes of JSON, YAML and Python in one value, and joins the lines that YAML has folded it into.

use super::fields::{LEAD, Value};
use crate::text::{ByteSet, View, tail};
use std::ops::Range;

const WHITESPACE: ByteSet = ByteSet::of(b" \t\r");

/// A value as its reader gets it, after the prose that leads up to it.
pub struct Unfolded<'k> {
    pub text: String,
    pub value: Value<'k>,
    view: View,
}

impl Unfolded<'_> {
    /// Where `range` of this text was written.
    pub fn source(&self, range: Range<usize>) -> Range<usize> {
        self.view.source(range)
    }
}

/// `value` of `text` as it reads; `None` if that is as it is written.
pub fn unfold<'k>(text: &str, value: &Value<'k>) -> Option<Unfolded<'k>> {
    let (bytes, start) = (&text.as_bytes()[..value.range.end], value.range.start);
    // A literal block keeps its lines, and has no escapes.
    if memchr::memchr2(b'\\', b'\n', &bytes[start..]).is_none() || bytes[start] == b'|' {
        return None;
    }
    let (mut view, mut copied) = (View::default(), start);
    view.copy(text.as_bytes(), value.lead.end - tail(&text[value.lead.clone()], LEAD).len()..value.lead.end);
    let lead = 0..view.bytes.len();
    for at in memchr::memchr2_iter(b'\\', b'\n', &bytes[start..]).map(|offset| start + offset) {
        if at >= copied
            && let Some((character, end)) = escape(bytes, at)
        {
            view.copy(bytes, copied..WHITESPACE.skip_back(bytes, at, if bytes[at] == b'\n' { copied } else { at }));
            view.push(character.map(String::from).unwrap_or_default().as_bytes(), at..end);
            copied = end;
        }
    }
    view.copy(bytes, copied..bytes.len());
    let text = String::from_utf8(view.bytes.clone()).ok()?;
    Some(Unfolded { value: Value { key: value.key, range: lead.end..text.len(), lead }, text, view })
}

/// What the escape or the line break at `at` stands for, and where it ends.
fn escape(text: &[u8], at: usize) -> Option<(Option<char>, usize)> {
    let numbered = |length: usize| {
        let code = u32::from_str_radix(str::from_utf8(text.get(at + 2..at + 2 + length)?).ok()?, 16).ok()?;
        Some((char::from_u32(code).or(Some(' ')), at + 2 + length))
    };
    match text[at..] {
        [b'\n', ..] => {
            let end = const { WHITESPACE.with(b"\n") }.skip(text, at);
            Some((Some(if text[at + 1..end].contains(&b'\n') { '\n' } else { ' ' }), end))
        }
        [_, b'\n', ..] | [_, b'\r', b'\n', ..] => Some((None, const { WHITESPACE.with(b"\n") }.skip(text, at + 1))),
        [_, b'x', ..] => numbered(2),
        [_, b'u', ..] => numbered(4),
        [_, b'U', ..] => numbered(8),
        [_, b'n', ..] => Some((Some('\n'), at + 2)),
        [_, b'r' | b't' | b' ' | b'_', ..] => Some((Some(' '), at + 2)),
        [_, same @ (b'"' | b'\'' | b'/' | b'\\'), ..] => Some((Some(same.into()), at + 2)),
        _ => None,
    }
}
