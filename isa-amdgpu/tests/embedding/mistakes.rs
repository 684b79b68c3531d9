//! A newcomer's mistakes, each answered in a sentence, as `?` in `main` prints it.

use halfwave_isa_amdgpu::cranelift_codegen::ir::MemFlagsData;
use halfwave_isa_amdgpu::prelude::*;
use types::{F32, F64, I32, I64};

use crate::support::{LDS, kernel};

#[track_caller]
fn answer<T>(expected: &str, build: impl FnOnce(&mut FunctionBuilder, Value) -> T) {
    let module = kernel(|b, words| _ = build(b, words));
    let error = Compiler::new(Target::GFX942, Options::default()).compile(module).err();
    let text = format!("{:?}", error.expect("it compiles"));
    assert!(text.contains(expected) && text.len() < 250, "{text}");
}

#[test]
fn wrong_types_name_the_right_operation() {
    answer("`bf16_add`", |b, _| {
        let x = b.bf16_const(1.0);
        b.ins().fadd(x, x)
    });
    answer("`bf16_to_f32`", |b, _| {
        let (x, y) = (b.ins().f32const(1.0), b.bf16_const(1.0));
        b.ins().fmul(x, y)
    });
    answer("`bf16_from_float`", |b, _| {
        let x = b.ins().f32const(1.0);
        b.bf16_add(x, x)
    });
    answer("`fadd`", |b, _| {
        let x = b.ins().f32const(1.0);
        b.ins().iadd(x, x)
    });
    answer("`uextend`", |b, words| {
        let i = b.global_id_x();
        b.ins().iadd(words, i)
    });
    answer("__ocml_tanh_f64", |b, _| {
        let x = b.ins().f64const(1.0);
        b.tanh(x)
    });
    answer("ocml", |b, _| {
        let x = b.ins().f64const(1.0);
        b.apply(Intrinsic::Sin, &[x], F64)
    });
}

#[test]
fn what_would_be_wrong_code_is_refused() {
    answer("aligned_in(AddressSpace::Lds)", |b, _| {
        let (tile, i) = (b.address_of("tile", LDS), b.workitem_id_x());
        let address = b.element_address(I32, tile, i);
        b.ins().store(MemFlagsData::trusted(), i, address, 0)
    });
    answer("64", |b, _| {
        let vote = b.ins().iconst(types::I8, 1);
        b.apply(Intrinsic::Ballot, &[vote], I32)
    });
    answer("`while_loop`", |b, _| b.for_range(9, 0, -1, [], |_, _, nothing| nothing));
    answer("more conversions", |b, _| b.printf("%d", &[]));
    answer("cannot print an i64 with `%f`", |b, words| b.printf("%f", &[words]));
    answer("cannot be stored in a matrix of f32", |b, words| {
        Matrix::row_major(AddressSpace::Global, F32, words, 16).store(b, words)
    });
}

#[test]
fn missing_pieces_are_named() {
    answer("%tiles is not a variable", |b, _| b.address_of("tiles", LDS));
    answer("helper", |b, _| b.call_function("helper", &[], &[I64]));
    let unfinished = Prototype::kernel("k", Kernel::default()).define(|b, _| _ = b.lane_id());
    let error = Compiler::new(Target::GFX942, Options::default()).compile(unfinished.into()).err();
    assert!(format!("{error:?}").contains("`return_`"), "{error:?}");
    let error = MatrixUnit::new(Target::GFX900, types::I16).unwrap_err();
    assert!(
        format!("{error:?}").starts_with("gfx900 has no matrix instructions\nhelp: "),
        "{error:?}"
    );
    assert!(
        format!("{:?}", "gfx9".parse::<Target>().unwrap_err()).starts_with("unknown processor")
    );
}
