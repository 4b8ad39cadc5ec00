//! Compiles path rules, and classifies a path on its spelling alone.

use super::defaults;
use crate::text::path::{Access, normalise};
use crate::{Error, Result};
use globset::{Glob, GlobBuilder, GlobSet, GlobSetBuilder};
use once_cell::sync::Lazy;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The id of the rule for the guard's own files.
pub const OWN_RULE: &str = "guard-vault";

/// What a rule does to the paths that it matches: `block` refuses both reads and writes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    /// Lets them through.
    Allow,
    /// Refuses reads and writes.
    Block,
    /// Refuses reads.
    BlockRead,
    /// Refuses writes.
    BlockWrite,
}

impl Effect {
    /// Whether this effect refuses `access`.
    pub fn refuses(self, access: Access) -> bool {
        matches!((self, access), (Self::Block, _) | (Self::BlockRead, Access::Read) | (Self::BlockWrite, Access::Write))
    }
}

/// Whose settings these are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    /// The machine's administrator's. Nothing else loosens them.
    System,
    /// The user's.
    User,
    /// A project's. They came with a clone, so they can only tighten.
    Project,
}

/// One path rule.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// Names the rule in refusals and the journal.
    pub id: String,
    /// A gitignore-like pattern that ignores case. Without a `/` it matches a name at any depth; with one, the whole path.
    /// One that matches a folder covers all that is in it.
    #[serde(rename = "match")]
    pub pattern: String,
    /// What the rule does.
    pub effect: Effect,
    /// Why, for the refusal.
    pub reason: Option<String>,
}

/// A user's own rules.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[schemars(rename = "PolicyOptions")]
pub struct Rules {
    /// Tried in order, before the built-in rules.
    pub rules: Vec<Rule>,
    /// Patterns that pass before any rule.
    pub allow: Vec<String>,
}

/// A path's effect, and the rule that gave it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Classification {
    /// What may be done to the path.
    pub effect: Effect,
    /// The rule's id; `allow` for an entry of the allow list; absent if nothing matched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// The rule's reason.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Whether the rule is one of the built-in ones, whose ids a user's rule may have too.
    #[serde(skip)]
    pub is_built_in: bool,
    /// Whose settings the rule is from, unless it is built in or the user's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub layer: Option<Tier>,
}

impl Classification {
    /// No rule matched.
    const UNMATCHED: Self = Self { effect: Effect::Allow, rule: None, reason: None, is_built_in: false, layer: None };

    /// The class that the user's `rule` gives.
    pub fn of_rule(effect: Effect, rule: &str, reason: Option<&str>) -> Self {
        Self { effect, rule: Some(rule.into()), reason: reason.map(Into::into), ..Self::UNMATCHED }
    }

    /// Whether a built-in rule takes the path for a dotenv file.
    pub fn is_dotenv(&self) -> bool {
        self.is_built_in && self.rule.as_deref().is_some_and(|rule| defaults::DOTENV_RULES.contains(&rule))
    }

    /// Whether a built-in rule goes only by a word in the file's name.
    pub fn is_by_word(&self) -> bool {
        self.is_built_in && self.rule.as_deref() == Some(defaults::BY_WORD)
    }

    /// Whether the path is one of the guard's own files.
    pub fn is_own(&self) -> bool {
        self.rule.as_deref() == Some(OWN_RULE)
    }

    /// Whether no setting of the user's opens the path.
    pub fn is_final(&self) -> bool {
        self.is_own() || self.layer == Some(Tier::System)
    }

    /// The class that refuses whatever this one or `other` does.
    pub(super) fn tightened(self, other: Option<Self>) -> Self {
        match other.filter(|other| other.effect != Effect::Allow) {
            Some(other) if self.effect == Effect::Allow || self.effect == other.effect => other,
            Some(other) => Self { effect: Effect::Block, ..other },
            None => self,
        }
    }
}

/// Compiled rules: the allow list, then the user's, then the built-in ones.
///
/// ```
/// use cofferdam::policy::{Effect, Policy};
/// assert_eq!(Policy::default().classify(r"C:\app\.env").effect, Effect::Block);
/// ```
#[derive(Default)]
pub struct Policy {
    own: Table,
    allow: Vec<String>,
}

static BUILT_IN: Lazy<Table> = Lazy::new(|| {
    let rows = defaults::RULES.iter().map(|&(id, patterns, effect, reason)| {
        let globs = patterns.split(' ').flat_map(|pattern| globs(pattern).expect("built-in patterns are valid"));
        let globs = globs.map(|glob| (glob, Scope::Anywhere));
        (Classification { is_built_in: true, ..Classification::of_rule(effect, id, Some(reason)) }, globs.collect())
    });
    Table::build(rows.collect()).expect("built-in patterns are valid")
});

impl Policy {
    /// Compiles `rules`. Every mistake in them surfaces here, with its place.
    pub fn compile(rules: &Rules) -> Result<Self> {
        let mut rows = Vec::new();
        for (index, pattern) in rules.allow.iter().enumerate() {
            let globs = own_globs(pattern).map_err(|problem| Error::config(format!("allow[{index}]"), problem))?;
            rows.push((Classification::of_rule(Effect::Allow, "allow", Some("it is on the allow list")), globs));
        }
        for (index, Rule { id, pattern, effect, reason }) in rules.rules.iter().cloned().enumerate() {
            if id.trim().is_empty() {
                return Err(Error::config(format!("rules[{index}].id"), "is empty; give the rule a name"));
            }
            let place = format!("rules[{index}].match (rule {id:?})");
            let globs = own_globs(&pattern).map_err(|problem| Error::config(place, problem))?;
            rows.push((Classification::of_rule(effect, &id, reason.as_deref()), globs));
        }
        let own = Table::build(rows).map_err(|error| Error::config("rules", error.kind().to_string()))?;
        Ok(Self { own, allow: rules.allow.clone() })
    }

    /// The same rules, as those of the system's or a project's settings.
    pub fn of_layer(mut self, layer: Tier) -> Self {
        self.own.rows.iter_mut().for_each(|row| row.layer = Some(layer));
        self
    }

    /// Whether a built-in rule protects a file called `name`, wherever it is.
    pub fn protects_name(name: &str) -> bool {
        Self::default().classify(name).effect.refuses(Access::Read)
    }

    /// How many rules there are, the built-in ones included.
    pub fn rule_count(&self) -> usize {
        self.own.rows.len() - self.allow.len() + defaults::RULES.len()
    }

    /// The ids of the rules that are not built in.
    pub fn own_ids(&self) -> Vec<String> {
        self.own.rows.iter().filter_map(|row| row.rule.clone()).collect()
    }

    /// The patterns that pass before any rule.
    pub fn allow_list(&self) -> &[String] {
        &self.allow
    }

    /// Classifies `path` on the string alone.
    pub fn classify(&self, path: &str) -> Classification {
        self.classify_spellings(&[normalise(path)], false)
    }

    /// Whether a rule refuses to read the file with these `spellings`, or would if the user had not allowed it.
    pub fn holds_secrets(&self, spellings: &[String]) -> bool {
        let refuses = |class: &Classification| class.effect.refuses(Access::Read);
        let built_in = Self::default().classify_spellings(spellings, false);
        self.own.matches(spellings).any(|row| refuses(&self.own.rows[row]))
            || refuses(&built_in) && built_in.rule.as_deref() != Some(defaults::TRANSCRIPTS)
    }

    /// The first of the user's entries and rules that matches any of `spellings`.
    pub(super) fn own_class(&self, spellings: &[String]) -> Option<&Classification> {
        self.own.matches(spellings).min().map(|row| &self.own.rows[row])
    }

    /// Like [`own_class`](Self::own_class), among the rules that refuse something.
    pub(super) fn own_refusal(&self, spellings: &[String]) -> Option<&Classification> {
        let refusing = self.own.matches(spellings).filter(|&row| self.own.rows[row].effect != Effect::Allow);
        refusing.min().map(|row| &self.own.rows[row])
    }

    /// Whether there is any entry or rule besides the built-in ones.
    pub(super) fn has_own(&self) -> bool {
        !self.own.rows.is_empty()
    }

    /// The first rule that matches any of one path's normalised `spellings`.
    ///
    /// A built-in rule for a file's name says nothing about a folder: `.env` is often a Python environment.
    pub fn classify_spellings(&self, spellings: &[String], is_folder: bool) -> Classification {
        let is_source = || {
            let extension = spellings[0].rsplit_once('.').map_or("", |(_, extension)| extension);
            defaults::SOURCE_EXTENSIONS.split(' ').any(|source| source == extension)
        };
        let applies = |&row: &usize| {
            let (id, patterns, ..) = defaults::RULES[row];
            !(id == defaults::BY_WORD && is_source() || is_folder && !patterns.contains("/**"))
        };
        self.own_class(spellings)
            .or_else(|| BUILT_IN.matches(spellings).filter(applies).min().map(|row| &BUILT_IN.rows[row]))
            .map_or(Classification::UNMATCHED, Classification::clone)
    }
}

#[derive(Default)]
struct Table {
    rows: Vec<Classification>,
    globs: GlobSet,
    /// The row of each glob, and what it is matched against.
    owners: Vec<(usize, Scope)>,
}

/// Which spellings of a path a glob is matched against.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    Anywhere,
    /// For a path in the workspace, only the part below it. A rule for `app` is not about the folders around a project.
    BelowWorkspace,
}

impl Table {
    fn build(rows: Vec<(Classification, Vec<(Glob, Scope)>)>) -> std::result::Result<Self, globset::Error> {
        let mut table = Self::default();
        let mut set = GlobSetBuilder::new();
        for (classification, globs) in rows {
            for (glob, scope) in globs {
                set.add(glob);
                table.owners.push((table.rows.len(), scope));
            }
            table.rows.push(classification);
        }
        table.globs = set.build()?;
        Ok(table)
    }

    fn matches(&self, spellings: &[String]) -> impl Iterator<Item = usize> {
        spellings.iter().enumerate().flat_map(move |(index, spelling)| {
            let is_outer = index == 0 && spellings.len() > 1;
            let owners = self.globs.matches(spelling).into_iter().map(|glob| self.owners[glob]);
            owners.filter(move |(_, scope)| !is_outer || *scope == Scope::Anywhere).map(|(row, _)| row)
        })
    }
}

/// The globs for one of the user's patterns. As in a gitignore file, one that matches a folder covers all that is in it.
fn own_globs(pattern: &str) -> std::result::Result<Vec<(Glob, Scope)>, String> {
    let first = normalise(pattern).split('/').next().unwrap_or_default().to_owned();
    let is_variable = first.starts_with("${")
        || ["$home", "$pwd"].contains(&&*first)
        || first.len() > 2 && first.starts_with('%') && first.ends_with('%');
    let mistake = match () {
        _ if pattern.contains('\u{fffd}') => "it has a character that could not be read; save the file as UTF-8",
        _ if pattern.trim().contains(['\n', '\r']) => "it has a line break; give each pattern its own entry",
        _ if first == ".." => "it would match nothing, since paths are compared without \"..\"; give the absolute path",
        _ if is_variable => "it would match nothing, since variables are not expanded; start it with \"~/\" or \"/\"",
        _ if first.starts_with('~') && first != "~" && pattern.contains('/') && !first.contains(['*', '$']) => {
            "it would match nothing, since \"~name\" is not expanded; give the absolute path"
        }
        _ if pattern.contains("\\ ") => "a backslash parts folders and escapes nothing; write the space alone",
        _ => "",
    };
    let pattern = if normalise(pattern) == "~" { "~/**" } else { pattern };
    if !mistake.is_empty() {
        return Err(mistake.into());
    }
    let mut all: Vec<_> = globs(pattern)?.into_iter().map(|glob| (glob, Scope::Anywhere)).collect();
    let contents = globs(&format!("{}/", pattern.trim_end()))?.into_iter().filter(|it| it.glob().ends_with("/**"));
    let scope = |glob: &Glob| if glob.glob().starts_with('*') { Scope::BelowWorkspace } else { Scope::Anywhere };
    all.extend(contents.map(|glob| (glob.clone(), scope(&glob))));
    Ok(all)
}

/// The globs that together mean `pattern`, or what is wrong with it.
fn globs(pattern: &str) -> std::result::Result<Vec<Glob>, String> {
    if pattern.starts_with('!') {
        return Err("a pattern cannot start with \"!\"; put exceptions in \"allow\"".into());
    }
    let mut body = normalise(pattern);
    if body.is_empty() {
        return Err("the pattern is empty".into());
    }
    let mut bodies = Vec::new();
    if let Some((rest, home)) = body.strip_prefix("~/").zip(std::env::home_dir()) {
        bodies.push(format!("{}/{rest}", globset::escape(&normalise(&home.to_string_lossy()))));
    }
    let is_folder = pattern.trim_end().ends_with(['/', '\\']);
    if !pattern.trim_end().trim_end_matches(['/', '\\']).contains(['/', '\\']) {
        body.insert_str(0, "**/");
    }
    // Brackets are a class in a pattern, but also part of real names such as `app/[id]/.env`.
    if body.contains('[') {
        bodies.push(body.replace('[', "[[]"));
    }
    bodies.insert(0, body);
    bodies
        .into_iter()
        .map(|body| if is_folder { body + "/**" } else { body })
        .flat_map(|body| [body.strip_suffix("/**").map(str::to_owned), Some(body)])
        .flatten()
        .map(|body| GlobBuilder::new(&body).literal_separator(true).backslash_escape(false).build())
        .collect::<std::result::Result<_, _>>()
        .map_err(|error| format!("not a valid pattern: {}", error.kind()))
}
