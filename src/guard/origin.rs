//! Works out where a result came from, and notes there the values that were masked in it.

use super::disk::RealDisk;
use super::secrets::Secrets;
use crate::checks::support::slot::link_around;
use crate::checks::support::{Handles, Page, Position, Session, Sighting, Trust, Visit, exact_name, label, tag};
use crate::json::{Edit, Json};
use crate::ledger::{Class, Ledger, Origin};
use crate::shell::Disk;
use crate::text::{head, urls};
use crate::tools::{Asked, Call, Data, Plan, Trait};
use std::collections::HashMap;
use std::path::PathBuf;

/// How much of a query is kept for questions. Twice as much is masked first, so that no secret is cut unseen.
const QUERY: usize = 128;
/// How many places of one value in one result are noted.
const MAX_PLACES: usize = 8;

/// Where one result came from.
#[derive(Default)]
pub struct Provenance {
    /// The part that the ledger keeps.
    pub origin: Origin,
    /// Whether it came from another machine, where others may have written it.
    pub is_from_outside: bool,
    /// The name of the party that handed out what is in it, if one surely did.
    party: Option<String>,
    /// The one file that it shows.
    file: Option<PathBuf>,
    /// Whether a local command printed it, so that the agent may have chosen what it says.
    is_made_here: bool,
}

/// Follows the browser that `call` drives to the page that its `result` shows. Returns that page, and whether it
/// is on an inside network.
pub fn follow_browser(plan: &Plan, call: &Call, result: &Json, session: &mut Session) -> (Option<Page>, bool) {
    let (server, addresses, mut text) = (call.server.unwrap_or_default(), plan.addresses(call), String::new());
    result.each_string("", &mut |_, string| text.extend([&string.value, "\n"]));
    let (tab, lists_tabs) = (plan.tab(call), plan.tool.is(Trait::ListsTabs));
    let visit = Visit { tab: tab.as_deref(), address: addresses.first().copied(), lists_tabs, result: &text };
    let (page, is_inside) = session.browsers.entry(server.into()).or_default().follow(&visit);
    (page, is_inside && plan.declared.data.is_none())
}

impl Provenance {
    /// The provenance of the result of `call`. `browser` is what [`follow_browser`] returned, if the tool drives one.
    pub fn of(
        plan: &Plan,
        call: &Call,
        browser: Option<(Option<Page>, bool)>,
        ledger: &Ledger,
        secrets: &Secrets,
    ) -> Self {
        let (place, data) = plan.source(call);
        let (page, is_inside) = browser.clone().unwrap_or_default();
        let label = secrets.masked(&label(call, &place.detail));
        let asked = match plan.asked(call) {
            Asked::Query(query) => page.as_ref().map_or(Asked::Query(query), |page| Asked::Page(page.address.clone())),
            asked => asked,
        };
        let named = |source: &str| exact_name(&secrets.masked(source));
        let (source, query) = match &asked {
            Asked::Files(files) => (named(&Vec::from_iter(files.iter().map(|it| it.to_string_lossy())).join(", ")), ""),
            Asked::Page(address) if !address.contains('?') => (named(&urls::without_query(address)), ""),
            Asked::Page(address) => {
                (format!("{} {}", named(&urls::without_query(address)), tag(address.as_bytes())), &**address)
            }
            Asked::Query(query) if query.is_empty() => (label.clone(), ""),
            Asked::Query(query) => (format!("{label} {}", tag(query.as_bytes())), &**query),
        };
        // The question that shows the query makes it printable.
        let query = if query.is_empty() { String::new() } else { secrets.masked(head(query, 2 * QUERY)) };
        let query = head(&query, QUERY).to_owned();
        let is_remote = !place.name.is_empty();
        // An address may lead to another host, whose page the result then shows.
        let from = match browser {
            Some(_) => page.as_ref().and_then(Page::party).unwrap_or_else(|| call.server.unwrap_or_default().into()),
            None => place.party,
        };
        let party = match call.server {
            // A page may show another site's secrets in a frame, so only a site on this machine is taken at its word.
            _ if browser.is_some() => {
                page.filter(|page| page.trust == Trust::Confirmed && page.is_loopback()).map(|page| page.endpoint)
            }
            _ if !plan.has_one_source() => None,
            _ if is_remote => Some(place.name),
            Some(server) if plan.script.is_none() && plan.paths.is_empty() => Some(server.into()),
            _ => None,
        };
        let class = if data == Data::Private || is_inside { Class::Private } else { Class::Public };
        Self {
            origin: Origin { class, party: ledger.party(&from), label, source, query },
            is_from_outside: plan.is_remote(),
            is_made_here: plan.script.is_some() && party.is_none(),
            party,
            file: if let Asked::Files(mut files) = asked
                && files.len() == 1
            {
                files.pop()
            } else {
                None
            },
        }
    }

    /// The provenance of text that reaches the model without a call, such as an instruction file.
    pub fn beside(call: &Call) -> Self {
        Self { origin: Origin { label: label(call, ""), ..Origin::default() }, is_made_here: true, ..Self::default() }
    }

    /// Notes in `handles` where each value that the sorted `edits` mask stood in `result`.
    pub fn sight(&self, call: &Call, result: &Json, edits: &[Edit], handles: &mut Handles) {
        let (file, mut counts) = (self.file.as_ref().map(|file| RealDisk.resolve(file)), HashMap::new());
        result.each_string("", &mut |key, text| {
            // Only the masked text is looked at, so that no secret becomes part of another's name or link.
            let (mut masked, mut places, mut copied) = (String::new(), Vec::new(), 0);
            for edit in text.own_edits(edits) {
                masked.extend([&text.value[copied..edit.range.start], &edit.with]);
                let count = counts.entry(&edit.with).and_modify(|count| *count += 1).or_insert(1);
                places.extend((*count <= MAX_PLACES).then(|| masked.len() - edit.with.len()..masked.len()));
                copied = edit.range.end;
            }
            if places.is_empty() {
                return;
            }
            masked.push_str(&text.value[copied..]);
            let is_in_json =
                text.value.contains('\\') && matches!(Json::parse(&text.value), Ok(Json::Map(_) | Json::List(_)));
            for place in
                places.into_iter().filter(|place| handles.get(&masked[place.clone()]).is_some()).collect::<Vec<_>>()
            {
                let position = Position::between(&masked[..place.start], &masked[place.end..]);
                let link = link_around(&masked, &place);
                let (is_in_link, link) = (link.is_some(), link.filter(|link| self.vouches_for(link, call)));
                let lead = if place.len() == masked.len() { key } else { &position.lead }.to_owned();
                let sighting =
                    Sighting { party: self.party.clone(), file: file.clone(), position, link, is_in_link, is_in_json };
                handles.sight(&masked[place], sighting, |handle| {
                    let is_name =
                        (1..=40).contains(&lead.len()) && !lead.starts_with(|first: char| first.is_ascii_digit());
                    exact_name(&format!("{} in {}", if is_name { &lead } else { handle.kind }, self.origin.name()))
                });
            }
        });
    }

    /// Whether `link` is the result's own. The agent can have a command or a query put a value into a link to any host.
    fn vouches_for(&self, link: &str, call: &Call) -> bool {
        let Some(host) = urls::of_address(link) else { return false };
        let mut is_asked_for = false;
        call.args.each_string("", &mut |_, text| is_asked_for |= text.value.to_lowercase().contains(&host));
        self.party.is_some() && self.party == urls::endpoint(link)
            || !is_asked_for && (!self.is_made_here || urls::is_loopback(&host))
    }
}
