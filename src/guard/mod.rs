//! Decides about a call without changing anything, and then commits what the call changes if it runs.
//!
//! `before.rs` takes a call through plan, needs, checks, verdict and commit, and `after.rs` takes its result through
//! masking to the ledger. The other files are the guard's parts, each with its own state and lock.
//!
//! ```
//! use cofferdam::guard::{Guard, Step, Verdict};
//! use cofferdam::{json::Json, settings::Layer, tools::Call};
//! let options = serde_json::from_str(r#"{ "audit": { "enabled": false } }"#).unwrap();
//! let guard = Guard::new(vec![Layer { options, ..Layer::default() }], Default::default())?;
//! let args = Json::parse(r#"{ "command": "cat .env" }"#)?;
//! let step = guard.judge(&Call::of("bash", &args), Default::default());
//! assert!(matches!(step, Step::Done(Verdict::Deny { rule, .. }, _) if rule == "env-file"));
//! # Ok::<(), cofferdam::Error>(())
//! ```

mod after;
mod alert;
mod auditors;
mod before;
mod captures;
mod discovery;
mod disk;
mod echoes;
mod ledger_store;
mod logins;
mod marks;
mod memory;
mod observer;
mod origin;
mod passes;
mod personal;
mod pins;
mod projects;
mod question;
mod reporter;
mod restored;
mod rules;
mod secrets;
mod sessions;
mod settings_files;
mod setup;
mod verdict;
mod workspace_scan;

pub use after::Source;
pub use alert::Request;
pub use auditors::{AuditorRequest, Reply};
pub use before::{Answer, Need, Progress, Step};
pub use memory::SharedStore;
pub use observer::Observer;
pub use pins::INSTRUCTIONS;
pub use reporter::{PRINTER, event_about};
pub use rules::Reloaded;
pub use setup::Guard;
pub use verdict::{Scope, Verdict};
