//! The user's own token formats, and their confidential terms.

use super::Finding;
use crate::{Error, Result};
use regex::bytes::{Regex, RegexBuilder};
use std::collections::BTreeSet;
use std::sync::Mutex;

/// A search looks this far ahead, which keeps the time linear whatever the pattern. Windows overlap by `MAX_MATCH`.
const WINDOW: usize = 8192;
const MAX_MATCH: usize = 2048;
const MAX_ID: usize = 40;

/// A token format of your own.
#[derive(Clone, serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pattern {
    /// The type in its placeholder, such as `acme-key`.
    pub id: String,
    /// A regular expression without lookaround or backreferences. All that it matches is masked.
    pub regex: String,
}

/// Compiled patterns.
#[derive(Default)]
pub struct Patterns(Vec<(&'static str, Regex)>);

impl Patterns {
    /// Compiles the option `patterns`. An error names the pattern and does not quote it, since it may hold a sample.
    pub fn compile(patterns: &[Pattern]) -> Result<Self> {
        let compile = |(index, Pattern { id, regex }): (usize, &Pattern)| {
            let kind = id.to_lowercase().replace(['_', ' ', '.'], "-");
            if !(1..=MAX_ID).contains(&kind.len())
                || !kind.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
            {
                return Err(Error::config(
                    format!("patterns[{index}].id"),
                    "expected 1 to 40 letters, digits and dashes",
                ));
            }
            let wrong = |problem: &str| {
                Error::config(format!("patterns[{index}].regex"), format!("the pattern \"{id}\" {problem}"))
            };
            let parsed = regex_syntax::Parser::new().parse(regex).map_err(|error| match error {
                regex_syntax::Error::Parse(error) => wrong(&format!("is not valid: {}", error.kind())),
                _ => wrong("is not valid"),
            })?;
            if parsed.properties().minimum_len().is_none_or(|length| length == 0) {
                return Err(wrong("must match at least one character"));
            }
            // `\d`, `\w` and `\b` are ASCII's where they can be, as in JavaScript, which is also much faster.
            let build = |is_unicode| RegexBuilder::new(regex).unicode(is_unicode).multi_line(true).crlf(true).build();
            Ok((interned(kind), build(false).or_else(|_| build(true)).map_err(|_| wrong("is too large"))?))
        };
        patterns.iter().enumerate().map(compile).collect::<Result<_>>().map(Self)
    }

    /// Adds the matches in `text` to `found`, which stays sorted and free of overlaps.
    pub fn find(&self, text: &[u8], found: &mut Vec<Finding>) {
        let mut own = Vec::new();
        for (kind, regex) in &self.0 {
            let mut at = 0;
            while at < text.len() {
                let end = text.len().min(at + WINDOW);
                match regex.find_at(&text[..end], at).filter(|it| end == text.len() || it.start() < end - MAX_MATCH) {
                    Some(it) => {
                        // A match that reaches the window's end may go on.
                        let it = if it.end() == end { regex.find_at(text, it.start()).unwrap_or(it) } else { it };
                        own.push(Finding::new(kind, it.range()));
                        at = it.end();
                    }
                    None => at = if end == text.len() { end } else { end - MAX_MATCH },
                }
            }
        }
        if !own.is_empty() {
            let masked: Vec<_> = super::placeholders(str::from_utf8(text).unwrap_or_default()).collect();
            let is_masked = |it: &Finding| {
                masked
                    .get(masked.partition_point(|place| place.end < it.range.end))
                    .is_some_and(|place| place.start <= it.range.start)
            };
            own.retain(|it| !is_masked(it));
            found.splice(..0, own);
            super::merge(found);
        }
    }
}

/// `kind` as a `&'static str`, like the catalogue's types. Each is leaked only once, however many guards are made.
fn interned(kind: String) -> &'static str {
    static KINDS: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut kinds = crate::system::locked(&KINDS);
    kinds.get(kind.as_str()).copied().unwrap_or_else(|| {
        let kind = kind.leak();
        kinds.insert(kind);
        kind
    })
}

/// Confidential words, in any case and with any whitespace, dashes or underscores between their parts.
#[derive(Default)]
pub struct Terms(Vec<(String, Regex)>);

impl Terms {
    /// Compiles the option `terms`.
    pub fn compile(terms: &[String]) -> Result<Self> {
        let compile = |(index, term): (usize, &String)| {
            let parts: Vec<_> =
                term.split([' ', '\t', '-', '_']).filter(|part| !part.is_empty()).map(regex::escape).collect();
            let regex = RegexBuilder::new(&parts.join(r"[\s_+.\-]{0,8}")).case_insensitive(true).build().ok();
            let regex = regex.filter(|_| term.chars().any(char::is_alphanumeric));
            Ok((
                term.clone(),
                regex.ok_or_else(|| Error::config(format!("terms[{index}]"), "expected a word or a short phrase"))?,
            ))
        };
        terms.iter().enumerate().map(compile).collect::<Result<_>>().map(Self)
    }

    /// The terms that stand in `text` as words of their own, which they also do in `projectHeron`.
    pub fn within<'t>(&'t self, text: &'t [u8]) -> impl Iterator<Item = &'t str> {
        let is_edge = |at: usize| {
            !matches!(text[at.saturating_sub(1)..text.len().min(at + 1)], [before, after]
                if at > 0 && before.is_ascii_alphabetic() && after.is_ascii_alphabetic() && (before.is_ascii_uppercase() || after.is_ascii_lowercase()))
        };
        let is_there = move |regex: &Regex| {
            regex
                .find_iter(text)
                .any(|it| is_edge(it.start()) && (is_edge(it.end()) || text[it.end()] == b's' && is_edge(it.end() + 1)))
        };
        self.0.iter().filter(move |(_, regex)| is_there(regex)).map(|(term, _)| term.as_str())
    }
}
