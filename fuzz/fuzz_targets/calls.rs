#![no_main]

use cofferdam::guard::Guard;
use cofferdam::{json::Json, settings::Layer, tools::Call};
use serde_json::json;
use std::sync::LazyLock;

static GUARD: LazyLock<Guard> = LazyLock::new(|| {
    let options = json!({ "root": "/nonexistent", "audit": { "enabled": false }, "sealKey": { "env": "PATH" } });
    let options = serde_json::from_value(options).unwrap();
    Guard::new(vec![Layer { options, ..Layer::default() }], Default::default()).unwrap()
});

// The text is read as a patch, as SQL, and as the JSON of any tool's arguments.
libfuzzer_sys::fuzz_target!(|text: &str| {
    let [patch, query] = ["input", "query"].map(|key| json!({ key: text }).to_string());
    for (tool, args) in [("apply_patch", &*patch), ("execute_sql", &query), ("send_email", text)] {
        if let Ok(args) = Json::parse(args) {
            GUARD.judge(&Call::of(tool, &args), Default::default());
        }
    }
});
