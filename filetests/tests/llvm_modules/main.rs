//! What LLVM IR says of a module and its kernels reaches the code object, or is refused.

mod hidden_arguments;
mod launches;
mod preloaded_arguments;
mod symbols;
mod targets;

use halfwave_gpu_ir::{Result, parse, print};
use halfwave_isa_amdgpu::{Compiled, Compiler, Options, Passes};
use halfwave_machine_code::Target;
use halfwave_machine_code::object::CodeObject;

/// Compiles `text`, and checks that the CLIF which it is printed as gives the same.
#[track_caller]
fn try_compile(text: &str, target: Target, passes: Passes) -> Result<Compiled> {
    let module = halfwave_llvm_import::import(text)?;
    let mut compiler =
        Compiler::new(target, Options { passes, validate: true, ..Options::default() });
    let through_text = compiler.compile(parse(&print(&module)).unwrap());
    let compiled = compiler.compile(module);
    let outcome = |result: &Result<Compiled>| {
        result.as_ref().map(Compiled::assembly).map_err(|error| error.message().to_owned())
    };
    assert_eq!(outcome(&through_text), outcome(&compiled));
    compiled
}

#[track_caller]
fn compile(text: &str, target: Target) -> Compiled {
    try_compile(text, target, Passes::ALL).unwrap_or_else(|error| panic!("{error}, in\n{text}"))
}

/// The code object as a loader sees it, in which the checker must find nothing.
#[track_caller]
fn load(text: &str, target: Target) -> CodeObject {
    let object = CodeObject::parse(compile(text, target).code_object()).unwrap();
    assert!(halfwave_simulator::check::check(&object).is_empty());
    object
}
