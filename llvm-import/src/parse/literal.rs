//! The bits of numbers, in every spelling that LLVM has had.

use crate::types::Scalar;
use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert};

/// An integer, cut to the width of `scalar`.
#[inline]
pub fn integer(word: &str, scalar: Scalar) -> Option<u128> {
    let bits = match (super::decimal(word), word.as_bytes()) {
        (Some(small), _) => small.into(),
        (_, b"true") if scalar == Scalar::BOOL => 1,
        (_, b"false") if scalar == Scalar::BOOL => 0,
        (_, [b'-', ..]) => word[1..].parse::<u128>().ok()?.wrapping_neg(),
        (_, [b'u', b'0', b'x', ..]) => u128::from_str_radix(&word[3..], 16).ok()?,
        (_, [b's', b'0', b'x', ..]) => {
            // The highest bit that is set is the sign.
            let bits = u128::from_str_radix(&word[3..], 16).ok()?;
            bits | u128::MAX
                .checked_shl(128 - bits.leading_zeros())
                .filter(|_| bits > 0)
                .unwrap_or(0)
        }
        _ => word.parse().ok()?,
    };
    Some(bits & scalar.mask())
}

/// An integer of over 128 bits, as enough words to hold `bits` bits, the lowest first.
pub fn wide_integer(word: &str, bits: u16) -> Option<Vec<u32>> {
    let (digits, radix) = match word.as_bytes() {
        [b'u' | b's', b'0', b'x', ..] => (&word[3..], 16),
        _ => (word.strip_prefix('-').unwrap_or(word), 10),
    };
    let mut words = vec![0; bits.div_ceil(32).into()];
    for digit in digits.chars() {
        multiply_add(&mut words, radix, digit.to_digit(radix)?);
    }
    if word.starts_with('-') {
        words.iter_mut().for_each(|word| *word = !*word);
        multiply_add(&mut words, 1, 1);
    } else if word.starts_with('s')
        && let Some(top) = words.iter().rposition(|&word| word != 0)
    {
        // The highest bit that is set is the sign.
        words[top] |= u32::MAX << words[top].ilog2();
        words[top + 1..].fill(u32::MAX);
    }
    (!digits.is_empty()).then_some(words)
}

fn multiply_add(words: &mut [u32], factor: u32, addend: u32) {
    let mut carry = u64::from(addend);
    for word in words {
        let sum = u64::from(*word) * u64::from(factor) + carry;
        (*word, carry) = (sum as u32, sum >> 32);
    }
}

/// A float. `payload` is what follows a NaN in parentheses.
pub fn float(word: &str, payload: Option<&str>, scalar: Scalar) -> Option<u64> {
    let raw =
        |digits| u64::from_str_radix(digits, 16).ok().filter(|&bits| fits(bits, scalar.bits()));
    let is_plain = !word.contains(['x', 'X', 'n', 'N']);
    match (word.split_at_checked(3), scalar) {
        (Some(("f0x", digits)), _)
        | (Some(("0xH", digits)), Scalar::Half)
        | (Some(("0xR", digits)), Scalar::Bfloat) => raw(digits),
        (_, Scalar::Float) if is_plain => word.parse().ok().map(|x: f32| x.to_bits().into()),
        (_, Scalar::Double) if is_plain => word.parse().ok().map(f64::to_bits),
        (_, Scalar::Half) => spelled::<Half>(word, payload),
        (_, Scalar::Bfloat) => spelled::<BFloat>(word, payload),
        (_, Scalar::Float) => spelled::<Single>(word, payload),
        _ => spelled::<Double>(word, payload),
    }
}

fn fits(bits: u64, width: u32) -> bool {
    u128::from(bits) >> width == 0
}

fn spelled<F: Float>(word: &str, payload: Option<&str>) -> Option<u64>
where
    Double: FloatConvert<F>,
{
    let fraction_bits = F::PRECISION as u32 - 1;
    let quiet = 1 << (fraction_bits - 1);
    let special = |negative: bool, fraction: u64| {
        F::INFINITY.to_bits() as u64 | u64::from(negative) << (F::BITS - 1) | fraction
    };
    if let Some(Ok(bits)) = word.strip_prefix("0x").map(|digits| u64::from_str_radix(digits, 16)) {
        // The bits of a double. Converting would quiet a signalling NaN.
        let double = Double::from_bits(bits.into());
        if double.is_nan() {
            let fraction = bits << 12 >> (64 - fraction_bits);
            return Some(special(
                double.is_negative(),
                if fraction == 0 { quiet } else { fraction },
            ));
        }
        return Some(double.convert(&mut false).value.to_bits() as u64);
    }
    let payload = match payload {
        Some(text) => u64::from_str_radix(text.strip_prefix("0x")?, 16).ok()?,
        None => 0,
    };
    let fraction = match word.strip_prefix(['+', '-']).unwrap_or(word) {
        "inf" => 0,
        "qnan" | "nan" if fits(payload, fraction_bits) => quiet | payload,
        "snan" if payload < quiet => payload.max(1),
        digits if digits.starts_with(|c: char| c.is_ascii_digit()) => {
            return Some(word.parse::<F>().ok()?.to_bits() as u64);
        }
        _ => return None,
    };
    Some(special(word.starts_with('-'), fraction))
}
