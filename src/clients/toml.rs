//! Reads TOML, which Codex keeps its settings in, as a tree whose values know their place in the text.

use crate::{Error, Result};
use ::toml::Spanned;
use ::toml::de::{DeTable, DeValue};
use serde_json::Value;
use std::ops::Range;

/// One value, in the shape that the JavaScript package `jsonc-parser` gives, so that `init` edits both formats alike.
#[derive(serde::Serialize)]
pub struct Node {
    /// `object`, `property`, `array`, `string`, `boolean` or, for any other value, `number`.
    r#type: &'static str,
    /// Where it starts and how long it is, in UTF-16 units. For a table with a heading, that is the heading.
    offset: usize,
    length: usize,
    /// A string or a boolean.
    value: Option<Value>,
    /// An array's items, an object's properties, or a property's key and value.
    children: Vec<Node>,
}

impl Node {
    /// An error gives a line and no content, which may be secret.
    pub fn parse(text: &str) -> Result<Self> {
        let table = DeTable::parse(text).map_err(|error| {
            let before = error.span().map_or(0, |span| span.start);
            let line = 1 + text.bytes().take(before).filter(|&byte| byte == b'\n').count();
            Error::File(format!("line {line}: this is not TOML"))
        })?;
        Ok(Offsets::of(text).node(&Spanned::new(table.span(), DeValue::Table(table.into_inner()))))
    }

    /// The same data, without the places. Numbers and dates become null.
    pub fn to_value(&self) -> Value {
        let entry = |property: &Self| match &property.children[..] {
            [Self { value: Some(Value::String(key)), .. }, value] => Some((key.clone(), value.to_value())),
            _ => None,
        };
        match self.r#type {
            "object" => self.children.iter().filter_map(entry).collect(),
            "array" => self.children.iter().map(Self::to_value).collect(),
            _ => self.value.clone().unwrap_or_default(),
        }
    }
}

/// For each character that is not ASCII: the byte after it, and by how much bytes outnumber UTF-16 units up to there.
struct Offsets(Vec<(usize, usize)>);

impl Offsets {
    fn of(text: &str) -> Self {
        let (mut ends, mut surplus) = (vec![(0, 0)], 0);
        for (at, character) in text.char_indices().filter(|(_, character)| !character.is_ascii()) {
            surplus += character.len_utf8() - character.len_utf16();
            ends.push((at + character.len_utf8(), surplus));
        }
        Self(ends)
    }

    fn placed(&self, kind: &'static str, span: Range<usize>, value: Option<Value>, children: Vec<Node>) -> Node {
        let in_units = |byte: usize| byte - self.0[self.0.partition_point(|(end, _)| *end <= byte) - 1].1;
        let offset = in_units(span.start);
        Node { r#type: kind, offset, length: in_units(span.end).saturating_sub(offset), value, children }
    }

    fn node(&self, value: &Spanned<DeValue>) -> Node {
        let string = |span, text: &str| self.placed("string", span, Some(text.into()), Vec::new());
        match value.get_ref() {
            DeValue::String(text) => string(value.span(), text),
            DeValue::Boolean(flag) => self.placed("boolean", value.span(), Some((*flag).into()), Vec::new()),
            DeValue::Array(all) => {
                self.placed("array", value.span(), None, all.iter().map(|it| self.node(it)).collect())
            }
            DeValue::Table(table) => {
                let properties = table.iter().map(|(key, member)| {
                    let parts = vec![string(key.span(), key.get_ref()), self.node(member)];
                    self.placed("property", key.span().start..member.span().end, None, parts)
                });
                self.placed("object", value.span(), None, properties.collect())
            }
            _ => self.placed("number", value.span(), None, Vec::new()),
        }
    }
}

#[test]
fn places_count_utf16_units_and_errors_quote_nothing() {
    let root = Node::parse("\u{feff}# é😀\r\na = ['x', 1]\r\n").unwrap();
    let item = &root.children[0].children[1].children[0];
    assert_eq!((item.offset, item.length), (13, 3));
    assert_eq!(root.to_value(), serde_json::json!({ "a": ["x", null] }));
    assert_eq!(Node::parse("a = 1\nb = hidden").err().unwrap().to_string(), "line 2: this is not TOML");
}
