//! The 8-bit floats of gfx942, which have no infinity, and whose one NaN has the bits of -0.

use crate::element::{Element, derived, ones};
use crate::format::Format;
use crate::plan::Step;
use crate::vector::Lanes;
use halfwave_gpu_ir::Intrinsic;

const SIGN: u128 = 0x80;
const NAN: u128 = SIGN;
const GREATEST: u128 = 0x7f;

/// A format, by its bits of fraction.
#[derive(Clone, Copy)]
pub(crate) enum ByteFloat {
    Fp8 = 3,
    Bf8 = 2,
}

impl ByteFloat {
    pub fn value(self, byte: u128) -> f64 {
        if byte == NAN {
            return f64::NAN;
        }
        let (fraction_bits, magnitude) = (self as i32, (byte & GREATEST) as i32);
        let (exponent, bias) = (magnitude >> fraction_bits, 1 << (6 - fraction_bits));
        let fraction = f64::from(magnitude % (1 << fraction_bits)) / 2f64.powi(fraction_bits);
        let significand = if exponent == 0 { 2.0 * fraction } else { 1.0 + fraction };
        significand * 2f64.powi(exponent - bias) * if byte & SIGN == 0 { 1.0 } else { -1.0 }
    }

    /// The byte of `bytes` at `index`, as an f32.
    fn widen(self, bytes: Element, index: u128) -> Element {
        let byte = bytes.rearranged(|bits| bits >> (8 * index) & 0xff);
        let wide = Format::F32.result(self.value(byte.bits), &[]);
        if byte.open == 0 { wide } else { derived(&[bytes], wide.bits, 32) }
    }

    /// An f32, rounded to the nearest or else to either neighbour. It is not documented whether
    /// one that is less than a unit too large overflows.
    fn narrow(self, operand: Element, to_nearest: bool) -> Element {
        let float = Format::F32.float(operand.bits);
        let (magnitude, greatest) = (float.value().abs(), self.value(GREATEST));
        let signed = |byte| {
            Element::known(if byte != 0 && float.is_negative() { byte | SIGN } else { byte })
        };
        let result = match (0..=GREATEST).find(|&byte| self.value(byte) >= magnitude) {
            None if magnitude < 2.0 * greatest - self.value(GREATEST - 1) => {
                signed(GREATEST).or(Element::known(NAN))
            }
            None => Element::known(NAN),
            Some(above) if self.value(above) == magnitude => signed(above),
            Some(above) if to_nearest => {
                let middle = self.value(above).midpoint(self.value(above - 1));
                signed(
                    above - u128::from(magnitude < middle || magnitude == middle && above % 2 == 1),
                )
            }
            Some(above) => signed(above - 1).or(signed(above)),
        };
        derived(&[operand], result.bits, 8).opened(result.open)
    }
}

/// `word` with `byte` at `index`.
fn with_byte(word: Element, index: u128, byte: Element) -> Element {
    let replace = |word: u128, byte: u128| word & !(ones(8) << (8 * index)) | byte << (8 * index);
    Element::known(replace(word.bits, byte.bits)).opened(replace(word.open, byte.open))
}

/// The result of `intrinsic`, if it converts from or to an 8-bit float.
pub(crate) fn apply(intrinsic: Intrinsic, step: &Step, values: &[Element]) -> Option<Lanes> {
    use Intrinsic::*;
    let format = match intrinsic {
        Fp8ToF32 | Fp8PairToF32 | PackFp8 | PackFp8Stochastic => ByteFloat::Fp8,
        Bf8ToF32 | Bf8PairToF32 | PackBf8 | PackBf8Stochastic => ByteFloat::Bf8,
        _ => return None,
    };
    let operand = |index: usize| values[step.operands[index].lane(0)];
    let place = operand(step.operands.len() - 1).bits;
    let word = match intrinsic {
        Fp8ToF32 | Bf8ToF32 => format.widen(operand(0), place),
        Fp8PairToF32 | Bf8PairToF32 => {
            return Some((0..2).map(|index| format.widen(operand(0), 2 * place + index)).collect());
        }
        PackFp8 | PackBf8 => {
            let [low, high] = [0, 1].map(|index| format.narrow(operand(index), true));
            with_byte(with_byte(operand(2), 2 * place, low), 2 * place + 1, high)
        }
        _ => with_byte(operand(2), place, format.narrow(operand(0), false)),
    };
    Some(Lanes::from_elem(word, 1))
}
