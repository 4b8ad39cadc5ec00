//! What the agent gets to see of a result, in the forms that it could copy.

use super::slot::link_around;
use crate::json::{Edit, Json, Text};
use crate::ledger::{Content, Mentions};
use crate::mentions::{self, Standing, Subject};
use crate::scrub::{self, texture};
use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::HashSet;

/// A result with this many values, this short on average, is a table, which the agent may also copy as JSON.
const TABLE_VALUES: usize = 4;
const TABLE_VALUE_LENGTH: usize = 64;
/// MCP servers often return one text twice. Shorter texts repeat as part of the data.
const MIN_DUPLICATE: usize = 128;
/// For how many of a result's secrets the link around them is looked for.
const MAX_LINKS: usize = 256;

/// The content of `value` as the agent sees it, with the sorted `edits` applied.
pub fn of(value: &Json, edits: &[Edit]) -> Content {
    let mut reader = Reader { edits, ..Reader::default() };
    reader.value(value);
    let Reader { text, values, is_listing, secrets, links, decoded, .. } = std::mem::take(&mut reader);
    let is_table = values >= TABLE_VALUES && text.len() < values * TABLE_VALUE_LENGTH && !is_listing;
    let mut texts = vec![text];
    if is_table {
        reader = Reader { edits, ..reader };
        reader.json(value);
        texts.push(reader.text);
    }
    texts.extend((!decoded.is_empty()).then_some(decoded));
    Content { texts, secrets, links, mentions: Mentions::default() }
}

/// What the agent wrote in `args`.
pub fn authored(args: &Json) -> Content {
    let mut content = of(args, &[]);
    mentions::each(args, true, &mut |_, mention| content.mentions.push(mention));
    content
}

/// The mentions in the `result` of a call with these `args`. A field that only echoes the call vouches for nothing.
pub fn mentions_in(result: &Json, args: &Json, is_remote: bool) -> Mentions {
    let echoes = LazyCell::new(|| {
        let mut names = HashSet::new();
        mentions::each(args, true, &mut |_, mention| _ = names.insert(mention.name));
        args.each_string("", &mut |_, text| names.extend(mentions::handle_name(&text.value)));
        names
    });
    let mut found = Mentions::default();
    mentions::each(result, is_remote, &mut |_, mention| {
        let is_field = matches!(mention.subject, Subject::Destination(_, Standing::Field));
        if !is_field || !echoes.contains(&mention.name) {
            found.push(mention);
        }
    });
    found
}

/// `value` as [`of`] remembers a table.
pub fn as_json(value: &Json) -> String {
    let mut reader = Reader::default();
    reader.json(value);
    reader.text
}

#[derive(Default)]
struct Reader<'r> {
    edits: &'r [Edit],
    text: String,
    /// What was declared to be base64, which the agent can read too.
    decoded: String,
    values: usize,
    is_listing: bool,
    long_texts: HashSet<(usize, &'r [u8])>,
    longest: &'r str,
    secrets: Vec<zeroize::Zeroizing<String>>,
    links: Vec<zeroize::Zeroizing<String>>,
}

impl<'r> Reader<'r> {
    fn value(&mut self, value: &'r Json) {
        match value {
            Json::Text(text) if self.is_duplicate(&text.value) => {}
            Json::Text(text) => {
                let seen = self.seen(text);
                self.push(&seen);
                if seen.starts_with(['{', '[']) && seen.contains("\"base64\"") {
                    self.decode(&seen);
                }
            }
            Json::Scalar(written) => self.push(written),
            Json::List(items) => items.iter().for_each(|item| self.value(item)),
            Json::Map(entries) => {
                let is_media = matches!(value.str("type"), Some("image" | "audio"));
                let encoded = value.str("content").filter(|_| value.str("encoding") == Some("base64"));
                if let Some(encoded) = encoded.or(value.str("blob")) {
                    self.decode(encoded);
                }
                for (key, member) in entries {
                    match (&*key.value, member) {
                        ("number" | "lineNumber", Json::Scalar(_))
                            if entries.len() <= 3 && value.str("text").or(value.str("line")).is_some() =>
                        {
                            self.is_listing = true;
                        }
                        ("type", _) if member.as_str() == Some("text") => {}
                        ("data", _) if is_media => {}
                        // A key this long is data, such as a path, and not the name of a field.
                        (name, _) if name.len() >= 32 => {
                            self.push(name);
                            self.value(member);
                        }
                        _ => self.value(member),
                    }
                }
            }
            Json::Null => {}
        }
    }

    fn decode(&mut self, text: &str) {
        crate::decode::each_layer(text.as_bytes(), &mut |layer| {
            self.decoded.extend([&String::from_utf8_lossy(layer), "\n"]);
        });
    }

    fn is_duplicate(&mut self, text: &'r str) -> bool {
        if text.len() < MIN_DUPLICATE {
            return false;
        }
        let is_familiar = !self.long_texts.insert((text.len(), &text.as_bytes()[..MIN_DUPLICATE]));
        let is_duplicate = is_familiar && text == self.longest;
        if text.len() >= self.longest.len() {
            self.longest = text;
        }
        is_duplicate
    }

    fn push(&mut self, value: &str) {
        self.text.extend([value, "\n"]);
        self.values += 1;
    }

    /// Commas after last members and escapes are left as they fall, since winnowing does not need valid JSON.
    fn json(&mut self, value: &Json) {
        match value {
            Json::Null => self.text.push_str("null"),
            Json::Scalar(written) => self.text.push_str(written),
            Json::Text(text) => {
                let seen = self.seen(text);
                self.text.extend(["\"", &seen, "\""]);
            }
            Json::List(items) => self.members(["[", "]"], items, Self::json),
            Json::Map(entries) => self.members(["{", "}"], entries, |reader, (key, member)| {
                reader.text.extend(["\"", &key.value, "\":"]);
                reader.json(member);
            }),
        }
    }

    fn members<T>(&mut self, [open, close]: [&str; 2], members: &[T], write: impl Fn(&mut Self, &T)) {
        self.text.push_str(open);
        for (index, member) in members.iter().enumerate() {
            self.text.push_str(if index > 0 { "," } else { "" });
            write(self, member);
        }
        self.text.push_str(close);
    }

    fn seen<'t>(&mut self, text: &'t Text) -> Cow<'t, str> {
        for edit in text.own_edits(self.edits) {
            let replaced = &text.value[edit.range.clone()];
            // A password made of words may be said again innocently, and every private key has the same last line.
            if edit.with.starts_with("[redacted:")
                && !texture::is_phrase(replaced.as_bytes())
                && !replaced.ends_with("-----")
                && !scrub::is_sample(replaced.as_bytes())
            {
                self.secrets.push(replaced.to_owned().into());
                let link = (self.secrets.len() <= MAX_LINKS).then(|| link_around(&text.value, &edit.range));
                self.links.extend(link.flatten().map(Into::into));
            }
        }
        let seen = text.edited(self.edits);
        if let Cow::Owned(masked) = &seen {
            let places = scrub::placeholders(masked).take(MAX_LINKS.saturating_sub(self.links.len()));
            self.links.extend(places.filter_map(|place| link_around(masked, &place)).map(Into::into));
        }
        seen
    }
}
