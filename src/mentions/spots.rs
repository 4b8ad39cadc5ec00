//! Finds the addresses, hosts, handles and numbers in a text, in one pass.

use super::numbers;
use super::words::after_escape;
use crate::text::ByteSet;
use crate::text::block::{Block, set_bits};
use std::ops::Range;

const LOCAL_PART: ByteSet = ByteSet::ALNUM.with(b"._+-");
const HOST: ByteSet = ByteSet::ALNUM.with(b".-");
const HANDLE: ByteSet = ByteSet::ALNUM.with(b"._-");
const IN_URL: ByteSet = ByteSet::ALNUM.with(b"-._~:/?#@!$&*+;=%{}");
/// No host or address is longer.
const MAX_NAME: usize = 254;
/// Anybody can have an account at these hosts, so the destination includes the account: `github.com/other`.
const CODE_HOSTS: [&str; 6] =
    ["github.com", "raw.githubusercontent.com", "gitlab.com", "bitbucket.org", "codeberg.org", "huggingface.co"];

/// What a destination looks like.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// An e-mail address.
    Address,
    /// A host, alone or in a URL.
    Host,
    /// A user's name after an `@`.
    Handle,
    /// The number of an account, a wallet or a telephone.
    Number,
}

/// One address, host, handle or number, before it is known whether it is a field or free text.
pub struct Spot {
    pub shape: Shape,
    /// Its name as a destination. A short number has none, but may still be personal data.
    pub name: Option<String>,
    pub range: Range<usize>,
}

/// The spots in `text`, in order and without overlap.
pub fn all(text: &str, with_handles: bool) -> Vec<Spot> {
    let (mut spots, mut done, mut earlier) = (Vec::<Spot>::new(), 0, [0; 2]);
    let mut look_at = |at: usize| {
        let floor = spots.last().map_or(0, |spot| spot.range.end);
        let spot = match text.as_bytes()[at] {
            _ if at < floor => None,
            b'@' => address(text, at, floor).or_else(|| handle(text, at).filter(|_| with_handles)),
            b':' => url(text, at, floor),
            b'.' => bare_host(text, at, floor),
            _ if at < done => None,
            _ => {
                let (range, is_number) = numbers::around(text.as_bytes(), at, floor.max(done));
                done = range.end;
                is_number.then(|| number(text, range))
            }
        };
        spots.extend(spot);
    };
    Block::each_widest(
        text.as_bytes(),
        #[inline(always)]
        |start, block| {
            // What stands after the block's last bytes is not known here, so those count whatever follows.
            let ahead = |mask: u64, by: u32| mask >> by | !(u64::MAX >> by);
            let (digits, capitals) = (block.among([(b'0', b'9')]), block.among([(b'A', b'Z')]));
            let letters = capitals | block.among([(b'a', b'z')]);
            let ends = !(letters | digits | block.among([(b'(', b'('), (b'_', b'_')]));
            let is_short = ahead(ends, 3) | ahead(ends, 4) | ahead(ends, 5) | ahead(block.equal(b'x'), 2);
            let dots =
                block.equal(b'.') & (ahead(letters, 1) & ahead(letters, 2) & is_short | (block.equal(b'w') << 1 | 1));
            let schemes = block.equal(b':') & ahead(block.equal(b'/'), 1);
            // Two digits that end four characters of a number, such as `C01X00` or `3 45`.
            let behind = |mask: u64, earlier: u64, by: u32| mask << by | earlier >> (64 - by);
            let after_digit = behind(digits, earlier[0], 1);
            let inside = digits | capitals | block.among([(b' ', b' '), (b'-', b'.')]) & after_digit;
            let numbers = digits & after_digit & behind(inside, earlier[1], 2) & behind(inside, earlier[1], 3);
            earlier = [digits, inside];
            set_bits(block.equal(b'@') | dots | schemes | numbers).for_each(|bit| look_at(start + bit));
        },
    );
    spots
}

fn address(text: &str, at: usize, floor: usize) -> Option<Spot> {
    let bytes = text.as_bytes();
    let start = after_escape(bytes, LOCAL_PART.skip_back(bytes, at, floor.max(at.saturating_sub(MAX_NAME))));
    let start = const { ByteSet::of(b".-+") }.skip(bytes, start);
    let domain = host_at(text, at + 1).filter(|domain| start < at && has_suffix(domain))?;
    // Mail to `ada+anything@` reaches `ada@`.
    let mailbox = text[start..at].split('+').next()?;
    let name = format!("{mailbox}@{domain}").to_ascii_lowercase();
    Some(Spot { shape: Shape::Address, name: Some(name), range: start..at + 1 + domain.len() })
}

fn handle(text: &str, at: usize) -> Option<Spot> {
    let bytes = &text.as_bytes()[..text.len().min(at + MAX_NAME)];
    let name = text[at + 1..HANDLE.skip(bytes, at + 1)].trim_end_matches('.');
    let end = at + 1 + name.len();
    let is_alone = (at == 0 || !HANDLE.has(bytes[at - 1]) || after_escape(bytes, at - 1) == at)
        && !text[end..].starts_with(['/', '(']);
    (is_alone && is_handle(name)).then(|| Spot { shape: Shape::Handle, name: handle_name(name), range: at..end })
}

/// The name of the handle that is all of `written`, with or without its `@`.
pub fn handle_name(written: &str) -> Option<String> {
    let name = written.strip_prefix('@').unwrap_or(written);
    is_handle(name).then(|| format!("@{}", name.to_ascii_lowercase()))
}

/// Whether `name` could be a user's name on a code host or in a chat.
fn is_handle(name: &str) -> bool {
    (2..40).contains(&name.len()) && name.bytes().all(|byte| HANDLE.has(byte))
}

fn url(text: &str, colon: usize, floor: usize) -> Option<Spot> {
    let bytes = text.as_bytes();
    let end = text[colon..].starts_with("://").then(|| IN_URL.skip(bytes, colon))?;
    let start = const { ByteSet::ALNUM.with(b"+") }.skip_back(bytes, colon, floor.max(colon.saturating_sub(16)));
    Some(Spot { shape: Shape::Host, name: host_name(&text[colon + 3..end]), range: start..end })
}

/// A host without a scheme. Code has dotted names too, so it needs a `www.` or a common ending.
fn bare_host(text: &str, dot: usize, floor: usize) -> Option<Spot> {
    let bytes = text.as_bytes();
    let end = ByteSet::ALNUM.skip(&bytes[..text.len().min(dot + 9)], dot + 1);
    let is_last = !matches!(bytes[end..], [b'.' | b'-', b'a'..=b'z', ..] | [b'(' | b'_' | b'@', ..]);
    if !(is_last && is_common_ending(&text[dot + 1..end]) || bytes[..dot].ends_with(b"www")) {
        return None;
    }
    let start = after_escape(bytes, HOST.skip_back(bytes, dot, floor.max(dot.saturating_sub(MAX_NAME))));
    let start = const { ByteSet::of(b".-") }.skip(bytes, start);
    let end = start + host_at(text, start).filter(|host| start < dot && has_suffix(host))?.len();
    let end = if text[end..].starts_with(['/', '?']) { IN_URL.skip(bytes, end) } else { end };
    Some(Spot { shape: Shape::Host, name: host_name(&text[start..end]), range: start..end })
}

fn is_common_ending(ending: &str) -> bool {
    matches!(
        ending,
        "com"
            | "COM"
            | "org"
            | "net"
            | "io"
            | "co"
            | "dev"
            | "app"
            | "ai"
            | "info"
            | "biz"
            | "xyz"
            | "me"
            | "site"
            | "shop"
            | "tech"
            | "edu"
            | "gov"
            | "eu"
            | "us"
            | "uk"
            | "de"
            | "fr"
            | "nl"
            | "ch"
            | "es"
            | "ru"
            | "cn"
            | "jp"
            | "br"
            | "ca"
            | "au"
            | "ly"
            | "cc"
            | "test"
            | "example"
    )
}

fn host_at(text: &str, start: usize) -> Option<&str> {
    let end = HOST.skip(&text.as_bytes()[..text.len().min(start + MAX_NAME)], start);
    Some(text[start..end].trim_end_matches(['.', '-'])).filter(|host| !host.is_empty())
}

fn has_suffix(host: &str) -> bool {
    host.rsplit_once('.')
        .is_some_and(|(_, last)| last.len() > 1 && last.starts_with(|first: char| first.is_ascii_alphabetic()))
}

/// The name of the host in `address`, which is a URL without its scheme. On a code host, the owner is part of it.
pub fn host_name(address: &str) -> Option<String> {
    let (authority, path) = address.split_once(['/', '?', '#']).unwrap_or((address, ""));
    let host = host_at(authority.rsplit('@').next()?, 0).filter(|host| host.contains('.'))?.to_ascii_lowercase();
    let host = host.strip_prefix("www.").unwrap_or(&host);
    if !CODE_HOSTS.contains(&host) {
        return Some(host.into());
    }
    let owner = path.split(['/', '?', '#']).next().filter(|owner| is_handle(owner))?;
    Some(format!("{host}/{}", owner.trim_end_matches('.').to_ascii_lowercase()))
}

/// Where each number in `text` is, with its letters and digits.
pub fn numbers_in(text: &str) -> impl Iterator<Item = (Range<usize>, String)> {
    let numbers = all(text, false).into_iter().filter(|spot| spot.shape == Shape::Number);
    numbers.map(|spot| (spot.range.clone(), numbers::plain(&text[spot.range])))
}

/// `link` without what an agent adds or drops as it follows one: its scheme, its fragment and what ends it.
pub fn link_name(link: &str) -> String {
    let link = link.split_once("://").map_or(link, |(_, rest)| rest).split('#').next().unwrap_or_default();
    link.trim_start_matches("www.").trim_end_matches(['/', '.', ':', ';', '!', '?', '*']).to_owned()
}

fn number(text: &str, range: Range<usize>) -> Spot {
    let written = &text[range.clone()];
    match written.parse::<std::net::Ipv4Addr>() {
        Ok(_) => Spot { shape: Shape::Host, name: Some(written.into()), range },
        Err(_) => Spot { shape: Shape::Number, name: account_name(written), range },
    }
}

/// The name of the account or telephone whose number is `written`, if it is long enough to be one.
fn account_name(written: &str) -> Option<String> {
    let is_long = (8..=64).contains(&written.len()) && written.bytes().filter(u8::is_ascii_digit).count() >= 8;
    (is_long && !numbers::is_date(written)).then(|| numbers::without_prefix(&numbers::plain(written)).into())
}
