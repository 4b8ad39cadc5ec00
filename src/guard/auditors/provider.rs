//! Each provider's request and reply. The shapes follow the provider's own Node SDK.

use super::prompt::Prompt;
use crate::guard::alert::Request;
use crate::settings::{Auditor, Provider};
use crate::text::names::is_among;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use zeroize::Zeroizing;

/// The verdict takes some thirty tokens, but a model's thinking counts too. Some models refuse a higher limit.
const MAX_TOKENS: u32 = 8192;

impl Auditor {
    pub(super) fn name(&self) -> &'static str {
        match self.provider {
            Provider::Anthropic => "Anthropic",
            Provider::OpenAi => "OpenAI",
            Provider::Google => "Google",
        }
    }

    /// The key as its variable has it now, or why there is none.
    pub fn key(&self) -> std::result::Result<Zeroizing<String>, String> {
        let value = Zeroizing::new(std::env::var(&self.api_key_env).unwrap_or_default());
        match value.trim() {
            "" => Err(format!("the variable {} is not set", self.api_key_env)),
            key => Ok(key.to_owned().into()),
        }
    }

    /// No temperature is set, since several current models refuse one.
    pub(super) fn request(&self, key: &str, Prompt { system, user, .. }: &Prompt) -> Request {
        let model = &self.model;
        let (url, mut headers, body) = match self.provider {
            Provider::Anthropic => (
                self.url("https://api.anthropic.com", "v1", "messages"),
                BTreeMap::from([("x-api-key", key.into()), ("anthropic-version", "2023-06-01".into())]),
                json!({
                    "model": model,
                    "max_tokens": MAX_TOKENS,
                    "system": system,
                    "messages": [{ "role": "user", "content": user }],
                }),
            ),
            Provider::OpenAi => (
                self.url("https://api.openai.com", "v1", "chat/completions"),
                BTreeMap::from([("authorization", format!("Bearer {key}"))]),
                json!({
                    "model": model,
                    "max_completion_tokens": MAX_TOKENS,
                    "messages": [{ "role": "system", "content": system }, { "role": "user", "content": user }],
                }),
            ),
            Provider::Google => (
                self.url(
                    "https://generativelanguage.googleapis.com",
                    "v1beta",
                    &format!("{}{model}:generateContent", if model.contains('/') { "" } else { "models/" }),
                ),
                BTreeMap::from([("x-goog-api-key", key.into())]),
                json!({
                    "systemInstruction": { "parts": [{ "text": system }] },
                    "contents": [{ "role": "user", "parts": [{ "text": user }] }],
                    "generationConfig": { "maxOutputTokens": MAX_TOKENS },
                }),
            ),
        };
        headers.insert("content-type", "application/json".into());
        Request { url, headers, body: body.to_string() }
    }

    /// The providers' SDKs disagree on whether a base URL has the version in it, so both forms work.
    fn url(&self, default: &str, version: &str, path: &str) -> String {
        let base = self.base_url.as_deref().unwrap_or(default).trim().trim_end_matches('/');
        let has_version = base.split('/').skip(3).any(|part| matches!(part.as_bytes(), [b'v', b'0'..=b'9', ..]));
        if has_version { format!("{base}/{path}") } else { format!("{base}/{version}/{path}") }
    }

    /// Why the reply `body` has no verdict, by the reason that its provider gives for its end.
    pub(super) fn fault_in(&self, body: &str) -> String {
        let reply: Value = serde_json::from_str(body).unwrap_or_default();
        let (choice, candidate) = (&reply["choices"][0], &reply["candidates"][0]);
        let ending = [&reply["stop_reason"], &choice["finish_reason"], &candidate["finishReason"]];
        let ending = ending.into_iter().find_map(Value::as_str).unwrap_or_default();
        let is_refusal = choice["message"]["refusal"].is_string()
            || reply["promptFeedback"]["blockReason"].is_string()
            || is_among("refusal content_filter safety recitation blocklist prohibited_content spii", ending);
        match () {
            _ if is_refusal => "its model refused to look at this call".into(),
            _ if is_among("max_tokens length", ending) => {
                format!("its model used up {MAX_TOKENS} tokens before its verdict; choose one that thinks less")
            }
            _ if self.text_in(body).trim().is_empty() => "its reply is empty; check model and base_url".into(),
            _ => "its reply is no verdict".into(),
        }
    }

    /// What to tell the user of the HTTP `status`, and whether trying again may help.
    pub(super) fn explain(&self, status: u16) -> (String, bool) {
        let cause = match status {
            401 | 403 => format!("the key in {} was refused", self.api_key_env),
            404 | 422 => {
                format!("the model \"{}\" is unknown or does not take this request; check its name", self.model)
            }
            // Google says this of a wrong key too, and Anthropic of an account without credit.
            400 => format!(
                "the model \"{}\" is unknown or does not take this request; check its name, the key in {} and the account's credit",
                self.model, self.api_key_env
            ),
            413 => "the request is too large for the provider".into(),
            429 => return ("HTTP 429: a rate limit is reached, or the account's quota is used up".into(), true),
            402 => "the account cannot pay".into(),
            300..400 => "base_url leads elsewhere, and no redirect is followed".into(),
            _ => return (format!("HTTP {status}"), true),
        };
        (format!("HTTP {status}: {cause}"), false)
    }

    /// What the model wrote, without its thinking; nothing if `body` is not a reply.
    pub(super) fn text_in(&self, body: &str) -> String {
        let reply: Value = serde_json::from_str(body).unwrap_or_default();
        let content = match self.provider {
            Provider::Anthropic => &reply["content"],
            Provider::OpenAi => &reply["choices"][0]["message"]["content"],
            Provider::Google => &reply["candidates"][0]["content"]["parts"],
        };
        let parts = content.as_array().into_iter().flatten().filter(|part| part["thought"] != true);
        parts.filter_map(|part| part["text"].as_str()).chain(content.as_str()).collect()
    }
}
