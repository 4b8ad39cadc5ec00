//! Remembers what the agent has seen and where from, as keyed hashes only, and finds it again in outgoing text.
//!
//! A text becomes [`Record`]s, which a store may carry to other processes; absorbing them fills an index whose
//! lookups cost the same however much it holds. Paraphrase is not found.

pub mod entities;
mod fold;
mod gutters;
mod hash;
mod index;
mod mentions;
mod names;
mod record;
mod remember;
mod search;
mod table;
mod winnow;

pub use mentions::{Mentions, Planted};
pub use record::{Class, Origin, Party, Record};
pub use remember::{Content, Prints};
pub use search::{BREAK, Excerpts, Found, MIN_EXCERPT};

use crate::system::POISONED;
use hash::Hasher;
use index::Index;
use std::sync::{RwLock, RwLockReadGuard};

/// One principal's memory. Times are milliseconds since 1970, and come in as arguments.
pub struct Ledger {
    hasher: Hasher,
    /// A panic in the middle of an update poisons this lock. Every later use then panics too, so calls are denied rather
    /// than judged by half an index.
    index: RwLock<Index>,
}

impl Ledger {
    /// An empty ledger that hashes under `key` and keeps its index under `max_bytes`.
    pub fn new(key: &[u8; 32], max_bytes: usize) -> Self {
        Self { hasher: Hasher::new(key), index: RwLock::new(Index::new(max_bytes)) }
    }

    /// The keyed hash that stands for the party `name` in records and approvals.
    pub fn party(&self, name: &str) -> Party {
        Party(self.hasher.whole(hash::Kind::Party, name.as_bytes()))
    }

    /// A keyed hash of `bytes`, to know them again without keeping them.
    pub fn hash(&self, bytes: &[u8]) -> u64 {
        self.hasher.whole(hash::Kind::Digest, bytes)
    }

    /// Adds `record` to the index, and returns how many unexpired hashes were evicted to make room. It is idempotent.
    pub fn absorb(&self, record: &Record, now: u64) -> usize {
        let unsealed = self.hasher.unseal(&record.sealed).and_then(|bytes| String::from_utf8(bytes).ok());
        let (source, query) = unsealed.as_deref().and_then(|both| both.split_once('\n')).unwrap_or_default();
        let origin = Origin { source: source.into(), query: query.into(), ..record.origin.clone() };
        self.index.write().expect(POISONED).absorb(record, origin, now)
    }

    /// The size of the index.
    pub fn bytes(&self) -> usize {
        self.index().bytes()
    }

    fn index(&self) -> RwLockReadGuard<'_, Index> {
        self.index.read().expect(POISONED)
    }
}

#[cfg(test)]
mod tests;
