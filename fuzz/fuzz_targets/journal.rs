#![no_main]

use cofferdam::report::Report;

libfuzzer_sys::fuzz_target!(|lines: &[u8]| {
    let file = std::env::temp_dir().join("cofferdam-fuzz-journal");
    std::fs::write(&file, lines).unwrap();
    let selection = serde_json::from_str(r#"{ "utcOffset": 330 }"#).unwrap();
    let report = Report::of(&[file.to_string_lossy().into()], selection).unwrap();
    serde_json::to_string(&report).unwrap();
});
