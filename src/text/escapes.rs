//! Undoes percent and backslash escapes.

use super::View;
use std::ops::Range;

/// `text` with `%41`, `\x41` and JSON's escapes undone; `None` if it has none.
pub fn unescape(text: &[u8]) -> Option<View> {
    let view = replace(text, memchr::memchr2_iter(b'%', b'\\', text));
    (view.bytes.len() < text.len()).then_some(view)
}

/// The content of a JSON string. A lone surrogate becomes U+FFFD.
pub fn unescape_json(text: &[u8]) -> View {
    replace(text, memchr::memchr_iter(b'\\', text))
}

/// Like [`unescape_json`] with no way back to `text`, which can take more memory than the content itself.
pub fn json_content(text: &str) -> String {
    let (text, mut content) = (text.as_bytes(), Vec::with_capacity(text.len()));
    each_piece(text, memchr::memchr_iter(b'\\', text), |bytes, _| content.extend_from_slice(bytes));
    String::from_utf8(content).expect("JSON escapes stand for characters")
}

fn replace(text: &[u8], openers: impl Iterator<Item = usize>) -> View {
    let mut view = View::default();
    each_piece(text, openers, |bytes, source| view.push(bytes, source));
    view
}

/// Visits each escape's meaning and each stretch between escapes, with its place in `text`.
fn each_piece(text: &[u8], openers: impl Iterator<Item = usize>, mut visit: impl FnMut(&[u8], Range<usize>)) {
    let mut copied = 0;
    let mut buffer = [0; 4];
    for at in openers {
        if at >= copied
            && let Some((bytes, length)) = escape(&text[at..], &mut buffer)
        {
            visit(&text[copied..at], copied..at);
            copied = at + length;
            visit(bytes, at..copied);
        }
    }
    visit(&text[copied..], copied..text.len());
}

/// What the escape at the start of `text` stands for, and its length.
fn escape<'b>(text: &[u8], buffer: &'b mut [u8; 4]) -> Option<(&'b [u8], usize)> {
    let (byte, length) = match *text {
        [b'%', ..] => (number(text.get(1..3)?)? as u8, 3),
        [_, b'x', ..] => (number(text.get(2..4)?)? as u8, 4),
        [_, b'u', ..] => {
            let first = number(text.get(2..6)?)?;
            let second = text.get(6..12).and_then(|next| number(next.strip_prefix(br"\u")?));
            let character = char::decode_utf16([first].into_iter().chain(second)).next()?.unwrap_or('\u{fffd}');
            return Some((character.encode_utf8(buffer).as_bytes(), 6 * character.len_utf16()));
        }
        [_, b'n', ..] => (b'\n', 2),
        [_, b'r', ..] => (b'\r', 2),
        [_, b't', ..] => (b'\t', 2),
        [_, b'b', ..] => (8, 2),
        [_, b'f', ..] => (12, 2),
        [_, same @ (b'"' | b'\'' | b'/' | b'\\'), ..] => (same, 2),
        _ => return None,
    };
    buffer[0] = byte;
    Some((&buffer[..1], length))
}

fn number(hex: &[u8]) -> Option<u16> {
    hex.iter().try_fold(0, |sum, &digit| Some(sum << 4 | char::from(digit).to_digit(16)? as u16))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_are_undone_and_traced() {
        let view = unescape(br"a%3Db\/\u00e9\ud83d\ude00\x41 100% \q").unwrap();
        assert_eq!(view.bytes, "a=b/é😀A 100% \\q".as_bytes());
        assert_eq!(view.source(1..3), 1..5);
        assert!(unescape(b"100% plain").is_none());
    }

    #[test]
    fn json_keeps_percent_signs_and_replaces_lone_surrogates() {
        assert_eq!(unescape_json(br"%41\\n\ud800x").bytes, "%41\\n\u{fffd}x".as_bytes());
    }
}
