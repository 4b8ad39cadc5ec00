//! Reads and adds to the `projects` of a user's configuration, which is JSON with comments.

use super::files;
use crate::{Error, Result};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use serde_json::{Map, Value};
use std::path::Path;

const PROJECTS: &str = "projects";
/// The parser recurses, and a stack overflow cannot be caught.
const MAX_NESTING: usize = 64;

/// The `projects` in `file`; null if there are none, or no such file.
pub fn projects(file: &Path) -> Result<Value> {
    if !file.exists() {
        return Ok(Value::Null);
    }
    let root = parse(&files::read_text(file, &file.to_string_lossy())?, file)?;
    let projects = root.object_value().and_then(|top| top.get(PROJECTS)?.value()?.to_serde_value());
    Ok(projects.unwrap_or_default())
}

/// Adds the items of each list in `setting` to that list of `project`. All else in `file` stays as it is written.
pub fn add(file: &Path, project: &str, setting: &Map<String, Value>) -> Result<()> {
    let name = file.to_string_lossy();
    files::create_folder(file.parent().unwrap_or(file))
        .map_err(|error| Error::file(format!("cannot create {name}"), error))?;
    files::edit_text(file, &name, |text| {
        let misshapen = || Error::File(format!("{name}: \"{PROJECTS}\" does not hold a list where one belongs"));
        let root = parse(text, file)?;
        let top = root.object_value_or_create();
        let project = top.and_then(|top| top.object_value_or_create(PROJECTS)?.object_value_or_create(project));
        for (option, items) in setting {
            let list = project.as_ref().and_then(|it| it.array_value_or_create(option)).ok_or_else(misshapen)?;
            for item in items.as_array().into_iter().flatten() {
                if !list.elements().iter().any(|listed| listed.to_serde_value().as_ref() == Some(item)) {
                    list.ensure_multiline();
                    list.append(input(item));
                }
            }
        }
        Ok(root.to_string().into())
    })
}

/// The content of a `file` of JSON, which may have comments and trailing commas.
pub fn read(file: &Path) -> Result<Value> {
    let root = parse(&files::read_text(file, "the file")?, file)?;
    let content = root.to_serde_value().unwrap_or_default();
    // Only the last of two would count, and the rules in the first would be off in silence.
    if root.object_value().map(|top| top.properties().len()) > content.as_object().map(Map::len) {
        return Err(Error::File("a key is given twice".into()));
    }
    Ok(content)
}

fn parse(text: &str, file: &Path) -> Result<CstRootNode> {
    let depths = text.bytes().scan(0usize, |depth, byte| {
        *depth = (*depth + usize::from(b"[{".contains(&byte))).saturating_sub(b"]}".contains(&byte).into());
        Some(*depth)
    });
    if depths.max() > Some(MAX_NESTING) {
        return Err(Error::Limit(format!("{} is nested more than {MAX_NESTING} levels deep", file.display())));
    }
    let options =
        ParseOptions { allow_loose_object_property_names: false, allow_missing_commas: false, ..Default::default() };
    CstRootNode::parse(text, &options).map_err(|error| {
        Error::File(format!("{}:{}:{}: this is not JSON", file.display(), error.line_display(), error.column_display()))
    })
}

/// An item is a string, or an object of strings.
fn input(item: &Value) -> CstInputValue {
    match item {
        Value::Object(members) => {
            CstInputValue::Object(members.iter().map(|(key, it)| (key.clone(), input(it))).collect())
        }
        other => other.as_str().unwrap_or_default().into(),
    }
}
