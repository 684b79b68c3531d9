//! Wait states and missing interlocks.

use halfwave_machine_code::{Dpp, Extra, Form};

use super::*;

fn nops(target: Target, kind: Kind, lines: &[Line]) -> i32 {
    let insts = finish(target, kind, lines);
    insts.iter().filter(|inst| inst.opcode == SNop).map(|nop| nop.mods.imm + 1).sum()
}

fn dpp_move(dst: u8, source: u8) -> Line {
    let mut inst = inst(VMovB32, &[V(dst)], &[V(source)]).with_form(Form::Dpp);
    inst.mods.extra = Extra::Dpp(Dpp { row_mask: 15, bank_mask: 15, ..Dpp::default() });
    Line::Plain(inst)
}

fn mfma(opcode: Opcode, dst: u8, accumulator: u8) -> Line {
    op(opcode, &[V(dst)], &[V(40), V(42), V(accumulator)])
}

#[test]
fn dependent_pairs_get_their_wait_states() {
    let compare = op(VCmpEqU32, &[VCC], &[V(0), V(1)]);
    let first_lane = op(VReadfirstlaneB32, &[S(4)], &[V(0)]);
    let write = op(VNotB32, &[V(0)], &[V(1)]);
    for (first, then, on_gfx900, on_gfx942) in [
        (first_lane, global(GlobalLoadDword, &[V(1)], &[V(2), NONE, S(4)]), 5, 5),
        (first_lane, op(VReadlaneB32, &[S(5)], &[V(1), S(4)]), 4, 4),
        (compare, op(VDivFmasF32, &[V(2)], &[V(3), V(4), V(5)]), 4, 4),
        (compare, op(VCndmaskB32, &[V(2)], &[V(3), V(4), VCC]), 0, 2),
        (write, first_lane, 0, 1),
        (write, dpp_move(1, 0), 2, 2),
        (op(VExpF32, &[V(1)], &[V(2)]), write, 0, 1),
        (global(GlobalStoreDwordx4, &[], &[V(8), V(0)]), write, 1, 2),
    ] {
        let states = [Target::GFX900, Target::GFX942]
            .map(|target| nops(target, Kind::Shader, &[first, then]));
        assert_eq!(states, [on_gfx900, on_gfx942], "{first:?} then {then:?}");
    }
}

#[test]
fn matrix_results_take_their_passes() {
    let product = mfma(VMfmaF32_32x32x8F16, 0, 0);
    for (then, states) in
        [(product, 0), (mfma(VMfmaF32_32x32x8Bf16, 0, 0), 9), (op(VNotB32, &[V(50)], &[V(15)]), 11)]
    {
        let lines = [product, then, end()];
        assert_eq!(nops(Target::GFX942, Kind::Kernel, &lines), states, "{then:?}");
    }
    assert_eq!(nops(Target::GFX942, Kind::Shader, &[product]), 10);
}

#[test]
fn useful_work_fills_the_slots() {
    let other = |vgpr| op(VNotB32, &[V(vgpr)], &[V(vgpr)]);
    let lines = [other(8), other(9), other(0), dpp_move(1, 0)];
    assert_eq!(nops(Target::GFX900, Kind::Shader, &lines), 0);
}

#[test]
fn a_hazard_is_found_along_a_back_edge() {
    let lines = [dpp_move(1, 0), op(VNotB32, &[V(0)], &[V(1)]), Branch(SCbranchExecnz, 0)];
    assert_eq!(nops(Target::GFX900, Kind::Shader, &lines), 1);
}

#[test]
fn the_caller_pads_a_read_across_lanes_after_a_call() {
    let call = op(SSwappcB64, &[S(30)], &[S(4)]);
    assert_eq!(nops(Target::GFX900, Kind::Kernel, &[call, dpp_move(1, 0), end()]), 1);
    assert_eq!(nops(Target::GFX900, Kind::Callable, &[op(VNotB32, &[V(0)], &[V(1)]), ret()]), 0);
}

#[test]
fn a_run_of_loads_keeps_its_addresses_under_xnack() {
    let lines = [load(0), load(100), end()];
    assert_eq!(nops(Target::GFX900, Kind::Kernel, &lines), 1);
    assert_eq!(nops("gfx900:xnack-".parse().unwrap(), Kind::Kernel, &lines), 0);
}

#[test]
fn gfx11_gets_its_missing_interlocks() {
    let has = |target: &str, lines: &[Line], opcode| {
        finish(target.parse().unwrap(), Kind::Kernel, lines)
            .iter()
            .any(|inst| inst.opcode == opcode)
    };
    let used = [op(VExpF32, &[V(0)], &[V(0)]), op(VNotB32, &[V(1)], &[V(0)]), end()];
    assert!(has("gfx1100", &used, SWaitcntDepctr) && !has("gfx1151", &used, SWaitcntDepctr));
    let permute = op(VPermlane16B32, &[V(1)], &[V(2), S(0), S(1), V(1)]);
    assert!(has("gfx1100", &[op(VCmpxEqU32, &[], &[V(0), V(1)]), permute, end()], VMovB32));
    let wmma = |dst, factor| op(VWmmaF32_16x16x16F16, &[V(dst)], &[V(factor), V(32), V(dst)]);
    assert!(has("gfx1100", &[wmma(0, 40), wmma(8, 0), end()], VNop));
    assert!(!has("gfx1100", &[wmma(0, 40), wmma(0, 40), end()], VNop));
}
