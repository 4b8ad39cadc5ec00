//! The only code that names napi. A binding converts its arguments, calls the core once, and converts the answer.
//!
//! One that is marked `@internal` is for cofferdam's own hosts, and is left out of the package's typings.

// napi's macros generate unsafe code and undocumented items.
#![allow(unsafe_code, missing_docs)]

pub mod assess;
mod boundary;
pub mod calls;
pub mod canary;
pub mod clients;
pub mod exfil;
pub mod guard;
pub mod host;
pub mod inspect;
pub mod policy;
pub mod report;
pub mod schema;
pub mod scrub;
mod text;
mod tree;
pub mod types;

/// glibc gives large buffers back at once, and the next call pays to fault their pages in again.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
