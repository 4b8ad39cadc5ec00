//! Keeps secrets out of an AI agent's context and private data from leaving through its tool calls.
//!
//! Every decision is made here; the Node hosts only translate. It is a filter, not a sandbox.

pub mod assess;
pub mod bindings;
pub mod canary;
mod checks;
pub mod clients;
pub mod decode;
mod error;
pub mod exfil;
mod git;
pub mod guard;
pub mod inspect;
pub mod json;
pub mod ledger;
pub mod mcp;
pub mod mentions;
pub mod policy;
pub mod report;
pub mod scrub;
pub mod settings;
pub mod shell;
pub mod store;
mod system;
#[cfg(test)]
mod testing;
pub mod text;
pub mod tools;

pub use error::{Error, Result};
