#![no_main]

use cofferdam::settings::{Layer, Profile, Settings};
use serde_json::{Value, json};

// Each line is one layer's options, or else a path pattern.
libfuzzer_sys::fuzz_target!(|text: &str| {
    let layers = text.lines().zip(["system", "user", "project"]).map(|(line, tier)| {
        let rules = json!({ "rules": [{ "id": "a", "match": line, "effect": "block" }] });
        let options = serde_json::from_str(line).ok().filter(Value::is_object).unwrap_or(rules);
        serde_json::from_value::<Layer>(json!({ "options": options, "tier": tier, "file": tier })).unwrap()
    });
    if let Ok(settings) = Settings::new(layers.collect(), Profile::default()) {
        settings.explain();
        // Only the system's or the user's own file can switch masking off.
        assert!(
            settings.options.mask_results || settings.origin("maskResults").unwrap().file != Some("project".into())
        );
    }
});
