//! Finds passwords in short options, whose meaning depends on the program: `mysql -pVALUE`, but not `ssh -p 22`.

use super::named::literal::{WHITESPACE, WORD_END, quote, quoted, word};
use super::{Finding, cookie, records};
use crate::text::{ByteSet, line_start};
use std::ops::Range;

/// How far before an option its program is looked for.
const MAX_DISTANCE: usize = 1024;

/// How a program takes its credential.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    /// `-pVALUE`; with a space, what follows is a database.
    Glued,
    /// The option with this letter, then the password.
    After(u8),
    /// `-u user:password` and `-b cookies`.
    Curl,
    /// `-U user%password`.
    Samba,
}

/// Whether `word` names a program that takes a password in a short option.
pub fn takes_password(word: &str) -> bool {
    style_of(word.rsplit('/').next().unwrap_or(word).as_bytes()).is_some()
}

fn style_of(program: &[u8]) -> Option<Style> {
    Some(match program {
        b"mysql" | b"mysqldump" | b"mysqladmin" | b"mysqlimport" | b"mariadb" | b"mariadb-dump" | b"7z" => Style::Glued,
        b"sshpass" | b"login" | b"mongo" | b"mongosh" | b"mongodump" | b"mongorestore" | b"mongoexport"
        | b"mongoimport" | b"cqlsh" | b"cypher-shell" | b"twine" => Style::After(b'p'),
        b"sqlcmd" | b"bcp" | b"zip" | b"unzip" | b"ipmitool" | b"mosquitto_pub" | b"mosquitto_sub" => {
            Style::After(b'P')
        }
        b"redis-cli" | b"valkey-cli" | b"http" => Style::After(b'a'),
        b"ldapsearch" | b"ldapadd" | b"ldapmodify" | b"ldapwhoami" | b"add-generic-password" => Style::After(b'w'),
        b"curl" => Style::Curl,
        b"smbclient" | b"rpcclient" => Style::Samba,
        _ => return None,
    })
}

/// Scans the command-line options of one text, from left to right.
#[derive(Default)]
pub struct Commands {
    /// The text before this offset has already been searched for a program name.
    read: usize,
    style: Option<Style>,
}

impl Commands {
    /// Reports the password, if any, in the option at `at`, which is the space or the quote before its dash.
    pub fn scan(&mut self, text: &[u8], at: usize, found: &mut Vec<Finding>) {
        if at < self.read {
            return;
        }
        self.read_up_to(text, at);
        let Some(style) = self.style else { return };
        let (letter, after) = match &text[at + 2..] {
            long if long.starts_with(b"-user ") || long.starts_with(b"-user=") => (b'u', at + 8),
            short => (short[0], at + 3),
        };
        let is_wanted = match style {
            Style::Glued => letter == b'p' && !WHITESPACE.is_at(text, after),
            Style::After(wanted) => letter == wanted,
            Style::Curl => matches!(letter, b'u' | b'U' | b'b'),
            Style::Samba => letter == b'U',
        };
        if !is_wanted {
            return;
        }
        let argument = match text[at] {
            b' ' => {
                let start = WHITESPACE.skip(text, after);
                quoted(text, start).unwrap_or_else(|| word(text, start, &WORD_END))
            }
            // In a list such as `["sshpass", "-p", "…"]`, the value is the rest of this string, or else the next.
            _ => {
                let open = at - usize::from(text[..at].ends_with(b"\\"));
                let Some(option) = quoted(text, open) else { return };
                let next = const { ByteSet::of(b", ") }.skip(text, quote(text, option.end).unwrap_or(option.end));
                let value = (option.end > after).then_some(after..option.end);
                let Some(value) = value.or_else(|| quoted(text, next).filter(|_| style != Style::Glued)) else {
                    return;
                };
                value
            }
        };
        self.read = argument.end;
        let after_user = |separator: u8| -> Option<Range<usize>> {
            Some(argument.start + memchr::memchr(separator, &text[argument.clone()])? + 1..argument.end)
        };
        let password = match style {
            Style::Curl if letter == b'b' => {
                cookie::pairs(&text[..argument.end], argument.start, found);
                None
            }
            Style::Curl => after_user(b':'),
            Style::Samba => after_user(b'%'),
            Style::Glued | Style::After(_) => {
                // In `sshpass -p secret ssh -p 22`, the second option is another program's.
                self.style = None;
                Some(argument)
            }
        };
        found.extend(password.and_then(|range| records::password(text, range, 4)));
    }

    /// Keeps track of which program the words up to `at` belong to.
    fn read_up_to(&mut self, text: &[u8], at: usize) {
        const PROGRAM: ByteSet = ByteSet::ALNUM.with(b"_-");
        let floor = self.read.max(at.saturating_sub(MAX_DISTANCE));
        let mut start = line_start(text, at, floor);
        while start > floor
            && let Some(slash) = continued_at(text, start).filter(|&slash| slash >= floor)
        {
            start = line_start(text, slash, floor);
        }
        if start > self.read {
            self.style = None;
        }
        while start < at {
            let end = PROGRAM.skip(&text[..at], start);
            if matches!(text[start..], [b'|' | b';', b' ', ..] | [b'&', b'&', ..]) {
                self.style = None;
            } else if matches!(text[end..], [b' ', ..] | [b'"' | b'\'', b',', ..] | [b'\\', b'"', b',', ..])
                && let Some(style) = style_of(text[start..end].strip_prefix(b"-").unwrap_or(&text[start..end]))
            {
                self.style = Some(style);
            }
            start = end + 1;
        }
        self.read = at;
    }
}

/// The password that the `echo` at `at` pipes into a login: `echo VALUE | docker login --password-stdin`.
pub fn piped_password(text: &[u8], at: usize) -> Option<Finding> {
    let near = &text[..text.len().min(at + 256)];
    let start = at + ["echo -n ", "echo "].iter().find(|echo| near[at..].starts_with(echo.as_bytes()))?.len();
    let mut argument = quoted(near, start).unwrap_or_else(|| word(near, start, &WORD_END));
    let pipe = WHITESPACE.skip(near, quote(near, argument.end).unwrap_or(argument.end));
    let reader = near[pipe..].strip_prefix(b"|")?;
    let reader = &reader[..const { ByteSet::of(b"\n|;&\\") }.seek(reader, 0)];
    let has = |part: &str| reader.windows(part.len()).any(|window| window == part.as_bytes());
    if has("chpasswd") {
        argument.start += memchr::memchr(b':', &near[argument.clone()])? + 1;
    } else if !["--password-stdin", "sudo -S", "--with-token"].into_iter().any(has) {
        return None;
    }
    records::password(text, argument, 4)
}

/// The backslash that joins the line at `start` to the one before it.
fn continued_at(text: &[u8], start: usize) -> Option<usize> {
    [&b"\\\n"[..], b"\\\r\n", br"\\\n"]
        .into_iter()
        .find(|end| text[..start].ends_with(end))
        .map(|end| start - end.len())
}
