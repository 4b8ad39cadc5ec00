//! Finds values that are secret only by the name beside them, as in `DB_PASSWORD=…`.
//!
//! The name says how suspicious to be, the syntax says where the value is, and the value must not be code or prose.

mod foreign;
mod layout;
pub(super) mod literal;
mod lookalike;
mod mix;
mod name;
mod neighbours;
mod paired;
mod spaced;
mod stand_in;
mod syntax;
mod unquoted;
mod value;

pub use name::{Label, label, label_of_collection, only_describes};
pub use stand_in::is_placeholder;
pub use value::{Form, is_secret};

use super::Finding;
use crate::text::ByteSet;
use literal::{WHITESPACE, WORD_END, quoted, word};
use name::{MAX_NAME, NAME};
use std::ops::Range;

/// Scans the names in one text, from left to right.
#[derive(Default)]
pub struct Names {
    /// Names before this offset have already been scanned.
    done: usize,
    /// From the start of the last secret value to its end. Names inside this range are skipped.
    secret: Range<usize>,
    /// The last value that was not a secret. Only one more name is scanned inside it, which keeps the work linear.
    rejected: Range<usize>,
    /// A cache of labels, since code repeats its names. A name's length and its first and last bytes select its entry.
    labelled: [(Range<usize>, Option<Label>); 32],
}

impl Names {
    /// Scans the name that contains the keyword at `at`. Returns the name, unless it was scanned before.
    #[inline]
    pub fn scan(&mut self, text: &[u8], at: usize, found: &mut Vec<Finding>) -> Option<Range<usize>> {
        if at < self.done || self.secret.contains(&at) {
            return None;
        }
        let name = name_around(text, at);
        self.done = name.end;
        if syntax::may_follow_name(text, name.end)
            && let Some(label) = label_in_place(text, name.clone(), self.label(text, name.clone()))
        {
            self.read_values(text, name.clone(), label, found);
        }
        Some(name)
    }

    #[inline]
    fn label(&mut self, text: &[u8], name: Range<usize>) -> Option<Label> {
        let spelled = &text[name.clone()];
        let place = spelled.len() + 3 * usize::from(*spelled.first()?) + usize::from(*spelled.last()?);
        let earlier = &mut self.labelled[place % 32];
        if text[earlier.0.clone()] != *spelled {
            *earlier = (name, label(spelled));
        }
        earlier.1
    }

    /// Scans the word for "password" that the cue at `at` is in, if it is one such as 密码 or `mot de passe`.
    pub fn scan_foreign(&mut self, text: &[u8], at: usize, found: &mut Vec<Finding>) {
        let after = |at: usize| {
            let at = WHITESPACE.skip(text, literal::quote(text, at).unwrap_or(at));
            ["：", ":", "=", "是", "为"].iter().find(|it| text[at..].starts_with(it.as_bytes())).map(|it| at + it.len())
        };
        if !self.secret.contains(&at)
            && let Some(separator) = foreign::end_of_word(text, at).and_then(after)
        {
            let start = WHITESPACE.skip(text, separator);
            let value = quoted(text, start).unwrap_or_else(|| unquoted::trimmed(text, word(text, start, &WORD_END)));
            let is_ascii = text[value.clone()].is_ascii();
            self.judge(text, if is_ascii { Label::Password } else { Label::Cursor }, (value, Form::Inline), found);
        }
    }

    fn read_values(&mut self, text: &[u8], name: Range<usize>, label: Label, found: &mut Vec<Finding>) {
        let Some((mut range, form)) = syntax::value_of(text, name.clone()) else { return };
        let label = if name::is_caption(&text[name.clone()]) { label.max(Label::Hint) } else { label };
        if form == Form::Quoted && name::is_restated(&text[name.clone()], &text[range.clone()]) {
            return;
        }
        let is_first_secret = self.judge(text, label, (range.clone(), form), found);
        match form {
            // The first item may be a user's name; after it, the list is followed while it holds secrets.
            Form::Nearby => {
                while let Some(next) = syntax::next_item(text, range)
                    && self.judge(text, label, (next.clone(), form), found)
                {
                    range = next;
                }
            }
            Form::Quoted => {
                if let Some(new) = syntax::replacement(text, range) {
                    self.judge(text, label, (new, form), found);
                }
            }
            _ if is_first_secret => {}
            _ if self.rejected.contains(&name.end) => {
                self.done = range.end.min(self.rejected.end);
                self.rejected.end = self.rejected.end.max(range.end);
            }
            _ => self.rejected = range,
        }
    }

    /// Adds a finding if the value is a secret, and returns whether it is.
    fn judge(&mut self, text: &[u8], label: Label, (range, form): syntax::Value, found: &mut Vec<Finding>) -> bool {
        let start = range.start;
        let (range, form, label) = match after_scheme(text, start) {
            Some(credential) => (credential, Form::Setting, Label::Secret),
            None => (range, form, label),
        };
        let value = &text[range.clone()];
        let is_secret = match is_secret(label, form, value) {
            true => !value::may_be_message(form, value) || !neighbours::are_messages(text, start),
            false => {
                label == Label::Password
                    && matches!(form, Form::Line | Form::Quoted | Form::Setting)
                    && value.iter().all(u8::is_ascii_lowercase)
                    && is_secret(label, Form::Field, value)
                    && neighbours::are_settings(text, start)
            }
        };
        if is_secret {
            self.secret = start..range.end;
            found.push(Finding::generic(label.kind(), range));
        }
        is_secret
    }
}

/// The name that holds the byte at `at`.
#[inline]
pub fn name_around(text: &[u8], at: usize) -> Range<usize> {
    name_ending_at(text, NAME.skip(text, at))
}

#[inline]
fn name_ending_at(text: &[u8], end: usize) -> Range<usize> {
    let mut start = NAME.skip_back(text, end, end.saturating_sub(MAX_NAME));
    start += usize::from(matches!(text[start.saturating_sub(1)..end], [b'\\', b'n' | b't' | b'r', _, ..]));
    let is_diff_mark = matches!(text[start..end], [b'-', next, ..] if next != b'-')
        && matches!(text[..start], [] | [.., b'\n'] | [.., b'\\', b'n']);
    start + usize::from(is_diff_mark)..end
}

/// The label that `name` has `by_itself`, adjusted for the text on both sides of it.
fn label_in_place(text: &[u8], name: Range<usize>, by_itself: Option<Label>) -> Option<Label> {
    let (before, spelled, after) = (&text[..name.start], &text[name.clone()], &text[name.end..]);
    let own = by_itself.or_else(|| is_url_signature(text, name.clone()).then_some(Label::Hint))?;
    match (before, after) {
        _ if own == Label::Cursor => None,
        // Go's `--- PASS: TestName`, an ARN's `:secret:name`, an image's `/auth:tag`, a type's `"AWS::IAM::AccessKey"`.
        (_, [b':', ..]) if spelled == b"PASS" => None,
        ([.., b':'], [b':', b'!'..=b'~', ..]) if spelled == b"secret" => None,
        ([.., b'/'], [b':', b'!'..=b'~', ..]) if own >= Label::Ambiguous => None,
        ([.., b':', b':'], [b'"' | b'\\', ..]) if own >= Label::Secret => None,
        // A selector in CSS: `input[type=password]:hover`.
        ([.., b'='], [b']', ..]) => None,
        // A checksum's key, a route or a file's path: `checksum/secret: …`, `'/me/password' => …`, `~/.ssh/deploy_key …`.
        ([.., b'm', b'/'], [b':', ..]) if before.ends_with(b"checksum/") => None,
        ([.., b'/'], [b'\'' | b'"', b' ', b'=', b'>', ..] | [b' ', b'!'..=b'<' | b'>'..=b'~', ..]) => None,
        // In prose a name has spaces: `Secret access key: …`.
        ([.., last, b' '], [b':' | b'"' | b'\\' | b'*', ..] | [b' ', b'i' | b'|' | b'0'..=b'9', ..])
            if last.is_ascii_alphabetic() && own >= Label::Ambiguous =>
        {
            match label(&text[name_ending_at(text, name.start - 1).start..name.end]) {
                None | Some(Label::Cursor) => None,
                Some(longer) => Some(if longer <= Label::Secret { longer } else { own }),
            }
        }
        _ => Some(own),
    }
}

fn is_url_signature(text: &[u8], name: Range<usize>) -> bool {
    let in_query = matches!(text[..name.start], [.., b'?' | b'&' | b';']) && text[name.end] == b'=';
    in_query && (text[name.clone()] == *b"sig" || text[name].ends_with(b"ignature"))
}

/// The credential in a header's value such as `Basic dXNl…` or `token 1f3a…`.
pub fn after_scheme(text: &[u8], at: usize) -> Option<Range<usize>> {
    let end = const { ByteSet::ALNUM.with(b"-") }.skip(&text[..text.len().min(at + 16)], at);
    let scheme = text.get(at..end).filter(|_| text.get(end) == Some(&b' '))?;
    let is_scheme = one_of!(scheme, "Bearer" "bearer" "Basic" "basic" "apikey" "Bot" "SSWS" "OAuth" "Negotiate" "NTLM" "Splunk")
        || [&b"Key"[..], b"Token", b"token"].iter().any(|last| scheme.ends_with(last));
    let start = is_scheme.then(|| WHITESPACE.skip(text, end))?;
    let start = start + if text[start..].starts_with(b"token=") { 6 } else { 0 };
    let credential = word(text, start, &const { WORD_END.with(b",;>)]}") });
    super::texture::is_random(&text[credential.clone()]).then_some(credential)
}

/// Whether the value at `at` follows the name of a paging cursor, such as `nextPageToken`.
pub fn is_labelled_cursor(text: &[u8], at: usize) -> bool {
    const SEPARATOR: ByteSet = ByteSet::of(b" :=\"'\\>");
    let end = SEPARATOR.skip_back(text, at, at.saturating_sub(12));
    end < at && label(&text[name_ending_at(text, end)]) == Some(Label::Cursor)
}
