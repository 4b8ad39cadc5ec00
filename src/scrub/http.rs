//! Finds credentials in URLs and bearer headers.

use super::named::literal::WHITESPACE;
use super::named::{Form, Label, is_placeholder, is_secret, label};
use super::{Finding, texture};
use crate::decode::base64;
use crate::text::ByteSet;
use std::ops::Range;

/// The password of the URL whose `://` is at `at`, or its user name if that is a token.
pub fn url_credential(text: &[u8], at: usize) -> Option<Finding> {
    // People leave `#`, `?` and `@` unescaped in passwords, so only the last `@` before the path ends one.
    const AUTHORITY_END: ByteSet = ByteSet::of(b"/\"`\\<>").with_range(0, b' ').with_range(0xe0, 0xff);
    const IN_PASSWORD: ByteSet = ByteSet::ALNUM.with(b"@!$%^*+_-=~");
    let start = at + 3;
    let mut end = AUTHORITY_END.seek(text, start);
    let colon = text[start..end].iter().position(|&byte| byte == b':').map(|offset| start + offset);
    if let Some(colon) = colon {
        let is_port = text.get(colon + 1).is_some_and(u8::is_ascii_digit)
            && !IN_PASSWORD.is_at(text, const { ByteSet::of(b"0123456789") }.skip(text, colon + 1));
        if text[start] == b'[' || text[start..colon].contains(&b'?') {
            return None;
        }
        if let Some(password) = unescaped_password(text, colon + 1) {
            return Some(Finding::generic("url-password", password));
        }
        if is_port || text.get(colon + 1) == Some(&b'<') {
            return None;
        }
        // A password that is base64 may hold slashes too.
        let further = const { base64::DIGITS.with(b"=") }.skip(text, end);
        if !text[colon..end].contains(&b'@')
            && text.get(further) == Some(&b'@')
            && texture::is_random(&text[colon..further])
        {
            end = further + 1;
        }
    }
    let at_sign = start + text[start..end].iter().rposition(|&byte| byte == b'@')?;
    let is_token =
        |user: &[u8]| user.len() >= 16 && !user.contains(&b'.') && is_secret(Label::Hint, Form::Quoted, user);
    let (user, password) = match colon.filter(|&colon| colon < at_sign) {
        Some(colon) => (start..colon, colon + 1..at_sign),
        None => (start..at_sign, at_sign..at_sign),
    };
    if matches!(&text[password.clone()], b"" | b"x-oauth-basic" | b"x" | b"X") {
        return is_token(&text[user.clone()]).then(|| Finding::generic("url-token", user));
    }
    let is_sample = one_of!(&text[password.clone()], "password" "PASSWORD" "Password" "pass" "Pass" "PASS" "passwd" "pwd" "pw" "secret" "token"
        "TOKEN" "bar" "p" "b");
    let is_name = || {
        text[password.clone()].iter().all(|&byte| byte.is_ascii_uppercase() || byte == b'_')
            && label(&text[password.clone()]).is_some()
    };
    (!is_sample && !is_placeholder(&text[password.clone()]) && !is_name())
        .then(|| Finding::generic("url-password", password))
}

/// The generated password at `start`, which may hold any punctuation. It ends at the first `@` that a host follows.
fn unescaped_password(text: &[u8], start: usize) -> Option<Range<usize>> {
    const LONGEST: usize = 128;
    let near = &text[..text.len().min(start + LONGEST)];
    let word = &near[start..const { ByteSet::of(b"").with_range(0, b' ') }.seek(near, start)];
    let starts_host = |at: &usize| {
        let end = const { ByteSet::ALNUM.with(b".-_") }.skip(word, at + 1);
        let is_name = end > at + 2 && !word[at + 1..end].iter().any(u8::is_ascii_uppercase);
        is_name && matches!(word[end..], [] | [b'/' | b':' | b'?' | b'"' | b'\'' | b',' | b'\\', ..])
    };
    let length = memchr::memchr_iter(b'@', word).find(starts_host)?;
    // A port and a path, as in `:3000/@scope` or `:8080/users/a7Kq@b.test`.
    let is_port = word[..length]
        .split(|&byte| byte == b'/')
        .next()
        .is_some_and(|port| port.len() > 1 && port.iter().all(u8::is_ascii_digit));
    let password = &word[..length];
    let is_generated = texture::is_scrambled(password)
        || password.iter().filter(|byte| b"!#%^&*()[]<>?;~|+=".contains(byte)).count() > 2
            && password.iter().any(u8::is_ascii_uppercase)
            && !password.contains(&b'"')
            && !is_placeholder(password);
    (!is_port && is_generated).then_some(start..start + length)
}

/// The token after the word `Bearer` at `at`.
pub fn bearer(text: &[u8], at: usize) -> Option<Finding> {
    const TOKEN: ByteSet = base64::DIGITS.with(b".~=|%");
    text.get(at..at + 7).filter(|word| word.eq_ignore_ascii_case(b"bearer "))?;
    let start = WHITESPACE.skip(text, at + 7);
    let end = const { ByteSet::of(b".") }.skip_back(text, TOKEN.skip(text, start), start);
    let token = &text[start..end];
    let is_token = token.len() >= 16
        && !is_placeholder(token)
        && (!texture::is_phrase(token) || token.iter().any(u8::is_ascii_digit));
    is_token.then(|| Finding::generic("bearer-token", start..end))
}
