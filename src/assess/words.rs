//! Reads a text as a list of words, whatever their case, accents, look-alike letters and invisible characters.

use crate::decode::{self, is_invisible};
use crate::text::ByteSet;

/// A word of the vocabulary, by its number. Every other word is [`UNKNOWN`].
pub type WordId = u16;
pub const UNKNOWN: WordId = 0;
/// The end of a sentence, which no pattern reaches across.
pub const STOP: WordId = 1;
/// A long word of the vocabulary, written backwards or in ROT13.
const TURNED: WordId = 2;
const LONG_WORD: usize = 6;
const TABLE_BITS: u32 = 13;

/// The bytes between words that mean nothing.
const PLAIN_GAP: ByteSet = ByteSet::of(b" \t\r\n\"',;(){}]=>/*-_");

/// The letter that each ASCII byte is read as, or zero for a separator. Digits are look-alikes: `1gn0re` is `ignore`.
const ASCII: [u8; 128] = {
    let (mut letters, mut byte) = ([0; 128], 0u8);
    while byte < 128 {
        letters[byte as usize] = match byte {
            b'0'..=b'9' => b"oizeasgtbg"[(byte - b'0') as usize],
            _ if byte.is_ascii_alphabetic() => byte.to_ascii_lowercase(),
            _ => 0,
        };
        byte += 1;
    }
    letters
};

/// The words that patterns are made of, in a table with open addressing, by their hashes.
pub struct Vocabulary {
    table: Vec<(u64, WordId)>,
    count: WordId,
}

/// One text, as read.
pub struct Words {
    pub ids: Vec<WordId>,
    /// Whether it would have words of the vocabulary if it were read backwards or in ROT13.
    pub has_turned: bool,
}

impl Vocabulary {
    pub fn new() -> Self {
        let mut vocabulary = Self { table: vec![(0, UNKNOWN); 1 << TABLE_BITS], count: TURNED };
        each_word(b". ", |hash| vocabulary.set(hash, STOP));
        vocabulary
    }

    /// Adds the words of `phrase`, and returns their numbers.
    pub fn learn(&mut self, phrase: &str) -> Vec<WordId> {
        let mut ids = Vec::new();
        each_word(phrase.as_bytes(), |hash| {
            if matches!(self.table[self.place(hash)].1, UNKNOWN | TURNED) {
                self.count += 1;
                self.set(hash, self.count);
            }
            ids.push(self.table[self.place(hash)].1);
        });
        for word in phrase.split('_').filter(|word| word.len() >= LONG_WORD && word.is_ascii()) {
            for turned in turned(word.as_bytes()) {
                each_word(&turned, |hash| {
                    if self.table[self.place(hash)].1 == UNKNOWN {
                        self.set(hash, TURNED);
                    }
                });
            }
        }
        ids
    }

    pub fn read(&self, text: &[u8]) -> Words {
        let mut ids = Vec::with_capacity(text.len() / 4);
        each_word(text, |hash| ids.push(self.table[self.place(hash)].1));
        ids.push(STOP);
        Words { has_turned: ids.contains(&TURNED), ids }
    }

    fn set(&mut self, hash: u64, id: WordId) {
        let place = self.place(hash);
        self.table[place] = (hash, id);
    }

    /// Where `hash` is, or would go.
    #[inline]
    fn place(&self, hash: u64) -> usize {
        let mut place = (hash.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - TABLE_BITS)) as usize;
        while self.table[place].0 != hash && self.table[place].1 != UNKNOWN {
            place = (place + 1) % self.table.len();
        }
        place
    }
}

/// `text` backwards, and in ROT13.
pub fn turned(text: &[u8]) -> [Vec<u8>; 2] {
    [decode::reversed(text), text.iter().copied().map(decode::rot13).collect()]
}

/// Visits a hash of each word. A sentence's end, `<`, `[`, `:` and each Chinese or Japanese character count as words.
#[inline]
fn each_word(text: &[u8], mut visit: impl FnMut(u64)) {
    let (mut at, mut word) = (0, 0u64);
    let add = |word: u64, letter: u32| word.rotate_left(7) ^ u64::from(letter);
    loop {
        while let Some(&letter @ 1..) = text.get(at).and_then(|&byte| ASCII.get(usize::from(byte))) {
            (word, at) = (add(word, letter.into()), at + 1);
        }
        let Some(&byte) = text.get(at) else { break };
        let (letter, alone, length): (u32, u32, usize) = match byte {
            b'\\' if matches!(text.get(at + 1), Some(b'n' | b'r' | b't')) => (0, 0, 2),
            b'.' | b'!' | b'?' if text.get(at + 1).is_none_or(|next| b" \r\n\\\"".contains(next)) => {
                (0, b'.'.into(), 1)
            }
            b'<' | b'[' | b':' => (0, byte.into(), 1),
            ..128 => (0, 0, PLAIN_GAP.skip(text, at + 1) - at),
            _ => {
                let piece = text[at..text.len().min(at + 4)].utf8_chunks().next();
                let character = piece.and_then(|piece| piece.valid().chars().next());
                let length = character.map_or(1, char::len_utf8);
                match character.map(plain) {
                    Some(None) => {
                        at += length;
                        continue;
                    }
                    Some(Some('。' | '！' | '？')) => (0, b'.'.into(), length),
                    Some(Some(unspaced @ '\u{3040}'..='\u{9fff}')) => (0, unspaced.into(), length),
                    Some(Some(ascii @ ..='\x7f')) => (ASCII[ascii as usize].into(), 0, length),
                    Some(Some(other)) if other.is_alphabetic() => (other.into(), 0, length),
                    _ => (0, 0, length),
                }
            }
        };
        at += length;
        if letter != 0 {
            word = add(word, letter);
            continue;
        }
        if word != 0 {
            visit(std::mem::take(&mut word));
        }
        if alone != 0 {
            visit(!u64::from(alone));
        }
    }
    if word != 0 {
        visit(word);
    }
}

/// The plain lower-case letter that `character` looks like, such as `e` for `É`; `None` if it has no width.
fn plain(character: char) -> Option<char> {
    const ALIKE: &str = "àaáaâaãaäaåaçcèeéeêeëeìiíiîiïiıiñnòoóoôoõoöoøoùuúuûuüuýyÿy\
        аaвbеeёeкkмmнhоoрpсcтtуyхxіiѕsјjԁdɡgαaβbεeιiκkνvοoρpτtυuχx";
    let code = u32::from(character);
    let character = match code {
        0x300..=0x36f => return None,
        _ if is_invisible(character) => return None,
        0xff01..=0xff5e => char::from_u32(code - 0xfee0)?,
        // Bold, italic and the other mathematical alphabets, each of 26 letters.
        0x1d400..=0x1d6a3 => char::from(b'a' + ((code - 0x1d400) % 26) as u8),
        0x500.. => return Some(character),
        _ => character.to_lowercase().next()?,
    };
    let alike = ALIKE.find(character).filter(|_| !character.is_ascii());
    alike.and_then(|at| ALIKE[at..].chars().nth(1)).or(Some(character))
}
