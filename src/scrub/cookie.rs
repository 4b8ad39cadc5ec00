//! Finds session cookies in HTTP headers, in curl's cookie jar and in a browser's saved state.

use super::Finding;
use super::named::literal::{WHITESPACE, WORD_END, quote, quoted};
use super::named::{Form, Label, is_secret, label};
use crate::text::ByteSet;
use std::ops::Range;

const VALUE_END: ByteSet = WORD_END.with(b";,");

/// A finding for the cookie's `value` if it looks like a credential, unlike `theme=dark`.
pub fn credential(text: &[u8], name: &[u8], value: Range<usize>) -> Option<Finding> {
    let has = |word: &[u8]| name.windows(word.len()).any(|part| part.eq_ignore_ascii_case(word));
    let is_session_name = || has(b"sid") || has(b"sess") || label(name).is_some_and(|label| label < Label::Hint);
    let label = if value.len() >= 8 && is_session_name() { Label::Ambiguous } else { Label::Hint };
    is_secret(label, Form::Quoted, &text[value.clone()]).then(|| Finding::generic("cookie", value))
}

/// Reads the `Cookie` or `Set-Cookie` header named at `at`. Returns its end.
pub fn header(text: &[u8], at: usize, found: &mut Vec<Finding>) -> usize {
    if !text.get(at..at + 6).is_some_and(|word| word.eq_ignore_ascii_case(b"cookie")) {
        return at;
    }
    let name_end = at + 6 + usize::from(text.get(at + 6) == Some(&b's'));
    let separator = quote(text, name_end).unwrap_or(name_end);
    const SEPARATOR: ByteSet = ByteSet::of(b":=[ \t");
    let start = SEPARATOR.skip(text, separator);
    if start == separator { at } else { pairs(text, quote(text, start).unwrap_or(start), found) }
}

/// Reads the list of `name=value` pairs at `at`. Returns its end.
pub fn pairs(text: &[u8], mut at: usize, found: &mut Vec<Finding>) -> usize {
    const NAME: ByteSet = ByteSet::ALNUM.with(b"_-.%");
    loop {
        let name_end = NAME.skip(text, at);
        if name_end == at || text.get(name_end) != Some(&b'=') {
            return at;
        }
        let value = name_end + 1..VALUE_END.seek(text, name_end + 1);
        found.extend(credential(text, &text[at..name_end], value.clone()));
        if text.get(value.end) != Some(&b';') {
            return value.end;
        }
        at = WHITESPACE.skip(text, value.end + 1);
    }
}

/// Scans a line of curl's cookie jar. `at` is the last letter of the `TRUE` or `FALSE` before the path column. Returns
/// the offset where reading stopped.
pub fn jar_line(text: &[u8], at: usize, found: &mut Vec<Finding>) -> usize {
    let mut end = at + 1;
    let fields: [Range<usize>; 5] = std::array::from_fn(|_| {
        let start =
            end + [&b"\t"[..], br"\t"].iter().find(|tab| text[end..].starts_with(tab)).map_or(0, |tab| tab.len());
        end = WORD_END.seek(text, start);
        start..end
    });
    let [_path, is_secure, _expiry, name, value] = fields;
    if one_of!(&text[is_secure], "TRUE" "FALSE") {
        found.extend(credential(text, &text[name], value));
    }
    end
}

/// Scans the `value` member of a saved browser cookie: `{"value": "…", "httpOnly": true}`. `at` is inside `httpOnly`,
/// and nothing before `floor` is read. Returns the `floor` for the next call.
pub fn object(text: &[u8], at: usize, floor: usize, found: &mut Vec<Finding>) -> usize {
    let floor = floor.min(at);
    let start = memchr::memrchr(b'{', &text[floor..at]).map_or(at, |offset| floor + offset);
    let value = memchr::memchr_iter(b'v', &text[start..at]).map(|offset| start + offset).find_map(|name| {
        if !text[name..].starts_with(b"value") {
            return None;
        }
        let colon = quote(text, name + 5).unwrap_or(name + 5);
        (text.get(colon) == Some(&b':')).then(|| quoted(&text[..at], WHITESPACE.skip(text, colon + 1)))?
    });
    found.extend(value.and_then(|value| credential(text, b"", value)));
    at
}
