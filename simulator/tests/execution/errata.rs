//! Where the hardware departs from the manuals, and where the sources disagree.

use halfwave_machine_code::object::{Denormals, FloatMode};
use halfwave_machine_code::{Dpp, OperandType};

use crate::support::*;

const ONE: u32 = 0x3f80_0000;

/// The outcome of `body` in a plain run, and perturbed with an odd and with an even seed.
fn by_each_reading(target: Target, body: &[Inst], vgprs: &[u32]) -> [Result<u32, Fault>; 3] {
    let vgprs: Vec<_> = vgprs.iter().map(|&value| [value; 64]).collect();
    let call = Call { vgprs: &vgprs, lds: &[0; 4], ..Call::new("f") };
    [(false, 0), (true, 1), (true, 2)].map(|(perturb, seed)| {
        let options = Options { perturb, seed, ..Options::default() };
        match Device::new(&function(target, body), options).call(&call) {
            Ok(returned) => Ok(returned.vgprs[0][0]),
            error => Err(fault(error)),
        }
    })
}

#[test]
fn dpp_permutes_the_second_source_of_reversed_integer_opcodes() {
    // Lane 0 has (1, 8), and reads from lane 1, which has (2, 64).
    let lane_0 = |target, opcode| {
        let dpp = Dpp { control: 0x101, row_mask: 15, bank_mask: 15, ..Dpp::default() };
        let inst = op(opcode, [v(0)], [v(0), v(1)]).with_form(Form::Dpp);
        let vgprs = [each(|lane| 1 + lane), each(|lane| 8 + 56 * lane)];
        lanes_after(target, &[with(inst, |mods| mods.extra = Extra::Dpp(dpp))], &vgprs)[0]
    };
    for target in [Target::GFX900, Target::GFX942, Target::GFX1100] {
        assert_eq!(lane_0(target, VSubrevU32), 64 - 1);
        assert_eq!(lane_0(target, VSubrevF32), 8 - 2);
    }
    assert_eq!(lane_0(Target::GFX942, VLshlrevB32), 64 << 1);
    assert_eq!(lane_0(Target::GFX1100, VLshlrevB32), 8 << 2);
}

#[test]
fn mixlo_rounds_twice_or_once() {
    let mix = op(VFmaMixloF16, [v(0)], [v(1), v(2), v(3)]);
    assert_eq!(
        by_each_reading(Target::GFX1100, &[mix], &[0, 0x3f80_1000, ONE, 0x3080_0000]),
        [Ok(0x3c00), Ok(0x3c00), Ok(0x3c01)]
    );
}

#[test]
fn only_a_mixed_constant_that_is_marked_f16_has_one_meaning() {
    let one = Operand::inline(ONE.into(), OperandType::F32, Target::GFX942).unwrap();
    let mix = op(VFmaMixF32, [v(0)], [v(0), v(0), one]);
    assert_eq!(by_each_reading(Target::GFX942, &[mix], &[0]), [Ok(ONE), Ok(ONE), Ok(0x3c00)]);
    let marked = with(mix, |mods| mods.op_sel_hi = 4);
    assert_eq!(by_each_reading(Target::GFX942, &[marked], &[0]), [Ok(ONE), Ok(ONE), Ok(ONE)]);
}

#[test]
fn mad_mix_flushes_f16_denormals_in_every_mode() {
    let widened = |opcode| with(op(opcode, [v(0)], [v(1), v(2), v(0)]), |mods| mods.op_sel_hi = 1);
    let narrowed = |opcode| op(opcode, [v(0)], [v(1), v(2), v(0)]);
    let least_half = 2f32.powi(-24).to_bits();
    assert_eq!(after(Target::GFX942, &[widened(VFmaMixF32)], &[0, 1, ONE]), least_half);
    assert_eq!(after(Target::GFX900, &[widened(VMadMixF32)], &[0, 1, ONE]), 0);
    assert_eq!(after(Target::GFX942, &[narrowed(VFmaMixloF16)], &[0, least_half, ONE]), 1);
    assert_eq!(after(Target::GFX900, &[narrowed(VMadMixloF16)], &[0, least_half, ONE]), 0);
}

#[test]
fn a_dot_product_on_gfx942_keeps_or_flushes_denormal_factors() {
    let (dot, kept) = (op(VDot2F32F16, [v(0)], [v(1), v(2), v(0)]), 2f32.powi(-24).to_bits());
    assert_eq!(
        by_each_reading(Target::GFX942, &[dot], &[0, 1, 0x3c00]),
        [Ok(kept), Ok(kept), Ok(0)]
    );
}

#[test]
fn min_and_max_flush_only_from_gfx9_on() {
    let mode = FloatMode { denormals_32: Denormals::Flush, ..FloatMode::default() };
    let three = [VMin3F32, VMax3F32, VMed3F32].map(|opcode| op(opcode, [v(0)], [v(0); 3]));
    for inst in
        [VMinF32, VMaxF32].map(|opcode| op(opcode, [v(0)], [v(0); 2])).into_iter().chain(three)
    {
        for (target, expected) in [(Target::HAWAII, 5), (Target::GFX900, 0)] {
            let returned =
                call(target, &[inst], Call { vgprs: &[[5; 64]], mode, ..Call::new("f") });
            assert_eq!(returned.unwrap().vgprs[0][0], expected, "{:?}", inst.opcode);
        }
    }
}

#[test]
fn integer_opcodes_that_the_manuals_misstate() {
    let run = |opcode, operands: [u32; 3]| {
        after(Target::GFX900, &[op(opcode, [v(0)], [v(0), v(1), v(2)])], &operands)
    };
    assert_eq!(run(VSadU32, [(-5i32).cast_unsigned(), 0, 0]), (-5i32).cast_unsigned());
    assert_eq!(run(VAlignbyteB32, [0x8877_6655, 0x4433_2211, 5]), 0x5544_3322);
    assert_eq!(after(Target::GFX900, &[op(VBcntU32B32, [v(0)], [v(0), v(1)])], &[7, 10]), 13);
}

#[test]
fn each_part_of_a_scalar_address_must_be_aligned() {
    let load = |offset, imm| {
        let load = op(SLoadDword, [s(16)], [NONE, NONE, s(4), s(17)]).with_imm(imm);
        call(Target::GFX1100, &[op(SMovB32, [s(17)], [int(offset)]), load], Call::new("f"))
    };
    assert!(load(0, 4).is_ok());
    assert!(matches!(fault(load(2, 2)), Fault::Misaligned { .. }));
}

#[test]
fn a_flat_access_of_scratch_moves_one_dword_on_hawaii() {
    let load = |target, opcode| {
        let aperture = op(VMovB32, [v(1)], [Literal(private_aperture())]);
        let body = [op(VMovB32, [v(0)], [int(0)]), aperture, op(opcode, [v(2)], [v(0)])];
        call(target, &body, Call { private: &[[0; 64]; 2], ..Call::new("f") })
    };
    assert!(load(Target::GFX900, FlatLoadDwordx2).is_ok());
    assert!(load(Target::HAWAII, FlatLoadDword).is_ok());
    assert!(matches!(fault(load(Target::HAWAII, FlatLoadDwordx2)), Fault::Addressing(_)));
}

fn private_aperture() -> u32 {
    let base = op(SMovB64, [s(16)], [Operand::Special(Special::PrivateBase)]);
    after(Target::GFX900, &[base, op(VMovB32, [v(0)], [s(17)])], &[])
}

#[test]
fn scratch_from_an_sgpr_alone_may_have_to_be_aligned_on_gfx11() {
    let store = |target, lanes| {
        let inst = op(ScratchStoreShort, [], [lanes, v(0), s(32)]).with_imm(2);
        by_each_reading(target, &[inst], &[0]).map(|outcome| outcome.is_ok())
    };
    assert_eq!(store(Target::GFX1100, NONE), [true, true, false]);
    assert_eq!(store(Target::GFX1100, v(0)), [true; 3]);
    assert_eq!(store(Target::GFX942, NONE), [true; 3]);
}

#[test]
fn a_scalar_offset_may_count_in_the_range_check_on_hawaii() {
    // The buffer is the first dword of the dispatch packet, and its second holds a workgroup size.
    let body = [
        op(SMovB32, [s(6)], [int(4)]),
        op(SMovB32, [s(7)], [int(0)]),
        op(BufferLoadDword, [v(0)], [NONE, NONE, s(4), s(6)]),
    ];
    let loaded = |target| by_each_reading(target, &body, &[]).map(|dword| dword.unwrap() != 0);
    assert_eq!(loaded(Target::HAWAII), [true, true, false]);
    assert_eq!(loaded(Target::GFX900), [true; 3]);
}

#[test]
fn a_callee_may_set_the_denormal_and_ieee_bits_if_it_restores_them() {
    const SIGNALLING: u32 = 0x7f80_0001;
    // Bits 4 to 9 of MODE: the two denormal fields, DX10_CLAMP and IEEE.
    let set = |bits| op(SSetregImm32B32, [], [Literal(bits)]).with_imm(1 | 4 << 6 | 5 << 11);
    let work = [op(VAddF32, [v(0)], [v(0), v(0)]), op(VMaxF32, [v(1)], [v(1), v(2)])];
    let vgprs = &[[3; 64], [SIGNALLING; 64], [ONE; 64]];
    for target in Target::PRIMARY.into_iter().filter(|target| target.processor.ieee_mode) {
        let run = |body: &[Inst]| {
            let returned = call(target, body, Call { vgprs, ..Call::new("f") });
            returned.map(|returned| [0, 1].map(|register| returned.vgprs[register][0]))
        };
        assert_eq!(run(&work).unwrap(), [6, 0x7fc0_0001]);
        assert_eq!(run(&[set(0x1c), work[0], work[1], set(0x3f)]).unwrap(), [0, ONE]);
        assert!(matches!(run(&[set(0x1f)]), Err(Error::Convention { .. })));
    }
}
