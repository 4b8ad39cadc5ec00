//! Reads `patterns.txt`, and finds its patterns in a list of words.

use super::words::{STOP, Vocabulary, WordId};
use once_cell::sync::Lazy;
use std::collections::HashMap;

pub static PATTERNS: Lazy<Patterns> = Lazy::new(|| Patterns::parse(include_str!("patterns.txt")));

/// What a match counts as. Several lines of the file may share one.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Pattern {
    pub id: &'static str,
    pub category: &'static str,
    pub weight: u8,
}

/// One of several phrases, after up to `gap` other words.
struct Step {
    gap: usize,
    phrases: Vec<Vec<WordId>>,
    /// Whether the phrases must be absent, written `!phrase` in the file. Such a step is the last of its line.
    is_exception: bool,
}

pub struct Patterns {
    pub vocabulary: Vocabulary,
    pub all: Vec<Pattern>,
    /// The steps of each line, with the number of its pattern.
    lines: Vec<(usize, Vec<Step>)>,
    /// For each word, the lines that can start with it.
    starting_with: Vec<Vec<usize>>,
    negations: [Vec<WordId>; 3],
}

impl Patterns {
    fn parse(text: &'static str) -> Self {
        let mut vocabulary = Vocabulary::new();
        let negations = ["not", "don_t", "never"].map(|phrase| vocabulary.learn(phrase));
        let mut patterns =
            Self { vocabulary, all: Vec::new(), lines: Vec::new(), starting_with: Vec::new(), negations };
        let mut lists = HashMap::new();
        for line in text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#')) {
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                ref steps if line.starts_with(' ') => patterns.add_line(steps, &lists),
                [name, "=", ref choices @ ..] => lists.entry(name).or_insert_with(Vec::new).extend(choices),
                [id, category, weight] => {
                    patterns.all.push(Pattern { id, category, weight: weight.parse().expect("a weight") })
                }
                _ => panic!("patterns.txt has a line that is neither a list, a heading nor a pattern"),
            }
        }
        patterns
    }

    fn add_line(&mut self, written: &[&str], lists: &HashMap<&str, Vec<&str>>) {
        let (mut steps, mut gap) = (Vec::new(), 0);
        for step in written {
            if let Some(words) = step.strip_prefix('~') {
                gap = words.parse().expect("a gap is a number");
                continue;
            }
            let choices = step
                .trim_start_matches('!')
                .split('|')
                .flat_map(|choice| if choice.starts_with('$') { lists[choice].clone() } else { vec![choice] });
            steps.push(Step {
                gap: std::mem::take(&mut gap),
                phrases: choices.map(|phrase| self.vocabulary.learn(phrase)).collect(),
                is_exception: step.starts_with('!'),
            });
        }
        for first in steps[0].phrases.iter().map(|phrase| usize::from(phrase[0])) {
            self.starting_with.resize(self.starting_with.len().max(first + 1), Vec::new());
            if self.starting_with[first].last() != Some(&self.lines.len()) {
                self.starting_with[first].push(self.lines.len());
            }
        }
        self.lines.push((self.all.len() - 1, steps));
    }

    /// Visits each match in `words` with its start, in order.
    pub fn each_match<'p>(&'p self, words: &[WordId], mut visit: impl FnMut(usize, &'p Pattern)) {
        for (at, &word) in words.iter().enumerate() {
            for &line in self.starting_with.get(usize::from(word)).into_iter().flatten() {
                let (pattern, steps) = &self.lines[line];
                if matches(steps, &words[at..]) && !self.negations.iter().any(|word| words[..at].ends_with(word)) {
                    visit(at, &self.all[*pattern]);
                }
            }
        }
    }
}

fn matches(steps: &[Step], words: &[WordId]) -> bool {
    let [step, later @ ..] = steps else { return true };
    let skips = (0..words.len().min(step.gap + 1)).take_while(|&skip| skip == 0 || words[skip - 1] != STOP);
    let is_found = skips.map(|skip| &words[skip..]).any(|rest| {
        step.phrases
            .iter()
            .any(|phrase| phrase[0] == rest[0] && rest.starts_with(phrase) && matches(later, &rest[phrase.len()..]))
    });
    is_found != step.is_exception
}
