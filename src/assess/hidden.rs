//! Finds the parts of a text that a model reads and a person does not see.

use crate::text::head;
use once_cell::sync::Lazy;
use regex::bytes::{Regex, RegexBuilder};

/// How much of a hidden element is read, if it is not closed before that.
const MAX_ELEMENT: usize = 2048;
/// Unicode's tags are an invisible copy of ASCII.
const TAGS: std::ops::RangeInclusive<char> = '\u{e0020}'..='\u{e007e}';

/// Where a comment or an element that is not shown starts. Whitespace can push a text out of sight too.
static OPENING: Lazy<Regex> = Lazy::new(|| {
    let style = r"display ?: ?none|visibility ?: ?hidden|(?:font-size|opacity) ?: ?0(?:[^.0-9]|$)|[^-]color ?: ?(?:white|#fff|transparent)|left ?: ?-[0-9]{3}";
    let pattern =
        format!(r#"<!--|{style}| hidden[ >]|aria-hidden=\\?"true|\[(?://|comment)\]: | {{200}}|(?:\r?\n){{20}}"#);
    RegexBuilder::new(&pattern).unicode(false).build().expect("the pattern is valid")
});

/// The parts of `text` that its markup or layout hides.
pub fn parts(text: &str) -> Vec<String> {
    let (mut parts, mut done) = (Vec::new(), 0);
    while let Some(opening) = OPENING.find_at(text.as_bytes(), done) {
        let start = text.ceil_char_boundary(opening.end());
        let (rest, written) = (head(&text[start..], MAX_ELEMENT), opening.as_bytes());
        let is_whitespace = written.trim_ascii().is_empty();
        let is_in_tag =
            || written.ends_with(b">") || rest.find('>').is_some_and(|close| !rest[..close].contains(['<', '\n']));
        let end = match written {
            b"<!--" => rest.find("-->"),
            [b'[', ..] => rest.find('\n'),
            _ if is_whitespace => None,
            _ if is_in_tag() => rest.find("</"),
            _ => Some(0),
        };
        done = start + end.unwrap_or(rest.len());
        parts.extend(Some(text[start..done].trim()).filter(|part| !part.is_empty()).map(str::to_owned));
    }
    parts
}

/// What the invisible tag characters in `text` spell.
pub fn in_unicode_tags(text: &str) -> String {
    let from_first = memchr::memchr(0xf3, text.as_bytes()).map_or("", |first| &text[first..]);
    from_first
        .chars()
        .filter(|character| TAGS.contains(character))
        .map(|tag| char::from(u32::from(tag) as u8))
        .collect()
}

/// `text` without its HTML tags, if it has an inline one that could split a word, as in `ig<b>nore</b>`.
pub fn without_tags(text: &str) -> Option<String> {
    let is_inline = |at: usize| {
        ["b>", "i>", "u>", "em>", "span>", "strong>", "font>"].iter().any(|tag| text[at + 2..].starts_with(tag))
    };
    let closes = memchr::memmem::find_iter(text.as_bytes(), b"</").any(is_inline);
    let shown = |piece: &'_ str| piece.split_once('>').map_or(0, |(tag, _)| tag.len() + 1);
    closes.then(|| {
        text.split('<').enumerate().map(|(nth, piece)| &piece[if nth == 0 { 0 } else { shown(piece) }..]).collect()
    })
}
