//! Branches, calls, and what is refused.

use crate::harness::{TARGETS, compare, compare_on, function, list, module};
use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::types::*;
use halfwave_evaluator::Datum;
use halfwave_gpu_ir::{Builder, ErrorKind};
use halfwave_legalize::Legalizer;
use halfwave_random::Rng;

#[test]
fn values_of_any_type_cross_branches_and_calls() {
    for ty in [I8X2, I8X16, I16X2, F16X8, F32X4, I64X2, I128, F128, I128.by(2).unwrap()] {
        let preamble = format!("fn0 = %second({ty}, {ty}) -> {ty} tail");
        let body = format!(
            "brif v0, block1(v1, v0, v2), block1(v2, v0, v1)
             block9:\njump block1(v1, v0, v1)
             block1(v3: {ty}, v4: i128, v5: {ty}):\nv6 = call fn0(v3, v5)\nreturn v6"
        );
        let callees = format!(
            "function %second({ty}, {ty}) -> {ty} tail {{\nfn0 = %first({ty}) -> {ty} tail
             block0(v0: {ty}, v1: {ty}):\nreturn_call fn0(v1)\n}}
             function %first({ty}) -> {ty} tail {{\nblock0(v0: {ty}):\nreturn v0\n}}"
        );
        compare(&module(&(function(&[I128, ty, ty], &[ty], &preamble, &body) + &callees)), 40);
    }
}

#[test]
fn jump_tables() {
    let mut rng = Rng::new(3);
    for length in [0, 1, 2, 5, 9, 40] {
        let targets = ["block1(v1)", "block1(v2)", "block2", "block3"];
        let table = list((0..length).map(|_| rng.pick(&targets)));
        let body = format!(
            "br_table v0, block2, [{table}]\nblock1(v3: i16x4):\nreturn v3
             block2:\nv4 = iadd.i16x4 v1, v2\nreturn v4\nblock3:\ntrap user1"
        );
        compare_on(&module(&function(&[I32, I16X4, I16X4], &[I16X4], "", &body)), 150, |rng| {
            let index = Datum::scalar(I32, rng.below(length + 3).wrapping_sub(1).into());
            vec![index, Datum::new(&rng.bytes(8)), Datum::new(&rng.bytes(8))]
        });
    }
}

#[test]
fn conditional_traps() {
    for trap in ["trapz v0, user1", "trapnz v0, user1"] {
        for ty in [I8, I64, I128] {
            compare(&module(&function(&[ty], &[ty], "", &format!("{trap}\nreturn v0"))), 100);
        }
    }
    let body = "v2 = uadd_overflow_trap v0, v1, user1\nreturn v2";
    for ty in [I32, I64] {
        compare(&module(&function(&[ty; 2], &[ty], "", body)), 100);
    }
}

#[test]
fn refusals_name_the_feature_and_the_line() {
    for (ty, line, feature) in [
        (F128, "v1 = fadd v0, v0", "no f128 arithmetic"),
        (I64, "v1 = atomic_load.i128 v0", "128-bit atomics"),
        (I64, "v1 = atomic_load.i32 big v0", "big-endian atomics"),
        (I8X16, "v1 = x86_pshufb v0, v0", "x86 instruction"),
        (I64, "v1 = load.i64x256 v0", "at most 1024 bytes"),
        (I64, "debugtrap", "breakpoints"),
    ] {
        let mut module = module(&function(&[ty], &[], "", &format!("{line}\nreturn")));
        let function = module.functions.values_mut().next().unwrap();
        let error = Legalizer::default().legalize(function, &TARGETS[0]).unwrap_err();
        assert!(error.message().contains(feature), "{error}");
        assert_eq!((error.kind(), error.location().unwrap().line), (ErrorKind::Unsupported, 4));
    }
}

/// These take no instruction, but each has a list of 256 lanes.
#[test]
fn too_many_long_vectors_are_refused() {
    let ty = I8.by(256).unwrap();
    let mut module = module(&function(&[ty, I8], &[], "", "return"));
    let function = module.functions.values_mut().next().unwrap();
    let entry = function.body.layout.entry_block().unwrap();
    let &[vector, byte] = function.body.dfg.block_params(entry) else { unreachable!() };
    let end = function.body.layout.last_inst(entry).unwrap();
    let mut builder = Builder::before(function, end);
    for _ in 0..1 << 17 {
        builder.ins().insertlane(vector, byte, 0);
    }
    let error = Legalizer::default().legalize(function, &TARGETS[0]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
}
