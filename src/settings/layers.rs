//! Merges layers of options. Each holds only what its source sets, and the result knows which layer gave each value.

use super::options::Options;
use super::profile::Profile;
use super::read::read;
use crate::policy::Domains;
use crate::scrub::{Patterns, Terms};
use crate::tools::{Call, Overrides};
use crate::{Error, Result};
use serde_json::{Map, Value, json};
use std::collections::BTreeMap;
use std::sync::Arc;

/// @exfil/canary's spellings, which a file may use too.
pub const ALIASES: [(&str, &str); 3] = [
    ("allowed_domains", "allowedDomains"),
    ("allowed_tools", "allowedTools"),
    ("audit_timeout_action", "auditTimeoutAction"),
];
/// The options whose members may come from different layers. Any other is taken whole from the strongest.
const MERGED_BY_MEMBER: [&str; 3] = ["sealKey", "audit", "ledger"];

/// The options that one source sets.
#[derive(Default, serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields, default, rename_all = "camelCase")]
pub struct Layer {
    /// Only those that are set.
    pub options: Map<String, Value>,
    /// The options that go back to their defaults, whatever weaker layers say.
    pub unsets: Vec<String>,
    /// For a file: the `file:line:column` of each value, by its path such as `rules[0].effect`.
    pub places: Option<BTreeMap<String, String>>,
    /// The file is @exfil/canary's, where unknown keys are tolerated and no host is allowed unless it is listed.
    pub is_exfil_file: bool,
}

impl Layer {
    /// The key under which this layer sets `option`.
    fn key_of<'k>(&self, option: &'k str) -> &'k str {
        let alias = ALIASES.iter().find(|(alias, name)| *name == option && self.options.contains_key(*alias));
        alias.map_or(option, |(alias, _)| alias)
    }

    /// `path`, after the place in the file of the value that it names, or else of the nearest one around that.
    fn locate(&self, path: &str) -> String {
        let mut ends = path.match_indices(['.', '[', ' ']).map(|(end, _)| end).chain([path.len()]);
        let place =
            self.places.as_ref().and_then(|places| ends.by_ref().rev().find_map(|end| places.get(&path[..end])));
        place.map_or_else(|| path.into(), |place| format!("{place}: {path}"))
    }
}

/// The options in force, where each came from, and the host's profile.
pub struct Settings {
    /// The merged options.
    pub options: Options,
    /// What the host says about itself.
    pub profile: Profile,
    /// `allowedDomains`, compiled.
    pub domains: Option<Domains>,
    /// `patterns`, compiled.
    pub patterns: Arc<Patterns>,
    /// `terms`, compiled.
    pub terms: Terms,
    /// What was ignored, for the user to be told.
    pub warnings: Vec<String>,
    layers: Vec<Layer>,
    /// The index of the layer that set each option, and each member such as `audit.dir`.
    origins: BTreeMap<String, usize>,
}

impl Settings {
    /// Merges `layers`, which are given strongest first. A mistake is reported with its place in its layer.
    pub fn new(layers: Vec<Layer>, profile: Profile) -> Result<Self> {
        let (options, patterns, terms, warnings, origins) = Default::default();
        let mut settings = Self { options, profile, domains: None, patterns, terms, warnings, layers, origins };
        // A file is checked on its own too, so that a stronger layer hides none of its mistakes.
        if let Some(file) = settings.layers.iter().position(|layer| layer.places.is_some()) {
            let options = read::<Options>("options", &settings.merge(file)?.into());
            options.and_then(|options| options.validate()).map_err(|error| settings.locate(error))?;
            (settings.warnings, settings.origins) = Default::default();
        }
        let merged = settings.merge(0)?;
        settings.compile(merged).map_err(|error| settings.locate(error))?;
        Ok(settings)
    }

    /// The options of the layer `strongest` and those below it.
    fn merge(&mut self, strongest: usize) -> Result<Map<String, Value>> {
        let mut merged = Map::new();
        for (index, layer) in self.layers.iter().enumerate().skip(strongest).rev() {
            merged.retain(|option, _| !layer.unsets.contains(option));
            self.origins.retain(|option, _| !layer.unsets.contains(option));
            if layer.is_exfil_file {
                merged.insert("allowedDomains".into(), json!([]));
            }
            for (key, value) in &layer.options {
                let alias = ALIASES.iter().find(|(alias, _)| alias == key && layer.places.is_some());
                let option = alias.map_or(&**key, |(_, option)| option);
                if option != key && layer.options.contains_key(option) {
                    return Err(Error::config(layer.locate(key), format!("{option} is given twice, in two spellings")));
                }
                if layer.is_exfil_file && json!(self.options).get(option).is_none() {
                    self.warnings.push(format!("{}: cofferdam does not use this key", layer.locate(key)));
                    continue;
                }
                self.origins.insert(option.into(), index);
                let members = value.as_object().filter(|_| MERGED_BY_MEMBER.contains(&option));
                self.origins
                    .extend(members.iter().flat_map(|all| all.keys()).map(|key| (format!("{option}.{key}"), index)));
                match (merged.get_mut(option), members) {
                    (Some(Value::Object(weaker)), Some(members)) => weaker.extend(members.clone()),
                    _ => drop(merged.insert(option.into(), value.clone())),
                }
            }
        }
        Ok(merged)
    }

    fn compile(&mut self, merged: Map<String, Value>) -> Result<()> {
        self.options = read("options", &merged.into())?;
        self.options.validate()?;
        if self.options.watermark && self.profile.cannot_edit_arguments {
            let problem = "this host gives the guard no way to take a mark out of a write; remove this option";
            return Err(Error::config("watermark", problem));
        }
        if self.options.restore && self.profile.cannot_edit_arguments {
            return Err(Error::config(
                "restore",
                "this host gives the guard no way to change a call; remove this option",
            ));
        }
        (self.patterns, self.terms) =
            (Patterns::compile(&self.options.patterns)?.into(), Terms::compile(&self.options.terms)?);
        self.domains = self.options.allowed_domains.as_deref().map(Domains::compile).transpose()?;
        Ok(())
    }

    /// The layer that set `option`; `None` if it has its default.
    pub fn origin(&self, option: &str) -> Option<&Layer> {
        self.origins.get(option).map(|&index| &self.layers[index])
    }

    /// `error`, with its place in the file that set the option that it is about, and as that file spells the option.
    pub fn locate(&self, error: Error) -> Error {
        let Error::Config { place, problem } = &error else { return error };
        let (option, rest) = place.split_at(place.find(['.', '[', ' ']).unwrap_or(place.len()));
        match self.origin(place).or(self.origin(option)) {
            Some(layer) => Error::config(layer.locate(&format!("{}{rest}", layer.key_of(option))), problem),
            None => error,
        }
    }

    /// Whether placeholders are handles for `call`. Where no layer says, they are if its values can be put back.
    pub fn restores(&self, call: &Call) -> bool {
        self.options.restore || call.takes_edits && self.origin("restore").is_none()
    }

    /// The options that say what tools are.
    pub fn overrides(&self) -> Overrides<'_> {
        let Options { gate_tools, shell_tools, tools, trusted_servers, .. } = &self.options;
        Overrides { gate_tools: gate_tools.as_deref(), shell_tools: shell_tools.as_deref(), tools, trusted_servers }
    }
}

#[test]
fn each_value_comes_from_the_strongest_layer_that_sets_it() {
    let merge = |file: Value| {
        let flags = json!({ "options": { "audit": { "enabled": false } }, "unsets": ["watermark"] });
        let file = json!({ "options": file, "places": { "audit.keep": "c:2:3", "allowed_tools": "c:4:1" } });
        Settings::new(serde_json::from_value(json!([flags, file])).unwrap(), Profile::default())
    };
    let settings = merge(json!({ "audit": { "enabled": true, "keep": 9 }, "watermark": true })).unwrap();
    assert_eq!((settings.options.audit.enabled, settings.options.audit.keep), (false, 9));
    let is_from_file = |option| settings.origin(option).map(|layer| layer.places.is_some());
    assert_eq!(["audit.enabled", "audit.keep", "watermark"].map(is_from_file), [Some(false), Some(true), None]);
    let error = |file| merge(file).err().unwrap().to_string();
    assert!(error(json!({ "audit": { "keep": "x" } })).starts_with("c:2:3: audit.keep: expected"));
    assert!(error(json!({ "allowed_tools": [1] })).starts_with("c:4:1: allowed_tools[0]: expected"));
}
