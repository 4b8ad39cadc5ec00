//! Which files a tool call names, and what it does to them.

use super::arguments::Argument;
use super::facts::{PathAccess, Reach, Role, Trait};
use super::table::{Name, Tool};
use crate::json::Json;
use crate::shell::is_url;
use crate::text::patch;
use crate::text::path::Access::{self, Read, Write};
use crate::text::path::STATE_FOLDER;
use std::collections::HashSet;

/// Longer text is not a path, nor a list of them.
const MAX_PATH: usize = 4096;
const MAX_LIST: usize = 64 << 10;

/// One path in a call's arguments.
pub struct PathUse {
    /// The path as written.
    pub written: String,
    /// What the tool does to it.
    pub access: &'static [Access],
    /// Whether the tool moves or copies it, with all that is in it.
    pub moves: bool,
    /// Whether the argument's name says that the file is sent.
    pub is_attachment: bool,
    /// Whether the argument's name says that the file is written.
    pub is_destination: bool,
    /// Whether it may only name the copy of content that stands beside it.
    pub may_name_copy: bool,
}

impl Tool {
    /// Whether a call that leaves the machine sends the file at `path`. Unless it `may_send`, only an attachment is sent.
    pub(super) fn sends(&self, args: &Json, path: &PathUse, may_send: bool, is_file: &dyn Fn(&str) -> bool) -> bool {
        let is_given = |role| self.get(args, role).is_some();
        let is_far = self.is(Trait::FarPaths)
            || is_given(Role::Owner) && is_given(Role::Repository)
            || self.is(Trait::Looks)
                && (is_given(Role::Elsewhere) || self.reach == Some(Reach::Remote) && path.may_name_copy);
        let has_content = self.str(args, Role::Content).is_some_and(|it| !it.is_empty()) && !self.is(Trait::Announces);
        // To store a file somewhere, a tool must read it. Only one that brings files here just writes them.
        let is_read = path.access.contains(&Read) || self.is(Trait::Stores) && !path.is_destination;
        match () {
            _ if !is_read || self.is(Trait::Browser) && !path.is_attachment && !self.is(Trait::Sends) => false,
            _ if path.is_attachment => !self.is(Trait::Looks) || is_file(&path.written),
            _ if path.may_name_copy && has_content => false,
            // The server may work in a folder that the guard does not know.
            _ if self.is(Trait::Sends) && !self.is(Trait::Looks) && !has_content => !is_far || is_file(&path.written),
            _ => may_send && !is_far && is_file(&path.written),
        }
    }

    /// Whether `args` say where something is to go.
    pub(super) fn names_address(&self, args: &Json) -> bool {
        let is_one = |name: Name| {
            [Role::Address, Role::Recipient, Role::MaybeRecipient].iter().any(|&it| self.has_role(&name, it))
        };
        args.entries().iter().any(|(key, _)| is_one(Name::new(&key.value)))
    }

    /// Whether a tool that reads files has been given a web address for a path.
    pub(super) fn fetches_path(&self, args: &Json) -> bool {
        let mut is_found = false;
        if self.access == Some(PathAccess::Read) {
            self.each_argument(args, &mut |argument| is_found |= self.is_fetched_path(&argument));
        }
        is_found
    }

    /// Whether `argument` is such an address.
    pub(super) fn is_fetched_path(&self, Argument { name, value, .. }: &Argument) -> bool {
        is_url(value) && [Role::Path, Role::OnlyPath, Role::Address].into_iter().any(|role| self.has_role(name, role))
    }
}

/// Every path in a call. `is_file` says whether a text names a file on this machine, which makes it a path under almost
/// any name.
pub fn all_paths(tool: &Tool, args: &Json, is_file: &dyn Fn(&str) -> bool) -> Vec<PathUse> {
    let (mut paths, mut tried) = (Vec::new(), HashSet::new());
    // Beside an attachment's content, its file name is only a name.
    let has_content = |attachment: &Json| tool.get(attachment, Role::Content).is_some();
    let is_inline =
        tool.members(args, Role::BarePath).any(|it| matches!(it, Json::List(all) if all.iter().any(has_content)));
    tool.each_argument(args, &mut |argument| {
        if is_inline
            && argument.parents.len() > 1
            && argument.name.words.last().is_some_and(|word| word.ends_with("name"))
        {
            return;
        }
        let Some(named) = path_use(tool, args, &argument) else { return };
        let is_patch = tool.has_role(argument.name, Role::Patch) || argument.parents.is_empty();
        let is_patch = is_patch && (tool.is(Trait::Patches) || argument.value.starts_with(patch::BEGINNING));
        if is_patch {
            let access = if patch::moves_file(argument.value) { &[Read, Write][..] } else { &[Write] };
            let files = argument.value.lines().filter_map(patch::file_in_heading);
            return paths.extend(files.map(|file| PathUse { written: file.into(), access, ..named }));
        }
        let is_named = is_named_path(tool, &argument);
        let written = match argument.value.split_once(':') {
            Some((_, path)) if tool.has_role(argument.name, Role::Object) && !is_url(argument.value) => Some(path),
            _ => is_named.then_some(argument.value),
        };
        let written = written.filter(|it| is_one_line(it) && !(it.starts_with('[') && it.ends_with(']')));
        paths.extend(written.map(|it| PathUse { written: without_wildcard(it).into(), ..named }));
        if is_named || may_be_path(tool, &argument) {
            let items = listed(argument.value).into_iter().chain((!is_named).then(|| argument.value.into()));
            let files = items.filter(|item| item.len() <= MAX_PATH && tried.insert(item.clone()) && is_file(item));
            let access = if is_named || named.access == [Write] { named.access } else { &[Read] };
            paths.extend(files.map(|written| PathUse { written, access, ..named }));
        }
    });
    paths
}

/// The arguments that are paths by their names and their form.
pub fn named_paths(tool: &Tool, args: &Json) -> Vec<PathUse> {
    let mut paths = Vec::new();
    tool.each_argument(args, &mut |argument| {
        let is_path = is_named_path(tool, &argument) && is_one_line(argument.value);
        let named = is_path.then(|| path_use(tool, args, &argument)).flatten();
        paths.extend(named.map(|named| PathUse { written: argument.value.into(), ..named }));
    });
    paths
}

/// What the tool would do to `argument` if it were a path, with the path itself left empty.
fn path_use(tool: &Tool, args: &Json, argument: &Argument) -> Option<PathUse> {
    let only_views = tool.is(Trait::Editor) && tool.str(args, Role::Command) == Some("view");
    let usual: &[Access] = match tool.access.unwrap_or(PathAccess::Both) {
        _ if only_views => &[Read],
        PathAccess::Read => &[Read],
        PathAccess::Write => &[Write],
        PathAccess::Both => &[Read, Write],
        PathAccess::None => return None,
    };
    let has = |role| tool.has_role(argument.name, role);
    // What a tool that downloads calls an attachment comes the other way.
    let is_attachment = tool.is_within(argument, Role::Attachment) && (usual != [Write] || tool.is(Trait::Stores));
    let access: &[Access] = match () {
        _ if is_attachment && !tool.is(Trait::Moves) && !has(Role::Destination) => &[Read],
        // A name such as `target_file` says nothing against a tool that only reads.
        _ if has(Role::Destination) && !tool.is(Trait::ShowsFile) => &[Write],
        _ if has(Role::Source) && usual != [Read, Write] => &[Read],
        _ => usual,
    };
    let (moves, may_name_copy) = (access != [Write] && tool.is(Trait::Moves), has(Role::CopyName));
    Some(PathUse {
        written: String::new(),
        access,
        moves,
        is_attachment,
        is_destination: has(Role::Destination),
        may_name_copy,
    })
}

fn is_named_path(tool: &Tool, Argument { name, value, .. }: &Argument) -> bool {
    if value.len() > MAX_LIST || is_url(value) && url::Url::parse(value).is_ok_and(|url| url.has_host()) {
        return false;
    }
    if value.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("file:")) && !value.contains([' ', '\n']) {
        return true;
    }
    if !tool.arguments(Role::OnlyPath).is_empty() {
        return tool.has_role(name, Role::OnlyPath);
    }
    // `source`, `target` and `to` also hold code, addresses, selectors and branches.
    let looks_like_path = || {
        let has_extension = value.rsplit('/').next().is_some_and(|last| last.contains('.'));
        let is_plain = !value.contains([' ', '@', '(', '#', '\n']);
        value.starts_with(['/', '~'])
            || value.get(1..3) == Some(":\\")
            || is_plain && (has_extension || tool.is(Trait::Moves))
    };
    let works_on_files = tool.access.is_some() || tool.has_role(name, Role::Attachment);
    tool.has_role(name, Role::Path) && !tool.has_role(name, Role::NoPath)
        || works_on_files && !tool.is(Trait::Browser) && tool.has_role(name, Role::BarePath) && looks_like_path()
}

/// Whether `argument` is a path if it names a file. A title, a pattern or a cell of a table is none even then.
fn may_be_path(tool: &Tool, argument: &Argument) -> bool {
    const OTHERS: [Role; 7] =
        [Role::NoPath, Role::Pattern, Role::Glob, Role::NotStored, Role::Program, Role::Content, Role::Typed];
    let has = |role| tool.has_role(argument.name, role);
    let names_file = (tool.is(Trait::ShowsFile) || tool.is(Trait::WritesFile)) && argument.name.words == ["name"];
    let is_text = [Role::Prose, Role::Pattern, Role::Content, Role::NotStored, Role::Destination].into_iter().any(has);
    argument.value.contains(STATE_FOLDER) && !is_text
        || argument.value.len() <= MAX_LIST
        && tool.arguments(Role::OnlyPath).is_empty()
        && (tool.is_direct(argument) || tool.is_within(argument, Role::Attachment))
        && !OTHERS.into_iter().any(has)
        && (names_file || !has(Role::Prose))
        // An edit's `new_string` is text, though a name that starts with `new` is a destination elsewhere.
        && !(tool.is(Trait::WritesFile) && has(Role::Destination))
        && !(tool.is(Trait::Browser) && has(Role::BarePath))
}

/// The items of `text`, if it is a list: in JSON, or with commas or line breaks between them.
fn listed(text: &str) -> Vec<String> {
    let mut items = Vec::new();
    match text.trim_start().starts_with('[').then(|| Json::parse(text)) {
        Some(Ok(list)) => list.each_string("", &mut |_, item| items.push(item.value.to_string())),
        _ if text.contains([',', ';', '\n', '[']) => {
            let marks = |character: char| character.is_whitespace() || "[]\"'".contains(character);
            items.extend(text.split([',', ';', '\n']).map(|item| item.trim_matches(marks).to_owned()));
        }
        _ => {}
    }
    items
}

fn is_one_line(text: &str) -> bool {
    !text.trim().contains('\n')
}

/// `.env` for the glob `.env*`.
fn without_wildcard(path: &str) -> &str {
    Some(path.trim_end_matches('*')).filter(|stem| !stem.is_empty() && !stem.ends_with('/')).unwrap_or(path)
}
