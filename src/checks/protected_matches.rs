//! Takes the matches from protected files out of a search's result, whether it is a list or text.
//!
//! This check is on a result. A match is known by the path beside it, so output without paths, as of `grep -h`, is left
//! to masking.

use super::support::{Gate, Outcome};
use crate::json::{Edit, Json, Text, object_span};
use crate::text::path::{Access, absolute};
use crate::tools::{Call, Plan, Trait};
use once_cell::sync::Lazy;
use regex::Regex;
use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;

/// The summary gives no count, which would help to guess at what the files hold.
const SUMMARY: &str = "[cofferdam left out the matches in protected files.]";
const PATH_KEYS: [&str; 6] = ["path", "file", "filename", "fileName", "file_path", "filePath"];
const MATCH_KEYS: [&str; 9] =
    ["line", "lines", "text", "content", "match", "matches", "text_matches", "preview", "snippet"];
/// A longer start of a line is not taken for a path.
const MAX_PATH: usize = 1024;

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

static SEARCH_COMMAND: Lazy<Regex> = Lazy::new(|| pattern(r"(?-u)grep\b|\b(rg|ag|ack|findstr|Select-String)\b"));
pub static COLOUR: Lazy<Regex> = Lazy::new(|| pattern(r"\x1b\[[0-9;]*[mK]"));
/// A match under a heading that names its file: `Line 3: `, `  3: `, `L3: `, or `3-` and `--` around it.
static NUMBERED: Lazy<Regex> = Lazy::new(|| pattern(r"^ *(Line |L)?[0-9]+[:-]|^--\r?$"));
static CONTEXT_NUMBER: Lazy<Regex> = Lazy::new(|| pattern("-[0-9]+-"));

/// Adds to `masked` what takes the matches from protected files out of the `result` of `call`.
pub fn check(plan: &Plan, call: &Call, gate: &Gate, result: &Json, masked: &mut Outcome) {
    if !may_hold_matches(plan, call) {
        return;
    }
    let mut bases = [plan.bases.clone(), plan.search_folders(call)].concat();
    bases.extend(plan.script.iter().map(|script| script.cwd.clone()));
    bases.dedup();
    let keeps_counts = plan.script.as_ref().is_some_and(|script| !script.may_test_values);
    let mut sifter = Sifter { gate, bases, keeps_counts, seen: HashMap::new(), cuts: Vec::new(), emptied: Vec::new() };
    sifter.value(result);
    sifter.emptied.sort_unstable();
    masked.cut(sifter.cuts, &sifter.emptied, SUMMARY);
}

fn may_hold_matches(plan: &Plan, call: &Call) -> bool {
    let mut runs_search = false;
    if plan.script.is_some() {
        call.args.each_string("", &mut |_, text| runs_search |= SEARCH_COMMAND.is_match(&text.value));
    }
    runs_search || plan.tool.is(Trait::Search) || plan.tool.is(Trait::LaterOutput)
}

/// What a name in a result turned out to be.
#[derive(Clone, Copy)]
struct Name {
    is_protected: bool,
    is_file: bool,
}

struct Sifter<'g> {
    gate: &'g Gate<'g>,
    bases: Vec<PathBuf>,
    /// Whether a line such as `.env:2` can only be a count of names, and not the answer to a guess at a value.
    keeps_counts: bool,
    seen: HashMap<String, Name>,
    cuts: Vec<Edit>,
    /// The strings of the items that are removed.
    emptied: Vec<usize>,
}

impl Sifter<'_> {
    fn value(&mut self, value: &Json) {
        match value {
            Json::Text(text) => self.text(text),
            Json::Map(entries) => entries.iter().for_each(|(_, value)| self.value(value)),
            Json::List(items) => {
                for item in items {
                    if self.is_protected_match(item) {
                        self.cuts.push(Edit::removal(&item.entries()[0].0));
                        item.each_string("", &mut |_, text| self.emptied.push(text.id));
                    } else if !is_match(item) {
                        self.value(item);
                    }
                }
            }
            Json::Null | Json::Scalar(_) => {}
        }
    }

    fn is_protected_match(&mut self, item: &Json) -> bool {
        is_match(item) && path_of(item).is_some_and(|path| self.name(path).is_protected)
    }

    fn text(&mut self, text: &Text) {
        let (ranges, with) = match Json::parse(&text.value) {
            Ok(inner @ (Json::List(_) | Json::Map(_))) => (self.items_in(&inner, &text.value), "{}"),
            _ if self.lines_in(&text.value).is_empty() => return,
            // The call above has noted which files match, so this second one also finds the context lines before a
            // match.
            _ => (self.lines_in(&text.value), ""),
        };
        self.cuts.extend(ranges.into_iter().map(|range| Edit { id: text.id, range, with: with.into() }));
    }

    /// Where the protected matches are in `source`, which is the JSON text around `value`.
    fn items_in(&mut self, value: &Json, source: &str) -> Vec<Range<usize>> {
        match value {
            _ if self.is_protected_match(value) => vec![object_span(source, value.entries()[0].0.id)],
            Json::List(items) => items.iter().flat_map(|item| self.items_in(item, source)).collect(),
            _ => value.entries().iter().flat_map(|(_, value)| self.items_in(value, source)).collect(),
        }
    }

    /// The lines of `text` that come from protected files.
    fn lines_in(&mut self, text: &str) -> Vec<Range<usize>> {
        let plain: Vec<_> = text.split_inclusive('\n').map(|line| (line.len(), COLOUR.replace_all(line, ""))).collect();
        let mut ranges = Vec::new();
        let (mut start, mut is_under_heading) = (0, false);
        for (index, (length, line)) in plain.iter().enumerate() {
            let line = line.trim_end_matches('\n');
            let heads_matches = || plain.get(index + 1).is_some_and(|(_, next)| NUMBERED.is_match(next.trim_end()));
            let is_numbered = NUMBERED.is_match(line);
            is_under_heading = if is_numbered { is_under_heading } else { heads_matches() && self.is_heading(line) };
            if is_under_heading || self.is_from_protected(line) {
                ranges.push(start..start + length);
            }
            start += length;
        }
        ranges
    }

    fn is_heading(&mut self, line: &str) -> bool {
        let line = line.trim_end().trim_end_matches(':');
        self.is_protected(line.strip_prefix("File: ").unwrap_or(line), true)
    }

    /// Whether `line` is `path:text`, `path-3-text`, `revision:path:text` or a line of `rg --json` for such a file.
    fn is_from_protected(&mut self, line: &str) -> bool {
        if line.starts_with(r#"{"type":""#) {
            return Json::parse(line).is_ok_and(|it| it.get("data").is_some_and(|data| self.is_protected_match(data)));
        }
        let line = &line[..line.floor_char_boundary(MAX_PATH)];
        let first = field(line);
        if self.keeps_counts && first.is_some_and(|(_, count)| count.trim_end().parse::<u32>().is_ok()) {
            return false;
        }
        if let Some((path, rest)) = first
            && self.name(path).is_file
        {
            return self.is_protected(path, NUMBERED.is_match(rest));
        }
        [Some(line), first.map(|(_revision, rest)| rest)].into_iter().flatten().any(|line| {
            field(line).is_some_and(|(path, rest)| self.is_protected(path, NUMBERED.is_match(rest)))
                || self.is_context(line)
        })
    }

    /// Whether `line` is context from a protected file, as in `.env-3-PORT=80`. A path may have dashes too, so each is
    /// tried.
    fn is_context(&mut self, line: &str) -> bool {
        const MAX_DASHES: usize = 16;
        CONTEXT_NUMBER.find_iter(line).take(MAX_DASHES).any(|number| self.is_protected(&line[..number.start()], true))
            || (line.match_indices('-').take(MAX_DASHES))
                .any(|(dash, _)| self.seen.get(&line[..dash]).is_some_and(|name| name.is_file && name.is_protected))
    }

    /// Whether `written` names a protected file. A name that is not on disk may be a file in an old commit, or code
    /// such as `process.env`, so it counts only with a `/` in it or a line number after it.
    fn is_protected(&mut self, written: &str, is_numbered: bool) -> bool {
        let Name { is_protected, is_file } = self.name(written);
        let is_one_word = || !written.contains([' ', '\t']) && field(written).is_none();
        is_protected && (is_file || is_one_word() && (is_numbered || written.contains('/')))
    }

    fn name(&mut self, written: &str) -> Name {
        if let Some(&name) = self.seen.get(written) {
            return name;
        }
        let mut paths = self.bases.iter().map(|base| absolute(written, base));
        let name = match paths.clone().find(|path| self.gate.disk().is_file(path)) {
            Some(file) => Name { is_file: true, is_protected: self.gate.refusing(&file, Access::Read).is_some() },
            None => {
                let class = paths.next().and_then(|path| self.gate.refusing_name(&path, Access::Read));
                Name { is_file: false, is_protected: class.is_some() }
            }
        };
        self.seen.insert(written.into(), name);
        name
    }
}

fn is_match(item: &Json) -> bool {
    path_of(item).is_some() && MATCH_KEYS.iter().any(|key| item.get(key).is_some())
}

fn path_of<'j>(item: &'j Json) -> Option<&'j str> {
    let path = PATH_KEYS.iter().find_map(|key| item.get(key))?;
    path.as_str().or(path.str("text"))
}

/// `line` before and after its first colon or NUL. A drive's colon does not count.
fn field(line: &str) -> Option<(&str, &str)> {
    let from = if matches!(line.as_bytes(), [_, b':', b'\\', ..]) { 2 } else { 0 };
    let end = from + line[from..].find([':', '\0'])?;
    Some((&line[..end], &line[end + 1..]))
}

#[test]
fn only_the_lines_of_protected_files_go() {
    use super::support::testing::*;
    let (result, mut outcome) = (json!(".env:1:A=1\nsrc/a.js:2:process.env.A\n").to_string(), Outcome::default());
    World::default().look("grep", json!({ "pattern": "A" }), |plan, context| {
        check(plan, context.call, &context.gate, &Json::parse(&result).unwrap(), &mut outcome)
    });
    assert_eq!(crate::json::apply(&result, &mut outcome.edits), r#""src/a.js:2:process.env.A\n""#);
}
