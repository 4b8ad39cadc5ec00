//! Follows what a program prints into the remote commands that are given it.

use super::Feed;
use super::programs::Invocation;
use super::roles::{Prints, Role};
use super::state::Shell;
use super::value::{Source, UNKNOWN, Value};
use crate::text::names::is_among;

/// The output of one program.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Output {
    /// The program and its subcommands, such as `gh auth token`.
    pub program: String,
    /// Whether it is a password or a token, rather than private data.
    pub is_credential: bool,
    /// The party that it came from, spelled as [`Remote::party`](super::Remote::party); empty for this machine.
    pub party: String,
    /// The domains of the service that a credential is for, or the programs that other output is made for.
    pub homes: &'static [&'static str],
    /// Whether it stands where a server looks for a login: in a header, or before a host.
    pub is_login: bool,
}

impl Output {
    /// Whether this output may go to `party`: it came from there, or is meant for it, as `gh auth token` is for GitHub.
    pub fn is_at_home(&self, party: &str) -> bool {
        let host = party.split('/').next().unwrap_or(party);
        let is_below = |home: &&str| host.strip_suffix(home).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
        // A credential comes from this machine's store, whatever service its program talks to.
        self.party == party && (!self.is_credential || self.homes.is_empty())
            || (self.is_login || !self.is_credential) && self.homes.iter().any(is_below)
    }
}

impl Shell {
    /// Notes where what the whole line has `printed` comes from.
    pub fn note_printed(&mut self, printed: &Value) {
        for source in &printed.sources {
            match source {
                Source::Output(output) if output.is_credential => self.script.prints_credential = true,
                Source::Feed(Feed::Variable(name)) => self.script.printed_variables.push(name.clone()),
                Source::Output(_) | Source::Feed(_) => self.script.prints_more = true,
                _ => {}
            }
        }
        self.script.prints_more |= printed.text.matches("${").count() > 1;
    }

    /// The source of what `call` prints; `None` for mere names and numbers. `party` is its other end, if it is remote.
    pub fn output_of(&self, call: &Invocation, party: Option<&str>) -> Option<Source> {
        let prints = if call.has_flag("--version") || call.has_flag("--help") { Prints::Little } else { call.prints() };
        let party = match party {
            Some(party) => party.into(),
            None if call.name.split('/').next() == Some("git") && prints != Prints::Credential => {
                format!("repo:{}", self.scope.cwd.display())
            }
            None => String::new(),
        };
        let (program, is_credential) = (call.name.replace('/', " "), prints == Prints::Credential);
        (prints != Prints::Little)
            .then(|| Source::Output(Output { program, is_credential, party, homes: call.homes(), is_login: false }))
    }
}

/// `word` of the remote `call`, without the outputs in it that only log in or say where to go.
pub fn as_sent(call: &Invocation, word: &Value, has_address: bool) -> Value {
    let has_role =
        |roles| call.all(roles).any(|value| word.text.ends_with(&value.text) && value.sources == word.sources);
    let host = word.text.split_once("://").map_or(&*word.text, |(_, rest)| rest);
    let is_address = has_role(&[Role::Url, Role::Host, Role::Item])
        && host.split(['/', ':']).next().is_some_and(|host| host.rsplit('@').next() == Some(UNKNOWN))
        && word.text.matches(UNKNOWN).count() == 1;
    // A program with a service of its own takes most of its words for names there.
    let is_content = has_address && !is_among("git gh glab", call.name.split('/').next().unwrap_or_default())
        || has_role(&[Role::Body, Role::Data, Role::Field, Role::Header]);
    let is_dropped = !has_address && has_role(&[Role::Login]);
    let is_login = has_role(&[Role::Header])
        || has_address && has_role(&[Role::Text])
        || has_role(&[Role::Url, Role::Repository]) && host.contains(&format!("{UNKNOWN}@"));
    let sources = word.sources.iter().filter_map(|source| match source {
        Source::Output(output) => (!is_dropped && (output.is_credential || is_content && !is_address))
            .then(|| Source::Output(Output { is_login, ..output.clone() })),
        other => Some(other.clone()),
    });
    Value { text: word.text.clone(), sources: sources.collect() }
}
