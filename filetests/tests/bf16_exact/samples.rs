//! Hard cases for the spaces that are too large to sweep.

use halfwave_random::Rng;

fn random(rng: &mut Rng, width: u32) -> u128 {
    (u128::from(rng.word()) << 64 | u128::from(rng.word())).unbounded_shr(128 - width)
}

/// Nine leading digits, which may be a tie, and then nothing, or one bit more or less anywhere.
fn digits(rng: &mut Rng, length: u32) -> u128 {
    let tail = length.saturating_sub(9);
    let (some, ones) = (random(rng, 9) | 0x100, rng.pick(&[0x1ff, 0x1fe, 0x101]));
    let head = (if rng.one_in(4) { ones } else { some }) << tail >> 9_u32.saturating_sub(length);
    let nudge = if rng.one_in(2) { 1 } else { 1 << rng.below(tail.max(1)) };
    let noise = random(rng, tail);
    rng.pick(&[head, head + nudge, head.saturating_sub(nudge), head | noise])
}

/// An integer of `width` bits, of any length and either sign, at or beside a tie.
pub fn near_tie(rng: &mut Rng, width: u32) -> u128 {
    let length = rng.below(width + 1);
    let magnitude = digits(rng, length);
    (if rng.one_in(3) { magnitude.wrapping_neg() } else { magnitude }) & u128::MAX >> (128 - width)
}

/// An f64 at or beside a tie, in or around the range of bf16, denormals included.
pub fn double(rng: &mut Rng) -> u128 {
    let exponent = match rng.below(4) {
        0 => rng.pick(&[0, 1, 1150, 1151, 2046, 2047]),
        1 => 1023 - 138 + rng.below(14),
        _ => 1023 - 138 + rng.below(270),
    };
    // A denormal keeps fewer digits, so its ties lie further up.
    let lost = (1023 - 126_u32).saturating_sub(exponent).min(8);
    let fraction = digits(rng, 53) << lost & ((1 << 52) - 1);
    let fraction = fraction.saturating_sub(rng.below(2).into()) | u128::from(rng.one_in(4));
    u128::from(rng.one_in(2)) << 63 | u128::from(exponent) << 52 | fraction
}

/// A bf16 with this exponent field, and often few digits.
fn with_exponent(rng: &mut Rng, exponent: i32) -> u128 {
    let fraction =
        if rng.one_in(3) { rng.pick(&[0, 1, 0x20, 0x40, 0x60, 0x7f]) } else { rng.below(0x80) };
    (u32::from(rng.one_in(2)) << 15 | (exponent.clamp(0, 255) as u32) << 7 | fraction).into()
}

/// Operands whose product is often a tie, in any range, with an addend at any distance from it.
pub fn fma(rng: &mut Rng) -> [u128; 3] {
    let mut between = |low: i32, high: i32| low + rng.below((high - low + 1) as u32) as i32;
    let products = [between(-12, 3), between(250, 257), between(-30, 280), between(100, 150)];
    let distances = [between(-2, 2), between(-10, 26), between(-300, 300)];
    let a = between(-3, 258);
    let product = rng.pick(&products);
    [a, product + 127 - a, product - rng.pick(&distances)]
        .map(|exponent| with_exponent(rng, exponent))
}
