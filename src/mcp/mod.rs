//! Applies the guard to JSON-RPC messages as they are on the wire, so that what is not masked stays byte for byte.

mod output_schema;
mod pinning;

use crate::guard::{Guard, Progress, Source, Step, Verdict};
use crate::json::{self, Json, Text, raw};
use crate::system::locked;
use crate::tools::{Call, open_world_hint};
use crate::{Error, Result};

/// How many tools' `openWorldHint`s are kept, since a server can list any number.
const MAX_HINTS: usize = 100_000;

/// Judges a `message` on its way to a server. `about` gives what the message does not: the server and the session.
pub fn judge(guard: &Guard, about: &Call, message: &str, progress: Progress) -> Result<Step> {
    let message = read(message)?;
    Ok(match call_in(guard, about, &message) {
        Some(call) => guard.judge(&call, progress),
        None => Step::Done(Verdict::Allow { edits: Vec::new() }, Vec::new()),
    })
}

/// Masks a `message` on its way to the model; `None` if it stays as it is. `request` is the one that it answers.
pub fn mask(guard: &Guard, about: &Call, message: &str, request: Option<&str>) -> Result<Option<String>> {
    let mut parsed = Json::parse(message)?;
    drop_handles(&mut parsed);
    let request = request.map(read).transpose()?.unwrap_or(Json::Null);
    let method = request.str("method").or(parsed.str("method")).unwrap_or("response");
    if method == "tools/list" {
        note_hints(guard, about, &parsed);
    }
    let call = call_in(guard, about, &request).unwrap_or(Call { tool: method, is_tool: false, ..*about });
    let mut masked =
        guard.after_call(&call, &parsed, if is_housekeeping(method) { Source::Beside } else { Source::Result })?;
    if method == "tools/list" && guard.settings.options.mask_results {
        masked.edits.extend(output_schema::loosen(&parsed));
    }
    if let Some(server) = about.server {
        pinning::hold_back(guard, server, method, &parsed, &mut masked.edits)?;
    }
    if guard.settings.is_watching() || masked.edits.is_empty() && masked.summary.is_none() {
        return Ok(None);
    }
    let message = json::apply(message, &mut masked.edits);
    // The summary is an item of its own, since the text before it may be JSON.
    let summary = masked.summary.map(|text| serde_json::json!({ "type": "text", "text": text }).to_string());
    Ok(Some(summary.and_then(|item| raw::append(&message, &["result", "content"], &item)).unwrap_or(message)))
}

/// Parses a client's `message`, and keeps only the parts that the agent chose.
fn read(message: &str) -> Result<Json<'_>> {
    let mut message = Json::parse(message)?;
    refuse_repeated_keys(&message)?;
    drop_handles(&mut message);
    rename_uri(&mut message);
    Ok(message)
}

/// The call that `message` makes; `None` if it carries nothing of the agent's.
fn call_in<'a>(guard: &Guard, about: &Call<'a>, message: &'a Json<'a>) -> Option<Call<'a>> {
    let other = |tool, args| Call { tool, args, is_tool: false, ..*about };
    match message.str("method") {
        Some("tools/call") => {
            let envelope = message.get("params")?;
            let (tool, args) = (envelope.str("name").unwrap_or_default(), envelope.get("arguments"));
            let call = Call { tool, args: args.unwrap_or(&Json::Null), envelope, ..*about };
            Some(Call { is_open_world: locked(&guard.hints).get(&call.name()).copied(), ..call })
        }
        Some(method) if is_housekeeping(method) || method == "notifications/cancelled" => None,
        Some(method) => Some(other(method, message.get("params")?)),
        None => match message.get("result").or(message.get("error"))? {
            Json::Map(entries) if entries.iter().all(|(key, _)| matches!(&*key.value, "roots" | "_meta")) => None,
            answer => Some(other("response", answer)),
        },
    }
}

fn note_hints(guard: &Guard, about: &Call, message: &Json) {
    let Some(Json::List(tools)) = message.get("result").and_then(|result| result.get("tools")) else { return };
    let mut hints = locked(&guard.hints);
    for tool in tools {
        let name = Call { tool: tool.str("name").unwrap_or_default(), ..*about }.name();
        match open_world_hint(tool) {
            Some(hint) if hints.len() < MAX_HINTS => hints.insert(name, hint),
            _ => hints.remove(&name),
        };
    }
}

/// Whether `method` only sets a connection up or says what a server offers, which is nobody's private data.
fn is_housekeeping(method: &str) -> bool {
    matches!(
        method,
        "initialize"
            | "server/discover"
            | "ping"
            | "logging/setLevel"
            | "tools/list"
            | "prompts/list"
            | "resources/templates/list"
            | "notifications/initialized"
    )
}

/// Leaves out what the two ends hand each other behind the model's back. It may look like a secret or name a host, and
/// paging, progress and retries break unless it arrives as it is.
fn drop_handles(message: &mut Json) {
    let is_list = message.str("method").is_some_and(|method| method.ends_with("/list"));
    remove(message, |key| matches!(key, "id" | "jsonrpc"));
    for result in members(message, "result") {
        remove(result, |key| matches!(key, "nextCursor" | "requestState"));
    }
    for params in members(message, "params") {
        remove(params, |key| matches!(key, "progressToken" | "requestState") || is_list && key == "cursor");
        for meta in members(params, "_meta") {
            remove(meta, |key| key == "progressToken" || key.starts_with("io.modelcontextprotocol/client"));
        }
    }
}

/// The guard takes whatever is called `uri` for an address. But a resource's may be a bare path, which the gate must
/// see, or a name such as `note:7`, which has no host.
fn rename_uri(message: &mut Json) {
    if !message.str("method").is_some_and(|method| method.starts_with("resources/")) {
        return;
    }
    for (key, value) in members(message, "params").flat_map(entries) {
        match value.as_str().filter(|_| key.value == "uri") {
            Some(uri) if is_path(uri) => key.value = "path".into(),
            Some(uri) if is_name(uri) => key.value = "resource".into(),
            _ => {}
        }
    }
}

/// Whether `uri` begins with neither a scheme nor a host. One letter before a colon is a drive.
fn is_path(uri: &str) -> bool {
    let first = uri.split(['/', '?']).next().unwrap_or_default();
    let is_host = first.len() < uri.len() && first.trim_start_matches('.').contains('.');
    !uri.starts_with("//") && !is_host && first.find(':').is_none_or(|colon| colon == 1)
}

fn is_name(uri: &str) -> bool {
    url::Url::parse(uri).is_ok_and(|url| url.cannot_be_a_base() && !url.scheme().contains('.'))
}

fn entries<'j, 'a>(object: &'j mut Json<'a>) -> &'j mut [(Text<'a>, Json<'a>)] {
    if let Json::Map(entries) = object { entries } else { &mut [] }
}

fn members<'j, 'a>(object: &'j mut Json<'a>, name: &str) -> impl Iterator<Item = &'j mut Json<'a>> {
    entries(object).iter_mut().filter(move |(key, _)| key.value == name).map(|(_, value)| value)
}

fn remove(object: &mut Json, is_unwanted: impl Fn(&str) -> bool) {
    if let Json::Map(entries) = object {
        entries.retain(|(key, _)| !is_unwanted(&key.value));
    }
}

/// Parsers disagree on which of two equal keys counts, and Go's ignores their case.
fn refuse_repeated_keys(message: &Json) -> Result<()> {
    let is_ambiguous = |object: &Json, names: &[&str]| {
        names.iter().any(|name| {
            let is_alike =
                |key: &str| key.chars().flat_map(char::to_uppercase).eq(name.chars().flat_map(char::to_uppercase));
            let mut alike = object.entries().iter().filter(|(key, _)| is_alike(&key.value));
            alike.next().is_some_and(|(key, _)| key.value != *name) || alike.next().is_some()
        })
    };
    if is_ambiguous(message, &["method", "params", "result", "error"])
        || message.get("params").is_some_and(|params| is_ambiguous(params, &["name", "arguments", "uri"]))
    {
        return Err(Error::Argument("the message has a key twice, or in the wrong case".into()));
    }
    Ok(())
}
