//! Rounding to 8-bit floats, and the mode that clamps their overflow and that of f16.

use halfwave_machine_code::object::FloatMode;

use crate::support::*;

/// v0 after `inst`, which finds `operands` from v0 on.
fn result(inst: Inst, operands: [u32; 2], f16_overflow_clamp: bool) -> u32 {
    let (vgprs, mode) = (
        &operands.map(|bits| [bits; 64]),
        FloatMode { f16_overflow_clamp, ..FloatMode::default() },
    );
    call(Target::GFX942, &[inst], Call { vgprs, mode, ..Call::new("f") }).unwrap().vgprs[0][0]
}

#[test]
fn random_bits_round_up_as_often_as_the_fraction_says() {
    for (opcode, quarter_past_one) in [(VCvtSrFp8F32, 1.031_25f32), (VCvtSrBf8F32, 1.0625)] {
        let round = op(opcode, [v(0)], [v(0), v(1), v(0)]);
        let byte = |random| result(round, [quarter_past_one.to_bits(), random], false) as u8;
        assert_eq!([0, 0xbfff_ffff, 0xc000_0000].map(byte), [0x40, 0x40, 0x41]);
    }
}

#[test]
fn an_overflow_of_eight_bits_is_nan_unless_it_is_clamped() {
    let pack = |a: f32, b: f32, clamps| {
        result(op(VCvtPkFp8F32, [v(0)], [v(0), v(1)]), [a, b].map(f32::to_bits), clamps) as u16
    };
    assert_eq!(pack(1000.0, -1000.0, false), 0x8080);
    assert_eq!(pack(1000.0, -1000.0, true), 0xff7f);
    assert_eq!(pack(f32::NAN, 1.0, true), 0x4080);
}

#[test]
fn the_clamp_of_f16_keeps_true_infinities() {
    let half = |inst, operands, clamps| result(inst, operands, clamps) as u16;
    let add = op(VAddF16, [v(0)], [v(0), v(1)]);
    assert_eq!([false, true].map(|clamps| half(add, [0xfbff; 2], clamps)), [0xfc00, 0xfbff]);
    assert_eq!(half(add, [0x7c00, 0x3c00], true), 0x7c00);
    let reciprocal = op(VRcpF16, [v(0)], [v(0)]);
    assert_eq!([0, 1].map(|a| half(reciprocal, [a, 0], true)), [0x7c00, 0x7bff]);
    assert_eq!(half(op(VCvtF16F32, [v(0)], [v(0)]), [1e6f32.to_bits(), 0], true), 0x7bff);
}
