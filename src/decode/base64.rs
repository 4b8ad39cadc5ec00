//! Finds base64 that holds text, in either alphabet, at any alignment and over several lines.

use crate::text::{ByteSet, View, line_break, line_start};
use data_encoding::{BASE64_NOPAD, Encoding};
use once_cell::sync::Lazy;
use std::ops::Range;

/// The digits of both alphabets.
pub const DIGITS: ByteSet = ByteSet::ALNUM.with(b"+/_-");

/// How many digits are decoded to test whether a run holds text.
const PROBE: usize = 16;
/// Tools wrap at 60, 64 or 76 columns; a shorter line is the last one.
const MIN_WRAP: usize = 40;
/// The bytes of a gutter: the line number's separator, quote mark or indentation before a continuation line.
const GUTTER: ByteSet = ByteSet::of(b" \t:|>#").with_range(0x80, 0xff);

const MAX_GUTTER: usize = 96;

const VALUES: [u8; 256] = {
    let alphabet = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let mut values = [0; 256];
    let mut i = 0;
    while i < 64 {
        values[alphabet[i] as usize] = i as u8;
        i += 1;
    }
    values[b'-' as usize] = 62;
    values[b'_' as usize] = 63;
    values
};

/// How many leading digits to drop so that `run` decodes to text, if any number does.
#[inline]
pub fn text_alignment(run: &[u8]) -> Option<usize> {
    const HIGH_BITS: u128 = 0x80_8080_8080_8080_8080;
    // Probe at several offsets, since the run may start with a path or hold characters outside ASCII.
    let last = run.len().checked_sub(PROBE)?;
    (0..=last).rev().step_by(3 * PROBE).find_map(|at| {
        let bits = run[at..at + PROBE].iter().fold(0, |bits, &digit| bits << 6 | u128::from(VALUES[digit as usize]));
        (0..4).find_map(|dropped| {
            let nine_bytes: u128 = bits >> (24 - 6 * dropped);
            let printable = |byte: &u8| matches!(byte, b' '..=b'~' | b'\n' | b'\r' | b'\t');
            (nine_bytes & HIGH_BITS == 0 && nine_bytes.to_le_bytes()[..9].iter().all(printable))
                .then_some((at + dropped) % 4)
        })
    })
}

/// The digits of the run at `first` and of the lines that continue it.
pub fn join_lines(text: &[u8], first: Range<usize>) -> View {
    let mut digits = View::default();
    let mut line = first;
    let mut width = None;
    loop {
        digits.copy(text, line.clone());
        let full = line.len() >= width.unwrap_or(MIN_WRAP);
        let Some(next) = full.then(|| continuation(text, line.clone())).flatten() else { return digits };
        // A diff's `+` or `-` is also a base64 digit. It is recognised by a line length that no encoder produces.
        let width = *width.get_or_insert(next.len() / 4 * 4);
        let marked = matches!(text[next.start], b'+' | b'-') && padded(text, next.clone()).len() % 4 == 1;
        line = next.start + usize::from(marked)..next.end;
        if width < MIN_WRAP {
            digits.copy(text, line);
            return digits;
        }
    }
}

fn continuation(text: &[u8], previous: Range<usize>) -> Option<Range<usize>> {
    let line = line_break(text, previous.end)?;
    let last_on_line = |start: usize| {
        let run = start..DIGITS.skip(text, start);
        let end = padded(text, run.clone()).end;
        let is_last = matches!(text.get(end), None | Some(b'"' | b'\'' | b'<')) || line_break(text, end).is_some();
        (!run.is_empty() && is_last).then_some(run)
    };
    let mut start = GUTTER.skip(text, line);
    let after_number = start + text[start..].iter().take(8).take_while(|byte| byte.is_ascii_digit()).count();
    if GUTTER.is_at(text, after_number) {
        start = GUTTER.skip(text, after_number);
    }
    last_on_line(start).or_else(|| {
        // A file name or time stamp prefix is as wide as on the previous line, give or take a digit.
        let own = line_start(text, previous.start, previous.start.saturating_sub(MAX_GUTTER));
        let after = line + previous.start - own;
        let shares_gutter = previous.start - own > 2 && text[line..].starts_with(&text[own..own + 2]);
        (after..after + 2).find(|&at| shares_gutter && GUTTER.is_at(text, at - 1)).and_then(last_on_line)
    })
}

/// `run` and the `=` padding after it.
pub fn padded(text: &[u8], run: Range<usize>) -> Range<usize> {
    run.start..run.end + text[run.end..].iter().take(2).take_while(|&&byte| byte == b'=').count()
}

/// Decodes a run of [`DIGITS`]. A last digit that holds no whole byte is dropped.
pub fn decode(digits: &[u8]) -> Vec<u8> {
    static LENIENT: Lazy<Encoding> = Lazy::new(|| {
        let mut lenient = BASE64_NOPAD.specification();
        lenient.check_trailing_bits = false;
        (lenient.translate.from, lenient.translate.to) = ("-_".into(), "+/".into());
        lenient.encoding().expect("the specification is valid")
    });
    LENIENT.decode(&digits[..digits.len() - usize::from(digits.len() % 4 == 1)]).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAIN: &str =
        "a line of plain text, long enough to be wrapped over three lines of sixty digits by an encoder";

    #[test]
    fn text_is_found_at_every_alignment() {
        for lead in 0..4 {
            let run = "/".repeat(lead) + &BASE64_NOPAD.encode(PLAIN.as_bytes());
            assert_eq!(text_alignment(run.as_bytes()), Some(lead));
        }
        assert_eq!(text_alignment(b"getOwnPropertyDescriptors"), None);
    }

    #[test]
    fn wrapped_lines_are_joined_past_their_gutters() {
        let encoded = data_encoding::BASE64.encode(PLAIN.as_bytes());
        for gap in ["\n", "\r\n    ", "\\n", "\n  12\t", "\n7→", "\n+"] {
            let text = [&encoded[..60], &encoded[60..120], &encoded[120..]].join(gap);
            assert_eq!(decode(&join_lines(text.as_bytes(), 0..60).bytes), PLAIN.as_bytes(), "{gap:?}");
        }
    }
}
