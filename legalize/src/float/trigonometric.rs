//! Sine and cosine of any angle.
//!
//! The angle is reduced to a quadrant and a remainder within ±π/4, on which a polynomial stands
//! for each function. The hardware's instructions take turns instead of radians, and the product
//! that converts them loses the digits that matter, so they serve only where `afn` allows it.

use crate::emit::{Emitter, Operand};
use crate::op::Signedness;
use cranelift_codegen::ir::Value;
use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::types::{F32, F64, I32, I64};
use halfwave_gpu_ir::Intrinsic;
use halfwave_gpu_ir::analysis::{Format, low_bits};
use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, TAU};

/// Adding this to a small f32 rounds it to an integer, which the sum's low bits then hold.
const ROUNDER: f64 = (3 << 22) as f64;
/// π/2 as a sum of f32s.
const QUARTER_TURN: [f32; 3] = [std::f32::consts::FRAC_PI_2, -4.371139e-8, -1.7151245e-15];
/// From this angle on, those are too few digits. No f16 is so large.
const LARGE: f64 = (1 << 17) as f64;
/// The first 198 bits of 2/π, lowest word first: all that matter to the largest f32.
const QUADRANTS_PER_RADIAN: [u32; 7] =
    [0x10e4_107f, 0xd8a5_664f, 0x4d37_7036, 0x09d5_f47d, 0x9105_4a7f, 0xbe60_db93, 0x28];

/// What a result of some precision takes. The polynomials are minimax fits, of the powers of x²
/// from the first, to sin(x) / x - 1 and cos(x) - 1.
struct Precision {
    quarter_turn_terms: usize,
    sine: &'static [f32],
    cosine: &'static [f32],
}

const SINGLE: Precision = Precision {
    quarter_turn_terms: 3,
    sine: &[-0.16666654, 0.008332105, -0.00019507647],
    cosine: &[-0.5, 0.041666646, -0.0013887295, 2.4429632e-5],
};

/// Within 2^-15, relatively.
const HALF: Precision = Precision {
    quarter_turn_terms: 2,
    sine: &[-0.1666323, 0.008159179],
    cosine: &[-0.49974847, 0.040428724],
};

impl Emitter<'_> {
    /// `gpu_sin` or `gpu_cos` by the hardware's instruction.
    pub(crate) fn approximate_sinusoid(&mut self, function: Intrinsic, radians: Value) -> Value {
        let mut turns = self.fmul(radians, TAU.recip());
        if self.caps.trig_needs_fract {
            // A fraction that keeps the sign loses no bits of a small negative angle.
            let whole = self.nearest(turns);
            turns = self.fsub(turns, whole);
        }
        let is_sine = function == Intrinsic::Sin;
        self.apply(if is_sine { Intrinsic::SinTurns } else { Intrinsic::CosTurns }, &[turns])
    }

    /// `gpu_sin` or `gpu_cos` of the f32 `x`, which was widened from `format` and is to be rounded
    /// to it.
    pub(crate) fn sinusoid(&mut self, function: Intrinsic, x: Value, format: Format) -> Value {
        let precision = if format == Format::F32 { &SINGLE } else { &HALF };
        let angle = self.fabs(x);
        let mut reduced = self.reduce_by_subtraction(angle, precision);
        if format != Format::F16 {
            let is_large = self.fcmp(FloatCC::GreaterThanOrEqual, angle, LARGE);
            reduced = self.unless(is_large, reduced, |e| e.reduce_by_table(angle));
        }
        let [quadrant, rest] = reduced;

        let square = self.fmul(rest, rest);
        let factor = self.polynomial(square, precision.sine);
        let excess = self.fmul(factor, square);
        let sine = self.fma(excess, rest, rest);
        let factor = self.polynomial(square, precision.cosine);
        let cosine = self.fma(factor, square, 1.0);

        let is_odd = self.and(quadrant, 1);
        let turned = self.shl(quadrant, 30);
        let (magnitude, sign) = if function == Intrinsic::Sin {
            let bits = self.as_integer(x);
            (self.select(is_odd, cosine, sine), self.xor(turned, bits))
        } else {
            (self.select(is_odd, sine, cosine), self.add(turned, 1 << 30))
        };
        let (magnitude, sign) = (self.as_integer(magnitude), self.and(sign, Format::F32.sign()));
        let result = self.xor(magnitude, sign);
        self.bitcast(F32, result)
    }

    fn polynomial(&mut self, x: Value, coefficients: &[f32]) -> Value {
        let mut from_highest = coefficients.iter().rev().map(|&number| f64::from(number));
        let highest = from_highest.next().expect("a polynomial has a term").value(self, F32);
        from_highest.fold(highest, |sum, coefficient| self.fma(sum, x, coefficient))
    }

    /// The quadrant, in a word's low bits, and the remainder, by the method of Cody and Waite.
    fn reduce_by_subtraction(&mut self, angle: Value, precision: &Precision) -> [Value; 2] {
        let biased = self.fma(angle, FRAC_2_PI, ROUNDER);
        let quadrants = self.fsub(biased, ROUNDER);
        let terms = QUARTER_TURN[..precision.quarter_turn_terms].iter();
        let rest = terms.fold(angle, |rest, &term| self.fma(quadrants, f64::from(-term), rest));
        [self.as_integer(biased), rest]
    }

    /// The same by the method of Payne and Hanek: the angle's digits times those 96 of 2/π that
    /// give neither whole turns nor too small a part of one.
    fn reduce_by_table(&mut self, angle: Value) -> [Value; 2] {
        const LARGEST_EXPONENT: u32 = 254;
        let fraction_bits = Format::F32.fraction_bits;
        let bits = self.as_integer(angle);
        let (exponent, largest) =
            (self.ushr(bits, fraction_bits), LARGEST_EXPONENT.value(self, I32));
        let skipped = self.sub(largest, exponent);
        let mut words = QUADRANTS_PER_RADIAN.map(|word| word.value(self, I32)).to_vec();
        for step in [2, 1] {
            let skips = self.and(skipped, 32 * step as u32);
            let pairs = words[step..].iter().zip(&words);
            words = pairs.map(|(&later, &word)| self.select(skips, later, word)).collect();
        }
        let [low, middle, high] = [0, 1, 2]
            .map(|at| self.apply(Intrinsic::FunnelRight, &[words[at + 1], words[at], skipped]));

        // The quadrants modulo 4, with 62 bits of fraction.
        let fraction = self.and(bits, low_bits(fraction_bits));
        let digits = self.or(fraction, 1 << fraction_bits);
        let (carry, top) = (self.umulhi(digits, low), self.mul(digits, high));
        let outer = self.concat(carry, top);
        let [digits, middle] = [digits, middle].map(|word| self.unsigned(I64, word));
        let inner = self.mul(digits, middle);
        let quadrants = self.add(inner, outer);

        let top = self.high(quadrants);
        let rounded = self.add(top, 1 << 29);
        let quadrant = self.ushr(rounded, 30);
        let part = self.shl(quadrants, 2);
        let part = self.float_of(F64, Signedness::Signed, part);
        let radians = self.fmul(part, FRAC_PI_2 * 2_f64.powi(-64));
        let rest = self.reformat(F32, radians);
        // This is NaN for an infinite angle.
        [quadrant, self.fma(angle, 0.0, rest)]
    }
}
