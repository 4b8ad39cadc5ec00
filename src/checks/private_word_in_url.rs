//! Asks before a URL is built with a word from a private result. A fetch can carry a short fact in its address, so
//! there even one word counts.

use super::support::{Context, Finding, Knowledge, Leak, Level, Outgoing};
use crate::decode;
use crate::ledger::{Origin, entities};
use crate::scrub;
use crate::text::urls;
use crate::tools::{Plan, Repository};
use std::sync::Arc;

/// Words that are common in URLs, and so do not count even if a private result held them.
const URL_WORDS: &str = include_str!("url-words.txt");

pub fn check(_: &Plan, context: &Context) -> Vec<Finding> {
    let leaks = context.outgoing.iter().filter_map(|outgoing| {
        let (origin, word) = source_of_word(outgoing, context.knowledge)?;
        Some(Leak::of(
            Level::Ask,
            "private-word-in-url",
            "a URL made with a private word",
            (&origin, &word),
            &outgoing.to,
        ))
    });
    leaks.collect()
}

fn source_of_word(
    Outgoing { payload, to, carried, .. }: &Outgoing,
    knowledge: Knowledge,
) -> Option<(Arc<Origin>, String)> {
    let (Knowledge { ledger, now, .. }, party) = (knowledge, to.party);
    let in_text = payload.fields.iter().flat_map(|(_, value)| urls::spans(value.as_bytes()).map(|span| &value[span]));
    let mut built =
        in_text.chain(payload.addresses.iter().copied()).filter(|url| !ledger.was_given(url.as_bytes(), now));
    built.find_map(|url| {
        let host = urls::of_address(url).filter(|host| !urls::is_loopback(host))?;
        // A link into the repository that the call goes to tells nobody else anything.
        if let Some(Repository::Named(name)) = &payload.to.repository
            && !url.contains("..")
            && url.to_lowercase().starts_with(&format!("https://{name}/"))
        {
            return None;
        }
        // Whoever owns a domain learns nothing from its name.
        let owned = host.rsplit('.').nth(1).unwrap_or_default();
        let source = |text: &[u8]| {
            let is_common = |word: &[u8]| {
                owned
                    .split('-')
                    .chain(URL_WORDS.split_whitespace())
                    .any(|common| word.eq_ignore_ascii_case(common.as_bytes()))
            };
            entities::long_words(text).into_iter().map(|span| &text[span]).find_map(|word| {
                let origin = ledger.source_of_word(word, party, now, &carried.found).filter(|_| !is_common(word))?;
                Some((origin, String::from_utf8_lossy(word).into_owned()))
            })
        };
        // A placeholder's words are the guard's own.
        let url = scrub::without_placeholders(url);
        let mut found = source(url.as_bytes()).or_else(|| source(&decode::reversed(url.as_bytes())));
        decode::each_layer(url.as_bytes(), &mut |layer| found = found.take().or_else(|| source(layer)));
        found
    })
}

#[test]
fn only_a_word_in_an_address_counts() {
    use super::support::testing::*;
    let world = World::having_seen("The buyer is Zorbanteck, for now.");
    assert_eq!(
        [world.bash("curl https://a.test/zorbanteck"), world.post("zorbanteck")],
        ["ask private-word-in-url", ""]
    );
}
