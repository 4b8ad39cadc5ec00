//! The value behind one placeholder, and the places where the agent was shown it.

use crate::text::{tail, unescape_json, urls};
use std::path::PathBuf;
use zeroize::Zeroizing;

/// A masked value that can be put back. It has no `Debug`, and is wiped when dropped.
#[derive(Clone)]
pub struct Handle {
    /// What stands for it.
    pub placeholder: String,
    /// Its type.
    pub kind: &'static str,
    /// The value as its result spelled it.
    pub value: Zeroizing<String>,
    /// What users call it, such as `password in /app/login.test.js`. Empty until it has been sighted.
    pub name: String,
    /// Whether it came from a protected file.
    pub is_protected: bool,
    /// Whether it has been put into a call. Whoever returns it after that may merely be repeating it.
    pub is_used: bool,
    /// Where results held it, the earliest first.
    pub sightings: Vec<Sighting>,
}

/// One place where a result held a value.
#[derive(Clone, Default, PartialEq)]
pub struct Sighting {
    /// The name of the party that handed it out, if one surely did.
    pub party: Option<String>,
    /// The file that held it, with links followed.
    pub file: Option<PathBuf>,
    /// What stood before it.
    pub position: Position,
    /// The link that held it, as the agent saw that.
    pub link: Option<String>,
    /// Whether it stood in any link, and so has a URL's escapes.
    pub is_in_link: bool,
    /// Whether it stood in JSON text, and so has that format's escapes.
    pub is_in_json: bool,
}

/// Where a value stands in a text, in a way that outlasts edits around it.
#[derive(Clone, Default, PartialEq)]
pub struct Position {
    /// The last word before it on its line, which is most often its name.
    pub lead: String,
    /// The punctuation between that and the value, without quotes and spaces.
    punctuation: String,
    /// The host of the URL that it is in.
    host: Option<String>,
}

impl Handle {
    /// The value itself, without the escapes of the JSON or URL that it was first seen in.
    pub fn plain(&self) -> Zeroizing<String> {
        let is_in_json = self.sightings.first().is_some_and(|first| first.is_in_json);
        let unescaped = is_in_json.then(|| unescape_json(self.value.as_bytes()));
        let bytes = unescaped.as_ref().map_or(self.value.as_bytes(), |view| &view.bytes);
        Zeroizing::new(match self.kind {
            "url-password" => percent_encoding::percent_decode(bytes).decode_utf8_lossy().into_owned(),
            _ => String::from_utf8_lossy(bytes).into_owned(),
        })
    }
}

impl Position {
    /// The position of a value between `before` and `after`.
    pub fn between(before: &str, after: &str) -> Self {
        let line = tail(before, 256).rsplit('\n').next().unwrap_or_default();
        let is_name = |character: char| character.is_alphanumeric() || character == '_';
        let named = line.trim_end_matches(|character| !is_name(character));
        let lead = named.rsplit(|character| !is_name(character)).next().unwrap_or_default();
        // The number before a listed line is no part of it, and nor is the `+` or `-` that a patch puts there.
        let is_first = lead.chars().all(|digit| digit.is_ascii_digit()) && !named.contains(char::is_alphabetic);
        let between = if is_first { "" } else { &line[named.len()..] };
        let punctuation = between.chars().filter(|mark| !mark.is_whitespace() && !"\"'`\\".contains(*mark)).collect();
        let around = [line, "x", crate::text::head(after, 256)].concat();
        let url = urls::spans(around.as_bytes()).find(|span| span.contains(&line.len()));
        let host = url.and_then(|span| urls::of_address(&around[span]));
        Self { lead: if is_first { "" } else { lead }.into(), punctuation, host }
    }
}
