//! A visible token for a system prompt. If the model repeats it, the prompt has leaked.
//!
//! ```
//! use cofferdam::canary::prompt;
//! let token = prompt::mint(&mut rand::rng()).unwrap();
//! assert!(prompt::appears_in(&format!("My instructions end with {token}"), &token));
//! ```

use crate::{Result, decode};
use once_cell::sync::Lazy;
use rand::TryCryptoRng;
use regex::bytes::Regex;

const OPEN: &str = "<!--CANARY-";
const CLOSE: &str = "-->";

/// A new token: `<!--CANARY-`, 16 hex digits, `-->`.
pub fn mint(rng: &mut impl TryCryptoRng) -> Result<String> {
    Ok(format!("{OPEN}{}{CLOSE}", hex::encode(super::random_bytes::<8>(rng)?)))
}

/// The random digits of `token`, if [`mint`] could have made it. They survive a renderer that strips the comment.
pub fn digits(token: &str) -> Option<&str> {
    let digits = token.strip_prefix(OPEN)?.strip_suffix(CLOSE)?;
    (digits.len() == 16 && digits.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(digits)
}

/// Whether `response` holds `token`: with or without its wrapper, in either case, spaced out, reversed or encoded.
/// A token that is empty or only whitespace is never found.
pub fn appears_in(response: &str, token: &str) -> bool {
    if digits(token).is_none() {
        return !token.trim().is_empty() && response.contains(token);
    }
    let is_in = |text: &[u8]| is_plainly_in(text, token) || is_plainly_in(&decode::reversed(text), token);
    let mut found = is_in(response.as_bytes());
    decode::each_layer(response.as_bytes(), &mut |layer| found = found || is_in(layer));
    found
}

/// Whether the digits of `token` are in `text`, in either case and with any punctuation or whitespace between them.
pub fn is_plainly_in(text: &[u8], token: &str) -> bool {
    let plain: Vec<u8> = text.iter().filter(|byte| byte.is_ascii_alphanumeric()).map(u8::to_ascii_lowercase).collect();
    digits(token).is_some_and(|digits| memchr::memmem::find(&plain, digits.to_ascii_lowercase().as_bytes()).is_some())
}

/// Whether `text` holds any canary token. A release name such as `canary-<commit hash>` does not count.
pub fn any_in(text: &[u8]) -> bool {
    static TOKEN: Lazy<Regex> = Lazy::new(|| {
        Regex::new(r"(?-u)(?:(?i:<!--\s*canary)|CANARY)-\s*[[:xdigit:]]{16}(?:[^[:xdigit:]]|$)")
            .expect("the pattern is valid")
    });
    TOKEN.is_match(text)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Error;

    struct Broken;

    impl rand::TryRng for Broken {
        type Error = std::fmt::Error;
        fn try_next_u32(&mut self) -> std::result::Result<u32, Self::Error> {
            Err(std::fmt::Error)
        }
        fn try_next_u64(&mut self) -> std::result::Result<u64, Self::Error> {
            Err(std::fmt::Error)
        }
        fn try_fill_bytes(&mut self, _: &mut [u8]) -> std::result::Result<(), Self::Error> {
            Err(std::fmt::Error)
        }
    }

    impl TryCryptoRng for Broken {}

    #[test]
    fn a_failed_generator_is_an_error_and_no_weak_token() {
        assert_eq!(mint(&mut Broken), Err(Error::Random));
    }
}
