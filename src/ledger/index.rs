//! Stores hashes with their origins, until they expire or the memory cap evicts them.
//!
//! Results with the same origin and expiry share a batch, numbered by its slot, so a result costs only its new hashes.

use super::hash::Key;
use super::record::{Class, Origin, Party, Record};
use super::table::{Slot, Table};
use std::collections::HashMap;
use std::sync::Arc;

/// The most origins kept for one hash. A common word comes from every source, which would slow its lookup.
const MAX_ORIGINS: usize = 12;
/// A batch takes at most `1 / SLOTS_PER_CAP` of the memory cap, so that eviction works in small steps.
const SLOTS_PER_CAP: usize = 64;
/// Each source takes a slot. Past this many, a result is recorded under its tool alone, so that none has to be evicted.
const MAX_SOURCES: usize = 1 << 14;
const BYTES_PER_KEY: usize = 8;
/// How many keys are prefetched at a time: few enough to stay in the L1 cache.
const PREFETCH: usize = 64;
/// How often expired hashes are removed. Lookups ignore them as soon as they expire.
const SWEEP_EVERY_MS: u64 = 10_000;

struct Batch {
    origin: Arc<Origin>,
    expires: u64,
    keys: usize,
    /// A sequence number: a lower one is an older batch.
    age: u64,
    hints: Vec<(u16, u8)>,
}

/// What the index knows about one hash.
#[derive(Default, Clone)]
pub struct Seen {
    /// A private source other than the party that was asked about.
    pub private: Option<Arc<Origin>>,
    /// Whether a public source, or the party that was asked about, returned this text.
    pub is_shared: bool,
    pub is_authored: bool,
}

impl Seen {
    /// The private source whose data would leak if this text were sent.
    pub fn leak(&self) -> Option<&Arc<Origin>> {
        self.private.as_ref().filter(|_| !self.is_shared && !self.is_authored)
    }

    /// Whether a result had this text, and the agent did not make it up first.
    pub fn was_given(&self) -> bool {
        self.is_known() && !self.is_authored
    }

    pub fn is_known(&self) -> bool {
        self.private.is_some() || self.is_shared || self.is_authored
    }
}

pub struct Index {
    table: Table,
    /// Indexed by slot. Slot 0 is never used.
    batches: Vec<Option<Batch>>,
    free: Vec<Slot>,
    /// The slot that each origin's next hashes go to.
    open: HashMap<Arc<Origin>, Slot>,
    /// For each hint (a hash of a secret's start), a bit for each length of such a secret. Empty until there is one.
    pub secret_lengths: Vec<u32>,
    max_bytes: usize,
    opened: u64,
    swept: u64,
}

impl Index {
    pub fn new(max_bytes: usize) -> Self {
        let (free, open, secret_lengths) = Default::default();
        Self { table: Table::new(), batches: vec![None], free, open, secret_lengths, max_bytes, opened: 0, swept: 0 }
    }

    pub fn bytes(&self) -> usize {
        self.table.bytes() + self.batches.len() * size_of::<Batch>() + size_of_val(&self.secret_lengths[..])
    }

    /// What is known about each of `keys`, for text that is being sent to `party`.
    pub fn look_up(&self, keys: &[Key], party: Party, now: u64) -> Vec<Seen> {
        let mut seen = Vec::with_capacity(keys.len());
        for keys in keys.chunks(PREFETCH) {
            self.table.warm(keys);
            seen.extend(keys.iter().map(|&key| self.seen(key, party, now)));
        }
        seen
    }

    #[inline]
    pub fn seen(&self, key: Key, party: Party, now: u64) -> Seen {
        let mut seen = Seen::default();
        for origin in self.origins(key, now) {
            match origin.class {
                Class::Authored => seen.is_authored = true,
                Class::Private if origin.party != party => seen.private = Some(origin.clone()),
                Class::Private | Class::Public => seen.is_shared = true,
            }
        }
        seen
    }

    /// Where `key` was seen.
    pub fn origins(&self, key: Key, now: u64) -> impl Iterator<Item = &Arc<Origin>> {
        self.table
            .get(key)
            .map(|slot| self.batch(slot))
            .filter(move |batch| batch.expires > now)
            .map(|batch| &batch.origin)
    }

    pub fn absorb(&mut self, record: &Record, origin: Origin, now: u64) -> usize {
        if record.expires <= now {
            return 0;
        }
        let evicted = self.make_room(now);
        let slot = self.slot_for(origin, record.expires);
        for keys in record.keys.chunks(PREFETCH) {
            self.table.warm(keys);
            let mut new = 0;
            for &key in keys {
                match self.table.insert_new(key, slot) {
                    true => new += 1,
                    false if self.table.get(key).any(|held| held == slot) => {}
                    false => self.add(key, slot, record, now),
                }
            }
            self.batch_mut(slot).keys += new;
        }
        for &hint in &record.hints {
            if self.note_hint(hint) || !self.batch(slot).hints.contains(&hint) {
                self.batch_mut(slot).hints.push(hint);
            }
        }
        evicted
    }

    fn add(&mut self, key: Key, slot: Slot, Record { origin, expires, .. }: &Record, now: u64) {
        let (mut count, mut same, mut oldest) = (0, None, None::<(u64, usize, Slot)>);
        for (nth, held) in self.table.get(key).enumerate() {
            let batch = self.batch(held);
            let is_private = batch.origin.class == Class::Private;
            if batch.origin.class == origin.class && (!is_private || batch.origin.party == origin.party) {
                same = Some((nth, held));
            } else if origin.class == Class::Authored && batch.expires > now {
                // Repeating a result's text does not make it the agent's own.
                return;
            }
            if is_private && oldest.is_none_or(|(expires, ..)| batch.expires < expires) {
                oldest = Some((batch.expires, nth, held));
            }
            count += 1;
        }
        match same.or(oldest.filter(|_| count >= MAX_ORIGINS).map(|(_, nth, held)| (nth, held))) {
            Some((_, held)) if same.is_some() && self.batch(held).expires > *expires => return,
            Some((nth, held)) => {
                self.table.replace(key, nth, slot);
                self.batch_mut(held).keys -= 1;
            }
            None => self.table.insert(key, slot),
        }
        self.batch_mut(slot).keys += 1;
    }

    fn slot_for(&mut self, origin: Origin, expires: u64) -> Slot {
        let sources = self.batches.len() - self.free.len();
        let origin = match origin.class {
            Class::Private if sources < MAX_SOURCES => origin,
            // A public source's name only shows where a destination was planted, so it gets fewer of the slots.
            Class::Public if sources < MAX_SOURCES / 4 => origin,
            Class::Private => origin.without_source(),
            class => Origin { class, ..Origin::default() },
        };
        let most_keys = self.max_bytes / BYTES_PER_KEY / SLOTS_PER_CAP;
        let has_room = |batch: &Batch| batch.expires == expires && batch.keys < most_keys && batch.hints.len() < 256;
        if let Some(&slot) = self.open.get(&origin).filter(|&&slot| has_room(self.batch(slot))) {
            return slot;
        }
        let slot = self.free.pop().unwrap_or_else(|| {
            self.batches.push(None);
            (self.batches.len() - 1) as Slot
        });
        let origin = Arc::new(origin);
        self.opened += 1;
        self.open.insert(origin.clone(), slot);
        self.batches[slot as usize] = Some(Batch { origin, expires, keys: 0, age: self.opened, hints: Vec::new() });
        slot
    }

    /// Drops expired hashes, and then the oldest if the index is full. Returns how many unexpired ones were evicted.
    fn make_room(&mut self, now: u64) -> usize {
        let is_full =
            self.table.bytes() > self.max_bytes || self.free.is_empty() && self.batches.len() > Slot::MAX as usize;
        if !is_full && now < self.swept + SWEEP_EVERY_MS {
            return 0;
        }
        self.swept = now;
        let held = self.batches.iter().zip(0..=Slot::MAX).filter_map(|(batch, slot)| Some((slot, batch.as_ref()?)));
        let (mut live, mut dropped): (Vec<_>, Vec<_>) = held.partition(|(_, batch)| batch.expires > now);
        let keys = |batches: &[(Slot, &Batch)]| batches.iter().map(|(_, batch)| batch.keys).sum::<usize>();
        let (mut kept, mut evicted) = (keys(&live), 0);
        if !is_full && (dropped.is_empty() || keys(&dropped) * 4 < kept) {
            return 0;
        }
        // Private text is evicted last, so that a flood of web pages cannot push it out.
        live.sort_by_key(|(_, batch)| std::cmp::Reverse((batch.origin.class == Class::Private, batch.age)));
        while is_full && (kept * BYTES_PER_KEY > self.max_bytes / 4 * 3 || live.len() > Slot::MAX as usize / 4 * 3) {
            let Some((slot, batch)) = live.pop() else { break };
            (kept, evicted) = (kept - batch.keys, evicted + batch.keys);
            dropped.push((slot, batch));
        }
        self.drop_slots(dropped.iter().map(|&(slot, _)| slot).collect());
        evicted
    }

    fn drop_slots(&mut self, slots: Vec<Slot>) {
        for &slot in &slots {
            self.batches[slot as usize] = None;
        }
        self.table.retain(|slot| self.batches[slot as usize].is_some());
        self.open.retain(|_, slot| self.batches[*slot as usize].is_some());
        self.free.extend(slots);
        self.secret_lengths = Vec::new();
        let hints: Vec<_> = self.batches.iter().flatten().flat_map(|batch| batch.hints.clone()).collect();
        for hint in hints {
            self.note_hint(hint);
        }
    }

    /// Returns whether the hint is new.
    fn note_hint(&mut self, (hint, length): (u16, u8)) -> bool {
        self.secret_lengths.resize(1 << 16, 0);
        let (lengths, bit) = (&mut self.secret_lengths[hint as usize], 1 << (length % 32));
        std::mem::replace(lengths, *lengths | bit) & bit == 0
    }

    fn batch(&self, slot: Slot) -> &Batch {
        self.batches[slot as usize].as_ref().expect("a slot is freed only with its entries")
    }

    fn batch_mut(&mut self, slot: Slot) -> &mut Batch {
        self.batches[slot as usize].as_mut().expect("a slot is freed only with its entries")
    }
}
