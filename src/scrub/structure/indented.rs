//! Reads lines as a tree by their indentation alone. That fits YAML and printed JSON, behind a gutter or cut off.

use super::lines::Line;
use super::trimmed;
use crate::json::{Json, MAX_NESTING, Text};
use crate::text::ByteSet;
use std::iter::Peekable;
use std::ops::Range;

/// One line that has something on it.
pub struct Row {
    pub line: Line,
    /// How far its key is indented. A list's dash and a diff's mark count as indentation.
    pub indent: usize,
    /// Whether it starts an item of a list.
    pub is_item: bool,
    key: Range<usize>,
    value: Range<usize>,
}

impl Row {
    /// `None` for an empty line or a comment.
    pub fn of(text: &[u8], line: Line) -> Option<Self> {
        let (text, content) = (&text[..line.end], line.content(text));
        let marked = content
            + usize::from(matches!(
                text[content..],
                [b'+', ..] | [b'-', b' ', b' ', ..] | [b'-', b'a'..=b'z' | b'-' | b'"', ..]
            ));
        let mut start = const { ByteSet::of(b" \t") }.skip(text, marked);
        let is_item = text[start..].starts_with(b"- ");
        start += 2 * usize::from(is_item);
        if matches!(text[start..], [] | [b'#', ..]) {
            return None;
        }
        let colon = (start..line.end)
            .take(256)
            .find(|&at| matches!(text[at..], [b':'] | [b':', b' ', ..] | [b' ', b'=', b' ', ..]));
        let key = unquoted(text, start..colon.unwrap_or(start));
        let value = trimmed(text, colon.map_or(start, |colon| line.end.min(colon + 2))..line.end);
        Some(Self { line, indent: start - content, is_item, key, value })
    }

    /// Whether this is the `---` between two YAML documents.
    pub fn is_separator(&self, text: &[u8]) -> bool {
        self.key.is_empty() && matches!(&text[self.value.clone()], b"--" | b"---")
    }
}

/// `range` without the comma after it, its quotes, or else a comment.
fn unquoted(text: &[u8], range: Range<usize>) -> Range<usize> {
    let range = trimmed(text, range);
    match text[range.clone()] {
        [open @ (b'"' | b'\''), ref rest @ ..] if let Some(close) = memchr::memrchr(open, rest) => {
            range.start + 1..range.start + 1 + close
        }
        ref bare => {
            let length = memchr::memmem::find(bare, b" #").unwrap_or(bare.len() - usize::from(bare.ends_with(b",")));
            trimmed(text, range.start..range.start + length)
        }
    }
}

/// The record that `rows` make. Each string's id is where it starts in `text`.
pub fn tree<'t>(text: &'t [u8], rows: &[Row]) -> Json<'t> {
    record(text, &mut rows.iter().peekable(), 0, 0)
}

fn record<'t, 'r>(
    text: &'t [u8],
    rows: &mut Peekable<impl Iterator<Item = &'r Row>>,
    indent: usize,
    depth: usize,
) -> Json<'t> {
    let string =
        |range: Range<usize>| Text { id: range.start, value: str::from_utf8(&text[range]).unwrap_or_default().into() };
    let mut items = vec![Vec::new()];
    while let Some(row) = rows.next_if(|row| row.indent >= indent) {
        let written = &text[row.value.clone()];
        let opens = matches!(written, [] | [b'{' | b'['] | [b'|' | b'>'] | [b'|' | b'>', b'-' | b'+']);
        let value = match written {
            // The lines of a block are text, whatever they look like.
            [b'|' | b'>', ..] if opens => {
                let lines = std::iter::from_fn(|| rows.next_if(|inner| inner.indent > row.indent));
                Json::List(
                    lines
                        .map(|inner| Json::Text(string(inner.line.content(text) + inner.indent..inner.line.end)))
                        .collect(),
                )
            }
            _ if opens && depth < MAX_NESTING => record(text, rows, row.indent + 1, depth + 1),
            [b'}' | b']' | b'{' | b'[', ..] => Json::Null,
            // In Terraform's source, what is not quoted is an expression.
            [first, ..] if text[..row.value.start].ends_with(b" = ") && *first != b'"' && written != b"true" => {
                Json::Null
            }
            b"true" | b"true," => Json::Scalar("true".into()),
            _ => Json::Text(string(unquoted(text, row.value.clone()))),
        };
        // A dash among a record's members does not make a list of it.
        if row.is_item && (items.len() > 1 || items[0].is_empty()) {
            items.push(Vec::new());
        }
        items.last_mut().expect("there is always one").push((string(row.key.clone()), value));
    }
    items.retain(|members| !members.is_empty());
    if items.len() == 1 { Json::Map(items.remove(0)) } else { Json::List(items.into_iter().map(Json::Map).collect()) }
}
