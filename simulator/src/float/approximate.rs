//! The approximate instructions, and their perturbation.
//!
//! Unperturbed, each gives the nearest value. Perturbed, it gives any value within the documented
//! error, chosen by the seed and the operand, so that one operand always gives one result.

use std::f64::consts::TAU;

use super::{F16, Float, last_place, power_of_two, propagate};
use crate::junk::scramble;

/// A format that has approximate instructions.
pub(crate) trait Approximate: Float {
    /// The documented error, in units of the last place.
    const ERROR: f64;
    /// Whether all but `sin` and `cos` flush denormals, whatever the mode.
    const FLUSHES: bool = false;
}

impl Approximate for F16 {
    const ERROR: f64 = 0.51;
}

impl Approximate for f32 {
    const ERROR: f64 = 1.0;
    const FLUSHES: bool = true;
}

impl Approximate for f64 {
    const ERROR: f64 = (1u64 << 29) as f64;
}

/// The seed of the perturbation, if there is any.
#[derive(Clone, Copy)]
pub(crate) struct Accuracy(pub Option<u64>);

impl Accuracy {
    fn round<F: Approximate>(self, operand: F, exact: f64) -> F {
        // AMD's worked examples are exact where the result is a power of two.
        let Some(seed) = self.0.filter(|_| exact.is_normal() && exact.bits() & f64::FRACTION != 0)
        else {
            return propagate(F::nearest(exact), [operand]);
        };
        let direction = (scramble(seed ^ operand.bits()) % 3) as f64 - 1.0;
        // Rounding adds the last half unit of the error.
        let half_place = last_place::<F>(exact) / 2;
        let error = (F::ERROR - 0.5)
            * power_of_two(half_place)
            * power_of_two(last_place::<F>(exact) - half_place);
        F::nearest(exact + direction * error)
    }

    fn evaluate<F: Approximate>(self, a: F, function: fn(f64) -> f64) -> F {
        let flush = |value: F| if F::FLUSHES { value.flushed() } else { value };
        flush(self.round(a, function(flush(a).widen())))
    }

    pub fn rcp<F: Approximate>(self, a: F) -> F {
        // No iteration recovers from a low estimate for a significand of all ones, and AMD
        // documents its division sequence as correctly rounded; so that estimate must be right.
        let accuracy = if a.bits() & F::FRACTION == F::FRACTION { Accuracy(None) } else { self };
        accuracy.evaluate(a, f64::recip)
    }

    pub fn rsq<F: Approximate>(self, a: F) -> F {
        self.evaluate(a, |a| a.sqrt().recip())
    }

    pub fn sqrt<F: Approximate>(self, a: F) -> F {
        self.evaluate(a, f64::sqrt)
    }

    pub fn exp<F: Approximate>(self, a: F) -> F {
        self.evaluate(a, f64::exp2)
    }

    pub fn log<F: Approximate>(self, a: F) -> F {
        self.evaluate(a, f64::log2)
    }

    pub fn sin<F: Approximate>(self, turns: F) -> F {
        let value = if turns.zero() { turns.widen() } else { sine(turns.widen() % 1.0) };
        self.round(turns, value)
    }

    pub fn cos<F: Approximate>(self, turns: F) -> F {
        self.round(turns, sine(0.25 - turns.widen().abs() % 1.0))
    }
}

/// The sine of an angle in turns, folded first so that its zeros are exact.
fn sine(turns: f64) -> f64 {
    let centred = turns - turns.round();
    let folded = if centred.abs() > 0.25 { 0.5f64.copysign(centred) - centred } else { centred };
    (folded * TAU).sin()
}
