//! Recognises pipelines that print only the names in a dotenv file, or count them, such as `cut -d= -f1 .env`.
//!
//! A pattern that could match inside a value would test a guess at it, so only known harmless forms count.

use super::state::Shell;
use super::syntax::{Join, Kind, Part, Redirect, Stage, Word};
use once_cell::sync::Lazy;
use regex::Regex;
use regex_syntax::hir::{Class, Hir, HirKind, Look};

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// `s/=.*/…/` and `s/^\([^=]*\)=.*/\1…/`, whose replacement repeats nothing after the `=`.
static SED: Lazy<Regex> = Lazy::new(|| {
    let scripts = ["/", r"\|", "#"].map(|bar| {
        let name = r"(\^?(\\?\()?\[(\^=|(A-Z|a-z|0-9|_)+)\][*+](\\?\))?)?";
        format!(r"s{bar}{name}(=|\\?\(=\\?\))\.[*+]\$?{bar}(\\1|[^&\\\n{bar}])*{bar}[gp]*")
    });
    pattern(&format!("^({})$", scripts.join("|")))
});
static AWK: Lazy<Regex> = Lazy::new(|| {
    pattern(r#"^\s*((!?/\^(#|\[[\^#A-Za-z0-9_-]+\])/|/=/|NF)\s*(&&\s*)?)*\{\s*print \$1( ?"[=*<>\w]*")?;?\s*\}\s*$"#)
});
/// A name in capitals with an underscore, which a value is not expected to hold.
static SNAKE_NAME: Lazy<Regex> = Lazy::new(|| pattern("^[A-Z]{2,}[A-Z0-9]*(_[A-Z0-9]+)+$"));
static ONE_WORD: Lazy<Regex> = Lazy::new(|| pattern("^[A-Za-z][A-Za-z0-9_]+$"));
/// The regular expressions that grep reads as Rust does. They differ on most escapes, and on what brackets may hold.
static PORTABLE: Lazy<Regex> = Lazy::new(|| {
    pattern(r"^([\w ^$#|)*+?-]|\(|\\[sw.]|\[\^?(A-Z|a-z|0-9|[_.#= ]|\[:(alnum|alpha|upper|space):\])+-?\])*$")
});

/// What one command does to the lines of a dotenv file.
#[derive(PartialEq)]
enum Step {
    /// Passes on whole lines, chosen by their names.
    Selects,
    /// Drops the values.
    Strips,
}

impl Shell {
    /// How many of the first `stages` together print no value, and the words that they look for anywhere in a line.
    pub fn names_only(&mut self, stages: &[(Join, Stage)]) -> Option<(usize, Vec<String>)> {
        let mut sought = Vec::new();
        for (index, (_, stage)) in stages.iter().enumerate() {
            let Kind::Simple(words) = &stage.kind else { return None };
            let [Part::Bare(program)] = &words.first()?[..] else { return None };
            let read: fn(&[&str], &mut Vec<String>) -> Option<Step> = match program.as_str() {
                "grep" => |words, sought| grep(words, false, sought),
                "egrep" => |words, sought| grep(words, true, sought),
                "cat" | "sort" => |words, _| are_files(words).then_some(Step::Selects),
                "head" | "tail" => |words, _| is_by_lines(words).then_some(Step::Selects),
                "cut" => |words, _| is_cut(words).then_some(Step::Strips),
                "sed" => |words, _| is_sed(words).then_some(Step::Strips),
                "awk" | "gawk" => |words, _| is_awk(words).then_some(Step::Strips),
                "wc" => |words, _| (words == ["-l"]).then_some(Step::Strips),
                _ => return None,
            };
            let has_effects = |word: &Word| word.iter().any(|part| !is_inert(part));
            let redirects_run = |redirect: &Redirect| match redirect {
                Redirect::From(word) | Redirect::To(word) | Redirect::Append(word) | Redirect::Aside(word) => {
                    has_effects(word)
                }
                Redirect::Text(_) => true,
            };
            if self.functions.contains_key(program)
                || words.iter().any(has_effects)
                || stage.redirects.iter().any(redirects_run)
            {
                return None;
            }
            let values: Vec<_> = words[1..].iter().flat_map(|word| self.fields(word)).collect();
            match read(&Vec::from_iter(values.iter().map(|value| value.text.as_str())), &mut sought)? {
                Step::Strips => return Some((index + 1, sought)),
                // Whole lines must not leave the pipe.
                _ if stage.redirects.iter().any(|it| matches!(it, Redirect::To(_) | Redirect::Append(_))) => break,
                Step::Selects => {}
            }
        }
        None
    }
}

/// Whether expanding `part` runs and sets nothing.
fn is_inert(part: &Part) -> bool {
    matches!(part, Part::Bare(_) | Part::Quoted(_) | Part::Variable { operator: "", .. })
}

/// Whether none of `words` can be an option. An unknown variable at the start of a word could be one.
fn are_files(words: &[&str]) -> bool {
    words.iter().all(|word| !word.starts_with('-') && (!word.starts_with('$') || word.contains('/')))
}

fn is_by_lines(words: &[&str]) -> bool {
    let is_count = |word: &str| word.trim_start_matches(['-', 'n']).parse::<u32>().is_ok();
    words.iter().all(|word| *word == "-n" || is_count(word) || are_files(&[word]))
}

fn is_cut(words: &[&str]) -> bool {
    let (mut rest, mut is_given) = (words, [false; 2]);
    loop {
        (rest, is_given) = match rest {
            ["-d=" | "--delimiter==", rest @ ..] | ["-d" | "--delimiter", "=", rest @ ..] => {
                (rest, [true, is_given[1]])
            }
            ["-f1" | "--fields=1", rest @ ..] | ["-f" | "--fields", "1", rest @ ..] => (rest, [is_given[0], true]),
            ["-s", rest @ ..] => (rest, is_given),
            [file, rest @ ..] if are_files(&[file]) => (rest, is_given),
            _ => return rest.is_empty() && is_given == [true; 2],
        };
    }
}

fn is_sed(words: &[&str]) -> bool {
    let options = words.iter().take_while(|word| ["-E", "-r", "-e", "-n", "-nE", "-En", "-ne"].contains(word)).count();
    let Some((script, files)) = words[options..].split_first() else { return false };
    // In the wrong dialect a group or a `+` is literal, so nothing matches and each line is printed whole.
    let is_extended = words[..options].iter().any(|word| word.contains(['E', 'r']));
    let search = script.split(|character| "/|#".contains(character)).nth(1).unwrap_or_default();
    let is_in_dialect = match is_extended {
        true => !search.contains('\\'),
        false => !search.replace(r"\(", "").replace(r"\)", "").contains(['(', ')', '+']),
    };
    // A class such as `[A-Z]` misses some names, and those lines are printed whole too, unless `-n` is given.
    let matches_every_name = !search.contains('[') || search.contains("[^=]");
    let is_quiet = words[..options].iter().any(|word| word.contains('n'));
    SED.is_match(script) && is_in_dialect && (matches_every_name || is_quiet) && are_files(files)
}

fn is_awk(words: &[&str]) -> bool {
    matches!(words, ["-F=", code, files @ ..] | ["-F", "=", code, files @ ..] if AWK.is_match(code) && are_files(files))
}

fn grep(words: &[&str], mut is_extended: bool, sought: &mut Vec<String>) -> Option<Step> {
    let (mut flags, mut patterns, mut operands) = (String::new(), Vec::new(), Vec::new());
    let mut words = words.iter().copied();
    while let Some(word) = words.next() {
        match word {
            "-e" => patterns.push(words.next()?),
            "--count" | "--quiet" => flags.push('c'),
            _ => match word.strip_prefix('-') {
                Some(letters) => flags.push_str(letters),
                None => operands.push(word),
            },
        }
    }
    if patterns.is_empty() && !operands.is_empty() {
        patterns.push(operands.remove(0));
    }
    is_extended |= flags.contains(['E', 'P']);
    let prints_match = flags.contains('o');
    let is_about_names = |pattern: &&str| {
        let pattern = if is_extended { (*pattern).to_owned() } else { extended(pattern) };
        let choices = if pattern.contains('(') { vec![&*pattern] } else { pattern.split('|').collect() };
        choices.into_iter().all(|choice| {
            let name = choice.strip_suffix('=').unwrap_or(choice);
            let is_word = ONE_WORD.is_match(name) && !flags.contains('i');
            sought.extend((is_word && !SNAKE_NAME.is_match(name)).then(|| name.to_owned()));
            is_word
                || ["", "=", ".", "^[^#]"].contains(&choice) && !prints_match
                || ends_with_name(choice, prints_match)
        })
    };
    let is_harmless = flags.chars().all(|flag| "cqlLoEPhHnsrvi".contains(flag))
        && are_files(&operands)
        && patterns.iter().all(is_about_names);
    is_harmless.then_some(if flags.contains(['c', 'q', 'l', 'L', 'o']) { Step::Strips } else { Step::Selects })
}

/// A basic regular expression as an extended one: there `(`, `|` and `+` are special only without a backslash.
fn extended(basic: &str) -> String {
    let (mut output, mut characters) = (String::new(), basic.chars());
    while let Some(character) = characters.next() {
        match (character, (character == '\\').then(|| characters.next()).flatten()) {
            (_, Some(special @ ('(' | ')' | '|' | '+' | '?' | '{' | '}'))) => output.push(special),
            ('(' | ')' | '|' | '+' | '?' | '{' | '}', _) => output.extend(['\\', character]),
            (_, escaped) => output.extend([character].into_iter().chain(escaped)),
        }
    }
    output
}

/// Whether `pattern` starts at the start of a line and stops at its first `=`, but for asking if the value is empty.
fn ends_with_name(pattern: &str, prints_match: bool) -> bool {
    let endings = if prints_match { &["="][..] } else { &["=", "=$", "=.", "=.+", "=.*", "=..*"] };
    let name = endings.iter().find_map(|ending| pattern.strip_suffix(ending)).unwrap_or(pattern);
    PORTABLE.is_match(name)
        && !["(?", "^+"].iter().any(|unclear| name.contains(unclear))
        && regex_syntax::parse(name)
            .is_ok_and(|name| name.properties().look_set_prefix().contains(Look::Start) && !may_match_equals(&name))
}

fn may_match_equals(pattern: &Hir) -> bool {
    match pattern.kind() {
        HirKind::Literal(literal) => literal.0.contains(&b'='),
        HirKind::Class(Class::Unicode(class)) => class.iter().any(|range| (range.start()..=range.end()).contains(&'=')),
        HirKind::Class(Class::Bytes(_)) => true,
        other => other.subs().iter().any(may_match_equals),
    }
}
