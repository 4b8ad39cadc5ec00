//! Finds the cells under a heading such as `password`: in CSV, Markdown, a database client's table or a data frame.

use super::lines::{Line, gutter};
use super::{Finding, Form, Label, judge, label_of, trimmed};
use crate::text::{ByteSet, line_start};
use std::ops::Range;

/// The most bytes in a heading line, and in the name of one column.
const MAX_HEADING: usize = 2048;
const MAX_NAME: usize = 48;
/// A cell with the delimiter in it, or with a line break, spoils its row. After this many the table is over.
const MAX_SPOILED: usize = 2;
const DELIMITERS: [&str; 6] = ["|", "│", "┃", "\t", ",", ";"];
/// What a heading is made of.
const HEADING: ByteSet = ByteSet::ALNUM.with(b" _-.|,;\t\"'`*#/\\\r+").with_range(0x80, 0xff);
/// What a line under or around a heading is drawn with.
const RULE: ByteSet = ByteSet::of(b" -+=|:\t").with_range(0x80, 0xff);

/// Whether `name` ends as a cell does, before a delimiter, a gap or the end of its line.
#[inline]
pub fn is_cell(text: &[u8], name: Range<usize>) -> bool {
    let end = const { ByteSet::of(b"\"'\\`*") }.skip(&text[..text.len().min(name.end + 2)], name.end);
    let follows_comma = || matches!(text[..name.start], [.., b','] | [.., b',', b' ']);
    match text[end..] {
        [b',', next, ..] => !matches!(next, b' ' | b'\n' | b'\r' | b'\\') || text[name.end] == b'\\' || follows_comma(),
        [b';', next, ..] => next.is_ascii_alphabetic() || next == b'"',
        [b' ', b' ' | b'|' | 0xe2 | b'\n' | b'A'..=b'Z', ..] | [b'|' | b'\t' | b'\r' | b'\n' | 0xe2, ..] => true,
        [b'n' | b't' | b'r', ..] => end > name.end && text[end - 1] == b'\\',
        // A data frame has one space between headings that are wider than their cells.
        [b' ', b'a'..=b'z', ..] => text[..name.start].ends_with(b"  "),
        _ => false,
    }
}

/// Whether the line around `name` could be a heading, and `name` that of a secret's column.
pub fn is_heading(text: &[u8], name: Range<usize>) -> bool {
    let end = HEADING.skip(&text[..text.len().min(name.end + MAX_HEADING)], name.end);
    let rest = &text[name.end..end];
    if text.get(end) != Some(&b'\n') && !rest.windows(2).any(|pair| pair == br"\n") {
        return false;
    }
    // The fence of a private key ends in dashes.
    if text[name.clone()].ends_with(b"--") {
        return false;
    }
    // `Key` says nothing by itself, and `Access key` does.
    let words =
        const { ByteSet::ALNUM.with(b" ") }.skip_back(text, name.start, name.start.saturating_sub(MAX_NAME / 4));
    if label_of(&text[words..name.end]).or_else(|| label_of(&text[name.clone()])).is_none() {
        return false;
    }
    let floor = name.start.saturating_sub(MAX_HEADING);
    let start = line_start(text, name.start, floor);
    let content = start + gutter(&text[start..name.start]);
    // The first line of a string has the string's start before it.
    let first = HEADING.skip_back(text, name.start, content);
    first == content && (start > floor || start == 0) || text[first..name.start].contains(&b'"')
}

/// Reads the table whose heading holds `at`. Returns where reading stopped.
pub fn read(text: &[u8], at: usize, found: &mut Vec<Finding>) -> usize {
    let Some(heading) = Line::at(text, at) else { return at };
    let names = &text[heading.content(text).min(at)..heading.end];
    let end = match DELIMITERS.into_iter().find(|delimiter| memchr::memmem::find(names, delimiter.as_bytes()).is_some())
    {
        Some(delimiter) => delimited(text, heading, delimiter.as_bytes(), found),
        None => aligned(text, heading, found),
    };
    end.unwrap_or(heading.end)
}

fn is_rule(text: &[u8], line: Line) -> bool {
    let drawn = &text[line.content(text)..line.end];
    let has_stroke = drawn
        .windows(3)
        .any(|part| matches!(part, b"---" | b"===" | b":--" | b"--:" | [0xe2, 0x94 | 0x95, 0x80 | 0x81 | 0x90]));
    has_stroke && RULE.skip(drawn, 0) == drawn.len()
}

/// The cells of `line`. In CSV a delimiter between quotes is part of its cell.
fn cells(text: &[u8], line: Line, delimiter: &[u8]) -> Vec<Range<usize>> {
    let (mut cells, mut start, mut is_quoted) = (Vec::new(), line.start, false);
    for at in memchr::memchr2_iter(delimiter[0], b'"', &text[line.start..line.end]).map(|offset| line.start + offset) {
        if text[at] == b'"' {
            is_quoted = !is_quoted
                && matches!(delimiter, b"," | b";")
                && (at == start || cells.is_empty() || text[at - 1] == b'"');
        } else if !is_quoted && text[at..].starts_with(delimiter) {
            cells.push(start..at);
            start = at + delimiter.len();
        }
    }
    cells.push(start..line.end);
    cells
}

/// What `cell` of `line` holds, without a gutter, a diff's mark if the table `has_marks`, whitespace and quotes.
fn content(text: &[u8], line: Line, cell: Range<usize>, has_marks: bool) -> Range<usize> {
    let mut cell = cell;
    if cell.start <= line.content(text) {
        cell.start = cell.end.min(line.content(text) + usize::from(has_marks));
    }
    let mut cell = trimmed(text, cell);
    while let [first @ (b'"' | b'\'' | b'`'), .., last]
    | [first @ b'*', b'*', .., b'*', last]
    | [first @ b'*', _, .., last] = text[cell.clone()]
        && first == last
        && text[cell.clone()].iter().any(|&byte| byte != b'*')
    {
        cell = cell.start + 1..cell.end - 1;
    }
    cell
}

fn delimited(text: &[u8], heading: Line, delimiter: &[u8], found: &mut Vec<Finding>) -> Option<usize> {
    let has_marks = matches!(text.get(heading.content(text)), Some(b'+' | b'-'));
    let places = cells(text, heading, delimiter);
    let names: Vec<_> = places.iter().map(|cell| &text[content(text, heading, cell.clone(), has_marks)]).collect();
    let is_ruled = heading.next(text).is_some_and(|line| is_rule(text, line));
    let is_csv = matches!(delimiter, b"," | b";");
    // With no rule under it, a heading is the first line that fills this many cells. A title above it leaves some empty.
    let is_above = |line| {
        let cells = cells(text, line, delimiter);
        cells.len() != names.len() || is_csv && cells.iter().any(|cell| trimmed(text, cell.clone()).is_empty())
    };
    let is_first = || delimiter == b"\t" || heading.previous(text).is_none_or(is_above);
    let is_name = |name: &&[u8]| name.len() <= MAX_NAME && !name.contains(&b'"') && (is_ruled || !name.ends_with(b"."));
    let is_tight =
        matches!(delimiter, b"|" | b"\t") || !places.iter().skip(1).any(|cell| text[cell.clone()].starts_with(b" "));
    let lists_accounts = names.len() >= 3 && names.iter().any(|name| names_account(name));
    // With a space after each comma it may be a sentence.
    let is_list = || {
        is_tight
            || lists_accounts
                && names.iter().all(|name| const { ByteSet::ALNUM.with(b"_") }.skip(name, 0) == name.len())
    };
    if !names.iter().all(is_name) || !(is_ruled || is_list() && is_first()) {
        return None;
    }
    let form = if is_ruled || is_tight && lists_accounts { Form::Field } else { Form::Line };
    let columns: Vec<_> = (0..names.len()).filter_map(|index| Some((index, label_of(names[index])?))).collect();
    let (mut end, mut spoiled) = (heading.end, 0);
    for row in heading.following(text).filter(|&row| !is_rule(text, row)).take_while(|_| !columns.is_empty()) {
        let mut cells = cells(text, row, delimiter);
        // A cell may hold the delimiter. In an aligned table, only those right under the heading's delimiters count.
        if cells.len() > names.len()
            && places[..names.len() - 1]
                .iter()
                .all(|cell| text[row.start..row.end].get(cell.end - heading.start) == Some(&delimiter[0]))
        {
            cells = places
                .iter()
                .map(|cell| row.start + cell.start - heading.start..row.end.min(row.start + cell.end - heading.start))
                .collect();
            cells.last_mut()?.end = row.end;
        }
        if cells.len() != names.len() {
            spoiled += 1;
            if spoiled > MAX_SPOILED
                || !(is_tight && is_csv) && row.content(text) + usize::from(has_marks) >= row.end
                || end == heading.end && !is_ruled
            {
                break;
            }
            continue;
        }
        // Another table may follow with no gap.
        let is_heading = row.next(text).is_some_and(|line| {
            is_rule(text, line) && line.next(text).is_some_and(|it| self::cells(text, it, delimiter).len() > 1)
        });
        if is_heading && !heading.following(text).nth(2).is_some_and(|line| is_rule(text, line)) {
            break;
        }
        for &(index, label) in &columns {
            judge(text, content(text, row, cells[index].clone(), has_marks), (label, form), found);
        }
        (end, spoiled) = (row.end, 0);
    }
    Some(end)
}

fn names_account(name: &[u8]) -> bool {
    let name = name.to_ascii_lowercase();
    ["user", "login", "mail", "host", "url"].iter().any(|word| memchr::memmem::find(&name, word.as_bytes()).is_some())
}

/// The words of `line`, each with the columns of the screen that it covers.
fn words(text: &[u8], line: Line) -> Vec<(Range<usize>, Range<usize>)> {
    let (mut words, mut column) = (Vec::<(Range<usize>, Range<usize>)>::new(), 0);
    for (at, &byte) in (line.content(text)..line.end).map(|at| (at, &text[at])) {
        let is_mark = column == 0 && matches!(byte, b'+' | b'-') && text.get(at + 1) == Some(&b' ');
        let width = usize::from(byte & 0xc0 != 0x80);
        match words.last_mut() {
            _ if byte == b' ' || is_mark => {}
            Some((bytes, columns)) if bytes.end == at => (bytes.end, columns.end) = (at + 1, column + width),
            _ => words.push((at..at + 1, column..column + width)),
        }
        column += width;
    }
    words
}

/// Reads a table whose cells stand under their headings, on the left or on the right, with only spaces between.
fn aligned(text: &[u8], heading: Line, found: &mut Vec<Finding>) -> Option<usize> {
    let names = words(text, heading);
    let has_marks = matches!(text.get(heading.content(text)), Some(b'+' | b'-'));
    let is_ruled = heading.next(text).is_some_and(|line| is_rule(text, line));
    let is_in_capitals =
        names.len() > 1 && !text[heading.content(text)..heading.end].iter().any(u8::is_ascii_lowercase);
    let is_apart = |index: usize| index == 0 || names[index].0.start > names[index - 1].0.end + 1;
    let column = |index: usize| {
        // `API KEY` is one heading.
        let first = (0..=index).rfind(|&first| is_apart(first) || !is_in_capitals && !is_ruled)?;
        let is_last = index + 1 == names.len() || is_apart(index + 1) || !is_in_capitals && !is_ruled;
        let label = label_of(&text[names[first].0.start..names[index].0.end]).filter(|_| is_last)?;
        Some((names[first].1.start..names[index].1.end, label))
    };
    let columns: Vec<(Range<usize>, Label)> = (0..names.len()).filter_map(column).collect();
    let mut end = heading.end;
    for row in heading.following(text).filter(|&row| !is_rule(text, row)).take_while(|_| !columns.is_empty()) {
        let cells = words(text, row);
        // A data frame numbers its rows, and sets its cells to the right.
        let is_frame = cells.len() > names.len()
            && names.len() > 1
            && text[cells[0].0.clone()].last().is_some_and(u8::is_ascii_digit);
        let is_lone = names.len() == 1 && cells.len() == 1 && is_ruled;
        let is_grid = || {
            cells.len() == names.len()
                && (0..names.len()).all(|at| is_apart(at) && cells[at].1.start == names[at].1.start)
        };
        if !is_lone && (cells.len() < 2 || !(is_ruled || is_in_capitals || is_frame || names.len() > 2 && is_grid())) {
            break;
        }
        for (place, label) in &columns {
            let is_under =
                |columns: &Range<usize>| columns.end == place.end || columns.start == place.start && !is_frame;
            if let Some((cell, _)) = cells.iter().find(|(_, columns)| is_lone || is_under(columns)) {
                let cell = content(text, row, cell.clone(), has_marks);
                judge(
                    text,
                    cell,
                    (*label, if is_ruled && names.len() > 1 || is_frame { Form::Field } else { Form::Line }),
                    found,
                );
            }
        }
        end = row.end;
    }
    Some(end)
}
