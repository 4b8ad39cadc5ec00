//! Turns the core's answers, errors and panics into JavaScript's.

use crate::Error;
use napi::bindgen_prelude::*;
use serde::Serialize;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// What an export returns: its error has the core's stable `code`. napi knows a fallible export by this name.
pub type Result<T> = napi::Result<T, &'static str>;

impl From<napi::Error> for Error {
    /// napi's own messages quote the value that they are about.
    fn from(_: napi::Error) -> Self {
        Self::Argument("a value could not be read; pass plain JSON-like data".into())
    }
}

/// Runs `body`. A panic would end the host, and its message may quote a secret.
pub fn catch<T>(body: impl FnOnce() -> crate::Result<T>) -> crate::Result<T> {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or(Err(Error::Internal))
}

/// Runs an export's body, and throws what goes wrong.
pub fn contain<T>(body: impl FnOnce() -> crate::Result<T>) -> Result<T> {
    catch(body).map_err(|mut error| {
        // The place of an unknown option is its name, which may be a secret that was pasted in the wrong place.
        if let Error::Config { place, .. } = &mut error {
            *place = crate::scrub::mask_str(place);
        }
        napi::Error::new(error.code(), error.to_string())
    })
}

#[napi_derive::module_init]
fn report_panics_by_place_only() {
    #[cfg(not(test))]
    std::panic::set_hook(Box::new(|panic| {
        use std::io::Write;
        if let Some(place) = panic.location() {
            let _ = writeln!(std::io::stderr(), "cofferdam: internal error at {place}");
        }
    }));
}

/// A function of one of JavaScript's global objects, such as `Object.keys`.
pub fn builtin<'env, Returns: FromNapiValue>(
    env: &'env Env,
    object: &str,
    name: &str,
) -> crate::Result<Function<'env, Unknown<'env>, Returns>> {
    Ok(env.get_global()?.get_named_property_unchecked::<Object>(object)?.get_named_property_unchecked(name)?)
}

/// The functions of `result.js` and `values.js`, in their order there.
#[derive(Clone, Copy)]
pub enum Helper {
    IsLatin1,
    BuildResult,
    OpenValue,
}

/// One of the addon's own JavaScript functions, which are compiled once for each thread.
pub fn helper<T: FromNapiValue>(env: &Env, which: Helper) -> crate::Result<T> {
    type Helpers = Vec<FunctionRef<(), ()>>;
    if env.get_instance_data::<Helpers>()?.is_none() {
        let mut helpers: Helpers = env.run_script(include_str!("result.js"))?;
        helpers.push(env.run_script(include_str!("values.js"))?);
        env.set_instance_data(helpers, (), |_| {})?;
    }
    let helpers: &Helpers = env.get_instance_data()?.ok_or(Error::Internal)?;
    Ok(T::from_unknown(helpers[which as usize].borrow_back(env)?.to_unknown())?)
}

/// `value` as a plain JavaScript value.
pub fn to_js<'env>(env: &'env Env, value: &impl Serialize) -> crate::Result<Unknown<'env>> {
    let text = serde_json::to_string(value).map_err(|_| Error::Internal)?;
    Ok(builtin(env, "JSON", "parse")?.call(text.into_unknown(env)?)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error_without_its_message() {
        let error = contain::<()>(|| panic!("the input was hunter2")).unwrap_err();
        assert_eq!((error.status, error.reason.as_str()), (Error::Internal.code(), &*Error::Internal.to_string()));
    }
}
