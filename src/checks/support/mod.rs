//! What checks are given and what they give back, and the work that several of them share.

pub mod addressees;
mod browser;
pub mod checkout;
pub mod content;
mod context;
pub mod copied;
mod destination;
mod disguises;
mod finding;
mod gate;
mod handle;
mod handles;
mod knowledge;
mod outcome;
pub mod outgoing;
mod overlap;
mod pieces;
pub mod rewrite;
mod secrets;
mod session;
pub mod slot;
#[cfg(test)]
pub mod testing;
mod typed;
pub mod uses;

pub use browser::{Page, Trust, Visit};
pub use context::{Audit, Context, SimilarSources};
pub use destination::destination;
pub use finding::{
    Cargo, Destination, Finding, Leak, Level, Refusal, Restoration, Source, described, exact_name, label, printable,
    quoted, refuse, shortened, tag,
};
pub use gate::{Gate, Protected};
pub use handle::{Handle, Position, Sighting};
pub use handles::Handles;
pub use knowledge::Knowledge;
pub use outcome::Outcome;
pub use outgoing::{Outgoing, has_secret};
pub use secrets::{Grade, Secret};
pub use session::{Change, Session};
