//! The bits of 2/π, which `gpu_trig_preop` hands out. They are computed, so that they check the
//! simulator's table.

use crate::element::{Element, derived, ones};
use crate::format::Format;
use std::sync::LazyLock;

/// How many bits the hardware holds.
const HELD: usize = 1201;
/// Digits of 32 bits: one before the point, and enough after it to keep errors from those held.
const DIGITS: usize = 42;

/// A number in fixed point, most significant digit first.
type Fixed = [u64; DIGITS];

/// `number * factor + addend`.
fn multiply_add(number: &Fixed, factor: u64, addend: &Fixed) -> Fixed {
    let (mut result, mut carry) = ([0; DIGITS], 0);
    for index in (0..DIGITS).rev() {
        carry += number[index] * factor + addend[index];
        (result[index], carry) = (carry & 0xffff_ffff, carry >> 32);
    }
    result
}

fn divide(number: &Fixed, divisor: u64) -> Fixed {
    let mut remainder = 0;
    number.map(|digit| {
        let dividend = remainder << 32 | digit;
        remainder = dividend % divisor;
        dividend / divisor
    })
}

/// Ramanujan's series: 16/π is the sum of `C(2n, n)^3 * (42n + 5) / 4096^n`. A term adds six bits.
static TWO_OVER_PI: LazyLock<Fixed> = LazyLock::new(|| {
    let zero = [0; DIGITS];
    let (mut sum, mut power) = (zero, zero);
    power[0] = 1;
    for n in 0..(32 * DIGITS / 6) as u64 {
        sum = multiply_add(&power, 42 * n + 5, &sum);
        power =
            divide(&divide(&multiply_add(&power, (2 * n + 1).pow(3), &zero), (n + 1).pow(3)), 512);
    }
    divide(&sum, 8)
});

/// Piece `segment` of the bits that reduce `angle`, after AMD's pseudocode.
pub(crate) fn trig_preop(angle: Element, segment: Element) -> Element {
    let exponent = Format::F64.float(angle.bits).exponent_field() as usize;
    let first = 53 * (segment.bits as usize % 32) + exponent.saturating_sub(1077);
    if first + 53 > HELD {
        return Element::undefined(64);
    }
    let bit = |index: usize| u128::from(TWO_OVER_PI[1 + index / 32] >> (31 - index % 32) & 1);
    let piece = (first..first + 53).fold(0, |piece, index| piece << 1 | bit(index));
    let lift = if exponent >= 1968 { 128 } else { 0 };
    let result = Format::F64.compose(false, piece, lift - 53 - first as i64);
    let is_tiny = result.exponent_field() == 0;
    derived(&[angle, segment], result.bits, 64).opened(if is_tiny { ones(52) } else { 0 })
}
