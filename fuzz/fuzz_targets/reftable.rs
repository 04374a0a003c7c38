#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| wasmhook_fuzz::git::reftable(input));
