//! Notes what is done to files, and remembers what the line itself puts into them.

use super::programs::Invocation;
use super::remote::{Outgoing, place};
use super::roles::{Role, Trait};
use super::state::{STEP, Shell};
use super::value::{Source, UNKNOWN, Value};
use super::{Action, Feed, FileUse, Stored};
use crate::text::{patch, path};
use std::path::{Path, PathBuf};

/// The working folder in a container or on another machine, where files are known by name only.
pub const ELSEWHERE: &str = "/(elsewhere)";
/// Longer text is not a path.
pub const MAX_PATH: usize = 4096;

impl Shell {
    /// The absolute path that `written` means here.
    pub fn path(&self, written: &str) -> PathBuf {
        let absolute = |written: &str| path::absolute(written, &self.scope.cwd).components().collect::<PathBuf>();
        // A variable that the line does not set is probably as it is in this process.
        let guess = written.contains("${").then(|| {
            let mut pieces = written.split("${");
            let first = pieces.next().unwrap_or_default().to_owned();
            pieces.fold(first, |path, piece| {
                let (name, rest) = piece.split_once('}').unwrap_or(("", piece));
                path + &self.disk().variable(name).filter(|_| name != "_").unwrap_or_default() + rest
            })
        });
        guess
            .map(|guess| absolute(&guess))
            .filter(|path| self.disk().is_file(path))
            .unwrap_or_else(|| absolute(written))
    }

    pub fn exists(&self, written: &str) -> bool {
        !written.is_empty() && written.len() <= MAX_PATH && {
            let path = self.path(written);
            self.contents.contains_key(&path) || self.disk().has(&path)
        }
    }

    /// Notes `action` on the file `written`.
    pub fn note(&mut self, written: &str, action: Action) {
        self.note_and_locate(written, action);
    }

    /// Like [`note`](Self::note), and returns the file's absolute path.
    pub fn note_and_locate(&mut self, written: &str, action: Action) -> PathBuf {
        // A glob that matched nothing here may well match where it runs.
        let written = Some(written.trim_end_matches('*')).filter(|stem| !stem.ends_with('/')).unwrap_or(written);
        let mut path = self.path(written);
        if let Some(stayed) = self.scope.stayed.as_ref().filter(|_| action == Action::Read) {
            path = Some(stayed.join(written)).filter(|path| self.disk().is_file(path)).unwrap_or(path);
        }
        let is_absent_folder = written.ends_with('/') && self.disk().stat(&path).is_none();
        if !written.is_empty() && written.len() <= MAX_PATH && !is_absent_folder {
            self.note_path(written, &path, action);
        }
        path
    }

    pub fn note_path(&mut self, written: &str, path: &Path, action: Action) {
        let is_device = path.starts_with("/dev/fd") || path.parent() == Some(Path::new("/dev"));
        let action =
            if action == Action::Write && self.missing.as_deref() == Some(path) { Action::Create } else { action };
        if !is_device && self.spend(STEP + path.as_os_str().len()) && self.used.insert((path.into(), action.clone())) {
            self.script.files.push(FileUse { written: written.into(), path: path.into(), action });
        }
    }

    /// Notes `action` on a file, and returns what comes out of it.
    pub fn content(&mut self, written: &str, action: Action) -> Value {
        let only_loads =
            self.is_loading && action == Action::Read && (written.contains("env") || written.contains("vars"));
        let action = match self.sought_names.clone() {
            _ if only_loads => Action::Load,
            Some(sought) if action == Action::Read && !self.contents.contains_key(&self.path(written)) => {
                Action::ListNames { sought }
            }
            _ => action,
        };
        let path = self.note_and_locate(written, action);
        if !self.spend(self.contents.get(&path).map_or(0, Value::weight)) {
            return Value::default();
        }
        match self.contents.get(&path) {
            Some(content) => content.clone(),
            None if path.starts_with("/dev") || written.parse::<i64>().is_ok() => Value::default(),
            None if path.starts_with("/proc") && path.ends_with("environ") => {
                Value::from_source(UNKNOWN, Source::Feed(Feed::Environment))
            }
            None => on_disk(path),
        }
    }

    /// Like [`content`](Self::content), for a file that a program looks through.
    pub fn search(&mut self, file: &Value) -> Value {
        let action = match [Source::Walked, Source::Swept].map(|source| file.sources.contains(&source)) {
            [true, _] => Action::Load,
            [_, true] => Action::Sweep,
            _ => Action::Read,
        };
        self.content(&file.text, action)
    }

    pub fn write(&mut self, file: &Value, content: &Value) {
        if let Some(address) = ["/dev/tcp/", "/dev/udp/"].iter().find_map(|device| file.text.strip_prefix(device)) {
            let urls = vec![address.split('/').next().unwrap_or_default().to_owned()];
            return self.reach("/dev/tcp", Outgoing { urls, publishes: true, ..Outgoing::default() }, &[file, content]);
        }
        let path = self.note_and_locate(&file.text, Action::Write);
        if path == Path::new("/dev/null") {
            return;
        }
        if self.is_loading {
            self.expose(content);
        }
        self.store(&path, content);
        if self.afford(content) {
            // The write may append, as `>>` does, so the file's content on disk is kept as a source.
            let disk = &self.surroundings.disk;
            let kept = |path: &PathBuf| {
                if disk.is_file(path) { on_disk(path.clone()).with(format!("{UNKNOWN}\n")) } else { Value::default() }
            };
            self.contents.entry(path).or_insert_with_key(kept).append(content.clone());
        }
    }

    pub fn store(&mut self, path: &Path, content: &Value) {
        for text in content.literals().filter(|_| path.parent() != Some(Path::new("/dev"))) {
            if self.spend(text.len()) {
                self.script.stored.push(Stored { path: path.into(), text: text.into() });
            }
        }
    }

    /// Notes that the files behind `value` are not merely loaded.
    pub fn expose(&mut self, value: &Value) {
        for source in &value.sources {
            if let Source::Feed(Feed::File(path)) = source {
                self.note_path(&path.to_string_lossy(), path, Action::Read);
            }
        }
    }

    /// What an archive or a copy of `file` holds.
    pub fn pack(&mut self, file: &str, to: Option<PathBuf>, except: &[String]) -> Value {
        let mut content = self.content(file, Action::Read);
        let path = self.path(file);
        if self.disk().is_folder(&path) {
            self.note(file, Action::Carry { to, except: except.to_vec() });
            self.spend(except.len() * STEP);
            content.sources.insert(Source::Packed(path, except.to_vec()));
        }
        content
    }

    /// `cp`, `mv`, `ln`, `scp` and their like.
    pub fn copy(&mut self, call: &Invocation, except: &[String], outgoing: &mut Outgoing) {
        let here = (Role::Into, Value::new("."));
        let is_target = |(role, _): &&(Role, Value)| matches!(role, Role::To | Role::ToNew | Role::Into);
        let (role, target) = call.arguments.iter().find(is_target).unwrap_or(&here);
        let mut far = |text: &str| {
            let (host, path) = place(text).filter(|_| call.is(Trait::Places))?;
            outgoing.urls.extend((!call.is(Trait::Contained)).then(|| host.to_owned()));
            Some(format!("{ELSEWHERE}/{path}"))
        };
        let is_upload = far(&target.text).is_some();
        let files: Vec<_> = call.all(&[Role::From]).map(|file| (far(&file.text), file)).collect();
        let is_folder =
            *role == Role::Into || target.text.ends_with('/') || self.disk().is_folder(&self.path(&target.text));
        for (far, file) in files {
            let file = far.as_ref().unwrap_or(&file.text);
            if is_upload && !call.is(Trait::Contained) && far.is_none() {
                self.send(file, except, outgoing);
                continue;
            }
            // `cp -r a/. b` and `rsync a/ b` copy what is in the folder, not the folder.
            let whole = if call.is(Trait::Places) { file } else { file.trim_end_matches('/') };
            let name = whole.rsplit('/').next().filter(|_| is_folder).unwrap_or_default();
            let copy = if name.is_empty() {
                target.text.clone()
            } else {
                format!("{}/{name}", target.text.trim_end_matches('/'))
            };
            let (from, to) = (self.path(file), self.path(&copy));
            // A path that the line has already used may have become a link or a pipe.
            let keeps_name = from.file_name() == to.file_name()
                && !is_upload
                && !self.disk().is_folder(&from)
                && ![&from, &to].iter().any(|path| self.contents.contains_key(*path));
            let content = match keeps_name {
                true => self.content(file, Action::Duplicate { to }),
                false => self.pack(file, Some(to), except),
            };
            if call.is(Trait::Moves) {
                self.note(file, Action::Delete);
            }
            if *role == Role::ToNew {
                self.note(&copy, Action::Create);
            } else if !is_upload {
                self.write(&Value::new(copy), &content);
            }
        }
    }

    /// Notes the files that the unified diff or `apply_patch` text `diff` changes, and the lines that it adds.
    pub fn patch(&mut self, diff: &str) {
        let (mut file, moves_file) = (None, patch::moves_file(diff));
        for line in diff.lines() {
            if let Some(name) = patch::file_in_heading(line) {
                if moves_file {
                    self.note(name, Action::Read);
                }
                file = Some(self.note_and_locate(name, Action::Write));
            } else if let Some((path, added)) = file.as_ref().zip(line.strip_prefix('+')) {
                self.store(path, &Value::new(added));
            }
        }
    }
}

fn on_disk(path: PathBuf) -> Value {
    Value { text: UNKNOWN.into(), sources: [Source::Feed(Feed::File(path)), Source::Local].into() }
}
