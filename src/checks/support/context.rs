//! Everything that a check may look at besides the plan.

use super::finding::{Cargo, Destination, Leak};
use super::gate::Gate;
use super::handles::Handles;
use super::knowledge::Knowledge;
use super::outgoing::Outgoing;
use super::session::Session;
use crate::git::Changeset;
use crate::ledger::{Origin, Party};
use crate::settings::{AllowedFlow, Approval, Settings};
use crate::shell::Script;
use crate::text::names::matches;
use crate::tools::Call;
use std::collections::HashMap;

/// Gives the private sources that a host's own records find in a text that goes to a party.
pub type SimilarSources<'a> = &'a dyn Fn(&str, Party) -> Vec<Origin>;

/// The state of things as one call is judged. A check only reads it.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The call.
    pub call: &'a Call<'a>,
    /// The options and the host's profile.
    pub settings: &'a Settings,
    /// The path rules, and the disk.
    pub gate: Gate<'a>,
    /// What the call could give away.
    pub knowledge: Knowledge<'a>,
    /// What the session's earlier calls left behind.
    pub session: &'a Session,
    /// What the user has approved for always, in the project that the call is in.
    pub approved: &'a [Approval],
    /// The placeholders that the guard has put into results, each with the tool whose result had it last.
    pub placeholders: &'a HashMap<String, String>,
    /// The values behind the session's placeholders, if `restore` is on.
    pub handles: &'a Handles,
    /// The placeholders whose values earlier checks have put back. `checks::run` fills this in.
    pub restored: &'a [String],
    /// Why the ledger could not be brought up to date from its store, if it could not.
    pub store_failure: Option<&'a str>,
    /// Why the call's tool is held back, if it is.
    pub held_because: Option<&'a str>,
    /// What the auditors said, once they have been asked.
    pub audit: Option<&'a Audit>,
    /// What git would take along, once it has been asked.
    pub changesets: &'a [Changeset],
    /// The host's own records, if it keeps any.
    pub similar_sources: Option<SimilarSources<'a>>,
    /// The command, as read from each other folder that a persistent shell may be in. `checks::run` fills this in.
    pub other_scripts: &'a [Script],
    /// Each payload of a remote call, with what was found in it. `checks::run` fills this in.
    pub outgoing: &'a [Outgoing<'a>],
}

impl Context<'_> {
    /// Whether the user has said yes to `approval`, in this session or for always.
    pub fn has_approved(&self, approval: &Approval) -> bool {
        self.session.approved.contains(approval) || self.approved.contains(approval)
    }

    /// Whether the user has agreed to `leak`, or lets all data go between its two tools.
    pub fn allows(&self, leak: &Leak) -> bool {
        let fits = |pattern: &str, label: &str| matches(&pattern.to_lowercase(), &label.to_lowercase());
        let covers =
            |AllowedFlow { from, to }: &AllowedFlow| fits(from, &leak.source.label) && fits(to, &leak.to.label);
        leak.approval().is_some_and(|approval| self.has_approved(&approval))
            || leak.cargo == Cargo::Data && self.settings.options.allowed_flows.iter().any(covers)
    }
}

/// What the auditors said about a call.
pub enum Audit {
    /// Both found nothing.
    Clean,
    /// One found the call derived from the result of this number or, without one, from any. These flows are suspect.
    Derived(Option<u64>, Vec<(Origin, Destination)>),
    /// One or both gave no verdict.
    Failed {
        /// Why.
        cause: String,
        /// Whether the fault may pass by itself, as an outage does.
        may_pass: bool,
    },
}
