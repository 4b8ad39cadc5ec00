use super::table::{LISTED, MAX_ROWS};
use super::*;
use serde_json::{Value, json};

fn report(journal: impl AsRef<[u8]>, utc_offset: i32) -> Value {
    let mut report = Report::new(utc_offset);
    report.read(journal.as_ref()).unwrap();
    json!(report)
}

fn lines(events: impl IntoIterator<Item = Value>) -> String {
    events.into_iter().map(|event| format!("{event}\n")).collect()
}

#[test]
fn each_type_is_counted_under_its_own_name() {
    for name in "block ask approve decline leak flow mask inspect canary evict reload error recover".split(' ') {
        assert_eq!(report(lines([json!({ "type": name })]), 0)["types"], json!({ name: 1 }));
    }
}

#[test]
fn a_line_is_read_up_to_the_limit_and_the_next_is_never_lost() {
    for (length, events, unreadable) in [(MAX_LINE, 2, 0), (MAX_LINE + 1, 1, 1), (3 * MAX_LINE, 1, 1)] {
        let event = r#"{"type":"mask"}"#;
        let report = report(format!("{}{event}\n{event}", " ".repeat(length as usize - event.len())), 0);
        assert_eq!([&report["events"], &report["unreadable"]], [events, unreadable], "{length}");
    }
}

#[test]
fn a_common_row_outlasts_a_flood_of_others() {
    let rule = |name: String| json!({ "type": "block", "rule": name });
    let flood = 3 * MAX_ROWS;
    let events = (0..flood).flat_map(|n| [Some(rule(n.to_string())), (n % 100 == 0).then(|| rule("common".into()))]);
    let rules = &report(lines(events.flatten()), 0)["rules"];
    assert_eq!(rules["rows"].as_array().unwrap().len(), LISTED);
    assert_eq!(
        [&rules["rows"][0]["rule"], &rules["rows"][0]["count"]],
        [&json!("common"), &json!(flood.div_ceil(100))]
    );
    assert_eq!(rules["unlisted"], flood - (LISTED - 1));
}

#[test]
fn the_timeline_keeps_every_event_whatever_the_span_and_the_order() {
    for seconds in [1, 59, 3_600, 86_400, 40_000_000, 900_000_000_u64] {
        let events = || (0..200).map(|n| json!({ "type": "mask", "time": (1_700_000_000 + n * seconds) * 1000 }));
        let timeline = report(lines(events()), 330)["timeline"].take();
        let steps = timeline["steps"].as_array().unwrap();
        assert!(steps.len() as i64 <= timeline::MAX_STEPS);
        assert_eq!(steps.iter().filter_map(|step| step["types"]["mask"].as_u64()).sum::<u64>(), 200);
        assert_eq!(timeline, report(lines(events().rev()), 330)["timeline"]);
    }
}

#[test]
fn days_start_at_the_readers_midnight() {
    let events = ["2026-01-01T20:00:00Z", "2026-03-01T00:00:00Z"].map(|time| json!({ "type": "mask", "time": time }));
    assert_eq!(report(lines(events), 330)["timeline"]["steps"][0]["start"], "2026-01-01T18:30:00.000Z");
}

#[test]
fn a_time_may_have_any_offset() {
    for time in ["2026-01-01T20:00:00+00:00", "2026-01-02T01:30:00.000+05:30", "2026-01-01T15:00:00-0500"] {
        assert_eq!(report(lines([json!({ "type": "mask", "time": time })]), 0)["first"], "2026-01-01T20:00:00.000Z");
    }
}

#[test]
fn an_event_with_an_unusable_time_is_counted_without_one() {
    for time in [
        json!(-1),
        json!(1e300),
        json!("soon"),
        json!("2026-01-01T20:00:00.000+5h"),
        json!(true),
        json!(null),
        json!([1]),
    ] {
        let report = report(lines([json!({ "type": "mask", "time": time })]), 0);
        assert_eq!([&report["events"], &report["first"]], [&json!(1), &Value::Null], "{time}");
    }
}
