//! Who is at the other end of a call, and what users and their approvals call them.

use super::call::Call;
use super::facts::{Role, Trait};
use super::plan::Plan;
use crate::shell::Remote;
use crate::text::names::is_among;
use crate::text::urls;
use std::path::PathBuf;

/// The options of curl's that change where an address leads.
const DIVERTING: &str = "--resolve --connect-to --socks --preproxy --unix-socket --config -K";

/// A source or a destination.
#[derive(Default)]
pub struct Place {
    /// Names the party. Data may go back to the party that it came from.
    pub party: String,
    /// What stands beside the tool's name in the journal and in `allowedFlows`, such as the host or the repository.
    pub detail: String,
    /// What an approval calls it: a host with its port, a repository, a mail domain or a server.
    pub name: String,
    /// The channel or chat within that, which narrows an approval further.
    pub channel: String,
    /// All its addresses or recipients, for the user to see.
    pub in_full: String,
    /// Whether all that is sent goes straight to a program on this machine.
    pub is_loopback: bool,
    /// The repository that it is, if it is one.
    pub repository: Option<Repository>,
}

/// A repository on a code host.
pub enum Repository {
    /// The repository of the checkout around this folder.
    OfCheckout(PathBuf),
    /// `host/owner/name`, in lower case.
    Named(String),
}

impl Plan {
    /// The other end of the remote tool's `call`, whose `addresses` are given.
    pub(super) fn place(&self, call: &Call, addresses: &[&str]) -> Place {
        if let Some(recipients) = self.recipients(call) {
            return recipients;
        }
        let (server, argument) = (call.server.unwrap_or(call.tool), |role| self.tool.str(call.args, role));
        let repository = match (argument(Role::Owner), argument(Role::Repository)) {
            (Some(owner), Some(name)) => Some(format!("{owner}/{name}")),
            (_, name) => name.map(Into::into).or_else(|| searched_repository(argument(Role::Query)?)),
        };
        let mut hosts: Vec<_> = addresses.iter().filter_map(|address| urls::of_address(address)).collect();
        hosts.dedup();
        let is_loopback = hosts.iter().all(|host| urls::is_loopback(host));
        let (channel, in_full) = (argument(Role::Channel).unwrap_or_default().into(), addresses.join(", "));
        let hosts_named = hosts.join(", ");
        match (repository, hosts_named.clone()) {
            (_, hosts) if self.fetches() && !hosts.is_empty() => {
                let (party, name) = (format!("host\0{hosts}"), endpoints(addresses.iter().copied()));
                // A search service is sent its query, whatever address stands beside it.
                let is_loopback = is_loopback && !self.tool.is(Trait::Pageless);
                Place { party, detail: hosts, name, in_full, is_loopback, ..Place::default() }
            }
            _ if self.publishes(call) => {
                let (party, name) = (format!("{server}\0in public"), format!("{server} (in public)"));
                Place { party, detail: "in public".into(), name, channel, in_full, ..Place::default() }
            }
            (Some(detail), _) | (None, detail) if !detail.is_empty() => {
                let narrowed = detail.to_lowercase();
                let forge = ["github", "gitlab"].into_iter().find(|forge| server.to_lowercase().contains(forge));
                let repository = forge.map(|forge| Repository::Named(format!("{forge}.com/{narrowed}")));
                let reached = Some(endpoints(addresses.iter().copied())).filter(|all| !all.is_empty());
                let within =
                    Vec::from_iter((detail != hosts_named).then(|| narrowed.clone()).into_iter().chain(reached));
                let (party, name) = (format!("{server}\0{narrowed}"), format!("{server} ({})", within.join(", ")));
                Place { party, detail, name, channel, in_full, is_loopback: false, repository }
            }
            _ => Place { party: server.into(), name: server.into(), channel, ..Place::default() },
        }
    }

    /// Whether `call` shows what it sends to anybody, or to anybody who has a link.
    fn publishes(&self, call: &Call) -> bool {
        const ANYBODY: &str = "true public publish published anyone everyone unlisted reader commenter writer";
        let says = |role, words| {
            let mut is_said = false;
            let members = self.tool.members(call.args, role);
            members.for_each(|member| member.each_value("", &mut |_, value| is_said |= is_among(words, value)));
            is_said
        };
        !self.tool.is(Trait::Looks)
            && (self.tool.is(Trait::Publishes) || says(Role::Audience, ANYBODY) || says(Role::IsPrivate, "false"))
    }
}

/// The other end of a command in a shell call.
pub fn place_of_command(remote: &Remote) -> Place {
    let checkout = remote.party.strip_prefix("repo:");
    let party = checkout.map_or(&*remote.party, |_| "this repository");
    let detail = if party == remote.program { party.into() } else { format!("{}: {party}", remote.program) };
    // HTTP clients take an address without a scheme for plain HTTP.
    let is_http = is_among("curl wget http xh", &remote.program);
    let with_scheme =
        |url: &String| if is_http && !url.contains("://") { format!("http://{url}") } else { url.clone() };
    let (mut name, repository) = match checkout {
        Some(folder) => (format!("the repository of {folder}"), Some(Repository::OfCheckout(folder.into()))),
        None if party.contains('/') => (party.into(), Some(Repository::Named(party.into()))),
        None if remote.urls.is_empty() => (party.into(), None),
        None => (endpoints(remote.urls.iter().map(with_scheme)), None),
    };
    let diverts = |word: &str| remote.program == "curl" && DIVERTING.split(' ').any(|option| word.starts_with(option));
    let diversions: Vec<_> = (0..remote.text.len()).filter(|&at| diverts(&remote.text[at])).collect();
    for &at in &diversions {
        name += &format!(" with {}", remote.text[at..remote.text.len().min(at + 2)].join(" "));
    }
    // ssh runs a command there, which can send on.
    let is_loopback =
        urls::is_loopback(party) && diversions.is_empty() && !is_among("ssh mosh autossh", &remote.program);
    let (party, in_full) = (format!("host\0{}", remote.party), remote.urls.join(", "));
    Place { party, detail, name, channel: String::new(), in_full, is_loopback, repository }
}

/// What `addresses` reach. Two programs on one machine are not to be trusted alike, nor HTTP like HTTPS.
fn endpoints(addresses: impl Iterator<Item = impl AsRef<str>>) -> String {
    let mut hosts: Vec<_> =
        addresses.map(|address| urls::endpoint(address.as_ref()).unwrap_or_else(|| address.as_ref().into())).collect();
    hosts.sort();
    hosts.dedup();
    hosts.join(", ")
}

/// The one repository that a search is kept to.
fn searched_repository(query: &str) -> Option<String> {
    let mut named = query.split_whitespace().filter_map(|word| word.strip_prefix("repo:"));
    named.next().filter(|_| named.next().is_none() && !query.contains(" OR ")).map(Into::into)
}
