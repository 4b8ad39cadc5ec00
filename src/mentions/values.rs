//! Reads the mentions in each value of a text, and decides whether the value is a field or free text.

use super::fields::{self, MAX_KEY, Value};
use super::spots::{self, Shape, Spot, handle_name, link_name};
use super::unfold::unfold;
use super::{Mention, Personal, Standing, Subject, orders, personal, words};
use crate::text::tail;
use once_cell::sync::Lazy;
use regex::bytes::{Regex, RegexBuilder};

/// How many words of a display name may stand before an address: `Ada King <ada@acme.test>`.
const DISPLAY_NAME: usize = 6;

/// The end of a key whose value may be a handle.
static PERSON: Lazy<Regex> = Lazy::new(|| {
    let keys = "[Ll]ogin|[Uu]ser|[Hh]andle|[Aa]uthor|[Ss]ender|[Oo]wner|[Aa]ssignee|[Mm]ember|[Nn]ame|[Ff]rom";
    RegexBuilder::new(&format!(r#"(?:{keys})s?["']?[:=]"#)).unicode(false).build().expect("the pattern is valid")
});

type Visit<'v> = &'v mut dyn FnMut(Mention);

/// Visits the mentions in `text`, which stands under `key`, or with an empty key is a document of its own.
pub fn in_text(key: &str, text: &str, with_handles: bool, visit: Visit) {
    let spots = spots::all(text, with_handles);
    let (mut rest, mut number_end) = (&spots[..], 0);
    let mut read = |value: Value| {
        let value = &Value { key: tail(value.key, MAX_KEY), ..value };
        rest = &rest[rest.iter().take_while(|spot| spot.range.start < value.range.start).count()..];
        let within = &rest[..rest.iter().take_while(|spot| spot.range.start < value.range.end).count()];
        if within.is_empty() {
            if with_handles {
                read_handle(text, value, visit);
            }
        } else if key.is_empty()
            && let Some(plain) = unfold(text, value)
        {
            let mut spots = spots::all(&plain.text, with_handles);
            spots.retain(|spot| spot.range.start >= plain.value.range.start);
            let mut visit = |it: Mention| visit(Mention { range: plain.source(it.range), ..it });
            read_value(&plain.text, &plain.value, &spots, &mut 0, &mut visit);
        } else {
            read_value(text, value, within, &mut number_end, visit);
        }
    };
    if !key.is_empty() {
        return read(Value { key, range: 0..text.len(), lead: 0..0 });
    }
    let mut wanted = Vec::from_iter(spots.iter().map(|spot| spot.range.start));
    if with_handles {
        wanted.extend(PERSON.find_iter(text.as_bytes()).map(|key| key.start()));
        wanted.sort_unstable();
    }
    fields::each(text, &wanted, &mut read);
}

/// Visits the mentions that `spots` make in `value`. A label such as `Passport:` belongs to the first number after it,
/// so none is looked for before `number_end`, the end of the previous number.
fn read_value(text: &str, value: &Value, spots: &[Spot], number_end: &mut usize, visit: Visit) {
    let is_field = is_field(text, value, spots);
    let label_start = if value.lead.end + 2 >= value.range.start { value.lead.start } else { value.range.start };
    for Spot { shape, name, range } in spots {
        let (mut names, range) = (Vec::from_iter(name.clone()), range.clone());
        if *shape == Shape::Number {
            let around = label_start.max(*number_end)..value.range.end;
            let takes_label = personal::each(text, range.clone(), value.key, around, &mut |mention| {
                // Only its checksum shows where an IBAN ends and an amount starts.
                let is_part = mention.subject == Subject::Personal(Personal::Account) && mention.range != range;
                names.extend(is_part.then(|| mention.name.clone()));
                visit(mention);
            });
            *number_end = if takes_label { range.end } else { *number_end };
        }
        for name in names {
            let is_ordered = || {
                orders::is_around(text, range.clone(), value.range.clone())
                    || orders::introduces(text, value, range.start)
            };
            let standing = match is_field {
                true => Standing::Field,
                false if is_ordered() => Standing::Order,
                false => Standing::Text,
            };
            let link = if *shape == Shape::Host && !is_field { link_name(&text[range.clone()]) } else { String::new() };
            visit(Mention { subject: Subject::Destination(*shape, standing), name, link, range: range.clone() });
        }
    }
}

/// Whether `value` is nothing but its `spots` and their display names, under a key that is not for free text.
fn is_field(text: &str, value: &Value, spots: &[Spot]) -> bool {
    let mut start = value.range.start;
    for Spot { range, .. } in spots {
        let before = &text[start.min(range.start)..range.start];
        let before = before.strip_suffix("mailto:").unwrap_or(before);
        let allowed = if before.ends_with(['<', '(']) { DISPLAY_NAME } else { 0 };
        // Under a key, `Grant Lee` is a name. In prose, `Mail it to` is not.
        let is_order = || orders::is_in(before) && (value.key.is_empty() || before.contains(" to "));
        if words::of(before).nth(allowed).is_some() || allowed > 0 && is_order() {
            return false;
        }
        start = range.end;
    }
    // An address may be followed by a name in brackets or, as the key of a map, by its value.
    let after = text[start.min(value.range.end)..value.range.end].trim_start_matches([' ', '"']);
    let is_whole = words::of(after).nth(if after.starts_with(['(', ':']) { 2 } else { 0 }).is_none();
    let last_word = || words::of(value.key).last().map(|word| word.lower()).unwrap_or_default();
    is_whole
        && !fields::is_for_text(&last_word())
        && spots.first().is_some_and(|first| !orders::introduces(text, value, first.range.start))
}

/// Visits the handle that is all of `value`, if its key says that it names a person.
fn read_handle(text: &str, value: &Value, visit: Visit) {
    if !value.key.is_empty()
        && let Some(name) = handle_name(text[value.range.clone()].trim())
        && PERSON.is_match(format!("{}:", value.key).as_bytes())
    {
        let subject = Subject::Destination(Shape::Handle, Standing::Field);
        visit(Mention { subject, name, link: String::new(), range: value.range.clone() });
    }
}
