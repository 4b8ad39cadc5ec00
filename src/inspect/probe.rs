//! One yes-or-no question about a value.

use crate::{Error, Result};
use regex::{Regex, RegexBuilder};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

/// Matching takes at most the pattern's compiled size times the value's length, so both are bounded.
const MAX_PATTERN: usize = 1024;
const MAX_COMPILED: usize = 1 << 20;
const MAX_MATCHED: usize = 64 << 10;

/// A question about a value. `is-set` asks whether the key is there, even with an empty value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Deserialize, schemars::JsonSchema)]
#[schemars(rename = "ProbeOp")]
#[serde(rename_all = "kebab-case")]
pub enum Op {
    /// The key is in the file.
    IsSet,
    /// The key is in the file, with nothing after it.
    IsEmpty,
    /// The value starts with the text.
    StartsWith,
    /// The value ends with the text.
    EndsWith,
    /// The value holds the text.
    Contains,
    /// The regular expression matches somewhere in the value.
    Matches,
    /// The value is the text.
    Equals,
}

/// A question that has been checked, before any value was looked at.
pub struct Probe<'a> {
    op: Op,
    text: &'a str,
    pattern: Option<Regex>,
}

impl Op {
    /// Whether the question costs no budget, since `sg_keys` tells the same.
    pub fn is_free(self) -> bool {
        matches!(self, Self::IsSet | Self::IsEmpty)
    }
}

impl<'a> Probe<'a> {
    /// Checks `op` and its `text`.
    pub fn new(op: Op, text: Option<&'a str>) -> Result<Self> {
        let missing = || Error::Argument("value is needed for this op".into());
        let text = text.or(op.is_free().then_some("")).ok_or_else(missing)?;
        Ok(Self { op, text, pattern: (op == Op::Matches).then(|| compile(text)).transpose()? })
    }

    /// The answer for `value`, which is `None` for a key that is not there.
    pub fn answer(&self, value: Option<&str>) -> Result<bool> {
        let Some(value) = value else { return Ok(false) };
        Ok(match self.op {
            Op::IsSet => true,
            Op::IsEmpty => value.is_empty(),
            Op::StartsWith => value.starts_with(self.text),
            Op::EndsWith => value.ends_with(self.text),
            Op::Contains => value.contains(self.text),
            Op::Equals => Sha256::digest(value)[..].ct_eq(&Sha256::digest(self.text)[..]).into(),
            Op::Matches if value.len() > MAX_MATCHED => {
                return Err(Error::Limit(format!("matches takes values of up to {} KiB", MAX_MATCHED >> 10)));
            }
            Op::Matches => self.pattern.as_ref().is_some_and(|pattern| pattern.is_match(value)),
        })
    }
}

fn compile(pattern: &str) -> Result<Regex> {
    let too_large = || Error::Limit("the pattern is too large; use a simpler one".into());
    if pattern.len() > MAX_PATTERN {
        return Err(too_large());
    }
    // As in JavaScript, these classes are ASCII. In Unicode, `\w{40}` alone would be past the limit.
    let mut ascii = String::new();
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        match (character, (character == '\\').then(|| characters.next()).flatten()) {
            (_, Some('w')) => ascii.push_str("[[:word:]]"),
            (_, Some('d')) => ascii.push_str("[0-9]"),
            (_, escaped) => ascii.extend([character].into_iter().chain(escaped)),
        }
    }
    RegexBuilder::new(&ascii).size_limit(MAX_COMPILED).build().map_err(|error| match error {
        regex::Error::CompiledTooBig(_) => too_large(),
        _ => Error::Argument("value is not a regular expression, or uses look-around or a back-reference".into()),
    })
}
