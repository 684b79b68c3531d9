//! Halves, selections, modifiers and modes.

use halfwave_machine_code::object::{Denormals, FloatMode};
use halfwave_machine_code::{OperandType, Sdwa, Select, Unused};

use crate::support::*;

const ONE: u32 = 0x3c00;
const TWO: u32 = 0x4000;
const THREE: u32 = 0x4200;

#[test]
fn what_a_16_bit_result_does_to_the_other_half() {
    let add = op(VAddF16, [v(0)], [v(1), v(2)]);
    let inputs = [0xdead_beef, 0x1111_0000 | ONE, TWO];
    assert_eq!(after(Target::GFX900, &[add], &inputs), THREE);
    assert_eq!(after(Target::GFX1100, &[add], &inputs), 0xdead_0000 | THREE);
    assert_eq!(
        after(Target::GFX1100, &[with(add, |mods| mods.op_sel = 8)], &inputs),
        THREE << 16 | 0xbeef
    );

    let fma = op(VFmaF16, [v(0)], [v(1), v(2), v(1)]);
    assert_eq!(after(Target::GFX900, &[fma], &inputs), 0xdead_0000 | THREE);
    assert_eq!(after(Target::GFX900, &[Inst { opcode: VFmaLegacyF16, ..fma }], &inputs), THREE);
    let undocumented = after(Target::GFX900, &[Inst { opcode: VMax3F16, ..fma }], &inputs);
    assert!(undocumented & 0xffff == TWO && ![0, 0xdead].contains(&(undocumented >> 16)));
}

#[test]
fn sdwa_selects_extends_and_places() {
    let run = |dst_unused| {
        let sdwa = Sdwa {
            src_sel: [Select::Byte2, Select::Word1],
            sext: 1,
            dst_sel: Select::Byte1,
            dst_unused,
        };
        let add = with(op(VAddU32, [v(0)], [v(1), v(2)]).with_form(Form::Sdwa), |mods| {
            mods.extra = Extra::Sdwa(sdwa)
        });
        after(Target::GFX900, &[add], &[0x1234_5678, 0x00f0_0000, 0x0001_ffff])
    };
    assert_eq!(
        [Unused::Pad, Unused::Sext, Unused::Preserve].map(run),
        [0xf100, 0xffff_f100, 0x1234_f178]
    );
}

#[test]
fn packed_math_reads_both_halves_before_writing_either() {
    let swap_and_negate = with(op(VPkAddF16, [v(0)], [v(0), int(0)]), |mods| {
        (mods.op_sel, mods.op_sel_hi, mods.abs) = (1, 2, 1)
    });
    assert_eq!(
        after(Target::GFX900, &[swap_and_negate], &[TWO << 16 | ONE]),
        (ONE | 0x8000) << 16 | TWO
    );
    let exchange = with(op(VPkMovB32, [v(0)], [v(0), v(0)]), |mods| mods.op_sel = 1);
    assert_eq!(
        after(Target::GFX942, &[exchange, op(VLshlOrB32, [v(0)], [v(0), int(4), v(1)])], &[1, 2]),
        0x21
    );
}

#[test]
fn an_inline_float_fills_only_the_low_half() {
    let one = Operand::inline(ONE.into(), OperandType::F16, Target::GFX900).unwrap();
    let add = op(VPkAddF16, [v(0)], [v(0), one]);
    assert_eq!(after(Target::GFX900, &[add], &[TWO << 16 | TWO]), TWO << 16 | THREE);
    assert_eq!(
        after(Target::GFX900, &[with(add, |mods| mods.op_sel_hi = 1)], &[TWO << 16 | TWO]),
        THREE << 16 | THREE
    );
    assert_eq!(after(Target::GFX900, &[op(VAddU16, [v(0)], [one, v(0)])], &[5]), 5);
}

#[test]
fn mixed_precision_widens_the_chosen_halves() {
    let mix = with(op(VFmaMixhiF16, [v(0)], [v(1), v(2), v(1)]), |mods| {
        (mods.op_sel, mods.op_sel_hi, mods.neg) = (1, 5, 4)
    });
    assert_eq!(
        after(Target::GFX942, &[mix], &[0x1234, TWO << 16 | ONE, 2f32.to_bits()]),
        THREE << 16 | 0x1234
    );
}

#[test]
fn both_halves_of_a_pair_read_old_values() {
    let pair = [
        op(VMovB32, [v(0)], [v(1)]).with_form(Form::DualX),
        op(VMovB32, [v(1)], [v(0)]).with_form(Form::DualY),
    ];
    let returned =
        call(Target::GFX1100, &pair, Call { vgprs: &[[1; 64], [2; 64]], ..Call::new("f") })
            .unwrap();
    assert_eq!((returned.vgprs[0][0], returned.vgprs[1][0]), (2, 1));
    assert_eq!((returned.stats.valu, returned.stats.lane_operations), (1, 64));
}

#[test]
fn a_swap_of_halves_can_stay_in_one_register() {
    let swap = with(op(VSwapB16, [v(0), v(0)], [v(0), v(0)]), |mods| mods.op_sel = 0b0001);
    assert_eq!(after(Target::GFX1100, &[swap], &[0x1111_2222]), 0x2222_1111);
}

#[test]
fn masks_hold_zero_for_inactive_lanes_and_are_written_last() {
    let exec = 0x0000_00f0_0000_000f;
    let add = op(VAddCoU32, [v(0), s(4)], [s(4), v(0)]).with_form(Form::Long);
    let returned = call(
        Target::GFX900,
        &[add],
        Call { exec, vgprs: &[[u32::MAX; 64]], sgprs: &[(4, 3)], ..Call::new("f") },
    )
    .unwrap();
    assert_eq!(returned.sgprs[4..6], [0xf, 0xf0]);
    assert_eq!(returned.vgprs[0], each(|lane| if exec >> lane & 1 != 0 { 2 } else { u32::MAX }));
}

#[test]
fn denormals_follow_the_mode_which_code_can_change() {
    let flushing = FloatMode { denormals_32: Denormals::Flush, ..FloatMode::default() };
    let double = op(VAddF32, [v(0)], [v(0), v(0)]);
    let run = |body: &[Inst]| {
        call(Target::GFX1100, body, Call { vgprs: &[[3; 64]], mode: flushing, ..Call::new("f") })
    };
    assert_eq!(run(&[double]).unwrap().vgprs[0][0], 0);
    assert_eq!(
        run(&[control(SDenormMode, 15), double, control(SDenormMode, 12)]).unwrap().vgprs[0][0],
        6
    );
    let set = |value| op(SSetregImm32B32, [], [Literal(value)]).with_imm(1 | 4 << 6 | 1 << 11);
    assert_eq!(run(&[set(3), double, set(0)]).unwrap().vgprs[0][0], 6);
}

#[test]
fn ieee_mode_decides_signalling_nans_and_omod() {
    let plain = FloatMode { ieee: false, denormals_32: Denormals::Flush, ..FloatMode::default() };
    let run = |inst, mode, value: u32| {
        let vgprs = &[[value; 64], [1f32.to_bits(); 64]];
        call(Target::GFX900, &[inst], Call { vgprs, mode, ..Call::new("f") }).unwrap().vgprs[0][0]
    };
    let max = op(VMaxF32, [v(0)], [v(0), v(1)]).with_form(Form::Long);
    assert_eq!(run(max, FloatMode::default(), 0x7f80_0001), 0x7fc0_0001);
    assert_eq!(run(max, plain, 0x7f80_0001), 1f32.to_bits());
    let doubled = with(max, |mods| mods.omod = 1);
    assert_eq!(
        [FloatMode::default(), plain].map(|mode| run(doubled, mode, 0)),
        [1f32, 2.0].map(f32::to_bits)
    );
    let clamped = with(max, |mods| mods.clamp = true);
    assert_eq!(
        [0x7f80_0001, 5f32.to_bits()].map(|value| run(clamped, FloatMode::default(), value)),
        [0, 1f32.to_bits()]
    );
}

#[test]
fn integer_corners() {
    let three = |opcode, values: [u32; 3]| {
        after(Target::GFX942, &[op(opcode, [v(0)], [v(0), v(1), v(2)])], &values)
    };
    assert_eq!(three(VPermB32, [0x8899_aabb, 0x0011_2233, 0x0b0c_0501]), 0xff00_aa22);
    assert_eq!(three(VBfeI32, [0x8000_0000, 28, 8]), 0xffff_fff8);
    assert_eq!(three(VBfeI32, [u32::MAX, 0, 32]), 0);
    assert_eq!(three(VMadI32I24, [0x12ff_ffff, 3, 10]), 7);
    assert_eq!(three(VSadU16, [0x0001_0000, 0x7fff, 1]), 0x8001);
    assert_eq!(three(VDot4I32I8, [0x0102_03ff, 0x0101_0102, 100]), 104);
    let saturating = with(op(VPkAddI16, [v(0)], [v(0), v(0)]), |mods| mods.clamp = true);
    assert_eq!(after(Target::GFX900, &[saturating], &[0x4000_a000]), 0x7fff_8000);
    let leading = |value| after(Target::HAWAII, &[op(VFfbhI32, [v(0)], [v(0)])], &[value]);
    assert_eq!([0, u32::MAX, 1, 0xc000_0000].map(leading), [u32::MAX, u32::MAX, 31, 2]);
}

#[test]
fn scalar_results_and_scc() {
    let run = |opcode, a, b| {
        let body = [
            op(SCmpEqU32, [], [s(4), s(4)]),
            op(opcode, [s(4)], [s(4), s(5)]),
            op(SCselectB32, [s(5)], [int(1), int(0)]),
        ];
        let sgprs =
            call(Target::GFX900, &body, Call { sgprs: &[(4, a), (5, b)], ..Call::new("f") })
                .unwrap()
                .sgprs;
        (sgprs[4], sgprs[5])
    };
    assert_eq!(run(SAddU32, 0x7fff_ffff, 1), (0x8000_0000, 0));
    assert_eq!(run(SAddI32, 0x7fff_ffff, 1), (0x8000_0000, 1));
    assert_eq!(run(SSubbU32, 5, 5), (u32::MAX, 1));
    assert_eq!(run(SLshlB32, 0x8000_0000, 33), (0, 0));
    assert_eq!(run(SNandB32, u32::MAX, u32::MAX), (0, 0));
    assert_eq!(run(SBfeI32, 0x0000_0f00, 4 << 16 | 8), (u32::MAX, 1));
    assert_eq!(run(SMulI32, 0, 7), (0, 1));
}

#[test]
fn relative_addressing_adds_m0_and_is_bounded() {
    let indexed = [
        op(SSetGprIdxOn, [], [int(2)]).with_imm(1),
        op(VMovB32, [v(0)], [v(1)]),
        Inst::new(SSetGprIdxOff),
    ];
    assert_eq!(after(Target::GFX900, &indexed, &[10, 11, 12, 13]), 13);
    let relative = |index| [op(SMovB32, [M0], [int(index)]), op(VMovrelsB32, [v(0)], [v(1)])];
    assert_eq!(after(Target::GFX1100, &relative(1), &[10, 11, 12, 13]), 12);
    assert!(matches!(
        fault(call(Target::GFX1100, &relative(-1), Call::new("f"))),
        Fault::Register { .. }
    ));
}

#[test]
fn an_index_is_bounded_for_both_parts_of_an_instruction() {
    let body =
        [op(SSetGprIdxOn, [], [int(1)]).with_imm(8), op(VSwapB32, [v(0), v(255)], [v(255), v(0)])];
    assert!(matches!(
        fault(call(Target::GFX900, &body, Call::new("f"))),
        Fault::Register { needed: 257, .. }
    ));
}
