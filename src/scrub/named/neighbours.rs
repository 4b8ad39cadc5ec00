//! Tells from the lines before a value whether it stands among translated messages, or among a connection's settings.
//!
//! Later lines are not looked at, since a stream has to decide without them.

use crate::text::ByteSet;

/// How many bytes are looked at, and how many lines of them at most.
const MARGIN: usize = 480;
const LINES: usize = 5;

/// The values on the lines before `at`, nearest first. In a string, lines end at an escaped line break.
fn earlier_values(text: &[u8], at: usize) -> impl Iterator<Item = &[u8]> {
    let floor = at.saturating_sub(MARGIN);
    let ends = (floor..at).rev().filter(|&at| text[at] == b'\n' || text[at..].starts_with(br"\n"));
    let starts = ends.clone().skip(1).map(|end| end + 1).chain((floor == 0).then_some(0));
    starts.zip(ends).filter_map(|(start, end)| value_in(&text[start..end])).take(LINES)
}

fn value_in(line: &[u8]) -> Option<&[u8]> {
    let at =
        line.windows(2).position(|pair| matches!(pair, b": " | b"= " | b"=>") || pair[0] == b'=' && pair[1] != b'=')?;
    Some(line[const { ByteSet::of(b":=> \t\"'\\") }.skip(line, at)..].trim_ascii_end())
}

/// Whether most values before `at` are text for people: several words, a capitalised one, or not ASCII.
pub fn are_messages(text: &[u8], at: usize) -> bool {
    let is_message = |value: &[u8]| {
        let is_word = |word: &&[u8]| {
            word.len() > 1 && word[1..].iter().all(|byte| byte.is_ascii_lowercase() || b"\"',.:-!?;\\".contains(byte))
        };
        let mut words = value.split(|&byte| byte == b' ').take_while(|word| !matches!(*word, [b'#', ..] | b"//"));
        // A placeholder may have been a message.
        !value.is_ascii()
            || value.starts_with(b"[redacted:")
            || words.clone().filter(is_word).count() > 1
            || words.next().filter(is_word).is_some_and(|word| word[0].is_ascii_uppercase())
    };
    let (all, messages) =
        earlier_values(text, at).fold((0, 0), |(all, messages), it| (all + 1, messages + usize::from(is_message(it))));
    // Masking shortens a text and so brings other lines into view. They must not outvote what was decided without them.
    let is_masked = || memchr::memmem::find(&text[at.saturating_sub(MARGIN)..at], b"[redacted:").is_some();
    messages >= 2 && (2 * messages > all || is_masked())
}

/// Whether a key before `at` says where to connect to, so that a plain word can be a password.
pub fn are_settings(text: &[u8], at: usize) -> bool {
    let near = text[at.saturating_sub(MARGIN / 3)..at].to_ascii_lowercase();
    let is_key = |word: &str| {
        memchr::memmem::find_iter(&near, word).any(|at| {
            let after = const { ByteSet::of(b"\"'\\ ") }.skip(&near, at + word.len());
            let start = const { ByteSet::of(b":= \"'\\") }.skip(&near, after);
            // `host: localhost` and `port: 5432` count, but not code's `host = options.host` or a form's `host: Host`.
            let setting = &near[start..const { ByteSet::ALNUM.with(b".-:/") }.skip(&near, start)];
            let is_literal = setting == b"localhost"
                || setting.iter().any(u8::is_ascii_digit)
                || setting.iter().filter(|&&byte| byte == b'.').count() > 1
                || matches!(setting, b"db" | b"postgres" | b"mysql" | b"redis")
                || setting.ends_with(b".internal");
            matches!(near.get(after), Some(b':' | b'=')) && is_literal
        })
    };
    ["host", "hostname", "port", "server", "url"].into_iter().any(is_key)
}
