//! WMMA and MFMA: `D = A * B + C`, with the matrices spread over the lanes of a wave.
//!
//! Both ignore EXEC. [`products`](crate::float::products) has the sums of 16-bit floats. Those of
//! other floats are kept in `f64` and rounded once, as nothing is known of their rounding.

use halfwave_machine_code::Element;

use super::datapath::Origin;
use crate::float::byte::ByteFormat;
use crate::float::products::{Pair, mfma, wmma};
use crate::float::{Bf16, F16, Float};
use crate::wave::{VectorRegister, Wave};

/// The fraction bits of an f32 that xf32 drops.
const XF32_DROPPED: u64 = (1 << 13) - 1;

/// The element in the low bits of `bits`. Only an integer can be `unsigned`.
fn value(element: Element, unsigned: bool, bits: u64) -> f64 {
    let unused = 64 - element.bits();
    match element {
        Element::I4 | Element::I8 if unsigned => (bits << unused >> unused) as f64,
        Element::I4 | Element::I8 | Element::I32 => (bits.cast_signed() << unused >> unused) as f64,
        Element::Fp8 => ByteFormat::FP8.widen(bits as u8).into(),
        Element::Bf8 => ByteFormat::BF8.widen(bits as u8).into(),
        Element::F16 => F16::with_bits(bits).widen(),
        Element::Bf16 => Bf16::with_bits(bits).widen(),
        Element::Xf32 if !f32::with_bits(bits).nan() => {
            f32::with_bits(bits & !XF32_DROPPED).widen()
        }
        Element::Xf32 | Element::F32 => f32::with_bits(bits).widen(),
        Element::F64 => f64::with_bits(bits),
    }
}

/// A or B.
#[derive(Clone, Copy)]
pub(crate) struct Factor {
    pub register: VectorRegister,
    pub element: Element,
    pub unsigned: bool,
}

/// For each element that a lane holds of a sparse A, its place among four columns.
#[derive(Clone, Copy)]
pub(crate) struct Indices {
    pub register: VectorRegister,
    /// Which of the sets that fill the register is used.
    pub set: usize,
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
    pub factors: [Factor; 2],
    pub indices: Option<Indices>,
    pub addend: Origin,
    pub result: (VectorRegister, Element),
    /// Which of A, B and C are negated. Only f64 can be.
    pub negated: [bool; 3],
    pub saturate: bool,
}

/// The bits from `bit` on in a lane's registers, for at least one element.
fn element(
    wave: &Wave,
    (register, entry): (VectorRegister, Element),
    lane: usize,
    bit: usize,
) -> u64 {
    let dword = |index| u64::from(wave.lanes(register.plus(bit / 32 + index))[lane]);
    if entry == Element::F64 { dword(0) | dword(1) << 32 } else { dword(0) >> (bit % 32) }
}

impl Matrix {
    /// What `read` makes of the lane, and the position in it, of each element of a factor. A line
    /// is a row of A or a column of B. Line `n` starts in lane `n`, and its `length` elements
    /// continue in each `lines`-th lane after that.
    fn gather<T>(
        wave: &Wave,
        lines: usize,
        length: usize,
        read: impl Fn(usize, usize) -> T,
    ) -> Vec<T> {
        let per_lane = length * lines / wave.size();
        let at = |line, k: usize| read(line + k / per_lane * lines, k % per_lane);
        (0..lines * length).map(|index| at(index / length, index % length)).collect()
    }

    fn read(&self, wave: &Wave, factor: usize, lane: usize, position: usize) -> f64 {
        let Factor { register, element: entry, unsigned } = self.factors[factor];
        let bits = element(wave, (register, entry), lane, position * entry.bits() as usize);
        let value = value(entry, unsigned, bits);
        if self.negated[factor] { -value } else { value }
    }

    /// The column of each of the `length` elements that a row of A holds.
    fn columns(&self, wave: &Wave, lines: usize, length: usize) -> Vec<usize> {
        let Some(Indices { register, set }) = self.indices else {
            return (0..lines * length).map(|index| index % length).collect();
        };
        let start = set * 2 * (length * lines / wave.size()) % 32;
        let places = Self::gather(wave, lines, length, |lane, position| {
            wave.lanes(register)[lane] as usize >> (start + 2 * position) & 3
        });
        places.iter().enumerate().map(|(index, place)| index % length / 2 * 4 + place).collect()
    }

    /// The lines of A and B whose product is element `item` of D in `lane`.
    fn lines_of(&self, lane: usize, item: usize) -> (usize, usize) {
        let Layout::Mfma { cbsz, abid, .. } = self.layout else {
            return ((lane & 16) + 2 * item + lane / 16, lane);
        };
        // A lane holds `run` adjacent rows; the next ones are `size` lanes further on, and after
        // the last lane they continue in the next registers. One block follows another.
        let run = if self.result.1 == Element::F64 { 1 } else { 4 };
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
        use Element::{Bf16 as B, F16 as H, F32 as S};
        let (entry, single) = (self.result.1, f32::with_bits(addend));
        match (self.layout, self.factors[0].element, entry) {
            (Layout::Wmma { .. }, H, S) => wmma::<F16, f32>(pairs, single).bits(),
            (Layout::Wmma { .. }, B, S) => wmma::<Bf16, f32>(pairs, single).bits(),
            (_, _, H) => wmma::<F16, _>(pairs, F16::with_bits(addend)).bits(),
            (_, _, B) => wmma::<Bf16, _>(pairs, Bf16::with_bits(addend)).bits(),
            (_, H, _) => mfma::<F16>(pairs, single).bits(),
            (_, B, _) => mfma::<Bf16>(pairs, single).bits(),
            _ => {
                let start = value(entry, false, addend);
                let start = if self.negated[2] { -start } else { start };
                let sum = pairs.iter().fold(start, |sum, &[a, b]| a.mul_add(b, sum));
                match entry {
                    S => f32::nearest(sum).bits(),
                    Element::F64 => sum.bits(),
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
        let length = if self.indices.is_some() { self.depth / 2 } else { self.depth };
        let a =
            Self::gather(wave, lines, length, |lane, position| self.read(wave, 0, lane, position));
        let columns = self.columns(wave, lines, length);
        let b = Self::gather(wave, lines, self.depth, |lane, position| {
            let lane = match pattern {
                0 => lane,
                1 | 2 => lane % 32 + 32 * usize::from(pattern - 1),
                3 => (lane + 16) % 64,
                _ => lane % 16 + 16 * usize::from(pattern - 4),
            };
            self.read(wave, 1, lane, position)
        });

        let dwords = entry.bits().div_ceil(32) as usize;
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
                let held = a[row * length..][..length].iter().zip(&columns[row * length..]);
                pairs.clear();
                pairs.extend(held.map(|(&a, k)| [a, b[column * self.depth + k]]));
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
