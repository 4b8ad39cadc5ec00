//! The settings files of coding agents and MCP clients: which they are, and what they say about the guard.
//!
//! ```
//! use cofferdam::clients::Contents;
//! let after = Contents::read(".claude/settings.json".as_ref(), r#"{ "disableAllHooks": true }"#)?;
//! assert_eq!(Contents::default().harm_of(&after).as_deref(), Some("it sets disableAllHooks"));
//! # Ok::<(), cofferdam::Error>(())
//! ```

mod contents;
mod files;
pub mod toml;

pub use contents::Contents;
pub use files::{Kind, in_folder, kind_of};
