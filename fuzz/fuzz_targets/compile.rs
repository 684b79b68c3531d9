//! Any module that either parser reads is compiled or refused, with the internal checkers content.

#![no_main]

use halfwave_isa_amdgpu::{Compiler, ErrorKind, Options, Target, gpu_ir};
use halfwave_machine_code::object::CodeObject;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(module) = gpu_ir::parse(text).or_else(|_| halfwave_llvm_import::import(text)) else {
        return;
    };
    let target = Target::PRIMARY[text.len() % Target::PRIMARY.len()];
    match Compiler::new(target, Options { validate: true, ..Options::default() }).compile(module) {
        Ok(compiled) => {
            let object = CodeObject::parse(compiled.code_object()).expect("our own code loads");
            let findings = halfwave_simulator::check::check(&object);
            assert!(findings.is_empty(), "{}", findings[0]);
        }
        Err(error) => assert_ne!(error.kind(), ErrorKind::Internal, "{error}"),
    }
});
