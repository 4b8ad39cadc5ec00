//! Says which value of an option is the stricter, so that a weaker layer can tighten a stronger one and never loosen it.

use serde_json::{Map, Value};

/// Each option's values, from the loosest to the strictest.
const SCALES: [(&str, &str); 9] = [
    ("mode", "watch enforce"),
    ("maskResults", "false true"),
    ("guardSearchPatterns", "false true"),
    ("restore", "true false"),
    ("sensitivity", "balanced strict"),
    ("personalData", "off ask mask"),
    ("onLeak", "log alert halt"),
    ("auditTimeoutAction", "allow block"),
    ("audit.enabled", "false true"),
];
/// The options that stop data on its way out.
const OUTGOING: &str = "patterns terms sensitivity personalData onLeak auditors approved";
/// Each option, and the others that a loose value of it would undo.
const UNDOES: [(&str, &[&str]); 12] = [
    ("mode", &[OUTGOING, "rules allow allowedDomains allowedTools maskResults tools gateTools shellTools"]),
    ("gateTools", &["rules allow"]),
    ("shellTools", &[OUTGOING, "rules allow allowedDomains"]),
    ("guardSearchPatterns", &["rules allow"]),
    ("maskResults", &["patterns personalData"]),
    ("tools", &[OUTGOING, "allowedDomains maskResults"]),
    ("trustedServers", &[OUTGOING, "allowedDomains"]),
    ("allowedFlows", &[OUTGOING]),
    ("onLeak", &[OUTGOING]),
    ("audit.dir", &["audit.enabled"]),
    ("audit.maxBytes", &["audit.enabled"]),
    ("audit.keep", &["audit.enabled"]),
];
/// The lists of rules, to which every layer adds.
pub const RULE_LISTS: [&str; 3] = ["rules", "patterns", "terms"];
/// The lists of single exceptions. A user may add to them, unless the system's file gives an empty one.
pub const EXCEPTION_LISTS: [&str; 2] = ["allow", "approved"];

/// The options that a loose value of `option` would undo.
pub fn undone_by(option: &str) -> impl Iterator<Item = &'static str> {
    let others = UNDOES.iter().find(|(name, _)| *name == option).map_or(&[][..], |(_, others)| others);
    others.iter().flat_map(|names| names.split(' '))
}

/// What comes of asking for a value where a stronger layer has another.
pub struct Tightened {
    /// The value to put in force, if it is not the one that was.
    pub value: Option<Value>,
    /// Whether all that was asked for is granted.
    pub is_granted: bool,
}

/// Takes from `wanted` whatever is stricter than `current`.
pub fn tighten(option: &str, current: &Value, wanted: &Value) -> Tightened {
    let whole = |is_granted: bool| Tightened { value: is_granted.then(|| wanted.clone()), is_granted };
    if let Some((_, scale)) = SCALES.iter().find(|(name, _)| *name == option) {
        let rank = |value: &Value| scale.split(' ').position(|step| step == value.to_string().trim_matches('"'));
        return whole(rank(wanted) >= rank(current));
    }
    let (old, new) = (items(current), items(wanted));
    match option {
        _ if current == wanted => Tightened { value: None, is_granted: true },
        "probeBudget" => whole(wanted.as_u64() <= current.as_u64()),
        "patterns" | "terms" => Tightened { value: Some([old, new].concat().into()), is_granted: true },
        "allowedDomains" if current.is_null() => whole(true),
        "allowedDomains" => narrow(old, new, |pattern, host| {
            pattern == host || pattern.strip_prefix('*').is_some_and(|ending| host.ends_with(ending))
        }),
        "allowedTools" if old.is_empty() => whole(true),
        "allowedTools" => {
            let Tightened { value, is_granted } = narrow(old, new, |pattern, tool| {
                let fits = |name: &str| pattern.strip_suffix('*').map_or(name == pattern, |it| name.starts_with(it));
                fits(tool) || tool.split_once("__").is_some_and(|(_, bare)| fits(bare))
            });
            // An empty list would allow every tool.
            Tightened { value: value.filter(|it| !items(it).is_empty()), is_granted: is_granted && !new.is_empty() }
        }
        "tools" => strict_facts(current, wanted),
        "allow" | "approved" | "allowedFlows" | "trustedServers" => {
            Tightened { value: None, is_granted: new.iter().all(|item| old.contains(item)) }
        }
        _ => whole(false),
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// The patterns for what both lists allow.
fn narrow(old: &[Value], new: &[Value], covers: impl Fn(&str, &str) -> bool) -> Tightened {
    let text = |item: &Value| item.as_str().unwrap_or_default().trim().to_lowercase();
    let is_within = |list: &[Value], item: &Value| list.iter().any(|pattern| covers(&text(pattern), &text(item)));
    let mut kept: Vec<_> = new.iter().filter(|item| is_within(old, item)).cloned().collect();
    let is_granted = kept.len() == new.len();
    kept.extend(old.iter().filter(|item| is_within(new, item) && !new.contains(item)).cloned());
    Tightened { value: Some(kept.into()), is_granted }
}

/// Adds those facts about tools that make the guard more careful.
fn strict_facts(current: &Value, wanted: &Value) -> Tightened {
    let (mut tools, mut is_granted) = (current.clone(), true);
    for (tool, facts) in wanted.as_object().into_iter().flatten() {
        for (fact, value) in facts.as_object().unwrap_or(&Map::new()) {
            if *value == "remote" || *value == "private" || *value == false {
                tools[tool][fact] = value.clone();
            } else {
                is_granted &= tools[&**tool].get(fact) == Some(value);
            }
        }
    }
    if let Some(tools) = tools.as_object_mut() {
        tools.retain(|_, facts| facts.is_object());
    }
    Tightened { value: Some(tools), is_granted }
}

#[test]
fn only_the_stricter_part_is_taken() {
    use serde_json::json;
    let cases = json!([
        ["onLeak", "alert", "halt", "halt", true],
        ["onLeak", "alert", "log", null, false],
        ["maskResults", true, false, null, false],
        ["probeBudget", 16, 17, null, false],
        ["allowedDomains", ["*.a.test"], ["x.a.test", "b.test"], ["x.a.test"], false],
        ["allowedDomains", ["a.test"], ["*"], ["a.test"], false],
        ["allowedDomains", ["*.a.test"], ["evila.test"], [], false],
        ["allowedTools", ["read*"], ["files__read_file"], ["files__read_file"], true],
        ["allowedTools", ["read"], ["write"], null, false],
        ["allowedTools", ["read"], [], null, false],
        ["tools", {}, { "a": { "reach": "remote" }, "b": { "reach": "local" } }, { "a": { "reach": "remote" } }, false],
        ["webhook", null, { "url": "https://a.test" }, null, false],
        ["gateTools", ["read"], [], null, false],
    ]);
    for case in items(&cases) {
        let Tightened { value, is_granted } = tighten(case[0].as_str().unwrap(), &case[1], &case[2]);
        assert_eq!(json!([value, is_granted]), json!([case[3], case[4]]), "{case}");
    }
}
