//! Reads the events of guards in watch mode as a forecast of how often they would interrupt, and what would stop that.

use super::line::{Kind, Line, Tally, Time};
use super::table::{MAX_ROWS, Order, Table};
use serde::{Serialize, Serializer};
use serde_json::json;
use std::collections::HashMap;
use std::hash::BuildHasher;

const DAY: f64 = 86_400_000.0;

pub struct Forecast {
    types: Tally,
    interruptions: u64,
    secrets: u64,
    /// By a hash of each user and machine. A team's members join a trial on different days.
    members: HashMap<u64, Member>,
    remedies: Table,
    /// The interruptions that no setting would remove.
    unavoidable: Table,
}

#[derive(Default)]
struct Member {
    span: Option<(Time, Time)>,
    interruptions: u64,
}

impl Member {
    /// Less than a day counts as one, since an hour's work is not repeated round the clock.
    fn days(&self) -> f64 {
        self.span.map_or(0.0, |(first, last)| (last.0 - first.0) as f64 / DAY).max(1.0)
    }
}

impl Forecast {
    pub fn new() -> Self {
        let (types, interruptions, secrets, members) = Default::default();
        let remedies = Table::new(&["setting", "project", "rule"], Order::Commonest);
        Self { types, interruptions, secrets, members, remedies, unavoidable: Table::new(&["rule"], Order::Commonest) }
    }

    pub fn add(&mut self, line: &Line) {
        let name = self.members.hasher().hash_one([line.text("user"), line.text("machine")]);
        let name = if self.members.len() < MAX_ROWS || self.members.contains_key(&name) { name } else { 0 };
        let member = self.members.entry(name).or_default();
        if let Some(time) = line.time {
            member.span = Some(member.span.map_or((time, time), |(first, last)| (first.min(time), last.max(time))));
        }
        self.types.add(line.kind, 1);
        self.secrets += line.secrets().map(|(_, count)| count).sum::<u64>();
        if matches!(line.kind, Kind::Block | Kind::Ask) {
            member.interruptions += 1;
            self.interruptions += 1;
            if line.text("setting").is_empty() { &mut self.unavoidable } else { &mut self.remedies }.add(line);
        }
    }
}

impl Serialize for Forecast {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let rounded = |number: f64| (number * 10.0).round() / 10.0;
        let per_week: f64 = self.members.values().map(|it| 7.0 * it.interruptions as f64 / it.days()).sum();
        let days = self.members.values().map(Member::days).fold(0.0, f64::max);
        let Self { types, interruptions, secrets, remedies, unavoidable, .. } = self;
        json!({
            "types": types, "interruptions": interruptions, "secrets": secrets, "users": self.members.len(),
            "days": rounded(days), "perWeek": rounded(per_week), "remedies": remedies, "unavoidable": unavoidable,
        })
        .serialize(serializer)
    }
}
