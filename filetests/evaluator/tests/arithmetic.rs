//! The evaluator's rounding against `rustc_apfloat`, and its division helpers against division.

use cranelift_codegen::ir::{Type, types};
use halfwave_evaluator::{Datum, Evaluator, OnUndefined, Options};
use halfwave_gpu_ir::{Module, parse, verify};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert};

/// A function `f` of `params` whose body computes `v9` of type `result`.
fn module(params: &[Type], result: Type, declarations: &str, body: &str) -> Module {
    let types: Vec<_> = params.iter().map(Type::to_string).collect();
    let values: Vec<_> = types.iter().enumerate().map(|(n, ty)| format!("v{n}: {ty}")).collect();
    let (types, values) = (types.join(", "), values.join(", "));
    let text = format!(
        "function %f({types}) -> {result} {{\n{declarations}\nblock0({values}):\n{body}\nreturn v9\n}}"
    );
    let module = parse(&text).unwrap();
    verify(&module).unwrap();
    module
}

/// Random bits, with long runs of zeros or ones so that ties and special values are common.
fn bits() -> impl Strategy<Value = u128> {
    (any::<u128>(), any::<u128>(), 0..128u32, 0..4).prop_map(|(a, b, shift, shape)| match shape {
        0 => a,
        1 => a & b & a.rotate_left(shift),
        2 => a | b | a.rotate_left(shift),
        _ => a >> shift << (b % 16),
    })
}

fn check<F: Float>(module: &Module, options: Options, expected: impl Fn([u128; 3]) -> F) {
    let evaluator = std::cell::RefCell::new(Evaluator::new(module, options));
    let params = &module.functions.values().next().unwrap().body.signature.params;
    let config = Config {
        cases: 20_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let result = TestRunner::new(config).run(&[bits(), bits(), bits()], |mut operands| {
        let arguments: Vec<_> = params
            .iter()
            .zip(operands)
            .map(|(p, bits)| Datum::scalar(p.value_type, bits))
            .collect();
        operands.iter_mut().zip(&arguments).for_each(|(bits, argument)| *bits = argument.bits());
        let found = evaluator.borrow_mut().call("f", &arguments).unwrap().remove(0);
        let expected = expected(operands);
        if expected.is_nan() {
            prop_assert!(F::from_bits(found.bits()).is_nan());
        } else {
            prop_assert_eq!(found.bits(), expected.to_bits());
        }
        Ok(())
    });
    result.unwrap();
}

/// Checks an opcode, or an intrinsic if the name starts with `%`.
fn check_operation<F: Float>(
    name: &str,
    params: &[Type],
    result: Type,
    expected: impl Fn([u128; 3]) -> F,
) {
    let operands = ["v0", "v1", "v2"][..params.len()].join(", ");
    let types = params.iter().map(Type::to_string).collect::<Vec<_>>().join(", ");
    let module = if name.starts_with('%') {
        module(
            params,
            result,
            &format!("fn0 = {name}({types}) -> {result}"),
            &format!("v9 = call fn0({operands})"),
        )
    } else {
        module(params, result, "", &format!("v9 = {name} {operands}"))
    };
    check(&module, Options::default(), expected);
}

fn check_format<F: Float>(ty: Type, prefix: &str, [fma, ldexp, from_sint, from_uint]: [&str; 4]) {
    let f = F::from_bits;
    check_operation(&format!("{prefix}add"), &[ty; 2], ty, |[a, b, _]| (f(a) + f(b)).value);
    check_operation(&format!("{prefix}mul"), &[ty; 2], ty, |[a, b, _]| (f(a) * f(b)).value);
    check_operation(&format!("{prefix}div"), &[ty; 2], ty, |[a, b, _]| (f(a) / f(b)).value);
    check_operation(fma, &[ty; 3], ty, |[a, b, c]| f(a).mul_add(f(b), f(c)).value);
    check_operation(ldexp, &[ty, types::I32], ty, |[a, b, _]| f(a).scalbn(b as i32));
    check_operation(from_sint, &[types::I64], ty, |[a, ..]| F::from_i128((a as i64).into()).value);
    check_operation(from_uint, &[types::I128], ty, |[a, ..]| F::from_u128(a).value);
}

#[test]
fn bf16_rounds_once() {
    check_format::<BFloat>(
        types::I16,
        "%bf16_",
        ["%bf16_fma", "%bf16_ldexp", "%bf16_from_sint", "%bf16_from_uint"],
    );
    check_operation("%bf16_from_float", &[types::F64], types::I16, |[a, ..]| -> BFloat {
        Double::from_bits(a).convert(&mut false).value
    });
}

#[test]
fn f16_rounds_once() {
    check_format::<Half>(
        types::F16,
        "f",
        ["fma", "%gpu_ldexp", "fcvt_from_sint.f16", "fcvt_from_uint.f16"],
    );
}

#[test]
fn f32_rounds_once() {
    check_format::<Single>(
        types::F32,
        "f",
        ["fma", "%gpu_ldexp", "fcvt_from_sint.f32", "fcvt_from_uint.f32"],
    );
}

#[test]
fn amds_division_sequence_is_exact_with_any_estimate() {
    let declarations = "
        fn0 = %gpu_div_scale(f32, f32, i32) -> f32, i8
        fn1 = %gpu_rcp(f32) -> f32
        fn2 = %gpu_div_fmas(f32, f32, f32, i8) -> f32
        fn3 = %gpu_div_fixup(f32, f32, f32) -> f32";
    let body = "
        v10 = iconst.i32 0
        v11 = iconst.i32 1
        v12 = f32const 0x1.0
        v13, v14 = call fn0(v0, v1, v10)
        v15, v16 = call fn0(v0, v1, v11)
        v17 = call fn1(v13)
        v18 = fneg v13
        v19 = fma v18, v17, v12
        v20 = fma v19, v17, v17
        v21 = fmul v15, v20
        v22 = fma v18, v21, v15
        v23 = fma v22, v20, v21
        v24 = fma v18, v23, v15
        v25 = call fn2(v24, v20, v23, v16)
        v9 = call fn3(v25, v1, v0)";
    let options =
        Options { perturb: Some(7), on_undefined: OnUndefined::Continue, ..Options::default() };
    check(&module(&[types::F32; 2], types::F32, declarations, body), options, |[a, b, _]| {
        (Single::from_bits(a) / Single::from_bits(b)).value
    });
}
