//! Any text is imported or gets a located error, and the importer never makes malformed CLIF.

#![no_main]

mod imported;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Some(error) = imported::refusal(halfwave_llvm_import::import(text)) {
        assert!(error.location().is_some(), "{error}");
    }
});
