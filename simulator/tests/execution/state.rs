//! Hardware registers, clocks, quads, and what reaches LDS through `m0`.

use halfwave_machine_code::object::Hidden;

use crate::assembly::{code, dispatch, kernel};
use crate::support::*;

#[test]
fn each_width_rounds_as_its_field_of_the_mode_says() {
    let target = Target::GFX1100;
    let under = |mode: u8, line: &str, sources: &[u32]| {
        after(
            target,
            &code(target, &format!("s_round_mode {mode}\n{line}\ns_round_mode 0")),
            sources,
        )
    };
    let (one, tiny) = (1f32.to_bits(), 1e-30f32.to_bits());
    let by_mode = |line, sources: &[u32]| [0, 1, 2, 3, 4].map(|mode| under(mode, line, sources));
    assert_eq!(by_mode("v_add_f32 v0, v0, v1", &[one, tiny]), [one, one + 1, one, one, one]);
    assert_eq!(by_mode("v_sub_f32 v0, v0, v1", &[one, tiny]), [one, one, one - 1, one - 1, one]);
    assert_eq!(by_mode("v_sub_f32 v0, v0, v0", &[one]), [0, 0, 1 << 31, 0, 0]);
    assert_eq!(by_mode("v_cvt_f32_u32 v0, v0", &[u32::MAX]).map(|bits| bits & 1), [0, 0, 1, 1, 0]);
    assert_eq!(by_mode("v_cvt_f16_f32 v0, v1", &[0, tiny]), [0, 0, 0, 0, 1]);
    assert_eq!(
        by_mode("v_cvt_f32_f64 v0, v[0:1]", &[1, 0x3ff0_0000]),
        [one, one, one, one, one + 1]
    );
}

#[test]
fn clocks_never_go_back_and_waves_have_different_ids() {
    // Each wave traps unless its time and its id both exceed those of the wave before.
    let text = "s_load_dwordx2 s[2:3], s[0:1]
        s_memtime s[4:5]
        s_getreg_b32 s5, hwreg(HW_REG_HW_ID)
        s_or_b32 s5, s5, 0x10000
        v_mov_b32 v1, 0
        global_load_dwordx2 v[2:3], v1, s[2:3] offset:8
        v_cmp_le_u32 vcc, s4, v2
        v_cmp_le_u32 s[6:7], s5, v3
        s_or_b64 vcc, vcc, s[6:7]
        s_cbranch_vccz 1
        s_trap 2
        v_mov_b32 v2, s4
        v_mov_b32 v3, s5
        global_store_dwordx2 v1, v[2:3], s[2:3] offset:8";
    let program = kernel(Target::GFX900, Hidden::PrintfBuffer, &[], text);
    assert_eq!(dispatch(&mut Device::new(&program, Options::default()), 3, 128), Ok(()));
}

#[test]
fn quads_spread_and_gather() {
    let result = |line: &str| {
        after(Target::GFX900, &code(Target::GFX900, &format!("{line}\nv_mov_b32 v0, s4")), &[])
    };
    assert_eq!(result("s_wqm_b32 s4, 0x80000310"), 0xf000_0ff0);
    assert_eq!(result("s_quadmask_b32 s4, 0x80000310"), 0x86);
    assert_eq!(result("s_bitreplicate_b64_b32 s[4:5], 9"), 0xc3);
}

#[test]
fn append_and_consume_count_the_active_lanes() {
    let target = Target::GFX900;
    let program = function(
        target,
        &code(
            target,
            "s_mov_b32 m0, 4\nds_append v0 offset:4\nds_append v1 offset:4\nds_consume v2",
        ),
    );
    let lds = [0, 0, 0, 0, 9, 0, 0, 0, 20, 0, 0, 0];
    let call = Call { lds: &lds, exec: 0b1011, ..Call::new("f") };
    let returned = Device::new(&program, Options::default()).call(&call).unwrap();
    assert_eq!([0, 1, 2].map(|vgpr| returned.vgprs[vgpr][3]), [20, 23, 9]);
    assert_eq!([returned.lds[4], returned.lds[8]], [6, 26]);
}

#[test]
fn the_bytes_of_a_load_to_lds_are_off_limits_until_it_is_waited_for() {
    let run = |wait: &str, offset: u32| {
        let text = format!(
            "v_mov_b32 v1, 0
            s_mov_b32 m0, 0
            global_load_lds_dword v1, s[0:1]
            s_mov_b32 m0, 256
            global_load_lds_dword v1, s[0:1]
            {wait}
            ds_read_b32 v2, v1 offset:{offset}"
        );
        let program = kernel(Target::GFX942, Hidden::QueuePtr, &[], &text);
        dispatch(&mut Device::new(&program, Options::default()), 1, 64)
    };
    assert_eq!(fault(run("s_waitcnt lgkmcnt(0)", 252)), Fault::Unawaited { address: 252 });
    assert_eq!(fault(run("s_waitcnt vmcnt(1)", 256)), Fault::Unawaited { address: 256 });
    assert_eq!(
        [run("s_waitcnt vmcnt(1)", 252), run("s_waitcnt vmcnt(0)", 256), run("", 512)],
        [const { Ok(()) }; 3]
    );
}
