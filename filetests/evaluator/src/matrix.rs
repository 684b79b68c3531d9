//! Dot products, WMMA and MFMA. AMD fixes neither their order of summation nor their inner
//! rounding, so a result is defined only if every order gives the same. gfx11 loses a unit on each
//! term whose sign differs from the addend's, so what it may compute needs terms of one sign too.

use crate::element::{Element, ones};
use crate::format::{Float, Format};
use crate::plan::Step;
use crate::stop::{Result, Stop};
use crate::vector::Lanes;
use crate::wave::Wave;
use halfwave_gpu_ir::Intrinsic;

/// Whether terms of both signs add up exactly.
#[derive(Clone, Copy, PartialEq, Eq)]
enum MixedSigns {
    Exact,
    Inexact,
}

/// `addend` plus the products of the pairs.
fn accumulate(
    mixed_signs: MixedSigns,
    addend: Element,
    to: Format,
    pairs: impl Iterator<Item = [Element; 2]>,
    from: Format,
) -> Element {
    let start = to.float(addend.bits);
    let mut open = addend.open != 0 || start.is_denormal();
    let mut terms = vec![start.value()];
    for pair in pairs {
        let [a, b] = pair.map(|element| from.float(element.bits));
        open |= pair[0].open | pair[1].open != 0 || a.is_denormal() || b.is_denormal();
        terms.push(a.value() * b.value());
    }
    // Every partial sum is exact if the magnitudes add up within the bits above the finest term.
    let finest =
        |term: Float| term.last_place() + i64::from((term.bits | 1 << 52).trailing_zeros());
    let nonzero = terms.iter().filter(|&&term| term != 0.0);
    let unit = nonzero.map(|&term| finest(Format::F64.round(term))).min().unwrap_or(0);
    let total = to.round(terms.iter().map(|term| term.abs()).sum());
    open |= !total.value().is_finite()
        || total.binade() - unit > i64::from(to.fraction_bits()) + 1
        || unit < (1 - to.bias()).into();
    // Zeros count, and a partial sum of zero is positive.
    let has_one_sign = terms.iter().all(|term| term.is_sign_negative() == (terms[0] < 0.0));
    open |= mixed_signs == MixedSigns::Inexact && !has_one_sign;
    let sum: f64 = terms.iter().sum();
    let zero_sign = if sum == 0.0 { to.sign() } else { 0 };
    to.result(sum, &[]).opened(if open { ones(to.width()) } else { zero_sign })
}

fn formats(step: &Step) -> (Format, Format) {
    let of =
        |index: usize| Format::of(step.operands[index].ty).expect("the verifier checks signatures");
    (of(0), of(2))
}

/// The result of `gpu_dot2_f16` or `gpu_dot2_bf16`.
pub(crate) fn dot2(step: &Step, values: &[Element]) -> Element {
    let lane = |index: usize, lane| values[step.operands[index].lane(lane)];
    let (from, to) = formats(step);
    let pairs = (0..2).map(|k| [lane(0, k), lane(1, k)]);
    let sum = accumulate(MixedSigns::Inexact, lane(2, 0), to, pairs, from);
    if lane(3, 0).bits == 0 {
        return sum;
    }
    let value = to.float(sum.bits).value();
    Element::known(to.round(if value > 0.0 { value.min(1.0) } else { 0.0 }).bits).opened(sum.open)
}

/// One lane's part of the result of a WMMA or an MFMA.
pub(crate) fn multiply(intrinsic: Intrinsic, wave: &Wave, lane: usize) -> Result<Lanes> {
    use Intrinsic as I;
    let lanes: Option<Vec<_>> = wave.lanes.iter().map(|operands| operands.as_deref()).collect();
    let lanes = lanes.ok_or_else(|| Stop::undefined("a matrix operation with inactive lanes"))?;
    let product = Product { lanes: &lanes, lane, formats: formats(wave.step) };
    match (intrinsic, lanes.len()) {
        (I::WmmaF32F16 | I::WmmaF32Bf16 | I::WmmaF16F16 | I::WmmaBf16Bf16, 32) => {
            Ok(product.wmma())
        }
        (I::Mfma4x4x4F16 | I::Mfma4x4x4Bf16, 64) => Ok(product.mfma(4, 4)),
        (I::Mfma16x16x4F16 | I::Mfma16x16x4Bf16, 64) => Ok(product.mfma(16, 4)),
        (I::Mfma32x32x4F16 | I::Mfma32x32x4Bf16, 64) => Ok(product.mfma(32, 4)),
        (I::Mfma16x16x16F16 | I::Mfma16x16x16Bf16, 64) => Ok(product.mfma(16, 16)),
        (I::Mfma32x32x8F16 | I::Mfma32x32x8Bf16, 64) => Ok(product.mfma(32, 8)),
        (_, size) => Err(Stop::unsupported(format!("an intrinsic that a wave of {size} lacks"))),
    }
}

struct Product<'a> {
    lanes: &'a [&'a [Lanes]],
    lane: usize,
    formats: (Format, Format),
}

impl Product<'_> {
    /// Lane `l` holds row `l % 16` of A and that column of B, and every second row of the result.
    fn wmma(&self) -> Lanes {
        let (from, to) = self.formats;
        let own = self.lanes[self.lane];
        let stride = own[2].len() / 8;
        let half = own.get(3).map_or(0, |high| high[0].bits as usize);
        let element = |(index, &addend): (usize, &Element)| {
            if index % stride != half {
                return Element::undefined(to.width());
            }
            let row = 2 * (index / stride) + self.lane / 16;
            let repeated = |lane: usize, matrix: usize, k: usize| {
                self.lanes[lane][matrix][k].or(self.lanes[lane ^ 16][matrix][k])
            };
            let pairs = (0..16).map(|k| [repeated(row, 0, k), repeated(self.lane, 1, k)]);
            accumulate(MixedSigns::Inexact, addend, to, pairs, from)
        };
        own[2].iter().enumerate().map(element).collect()
    }

    /// Blocks of `size` by `size` results, each the sum of `depth` products.
    fn mfma(&self, size: usize, depth: usize) -> Lanes {
        let (from, to) = self.formats;
        let own = self.lanes[self.lane];
        let [cbsz, abid, blgp] = [3, 4, 5].map(|index| own[index][0].bits as usize);
        let blocks = 64 / size / (depth / 4);
        let (column, group) = (self.lane % size, self.lane / size);
        let element = |(index, &addend): (usize, &Element)| {
            let (block, row) = match size {
                4 => (group, index),
                16 => (index / 4, 4 * group + index % 4),
                _ => (index / 16, 8 * (index / 4 % 4) + 4 * group + index % 4),
            };
            let broadcast = (block >> cbsz << cbsz) + abid % (1 << cbsz);
            let pair = |k: usize| {
                let holder =
                    |block: usize, line: usize| line + size * (block % blocks + blocks * (k / 4));
                let b_lane = match (holder(block, column), blgp) {
                    (lane, 0) => lane,
                    (lane, 1 | 2) => lane % 32 + 32 * (blgp - 1),
                    (lane, 3) => (lane + 16) % 64,
                    (lane, _) => lane % 16 + 16 * (blgp - 4),
                };
                [self.lanes[holder(broadcast, row)][0][k % 4], self.lanes[b_lane][1][k % 4]]
            };
            accumulate(MixedSigns::Exact, addend, to, (0..depth).map(pair), from)
        };
        own[2].iter().enumerate().map(element).collect()
    }
}
