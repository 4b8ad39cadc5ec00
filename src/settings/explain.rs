//! Says which layers are in force and what each has decided, for `cofferdam check`.

use super::merge::Settings;
use super::tightening::EXCEPTION_LISTS;
use crate::policy::Tier;
use serde_json::Value;
use std::path::PathBuf;

/// The options that a rule of their own enforces, and that rule.
const RULES_OF_OPTIONS: [(&str, &str); 3] =
    [("allowedDomains", "allowed-domains"), ("allowedTools", "allowed-tools"), ("terms", "term")];

/// One layer in force.
#[derive(serde::Serialize, schemars::JsonSchema)]
pub struct Explained {
    layer: Tier,
    pub(crate) file: Option<PathBuf>,
    /// The names of the options in which it has a say. Their values may be secret.
    pub(crate) options: Vec<String>,
    /// The ids of its rules.
    rules: Vec<String>,
}

impl Settings {
    /// The layers that set anything, the strongest first.
    pub fn explain(&self) -> Vec<Explained> {
        let layers = self.layers.iter().filter(|layer| layer.file.is_some() || !layer.options.is_empty());
        let explained = layers.filter_map(|layer| {
            let (own, _) = layer.path_rules().ok()?;
            let decided = self.origins().filter(|(_, origin)| std::ptr::eq(*origin, layer)).map(|(option, _)| option);
            let has = |list: &&str| layer.get(list).and_then(Value::as_array).is_some_and(|it| !it.is_empty());
            let paths = [("rules", own.rules.len()), ("allow", own.allow.len())];
            let paths = paths.into_iter().filter(|(_, count)| *count > 0 && layer.tier != Some(Tier::User));
            let added = ["patterns", "terms"].into_iter().filter(has).chain(paths.map(|(list, _)| list));
            let closed =
                EXCEPTION_LISTS.into_iter().filter(|list| layer.tier == Some(Tier::System) && self.is_closed(list));
            let mut options: Vec<_> = decided.chain(added).chain(closed).map(String::from).collect();
            options.sort();
            options.dedup();
            let enforced = RULES_OF_OPTIONS.iter().filter(|(option, _)| options.iter().any(|it| it == option));
            let rules = own.rules.into_iter().map(|rule| rule.id).chain(enforced.map(|(_, rule)| rule.to_string()));
            Some(Explained { layer: layer.tier?, file: layer.file.clone(), rules: rules.collect(), options })
        });
        explained.collect()
    }
}
