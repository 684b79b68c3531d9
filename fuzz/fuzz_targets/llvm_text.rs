//! Any text is imported or gets a located error, and the importer never makes malformed CLIF.

#![no_main]

/// The faults of the input that are the verifier's to find.
const LEFT_TO_THE_VERIFIER: [&str; 7] = [
    "non-dominating",
    "cannot be a symbol's name",
    "is defined twice",
    "a workgroup has",
    "must be a valid constant",
    "constant memory cannot be written",
    "a kernel cannot return",
];

libfuzzer_sys::fuzz_target!(|text: &str| {
    let verified =
        halfwave_llvm_import::import(text).map(|module| halfwave_gpu_ir::verify(&module));
    if let Ok(Err(error)) = &verified {
        assert!(
            LEFT_TO_THE_VERIFIER.iter().any(|fault| error.message().contains(fault)),
            "{error}"
        );
    }
    if let Err(error) | Ok(Err(error)) = verified {
        assert!(error.location().is_some(), "{error}");
    }
});
