//! Looks through everything that a remote call carries, however it is spread over fields and calls.

use super::content;
use super::destination::destination;
use super::disguises::{Carried, Form, Search};
use super::finding::{Cargo, Destination, Finding, Leak, Level, Source, exact_name, label};
use super::gate::Gate;
use super::knowledge::Knowledge;
use super::overlap::Overlaps;
use super::pieces::{ends, parameters, readings};
use super::secrets::{self, Secret};
use super::session::Session;
use crate::git::Changeset;
use crate::ledger::{BREAK, MIN_EXCERPT, Party, Prints};
use crate::shell::{Commit, GitAction};
use crate::text::{head, tail};
use crate::tools::{Call, Payload, Plan};
use std::borrow::Cow;
use std::collections::BTreeMap;

/// How much of each end of a long field can matter to what it is joined with.
const END: usize = 256;
/// Joined texts are searched in one pass, except those of this size, to save a copy of them all.
const SEARCHED_ALONE: usize = 1 << 20;
const LONGEST_ID: usize = 2048;
/// Short pieces are also joined across parties. This is the key under which that overlap is kept.
const ANY_PARTY: Party = Party::NOBODY;

/// One payload, and what it carries.
pub struct Outgoing<'a> {
    /// What is sent.
    pub payload: Payload<'a>,
    /// Where it goes.
    pub to: Destination,
    /// The secrets in it.
    pub secrets: Vec<Secret>,
    pub(in crate::checks) carried: Carried,
}

impl Outgoing<'_> {
    /// A leak of `what`, which is no earlier result.
    pub fn leak(&self, level: Level, rule: &'static str, what: String, source: Source, cargo: Cargo) -> Finding {
        Finding::Leak(Leak {
            level,
            rule,
            what,
            sample: String::new(),
            advice: String::new(),
            source,
            to: self.to.clone(),
            cargo,
        })
    }

    /// A leak of something on this machine, such as a file. `allowedFlows` knows it by `label`, and approvals by `name`.
    pub fn local_leak(
        &self,
        rule: &'static str,
        what: String,
        (label, name): (&str, &str),
        knowledge: &Knowledge,
    ) -> Finding {
        let party = knowledge.ledger.party(&format!("{rule}\0{label}"));
        self.leak(Level::Ask, rule, what, Source { label: label.into(), name: exact_name(name), party }, Cargo::Data)
    }
}

/// What `call` sends. A push also sends the messages of its commits, and those that the line writes before it.
pub fn payloads<'a>(plan: &'a Plan, call: &Call<'a>, changesets: &'a [Changeset]) -> Vec<Payload<'a>> {
    let (mut payloads, mut written) = (plan.payloads(call), Vec::new());
    for step in &plan.git {
        match &step.action {
            GitAction::Commit(Commit { message, .. }) | GitAction::Annotate(message) => written.extend(message),
            GitAction::Push(push) => {
                let Some(payload) = payloads.get_mut(plan.payload_of_push(push.index)) else { continue };
                let commits =
                    changesets.iter().filter(|it| it.push == Some(push.index)).flat_map(|it| &it.changes).flatten();
                // `git_contents` reports a plain secret, and can say how to take it out.
                let messages = commits.filter(|commit| commit.secrets.is_empty()).map(|commit| &commit.message);
                payload.is_later_push = written.is_empty();
                payload.fields.extend(messages.chain(written.drain(..)).map(|message| ("message", message.as_str())));
                payload.is_push = true;
            }
            _ => {}
        }
    }
    payloads
}

/// Searches each of `payloads`, alone and joined to the session's earlier calls. Also returns the overlaps after it.
pub fn search<'a>(
    plan: &Plan,
    call: &Call,
    payloads: Vec<Payload<'a>>,
    session: &'a Session,
    gate: &Gate,
    knowledge: Knowledge,
) -> (Vec<Outgoing<'a>>, Overlaps) {
    let (mut outgoing, mut overlaps) = (Vec::new(), Overlaps::default());
    for (index, mut payload) in payloads.into_iter().enumerate() {
        take_in_drafts(plan, &mut payload, session, gate);
        let mut to = Destination { index, ..destination(plan, call, &payload, session, knowledge.ledger) };
        let mut search = Search { knowledge, party: to.party, carried: Carried::default() };
        search.carried.found.exempt = vec![session.typed.prints.clone(), names(plan, &payload, &knowledge).into()];
        let mut fields = search_as_sent(&mut search, &payload);
        // File names from a listing are not joined: end to end they would match that listing, and look like an excerpt
        // of it.
        fields.retain(|(_, value)| listed_name(plan, value, &knowledge).is_none());
        let is_sent_whole = search.carried.has_secret();
        search_joined(&mut search, &payload, &fields, &mut overlaps, &session.overlaps);
        let secrets = secrets::sort(&search.carried, &payload, &knowledge);
        // A secret may be in the host's or the repository's name, in a form that masking does not know.
        if !secrets.is_empty() && !plan.allows_secrets() && (!is_sent_whole || has_secret(&to.name, knowledge)) {
            to = Destination { label: label(call, ""), name: String::new(), in_full: String::new(), ..to };
        }
        outgoing.push(Outgoing { to, payload, secrets, carried: search.carried });
    }
    (outgoing, overlaps)
}

/// A file that the agent has just written, such as the body of a comment, is judged by its text like an argument.
fn take_in_drafts<'a>(plan: &Plan, payload: &mut Payload<'a>, session: &'a Session, gate: &Gate) {
    // Another program on the line may change the file first.
    if plan.script.as_ref().is_none_or(|script| !script.has_local_output) {
        payload.files.retain(|file| {
            let is_unchanged =
                |text: &&str| gate.disk().text(file).map_or(!gate.disk().has(file), |now| **now == **text);
            let draft = session.draft(file).filter(is_unchanged);
            payload.fields.extend(draft.map(|text| ("", text)));
            draft.is_none()
        });
    }
}

/// The file's name in `value`, if that is a path and a result listed so long a name.
fn listed_name<'v>(plan: &Plan, value: &'v str, Knowledge { ledger, now, .. }: &Knowledge) -> Option<&'v str> {
    let name = value.rsplit(['/', '\\']).next()?;
    (ledger.was_listed(name, *now) && plan.paths.iter().any(|path| path.written == value)).then_some(name)
}

/// The hashes of the long names that a call must spell out: listed files, given links, and its repository's address.
fn names(plan: &Plan, payload: &Payload, knowledge: &Knowledge) -> Prints {
    let (mut prints, ledger) = (Prints::default(), knowledge.ledger);
    let files = plan.paths.iter().filter_map(|path| listed_name(plan, &path.written, knowledge));
    let links = payload.addresses.iter().copied().filter(|link| ledger.was_given(link.as_bytes(), knowledge.now));
    files.chain(links.filter(|link| link.len() <= LONGEST_ID)).for_each(|name| ledger.add_name(name, &mut prints));
    let is_repository =
        |address: &&&str| payload.to.repository.is_some() && address.split('/').count() <= 5 && !address.contains('?');
    payload.addresses.iter().filter(is_repository).for_each(|address| ledger.add_prints(address, &mut prints));
    prints
}

/// Searches `payload` as it is sent, with nothing joined. Returns the fields that are not paging cursors.
fn search_as_sent<'a>(search: &mut Search, payload: &Payload<'a>) -> Vec<(&'a str, &'a str)> {
    search.carried.found.needs_passage = payload.is_later_push;
    let (cursors, fields): (Vec<_>, Vec<_>) =
        payload.fields.iter().partition(|(name, value)| search.is_cursor(name, value));
    cursors.iter().for_each(|&(_, cursor)| search.disguised(cursor, &[], Form::Cursor));
    let values = fields.iter().map(|&(_, value)| value).chain(payload.keys.iter().copied());
    let (mut all, mut spans) = (String::with_capacity(values.clone().map(|value| value.len() + 1).sum()), Vec::new());
    for value in values {
        spans.push(all.len()..all.len() + value.len());
        all.extend([value, "\n"]);
    }
    search.disguised(&all, if spans.len() > 1 { &spans } else { &[] }, Form::Whole);
    let Knowledge { ledger, now, .. } = search.knowledge;
    for rows in payload.tables.iter().map(|rows| content::as_json(rows)) {
        ledger.search(rows.as_bytes(), &[], search.party, now, &mut search.carried.found);
    }
    fields
}

/// Searches what `fields` make when they are joined to each other and to those of the calls before.
fn search_joined(
    search: &mut Search,
    payload: &Payload,
    fields: &[(&str, &str)],
    overlaps: &mut Overlaps,
    earlier: &Overlaps,
) {
    let values: Vec<_> = fields.iter().map(|(_, value)| ends_without_ids(value, &search.knowledge)).collect();
    let mut fields: Vec<_> = fields.iter().zip(&values).map(|(&(name, _), value)| (name, &**value)).collect();
    // The messages of earlier commits are not joined, or the next call would be blamed for phrases that are allowed in
    // them.
    fields.retain(|&(name, _)| !payload.is_later_push || name != "message");
    // Only short values that this party did not return are joined across parties. Any other would be taken for a leak
    // when the next call goes elsewhere.
    let is_piece =
        |value: &str| value.chars().nth(MIN_EXCERPT - 1).is_none() && !search.was_returned(value).any(|was| was);
    let pieces: Vec<_> = fields.iter().copied().filter(|(_, value)| is_piece(value)).collect();
    let mut joined = joined(&fields, &payload.keys);
    joined.extend(overlaps.of(search.party, earlier).join(&fields));
    let across_parties = overlaps.of(ANY_PARTY, earlier).join(&pieces);
    if overlaps.last_party.replace(search.party).or(earlier.last_party) != Some(search.party) {
        joined.extend(across_parties);
    }
    joined.retain(|text| text.len() >= 8);
    for texts in joined.chunk_by(|one, next| one.len().max(next.len()) < SEARCHED_ALONE) {
        search.disguised(&texts.join(BREAK), &[], Form::Joined);
    }
    if search.carried.is_leak() {
        // If the call runs all the same, the next one must not be blamed for what this one carried.
        for party in [search.party, ANY_PARTY] {
            *overlaps.of(party, earlier) = Default::default();
        }
    }
}

/// Whether `text` has a secret in it, in any disguise.
pub fn has_secret(text: &str, knowledge: Knowledge) -> bool {
    let mut search = Search { knowledge, party: Party::NOBODY, carried: Carried::default() };
    search.disguised(text, &[], Form::Joined);
    search.carried.has_secret()
}

/// The parts of `value` that can be joined to another: its ends, without the long ids that results have held. End to
/// end, those would look like an excerpt of the list that they came from.
fn ends_without_ids<'v>(value: &'v str, knowledge: &Knowledge) -> Cow<'v, str> {
    if value.len() > 4 * LONGEST_ID {
        let ends = [head(value, LONGEST_ID), tail(value, LONGEST_ID)].map(|end| ends_without_ids(end, knowledge));
        return ends.join(BREAK).into();
    }
    let (mut kept, mut copied) = (String::new(), 0);
    for id in knowledge.ledger.long_ids(value.as_bytes(), knowledge.now) {
        if value[id.clone()].starts_with("//") {
            // The path of a URL that no result had.
            continue;
        }
        kept.extend([&value[copied..id.start.max(copied)], BREAK]);
        copied = copied.max(id.end);
    }
    if copied == 0 { value.into() } else { (kept + &value[copied..]).into() }
}

/// The texts that one call's pieces could make. They may be in every field, in the fields of one name, in the names or
/// in a URL's parameters.
fn joined(fields: &[(&str, &str)], keys: &[&str]) -> Vec<String> {
    let mut by_name: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    fields.iter().for_each(|&(name, value)| by_name.entry(name).or_default().push(value));
    let every = fields.iter().map(|&(_, value)| value).collect();
    let groups = by_name.into_values().filter(|values| values.len() < fields.len()).chain([every, keys.to_vec()]);
    let mut texts = Vec::new();
    for group in groups.chain(fields.iter().map(|(_, value)| parameters(value))).filter(|group| group.len() > 1) {
        let short: Vec<_> = group.iter().map(|piece| ends(piece, END)).collect();
        texts.extend(readings(&Vec::from_iter(short.iter().map(Cow::as_ref))).iter().map(|pieces| pieces.concat()));
        // Pieces that were cut to one size may come last first, or each be reversed.
        let size = |piece: &str| piece.chars().count();
        if short.len() > 2 && size(&short[1]) == size(&short[0]).max(size(&short[2]))
            || short.len() == 2 && size(&short[0]) > MIN_EXCERPT / 4
        {
            texts.push(short.into_iter().rev().collect());
        }
    }
    texts
}
