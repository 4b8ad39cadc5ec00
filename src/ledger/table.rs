//! A map from hashes to slots that takes about eight bytes an entry, and a cache line or two a lookup.
//!
//! A hash's top bits select a shard, which keeps the low 32 bits (the tag) sorted, each at or after its proportional
//! place. Sorting keeps searches short in a nearly full shard, and small shards grow by a quarter without a pause.

use super::hash::Key;

const SHARD_BITS: u32 = 10;
const FULL_PERCENT: usize = 85;
/// Most searches end within this many entries, which are compared without a branch.
const STRIDE: usize = 8;

/// Names where a hash came from. Never zero, which marks a free entry.
pub type Slot = u16;

#[derive(Clone, Copy)]
#[repr(C, packed(2))]
struct Entry {
    tag: u32,
    slot: Slot,
}

/// An empty entry. Its tag is the largest possible, so a search stops there.
const FREE: Entry = Entry { tag: u32::MAX, slot: 0 };

#[derive(Default, Clone)]
struct Shard {
    entries: Vec<Entry>,
    /// How many places tags are spread over. The entries after them take the overflow.
    places: usize,
    used: usize,
}

pub struct Table {
    shards: Vec<Shard>,
    bytes: usize,
}

fn split(key: Key) -> (usize, u32) {
    ((key >> 32) as usize % (1 << SHARD_BITS), key as u32)
}

impl Table {
    pub fn new() -> Self {
        Self { shards: vec![Shard::default(); 1 << SHARD_BITS], bytes: 0 }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Prefetches the cache lines for `keys`. These loads do not wait for each other, as those of a search would.
    pub fn warm(&self, keys: &[Key]) {
        let homes = keys.iter().map(|&key| split(key)).map(|(shard, tag)| {
            let shard = &self.shards[shard];
            let slot_at = |offset| shard.entries.get(shard.home(tag) + offset).map_or(0, |entry: &Entry| entry.slot);
            slot_at(0) ^ slot_at(STRIDE - 1)
        });
        std::hint::black_box(homes.fold(0, |all, slot| all ^ slot));
    }

    /// The slots that `key` is in.
    #[inline]
    pub fn get(&self, key: Key) -> impl Iterator<Item = Slot> {
        let (shard, tag) = split(key);
        let shard = &self.shards[shard];
        shard.entries[shard.first(tag)..]
            .iter()
            .take_while(move |entry| entry.slot != 0 && entry.tag == tag)
            .map(|entry| entry.slot)
    }

    /// Moves `key` from its `nth` slot, as [`get`](Self::get) counts, to `slot`.
    pub fn replace(&mut self, key: Key, nth: usize, slot: Slot) {
        let (shard, tag) = split(key);
        let shard = &mut self.shards[shard];
        let at = shard.first(tag) + nth;
        shard.entries[at].slot = slot;
    }

    pub fn insert(&mut self, key: Key, slot: Slot) {
        self.insert_unless(key, slot, |_| false);
    }

    /// Like [`insert`](Self::insert), if `key` is in no slot yet. Returns whether it was new.
    #[inline]
    pub fn insert_new(&mut self, key: Key, slot: Slot) -> bool {
        self.insert_unless(key, slot, |next| next.slot != 0 && next.tag == key as u32)
    }

    #[inline(always)]
    fn insert_unless(&mut self, key: Key, slot: Slot, is_there: impl Fn(&Entry) -> bool) -> bool {
        let (shard, tag) = split(key);
        let shard = &mut self.shards[shard];
        let before = shard.bytes();
        let mut at = shard.first(tag);
        let is_new = !shard.entries.get(at).is_some_and(is_there);
        // Each entry up to the next free one moves one place on.
        let mut moved = if is_new { Entry { tag, slot } } else { FREE };
        while moved.slot != 0 {
            if at == shard.entries.len() {
                shard.lengthen();
            }
            (moved, at) = (std::mem::replace(&mut shard.entries[at], moved), at + 1);
        }
        shard.used += usize::from(is_new);
        if is_new && shard.used * 100 >= shard.places * FULL_PERCENT {
            shard.rebuild(shard.places + shard.places / 4 + 32, |_| true);
        }
        self.bytes = self.bytes + shard.bytes() - before;
        is_new
    }

    /// Drops the entries whose slot `keeps` rejects, and gives their memory back.
    pub fn retain(&mut self, keeps: impl Fn(Slot) -> bool) {
        for shard in &mut self.shards {
            shard.used = shard.entries.iter().filter(|entry| entry.slot != 0 && keeps(entry.slot)).count();
            shard.rebuild(shard.used * 100 / (FULL_PERCENT - 10), &keeps);
        }
        self.bytes = self.shards.iter().map(Shard::bytes).sum();
    }
}

impl Shard {
    fn bytes(&self) -> usize {
        self.entries.capacity() * size_of::<Entry>()
    }

    fn home(&self, tag: u32) -> usize {
        ((u64::from(tag) * self.places as u64) >> 32) as usize
    }

    /// Where `tag` is, or belongs.
    #[inline]
    fn first(&self, tag: u32) -> usize {
        let mut at = self.home(tag);
        while let Some(entries) = self.entries[at..].first_chunk::<STRIDE>() {
            let before = entries.iter().filter(|entry| entry.tag < tag).count();
            if before < STRIDE {
                return at + before;
            }
            at += STRIDE;
        }
        at + self.entries[at..].iter().take_while(|entry| entry.tag < tag).count()
    }

    /// Adds free entries at the end.
    fn lengthen(&mut self) {
        const MORE: usize = 4;
        let length = self.entries.len();
        self.entries.reserve_exact(MORE);
        self.entries.resize(length + MORE, FREE);
    }

    fn rebuild(&mut self, places: usize, keeps: impl Fn(Slot) -> bool) {
        let old = std::mem::replace(&mut self.entries, vec![FREE; places + (places / 8).min(16)]);
        self.places = places;
        let mut next = 0;
        for entry in old.into_iter().filter(|entry| entry.slot != 0 && keeps(entry.slot)) {
            next = next.max(self.home(entry.tag));
            if next == self.entries.len() {
                self.lengthen();
            }
            self.entries[next] = entry;
            next += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(32))]

        #[test]
        fn it_agrees_with_a_list(pairs in prop::collection::vec((prop_oneof![0..1u64 << 33, 0..9u64, u64::from(u32::MAX) - 9..1 << 32], 1..5u16), 0..400)) {
            let mut table = Table::new();
            pairs.iter().for_each(|&(key, slot)| table.insert(key, slot));
            for dropped in [0, 2] {
                for &(key, _) in &pairs {
                    let expected = pairs.iter().rev().filter(|pair| pair.0 == key && pair.1 != dropped).map(|pair| pair.1);
                    prop_assert_eq!(Vec::from_iter(table.get(key)), Vec::from_iter(expected));
                    prop_assert_eq!(table.get(key ^ 1 << 40).count(), 0);
                }
                table.retain(|slot| slot != 2);
            }
        }
    }
}
