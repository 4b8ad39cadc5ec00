//! Which paths may be touched, and which hosts may be named.

mod defaults;
mod domains;
mod rules;
mod workspace;

pub use domains::Domains;
pub use rules::{Classification, Effect, OWN_RULE, Policy, Rule, Rules, Tier};
pub use workspace::Workspace;
