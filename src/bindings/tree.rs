//! Reads a JavaScript value as a tree, and builds an edited copy that shares everything unchanged with it.

use super::boundary::{Helper, builtin, helper};
use super::text::{self, Splice};
use crate::json::{Edit, Json, MAX_NESTING, Text};
use crate::{Error, Result};
use napi::bindgen_prelude::*;
use serde::de::DeserializeOwned;
use std::collections::HashMap;

/// A few objects that share their parts can stand for more values than fit in memory.
const MAX_VALUES: usize = 1 << 22;

/// The JavaScript values behind a [`Json`]. A string's id is its place in this list.
pub struct Tree<'env> {
    env: &'env Env,
    /// Each value, and where its descendants end. An object's children are its keys and values in turn.
    nodes: Vec<(Unknown<'env>, usize)>,
    /// For each value that had to be opened, such as a Buffer: what makes its like from its one child, the contents.
    rebuilders: HashMap<usize, Function<'env, Unknown<'env>, Unknown<'env>>>,
    members: Option<[Function<'env, Unknown<'env>, Array<'env>>; 2]>,
}

/// `value` as a tree.
pub fn json(env: &Env, value: Unknown) -> Result<Json<'static>> {
    Ok(Tree::read(env, value)?.0)
}

/// The settings in the argument `name`.
pub fn settings<T: DeserializeOwned>(env: &Env, value: Option<Unknown>, name: &str) -> Result<T> {
    let value = value.map(|value| json(env, value)).transpose()?;
    crate::settings::read(name, &value.map(|value| value.to_value()).unwrap_or_default())
}

impl<'env> Tree<'env> {
    pub fn read(env: &'env Env, value: Unknown<'env>) -> Result<(Json<'static>, Self)> {
        let mut tree = Self { env, nodes: Vec::new(), rebuilders: HashMap::new(), members: None };
        Ok((tree.value(value, 0)?, tree))
    }

    fn value(&mut self, value: Unknown<'env>, depth: usize) -> Result<Json<'static>> {
        let id = self.nodes.len();
        if id >= MAX_VALUES {
            return Err(Error::Limit(format!("the value has more than {MAX_VALUES} parts")));
        }
        self.nodes.push((value, id + 1));
        let json = match value.get_type()? {
            ValueType::String => Json::Text(Text { id, value: text::utf8(&Utf16String::from_unknown(value)?).into() }),
            ValueType::Number => Json::Scalar(f64::from_unknown(value)?.to_string().into()),
            ValueType::Boolean => Json::Scalar(if bool::from_unknown(value)? { "true" } else { "false" }.into()),
            ValueType::Object | ValueType::Function if depth == MAX_NESTING => return Err(Json::too_deep()),
            ValueType::Object | ValueType::Function => self.object(id, value, depth)?,
            ValueType::BigInt => Json::Scalar(value.coerce_to_string()?.into_utf8()?.as_str()?.to_owned().into()),
            _ => Json::Null,
        };
        self.nodes[id].1 = self.nodes.len();
        Ok(json)
    }

    fn object(&mut self, id: usize, value: Unknown<'env>, depth: usize) -> Result<Json<'static>> {
        let open: Function<Unknown, Unknown> = helper(self.env, Helper::OpenValue)?;
        let opened = open.call(value)?;
        match opened.get_type()? {
            ValueType::Undefined if value.is_array()? => {
                Ok(Json::List(self.items(Array::from_unknown(value)?, depth)?))
            }
            ValueType::Undefined => Ok(Json::Map(self.entries(value, depth)?)),
            ValueType::String => {
                let kind = crate::scrub::mask_str(&text::string(opened, "its kind")?);
                Err(Error::Argument(format!("a {kind} cannot be checked; pass what it holds, once that has been read")))
            }
            _ => {
                let opened = Array::from_unknown(opened)?;
                self.rebuilders.insert(id, opened.get_element(1)?);
                self.value(opened.get_element(0)?, depth + 1)
            }
        }
    }

    fn items(&mut self, items: Array<'env>, depth: usize) -> Result<Vec<Json<'static>>> {
        (0..items.len()).map(|index| self.value(items.get_element(index)?, depth + 1)).collect()
    }

    fn entries(&mut self, object: Unknown<'env>, depth: usize) -> Result<Vec<(Text<'static>, Json<'static>)>> {
        let [keys, values] = match &self.members {
            Some(members) => members,
            None => self.members.insert([builtin(self.env, "Object", "keys")?, builtin(self.env, "Object", "values")?]),
        };
        let (keys, values) = (keys.call(object)?, values.call(object)?);
        let entry = |index| match self.value(keys.get_element(index)?, depth)? {
            Json::Text(key) => Ok((key, self.value(values.get_element(index)?, depth + 1)?)),
            _ => Err(Error::Internal),
        };
        (0..keys.len()).map(entry).collect()
    }

    /// The value with `edits` applied; the very same value if there are none.
    pub fn edited(&self, edits: &mut [Edit]) -> Result<Unknown<'env>> {
        edits.sort_by_key(Edit::place);
        self.rebuild(0, edits)
    }

    fn rebuild(&self, id: usize, edits: &[Edit]) -> Result<Unknown<'env>> {
        let (value, end) = self.nodes[id];
        let edits = &edits[edits.partition_point(|edit| edit.id < id)..edits.partition_point(|edit| edit.id < end)];
        if edits.is_empty() {
            return Ok(value);
        }
        if let Some(rebuild) = self.rebuilders.get(&id) {
            return Ok(rebuild.call(self.rebuild(id + 1, edits)?)?);
        }
        if end == id + 1 {
            let units = Utf16String::from_unknown(value)?;
            let text = text::utf8(&units);
            let mut splice = Splice::new(&units, &text);
            for edit in edits {
                splice.replace(edit.range.clone(), &edit.with);
            }
            return splice.finish(self.env);
        }
        let children =
            std::iter::successors(Some(id + 1), |&child| Some(self.nodes[child].1).filter(|&next| next < end));
        // An object's first key comes right after it.
        let is_removed = |child: usize| {
            let later = edits[edits.partition_point(|edit| edit.id <= child)..].iter();
            self.nodes[child].1 > child + 1 && later.take_while(|edit| edit.id == child + 1).any(Edit::is_removal)
        };
        let kept = children.filter(|&child| !is_removed(child));
        let children = kept.map(|child| self.rebuild(child, edits)).collect::<Result<Vec<_>>>()?;
        if value.is_array()? {
            return Ok(children.into_unknown(self.env)?);
        }
        // Unlike assignment, this keeps a key named `__proto__` an ordinary key.
        let entries: Vec<Vec<Unknown>> = children.chunks(2).map(<[_]>::to_vec).collect();
        Ok(builtin(self.env, "Object", "fromEntries")?.call(entries.into_unknown(self.env)?)?)
    }
}
