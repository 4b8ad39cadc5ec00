//! The four standalone tools.

use super::book::{Action, Matches, Method, Source, Target};
use super::{Tracker, hints, locked, now, report, state};
use crate::canary::watermark::{self, Position, Watermark};
use crate::json::raw;
use crate::json::{self, Edit, Json};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use std::collections::BTreeSet;

const DEFINITIONS: &str = include_str!("tools.json");
const PROXY_REPORT: &str = "canary__get_report";
const MAX_TOKENS: usize = 10_000;
const MAX_CONTENT: usize = 10 << 20;
const MAX_SCANNED: usize = 50 << 20;
/// A caller's name for a source or a target is cut to this many bytes, since events keep it for ever.
const MAX_NAME: usize = 1024;

pub(super) const HALTED: &str = "Integrity marker detected: tracked content was about to leave. Operation halted.";

/// A JSON-RPC error, worded as the MCP SDK words its own.
#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct Failure {
    code: i32,
    message: String,
}

impl Failure {
    fn new(code: i32, message: &str) -> Self {
        Self { code, message: format!("MCP error {code}: {message}") }
    }

    pub(super) fn no_tool(message: &str) -> Self {
        Self::new(-32601, message)
    }

    pub(super) fn argument(message: &str) -> Self {
        Self::new(-32602, message)
    }

    pub(super) fn stopped(message: &str) -> Self {
        Self::new(-32603, message)
    }

    /// The answer to a call of a tool that does not exist.
    pub fn unknown_tool(name: &str) -> Self {
        Self::no_tool(&format!("Unknown tool: {}", short(name)))
    }

    /// The answer to a call of `tool` that its server answered with an error, or not at all.
    pub fn downstream(tool: &str, code: i64, message: &str) -> Self {
        Self::stopped(&format!("Downstream error from \"{}\": MCP error {code}: {message}", short(tool)))
    }
}

impl From<crate::Error> for Failure {
    fn from(error: crate::Error) -> Self {
        match error {
            crate::Error::Argument(_) | crate::Error::Limit(_) => Self::argument(&error.to_string()),
            _ => Self::stopped(&error.to_string()),
        }
    }
}

impl Tracker {
    /// The entries of `tools/list`: the four, or behind a proxy the report alone.
    pub fn tools(&self) -> Vec<Value> {
        let mut tools: Vec<Value> = serde_json::from_str(DEFINITIONS).expect("the definitions are valid");
        if self.proxy.is_some() {
            tools.retain(|tool| tool["name"] == "get_report");
            tools[0]["name"] = PROXY_REPORT.into();
        }
        tools
    }

    /// The text of the result of `request`, which is a whole `tools/call` message.
    pub fn call(&self, request: &str) -> Result<String, Failure> {
        let message = Json::parse(request)?;
        let params = message.get("params").unwrap_or(&Json::Null);
        let args = params.get("arguments").unwrap_or(&Json::Null);
        let result = match (params.str("name").unwrap_or_default(), self.proxy.is_some()) {
            ("wrap_content", false) => return self.wrap_content(request, args),
            ("check_leakage", false) => self.check_leakage(args),
            ("scan_outbound", false) => self.scan_outbound(args),
            ("get_report", false) | (PROXY_REPORT, true) => self.report(args.str("mgmt_key")),
            (name, _) => Err(Failure::unknown_tool(name)),
        };
        Ok(result?.to_string())
    }

    fn wrap_content(&self, request: &str, args: &Json) -> Result<String, Failure> {
        let content = text(args, "content", MAX_CONTENT)?;
        if locked(&self.book).state.tokens.len() >= MAX_TOKENS {
            return Err(Failure::argument(&format!(
                "the token cap of {MAX_TOKENS} is reached; wait for some to expire."
            )));
        }
        let kinds = "tool_result, file_read, api_response, database_row, user_message or other";
        let source = Source {
            source_type: choice(args, "source_type", kinds)?,
            source_server: name(args, "source_server"),
            source_tool: name(args, "source_tool"),
            source_call_id: name(args, "source_call_id"),
        };
        let position: Option<Position> =
            choice(args, "embed_position", "suffix, prefix, both or random_word_boundary")?;
        let (position, watermark) = (position.unwrap_or_default(), Watermark::mint(&mut rand::rng())?);
        let mark = String::from_utf16_lossy(watermark.units());

        // The marks go into the string as it was written, which keeps even half an emoji as it is.
        let written = raw::get(request, &["params", "arguments", "content"]).ok_or(crate::Error::Internal)?;
        let marked = watermark.embed(&content.encode_utf16().collect::<Vec<_>>(), position, &mut rand::rng());
        let marked = String::from_utf16_lossy(&marked);
        let places = marked.match_indices(&mark).enumerate().map(|(before, (at, _))| at - before * mark.len());
        let mut edits: Vec<_> = places.map(|at| Edit { id: 1, range: at..at, with: mark.clone() }).collect();
        let wrapped = json::apply(written, &mut edits);

        let token = self.token(source, position, content, &mark, Vec::new());
        let result = format!(r#"{{"token_id":"{}","wrapped_content":{wrapped}}}"#, token.token_id);
        self.commit(vec![token], Vec::new());
        Ok(result)
    }

    fn check_leakage(&self, args: &Json) -> Result<Value, Failure> {
        let output = text(args, "output", MAX_CONTENT)?.as_bytes();
        let id = args.str("token_id").filter(|id| state::is_id(id));
        let id = id.ok_or_else(|| Failure::argument("\"token_id\" must be 32 lowercase hex digits."))?;
        let unknown = |leaked, why| json!({ "token_id": id, "status": "unknown", "leaked": leaked, "message": why });
        let book = locked(&self.book);
        let Some(token) = book.token(id) else { return Ok(unknown(false, "This session has no such token.")) };
        let Some(prints) = &token.prints else {
            return Ok(unknown(token.leaked, "This token was recovered from disk without the means to detect it."));
        };
        if !watermark::spans(output).any(|span| Some(self.keys.hash(&output[span])) == prints.mark) {
            return Ok(json!({ "token_id": id, "status": report::status(token, now()), "leaked": token.leaked }));
        }
        drop(book);
        let action = self.respond(vec![id.into()], Method::CheckLeakage, args)?;
        Ok(json!({ "token_id": id, "status": "active", "leaked": true, "action_taken": action }))
    }

    fn scan_outbound(&self, args: &Json) -> Result<Value, Failure> {
        let (data, start) = (text(args, "data", MAX_SCANNED)?, now());
        let (book, mut matches) = (locked(&self.book), Matches::default());
        book.search(&self.keys, data, &mut matches);
        let ids = |places: BTreeSet<_>| book.live(places, start).map(|(token, _)| token.token_id.clone()).collect();
        let [marks, entities, similar]: [Vec<_>; 3] = [matches.marks, matches.entities, matches.similar].map(ids);
        let result = json!({
            "clean": marks.is_empty() && entities.is_empty() && similar.is_empty(),
            "tokens_scanned": book.live(0..book.state.tokens.len(), start).count(),
            "scan_duration_ms": now().saturating_sub(start),
            "leakage_count": marks.len(),
            "entity_leakage_count": entities.len(),
            "semantic_leakage_count": similar.len(),
        });
        drop(book);
        let (mut leaked, mut seen) = ([marks, entities, similar].concat(), BTreeSet::new());
        leaked.retain(|id| seen.insert(id.clone()));
        if !leaked.is_empty() {
            self.respond(leaked, Method::ScanOutbound, args)?;
        }
        Ok(result)
    }

    fn respond(&self, ids: Vec<String>, method: Method, args: &Json) -> Result<Action, Failure> {
        let target = Target {
            target_server: name(args, "target_server"),
            target_tool: name(args, "target_tool"),
            target_call_id: name(args, "target_call_id"),
            turn_number: args.get("turn_number").and_then(|turn| turn.to_value().as_number().cloned()),
        };
        Some(self.leak(ids, method, &target)).filter(|&action| action != Action::Halted).ok_or(Failure::stopped(HALTED))
    }
}

fn text<'a>(args: &'a Json, key: &str, most: usize) -> Result<&'a str, Failure> {
    match args.str(key) {
        Some(text) if text.len() <= most => Ok(text),
        Some(_) => Err(Failure::argument(&format!("\"{key}\" exceeds the limit of {most} bytes."))),
        None => Err(Failure::argument(&format!("\"{key}\" must be a string."))),
    }
}

fn choice<T: DeserializeOwned>(args: &Json, key: &str, choices: &str) -> Result<T, Failure> {
    let value = Some(args.get(key).map_or(Value::Null, Json::to_value)).filter(|value| !value.is_object());
    (value.and_then(|value| serde_json::from_value(value).ok()))
        .ok_or_else(|| Failure::argument(&format!("\"{key}\" is invalid; expected {choices}.")))
}

/// An optional argument. One of the wrong type is ignored.
fn name(args: &Json, key: &str) -> Option<String> {
    args.str(key).map(short)
}

pub(super) fn short(name: &str) -> String {
    let mut name = hints::harmless(name);
    name.truncate(name.floor_char_boundary(MAX_NAME));
    name
}
