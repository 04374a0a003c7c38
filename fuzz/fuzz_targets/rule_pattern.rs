#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| wasmhook_fuzz::rules::pattern(input));
