//! Summarises journals for people, in one pass and in bounded memory.
//!
//! Totals are exact. A table keeps only its top rows, and says how many events the dropped rows stood for.

mod forecast;
mod line;
mod table;
mod timeline;

use crate::text::path::normalise;
use crate::{Error, Result};
use forecast::Forecast;
use line::{Kind, Line, Tally};
use serde::Serialize;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use table::{Order, Table};
use timeline::Timeline;

/// The guard's own lines are a few kilobytes at most; a longer one is counted as unreadable.
const MAX_LINE: u64 = 1 << 20;
/// The version of what [`Report`] serialises to.
const FORMAT: u32 = 1;

/// Which events count, and how their times are shown.
#[derive(Default, serde::Deserialize, schemars::JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Selection {
    /// The timeline's days start at midnight, this many minutes east of Greenwich.
    pub utc_offset: i32,
    /// From this time on, in milliseconds since 1970.
    pub since: Option<u64>,
    /// Before this time.
    pub until: Option<u64>,
    /// In this project: a folder's whole path, or its last parts, since each user has it somewhere else.
    pub project: Option<String>,
}

impl Selection {
    fn holds(&self, line: &Line) -> bool {
        let time = line.time.map(|time| time.0);
        let is_in = |project: &String| {
            let [own, wanted] = [line.text("project"), project].map(normalise);
            own == wanted || own.ends_with(&format!("/{wanted}")) || own.starts_with(&format!("{wanted}/"))
        };
        self.since.is_none_or(|since| time >= Some(since))
            && self.until.is_none_or(|until| time.is_some_and(|time| time < until))
            && self.project.as_ref().is_none_or(is_in)
    }
}

/// A summary of one or more journals.
#[derive(Serialize)]
pub struct Report {
    v: u32,
    events: u64,
    types: Tally,
    /// Lines that are cut off, or are not events.
    unreadable: u64,
    /// Events of a type or version that this release does not know.
    unknown: u64,
    /// Events outside the selection.
    excluded: u64,
    #[serde(skip)]
    selection: Selection,
    /// Present if a guard was in watch mode.
    #[serde(skip_serializing_if = "Option::is_none")]
    forecast: Option<Forecast>,
    /// Who has started a guard, and when they last did.
    guards: Table,
    #[serde(flatten)]
    timeline: Timeline,
    refusals: Table,
    leaks: Table,
    flows: Table,
    rules: Table,
    tools: Table,
    secrets: Table,
    notices: Table,
}

impl Report {
    /// Reads the events in `files` that are in `selection`.
    pub fn of(files: &[String], selection: Selection) -> Result<Self> {
        let mut report = Self::new(selection.utc_offset);
        report.selection = selection;
        for file in files {
            let read = File::open(file).and_then(|opened| report.read(BufReader::with_capacity(1 << 16, opened)));
            read.map_err(|error| Error::file(format!("cannot read {}", crate::scrub::mask_str(file)), error))?;
        }
        Ok(report)
    }

    fn new(utc_offset: i32) -> Self {
        let call = &["rule", "server", "tool", "path", "source", "destination", "setting", "mode"];
        Self {
            v: FORMAT,
            events: 0,
            types: Tally::default(),
            unreadable: 0,
            unknown: 0,
            excluded: 0,
            selection: Selection::default(),
            forecast: None,
            guards: Table::new(&["machine", "user", "agent", "mode"], Order::Latest),
            timeline: Timeline::new(utc_offset),
            refusals: Table::new(call, Order::Latest),
            leaks: Table::new(call, Order::Latest),
            flows: Table::new(&["source", "destination", "mode"], Order::Commonest),
            rules: Table::new(&["rule"], Order::Commonest),
            tools: Table::new(&["server", "tool"], Order::Commonest),
            secrets: Table::new(&["secret"], Order::Commonest),
            notices: Table::new(&["type", "server", "tool", "message"], Order::Latest),
        }
    }

    fn read(&mut self, mut journal: impl BufRead) -> io::Result<()> {
        let mut bytes = Vec::new();
        while journal.by_ref().take(MAX_LINE + 1).read_until(b'\n', &mut bytes)? > 0 {
            if bytes.len() as u64 > MAX_LINE && !bytes.ends_with(b"\n") {
                journal.skip_until(b'\n')?;
                self.unreadable += 1;
            } else {
                self.take(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').trim());
            }
            bytes.clear();
        }
        Ok(())
    }

    fn take(&mut self, text: &str) {
        match Line::parse(text) {
            Ok(line) if self.selection.holds(&line) => self.add(&line),
            Ok(_) => self.excluded += 1,
            Err(line::Unusable::Unknown) => self.unknown += 1,
            Err(line::Unusable::Unreadable) => self.unreadable += u64::from(!text.is_empty()),
        }
    }

    fn add(&mut self, line: &Line) {
        self.events += 1;
        self.types.add(line.kind, 1);
        self.timeline.add(line);
        if line.text("mode") == "watch" {
            self.forecast.get_or_insert_with(Forecast::new).add(line);
        }
        match line.kind {
            Kind::Start => self.guards.add(line),
            Kind::Block | Kind::Ask | Kind::Approve | Kind::Decline => self.refusals.add(line),
            Kind::Leak => self.leaks.add(line),
            Kind::Mask => line.secrets().for_each(|(secret, count)| self.secrets.add_texts(&[secret], line, count)),
            Kind::Canary | Kind::Evict | Kind::Reload | Kind::Error | Kind::Recover | Kind::Injection | Kind::Pin => {
                self.notices.add(line)
            }
            Kind::Flow | Kind::Inspect => {}
        }
        for (field, table) in [("destination", &mut self.flows), ("rule", &mut self.rules), ("tool", &mut self.tools)] {
            if !line.text(field).is_empty() {
                table.add(line);
            }
        }
    }
}

#[cfg(test)]
mod tests;
