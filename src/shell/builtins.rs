//! The commands that change the shell's state, or whose output can be known beforehand.

use super::programs::Invocation;
use super::roles::{Role, Trait};
use super::state::{MAX_ALTERNATIVES, Shell};
use super::value::{Source, UNKNOWN, Value};
use super::words::unescape;
use super::{Action, Feed};
use regex::{Regex, RegexBuilder};

/// A regular expression that compiles to more than this is not tried.
const MAX_REGEX: usize = 1 << 16;

/// The name and the value in `NAME=value`, `NAME+=value` or `NAME[0]=value`.
pub fn assigned(text: &str) -> Option<(&str, &str)> {
    let length = text.bytes().take_while(|&byte| byte.is_ascii_alphanumeric() || byte == b'_').count();
    let (name, rest) = text.split_at(length);
    let rest = if rest.starts_with('[') { rest.split_once(']')?.1 } else { rest };
    let value = rest.strip_prefix('+').unwrap_or(rest).strip_prefix('=')?;
    name.starts_with(|first: char| !first.is_ascii_digit()).then_some((name, value))
}

impl Shell {
    /// Carries out one assignment, which has a `NAME=value` for each value.
    pub fn assign(&mut self, assignment: &[Value]) {
        let Some((first, (name, value))) = assignment.first().and_then(|first| Some((first, assigned(&first.text)?)))
        else {
            return;
        };
        let start = first.text.len() - value.len();
        let mut values: Vec<_> =
            assignment.iter().filter_map(|each| Some(each.with(each.text.get(start..)?))).collect();
        if start > name.len() + 1 && self.scope.variables.contains_key(name) {
            // `+=` may append to an array or to a string, so the possible values cover both.
            let old = self.lookup(name);
            if let (Some(last), [added]) = (old.last(), &values[..]) {
                values.push(Value::joined(&[last.clone(), added.clone()], ""));
            }
            values.extend(old.into_iter().filter(|old| !old.is_empty()).take(4 * MAX_ALTERNATIVES));
        }
        self.set(name, values);
    }

    /// Runs the command `name` and returns its output; `None` if it is not a builtin that is modelled here.
    pub fn builtin(&mut self, name: &str, words: &[Value], input: &Value) -> Option<Value> {
        let operands =
            &words[words.iter().take_while(|word| word.text.len() > 1 && word.text.starts_with('-')).count()..];
        let has = |wanted: &str| words.iter().any(|word| word.text == wanted);
        let line = |text: &str| Value::joined(words, " ").with(format!("{text}\n"));
        let first = operands.first().map_or("", |first| first.text.as_str());
        match name {
            "echo" => {
                let text = Value::joined(operands, " ").text;
                return Some(line(&if has("-e") || has("-ne") || has("-en") { unescape(&text) } else { text }));
            }
            "printf" => match words {
                [flag, name, rest @ ..] if flag.text == "-v" => {
                    let text = self.printf(rest);
                    self.set(&name.text, vec![text]);
                }
                _ => return Some(self.printf(&words[usize::from(has("--"))..])),
            },
            "pwd" => return Some(line(&self.scope.cwd.to_string_lossy())),
            "mktemp" => return Some(line(&format!("/tmp/(new {})", self.contents.len()))),
            "basename" => {
                let name = first.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
                return Some(line(operands.get(1).and_then(|suffix| name.strip_suffix(&suffix.text)).unwrap_or(name)));
            }
            "dirname" => return Some(line(first.rsplit_once('/').map_or(".", |(folder, _)| folder))),
            "realpath" | "readlink" => return Some(line(&self.path(first).to_string_lossy())),
            "ls" => return Some(self.ls(words)),
            "find" | "gfind" => return Some(self.find(words)),
            "fd" | "fdfind" => return Some(self.fd(words)),
            "xargs" | "parallel" => return Some(self.xargs(words, input)),
            "eval" => return Some(self.line(&Value::joined(words, " ").text, input)),
            "source" | "." => {
                let script = self.content(first, Action::Load);
                if script.text != UNKNOWN {
                    return Some(self.line(&script.text, input));
                }
            }
            "!" => {
                let output = self.command(words, input);
                self.tested = self.tested.take().map(|(path, if_exists)| (path, !if_exists));
                return Some(output);
            }
            "test" | "[" | "[[" => {
                let words: Vec<_> =
                    words.iter().map(|word| word.text.as_str()).filter(|word| !word.starts_with(']')).collect();
                if let ["-f" | "-e", file] | ["!", "-f" | "-e", file] = words[..] {
                    self.tested = Some((self.path(file), words.len() == 2));
                }
            }
            "cd" | "pushd" | "chdir" | "set-location" | "popd" => {
                self.change_folder(if name == "popd" { "-" } else { first })
            }
            "export" | "declare" | "typeset" | "set" if operands.is_empty() && (words.is_empty() || name != "set") => {
                return Some(Value {
                    text: UNKNOWN.into(),
                    sources: [Source::Feed(Feed::Environment), Source::Local].into(),
                });
            }
            "set" if has("--") => self.set_arguments(operands),
            "export" | "declare" | "typeset" | "local" | "readonly" => {
                operands.chunks(1).for_each(|word| self.assign(word))
            }
            "unset" => operands.iter().for_each(|name| self.set(&name.text, vec![Value::default()])),
            "shopt" | "setopt" => self.scope.globs_hidden |= has("dotglob") || has("globdots"),
            "alias" => {
                for (name, body) in operands.iter().filter_map(|word| word.text.split_once('=')) {
                    self.line(&format!("{name}() {{ {body} \"$@\"\n}}"), input);
                }
            }
            "read" | "mapfile" | "readarray" => {
                let name = words
                    .last()
                    .map(|last| last.text.as_str())
                    .filter(|last| !last.starts_with('-'))
                    .unwrap_or("REPLY");
                let lines = input.lines().map(|line| input.with(line)).take_while(|line| self.afford(line));
                let lines: Vec<_> = lines.collect();
                self.scope.variables.remove(name);
                self.set(name, if lines.is_empty() { vec![input.with(UNKNOWN)] } else { lines });
                self.last_read = Some(name.to_owned());
            }
            "set" | ":" => {}
            _ => return None,
        }
        Some(Value::default())
    }

    fn change_folder(&mut self, written: &str) {
        let folder = match written {
            "-" => self.scope.earlier.pop().unwrap_or_else(|| self.scope.cwd.clone()),
            _ => self.path(if written.is_empty() { "~" } else { written }),
        };
        // `cd ..` goes back the way that it came, whatever links were on it.
        let mut plain = std::path::PathBuf::new();
        for name in &folder {
            if name == ".." {
                plain.pop();
            } else {
                plain.push(name);
            }
        }
        self.spend(plain.as_os_str().len());
        let left = std::mem::replace(&mut self.scope.cwd, plain);
        self.scope.stayed =
            (!self.disk().is_folder(&self.scope.cwd)).then(|| self.scope.stayed.take().unwrap_or_else(|| left.clone()));
        self.scope.earlier.push(left);
    }

    fn printf(&mut self, words: &[Value]) -> Value {
        let mut output = Value::joined(words, "").with("");
        let Some((format, mut arguments)) = words.split_first() else { return output };
        let format = unescape(&format.text);
        // The format is used again for as long as it takes arguments.
        while self.spend(format.len()) {
            let (mut rest, count) = (format.as_str(), arguments.len());
            while let Some((before, after)) = rest.split_once('%') {
                let after = after.trim_start_matches(|next: char| next.is_ascii_digit() || "-+.# ".contains(next));
                output.text += before;
                output.text += if after.starts_with('%') {
                    "%"
                } else {
                    arguments.split_off_first().map_or("", |next| &next.text)
                };
                rest = &after[after.ceil_char_boundary(1)..];
            }
            output.text += rest;
            if arguments.is_empty() || arguments.len() == count {
                break;
            }
        }
        output
    }

    /// A basic or extended regular expression, near enough; `None` if it is not understood.
    pub fn regex(&mut self, pattern: &str, ignores_case: bool) -> Option<Regex> {
        let pattern =
            self.spend(MAX_REGEX).then(|| pattern.replace(r"\|", "|").replace(r"\(", "(").replace(r"\)", ")"))?;
        RegexBuilder::new(&pattern).case_insensitive(ignores_case).size_limit(MAX_REGEX).build().ok()
    }

    /// What the filter `call` makes of `stream`.
    pub fn filter(&mut self, call: &Invocation, stream: Value) -> Value {
        let is_known = !stream.text.contains(UNKNOWN);
        match call.name.as_str() {
            "rev" if is_known => stream
                .transformed()
                .with(stream.lines().flat_map(|line| line.chars().rev().chain(['\n'])).collect::<String>()),
            "base64" if ["-d", "-D", "--decode"].iter().any(|flag| call.has_flag(flag)) => {
                let bytes = data_encoding::BASE64.decode(stream.text.trim().as_bytes());
                bytes.map_or_else(|_| stream.transformed(), |bytes| stream.with(String::from_utf8_lossy(&bytes)))
            }
            _ if call.is(Trait::Selects) && is_known && !stream.text.is_empty() => {
                let patterns: Vec<_> = call.all(&[Role::Pattern]).map(|pattern| pattern.text.as_str()).collect();
                let regex = self.regex(&patterns.join("|"), call.has_flag("-i"));
                let inverts = call.has_flag("-v");
                let kept =
                    stream.lines().filter(|line| regex.as_ref().is_none_or(|regex| regex.is_match(line) != inverts));
                let mut output = stream.with(kept.flat_map(|line| [line, "\n"]).collect::<String>());
                if !inverts {
                    output.sources.retain(|source| !matches!(source, Source::Swept | Source::Walked));
                }
                output
            }
            _ if call.is(Trait::Keeps) => stream,
            _ => stream.transformed(),
        }
    }
}
