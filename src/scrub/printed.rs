//! Finds the secret in what a password store, a secret manager or a token command has printed.
//!
//! The command says that there is one, so it needs neither a shape nor a name. The rest of the output is kept.

use super::named::{self, Form, Label, is_placeholder, is_secret};
use super::{Finding, texture};
use crate::text::names::is_among;
use once_cell::sync::Lazy;
use regex::bytes::{Regex, RegexBuilder};
use std::ops::Range;

/// Words with which a program says that it has no secret to print.
const FAILURES: &str =
    "error error: [error] fatal: warning: usage: denied not failed unable cannot invalid exit exited no";
/// The members that hold the secret in a manager's answer.
const HOLDERS: &str = "value secretstring secretbinary plaintext authorizationtoken";
const SHORTEST: usize = 4;

/// The few columns of a query, or the field that a filter or a setting's name ends in.
static SELECTED: Lazy<Regex> = Lazy::new(|| {
    let columns = r"(?i:\bselect\s+([\w.]+(?:\s*,\s*[\w.]+){0,2})\s+from\b)";
    let field =
        r#"(?:\b[jy]q |jsonpath=|--query |\bconfig(?:ure)? )[^|;&\n=(]*?(?:\.|get )([\w-]+)(?:['"}]|\s*$| [^=|])"#;
    RegexBuilder::new(&format!("{columns}|{field}")).unicode(false).build().expect("the pattern is valid")
});

/// Whether `command` selects a secret by its name, which the output then lacks: `jq -r .db.password`.
pub fn selects_secret(command: &str) -> bool {
    const LONGEST: usize = 1024;
    let is_secret = |name: &[u8]| named::label(name.trim_ascii()).is_some_and(|label| label <= Label::Secret);
    // Most commands name no secret at all, and need not wait for the pattern.
    let names_secret =
        || command.as_bytes().split(|byte| !byte.is_ascii_alphanumeric() && !b"_-".contains(byte)).any(is_secret);
    let lists = || SELECTED.captures_iter(command.as_bytes()).filter_map(|parts| parts.get(1).or(parts.get(2)));
    command.len() <= LONGEST
        && names_secret()
        && lists().any(|list| list.as_bytes().split(|&byte| byte == b',').any(is_secret))
}

/// What is known of the command whose output is looked at.
pub struct Printing {
    /// The command's arguments. A word of the output that is also among them is a name or an echo, and no secret.
    pub written: String,
    /// Whether nothing but the secret's command adds to the output.
    pub is_alone: bool,
}

impl Printing {
    /// The secrets in `output`, which stands under the key `name` in the result.
    pub fn secrets_in(&self, name: &str, output: &str) -> Vec<Finding> {
        let (mut found, mut start, mut is_first) = (Vec::new(), 0, true);
        // Asked for a folder, a password store draws a tree of names.
        if output
            .lines()
            .nth(1)
            .is_some_and(|line| ["├──", "└──", "|-- ", "`-- "].iter().any(|it| line.starts_with(it)))
        {
            return found;
        }
        for line in output.split_inclusive('\n') {
            let offset = start + line.len() - line.trim_start().len();
            let ranges = match is_among(HOLDERS, name) || is_among(" text stdout output content result data body", name)
            {
                true => self.in_line(line.trim(), is_first),
                false => {
                    let is_secret = is_generated(line.trim()) && !named::only_describes(name.as_bytes());
                    Vec::from_iter(is_secret.then(|| 0..line.trim().len()))
                }
            };
            found.extend(
                ranges.into_iter().map(|range| Finding::generic("secret", offset + range.start..offset + range.end)),
            );
            (start, is_first) = (start + line.len(), is_first && line.trim().is_empty());
        }
        super::placeholder::spare_placeholders(output.as_bytes(), &mut found);
        found
    }

    fn in_line(&self, line: &str, is_first: bool) -> Vec<Range<usize>> {
        let place = |part: &str| {
            part.as_ptr().addr() - line.as_ptr().addr()..part.as_ptr().addr() - line.as_ptr().addr() + part.len()
        };
        let is_new =
            |value: &str| value.len() >= SHORTEST && !self.written.contains(value) && !is_placeholder(value.as_bytes());
        let bare = |value: &'_ str| value.trim_end_matches(',').trim_matches(['"', '\'']).to_owned();
        let is_failure = line.split_whitespace().nth(1).is_some()
            && line.split_whitespace().any(|word| is_among(FAILURES, word.trim_end_matches('.')));
        let is_structured = line.starts_with("{\"")
            || line.starts_with("[{")
            || line.ends_with([':', '{', '[']) && line.len() > 1 && !texture::is_scrambled(line.as_bytes());
        // `pass` keeps the password on the first line, whatever it is made of, and `op read` prints nothing else.
        let is_one_value = !line.contains(char::is_whitespace) && !is_setting(line) && (self.is_alone || !is_row(line))
            || is_first
                && (self.is_alone || !is_setting(line))
                && !line.contains([':', '\t', '|'])
                && !line.contains("  ")
                && !line.contains(" = ");
        if is_one_value && !is_structured && !is_failure {
            let value =
                line.strip_prefix('"').and_then(|rest| rest.trim_end_matches(',').strip_suffix('"')).unwrap_or(line);
            let is_likely =
                self.is_alone && value.contains(char::is_alphanumeric) && !is_among("null true false none", value)
                    || is_secret(Label::Password, Form::Line, value.as_bytes());
            return Vec::from_iter((is_likely && is_new(value)).then(|| place(value)));
        }
        let mut words = line
            .split([' ', '\t', '|', '"', ',', '\\'])
            .filter(|word| !word.is_empty() && !matches!(*word, ":" | "=" | "{" | "}"))
            .peekable();
        let (mut ranges, mut name) = (Vec::new(), String::new());
        while let Some(word) = words.next() {
            let word = match word.split_once('=').filter(|_| is_setting(word)) {
                Some((key, value)) => {
                    name = key.into();
                    value
                }
                None => word,
            };
            let name_now = std::mem::replace(&mut name, bare(word.trim_end_matches(':')));
            let is_held =
                is_among(HOLDERS, &name_now) && line.contains(['"', ':']) && word.contains(char::is_alphanumeric);
            let is_last_of_pair =
                words.peek().is_none() && !is_failure && is_secret(Label::Password, Form::Inline, word.as_bytes());
            if is_new(word)
                && (is_held || (is_generated(word) || is_last_of_pair) && !named::only_describes(name_now.as_bytes()))
            {
                ranges.push(place(word));
            }
        }
        ranges
    }
}

/// Whether `line` is a name or a number and then more cells, as in `alice|…`.
fn is_row(line: &str) -> bool {
    line.split_once(['|', ',']).is_some_and(|(first, _)| !first.contains(|it: char| it.is_ascii_uppercase()))
}

/// Whether `word` is `NAME=value`, and not base64 with its padding.
fn is_setting(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, value)| {
        !value.trim_matches('=').is_empty()
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte))
            && !texture::is_scrambled(word.as_bytes())
            || name.contains('_') && !texture::is_random(name.as_bytes())
    })
}

/// Whether `word` looks generated, and is no id, address or time.
fn is_generated(word: &str) -> bool {
    let is_uuid = word.len() == 36 && texture::is_hex(word.as_bytes());
    word.len() >= 16 && !is_uuid && !word.contains("::") && is_secret(Label::Hint, Form::Setting, word.as_bytes())
}
