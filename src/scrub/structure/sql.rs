//! Finds the values that SQL puts into a column such as `password`, as a dump does.

use super::lines::Line;
use super::{Finding, Form, Label, judge, label_of};
use crate::text::ByteSet;
use std::collections::HashMap;
use std::ops::Range;

const MAX_TABLES: usize = 4096;
/// How far a statement's first bracket is from its start, and how long its list of columns is, at most.
const MAX_HEAD: usize = 192;
const MAX_COLUMNS: usize = 64 << 10;
const NAME: ByteSet = ByteSet::ALNUM.with(b"_");

/// Where the statement starts, if the cue at `at` is in `CREATE TABLE`, `INSERT INTO` or `COPY … FROM stdin`.
pub fn start_of_statement(text: &[u8], at: usize) -> Option<usize> {
    let starts_with = |start: usize, words: &str| {
        text.get(start..start + words.len()).is_some_and(|it| it.eq_ignore_ascii_case(words.as_bytes()))
    };
    let start = |before: usize, words| at.checked_sub(before).filter(|&start| starts_with(start, words));
    let copy = || {
        let line = crate::text::line_start(text, start(5, "from stdin")?, at.saturating_sub(4096));
        memchr::memmem::find(&text[line..at], b"COPY ").map(|offset| line + offset)
    };
    start(6, "create table ").or_else(|| start(3, "insert into ")).or_else(copy)
}

/// The tables that one text has created, each with its secret columns.
#[derive(Default)]
pub struct Tables(HashMap<Vec<u8>, Vec<Option<Label>>>);

impl Tables {
    /// Reads the statement at `start`. Returns where reading stopped.
    pub fn read(&mut self, text: &[u8], start: usize, found: &mut Vec<Finding>) -> usize {
        let Some(open) =
            memchr::memchr(b'(', &text[start..text.len().min(start + MAX_HEAD)]).map(|offset| start + offset)
        else {
            return start;
        };
        let mut words =
            text[start..open].split(|&byte| !NAME.has(byte)).filter(|word| !word.is_empty()).rev().peekable();
        let has_columns = words.next_if(|word| word.eq_ignore_ascii_case(b"values")).is_none();
        let table = words.next().unwrap_or_default().to_ascii_lowercase();
        let (columns, mut at) = match has_columns {
            true => {
                let (definitions, end) = items(&text[..text.len().min(open + MAX_COLUMNS)], open);
                (definitions.into_iter().map(|definition| column(&text[definition])).collect(), end)
            }
            false => (self.0.get(&table).cloned().unwrap_or_default(), open),
        };
        if columns.iter().all(Option::is_none) {
            return at;
        }
        match text[start..start + 2].to_ascii_lowercase()[..] {
            [b'c', b'r'] if self.0.len() < MAX_TABLES => {
                self.0.insert(table, columns);
            }
            [b'c', b'o'] => at = copied_rows(text, at, &columns, found),
            [b'i', _] => {
                while let Some(open) = next_row(text, at) {
                    let values;
                    (values, at) = items(text, open);
                    for (value, label) in values.into_iter().zip(&columns) {
                        if let Some((string, label)) = string_in(text, value).zip(*label) {
                            judge(text, string, (label, Form::Field), found);
                        }
                    }
                }
            }
            _ => {}
        }
        at
    }
}

/// What the `definition` of a column says about its values. A gutter may stand before the column's name.
fn column(definition: &[u8]) -> Option<Label> {
    let line = definition.trim_ascii_end().rsplit(|&byte| byte == b'\n').next()?;
    let name = line[super::lines::gutter(line)..].split(|&byte| !NAME.has(byte)).find(|word| !word.is_empty())?;
    label_of(name)
}

/// The items in the brackets that open at `open`, and where those end.
fn items(text: &[u8], open: usize) -> (Vec<Range<usize>>, usize) {
    let (mut items, mut start, mut depth, mut at, mut is_quoted) = (Vec::new(), open + 1, 0, open, false);
    while let Some(&byte) = text.get(at) {
        match byte {
            b'\'' => is_quoted = !is_quoted,
            // Only MySQL has backslash escapes. In other databases a string may end in a backslash: `'C:\',`.
            b'\\' if is_quoted && !matches!(text[at + 1..], [b'\'', b',' | b')', ..]) => at += 1,
            _ if is_quoted => {}
            b'(' => depth += 1,
            b',' | b')' if depth == 1 => {
                items.push(start..at);
                start = at + 1;
                if byte == b')' {
                    return (items, at + 1);
                }
            }
            b')' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    (items, text.len())
}

/// The bracket that opens the next row of values after `at`.
fn next_row(text: &[u8], at: usize) -> Option<usize> {
    let open = at + memchr::memchr2(b'(', b';', &text[at..text.len().min(at + MAX_HEAD)])?;
    let between = text[at..open].trim_ascii();
    let goes_on =
        between.is_empty() || between[0] == b',' || between.windows(6).any(|word| word.eq_ignore_ascii_case(b"values"));
    (text[open] == b'(' && goes_on).then_some(open)
}

/// The content of the string that ends `value`.
fn string_in(text: &[u8], value: Range<usize>) -> Option<Range<usize>> {
    let mut quotes = memchr::memchr_iter(b'\'', &text[value.clone()]).map(|offset| value.start + offset);
    let (open, close) = (quotes.next()?, quotes.next_back()?);
    // In `crypt('…', gen_salt('bf'))` the first string is the password.
    let close = if text[value.start..open].contains(&b'(') { quotes.next().unwrap_or(close) } else { close };
    Some(open + 1..close)
}

/// Reads the rows after PostgreSQL's `COPY`, whose line holds `at`.
fn copied_rows(text: &[u8], at: usize, columns: &[Option<Label>], found: &mut Vec<Finding>) -> usize {
    let mut end = at;
    for row in Line::at(text, at).iter().flat_map(|line| line.following(text)) {
        // A gutter may have tabs too, so the cells are counted from the right.
        let tabs = memchr::memrchr_iter(b'\t', &text[row.start..row.end]).map(|offset| row.start + offset + 1);
        let starts: Vec<_> = tabs.chain([row.start]).take(columns.len()).collect();
        if starts.len() < columns.len() || text[..row.end].ends_with(br"\.") {
            break;
        }
        let ends = [row.end].into_iter().chain(starts.iter().map(|start| start.saturating_sub(1)));
        for ((&start, end), label) in starts.iter().zip(ends).zip(columns.iter().rev()) {
            if let Some(label) = *label {
                judge(text, start..end, (label, Form::Field), found);
            }
        }
        end = row.end;
    }
    end
}
