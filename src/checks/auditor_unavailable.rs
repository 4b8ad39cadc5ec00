//! Treats a remote call as a leak when an auditor gives no verdict, unless `auditTimeoutAction` is `allow`.

use super::support::{Audit, Context, Finding, Refusal};
use crate::settings::{OnLeak, TimeoutAction};
use crate::tools::Plan;

const RULE: &str = "auditor-unavailable";

pub fn check(_: &Plan, Context { audit, settings, .. }: &Context) -> Vec<Finding> {
    let Some(Audit::Failed { cause, may_pass }) = audit else { return Vec::new() };
    let message = format!("a remote call was let through although {cause}");
    vec![match (settings.options.audit_timeout_action, settings.options.on_leak) {
        (TimeoutAction::Allow, _) => Finding::Notice { kind: "error", rule: RULE, message },
        (_, OnLeak::Log | OnLeak::Alert) => Finding::Notice { kind: "leak", rule: RULE, message },
        (_, OnLeak::Halt) => {
            let advice =
                if *may_pass { "Try again later." } else { "Tell the user, since waiting will not mend this." };
            let reason = format!("cofferdam stopped this remote call (rule {RULE}): {cause}. {advice}");
            Finding::Refuse(Refusal::new(RULE, reason).unless(serde_json::json!({ "auditTimeoutAction": "allow" })))
        }
    }]
}

#[test]
fn silence_is_never_ignored() {
    use super::support::testing::*;
    let findings = |options| {
        World { audit: Some(Audit::Failed { cause: "it is down".into(), may_pass: true }), ..World::with(options) }
            .post("hi")
    };
    let options = [json!({}), json!({ "onLeak": "log" }), json!({ "auditTimeoutAction": "allow" })];
    assert_eq!(options.map(findings), ["deny auditor-unavailable", "journal leak", "journal error"]);
}
