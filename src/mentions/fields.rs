//! Cuts a text into its values: those of YAML, JSON, Python's notation, mail headers and tables, and lines of prose.
//!
//! A tool's output is seldom one valid document, so this reads line by line and never fails.

use crate::text::ByteSet;
use std::ops::Range;

const WHITESPACE: ByteSet = ByteSet::of(b" \t\r");
const DIGIT: ByteSet = ByteSet::of(b"0123456789");
const KEY: ByteSet = ByteSet::ALNUM.with(b"_-. *\"'`").with_range(0x80, 0xff);
/// What a line of prose starts with. A quoted line is an item of a list in JSON.
const PROSE: ByteSet = ByteSet::ALNUM.with(b"<*#>(").with_range(0x80, 0xff);
/// How many bytes before a wanted value are read in any case, for the prose that leads up to it.
pub const LEAD: usize = 256;
pub const MAX_KEY: usize = 48;
const MAX_KEY_WORDS: usize = 3;

/// One value.
pub struct Value<'t> {
    /// Its key, or its column's heading; empty if it has none.
    pub key: &'t str,
    pub range: Range<usize>,
    /// The prose before it, which may introduce it, as "Send the report to" does. Empty in a document without prose.
    pub lead: Range<usize>,
}

type Visit<'v> = &'v mut dyn FnMut(Value);

/// One line, without the number that a viewer puts before it.
struct Line {
    /// From its first visible byte, after any list marker.
    content: Range<usize>,
    indent: usize,
    /// How far the list marker pushes the content in.
    marker: usize,
}

/// Visits the values of the lines of `text` that hold one of the sorted offsets `wanted`, and the items under their keys.
pub fn each(text: &str, mut wanted: &[usize], visit: Visit) {
    let (bytes, mut wants_items, mut skipped_for) = (text.as_bytes(), false, None);
    let (mut at, mut lead, mut parent, mut heading) = (0, 0..0, "", None::<Range<usize>>);
    // The names in the heading, once they are needed, and the last key that had its value on further lines.
    let (mut names, mut section, mut follows_gap) = (Vec::new(), "", false);
    while at < text.len() && (wants_items || !wanted.is_empty()) {
        if !wants_items && skipped_for.replace(wanted[0]) != Some(wanted[0]) {
            (at, heading) = skip(bytes, at, wanted[0]).map_or((at, heading), |later| (later, None));
        }
        let line = line_at(bytes, at);
        let (start, keyed) = (line.content.start, key_of(text, line.content.clone()));
        let mut range = keyed.map_or(start, |(_, value)| value)..line.content.end;
        if !range.is_empty() && (keyed.is_some() || line.marker > 0) {
            let column = line.indent + if keyed.is_some() { line.marker } else { 0 };
            range.end = end_of_scalar(text, range.clone(), column);
        }
        at = range.end + 1;
        let count = wanted.iter().take_while(|&&offset| offset < at).count();
        let is_item = wants_items && keyed.is_none() && line.marker > 0;
        let is_wanted = count > 0 || is_item;
        (wanted, wants_items) = (&wanted[count..], is_item || count > 0 && range.is_empty());
        let is_row = keyed.is_none() && cells(bytes, range.clone()).nth(1).is_some();
        let key = keyed.map_or(if line.marker > 0 { parent } else { "" }, |(key, _)| key);
        // `From:` starts a new mail, so the prose of the previous mail does not introduce what follows.
        if key.eq_ignore_ascii_case("from") || key.eq_ignore_ascii_case("sender") {
            lead = 0..0;
        }
        // An address may be the key of a map, as in a file's list of permissions.
        let is_entry = line.indent > 0 && bytes.get(const { KEY.with(b"@+") }.skip(bytes, start)) == Some(&b':');
        let is_bare = keyed.is_none() && line.marker == 0 && !is_entry;
        // After an empty line, a row with a wanted value continues the table. Any other row may head a new one.
        heading = heading.filter(|_| is_bare && (is_wanted && is_row || !follows_gap));
        follows_gap = text[range.clone()].trim().is_empty();
        let named = if says_nothing(key) && line.indent > 0 && !section.is_empty() { section } else { key };
        if is_wanted && !in_brackets(text, Value { key: named, range: range.clone(), lead: lead.clone() }, visit) {
            match heading.clone().filter(|_| is_row) {
                Some(heading) => read_row(text, range.clone(), heading, &mut names, &lead, visit),
                // A first row may be a sentence with a comma or two spaces in it.
                None if is_row => {
                    cells(bytes, range.clone()).for_each(|range| visit(Value { key, lead: start..range.start, range }))
                }
                None => visit(Value {
                    key: named,
                    range: range.clone(),
                    lead: if is_bare { 0..start } else { lead.clone() },
                }),
            }
        }
        let is_prose = match keyed {
            // People start a remark with `Note:`. The keys of data are in lower case, or name a part of a record.
            Some(_) => {
                key.starts_with(char::is_uppercase)
                    && (!is_for_text(&key.to_lowercase()) || key.eq_ignore_ascii_case("note"))
            }
            None => !is_row && PROSE.is_at(bytes, start) && (is_bare || parent.is_empty()),
        };
        if is_prose && (keyed.is_none() || text[range.clone()].split(' ').nth(2).is_some()) {
            lead = if start <= lead.end + 4 { lead.start } else { start }..range.end;
        }
        if keyed.is_some() {
            parent = if range.is_empty() { key } else { "" };
            section = if matches!(text[range].trim(), "" | "{") { key } else { section };
        } else if is_row && heading.as_ref().is_none_or(|title| !is_wanted && is_title(&text[title.clone()])) {
            (heading, names) = (Some(range), Vec::new());
        }
    }
}

/// Visits the cells of `row`, each under its name in `heading`. Those `names` are read only once.
fn read_row<'t>(
    text: &'t str,
    row: Range<usize>,
    heading: Range<usize>,
    names: &mut Vec<&'t str>,
    lead: &Range<usize>,
    visit: Visit,
) {
    if names.is_empty() {
        names.extend(cells(text.as_bytes(), heading).map(|name| text[name].trim()));
    }
    let mut before = "";
    for (at, range) in cells(text.as_bytes(), row).enumerate() {
        let key = names.get(at).copied().filter(|name| !says_nothing(name)).unwrap_or(before);
        before = text[range.clone()].trim();
        visit(Value { key, range, lead: lead.clone() });
    }
}

/// Whether `row` has an empty cell near its start, as a spreadsheet's title or the upper row of its heading has.
fn is_title(row: &str) -> bool {
    row.as_bytes().array_windows().take(LEAD).any(|pair| matches!(pair, b",," | b";;"))
}

/// Whether `key` is too generic to label its value, as `number` is under `passport:`. The key above it, or the cell
/// before it, is then the label.
pub fn says_nothing(key: &str) -> bool {
    ["number", "value"].iter().any(|plain| key.eq_ignore_ascii_case(plain))
}

/// Whether a key that ends in `word` is for free text.
pub fn is_for_text(word: &str) -> bool {
    matches!(
        word,
        "body"
            | "text"
            | "subject"
            | "title"
            | "description"
            | "message"
            | "comment"
            | "note"
            | "notes"
            | "memo"
            | "content"
            | "snippet"
            | "summary"
            | "review"
            | "reviews"
    )
}

/// The start of a line after `at`, and well before `wanted`, that is inside no other value and no table.
fn skip(text: &[u8], at: usize, wanted: usize) -> Option<usize> {
    let breaks = memchr::memrchr_iter(b'\n', text.get(at..wanted.saturating_sub(LEAD))?);
    breaks.map(|offset| at + offset + 1).find(|&start| {
        // Most lines of code show at once that they are indented.
        !matches!(text[start..], [b'\t', ..] | [b' ', b' ', b'A'..=b'~', ..]) && {
            let line = line_at(text, start);
            line.indent == 0 && !line.content.is_empty() && cells(text, line.content).nth(1).is_none()
        }
    })
}

fn line_at(text: &[u8], start: usize) -> Line {
    let end = memchr::memchr(b'\n', &text[start..]).map_or(text.len(), |offset| start + offset);
    let text = &text[..end];
    let number = WHITESPACE.skip(text, start);
    let digits = DIGIT.skip(text, number);
    let start = match text[digits..] {
        [b'\t', ..] if digits > number && number > start => digits + 1,
        [b':' | b'|', b' ', ..] if digits > number => digits + 2,
        [0xe2, 0x86, 0x92, ..] => digits + "→".len(),
        _ => start,
    };
    let first = WHITESPACE.skip(text, start);
    let mut content = first;
    while let [b'-' | b'*', b' ', ..] | [b'0'..=b'9', b'.', b' ', ..] = text[content..] {
        content = WHITESPACE.skip(text, content + 2);
    }
    Line { content: content..end, indent: first - start, marker: content - first }
}

/// The key that `line` starts with, and where its value starts.
fn key_of(text: &str, line: Range<usize>) -> Option<(&str, usize)> {
    let bytes = &text.as_bytes()[..line.end];
    let end = KEY.skip(&bytes[..line.end.min(line.start + MAX_KEY)], line.start);
    let value = match bytes[end..] {
        [b':', b'*', b'*', ..] => end + 3,
        [b':'] | [b':', b' ' | b'\t' | b'\r', ..] | [b'=', ..] => end + 1,
        // iCalendar and vCard: `ATTENDEE;CN=Ada:mailto:ada@acme.test`.
        [b':' | b';', next, ..] if next != b'/' && bytes[line.start..end].iter().all(u8::is_ascii_uppercase) => {
            end + memchr::memchr(b':', &bytes[end..])? + 1
        }
        _ => return None,
    };
    let written = text[line.start..end].trim_end();
    let key = written.trim_matches(['*', '"', '\'', '`']);
    // A quote that is still open starts a string.
    let is_open = written.starts_with(['"', '\'']) && !written.ends_with(['"', '\'']);
    (!key.is_empty() && !is_open && key.split(' ').nth(MAX_KEY_WORDS).is_none())
        .then(|| (key, WHITESPACE.skip(bytes, value)))
}

/// Where the value that starts with `first` ends. In YAML it goes on in the lines that are indented past `column`.
fn end_of_scalar(text: &str, first: Range<usize>, column: usize) -> usize {
    let (bytes, mut end, mut next) = (text.as_bytes(), first.end, first.end + 1);
    // A plain scalar, neither quoted nor a block, ends at the next line that looks like a key.
    let is_plain = !matches!(bytes[first.start], b'"' | b'\'' | b'|' | b'>');
    while next < text.len() && !matches!(bytes[first.start], b'{' | b'[') {
        let line = line_at(bytes, next);
        if !line.content.is_empty() {
            if line.indent <= column || is_plain && key_of(text, line.content.clone()).is_some() {
                break;
            }
            end = line.content.end;
        }
        next = line.content.end + 1;
    }
    end
}

/// The cells of a table's `row`: between tabs, bars, wide gaps, or commas and semicolons that no space follows.
fn cells(text: &[u8], row: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    const SPECIAL: ByteSet = ByteSet::of(b"\"\t|,; ");
    let (text, mut start, mut is_quoted) = (&text[..row.end], row.start, false);
    std::iter::from_fn(move || {
        let end = (start..text.len()).filter(|&at| SPECIAL.has(text[at])).find(|&at| {
            is_quoted ^= text[at] == b'"';
            !is_quoted
                && matches!(
                    text[at..],
                    [b'\t' | b'|', ..] | [b',' | b';', b'!'..=0xff, ..] | [b' ', b' ', b'0'..=b'z', ..]
                )
                && !(text[at] == b' ' && matches!(text[..at].trim_ascii_end(), [.., b'|' | b'.']))
        });
        let cell = start..end.unwrap_or(text.len());
        start = cell.end + 1;
        (cell.start <= text.len()).then_some(cell)
    })
}

/// Visits the strings and numbers in `value`, if it is written as JSON or Python write theirs. Returns whether it is.
fn in_brackets(text: &str, value: Value, visit: Visit) -> bool {
    const BARE: ByteSet = ByteSet::ALNUM.with(b"_-.+@").with_range(0x80, 0xff);
    let bytes = &text.as_bytes()[..value.range.end];
    if !matches!(bytes[value.range.clone()].trim_ascii_end(), [.., b'"' | b'\'' | b'}' | b']' | b')' | b',']) {
        return false;
    }
    let (mut at, mut key, mut values, mut has_string) = (value.range.start, value.key, Vec::new(), false);
    while at < bytes.len() {
        let (item, end) = match bytes[at] {
            b'"' | b'\'' => {
                let Some(close) = end_of_string(bytes, at) else { return false };
                has_string = true;
                (at + 1..close, close + 1)
            }
            byte if BARE.has(byte) => (at..BARE.skip(bytes, at), BARE.skip(bytes, at)),
            _ => {
                at += 1;
                continue;
            }
        };
        at = WHITESPACE.skip(bytes, end);
        match bytes.get(at) {
            Some(b':' | b'=') if !bytes[at..].starts_with(b"://") && !text[item.clone()].contains('@') => {
                key = Some(&text[item]).filter(|name| !says_nothing(name) || key.is_empty()).unwrap_or(key)
            }
            None | Some(b',' | b'}' | b']' | b'(' | b')' | b':') => values.push((key, item)),
            _ => return false,
        }
    }
    // A row of CSV has its keys in its heading.
    let is_notation = has_string
        && (values.len() == 1
            || memchr::memchr3(b'{', b'[', b'(', &bytes[value.range.start..]).is_some()
            || key != value.key);
    if is_notation {
        for (key, range) in values {
            visit(Value { key, range, lead: value.lead.clone() });
        }
    }
    is_notation
}

/// Where the quote at `open` is closed. YAML and CSV write a quote inside a string twice.
fn end_of_string(text: &[u8], open: usize) -> Option<usize> {
    let mut at = open + 1;
    loop {
        at += memchr::memchr2(text[open], b'\\', text.get(at..)?)?;
        if text[at] != b'\\' && text.get(at + 1) != Some(&text[open]) {
            return Some(at);
        }
        at += 2;
    }
}
