//! `ls`, `find` and `xargs`: how names that the line never spells get to a program.

use super::Action;
use super::disk::walk;
use super::glob::{self, UNWALKED};
use super::programs::Invocation;
use super::roles::Role;
use super::state::{STEP, Shell};
use super::value::{Source, UNKNOWN, Value};
use regex::Regex;

/// The part of a `find` expression that decides which paths come out.
#[derive(Default)]
struct Search<'a> {
    names: Vec<&'a str>,
    paths: Vec<&'a str>,
    /// A regular expression that is found in the path.
    regex: Option<Regex>,
    /// Names and paths that are negated or pruned.
    unwanted: Vec<&'a str>,
    wants_folders: Option<bool>,
    skips_links: bool,
    depth: Option<usize>,
    /// Whether the expression also has tests that are not modelled, such as `-mtime` or `-size`.
    has_other_tests: bool,
}

impl Shell {
    /// Whether `search` looks for particular names, rather than for whatever is there.
    fn is_aimed(&self, search: &Search) -> bool {
        search.regex.is_some() || search.names.iter().chain(&search.paths).any(|pattern| !self.is_broad(pattern))
    }

    fn is_listed(&self) -> bool {
        self.is_captured || self.lists_names
    }

    pub fn ls(&mut self, words: &[Value]) -> Value {
        let (flags, operands): (Vec<_>, Vec<_>) = words.iter().partition(|word| word.text.starts_with('-'));
        let has =
            |letters: &[char]| flags.iter().any(|flag| !flag.text.starts_with("--") && flag.text.contains(letters));
        let mut output = Value::joined(words, "").with("");
        output.sources.insert(Source::Local);
        if !self.is_listed() || has(&['l']) {
            return output.with(UNKNOWN);
        }
        let here = Value::new(".");
        for operand in if operands.is_empty() { vec![&here] } else { operands } {
            let path = self.path(&operand.text);
            let mut names = vec![operand.text.clone()];
            if self.disk().is_folder(&path) && !has(&['d']) {
                names = glob::names(self.disk(), &path);
                names.retain(|name| has(&['a', 'A']) || !name.starts_with('.'));
                output.sources.insert(Source::Swept);
            }
            if self.spend(names.len() * STEP) {
                output.text.extend(names.iter().flat_map(|name| [name, "\n"]));
            }
        }
        output
    }

    pub fn find(&mut self, words: &[Value]) -> Value {
        let follows_links = words.iter().any(|word| word.text == "-L");
        let words = &words[words.iter().take_while(|word| ["-L", "-H", "-P", "-E"].contains(&&*word.text)).count()..];
        let (roots, mut rest) =
            words.split_at(words.iter().take_while(|word| !word.text.starts_with(['-', '(', '!'])).count());
        let (mut search, mut commands, mut deletes) = (Search::default(), Vec::new(), false);
        // How many parentheses were open at the `!` that is in force.
        let (mut open, mut negated) = (0, None);
        while let Some(word) = rest.split_off_first() {
            let mut value = || rest.split_off_first().map_or("", |value| value.text.as_str());
            match word.text.as_str() {
                "!" | "-not" => {
                    negated = Some(open);
                    continue;
                }
                "(" => open += 1,
                ")" => open -= 1,
                "-name" | "-iname" | "-path" | "-ipath" | "-wholename" if negated.is_some() => {
                    search.unwanted.push(value())
                }
                "-name" | "-iname" => search.names.push(value()),
                "-path" | "-ipath" | "-wholename" => search.paths.push(value()),
                "-type" => {
                    let kind = value();
                    search.wants_folders = Some((kind == "d") != negated.is_some());
                    search.skips_links = kind == "f" && negated.is_none() && !follows_links;
                }
                "-regex" | "-iregex" if negated.is_none() => {
                    search.regex = self.regex(&format!("^(?:{})$", value()), true);
                    search.has_other_tests |= search.regex.is_none();
                }
                "-maxdepth" => search.depth = value().parse().ok(),
                "-prune" if rest.first().is_some_and(|next| next.text.starts_with("-o")) => {
                    search.unwanted.extend(search.names.drain(..).chain(search.paths.drain(..)));
                    search.wants_folders = None;
                }
                "-delete" => deletes = true,
                "-exec" | "-execdir" | "-ok" | "-okdir" => {
                    let length = rest.iter().take_while(|word| word.text != ";" && word.text != "+").count();
                    commands.extend(rest.split_off(..length));
                }
                "-o" | "-or" | "-a" | "-and" | "-print" | "-print0" | "-prune" | "-mindepth" | "-depth" | "-xdev" => {}
                other => search.has_other_tests |= other.starts_with('-'),
            }
            negated = negated.filter(|&at| open > at);
        }
        let mut found = Value::from_source("", Source::Local);
        if !self.is_listed() && commands.is_empty() && !deletes {
            return found.with(UNKNOWN);
        }
        found.sources.extend((!self.is_aimed(&search)).then_some(Source::Walked));
        let mut paths = self.paths_found(roots.iter(), &search);
        if deletes {
            for path in &paths {
                self.note(path, Action::Delete);
            }
        }
        if paths.is_empty() {
            paths.push(UNKNOWN.into());
        }
        found.text = paths.join("\n") + "\n";
        let outputs: Vec<_> = commands.iter().map(|command| self.for_each(command, "{}", &found)).collect();
        if commands.is_empty() { found } else { Value::joined(&outputs, "") }
    }

    /// Runs `fd` as the `find` that does the same.
    pub fn fd(&mut self, words: &[Value]) -> Value {
        let runs = |word: &Value| ["-x", "-X", "--exec", "--exec-batch"].contains(&&*word.text);
        let (words, command) = words.split_at(words.iter().take_while(|word| !runs(word)).count());
        let call = Invocation::new("fd", words);
        let mut find: Vec<_> = call.all(&[Role::Search]).cloned().collect();
        let mut add = |words: &[&str]| find.extend(words.iter().copied().map(Value::new));
        for pattern in call.all(&[Role::Pattern]).map(|pattern| pattern.text.as_str()).filter(|pattern| *pattern != ".")
        {
            let name = pattern.strip_prefix('^').map_or_else(|| format!("[^/]*(?:{pattern})"), str::to_owned);
            if call.has_flag("-g") || call.has_flag("--glob") {
                add(&["-name", pattern])
            } else {
                add(&["-regex", &format!(".*/{name}[^/]*")])
            }
        }
        call.all(&[Role::Include]).for_each(|extension| add(&["-name", &format!("*.{}", extension.text)]));
        let shows_hidden = ["-H", "--hidden", "-u"].iter().any(|flag| call.has_flag(flag));
        add(if shows_hidden { &["-print"] } else { &["!", "-name", ".*"] });
        if let [_, command @ ..] = command {
            add(&["-exec"]);
            find.extend_from_slice(command);
            find.extend(command.iter().all(|word| !word.text.contains("{}")).then(|| Value::new("{}")));
        }
        self.find(&find)
    }

    /// The files below `roots` whose name matches `pattern`.
    pub fn named_below<'v>(&mut self, roots: impl Iterator<Item = &'v Value>, pattern: &str) -> Vec<String> {
        let names = vec![pattern.rsplit('/').next().unwrap_or(pattern)];
        self.paths_found(roots, &Search { names, wants_folders: Some(false), ..Search::default() })
    }

    fn paths_found<'v>(&mut self, roots: impl Iterator<Item = &'v Value>, search: &Search) -> Vec<String> {
        let mut found = Vec::new();
        let size = search.names.iter().chain(&search.paths).chain(&search.unwanted).map(|pattern| pattern.len());
        if search.has_other_tests && !self.is_aimed(search) || !self.spend(STEP * size.sum::<usize>()) {
            return found;
        }
        let [names, paths, unwanted] =
            [&search.names, &search.paths, &search.unwanted].map(|all| glob::matcher(all, true));
        let roots: Vec<_> = roots.map(|root| root.text.as_str()).collect();
        let disk = self.surroundings.disk.clone();
        for root in if roots.is_empty() { vec!["."] } else { roots } {
            let folder = self.path(root);
            let mut visit = |path: String, is_folder: bool| {
                let name = path.rsplit('/').next().unwrap_or_default();
                let is_unwanted = unwanted.is_match(name) || unwanted.is_match(&path);
                let is_found = (names.is_empty() || names.is_match(name))
                    && (paths.is_empty() || paths.is_match(&path))
                    && search.regex.as_ref().is_none_or(|regex| regex.is_match(&path))
                    && search.wants_folders.is_none_or(|wants_folders| wants_folders == is_folder);
                if is_found && !is_unwanted {
                    found.push(path);
                }
                !is_unwanted
            };
            if !disk.is_folder(&folder) {
                visit(root.to_owned(), false);
            }
            let is_whole = walk(&*disk, &folder, |path, is_folder| {
                self.spend(STEP / 4)
                    && !UNWALKED.iter().any(|name| path.ends_with(name) && !search.names.contains(name))
                    && visit(format!("{}/{}", root.trim_end_matches('/'), path.display()), is_folder)
                    && search.depth.is_none_or(|depth| path.iter().count() < depth)
            });
            // If the folder is missing or too large to walk, assume that it holds the names that are searched for.
            if (!is_whole || disk.stat(&folder).is_none()) && search.wants_folders != Some(true) {
                found.extend(search.names.iter().map(|name| format!("{root}/{}", name.trim_end_matches('*'))));
            }
        }
        found.retain(|path| !(search.skips_links && disk.link(&self.path(path)).is_some()));
        found
    }

    pub fn xargs(&mut self, mut words: &[Value], input: &Value) -> Value {
        let mut names = input.clone();
        let mut marker = words.iter().any(|word| word.text.contains("{}")).then_some("{}");
        while let Some(option) = words.first().map(|word| word.text.as_str()).filter(|word| word.starts_with('-')) {
            let takes_value =
                ["-I", "-J", "-a", "-n", "-P", "-L", "-d", "-s", "-E", "-j", "--arg-file"].contains(&option);
            let value = if takes_value { words.get(1).map(|value| value.text.as_str()) } else { option.get(2..) };
            words = words.get(1 + usize::from(takes_value)..).unwrap_or_default();
            match (option.get(..2), option.strip_prefix("--arg-file")) {
                (Some("-I" | "-J"), _) => marker = value.filter(|marker| !marker.is_empty()),
                (Some("-a"), _) | (_, Some("")) => names = self.content(value.unwrap_or_default(), Action::Read),
                (_, Some(file)) => names = self.content(file.trim_start_matches('='), Action::Read),
                _ => {}
            }
        }
        if let Some(at) = words.iter().position(|word| word.text == ":::") {
            (words, names) = (&words[..at], Value::joined(&words[at + 1..], "\n"));
        }
        if names.text.is_empty() {
            names.text = UNKNOWN.into();
        }
        match marker {
            _ if words.is_empty() => names,
            Some(marker) => self.for_each(words, marker, &names),
            None => {
                let added = names
                    .lines()
                    .flat_map(str::split_whitespace)
                    .map(|name| names.with(name.trim_matches(['"', '\''])));
                let words: Vec<_> = words.iter().cloned().chain(added).take_while(|word| self.afford(word)).collect();
                self.command(&words, &Value::default())
            }
        }
    }

    /// Runs `command` for each line of `names`, which takes the place of `marker`.
    fn for_each(&mut self, command: &[Value], marker: &str, names: &Value) -> Value {
        let mut output = Value::default();
        let marks: usize = command.iter().map(|word| word.text.matches(marker).count()).sum();
        for name in names.lines() {
            if !self.spend(marks.saturating_mul(name.len() + STEP * names.sources.len()) + STEP) {
                break;
            }
            let fill = |word: &Value| match word.text.contains(marker) {
                true => Value::joined(&[word.with(word.text.replace(marker, name)), names.with("")], ""),
                false => word.clone(),
            };
            output.append(self.command(&command.iter().map(fill).collect::<Vec<_>>(), &Value::default()));
        }
        output
    }
}
