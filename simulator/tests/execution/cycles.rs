//! The cycle model's rules for one wave, against the published figures.

use halfwave_simulator::Stall;

use crate::assembly::code;
use crate::support::*;

/// The cycles of `text`, where `v0` is the lane's number times `stride`.
fn cycles_with(target: Target, stride: u32, text: &str) -> u64 {
    let run = |text| {
        let program = function(target, &code(target, text));
        let mut device =
            Device::new(&program, Options { model_cycles: true, ..Options::default() });
        let (vgprs, lds) = (&[each(|lane| lane * stride)], &[0; 1 << 14]);
        device.call(&Call { vgprs, lds, ..Call::new("f") }).unwrap().stats.cycles.unwrap()
    };
    run(text) - run("")
}

fn cycles(target: Target, text: &str) -> u64 {
    cycles_with(target, 4, text)
}

/// The cycles that each further copy of `text` takes.
fn interval(target: Target, stride: u32, text: &str) -> u64 {
    let [short, long] =
        [20, 40].map(|n| cycles_with(target, stride, &format!("{text}\n").repeat(n)));
    (long - short) / 20
}

const MFMA: &str = "v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], v[4:7]\n";
const ADD: &str = "v_add_f32 v8, v9, v9\n";
const PACKED: &str = "v_pk_add_f32 v[8:9], v[10:11], v[10:11]\n";

#[test]
fn a_dependent_instruction_waits_for_its_operand() {
    assert_eq!(cycles(Target::GFX1100, "v_add_f32 v1, v0, v0\nv_add_f32 v2, v0, v0"), 2);
    assert_eq!(cycles(Target::GFX1100, "v_add_f32 v1, v0, v0\nv_add_f32 v2, v1, v1"), 6);
    assert_eq!(cycles(Target::GFX1100, "v_rcp_f32 v1, v0\nv_add_f32 v2, v1, v1"), 11);
    assert_eq!(cycles(Target::GFX900, "v_add_f32 v1, v0, v0\nv_add_f32 v2, v1, v1"), 8);
    assert_eq!(cycles(Target::GFX900, "v_rcp_f32 v1, v0\nv_add_f32 v2, v0, v0"), 20);
    assert_eq!(interval(Target::GFX950, 4, "v_fma_f32 v1, v1, v0, v0"), 8);
}

#[test]
fn pairs_nops_and_branches() {
    let pair = |text| interval(Target::GFX1100, 4, text);
    assert_eq!(pair("v_dual_add_f32 v2, v0, v4 :: v_dual_add_f32 v3, v1, v5"), 1);
    assert_eq!(cycles(Target::GFX942, "s_nop 4"), 20);
    assert_eq!(cycles(Target::GFX900, "s_cbranch_execz 1\ns_nop 0"), 8);
    assert_eq!(cycles(Target::GFX900, "s_cbranch_execnz 1\ns_nop 0"), 20);
}

#[test]
fn three_sources_in_one_bank_slow_a_pair() {
    let pair = |y| format!("v_dual_fmac_f32 v8, v0, v1 :: v_dual_fmac_f32 v11, {y}\nv_nop");
    assert_eq!(cycles(Target::GFX1100, &pair("v5, v6")), 2);
    assert_eq!(cycles(Target::GFX1100, &pair("v5, v4")), 3);
}

#[test]
fn what_runs_beside_a_matrix_instruction() {
    let after = |rest: &str| interval(Target::GFX942, 4, &format!("{MFMA}{rest}"));
    assert_eq!([0, 3, 4].map(|count| after(&ADD.repeat(count))), [16, 16, 20]);
    assert_eq!(after("v_exp_f32 v8, v9"), 20);
    assert_eq!([1, 2].map(|count| after(&PACKED.repeat(count))), [28, 32]);
    let beside = |target, product: &str, count| {
        interval(target, 4, &format!("{product}\n{}", ADD.repeat(count)))
    };
    assert_eq!(beside(Target::GFX942, "v_mfma_f32_16x16x4_f32 v[4:7], v0, v1, v[4:7]", 1), 36);
    let wide = "v_mfma_f32_32x32x16_f16 v[16:31], v[0:3], v[4:7], v[16:31]";
    assert_eq!([6, 7].map(|count| beside(Target::GFX950, wide, count)), [32, 36]);
    let wmma = "v_wmma_f32_16x16x16_f16 v[16:23], v[0:7], v[0:7], v[16:23]";
    assert_eq!(beside(Target::GFX1100, wmma, 1), 33);
    let wmma = "v_wmma_f32_16x16x16_f16 v[16:23], v[0:3], v[0:3], v[16:23]";
    assert_eq!(beside(Target::GFX1201, wmma, 1), 17);
}

#[test]
fn lds_has_a_rate_and_banks() {
    let rate = |stride, text| interval(Target::GFX942, stride, text);
    assert_eq!(rate(4, "ds_read_b32 v4, v0"), 4);
    assert_eq!(rate(8, "ds_read_b64 v[4:5], v0"), 8);
    assert_eq!(rate(16, "ds_read_b128 v[4:7], v0"), 16);
    assert_eq!(rate(4, "ds_write_b32 v0, v4"), 8);
    assert_eq!(rate(8, "ds_write_b64 v0, v[4:5]"), 12);
    assert_eq!(rate(16, "ds_write_b128 v0, v[4:7]"), 20);
    assert_eq!(rate(0, "ds_read_b32 v4, v0"), 4);
    assert_eq!(rate(128, "ds_read_b32 v4, v0"), 64);
    let latency = |stride, text| cycles_with(Target::GFX942, stride, text) - 4;
    assert_eq!(latency(4, "ds_read_b32 v4, v0\ns_waitcnt lgkmcnt(0)"), 52);
    assert_eq!(latency(16, "ds_read_b128 v[4:7], v0\ns_waitcnt lgkmcnt(0)"), 64);
}

#[test]
fn loads_overlap_until_a_wait_and_then_hit_the_cache() {
    let load = |offset| format!("scratch_load_b32 v1, off, s32 offset:{offset}\n");
    let time = |parts: &[&str]| cycles(Target::GFX1100, &parts.concat());
    let wait = "s_waitcnt vmcnt(0)\n";
    assert_eq!(time(&[&load(0), &load(4), "s_waitcnt vmcnt(1)"]), 223);
    assert_eq!(time(&[&load(0), &load(4), wait]), 224);
    assert_eq!(time(&[&load(0), wait, &load(4), wait]), 446);
    assert_eq!(time(&[&load(0), wait, &load(0), wait]), 298);
}

#[test]
fn a_profile_names_the_stall() {
    let text = "ds_read_b32 v1, v0\ns_waitcnt lgkmcnt(0)";
    let program = function(Target::GFX942, &code(Target::GFX942, text));
    let mut device = Device::new(&program, Options { model_cycles: true, ..Options::default() });
    device.call(&Call { vgprs: &[[0; 64]], lds: &[0; 4], ..Call::new("f") }).unwrap();
    let profile = device.take_profile().unwrap();
    assert_eq!(profile.stalls, [(Stall::LdsWait, 0.8)]);
    assert!(profile.to_string().ends_with("80% for LDS at f+0x8 `s_waitcnt lgkmcnt(0)`"));
}
