//! Counts events by some of their fields. An agent chooses paths and names, so the distinct values are unbounded.

use super::line::{Line, Tally, Time};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use std::cmp::Ordering;
use std::collections::HashMap;
use std::hash::BuildHasher;

/// How many rows are reported.
pub const LISTED: usize = 200;
/// At this many rows, the lower-ranked half is dropped. A dropped row that recurs is counted from zero.
pub const MAX_ROWS: usize = 8192;
/// A longer field is cut to this many bytes, which bounds the memory of a row.
const LONGEST_TEXT: usize = 1000;

/// Which rows come first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Commonest,
    /// Each row also keeps its latest message.
    Latest,
}

pub struct Table {
    fields: &'static [&'static str],
    order: Order,
    /// Keyed by a hash of the row's texts, so that finding a row copies nothing.
    rows: HashMap<u64, Row>,
    total: u64,
}

#[derive(Default)]
struct Row {
    texts: Vec<String>,
    message: String,
    count: u64,
    types: Tally,
    last: Option<Time>,
}

impl Table {
    pub fn new(fields: &'static [&'static str], order: Order) -> Self {
        Self { fields, order, rows: HashMap::new(), total: 0 }
    }

    pub fn add(&mut self, line: &Line) {
        let texts: Vec<_> = self.fields.iter().map(|field| line.text(field)).collect();
        self.add_texts(&texts, line, 1);
    }

    pub fn add_texts(&mut self, texts: &[&str], line: &Line, count: u64) {
        if self.rows.len() >= MAX_ROWS {
            let mut rows: Vec<_> = self.rows.drain().collect();
            rows.select_nth_unstable_by(MAX_ROWS / 2, |(_, a), (_, b)| self.order.compare(a, b));
            self.rows.extend(rows.into_iter().take(MAX_ROWS / 2));
        }
        let row = (self.rows.entry(self.rows.hasher().hash_one(texts)))
            .or_insert_with(|| Row { texts: texts.iter().map(|text| truncated(text)).collect(), ..Row::default() });
        row.types.add(line.kind, count);
        if !line.is_answer() {
            row.count += count;
            self.total += count;
            if self.order == Order::Latest && (line.time >= row.last || row.message.is_empty()) {
                row.message = truncated(line.text("message"));
            }
        }
        row.last = row.last.max(line.time);
    }

    fn describe(&self, row: &Row) -> Value {
        let texts = self.fields.iter().copied().zip(&row.texts).chain([("message", &row.message)]);
        let mut described: Value =
            texts.filter(|(_, text)| !text.is_empty()).map(|(field, text)| (field, text.as_str())).collect();
        described["count"] = row.count.into();
        described["types"] = json!(row.types);
        described["last"] = json!(row.last);
        described
    }
}

impl Order {
    fn compare(self, a: &Row, b: &Row) -> Ordering {
        let (count, last) = (b.count.cmp(&a.count), b.last.cmp(&a.last));
        (if self == Self::Latest { last.then(count) } else { count.then(last) }).then_with(|| a.texts.cmp(&b.texts))
    }
}

impl Serialize for Table {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // Skip rows that hold only an answer, whose `ask` event was rotated out of the journal.
        let mut rows: Vec<_> = self.rows.values().filter(|row| row.count > 0).collect();
        rows.sort_unstable_by(|a, b| self.order.compare(a, b));
        rows.truncate(LISTED);
        let unlisted = self.total - rows.iter().map(|row| row.count).sum::<u64>();
        let rows: Vec<_> = rows.iter().map(|row| self.describe(row)).collect();
        json!({ "total": self.total, "unlisted": unlisted, "rows": rows }).serialize(serializer)
    }
}

/// A long text is masked before it is truncated, since half of a secret would no longer be recognised.
fn truncated(text: &str) -> String {
    if text.len() <= LONGEST_TEXT {
        return text.into();
    }
    let masked = crate::scrub::mask_str(text);
    format!("{}…", &masked[..masked.floor_char_boundary(LONGEST_TEXT)])
}
