//! The shortcuts of the bf16 expansions: that they are taken, and only where they are right.

use crate::harness::{TARGETS, compare, function, legalized, main_function, module};
use crate::operations::calls;
use cranelift_codegen::ir::Type;
use cranelift_codegen::ir::types::*;
use halfwave_gpu_ir::{Intrinsic, Module};

const PREAMBLE: &str = "fn0 = %bf16_to_float(i16) -> f32\nfn1 = %bf16_from_float(f32) -> i16
    fn2 = %bf16_neg(i16x2) -> i16x2\nfn3 = %bf16_abs(i16x2) -> i16x2\nfn4 = %bf16_add(i16x2, i16x2) -> i16x2
    fn5 = %bf16_from_sint(i32) -> i16\nfn6 = %bf16_div(i16, i16) -> i16\nfn7 = %bf16_neg(i16) -> i16
    fn8 = %bf16_copysign(i16, i16) -> i16";

/// Tests a function, and gives it.
fn tested(params: &[Type], results: &[Type], body: &str) -> Module {
    let module = module(&function(params, results, PREAMBLE, body));
    compare(&module, 1500);
    module
}

fn uses(module: &Module, intrinsic: Intrinsic) -> usize {
    let legal = legalized(module, &TARGETS[1]);
    let function = main_function(&legal);
    let layout = &function.body.layout;
    let insts = layout.blocks().flat_map(|block| layout.block_insts(block));
    insts.filter(|&inst| function.intrinsic(inst) == Some(intrinsic)).count()
}

#[test]
fn hard_operations_on_many_inputs() {
    use Intrinsic::*;
    for intrinsic in
        [Bf16Fma, Bf16Div, Bf16Sqrt, Bf16Rem, Bf16FromFloat, Bf16FromSint, Bf16FromUint]
    {
        calls(intrinsic, 1, "", "").iter().for_each(|text| compare(&module(text), 3000));
    }
}

#[test]
fn a_nan_guard_stays_only_where_a_nan_can_have_low_bits() {
    let widen = "v10 = call fn0(v0)\n";
    let round = "\nv20 = call fn1(v19)\nreturn v20";
    let accumulate = |start: &str, step: &str| {
        format!(
            "v11 = iconst.i32 3\njump block1({start}, v11)\nblock1(v12: f32, v13: i32):\nv19 = fmul v12, v10
             v14 = fadd v19, {step}\nv15 = iconst.i32 1\nv16 = isub v13, v15\nbrif v16, block1(v14, v16), block2\nblock2:"
        )
    };
    for (body, guards) in [
        ("v11 = f32const 0x1.555556p-2\nv12 = fmul v10, v11\nv19 = sqrt v12".into(), 0),
        ("v11 = fabs v10\nv19 = floor v11".into(), 0),
        (accumulate("v10", "v10"), 0),
        (accumulate("v10", "v1"), 1),
        (accumulate("v1", "v10"), 1),
        ("v19 = fadd v10, v1".into(), 1),
        ("v11 = f32const +NaN:0x3fffff\nv19 = select v0, v10, v11".into(), 1),
    ] {
        let module = tested(&[I16, F32], &[I16], &format!("{widen}{body}{round}"));
        assert_eq!(uses(&module, Intrinsic::DivFixup), guards, "{body}");
    }
}

#[test]
fn changes_of_sign_fold_into_widening() {
    for [outer, inner] in [[2, 2], [2, 3], [3, 2], [3, 3]] {
        let body = format!(
            "v2 = call fn{inner}(v0)\nv3 = call fn{outer}(v2)\nv4 = call fn4(v3, v1)
             v5 = extractlane v3, 1\nv6 = call fn7(v5)\nv7 = call fn0(v6)\nreturn v4, v7"
        );
        tested(&[I16X2; 2], &[I16X2, F32], &body);
    }
}

#[test]
fn a_sign_is_copied_from_before_the_rounding() {
    tested(&[I16, F32], &[I16], "v2 = call fn1(v1)\nv3 = call fn8(v0, v2)\nreturn v3");
}

#[test]
fn booleans_convert_without_rounding() {
    for sign in ["ineg v4", "bor v4, v4"] {
        let body = format!(
            "v2 = iconst.i32 1\nv4 = band v0, v2\nv5 = {sign}\nv6 = call fn5(v5)\nv4001 = band v1, v2
             v7 = {}\nv8 = call fn5(v7)\nv9 = splat.i16x2 v6\nv10 = insertlane v9, v8, 1
             v11 = icmp slt v0, v1\nv12 = bmask.i32 v11\nv13 = call fn5(v12)\nreturn v10, v13",
            sign.replace("v4", "v4001")
        );
        assert_eq!(uses(&tested(&[I32; 2], &[I16X2, I16], &body), Intrinsic::Bf16RoundBits), 0);
    }
}

#[test]
fn division_by_a_constant_multiplies() {
    for (divisor, reciprocals) in [(0x4040, 0), (0x4000, 0), (0xc0c0, 0), (0x7f7f, 1), (0x0001, 1)]
    {
        let body = format!("v1 = iconst.i16 {divisor}\nv2 = call fn6(v0, v1)\nreturn v2");
        assert_eq!(uses(&tested(&[I16], &[I16], &body), Intrinsic::Rcp), reciprocals);
    }
}

#[test]
fn roundings_spelled_with_integers_keep_their_bits() {
    let tinygrad = "v20 = iconst.i32 16\nv21 = ushr v10, v20\nv22 = iconst.i32 1\nv23 = band v21, v22
        v24 = iadd v10, v23\nv25 = iconst.i32 0x7fff\nv26 = iadd v24, v25\nv27 = ineg v10
        v28 = iconst.i32 0x7f800000\nv29 = band v27, v28\nv30 = iconst.i32 0\nv31 = icmp ne v29, v30
        v32 = iconst.i32 0xffff\nv33 = band v10, v32\nv34 = icmp eq v33, v30\nv35 = iconst.i32 0x10000
        v36 = bor v10, v35\nv37 = select v34, v10, v36\nv38 = select v31, v26, v37
        v39 = ushr v38, v20\nreturn v39, v38";
    for (source, guards) in [
        ("v10 = bitcast.i32 v0", 0),
        ("v9 = call fn0(v1)\nv8 = fadd v9, v9\nv10 = bitcast.i32 v8", 0),
        ("v9 = fadd v0, v0\nv10 = bitcast.i32 v9", 1),
    ] {
        let module = tested(&[F32, I16], &[I32; 2], &format!("{source}\n{tinygrad}"));
        assert_eq!(
            [uses(&module, Intrinsic::Bf16RoundBits).min(1), uses(&module, Intrinsic::DivFixup)],
            [1, guards]
        );
    }
}
