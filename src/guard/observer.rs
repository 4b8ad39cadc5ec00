//! Lets a host's own bookkeeping follow what the guard remembers and finds. The drop-in for @exfil/canary does.

use crate::json::{Edit, Json};
use crate::ledger::{Origin, Party};
use crate::tools::Call;

/// Whoever observes a guard. Having one changes no verdict, except by what it tells the `similar-text` check.
pub trait Observer: Send + Sync {
    /// Sees a result, the `edits` that mask and watermark it, in order, and where it came from.
    fn saw(&self, call: &Call, result: &Json, edits: &[Edit], origin: &Origin);
    /// Hears that `call`, whose values are `text`, carries data of the parties `sources`. A secret counts as coming
    /// from [`Party::NOBODY`].
    fn leaked(&self, call: &Call, text: &str, sources: &[Party]);
    /// Hears that the auditors found `call` derived from the result of that number, or gave no verdict.
    fn audited(&self, call: &Call, result: Option<u64>);
    /// The private sources that `text`, on its way to `party`, draws on, by evidence that the ledger does not keep.
    fn similar_sources(&self, text: &str, party: Party) -> Vec<Origin>;
}
