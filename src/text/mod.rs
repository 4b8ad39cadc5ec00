//! Building blocks for text: byte sets, vector instructions, and the spelling of names, paths and URLs.

pub mod block;
mod bytes;
mod escapes;
pub mod names;
pub mod patch;
pub mod path;
pub mod urls;
mod view;
pub mod width;

pub use bytes::{ByteSet, line_break, line_start, utf16_length};
pub use escapes::{json_content, unescape, unescape_json};
pub use view::View;

/// The start of `text`, at most `length` bytes of it.
pub fn head(text: &str, length: usize) -> &str {
    &text[..text.floor_char_boundary(length)]
}

/// The end of `text`, at most `length` bytes of it.
pub fn tail(text: &str, length: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(length))..]
}
