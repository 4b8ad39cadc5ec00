//! Merges layers of options, and knows which layer gave each value.
//!
//! The strongest layer that sets an option wins, with two exceptions. Lists of rules add up. And a layer that is bound,
//! which a project's always is and the user's is where the system's file has a say, may tighten the value and nothing else.

use super::layer::Layer;
use super::options::{Mode, Options, PersonalData, Project};
use super::profile::Profile;
use super::read::read;
use super::tightening::{EXCEPTION_LISTS, RULE_LISTS, tighten, undone_by};
use crate::policy::{Domains, Tier};
use crate::scrub::{Patterns, Terms};
use crate::tools::{Call, Overrides};
use crate::{Error, Result};
use serde_json::{Map, Value, json};
use std::collections::BTreeMap;
use std::sync::Arc;

/// The options whose members may come from different layers.
const MERGED_BY_MEMBER: [&str; 3] = ["sealKey", "audit", "ledger"];

/// The options in force, where each came from, and the host's profile.
pub struct Settings {
    /// The merged options. The system's and the projects' path rules are not among them, but stay in their layers.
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
    /// The sources, the strongest first.
    pub layers: Vec<Layer>,
    /// The index of the layer that decided each option, and each member such as `audit.dir`.
    origins: BTreeMap<String, usize>,
    /// The same, if the host had set nothing itself. `cofferdam check` overrides `mode`, and must still say who sets it.
    user_origins: BTreeMap<String, usize>,
}

impl Settings {
    /// Merges `layers`, which are given strongest first. A mistake is reported with its place in its layer.
    pub fn new(mut layers: Vec<Layer>, profile: Profile) -> Result<Self> {
        let (mut warnings, mut user_origins) = (Vec::new(), BTreeMap::new());
        for layer in layers.iter_mut().filter(|layer| layer.tier.is_some()) {
            warnings.extend(vet(layer).map_err(|error| layer.blame(error))?);
        }
        // The files are also merged without the host's own options, so that those hide none of their mistakes.
        if let Some(first) = layers.iter().position(|layer| layer.tier.is_some()) {
            let merged = Merged::of(&layers, first);
            merged
                .options()
                .and_then(|options| options.validate())
                .map_err(|it| locate(it, &layers, &merged.origins))?;
            warnings.extend(merged.warnings);
            user_origins = merged.origins;
        }
        let merged = Merged::of(&layers, 0);
        let options = merged.options().map_err(|error| locate(error, &layers, &merged.origins))?;
        let (origins, (patterns, terms)) = (merged.origins, Default::default());
        let mut settings =
            Self { options, profile, domains: None, patterns, terms, warnings, layers, origins, user_origins };
        settings.compile().map_err(|error| settings.locate(error))?;
        settings.warnings.extend(settings.closed_exceptions());
        Ok(settings)
    }

    /// A warning, if the user has saved exceptions for a project in a list that the system's file closes.
    fn closed_exceptions(&self) -> Option<String> {
        let is_overruled = |project: &Project| {
            !project.allow.is_empty() && self.is_closed("allow")
                || !project.approved.is_empty() && self.is_closed("approved")
        };
        self.origin("projects")
            .filter(|_| self.options.projects.values().any(is_overruled))
            .map(|it| it.ignored("projects"))
    }

    fn compile(&mut self) -> Result<()> {
        self.options.validate()?;
        if self.options.watermark && self.profile.cannot_edit_arguments {
            let problem = "this host gives the guard no way to take a mark out of a write; remove this option";
            return Err(Error::config("watermark", problem));
        }
        if self.options.restore && self.profile.cannot_edit_arguments {
            let problem = "this host gives the guard no way to change a call; remove this option";
            return Err(Error::config("restore", problem));
        }
        if self.is_watching() {
            (self.options.watermark, self.options.prompt_canary) = (false, false);
        }
        (self.patterns, self.terms) =
            (Patterns::compile(&self.options.patterns)?.into(), Terms::compile(&self.options.terms)?);
        self.domains = self.options.allowed_domains.as_deref().map(Domains::compile).transpose()?;
        Ok(())
    }

    /// Whether the guard only journals what it would have done.
    pub fn is_watching(&self) -> bool {
        self.options.mode == Mode::Watch
    }

    /// The layer that decided `option`; `None` if it has its default.
    pub fn origin(&self, option: &str) -> Option<&Layer> {
        self.origins.get(option).map(|&index| &self.layers[index])
    }

    /// Each option that a file or a flag sets, with the layer that decided it.
    pub fn origins(&self) -> impl Iterator<Item = (&str, &Layer)> {
        self.user_origins.iter().map(|(option, &index)| (&**option, &self.layers[index]))
    }

    /// `error`, with its place in the file that set the option that it is about, and as that file spells the option.
    pub fn locate(&self, error: Error) -> Error {
        locate(error, &self.layers, &self.origins)
    }

    /// Whether the system's file keeps a user from adding to the list `option`.
    pub fn is_closed(&self, option: &str) -> bool {
        system_in(&self.layers).is_some_and(|system| binds(system, option))
    }

    /// Whether the system's file would keep `setting`, which is JSON, from taking effect in the user's.
    pub fn forbids(&self, setting: &str) -> bool {
        let Some(system) = system_in(&self.layers) else { return false };
        let setting: Map<_, _> = serde_json::from_str(setting).unwrap_or_default();
        setting.iter().filter(|(option, _)| binds(system, option)).any(|(option, wanted)| {
            !tighten(option, system.get(option).unwrap_or(&default_of(option)), wanted).is_granted
        })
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

/// Finds the mistakes in `layer` on its own. Takes out the keys that it may have and that mean nothing, and names them.
fn vet(layer: &mut Layer) -> Result<Vec<String>> {
    let (known, mut options, mut unknown) = (json!(Options::default()), Map::new(), Vec::new());
    for (key, value) in &layer.options {
        let option = layer.option_of(key);
        // A project's file may be for a later release, and must not stop this one for that.
        if known.get(option).is_none() && (layer.is_exfil_file || layer.tier == Some(Tier::Project)) {
            unknown.push(key.clone());
        } else if options.insert(option.into(), value.clone()).is_some() {
            return Err(Error::config(option, format!("{option} is given twice, in two spellings")));
        }
    }
    let options: Options = read("options", &options.into())?;
    Patterns::compile(&options.patterns)?;
    Terms::compile(&options.terms)?;
    options.allowed_domains.as_deref().map(Domains::compile).transpose()?;
    let (_, mut warnings) = layer.path_rules()?;
    warnings.extend(unknown.iter().map(|key| format!("{}: cofferdam does not use this key", layer.locate(key))));
    layer.options.retain(|key, _| !unknown.contains(key));
    if layer.is_exfil_file && layer.get("allowedDomains").is_none() {
        layer.options.insert("allowedDomains".into(), json!([]));
    }
    Ok(warnings)
}

#[derive(Default)]
struct Merged {
    values: Map<String, Value>,
    origins: BTreeMap<String, usize>,
    warnings: Vec<String>,
}

impl Merged {
    /// The options of the layer `strongest` and those below it.
    fn of(layers: &[Layer], strongest: usize) -> Self {
        let mut merged = Self::default();
        for (index, layer) in layers.iter().enumerate().skip(strongest) {
            let is_unset =
                |option: &str| layers[strongest..index].iter().any(|it| it.unsets.iter().any(|it| it == option));
            let keeps_own_rules = matches!(layer.tier, Some(Tier::System | Tier::Project));
            for (key, value) in &layer.options {
                let option = layer.option_of(key);
                if is_unset(option) || keeps_own_rules && matches!(option, "rules" | "allow") {
                    continue;
                }
                match value.as_object().filter(|_| MERGED_BY_MEMBER.contains(&option)) {
                    Some(members) => {
                        members.iter().for_each(|(name, it)| merged.take(layers, index, option, Some(name), it))
                    }
                    None => merged.take(layers, index, option, None, value),
                }
            }
        }
        merged
    }

    /// Takes as much as it may of the value that the layer at `index` wants for `option`, or for a `member` of that.
    fn take(&mut self, layers: &[Layer], index: usize, option: &str, member: Option<&str>, wanted: &Value) {
        let (layer, path) = (&layers[index], member.map_or(option.into(), |member| format!("{option}.{member}")));
        let current = self.values.get(option).and_then(|value| member.map_or(Some(value), |member| value.get(member)));
        let is_fixed = |&origin: &usize| layers[origin].tier.is_none() || layer.tier.is_none();
        if self.origins.get(&path).is_some_and(is_fixed) {
            return;
        }
        let is_bound = match layer.tier {
            Some(Tier::Project) => true,
            Some(Tier::User) => system_in(layers).is_some_and(|system| binds(system, &path)),
            _ => false,
        };
        let value = match (current, wanted) {
            _ if is_bound => {
                let tightened = tighten(&path, current.unwrap_or(&default_of(&path)), wanted);
                self.warnings.extend((!tightened.is_granted).then(|| layer.ignored(&path)));
                tightened.value.filter(|value| Some(value) != current)
            }
            (None, _) => Some(wanted.clone()),
            (Some(Value::Array(old)), Value::Array(new)) if adds_up(option) => Some([&old[..], new].concat().into()),
            _ => None,
        };
        let Some(value) = value else { return };
        match (self.values.entry(option).or_insert(json!({})), member) {
            (Value::Object(members), Some(member)) => {
                members.insert(member.into(), value);
            }
            (whole, None) => *whole = value,
            _ => return,
        }
        self.origins.insert(path, index);
    }

    fn options(&self) -> Result<Options> {
        let mut options: Options = read("options", &self.values.clone().into())?;
        // One layer may ask for masking that another has switched off, or that the host cannot do.
        let is_split = self.origins.get("personalData") != self.origins.get("maskResults");
        if options.personal_data == PersonalData::Mask && !options.mask_results && is_split {
            options.personal_data = PersonalData::Ask;
        }
        Ok(options)
    }
}

fn adds_up(option: &str) -> bool {
    RULE_LISTS.contains(&option) || EXCEPTION_LISTS.contains(&option)
}

fn system_in(layers: &[Layer]) -> Option<&Layer> {
    layers.iter().find(|layer| layer.tier == Some(Tier::System))
}

/// Whether the `system` layer has a say in the option at `path`: by setting it, or something that it could undo.
fn binds(system: &Layer, path: &str) -> bool {
    match system.get(path) {
        Some(list) if adds_up(path) => EXCEPTION_LISTS.contains(&path) && *list == json!([]),
        Some(_) => true,
        None => undone_by(path).any(|other| {
            // A list of exceptions restricts nothing, unless it is closed.
            if EXCEPTION_LISTS.contains(&other) { binds(system, other) } else { system.get(other).is_some() }
        }),
    }
}

fn default_of(path: &str) -> Value {
    json!(Options::default()).pointer(&format!("/{}", path.replace('.', "/"))).cloned().unwrap_or_default()
}

fn locate(error: Error, layers: &[Layer], origins: &BTreeMap<String, usize>) -> Error {
    let Error::Config { place, .. } = &error else { return error };
    let option = &place[..place.find(['.', '[', ' ']).unwrap_or(place.len())];
    match origins.get(place).or(origins.get(option)) {
        Some(&index) => layers[index].blame(error),
        None => error,
    }
}

#[test]
fn each_value_comes_from_the_strongest_layer_that_sets_it() {
    let merge = |file: Value| {
        let flags = json!({ "options": { "audit": { "enabled": false } }, "unsets": ["watermark"] });
        let places = json!({ "audit.keep": "c:2:3", "allowed_tools": "c:4:1" });
        let file = json!({ "options": file, "tier": "user", "file": "c", "places": places });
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
