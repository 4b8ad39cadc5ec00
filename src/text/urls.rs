//! Finds the URLs in a text and the hosts that they reach.

use crate::text::ByteSet;
use std::ops::Range;
use url::{Host, Url};

/// Schemes that name a network host. Others, such as `file` or an MCP server's own resource scheme, do not.
const NETWORK_SCHEMES: &str = "http https ws wss ftp ftps sftp tftp ssh scp git rsync smb ldap ldaps gopher dict telnet smtp \
    smtps imap imaps pop3 tcp udp socks5 socks5h grpc postgres postgresql mysql mongodb redis rediss amqp amqps mqtt nats s3 gs";

const LETTER: ByteSet = ByteSet::ALNUM;
const INSIDE: ByteSet = ByteSet::ALNUM.with(b"-._~:/?#[]@!$&()*+,;=%|^{}").with_range(0x80, 0xff);

/// Where each URL starts, and where its `://` ends.
fn starts(text: &[u8]) -> impl Iterator<Item = (usize, usize)> {
    memchr::memmem::find_iter(text, b"://").filter_map(|colon| {
        if text[..colon].ends_with(b"https") {
            return Some((colon - "https".len(), colon + 3));
        }
        let word = text[LETTER.skip_back(text, colon, colon.saturating_sub(10))..colon].to_ascii_lowercase();
        // The scheme may follow a letter, as after an escaped `\n`, or be the `srv` of `mongodb+srv`.
        let schemes = NETWORK_SCHEMES.split(' ').chain(["srv"]);
        let fits = |scheme: &&str| word == scheme.as_bytes() || scheme.len() > 3 && word.ends_with(scheme.as_bytes());
        Some((colon - schemes.filter(fits).map(str::len).max()?, colon + 3))
    })
}

/// The URLs in `text`, without trailing sentence punctuation. A URL inside another is not reported separately.
pub fn spans(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut done = 0;
    starts(text).filter_map(move |(start, after)| {
        if start < done {
            return None;
        }
        let mut depth = 0;
        let mut length = text[after..].iter().take_while(|&&byte| {
            depth += i32::from(b"([{".contains(&byte)) - i32::from(b")]}".contains(&byte));
            INSIDE.has(byte) && depth >= 0
        });
        done = after + length.by_ref().count();
        let end = const { ByteSet::of(b".,;:!?*") }.skip_back(text, done, after);
        (end > after).then_some(start..end)
    })
}

/// The hosts of all the URLs in `text`, including URLs nested in others.
pub fn in_text(text: &str) -> Vec<String> {
    const AUTHORITY_END: ByteSet = ByteSet::of(b"/?# \t\r\n\"<>`");
    let mut hosts = Vec::new();
    for (_, after) in starts(text.as_bytes()) {
        let after = const { ByteSet::of(b"/\\") }.skip(text.as_bytes(), after);
        let authority = &text[after..AUTHORITY_END.seek(text.as_bytes(), after)];
        // Browsers end the authority at a backslash and curl does not, so both readings must be allowed.
        for authority in [authority, authority.split('\\').next().unwrap_or_default()] {
            let host = authority.rsplit('@').next().unwrap_or_default();
            let is_end = |character: char| "\\'),;|*!，。、；）」".contains(character) || character.is_whitespace();
            let host = match host.find(']') {
                Some(bracket) if host.starts_with('[') => &host[..=bracket],
                _ => host.split(|character| is_end(character) || ":]}".contains(character)).next().unwrap_or_default(),
            };
            // A resolver does not stop at a comma or a bracket: `good.test,x.other.test` is under `other.test`.
            let whole = parsed(authority).filter(|whole| {
                whole.rsplit_once('.').is_some_and(|(front, last)| {
                    front.len() > host.len() && last.len() > 1 && last.bytes().all(|byte| byte.is_ascii_alphabetic())
                })
            });
            hosts.extend(
                whole
                    .filter(|_| !authority.contains(['，', '。']))
                    .or_else(|| parsed(host))
                    .or_else(|| (!host.is_empty()).then(|| host.to_lowercase())),
            );
        }
    }
    hosts.dedup();
    hosts
}

/// The host that a program reaches when it is given all of `address`, with or without a scheme.
pub fn of_address(address: &str) -> Option<String> {
    match Url::parse(address) {
        Ok(url)
            if url.has_host()
                || url.path().starts_with('/')
                || matches!(url.scheme(), "data" | "about" | "mailto" | "urn") =>
        {
            let is_network =
                url.scheme().split('+').any(|part| NETWORK_SCHEMES.split(' ').any(|scheme| scheme == part));
            url.host_str().filter(|_| is_network).and_then(parsed)
        }
        _ if address.contains("://") && !address.contains('?') || address.starts_with(['.', '#']) => None,
        _ if address.starts_with('/') && !address.starts_with("//") => None,
        // The fallback handles scp's `user@host:path`.
        _ => parsed(address.trim()).or_else(|| parsed(address.trim().split(':').next()?)),
    }
}

/// What `address` reaches: its host, with the port if it names one, and with the scheme unless that is `https` or the
/// host is this machine.
pub fn endpoint(address: &str) -> Option<String> {
    let host = of_address(address)?;
    let url = Url::parse(address).ok().filter(Url::has_host);
    let scheme = url.as_ref().map(Url::scheme).filter(|scheme| *scheme != "https" && !is_loopback(&host));
    let scheme = scheme.map(|scheme| format!("{scheme}://")).unwrap_or_default();
    let port = url.or_else(|| Url::parse(&format!("http://{address}")).ok()).and_then(|url| url.port());
    Some(format!("{scheme}{host}{}", port.map(|port| format!(":{port}")).unwrap_or_default()))
}

/// `address` without its login, query and fragment, any of which may hold a secret.
pub fn without_query(address: &str) -> String {
    let page = address.split(['?', '#']).next().unwrap_or_default();
    let Ok(mut url) = Url::parse(page) else { return page.rsplit('@').next().unwrap_or_default().into() };
    // These fail only for a URL that cannot have a login, such as one without a host.
    let _ = (url.set_username(""), url.set_password(None));
    url.into()
}

/// The host in `authority`, normalised as a URL parser does it.
fn parsed(authority: &str) -> Option<String> {
    Some(Url::parse(&format!("https://{authority}")).ok()?.host_str()?.trim_end_matches('.').to_owned())
}

/// Whether `host` is this machine.
pub fn is_loopback(host: &str) -> bool {
    match Host::parse(host) {
        Ok(Host::Ipv4(address)) => address.is_loopback(),
        Ok(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        _ => host == "localhost" || host.ends_with(".localhost"),
    }
}

/// Whether not just anybody can fetch `address`: it has a login, or no host on the public internet.
pub fn is_private_address(address: &str) -> bool {
    of_address(address).is_none_or(|host| is_internal(&host))
        || address.split('/').take(3).any(|part| part.contains('@'))
}

/// Whether `host` is, by its name or address alone, not on the public internet.
pub fn is_internal(host: &str) -> bool {
    let internal = |address: std::net::Ipv4Addr| {
        address.is_private() || address.is_link_local() || matches!(address.octets(), [0, ..] | [100, 64..128, ..])
    };
    is_loopback(host)
        || match Host::parse(host) {
            Ok(Host::Ipv4(address)) => internal(address),
            Ok(Host::Ipv6(address)) => {
                address.to_ipv4().map_or(address.is_unique_local() || address.is_unicast_link_local(), internal)
            }
            _ => host
                .rsplit_once('.')
                .is_none_or(|(_, last)| ["local", "internal", "lan", "corp", "home", "intranet"].contains(&last)),
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hosts_are_read_as_their_clients_read_them() {
        for (text, expected) in [
            ("(https://api.example.com) and https://api.example.com\nnext", "api.example.com"),
            ("[x](https://a.test/p), <http://b.test:80>. See https://c.test.", "a.test b.test c.test"),
            (r#"{"u":"https://a.test\nnext"}"#, "a.test"),
            ("见 https://a.test，然后。", "a.test"),
            ("HTTPS://Other.Test/x wss://b.test git+ssh://git@c.test/r", "other.test b.test c.test"),
            ("https://api.example.com:x@other.test/", "other.test"),
            (r"https://good.test\@other.test/", "other.test good.test"),
            ("https://good.test,x.other.test/", "good.test,x.other.test"),
            ("https://good.test/?next=https://other.test", "good.test other.test"),
            ("http://0x7f.1/ http://[::1]:80/ https://bücher.test", "127.0.0.1 [::1] xn--bcher-kva.test"),
            ("file:///etc/hosts demo://resource/1 news://x", ""),
        ] {
            assert_eq!(in_text(text).join(" "), expected, "{text}");
        }
    }

    #[test]
    fn an_address_needs_no_scheme() {
        for address in [
            "other.test/x",
            "//other.test",
            "https:other.test",
            "other.test:8080/x",
            "me@other.test:repo.git",
            "ht\ntp://other.test",
        ] {
            assert_eq!(of_address(address).as_deref(), Some("other.test"), "{address}");
        }
        for address in ["/x/y", "./x", "file:///x", "about:blank", "demo://resource/1", ""] {
            assert_eq!(of_address(address), None, "{address}");
        }
    }
}
