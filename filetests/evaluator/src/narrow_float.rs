//! Floats of 8, 6 and 4 bits, and the conversions from and to them.

use crate::element::{Element, derived, ones};
use crate::format::Format;
use crate::plan::Step;
use crate::product::{MixedSigns, accumulate};
use crate::vector::Lanes;
use cranelift_codegen::ir::Type;
use halfwave_gpu_ir::{Intrinsic, NarrowFloat};

/// A format. gfx942's 8-bit ones have no infinity, and their one NaN has the bits of -0.
#[derive(Clone, Copy)]
pub(crate) struct Narrow {
    pub format: NarrowFloat,
    pub is_ocp: bool,
}

impl Narrow {
    pub fn width(self) -> u32 {
        match self.format {
            NarrowFloat::Fp8 | NarrowFloat::Bf8 => 8,
            NarrowFloat::Fp6 | NarrowFloat::Bf6 => 6,
            NarrowFloat::Fp4 => 4,
        }
    }

    fn sign(self) -> u128 {
        1 << (self.width() - 1)
    }

    pub fn value(self, code: u128) -> f64 {
        let magnitude = (code & (self.sign() - 1)) as i32;
        let (fraction_bits, bias) = match self.format {
            NarrowFloat::Fp8 => (3, 7),
            NarrowFloat::Bf8 => (2, 15),
            NarrowFloat::Fp6 => (3, 1),
            NarrowFloat::Bf6 => (2, 3),
            NarrowFloat::Fp4 => (1, 1),
        };
        let exponent = magnitude >> fraction_bits;
        let fraction = f64::from(magnitude % (1 << fraction_bits)) / 2f64.powi(fraction_bits);
        let significand = if exponent == 0 { 2.0 * fraction } else { 1.0 + fraction };
        let size = match (self.format, self.is_ocp, magnitude) {
            (_, false, _) if code == self.sign() => f64::NAN,
            (NarrowFloat::Fp8, true, 0x7f) | (NarrowFloat::Bf8, true, 0x7d..) => f64::NAN,
            (NarrowFloat::Bf8, true, 0x7c) => f64::INFINITY,
            _ => significand * 2f64.powi(exponent - bias - i32::from(!self.is_ocp)),
        };
        if code & self.sign() == 0 { size } else { -size }
    }

    /// `code` times `scale`. How an inexact result is rounded is not documented.
    fn widen(self, code: Element, scale: f64, to: Format) -> Element {
        let value = self.value(code.bits) * scale;
        let is_exact = value.is_nan() || to.round(value).value() == value;
        if code.open == 0 && is_exact {
            to.result(value, &[])
        } else {
            Element::undefined(to.width())
        }
    }

    /// `operand` over `scale`, rounded to the nearest or else to either neighbour. It is not
    /// documented whether one that is less than a unit too large overflows.
    fn narrow(self, operand: Element, from: Format, scale: f64, to_nearest: bool) -> Element {
        let float = from.float(operand.bits);
        let magnitude = float.value().abs() / scale;
        let finite = || (0..self.sign()).filter(|&code| self.value(code).is_finite());
        let greatest = finite().next_back().expect("0 is finite");
        let signed = |code| {
            let has_sign = float.is_negative() && (code != 0 || self.is_ocp);
            Element::known(if has_sign { code | self.sign() } else { code })
        };
        let overflow = match self.format {
            _ if !self.is_ocp => Element::known(self.sign()),
            NarrowFloat::Fp8 | NarrowFloat::Bf8 => signed(greatest + 1),
            _ => signed(greatest),
        };
        let result = match finite().find(|&code| self.value(code) >= magnitude) {
            None if magnitude.is_nan() && self.is_ocp => Element::undefined(self.width()),
            None if magnitude < 2.0 * self.value(greatest) - self.value(greatest - 1) => {
                signed(greatest).or(overflow)
            }
            None => overflow,
            Some(above) if self.value(above) == magnitude => signed(above),
            Some(above) if to_nearest => {
                let middle = self.value(above).midpoint(self.value(above - 1));
                signed(
                    above - u128::from(magnitude < middle || magnitude == middle && above % 2 == 1),
                )
            }
            Some(above) => signed(above - 1).or(signed(above)),
        };
        derived(&[operand], result.bits, self.width()).opened(result.open)
    }
}

/// The bits of `lanes`, which have `from` each, in fields of `to`.
pub(crate) fn fields(lanes: &[Element], from: u32, to: u32) -> Vec<Element> {
    let gather = |first: u32, part: fn(&Element) -> u128| {
        let bit =
            |at: u32| part(&lanes[((first + at) / from) as usize]) >> ((first + at) % from) & 1;
        (0..to).map(|at| bit(at) << at).sum::<u128>()
    };
    let field = |index| {
        Element::known(gather(index * to, |it| it.bits)).opened(gather(index * to, |it| it.open))
    };
    (0..lanes.len() as u32 * from / to).map(field).collect()
}

/// A `ty` that starts with these fields, and is undefined after them.
pub(crate) fn from_fields(elements: &[Element], width: u32, ty: Type) -> Lanes {
    let mut lanes: Lanes = fields(elements, width, ty.lane_bits()).into();
    lanes.resize(ty.lane_count() as usize, Element::undefined(ty.lane_bits()));
    lanes
}

/// The power of two in an exponent field.
pub(crate) fn power_of_two(exponent: Element) -> f64 {
    match (exponent.bits, exponent.open) {
        (..0xff, 0) => 2f64.powi(exponent.bits as i32 - 127),
        _ => f64::NAN,
    }
}

/// An f32, cut to 16 bits or rounded away from zero.
fn either_neighbour(operand: Element, to: Format) -> Element {
    let (value, nearest) = (
        Format::F32.float(operand.bits).value(),
        to.round(Format::F32.float(operand.bits).value()),
    );
    let other = match nearest.value().abs().partial_cmp(&value.abs()) {
        Some(std::cmp::Ordering::Equal) => nearest.bits,
        Some(std::cmp::Ordering::Less) => nearest.bits + 1,
        Some(std::cmp::Ordering::Greater) => nearest.bits - 1,
        None => return to.result(value, &[]),
    };
    let result = Element::known(nearest.bits).or(Element::known(other));
    derived(&[operand], result.bits, 16).opened(result.open)
}

/// The result of `intrinsic`, if it is about narrow floats or rounds at random.
pub(crate) fn apply(
    intrinsic: Intrinsic,
    step: &Step,
    values: &[Element],
    is_ocp: bool,
) -> Option<Lanes> {
    use {Intrinsic::*, NarrowFloat::*};
    let lanes = |index: usize| &values[step.operands[index].range()];
    let from_end = |count: usize| step.operands.len() - count;
    let of = |format| Narrow { format, is_ocp };
    let (narrow, scale) = match intrinsic {
        Fp8ToF32 | Fp8PairToF32 | PackFp8 | PackFp8Stochastic => (of(Fp8), 1.0),
        Bf8ToF32 | Bf8PairToF32 | PackBf8 | PackBf8Stochastic => (of(Bf8), 1.0),
        UnpackScaled | PackScaled | PackScaledStochastic => {
            let format = NarrowFloat::ALL[lanes(from_end(2))[0].bits as usize];
            let scale = lanes(1 + usize::from(intrinsic == PackScaledStochastic))[0];
            (
                Narrow { format, is_ocp: true },
                power_of_two(scale.rearranged(|it| it >> 23 & ones(8))),
            )
        }
        Dot4Fp8Fp8 | Dot4Fp8Bf8 | Dot4Bf8Fp8 | Dot4Bf8Bf8 => {
            let formats = intrinsic.info().name.split('_').filter_map(NarrowFloat::from_name);
            let formats: Vec<_> = formats.map(of).collect();
            let factor = |side: usize, k: usize| {
                let code = fields(lanes(side), 32, 8)[k];
                (code.open == 0).then(|| formats[side].value(code.bits))
            };
            let pairs = (0..4).map(|k| [factor(0, k), factor(1, k)]);
            let sum = accumulate(MixedSigns::Inexact, lanes(2)[0], Format::F32, pairs);
            return Some(Lanes::from_elem(sum, 1));
        }
        NarrowStochastic => {
            let to = Format::of(step.results[0].ty)?;
            return Some(Lanes::from_elem(either_neighbour(lanes(0)[0], to), 1));
        }
        _ => return None,
    };
    let (ty, part) = (step.results[0].ty, lanes(from_end(1))[0].bits as usize);
    let (elements, old): (Lanes, _) = match intrinsic {
        PackFp8 | PackBf8 => ([lanes(0), lanes(1)].concat().into(), 2),
        PackFp8Stochastic | PackBf8Stochastic => (lanes(0).into(), 2),
        PackScaled | PackScaledStochastic => (lanes(0).into(), from_end(3)),
        _ => {
            let (count, to) = (ty.lane_count() as usize, Format::of(ty)?);
            let codes = fields(lanes(0), 32, narrow.width());
            let codes = codes.chunks(count).nth(part)?;
            return Some(codes.iter().map(|&code| narrow.widen(code, scale, to)).collect());
        }
    };
    let to_nearest = matches!(intrinsic, PackFp8 | PackBf8 | PackScaled);
    let from = Format::of(step.operands[0].ty)?;
    let mut codes = fields(lanes(old), 32, narrow.width());
    for (code, &element) in codes.chunks_mut(elements.len()).nth(part)?.iter_mut().zip(&elements) {
        *code = narrow.narrow(element, from, scale, to_nearest);
    }
    if narrow.width() == 6 {
        codes.truncate(elements.len());
    }
    Some(from_fields(&codes, narrow.width(), ty))
}
