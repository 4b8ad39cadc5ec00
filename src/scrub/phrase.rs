//! Finds the recovery phrase of a wallet: twelve or more short plain words after a label such as `Seed phrase`.

use super::Finding;
use crate::text::ByteSet;

const LOWER: ByteSet = ByteSet::of(b"").with_range(b'a', b'z');
const LABELS: [&str; 6] =
    ["mnemonic", "seed phrase", "recovery phrase", "backup phrase", "secret phrase", "seed words"];
/// The standards have phrases of 12 to 25 words, each of 3 to 8 letters.
const WORDS: std::ops::RangeInclusive<usize> = 12..=25;

/// Adds the words after the label that the cue at `at` is in. Returns where reading stopped.
pub fn scan(text: &[u8], at: usize, found: &mut Vec<Finding>) -> usize {
    let is_same = |(byte, letter): (&u8, u8)| {
        byte.to_ascii_lowercase() == letter || letter == b' ' && matches!(byte, b'_' | b'-')
    };
    let end_of = |label: &str| {
        let start = at.checked_sub(label.find("phra").or(label.find("d wo")).unwrap_or(0))?;
        text.get(start..start + label.len())?.iter().zip(label.bytes()).all(is_same).then_some(start + label.len())
    };
    let Some(label_end) = LABELS.into_iter().find_map(end_of) else { return at };
    let (near, mut words) = (&text[..text.len().min(label_end + 1024)], Vec::new());
    // The words may be numbered, in a list, or on the lines below.
    const BETWEEN: ByteSet = ByteSet::of(b" \t\r\n:=,.)|*`-[\"'0123456789");
    let mut end = label_end + if near[label_end..].starts_with(b" is") { 3 } else { 0 };
    loop {
        let mut start = BETWEEN.skip(near, end);
        while let [b'\\', b'n' | b'"', ..] = near[start..] {
            start = BETWEEN.skip(near, start + 2);
        }
        let word = start..LOWER.skip(near, start);
        // Wallets' word lists leave out the commonest English words, so one of those shows that this is prose.
        let is_prose =
            one_of!(&near[word.clone()], "the" "and" "for" "with" "your" "are" "not" "from" "should" "which" "words");
        let is_key = matches!(near.get(word.end), Some(b'A'..=b'Z' | b'_' | b'(' | b':' | b'='));
        let is_apart = words.len() >= *WORDS.start()
            && words.len() % 3 == 0
            && near[end..start]
                != near[words.get(1).map_or(0..0, |second: &std::ops::Range<usize>| words[0].end..second.start)]
            && !near[end..start].iter().any(u8::is_ascii_digit);
        if !(3..=8).contains(&word.len()) || is_prose || is_key || is_apart || words.len() == *WORDS.end() {
            break;
        }
        end = word.end;
        words.push(word);
    }
    if WORDS.contains(&words.len()) {
        words.dedup_by(|later, earlier| {
            let is_adjacent = text[earlier.end..later.start] == *b" ";
            if is_adjacent {
                earlier.end = later.end;
            }
            is_adjacent
        });
        found.extend(words.into_iter().map(|range| Finding::generic("secret", range)));
    }
    end
}
