//! Answers questions about a dotenv file without showing a secret or part of one, and sets its variables.
//!
//! A yes or a no is still one bit about a value, so agents ask through a [`Budget`].

mod budget;
mod probe;
mod set;
mod shape;
pub mod tools;
mod view;

pub use budget::Budget;
pub use probe::{Op, Probe};

use crate::scrub::dotenv::{self, Dotenv};
use crate::{Error, Result};
use serde::Deserialize;
use serde_json::{Value, json};
use std::path::Path;

/// Reads a tool's arguments. An error gives the place, and never the value.
pub fn arguments<T: serde::de::DeserializeOwned>(value: &Value) -> Result<T> {
    crate::settings::read("args", value).map_err(|error| Error::Argument(crate::scrub::mask_str(&error.to_string())))
}

/// The arguments of `sg_keys`, `sg_scan` and `sg_view`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FileArgs {
    /// The dotenv file.
    pub file: String,
}

/// The arguments of `sg_fingerprint`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KeyArgs {
    /// The dotenv file.
    pub file: String,
    /// The key in it.
    pub key: String,
}

/// The arguments of `sg_set`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SetArgs {
    /// The file is the one that this named when the call was judged.
    #[serde(rename = "file")]
    _file: String,
    key: String,
    value: Option<String>,
    #[serde(default)]
    generate: bool,
}

/// The arguments of `sg_probe`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProbeArgs {
    /// The dotenv file.
    pub file: String,
    /// The key in it.
    pub key: String,
    /// The question.
    pub op: Op,
    /// What the value is compared with.
    pub value: Option<String>,
}

impl Dotenv {
    /// Reads the file at `path`.
    pub fn open(path: &Path) -> Result<Self> {
        /// Real files have a few hundred. Each costs a hundred times its size to report on.
        const MAX_LINES: usize = 100_000;
        let text = crate::store::read_text(path, "the file")?;
        if text.matches('\n').count().max(text.matches('\r').count()) > MAX_LINES {
            return Err(Error::Limit(format!("the file has more than {MAX_LINES} lines")));
        }
        Ok(dotenv::parse(&text))
    }

    /// The value of `key`, which must be there.
    pub fn require(&self, key: &str) -> Result<&str> {
        self.get(key).ok_or_else(|| Error::Argument("the file has no such key; sg_keys lists those that it has".into()))
    }

    /// The answer of `sg_keys`.
    pub fn keys(&self) -> Value {
        let keys = self.effective().map(|dotenv::Entry { key, value, line, .. }| {
            json!({ "key": key, "line": line, "empty": value.is_empty(), "shape": shape::of(value) })
        });
        json!({ "keys": Value::from_iter(keys), "warnings": self.warnings })
    }

    /// The answer of `sg_scan`. Lengths are in UTF-16 units.
    pub fn scan(&self) -> Value {
        let keys = self.effective().map(|dotenv::Entry { key, value, .. }| {
            json!({ "key": key, "shape": shape::of(value), "length": value.encode_utf16().count() })
        });
        json!({ "keys": Value::from_iter(keys) })
    }
}
