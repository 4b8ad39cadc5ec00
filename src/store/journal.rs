//! An append-only record of what the guard did: one JSON object a line, in files that rotate.

use super::files;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::time::SystemTime;

const FORMAT: u32 = 1;

/// One thing that happened. Empty fields are left out of its line.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Event {
    /// What kind of thing: `block`, `mask`, `reload`, `error` and so on.
    #[serde(rename = "type")]
    pub kind: String,
    /// Who was at work, and where.
    #[serde(flatten)]
    pub actor: Actor,
    /// The MCP server that was called.
    pub server: String,
    /// The tool that was called.
    pub tool: String,
    /// The file that it was about.
    pub path: String,
    /// The rule that objected.
    pub rule: String,
    /// That rule's effect.
    pub effect: String,
    /// Where the data came from.
    pub source: String,
    /// Where it was going.
    pub destination: String,
    /// The options, as JSON, that would allow the call.
    pub setting: String,
    /// How many secrets of each type were masked.
    pub counts: BTreeMap<String, usize>,
    /// The same in words.
    pub message: String,
}

/// Who was at work, and where. A team's collected journals are told apart by this.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Actor {
    /// The system's name for the user, or the gateway's for its principal.
    pub user: String,
    /// The machine's name.
    pub machine: String,
    /// The workspace's folder.
    pub project: String,
    /// The coding agent, the MCP client or the host.
    pub agent: String,
    /// The agent's session, or else the guard's own id.
    pub session: String,
    /// `watch`, if the guard only noted what it would have done.
    pub mode: String,
}

impl Event {
    /// An event with only a message.
    pub fn new(kind: &str, message: impl Into<String>) -> Self {
        Self { kind: kind.into(), message: message.into(), ..Self::default() }
    }
}

/// The journal in one folder.
pub struct Journal {
    folder: PathBuf,
    max_bytes: u64,
    keep: u32,
}

impl Journal {
    /// Nothing is created before the first event. A file is rotated past `max_bytes`, and `keep` old ones are kept.
    pub fn new(folder: PathBuf, max_bytes: u64, keep: u32) -> Self {
        Self { folder, max_bytes, keep }
    }

    /// What the path of each of its files starts with, before a dot.
    pub fn stem(&self) -> PathBuf {
        self.folder.join("events")
    }

    /// Appends `event` whole or not at all. `clean` is applied to each of its texts.
    pub fn append(&self, event: &Event, clean: impl Fn(&str) -> String) -> io::Result<()> {
        let mut line = line(event, clean)?;
        files::create_folder(&self.folder)?;
        // Appending is safe without the lock, which only rotation and repair need.
        let lock = files::lock(&self.folder.join("events.lock"));
        let mut file = files::open(&self.file(0))?;
        let mut length = file.metadata()?.len();
        if lock.is_ok() && length > 0 && length + line.len() as u64 > self.max_bytes && self.rotate().is_ok() {
            (file, length) = (files::open(&self.file(0))?, 0);
        }
        let mut last = *b"\n";
        if length > 0 {
            file.seek(SeekFrom::End(-1))?;
            file.read_exact(&mut last)?;
        }
        if last != *b"\n" {
            // A writer died in mid-line; this one must not be lost with it.
            line.insert(0, b'\n');
        }
        let written = file.write_all(&line);
        if written.is_err() && lock.is_ok() {
            // Take back the part that was written. If that fails too, the next line starts with a line break.
            let _ = file.set_len(length);
        }
        written
    }

    fn file(&self, age: u32) -> PathBuf {
        self.folder.join(if age == 0 { "events.jsonl".into() } else { format!("events.{age}.jsonl") })
    }

    fn rotate(&self) -> io::Result<()> {
        let Some(last) = (1..=self.keep).find(|&age| age == self.keep || !self.file(age).exists()) else {
            return fs::remove_file(self.file(0));
        };
        (0..last).rev().try_for_each(|age| fs::rename(self.file(age), self.file(age + 1)))
    }
}

fn line(event: &Event, clean: impl Fn(&str) -> String) -> io::Result<Vec<u8>> {
    use serde_json::Value;
    let time = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
    let mut line = serde_json::json!({ "v": FORMAT, "time": time });
    for (name, value) in serde_json::to_value(event)?.as_object().into_iter().flatten() {
        match value {
            Value::String(text) if !text.is_empty() => line[name] = clean(text).into(),
            Value::Object(counts) if !counts.is_empty() => line[name] = value.clone(),
            _ => {}
        }
    }
    let mut text = String::new();
    for character in line.to_string().chars() {
        if is_obeyed_by_terminals(character) {
            text += &format!("\\u{:04x}", u32::from(character));
        } else {
            text.push(character);
        }
    }
    Ok((text + "\n").into_bytes())
}

/// Controls, line separators and the marks that reorder text. JSON may hold them as they are, and people `cat` journals.
fn is_obeyed_by_terminals(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write(journal: &Journal, message: impl ToString) {
        journal.append(&Event::new("block", message.to_string()), str::to_owned).unwrap();
    }

    fn messages(journal: &Journal, age: u32) -> Vec<String> {
        let text = fs::read_to_string(journal.file(age)).unwrap_or_default();
        text.lines().filter_map(|line| serde_json::from_str::<Event>(line).ok()).map(|event| event.message).collect()
    }

    #[test]
    fn the_oldest_file_goes_first() {
        let folder = tempfile::tempdir().unwrap();
        let journal = Journal::new(folder.path().into(), 1, 2);
        (1..=5).for_each(|n| write(&journal, n));
        assert_eq!([0, 1, 2, 3].map(|age| messages(&journal, age).concat()), ["5", "4", "3", ""]);
    }

    #[test]
    fn writers_lose_no_line_across_rotations() {
        let folder = tempfile::tempdir().unwrap();
        let journal = &Journal::new(folder.path().into(), 2000, 100);
        std::thread::scope(|scope| {
            for writer in 0..4 {
                scope.spawn(move || (0..100).for_each(|n| write(journal, writer * 100 + n)));
            }
        });
        let mut seen: Vec<u32> = (0..=100).flat_map(|age| messages(journal, age)).map(|n| n.parse().unwrap()).collect();
        seen.sort();
        assert_eq!(seen, Vec::from_iter(0..400));
    }

    #[test]
    fn a_torn_line_does_not_swallow_the_next() {
        let folder = tempfile::tempdir().unwrap();
        let journal = Journal::new(folder.path().into(), 1 << 20, 1);
        write(&journal, "first");
        files::open(&journal.file(0)).unwrap().write_all(b"{\"v\":1,\"ti").unwrap();
        write(&journal, "second");
        assert_eq!(messages(&journal, 0), ["first", "second"]);
    }
}
