//! Masking of one string.

use super::boundary::{Helper, Result, contain, helper};
use super::text::{Splice, units, utf8};
use crate::scrub::{Finding, mask_bytes, write_placeholder};
use napi::bindgen_prelude::*;
use napi_derive::napi;
use std::ops::Range;

/// Masks the secrets in `text` that have a known shape or stand beside a telling name. Adds no summary line.
#[napi(ts_args_type = "text: string", ts_return_type = "ScrubResult")]
pub fn scrub<'env>(env: &'env Env, text: Unknown<'env>) -> Result<Unknown<'env>> {
    contain(|| scrub_with(env, text, crate::scrub::find))
}

pub(super) fn scrub_with<'env>(
    env: &'env Env,
    value: Unknown<'env>,
    find: impl FnOnce(&[u8]) -> Vec<Finding>,
) -> crate::Result<Unknown<'env>> {
    let (is_latin1, result) = helpers(env)?;
    let mut places = Places::default();
    // Most text is ASCII, which V8 hands over with one copy.
    let masked = if is_latin1.call(value)?
        && let text = Latin1String::from_unknown(value)?
        && text.is_ascii()
    {
        let found = find(&text);
        found.iter().for_each(|finding| places.push(finding.kind, finding.range.clone()));
        if found.is_empty() { value } else { env.create_string_latin1(mask_bytes(&text, &found))?.to_unknown() }
    } else {
        mask_wide(env, value, find, &mut places)?
    };
    let Places { kinds, triples } = places;
    let parts = if kinds.is_empty() { (masked, None, None) } else { (masked, Some(kinds), Some(triples.into())) };
    Ok(result.call(parts.into())?)
}

fn mask_wide<'env>(
    env: &'env Env,
    value: Unknown<'env>,
    find: impl FnOnce(&[u8]) -> Vec<Finding>,
    places: &mut Places,
) -> crate::Result<Unknown<'env>> {
    let units = units(value, "text")?;
    let text = utf8(&units);
    let found = find(text.as_bytes());
    if found.is_empty() {
        return Ok(value);
    }
    let mut splice = Splice::new(&units, &text);
    let mut placeholder = String::new();
    for Finding { kind, range, .. } in found {
        placeholder.clear();
        write_placeholder(&mut placeholder, kind, &text.as_bytes()[range.clone()]);
        places.push(kind, splice.replace(range, &placeholder));
    }
    splice.finish(env)
}

/// Findings as `result.js` takes them: an index into `kinds`, a start and an end.
#[derive(Default)]
struct Places {
    kinds: Vec<&'static str>,
    triples: Vec<u32>,
}

impl Places {
    fn push(&mut self, kind: &'static str, units: Range<usize>) {
        let index = self.kinds.iter().position(|&listed| listed == kind).unwrap_or_else(|| {
            self.kinds.push(kind);
            self.kinds.len() - 1
        });
        self.triples.extend([index, units.start, units.end].map(|number| number as u32));
    }
}

type Parts<'env> = (Unknown<'env>, Option<Vec<&'static str>>, Option<Uint32Array>);

type BuildResult<'env> = Function<'env, FnArgs<Parts<'env>>, Unknown<'env>>;

fn helpers(env: &Env) -> crate::Result<(Function<'_, Unknown<'_>, bool>, BuildResult<'_>)> {
    Ok((helper(env, Helper::IsLatin1)?, helper(env, Helper::BuildResult)?))
}
