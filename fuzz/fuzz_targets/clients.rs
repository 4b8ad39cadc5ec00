#![no_main]

use cofferdam::clients::Contents;
use std::path::Path;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for file in ["/a/.codex/config.toml", "/a/.claude/settings.json", "/a/.mcp.json"] {
        if let Ok(contents) = Contents::read(Path::new(file), text) {
            assert_eq!(contents.harm_of(&contents), None);
        }
    }
});
