//! One line of a journal, ours or dsh-secret-guard's. A field of the wrong type counts as absent.

use crate::json::Json;
use serde::{Serialize, Serializer};
use std::time::{Duration, UNIX_EPOCH};

/// The first millisecond that RFC 3339 cannot write.
const YEAR_10000: u64 = 253_402_300_800_000;
/// As milliseconds this is 1973, and as seconds the year 5138, so a smaller number is seconds.
const MIN_MILLISECONDS: f64 = 1e11;

/// An event's type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Block,
    Ask,
    Approve,
    Decline,
    Leak,
    Flow,
    Mask,
    Inspect,
    Canary,
    Evict,
    Reload,
    Error,
    Recover,
    Injection,
    Pin,
    Start,
}

/// Event type names, in the order of [`Kind`]'s variants.
const KINDS: [(&str, Kind); 16] = [
    ("block", Kind::Block),
    ("ask", Kind::Ask),
    ("approve", Kind::Approve),
    ("decline", Kind::Decline),
    ("leak", Kind::Leak),
    ("flow", Kind::Flow),
    ("mask", Kind::Mask),
    ("inspect", Kind::Inspect),
    ("canary", Kind::Canary),
    ("evict", Kind::Evict),
    ("reload", Kind::Reload),
    ("error", Kind::Error),
    ("recover", Kind::Recover),
    ("injection", Kind::Injection),
    ("pin", Kind::Pin),
    ("start", Kind::Start),
];

/// A count for each type of event.
#[derive(Default, Clone)]
pub struct Tally([u64; KINDS.len()]);

impl Tally {
    pub fn add(&mut self, kind: Kind, count: u64) {
        self.0[kind as usize] += count;
    }

    pub fn merge(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own += other);
    }
}

impl Serialize for Tally {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(KINDS.iter().map(|(name, _)| name).zip(self.0).filter(|&(_, count)| count > 0))
    }
}

/// Milliseconds since 1970.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(pub u64);

impl Time {
    fn read(value: &Json) -> Option<Self> {
        let milliseconds = match value {
            Json::Scalar(number) => {
                let number = number.parse::<f64>().ok().filter(|&number| number > 0.0)?;
                (if number < MIN_MILLISECONDS { number * 1e3 } else { number }) as u64
            }
            text => {
                // The parser knows only UTC.
                let (clock, minutes_east) = split_offset(text.as_str()?)?;
                let time = humantime::parse_rfc3339_weak(clock).ok()?.duration_since(UNIX_EPOCH).ok()?;
                (time.as_millis() as u64).checked_add_signed(-minutes_east * 60_000)?
            }
        };
        (milliseconds < YEAR_10000).then_some(Self(milliseconds))
    }
}

/// An RFC 3339 time without its offset, and that offset in minutes: 90 for "…+01:30" or "…+0130".
fn split_offset(time: &str) -> Option<(&str, i64)> {
    if let Some(clock) = time.strip_suffix(['Z', 'z']) {
        return Some((clock, 0));
    }
    let (clock, offset) = time.split_at(time.rfind(['+', '-'])?);
    let (hours, minutes) = offset[1..].split_at_checked(2)?;
    let minutes = minutes.strip_prefix(':').unwrap_or(minutes);
    let minutes = i64::from(hours.parse::<u8>().ok()?) * 60 + i64::from(minutes.parse::<u8>().ok()?);
    Some((clock, if offset.starts_with('-') { -minutes } else { minutes }))
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&humantime::format_rfc3339_millis(UNIX_EPOCH + Duration::from_millis(self.0)))
    }
}

/// Why a line cannot be used as an event.
pub enum Unusable {
    Unreadable,
    Unknown,
}

pub struct Line<'a> {
    pub kind: Kind,
    pub time: Option<Time>,
    fields: Json<'a>,
    /// The setting that would allow the call, derived for dsh-secret-guard's refusals, which record none.
    implied_setting: Option<String>,
}

impl<'a> Line<'a> {
    pub fn parse(text: &'a str) -> Result<Self, Unusable> {
        let fields = Json::parse(text).map_err(|_| Unusable::Unreadable)?;
        let name = fields.str("type").ok_or(Unusable::Unreadable)?;
        let &(_, kind) = KINDS.iter().find(|(known, _)| *known == name).ok_or(Unusable::Unknown)?;
        let implied_setting = match fields.get("v") {
            Some(Json::Scalar(version)) if version == "1" => None,
            Some(_) => return Err(Unusable::Unknown),
            None => (fields.str("path"))
                .filter(|path| kind == Kind::Block && !path.is_empty() && fields.str("rule") != Some("guard-vault"))
                .map(|path| serde_json::json!({ "allow": [path] }).to_string()),
        };
        Ok(Self { kind, time: fields.get("time").and_then(Time::read), fields, implied_setting })
    }

    /// The string in `field`; empty if it is absent.
    pub fn text(&self, field: &str) -> &str {
        let implied = || self.implied_setting.as_deref().filter(|_| field == "setting");
        self.fields.str(field).or_else(implied).unwrap_or_default()
    }

    /// Whether this is the user's answer to an `ask` event, which has already counted the call.
    pub fn is_answer(&self) -> bool {
        matches!(self.kind, Kind::Approve | Kind::Decline)
    }

    /// How many secrets of each type were masked.
    pub fn secrets(&self) -> impl Iterator<Item = (&str, u64)> {
        self.fields.get("counts").into_iter().flat_map(Json::entries).filter_map(|(name, count)| match count {
            Json::Scalar(count) => Some((&*name.value, count.parse::<u32>().ok()?.into())),
            _ => None,
        })
    }
}
