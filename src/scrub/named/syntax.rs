//! Finds the value that belongs to a name, in env files, JSON, YAML, TOML, command lines and code.

use super::layout::{next_line, starts_line};
use super::literal::{WHITESPACE, WORD_END, ends_line, quote, quoted, word};
use super::name::is_all_caps;
use super::paired::{element_text, form_part, paired};
use super::spaced::spaced;
use super::unquoted::{scrambled_line, unquoted};
use super::value::Form;
use crate::text::ByteSet;
use std::ops::Range;

/// A value's byte range, and the syntax that joins it to its name.
pub type Value = (Range<usize>, Form);

/// A quick test of whether the text at `at`, where a name ends, could introduce a value.
#[inline]
pub fn may_follow_name(text: &[u8], at: usize) -> bool {
    const SMALL: ByteSet = ByteSet::of(b"").with_range(b'a', b'z');
    match text[at..] {
        // Most names are words in a sentence, and the word after them is no value.
        [b' ', b'a'..=b'z', ..] => {
            let end = SMALL.skip(text, at + 1);
            !matches!(text[end..], [b' ', b'!'..=b'<' | b'>'..=b'~', ..] | [b',' | b'.', b' ' | b'\n', ..])
                || one_of!(&text[at + 1..end], "is" "or")
                || end - at > 12
        }
        [b'=' | b':' | b'"' | b'\'' | b'`' | b'\\' | b'&' | b'>' | b' ' | b'\t' | b'\r' | b'\n' | b']' | b'<', ..] => {
            true
        }
        [b'|' | b',', next, ..] if next.is_ascii_alphanumeric() => true,
        [b'(', next, ..] => !next.is_ascii_lowercase() && next != b')',
        [b'[', b']' | b'0'..=b'9', ..] | [b'*' | b'|' | b'?', b'*' | b'|' | b'?' | b'=', ..] => true,
        _ => false,
    }
}

/// The value of the name at `name`.
pub fn value_of(text: &[u8], name: Range<usize>) -> Option<Value> {
    let tag = const { ByteSet::ALNUM.with(b":") }.skip_back(text, name.start, name.start.saturating_sub(16));
    if text[..tag].ends_with(b"<") {
        return element_text(text, name.end);
    }
    assigned(text, name.clone())
        .or_else(|| next_argument(text, name.clone()))
        .or_else(|| form_part(text, name.clone()))
        .or_else(|| paired(text, name.clone()))
        .or_else(|| spaced(text, name))
}

/// The value in an assignment or comparison: `name = value`, `name: value`, `name := value`, `name == "value"`.
pub fn assigned(text: &[u8], name: Range<usize>) -> Option<Value> {
    let after_quote = quote(text, name.end);
    let mut closed = const { ByteSet::of(b"]*") }.skip(text, after_quote.unwrap_or(name.end));
    closed += usize::from(after_quote.is_some() && text.get(closed) == Some(&b')'));
    let separator = WHITESPACE.skip(text, closed);
    let nearby = |at: usize| Some((string(text, WHITESPACE.skip(text, at))?, Form::Nearby));
    let after = match text[separator..] {
        // In `DB_PASSWORD==…` the second `=` starts a generated password, and is no comparison.
        [b'=', ..] if separator == name.end && is_all_caps(&text[name.clone()]) && starts_line(text, name.start) => {
            separator + 1
        }
        [b'=' | b'!', b'=', b'=', ..] => return nearby(separator + 3),
        [b'=' | b'!', b'=', ..] | [b'|', b'|', ..] | [b'?', b'?', ..] | [b'o', b'r', b' ', ..] => {
            return nearby(separator + 2);
        }
        [b':', b':', ..] => return None,
        [b':', b'-', ..] if text[..name.start].ends_with(b"${") => return default_of_variable(text, name.start - 2),
        [b'(', ..] if separator == name.end => return nearby(separator + 1),
        [b'{', b' ', b'"' | b'\'' | b'\\', ..] if text[closed - 1] == b')' => return nearby(separator + 1),
        [b',', ..]
            if after_quote.is_some() && (is_first_argument(text, name.start) || follows_id(text, name.start)) =>
        {
            return nearby(separator + 1);
        }
        [b'>', ..] if after_quote.is_some() => return element_text(text, separator),
        [b':' | b'?', b'=', ..] | [b'=', b'>', ..] | [b'<', b'-', ..] if separator > closed => separator + 2,
        [b'0'..=b'9', b':', b' ', ..] => separator + 2,
        [b':', b'*', b'*', b' ', ..] => separator + 3,
        [b'=' | b':', ..] => separator + 1,
        _ => return typed(text, separator),
    };
    let start = WHITESPACE.skip(text, after);
    let is_colon = text[separator] == b':';
    let is_tight = start == after && separator == name.end && !is_colon;
    let start = if is_colon && start > after { after_yaml_property(text, start) } else { start };
    if let Some(default) = default_of_variable(text, quote(text, start).unwrap_or(start)) {
        return Some(default);
    }
    if let Some(password) = scrambled_line(text, name.start, start) {
        return Some((password, Form::Setting));
    }
    if let Some(content) = string(text, start) {
        let is_shell_word = is_tight && is_all_caps(&text[name]) && is_word(text, start);
        let form = if is_shell_word { Form::Setting } else { Form::Quoted };
        return (after_quote.is_some() || !is_between_strings(&text[content.clone()])).then_some((content, form));
    }
    if matches!(text[start..], [b'{', b'"' | b'\n', ..]) {
        return None;
    }
    if let Some(next) = next_line(text, name.start, start) {
        // `NAME=` sets nothing, and the next line is another setting.
        if is_tight {
            return None;
        }
        return item(text, next).map(|content| (content, Form::Nearby));
    }
    if is_colon && let Some(value) = block_scalar(text, name.start, start).or_else(|| typed(text, start)) {
        return Some(value);
    }
    // Go prints a header as `Name:[value]`.
    if is_colon && start == after && text.get(start) == Some(&b'[') && ByteSet::ALNUM.is_at(text, start + 1) {
        return Some((word(text, start + 1, &const { WORD_END.with(b"]") }), Form::Inline));
    }
    wrapped(text, name.start, start).or_else(|| Some(unquoted(text, name, start, is_tight)))
}

/// The value in `${NAME:-value}`.
fn default_of_variable(text: &[u8], at: usize) -> Option<Value> {
    let end = text[at..].starts_with(b"${").then(|| const { ByteSet::ALNUM.with(b"_") }.skip(text, at + 2))?;
    text[end..].starts_with(b":-").then(|| (word(text, end + 2, &const { WORD_END.with(b"}") }), Form::Setting))
}

/// In `"password=" + x + "…"` the first quote closes a string, and what seems quoted is code.
fn is_between_strings(content: &[u8]) -> bool {
    matches!(
        content,
        [b' ' | b',' | b')', b' ' | b'+' | b'.' | b';', ..]
            | [b'+' | b',' | b')', b'a'..=b'z', ..]
            | [b'\'', b'.', b'$', ..]
    ) && !content.iter().any(u8::is_ascii_digit)
}

/// Skips a YAML anchor or tag: `&name`, `!!str`.
fn after_yaml_property(text: &[u8], at: usize) -> usize {
    let ([b'&', b'a'..=b'z', ..] | [b'!', b'!', ..]) = text[at..] else { return at };
    let end = const { ByteSet::of(b"_-").with_range(b'a', b'z') }.skip(text, at + 2);
    if text.get(end) == Some(&b' ') && !ends_line(text, end) { end + 1 } else { at }
}

/// Whether the string at `at` is one word without brackets, so that it reads the same without its quotes.
fn is_word(text: &[u8], at: usize) -> bool {
    const PLAIN: ByteSet = ByteSet::ALNUM.with(b"_-");
    quote(text, PLAIN.skip(text, at + 1)).is_some()
}

fn is_first_argument(text: &[u8], name_start: usize) -> bool {
    matches!(text[..name_start], [.., b'(', _] | [.., b'(', b'\\', _])
}

/// Whether the string at `name_start` follows the number that starts a row of SQL: `(7,'smtp_password',…`.
fn follows_id(text: &[u8], name_start: usize) -> bool {
    let id_end = const { ByteSet::of(b"', ") }.skip_back(text, name_start, name_start.saturating_sub(3));
    let id = const { ByteSet::of(b"0123456789") }.skip_back(text, id_end, id_end.saturating_sub(12));
    id < id_end && text[..id].ends_with(b"(")
}

/// A string literal, with or without a prefix such as `b`, `@` or `r#`.
fn string(text: &[u8], at: usize) -> Option<Range<usize>> {
    let prefix = match text.get(at..)? {
        [b'r', b'#', ..] => 2,
        [b'b' | b'r' | b'u' | b'L' | b'@' | b'N', ..] => 1,
        _ => 0,
    };
    quoted(text, at + prefix)
}

/// The string at `at`, or the word of a YAML list's entry, unless it is a key or an option.
fn item(text: &[u8], at: usize) -> Option<Range<usize>> {
    let content = string(text, at).or_else(|| {
        let entry = text[..at].ends_with(b"- ").then(|| word(text, at, &WORD_END))?;
        (ends_line(text, entry.end) && !text[entry.clone()].ends_with(b":")).then_some(entry)
    })?;
    let is_key = quote(text, content.end).is_some_and(|end| text.get(end) == Some(&b':'));
    (!is_key && text.get(content.start) != Some(&b'-')).then_some(content)
}

/// The item after `previous` in a list or a call.
pub fn next_item(text: &[u8], previous: Range<usize>) -> Option<Range<usize>> {
    let closed = quote(text, previous.end).unwrap_or(previous.end);
    if text.get(closed) == Some(&b',') {
        let next = next_line(text, previous.start, closed + 1).unwrap_or_else(|| WHITESPACE.skip(text, closed + 1));
        return item(text, next);
    }
    item(text, next_line(text, previous.start, closed).filter(|&next| text[..next].ends_with(b"- "))?)
}

/// The new value in Terraform's `"old" -> "new"`.
pub fn replacement(text: &[u8], old: Range<usize>) -> Option<Range<usize>> {
    let closed = quote(text, old.end)?;
    text[closed..].starts_with(b" -> ").then(|| quoted(text, closed + 4))?
}

/// `["--token", "value"]`, in JSON or YAML.
fn next_argument(text: &[u8], name: Range<usize>) -> Option<Value> {
    text[name.start..].starts_with(b"--").then(|| Some((next_item(text, name)?, Form::Setting)))?
}

/// `name: &str = "value"`, `name string = "value"`, `name[] = "value"`, `name { get; } = "value"`.
fn typed(text: &[u8], at: usize) -> Option<Value> {
    const TYPE: ByteSet = ByteSet::ALNUM.with(b" &'[]<>|?_");
    const ACCESSORS: ByteSet = ByteSet::of(b"{ getsini;}");
    let near = &text[..text.len().min(at + 24)];
    let equals = if near[at..].starts_with(b"{ get;") { &ACCESSORS } else { &TYPE }.skip(near, at);
    near[equals..].starts_with(b"= ").then(|| Some((string(text, equals + 2)?, Form::Quoted)))?
}

/// `SecretStr("value")`, `[]byte("value")`, `["value"]`. A lookup such as `getenv("NAME")` has this form too.
fn wrapped(text: &[u8], name_start: usize, at: usize) -> Option<Value> {
    const CALLEE: ByteSet = ByteSet::ALNUM.with(b"_.:[]");
    const POWERSHELL: &[u8] = b"ConvertTo-SecureString ";
    let near = &text[..text.len().min(at + 32)];
    let open = CALLEE.skip(near, at);
    let start = match near.get(open) {
        // These look up a caption's translation.
        Some(b'(') if one_of!(&near[at..open], "__" "gettext" "trans" "I18n.t" "i18n.t") => return None,
        Some(b'(') => open + 1,
        Some(b'-') if near[at..].starts_with(POWERSHELL) => at + POWERSHELL.len(),
        _ if near[at..open].ends_with(b"[") => next_line(text, name_start, open).unwrap_or(open),
        _ => return None,
    };
    Some((quoted(text, start)?, Form::Nearby))
}

/// YAML's `|` or `>`, and the one word on the next line.
fn block_scalar(text: &[u8], name_start: usize, at: usize) -> Option<Value> {
    let indicator = match text[at..] {
        [b'|' | b'>', b'-' | b'+', ..] => 2,
        [b'|' | b'>', ..] => 1,
        _ => return None,
    };
    let value = word(text, next_line(text, name_start, at + indicator)?, &WORD_END);
    ends_line(text, value.end).then_some((value, Form::Line))
}
