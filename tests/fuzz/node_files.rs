#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| kubejoin::fuzzing::node_files(bytes));
