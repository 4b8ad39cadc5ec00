//! Sorts the secrets that were found in a payload by how they are known, and names each for the user.

use super::disguises::Carried;
use super::finding::{described, tag};
use super::knowledge::Knowledge;
use super::slot::{is_header, names_in};
use crate::scrub::{self, named};
use crate::tools::Payload;
use std::collections::HashSet;
use zeroize::Zeroizing;

/// How many words of one field are tried as a token that goes back to its issuer. Such a field is short.
const MAX_PIECES: usize = 256;

/// How sure it is that a secret should not be in a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grade {
    /// A known value, a token in a format of its own, or a value that was masked, and that the agent should not have.
    Certain,
    /// A password or token that the guard never saw, with only its name to go by.
    Likely,
}

/// One secret in a payload.
pub struct Secret {
    /// How sure it is.
    pub grade: Grade,
    /// Its type.
    pub kind: &'static str,
    /// What an approval calls it; empty if it cannot be told from others.
    pub name: String,
    /// Where it came from, if that is known.
    pub origin: String,
    /// Its value, if that is known.
    pub value: Zeroizing<String>,
}

/// Each secret that is `carried` in `payload`, once, but for tokens that go back to whoever handed them out.
pub fn sort(carried: &Carried, payload: &Payload, knowledge: &Knowledge) -> Vec<Secret> {
    let (mut secrets, mut from_results) = (Vec::new(), carried.found.secrets.clone());
    let at_home = if from_results.is_empty() { HashSet::new() } else { going_home(carried, payload, knowledge) };
    let key_of = |value: &str| knowledge.ledger.key_of_secret(value).unwrap_or_default();
    for known in &carried.known {
        let value = Zeroizing::new(String::from_utf8_lossy(known.expose()).into_owned());
        from_results.remove(&key_of(&value));
        let name = if known.name.is_empty() { String::new() } else { format!("the secret {}", known.name) };
        secrets.push(Secret { grade: Grade::Certain, kind: "known secret", name, origin: known.name.clone(), value });
    }
    for (kind, value) in &carried.by_shape {
        let (seen, is_key) = (from_results.remove(&key_of(value)), scrub::is_vendor_key(kind));
        if let Some(known) = secrets.iter_mut().find(|it| it.value == *value) {
            known.kind = if is_key { kind } else { known.kind };
        } else if !at_home.contains(&key_of(value)) || is_key && !scrub::may_sign_link(kind) {
            let grade = if is_key || *kind == "jwt" || seen.is_some() { Grade::Certain } else { Grade::Likely };
            let origin = seen.and_then(|it| it.origin).map(|origin| described(&origin)).unwrap_or_default();
            secrets.push(Secret {
                grade,
                kind,
                name: format!("the {kind} {}", tag(value.as_bytes())),
                origin,
                value: value.clone(),
            });
        }
    }
    for (_, seen) in from_results.into_iter().filter(|(key, _)| !at_home.contains(key)) {
        let (name, origin) =
            seen.origin.map(|it| (format!("a secret from {}", it.name()), described(&it))).unwrap_or_default();
        secrets.push(Secret { grade: Grade::Certain, kind: "secret", name, origin, value: Zeroizing::default() });
    }
    if carried.has_more_secrets {
        let (name, origin, value) = Default::default();
        secrets.push(Secret { grade: Grade::Likely, kind: "and more", name, origin, value });
    }
    secrets
}

/// The hashes of the secrets that stand undisguised as a value of their own, in a call to the party that returned them
/// or in a link that a result gave.
fn going_home(carried: &Carried, payload: &Payload, Knowledge { ledger, now, .. }: &Knowledge) -> HashSet<u64> {
    let mut keys = HashSet::new();
    for &(name, text) in &payload.fields {
        let is_given = payload.addresses.contains(&text) && ledger.was_given(text.as_bytes(), *now);
        let mut tried = HashSet::new();
        let pieces = text.split(|character: char| character.is_whitespace() || "\"'&;,?".contains(character));
        let values = pieces.flat_map(|piece| [piece, piece.split_once('=').map_or("", |(_, value)| value)]);
        for value in values.chain([text]).take(MAX_PIECES) {
            let key = ledger.key_of_secret(value).filter(|&key| tried.insert(key));
            let Some((key, seen)) = key.and_then(|key| carried.found.secrets.get_key_value(&key)) else { continue };
            let is_alone = || names_in(text, value).is_some() || is_header(text, value);
            // No server asks for a login token as its paging cursor.
            if is_given || seen.is_returned && named::label(name.as_bytes()) != Some(named::Label::Cursor) && is_alone()
            {
                keys.insert(*key);
            }
        }
    }
    keys
}
