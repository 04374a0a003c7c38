#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| wasmhook_fuzz::call::redaction(input));
