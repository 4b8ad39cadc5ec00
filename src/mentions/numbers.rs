//! Finds where a number starts and ends, when people write it in groups: `DE89 3704 0044`, `+1 (555) 010-0199`.

use super::words::after_escape;
use crate::text::ByteSet;
use std::ops::Range;

/// The longest group of a number that more groups may follow.
const MAX_GROUP: usize = 6;
/// The longest group that a space joins to the one before it, as in `+49 3012345678`.
const MAX_LAST_GROUP: usize = 10;
/// The separators between groups. Each must come before any that is its prefix or suffix.
const GAPS: [&str; 8] = [") ", " (", " ", "-", ".", ")", "\u{a0}", "\u{202f}"];
/// The digits of a telephone number that are the same whether it is dialled from abroad or not.
pub const SUBSCRIBER_DIGITS: usize = 9;

/// The number around the digit at `at`, and whether it is one rather than part of a word, a hash or an address.
pub fn around(text: &[u8], at: usize, floor: usize) -> (Range<usize>, bool) {
    let group_before = |end: usize| after_escape(text, ByteSet::ALNUM.skip_back(text, end, floor)).min(end)..end;
    let mut range = group_before(at).start..ByteSet::ALNUM.skip(text, at);
    if range.start > at || !is_group(&text[range.clone()]) {
        return (at..range.end, false);
    }
    let (mut last, is_long) = (range.clone(), range.len() > MAX_LAST_GROUP);
    while !starts_iban(&text[range.clone()])
        && let Some(gap) = GAPS.iter().find(|gap| text[floor..range.start].ends_with(gap.as_bytes()))
        && let group = group_before(range.start - gap.len())
        && group.len() < MAX_GROUP
        && is_group(&text[group.clone()])
        && !(is_long && *gap == " ")
    {
        range.start = group.start;
    }
    let is_iban = starts_iban(&text[range.clone()]);
    while let Some(gap) = GAPS.iter().find(|gap| text[range.end..].starts_with(gap.as_bytes()))
        && let group = (range.end + gap.len()..ByteSet::ALNUM.skip(text, range.end + gap.len()))
        && (*gap != " "
            || last.len() < MAX_GROUP + usize::from(last.start > range.start) && group.len() <= MAX_LAST_GROUP)
        && (is_group(&text[group.clone()])
            || is_iban && group.len() == 4 && text[group.clone()].iter().all(u8::is_ascii_uppercase))
    {
        (range.end, last) = (group.end, group);
    }
    let lead = const { ByteSet::of(b"+(") }.skip_back(text, range.start, floor.max(range.start.saturating_sub(1)));
    let has_bracket = text[lead] == b'(' && text[range.clone()].contains(&b')');
    let is_address = matches!(text[range.end..], [b'@', ..] | [b'.', b'a'..=b'z', ..]);
    (if text[lead] == b'+' || has_bracket { lead } else { range.start }..range.end, !is_address)
}

fn starts_iban(text: &[u8]) -> bool {
    matches!(text, [b'A'..=b'z', b'A'..=b'z', b'0'..=b'9', b'0'..=b'9', ..])
}

/// Whether `word` is digits with perhaps some capitals, a wallet's address, or an IBAN in lower case.
fn is_group(word: &[u8]) -> bool {
    let is_plain = |part: &[u8]| !part.iter().any(u8::is_ascii_lowercase) && part.iter().any(u8::is_ascii_digit);
    match word {
        [b'0', b'x', ..] => word.len() == 42,
        [b'a'..=b'z', b'a'..=b'z', b'0'..=b'9', b'0'..=b'9', _, _, _, _, rest @ ..] if rest.len() > 6 => is_plain(rest),
        [_, _, _, _] if starts_iban(word) => true,
        _ => is_plain(word),
    }
}

/// The letters and digits of `written`, in upper case.
pub fn plain(written: &str) -> String {
    written.chars().filter(char::is_ascii_alphanumeric).map(|character| character.to_ascii_uppercase()).collect()
}

/// The `plain` number without the country's or the trunk's prefix, if it could be a telephone's.
pub fn without_prefix(plain: &str) -> &str {
    let may_be_telephone =
        (SUBSCRIBER_DIGITS..=15).contains(&plain.len()) && plain.bytes().all(|byte| byte.is_ascii_digit());
    if may_be_telephone { &plain[plain.len() - SUBSCRIBER_DIGITS..] } else { plain }
}

/// Whether `written` starts with a date, with its year first or last.
pub fn is_date(written: &str) -> bool {
    matches!(
        written.as_bytes(),
        [b'1' | b'2', b'9' | b'0', _, _, b'-' | b'.', b'0' | b'1', _, b'-' | b'.', ..]
            | [_, _, b'-' | b'.', _, _, b'-' | b'.', b'1' | b'2', b'9' | b'0', _, _]
    )
}

/// Whether `written` is the number `name` and nothing else.
pub fn is_just(written: &str, name: &str) -> bool {
    written.len() <= 2 * name.len() && plain(written) == name
}
