//! Finds the value that a page labels: in HTML, in a browser's snapshot of it, or in its bare text.

use super::lines::{Line, gutter};
use super::{Finding, Form, Label, judge, label_of, trimmed};
use crate::scrub::texture::looks_generated;
use crate::text::ByteSet;
use once_cell::sync::Lazy;
use regex::bytes::{Regex, RegexBuilder};
use std::ops::Range;

/// How far from its label a value is, and how long a label or a tag, at most.
const REACH: usize = 512;
const MAX_LABEL: usize = 48;
const LABEL: ByteSet = ByteSet::ALNUM.with(b" _-");

fn pattern(source: &str) -> Regex {
    RegexBuilder::new(source).unicode(false).build().expect("the pattern is valid")
}

static VALUE: Lazy<Regex> = Lazy::new(|| pattern(r#"\svalue=(?:"([^"\n]*)"|'([^'\n]*)'|([^\s"'>]+))"#));
/// The text of a line in a snapshot: after the role and its attributes, or else the quoted name.
static NODE: Lazy<Regex> =
    Lazy::new(|| pattern(r#"(?:- |uid=\S+ )([A-Za-z]+)(?: "([^"]*)")?(?: \[[^\]]*\])*(?:: "?(.*?)"?$)?"#));
/// The start of a row or a cell of a table, and what the cell holds.
static CELL: Lazy<Regex> = Lazy::new(|| {
    pattern(
        r#"(?i)(<tr[ >]|- row\b)|<t[dh](?:\s[^>]*)?>\s*(?:<[a-z][^>]*>\s*)*([^<]*)|- (?:cell|gridcell|columnheader|rowheader)(?: "([^"\n]*)")?|(</table)"#,
    )
});

/// Whether `name` ends the text of an element, the name of a node in a snapshot, an attribute of a field, or a line.
#[inline]
pub fn is_label(text: &[u8], name: Range<usize>) -> bool {
    let end = const { ByteSet::of(b":*\\") }.skip(&text[..text.len().min(name.end + 2)], name.end);
    let is_in_field = || {
        memchr::memrchr(b'<', &text[name.start.saturating_sub(REACH / 2)..name.start]).is_some_and(|offset| {
            text[name.start.saturating_sub(REACH / 2) + offset..]
                .get(..6)
                .is_some_and(|tag| tag.eq_ignore_ascii_case(b"<input"))
        })
    };
    let is_placed = match text[end..] {
        [b'<', b'/', ..] | [b'"', b' ', b'[', ..] => true,
        [b'"', b':' | b' ' | b'\n' | b'\\', ..] if is_in_node(text, name.start) => true,
        [b'"' | b'\'' | b' ', ..] => {
            matches!(text[..name.start], [.., b'=', b'"' | b'\''] | [.., b'=', b'\\', b'"'] | [.., b'e', b'='])
                && is_in_field()
        }
        // In bare text a label is capitalised, and has a line to itself.
        [b'\n' | b'\r', ..] | [b'n', ..] => {
            let start = LABEL.skip_back(text, name.start, name.start.saturating_sub(MAX_LABEL));
            let first = text[start..name.end]
                .iter()
                .skip(usize::from(text[..start].ends_with(b"\\")))
                .find(|byte| byte.is_ascii_alphabetic());
            first.is_some_and(u8::is_ascii_uppercase) && (text[end] != b'n' || text[end - 1] == b'\\')
        }
        _ => false,
    };
    is_placed && label_of(&text[whole_label(text, name)]).is_some()
}

fn is_in_node(text: &[u8], at: usize) -> bool {
    let open = LABEL.skip_back(text, at, at.saturating_sub(MAX_LABEL));
    let role = const { ByteSet::of(b"\\\" ") }.skip_back(text, open, open.saturating_sub(3));
    [&b"textbox"[..], b"StaticText", b"cell", b"header"].iter().any(|name| text[..role].ends_with(name))
}

fn whole_label(text: &[u8], name: Range<usize>) -> Range<usize> {
    LABEL.skip_back(text, name.start, name.start.saturating_sub(MAX_LABEL))..name.end
}

/// Reads the value that the label ending in `name` is for. Returns where reading stopped.
pub fn read(text: &[u8], name: Range<usize>, found: &mut Vec<Finding>) -> usize {
    let Some(label) = label_of(&text[whole_label(text, name.clone())]) else { return name.end };
    let floor = name.start.saturating_sub(REACH);
    let open = memchr::memrchr2(b'<', b'>', &text[floor..name.start]).map(|offset| floor + offset);
    let (before, after) = (&text[floor..name.start], &text[name.end..text.len().min(name.end + 4)]);
    let is_heading = open.is_some_and(|open| {
        text[floor..open]
            .rsplit(|&byte| byte == b'<')
            .next()
            .is_some_and(|tag| tag.starts_with(b"th") || tag.starts_with(b"TH"))
    }) || before
        .rsplit(|&byte| byte == b'\n')
        .next()
        .is_some_and(|line| memchr::memmem::find(line, b"columnheader").is_some());
    let end = if is_heading { column(text, name.start, found) } else { name.end };
    match open {
        Some(open) if text[open..].get(..6).is_some_and(|tag| tag.eq_ignore_ascii_case(b"<input")) => {
            field(text, open, label, found)
        }
        _ if after.contains(&b'<') => next_element(text, name.end, label, found),
        _ => {
            next_line(text, name.end, label, found);
        }
    }
    end
}

/// Judges the `value` attribute of the `<input>` that opens at `open`.
fn field(text: &[u8], open: usize, label: Label, found: &mut Vec<Finding>) {
    let mut is_quoted = false;
    let mut is_end = |at: &usize| {
        is_quoted ^= text[*at] == b'"';
        text[*at] == b'>' && !is_quoted
    };
    let end = (open..text.len().min(open + 2 * REACH)).find(&mut is_end).unwrap_or(open);
    let is_button = ["submit", "button", "checkbox", "radio"]
        .iter()
        .any(|kind| memchr::memmem::find(&text[open..end], kind.as_bytes()).is_some());
    if let Some(value) = value_in(text, open..end).filter(|value| !is_button && !text[value.clone()].contains(&b'<')) {
        judge(text, value, (label, Form::Field), found);
    }
}

fn value_in(text: &[u8], tag: Range<usize>) -> Option<Range<usize>> {
    let value = VALUE.captures(&text[tag.clone()])?.iter().skip(1).flatten().next()?;
    Some(tag.start + value.start()..tag.start + value.end())
}

/// Judges the field, or else the first text, after the label's closing tag.
fn next_element(text: &[u8], mut at: usize, label: Label, found: &mut Vec<Finding>) {
    let near = &text[..text.len().min(at + REACH)];
    while let Some(open) = memchr::memchr(b'<', &near[at..]).map(|offset| at + offset) {
        // What stands before a tag on its line may be only the line's gutter.
        let line = memchr::memrchr(b'\n', &text[at..open]).map(|offset| at + offset + 1);
        let line = line.filter(|&start| text[start + gutter(&text[start..open])..open].trim_ascii().len() <= 1);
        let value = trimmed(text, at..line.unwrap_or(open));
        if text[value.clone()].iter().any(u8::is_ascii_alphanumeric) {
            return shown(text, value, label, found);
        } else if text[open..].starts_with(b"<input") {
            return field(text, open, label, found);
        }
        at = memchr::memchr(b'>', &near[open..]).map_or(near.len(), |offset| open + offset + 1);
    }
}

/// Judges what a text box holds, or else the next text in a snapshot or on a page.
fn next_line(text: &[u8], at: usize, label: Label, found: &mut Vec<Finding>) -> Option<()> {
    let line = Line::at(text, at).filter(|line| line.end - line.start <= REACH)?;
    let node = |line: Line| NODE.captures(&text[line.start..line.end]);
    let placed = |line: Line, part: regex::bytes::Match| line.start + part.start()..line.start + part.end();
    let is_box = |node: &regex::bytes::Captures| &node[1] == b"textbox";
    let in_box =
        |line: Line| node(line)?.get(3).map(|it| placed(line, it)).or_else(|| value_in(text, line.start..line.end));
    let is_own_box = node(line).is_some_and(|node| is_box(&node));
    if let Some(value) = in_box(line).filter(|_| is_own_box) {
        judge(text, value, (label, Form::Field), found);
        return None;
    }
    for next in line.following(text).take(3).take_while(|next| next.end - next.start <= 2 * REACH) {
        let value = match node(next) {
            Some(node) if is_box(&node) => in_box(next)?,
            // A box with a placeholder has its text on a line below.
            Some(node) if is_own_box && &node[1] == b"text" => {
                judge(text, placed(next, node.get(3)?), (label, Form::Field), found);
                return Some(());
            }
            Some(node) => node.get(3).or(node.get(2)).map_or(0..0, |it| placed(next, it)),
            None if is_own_box => continue,
            None => trimmed(
                text,
                next.content(text)
                    + usize::from(
                        matches!(text.get(next.content(text)), Some(b'+' | b'-'))
                            && text[line.content(text)] == text[next.content(text)],
                    )..next.end,
            ),
        };
        if !value.is_empty() {
            shown(text, value, label, found);
            return Some(());
        }
    }
    None
}

/// Judges a text that merely follows a label. That is weak evidence, so it must be one generated word with a digit.
fn shown(text: &[u8], value: Range<usize>, label: Label, found: &mut Vec<Finding>) {
    let word = &text[value.clone()];
    if looks_generated(word)
        && !word.iter().any(|byte| b" \"'<>();,:".contains(byte) || !byte.is_ascii())
        && word.iter().any(u8::is_ascii_digit)
    {
        judge(text, value, (label, Form::Line), found);
    }
}

/// Judges the cells of the table in whose heading `at` is. Returns where the table ends.
fn column(text: &[u8], at: usize, found: &mut Vec<Finding>) -> usize {
    let floor = at.saturating_sub(8 * REACH);
    let rows = CELL.captures_iter(&text[floor..at]).filter_map(|cell| cell.get(1));
    let Some(mut end) = rows.last().map(|row| floor + row.end()) else { return at };
    let (mut labels, mut index) = (Vec::new(), None);
    while let Some(cell) =
        CELL.captures(&text[end..text.len().min(end + 8 * REACH)]).filter(|cell| cell.get(4).is_none())
    {
        let value = cell.get(2).or(cell.get(3)).map_or(0..0, |it| trimmed(text, end + it.start()..end + it.end()));
        match &mut index {
            _ if cell.get(1).is_some() => index = Some(0),
            None => labels.push(label_of(&text[value])),
            // The heading of another table.
            Some(_) if cell[0].starts_with(b"- column") => break,
            Some(index) => {
                // A table of two columns may be pairs of a label and a value, so a cell there needs more evidence.
                let form = if labels.len() > 2 { Form::Field } else { Form::Line };
                if let Some(&Some(label)) = labels.get(*index) {
                    judge(text, value, (label, form), found);
                }
                *index += 1;
            }
        }
        end += cell.get_match().end();
    }
    end
}
