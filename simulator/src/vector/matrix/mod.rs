//! WMMA and MFMA: `D = A * B + C`, with the matrices spread over the lanes of a wave.
//!
//! Both ignore EXEC. [`products`](crate::float::products) has the sums whose rounding has been
//! measured. The others are kept in `f64` and rounded once.

mod layout;

use halfwave_machine_code::{Element, Products};

pub(crate) use self::layout::{Layout, Scheme};
use super::datapath::Origin;
use crate::float::narrow::{NarrowFormat, scale_factor};
use crate::float::products::{Accumulator, Floored, Pair, flushing_mfma, mfma, wmma};
use crate::float::{Bf16, F16, Float};
use crate::wave::{VectorRegister, Wave};

/// The fraction bits of an f32 that xf32 drops.
const XF32_DROPPED: u64 = (1 << 13) - 1;

/// How many elements of a line share a scale.
const SCALED_BLOCK: usize = 32;

/// The value of an element that is no float of under 16 bits. Only an integer can be `unsigned`.
fn value(element: Element, unsigned: bool, bits: u64) -> f64 {
    let unused = 64 - element.bits();
    match element {
        Element::F16 => F16::with_bits(bits).widen(),
        Element::Bf16 => Bf16::with_bits(bits).widen(),
        Element::Xf32 if !f32::with_bits(bits).nan() => {
            f32::with_bits(bits & !XF32_DROPPED).widen()
        }
        Element::Xf32 | Element::F32 => f32::with_bits(bits).widen(),
        Element::F64 => f64::with_bits(bits),
        _ if unsigned => bits as f64,
        _ => (bits.cast_signed() << unused >> unused) as f64,
    }
}

/// A or B.
#[derive(Clone, Copy)]
pub(crate) struct Factor {
    pub register: VectorRegister,
    /// Its format, if it is a float of 16 bits or fewer.
    pub format: Option<NarrowFormat>,
    pub unsigned: bool,
    pub scales: Option<Selected>,
}

/// A part of a register.
#[derive(Clone, Copy)]
pub(crate) struct Selected {
    pub register: VectorRegister,
    pub first_bit: usize,
}

pub(crate) struct Matrix {
    pub layout: Layout,
    pub products: Products,
    pub factors: [Factor; 2],
    /// For each element that a lane holds of a sparse A, its place among four columns.
    pub indices: Option<Selected>,
    pub addend: Origin,
    pub result: VectorRegister,
    /// Which of A, B and C are negated. Only f64 can be.
    pub negated: [bool; 3],
    pub saturate: bool,
}

impl Matrix {
    /// What `read` makes of the line, the number and the place of each element of a factor.
    fn gather<T>(&self, factor: usize, read: impl Fn(usize, usize, (usize, usize)) -> T) -> Vec<T> {
        let length = self.layout.length(factor);
        let at = |line, k| read(line, k, self.layout.place(factor, line, k));
        (0..self.layout.lines() * length).map(|index| at(index / length, index % length)).collect()
    }

    fn values(&self, wave: &Wave, factor: usize) -> Vec<f64> {
        let Factor { register, format, unsigned, scales } = self.factors[factor];
        let element = self.layout.shape.inputs[factor];
        let (size, sign) = (element.bits() as usize, if self.negated[factor] { -1.0 } else { 1.0 });
        self.gather(factor, |line, k, (lane, position)| {
            let bits = wave.bits(register, lane, position * size, size);
            let scale = scales.map_or(sign, |Selected { register, first_bit }| {
                let lane = line + k / SCALED_BLOCK * self.layout.lines();
                scale_factor(wave.bits(register, lane, first_bit, 8) as u8)
            });
            match format {
                Some(format) if size < 16 => scale * f64::from(format.widen(bits as u32)),
                _ => scale * value(element, unsigned, bits),
            }
        })
    }

    /// The column of each element of A.
    fn columns(&self, wave: &Wave) -> Vec<usize> {
        self.gather(0, |_, k, (lane, position)| match self.indices {
            Some(Selected { register, first_bit }) => {
                k / 2 * 4 + wave.bits(register, lane, first_bit + 2 * position, 2) as usize
            }
            None => k,
        })
    }

    /// One element of D, for factors in `F`, if their rounding is known.
    fn measured<F: Float, Sum: Accumulator>(&self, pairs: &[Pair], addend: u64) -> Option<u64> {
        let single = f32::with_bits(addend);
        Some(match self.products {
            Products::Plain | Products::Cdna4 => return None,
            Products::Cdna2 => {
                let per_lane = pairs.len() * self.layout.lines() / self.layout.lanes;
                flushing_mfma::<F>(pairs, single, per_lane).bits()
            }
            Products::Cdna3 => mfma::<F>(pairs, single).bits(),
            Products::Rdna3 => wmma::<F, Sum>(pairs, Sum::with_bits(addend)).bits(),
            Products::Rdna4 => Floored::halves::<F>().wmma(pairs, Sum::with_bits(addend)).bits(),
        })
    }

    /// The bits of one element of D, from those of C.
    fn sum(&self, pairs: &[Pair], addend: u64) -> u64 {
        use Element::{Bf16 as B, F16 as H, F32 as S};
        let shape = &self.layout.shape;
        let measured = match (shape.inputs[0], shape.output, self.factors.map(|it| it.format)) {
            (H, S, _) => self.measured::<F16, f32>(pairs, addend),
            (B, S, _) => self.measured::<Bf16, f32>(pairs, addend),
            (_, H, _) => self.measured::<F16, F16>(pairs, addend),
            (_, B, _) => self.measured::<Bf16, Bf16>(pairs, addend),
            (_, _, [Some(a), Some(b)]) if self.products == Products::Rdna4 => {
                Some(Floored::bytes([a, b]).wmma(pairs, f32::with_bits(addend)).bits())
            }
            _ => None,
        };
        measured.unwrap_or_else(|| {
            let start = value(shape.output, false, addend);
            let start = if self.negated[2] { -start } else { start };
            let add =
                |sum, pairs: &[Pair]| pairs.iter().fold(sum, |sum, &[a, b]| a.mul_add(b, sum));
            match shape.output {
                S => f32::nearest(add(start, pairs)).bits(),
                Element::F64 => add(start, pairs).bits(),
                _ if self.saturate => {
                    // gfx12 has been measured to saturate halfway too.
                    let halves = self.products == Products::Rdna4 && !shape.sparse;
                    let steps = pairs.chunks(pairs.len() >> usize::from(halves));
                    steps
                        .fold(start as i32, |sum, step| add(sum.into(), step) as i32)
                        .cast_unsigned()
                        .into()
                }
                _ => (add(start, pairs) as i64 as u32).into(),
            }
        })
    }

    pub fn execute(&self, wave: &mut Wave) {
        let layout = &self.layout;
        let (length, depth) = (layout.length(0), layout.length(1));
        let (a, b, columns) = (self.values(wave, 0), self.values(wave, 1), self.columns(wave));
        let size = layout.shape.output.bits() as usize;
        let places =
            || (0..layout.items()).flat_map(|item| (0..layout.lanes).map(move |lane| (item, lane)));
        let mut pairs = Vec::with_capacity(length);
        let sums: Vec<_> = places()
            .map(|(item, lane)| {
                let addend = match self.addend {
                    Origin::Vector(addend) => wave.bits(addend, lane, layout.first_bit(item), size),
                    Origin::Uniform(constant) => wave.uniform(constant),
                };
                let (row, column) = layout.lines_of(lane, item);
                let held = a[row * length..][..length].iter().zip(&columns[row * length..]);
                pairs.clear();
                pairs.extend(held.map(|(&a, k)| [a, b[column * depth + k]]));
                self.sum(&pairs, addend)
            })
            .collect();
        for ((item, lane), sum) in places().zip(sums) {
            wave.set_bits(self.result, lane, layout.first_bit(item), size, sum);
        }
    }
}
