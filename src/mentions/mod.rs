//! Finds the destinations and the personal data that a result names, and tells a field from free text.
//!
//! Whoever wrote a mail or a page chose its text, but not the fields that a tool puts around it. So an address that is a
//! field's whole value is vouched for, and one inside a text may have been planted.

mod fields;
mod numbers;
mod orders;
mod personal;
mod spots;
#[cfg(test)]
mod tests;
mod unfold;
mod values;
mod words;

pub use numbers::{is_just, without_prefix};
pub use personal::{Personal, each_candidate};
pub use spots::{Shape, handle_name, host_name, link_name, numbers_in};
pub use values::in_text;

use crate::json::Json;
use std::ops::Range;

/// How a result named a destination.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// As the whole value of a field.
    Field,
    /// Inside free text.
    Text,
    /// Inside free text that tells its reader to do something.
    Order,
}

/// What a mention is of.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    /// An address, host, account number or handle.
    Destination(Shape, Standing),
    /// Personal data.
    Personal(Personal),
}

/// One place where something is named.
#[derive(Clone)]
pub struct Mention {
    /// What it is.
    pub subject: Subject,
    /// Its name, which is the same however it was written.
    pub name: String,
    /// For a link, the whole link as [`link_name`] normalises it; else empty.
    pub link: String,
    /// Where it is in its string.
    pub range: Range<usize>,
}

/// Takes a mention, and the id of its string. A JSON number has none.
pub type Visit<'v> = &'v mut dyn FnMut(Option<usize>, Mention);

/// Visits the mentions in `result`. Handles count only `with_handles`, since code is full of words after an `@`.
pub fn each(result: &Json, with_handles: bool, visit: Visit) {
    walk(result, "", with_handles, visit);
}

/// Visits the mentions in `value`, which stands under `key`. The key is empty for a tool's printed output, which is
/// then read as YAML, JSON or a table. A string under a key is always read as one value.
fn walk(value: &Json, key: &str, with_handles: bool, visit: Visit) {
    match value {
        Json::Text(text) => in_text(key, &text.value, with_handles, &mut |it| visit(Some(text.id), it)),
        Json::Scalar(number) => in_text(key, number, false, &mut |it| visit(None, it)),
        Json::List(items) => items.iter().for_each(|item| walk(item, key, with_handles, visit)),
        Json::Map(entries) => {
            let is_text_item = value.str("type") == Some("text") || value.get("uri").is_some();
            let (own_name, columns) = (value.str("name").or(value.str("label")), value.get("columns"));
            for (name, member) in entries {
                match (&*name.value, member, columns) {
                    ("text", ..) if key.is_empty() && is_text_item => walk(member, "", with_handles, visit),
                    (
                        "result" | "content" | "contents" | "resource" | "structuredContent" | "stdout" | "output",
                        ..,
                    ) if key.is_empty() => walk(member, "", with_handles, visit),
                    ("rows", Json::List(rows), Some(Json::List(columns)))
                        if matches!(rows[..], [Json::List(_), ..]) =>
                    {
                        rows.iter().for_each(|row| walk_row(row, columns, with_handles, visit))
                    }
                    ("value", ..) if let Some(name) = own_name => walk(member, name, with_handles, visit),
                    (name, ..) if fields::says_nothing(name) && !key.is_empty() => {
                        walk(member, key, with_handles, visit)
                    }
                    (name, ..) => {
                        // A map may be keyed by addresses, as a file's list of permissions is.
                        if name.contains('@') {
                            in_text("key", name, false, &mut |it| visit(None, it));
                        }
                        walk(member, name, with_handles, visit)
                    }
                }
            }
        }
        Json::Null => {}
    }
}

fn walk_row(row: &Json, columns: &[Json], with_handles: bool, visit: Visit) {
    let Json::List(cells) = row else { return walk(row, "rows", with_handles, visit) };
    for (at, cell) in cells.iter().enumerate() {
        let heading = columns.get(at).and_then(|column| column.as_str().or(column.str("name")));
        walk(cell, heading.unwrap_or("rows"), with_handles, visit);
    }
}
