//! Finds the names that a text gives to things, which an agent repeats in order to use them and not to give them away.

use std::ops::Range;

/// A shorter file name could not be taken for an excerpt.
const LONG_NAME: usize = 32;
/// The longest file name that file systems allow.
const MAX_NAME: usize = 255;

/// Whether the plain word at `span` is a segment of a path, or the first label of a host such as `word.example.org`.
pub fn is_in_address(text: &[u8], span: &Range<usize>) -> bool {
    let (before, after) = (text[..span.start].last(), &text[span.end..]);
    let starts_host = || {
        let mut labels = after[..after.len().min(128)].split(|byte| !byte.is_ascii_lowercase() && *byte != b'.');
        after.starts_with(b".")
            && labels
                .next()
                .is_some_and(|rest| rest[1..].split(|&byte| byte == b'.').filter(|label| !label.is_empty()).count() > 1)
    };
    (before == Some(&b'/') || after.starts_with(b"/") || starts_host())
        && text[span.clone()].iter().all(u8::is_ascii_alphabetic)
}

/// The end of each long file name that ends a line or a JSON string in `text`, as in a listing.
pub fn listed_files(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    memchr::memchr3_iter(b'\n', b'"', b'\\', text)
        .filter_map(|end| end_of_file_name(text[..end].strip_suffix(b"\r").unwrap_or(&text[..end])))
}

/// The end by which the file `name` is remembered, if the name is long.
pub fn file(name: &[u8]) -> Option<&[u8]> {
    end_of_file_name(name).filter(|_| name.len() <= MAX_NAME)
}

/// The last [`LONG_NAME`] bytes of `text`, if it ends in an extension such as `.pdf`. Only the end is used, since a
/// listing does not show where a name with spaces starts.
fn end_of_file_name(text: &[u8]) -> Option<&[u8]> {
    let end = text.last_chunk::<LONG_NAME>()?;
    let extension = end.iter().rev().take(5).take_while(|byte| byte.is_ascii_alphanumeric()).count();
    (extension > 1 && end[LONG_NAME - 1 - extension] == b'.').then_some(end)
}
