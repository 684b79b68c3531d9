//! What must hold of any LLVM module that is imported.

use halfwave_gpu_ir::{Error, Module, Result};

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

/// Why the importer or the verifier refuses a module. It panics if the importer made malformed CLIF.
pub fn refusal(imported: Result<Module>) -> Option<Error> {
    let error = match imported {
        Ok(module) => halfwave_gpu_ir::verify(&module).err()?,
        Err(error) => return Some(error),
    };
    assert!(LEFT_TO_THE_VERIFIER.iter().any(|fault| error.message().contains(fault)), "{error}");
    Some(error)
}
