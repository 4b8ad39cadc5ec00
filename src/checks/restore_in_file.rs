//! Puts a value back into the file that it came from, in its old place, so that a masked file can be edited.

use super::support::slot::{self, Slot};
use super::support::{Context, Finding, Handle, Position, Restoration};
use crate::json::Edit;
use crate::scrub;
use crate::text::path::absolute;
use crate::text::{head, patch, tail};
use crate::tools::{Name, Plan, Role, Trait, named_paths};
use std::collections::HashMap;
use std::path::PathBuf;
use zeroize::Zeroizing;

/// How much text on either side of a value makes its position.
const MARGIN: usize = 512;
/// How many places of one value in a file are looked at.
const MAX_PLACES: usize = 256;

pub fn check(plan: &Plan, context: &Context) -> Vec<Finding> {
    if !plan.tool.is(Trait::WritesFile) || plan.is_remote_tool || plan.script.is_some() {
        return Vec::new();
    }
    let (mut findings, mut files) = (Vec::new(), Files { plan, context, read: HashMap::new() });
    for (placeholder, slots) in slot::all(plan, context.call) {
        let Some(handle) = context.handles.get(placeholder) else { continue };
        // Either every use is restored or none is, which leaves the call to the write-back rule.
        for slot in files.slots_to_restore(handle, &slots).unwrap_or_default() {
            let edit = Edit { id: slot.text.id, range: slot.range.clone(), with: handle.value.to_string() };
            findings.push(Finding::Restore(Restoration { edit, handle: handle.clone() }));
        }
    }
    findings
}

/// A file that the call writes.
struct File {
    /// Its path, with links followed.
    path: PathBuf,
    text: Zeroizing<String>,
    /// The positions of the secrets that it holds now.
    secrets: Vec<Position>,
}

struct Files<'a> {
    plan: &'a Plan,
    context: &'a Context<'a>,
    read: HashMap<String, File>,
}

impl Files<'_> {
    /// The `slots` that stand for the value; `None` if one of them is not where its file has or had that value.
    fn slots_to_restore<'s>(&mut self, handle: &Handle, slots: &'s [Slot<'s>]) -> Option<Vec<&'s Slot<'s>>> {
        let (plan, context) = (self.plan, self.context);
        let is_replaced = |slot: &&Slot| plan.tool.has_role(&Name::new(slot.key), Role::Replaced);
        let is_whole_file = plan.tool.get(context.call.args, Role::Content).is_some();
        // An edit may start in the middle of a line, and then only the text that it replaces shows the position.
        let starts: Vec<_> =
            slots.iter().filter(is_replaced).map(text_before).filter(|it| !it.contains('\n')).collect();
        let (mut restored, mut places) = (Vec::new(), HashMap::new());
        for slot in slots {
            let name = self.name_of_file(slot)?;
            let file = self.file(&name);
            let (now, literal, adds) = places.entry(name).or_insert_with(|| {
                let value = Zeroizing::new(handle.value.replace("\r\n", "\n"));
                let count = |text: &str| file.text.matches(text).count();
                let kept = if is_whole_file { count(&value) + count(&handle.placeholder) } else { 0 };
                let adds =
                    slots.iter().map(|slot| if is_replaced(&slot) { -1 } else { growth(plan, slot) }).sum::<isize>()
                        > kept as isize;
                (Places::of(&file.text, &value), Places::of(&file.text, &handle.placeholder), adds)
            });
            let (here, before) = (position_of(slot, context), text_before(slot));
            let mut earlier = handle.sightings.iter().filter(|it| it.file.as_ref() == Some(&file.path));
            // Where the file has another secret by now, putting the old one back would undo a change unseen.
            let was_here = earlier.any(|it| it.position == here) && !file.secrets.contains(&here);
            let goes_on =
                !is_whole_file && starts.contains(&before) && now.lines.iter().any(|line| line.ends_with(before));
            let is_its_place =
                now.positions.contains(&here) || goes_on || was_here && !literal.positions.contains(&here);
            // A further copy of the value must be a copy of its line, as when a test is repeated.
            let line = before.rsplit('\n').next().unwrap_or_default().trim_start_matches(['+', '-']).trim_start();
            let is_like_old =
                || now.lines.is_empty() || goes_on || now.lines.iter().any(|old| old.trim_start() == line);
            if is_its_place && (!*adds || is_like_old()) {
                restored.push(slot);
            } else if !literal.positions.contains(&here) {
                return None;
            }
        }
        Some(restored)
    }

    /// The file that the text of `slot` goes into, as the call names it.
    fn name_of_file(&self, slot: &Slot) -> Option<String> {
        let (tool, name) = (&self.plan.tool, Name::new(slot.key));
        let mut paths = named_paths(tool, self.context.call.args);
        paths.dedup_by(|a, b| a.written == b.written);
        if tool.is(Trait::Patches) && tool.has_role(&name, Role::Patch) {
            let heading = slot.text.value[..slot.range.start].lines().rev().find_map(patch::file_in_heading)?;
            return (paths.is_empty() && !patch::moves_file(&slot.text.value)).then(|| heading.into());
        }
        let is_content = tool.has_role(&name, Role::Replaced) || !tool.has_role(&name, Role::NotStored);
        let [path] = &paths[..] else { return None };
        (is_content && !path.written.contains("[redacted:")).then(|| path.written.clone())
    }

    fn file(&mut self, written: &str) -> &File {
        let Context { gate, knowledge, .. } = self.context;
        self.read.entry(written.into()).or_insert_with(|| {
            let mut paths = self.plan.bases.iter().map(|base| gate.disk().resolve(&absolute(written, base)));
            let path =
                paths.clone().find(|path| gate.disk().is_file(path)).or_else(|| paths.next()).unwrap_or_default();
            // Some tools show and write every line break as one character.
            let text = Zeroizing::new(gate.disk().text(&path).unwrap_or_default().replace("\r\n", "\n"));
            let found = (knowledge.known)().find_with_shapes(text.as_bytes());
            let around = |it: &scrub::Finding| {
                Position::between(head(&text, it.range.start), tail(&text, text.len() - it.range.end))
            };
            File { path, secrets: found.iter().map(around).collect(), text }
        })
    }
}

/// Where one value stands in a file.
#[derive(Default)]
struct Places {
    positions: Vec<Position>,
    /// What stands before it on each of its lines.
    lines: Vec<Zeroizing<String>>,
}

impl Places {
    fn of(text: &str, value: &str) -> Self {
        let mut places = Self::default();
        for (at, _) in text.match_indices(value).take(MAX_PLACES) {
            places.positions.push(Position::between(&text[..at], &text[at + value.len()..]));
            places.lines.push(tail(&text[..at], MARGIN).rsplit('\n').next().unwrap_or_default().to_owned().into());
        }
        places
    }
}

fn text_before<'s>(Slot { text, range, .. }: &Slot<'s>) -> &'s str {
    tail(&text.value[..range.start], MARGIN)
}

/// How many more times the file holds the value for `slot`: a patch's line may also remove it, or only show it.
fn growth(plan: &Plan, slot: &Slot) -> isize {
    match text_before(slot).rsplit('\n').next().and_then(|line| line.chars().next()) {
        Some('-') if plan.tool.is(Trait::Patches) => -1,
        Some(' ') if plan.tool.is(Trait::Patches) => 0,
        _ => 1,
    }
}

/// The position that the value gets. The word before it may be another placeholder, and so another value.
fn position_of(Slot { text, range, .. }: &Slot, context: &Context) -> Position {
    let line = tail(&text.value[..range.start], MARGIN).rsplit('\n').next().unwrap_or_default();
    let mut before = Zeroizing::new(line.to_owned());
    if let Some(last) = scrub::placeholders(line).last()
        && let Some(handle) = context.handles.get(&line[last.clone()])
    {
        before.replace_range(last, &handle.value);
    }
    Position::between(&before, &text.value[range.end..])
}
