//! Finds the record around a mark such as `kind: Secret` or `passwords:` in a text, and has it read as a tree.

use super::indented::{self, Row};
use super::lines::Line;
use super::{Finding, Form, Label, label_of, tree};
use crate::json::{Json, Text};
use crate::scrub::named;
use crate::text::ByteSet;
use std::ops::Range;

/// What stands between a key and its value.
const BETWEEN: ByteSet = ByteSet::of(b" :=\"'\\");
/// How many bytes of a collection are looked at for a secret.
const MEMBERS: usize = 768;
/// How many times its own length a text may be read again, since an outer record holds those read before it.
const REREADINGS: usize = 8;

/// Whether the word at `name` may mark a record, name a collection of secrets, or be in a list of columns.
#[inline]
pub fn may_mark(text: &[u8], name: Range<usize>) -> bool {
    let near = &text[..text.len().min(name.end + 8)];
    let (word, value) = (&text[name.clone()], BETWEEN.skip(near, name.end));
    let is_key = text[name.end..value].iter().any(|byte| matches!(byte, b':' | b'='));
    let opens = matches!(text[value..], [b'{' | b'\n' | b'\r', ..])
        || value > name.end && text[value - 1..].starts_with(br"\n");
    match text[value..] {
        // A lock file lists packages by their paths, such as `node_modules/js-tokens`.
        _ if text[..name.start].ends_with(b"/") && is_key => false,
        _ if is_key && opens => {
            let near = &text[value..text.len().min(value + 96)];
            let has_value =
                || memchr::memmem::find(near, b"alue").is_some() || near.iter().take(4).any(|&byte| byte == b'0');
            one_of!(word, "sensitive_values" "after_sensitive" "before_sensitive")
                || (named::label_of_collection(word).is_some() || label_of(word).is_some() && has_value())
                    && may_hold_secret(&text[value..text.len().min(value + MEMBERS)])
        }
        [b't' | b'T', b'r', b'u', b'e', ..] if is_key => tree::is_mark(word, b"true"),
        _ if is_key => false,
        [b',' | b']' | b')', ..] if value > name.end && is_among_columns(text, value) => label_of(word).is_some(),
        _ => {
            let end = BETWEEN.skip_back(text, name.start, name.start.saturating_sub(8));
            end >= 4 && end < name.start && tree::is_mark(&text[end - 4..end], word)
        }
    }
}

/// Whether one of the first `members` of a record could be a secret. That is far cheaper to tell than reading it.
fn may_hold_secret(members: &[u8]) -> bool {
    const END: ByteSet = ByteSet::of(b" \"'\\\r\n");
    memchr::memchr2_iter(b':', b'=', members).any(|at| {
        let start = BETWEEN.skip(members, at);
        let value = &members[start..END.seek(members, start)];
        named::is_secret(Label::Password, Form::Line, value.strip_suffix(b",").unwrap_or(value))
    })
}

/// Whether only more names follow `at` in a list, and then rows.
fn is_among_columns(text: &[u8], at: usize) -> bool {
    const NAMES: ByteSet = ByteSet::ALNUM.with(b"_ ,\"'\\\r\n");
    let near = &text[..text.len().min(at + 512)];
    let end = NAMES.skip(near, at);
    let next = const { ByteSet::of(b" ,\"'\\\r\n") }.skip(near, end + 1);
    matches!(near.get(end), Some(b']' | b')'))
        && [&b"["[..], b"(", b"rows", b"data", b"values", b"index"]
            .iter()
            .any(|it| near[next.min(near.len())..].starts_with(it))
}

/// Reads the records of one text.
#[derive(Default)]
pub struct Records {
    /// Where the last JSON that was read ends.
    json_end: usize,
    /// The last indented record that was read, and how far its outermost keys are indented.
    last: (Range<usize>, usize),
    has_tried_whole: bool,
    bytes_read: usize,
}

impl Records {
    /// Reads the record around `mark`.
    pub fn read(&mut self, text: &[u8], mark: Range<usize>, found: &mut Vec<Finding>) {
        if mark.start < self.json_end || self.bytes_read > REREADINGS * text.len() {
            return;
        }
        if !std::mem::replace(&mut self.has_tried_whole, true) && json(text, 0..text.len(), found) {
            self.json_end = text.len();
            return;
        }
        let Some(row) = Line::at(text, mark.start).and_then(|line| Row::of(text, line)) else {
            self.bytes_read += 1024;
            return;
        };
        let Line { start, end } = row.line;
        self.bytes_read += end - start;
        if let Some(open) = memchr::memchr2(b'{', b'[', &text[start..mark.start]).map(|offset| start + offset) {
            // JSON in a line of a log may have a bracketed time or level before it.
            let brace = memchr::memchr(b'{', &text[open..mark.start]).map_or(open, |offset| open + offset);
            let close =
                |closer| memchr::memrchr(closer, &text[mark.start..end]).map_or(end, |offset| mark.start + offset + 1);
            if !json(text, open..close(b']'), found) {
                json(text, brace..close(b'}'), found);
            }
            self.json_end = end;
        } else if !self.last.0.contains(&mark.start) || row.indent < self.last.1 {
            let (indent, rows) = (row.indent, rows_around(text, row));
            tree::each_secret(&indented::tree(text, &rows), &mut |string, kind| {
                found.push(Finding::generic(kind, string.id..string.id + string.value.len()))
            });
            self.last = (rows[0].line.start..rows[rows.len() - 1].line.end, indent);
            self.bytes_read += self.last.0.len();
        }
    }
}

/// The rows of the record that `row` is a member of.
fn rows_around(text: &[u8], row: Row) -> Vec<Row> {
    let (line, indent) = (row.line, row.indent);
    let is_inside = |row: &Row| row.indent >= indent && !row.is_separator(text);
    let starts_record = |row: &Row| row.is_item && row.indent == indent;
    let (mut rows, mut earlier) = (vec![row], std::iter::successors(line.previous(text), |line| line.previous(text)));
    while !rows.last().is_some_and(starts_record)
        && let Some(row) = earlier.find_map(|line| Row::of(text, line)).filter(is_inside)
    {
        rows.push(row);
    }
    rows.reverse();
    let later = line.following(text).filter_map(|line| Row::of(text, line));
    rows.extend(later.take_while(|row| is_inside(row) && !starts_record(row)));
    rows
}

/// Reads `text[range]` if it is JSON, or the same as Python prints it. Returns whether it is.
fn json(text: &[u8], range: Range<usize>, found: &mut Vec<Finding>) -> bool {
    let Some(source) = str::from_utf8(&text[range.clone()]).ok().filter(|it| it.trim_start().starts_with(['{', '[']))
    else {
        return false;
    };
    let mut read = |source: &str| {
        let mut add = |string: &Text, kind| {
            let mut quotes =
                memchr::memchr_iter(b'"', &source.as_bytes()[string.id..]).map(|offset| string.id + offset);
            let end = quotes.find(|&at| source[..at].bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 0);
            found.extend(end.map(|end| Finding::generic(kind, range.start + string.id..range.start + end)));
        };
        Json::parse(source).map(|value| tree::each_secret(&value, &mut add)).is_ok()
    };
    // Each replacement keeps the length, and so every offset.
    let as_json = || {
        let lists = source.replace('\'', "\"").replace('(', "[").replace(')', "]");
        lists.replace("True", "true").replace("False", "false").replace("None", "null")
    };
    read(source) || ["{'", "['", "('"].iter().any(|start| source.contains(start)) && read(&as_json())
}
