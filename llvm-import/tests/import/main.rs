//! Imports LLVM IR, and checks what it computes on the reference evaluator or how it is refused.

mod attributes;
mod buffer_pointers;
mod conventions;
mod convergence;
mod data_layouts;
mod integers;
mod linking;
mod programs;
mod refusals;
mod reports;
mod stack;
mod symbols;
mod syntax;
mod variables;
mod wide_integers;

use halfwave_evaluator::{Datum, Evaluator, Options};
use halfwave_gpu_ir::{AddressSpace, ErrorKind, Function, Module};

#[track_caller]
fn import(text: &str) -> Module {
    let module = halfwave_llvm_import::import(text).unwrap_or_else(|e| panic!("{e}, in\n{text}"));
    halfwave_gpu_ir::verify(&module).unwrap_or_else(|e| panic!("{e}, in\n{text}"));
    module
}

/// Imports `marked`, in which `^` comes just before the place of the error.
#[track_caller]
fn assert_refused(marked: &str, kind: ErrorKind, cause: &str) {
    let (before, after) = marked.split_once('^').unwrap();
    let error = halfwave_llvm_import::import(&format!("{before}{after}")).expect_err(cause);
    assert!(error.message().contains(cause), "{error}");
    assert_eq!(error.kind(), kind, "{error}");
    assert!(
        matches!(kind, ErrorKind::Syntax | ErrorKind::Invalid) || error.help().is_some(),
        "{error}"
    );
    let lines: Vec<_> = before.split('\n').collect();
    let location = error.location().unwrap();
    let expected = (lines.len() as u32, Some(lines[lines.len() - 1].len() as u32 + 1));
    assert_eq!((location.line, location.column), expected, "{error}");
}

/// The last function of `text`.
#[track_caller]
fn function(text: &str) -> Function {
    import(text).functions.values().next_back().unwrap().clone()
}

/// The first `length` bytes at `%out` after `@test(ptr addrspace(1) %out)` has run.
#[track_caller]
fn output(text: &str, length: usize) -> Vec<u8> {
    let module = import(text);
    let mut evaluator = Evaluator::new(&module, Options::default());
    let out = evaluator.allocate(AddressSpace::Global, &vec![0xaa; length]);
    let result = evaluator.call("test", &[Datum::new(&out.to_le_bytes())]);
    result.unwrap_or_else(|stop| panic!("{stop}, in\n{text}"));
    assert!(evaluator.broken_promise().is_none(), "a promise is broken in\n{text}");
    let written = evaluator.read(AddressSpace::Global, out, length).unwrap();
    assert!(written.is_defined(), "{written} is not defined, in\n{text}");
    written.bytes()
}

/// The bits of `%r`, a `ty` of `bytes` bytes that `body` defines. `others` are at the top level.
#[track_caller]
fn result_with(others: &str, body: &str, ty: &str, bytes: usize) -> u128 {
    let text = format!(
        "{others}
        define void @test(ptr addrspace(1) %out) {{
        entry:
          {body}
          store {ty} %r, ptr addrspace(1) %out
          ret void
        }}"
    );
    output(&text, bytes).iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte))
}

/// The value of `%r`, an integer of `bits` bits that `body` defines.
#[track_caller]
fn result(bits: u32, body: &str) -> u128 {
    result_with("", body, &format!("i{bits}"), bits.div_ceil(8) as usize)
}
