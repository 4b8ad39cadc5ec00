//! Lists whom one payload is addressed to, by the names that mentions in results have too.

use super::context::Context;
use super::outgoing::Outgoing;
use crate::mentions::{self, Mention, Shape, Standing, Subject};
use crate::text::urls;
use crate::tools::{Name, Plan, Role, Trait};

/// One address, host, account or handle that a payload goes to.
pub struct Addressee<'a> {
    pub name: String,
    pub shape: Shape,
    /// The argument that names it; empty for a browser's page.
    pub written: &'a str,
    /// Whether something is sent to it or changed for it, rather than only fetched from it.
    pub is_written_to: bool,
}

/// The addressees of `outgoing`. One that is only mentioned in a message's text is none of them.
pub fn of<'a>(plan: &Plan, Outgoing { payload, .. }: &Outgoing<'a>, context: &Context) -> Vec<Addressee<'a>> {
    let host = |address: &str, written, is_written_to| {
        let path =
            address.split_once("://").map_or(address, |(_, rest)| rest).split_once(['/', ':']).unwrap_or_default().1;
        let name = mentions::host_name(&format!("{}/{path}", urls::of_address(address)?))?;
        Some(Addressee { name, shape: Shape::Host, written, is_written_to })
    };
    let mut all = Vec::from_iter(
        payload.addresses.iter().filter_map(|address| host(address, *address, payload.writes_to_addresses)),
    );
    if plan.is_browser() && payload.addresses.is_empty() {
        let browser = context.session.browsers.get(context.call.server.unwrap_or_default());
        let page = browser.and_then(|browser| browser.page(plan.tab(context.call).as_deref()));
        let types = payload.fields.iter().any(|(key, _)| plan.tool.has_role(&Name::new(key), Role::Prose));
        all.extend(page.and_then(|page| host(&page.address, "", types)));
    }
    if plan.tool.is(Trait::Looks) || plan.is_browser() {
        return all;
    }
    for &(key, written) in &payload.fields {
        let key = Name::new(key);
        let has = |role| plan.tool.has_role(&key, role);
        let is_listed = has(Role::Recipient) || has(Role::MaybeRecipient);
        let names_account = is_listed || has(Role::Account);
        if !names_account && (has(Role::Prose) || has(Role::Content)) {
            continue;
        }
        let is_written_to = plan.script.is_none() || payload.writes_to_addresses || payload.addresses.is_empty();
        let mut add = |name, shape| all.push(Addressee { name, shape, written, is_written_to });
        mentions::in_text("", written, false, &mut |Mention { subject, name, .. }| {
            let Subject::Destination(shape, standing) = subject else { return };
            // Digits alone are mostly an id, and an IBAN or a wallet is never one.
            let is_clear = shape == Shape::Address || name.starts_with(char::is_alphabetic) || name.starts_with("0X");
            let is_target = || plan.script.is_none() && payload.writes_to_addresses && has(Role::Destination);
            let counts = match shape {
                Shape::Host => is_target(),
                _ => names_account || is_clear && standing == Standing::Field,
            };
            if counts {
                add(name, shape);
            }
        });
        if names_account && let Some(name) = mentions::handle_name(written) {
            add(name, Shape::Handle);
        }
    }
    all
}
