//! Finds values that are named by the structure around them, rather than by a name beside them: a column's heading, a
//! parent key, a record's type, or a label in a page.
//!
//! Each reader starts at a cue, after a cheap test of the bytes around it. [`Structures`] keeps their work linear.

mod indented;
mod lines;
mod page;
mod records;
mod sql;
mod table;
pub mod tree;

use super::named::{Form, Label, is_secret, label};
use super::sieve::{Cue, Sieve};
use super::{Finding, named};
use crate::text::{ByteSet, unescape_json};
use std::ops::Range;

/// How far back the start of a string is looked for, and how near an escape shows that a cue is in one.
const MAX_STRING: usize = 64 << 10;
const NEAR: usize = 512;

/// The structure that a cue may be part of.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Heading,
    Record,
    Label,
    Statement,
}

/// Reads the structures of one text, from left to right.
#[derive(Default)]
pub struct Structures {
    /// For each [`Kind`], where what has been read ends.
    done: [usize; 4],
    /// Where the last escaped string that was read ends.
    string_end: usize,
    /// How many strings this text is inside.
    depth: usize,
    records: records::Records,
    tables: sql::Tables,
}

impl Structures {
    /// Reads whatever the `name`, which has no secret beside it, may head or label.
    #[inline]
    pub fn scan_name(&mut self, text: &[u8], name: Range<usize>, found: &mut Vec<Finding>) {
        const FOLLOWS: ByteSet = ByteSet::of(b"\"'\\,;|\t\r\n <:=*`\xe2");
        if name.end < text.len() && !FOLLOWS.is_at(text, name.end) || name.start < self.string_end {
            return;
        }
        if records::may_mark(text, name.clone()) {
            self.read(text, Kind::Record, name.clone(), found);
        } else if name.start >= self.done[Kind::Heading as usize]
            && table::is_cell(text, name.clone())
            && table::is_heading(text, name.clone())
        {
            self.read(text, Kind::Heading, name.clone(), found);
        }
        if name.start >= self.done[Kind::Label as usize] && page::is_label(text, name.clone()) {
            self.read(text, Kind::Label, name, found);
        }
    }

    /// Reads the record or the statement that the `cue` at `at` may be part of.
    pub fn scan_cue(&mut self, text: &[u8], at: usize, cue: Cue, found: &mut Vec<Finding>) {
        const WORD: ByteSet = ByteSet::ALNUM.with(b"_");
        let word = || WORD.skip_back(text, at, at.saturating_sub(16))..WORD.skip(&text[..text.len().min(at + 16)], at);
        match cue {
            Cue::Mark if records::may_mark(text, word()) => self.read(text, Kind::Record, word(), found),
            Cue::Statement if at >= self.done[Kind::Statement as usize] => {
                if let Some(start) = sql::start_of_statement(text, at) {
                    self.read(text, Kind::Statement, start..at, found);
                }
            }
            _ => {}
        }
    }

    fn read(&mut self, text: &[u8], kind: Kind, place: Range<usize>, found: &mut Vec<Finding>) {
        if place.start < self.string_end {
            return;
        }
        if let Some(string) = self.escaped_string(text, place.start) {
            return self.read_string(text, string, found);
        }
        let end = match kind {
            Kind::Heading => table::read(text, place.start, found),
            Kind::Record => return self.records.read(text, place, found),
            Kind::Label => page::read(text, place, found),
            Kind::Statement => self.tables.read(text, place.start, found),
        };
        self.done[kind as usize] = self.done[kind as usize].max(end);
    }

    /// The content of the JSON string around `at`, if it has escaped line breaks or quotes near there.
    fn escaped_string(&self, text: &[u8], at: usize) -> Option<Range<usize>> {
        let near = &text[at.saturating_sub(NEAR)..text.len().min(at + NEAR)];
        let is_escape = |slash: usize| matches!(near.get(slash + 1), Some(b'n' | b'"'));
        if self.depth >= crate::decode::MAX_DEPTH || !memchr::memchr_iter(b'\\', near).any(is_escape) {
            return None;
        }
        let is_end = |at: &usize| {
            text[*at] == b'\n' || text[..*at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 0
        };
        let floor = self.string_end.max(at.saturating_sub(MAX_STRING));
        let open = memchr::memrchr2_iter(b'"', b'\n', &text[floor..at]).map(|offset| floor + offset).find(is_end);
        if open.map_or(floor == 0, |open| text[open] == b'\n') {
            return None;
        }
        let close = memchr::memchr2_iter(b'"', b'\n', &text[at..]).map(|offset| at + offset).find(is_end);
        let string = open.map_or(floor, |open| open + 1)..close.unwrap_or(text.len());
        text[string.clone()].contains(&b'\\').then_some(string)
    }

    fn read_string(&mut self, text: &[u8], string: Range<usize>, found: &mut Vec<Finding>) {
        let (view, first) = (unescape_json(&text[string.clone()]), found.len());
        let (mut inner, mut name_end) = (Self { depth: self.depth + 1, ..Self::default() }, 0);
        Sieve::new(&view.bytes).each_cue(|at, cue| match cue {
            Cue::Name | Cue::Key if at >= name_end => {
                let name = named::name_around(&view.bytes, at);
                name_end = name.end;
                inner.scan_name(&view.bytes, name, found);
            }
            _ => inner.scan_cue(&view.bytes, at, cue, found),
        });
        for finding in &mut found[first..] {
            let source = view.source(finding.range.clone());
            finding.range = string.start + source.start..string.start + source.end;
        }
        self.string_end = string.end;
    }
}

/// What a heading or a label such as `Secret access key` says about its values, if that is anything.
fn label_of(name: &[u8]) -> Option<Label> {
    label(name).filter(|&label| label < Label::Key)
}

/// Adds a finding for `value`, if that is a secret under `label`.
fn judge(text: &[u8], value: Range<usize>, (label, form): (Label, Form), found: &mut Vec<Finding>) {
    if is_secret(label, form, &text[value.clone()]) {
        found.push(Finding::generic(label.kind(), value));
    }
}

/// `range` without the whitespace at its ends.
fn trimmed(text: &[u8], range: Range<usize>) -> Range<usize> {
    let start = range.end - text[range.clone()].trim_ascii_start().len();
    start..start + text[start..range.end].trim_ascii_end().len()
}
