//! The values behind one session's placeholders. They are kept in memory only.

use super::handle::{Handle, Sighting};
use crate::scrub;
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

/// Past either limit, a new value gets a placeholder with no handle, such as `[redacted:password-0:12]`.
const MAX_HANDLES: usize = 16_384;
const MAX_BYTES: usize = 4 << 20;
const UNGUESSABLE: usize = 16;
const MAX_SIGHTINGS: usize = 32;

/// One session's handles. Each placeholder stands for one value.
#[derive(Default, Clone)]
pub struct Handles {
    by_placeholder: HashMap<String, Arc<Handle>>,
    /// The placeholder of each value, by a hash of that value.
    by_value: HashMap<u64, String>,
    /// How many values would have had each placeholder, and each name.
    counts: HashMap<String, usize>,
    hasher: RandomState,
    bytes: usize,
}

impl Handles {
    /// The handle that `placeholder` stands for.
    pub fn get(&self, placeholder: &str) -> Option<&Arc<Handle>> {
        self.by_placeholder.get(placeholder)
    }

    /// The placeholder of `value` in a result from `source`. It is the same each time, and no other value's.
    pub fn placeholder_for(&mut self, kind: &'static str, value: &str, source: &str) -> String {
        // A value that could be guessed gets one for each source. Otherwise echoing a guess would show if it is right.
        let is_guessable = value.len() < UNGUESSABLE || !scrub::known::is_generated(value.as_bytes());
        let used = self.by_value.get(&self.hasher.hash_one((value, ""))).cloned();
        used.unwrap_or_else(|| self.add(kind, value, if is_guessable { source } else { "" }, false))
    }

    /// The placeholder of the `value` that a protected file holds under `name`. It says nothing of whether another
    /// value is equal, which would let the agent test guesses.
    pub fn placeholder_for_protected(&mut self, kind: &'static str, value: &str, name: &str) -> String {
        self.add(kind, value, name, true)
    }

    fn add(&mut self, kind: &'static str, value: &str, source: &str, is_protected: bool) -> String {
        let hash = self.hasher.hash_one((value, source));
        if let Some(placeholder) = self.by_value.get(&hash) {
            return placeholder.clone();
        }
        let numbered = |number| scrub::placeholder(&format!("{kind}-{number}"), value.as_bytes());
        if self.by_value.len() >= MAX_HANDLES || self.bytes + value.len() > MAX_BYTES {
            return numbered(0);
        }
        let first = scrub::placeholder(kind, value.as_bytes());
        let placeholder = match self.count(&first) {
            1 => first,
            number => numbered(number),
        };
        let name = if is_protected { source.into() } else { String::new() };
        let (value, sightings) = (value.to_owned().into(), Vec::new());
        let handle =
            Handle { placeholder: placeholder.clone(), kind, value, name, is_protected, is_used: false, sightings };
        self.bytes += handle.value.len();
        self.by_value.insert(hash, placeholder.clone());
        self.by_placeholder.insert(placeholder.clone(), handle.into());
        placeholder
    }

    fn count(&mut self, text: &str) -> usize {
        *self.counts.entry(text.into()).and_modify(|count| *count += 1).or_insert(1)
    }

    /// Notes where a result held the value of `placeholder`. The first such result gives it its `name`.
    pub fn sight(&mut self, placeholder: &str, mut sighting: Sighting, name: impl FnOnce(&Handle) -> String) {
        let Some(mut handle) = self.by_placeholder.remove(placeholder) else { return };
        let edited = Arc::make_mut(&mut handle);
        if edited.name.is_empty() {
            let name = name(edited);
            edited.name = match self.count(&name) {
                1 => name,
                number => format!("{name} ({number})"),
            };
        }
        // Whoever has been sent a value, or can read where it was first, can put it into a link to anywhere.
        if let Some(first) = edited.sightings.first()
            && (first.party != sighting.party || first.file != sighting.file || first.link.is_none())
        {
            sighting.link = None;
        }
        if edited.is_used {
            sighting.party = None;
        }
        if edited.sightings.len() < MAX_SIGHTINGS && !edited.sightings.contains(&sighting) {
            edited.sightings.push(sighting);
        }
        self.by_placeholder.insert(placeholder.into(), handle);
    }

    /// Notes that the value of `placeholder` has been put into a call.
    pub fn mark_used(&mut self, placeholder: &str) {
        if let Some(handle) = self.by_placeholder.get_mut(placeholder) {
            Arc::make_mut(handle).is_used = true;
            self.by_value.entry(self.hasher.hash_one((&**handle.value, ""))).or_insert_with(|| placeholder.into());
        }
    }
}

#[test]
fn values_of_one_type_and_length_are_told_apart() {
    let mut handles = Handles::default();
    let placeholders = ["first", "other", "first"].map(|value| handles.placeholder_for("password", value, "a"));
    assert_eq!(placeholders, ["[redacted:password:5]", "[redacted:password-2:5]", "[redacted:password:5]"]);
    assert_eq!(handles.placeholder_for_protected("password", "first", "A in .env"), "[redacted:password-3:5]");
    assert_eq!(handles.placeholder_for("password", "first", "a guess"), "[redacted:password-4:5]");
    let unkept = handles.placeholder_for("password", &"x".repeat(MAX_BYTES), "a");
    assert!(unkept.contains("password-0") && handles.get(&unkept).is_none());
}
