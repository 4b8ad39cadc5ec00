//! A JSON-like tree whose strings can be edited in place in whatever they were read from.
//!
//! Unlike `serde_json::Value` it keeps repeated keys and exact numbers, and accepts lone surrogates, as JavaScript does.

pub mod raw;

use crate::text::{ByteSet, json_content, unescape_json};
use crate::{Error, Result};
use std::borrow::Cow;
use std::ops::Range;

/// Values nested deeper than this are refused: a stack overflow cannot be caught.
pub const MAX_NESTING: usize = 256;
/// JSON text with more values than this is refused: checking a value takes a few hundred bytes, however short it is.
pub const MAX_VALUES: usize = 1 << 19;

/// A string or an object's key.
pub struct Text<'a> {
    /// Identifies this string to the reader that produced it, for use in an [`Edit`].
    pub id: usize,
    /// The content.
    pub value: Cow<'a, str>,
}

impl Text<'_> {
    /// Those of the sorted `edits` that are for this string.
    pub fn own_edits<'e>(&self, edits: &'e [Edit]) -> &'e [Edit] {
        &edits[edits.partition_point(|edit| edit.id < self.id)..edits.partition_point(|edit| edit.id <= self.id)]
    }

    /// The content once the sorted `edits` are made.
    pub fn edited(&self, edits: &[Edit]) -> Cow<'_, str> {
        let (mut edited, mut copied) = (String::new(), 0);
        for edit in self.own_edits(edits) {
            edited.extend([&self.value[copied..edit.range.start], &edit.with]);
            copied = edit.range.end;
        }
        if copied == 0 && edited.is_empty() {
            Cow::Borrowed(&self.value)
        } else {
            (edited + &self.value[copied..]).into()
        }
    }
}

/// A value in a call's arguments or result.
pub enum Json<'a> {
    /// `null`, or something with no JSON form.
    Null,
    /// A number or boolean, as written.
    Scalar(Cow<'a, str>),
    /// A string.
    Text(Text<'a>),
    /// An array.
    List(Vec<Json<'a>>),
    /// An object.
    Map(Vec<(Text<'a>, Json<'a>)>),
}

/// A replacement for part of one [`Text`].
#[derive(Debug, PartialEq, Eq)]
pub struct Edit {
    /// The [`Text::id`] of the string to edit.
    pub id: usize,
    /// The byte range to replace.
    pub range: Range<usize>,
    /// The replacement.
    pub with: String,
}

impl Edit {
    /// The key by which edits are sorted: the string's id, then the offset.
    pub fn place(&self) -> (usize, usize) {
        (self.id, self.range.start)
    }
    /// An edit that removes an object from the array that holds it. The object is identified by its `first_key`.
    pub fn removal(first_key: &Text) -> Self {
        Self { id: first_key.id, range: 0..0, with: String::new() }
    }

    /// Whether this is a [`removal`](Self::removal), which is encoded as an empty replacement of the range `0..0`.
    pub fn is_removal(&self) -> bool {
        self.range.end == 0 && self.with.is_empty()
    }
}

impl<'a> Json<'a> {
    /// Reads JSON text. A string's id is the offset of its content in `source`.
    pub fn parse(source: &'a str) -> Result<Self> {
        serde_json::from_str::<serde::de::IgnoredAny>(source).map_err(|error| {
            Error::Argument(format!("not valid JSON at line {}, column {}", error.line(), error.column()))
        })?;
        Reader { source, at: 0, values: 0 }.value(0)
    }

    /// The error for a value nested past [`MAX_NESTING`].
    pub fn too_deep() -> Error {
        Error::Limit(format!("the value is nested more than {MAX_NESTING} levels deep, or contains itself"))
    }

    /// The content, if this is a string.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(&text.value),
            _ => None,
        }
    }

    /// The entries, if this is an object; else none.
    pub fn entries(&self) -> &[(Text<'a>, Json<'a>)] {
        match self {
            Self::Map(entries) => entries,
            _ => &[],
        }
    }

    /// The value of the last entry named `key`, which is the one JavaScript keeps.
    pub fn get(&self, key: &str) -> Option<&Json<'a>> {
        self.entries().iter().rev().find(|(name, _)| name.value == key).map(|(_, value)| value)
    }

    /// The string named `key`.
    pub fn str(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str()
    }

    /// Visits every string with the key it stands under; an array passes its own key on to its items.
    pub fn each_string<'s>(&'s self, key: &'s str, visit: &mut impl FnMut(&'s str, &'s Text<'a>)) {
        match self {
            Self::Text(text) => visit(key, text),
            Self::List(items) => items.iter().for_each(|item| item.each_string(key, visit)),
            Self::Map(entries) => entries.iter().for_each(|(name, value)| value.each_string(&name.value, visit)),
            Self::Null | Self::Scalar(_) => {}
        }
    }

    /// Like [`each_string`](Self::each_string), for the content of every string, number and boolean.
    pub fn each_value<'s>(&'s self, key: &'s str, visit: &mut impl FnMut(&'s str, &'s str)) {
        match self {
            Self::Text(text) => visit(key, &text.value),
            Self::Scalar(written) => visit(key, written),
            Self::List(items) => items.iter().for_each(|item| item.each_value(key, visit)),
            Self::Map(entries) => entries.iter().for_each(|(name, value)| value.each_value(&name.value, visit)),
            Self::Null => {}
        }
    }

    /// The same value for serde to read. Entries that are null are left out, so that they count as absent.
    pub fn to_value(&self) -> serde_json::Value {
        match self {
            Self::Null => serde_json::Value::Null,
            Self::Scalar(written) => serde_json::from_str(written).unwrap_or_default(),
            Self::Text(text) => text.value.as_ref().into(),
            Self::List(items) => items.iter().map(Self::to_value).collect(),
            Self::Map(entries) => entries
                .iter()
                .filter(|(_, value)| !matches!(value, Self::Null))
                .map(|(key, value)| (key.value.as_ref(), value.to_value()))
                .collect(),
        }
    }
}

/// Applies `edits` to the text that [`Json::parse`] read, and leaves every other byte as it was.
pub fn apply(source: &str, edits: &mut [Edit]) -> String {
    edits.sort_by_key(Edit::place);
    let mut output = String::with_capacity(source.len());
    let mut copied = 0;
    for same_string in edits.chunk_by(|a, b| a.id == b.id) {
        let start = same_string[0].id;
        if start < copied {
            continue;
        }
        if same_string.iter().any(Edit::is_removal) {
            let item = object_span(source, start);
            output.push_str(&source[copied..item.start]);
            copied = item.end;
            // Remove one comma too: the one after the item, or else the one before.
            match source[copied..].trim_start().strip_prefix(',') {
                Some(rest) => copied = source.len() - rest.len(),
                None => output.truncate(output.trim_end().trim_end_matches(',').len()),
            }
            continue;
        }
        let end = string_end(source.as_bytes(), start);
        let content = unescape_json(&source.as_bytes()[start..end]);
        let raw = |at: usize| if at < content.bytes.len() { start + content.source(at..at + 1).start } else { end };
        for edit in same_string {
            output.push_str(&source[copied..raw(edit.range.start)]);
            let quoted = serde_json::Value::from(edit.with.as_str()).to_string();
            output.push_str(&quoted[1..quoted.len() - 1]);
            copied = raw(edit.range.end);
        }
    }
    output + &source[copied..]
}

/// The range in `source` of the object whose first key has the id `first_key`.
pub fn object_span(source: &str, first_key: usize) -> Range<usize> {
    let start = source[..first_key].rfind('{').expect("a key is in an object");
    let mut reader = Reader { source, at: start, values: 0 };
    reader.value(0).expect("it was read before");
    start..reader.at
}

fn string_end(source: &[u8], start: usize) -> usize {
    const BACKSLASH: ByteSet = ByteSet::of(b"\\");
    memchr::memchr_iter(b'"', &source[start..])
        .map(|offset| start + offset)
        .find(|&quote| (quote - BACKSLASH.skip_back(source, quote, start)).is_multiple_of(2))
        .expect("the text is valid JSON")
}

/// Walks text that serde has already found valid, so it checks nothing.
struct Reader<'a> {
    source: &'a str,
    at: usize,
    /// How many values have been read.
    values: usize,
}

impl<'a> Reader<'a> {
    fn value(&mut self, depth: usize) -> Result<Json<'a>> {
        const SCALAR: ByteSet = ByteSet::ALNUM.with(b"+-.");
        self.values += 1;
        if self.values > MAX_VALUES {
            return Err(Error::Limit(format!("the JSON has more than {MAX_VALUES} values")));
        }
        Ok(match self.peek() {
            b'[' | b'{' if depth == MAX_NESTING => return Err(Json::too_deep()),
            b'[' => Json::List(self.members(|reader| reader.value(depth + 1))?),
            b'{' => Json::Map(self.members(|reader| Ok((reader.text(), reader.value(depth + 1)?)))?),
            b'"' => Json::Text(self.text()),
            first => {
                let start = self.at;
                self.at = SCALAR.skip(self.source.as_bytes(), start);
                if first == b'n' { Json::Null } else { Json::Scalar(self.source[start..self.at].into()) }
            }
        })
    }

    fn members<T>(&mut self, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut members = Vec::new();
        self.at += 1;
        while !matches!(self.peek(), b']' | b'}') {
            members.push(read(self)?);
        }
        self.at += 1;
        Ok(members)
    }

    fn text(&mut self) -> Text<'a> {
        let id = self.at + 1;
        let raw = &self.source[id..string_end(self.source.as_bytes(), id)];
        self.at = id + raw.len() + 1;
        let value = if raw.contains('\\') { json_content(raw).into() } else { raw.into() };
        Text { id, value }
    }

    fn peek(&mut self) -> u8 {
        const FILLER: ByteSet = ByteSet::of(b" \t\r\n,:");
        self.at = FILLER.skip(self.source.as_bytes(), self.at);
        self.source.as_bytes()[self.at]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_leaves_every_other_byte_alone() {
        let source = r#"{ "n": 9007199254740993, "s": ["\ud800\u00e9 \"cut\" \/ \\"], "n": 1.0 }"#;
        let mut edits = Vec::new();
        Json::parse(source).unwrap().each_string("", &mut |key, text| {
            assert_eq!(key, "s");
            let start = text.value.find("cut").unwrap();
            edits.push(Edit { id: text.id, range: start..start + 3, with: "a\nb".into() });
        });
        assert_eq!(apply(source, &mut edits), source.replace("cut", r"a\nb"));
    }

    #[test]
    fn any_choice_of_items_can_be_removed() {
        let source = r#"{"a": [ {"k": "0{"}, { "k": "1", "l": [{"m": "}"}] } ,{"k": "2"} ], "b": 1}"#;
        let parsed = Json::parse(source).unwrap();
        let Some(Json::List(items)) = parsed.get("a") else { unreachable!() };
        for choice in 0..8 {
            let (mut edits, mut kept) = (Vec::new(), Vec::new());
            for (index, item) in items.iter().enumerate() {
                if choice >> index & 1 == 0 {
                    kept.push(item.to_value());
                    continue;
                }
                item.each_string("", &mut |_, text| edits.push(Edit { id: text.id, range: 0..1, with: "x".into() }));
                edits.push(Edit::removal(&item.entries()[0].0));
            }
            let edited: serde_json::Value = serde_json::from_str(&apply(source, &mut edits)).unwrap();
            assert_eq!(edited, serde_json::json!({ "a": kept, "b": 1 }));
        }
    }

    #[test]
    fn nesting_is_bounded() {
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        assert!(Json::parse(&nested(MAX_NESTING)).is_ok());
        assert_eq!(Json::parse(&nested(MAX_NESTING + 1)).err(), Some(Json::too_deep()));
        assert_eq!(Json::parse(&nested(1_000_000)).err(), Some(Json::too_deep()));
    }

    #[test]
    fn a_syntax_error_gives_a_place_and_no_text() {
        let error = Json::parse("{\"a\": hidden}").err().unwrap();
        assert_eq!(error.to_string(), "not valid JSON at line 1, column 7");
    }
}
