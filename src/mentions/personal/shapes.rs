//! Recognises the personal data that has a form or a checksum of its own.

use super::{MAX_WRITTEN, Personal};

/// What `written` is. `is_whole` says that no further group stands beside it.
pub fn kind_of(written: &str, is_whole: bool) -> Option<Personal> {
    let (mut plain, mut length) = ([0; MAX_WRITTEN], 0);
    for byte in written.bytes().filter(u8::is_ascii_alphanumeric) {
        plain[length] = byte.to_ascii_uppercase();
        length += 1;
    }
    let plain = &plain[..length];
    let fits = |shape: &str| {
        let is_like = |(byte, like): (u8, u8)| match like {
            b'9' => byte.is_ascii_digit(),
            b'A' => byte.is_ascii_uppercase(),
            _ => byte == like,
        };
        written.len() == shape.len() && written.bytes().zip(shape.bytes()).all(is_like)
    };
    let is_digits = plain.iter().all(u8::is_ascii_digit);
    let is_national_id = match length {
        // The United States, Spain, and the United Kingdom.
        9 if fits("999-99-9999") => {
            is_whole && !matches!(plain, [b'9', ..] | [b'0', b'0', b'0', ..] | [b'6', b'6', b'6', ..])
        }
        9 if fits("99999999A") => b"TRWAGMYFPDXBNJZSQVHLCKE"[remainder(&plain[..8], 23)] == plain[8],
        9 => fits("AA999999A") && plain[8] <= b'D',
        // Brazil, Italy and China.
        11 => fits("999.999.999-99"),
        16 => fits("AAAAAA99A99A999A"),
        18 if written.len() == 18 && plain[..17].iter().all(u8::is_ascii_digit) => {
            let sum = plain[..17].iter().fold(0, |sum, digit| (sum + usize::from(digit - b'0')) * 2 % 11);
            matches!(&plain[6..8], b"19" | b"20") && b"10X98765432"[sum] == plain[17]
        }
        _ => false,
    };
    let is_telephone = || {
        written.starts_with('+') && (10..=15).contains(&length)
            || ["999-999-9999", "999.999.9999", "9-999-999-9999", "(999) 999-9999"].into_iter().any(fits)
    };
    match plain {
        _ if is_national_id => Some(Personal::NationalId),
        [b'A'..=b'Z', b'A'..=b'Z', b'0'..=b'9', b'0'..=b'9', rest @ ..] if (15..=34).contains(&length) => {
            (remainder(&[rest, &plain[..4]].concat(), 97) == 1).then_some(Personal::Account)
        }
        _ if is_digits && is_whole && is_telephone() => Some(Personal::Telephone),
        _ => (is_digits && is_card(plain) && (has_long_groups(written) || fits("9999.9999.9999.9999")))
            .then_some(Personal::Card),
    }
}

/// What is left when `characters` are divided by `divisor`. A letter counts as two digits, from 10 for `A`.
fn remainder(characters: &[u8], divisor: usize) -> usize {
    characters.iter().fold(0, |rest, &byte| match byte {
        b'0'..=b'9' => (rest * 10 + usize::from(byte - b'0')) % divisor,
        _ => (rest * 100 + usize::from(byte - b'A') + 10) % divisor,
    })
}

/// Whether `digits` have a card network's start and length, and pass Luhn's check.
fn is_card(digits: &[u8]) -> bool {
    let has_network = matches!(
        (digits.len(), digits),
        (16, [b'4' | b'6', ..])
            | (16, [b'5', b'0'..=b'8', ..] | [b'2', b'2'..=b'7', ..] | [b'3', b'5', ..])
            | (15, [b'3', b'4' | b'7', ..])
            | (14, [b'3', b'0' | b'6' | b'8', ..])
    );
    let weigh = |(place, digit): (usize, &u8)| {
        let value = usize::from(digit - b'0') << (place % 2);
        value / 10 + value % 10
    };
    has_network && digits.iter().rev().enumerate().map(weigh).sum::<usize>() % 10 == 0
}

/// Whether `written` has no dot, and no group under three digits. A decimal fraction or a list such as
/// `41 11 11 11 11 11 11 11` passes a card's checksum one time in ten.
fn has_long_groups(written: &str) -> bool {
    !written.contains('.') && written.split(|it: char| !it.is_ascii_digit()).all(|group| group.len() >= 3)
}
