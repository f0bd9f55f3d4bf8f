#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // A template's memory is limited only in the program, which runs it in a process of its own.
    if !bytes.to_ascii_lowercase().windows(8).any(|word| word == b"template") {
        assert!(kubejoin::render(bytes).starts_with("{\"ok\":"));
    }
});
