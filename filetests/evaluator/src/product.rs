//! Sums of products, as dot and matrix instructions form them. AMD fixes neither the order nor the
//! inner rounding of those of floats, so a result is defined only if every order gives the same.
//! gfx11 loses a unit on each term whose sign differs from the addend's, so what it may compute
//! needs terms of one sign too.

use crate::element::{Element, ones};
use crate::format::{Float, Format};
use crate::plan::Step;

/// Whether terms of both signs add up exactly.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum MixedSigns {
    Exact,
    Inexact,
}

/// A factor's value; none if that is open, or if the hardware may read it as another.
pub(crate) type Factor = Option<f64>;

pub(crate) fn float_factor(element: Element, format: Format) -> Factor {
    let float = format.float(element.bits);
    (element.open == 0 && !float.is_denormal()).then(|| float.value())
}

/// `addend` plus the products of the pairs.
pub(crate) fn accumulate(
    mixed_signs: MixedSigns,
    addend: Element,
    to: Format,
    pairs: impl Iterator<Item = [Factor; 2]>,
) -> Element {
    let start = to.float(addend.bits);
    let mut open = addend.open != 0 || start.is_denormal();
    let mut terms = vec![start.value()];
    for pair in pairs {
        let [a, b] = pair.map(Option::unwrap_or_default);
        let is_exact =
            a.mul_add(b, -(a * b)) == 0.0 && ((a * b).is_normal() || a == 0.0 || b == 0.0);
        open |= pair.contains(&None) || !is_exact;
        terms.push(a * b);
    }
    if terms.iter().any(|term| !term.is_finite()) {
        return to.result(terms.iter().sum(), &[]).opened(ones(to.width()));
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

/// The result of one of the `gpu_dot2_*` of floats.
pub(crate) fn dot2(step: &Step, values: &[Element]) -> Element {
    let lane = |index: usize, lane| values[step.operands[index].lane(lane)];
    let [from, to] = [0, 2]
        .map(|index| Format::of(step.operands[index].ty).expect("the verifier checks signatures"));
    let pairs = (0..2).map(|k| [0, 1].map(|index| float_factor(lane(index, k), from)));
    let sum = accumulate(MixedSigns::Inexact, lane(2, 0), to, pairs);
    if step.operands.len() == 3 || lane(3, 0).bits == 0 {
        return sum;
    }
    let value = to.float(sum.bits).value();
    Element::known(to.round(if value > 0.0 { value.min(1.0) } else { 0.0 }).bits).opened(sum.open)
}
