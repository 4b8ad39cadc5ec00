//! Names a call so that an agent's hook and the proxy behind it, which see it in different forms, find the same pass.

use super::secrets::Secrets;
use crate::json::{Edit, Json};
use crate::store::passes::Pass;
use crate::text::names::words;
use crate::tools::Call;
use serde_json::{Value, json};
use std::path::Path;

/// The pass for `call` with the sorted `edits` made, if it goes to an MCP server.
pub fn pass_for(call: &Call, edits: &[Edit], secrets: &Secrets, state: &Path) -> Option<Pass> {
    call.server?;
    // The server is left out, since the hook and the proxy may know it by different names. A proxy for several servers
    // also puts that name before the tool's, as in `github__create_issue`.
    let tool = words(call.tool.rsplit("__").next().unwrap_or(call.tool));
    let mut named = json!([tool, edited(call.args, edits)]);
    named.sort_all_objects();
    let text = zeroize::Zeroizing::new(named.to_string());
    Some(Pass::of(state, &secrets.seal().ok()?.derive("pass", text.as_bytes())))
}

fn edited(value: &Json, edits: &[Edit]) -> Value {
    match value {
        Json::Text(text) => text.edited(edits).into(),
        Json::List(items) => items.iter().map(|item| edited(item, edits)).collect(),
        Json::Map(entries) => entries.iter().map(|(key, member)| (&*key.value, edited(member, edits))).collect(),
        Json::Null | Json::Scalar(_) => value.to_value(),
    }
}
