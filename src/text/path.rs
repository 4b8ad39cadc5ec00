//! Brings the many spellings of a path to the one that patterns are matched against.

use percent_encoding::percent_decode_str;
use std::borrow::Cow;
use std::path::{Path, PathBuf};

/// The name of the folder that holds the guard's state.
pub const STATE_FOLDER: &str = ".secret-guard";

/// What a call does to a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Shows, copies or sends its content.
    Read,
    /// Creates, changes or deletes it.
    Write,
}

/// The absolute path that `written` means in the folder `base`, with `~` and `file:` undone and links kept.
pub fn absolute(written: &str, base: &Path) -> PathBuf {
    let path = without_file_scheme(written);
    let under_home = path.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with(['/', '\\']));
    match under_home.and_then(|rest| Some((rest, std::env::home_dir()?))) {
        Some((rest, home)) => home.join(rest.trim_start_matches(['/', '\\'])),
        None => base.join(path.as_ref()),
    }
}

/// The path that a `file:` URL names; anything else as it is.
pub fn without_file_scheme(path: &str) -> Cow<'_, str> {
    let Some(rest) = path.get(..5).filter(|scheme| scheme.eq_ignore_ascii_case("file:")).map(|_| &path[5..]) else {
        return path.into();
    };
    match url::Url::parse(path) {
        Ok(url) => percent_decode_str(url.path()).decode_utf8_lossy().into_owned().into(),
        Err(_) => percent_decode_str(rest).decode_utf8_lossy(),
    }
}

/// Lower case, composed accents, forward slashes, `..` collapsed, and no drive or leading slash.
///
/// Windows opens `.env` for `.env.`, `.env ` and `.env::$DATA` too, so those endings are dropped.
pub fn normalise(path: &str) -> String {
    let mut path = without_file_scheme(path).to_lowercase();
    if !path.is_ascii() {
        // macOS opens a file whether its accents are written as one character or as two.
        path = icu_normalizer::ComposingNormalizerBorrowed::new_nfc().normalize(&path).into_owned();
    }
    // C libraries stop reading a path at its first NUL.
    let path = path.split('\0').next().unwrap_or_default().trim_start();
    let is_absolute = path.starts_with(['/', '\\']);
    let mut kept: Vec<&str> = Vec::new();
    for (index, mut segment) in path.split(['/', '\\']).enumerate() {
        if kept.is_empty() && matches!(segment.as_bytes(), [b'a'..=b'z', b':', ..]) {
            segment = &segment[2..];
        }
        match segment {
            "" | "." => {}
            "?" if index == 2 && is_absolute => {}
            ".." if kept.last().is_some_and(|&last| last != "..") => {
                kept.pop();
            }
            ".." if is_absolute => {}
            ".." => kept.push(segment),
            _ => kept.push(without_windows_ending(segment)),
        }
    }
    kept.join("/")
}

fn without_windows_ending(segment: &str) -> &str {
    let name = segment.strip_suffix(":$data").map_or(segment, |stream| stream.split(':').next().unwrap_or(stream));
    Some(name.trim_end_matches(['.', ' ', '\t', '\r', '\n'])).filter(|name| !name.is_empty()).unwrap_or(segment)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_meet() {
        for (path, expected) in [
            ("docs/../.ENV", ".env"),
            ("./a//b/./c/", "a/b/c"),
            ("../../x", "../../x"),
            ("/../etc/x", "etc/x"),
            (r"C:\Users\Me\.env", "users/me/.env"),
            ("Re\u{301}sume\u{301}", "r\u{e9}sum\u{e9}"),
            ("c:.env", ".env"),
            (r"\\?\C:\app\.env. ", "app/.env"),
            (r"\\server\share\.env::$DATA", "server/share/.env"),
            ("file:///C:/my%20app/%2Eenv?x#y", "my app/.env"),
            (".env\0.txt", ".env"),
        ] {
            assert_eq!(normalise(path), expected, "{path}");
        }
    }
}
