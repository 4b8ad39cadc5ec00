//! Expands a word: variables, substitutions, `~`, braces, splitting and globs.

use super::state::{MAX_ALTERNATIVES, STEP, Shell};
use super::syntax::{Part, Word};
use super::value::{Source, UNKNOWN, Value};
use super::{Feed, glob};

/// Marks where an unquoted expansion is split.
const SPLIT: &str = "\0";
const SPECIAL: &str = "*?[]{},";
/// `${name%pattern}` and its like try every cut, so they are worked out only for values the size of a path.
const MAX_TRIMMED: usize = 1024;

impl Shell {
    /// The arguments that `word` becomes.
    pub fn fields(&mut self, word: &[Part]) -> Vec<Value> {
        if let [Part::Bare(text)] = word
            && !text.contains(['*', '?', '[', '{', '~'])
        {
            self.spend(text.len());
            return vec![Value::new(text)];
        }
        let has_quotes = word.iter().any(|part| matches!(part, Part::Quoted(_)));
        let mut pending = self.patterns(word, true);
        pending.reverse();
        let mut fields = Vec::new();
        while let Some(value) = pending.pop() {
            if let Some(items) = glob::braces(&value.text) {
                let items: Vec<_> = items.map(|item| value.with(item)).take_while(|item| self.afford(item)).collect();
                pending.extend(items.into_iter().rev());
                continue;
            }
            for pattern in value.text.split(SPLIT).filter(|pattern| has_quotes || !pattern.is_empty()) {
                if !self.spend(pattern.len() + STEP * value.sources.len()) {
                    return Vec::new();
                }
                let matches = self.matches(pattern);
                if matches.is_empty() {
                    fields.push(value.with(glob::literal(pattern)));
                    continue;
                }
                let mut matched = value.with("");
                matched.sources.extend(self.is_broad(pattern).then_some(Source::Swept));
                fields.extend(matches.into_iter().map(|path| matched.with(path)).take_while(|path| self.afford(path)));
            }
        }
        fields
    }

    /// What `word` may be where it is neither split nor globbed: more than one value if a variable has several.
    pub fn unsplit(&mut self, word: &[Part]) -> Vec<Value> {
        self.patterns(word, false)
            .into_iter()
            .map(|value| Value { text: glob::literal(&value.text), ..value })
            .collect()
    }

    /// The paths that the glob `pattern` matches.
    pub fn matches(&mut self, pattern: &str) -> Vec<String> {
        if !glob::has_wildcard(pattern) || pattern.contains("://") || !self.spend(16 * STEP + STEP * pattern.len()) {
            return Vec::new();
        }
        let (cwd, disk) = (self.scope.cwd.clone(), self.surroundings.disk.clone());
        glob::expand(&*disk, pattern, &cwd, self.scope.globs_hidden, &mut |entries| self.spend(entries * STEP))
    }

    fn patterns(&mut self, word: &[Part], splits: bool) -> Vec<Value> {
        let mut patterns = vec![Value::default()];
        for (index, part) in word.iter().enumerate() {
            if !self.spend(1) {
                return Vec::new();
            }
            let (values, is_quoted) = match part {
                Part::Bare(text) => {
                    let text = if index == 0 { self.with_home(text) } else { text.clone() };
                    self.spend(text.len() * patterns.len());
                    patterns.iter_mut().for_each(|pattern| pattern.text.push_str(&text));
                    continue;
                }
                Part::Quoted(text) => (vec![Value::new(text)], true),
                Part::Variable { name, operator, operand, is_quoted } => {
                    (self.variable(name, operator, operand), *is_quoted)
                }
                Part::Output { list, is_quoted } => {
                    let mut output = self.captured(list, &Value::default());
                    output.text.truncate(output.text.trim_end_matches('\n').len());
                    (vec![output], *is_quoted)
                }
                Part::Process { list, is_written } => (vec![self.process(list, *is_written)], true),
                Part::Arithmetic(inner) => (vec![Value::joined(&self.unsplit(inner), "").with(UNKNOWN)], true),
                Part::Array(words) => (words.iter().flat_map(|word| self.fields(word)).collect(), true),
            };
            let pieces = values.into_iter().map(|value| {
                let mut text = String::with_capacity(value.text.len());
                glob::escape(&mut text, &value.text, if is_quoted { SPECIAL } else { "{}," });
                Value {
                    text: if splits && !is_quoted { text.replace([' ', '\t', '\n'], SPLIT) } else { text },
                    ..value
                }
            });
            let pieces: Vec<_> = pieces.collect();
            patterns = self.combined(patterns, &pieces);
        }
        patterns
    }

    /// Each of `starts` followed by each of `ends`. Past [`MAX_ALTERNATIVES`] combinations, only enough pairs are made
    /// for every start and every end to appear.
    fn combined(&mut self, mut starts: Vec<Value>, ends: &[Value]) -> Vec<Value> {
        if let [end] = ends {
            let is_afforded = self.spend(end.weight().saturating_mul(starts.len()));
            starts.retain(|_| is_afforded);
            starts.iter_mut().for_each(|start| start.append(end.clone()));
            return starts;
        }
        let (m, n) = (starts.len(), ends.len());
        let pairs: Vec<_> = match m * n <= MAX_ALTERNATIVES {
            true => (0..m * n).map(|turn| (turn / n, turn % n)).collect(),
            false => (0..m.max(n)).map(|turn| (turn % m, turn % n)).collect(),
        };
        let joined =
            pairs.into_iter().map(|(start, end)| Value::joined(&[starts[start].clone(), ends[end].clone()], ""));
        joined.take_while(|value| self.afford(value)).collect()
    }

    /// `text` with a `~` at its start, or after its `=`, undone.
    fn with_home(&mut self, text: &str) -> String {
        let (before, path) = text.split_at(text.find("=~").map_or(0, |at| at + 1));
        let Some(rest) = path.strip_prefix('~') else { return text.to_owned() };
        let (user, rest) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let name = match user {
            "" => "HOME",
            "+" => "PWD",
            "-" => "OLDPWD",
            _ => return text.to_owned(),
        };
        let mut expanded = before.to_owned();
        glob::escape(&mut expanded, &Value::joined(&self.lookup(name), "").text, SPECIAL);
        expanded + rest
    }

    /// The values that the variable `name` may have.
    pub fn lookup(&self, name: &str) -> Vec<Value> {
        let folder = match name {
            _ if self.is_exhausted() => None,
            _ if let Some(values) = self.scope.variables.get(name) => return values.to_vec(),
            "HOME" | "USERPROFILE" => std::env::home_dir(),
            "PWD" => Some(self.scope.cwd.clone()),
            "OLDPWD" => self.scope.earlier.last().cloned(),
            "IFS" => return vec![Value::new(" ")],
            _ if !name.starts_with(|first: char| first.is_alphabetic() || first == '_') => {
                return vec![Value::new(UNKNOWN)];
            }
            _ => None,
        };
        vec![match folder {
            Some(folder) => Value::new(folder.to_string_lossy()),
            None => Value::from_source(format!("${{{name}}}"), Source::Feed(Feed::Variable(name.into()))),
        }]
    }

    fn variable(&mut self, name: &str, operator: &str, operand: &Word) -> Vec<Value> {
        let operand = Value::joined(&self.unsplit(operand), " ");
        let mut values = self.lookup(name);
        for value in &mut values {
            let is_known = !value.text.contains("${");
            match operator {
                "" | "?" | ":?" => {}
                "-" | ":-" | "=" | ":=" if is_known && !value.text.is_empty() => {}
                "-" | ":-" | "=" | ":=" if operand.text.is_empty() => {}
                "-" | ":-" | "=" | ":=" => *value = Value::joined(&[value.with(""), operand.clone()], ""),
                "+" | ":+" => *value = operand.clone(),
                "length" => *value = Value::new(UNKNOWN),
                "indirect" if is_known => *value = Value::joined(&self.lookup(&value.text), " "),
                "indirect" => *value = Value::from_source(UNKNOWN, Source::Feed(Feed::Environment)),
                _ if !is_known => {}
                _ if value.text.len() > MAX_TRIMMED || operand.text.len() > MAX_TRIMMED => *value = value.transformed(),
                _ if self.spend(8 * STEP + value.text.len() * (value.text.len() + operand.text.len())) => {
                    *value = edited(&value.text, operator, &operand.text)
                        .map_or_else(|| value.transformed(), |text| value.with(text));
                }
                _ => {}
            }
            if !self.afford(value) {
                return Vec::new();
            }
        }
        if operator.ends_with('=') {
            self.set(name, values.clone());
        }
        values
    }
}

/// What `${name<operator><operand>}` makes of `text`.
fn edited(text: &str, operator: &str, operand: &str) -> Option<String> {
    let mut cuts = (0..=text.len()).filter(|&cut| text.is_char_boundary(cut));
    Some(match operator {
        ",," => text.to_lowercase(),
        "^^" => text.to_uppercase(),
        "/" | "//" => {
            let (old, new) = operand.split_once('/').unwrap_or((operand, ""));
            text.replacen(old, new, if operator == "/" { 1 } else { usize::MAX })
        }
        ":" => {
            let (start, length) = operand.split_once(':').unwrap_or((operand, "1024"));
            text.chars().skip(start.parse().ok()?).take(length.parse().ok()?).collect()
        }
        _ => {
            let matcher = glob::matcher(&[operand], false);
            let trims_start = operator.starts_with('#');
            let fits = |&cut: &usize| matcher.is_match(if trims_start { &text[..cut] } else { &text[cut..] });
            let cut = if matches!(operator, "#" | "%%") { cuts.find(fits) } else { cuts.rfind(fits) };
            cut.map_or(text, |cut| if trims_start { &text[cut..] } else { &text[..cut] }).to_owned()
        }
    })
}
