//! Recognises personal data: by its checksum or its shape where it has one, and else by the label beside it.

mod candidates;
mod labels;
mod shapes;

pub use candidates::each_candidate;

use super::{Mention, Subject, numbers};
use crate::text::ByteSet;
use std::ops::Range;

/// No personal data is written longer, with all its gaps.
const MAX_WRITTEN: usize = 48;
/// A row's number before a card and an expiry date after it have no more digits than this.
const MAX_BESIDE: usize = 5;

/// A kind of personal data.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "`names` describes each")]
pub enum Personal {
    // The ledger hashes these numbers, so they must not change.
    Card = 0,
    Account = 1,
    NationalId = 2,
    Passport = 3,
    Code = 4,
    Telephone = 5,
}

impl Personal {
    /// Every kind.
    pub const ALL: [Self; 6] =
        [Self::Card, Self::Account, Self::NationalId, Self::Passport, Self::Code, Self::Telephone];
    /// This many telephone numbers are a list. A single one is everyday business.
    pub const TELEPHONES_IN_BULK: usize = 5;

    /// The type in its placeholder, and what a question calls it.
    pub fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Card => ("card-number", "a card number"),
            Self::Account => ("account-number", "a bank account's number"),
            Self::NationalId => ("national-id", "a national id"),
            Self::Passport => ("passport-number", "a passport's number"),
            Self::Code => ("one-time-code", "a one-time code"),
            Self::Telephone => ("phone-number", "a list of telephone numbers"),
        }
    }
}

/// Visits the personal data in the `number`, which stands under `key`. Its label may be anywhere `around` it. Returns
/// whether the number uses up a label before it. The year in `Passport (expires 2031): X1234567` does not.
pub(super) fn each(
    text: &str,
    number: Range<usize>,
    key: &str,
    around: Range<usize>,
    visit: &mut dyn FnMut(Mention),
) -> bool {
    let mut add = |kind, range: Range<usize>| {
        let plain = numbers::plain(&text[range.clone()]);
        let name = if kind == Personal::Telephone { numbers::without_prefix(&plain).into() } else { plain };
        visit(Mention { subject: Subject::Personal(kind), name, link: String::new(), range });
    };
    let (written, before) = (&text[number.clone()], &text[around.start.min(number.start)..number.start]);
    if let Some((kind, range)) = by_shape(text, number.clone()) {
        add(kind, range);
        return true;
    }
    let is_year = written.len() == 4 && (written.starts_with("19") || written.starts_with("20"));
    if is_year || numbers::is_date(written) || labels::ends_in_tag(before) {
        return false;
    }
    let after = &text[number.end..around.end.max(number.end)];
    if let Some(kind) = (written.len() < MAX_WRITTEN).then(|| labels::kind_of(written, key, before, after)).flatten() {
        add(kind, number);
    }
    true
}

/// The run of groups in `number` that has a shape. An amount or a date may have been taken for one more group.
fn by_shape(text: &str, number: Range<usize>) -> Option<(Personal, Range<usize>)> {
    if !("12345678Z".len()..2 * MAX_WRITTEN).contains(&number.len()) {
        return None;
    }
    let bytes = &text.as_bytes()[..number.end];
    let end_of_group =
        |from: usize| (from < number.end).then(|| ByteSet::ALNUM.skip(bytes, ByteSet::ALNUM.seek(bytes, from)));
    let ends = Vec::from_iter(std::iter::successors(end_of_group(number.start), |&end| end_of_group(end)));
    // The digits after a decimal point are no number of their own.
    let second = Some(ends[0] + 1).filter(|_| bytes.get(ends[0]) == Some(&b' '));
    let digits = |range: Range<usize>| bytes[range].iter().filter(|byte| byte.is_ascii_digit()).count();
    let runs = [number.start].into_iter().chain(second).flat_map(|start| ends.iter().rev().map(move |&end| start..end));
    runs.filter(|run| (1..MAX_WRITTEN).contains(&run.len())).find_map(|run| {
        let beside = digits(number.clone()) - digits(run.clone());
        let kind = shapes::kind_of(&text[run.clone()], run == number)?;
        // A row of numbers passes a card's checksum one time in ten.
        (kind != Personal::Card || beside <= MAX_BESIDE).then_some((kind, run))
    })
}
