//! Dot and matrix products. The expected bits were captured on a gfx1100, a gfx1201 and an MI300X by the
//! authors of AMD's emulator, rocjitsu.

use crate::support::*;

fn dot(opcode: Opcode, operands: [u32; 3]) -> u32 {
    after(Target::GFX1100, &[op(opcode, [v(0)], [v(0), v(1), v(2)])], &operands)
}

#[test]
fn gfx11_dots_of_f16_give_the_captured_bits() {
    for (why, operands, expected) in [
        ("24 + 32 - 1 is not 55", [0x4800_4200, 0x4400_4800, 0xbf80_0000], 0x425c_0001),
        ("1 + 1 - 2 is not 0", [0x3c00_3c00, 0x3c00_3c00, 0xc000_0000], 0x3400_0000),
        ("a product of -0 costs a unit", [0x3c00_bc00, 0x3c00_0000, 0], 0x3f7f_ffff),
        ("an addend of -0 sets the sign", [0x3c00_3c00, 0x3c00_0000, 0x8000_0000], 0x3f80_0001),
        ("denormal factors are kept", [1, 0x3c00_8001, 0], 0xa788_0000),
        ("terms are truncated", [0x058e_f3f3, 0x2b24_1c4a, 0xb8ee_d486], 0xc288_6106),
        ("a NaN factor", [0x7c00_7e01, 0x0000_3c00, 0x7fc1_2345], 0xffc0_0a3d),
        ("an invalid product", [0x3c00_7c00, 0x3c00_0000, 0x7fc1_2345], 0xffc0_0000),
        ("a NaN addend", [0x3c00_3c00, 0x3c00_3c00, 0x7f81_2345], 0x7fc1_2345),
    ] {
        assert_eq!(dot(VDot2F32F16, operands), expected, "{why}");
    }
}

#[test]
fn gfx11_dots_of_bf16_give_the_captured_bits() {
    for (why, operands, expected) in [
        ("24 + 32 - 1 is not 55", [0x4100_4040, 0x4080_4100, 0xbf80_0000], 0x425c_0001),
        ("a denormal factor is zero", [1, 0x3f80_4980, 0], 0),
        ("denormal products are not", [0x0080_0080, 0x3f00_3f00, 0], 0x0080_0000),
        ("a denormal result is +0", [0xafb7_2fb7, 0x0d17_0d17, 0], 0),
        ("the lost unit overflows", [0xff7f_7f7f, 0x7f7f_7f7f, 0], 0xff80_0000),
        ("terms are truncated", [0xc395_629b, 0xd963_3359, 0xdc60_025c], 0x5d50_4185),
    ] {
        assert_eq!(dot(VDot2F32Bf16, operands), expected, "{why}");
    }
}

#[test]
fn gfx12_dots_give_the_captured_bits() {
    let dot = |opcode, operands: [u32; 3]| {
        after(Target::GFX1201, &[op(opcode, [v(0)], [v(0), v(1), v(2)])], &operands)
    };
    for (opcode, operands, expected) in [
        (VDot2F32F16, [0x058e_f3f3, 0x2b24_1c4a, 0xb8ee_d486], 0xc288_6106),
        (VDot2F32F16, [1, 0x3c00_8001, 0], 0xa780_0000),
        (VDot2F32Bf16, [0xc395_629b, 0xd963_3359, 0xdc60_025c], 0x5d50_4184),
        (VDot2F32Bf16, [0x2061_bc39, 0x96b4_0093, 0x0056_dd77], 0x0055_3463),
    ] {
        assert_eq!(dot(opcode, operands), expected, "{operands:x?}");
    }
    assert_eq!(dot(VDot2F16F16, [0x3e00_6400, 0x3c00_3c00, 0x8001]) & 0xffff, 0x6401);
}

#[test]
fn a_narrow_sum_is_rounded_to_f16_but_truncated_to_bf16() {
    assert_eq!(dot(VDot2F16F16, [0x3e00_6400, 0x3c00_3c00, 0x8001]) & 0xffff, 0x6402);
    assert_eq!(dot(VDot2Bf16Bf16, [0xbfb8, 0xc04b, 0]) & 0xffff, 0x4091);
}

#[test]
fn gfx11_dots_ignore_clamp_and_take_neg_hi_for_a_magnitude() {
    let dot = op(VDot2F32F16, [v(0)], [v(0), v(0), v(1)]);
    let clamped = [with(dot, |mods| mods.clamp = true)];
    let operands = [0x3c00_3c00, 3f32.to_bits()];
    assert_eq!(after(Target::GFX942, &clamped, &operands), 1f32.to_bits());
    assert_eq!(after(Target::GFX1100, &clamped, &operands), 5f32.to_bits());
    let magnitude = [with(dot, |mods| mods.abs = 4)];
    assert_eq!(
        after(Target::GFX1100, &magnitude, &[0x3c00_3c00, (-3f32).to_bits()]),
        5f32.to_bits()
    );
}

#[test]
fn wmma_chains_dot_products_in_every_lane_whatever_exec_is() {
    let factors = |first: u32| {
        (0..8).map(move |step| first + 0x8123_0457u32.wrapping_mul(step) % 0x8400_0400)
    };
    let [a, b] =
        [0x3800_b400, 0x3400_3c00].map(|first| factors(first).map(|bits| bits & 0xbfff_bfff));
    let chained = a.clone().zip(b.clone()).fold(0, |sum, (a, b)| dot(VDot2F32F16, [a, b, sum]));
    let vgprs: Vec<_> = [0; 8].into_iter().chain(a).chain(b).map(|bits| [bits; 64]).collect();
    let wmma = op(VWmmaF32_16x16x16F16, [v(0)], [v(8), v(16), v(0)]);
    let body = [op(SMovB32, [EXEC], [int(0)]), wmma, op(SMovB32, [EXEC], [int(-1)])];
    assert_ne!(chained, 0);
    assert_eq!(lanes_after(Target::GFX1100, &body, &vgprs)[..32], [chained; 32]);
}

/// The sum of an MFMA in which every row of A is `a`, and every column of B is `b`.
fn mfma<const K: usize>(opcode: Opcode, a: [u16; K], b: [u16; K], c: u32) -> u32 {
    let register = |line: [u16; K], dword: usize| {
        each(|lane| {
            let k = lane as usize / (256 / K) * 4 + 2 * dword;
            u32::from(line[k]) | u32::from(line[k + 1]) << 16
        })
    };
    let factors = [register(a, 0), register(a, 1), register(b, 0), register(b, 1)];
    let vgprs = [&[[c; 64]; 16][..], &factors].concat();
    lanes_after(Target::GFX942, &[op(opcode, [v(0)], [v(16), v(18), v(0)])], &vgprs)[0]
}

#[test]
fn mfma_gives_the_captured_bits() {
    let a = [0xe400, 0x4200, 0xe400, 0x3a00];
    let b = [0xe400, 0x3c01, 0x6400, 0x3c01];
    assert_eq!(
        mfma(VMfmaF32_32x32x4_2bF16, a, b, 0xbf80_2000),
        0x402c_0000,
        "not the exact 0x40302c00"
    );

    let a = [0xce10, 0x3587, 0xa5cc, 0x2294, 0x5cc4, 0x2562, 0x5bbc, 0xd42f];
    let b = [0xcf8a, 0xb92b, 0x4af0, 0xd724, 0x4165, 0xa8e4, 0xc567, 0xd122];
    assert_eq!(mfma(VMfmaF32_32x32x8Bf16, a, b, 0xc1c2_8f9f), 0x65dc_d64f);

    let a = [
        0x4480, 0xbf80, 0xba80, 0xc480, 0xba80, 0x3f00, 0xbf40, 0x8000, 0xbf00, 0x3f40, 0xbf80,
        0xbf40, 0xba80, 0x3a80, 0xc480, 0xc480,
    ];
    let b = [
        0x4040, 0x3f00, 0x4480, 0x4480, 0xc480, 0x4480, 0xbf80, 0xbf00, 0x0000, 0xbf40, 0x3f80,
        0xc040, 0x3a80, 0x3f80, 0x3a80, 0x3f00,
    ];
    assert_eq!(mfma(VMfmaF32_16x16x16Bf16, a, b, 0xbf80_2000), 0xc97f_4012, "two steps");
}

#[test]
fn mfma_overflows_a_product_by_itself_and_has_one_nan() {
    let sum = |a, b, c| mfma(VMfmaF32_4x4x4_16bBf16, [a, 0, 0, 0], [b, 0, 0, 0], c);
    assert_eq!(sum(0x7f00, 0x4000, 0xff00_0000), 0x7f80_0000);
    assert_eq!(sum(0x3f80, 0x3f80, 0x7fc1_2345), 0xffc0_0000);
}
