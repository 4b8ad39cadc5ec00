//! Takes a call through its five steps: plan, needs, checks, verdict and, only if the call runs, commit.

use super::alert::Request;
use super::auditors::{AuditorRequest, PendingAudit, Reply};
use super::marks;
use super::passes::pass_for;
use super::sessions::{Pending, Question, Sessions, Stage, fingerprint};
use super::setup::Guard;
use super::verdict::{Decision, Scope, Verdict, decide, unchecked};
use crate::checks::support::outgoing::payloads;
use crate::checks::support::{
    Audit, Change, Context, Finding, Knowledge, Leak, Level, Refusal, Restoration, SimilarSources, content,
};
use crate::checks::{self, Review};
use crate::git::{self, Changeset};
use crate::json::Edit;
use crate::settings::{Approval, OnLeak, Settings, TimeoutAction};
use crate::shell::GitStep;
use crate::store::{Event, offers::Offer};
use crate::system::{locked, now, random_id, steady_now};
use crate::tools::{Call, Plan};
use crate::{Error, Result};
use std::path::Path;
use std::sync::{Arc, OnceLock};

/// How far judging a call has got.
pub enum Step {
    /// The host must do this, and then judge the call again with this progress.
    Need(Need, Progress),
    /// The verdict, and the alerts for the host to post.
    Done(Verdict, Vec<Request>),
}

/// Slow work that the core asks its host for.
#[derive(serde::Serialize, schemars::JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Need {
    /// Exchange records with the shared store.
    SyncStore,
    /// Ask git. The bindings do that themselves, on another thread, when they are handed the progress.
    AskGit,
    /// Wait until this question is answered or taken back, since its answer may settle the call too.
    Answer {
        /// The question's id.
        id: String,
    },
    /// Post these, all at once, and bring back what came of each.
    Post {
        /// The requests.
        requests: Vec<AuditorRequest>,
    },
}

/// What has been done for a call so far. It starts as the default, and only the host holds it.
#[derive(Default)]
pub struct Progress {
    /// The plan from an earlier step. If there is one, the shared store needs no further sync.
    plan: Option<Arc<Plan>>,
    /// What git is to be asked about, and then its answer.
    git_steps: Vec<GitStep>,
    changesets: Option<Vec<Changeset>>,
    audit: Option<PendingAudit>,
    /// The question that the call has waited behind: its id, what it was about, and its answer.
    awaited: Option<(String, Vec<Approval>, Arc<OnceLock<bool>>)>,
    /// Whether the host can hold the call back behind a question, rather than put a second one to the user.
    pub may_wait: bool,
    /// What came of a [`Need::Post`].
    pub replies: Vec<Reply>,
}

impl Progress {
    /// Whether the next thing to do is [`Guard::ask_git`].
    pub fn awaits_git(&self) -> bool {
        !self.git_steps.is_empty() && self.changesets.is_none()
    }
}

/// What came of a question.
#[derive(Clone, Copy, PartialEq, Eq, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(extend("x-typescript" = "Scope | 'no' | 'nobody'"))]
pub enum Answer {
    /// The user said no.
    No,
    /// The question could not be put to the user, or was taken back.
    Nobody,
    /// The user said yes.
    #[serde(untagged)]
    Yes(Scope),
}

impl Guard {
    /// Judges a call before it runs. Until the step is `Done`, nothing is journalled and no session changes.
    pub fn judge(&self, call: &Call, progress: Progress) -> Step {
        let Progress { plan, changesets, audit, awaited, may_wait, replies, .. } = progress;
        self.secrets.refresh();
        self.projects.refresh();
        let is_synced = plan.is_some() || self.memory.shared.is_none();
        let plan = match plan.map_or_else(|| self.plan(call), Ok) {
            Ok(plan) => plan,
            Err(error) => return self.conclude(call, vec![Finding::Refuse(unchecked(&error))], None, &[]),
        };
        self.discovery.follow(&plan);
        if plan.is_remote() && !is_synced {
            return Step::Need(Need::SyncStore, Progress { plan: Some(plan), awaited, ..Progress::default() });
        }
        let auditors = self.settings.options.auditors.as_deref().unwrap_or_default();
        let audit = audit.map(|pending| pending.read(auditors, replies));
        // After a need the checks run again, so that they see what other calls have committed meanwhile.
        let (Review { mut findings, change, git_steps }, needs_git, to_audit) =
            self.with_context(call, &plan, |context| {
                let context = &Context {
                    audit: audit.as_ref(),
                    changesets: changesets.as_deref().unwrap_or_default(),
                    ..*context
                };
                let review = checks::run(&plan, context);
                let is_refused = matches!(review.findings.last(), Some(Finding::Refuse(_)));
                let needs_git = changesets.is_none() && !is_refused && git::is_worth_asking(&review.git_steps);
                let needs_audit = !needs_git
                    && !auditors.is_empty()
                    && audit.is_none()
                    && review.findings.iter().all(Finding::is_harmless);
                let ask = || {
                    self.recent_results.ask(&plan, &payloads(&plan, call, context.changesets), context, &self.secrets)
                };
                (review, needs_git, needs_audit.then(ask).flatten())
            });
        if needs_git {
            return Step::Need(Need::AskGit, Progress { plan: Some(plan), git_steps, awaited, ..Progress::default() });
        }
        if let Some((pending, requests)) = to_audit {
            return Step::Need(
                Need::Post { requests },
                Progress { plan: Some(plan), changesets, audit: Some(pending), awaited, ..Progress::default() },
            );
        }
        if let Some(retired) = self.memory.retired_ledger().filter(|_| plan.is_remote()) {
            let older = self.with_context(call, &plan, |context| {
                let knowledge = Knowledge { ledger: &retired, ..context.knowledge };
                checks::run(
                    &plan,
                    &Context { knowledge, changesets: changesets.as_deref().unwrap_or_default(), ..*context },
                )
            });
            let is_grave = |finding: &Finding| matches!(finding, Finding::Leak(leak) if leak.level != Level::Note);
            findings.splice(0..0, older.findings.into_iter().filter(is_grave));
        }
        self.skip_asked(call, &mut findings);
        let open: Vec<_> = findings.iter().filter_map(Finding::open_approval).collect();
        if may_wait
            && !open.is_empty()
            && let Some(question) = locked(&self.sessions).question_about(call.session.unwrap_or_default(), &open)
            && awaited.as_ref().is_none_or(|(id, _, answer)| *id != question.id && answer.get() == Some(&true))
        {
            let awaited = Some((question.id.clone(), question.approvals.clone(), question.answer.clone()));
            return Step::Need(Need::Answer { id: question.id.clone() }, Progress { awaited, ..Progress::default() });
        }
        let declined = awaited.filter(|(_, _, answer)| answer.get() == Some(&false)).map(|(_, approvals, _)| approvals);
        self.tell_observer(call, &findings, audit.as_ref());
        self.conclude(call, findings, Some((plan, change)), &declined.unwrap_or_default())
    }

    /// Settles the questions among `findings`, if the agent's hook has put this very call to the user.
    fn skip_asked(&self, call: &Call, findings: &mut Vec<Finding>) {
        let profile = &self.settings.profile;
        let follows_hooks = profile.keeps_state_at_home && !profile.precedes_proxy && profile.principal.is_empty();
        if follows_hooks
            && findings.iter().any(Finding::is_common_question)
            && pass_for(call, &[], &self.secrets, &self.state).is_some_and(|pass| pass.take())
        {
            findings.retain(|finding| !finding.is_common_question());
            let message = "let through: the agent's own hook has asked the user".into();
            findings.push(Finding::Notice { kind: "flow", rule: "", message });
        }
    }

    /// Whether only the user's yes in this session lets one of `findings` pass. A proxy would not know of that.
    fn rests_on_approval(&self, call: &Call, findings: &[Finding]) -> bool {
        let session = locked(&self.sessions).get(call.session).session.clone();
        let is_approved = |leak: &Leak| leak.approval().is_some_and(|it| session.approved.contains(&it));
        findings.iter().any(|finding| matches!(finding, Finding::Leak(leak) if is_approved(leak)))
    }

    /// Meets a [`Need::AskGit`]. It waits for git, which can take seconds.
    pub fn ask_git(&self, progress: &mut Progress) {
        progress.changesets = Some(git::changesets_of(&progress.git_steps, &self.secrets.known()));
    }

    /// Runs `work` on snapshots of all that checks may look at. No lock is held meanwhile.
    fn with_context<T>(&self, call: &Call, plan: &Plan, work: impl FnOnce(&Context) -> T) -> T {
        let store_failure =
            plan.is_remote().then(|| self.memory.catch_up().err()).flatten().map(|error| error.to_string());
        let (session, handles) = &{
            let mut sessions = locked(&self.sessions);
            let entry = sessions.get(call.session);
            (entry.session.clone(), entry.handles.clone())
        };
        let held_because = self.pins.held_because(call);
        let approved = &self.projects.approved(&plan.bases);
        let placeholders = &locked(&self.placeholders).clone();
        let similar_sources =
            self.observer.get().map(|observer| |text: &str, party| observer.similar_sources(text, party));
        let (ledger, known) = (&*self.memory.ledger(), &|| self.secrets.known());
        self.with_gate(|gate| {
            work(&Context {
                call,
                settings: &self.settings,
                gate,
                knowledge: Knowledge {
                    ledger,
                    now: steady_now(),
                    known,
                    terms: &self.settings.terms,
                    canary: self.canary.as_deref(),
                },
                session,
                approved,
                placeholders,
                handles,
                restored: &[],
                store_failure: store_failure.as_deref(),
                held_because: held_because.as_deref(),
                audit: None,
                changesets: &[],
                similar_sources: similar_sources.as_ref().map(|find| find as SimilarSources),
                other_scripts: &[],
                outgoing: &[],
            })
        })
    }

    fn tell_observer(&self, call: &Call, findings: &[Finding], audit: Option<&Audit>) {
        let Some(observer) = self.observer.get() else { return };
        let mut sources = Vec::new();
        for finding in findings {
            match finding {
                Finding::Leak(leak) if leak.level != Level::Note => sources.push(leak.source.party),
                Finding::Refuse(_) => sources.clear(),
                _ => {}
            }
        }
        match audit {
            Some(Audit::Derived(number, _)) => observer.audited(call, *number),
            Some(Audit::Failed { .. }) if self.settings.options.audit_timeout_action == TimeoutAction::Block => {
                observer.audited(call, None)
            }
            _ if !sources.is_empty() => observer.leaked(call, &content::of(call.args, &[]).texts[0], &sources),
            _ => {}
        }
    }

    /// Gives the verdict, journals it, and commits the call's change if it is allowed. The user has just said no to
    /// what is `declined`, and is not asked about it again.
    fn conclude(
        &self,
        call: &Call,
        findings: Vec<Finding>,
        planned: Option<(Arc<Plan>, Change)>,
        declined: &[Approval],
    ) -> Step {
        let precedes_proxy = self.settings.profile.precedes_proxy && !self.settings.is_watching();
        let was_approved = precedes_proxy && self.rests_on_approval(call, &findings);
        let mut decision = decide(call, findings, &self.settings, declined);
        let alerts = decision.events.iter_mut().filter_map(|(event, source)| self.report(event, *source)).collect();
        if self.settings.is_watching() {
            // As if the user said yes for the session, so that the forecast counts each question once.
            let approvals = std::mem::take(&mut decision).question.into_iter().flat_map(|(_, approvals)| approvals);
            locked(&self.sessions).edit(call.session.unwrap_or_default()).approved.extend(approvals);
        }
        let Decision { refusal, question, restorations, mut events } = decision;
        let may_run = refusal.is_none() || question.is_some();
        let (edits, restored) = self.edits(call, if may_run { restorations } else { Vec::new() });
        let fingerprint_after = (!edits.is_empty()).then(|| fingerprint(call, &edits));
        let needs_pass = precedes_proxy && (question.is_some() || may_run && was_approved);
        // Without a pass the proxy asks again, which is safe.
        let pass = needs_pass.then(|| pass_for(call, &edits, &self.secrets, &self.state)).flatten();
        let pass = pass.filter(|pass| pass.leave().is_ok());
        let base = planned.as_ref().map_or(&self.root, |(plan, _)| &plan.bases[0]);
        let (verdict, stage) = match (refusal, question.zip(events.pop())) {
            (None, _) => {
                // What the agent wrote itself is not taken for private when it is read back.
                self.memory.remember_authored(content::authored(call.args));
                (Verdict::Allow { edits }, Stage::Started)
            }
            (Some(refusal), None) => {
                (Verdict::Deny { reason: self.reason(&refusal, base).0, rule: refusal.rule }, Stage::Refused)
            }
            (Some(refusal), Some(((question, approvals), (event, _)))) => {
                let (id, question) = (random_id(), self.secrets.masked(&question));
                let (reason, offer_id) = self.reason(&refusal, base);
                // A client of the gateway must not write the settings that all its clients share.
                let may_save = !approvals.is_empty() && self.settings.profile.principal.is_empty();
                let offer =
                    self.offer(&serde_json::json!({ "approved": approvals }).to_string(), base).filter(|_| may_save);
                let lasting =
                    [(!approvals.is_empty()).then_some(Scope::Session), offer.as_ref().map(|_| Scope::Always)];
                let scopes = [Scope::Once].into_iter().chain(lasting.into_iter().flatten()).collect();
                let stage = Stage::Asked(
                    Question {
                        id: id.clone(),
                        approvals,
                        offer,
                        answer: Arc::default(),
                        authored: content::authored(call.args),
                        event,
                    }
                    .into(),
                );
                (Verdict::Ask { id, question, rule: refusal.rule, reason, edits, scopes, offer: offer_id }, stage)
            }
        };
        if let Some((plan, change)) = planned {
            let (session, before) = (call.session.unwrap_or_default().into(), fingerprint(call, &[]));
            let fingerprints = [before, fingerprint_after.unwrap_or(before)];
            self.commit(
                &mut locked(&self.sessions),
                Pending { session, fingerprints, restored, plan, change, stage, pass },
            );
        }
        Step::Done(verdict, alerts)
    }

    /// The sorted changes to the arguments of `call`, and the placeholders whose values they put back.
    fn edits(&self, call: &Call, restorations: Vec<Restoration>) -> (Vec<Edit>, Vec<String>) {
        let mut edits = if self.settings.options.watermark { marks::unmark(call.args) } else { Vec::new() };
        let mut restored = Vec::new();
        for Restoration { edit, handle } in restorations {
            if restored.last() != Some(&handle.placeholder) {
                // The verdict hands the value to the host, so it is masked from here on, whatever the user answers.
                self.secrets.note_restored(&handle.value);
                self.secrets.note_restored(&handle.plain());
                restored.push(handle.placeholder.clone());
            }
            edits.push(edit);
        }
        edits.sort_by_key(Edit::place);
        (edits, restored)
    }

    /// What the model is told of `refusal`, with how the user can take up its remedy, and that remedy's id.
    fn reason(&self, refusal: &Refusal, base: &Path) -> (String, Option<String>) {
        let kept = self.offer(&refusal.setting, base).map(|offer| offer.keep());
        if let Some(Err(error)) = &kept {
            self.reporter.announce(Event::new("error", error.to_string()));
        }
        let kept = kept.and_then(Result::ok);
        let how = match (&kept, &self.settings.profile.settings_file) {
            (Some(id), file) => {
                let place = file.as_ref().map(|file| format!(" It goes in {file}.")).unwrap_or_default();
                format!("{place} To save it for this project, with no restart, they run: cofferdam allow {id}")
            }
            (None, Some(file)) if !refusal.setting.is_empty() => format!(" It goes in {file}, and takes a restart."),
            _ => String::new(),
        };
        (self.secrets.masked(&refusal.reason) + &how, kept)
    }

    /// The offer to save `setting`, unless it names a secret or would be overruled.
    fn offer(&self, setting: &str, base: &Path) -> Option<Offer> {
        let is_fit = || self.secrets.masked(setting) == setting && !self.settings.forbids(setting);
        self.projects.offer(setting, base).filter(|_| is_fit())
    }

    /// Whether a call or a result that could not be checked passes all the same, as it does in watch mode alone.
    pub fn lets_pass(&self, error: &Error) -> bool {
        if self.settings.is_watching() {
            let Refusal { rule, reason, .. } = unchecked(error);
            self.reporter.record(&Event { rule, ..Event::new("block", reason) });
        }
        self.settings.is_watching()
    }

    /// Journals `event`, and returns its alert if one is due. A leak that was let through has a `source`.
    fn report(&self, event: &mut Event, source: Option<crate::ledger::Party>) -> Option<Request> {
        let Settings { options, profile, .. } = &self.settings;
        let alert = options.webhook.as_ref().filter(|_| !profile.sends_own_alerts).and_then(|webhook| {
            let id = random_id();
            let request = match source {
                Some(source) if options.on_leak == OnLeak::Alert => {
                    webhook.request(&id, &format!("{:032x}", source.0), now(), &self.id)
                }
                None if webhook.on_refusal && matches!(&*event.kind, "block" | "decline") => {
                    let [server, tool] = [&event.server, &event.tool].map(|name| self.secrets.masked(name));
                    webhook.refusal(&Event { server, tool, ..self.reporter.attributed(event) }, &id, now())
                }
                _ => return None,
            };
            event.message += &format!(" (alert {id})");
            Some(request)
        });
        if event.kind == "error" {
            self.reporter.tell(event);
        }
        self.reporter.record(event);
        alert
    }

    /// Keeps a judged call for its result. Only one that has been let go changes its session.
    fn commit(&self, sessions: &mut Sessions, mut pending: Pending) {
        if let Stage::Started = pending.stage {
            for placeholder in &pending.restored {
                Arc::make_mut(&mut sessions.get(Some(&pending.session)).handles).mark_used(placeholder);
            }
            let session = sessions.edit(&pending.session);
            pending.change.start(session);
            if !self.settings.profile.may_decline {
                pending.change.move_shell(session);
            }
        }
        sessions.keep(pending);
    }

    /// Takes the `answer` to the question `id`. Returns the alert for the host to post, if one is due.
    pub fn resolve(&self, id: &str, answer: Answer) -> Result<Option<Request>> {
        let mut sessions = locked(&self.sessions);
        let unknown = || Error::Argument("id is not an open question; each is answered once".into());
        let mut pending = sessions.take_asked(id).ok_or_else(unknown)?;
        let is_yes = matches!(answer, Answer::Yes(_));
        let stage = if is_yes { Stage::Started } else { Stage::Refused };
        let Stage::Asked(question) = std::mem::replace(&mut pending.stage, stage) else { return Err(Error::Internal) };
        let Question { approvals, offer, answer: shared, authored, event, .. } = *question;
        if matches!(answer, Answer::Yes(Scope::Session | Scope::Always)) {
            sessions.edit(&pending.session).approved.extend(approvals);
        }
        if !is_yes && let Some(pass) = pending.pass.take() {
            pass.take();
        }
        // A question that was taken back says nothing about the calls that wait behind it.
        shared.get_or_init(|| answer != Answer::No);
        self.commit(&mut sessions, pending);
        drop(sessions);
        if is_yes {
            self.memory.remember_authored(authored);
        }
        let saved = offer.filter(|_| answer == Answer::Yes(Scope::Always)).map(|offer| offer.accept());
        if let Some(Err(error)) = &saved {
            self.reporter.announce(Event::new("error", format!("the approval holds only for this session: {error}")));
        }
        let (kind, message) = match answer {
            Answer::No => ("decline", "the user did not agree"),
            Answer::Nobody => ("decline", "the user could not be asked, or did not answer"),
            Answer::Yes(Scope::Once) => ("approve", "the user agreed, once"),
            Answer::Yes(_) if saved == Some(Ok(())) => ("approve", "the user agreed, for always"),
            Answer::Yes(_) => ("approve", "the user agreed, for the session"),
        };
        Ok(self.report(&mut Event { kind: kind.into(), message: message.into(), ..event }, None))
    }

    /// The dotenv file that a call of `sg_set` with these `args` has been let go to change, once.
    pub fn take_dotenv_change(&self, args: &serde_json::Value) -> Option<std::path::PathBuf> {
        locked(&self.sessions).take_dotenv_change(args)
    }
}

#[test]
fn a_panic_under_a_lock_leaves_no_call_allowed() {
    let options = serde_json::from_str(r#"{ "audit": { "enabled": false }, "root": "/nowhere" }"#).unwrap();
    let guard = Guard::new(vec![crate::settings::Layer { options, ..Default::default() }], Default::default()).unwrap();
    let panics = |work: &dyn Fn()| std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).is_err();
    let judge = || drop(guard.judge(&Call::of("read", &crate::json::Json::Null), Progress::default()));
    assert!(!panics(&judge));
    assert!(panics(&|| drop(locked(&guard.sessions).take_asked("none").unwrap())));
    assert!(panics(&judge), "the bindings turn this into a denial");
}
