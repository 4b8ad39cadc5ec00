//! Finds the files, commands and URLs in an inline program, from its string literals and the calls around them.
//!
//! It knows no language's grammar. A name that the program computes is not seen.

use super::calls::{Effect, effect};
use super::files::MAX_PATH;
use super::remote::{Outgoing, is_url};
use super::state::{STEP, Shell};
use super::tokens::{Token, tokens};
use super::value::{Source, UNKNOWN, Value};
use super::{Action, Feed};
use std::collections::{HashMap, HashSet};

/// A call whose closing parenthesis is still to come.
#[derive(Default)]
struct Open<'a> {
    name: &'a str,
    /// It is a method of `fs`, `os`, `File` or the like, where `write` and `remove` are about files.
    is_on_files: bool,
    /// The path that it is a method of, if any, and then its string arguments. `'a' + 'b'` counts as one.
    strings: Vec<String>,
    has_list: bool,
}

#[derive(Default)]
struct Findings {
    output: Value,
    outgoing: Outgoing,
    written: Vec<String>,
    /// Strings that no known call took.
    loose: Vec<String>,
}

impl Shell {
    /// Reads the inline program `code`.
    pub fn code(&mut self, code: &Value, runs_backticks: bool) -> Value {
        let tokens = if self.spend(code.text.len()) { tokens(&code.text) } else { Vec::new() };
        let mut found = Findings { output: code.transformed(), ..Findings::default() };
        let mut variables: HashMap<&str, String> = HashMap::new();
        let mut calls = vec![Open::default()];
        // The string that ended at the previous token, and the variable that this statement sets.
        let (mut latest, mut target): (Option<String>, Option<&str>) = (None, None);
        let mut joiner = None;
        for (index, token) in tokens.iter().enumerate() {
            let (before, after) = (&tokens[..index], &tokens[index + 1..]);
            let string = match token {
                Token::Text(text, '`') if runs_backticks || before.last() == Some(&Token::Name("$")) => {
                    found.output.append(self.child(text, &[], &Value::default()));
                    None
                }
                Token::Text(text, _) => Some(interpolated(text, &variables)),
                Token::Name(name)
                    if after.first() == Some(&Token::Symbol('=')) && after.get(1) != Some(&Token::Symbol('=')) =>
                {
                    if calls.len() == 1 {
                        variables.remove(name);
                        target = Some(name);
                    }
                    None
                }
                Token::Name(name) => {
                    found.output.sources.extend(environment(before, name, after).map(Source::Feed));
                    match *name {
                        "homedir" | "home" | "HOME" => Some("~".into()),
                        _ => variables.get(name).filter(|_| before.last() != Some(&Token::Symbol('.'))).cloned(),
                    }
                }
                Token::Symbol('(') => {
                    let mut call = Open::default();
                    if let [earlier @ .., Token::Name(name)] = before {
                        call.name = name;
                        call.is_on_files = matches!(
                            earlier,
                            [.., Token::Name("fs" | "os" | "File" | "Deno" | "Bun" | "IO"), Token::Symbol('.')]
                        );
                        call.strings.extend(latest.take());
                    }
                    calls.push(call);
                    None
                }
                Token::Symbol(')') if calls.len() > 1 => {
                    latest = None;
                    calls.pop().and_then(|call| self.close(call, &mut found))
                }
                Token::Symbol(symbol) => {
                    joiner = latest.as_ref().and(match symbol {
                        '+' => Some(""),
                        '/' => Some("/"),
                        _ => None,
                    });
                    if let Some(call) = calls.last_mut() {
                        call.has_list |= *symbol == '[';
                    }
                    target = target.filter(|_| !matches!(symbol, ';' | '\n'));
                    // In `path.read_text()` the path is handed on to the method.
                    latest = latest.filter(|_| {
                        *symbol == '.'
                            && matches!(after, [Token::Name(name), Token::Symbol('('), ..] if effect(name).is_some())
                    });
                    continue;
                }
            };
            let is_outermost = calls.len() == 1;
            let (Some(string), Some(call)) = (string, calls.last_mut()) else { continue };
            let string = match joiner.take().and_then(|joiner| Some((call.strings.pop()?, joiner))) {
                Some((start, joiner)) => start + joiner + &string,
                None => string,
            };
            if !self.spend(3 * string.len()) {
                break;
            }
            variables.extend(target.filter(|_| is_outermost).map(|name| (name, string.clone())));
            call.strings.push(string.clone());
            latest = Some(string);
        }
        found.loose.extend(calls.into_iter().flat_map(|call| call.strings));
        self.conclude(code, &tokens, found)
    }

    /// Notes what `call` does. Returns the path that it makes, if it makes one.
    fn close(&mut self, call: Open, found: &mut Findings) -> Option<String> {
        let Open { name, is_on_files, strings, has_list } = call;
        let (first, rest) = strings.split_first()?;
        let effect = match name {
            "write" if is_on_files => Some(Effect::Write),
            "remove" | "delete" if is_on_files => Some(Effect::Delete),
            "" => Some(Effect::Join).filter(|_| rest.is_empty()),
            _ => effect(name),
        };
        let writes = rest.first().is_some_and(|mode| mode.len() < 4 && mode.contains(['w', 'a', 'x', '>']));
        match effect {
            Some(Effect::Join) => return Some(strings.join("/")),
            Some(Effect::Open | Effect::Read | Effect::Fetch) if strings.iter().any(|string| is_url(string)) => {
                found.outgoing.publishes |= rest
                    .iter()
                    .chain([&name.to_owned()])
                    .any(|word| ["post", "put", "patch"].contains(&&*word.to_lowercase()));
                found.outgoing.urls.extend(strings.iter().filter(|string| is_url(string)).cloned());
            }
            // Perl puts the mode first.
            Some(Effect::Open) if first.starts_with(['<', '>']) => {
                let file = rest.first().unwrap_or(first).trim_start_matches(['<', '>', ' ']);
                found
                    .output
                    .append(self.content(file, if first.starts_with('<') { Action::Read } else { Action::Write }));
            }
            Some(Effect::Open) if writes => found.written.push(first.clone()),
            Some(Effect::Write) => found.written.push(first.clone()),
            Some(Effect::Open | Effect::Read) => found.output.append(self.content(first, Action::Read)),
            Some(Effect::Copy | Effect::Move | Effect::Delete) => {
                let program = match effect {
                    Some(Effect::Copy) => "cp",
                    Some(Effect::Move) => "mv",
                    _ => "rm",
                };
                let words = [program, first, rest.first().filter(|_| program != "rm").map_or(UNKNOWN, String::as_str)];
                self.command(&words.map(Value::new), &Value::default());
            }
            Some(Effect::Run) if has_list && !rest.is_empty() => {
                found
                    .output
                    .append(self.command(&strings.iter().map(Value::new).collect::<Vec<_>>(), &Value::default()));
            }
            Some(Effect::Run) => found.output.append(self.child(first, &[], &Value::default())),
            Some(Effect::Upload) => {
                for file in Vec::from_iter(strings.iter().filter(|string| self.exists(string))) {
                    self.send(file, &[], &mut found.outgoing);
                }
            }
            Some(Effect::Harmless | Effect::Fetch) => {}
            Some(Effect::Glob) => found.loose.extend(self.matches(&strings.join("/"))),
            None => found.loose.extend(strings),
        }
        None
    }

    fn conclude(&mut self, code: &Value, tokens: &[Token], mut found: Findings) -> Value {
        for string in unfollowed(tokens, &found.loose) {
            let file = string.trim_start_matches(['<', ' ']);
            if self.spend(STEP) && self.disk().is_file(&self.path(file)) {
                found.output.append(self.content(file, Action::Read));
            }
        }
        for file in &found.written {
            self.write(&Value::new(file), &code.transformed());
        }
        found.output.text = UNKNOWN.into();
        if !found.outgoing.urls.is_empty() || !found.outgoing.sent.is_empty() {
            self.reach("inline code", found.outgoing, &[&found.output]);
        }
        found.output.sources.insert(Source::Local);
        found.output
    }
}

/// `text` with each `{name}` or `${name}` of a known variable filled in, for as long as it could be a path.
fn interpolated(text: &str, variables: &HashMap<&str, String>) -> String {
    let mut filled = String::new();
    for piece in text.split_inclusive('}') {
        let known =
            piece.rsplit_once('{').and_then(|(before, name)| Some((before, variables.get(name.strip_suffix('}')?)?)));
        match known.filter(|(_, value)| filled.len() + value.len() <= MAX_PATH) {
            Some((before, value)) => filled.extend([before.trim_end_matches(['$', '#']), value]),
            None => filled += piece,
        }
    }
    filled
}

/// The `loose` strings that may be read, because something is read whose name could not be followed, as in
/// `for name in [...]: open(name)`.
fn unfollowed<'s>(tokens: &[Token], loose: &'s [String]) -> Vec<&'s String> {
    let (mut followed, mut compared) = (HashSet::new(), HashSet::new());
    for next in tokens.windows(3) {
        match next {
            [Token::Name(name), Token::Symbol('=' | '(' | '.'), _] => followed.insert(name),
            [Token::Text(text, _), Token::Name("in"), _]
            | [Token::Symbol('='), Token::Symbol('='), Token::Text(text, _)] => compared.insert(text),
            _ => continue,
        };
    }
    let reads = |name: &str| name != "text" && matches!(effect(name), Some(Effect::Open | Effect::Read));
    let reads_unseen = (0..tokens.len()).any(|index| match &tokens[index..] {
        [Token::Name("getline"), ..] => true,
        [Token::Name(name), Token::Symbol('('), Token::Name(argument), ..] => {
            !followed.contains(argument) && reads(name)
        }
        [Token::Name(name), Token::Name(_) | Token::Text(..), ..] => reads(name),
        _ => false,
    });
    loose.iter().filter(|string| reads_unseen && !compared.contains(string)).collect()
}

/// What the name between `before` and `after` takes from the environment.
fn environment(before: &[Token], name: &str, after: &[Token]) -> Option<Feed> {
    let is_environment = matches!(name, "environ" | "getenv" | "ENV" | "ENVIRON")
        || name == "env" && matches!(before, [.., Token::Name("process" | "Deno" | "Bun"), Token::Symbol('.')]);
    is_environment.then(|| match after {
        [Token::Symbol('[' | '(' | '{'), Token::Text(variable, _), ..]
        | [Token::Symbol('.'), Token::Name("get" | "fetch"), _, Token::Text(variable, _), ..] => {
            Feed::Variable(variable.clone())
        }
        [Token::Symbol('.' | '{'), Token::Name(variable), ..] if !variable.contains(char::is_lowercase) => {
            Feed::Variable((*variable).into())
        }
        _ => Feed::Environment,
    })
}
