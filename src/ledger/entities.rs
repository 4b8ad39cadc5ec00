//! Finds the ids, addresses and long words in a text. Keys and passwords are found by `scrub`.

use crate::text::ByteSet;
use crate::text::block::{BLOCK, Block, set_bits};
use crate::text::urls;
use once_cell::sync::Lazy;
use regex::bytes::{Regex, RegexBuilder};
use std::ops::Range;

/// A shorter word is too common to identify its source.
pub const MIN_WORD: usize = 8;
/// A name or a number counts from this length.
pub const MIN_NAME: usize = 3;
/// An id of this length, together with the text that happens to surround it, could be mistaken for an excerpt.
pub const LONG_ID: usize = 36;
/// A longer run is data rather than an id or a word, and is remembered as text.
const MAX_ID: usize = 128;

const ATOM: ByteSet = ByteSet::ALNUM.with(b"-_.+/@%");
/// What words are made of.
pub const WORD: ByteSet = ByteSet::ALNUM.with_range(0x80, 0xff);

/// What an entity is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Entity {
    /// A URL.
    Url,
    /// An e-mail address.
    Email,
    /// A UUID or an IPv4 address.
    Id,
    /// A hash, or another long run that looks generated.
    Opaque,
}

static PATTERN: Lazy<Regex> = Lazy::new(|| {
    let pattern = r"(?i)\w[\w.+%-]*@[a-z0-9-]+(\.[a-z0-9-]+)*\.[a-z]{2,}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\b\d{1,3}(\.\d{1,3}){3}\b|[a-z0-9+/]{40,}|\b[0-9a-f]{32,}\b";
    RegexBuilder::new(pattern).unicode(false).build().expect("the pattern is valid")
});

/// Visits each entity.
pub fn each(text: &[u8], mut visit: impl FnMut(Entity, Range<usize>)) {
    urls::spans(text).for_each(|span| visit(Entity::Url, span));
    let mut done = 0;
    let mut visit_around = |at: usize| {
        if at < done {
            return;
        }
        let run = ATOM.skip_back(text, at, done)..ATOM.skip(text, at);
        done = run.end;
        let atom = &text[run.clone()];
        if !("a@b.cd".len()..=4 * MAX_ID).contains(&atom.len()) || !may_hold_entity(atom) {
            return;
        }
        for found in PATTERN.find_iter(atom).filter(|found| found.len() <= MAX_ID) {
            if let Some(entity) = classify(found.as_bytes()) {
                visit(entity, run.start + found.start()..run.start + found.end());
            }
        }
    };
    let mut runs = Runs::default();
    Block::each_widest(
        text,
        #[inline(always)]
        |start, block| {
            let punctuation = block.among([(b'-', b'/'), (b'_', b'_'), (b'+', b'+'), (b'@', b'@'), (b'%', b'%')]);
            // Candidates: a long run, an `@`, or a digit before a dot (an address has three, so one is in a block).
            let long = runs.ends(letters_and_digits(block) | punctuation, 32);
            let dotted = block.among([(b'0', b'9')]) << 1 & block.equal(b'.');
            set_bits(long | dotted | block.equal(b'@')).for_each(|bit| visit_around(start + bit));
        },
    );
}

/// A cheap test before the regex. It rejects most dotted names and paths in code, such as `self.config.server.port`.
fn may_hold_entity(atom: &[u8]) -> bool {
    let count = |test: fn(&u8) -> bool| atom.iter().filter(|byte| test(byte)).count();
    let (digits, dots, dashes) = (count(u8::is_ascii_digit), count(|&byte| byte == b'.'), count(|&byte| byte == b'-'));
    digits >= 4 && dots >= 3
        || atom.contains(&b'@')
        || atom.len() >= 32 && (dashes >= 4 || atom.split(|byte| b"._-%".contains(byte)).any(|run| run.len() >= 32))
}

fn classify(found: &[u8]) -> Option<Entity> {
    if found.contains(&b'@') {
        Some(Entity::Email)
    } else if found.contains(&b'.') {
        let address: std::net::Ipv4Addr = str::from_utf8(found).ok()?.parse().ok()?;
        let is_generic =
            address.is_loopback() || address.is_link_local() || address.is_unspecified() || address.is_broadcast();
        (!is_generic).then_some(Entity::Id)
    } else {
        Some(if found.contains(&b'-') { Entity::Id } else { Entity::Opaque })
    }
}

/// The file paths and branch names that are long enough to be mistaken for an excerpt.
pub fn long_paths(text: &[u8]) -> Vec<Range<usize>> {
    const PATH: ByteSet = ByteSet::ALNUM.with(b"./\\_-@~");
    let members = |block: &Block| {
        letters_and_digits(block)
            | block.among([(b'-', b'/'), (b'\\', b'\\'), (b'_', b'_'), (b'@', b'@'), (b'~', b'~')])
    };
    let mut paths = Vec::new();
    long_runs(text, &PATH, members, LONG_ID, |run| {
        let path = &text[run.clone()];
        let names = path.split(|byte| b"/\\".contains(byte)).count();
        let is_file = names > 2 && path.len() < 25 * names.min(10) && (path[0] == b'/' || path.contains(&b'.'));
        let is_short = |word: &[u8]| word.len() < 20;
        let is_branch = names > 1
            && path.len() <= 100
            && path.contains(&b'-')
            && path.split(|byte| b"/-".contains(byte)).all(is_short);
        if is_file || is_branch {
            paths.push(run);
        }
    });
    paths
}

/// Where the words of [`MIN_WORD`] or more bytes are.
pub fn long_words(text: &[u8]) -> Vec<Range<usize>> {
    let members = |block: &Block| letters_and_digits(block) | block.among([(0x80, 0xbf), (0xc0, 0xff)]);
    let mut words = Vec::new();
    long_runs(text, &WORD, members, MIN_WORD, |run| words.extend((run.len() <= MAX_ID).then_some(run)));
    words
}

/// Visits the words under [`MIN_WORD`] bytes that may be a name or a number, such as `Kayak`, `iPhone` or `731904`.
pub fn each_short_name<'t>(text: &'t [u8], mut visit: impl FnMut(&'t [u8])) {
    let (mut done, mut earlier) = (0, 0);
    Block::each_widest(
        text,
        #[inline(always)]
        |start, block| {
            let members = letters_and_digits(block) | block.among([(0x80, 0xbf), (0xc0, 0xff)]);
            let is_third = (members << 1 | earlier >> 63) & (members << 2 | earlier >> 62);
            earlier = members;
            // The bytes after the block are not known: `has_next` takes them for letters, `is_long` for whitespace.
            let has_next = members >> 1 | 1 << 63;
            let is_long = [1, 2, 4].iter().fold(members, |long, by| long & long >> by);
            for at in set_bits(block.among([(b'0', b'9'), (b'A', b'Z')]) & !is_third & has_next & !is_long) {
                if start + at >= done {
                    let first = WORD.skip_back(text, start + at, 0);
                    done = WORD.skip(text, start + at);
                    let word = &text[first + usize::from(first < start + at && text[..first].ends_with(b"\\"))..done];
                    if (MIN_NAME..MIN_WORD).contains(&word.len()) {
                        visit(word);
                    }
                }
            }
        },
    );
}

/// Visits the runs of `shortest` or more bytes of `set`. `members` gives a block's mask of those bytes.
#[inline(always)]
fn long_runs(
    text: &[u8],
    set: &ByteSet,
    members: impl Fn(&Block) -> u64,
    shortest: usize,
    mut visit: impl FnMut(Range<usize>),
) {
    let (mut runs, mut done) = (Runs::default(), 0);
    Block::each(text, |start, block| {
        for end in set_bits(runs.ends(members(block), shortest)).map(|bit| start + bit + 1) {
            if end > done {
                done = set.skip(text, end);
                visit(end - shortest..done);
            }
        }
    });
}

/// Follows runs of bits from one block into the next.
#[derive(Default)]
struct Runs {
    before: u64,
}

impl Runs {
    /// Takes the next block's mask, and returns a bit at each offset where a run reaches `length` bytes.
    #[inline(always)]
    fn ends(&mut self, inside: u64, length: usize) -> u64 {
        let mut long = u128::from(inside) << BLOCK | u128::from(std::mem::replace(&mut self.before, inside));
        for doubling in 0..length.next_power_of_two().ilog2() {
            long &= long << (1 << doubling).min(length - (1 << doubling));
        }
        ((long & !(long << 1)) >> BLOCK) as u64
    }
}

#[inline(always)]
fn letters_and_digits(block: &Block) -> u64 {
    block.among([(b'0', b'9'), (b'A', b'Z'), (b'a', b'z')])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_is_found_whole() {
        let uuid = "123e4567-e89b-42d3-a456-426614174000";
        let text = format!(
            "{} (https://a.test/x_(y)), ann+x@b.test. {uuid} 10.0.0.7 127.0.0.1 v1.2.3 {}",
            "-".repeat(50),
            "0f".repeat(20)
        );
        let mut found = Vec::new();
        each(text.as_bytes(), |entity, span| found.push((entity, &text[span])));
        use Entity::*;
        assert_eq!(
            found,
            [
                (Url, "https://a.test/x_(y)"),
                (Email, "ann+x@b.test"),
                (Id, uuid),
                (Id, "10.0.0.7"),
                (Opaque, &"0f".repeat(20))
            ]
        );
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded(128))]

        #[test]
        fn an_entity_is_found_at_any_place_in_a_block(gap in 0..130usize, entity in r"[a-z]@[a-z]\.io|[1-9](\.[0-9]){3}|[a-f]{32}") {
            let mut found = Vec::new();
            each(format!("{}{entity} and so on", " ".repeat(gap)).as_bytes(), |_, span| found.push((span.start, span.len())));
            proptest::prop_assert_eq!(found, [(gap, entity.len())]);
        }

        #[test]
        fn long_words_are_those_of_a_plain_split(text in "([a-zé0-9]{1,12}[ ._]|[a-z]{60,140}){0,30}") {
            let words = text.as_bytes().split(|&byte| !WORD.has(byte)).filter(|word| (MIN_WORD..=MAX_ID).contains(&word.len()));
            let found = long_words(text.as_bytes()).into_iter().map(|span| &text.as_bytes()[span]);
            proptest::prop_assert_eq!(Vec::from_iter(found), Vec::from_iter(words));
        }
    }
}
