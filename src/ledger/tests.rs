use super::*;
use crate::testing::random;

const HOUR: u64 = 3_600_000;

fn ledger(max_bytes: usize) -> Ledger {
    Ledger::new(&std::array::from_fn(|n| (37 * n + 11) as u8), max_bytes)
}

fn prose(length: usize, seed: u64) -> String {
    random(length, seed).chars().map(|character| if character.is_ascii_digit() { ' ' } else { character }).collect()
}

fn records(ledger: &Ledger, text: &str, class: Class, party: u64) -> Vec<Record> {
    let content = Content { texts: vec![text.into()], ..Content::default() };
    ledger
        .records(&content, &Origin { class, party: Party(party), label: "source".into(), ..Origin::default() }, HOUR)
        .collect()
}

fn remember(ledger: &Ledger, text: &str, class: Class, party: u64) -> usize {
    records(ledger, text, class, party).iter().map(|record| ledger.absorb(record, 0)).sum()
}

fn leaks(ledger: &Ledger, text: &str, party: u64, now: u64) -> bool {
    let mut found = Found::default();
    ledger.search(text.as_bytes(), &[], Party(party), now, &mut found);
    !found.texts.is_empty()
}

#[test]
fn every_excerpt_of_64_characters_is_found_and_none_of_30() {
    let (ledger, text) = (ledger(1 << 20), prose(2000, 1));
    remember(&ledger, &text, Class::Private, 1);
    for start in 0..text.len() - MIN_EXCERPT {
        let inside = |length| format!("{}{}{}", random(50, start as u64), &text[start..start + length], random(50, 7));
        assert!(leaks(&ledger, &inside(MIN_EXCERPT), 2, 0) && !leaks(&ledger, &inside(30), 2, 0), "{start}");
    }
}

#[test]
fn short_stretches_add_up_across_lines_but_not_across_a_break_or_as_two_names() {
    let (ledger, text) = (ledger(1 << 20), random(4000, 8));
    remember(&ledger, &text, Class::Private, 1);
    let count = |length: usize, between: &str| {
        let pair = |start: usize| [&text[start..start + length], between, &text[start + 1000..][..length]].concat();
        (0..200)
            .filter(|start| leaks(&ledger, &format!("{} {} {}", prose(30, 1), pair(10 * start), prose(30, 2)), 2, 0))
            .count()
    };
    assert!(count(36, "\n> ") > 160);
    assert_eq!((count(30, BREAK), count(21, " to ")), (0, 0));
}

#[test]
fn a_short_field_counts_once_however_many_stretches_fill_it() {
    let (ledger, text) = (ledger(1 << 20), random(4000, 9));
    remember(&ledger, &text, Class::Private, 1);
    for start in 0..500 {
        let title = [&text[start..][..24], " to ", &text[start + 1000..][..24]].concat();
        let mut found = Found::default();
        ledger.search(format!("{title}\nready").as_bytes(), &[0..52, 53..58], Party(2), 0, &mut found);
        assert!(found.texts.is_empty(), "{start}");
    }
}

#[test]
fn a_text_is_no_leak_to_its_party_or_when_public_or_the_agents_or_expired() {
    use Class::*;
    let text = prose(300, 2);
    for (history, party, now, expected) in [
        (&[(Private, 1)][..], 2, 0, true),
        (&[(Private, 1)], 1, 0, false),
        (&[(Private, 1)], 2, HOUR, false),
        (&[(Private, 1), (Private, 2)], 2, 0, false),
        (&[(Private, 1), (Public, 3)], 2, 0, false),
        (&[(Authored, 0), (Private, 1)], 2, 0, false),
        (&[(Private, 1), (Authored, 0), (Private, 1)], 2, 0, true),
    ] {
        let ledger = ledger(1 << 20);
        for &(class, party) in history {
            remember(&ledger, &text, class, party);
        }
        assert_eq!(leaks(&ledger, &text, party, now), expected, "{history:?} to {party} at {now}");
    }
}

#[test]
fn a_repeat_takes_no_memory() {
    let (ledger, text) = (ledger(1 << 24), prose(300_000, 3));
    remember(&ledger, &text, Class::Private, 1);
    let bytes = ledger.bytes();
    remember(&ledger, &text, Class::Private, 1);
    assert!(ledger.bytes() - bytes < 100);
}

#[test]
fn the_cap_holds_and_a_flood_of_public_text_leaves_private_text() {
    const CAP: usize = 1 << 19;
    let ledger = ledger(CAP);
    remember(&ledger, &prose(300, 0), Class::Private, 1);
    let evicted: usize = (1..100).map(|seed| remember(&ledger, &prose(10_000, seed), Class::Public, 2)).sum();
    assert!(evicted > 0 && ledger.bytes() < CAP + CAP / 8);
    assert!(leaks(&ledger, &prose(300, 0), 3, 0));
    for seed in 100..200 {
        remember(&ledger, &prose(10_000, seed), Class::Private, 2);
    }
    assert!(!leaks(&ledger, &prose(300, 0), 3, 0) && leaks(&ledger, &prose(300, 199), 3, 0));
}

#[test]
fn expired_hashes_give_their_memory_back() {
    let ledger = ledger(1 << 24);
    remember(&ledger, &prose(300_000, 4), Class::Private, 1);
    let full = ledger.bytes();
    let later = Record { expires: 2 * HOUR, ..records(&ledger, &prose(100, 5), Class::Private, 1).remove(0) };
    assert_eq!(ledger.absorb(&later, HOUR), 0);
    assert!(ledger.bytes() < full / 50);
}

#[test]
fn a_damaged_record_is_not_read() {
    let record = records(&ledger(1 << 20), &prose(100, 6), Class::Private, 1).remove(0);
    let bytes = record.encode();
    assert_eq!(Record::decode(&bytes), Some(record));
    for at in 0..bytes.len() {
        let mut damaged = bytes.clone();
        damaged[at] ^= 1;
        assert!(Record::decode(&damaged).is_none() && Record::decode(&bytes[..at]).is_none());
    }
}
