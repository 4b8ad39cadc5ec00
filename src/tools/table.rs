//! Reads `products.txt` and `tools.txt`, and looks a tool up in them.

use super::facts::{Data, Party, PathAccess, Reach, Role, Trait};
use crate::json::Json;
use crate::text::names::{is_among, is_same_name, matches, words};
use once_cell::sync::Lazy;
use serde::de::{DeserializeOwned, IntoDeserializer, value::Error};
use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

/// The name of a tool or an argument, ready to be compared with the table's patterns.
pub struct Name<'a> {
    whole: &'a str,
    pub(super) words: Vec<String>,
}

impl<'a> Name<'a> {
    /// Splits `whole` into its words.
    pub fn new(whole: &'a str) -> Self {
        Self { whole, words: words(whole) }
    }

    fn fits(&self, pattern: &str) -> bool {
        let is_chosen = |word: &String, choices: &str| choices.split('|').any(|choice| choice == word);
        pattern.split('+').all(|part| match part.split_at(1) {
            ("^", choices) => self.words.first().is_some_and(|word| is_chosen(word, choices)),
            ("$", choices) => self.words.last().is_some_and(|word| is_chosen(word, choices)),
            ("~", choices) => self.words.iter().any(|word| is_chosen(word, choices)),
            ("*", end) => (0..=self.whole.len()).any(|at| self.whole.get(at..).is_some_and(|rest| matches(end, rest))),
            _ if part.ends_with('*') => matches(part, self.whole),
            _ => is_same_name(part, self.whole),
        })
    }
}

/// What the table says about one tool, or what one heading says about its tools. `None` is "not said".
#[derive(Default)]
pub struct Tool {
    pub(super) reach: Option<Reach>,
    pub(super) data: Option<Data>,
    pub(super) party: Option<Party>,
    pub(super) access: Option<PathAccess>,
    traits: Vec<Trait>,
    roles: Vec<(Role, Vec<&'static str>)>,
}

struct Row {
    servers: Vec<&'static str>,
    tools: Vec<&'static str>,
    facts: Tool,
}

static ROWS: Lazy<Vec<Row>> = Lazy::new(|| {
    let mut rows = Vec::new();
    let lines = [include_str!("products.txt"), include_str!("tools.txt")].into_iter().flat_map(str::lines);
    for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if let Some((servers, tools)) = line.split_once(": ") {
            let (servers, tools) = (servers.split(' ').collect(), tools.split(' ').collect());
            rows.push(Row { servers, tools, facts: Tool::default() });
            continue;
        }
        let facts = &mut rows.last_mut().expect("the table starts with a heading").facts;
        for fact in line.split(',') {
            match fact.trim().split_once(' ').expect("each fact has a value") {
                ("reach", value) => facts.reach = Some(named(value)),
                ("data", value) => facts.data = Some(named(value)),
                ("party", value) => facts.party = Some(named(value)),
                ("access", value) => facts.access = Some(named(value)),
                ("is", traits) => facts.traits.extend(traits.split(' ').map(named::<Trait>)),
                (role, arguments) => facts.roles.push((named(role), arguments.split(' ').collect())),
            }
        }
    }
    rows
});

fn named<T: DeserializeOwned>(name: &str) -> T {
    T::deserialize(IntoDeserializer::<Error>::into_deserializer(name)).expect("the table uses only known words")
}

impl Tool {
    /// What the table says about `tool` on `server`, which may be a name or a command line.
    pub fn named(server: Option<&str>, tool: &str) -> Arc<Self> {
        /// Reading the table takes longer than judging a small call, but an agent can name tools without end.
        const MAX_CACHED: usize = 1024;
        type Key = (Option<String>, String);
        thread_local!(static CACHE: RefCell<HashMap<Key, Arc<Tool>>> = RefCell::default());
        if server.map_or(0, str::len) + tool.len() > MAX_CACHED {
            return Self::look_up(server, tool);
        }
        CACHE.with_borrow_mut(|cache| {
            if cache.len() == MAX_CACHED {
                cache.clear();
            }
            cache.entry((server.map(Into::into), tool.into())).or_insert_with(|| Self::look_up(server, tool)).clone()
        })
    }

    fn look_up(server: Option<&str>, tool: &str) -> Arc<Self> {
        let (tool, server_words) = (words(tool).join("_"), server.map(name_words).unwrap_or_default());
        let name = Name::new(&tool);
        let is_server = |pattern: &&str| match *pattern {
            "*" => true,
            "-" => server.is_none(),
            // A leading `g` is ignored, so that `mail` and `drive` fit `gmail` and `gdrive`.
            word => server_words.iter().any(|own| own == word || own.strip_prefix('g') == Some(word)),
        };
        let mut found = Self::default();
        for Row { servers, tools, facts } in ROWS.iter() {
            if servers.iter().any(is_server) && tools.iter().any(|pattern| name.fits(pattern)) {
                (found.reach, found.data) = (found.reach.or(facts.reach), found.data.or(facts.data));
                (found.party, found.access) = (found.party.or(facts.party), found.access.or(facts.access));
                found.traits.extend(&facts.traits);
                found.roles.extend_from_slice(&facts.roles);
            }
        }
        found.into()
    }

    /// The tools that the table lists as being of the kind `wanted`, and then `*` for those that only their shape shows.
    pub fn all_that_are(wanted: Trait) -> Vec<String> {
        let listed = ROWS.iter().filter(|row| row.facts.is(wanted)).flat_map(|row| &row.tools);
        listed.chain(&["*"]).map(|&name| name.into()).collect()
    }

    /// Whether the tool is of the kind `wanted`.
    pub fn is(&self, wanted: Trait) -> bool {
        self.traits.contains(&wanted)
    }

    /// The names, or patterns for names, of the arguments that have `role`.
    pub(super) fn arguments(&self, role: Role) -> &[&'static str] {
        self.roles.iter().find(|(listed, _)| *listed == role).map_or(&[], |(_, names)| names)
    }

    /// Whether the argument `name`, at any depth, has `role`.
    pub fn has_role(&self, name: &Name, role: Role) -> bool {
        self.arguments(role).iter().any(|pattern| name.fits(pattern))
    }

    /// The first member of `args` that has `role`, whose arguments must be listed by their whole names.
    pub fn get<'j>(&self, args: &'j Json, role: Role) -> Option<&'j Json<'j>> {
        self.members(args, role).next()
    }

    /// Like [`get`](Self::get), for a string.
    pub fn str<'j>(&self, args: &'j Json, role: Role) -> Option<&'j str> {
        self.members(args, role).find_map(Json::as_str)
    }

    /// Each member of `args` that has `role`, in the table's order.
    pub(super) fn members<'j>(&self, args: &'j Json, role: Role) -> impl Iterator<Item = &'j Json<'j>> {
        let named = |name| args.entries().iter().rev().filter(move |(key, _)| is_same_name(name, &key.value));
        self.arguments(role)
            .iter()
            .copied()
            .flat_map(named)
            .map(|(_, value)| value)
            .filter(|it| !matches!(it, Json::Null))
    }
}

/// The words that name a server. In a command line those are its program or package, and not the folders around it.
fn name_words(server: &str) -> Vec<String> {
    const LAUNCHERS: &str =
        "npx uvx uv pipx bunx bun node deno python python3 docker podman pnpm dlx run exec tsx cmd /c";
    let mut parts = server.split(' ').map(|part| (part, part.rsplit(['/', '\\']).next().unwrap_or(part)));
    let is_launcher = |name: &str| is_among(LAUNCHERS, name.trim_end_matches(".exe"));
    let Some((program, _)) =
        parts.find(|(part, name)| !part.starts_with('-') && !is_launcher(name) && !is_launcher(part))
    else {
        return Vec::new();
    };
    let is_plain = |name: &&str| {
        !["index", "main", "cli", "server", "dist", "build", "bin", "src", "lib"]
            .contains(&name.split('.').next().unwrap_or(name))
    };
    let name = program.rsplit(['/', '\\']).find(is_plain).unwrap_or_default();
    let scope = program.strip_prefix('@').and_then(|scoped| scoped.split('/').next()).unwrap_or_default();
    // `googleDrive` is two words, and `GitHub` one.
    let name = format!("{scope} {name}");
    [words(&name), words(&name.to_lowercase())].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_is_known_by_its_name_and_not_by_its_folders() {
        for (server, tool, expected) in [
            (None, "Read", Some(Reach::Local)),
            (None, "launch", None),
            (None, "readFile", Some(Reach::Local)),
            (Some("googleDrive"), "WriteFile", Some(Reach::Remote)),
            (Some("GitHub"), "delete-file", Some(Reach::Remote)),
            (Some("slides"), "batch_update_presentation", None),
            (Some("anything"), "write_file", Some(Reach::Local)),
            (Some("gdrive"), "write_file", Some(Reach::Remote)),
            (Some("slack"), "send_message", Some(Reach::Remote)),
            (Some("chat"), "send_message", None),
            (Some("npx -y @modelcontextprotocol/server-filesystem /home/me/github"), "zip", Some(Reach::Local)),
            (Some("/usr/bin/node /home/me/github/server-filesystem/dist/index.js ."), "write_file", Some(Reach::Local)),
            (Some("node /home/me/pdf/poster.js"), "post", None),
        ] {
            assert_eq!(Tool::named(server, tool).reach, expected, "{server:?} {tool}");
        }
    }
}
