//! What a store carries: some hashes, where they came from, and when they expire.
//!
//! Format 1, little-endian: format (1 byte), class (1), expiry (8), party (8), the label's length (2) and the label, the
//! number of secret hints (4), each hint (2) and its length (1), then keys (6 each), then a checksum (8).
//!
//! After the keys may come the sealed name of the source, padded to a whole key, and then a mark (4) and its length (2).
//! A reader that does not know this trailer takes it for more keys, which match nothing.

use super::hash::Key;
use siphasher::sip::SipHasher13;

const FORMAT: u8 = 1;
const MAX_LABEL: usize = 200;
const KEY_BYTES: usize = 6;
const SEALED_MARK: [u8; 4] = *b"seal";

/// What kind of source a text had.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Class {
    /// A result that not everybody may see.
    #[default]
    Private = 0,
    /// A result that anybody could get.
    Public = 1,
    /// The agent's own arguments.
    Authored = 2,
}

/// A keyed hash that stands for one party: a server, narrowed to a repository, host or recipient where a call says more.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Party(pub u64);

impl Party {
    /// Equals no real party. It is the source of a secret or of the agent's own text, and the destination in a lookup
    /// that is about no call.
    pub const NOBODY: Self = Self(0);
}

/// Where a text came from.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Origin {
    /// What kind of source it is.
    pub class: Class,
    /// Its party.
    pub party: Party,
    /// Its server and tool, as `allowedFlows` names them.
    pub label: String,
    /// The file or page, or else the tool and a hash of what it was asked. Empty if only the tool is known.
    pub source: String,
    /// What the tool was asked, in short. It is for the user's eyes, and is never written down in clear.
    pub query: String,
}

impl Origin {
    /// What an approval calls it.
    pub fn name(&self) -> &str {
        if self.source.is_empty() { &self.label } else { &self.source }
    }

    /// The same origin, known only by its tool.
    pub fn without_source(&self) -> Self {
        Self { class: self.class, party: self.party, label: self.label.clone(), ..Self::default() }
    }
}

/// The hashes of a text, or of a part of a long one.
#[derive(Debug, PartialEq, Eq)]
pub struct Record {
    /// Where the text came from, but for its source and query.
    pub origin: Origin,
    /// The origin's source and query, enciphered under the seal key.
    pub(super) sealed: Vec<u8>,
    /// When it is forgotten.
    pub expires: u64,
    pub(super) keys: Vec<Key>,
    /// The hint and the length of each secret among the keys.
    pub(super) hints: Vec<(u16, u8)>,
}

impl Record {
    /// The record as it is stored.
    pub fn encode(&self) -> Vec<u8> {
        let Origin { class, party, label, .. } = &self.origin;
        let label = &label.as_bytes()[..label.floor_char_boundary(MAX_LABEL)];
        let size = 48 + label.len() + 3 * self.hints.len() + KEY_BYTES * self.keys.len() + self.sealed.len();
        let mut bytes = Vec::with_capacity(size);
        bytes.extend([FORMAT, *class as u8]);
        bytes.extend([self.expires, party.0].iter().flat_map(|number| number.to_le_bytes()));
        bytes.extend((label.len() as u16).to_le_bytes().iter().chain(label));
        bytes.extend((self.hints.len() as u32).to_le_bytes());
        bytes.extend(self.hints.iter().flat_map(|&(hint, length)| [hint as u8, (hint >> 8) as u8, length]));
        self.keys.iter().for_each(|key| bytes.extend_from_slice(&key.to_le_bytes()[..KEY_BYTES]));
        if !self.sealed.is_empty() {
            bytes.extend(self.sealed.iter().chain(&[0; KEY_BYTES]).take(self.sealed.len().next_multiple_of(KEY_BYTES)));
            bytes.extend(SEALED_MARK.into_iter().chain((self.sealed.len() as u16).to_le_bytes()));
        }
        bytes.extend(checksum(&bytes));
        bytes
    }

    /// The record in `bytes`; `None` if they are damaged, or of a later format.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let (mut rest, _) = bytes.split_last_chunk().filter(|(body, sum)| checksum(body) == **sum)?;
        let rest = &mut rest;
        let class = match take(rest)? {
            [FORMAT, class] => *[Class::Private, Class::Public, Class::Authored].get(class as usize)?,
            _ => return None,
        };
        let (expires, party) = (u64::from_le_bytes(take(rest)?), Party(u64::from_le_bytes(take(rest)?)));
        let length = u16::from_le_bytes(take(rest)?).into();
        let label = str::from_utf8(rest.split_off(..length)?).ok()?;
        let origin = Origin { class, party, label: label.into(), ..Origin::default() };
        let hints = (0..u32::from_le_bytes(take(rest)?))
            .map(|_| take(rest).map(|[a, b, length]| (u16::from_le_bytes([a, b]), length)));
        let hints = hints.collect::<Option<_>>()?;
        let (rest, sealed) = split_sealed(rest).unwrap_or((rest, Vec::new()));
        let keys = rest.as_chunks().0.iter().map(|&[a, b, c, d, e, f]| u64::from_le_bytes([a, b, c, d, e, f, 0, 0]));
        Some(Self { origin, sealed, expires, keys: keys.collect(), hints })
    }
}

/// The keys in `bytes`, and the sealed name after them.
fn split_sealed(bytes: &[u8]) -> Option<(&[u8], Vec<u8>)> {
    let (rest, &length) = bytes.split_last_chunk()?;
    let (rest, length) = (rest.strip_suffix(&SEALED_MARK)?, usize::from(u16::from_le_bytes(length)));
    let (keys, padded) = rest.split_at(rest.len().checked_sub(length.next_multiple_of(KEY_BYTES))?);
    Some((keys, padded[..length].to_vec()))
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.try_into().ok()
}

fn checksum(bytes: &[u8]) -> [u8; 8] {
    SipHasher13::new().hash(bytes).to_le_bytes()
}
