//! Tells generated text from text that a person wrote, by which characters stand next to each other.

/// For each letter, those that often follow it in English and in identifiers.
const NEXT_LETTERS: [&str; 26] = [
    "bcdfgiklmnprstuvwxy",
    "aeijlorsuy",
    "acehiklorstuy",
    "abdegilorsuy",
    "abcdefgilmnopqrstvwxy",
    "aefilorstuy",
    "aeghilnorsu",
    "aeiortu",
    "abcdefgklmnoprstvxz",
    "aeosu",
    "aeinsu",
    "adefilostuy",
    "abeilmopsuy",
    "acdefgiklnopstuvy",
    "abcdefgijklmnoprstuvwxy",
    "adehiloprstuy",
    "u",
    "acdefgiklmnorstuvy",
    "acehiklmopstuwy",
    "acehilmoprstuy",
    "abcdefgilmnprst",
    "aeio",
    "aehinors",
    "aceipt",
    "elmnopst",
    "aeio",
];

/// 1 for each pair of ASCII bytes that is rare in words.
static ODD_PAIRS: [[u8; 128]; 128] = {
    let mut odd = [[0; 128]; 128];
    let mut n = 0;
    while n < 128 * 128 {
        odd[n / 128][n % 128] = is_odd((n / 128) as u8, (n % 128) as u8) as u8;
        n += 1;
    }
    odd
};

const fn is_odd(first: u8, second: u8) -> bool {
    if !first.is_ascii_alphanumeric() || !second.is_ascii_alphanumeric() {
        return false;
    }
    if first.is_ascii_digit() || second.is_ascii_digit() || first.is_ascii_lowercase() && second.is_ascii_uppercase() {
        return true;
    }
    let next_letters = NEXT_LETTERS[(first.to_ascii_lowercase() - b'a') as usize].as_bytes();
    let mut i = 0;
    while i < next_letters.len() && next_letters[i] != second.to_ascii_lowercase() {
        i += 1;
    }
    i == next_letters.len()
}

/// The share of adjacent pairs that are rare in words, in percent: about 10 for identifiers and 70 for random text.
fn oddness(text: &[u8]) -> usize {
    let odd: usize =
        text.windows(2).map(|pair| ODD_PAIRS[pair[0] as usize & 127][pair[1] as usize & 127] as usize).sum();
    100 * odd / text.len().saturating_sub(1).max(1)
}

/// Whether `value` is long and random enough to be taken for a real secret, rather than a sample, on its name alone.
pub fn looks_generated(value: &[u8]) -> bool {
    value.len() >= 12 && is_random(value)
}

/// Whether `text` looks generated.
pub fn is_random(text: &[u8]) -> bool {
    oddness(text) >= if text.len() < 16 { 45 } else { 36 }
}

/// Whether `text` mixes both cases and punctuation in no order, as `xQ7#kZ!9vW` does and code does not.
pub fn is_scrambled(text: &[u8]) -> bool {
    let has = |test: fn(&u8) -> bool| text.iter().any(test);
    let is_plain = text.len() >= 10
        && text.iter().all(u8::is_ascii_graphic)
        && has(u8::is_ascii_uppercase)
        && has(u8::is_ascii_lowercase);
    let is_reference =
        matches!(text, [b'$' | b'#' | b'{', b'{', .., b'}'] | [b'$', b'(', .., b')'] | [b'<', b'%' | b'?', .., b'>'])
            || text.starts_with(b"ENC");
    let is_pattern = || text.windows(3).any(|part| matches!(part, b"a-z" | b"A-Z" | b"0-9" | b"***" | b"..." | b"://"));
    if !is_plain || is_reference || is_pattern() {
        return false;
    }
    let (mut pairs, mut odd, mut word, mut longest_word) = (0, 0, 1, 1);
    for pair in text.windows(2) {
        let is_inside = pair.iter().all(u8::is_ascii_alphanumeric);
        let is_odd = ODD_PAIRS[pair[0] as usize][pair[1] as usize] == 1;
        (pairs, odd) = (pairs + usize::from(is_inside), odd + usize::from(is_odd));
        word = if is_inside && !is_odd { word + 1 } else { 1 };
        longest_word = longest_word.max(word);
    }
    let punctuation =
        text.len() - text.iter().filter(|byte| byte.is_ascii_alphanumeric() || b"._".contains(byte)).count();
    punctuation > 0 && (longest_word < 4 && (odd > 0 || punctuation > 3) || longest_word < 7 && 2 * odd >= pairs)
}

/// Whether `text` is words strung together, as in `risk-weighted-average` or `someLongName`.
pub fn is_phrase(text: &[u8]) -> bool {
    let separators = text.iter().filter(|byte| !byte.is_ascii_alphanumeric()).count();
    let limit = if text.iter().any(u8::is_ascii_digit) { 10 * separators.min(3) } else { 28 };
    oddness(text) < limit
}

/// Whether `text` is only hex digits and dashes, as hashes and UUIDs are.
pub fn is_hex(text: &[u8]) -> bool {
    text.iter().all(|&byte| byte.is_ascii_hexdigit() || byte == b'-')
}

/// Whether `text` holds filler such as `xxxxxx` or `******`.
pub fn is_filler(text: &[u8]) -> bool {
    let mut length = 0;
    let mut previous = 0;
    text.iter().any(|&byte| {
        length = if byte == previous { length + 1 } else { 1 };
        previous = byte;
        length >= 4
            && (byte == b'*'
                || length >= 6 && matches!(byte, b'x' | b'X' | b'#' | b'_')
                || length >= 16 && byte == b'0')
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::random;

    #[test]
    fn identifiers_are_phrases() {
        for name in ["getOwnPropertyDescriptor", "weighted-average-of-returns", "learn-tutorial-part-2", "ACCESS_TOKEN"]
        {
            assert!(is_phrase(name.as_bytes()) && !is_random(name.as_bytes()), "{name}");
        }
    }

    #[test]
    fn generated_text_is_random() {
        assert!((0..1000).filter(|&seed| !is_random(random(20, seed).as_bytes())).count() <= 2);
    }
}
