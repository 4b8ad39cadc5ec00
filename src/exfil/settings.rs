//! The `CANARY_MCP_*` variables.

use super::log::Level;
use crate::settings::{OnLeak, Webhook};
use crate::{Error, Result};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::path::PathBuf;

const WEBHOOK: &str = "CANARY_MCP_ALERT_WEBHOOK";
const ALLOW_LOOPBACK: &str = "CANARY_MCP_WEBHOOK_ALLOW_LOOPBACK";

/// What the variables say.
#[derive(Clone)]
pub struct Settings {
    /// The lowest level that is logged.
    pub log_level: Level,
    pub(super) mode: OnLeak,
    pub(super) webhook: Option<Webhook>,
    pub(super) ttl_seconds: u64,
    pub(super) persist_path: Option<PathBuf>,
    pub(super) management_key: Option<String>,
    pub(super) proxy_config: Option<String>,
}

impl Settings {
    /// Reads them through `variable`. An error names the variable, and never its value.
    pub fn read(variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let filled = |name: &str| variable(name).filter(|value| !value.is_empty());
        let log_level = choice(&variable, "CANARY_MCP_LOG_LEVEL", "info", "debug, info, warn or error")?;
        let mode = choice(&variable, "CANARY_MCP_RESPONSE_MODE", "log", "log, halt or alert")?;
        let ttl_seconds = variable("CANARY_MCP_TOKEN_TTL")
            .map_or(Some(3600), |text| leading_integer(&text))
            .filter(|seconds| (60..=86_400).contains(seconds))
            .ok_or_else(|| Error::config("CANARY_MCP_TOKEN_TTL", "expected a number of seconds from 60 to 86400"))?;
        let allow_loopback = match filled(ALLOW_LOOPBACK).as_deref() {
            Some("1" | "true") => true,
            Some("0" | "false") | None => false,
            Some(_) => return Err(Error::config(ALLOW_LOOPBACK, "expected 1 or 0")),
        };
        let secret = filled("CANARY_MCP_WEBHOOK_SECRET");
        let webhook = filled(WEBHOOK).map(|url| Webhook { url, secret, allow_loopback, on_refusal: false });
        match webhook.as_ref().map(|webhook| webhook.validate(WEBHOOK)) {
            Some(Err(Error::Config { place, problem })) => {
                return Err(Error::config(place, problem.replace("allowLoopback", &format!("{ALLOW_LOOPBACK}=1"))));
            }
            None if mode == OnLeak::Alert => {
                return Err(Error::config("CANARY_MCP_RESPONSE_MODE", format!("\"alert\" needs {WEBHOOK}")));
            }
            _ => {}
        }
        Ok(Self {
            log_level,
            mode,
            webhook,
            ttl_seconds,
            persist_path: filled("CANARY_MCP_PERSIST_PATH").and_then(|path| std::path::absolute(path).ok()),
            management_key: filled("CANARY_MCP_MGMT_KEY"),
            proxy_config: filled("CANARY_MCP_PROXY_CONFIG"),
        })
    }

    /// Null without a proxy. Otherwise its file, its guard's profile, and the options that the file may overrule.
    pub fn proxy(&self) -> Value {
        let Some(file) = &self.proxy_config else { return Value::Null };
        let options = json!({
            "onLeak": self.mode,
            "webhook": self.webhook,
            "watermark": true,
            "sensitivity": "strict",
            "ledger": { "ttlSeconds": self.ttl_seconds },
            // Whoever asks for no state file expects each start to be a fresh one.
            "store": self.persist_path.is_none().then(|| json!({ "type": "memory" })),
        });
        let own_files: Vec<_> = self.persist_path.iter().map(|path| path.to_string_lossy()).collect();
        let profile =
            json!({ "cannotAsk": true, "sendsOwnAlerts": true, "matchesToolsExactly": true, "ownFiles": own_files });
        json!({ "file": file, "profile": profile, "defaults": { "options": options } })
    }
}

fn choice<T: DeserializeOwned>(
    variable: impl Fn(&str) -> Option<String>,
    name: &str,
    default: &str,
    choices: &str,
) -> Result<T> {
    serde_json::from_value(variable(name).as_deref().unwrap_or(default).into())
        .map_err(|_| Error::config(name, format!("expected {choices}")))
}

fn leading_integer(text: &str) -> Option<u64> {
    let text = text.trim_start();
    text.strip_prefix('+').unwrap_or(text).split(|character: char| !character.is_ascii_digit()).next()?.parse().ok()
}
