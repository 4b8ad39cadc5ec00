//! Keeps the ends of what a session last sent, to find a text that is cut across consecutive calls.

use super::pieces::{MAX_WRAPPER, readings};
use crate::ledger::{BREAK, Party};
use crate::text::{head, tail};
use std::borrow::Cow;
use std::collections::{HashMap, VecDeque};
use zeroize::Zeroizing;

/// The bytes that are kept on either side of a cut: enough for an excerpt of Chinese, encoded twice.
const KEPT: usize = 768;
const MAX_PIECES: usize = 64;
const MAX_NAMES: usize = 32;
const MAX_PARTIES: usize = 16;

type Pieces = VecDeque<Zeroizing<String>>;

/// The [`Overlap`] for each party that was sent something lately, the latest first.
#[derive(Default, Clone)]
pub struct Overlaps {
    by_party: Vec<(Party, Overlap)>,
    /// The party of the last remote call.
    pub last_party: Option<Party>,
}

impl Overlaps {
    /// The overlap for `party`, which starts as a copy of the one in `earlier`.
    pub fn of(&mut self, party: Party, earlier: &Self) -> &mut Overlap {
        let own = self.by_party.extract_if(.., |(known, _)| *known == party).next();
        let copy = || earlier.by_party.iter().find(|(known, _)| *known == party).cloned();
        self.by_party.truncate(MAX_PARTIES - 1);
        self.by_party.insert(0, own.or_else(copy).unwrap_or((party, Overlap::default())));
        &mut self.by_party[0].1
    }

    /// Takes over the overlaps that a call has changed.
    pub fn update(&mut self, changed: Self) {
        self.by_party.retain(|(party, _)| changed.by_party.iter().all(|(other, _)| other != party));
        self.by_party.splice(..0, changed.by_party);
        self.by_party.truncate(MAX_PARTIES);
        self.last_party = changed.last_party.or(self.last_party);
    }
}

/// The last values that were sent to one party, under each argument's name.
#[derive(Default, Clone)]
pub struct Overlap {
    by_name: HashMap<String, Pieces>,
    /// The name of the last call's longest value, which the next call may continue under another name.
    longest: String,
}

impl Overlap {
    /// Notes the `fields` of a call, and returns each one joined to those before it.
    pub fn join(&mut self, fields: &[(&str, &str)]) -> Vec<String> {
        let Some(&(longest, _)) = fields.iter().max_by_key(|(_, value)| value.len()) else { return Vec::new() };
        if !self.by_name.contains_key(longest) {
            let borrowed = self.by_name.get(&self.longest).cloned().unwrap_or_default();
            if self.by_name.len() >= MAX_NAMES {
                self.by_name.clear();
            }
            self.by_name.insert(longest.into(), borrowed);
        }
        longest.clone_into(&mut self.longest);
        let mut joined = Vec::new();
        let mut by_name: Vec<(&str, &str)> = Vec::new();
        for &(name, value) in fields {
            match by_name.iter().position(|(known, _)| *known == name) {
                Some(index) if value.len() > by_name[index].1.len() => by_name[index].1 = value,
                None if by_name.len() < MAX_NAMES => by_name.push((name, value)),
                _ => {}
            }
        }
        for (name, value) in by_name {
            if self.by_name.len() < MAX_NAMES || self.by_name.contains_key(name) {
                joined.extend(extend(self.by_name.entry(name.into()).or_default(), value));
            }
        }
        joined
    }
}

/// Adds `value` to `pieces`, and returns the text around the cut between them in each reading.
fn extend(pieces: &mut Pieces, value: &str) -> Vec<String> {
    let kept = match value.len() > 2 * KEPT {
        true => [head(value, MAX_WRAPPER), BREAK, tail(value, KEPT)].concat(),
        false => value.to_owned(),
    };
    if pieces.back().is_some_and(|last| **last == kept) {
        return Vec::new();
    }
    let start = match value.len() > 2 * KEPT {
        true => &[head(value, KEPT), BREAK, tail(value, MAX_WRAPPER)].concat(),
        false => value,
    };
    let all: Vec<_> = pieces.iter().map(|piece| piece.as_str()).chain([start]).collect();
    let across_cut = |reading: Vec<Cow<str>>| {
        let (last, before) = reading.split_last().filter(|(_, before)| !before.is_empty())?;
        Some([tail(&before.concat(), KEPT), head(last, KEPT)].concat())
    };
    let joined = readings(&all).into_iter().filter_map(across_cut).collect();
    pieces.push_back(kept.into());
    while pieces.len() > MAX_PIECES
        || pieces.iter().skip(1).map(|piece| piece.len().min(KEPT)).sum::<usize>() >= 2 * KEPT
        || pieces.len() > 1 && value.len() > KEPT
    {
        pieces.pop_front();
    }
    joined
}
