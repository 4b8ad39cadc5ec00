#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| assert!(cofferdam::assess::text(text).score <= 100));
