//! Masks the strings of a structured result, where an object's key is the name of its value.

use super::named::{self, Form, Label};
use super::placeholder::{Tally, placeholder};
use super::structure::tree;
use super::{Finding, Printing, command, cookie, mask_bytes, merge, records};
use crate::json::{Edit, Json, Text};
use data_encoding::BASE64;
use std::collections::HashMap;

/// The edits that mask `value`, and a count of the secrets masked. `find` finds the secrets in one text.
pub fn mask_json(value: &Json, find: impl Fn(&[u8]) -> Vec<Finding>) -> (Vec<Edit>, Tally) {
    mask_json_with(value, find, None, &|kind, secret| Some(placeholder(kind, secret.as_bytes())))
}

/// Gives what replaces a secret of a type, or `None` to leave it.
pub type Replace<'r> = &'r dyn Fn(&'static str, &str) -> Option<String>;

/// Like [`mask_json`], where `replace` decides what stands for each secret. With `printing`, a secret is expected.
pub fn mask_json_with(
    value: &Json,
    find: impl Fn(&[u8]) -> Vec<Finding>,
    printing: Option<&Printing>,
    replace: Replace,
) -> (Vec<Edit>, Tally) {
    let mut marked = HashMap::<_, Vec<_>>::new();
    tree::each_secret(value, &mut |text, kind| {
        marked.entry(text.id).or_default().push(Finding::generic(kind, 0..text.value.len()))
    });
    if let Some(printing) = printing {
        value.each_string("", &mut |name, text| {
            marked.entry(text.id).or_default().extend(printing.secrets_in(name, &text.value))
        });
    }
    let mut masker = Masker { find, replace, marked, edits: Vec::new(), tally: Tally::default(), in_schema: false };
    masker.value(value, "");
    (masker.edits, masker.tally)
}

struct Masker<'r, F> {
    find: F,
    replace: Replace<'r>,
    /// The secrets that the result's structure or its command identifies, by the id of their string.
    marked: HashMap<usize, Vec<Finding>>,
    edits: Vec<Edit>,
    tally: Tally,
    /// Inside a JSON Schema, which describes passwords and gives samples, only real token formats are masked.
    in_schema: bool,
}

impl<F: Fn(&[u8]) -> Vec<Finding>> Masker<'_, F> {
    fn value(&mut self, value: &Json, name: &str) {
        match value {
            Json::Text(text) => self.text(text, name, (self.find)(text.value.as_bytes())),
            Json::List(items) => self.list(items, name),
            Json::Map(_) => self.map(value, None),
            Json::Null | Json::Scalar(_) => {}
        }
    }

    /// Masks an object, except for the string `done`, which the caller has already masked.
    fn map(&mut self, map: &Json, done: Option<&Text>) {
        for (key, value) in map.entries() {
            self.text(key, "", (self.find)(key.value.as_bytes()));
            match (key.value.as_ref(), value) {
                (_, Json::Text(text)) if done.is_some_and(|done| done.id == text.id) => {}
                ("data" | "base64", Json::Text(text)) if is_picture_or_sound(map) && is_base64(text) => {}
                ("blob", Json::Text(text)) if is_media(map) && is_base64(text) => {}
                ("blob" | "data", Json::Text(text))
                    if (key.value == "blob" || is_svg(map))
                        && let Ok(bytes) = BASE64.decode(text.value.as_bytes()) =>
                {
                    self.blob(text, &bytes)
                }
                // The user's browser opens this link, and the model never sees it.
                ("url", _) if map.str("mode") == Some("url") && map.get("message").is_some() => {
                    self.value(value, "cursor")
                }
                ("inputSchema" | "outputSchema" | "requestedSchema", Json::Map(_)) => {
                    let outer = std::mem::replace(&mut self.in_schema, true);
                    self.map(value, None);
                    self.in_schema = outer;
                }
                ("value", Json::Text(text)) if map.get("httpOnly").is_some() => {
                    let bytes = text.value.as_bytes();
                    let mut found = (self.find)(bytes);
                    found.extend(cookie::credential(bytes, b"", 0..bytes.len()));
                    self.text(text, map.str("name").unwrap_or_default(), found);
                }
                ("value" | "Value" | "ParameterValue", _) => {
                    let names = ["name", "Name", "key", "Key", "ParameterKey"];
                    self.value(value, names.into_iter().find_map(|name| map.str(name)).unwrap_or_default());
                }
                (name, _) if records::is_private_jwk_member(name.as_bytes()) && map.get("kty").is_some() => {
                    self.value(value, "private_key");
                }
                (name, _) => self.value(value, name),
            }
        }
    }

    /// A file that is returned line by line is scanned as one text, since a key spans many lines.
    fn list(&mut self, items: &[Json], name: &str) {
        let option_before = |index: usize| items[index.checked_sub(1)?].as_str().filter(|item| is_option(item));
        let name_of = |index: usize| option_before(index).unwrap_or(name);
        let Some(lines) = items.iter().map(line_of).collect::<Option<Vec<_>>>().filter(|lines| lines.len() > 1) else {
            return items.iter().enumerate().for_each(|(index, item)| self.value(item, name_of(index)));
        };
        let joined = lines.iter().map(|line| line.value.as_ref()).collect::<Vec<_>>();
        let is_command = joined.iter().take(4).any(|word| command::takes_password(word));
        let joined = joined.join(if is_command { " " } else { "\n" });
        let found = (self.find)(joined.as_bytes());
        let mut ahead = found.as_slice();
        let mut start = 0;
        for (index, (item, line)) in items.iter().zip(lines).enumerate() {
            let end = start + line.value.len();
            ahead = &ahead[ahead.iter().take_while(|finding| finding.range.end <= start).count()..];
            let within = |finding: &Finding| Finding {
                range: finding.range.start.saturating_sub(start)..finding.range.end.min(end) - start,
                ..*finding
            };
            let own = ahead.iter().take_while(|finding| finding.range.start < end).map(within);
            let own = own.filter(|finding| !finding.range.is_empty()).collect();
            self.text(line, if item.as_str().is_some() && !is_option(&line.value) { name_of(index) } else { "" }, own);
            self.map(item, Some(line));
            start = end + 1;
        }
    }

    fn text(&mut self, text: &Text, name: &str, mut found: Vec<Finding>) {
        let bytes = text.value.as_bytes();
        let label = named::label(name.as_bytes());
        if !self.marked.is_empty() {
            found.extend(self.marked.remove(&text.id).into_iter().flatten());
        }
        match label {
            _ if self.in_schema => found.retain(|finding| !finding.generic),
            Some(Label::Cursor) => found.retain(|finding| !finding.generic && finding.kind != "jwt"),
            Some(label) => {
                let (range, form, label) = match named::after_scheme(bytes, 0) {
                    Some(credential) => (credential, Form::Setting, Label::Secret),
                    None => (0..bytes.len(), Form::Quoted, label),
                };
                if named::is_secret(label, form, &bytes[range.clone()]) {
                    found.push(Finding::generic(label.kind(), range));
                }
            }
            None if name.eq_ignore_ascii_case("cookie") || name.eq_ignore_ascii_case("set-cookie") => {
                cookie::pairs(bytes, 0, &mut found);
            }
            None => {}
        }
        merge(&mut found);
        for Finding { kind, range, .. } in found {
            let range = text.value.floor_char_boundary(range.start)..text.value.ceil_char_boundary(range.end);
            if let Some(with) = (self.replace)(kind, &text.value[range.clone()]) {
                self.tally.add(kind, &bytes[range.clone()], (range.start, label.map(|_| text.id)));
                self.edits.push(Edit { id: text.id, with, range });
            }
        }
    }

    /// A binary resource must stay valid base64, so the placeholders go inside.
    fn blob(&mut self, text: &Text, bytes: &[u8]) {
        let found = (self.find)(bytes);
        if !found.is_empty() {
            found
                .iter()
                .for_each(|finding| self.tally.add(finding.kind, &bytes[finding.range.clone()], finding.range.start));
            let with = BASE64.encode(&mask_bytes(bytes, &found));
            self.edits.push(Edit { id: text.id, range: 0..text.value.len(), with });
        }
    }
}

/// Whether a binary resource is an image, audio or video. SVG counts as text.
pub fn is_media(resource: &Json) -> bool {
    let kind = resource.str("mimeType").unwrap_or_default();
    ["image/", "audio/", "video/"].iter().any(|start| kind.starts_with(start)) && !is_svg(resource)
}

/// Whether `block` has the type `image` or `audio`, or a media type such as `image/png`, and is not text in disguise.
fn is_picture_or_sound(block: &Json) -> bool {
    let kind = block.str("media_type").or(block.str("type")).unwrap_or_default();
    matches!(kind.split('/').next(), Some("image" | "audio")) && !kind.contains("svg") && !is_svg(block)
}

fn is_svg(block: &Json) -> bool {
    block.str("mimeType").is_some_and(|kind| kind.contains("svg"))
}

/// Whether the `data` of an image or audio block really is base64, judging by its start.
fn is_base64(text: &Text) -> bool {
    text.value.bytes().take(256).all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte))
}

/// Whether `item` is an option such as `--token`, which names the next item in a list of arguments.
fn is_option(item: &str) -> bool {
    item.starts_with("--") && !item.contains(['=', ' '])
}

fn line_of<'j, 'a>(item: &'j Json<'a>) -> Option<&'j Text<'a>> {
    match item.get("text").or_else(|| item.get("line")).unwrap_or(item) {
        Json::Text(text) => Some(text),
        _ => None,
    }
}
