#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| wasmhook_fuzz::written::agent_settings(input));
