//! Asks git what a call would stage, commit or push.
//!
//! git itself is asked, since only it reads every repository as the call will. [`program`] keeps a repository's
//! configuration from running anything meanwhile.

mod changesets;
mod diff;
mod history;
mod program;
mod secrets;
mod staging;

pub use changesets::{Changeset, changesets_of, is_worth_asking};
pub use diff::{Change, ChangedFile, Holder, Secret};
pub use program::Git;
