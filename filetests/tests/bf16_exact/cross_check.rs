//! The oracle agrees with `rustc_apfloat`.

use crate::oracle::*;
use halfwave_random::Rng;
use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

#[track_caller]
fn same(ours: Number, theirs: BFloat, inputs: &[u128]) {
    let ours = BF16.encode(ours);
    assert!(
        ours == theirs.to_bits() || BF16.is_nan(ours) && theirs.is_nan(),
        "{inputs:x?}: {ours:x}"
    );
}

#[test]
fn arithmetic() {
    let mut rng = Rng::new(1);
    for _ in 0..100_000 {
        let bits = crate::samples::fma(&mut rng);
        let ([a, b, c], [x, y, z]) =
            (bits.map(|bits| BF16.decode(bits)), bits.map(BFloat::from_bits));
        same(a.plus(c), (x + z).value, &bits);
        same(a.times(b), (x * y).value, &bits);
        same(a.over(b), (x / y).value, &bits);
        same(a.remainder(b), x.c_fmod(y).value, &bits);
        same(a.times(b).plus(c), x.mul_add(y, z).value, &bits);
        same(a.scaled(bits[1] as i8 as i32), x.scalbn(bits[1] as i8 as i32), &bits);
        assert_eq!(a.compare(b), x.partial_cmp(&y), "{bits:x?}");
    }
}

#[test]
fn conversions() {
    let mut rng = Rng::new(2);
    for _ in 0..100_000 {
        let bits = [32, 64, 128].map(|width| crate::samples::near_tie(&mut rng, width));
        same(SINGLE.decode(bits[0]), Single::from_bits(bits[0]).convert(&mut false).value, &bits);
        same(Number::integer(false, bits[2]), BFloat::from_u128(bits[2]).value, &bits);
        let double = crate::samples::double(&mut rng);
        same(DOUBLE.decode(double), Double::from_bits(double).convert(&mut false).value, &[double]);
    }
}

#[test]
fn unary_operations() {
    let roundings = [
        (NEAREST, Round::NearestTiesToEven),
        (AWAY, Round::NearestTiesToAway),
        (DOWN, Round::TowardNegative),
        (UP, Round::TowardPositive),
        (TOWARD_ZERO, Round::TowardZero),
    ];
    for bits in 0..=0xffff {
        let (a, x) = (BF16.decode(bits), BFloat::from_bits(bits));
        for (ours, theirs) in roundings {
            same(a.whole(ours), x.round_to_integral(theirs).value, &[bits]);
        }
        same(HALF.decode(bits), Half::from_bits(bits).convert(&mut false).value, &[bits]);
        // An f64 has more than twice the digits, so its root rounds to the right bf16.
        let root = f64::from(f32::from_bits((bits as u32) << 16)).sqrt();
        same(a.root(), Double::from_bits(root.to_bits().into()).convert(&mut false).value, &[bits]);
        assert_eq!(a.saturated(1 << 63, (1 << 63) - 1), x.to_i128(64).value as u128, "{bits:x}");
    }
}
