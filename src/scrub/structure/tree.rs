//! Finds the strings of a tree that its shape marks as secret, be it a structured result, JSON or YAML.

use super::{Form, Label, is_secret, label_of};
use crate::json::{Json, Text};
use crate::scrub::named::{self, is_placeholder};

/// The members that hold the value of a record, and those that list a table's columns and its rows.
const VALUES: [&str; 4] = ["value", "Value", "plaintext", "result"];
const COLUMNS: [&str; 4] = ["columns", "fields", "header", "headers"];
const ROWS: [&str; 4] = ["rows", "data", "values", "results"];
/// The members in Terraform's JSON that say which of a sibling's values are sensitive.
const FLAGS: [&str; 3] = ["sensitive_values", "after_sensitive", "before_sensitive"];
/// A shorter value is a flag or a port, even in a Kubernetes Secret.
const SHORTEST: usize = 4;

/// Takes a secret string, and the type of its placeholder.
pub type Visit<'v> = &'v mut dyn FnMut(&Text, &'static str);

/// Whether a member called `key` whose value is `value` says that its record's value is secret.
pub fn is_mark(key: &[u8], value: &[u8]) -> bool {
    match value {
        b"true" | b"True" => one_of!(key, "sensitive" "secret" "isSecret" "is_secret" "isSensitive" "Sensitive"),
        _ => {
            one_of!(value, "SecureString" "securestring" "password" "secret" "Secret" "SecretList" "secret_text" "random_password")
                && one_of!(key, "type" "Type" "kind")
        }
    }
}

/// Visits the secrets in `value`.
pub fn each_secret(value: &Json, visit: Visit) {
    match value {
        Json::List(items) => {
            if let [heading @ Json::List(_), rows @ ..] = &items[..] {
                cells(heading, rows, visit);
            }
            items.iter().for_each(|item| each_secret(item, visit));
        }
        Json::Map(members) => {
            // Each mark, such as `kind: Secret`, makes the whole record be read, so a repeated one is skipped.
            let mut marks = Vec::new();
            for (key, member) in members {
                let mark = (&*key.value, written(member));
                if !marks_record(mark.0, mark.1) {
                    children(&key.value, member, visit);
                } else if !marks.contains(&mark) {
                    marks.push(mark);
                    each_under(value, &key.value, member, visit);
                }
                each_secret(member, visit);
            }
        }
        _ => {}
    }
}

fn written<'j>(member: &'j Json) -> Option<&'j str> {
    if let Json::Scalar(written) = member { Some(written) } else { member.as_str() }
}

/// Whether the member `key`, which is a string or a boolean if it is `written`, says something about its siblings.
fn marks_record(key: &str, written: Option<&str>) -> bool {
    match written {
        Some(written) => is_mark(key.as_bytes(), written.as_bytes()),
        None => FLAGS.contains(&key) || COLUMNS.contains(&key),
    }
}

/// Visits what the `member` called `key` marks in `record`.
fn each_under(record: &Json, key: &str, member: &Json, visit: Visit) {
    let mut all = |value: &Json| {
        value.each_string("", &mut |_, text| {
            if text.value.len() >= SHORTEST && !is_placeholder(text.value.as_bytes()) && !text.value.contains("{{") {
                visit(text, "secret");
            }
        })
    };
    match (key, written(member)) {
        ("kind", Some("Secret")) => ["data", "stringData"].iter().filter_map(|name| record.get(name)).for_each(all),
        ("kind", Some("SecretList")) => {
            if let Some(Json::List(items)) = record.get("items") {
                items.iter().filter_map(|item| item.get("data")).for_each(all);
            }
        }
        // Terraform keeps a resource's attributes further down.
        (_, Some("random_password")) => record.each_string("", &mut |name, text| {
            if name == "result" {
                visit(text, "password");
            }
        }),
        (_, Some(written)) => {
            let is_described = |value: &&Json| {
                key == "sensitive" || value.as_str().is_some_and(|it| !it.contains(' ') || written == "SecureString")
            };
            VALUES.iter().filter_map(|name| record.get(name)).filter(is_described).for_each(all)
        }
        _ if FLAGS.contains(&key) => {
            let values = record.get(key.trim_start_matches("sensitive_").trim_end_matches("_sensitive"));
            if let Some(values) = values {
                flagged(values, member, &mut all);
            }
        }
        _ => {
            if let Some(Json::List(rows)) = ROWS.iter().find_map(|name| record.get(name)) {
                cells(member, rows, visit);
            }
        }
    }
}

/// Visits the parts of `values` for which `flags`, which has the same shape, is true.
fn flagged(values: &Json, flags: &Json, visit: &mut dyn FnMut(&Json)) {
    match (values, flags) {
        (_, Json::Scalar(flag)) if flag == "true" => visit(values),
        (Json::List(values), Json::List(flags)) => {
            values.iter().zip(flags).for_each(|(value, flags)| flagged(value, flags, visit))
        }
        (Json::Map(_), Json::Map(flags)) => {
            let flags: std::collections::HashMap<_, _> =
                flags.iter().map(|(key, flags)| (&*key.value, flags)).collect();
            for (key, value) in values.entries() {
                if let Some(flags) = flags.get(&*key.value) {
                    flagged(value, flags, visit);
                }
            }
        }
        _ => {}
    }
}

/// Visits the members of `parent` that its `name` labels: all in a collection of secrets, the `value` of a single one,
/// and a data frame's numbered cells.
fn children(name: &str, parent: &Json, visit: Visit) {
    let Json::Map(members) = parent else { return };
    let collection = named::label_of_collection(name.as_bytes());
    for (key, member) in members {
        let Json::Text(text) = member else { continue };
        let label = match VALUES[..3].contains(&&*key.value) || key.value.parse::<u32>().is_ok() {
            true => label_of(name.as_bytes()),
            false => collection.filter(|_| !named::only_describes(key.value.as_bytes()) && !text.value.contains(' ')),
        };
        if let Some(label) = label.filter(|&label| is_secret(label, Form::Line, text.value.as_bytes())) {
            visit(text, label.kind());
        }
    }
}

/// Visits the cells of `rows` that stand under a secret's name in `heading`.
fn cells(heading: &Json, rows: &[Json], visit: Visit) {
    let Json::List(columns) = heading else { return };
    if rows.is_empty() || columns.len() < 2 {
        return;
    }
    let name_of = |column: &'_ Json| column.as_str().or(column.str("name")).map(|name| label_of(name.as_bytes()));
    let Some(labels) = columns.iter().map(name_of).collect::<Option<Vec<Option<Label>>>>() else { return };
    // A list of pairs, such as headers or a map's entries, has no heading.
    let form = if columns.len() > 2 { Form::Field } else { Form::Inline };
    for row in rows {
        let Json::List(cells) = row else { continue };
        for (cell, label) in cells.iter().zip(&labels).filter(|_| cells.len() == labels.len()) {
            if let (Json::Text(text), Some(label)) = (cell, *label)
                && is_secret(label, form, text.value.as_bytes())
            {
                visit(text, label.kind());
            }
        }
    }
}
