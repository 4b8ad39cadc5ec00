//! Works out what a file will hold once a file tool has written, edited or patched it.

use super::context::Context;
use super::slot;
use crate::json::Json;
use crate::text::patch;
use crate::tools::{Name, Plan, Role};
use zeroize::Zeroizing;

type Text = Zeroizing<String>;

/// The text of the file that the call names as `written`, which is now `before`. Line breaks come out as `\n`.
/// `None` if that cannot be told, as when a tool would have to guess where an edit goes.
pub fn text_after(plan: &Plan, context: &Context, written: &str, before: &str) -> Option<Text> {
    let (args, placeholders) = (context.call.args, slot::all(plan, context.call));
    let real = |text: &str| {
        let handles = placeholders.keys().filter_map(|placeholder| context.handles.get(placeholder));
        let restored = handles.fold(Text::new(text.into()), |text, it| text.replace(&it.placeholder, &it.value).into());
        Text::new(restored.replace("\r\n", "\n"))
    };
    if let Some(whole) = plan.tool.str(args, Role::Content) {
        return Some(real(whole));
    }
    let mut edits = Vec::new();
    add_edits(plan, args, &mut edits);
    if let Some(patch) = plan.tool.str(args, Role::Patch).or(args.as_str()).filter(|_| edits.is_empty()) {
        edits = patch::hunks(patch, written).into_iter().map(|(old, new)| (old, new, false)).collect();
    }
    let mut text = Some(Text::new(before.replace("\r\n", "\n"))).filter(|_| !edits.is_empty())?;
    for (old, new, is_everywhere) in edits {
        let (old, new) = (real(&old), real(&new));
        text = match text.matches(&**old).count() {
            _ if old.is_empty() && text.is_empty() => new,
            count if !old.is_empty() && (count == 1 || count > 1 && is_everywhere) => text.replace(&**old, &new).into(),
            _ => return None,
        };
    }
    Some(text)
}

/// Adds each edit in `value`: the old text, the new one, and whether every occurrence is replaced.
fn add_edits(plan: &Plan, value: &Json, edits: &mut Vec<(String, String, bool)>) {
    let string = |is_wanted: &dyn Fn(&str) -> bool| {
        value.entries().iter().find_map(|(key, value)| value.as_str().filter(|_| is_wanted(&key.value)))
    };
    let old = string(&|key| plan.tool.has_role(&Name::new(key), Role::Replaced));
    if let Some((old, new)) = old.zip(string(&|key| key.starts_with("new") || key.starts_with("replace"))) {
        let flags = ["replace_all", "replaceAll", "allow_multiple"].into_iter().filter_map(|flag| value.get(flag));
        edits.push((old.into(), new.into(), flags.into_iter().any(|flag| flag.to_value() == true)));
    }
    match value {
        Json::List(items) => items.iter().for_each(|item| add_edits(plan, item, edits)),
        _ => value.entries().iter().for_each(|(_, member)| add_edits(plan, member, edits)),
    }
}
