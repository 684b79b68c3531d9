//! Instructions that cross lanes.

use halfwave_machine_code::Dpp;

use crate::support::*;

const OLD: u32 = 1000;

fn ids() -> Lanes {
    each(|lane| lane)
}

fn dpp_move(control: u16, change: impl FnOnce(&mut Dpp)) -> Inst {
    let mut dpp = Dpp { control, row_mask: 15, bank_mask: 15, ..Dpp::default() };
    change(&mut dpp);
    with(op(VMovB32, [v(0)], [v(1)]).with_form(Form::Dpp), |mods| mods.extra = Extra::Dpp(dpp))
}

fn shuffle(target: Target, inst: Inst, exec: u64) -> Lanes {
    let vgprs = &[[OLD; 64], ids(), each(|lane| 4 * (lane + 1))];
    call(target, &[inst], Call { exec, vgprs, ..Call::new("f") }).unwrap().vgprs[0]
}

#[test]
fn dpp_keeps_or_zeroes_a_lane_without_a_source() {
    let shifted = |edge| each(move |lane| if lane % 16 == 0 { edge } else { lane - 1 });
    assert_eq!(shuffle(Target::GFX900, dpp_move(0x111, |_| ()), !0), shifted(OLD));
    assert_eq!(
        shuffle(Target::GFX900, dpp_move(0x111, |dpp| dpp.bound_ctrl = true), !0),
        shifted(0)
    );
    let broadcast = shuffle(
        Target::GFX900,
        dpp_move(0x142, |dpp| (dpp.row_mask, dpp.bank_mask) = (0xa, 7)),
        !0,
    );
    assert_eq!(
        broadcast,
        each(|lane| if lane & 16 != 0 && lane % 16 < 12 { lane / 16 * 16 - 1 } else { OLD })
    );
}

#[test]
fn dpp_reads_an_inactive_lane_only_if_asked() {
    assert_eq!(shuffle(Target::GFX1100, dpp_move(0x161, |_| ()), 1)[..2], [OLD, OLD]);
    assert_eq!(
        shuffle(Target::GFX1100, dpp_move(0x161, |dpp| dpp.fetch_inactive = true), 1)[..2],
        [1, OLD]
    );
}

#[test]
fn dpp_reads_the_whole_wave_before_writing() {
    let rotate = Inst { srcs: [v(0), NONE, NONE, NONE], ..dpp_move(0x13c, |_| ()) };
    assert_eq!(lanes_after(Target::GFX900, &[rotate], &[ids()]), each(|lane| (lane + 63) % 64));
}

#[test]
fn the_crossbar_gives_zero_for_an_inactive_lane() {
    let gather = shuffle(Target::GFX900, op(DsBpermuteB32, [v(0)], [v(2), v(1)]), 0b111 | 1 << 63);
    assert_eq!([gather[0], gather[1], gather[2], gather[3], gather[63]], [1, 2, 0, OLD, 0]);
    let scatter = shuffle(Target::GFX900, op(DsPermuteB32, [v(0)], [v(2), v(1)]), !0);
    assert_eq!(scatter, each(|lane| (lane + 63) % 64));
}

#[test]
fn swizzle_patterns() {
    let swizzle =
        |pattern| shuffle(Target::HAWAII, op(DsSwizzleB32, [v(0)], [v(1)]).with_imm(pattern), !0);
    assert_eq!(swizzle(0x401f), each(|lane| lane ^ 16));
    assert_eq!(swizzle(0x801b), each(|lane| lane ^ 3));
    assert_eq!(swizzle(5 << 5), each(|lane| lane & 32 | 5));
}

#[test]
fn permlanex_reads_the_other_row() {
    let permute = op(VPermlanex16B32, [v(0)], [v(1), Literal(0x7654_3210), int(0), v(0)]);
    assert_eq!(
        shuffle(Target::GFX1100, permute, !0)[..32],
        each(|lane| !lane & 16 | if lane & 8 == 0 { lane & 7 } else { 0 })[..32]
    );
}

#[test]
fn lane_reads_ignore_an_empty_exec() {
    let body = [op(VReadfirstlaneB32, [s(4)], [v(0)]), op(VReadlaneB32, [s(5)], [v(0), int(37)])];
    let read = |target, exec| {
        call(target, &body, Call { exec, vgprs: &[each(|lane| lane + 100)], ..Call::new("f") })
            .unwrap()
            .sgprs[4..6]
            .to_vec()
    };
    assert_eq!(read(Target::GFX900, 0), [100, 137]);
    assert_eq!(read(Target::GFX1100, 0b1100), [102, 105]);
}

#[test]
fn mfma_multiplies_each_block_apart() {
    // With depth 1, row i of A and column j of B are single numbers, so D is their outer product.
    let vgprs = [
        vec![[0; 64]; 16],
        vec![each(|lane| (lane as f32).to_bits()), each(|lane| (lane as f32 + 100.0).to_bits())],
    ]
    .concat();
    let run = |opcode| {
        call(
            Target::GFX942,
            &[op(opcode, [v(0)], [v(16), v(17), int(0)])],
            Call { vgprs: &vgprs, ..Call::new("f") },
        )
        .unwrap()
        .vgprs
    };
    let product = |a: u32, b: u32| (a as f32 * (b as f32 + 100.0)).to_bits();
    let (small, large) = (run(VMfmaF32_4x4x1_16bF32), run(VMfmaF32_16x16x1_4bF32));
    for item in 0..4 {
        assert_eq!(small[item as usize], each(|lane| product(lane / 4 * 4 + item, lane)));
    }
    for item in 0..16 {
        let (block, row) = (item / 4, item % 4);
        assert_eq!(
            large[item as usize],
            each(|lane| product(16 * block + lane / 16 * 4 + row, 16 * block + lane % 16))
        );
    }
}

#[test]
fn wmma_with_16_bit_results_uses_one_half() {
    // A is all ones, and B is 2 in row 0 of column 3; so D is 2 in column 3.
    let mut vgprs = [vec![[0x1234; 64]; 8], vec![[0x3c00_3c00; 64]; 8], vec![[0; 64]; 8]].concat();
    vgprs[16] = each(|lane| if lane % 16 == 3 { 0x4000 } else { 0 });
    let wmma = with(op(VWmmaF16_16x16x16F16, [v(0)], [v(8), v(16), v(0)]), |mods| mods.op_sel = 4);
    let returned =
        call(Target::GFX1100, &[wmma], Call { vgprs: &vgprs, ..Call::new("f") }).unwrap();
    for result in &returned.vgprs[..8] {
        assert_eq!(
            result[..32],
            each(|lane| if lane % 16 == 3 { 0x4000_1234 } else { 0x1234 })[..32]
        );
    }
}
