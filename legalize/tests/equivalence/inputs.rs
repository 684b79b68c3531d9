//! Seeded operands that favour the edges of every format.

use cranelift_codegen::ir::Type;
use halfwave_evaluator::Datum;
use halfwave_random::Rng;

fn ones(bits: u32) -> u128 {
    u128::MAX.checked_shr(128 - bits).unwrap_or(0)
}

fn random(rng: &mut Rng) -> u128 {
    u128::from(rng.word()) << 64 | u128::from(rng.word())
}

/// Random bits above a tail that is at or beside a tie, or all zeros or ones.
fn with_tail(rng: &mut Rng, bits: u32) -> u128 {
    let tail = rng.below(bits + 1);
    let tie = ones(tail) ^ ones(tail) >> 1;
    let near = rng.pick(&[0, 0, tie, tie, ones(tail)]);
    let nudge = rng.pick(&[0, 0, 1, u128::MAX]);
    (random(rng) & !ones(tail) | near).wrapping_add(nudge) & ones(bits)
}

fn integer(rng: &mut Rng, bits: u32) -> u128 {
    let length = if rng.one_in(3) { bits } else { rng.below(bits + 1) };
    let magnitude = match rng.below(4) {
        0 => ones(length).wrapping_add(rng.below(3).into()),
        1 => random(rng) & ones(length),
        _ => with_tail(rng, length),
    };
    (if rng.one_in(3) { magnitude.wrapping_neg() } else { magnitude }) & ones(bits)
}

fn float(rng: &mut Rng, bits: u32, fraction_bits: u32) -> u128 {
    let top = ones(bits - 1 - fraction_bits) as u32;
    let exponent = match rng.below(8) {
        0 => rng.pick(&[0, 0, 1, top - 1, top, top]),
        1..=3 => (top / 2 + rng.below(12)).saturating_sub(4),
        4 => (top / 2 + rng.below(300)).saturating_sub(160).min(top),
        _ => rng.below(top + 1),
    };
    let fraction = match rng.below(6) {
        0 => 0,
        1 | 2 => random(rng),
        3 => integer(rng, fraction_bits),
        _ => with_tail(rng, fraction_bits),
    };
    let sign = u128::from(rng.one_in(2)) << (bits - 1);
    sign | u128::from(exponent) << fraction_bits | fraction & ones(fraction_bits)
}

/// The bits of a lane of type `ty`. An integer is sometimes a bf16 or an f32.
pub fn lane(rng: &mut Rng, ty: Type) -> u128 {
    match (ty.lane_bits(), ty.lane_type().is_float()) {
        (16, true) => float(rng, 16, 10),
        (32, true) => float(rng, 32, 23),
        (64, true) => float(rng, 64, 52),
        (16, _) if rng.one_in(2) => float(rng, 16, 7),
        (32, _) if rng.one_in(4) => float(rng, 32, 23),
        (bits, _) => integer(rng, bits),
    }
}

/// One argument of each type. Some are equal or next to each other.
pub fn arguments(rng: &mut Rng, types: &[Type]) -> Vec<Datum> {
    let mut previous: Vec<u128> = Vec::new();
    let argument = |&ty: &Type| {
        let lanes = (0..ty.lane_count() as usize).map(|index| match previous.get(index) {
            Some(bits) if rng.one_in(8) => {
                bits.wrapping_add(rng.pick(&[0, 0, 1, u128::MAX])) & ones(ty.lane_bits())
            }
            _ => lane(rng, ty),
        });
        previous = lanes.collect();
        Datum::lanes(ty, previous.iter().copied())
    };
    types.iter().map(argument).collect()
}
