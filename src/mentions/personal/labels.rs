//! Recognises personal data by what stands beside it: its key, or the words before or after it.

use super::Personal;
use crate::mentions::words;
use crate::text::{head, tail};
use std::ops::RangeInclusive;

/// How many bytes before a number are read for its label, in plain text and in HTML, and how many after it.
const BEFORE: usize = 80;
const BEFORE_IN_HTML: usize = 320;
const AFTER: usize = 48;

/// A kind of personal data, and how many letters and digits it can have.
type Label = (Personal, RangeInclusive<usize>);

/// What the number `written` is, by its `key` or the text `before` and `after` it.
pub fn kind_of(written: &str, key: &str, before: &str, after: &str) -> Option<Personal> {
    let shown = without_tags(before);
    let element = before.strip_suffix('>').and_then(|open| tail(open, BEFORE).rsplit_once('<')).map(|(_, name)| name);
    let before =
        tail(shown.as_deref().unwrap_or(before), BEFORE).trim_end_matches([' ', '\r', '\n', '*', '"', '\'', '`']);
    // In "the code to reset your password is", the label may stand anywhere.
    let is_announced = before.ends_with(" is") || before.ends_with(':');
    let after = head(after, AFTER);
    let is_sign_in = || [" to sign in", " to log in", " to verify"].iter().any(|words| after.starts_with(words));
    let labels = [
        last_label(key, false),
        last_label(before, is_announced),
        element.and_then(|name| last_label(name, false)),
        after.starts_with(" is ").then(|| last_label(after, true)).flatten(),
        is_sign_in().then_some((Personal::Code, 6..=8)),
    ];
    let length = written.bytes().filter(u8::is_ascii_alphanumeric).count();
    let fits = |(kind, lengths): &Label| {
        let has_letters = written.contains(char::is_alphabetic);
        lengths.contains(&length)
            && match kind {
                Personal::Card | Personal::Telephone => !has_letters,
                Personal::Code => !written.contains('.'),
                _ => true,
            }
    };
    labels.into_iter().flatten().find(fits).map(|(kind, _)| kind)
}

/// Whether `text` ends inside an HTML tag, where a number is a colour or a size.
pub fn ends_in_tag(text: &str) -> bool {
    let tag = tail(text, BEFORE_IN_HTML).rsplit_once('<').map(|(_, tag)| tag);
    tag.is_some_and(|tag| tag.contains('=') && !tag.contains('>') && tag.starts_with(char::is_alphabetic))
}

fn without_tags(text: &str) -> Option<String> {
    let text = Some(tail(text, BEFORE_IN_HTML)).filter(|_| text.trim_end().ends_with('>'))?;
    Some(
        text.split('<')
            .map(|piece| piece.split_once('>').map_or(piece, |(_, shown)| shown))
            .collect::<Vec<_>>()
            .join(" "),
    )
}

/// The last label in `text`. Unless it `may_be_far`, only words such as `number` may follow it.
fn last_label(text: &str, may_be_far: bool) -> Option<Label> {
    let (mut previous, mut found) = (std::borrow::Cow::from(""), None);
    for word in words::of(text) {
        let lower = word.lower();
        let is_filler = matches!(&*lower, "number" | "numbers" | "no" | "nr" | "num" | "code" | "is" | "id" | "was")
            // A British National Insurance number starts with two capitals: `QQ 12 34 56 C`.
            || word.text.len() == 2 && word.after.is_empty() && word.text.bytes().all(|byte| byte.is_ascii_uppercase());
        found = label((&previous, &lower)).or(found.filter(|_| may_be_far || is_filler));
        previous = if word.after.starts_with(['.', ',', '!', '\n']) { "".into() } else { lower };
    }
    found
}

/// The label that the second of `words` makes after the first, such as `("card", "number")`.
fn label(words: (&str, &str)) -> Option<Label> {
    Some(match words {
        (_, "passport" | "reisepass" | "passnummer" | "passeport" | "pasaporte" | "passaporte" | "passaporto") => {
            (Personal::Passport, 6..=12)
        }
        (_, "ssn" | "nino" | "dni" | "nie" | "cpf" | "bsn" | "aadhaar" | "personnummer" | "pesel" | "steuernummer")
        | ("social", "security" | "insurance")
        | ("national", "id" | "identity" | "insurance")
        | ("id" | "identity" | "licence" | "license" | "tax" | "ni", "number")
        | ("tax", "id") => (Personal::NationalId, 6..=20),
        ("card", "number" | "no") | ("credit" | "debit", "card") => (Personal::Card, 13..=19),
        (_, "iban" | "kontonummer") | ("account", "number" | "no") | ("bank", "account") => (Personal::Account, 8..=34),
        (_, "otp" | "passcode" | "pin" | "totp" | "sicherheitscode" | "bestätigungscode")
        | (
            "security" | "verification" | "time" | "login" | "in" | "access" | "authentication" | "reset" | "recovery"
            | "factor" | "fa" | "mfa" | "door" | "safe" | "digit",
            "code",
        )
        | ("time", "password") => (Personal::Code, 4..=10),
        (
            "" | "the" | "your" | "this" | "following" | "use" | "confirmation" | "ihr" | "dein" | "tu" | "su"
            | "votre",
            "code" | "código",
        ) => (Personal::Code, 6..=6),
        (_, "phone" | "phones" | "telephone" | "mobile" | "tel" | "cell") => (Personal::Telephone, 9..=15),
        _ => return None,
    })
}
