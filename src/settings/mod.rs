//! What a guard is told: by the system, its user and their project in layers of options, and by its host in a profile.

mod explain;
mod layer;
mod merge;
mod options;
mod profile;
mod read;
mod tightening;
mod validate;

pub use explain::Explained;
pub use layer::{ALIASES, Layer};
pub use merge::Settings;
pub use options::*;
pub use profile::Profile;
pub use read::read;
