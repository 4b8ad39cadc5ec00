//! The options that one source sets, and whose source that is.

use crate::policy::{Effect, Rules, Tier};
use crate::{Error, Result};
use serde::Deserialize;
use serde_json::{Map, Value};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// @exfil/canary's spellings, which a file may use too.
pub const ALIASES: [(&str, &str); 3] = [
    ("allowed_domains", "allowedDomains"),
    ("allowed_tools", "allowedTools"),
    ("audit_timeout_action", "auditTimeoutAction"),
];

/// The options that one source sets.
#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields, default, rename_all = "camelCase")]
pub struct Layer {
    /// Only those that are set.
    pub options: Map<String, Value>,
    /// The options that go back to their defaults, whatever weaker layers say.
    pub unsets: Vec<String>,
    /// Absent for the library's options, and for what a host itself sets.
    pub tier: Option<Tier>,
    /// The file that they are from.
    pub file: Option<PathBuf>,
    /// For that file: the `file:line:column` of each value, by its path such as `rules[0].effect`.
    pub places: Option<BTreeMap<String, String>>,
    /// The file is @exfil/canary's, where unknown keys are tolerated and no host is allowed unless it is listed.
    pub is_exfil_file: bool,
}

impl Layer {
    /// The option that this layer's `key` sets.
    pub(super) fn option_of<'k>(&self, key: &'k str) -> &'k str {
        ALIASES.iter().find(|(alias, _)| *alias == key && self.file.is_some()).map_or(key, |(_, option)| option)
    }

    /// The value at `path`, such as `audit.dir`.
    pub fn get(&self, path: &str) -> Option<&Value> {
        let (option, member) = path.split_once('.').map_or((path, None), |(option, member)| (option, Some(member)));
        let (_, value) = self.options.iter().find(|(key, _)| self.option_of(key) == option)?;
        member.map_or(Some(value), |member| value.get(member))
    }

    /// `path` as this layer spells it, after the place in the file of the value that it names, or of the nearest around that.
    pub(super) fn locate(&self, path: &str) -> String {
        let (option, rest) = path.split_at(path.find(['.', '[', ' ']).unwrap_or(path.len()));
        let path =
            format!("{}{rest}", self.options.keys().find(|key| self.option_of(key) == option).map_or(option, |it| it));
        let mut ends = path.match_indices(['.', '[', ' ']).map(|(end, _)| end).chain([path.len()]);
        let place =
            self.places.as_ref().and_then(|places| ends.by_ref().rev().find_map(|end| places.get(&path[..end])));
        let place = place.cloned().or_else(|| Some(self.file.as_ref()?.display().to_string()));
        place.map_or_else(|| path.clone(), |place| format!("{place}: {path}"))
    }

    /// `error`, with its place in this layer.
    pub fn blame(&self, error: Error) -> Error {
        match error {
            Error::Config { place, problem } => Error::config(self.locate(&place), problem),
            other => other,
        }
    }

    /// The path rules of this layer, and what to say about those that it may not have.
    pub fn path_rules(&self) -> Result<(Rules, Vec<String>)> {
        let lists = self.options.iter().filter(|(key, _)| *key == "rules" || *key == "allow");
        let mut rules: Rules = super::read("options", &lists.map(|(key, it)| (key, it.clone())).collect())?;
        crate::policy::Policy::compile(&rules)?;
        let mut ignored = Vec::new();
        if self.tier == Some(Tier::Project) {
            let opening = rules.rules.iter().enumerate().filter(|(_, rule)| rule.effect == Effect::Allow);
            let places = opening.map(|(index, _)| format!("rules[{index}]"));
            ignored.extend(places.chain(rules.allow.first().map(|_| "allow".into())).map(|place| self.ignored(&place)));
            rules.rules.retain(|rule| rule.effect != Effect::Allow);
            rules.allow.clear();
        }
        Ok((rules, ignored))
    }

    /// Says that the value at `path` is not in force, or not all of it.
    pub(super) fn ignored(&self, path: &str) -> String {
        let why = match self.tier {
            Some(Tier::Project) => "a project's file can only tighten the guard, and set no other option",
            _ => "it would loosen or replace what the system's file sets",
        };
        format!("{}: ignored, since {why}", self.locate(path))
    }
}
