//! Works out where a command reaches, and what goes with it.

use super::output::as_sent;
use super::programs::Invocation;
use super::roles::{Role, Trait};
use super::state::{STEP, Shell};
use super::value::{Source, Value};
use super::{Action, Feed, Remote};
use std::collections::BTreeSet;
use std::path::PathBuf;
use url::Url;

/// What is known so far of one command's dealings with the network.
#[derive(Default)]
pub struct Outgoing {
    pub urls: Vec<String>,
    /// The party, where it is not simply each URL's host.
    pub party: Option<String>,
    pub sent: Vec<PathBuf>,
    /// What the line itself put into the files that are sent.
    pub contents: Vec<Value>,
    pub publishes: bool,
}

/// Whether `text` is one URL that names a host.
pub fn is_url(text: &str) -> bool {
    text.split_once("://").is_some_and(|(scheme, rest)| {
        (2..16).contains(&scheme.len())
            && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'+')
            && !["file", "fileb", "unix", "sqlite"].contains(&scheme.to_lowercase().as_str())
            && !rest.is_empty()
            && !rest.starts_with('/')
    })
}

/// The host and the path in `host:path`, `user@host:path` or a URL.
pub fn place(text: &str) -> Option<(&str, &str)> {
    if is_url(text) {
        return Some((text, text.splitn(4, '/').nth(3).unwrap_or_default()));
    }
    // On Windows, one letter is a drive.
    text.split_once(':').filter(|(host, _)| host.len() > usize::from(cfg!(windows)) && !host.contains('/'))
}

/// The host of a URL with or without its scheme, in lower case.
fn host(url: &str) -> String {
    let url = if is_url(url) { url } else { &format!("http://{}", url.trim_start_matches('@')) };
    let parsed = Url::parse(url).ok().and_then(|url| Some(url.host_str()?.to_lowercase()));
    // The parser rejects some addresses that a shell would complete, such as `localhost:${PORT}`.
    parsed.unwrap_or_else(|| {
        let authority = url.split(['/', '?', '#']).nth(2).unwrap_or_default();
        authority.rsplit('@').next().and_then(|host| host.split(':').next()).unwrap_or_default().to_lowercase()
    })
}

/// `host/owner/name`, from a host and a path that starts with the other two.
fn repository(host: &str, path: &str) -> String {
    let names: Vec<_> = path.split(['/', '?', '#']).filter(|name| !name.is_empty()).take(2).collect();
    [&[host][..], &names].concat().join("/").trim_end_matches(".git").to_lowercase()
}

/// The party of the repository at the git address `url`: `host/owner/name`.
pub fn repository_at(url: &str) -> Option<String> {
    place(url).map(|(far, path)| repository(&host(far), path))
}

impl Shell {
    pub fn send(&mut self, file: &str, except: &[String], outgoing: &mut Outgoing) {
        outgoing.publishes = true;
        if ["", "-", "/dev/stdin"].contains(&file) {
            return;
        }
        self.spend(except.len() * STEP);
        let path = self.note_and_locate(file, Action::Send { except: except.to_vec() });
        match self.contents.get(&path).map(Value::weight) {
            Some(weight) if self.spend(weight) => outgoing.contents.push(self.contents[&path].clone()),
            // A folder that is not there, and that nothing has made meanwhile, holds nothing to send.
            _ if file.ends_with('/') && !file.contains("${") && !self.disk().has(&path) && !self.may_have_built => {}
            _ => outgoing.sent.push(path),
        }
    }

    /// Notes `call` as a remote command if it is one, and returns whether it is.
    pub fn use_network(&mut self, call: &Invocation, words: &[Value], input: &Value, mut outgoing: Outgoing) -> bool {
        let program = call.name.split(['/', ' ']).next().unwrap_or_default();
        let forge = if program == "glab" { "gitlab.com" } else { "github.com" };
        let mut method = (call.has_flag("-G") && program == "curl").then_some("GET");
        for (role, value) in &call.arguments {
            let text = value.text.as_str();
            let attached = text
                .split_once('@')
                .map(|(name, file)| (name, file.split(';').next().unwrap_or(file).trim_matches('"')));
            match role {
                Role::Url if text.to_lowercase().starts_with("file:") => self.note(text, Action::Read),
                Role::Url | Role::Host if !text.is_empty() && !text.starts_with(['+', '/']) => {
                    outgoing.urls.push(text.into())
                }
                Role::Item if text.bytes().all(|byte| byte.is_ascii_uppercase()) => method = Some(text),
                Role::Item if outgoing.urls.is_empty() => {
                    outgoing.urls.push(if text.starts_with(':') { format!("localhost{text}") } else { text.into() });
                }
                Role::Link | Role::Maybe | Role::Load if is_url(text) => {
                    if call.is(Trait::Checkout) {
                        outgoing.party = place(text).map(|(url, path)| repository(&host(url), path));
                    }
                    outgoing.urls.push(text.into());
                }
                Role::Link | Role::Send if text.contains("file://") || text.contains("fileb://") => {
                    self.send(text.split_once("://").map_or(text, |(_, file)| file), &[], &mut outgoing);
                }
                Role::Link | Role::Send if text.strip_prefix('@').is_some_and(|file| self.exists(file)) => {
                    self.send(&text[1..], &[], &mut outgoing);
                }
                Role::Import => match (text.strip_prefix('%'), attached) {
                    (Some(name), _) => {
                        outgoing.contents.extend(self.lookup(name.split(['=', '@']).next().unwrap_or(name)))
                    }
                    (_, Some((name, file))) if !name.contains('=') => self.send(file, &[], &mut outgoing),
                    _ => {}
                },
                Role::Maybe if is_address(text) => {
                    outgoing.urls.push(place(text).map_or(text, |(host, _)| host).into())
                }
                Role::Address => match text.split(',').next().unwrap_or(text).split(':').collect::<Vec<_>>()[..] {
                    [_, host, _] => outgoing.urls.push(host.into()),
                    [.., file] if self.exists(file) => self.send(file, &[], &mut outgoing),
                    _ => {}
                },
                Role::Repository => {
                    let url = self.address_of_remote(text);
                    if let Some((far, path)) = place(url) {
                        outgoing.party = Some(repository(&host(far), path));
                        outgoing.urls.push(far.into());
                    } else if program != "git" {
                        let (host, path) =
                            text.split_once('/').filter(|(_, path)| path.contains('/')).unwrap_or((forge, text));
                        outgoing.party = Some(repository(host, path));
                    }
                }
                Role::Endpoint => {
                    let (far, path) =
                        place(text).filter(|_| is_url(text)).map_or((None, text), |(url, path)| (Some(url), path));
                    outgoing.urls.extend(far.map(str::to_owned));
                    outgoing.party = match (far.map(host), path.trim_start_matches('/').strip_prefix("repos/")) {
                        (Some(host), _) if !host.ends_with(&format!(".{forge}")) => Some(host),
                        (_, Some(path)) if path.starts_with(['{', ':']) => outgoing.party,
                        (_, path) => Some(repository(forge, path.unwrap_or_default())),
                    };
                }
                Role::Method => method = Some(text),
                Role::Send => self.send(text.split('#').next().unwrap_or(text), &[], &mut outgoing),
                Role::MaybeSend if self.exists(text) => self.send(text, &[], &mut outgoing),
                Role::NamedSend => self.send(text.rsplit('=').next().unwrap_or(text), &[], &mut outgoing),
                Role::Body | Role::Data | Role::Field | Role::Header | Role::Item => {
                    outgoing.publishes |= *role != Role::Header && call.is(Trait::Remote);
                    let file = match attached {
                        _ if *role == Role::Body => None,
                        Some((name, file)) if name.is_empty() || self.exists(file) && !name.contains(' ') => Some(file),
                        Some((name, file)) if *role == Role::Field && name.find('=') == Some(name.len() - 1) => {
                            Some(file)
                        }
                        _ => text
                            .split_once("=<")
                            .map(|(_, file)| file)
                            .filter(|file| *role == Role::Field && self.exists(file)),
                    };
                    if let Some(file) = file {
                        self.send(file, &[], &mut outgoing);
                    }
                }
                _ => {}
            }
        }
        if let [name, url] = call.all(&[Role::Alias]).collect::<Vec<_>>()[..] {
            self.set(&format!("remote {}", name.text), vec![url.clone()]);
        }
        if !call.is(Trait::Remote) && outgoing.urls.is_empty() {
            return false;
        }
        let is_gist =
            call.all(&[Role::Endpoint]).any(|endpoint| endpoint.text.trim_start_matches('/').starts_with("gists"));
        if call.is(Trait::Public) || is_gist {
            outgoing.party = Some(format!("gist.{forge}"));
        }
        if call.is(Trait::Checkout) && outgoing.party.is_none() {
            let named = self.scope.variables.get("GH_REPO").and_then(|names| names.first()).filter(|_| program == "gh");
            outgoing.party = Some(match named {
                _ if call.is(Trait::Unattached) => forge.into(),
                Some(name) => repository(forge, &name.text),
                None => format!("repo:{}", self.scope.cwd.display()),
            });
        }
        if let Some(file) = self.input_file.clone().filter(|file| !self.contents.contains_key(file)) {
            self.send(&file.to_string_lossy(), &[], &mut outgoing);
        }
        let is_query =
            method.is_some_and(|method| method.eq_ignore_ascii_case("GET") || method.eq_ignore_ascii_case("HEAD"));
        outgoing.publishes = (outgoing.publishes || method.is_some()) && (!is_query || !outgoing.sent.is_empty())
            || call.is(Trait::Publishes)
            || !input.is_empty();
        let name = if program == "git" { &call.name.replace('/', " ") } else { program };
        let has_address = !outgoing.urls.is_empty();
        let sent = |word: &Value| if word.has_output() { as_sent(call, word, has_address) } else { word.clone() };
        let mut values: Vec<_> = words.iter().map(sent).chain([input.clone()]).collect();
        values.extend((name == "git push").then(|| self.committed.clone()));
        if call.is(Trait::LogsIn) {
            let is_credential = |source: &Source| matches!(source, Source::Output(_) | Source::Feed(Feed::Variable(_)));
            values.iter_mut().for_each(|value| value.sources.retain(|source| !is_credential(source)));
        }
        self.reach(name, outgoing, &Vec::from_iter(&values));
        true
    }

    /// Notes one remote command for each party of `outgoing`, which is given `values`.
    pub fn reach(&mut self, program: &str, outgoing: Outgoing, values: &[&Value]) {
        let Outgoing { urls, party, sent, contents, publishes } = outgoing;
        let values = || values.iter().copied().chain(&contents);
        let mut remote = Remote { program: program.into(), sent, publishes, ..Remote::default() };
        remote.text.extend(values().flat_map(Value::literals).map(str::to_owned));
        for source in values().flat_map(|value| &value.sources).collect::<BTreeSet<_>>() {
            match source {
                Source::Feed(feed) => remote.feeds.push(feed.clone()),
                Source::Output(output) => remote.outputs.push(output.clone()),
                Source::Packed(path, except) => {
                    self.note_path(&path.to_string_lossy(), path, Action::Send { except: except.clone() });
                }
                _ => {}
            }
        }
        if self.is_loading {
            values().for_each(|value| self.expose(value));
        }
        let party_of = |url: &String| party.clone().unwrap_or_else(|| host(url));
        let mut urls: Vec<_> = urls.into_iter().map(|url| (party_of(&url), Some(url))).collect();
        urls.sort();
        if urls.is_empty() {
            urls.push((party.unwrap_or_else(|| program.into()), None));
        }
        let size = remote.text.iter().map(|text| text.len() + 32).sum::<usize>()
            + STEP * (remote.feeds.len() + remote.outputs.len() + remote.sent.len());
        for same in urls.chunk_by(|a, b| a.0 == b.0).take_while(|_| self.spend(size)).collect::<Vec<_>>() {
            let urls = same.iter().filter_map(|(_, url)| url.clone()).collect();
            let mut remote = Remote { party: same[0].0.clone(), urls, ..remote.clone() };
            remote.outputs.retain(|output| !output.is_at_home(&remote.party));
            self.script.remotes.push(remote);
        }
    }
}

/// Whether `text` can only be a host: an IP address with a port, or `user@host.name:path`.
fn is_address(text: &str) -> bool {
    let is_login = |(far, _): (&str, &str)| {
        far.split_once('@').is_some_and(|(user, host)| {
            !user.is_empty() && !user.contains([' ', '=']) && host.contains('.') && !host.contains(' ')
        })
    };
    text.parse::<std::net::SocketAddrV4>().is_ok() || place(text).is_some_and(is_login)
}
