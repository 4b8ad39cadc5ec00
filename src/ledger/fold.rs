//! Folds (normalises) text to one byte per character, a unit, so that matching ignores wrapping, case and quoting.

use crate::decode::is_invisible;
use crate::text::ByteSet;
use crate::text::{block::BLOCK, width::Width};

const SKIP: u8 = 0;
const SPECIAL: u8 = 1;
/// `ß`, which is `SS` in upper case.
const SHARP_S: u8 = 2;

const SPECIALS: [(u8, u8); 3] = [(b'\\', b'\\'), (0x80, 0xbf), (0xc0, 0xff)];
const ASCII: [u8; 256] = {
    let mut units = [SPECIAL; 256];
    let mut byte = 0u8;
    while byte < 128 {
        units[byte as usize] = if byte.is_ascii_graphic() { byte.to_ascii_lowercase() } else { SKIP };
        byte += 1;
    }
    units[b'\\' as usize] = SPECIAL;
    units
};

/// `text` without whitespace, invisible characters, case or backslash escapes. A run such as `----` becomes one `-`.
pub fn fold(text: &[u8]) -> Vec<u8> {
    fold_at(Width::widest(), text)
}

/// Where each unit of [`fold`] starts in `text`, and then the text's length.
pub fn offsets(text: &[u8]) -> Vec<usize> {
    let (mut offsets, mut folder) = (vec![0; text.len() + 1], Folder::new(text));
    folder.one_by_one(text.len(), |unit, at| offsets[unit] = at);
    offsets.truncate(folder.length);
    offsets.push(text.len());
    offsets
}

/// How many characters of `text` a reader would count.
pub fn visible_length(text: &[u8]) -> usize {
    text.utf8_chunks().flat_map(|chunk| chunk.valid().chars()).filter(|&character| !is_invisible(character)).count()
}

fn fold_at(width: Width, text: &[u8]) -> Vec<u8> {
    let mut folder = Folder::new(text);
    width.run(
        #[inline(always)]
        |width| {
            while folder.at < text.len() {
                match text[folder.at..].first_chunk() {
                    Some(block) if width.among(block, SPECIALS) == 0 => folder.plain_block(width, block),
                    _ => folder.one_by_one(text.len().min(folder.at + BLOCK), |_, _| {}),
                }
            }
        },
    );
    folder.units.truncate(folder.length);
    folder.units
}

struct Folder<'t> {
    text: &'t [u8],
    at: usize,
    /// The output buffer, allocated at the text's length, which the output never exceeds.
    units: Vec<u8>,
    length: usize,
    last: u8,
}

impl<'t> Folder<'t> {
    fn new(text: &'t [u8]) -> Self {
        Self { text, at: 0, units: vec![0; text.len()], length: 0, last: SKIP }
    }

    /// Folds ASCII that has no backslash.
    #[inline(always)]
    fn plain_block(&mut self, width: Width, block: &[u8; BLOCK]) {
        let (mut lower, mut visible) = (*block, [self.last; 1 + BLOCK]);
        lower.make_ascii_lowercase();
        let count = width.gather(&lower, width.among(block, [(b'!', b'~')]), &mut visible[1..]);
        let [_, units @ ..] = &visible;
        let mut changes = *units;
        changes.iter_mut().zip(visible).for_each(|(unit, before)| *unit ^= before);
        let repeats = width.among(&changes, [(0, 0)]) & !width.among(units, [(b'0', b'9'), (b'a', b'z')]);
        let kept = !repeats & !u64::MAX.unbounded_shl(count as u32);
        self.length += width.gather(units, kept, &mut self.units[self.length..]);
        (self.at, self.last) = (self.at + BLOCK, visible[count]);
    }

    /// Folds the characters that start before `end`. `note` gets each unit's offset in the output and in the text.
    #[inline]
    fn one_by_one(&mut self, end: usize, mut note: impl FnMut(usize, usize)) {
        const REPEATS: ByteSet = ByteSet::ALNUM.with_range(0x80, 0xff);
        let (text, units) = (self.text, &mut self.units[..]);
        let (mut length, mut at, mut last) = (self.length, self.at, self.last);
        while let Some(&byte) = text[..end].get(at) {
            let (unit, width) = match ASCII[byte as usize] {
                SPECIAL => match special(&text[at..]) {
                    (SHARP_S, width) => {
                        units[length] = b's';
                        note(length, at);
                        length += 1;
                        (b's', width)
                    }
                    other => other,
                },
                unit => (unit, 1),
            };
            // Always write, and keep the unit by arithmetic: a branch on whitespace would often be mispredicted.
            units[length] = unit;
            note(length, at);
            length += usize::from((unit != SKIP) & ((unit != last) | REPEATS.has(unit)));
            last = std::hint::select_unpredictable(unit == SKIP, last, unit);
            at += width;
        }
        (self.length, self.at, self.last) = (length, at, last);
    }
}

/// The unit for the escape or the character at the start of `text`, and its width.
fn special(text: &[u8]) -> (u8, usize) {
    let escaped = |digits: &[u8]| u32::from_str_radix(str::from_utf8(digits).ok()?, 16).ok();
    match *text {
        [b'\\', b'n' | b'r' | b't' | b'N' | b'R' | b'T', ..] => (SKIP, 2),
        [b'\\', b'u', a, b, c, d, ..] if let Some(code) = escaped(&[a, b, c, d]) => (unit_of(code), 6),
        [lead @ 0xc0..=0xdf, a, ..] if a & 0xc0 == 0x80 => (unit_of(u32::from(lead & 31) << 6 | u32::from(a & 63)), 2),
        [lead @ 0xe0..=0xef, a, b, ..] if a & b & 0x80 != 0 => {
            (unit_of(u32::from(lead & 15) << 12 | u32::from(a & 63) << 6 | u32::from(b & 63)), 3)
        }
        [0xf0..=0xf4, _, _, _, ..] if let Ok(character) = str::from_utf8(&text[..4]) => {
            (character.chars().next().map_or(SKIP, |character| unit_of(character.into())), 4)
        }
        _ => (SKIP, 1),
    }
}

fn unit_of(code: u32) -> u8 {
    let code = match char::from_u32(code) {
        Some('\u{3400}'..='\u{9fff}') => code,
        Some('ß' | 'ẞ') => return SHARP_S,
        Some('ı' | 'İ') => return b'i',
        // The dot that `İ` keeps in lower case.
        Some('\u{307}') => return SKIP,
        // Emoji are skipped, since a `\u` escape writes one as two surrogates.
        None | Some('\u{1f000}'..='\u{1faff}' | '\\') => return SKIP,
        Some(character) if character.is_ascii() => return ASCII[code as usize],
        Some(character) if character.is_whitespace() || is_invisible(character) => return SKIP,
        Some(character) => character.to_uppercase().next().map_or(code, u32::from),
    };
    0x80 | (code.wrapping_mul(0x9e37_79b1) >> 25) as u8
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::testing::seeded(256))]

    #[test]
    fn blocks_are_folded_as_single_characters_are(text in r"([ -\[\]-~]{0,150}|[-= \n\x01Aa]{0,150}|[\\nué中ß\u{200b}]){0,8}") {
        let mut expected = Folder::new(text.as_bytes());
        expected.one_by_one(text.len(), |_, _| {});
        for width in Width::all() {
            proptest::prop_assert_eq!(&fold_at(width, text.as_bytes()), &expected.units[..expected.length]);
        }
    }
}
