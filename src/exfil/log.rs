//! The drop-in's log: one JSON object a line on standard error.

use serde_json::{Value, json};
use std::io::Write;
use std::sync::OnceLock;

static LOWEST: OnceLock<Level> = OnceLock::new();

/// How much a line matters.
#[derive(Clone, Copy, PartialEq, PartialOrd, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Each token.
    Debug,
    /// The start.
    Info,
    /// Leaks, and trouble that stops nothing.
    Warn,
    /// Trouble that does.
    Error,
}

/// Starts the log, with the lines from `lowest` up. Guards write to it too from here on.
pub fn start(lowest: Level) {
    LOWEST.get_or_init(|| lowest);
    crate::guard::PRINTER.get_or_init(|| {
        |event| write(if event.kind == "error" { Level::Warn } else { Level::Info }, &event.message, Value::Null)
    });
}

/// Writes `message`, masked, with the members of `facts`.
pub fn write(level: Level, message: &str, facts: Value) {
    if LOWEST.get().is_some_and(|&lowest| level >= lowest) {
        let time = humantime::format_rfc3339_millis(std::time::SystemTime::now()).to_string();
        let mut line = json!({ "ts": time, "level": level, "msg": super::hints::harmless(message) });
        facts.as_object().into_iter().flatten().for_each(|(name, fact)| line[name] = fact.clone());
        // Standard error may be closed, which must not stop the tracker.
        let _ = std::io::stderr().write_all(format!("{line}\n").as_bytes());
    }
}

pub(super) fn warn(message: &str) {
    write(Level::Warn, message, Value::Null);
}
