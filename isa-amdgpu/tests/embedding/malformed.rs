//! Whatever the builder lets through, the compiler answers with an error and not a panic.

use halfwave_isa_amdgpu::cranelift_codegen::ir::{
    self, Block, SourceLoc, StackSlotData, StackSlotKind,
};
use halfwave_isa_amdgpu::gpu_ir::{Callee, FunctionId, FunctionKind, GlobalId, Relocation, Symbol};
use halfwave_isa_amdgpu::prelude::*;
use halfwave_isa_amdgpu::{Error, ErrorKind};

fn refusal(module: impl Into<Module>) -> Error {
    let error = Compiler::new(Target::GFX1100, Options::default()).compile(module.into());
    let error = error.map(drop).unwrap_err();
    assert_ne!(error.kind(), ErrorKind::Internal, "{error}");
    error
}

#[track_caller]
fn assert_refused(module: impl Into<Module>, cause: &str) {
    let error = refusal(module);
    assert!(error.message().contains(cause), "{error}");
}

/// A kernel that takes a pointer, with the body that `build` starts.
fn kernel(build: impl FnOnce(&mut FunctionBuilder, Value)) -> Function {
    Prototype::kernel("k", Kernel::default()).pointer(AddressSpace::Global).define(|b, params| {
        build(b, params[0]);
        b.ins().return_(&[]);
    })
}

pub fn f128_division() -> Function {
    Prototype::callable("f").value(types::F128).result(types::F128).define(|b, params| {
        let quotient = b.ins().fdiv(params[0], params[0]);
        b.ins().return_(&[quotient]);
    })
}

#[test]
fn broken_bodies() {
    let define = |build: fn(&mut FunctionBuilder)| Prototype::callable("f").define(|b, _| build(b));
    assert_refused(define(|_| {}), "cannot be empty");
    assert_refused(define(|b| _ = b.lane_id()), "terminator");
    let jump_to_nothing = |b: &mut FunctionBuilder| {
        let unfilled = b.create_block();
        b.ins().jump(unfilled, &[]);
    };
    assert_refused(define(jump_to_nothing), "invalid block");
    assert_refused(Function::new("f", FunctionKind::Callable, ir::Function::new()), "no body");
    assert_refused(kernel(|b, pointer| _ = b.bf16_neg(pointer)), "its signature is");
    assert_refused(
        kernel(|b, _| _ = b.call_intrinsic(Intrinsic::AtomicCas, &[], &[])),
        "signature",
    );
    assert_refused(kernel(|b, _| _ = b.call_function("absent", &[], &[])), "%absent is not");
    assert_refused(kernel(|b, _| _ = b.address_of("absent", AddressSpace::Lds)), "%absent is not");
    let invalid_type = Prototype::callable("f").value(types::INVALID);
    assert_refused(invalid_type.define(|b, _| _ = b.ins().return_(&[])), "invalid type");
}

#[test]
fn entities_that_do_not_exist() {
    let mut function = kernel(|_, _| {});
    function.import_function(FunctionId::from_u32(7), Function::signature(&[], &[]));
    assert_refused(function, "the module does not have");

    let mut function = kernel(|_, _| {});
    function.import_global(GlobalId::from_u32(0));
    assert_refused(function, "the module does not have");

    let mut function = kernel(|b, _| _ = b.barrier());
    function.callees.values_mut().for_each(|callee| *callee = Callee::Intrinsic(Intrinsic::Memcpy));
    assert_refused(function, "its signature is");

    let mut function = kernel(|_, _| {});
    function.body.layout.append_block(Block::from_u32(99));
    assert_refused(function, "block99");

    let slot = ir::StackSlot::from_u32(3);
    assert_refused(kernel(|b, _| _ = b.ins().stack_addr(types::I32, slot, 0)), "ss3");

    let mut module = Module::new();
    let symbol = Symbol::Function(FunctionId::from_u32(0));
    let relocations = vec![Relocation { offset: 0, symbol, addend: 0 }];
    module.add_global(Global { relocations, ..Global::new("g", AddressSpace::Global, 8, 8) });
    assert_refused(module, "the module does not have");
}

#[test]
fn wrong_attributes() {
    let plain = || kernel(|b, _| _ = b.barrier());
    assert_refused(Function { params: Vec::new(), ..plain() }, "do not match");
    assert_refused(Function { scalar_results: vec![true], ..plain() }, "do not match");
    assert_refused(Module::from_iter([plain(), plain()]), "defined twice");
    let kind = FunctionKind::Kernel(Kernel::with_workgroup_size([u32::MAX; 3]));
    assert_refused(Function { kind, ..plain() }, "1 to 1024");

    let mut function = plain();
    function.params[0].align_log2 = u8::MAX;
    assert_refused(function, "alignment");

    let mut function = plain();
    function.facts[ir::Inst::from_u32(0)].align_log2 = 32;
    assert_refused(function, "alignment");

    let slot = StackSlotData::new(StackSlotKind::ExplicitSlot, 4, u8::MAX);
    assert_refused(kernel(|b, _| _ = b.create_sized_stack_slot(slot)), "bytes of alignment");

    let mut module = Module::new();
    module.add_global(Global::new("g", AddressSpace::Lds, 4, 0));
    assert_refused(module, "power of two");
}

#[test]
fn an_error_names_its_instruction_or_the_embedders_line() {
    let error = refusal(f128_division());
    assert_eq!((error.function(), error.instruction()), (Some("f"), Some("v1 = fdiv")));

    let error = refusal(kernel(|b, pointer| {
        b.set_srcloc(SourceLoc::new(10));
        b.barrier();
        b.set_srcloc(SourceLoc::new(12));
        b.bf16_abs(pointer);
    }));
    assert_eq!(error.location().map(|location| location.line), Some(12));
}
