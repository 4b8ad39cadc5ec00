//! Works out what one command does, from the roles of its arguments.

use super::builtins::assigned;
use super::programs::{Invocation, is_loading};
use super::remote::Outgoing;
use super::roles::{Role, Trait};
use super::state::Shell;
use super::tampering::tampering;
use super::value::{Source, UNKNOWN, Value};
use super::{Action, Feed, Remote, windows};
use once_cell::sync::Lazy;
use regex::Regex;

impl Shell {
    /// Runs the command `words`.
    pub fn command(&mut self, words: &[Value], input: &Value) -> Value {
        let Some((first, arguments)) = words.split_first() else { return Value::default() };
        self.nested(|shell| {
            if !shell.spend(words.iter().map(Value::weight).sum()) {
                return Value::default();
            }
            if let Some(output) = shell.call(&first.text, arguments, input) {
                return output;
            }
            let name = first.text.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase();
            let name = name.strip_suffix(".exe").unwrap_or(&name);
            // A script that the line wrote a moment ago.
            let written =
                first.text.contains('/').then(|| shell.contents.get(&shell.path(&first.text)).cloned()).flatten();
            let output = match written {
                Some(script) => shell.child(&script.text, arguments, input),
                None => shell.builtin(name, arguments, input).unwrap_or_else(|| shell.program(name, arguments, input)),
            };
            let is_local = output.sources.iter().any(|source| matches!(source, Source::Local | Source::Feed(_)));
            shell.script.has_local_output |= is_local && !shell.is_captured;
            output
        })
    }

    fn program(&mut self, name: &str, words: &[Value], input: &Value) -> Value {
        let mut call = Invocation::new(name, words);
        call.follow_dialogue(input);
        let cwd = self.scope.cwd.clone();
        // tar opens its archive before it changes folder.
        let archive = call.all(&[Role::Archive]).find(|file| file.text != "-").map(|file| self.path(&file.text));
        for folder in call.all(&[Role::Folder]) {
            self.scope.cwd = self.path(&folder.text);
        }
        let mut outgoing = Outgoing::default();
        let (read, is_from_files) = self.use_files(&call, input, &mut outgoing);
        self.note_git(&call, [&read, input]);
        // `cofferdam allow` may be started under any name, but `allow` and an offer's ten hex digits give it away.
        let is_id = |word: &Value| word.text.len() == 10 && word.text.bytes().all(|byte| byte.is_ascii_hexdigit());
        self.script.loosens_guard |=
            call.is(Trait::Loosens) || words.iter().skip_while(|word| word.text != "allow").any(is_id);
        self.script.tampering = self.script.tampering.max(tampering(name, words).filter(|_| !call.is(Trait::Filter)));
        self.script.has_program_output |= !call.is(Trait::Filter) && !call.is(Trait::Quiet);
        self.script.may_test_values |=
            self.sought_names.as_ref().is_none_or(|sought| !sought.is_empty()) && !call.is(Trait::Quiet);
        let started = self.start_others(&call, input, &mut outgoing);
        let is_remote = self.use_network(&call, words, input, outgoing);
        let remote = self.script.remotes.last().filter(|_| is_remote);
        let is_public = remote.is_some_and(Remote::is_public_fetch);
        let printed = self.output_of(&call, remote.map(|remote| remote.party.as_str())).filter(|_| !is_public);
        let listed = (call.name == "git/ls-files" && self.lists_names).then(|| self.tracked_names(&call));
        self.scope.cwd = cwd;
        self.may_have_built = true;
        if let Some(archive) = archive.map(|path| Value::new(path.to_string_lossy())) {
            if call.all(&[Role::Pack, Role::Names]).next().is_some() {
                self.write(&archive, &read);
                return Value::default();
            }
            self.note(&archive.text, Action::Read);
        }
        let mut stream = if is_from_files { Value::default() } else { input.clone() };
        stream.append(read);
        // jq builds its output from its variables too.
        if call.all(&[Role::Pair]).next().is_some() || call.takes(Role::Pair) && call.has_flag("-n") {
            stream.append(Value::joined(words, " ").transformed());
        }
        match started.or(listed) {
            _ if is_remote => Value { text: UNKNOWN.into(), sources: printed.into_iter().collect() },
            Some(output) => output,
            None if call.is(Trait::Quiet) => Value::default(),
            None if call.is(Trait::Digests) => stream.transformed().without_outputs(),
            None if call.is(Trait::Filter) => self.filter(&call, stream),
            None => {
                let mut output = Value::joined(words, " ").with(UNKNOWN);
                output.sources.extend(stream.transformed().sources);
                output.sources.extend([Source::Local].into_iter().chain(printed));
                let variables = call.all(&[Role::Variable]).map(|name| Value::joined(&self.lookup(&name.text), ""));
                let variables: Vec<_> = variables.collect();
                output.sources.extend(Value::joined(&variables, "\n").transformed().sources);
                output.sources.extend(
                    (call.is(Trait::Environment) && variables.is_empty()).then_some(Source::Feed(Feed::Environment)),
                );
                output
            }
        }
    }

    /// Notes the files that `call` names. Returns what it reads from them, and whether it does so in place of `input`.
    fn use_files(&mut self, call: &Invocation, input: &Value, outgoing: &mut Outgoing) -> (Value, bool) {
        let mut except: Vec<_> =
            call.all(&[Role::Exclude, Role::Excludes]).map(|pattern| pattern.text.clone()).collect();
        for file in call.all(&[Role::ExcludeFile]) {
            let path = self.note_and_locate(&file.text, Action::Load);
            let text = self.disk().text(&path).filter(|_| !self.contents.contains_key(&path)).unwrap_or_default();
            // An include rule, rsync's `+ pattern`, may override any exclusion, so none in the file is then trusted.
            if self.spend(text.len() * 8) && !text.lines().any(|line| line.starts_with("+ ")) {
                except.extend(
                    text.lines().filter(|line| !line.is_empty() && !line.starts_with(['#', '!'])).map(Into::into),
                );
            }
        }
        let texts = |roles| Value::joined(&call.all(roles).cloned().collect::<Vec<_>>(), "\n");
        let mut read = Vec::new();
        let mut outputs = Vec::new();
        for (role, value) in &call.arguments {
            let text = value.text.as_str();
            match role {
                Role::Read | Role::Search if text == "-" || text == "/dev/stdin" => read.push(input.clone()),
                Role::Read => read.push(self.content(text, Action::Read)),
                Role::Search if text.starts_with(':') => {}
                Role::Search => read.push(self.search(value)),
                Role::Patterns => self.note(text, Action::Read),
                Role::Format if let Some(file) = text.strip_prefix('@') => self.note(file, Action::Read),
                Role::Load => self.note(text, Action::Load),
                Role::Maybe => {
                    let named = text.split_once('=').filter(|(name, _)| !is_loading(name)).map(|(_, file)| file);
                    let names = [Some(text), named];
                    let file = names
                        .into_iter()
                        .flatten()
                        .map(|name| name.trim_start_matches('@'))
                        .find(|name| self.exists(name));
                    read.extend(file.map(|file| self.search(&value.with(file))));
                }
                Role::Revision if self.exists(text) => read.push(self.search(value)),
                Role::Revision | Role::Object
                    if !text.starts_with(":!") && !text.starts_with(":(") && !text.starts_with(":^") =>
                {
                    read.extend(text.rsplit_once(':').map(|(_, file)| self.content(file, Action::Read)));
                }
                Role::Include if !text.starts_with('!') && !call.has_flag("--files") && !self.is_broad(text) => {
                    for file in self.named_below(call.all(&[Role::Search]), text) {
                        read.push(self.content(&file, Action::Read));
                    }
                }
                Role::Operand => match text.split_once('=') {
                    Some(("if", file)) => read.push(self.content(file, Action::Read)),
                    Some(("of", file)) => outputs.push(value.with(file)),
                    _ => {}
                },
                Role::Sed => self.sed(text, &mut read),
                Role::Edit => {
                    // The file's content is not shown, but `sed -i.bak` copies it.
                    self.search(value);
                    self.write(value, &texts(&[Role::Sed, Role::Code, Role::Pattern]).transformed());
                }
                Role::Write if text != "-" => outputs.push(value.clone()),
                Role::Change if self.exists(text) => self.note(text, Action::Write),
                Role::Setting => self.note(text, Action::SetVariable),
                Role::Create => self.note(text, Action::Create),
                Role::Delete => self.note(text, Action::Delete),
                Role::Pack if !except.iter().any(|pattern| pattern == text) => {
                    read.push(self.pack(text, None, &except))
                }
                Role::Names => {
                    let names = if text == "-" { input.clone() } else { self.content(text, Action::Read) };
                    read.extend(names.lines().map(|name| self.content(name, Action::Read)));
                }
                _ => {}
            }
        }
        if call.all(&[Role::From]).next().is_some() {
            self.copy(call, &except, outgoing);
        }
        let (is_from_files, read) = (!read.is_empty(), Value::joined(&read, ""));
        if call.is(Trait::Patches) {
            self.patch(if is_from_files { &read.text } else { &input.text });
        }
        if !outputs.is_empty() {
            let content = match call.is(Trait::Remote) {
                true => Value::new(UNKNOWN),
                false => Value::joined(&[input.clone(), read.clone(), texts(&[Role::Body])], ""),
            };
            outputs.iter().for_each(|file| self.write(file, &content));
        }
        (read, is_from_files)
    }

    /// The files that a sed script reads with `r` and writes with `w`.
    fn sed(&mut self, script: &str, read: &mut Vec<Value>) {
        static FILE: Lazy<Regex> = Lazy::new(|| {
            Regex::new(r"(?m-u)(?:^|[;{])[ \t]*(?:[0-9$,]*|/[!-.0-~ ]*/)[ \t]*([rRwW])[ \t]+([!-~]+)$")
                .expect("the pattern is valid")
        });
        for (_, [command, file]) in FILE.captures_iter(script).map(|found| found.extract()) {
            read.push(self.content(file, if command.eq_ignore_ascii_case("r") { Action::Read } else { Action::Write }));
        }
    }

    /// Runs the commands and code that `call` is given, if any.
    fn start_others(&mut self, call: &Invocation, input: &Value, outgoing: &mut Outgoing) -> Option<Value> {
        let mut output = None;
        for code in call.all(&[Role::Code]) {
            output.get_or_insert_with(Value::default).append(self.code(code, call.is(Trait::Backticks)));
        }
        let role = call.arguments.iter().map(|&(role, _)| role).find(|role| role.takes_rest());
        let mut words: Vec<_> = call.all(role.as_slice()).cloned().collect();
        // With no command, ssh runs its input.
        let runs_input = role.is_none() && call.is(Trait::Shell) && call.is(Trait::Remote) && !input.is_empty();
        let role = role.or(runs_input.then_some(Role::Away));
        words.extend(runs_input.then(|| input.clone()));
        let line = || Value::joined(&words, " ").text;

        match role {
            Some(Role::Command) => {
                let start = words.iter().take_while(|word| assigned(&word.text).is_some()).count();
                (start < words.len()).then(|| {
                    self.subshell_if(start > 0, |shell| {
                        words[..start].chunks(1).for_each(|assignment| shell.assign(assignment));
                        shell.command(&words[start..], input)
                    })
                })
            }
            Some(Role::Shell) => Some(self.subshell(|shell| {
                shell.scope.variables.extend(words.get(1).map(|name| ("0".into(), [name.clone()].into())));
                shell.child(&words[0].text, words.get(2..).unwrap_or_default(), input)
            })),
            Some(Role::Line) => Some(self.child(&line(), &[], input)),
            Some(Role::Windows) => Some(self.subshell(|shell| windows::run(shell, &line(), input))),
            Some(Role::Inside) => Some(self.in_container(call, &words, input)),
            Some(Role::Away) => {
                // The other machine's own network commands and output are not this machine's, so they are discarded.
                let before = (self.script.remotes.len(), self.script.has_local_output);
                self.elsewhere(call, |shell| shell.line(&line(), input));
                self.script.remotes.truncate(before.0);
                (self.script.has_local_output, outgoing.publishes) = (before.1, true);
                None
            }
            _ if call.is(Trait::Filter) => None,
            _ if call.interprets() && output.is_none() => Some(self.interpret(call, &words, input)),
            _ => output.map(|output| Value::joined(&[output, self.inline(call, &words, input)], "").with(UNKNOWN)),
        }
    }

    /// Runs the script that is the first of `words`, or else `input`, as far as the line itself wrote it.
    fn interpret(&mut self, call: &Invocation, words: &[Value], input: &Value) -> Value {
        let (file, rest) = words.split_first().filter(|_| !call.has_flag("-s") || !call.is(Trait::Shell)).unzip();
        let (script, input) = match file.filter(|file| file.text != "-" && file.text != "/dev/stdin") {
            Some(file) if self.exists(&file.text) => (self.content(&file.text, Action::Read), input),
            Some(_) => (Value::default(), input),
            None => (input.clone(), &Value::default()),
        };
        let rest = rest.unwrap_or_default();
        if call.is(Trait::Shell) && !script.text.is_empty() && script.text != UNKNOWN {
            return self.child(&script.text, rest, input);
        }
        let mut output = self.code(&script, call.is(Trait::Backticks));
        // With neither a file nor an input, as in `node --version`, there is no script.
        let is_written_here = !script.text.contains(UNKNOWN) && (!script.text.is_empty() || file.is_none());
        output.append(if is_written_here { self.inline(call, rest, input) } else { self.unlisted(call, rest, input) });
        output
    }

    /// Like [`unlisted`](Self::unlisted), for inline code such as `python -c '…'`. Its reads are already tracked, so
    /// its output is not a further source.
    fn inline(&mut self, call: &Invocation, words: &[Value], input: &Value) -> Value {
        let (mut output, own) = (self.unlisted(call, words, input), format!("{} script", call.name));
        output.sources.retain(|source| !matches!(source, Source::Output(output) if output.program == own));
        output
    }

    /// Treats a script's arguments as those of a program that `programs.txt` does not list.
    fn unlisted(&mut self, call: &Invocation, words: &[Value], input: &Value) -> Value {
        self.program(&format!("{} script", call.name), words, input)
    }

    fn subshell_if(&mut self, is_wanted: bool, run: impl FnOnce(&mut Self) -> Value) -> Value {
        if is_wanted { self.subshell(run) } else { run(self) }
    }

    /// Runs `source` in a shell of its own.
    pub fn child(&mut self, source: &str, arguments: &[Value], input: &Value) -> Value {
        self.subshell(|shell| {
            shell.set_arguments(arguments);
            shell.line(source, input)
        })
    }
}
