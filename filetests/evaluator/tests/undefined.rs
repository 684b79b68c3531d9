//! What the evaluator leaves open, and when it stops.

use cranelift_codegen::ir::types;
use halfwave_evaluator::{Datum, Evaluator, Grid, Options, Stop, StopKind};
use halfwave_gpu_ir::{AddressSpace, parse, verify};

/// Runs a body that computes the i32 `v9` from the i32 `v0`.
fn run(declarations: &str, body: &str, argument: u32) -> (Result<Datum, Stop>, bool) {
    let text = format!(
        "function %f(i32) -> i32 {{\n{declarations}\nblock0(v0: i32):\n{body}\nreturn v9\n}}"
    );
    let module = parse(&text).unwrap();
    verify(&module).unwrap();
    let mut evaluator = Evaluator::new(&module, Options { step_limit: 1000, ..Options::default() });
    let result = evaluator.call("f", &[Datum::scalar(types::I32, argument.into())]);
    (result.map(|mut results| results.remove(0)), evaluator.broken_promise().is_some())
}

fn stop(declarations: &str, body: &str, argument: u32) -> StopKind {
    run(declarations, body, argument).0.unwrap_err().kind
}

#[test]
fn an_undefined_half_leaves_the_other_defined() {
    let body = "v1 = call fn0()\n v2 = ireduce.i16 v0\n v9 = iconcat v2, v1";
    assert_eq!(run("fn0 = %gpu_undef() -> i16", body, 0x1234).0.unwrap().to_string(), "0x????1234");
}

#[test]
fn a_nan_has_any_payload_but_stays_a_nan_in_memory() {
    let body = "v1 = bitcast.f32 v0\n v2 = fadd v1, v1\n v3 = stack_addr.i32 ss0\n store v2, v3\n v9 = load.i32 v3";
    let nan = run("ss0 = explicit_slot 4", body, 0x7f80_0001).0.unwrap();
    assert!(nan.allows(&0xffc0_0000u32.to_le_bytes()));
    assert!(!nan.allows(&0x7f80_0000u32.to_le_bytes()));
}

#[test]
fn fmuladd_is_fused_or_not() {
    let body = "v1 = bitcast.f32 v0\n v2 = f32const -0x1.0\n v3 = call fn0(v1, v1, v2)\n v9 = bitcast.i32 v3";
    let x = 1.000_3_f32;
    let result = run("fn0 = %gpu_fmuladd(f32, f32, f32) -> f32", body, x.to_bits()).0.unwrap();
    assert!(
        result.allows(&x.mul_add(x, -1.0).to_le_bytes())
            && result.allows(&(x * x - 1.0).to_le_bytes())
    );
    assert!(!result.allows(&x.to_le_bytes()));
}

#[test]
fn canonicalizing_must_flush_even_beside_bf16() {
    let body = "v1 = bitcast.f32 v0\n v2 = call fn0(v1)\n v9 = bitcast.i32 v2";
    let flushing = ";! flush_f32\nfn0 = %gpu_canonicalize(f32) -> f32\n";
    let with_bf16 = format!("{flushing}fn1 = %bf16_neg(i16) -> i16");
    let denormal = 1u32.to_le_bytes();
    assert!(!run(flushing, body, 1).0.unwrap().allows(&denormal));
    assert!(!run(&with_bf16, body, 1).0.unwrap().allows(&denormal));
}

#[test]
fn a_broken_promise_gives_poison() {
    let body = "v1 = iadd v0, v0 ;! nuw\n v2 = iconst.i32 0\n v9 = band v1, v2";
    let (kept, broken) = (run("", body, 1), run("", body, 1 << 31));
    assert!(kept.0.unwrap().is_defined() && !kept.1);
    assert!(!broken.0.unwrap().is_defined() && broken.1);
}

#[test]
fn stops_say_their_kind() {
    let slot = "ss0 = explicit_slot 8";
    let load = "v1 = stack_addr.i32 ss0\n v2 = iadd v1, v0\n v9 = load.i32 aligned v2";
    assert_eq!(stop("", "v9 = udiv v0, v0", 0), StopKind::Trap);
    assert_eq!(stop(slot, load, 8), StopKind::Undefined);
    assert_eq!(stop(slot, load, 2), StopKind::Undefined);
    assert_eq!(stop(slot, &format!("{load}\n trapz v9, user1"), 0), StopKind::Undefined);
    assert_eq!(
        stop("", "jump block1\n block1:\n brif v0, block1, block2(v0)\n block2(v9: i32):", 1),
        StopKind::StepLimit
    );
}

#[test]
fn a_stack_that_no_device_has_is_refused() {
    let huge = "ss0 = explicit_slot 4000000000\n ss1 = explicit_slot 4000000000";
    assert_eq!(stop(huge, "v9 = bnot v0", 0), StopKind::StepLimit);
    let recursive = "ss0 = explicit_slot 100000\n fn0 = %f(i32) -> i32";
    let stop = run(recursive, "v9 = call fn0(v0)", 0).0.unwrap_err();
    assert_eq!(stop.to_string(), "too large a stack in \"f\"");
}

#[test]
fn a_barrier_shows_a_workgroup_its_lds() {
    let text = "
        ;! lds %tile size=512 align=4
        function %mirror(i64) {
            ;! kernel
            region0 = 1 \"global\"
            region1 = 3 \"lds\"
            gv0 = symbol %tile
            fn0 = %gpu_workitem_id_x() -> i32
            fn1 = %gpu_barrier()
        block0(v0: i64):
            v1 = call fn0()
            v2 = symbol_value.i32 gv0
            v3 = iadd v2, v1
            istore8 region1 v1, v3
            call fn1()
            v4 = isub v2, v1
            v5 = load.i8 region1 v4+99
            v6 = uextend.i64 v1
            v7 = iadd v0, v6
            store region0 v5, v7
            return
        }";
    let module = parse(text).unwrap();
    let options = Options { detect_races: true, ..Options::default() };
    let mut evaluator = Evaluator::new(&module, options);
    let output = evaluator.allocate(AddressSpace::Global, &[0; 100]);
    let grid = Grid { workgroup_size: [100, 1, 1], ..Grid::default() };
    evaluator.dispatch("mirror", grid, &[Datum::scalar(types::I64, output.into())]).unwrap();
    let expected = Datum::lanes(types::I8, (0..100).rev());
    assert_eq!(evaluator.read(AddressSpace::Global, output, 100), Ok(expected));

    let racy = parse(&text.replace("call fn1()", "")).unwrap();
    let mut evaluator = Evaluator::new(&racy, options);
    let output =
        Datum::scalar(types::I64, evaluator.allocate(AddressSpace::Global, &[0; 100]).into());
    assert_eq!(
        evaluator.dispatch("mirror", grid, &[output]).unwrap_err().kind,
        StopKind::Undefined
    );
}
