//! Finds the mistakes in options that their types do not.

use super::options::{Auditor, OnLeak, Options, PersonalData, StoreKind, Webhook};
use crate::text::urls;
use crate::{Error, Result};

impl Options {
    pub(super) fn validate(&self) -> Result<()> {
        if let Some(webhook) = &self.webhook {
            webhook.validate("webhook.url")?;
        }
        if let Some(auditors) = &self.auditors {
            validate_auditors(auditors)?;
        }
        let has = |kind| self.store.as_ref().is_some_and(|store| store.kind == kind);
        let (path, url) = self.store.as_ref().map_or((None, None), |store| (store.path.as_ref(), store.url.as_ref()));
        let is_redis = |url: url::Url| matches!(url.scheme(), "redis" | "rediss") && url.has_host();
        let mistakes = [
            (self.on_leak == OnLeak::Alert && self.webhook.is_none(), "onLeak", "\"alert\" needs the option webhook"),
            (!(60..=86_400).contains(&self.ledger.ttl_seconds), "ledger.ttlSeconds", "expected 60 to 86400"),
            (self.ledger.max_bytes < 1 << 20, "ledger.maxBytes", "expected at least 1048576"),
            (
                self.personal_data == PersonalData::Mask && !self.mask_results,
                "personalData",
                "\"mask\" needs maskResults",
            ),
            (self.audit.max_bytes == 0, "audit.maxBytes", "expected at least 1"),
            (path.is_some() && !has(StoreKind::Sqlite), "store.path", "only a sqlite store has a path"),
            (url.is_some() && !has(StoreKind::Redis), "store.url", "only a redis store has a URL"),
            (
                has(StoreKind::Redis) && !url.is_some_and(|url| url.parse().is_ok_and(is_redis)),
                "store.url",
                "expected a redis:// or rediss:// URL",
            ),
        ];
        first_of(&mistakes, "")
    }
}

impl Webhook {
    /// Checks the URL. Errors call it `place`.
    pub fn validate(&self, place: &str) -> Result<()> {
        let url = url::Url::parse(&self.url).map_err(|_| Error::config(place, "not a URL"))?;
        let host = url.host_str().unwrap_or_default().trim_end_matches('.');
        let problem = match url.scheme() {
            _ if !url.username().is_empty() || url.password().is_some() => {
                "must not hold a login; sign alerts with a secret"
            }
            "http" | "https" if urls::is_loopback(host) && self.allow_loopback => return Ok(()),
            "http" | "https" if urls::is_loopback(host) => "is on this machine; set allowLoopback if that is meant",
            "https" if url.domain().is_none() && urls::is_internal(host) => {
                "must not be a private or link-local address"
            }
            "https" => return Ok(()),
            _ => "must be an https URL",
        };
        Err(Error::config(place, problem))
    }
}

fn validate_auditors(auditors: &[Auditor]) -> Result<()> {
    if !matches!(auditors, [one, other] if one.provider != other.provider) {
        let problem = "expected exactly two, of different providers; to have none, leave the option out";
        return Err(Error::config("auditors", problem));
    }
    let is_made_of = |text: &str, others: &str| {
        !text.is_empty()
            && text.chars().all(|character| character.is_ascii_alphanumeric() || others.contains(character))
    };
    let is_safe = |url: url::Url| {
        (url.scheme() == "https" || url.scheme() == "http" && url.host_str().is_some_and(urls::is_loopback))
            && url.username().is_empty()
            && url.password().or(url.query()).or(url.fragment()).is_none()
    };
    for (index, auditor) in auditors.iter().enumerate() {
        let unknown = auditor.other_keys.keys().find(|key| !key.starts_with('_')).map(String::as_str);
        let keys = "unknown option; expected provider, model, api_key_env, timeout_ms or base_url";
        let is_unsafe = auditor.base_url.as_ref().is_some_and(|url| !url.parse().is_ok_and(is_safe));
        let mistakes = [
            (unknown.is_some(), unknown.unwrap_or_default(), keys),
            (!is_made_of(&auditor.model, "-_.:/@"), "model", "expected a model's name"),
            (!is_made_of(&auditor.api_key_env, "_"), "api_key_env", Auditor::NOT_A_VARIABLE),
            (!(1..=600_000).contains(&auditor.timeout_ms), "timeout_ms", "expected 1 to 600000"),
            (is_unsafe, "base_url", "expected an https URL, or an http one on this machine, with no login or query"),
        ];
        first_of(&mistakes, &format!("auditors[{index}]."))?;
    }
    Ok(())
}

impl Auditor {
    /// What is wrong with an `api_key_env` that is the key itself.
    pub const NOT_A_VARIABLE: &str = "expected the name of the variable that holds the key, not the key";
}

/// The first of `mistakes` that was made. Each has its place, after `prefix`, and its problem.
fn first_of(mistakes: &[(bool, &str, &str)], prefix: &str) -> Result<()> {
    let made = mistakes.iter().find(|(is_made, ..)| *is_made);
    made.map_or(Ok(()), |&(_, place, problem)| Err(Error::config(format!("{prefix}{place}"), problem)))
}
