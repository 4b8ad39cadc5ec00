//! Steps through the statements as a shell would, without running anything. Each step returns what it prints.

use super::Action;
use super::commands::is_bare;
use super::state::{STEP, Shell};
use super::syntax::{Join, Kind, List, Part, Redirect, Stage, Word};
use super::value::{Source, UNKNOWN, Value};
use std::rc::Rc;

/// Programs that take file names from a pipe. Only for these is a listing worked out.
const TAKE_NAMES: &str = "xargs parallel read while mapfile readarray tar cpio zip rsync sh bash";

impl Shell {
    pub fn captured(&mut self, list: &List, input: &Value) -> Value {
        let was_captured = std::mem::replace(&mut self.is_captured, true);
        let output = self.subshell(|shell| shell.list(list, input));
        self.is_captured = was_captured;
        output
    }

    /// Runs a process substitution, and returns the name of its pipe.
    pub fn process(&mut self, list: &List, is_written: bool) -> Value {
        let input = if is_written { self.written.clone() } else { Value::default() };
        let output = self.captured(list, &input);
        let pipe = format!("/dev/fd/{}", 63 + self.contents.len());
        self.contents.insert(pipe.clone().into(), output);
        Value::new(pipe)
    }

    pub fn list(&mut self, list: &List, input: &Value) -> Value {
        self.nested(|shell| {
            let mut output = Value::default();
            let outer = shell.missing.clone();
            let (mut block, mut otherwise) = (outer.clone(), None);
            for pipeline in list.stages.chunk_by(|_, (join, _)| *join == Join::Pipe) {
                let join = pipeline[0].0;
                shell.missing = match (join, shell.tested.take()) {
                    (Join::And, Some((path, false))) | (Join::Or, Some((path, true))) => Some(path),
                    (Join::And, _) => shell.missing.take(),
                    (_, tested) => {
                        match (join, tested) {
                            (Join::Then, Some((path, false))) => block = Some(path),
                            (Join::Then, Some((path, true))) => otherwise = Some(path),
                            (Join::Else, _) => block = otherwise.take().or_else(|| outer.clone()),
                            _ => {}
                        }
                        block.clone()
                    }
                };
                output.append(shell.pipeline(pipeline, input));
            }
            shell.missing = outer;
            output
        })
    }

    fn pipeline(&mut self, stages: &[(Join, Stage)], input: &Value) -> Value {
        let takes_names = |(_, stage): &(Join, Stage)| match &stage.kind {
            Kind::Simple(words) => {
                words.iter().take(2).any(|word| TAKE_NAMES.split(' ').any(|name| is_bare(word, name)))
            }
            _ => true,
        };
        let taker = stages.iter().skip(1).rposition(takes_names);
        let (harmless, sought) = self.names_only(stages).unwrap_or_default();
        let (outer, mut piped) = (self.lists_names, None);
        for (index, (_, stage)) in stages.iter().enumerate() {
            self.lists_names = outer || taker.is_some_and(|taker| index <= taker);
            self.sought_names = (index < harmless).then(|| sought.clone());
            let run = |shell: &mut Self| shell.stage(stage, piped.as_ref().unwrap_or(input));
            piped = Some(if index + 1 < stages.len() { self.subshell(run) } else { run(self) });
        }
        (self.lists_names, self.sought_names) = (outer, None);
        piped.unwrap_or_default()
    }

    fn stage(&mut self, stage: &Stage, input: &Value) -> Value {
        if !self.spend(STEP + input.weight()) {
            return Value::default();
        }
        let only_counts =
            matches!(&stage.kind, Kind::Simple(words) if words.first().is_some_and(|word| is_bare(word, "wc")));
        let outer_file = self.input_file.take();
        let mut redirected: Option<Value> = None;
        let mut targets = Vec::new();
        for redirect in &stage.redirects {
            match redirect {
                Redirect::Text(text) => {
                    let text = self.unsplit(text.get().map_or(&[], Vec::as_slice));
                    redirected.get_or_insert_default().append(Value::joined(&text, "\n"))
                }
                Redirect::From(word) => {
                    for file in self.fields(word) {
                        let content = self.content(&file.text, if only_counts { Action::Load } else { Action::Read });
                        let is_simple = matches!(stage.kind, Kind::Simple(_));
                        self.input_file =
                            Some(self.path(&file.text)).filter(|path| is_simple && !path.starts_with("/dev"));
                        redirected.get_or_insert_default().append(content);
                    }
                }
                // A pipe is opened once it is known what goes into it.
                Redirect::To(word) | Redirect::Append(word) | Redirect::Aside(word)
                    if matches!(word[..], [Part::Process { .. }]) => {}
                Redirect::To(word) | Redirect::Append(word) => {
                    for file in self.fields(word) {
                        targets.push((file, matches!(redirect, Redirect::To(_))));
                    }
                }
                Redirect::Aside(word) => self.fields(word).iter().for_each(|file| self.write(file, &Value::default())),
            }
        }
        let cwd = (!targets.is_empty()).then(|| self.scope.cwd.clone());
        let output = self.compound(&stage.kind, redirected.as_ref().unwrap_or(input));
        self.input_file = outer_file;
        for redirect in &stage.redirects {
            if let Redirect::To(word) | Redirect::Append(word) | Redirect::Aside(word) = redirect
                && let [Part::Process { list, .. }] = &word[..]
            {
                self.list(list, &output);
            }
        }
        let Some(cwd) = cwd else { return output };
        // The files were opened before the stage could change folder.
        let after = std::mem::replace(&mut self.scope.cwd, cwd);
        for (file, replaces) in &targets {
            if *replaces && !self.in_branch {
                self.contents.insert(self.path(&file.text), Value::default());
            }
            self.write(file, &output);
        }
        self.scope.cwd = after;
        if targets.iter().any(|(file, _)| file.text == "/dev/stdout") { output } else { Value::default() }
    }

    fn compound(&mut self, kind: &Kind, input: &Value) -> Value {
        match kind {
            Kind::Simple(words) => self.simple(words, input),
            Kind::Group(list) => self.list(list, input),
            Kind::Subshell(list) => self.subshell(|shell| shell.list(list, input)),
            Kind::Branches(list) => {
                let was_in_branch = std::mem::replace(&mut self.in_branch, true);
                let output = self.list(list, input);
                self.in_branch = was_in_branch;
                output
            }
            Kind::For { name, values, body } => {
                let listed = values.iter().flat_map(|word| self.fields(word)).collect();
                self.repeat(name, if values.is_empty() { self.lookup("@") } else { listed }, body, input)
            }
            Kind::While { condition, body } => {
                self.last_read = None;
                self.list(condition, input);
                match self.last_read.take() {
                    Some(name) => self.repeat(&name, self.lookup(&name), body, &input.with(UNKNOWN)),
                    None => self.list(body, input),
                }
            }
            Kind::Function { name, body } => {
                self.functions.insert(name.clone(), body.clone());
                // The body is checked now, since a persistent shell can call the function from a later line.
                self.subshell(|shell| shell.call(name, &[Value::new(UNKNOWN)], input).unwrap_or_default());
                Value::default()
            }
        }
    }

    fn repeat(&mut self, name: &str, mut values: Vec<Value>, body: &List, input: &Value) -> Value {
        if values.is_empty() {
            values.push(Value::from_source(UNKNOWN, Source::Local));
        }
        let mut output = Value::default();
        for value in values {
            self.scope.variables.insert(name.to_owned(), [value].into());
            output.append(self.list(body, input));
        }
        output
    }

    /// Calls the function `name`, if there is one. It is followed once, even if it calls itself.
    pub fn call(&mut self, name: &str, arguments: &[Value], input: &Value) -> Option<Value> {
        let body = self.functions.remove(name)?;
        let outer = self.lookup("@");
        self.set_arguments(arguments);
        let output = self.list(&body, input);
        self.set_arguments(&outer);
        self.functions.insert(name.to_owned(), body);
        Some(output)
    }

    pub fn set_arguments(&mut self, arguments: &[Value]) {
        self.spend(arguments.iter().map(Value::weight).sum());
        for index in 0..9 {
            self.scope
                .variables
                .insert((index + 1).to_string(), [arguments.get(index).cloned().unwrap_or_default()].into());
        }
        let all: Rc<[Value]> = if arguments.is_empty() { [Value::default()].into() } else { arguments.into() };
        self.scope.variables.extend([("@".into(), all.clone()), ("*".into(), all)]);
    }

    fn simple(&mut self, words: &[Word], input: &Value) -> Value {
        let is_any = |word: Option<&Word>, names: &str| {
            word.is_some_and(|word| names.split(' ').any(|name| is_bare(word, name)))
        };
        let is_assignment =
            |word: &Word| matches!(word.first(), Some(Part::Bare(text)) if super::builtins::assigned(text).is_some());
        let start = words.iter().take_while(|word| is_assignment(word)).count();
        let declares = is_any(words.get(start), "export declare local readonly typeset");
        let loads = declares || is_any(words.get(start), "env eval source .");
        if words.iter().any(|word| matches!(word[..], [Part::Process { is_written: true, .. }])) {
            self.written = input.clone();
        }
        let (mut assignments, mut arguments) = (Vec::new(), Vec::new());
        for (index, word) in words.iter().enumerate() {
            if (index < start || declares) && is_assignment(word) {
                let values = self.unsplit(word);
                // `A=1 B=$A` sets B from A, but in `A=1 echo $A` the old A is printed.
                if declares || start == words.len() { self.assign(&values) } else { assignments.push(values) }
            } else if index >= start {
                // `export $(cat .env)` loads the file as `source` does.
                let is_loaded = loads && (index == start + 1 || declares) && is_substitution(word);
                let was_loading = std::mem::replace(&mut self.is_loading, is_loaded);
                arguments.extend(
                    self.fields(word)
                        .into_iter()
                        .map(|field| if is_loaded && field.text == UNKNOWN { field.with("_=") } else { field }),
                );
                self.is_loading = was_loading;
            }
        }
        match (&arguments[..], assignments.is_empty()) {
            ([], _) if words.is_empty() => input.clone(),
            ([_], _) if declares && words.len() > start + 1 => Value::default(),
            (_, true) => self.command(&arguments, input),
            (_, false) => self.subshell(|shell| {
                assignments.iter().for_each(|values| shell.assign(values));
                shell.command(&arguments, input)
            }),
        }
    }
}

fn is_substitution(word: &Word) -> bool {
    word.iter().all(|part| match part {
        Part::Quoted(text) => text.is_empty(),
        part => matches!(part, Part::Output { .. } | Part::Process { is_written: false, .. }),
    })
}
