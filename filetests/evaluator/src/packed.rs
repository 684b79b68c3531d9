//! The intrinsics that take a word apart into nibbles, bytes or halves, or put one together.

use crate::element::{Element, derived, ones, signed};
use crate::format::Format;
use crate::plan::Step;
use crate::vector::Lanes;
use halfwave_gpu_ir::Intrinsic;

/// Field `index` of those of `width` bits.
fn field(bits: u128, width: u32, index: u32, is_signed: bool) -> i128 {
    let field = bits >> (index * width) & ones(width);
    if is_signed { signed(field, width) } else { field as i128 }
}

/// The fields of `width` bits side by side, the first lowest.
fn joined(width: u32, fields: impl IntoIterator<Item = i128>) -> i128 {
    let placed = fields
        .into_iter()
        .zip(0..)
        .map(|(field, index)| (field as u128 & ones(width)) << (index * width));
    placed.sum::<u128>() as i128
}

/// The sum of the absolute differences of the fields of two words.
fn distance(a: u128, b: u128, width: u32, is_masked: bool) -> i128 {
    let pairs = (0..32 / width).map(|index| [a, b].map(|word| field(word, width, index, false)));
    pairs.filter(|&[_, b]| !is_masked || b != 0).map(|[a, b]| (a - b).abs()).sum()
}

/// The result of `intrinsic`, if it is one of these.
pub(crate) fn apply(intrinsic: Intrinsic, step: &Step, values: &[Element]) -> Option<Lanes> {
    let operands: Lanes =
        step.operands.iter().flat_map(|place| &values[place.range()]).copied().collect();
    let mut words = [0; 6];
    for (word, place) in words.iter_mut().zip(&step.operands) {
        let lanes = values[place.range()].iter().map(|lane| lane.bits as i128);
        *word =
            joined(place.ty.lane_bits(), lanes.take(128 / place.ty.lane_bits() as usize)) as u128;
    }
    let bits = dot(intrinsic, words).or_else(|| other(intrinsic, words))? as u128;
    let ty = step.results[0].ty;
    let lane = |index| derived(&operands, bits >> (index * ty.lane_bits()), ty.lane_bits());
    Some((0..ty.lane_count()).map(lane).collect())
}

fn dot(intrinsic: Intrinsic, [a, b, c, d, e, f]: [u128; 6]) -> Option<i128> {
    use Intrinsic::*;
    let width = match intrinsic {
        Dot2Signed | Dot2Unsigned => 16,
        Dot4Signed | Dot4Unsigned | Dot4Mixed => 8,
        Dot8Signed | Dot8Unsigned | Dot8Mixed => 4,
        _ => return None,
    };
    let ([a_signed, b_signed, c_signed], clamp) = match intrinsic {
        Dot4Mixed | Dot8Mixed => ([d != 0, e != 0, true], f),
        _ => ([matches!(intrinsic, Dot2Signed | Dot4Signed | Dot8Signed); 3], d),
    };
    let product = |index| field(a, width, index, a_signed) * field(b, width, index, b_signed);
    let sum = field(c, 32, 0, c_signed) + (0..32 / width).map(product).sum::<i128>();
    Some(match (clamp, c_signed) {
        (0, _) => sum,
        (_, true) => sum.clamp(i32::MIN.into(), i32::MAX.into()),
        (_, false) => sum.min(u32::MAX.into()),
    })
}

fn other(intrinsic: Intrinsic, [a, b, c, d, ..]: [u128; 6]) -> Option<i128> {
    use Intrinsic::*;
    let sliding = |width, is_masked| {
        let sum =
            |index| distance(a >> (8 * index), b, 8, is_masked) + field(c, width, index, false);
        joined(width, (0..4).map(sum))
    };
    // Rust's conversion gives 0 for NaN.
    let rounded = |float, least: f64, most: f64, scale: f64| {
        (Format::F32.float(float).value().clamp(least, most) * scale).round_ties_even() as i128
    };
    Some(match intrinsic {
        Sad | SadMasked => distance(a, b, 8, intrinsic == SadMasked) + c as i128,
        SadHigh => (distance(a, b, 8, false) << 16) + c as i128,
        SadHalves => distance(a, b, 16, false) + c as i128,
        QuadSad | QuadSadMasked => sliding(16, intrinsic == QuadSadMasked),
        QuadSadMaskedWords => sliding(32, true),
        Lerp => {
            let bytes = (0..4).map(|index| [a, b, c].map(|word| field(word, 8, index, false)));
            joined(8, bytes.map(|[a, b, c]| (a + b + c % 2) / 2))
        }
        ShiftPackSigned => {
            joined(8, [a, b].map(|it| (signed(it, 32) >> (c % 32)).clamp(-128, 127)))
        }
        ShiftPackUnsigned => joined(8, [a, b].map(|it| (signed(it, 32) >> (c % 32)).clamp(0, 255))),
        TruthTable => {
            let row =
                |bit: u32| [a, b, c].iter().fold(0u128, |row, word| 2 * row + (word >> bit & 1));
            joined(1, (0..32).map(|bit| (d >> row(bit)) as i128))
        }
        NextRandom => (a << 1 ^ ((a >> 31) * 197)) as i128,
        AlignByte => ((a << 32 | b) >> (c % 4 * 8)) as i128,
        Smulhi24 | Umulhi24 => {
            let [a, b] = [a, b].map(|word| field(word, 24, 0, intrinsic == Smulhi24));
            (a * b) >> 32
        }
        LeadingSignBits => (1..32).find(|count| a >> (31 - count) & 1 != a >> 31).unwrap_or(-1),
        PackSigned => joined(16, [a, b].map(|word| signed(word, 32).clamp(-0x8000, 0x7fff))),
        PackUnsigned => joined(16, [a, b].map(|word| word.min(0xffff) as i128)),
        PackSnorm => joined(16, [a, b].map(|float| rounded(float, -1.0, 1.0, 32767.0))),
        PackUnorm => joined(16, [a, b].map(|float| rounded(float, 0.0, 1.0, 65535.0))),
        PackByte => {
            let byte = |index| match index == b as u32 % 4 {
                true => rounded(a, 0.0, 255.0, 1.0),
                false => field(c, 8, index, false),
            };
            joined(8, (0..4).map(byte))
        }
        Sixteenths => Format::F32.round(signed(a, 4) as f64 / 16.0).bits as i128,
        _ => return None,
    })
}
