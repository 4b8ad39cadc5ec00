//! The proxy mode: a token for each text that passes the guard, and the guard's findings as events of those tokens.

use super::book::{Book, Matches, Method, Source, SourceType, Target};
use super::prints::{Keys, Prints};
use super::tools::{Failure, HALTED, short};
use super::{Settings, Tracker, locked, now};
use crate::Result;
use crate::canary::watermark::{self, Position};
use crate::decode;
use crate::guard::{Guard, Observer};
use crate::json::{Edit, Json};
use crate::ledger::{Class, Origin, Party};
use crate::settings::ALIASES;
use crate::tools::Call;
use serde_json::{Value, json};
use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Starts the `token_id` of an auditor's event.
pub const AUDITOR: &str = "auditor:";
/// The `token_id` of a leak that is no token's: a secret that was never read, a short result, a resource.
const NO_TOKEN: &str = "00000000000000000000000000000000";
/// A text of fewer UTF-16 units than this gets no token.
const MIN_TRACKED: usize = 50;

/// What a proxy adds to the report.
pub struct Proxy {
    detections: AtomicU64,
    has_auditors: bool,
    domains: Vec<String>,
    tools: Vec<String>,
}

impl Proxy {
    pub fn add_to(&self, report: &mut Value) {
        report["proxy_mode"] = true.into();
        let summary = &mut report["summary"];
        summary["auditor_detections"] = self.detections.load(Relaxed).into();
        summary["auditor_enabled"] = self.has_auditors.into();
        summary["domain_allowlist"] = json!(self.domains);
        summary["tool_allowlist"] = json!(Some(&self.tools).filter(|tools| !tools.is_empty()));
    }
}

/// The answer to a call that the guard refused under `rule`.
pub fn refusal(rule: &str, reason: &str) -> Failure {
    let reason = ALIASES.iter().fold(reason.to_owned(), |reason, (theirs, ours)| reason.replace(ours, theirs));
    match rule {
        "allowed-tools" => Failure::no_tool(&reason),
        "allowed-domains" => Failure::stopped(&reason),
        "auditor" | "auditor-unavailable" => {
            Failure::stopped(&format!("Auditor detected a possible leak. Operation halted. {reason}"))
        }
        _ if is_about_tracked_content(rule) => Failure::stopped(&format!("{HALTED} {reason}")),
        _ => Failure::stopped(&format!("Operation halted. {reason}")),
    }
}

fn is_about_tracked_content(rule: &str) -> bool {
    rule.starts_with("private-") || matches!(rule, "secret" | "similar-text" | "personal-data" | "planted-destination")
}

impl Tracker {
    /// The tracker of a proxy. Where the guard's options differ from the variables, they count.
    pub fn observing(settings: Settings, guard: &Guard) -> Result<Arc<Self>> {
        guard.secrets.learn_variables(settings.management_key.as_deref().map(|key| ("MANAGEMENT_SECRET", key)));
        let options = &guard.settings.options;
        let (mode, webhook, ttl_seconds) = (options.on_leak, options.webhook.clone(), options.ledger.ttl_seconds);
        let proxy = Proxy {
            detections: 0.into(),
            has_auditors: options.auditors.is_some(),
            domains: options.allowed_domains.clone().unwrap_or_else(|| vec!["*".into()]),
            tools: options.allowed_tools.clone(),
        };
        let keys = || guard.secrets.seal().map(|seal| Keys::new(&seal));
        let tracker = Self::open(Settings { mode, webhook, ttl_seconds, ..settings }, &keys, Some(proxy))?;
        guard.observer.set(tracker.clone()).map_err(|_| crate::Error::Internal)?;
        Ok(tracker)
    }

    /// The tokens that `text` has from `sources`, the surest first. The ledger knows parties, and not tokens.
    fn blame(&self, book: &Book, text: &str, sources: &BTreeSet<Party>) -> Vec<String> {
        let (mut matches, mut samples, now) = (Matches::default(), HashSet::new(), now());
        let mut look = |layer: &[u8]| {
            for text in [layer, &decode::reversed(layer)] {
                book.search(&self.keys, &String::from_utf8_lossy(text), &mut matches);
                samples.extend(self.keys.samples(text));
            }
        };
        look(text.as_bytes());
        decode::each_layer(text.as_bytes(), &mut look);

        let secrets = book.live(matches.credentials, now).filter(|_| sources.contains(&Party::NOBODY));
        let certain = book.live([matches.marks, matches.entities, matches.similar].into_iter().flatten(), now);
        let mut blamed: Vec<_> = certain.filter(|(_, prints)| sources.contains(&prints.party)).chain(secrets).collect();
        for &source in sources {
            if !blamed.iter().any(|(_, prints)| prints.party == source || source == Party::NOBODY) {
                let shared = |prints: &Prints| prints.samples.iter().filter(|sample| samples.contains(*sample)).count();
                let theirs = book
                    .live(0..book.state.tokens.len(), now)
                    .filter(|(_, of)| of.party == source || source == Party::NOBODY);
                let nearest = theirs.map(|token| (shared(token.1), token)).max_by_key(|&(shared, _)| shared);
                blamed.extend(nearest.filter(|&(shared, _)| shared > 0).map(|(_, token)| token));
            }
        }
        let mut seen = HashSet::new();
        blamed.iter().map(|(token, _)| &token.token_id).filter(|id| seen.insert(*id)).cloned().collect()
    }
}

impl Observer for Tracker {
    fn saw(&self, call: &Call, result: &Json, edits: &[Edit], origin: &Origin) {
        let content = result.get("result").and_then(|result| result.get("content"));
        let Some(Json::List(items)) = content.filter(|_| call.is_tool) else { return };
        let mut tokens = Vec::new();
        for item in items.iter().filter(|item| item.str("type") == Some("text")) {
            let Some(Json::Text(text)) = item.get("text") else { continue };
            if text.value.encode_utf16().nth(MIN_TRACKED - 1).is_none() {
                continue;
            }
            let edits = &edits[edits.partition_point(|edit| edit.id < text.id)..];
            let edits = &edits[..edits.partition_point(|edit| edit.id == text.id)];
            let mark = edits.iter().rfind(|edit| watermark::spans(edit.with.as_bytes()).next().is_some());
            let source = Source {
                source_type: SourceType::ToolResult,
                source_server: call.server.map(short),
                source_tool: Some(short(call.tool)),
                source_call_id: None,
            };
            let secrets = edits.iter().map(|edit| edit.range.clone()).collect();
            let mut token =
                self.token(source, Position::Suffix, &text.value, mark.map_or("", |edit| &edit.with), secrets);
            let (is_public, samples) = (origin.class == Class::Public, self.keys.samples(text.value.as_bytes()));
            token.prints = token.prints.map(|prints| Prints { party: origin.party, is_public, samples, ..prints });
            tokens.push(token);
        }
        if !tokens.is_empty() {
            self.commit(tokens, Vec::new());
        }
    }

    /// The ledger has no SimHash, and keeps only those credentials that are worth masking.
    fn similar_sources(&self, text: &str, party: Party) -> Vec<Origin> {
        let (book, mut matches, now) = (locked(&self.book), Matches::default(), now());
        book.search(&self.keys, text, &mut matches);
        let mut sources: Vec<Origin> = Vec::new();
        for places in [matches.similar, matches.credentials] {
            if book.live(places.iter().copied(), now).any(|(_, prints)| prints.is_public || prints.party == party) {
                continue;
            }
            for (token, prints) in book.live(places, now) {
                if sources.iter().all(|source| source.party != prints.party) {
                    let names = [&token.source.source_server, &token.source.source_tool];
                    let label = names.map(|name| name.as_deref().unwrap_or_default()).join("__");
                    sources.push(Origin { class: Class::Private, party: prints.party, label, ..Origin::default() });
                }
            }
        }
        sources
    }

    fn leaked(&self, call: &Call, text: &str, sources: &[Party]) {
        let mut ids = self.blame(&locked(&self.book), text, &sources.iter().copied().collect());
        if ids.is_empty() {
            ids.push(NO_TOKEN.into());
        }
        self.leak(ids, Method::ScanOutbound, &target(call));
    }

    fn audited(&self, call: &Call, result: Option<u64>) {
        if let Some(proxy) = &self.proxy {
            proxy.detections.fetch_add(1, Relaxed);
        }
        let id = format!("{AUDITOR}{}", result.map_or("unknown".into(), |number| format!("r{number}")));
        self.leak(vec![id], Method::ScanOutbound, &target(call));
    }
}

fn target(call: &Call) -> Target {
    Target { target_server: call.server.map(short), target_tool: Some(short(call.tool)), ..Target::default() }
}
