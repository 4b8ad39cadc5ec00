//! What is kept on disk: the seal key, the journal, the count of probes, offers, passes, pins, the list of workspaces,
//! and the ledger's store.
//!
//! Each file has a format version, is private to the user, and may be used by several processes at once.

mod files;
mod journal;
pub mod network;
pub mod offers;
pub mod passes;
pub mod pins;
mod questions;
mod seal;
pub mod sqlite;
pub mod user_file;
pub mod workspaces;

pub use files::{edit_text, identity, read_bytes, read_text};
pub use journal::{Actor, Event, Journal};
pub use questions::Questions;
pub use seal::Seal;
