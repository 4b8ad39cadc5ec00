//! Reads the OAuth logins that proxies keep for remote servers, so that every guard knows their tokens.

use crate::json::Json;
use crate::scrub::known::{SHORTEST, Value};
use crate::store::read_text;
use std::path::Path;

const SECRET_MEMBERS: [&str; 4] = ["access_token", "refresh_token", "id_token", "client_secret"];

/// The secrets in all the logins in `folder`. A file that cannot be read is of no use to a proxy either.
pub fn secrets_in(folder: &Path) -> Vec<Value> {
    let mut values = Vec::new();
    for file in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let Ok(text) = read_text(&file.path(), "a login") else { continue };
        let Ok(login) = Json::parse(&text) else { continue };
        login.each_string("", &mut |key, text| {
            if SECRET_MEMBERS.contains(&key) && text.value.len() >= SHORTEST {
                let mut value = Value::new(&text.value);
                value.name = format!("$OAUTH_{}", key.to_uppercase());
                values.push(value);
            }
        });
    }
    values
}
