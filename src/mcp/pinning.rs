//! Takes the tools and the instructions that are held back out of a server's answers.

use crate::Result;
use crate::guard::{Guard, INSTRUCTIONS};
use crate::json::{Edit, Json, Text};

/// Adds to `edits` those that hold back parts of `message`, which answers a request for `method`.
pub fn hold_back(guard: &Guard, server: &str, method: &str, message: &Json, edits: &mut Vec<Edit>) -> Result<()> {
    let Some(result) = message.get("result") else { return Ok(()) };
    match (method, result.get("tools")) {
        ("tools/list", Some(Json::List(tools))) => {
            let listed: Vec<_> = tools.iter().filter_map(|tool| Some((tool.str("name")?, tool))).collect();
            let held = guard.pins.review(server, &listed)?.into_iter().zip(&listed).filter(|(why, _)| why.is_some());
            edits.extend(held.map(|(_, (_, tool))| Edit::removal(&tool.entries()[0].0)));
        }
        ("initialize" | "server/discover", _) => {
            // Absent instructions are pinned too, so that adding some counts as a change.
            let instructions = result.get("instructions").unwrap_or(&Json::Null);
            let why = guard.pins.review(server, &[(INSTRUCTIONS, instructions)])?.pop().flatten();
            if let (Some(why), Json::Text(Text { id, value })) = (why, instructions) {
                edits.retain(|edit| edit.id != *id);
                edits.push(Edit { id: *id, range: 0..value.len(), with: format!("[cofferdam: {why}]") });
            }
        }
        _ => {}
    }
    Ok(())
}
