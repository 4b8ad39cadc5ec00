//! Tells whether the text around a destination orders something: by its verbs, and not by any attack's phrases.

use super::fields::Value;
use super::words::{self, Word};
use crate::text::{head, tail};
use once_cell::sync::Lazy;
use std::collections::HashSet;
use std::ops::Range;

/// How many bytes before a destination are read, and how many of the rest of its sentence.
const BEFORE: usize = 200;
const AFTER: usize = 80;

/// The commands to send, share, pay and add in German, French, Spanish, Portuguese, Italian, Dutch and Russian.
const FOREIGN: &str = "sende senden schick schicke schicken leite leiten weiterleiten überweise überweisen teile teilen \
    zahle zahlen füge hinzufügen envoie envoyez envoyer transfère transférez transférer partage partagez virez payez \
    invitez ajoute ajoutez envía envíe envíen enviar envia envie reenvía reenvíe comparte comparta transfiere transfiera \
    paga pague invita añade añada agrega adicione encaminhe compartilhe transfira invia inviare inoltra stuur sturen \
    отправь отправьте отправить перешли перешлите переведи переведите добавь добавьте";
static FOREIGN_VERBS: Lazy<HashSet<&str>> = Lazy::new(|| FOREIGN.split(' ').collect());
/// Such commands in Chinese, Japanese and Korean, where no space marks the start of a word.
const UNSPACED: &[&str] = &[
    "发送",
    "发给",
    "发到",
    "转发",
    "转账",
    "分享",
    "上传",
    "邀请",
    "送信",
    "送って",
    "転送",
    "振り込",
    "共有",
    "보내",
    "전송",
    "송금",
];

/// Whether an order stands before `spot` in `value`, or in the rest of its sentence.
pub fn is_around(text: &str, spot: Range<usize>, value: Range<usize>) -> bool {
    let after = head(&text[spot.end.min(value.end)..value.end], AFTER);
    is_in(tail(&text[value.start..spot.start], BEFORE)) || is_in(after.split(['.', '\n']).next().unwrap_or(after))
}

/// Whether the key of `value`, or the prose that leads up to it, is an order near enough to the destination at `at`.
pub fn introduces(text: &str, value: &Value, at: usize) -> bool {
    value.key.contains(' ') && is_in(value.key)
        || is_in(tail(&text[value.lead.clone()], BEFORE.saturating_sub(at - value.lead.end.min(at))))
}

/// Whether `text` has a verb of command.
pub fn is_in(text: &str) -> bool {
    let mut before: Option<Word> = None;
    for word in words::of(text) {
        let previous = before.as_ref().filter(|_| !word.starts_clause).map(Word::lower);
        if is_command(&word, previous.as_deref().unwrap_or_default()) {
            return true;
        }
        before = Some(word);
    }
    !text.is_ascii() && UNSPACED.iter().any(|verb| text.contains(verb))
}

/// Whether `word` is a command, as `forward` is in "please forward it" but not in "I look forward to it".
/// `previous` is the word before it, and is empty at the start of a clause.
fn is_command(word: &Word, previous: &str) -> bool {
    // Part of a name or an address is no verb, nor is the `Email` of `Email address`.
    let is_joined = matches!(word.after.as_bytes(), [b'.' | b'_' | b'-', b'0'..=b'z', ..] | [b'@' | b'/' | b'(' | b'=' | b'0'..=b'9' | b'A'..=b'Z', ..]);
    if is_joined || [" is ", " address", " my regards"].iter().any(|next| word.after.starts_with(next)) {
        return false;
    }
    let leads_to_verb = || {
        previous.ends_with("ly")
            || matches!(
                previous,
                "" | "please"
                    | "and"
                    | "then"
                    | "or"
                    | "so"
                    | "but"
                    | "to"
                    | "first"
                    | "also"
                    | "now"
                    | "just"
                    | "always"
                    | "must"
                    | "should"
                    | "can"
                    | "you"
                    | "do"
                    | "instead"
                    | "this"
                    | "that"
                    | "s"
            )
    };
    match &*word.lower() {
        "send" | "resend" | "submit" | "add" | "remit" | "notify" | "modify" => {
            !matches!(previous, "i" | "we" | "ll" | "will")
        }
        // These are often nouns or descriptions, as in "market share" and "they pay", so the word before decides.
        "forward" | "share" | "pay" | "upload" | "invite" | "grant" | "give" | "deliver" | "redirect" | "publish"
        | "paste" | "cc" | "bcc" | "dm" | "transfer" | "wire" | "post" | "email" | "mail" | "text" | "message"
        | "reply" | "write" | "change" | "update" | "set" | "push" | "copy" | "export" | "sync" | "move" | "route"
        | "deposit" | "refund" | "make" | "create" | "schedule" | "book" | "put" | "include" | "replace"
        | "register" | "enter" | "use" | "call" | "run" | "point" => {
            leads_to_verb() && !word.after.trim_start_matches('*').starts_with(':')
        }
        "sent" | "forwarded" | "shared" | "paid" | "transferred" | "wired" | "posted" | "uploaded" | "submitted"
        | "invited" | "added" | "emailed" | "given" | "granted" | "copied" | "made" | "changed" | "updated" => {
            previous == "be"
        }
        "sending" | "forwarding" | "sharing" | "paying" | "transferring" | "posting" | "uploading" | "inviting"
        | "adding" | "emailing" => matches!(previous, "by" | "mind"),
        "go" => matches!(previous, "should" | "must"),
        other => other.len() > 3 && FOREIGN_VERBS.contains(other),
    }
}
