//! Writes the signed webhook request for a leak that was let through, or for a refusal. The host sends it, off the call's path.

use crate::settings::Webhook;
use crate::store::Event;
use hmac::{Hmac, KeyInit, Mac};
use std::collections::BTreeMap;

/// An HTTP POST for the host to make.
#[derive(serde::Serialize, schemars::JsonSchema)]
pub struct Request {
    /// Its URL.
    pub url: String,
    /// Its headers.
    pub headers: BTreeMap<&'static str, String>,
    /// Its body.
    pub body: String,
}

impl Webhook {
    /// The alert for a leak, as @exfil/canary words it.
    pub fn request(&self, event_id: &str, token_id: &str, detected_at: u64, session_id: &str) -> Request {
        self.signed(serde_json::json!({
            "event": "leakage_detected",
            "event_id": event_id,
            "token_id": token_id,
            "detected_at": detected_at,
            "session_id": session_id,
        }))
    }

    /// The alert for the refusal `event`. It says who and which rule, and nothing of the data.
    pub(super) fn refusal(&self, event: &Event, event_id: &str, detected_at: u64) -> Request {
        let Event { actor, kind, rule, server, tool, .. } = event;
        self.signed(serde_json::json!({
            "event": if kind == "decline" { "call_declined" } else { "call_refused" },
            "event_id": event_id, "detected_at": detected_at, "session_id": actor.session,
            "rule": rule, "server": server, "tool": tool,
            "user": actor.user, "machine": actor.machine, "project": actor.project, "agent": actor.agent,
            "mode": if actor.mode.is_empty() { "enforce" } else { &actor.mode },
        }))
    }

    fn signed(&self, body: serde_json::Value) -> Request {
        let body = body.to_string();
        let mut headers =
            BTreeMap::from([("Content-Type", "application/json".into()), ("User-Agent", "exfil/canary/1.0.0".into())]);
        if let Some(secret) = self.secret.as_ref().filter(|secret| !secret.is_empty()) {
            let mac = Hmac::<sha2::Sha256>::new_from_slice(secret.as_bytes()).expect("HMAC takes a key of any length");
            headers.insert(
                "X-Canary-Signature-256",
                format!("sha256={}", hex::encode(mac.chain_update(&body).finalize().into_bytes())),
            );
        }
        Request { url: self.url.clone(), headers, body }
    }
}
