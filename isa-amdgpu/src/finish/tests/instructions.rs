//! Forms, pairs and delays.

use super::*;

#[test]
fn sources_are_exchanged_to_reach_the_short_form() {
    let lines = [op(VSubF32, &[V(0)], &[V(1), S(2)])];
    check_shader(Target::GFX900, &lines, "v_subrev_f32_e32 v0, s2, v1");
    let lines = [op(VCmpLtI32, &[VCC], &[V(1), Literal(100)])];
    check_shader(Target::HAWAII, &lines, "v_cmp_gt_i32_e32 vcc, 0x64, v1");
}

#[test]
fn a_mask_outside_vcc_and_a_high_true16_register_need_the_long_form() {
    let lines = [op(VCmpLtI32, &[S(4)], &[V(1), V(2)])];
    check_shader(Target::GFX900, &lines, "v_cmp_lt_i32_e64 s[4:5], v1, v2");
    let lines = [op(VAddF16, &[V(128)], &[V(1), V(2)])];
    check_shader(Target::GFX1100, &lines, "v_add_f16_e64 v128.l, v1.l, v2.l");
}

#[test]
fn multiply_adds_use_their_short_opcodes() {
    let k = Literal(0x4120_0000);
    for (srcs, expected) in [
        ([V(1), S(2), V(0)], "v_fmac_f32_e32 v0, s2, v1"),
        ([V(1), V(2), k], "v_fmaak_f32 v0, v1, v2, 0x41200000"),
        ([k, V(1), V(2)], "v_fmamk_f32 v0, v1, 0x41200000, v2"),
        ([V(1), V(2), V(3)], "v_fma_f32 v0, v1, v2, v3"),
    ] {
        check_shader(Target::GFX942, &[op(VFmaF32, &[V(0)], &srcs)], expected);
    }
}

#[test]
fn small_scalar_literals_move_into_the_instruction() {
    let one = |line, expected| check_shader(Target::GFX900, &[line], expected);
    one(op(SMovB32, &[S(0)], &[Literal(0xffff_8000)]), "s_movk_i32 s0, 0x8000");
    one(op(SMovB32, &[S(0)], &[Literal(0x8000)]), "s_mov_b32 s0, 0x8000");
    one(op(SMovB32, &[S(0)], &[Literal(0x8000_0000)]), "s_brev_b32 s0, 1");
    one(op(SAddI32, &[S(0)], &[Literal(100), S(0)]), "s_addk_i32 s0, 0x64");
    let select = op(SCselectB32, &[S(0)], &[S(1), S(2)]);
    for (opcode, bits, compare) in [
        (SCmpEqI32, 0x8000, "s_cmpk_eq_u32 s0, 0x8000"),
        (SCmpLtU32, 0xffff_8000, "s_cmp_lt_u32 s0, 0xffff8000"),
        (SCmpLtI32, 0x8000, "s_cmp_lt_i32 s0, 0x8000"),
    ] {
        let lines = [op(opcode, &[], &[S(0), Literal(bits)]), select];
        check_shader(Target::GFX900, &lines, &format!("{compare}; s_cselect_b32 s0, s1, s2"));
    }
}

#[test]
fn sources_are_exchanged_to_form_a_pair() {
    let lines = [op(VAndB32, &[V(0)], &[V(2), V(3)]), op(VSubF32, &[V(1)], &[V(4), V(5)])];
    check_shader(
        Target::GFX1100,
        &lines,
        "v_dual_subrev_f32 v1, v5, v4 :: v_dual_and_b32 v0, v2, v3",
    );
}

#[test]
fn sources_of_one_parity_do_not_pair() {
    let lines = [op(VMovB32, &[V(0)], &[V(4)]), op(VMovB32, &[V(1)], &[V(6)])];
    check_shader(Target::GFX1100, &lines, "v_mov_b32_e32 v0, v4; v_mov_b32_e32 v1, v6");
}

#[test]
fn a_half_may_overwrite_its_partners_source_but_not_use_its_result() {
    let lines = [op(VMovB32, &[V(0)], &[V(1)]), op(VMovB32, &[V(1)], &[V(2)])];
    check_shader(Target::GFX1100, &lines, "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v1, v2");
    let lines = [op(VMovB32, &[V(0)], &[V(3)]), op(VMovB32, &[V(1)], &[V(0)])];
    let expected = "v_mov_b32_e32 v0, v3; s_delay_alu instid0(VALU_DEP_1); v_mov_b32_e32 v1, v0";
    check_shader(Target::GFX1100, &lines, expected);
}

#[test]
fn one_delay_serves_two_instructions() {
    let floor = op(VFloorF32, &[V(0)], &[V(0)]);
    let expected = "v_floor_f32_e32 v0, v0; \
        s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1); \
        v_floor_f32_e32 v0, v0; v_floor_f32_e32 v0, v0";
    check_shader(Target::GFX1100, &[floor; 3], expected);
}

#[test]
fn a_delay_looks_along_a_back_edge() {
    let lines = [op(VFloorF32, &[V(0)], &[V(0)]), Branch(SCbranchExecnz, 0)];
    let insts = finish(Target::GFX1100, Kind::Shader, &lines);
    assert_eq!(
        insts.iter().map(|inst| inst.opcode).collect::<Vec<_>>(),
        [SDelayAlu, VFloorF32, SCbranchExecnz]
    );
}
