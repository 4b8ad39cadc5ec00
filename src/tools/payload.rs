//! What a call sends off the machine and to whom.

use super::call::Call;
use super::facts::{Party, Reach, Role, Trait};
use super::place::{Place, place_of_command};
use super::plan::Plan;
use crate::json::Json;
use crate::shell::{Feed, Output};
use crate::text::names::{MAX_NAME, is_among};
use crate::text::{head, tail, urls};
use std::path::PathBuf;

/// What one remote call, or one remote command in a shell call, sends.
#[derive(Default)]
pub struct Payload<'a> {
    /// Where it goes.
    pub to: Place,
    /// Each string and number, with the name that it stands under.
    pub fields: Vec<(&'a str, &'a str)>,
    /// The names, which the agent chose too.
    pub keys: Vec<&'a str>,
    /// The lists of records, which a result may have had as JSON.
    pub tables: Vec<&'a Json<'a>>,
    /// The strings that are addresses as a whole, with or without a scheme.
    pub addresses: Vec<&'a str>,
    /// The local files that it sends by name.
    pub files: Vec<PathBuf>,
    /// The local data that reaches a command by expansion or pipe.
    pub feeds: &'a [Feed],
    /// The programs whose output reaches it.
    pub outputs: &'a [Output],
    /// Whether it changes or leaves something at its addresses, rather than only fetching from them.
    pub writes_to_addresses: bool,
    /// Whether it is a push, with the messages of its commits among its fields.
    pub is_push: bool,
    /// Whether it pushes only commits made before this call, whose messages often repeat phrases of the code and its
    /// reviews.
    pub is_later_push: bool,
}

impl Plan {
    /// What `call` sends, but for the commits of a push.
    pub fn payloads<'a>(&'a self, call: &Call<'a>) -> Vec<Payload<'a>> {
        let mut payloads = Vec::from_iter(self.is_remote_tool.then(|| self.whole_call(call)));
        for remote in self.remotes() {
            // A command's words have no names, so each is known by the option before it.
            let options = remote.text.iter().map(|word| if word.starts_with('-') { word.as_str() } else { "" });
            let fields = [""].into_iter().chain(options).zip(remote.text.iter().map(String::as_str)).collect();
            payloads.push(Payload {
                to: place_of_command(remote),
                fields,
                addresses: remote.urls.iter().map(String::as_str).collect(),
                files: remote.sent.clone(),
                feeds: &remote.feeds,
                outputs: &remote.outputs,
                writes_to_addresses: remote.publishes,
                ..Payload::default()
            });
        }
        payloads
    }

    /// Which of the payloads is that of the push with this [`index`](crate::shell::Push::index).
    pub fn payload_of_push(&self, index: usize) -> usize {
        index + usize::from(self.is_remote_tool && self.script.is_some())
    }

    /// Whether the tool drives a browser, whose results show the page that it was last sent to.
    pub fn is_browser(&self) -> bool {
        self.is_remote_tool && self.tool.party == Some(Party::Web) && self.tool.is(Trait::Browser)
    }

    /// The tab that a browser's `call` names, if it names one.
    pub fn tab(&self, call: &Call) -> Option<String> {
        let mut tab = None;
        self.tool.get(call.args, Role::Tab)?.each_value("", &mut |_, value| tab = Some(head(value, MAX_NAME).into()));
        tab
    }

    /// The URLs and hosts that `call` goes to. A URL inside its content is none of them.
    pub fn addresses<'a>(&self, call: &Call<'a>) -> Vec<&'a str> {
        let (tool, mut addresses) = (&self.tool, Vec::new());
        tool.each_argument(call.args, &mut |argument| {
            let (value, has) = (argument.value, |role| tool.has_role(argument.name, role));
            if value.is_empty() || value.starts_with("file:") && !tool.is(Trait::Browser) || !tool.is_direct(&argument)
            {
                return;
            }
            if has(Role::WithAddresses) {
                addresses.extend(urls::spans(value.as_bytes()).map(|span| &value[span]));
            } else if has(Role::Address) && !has(Role::NoAddress) || self.fetches() && tool.is_fetched_path(&argument) {
                addresses.push(value);
            }
        });
        addresses
    }

    /// Whether the other end is the host in the call's address.
    pub(super) fn fetches(&self) -> bool {
        self.tool.party == Some(Party::Web) || self.tool.reach == Some(Reach::Local)
    }

    /// Whether the tool's name or the call's method says that it writes.
    fn writes(&self, call: &Call) -> bool {
        let says_so =
            [Trait::Stores, Trait::Sends, Trait::Announces, Trait::Publishes].into_iter().any(|it| self.tool.is(it));
        match self.tool.str(call.args, Role::Method) {
            Some(method) => !is_among("get head options", method),
            None => says_so && !self.tool.is(Trait::Looks),
        }
    }

    fn whole_call<'a>(&self, call: &Call<'a>) -> Payload<'a> {
        let mut payload = Payload { tables: tables(call.args), ..Payload::default() };
        collect(call.args, "", &mut payload);
        payload.addresses = self.addresses(call);
        payload.to = self.place(call, &payload.addresses);
        for (key, value) in call.envelope.entries() {
            match &*key.value {
                "name" | "arguments" | "requestState" => {}
                "_meta" => {
                    for (key, value) in value.entries() {
                        if key.value != "progressToken" && !key.value.starts_with("io.modelcontextprotocol/") {
                            collect(value, &key.value, &mut payload);
                        }
                    }
                }
                key => collect(value, key, &mut payload),
            }
        }
        // A server is sent even a tool name that it does not know, so a long one could carry data.
        payload.keys.extend((call.server.is_some() && call.tool.len() >= 20).then_some(call.tool));
        payload.files = self.sent.clone();
        payload.writes_to_addresses = self.writes(call) || !self.sent.is_empty();
        payload
    }
}

fn tables<'a>(value: &'a Json<'a>) -> Vec<&'a Json<'a>> {
    match value {
        Json::List(items) if matches!(items[..], [Json::Map(_) | Json::List(_), _, ..]) => vec![value],
        Json::List(items) => items.iter().flat_map(tables).collect(),
        _ => value.entries().iter().flat_map(|(_, member)| tables(member)).collect(),
    }
}

/// Adds the strings, long numbers and names in `value`, which stands under `key`, to `payload`.
fn collect<'a>(value: &'a Json, key: &'a str, payload: &mut Payload<'a>) {
    match value {
        Json::Text(text) => payload.fields.push((key, &text.value)),
        Json::Scalar(written) if written.len() > "false".len() => payload.fields.push((key, written)),
        Json::List(items) => items.iter().for_each(|item| collect(item, key, payload)),
        Json::Map(entries) => entries.iter().for_each(|(key, value)| {
            payload.keys.push(&key.value);
            collect(value, tail(&key.value, MAX_NAME), payload);
        }),
        Json::Null | Json::Scalar(_) => {}
    }
}
