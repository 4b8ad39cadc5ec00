//! The `sg_*` tools as agents get them: with a budget and the journal, and never on the guard's own files.

use super::set::{Old, set};
use super::view::is_plain_setting;
use super::{Budget, FileArgs, KeyArgs, Probe, ProbeArgs, SetArgs, arguments};
use crate::guard::{Guard, event_about};
use crate::policy::{Classification, OWN_RULE};
use crate::scrub::dotenv::{Dotenv, Entry};
use crate::scrub::named::{self, Label};
use crate::store::{Event, edit_text};
use crate::text::path::{Access, absolute};
use crate::tools::{Call, Tool, Trait};
use crate::{Error, Result};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// Each tool's name, description and input schema, for hosts to register.
pub const DEFINITIONS: &str = include_str!("tools.json");

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct StatusArgs {
    check: Option<String>,
}

/// The settings in force.
#[derive(serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    /// How many path rules there are, the built-in ones included.
    rules: usize,
    /// The patterns that pass before any rule.
    allow: Vec<String>,
    gate_tools: Vec<String>,
    shell_tools: Vec<String>,
    mask_results: bool,
    /// Whether the journal is on.
    audit: bool,
    /// The class of the path that was asked about.
    #[serde(skip_serializing_if = "Option::is_none")]
    check: Option<Classification>,
}

/// Answers a call of an `sg_*` tool.
pub fn call(guard: &Guard, call: &Call) -> Result<Value> {
    guard.projects.refresh();
    let answer = answer(guard, call);
    let path = call.args.str("file").unwrap_or_default().to_owned();
    match &answer {
        Err(Error::Refused { rule, message }) => {
            guard.reporter.record(&Event {
                path,
                rule: (*rule).into(),
                message: message.clone(),
                ..event_about("block", call)
            });
        }
        Ok(_) if !path.is_empty() => guard.reporter.record(&Event { path, ..event_about("inspect", call) }),
        _ => {}
    }
    answer
}

fn answer(guard: &Guard, call: &Call) -> Result<Value> {
    let args = call.args.to_value();
    match call.tool.to_lowercase().as_str() {
        "sg_keys" => Ok(open(guard, call, &arguments::<FileArgs>(&args)?.file)?.1.keys()),
        "sg_view" => view(guard, call, &arguments::<FileArgs>(&args)?.file),
        "sg_set" => set_variable(guard, &args),
        "sg_scan" => Ok(open(guard, call, &arguments::<FileArgs>(&args)?.file)?.1.scan()),
        "sg_fingerprint" => {
            let KeyArgs { file, key } = arguments(&args)?;
            let (path, file) = open(guard, call, &file)?;
            let (value, budget) = (file.require(&key)?, budget(guard, &path, &key)?);
            budget.spend_on_fingerprint(value)?;
            Ok(json!({ "fingerprint": budget.seal.fingerprint(value.as_bytes()) }))
        }
        "sg_probe" => {
            let ProbeArgs { file, key, op, value } = arguments(&args)?;
            let probe = Probe::new(op, value.as_deref())?;
            let (path, file) = open(guard, call, &file)?;
            if let Some(value) = file.get(&key).filter(|value| !op.is_free() && !value.is_empty()) {
                budget(guard, &path, &key)?.spend_on_probe(value)?;
            }
            Ok(json!({ "result": probe.answer(file.get(&key))? }))
        }
        "sg_status" => Ok(json!(status(guard, call, arguments::<StatusArgs>(&args)?.check))),
        "sg_reload" => Ok(json!(guard.rules.reload())),
        _ => Err(Error::Argument("tool is not one of the sg_* tools".into())),
    }
}

fn view(guard: &Guard, call: &Call, written: &str) -> Result<Value> {
    let (path, file) = open(guard, call, written)?;
    let classes = guard.with_gate(|gate| gate.classes(&locate(guard, call, written)));
    if let Some(class) = classes.into_iter().find(|class| class.effect.refuses(Access::Read) && !class.is_dotenv()) {
        let message = format!(
            "only a dotenv file that no other rule closes can be viewed, and rule {} protects this one (rule dotenv-view)",
            class.rule.unwrap_or_default()
        );
        return Err(Error::Refused { rule: "dotenv-view", message });
    }
    let keys = file.effective().map(|Entry { key, value, line, .. }| {
        let shown = if is_plain_setting(key, value) {
            value.to_string()
        } else {
            let kind = named::label(key.as_bytes()).map_or("secret", Label::kind);
            guard.placeholder_for_protected(call, kind, value, &format!("{key} in {}", path.display()))
        };
        json!({ "key": key, "line": line, "value": shown })
    });
    Ok(json!({ "keys": Value::from_iter(keys), "warnings": file.warnings }))
}

fn set_variable(guard: &Guard, args: &Value) -> Result<Value> {
    let SetArgs { key, value, generate, .. } = arguments(args)?;
    let value = zeroize::Zeroizing::new(match (value, generate) {
        (Some(value), false) => value,
        (None, true) => hex::encode(rand::random::<[u8; 32]>()),
        _ => return Err(Error::Argument("give either value, or generate: true".into())),
    });
    let message = "sg_set needs the user's yes: put the call to beforeCall first (rule dotenv-change)".into();
    let path = guard.take_dotenv_change(args).ok_or(Error::Refused { rule: "dotenv-change", message })?;
    let old = std::cell::Cell::new(Old::Absent);
    edit_text(&path, "the file", |text| {
        let (edited, was) = set(text, &key, &value)?;
        old.set(was);
        Ok(edited)
    })?;
    if generate {
        // The file may be outside the workspace, where no scan would find the value.
        guard.secrets.learn_named(&value, format!("{key} in {}", path.display()));
    }
    Ok(match old.into_inner() {
        Old::Absent => json!({ "key": key, "change": "added" }),
        Old::Shown(previous) => json!({ "key": key, "change": "changed", "previous": previous }),
        Old::Kept => {
            json!({ "key": key, "change": "changed", "note": "the old value is kept in the file, as a comment" })
        }
    })
}

fn locate(guard: &Guard, call: &Call, written: &str) -> PathBuf {
    let mut paths = guard.bases(call).into_iter().map(|base| absolute(written, &base));
    let first = paths.next().unwrap_or_default();
    if first.exists() { first } else { paths.find(|path| path.exists()).unwrap_or(first) }
}

fn open(guard: &Guard, call: &Call, written: &str) -> Result<(PathBuf, Dotenv)> {
    let path = locate(guard, call, written);
    guard.with_gate(|gate| {
        if gate.classes(&path).iter().any(Classification::is_own) {
            let message = format!("the guard's own files cannot be inspected (rule {OWN_RULE})");
            return Err(Error::Refused { rule: OWN_RULE, message });
        }
        Ok((gate.disk().resolve(&path), Dotenv::open(&path)?))
    })
}

fn budget<'g>(guard: &'g Guard, path: &Path, key: &str) -> Result<Budget<'g>> {
    let is_older = || std::fs::metadata(path).and_then(|file| file.modified()).is_ok_and(|time| time <= guard.started);
    let is_out_of_reach = guard.with_gate(|gate| gate.refusing(path, Access::Write)).is_some() && is_older();
    let guessable_at = (!is_out_of_reach).then(|| format!("{}\0{key}", path.display()));
    Ok(Budget {
        limit: guard.settings.options.probe_budget,
        seal: guard.secrets.seal()?,
        state: &guard.state,
        guessable_at,
    })
}

fn status(guard: &Guard, call: &Call, check: Option<String>) -> Status {
    let options = &guard.settings.options;
    let leniency = |class: &Classification| [Access::Read, Access::Write].map(|access| !class.effect.refuses(access));
    guard.with_gate(|gate| Status {
        rules: gate.workspace.policy.rule_count(),
        allow: [gate.workspace.policy.allow_list(), gate.workspace.allowed_here.allow_list()].concat(),
        gate_tools: options.gate_tools.clone().unwrap_or_else(|| Tool::all_that_are(Trait::Gated)),
        shell_tools: options.shell_tools.clone().unwrap_or_else(|| Tool::all_that_are(Trait::Shell)),
        mask_results: options.mask_results,
        audit: options.audit.enabled,
        check: check.and_then(|written| gate.classes(&locate(guard, call, &written)).into_iter().min_by_key(leniency)),
    })
}
