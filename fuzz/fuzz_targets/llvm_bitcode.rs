//! Any bytes are imported or refused, as an input and as a library, and never give malformed CLIF.

#![no_main]

mod imported;

use halfwave_gpu_ir::ErrorKind;
use halfwave_llvm_import::{Controls, Library, import_bitcode, is_bitcode, link};

/// It reaches a library's `@f`, whatever its type.
const USER: &str = "declare void @f()\n@address = addrspace(1) global ptr @f";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let alone = import_bitcode(bytes);
    let is_malformed = alone.as_ref().is_err_and(|error| error.kind() == ErrorKind::Syntax);
    if let Some(error) = imported::refusal(alone) {
        assert_ne!(error.kind(), ErrorKind::Internal, "{error}");
    }
    if is_bitcode(bytes) && !is_malformed {
        let controls = Controls::new("gfx942", 64);
        let linked = Library::new("library", bytes).and_then(|it| link(USER, [&it], &controls));
        imported::refusal(linked);
    }
});
