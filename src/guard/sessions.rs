//! The one table of agent sessions, with the calls that await an answer or a result.

use super::echoes::{Ends, Guesses};
use crate::checks::support::{Change, Handles, Session};
use crate::json::{Edit, Json};
use crate::ledger::Content;
use crate::settings::Approval;
use crate::store::{Event, offers::Offer, passes::Pass};
use crate::tools::{Call, Plan};
use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasher, Hash, Hasher, RandomState};
use std::path::PathBuf;
use std::sync::{Arc, LazyLock, OnceLock};

/// Past this many, the sessions that were used longest ago are forgotten. Some hosts never end theirs.
const MAX_SESSIONS: usize = 4096;
/// Past this many, the oldest call is forgotten: its question can no longer be answered, and its result is planned anew.
const MAX_ASKED: usize = 1024;
/// The same for the calls that are not waiting for an answer, whose results may never come.
const MAX_UNASKED: usize = 128;

/// One session. Whoever reads a part takes a snapshot of it and lets go of the table, so nothing waits for slow work.
#[derive(Default)]
pub struct Entry {
    pub session: Arc<Session>,
    pub handles: Arc<Handles>,
    pub guesses: Arc<Guesses>,
    pub ends: Arc<Ends>,
    last_used: u64,
}

/// A call that has been judged, and whose result has not come.
pub struct Pending {
    pub session: String,
    /// Its [`fingerprint`] before and after its edits, by either of which its result finds it.
    pub fingerprints: [u64; 2],
    /// The placeholders whose values it is given.
    pub restored: Vec<String>,
    pub plan: Arc<Plan>,
    pub change: Change,
    pub stage: Stage,
    /// What has been left for a proxy, to be taken back if the call does not get there.
    pub pass: Option<Pass>,
}

/// How far a pending call has got.
pub enum Stage {
    /// The user is being asked.
    Asked(Box<Question>),
    /// The guard or the user said no.
    Refused,
    /// The call has been let go, and its change committed.
    Started,
}

/// A question that the user has yet to answer.
pub struct Question {
    pub id: String,
    /// What a yes for the session approves.
    pub approvals: Vec<Approval>,
    /// What a yes for always saves.
    pub offer: Option<Offer>,
    /// Whether the user said yes, once they have answered. Calls that wait behind the question read it.
    pub answer: Arc<OnceLock<bool>>,
    /// The call's arguments, which count as the agent's own words once it runs.
    pub authored: Content,
    /// The question's line in the journal, which the answer's repeats.
    pub event: Event,
}

#[derive(Default)]
pub struct Sessions {
    by_name: HashMap<String, Entry>,
    asked: VecDeque<Pending>,
    unasked: VecDeque<Pending>,
    clock: u64,
}

impl Sessions {
    /// The session `name`, which is new if there is none.
    pub fn get(&mut self, name: Option<&str>) -> &mut Entry {
        self.clock += 1;
        if self.by_name.len() > MAX_SESSIONS {
            let mut uses: Vec<_> = self.by_name.values().map(|entry| entry.last_used).collect();
            let cut = *uses.select_nth_unstable(MAX_SESSIONS / 4).1;
            self.by_name.retain(|_, entry| entry.last_used > cut);
        }
        let entry = self.by_name.entry(name.unwrap_or_default().into()).or_default();
        entry.last_used = self.clock;
        entry
    }

    /// What checks know of the session `name`, to be changed.
    pub fn edit(&mut self, name: &str) -> &mut Session {
        Arc::make_mut(&mut self.get(Some(name)).session)
    }

    pub fn end(&mut self, name: &str) {
        self.by_name.remove(name);
        self.asked.retain(|pending| pending.session != name);
        self.unasked.retain(|pending| pending.session != name);
    }

    /// Keeps a call until its answer or its result comes.
    pub fn keep(&mut self, pending: Pending) {
        let (calls, most) = match pending.stage {
            Stage::Asked(_) => (&mut self.asked, MAX_ASKED),
            _ => (&mut self.unasked, MAX_UNASKED),
        };
        if calls.len() == most {
            calls.pop_front();
        }
        calls.push_back(pending);
    }

    /// Takes out the call that the question `id` is about.
    pub fn take_asked(&mut self, id: &str) -> Option<Pending> {
        let is_asked = |pending: &Pending| matches!(&pending.stage, Stage::Asked(question) if question.id == id);
        self.asked.remove(self.asked.iter().rposition(is_asked)?)
    }

    /// An open question in `session` that is about one of `approvals`.
    pub fn question_about(&self, session: &str, approvals: &[Approval]) -> Option<&Question> {
        self.asked.iter().filter(|pending| pending.session == session).rev().find_map(|pending| match &pending.stage {
            Stage::Asked(question) if question.approvals.iter().any(|it| approvals.contains(it)) => Some(&**question),
            _ => None,
        })
    }

    /// The file that a call of `sg_set` with these `args` was let go to change. Each such call counts once.
    pub fn take_dotenv_change(&mut self, args: &serde_json::Value) -> Option<PathBuf> {
        let mut started = self.unasked.iter_mut().rev().filter(|pending| matches!(pending.stage, Stage::Started));
        started.find_map(|pending| Some(pending.change.dotenv_change.take_if(|(_, judged)| judged == args)?.0))
    }

    /// Takes out the latest call with this fingerprint. One that is still asked about stays, for its answer.
    pub fn take_for_result(&mut self, fingerprint: u64) -> Option<Pending> {
        if let Some(index) = self.unasked.iter().rposition(|pending| pending.fingerprints.contains(&fingerprint)) {
            return self.unasked.remove(index);
        }
        // A host that runs a call without passing the answer on has had a yes.
        let Pending { session, plan, change, restored, .. } =
            self.asked.iter_mut().rfind(|it| it.fingerprints.contains(&fingerprint))?;
        let (session, plan, restored, mut change) =
            (session.clone(), plan.clone(), restored.clone(), std::mem::take(change));
        change.start(self.edit(&session));
        change.move_shell(self.edit(&session));
        Some(Pending {
            session,
            fingerprints: [fingerprint; 2],
            restored,
            plan,
            change,
            stage: Stage::Started,
            pass: None,
        })
    }
}

/// A keyed hash of all that a plan depends on in `call`, with the sorted `edits` made.
pub fn fingerprint(call: &Call, edits: &[Edit]) -> u64 {
    static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    fn feed(value: &Json, edits: &[Edit], hasher: &mut impl Hasher) {
        match value {
            Json::Null => 0u8.hash(hasher),
            Json::Scalar(written) => (1u8, written).hash(hasher),
            Json::Text(text) => (2u8, text.edited(edits)).hash(hasher),
            Json::List(items) => {
                (3u8, items.len()).hash(hasher);
                items.iter().for_each(|item| feed(item, edits, hasher));
            }
            Json::Map(entries) => {
                (4u8, entries.len()).hash(hasher);
                entries.iter().for_each(|(key, _)| key.value.hash(hasher));
                entries.iter().for_each(|(_, value)| feed(value, edits, hasher));
            }
        }
    }
    let mut hasher = KEY.build_hasher();
    (call.session, call.server, call.tool, call.cwd, call.is_open_world).hash(&mut hasher);
    feed(call.args, edits, &mut hasher);
    hasher.finish()
}
