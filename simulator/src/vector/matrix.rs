//! WMMA and MFMA: `D = A * B + C`, with the matrices spread over the lanes of a wave.
//!
//! Both ignore EXEC. [`products`](crate::float::products) has the sums of 16-bit floats. Those of
//! f32 are kept in `f64` and rounded once, as nothing is known of their rounding.

use super::datapath::Origin;
use crate::float::products::{Pair, mfma, wmma};
use crate::float::{Bf16, F16, Float};
use crate::wave::{VectorRegister, Wave};

/// The type of a matrix element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Entry {
    F16,
    Bf16,
    F32,
    F64,
    U8,
    I8,
    I32,
}

impl Entry {
    fn bits(self) -> usize {
        match self {
            Self::F16 | Self::Bf16 => 16,
            Self::U8 | Self::I8 => 8,
            Self::F32 | Self::I32 => 32,
            Self::F64 => 64,
        }
    }

    fn value(self, bits: u64) -> f64 {
        match self {
            Self::F16 => F16::with_bits(bits).widen(),
            Self::Bf16 => Bf16::with_bits(bits).widen(),
            Self::F32 => f32::with_bits(bits).widen(),
            Self::F64 => f64::with_bits(bits),
            Self::U8 => (bits as u8).into(),
            Self::I8 => (bits as i8).into(),
            Self::I32 => (bits as i32).into(),
        }
    }
}

/// How the matrices lie in the registers.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Layout {
    /// Each half of the wave holds all of A and B, and computes every other row of D. A 16-bit
    /// element of C and D takes one half of a register.
    Wmma { high_half: bool },
    /// `blocks` independent products. The rest are the instruction's broadcast controls.
    Mfma { blocks: usize, cbsz: u8, abid: u8, blgp: u8 },
}

pub(crate) struct Matrix {
    pub layout: Layout,
    /// The rows and the columns of D.
    pub size: usize,
    /// The columns of A.
    pub depth: usize,
    pub factors: [(VectorRegister, Entry); 2],
    pub addend: Origin,
    pub result: (VectorRegister, Entry),
    pub saturate: bool,
}

/// The bits from `bit` on in a lane's registers, for at least one element.
fn element(
    wave: &Wave,
    (register, entry): (VectorRegister, Entry),
    lane: usize,
    bit: usize,
) -> u64 {
    let dword = |index| u64::from(wave.lanes(register.plus(bit / 32 + index))[lane]);
    if entry == Entry::F64 { dword(0) | dword(1) << 32 } else { dword(0) >> (bit % 32) }
}

impl Matrix {
    /// Every line of a factor: a row of A or a column of B. Line `n` starts in lane `n`, and its
    /// elements continue in each `lines`-th lane after that.
    fn lines(
        &self,
        wave: &Wave,
        factor: usize,
        lines: usize,
        lane_of: impl Fn(usize) -> usize,
    ) -> Vec<f64> {
        let per_lane = self.depth * lines / wave.size();
        let entry = self.factors[factor].1;
        let at = |line, k: usize| {
            let lane = lane_of(line + k / per_lane * lines);
            entry.value(element(wave, self.factors[factor], lane, k % per_lane * entry.bits()))
        };
        (0..lines * self.depth).map(|index| at(index / self.depth, index % self.depth)).collect()
    }

    /// The lines of A and B whose product is element `item` of D in `lane`.
    fn lines_of(&self, lane: usize, item: usize) -> (usize, usize) {
        let Layout::Mfma { cbsz, abid, .. } = self.layout else {
            return ((lane & 16) + 2 * item + lane / 16, lane);
        };
        // A lane holds `run` adjacent rows; the next ones are `size` lanes further on, and after
        // the last lane they continue in the next registers. One block follows another.
        let run = if self.result.1 == Entry::F64 { 1 } else { 4 };
        let line = item % run + run * (lane / self.size + 64 / self.size * (item / run));
        let (block, row) = match (run, self.size) {
            (1, 4) => (lane / 4 % 4, lane / 16),
            _ => (line / self.size, line % self.size),
        };
        let shared = block >> cbsz << cbsz | usize::from(abid) & ((1 << cbsz) - 1);
        (shared * self.size + row, block * self.size + lane % self.size)
    }

    /// The bits of one element of D, from those of C.
    fn sum(&self, pairs: &[Pair], addend: u64) -> u64 {
        use Entry::{Bf16 as B, F16 as H, F32 as S};
        let (entry, single) = (self.result.1, f32::with_bits(addend));
        match (self.layout, self.factors[0].1, entry) {
            (Layout::Wmma { .. }, H, S) => wmma::<F16, f32>(pairs, single).bits(),
            (Layout::Wmma { .. }, B, S) => wmma::<Bf16, f32>(pairs, single).bits(),
            (_, _, H) => wmma::<F16, _>(pairs, F16::with_bits(addend)).bits(),
            (_, _, B) => wmma::<Bf16, _>(pairs, Bf16::with_bits(addend)).bits(),
            (_, H, _) => mfma::<F16>(pairs, single).bits(),
            (_, B, _) => mfma::<Bf16>(pairs, single).bits(),
            _ => {
                let sum = pairs.iter().fold(entry.value(addend), |sum, &[a, b]| a.mul_add(b, sum));
                match entry {
                    S => f32::nearest(sum).bits(),
                    Entry::F64 => sum.bits(),
                    _ if self.saturate => (sum as i32).cast_unsigned().into(),
                    _ => (sum as i64 as u32).into(),
                }
            }
        }
    }

    pub fn execute(&self, wave: &mut Wave) {
        let (register, entry) = self.result;
        let (lines, items, shift, pattern) = match self.layout {
            Layout::Wmma { high_half } => {
                (32, 8, if high_half && entry.bits() == 16 { 16 } else { 0 }, 0)
            }
            Layout::Mfma { blocks, blgp, .. } => {
                (blocks * self.size, blocks * self.size * self.size / 64, 0, blgp)
            }
        };
        let a = self.lines(wave, 0, lines, |lane| lane);
        let b = self.lines(wave, 1, lines, |lane| match pattern {
            0 => lane,
            1 | 2 => lane % 32 + 32 * usize::from(pattern - 1),
            3 => (lane + 16) % 64,
            _ => lane % 16 + 16 * usize::from(pattern - 4),
        });

        let dwords = entry.bits().div_ceil(32);
        let places =
            |lanes| (0..items).flat_map(move |item| (0..lanes).map(move |lane| (item, lane)));
        let mut pairs = Vec::with_capacity(self.depth);
        let sums: Vec<_> = places(wave.size())
            .map(|(item, lane)| {
                let addend = match self.addend {
                    Origin::Vector(addend) => {
                        element(wave, (addend, entry), lane, 32 * dwords * item + shift)
                    }
                    Origin::Uniform(constant) => wave.uniform(constant),
                };
                let (row, column) = self.lines_of(lane, item);
                let factors =
                    a[row * self.depth..][..self.depth].iter().zip(&b[column * self.depth..]);
                pairs.clear();
                pairs.extend(factors.map(|(&a, &b)| [a, b]));
                self.sum(&pairs, addend)
            })
            .collect();

        let kept = if entry.bits() == 16 { !(0xffff << shift) } else { 0 };
        for ((item, lane), sum) in places(wave.size()).zip(sums) {
            let bits = sum << shift;
            for dword in 0..dwords {
                let old = &mut wave.lanes_mut(register.plus(dwords * item + dword))[lane];
                *old = *old & kept | (bits >> (32 * dword)) as u32;
            }
        }
    }
}
