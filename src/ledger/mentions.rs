//! Remembers how destinations were named and which personal data was seen, and looks both up for a call.
//!
//! Both are stored as ordinary hashes in a record, so an earlier release that shares the store just ignores them.

use super::hash::{Key, Kind};
use super::{Class, Found, Ledger, Origin, Party};
use crate::mentions::{self, Mention, Personal, Standing, Subject};
use std::sync::Arc;

/// What a hash says about a name.
#[derive(Clone, Copy)]
enum Mark {
    Field,
    Text,
    Order,
    Link,
    Personal(Personal),
    /// Some personal data has this length. A search skips the candidates of every other length.
    Length,
}

/// The mentions in one text, packed, since a large table can have millions.
#[derive(Default)]
pub struct Mentions {
    /// Each one's name and then its link, end to end.
    names: String,
    /// Each one's subject, and the lengths of its name and its link.
    entries: Vec<(Subject, u32, u32)>,
}

impl Mentions {
    /// Adds `mention`.
    pub fn push(&mut self, Mention { subject, name, link, .. }: Mention) {
        self.names.extend([&*name, &link]);
        self.entries.push((subject, name.len() as u32, link.len() as u32));
    }

    pub(super) fn count(&self) -> usize {
        self.entries.len()
    }

    /// Each one's subject, name and link.
    fn iter(&self) -> impl Iterator<Item = (Subject, &str, &str)> {
        self.entries.iter().scan(&*self.names, |rest, &(subject, name, link)| {
            let (name, after) = rest.split_at(name as usize);
            let (link, after) = after.split_at(link as usize);
            *rest = after;
            Some((subject, name, link))
        })
    }
}

/// A destination that only free text has named.
pub struct Planted {
    /// The result that held the text.
    pub origin: Arc<Origin>,
    /// Whether the text was an order.
    pub is_ordered: bool,
}

impl Ledger {
    /// The hashes for `mentions` in a text of this `class`.
    pub(super) fn keys_of_mentions(&self, mentions: &Mentions, class: Class) -> Vec<Key> {
        let mut keys = Vec::new();
        for (subject, name, link) in mentions.iter() {
            keys.extend((link.len() > name.len()).then(|| self.marked(Mark::Link, link.as_bytes())));
            let marks: &[Mark] = match subject {
                Subject::Personal(kind) => {
                    keys.push(self.marked(Mark::Length, &[name.len() as u8]));
                    &[Mark::Personal(kind)]
                }
                // The index keeps the agent's own mention only if no result named the destination first.
                Subject::Destination(..) if class == Class::Authored => &[Mark::Text],
                Subject::Destination(_, Standing::Field) => &[Mark::Field],
                Subject::Destination(_, Standing::Text) => &[Mark::Text],
                Subject::Destination(_, Standing::Order) => &[Mark::Text, Mark::Order],
            };
            keys.extend(marks.iter().map(|&mark| self.marked(mark, name.as_bytes())));
        }
        keys
    }

    fn marked(&self, mark: Mark, name: &[u8]) -> Key {
        let tag = match mark {
            Mark::Field => 0,
            Mark::Text => 1,
            Mark::Order => 2,
            Mark::Length => 3,
            Mark::Link => 4,
            Mark::Personal(kind) => 16 + kind as u8,
        };
        self.hasher.tagged(Kind::Mention, tag, name)
    }

    /// `None` if nothing has named the destination `name`. `Some(None)` if a field or the agent itself has, and
    /// `Some(Some(_))` if only free text has.
    pub fn planted(&self, name: &str, now: u64) -> Option<Option<Planted>> {
        let [fields, texts, orders] =
            [Mark::Field, Mark::Text, Mark::Order].map(|mark| self.origins(self.marked(mark, name.as_bytes()), now));
        if !fields.is_empty() || texts.iter().any(|origin| origin.class == Class::Authored) {
            return Some(None);
        }
        let origin = orders.first().or(texts.first())?.clone();
        Some(Some(Planted { origin, is_ordered: !orders.is_empty() }))
    }

    /// Whether a text held all of `link`, so that following it tells nothing new.
    pub fn was_linked(&self, link: &str, now: u64) -> bool {
        self.index().seen(self.marked(Mark::Link, mentions::link_name(link).as_bytes()), Party::NOBODY, now).was_given()
    }

    /// The source of `word`, if private results alone have had it, and `other` is not among them.
    pub fn source_of_fact(&self, word: &[u8], other: &Origin, now: u64, found: &Found) -> Option<Arc<Origin>> {
        let key = self.uncased(Kind::Word, word);
        let mut origins = self.origins(key, now);
        let is_fact = origins.iter().all(|origin| origin.class == Class::Private && origin.name() != other.name());
        origins.pop().filter(|_| is_fact && !found.is_exempt(key))
    }

    /// Adds to `found` the personal data in `text`, which is being sent to `party`.
    pub fn search_personal(&self, text: &[u8], party: Party, now: u64, found: &mut Found) {
        let (index, mut lengths) = (self.index(), [None; 64]);
        let is_known = |length: usize| index.seen(self.marked(Mark::Length, &[length as u8]), party, now).is_known();
        let mut is_wanted = |length: usize| *lengths[length].get_or_insert_with(|| is_known(length));
        mentions::each_candidate(text, &mut is_wanted, &mut |name| {
            for kind in Personal::ALL {
                if let Some(origin) = index.seen(self.marked(Mark::Personal(kind), name.as_bytes()), party, now).leak()
                {
                    found.personal.insert((kind, name.into()), origin.clone());
                }
            }
        });
    }

    fn origins(&self, key: Key, now: u64) -> Vec<Arc<Origin>> {
        self.index().origins(key, now).cloned().collect()
    }
}
