//! The float operations against `rustc_apfloat`, and the division sequence against real division.

use halfwave_machine_code::object::Rounding;
use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float as Oracle, FloatConvert, Round};

use super::approximate::{Accuracy, Approximate};
use super::arithmetic::*;
use super::directed::Directions;
use super::division::{Divisible, fixup, fmas, scale, trig_preop};
use super::*;
use crate::junk::Junk;

/// Random bits, often with a special exponent or a nearly empty or nearly full fraction.
fn sample<F: Float>(junk: &mut Junk) -> F {
    let (bits, shape) = (junk.next(), junk.next());
    let top = 2 * F::BIAS as u64 + 1;
    let near = shape >> 32 & 31;
    let exponent =
        [near % top, top - near % top, F::BIAS as u64 + near / 2 - 8, (bits >> 20) & top]
            [shape as usize & 3];
    let sparse = bits & junk.next() & junk.next() & junk.next();
    let fraction =
        [0, u64::MAX, sparse, !sparse, bits << (near + 8), bits >> (near + 32), bits, bits]
            [shape as usize >> 2 & 7];
    F::with_bits(junk.next() & F::SIGN | exponent << F::FRACTION_BITS | fraction & F::FRACTION)
}

fn agrees<F: Float, O: Oracle>(got: F, want: O) -> bool {
    if want.is_nan() {
        got.nan() && !got.signalling()
    } else {
        u128::from(got.bits()) == want.to_bits()
    }
}

fn check_format<F: Float, O: Oracle>()
where
    Double: FloatConvert<O>,
{
    let mut junk = Junk::new(1);
    for _ in 0..50_000 {
        let [a, b, c] = [(); 3].map(|()| sample::<F>(&mut junk));
        let [x, y, z] = [a, b, c].map(|value| O::from_bits(value.bits().into()));
        let case = [a, b, c].map(F::bits);
        assert!(agrees(add(a, b), (x + y).value), "add {case:x?}");
        assert!(agrees(mul(a, b), (x * y).value), "mul {case:x?}");
        assert!(agrees(fma(a, b, c), x.mul_add(y, z).value), "fma {case:x?}");
        let whole = x.round_to_integral(Round::NearestTiesToEven).value;
        assert!(agrees(integral(a, f64::round_ties_even), whole), "rndne {case:x?}");
        let exponent = junk.next() as i32 % (3 * F::BIAS);
        assert!(
            a.nan() || agrees(ldexp(a, exponent), x.scalbn(exponent)),
            "ldexp {case:x?} {exponent}"
        );
        let (mantissa, exponent) = frexp(a);
        assert!(a.nan() || ldexp(mantissa, exponent).bits() == a.bits(), "frexp {case:x?}");
        let wide = a.widen()
            * (1.0 + sample::<f64>(&mut junk) % 1.0 * power_of_two(-(F::FRACTION_BITS as i32)));
        let narrowed: O = Double::from_bits(wide.to_bits().into()).convert(&mut false).value;
        assert!(agrees(convert::<f64, F>(wide), narrowed), "convert {wide:e}");
    }
}

#[test]
fn arithmetic_is_correctly_rounded() {
    check_format::<F16, Half>();
    check_format::<Bf16, BFloat>();
    check_format::<f32, Single>();
    check_format::<f64, Double>();
}

fn check_directions<F: Float, O: Oracle>()
where
    Double: FloatConvert<O>,
{
    let mut junk = Junk::new(2);
    let rounds =
        [Round::NearestTiesToEven, Round::TowardPositive, Round::TowardNegative, Round::TowardZero];
    for (rounding, round) in Rounding::ALL.into_iter().zip(rounds).cycle().take(80_000) {
        let to = Directions { single: rounding, half_and_double: rounding };
        let [a, b, c] = [(); 3].map(|()| sample::<F>(&mut junk));
        let [x, y, z] = [a, b, c].map(|value| O::from_bits(value.bits().into()));
        let case = (rounding, [a, b, c].map(F::bits));
        assert!(agrees(to.add(a, b), x.add_r(y, round).value), "add {case:x?}");
        assert!(agrees(to.sub(a, b), x.sub_r(y, round).value), "sub {case:x?}");
        assert!(agrees(to.mul(a, b), x.mul_r(y, round).value), "mul {case:x?}");
        assert!(agrees(to.fma(a, b, c), x.mul_add_r(y, z, round).value), "fma {case:x?}");
        let residue = x.mul_add_r(y, -(x * y).value, round).value;
        assert!(
            agrees(to.fma(a, b, F::with_bits(mul(a, b).bits() ^ F::SIGN)), residue),
            "residue {case:x?}"
        );
        let power = junk.next() as i32 % (3 * F::BIAS);
        assert!(
            a.nan() || agrees(to.ldexp(a, power), x.scalbn_r(power, round)),
            "ldexp {case:x?} {power}"
        );
        let wide = a.widen() * 1.0001;
        let narrowed: O =
            Double::from_bits(wide.to_bits().into()).convert_r(round, &mut false).value;
        assert!(agrees(to.narrow::<f64, F>(wide), narrowed), "narrow {case:x?}");
        let whole = junk.next() as i32 >> (power & 31);
        assert!(
            agrees(to.integer::<F>(whole), O::from_i128_r(whole.into(), round).value),
            "{whole} {rounding:?}"
        );
    }
}

#[test]
fn each_direction_is_obeyed() {
    check_directions::<F16, Half>();
    check_directions::<f32, Single>();
    check_directions::<f64, Double>();
}

#[test]
fn a_nan_result_is_the_first_nan_operand_or_the_default() {
    let [signalling, quiet] = [0x7f80_0001, 0xffc0_1234].map(f32::from_bits);
    assert_eq!(add(signalling, quiet).to_bits(), 0x7fc0_0001);
    assert_eq!(fma(1.0, quiet, signalling).to_bits(), 0xffc0_1234);
    assert_eq!(mul(0.0, f32::INFINITY).to_bits(), 0xffc0_0000);
    assert_eq!(convert::<f32, F16>(f32::from_bits(0x7fa0_0000)).0, 0x7f00);
}

/// The documented sequence, with `refinements` Newton steps on the reciprocal and `corrections`
/// on the quotient before the last one.
fn divide<F: Divisible + Approximate>(
    numerator: F,
    denominator: F,
    accuracy: Accuracy,
    [refinements, corrections]: [u32; 2],
) -> F {
    let (bottom, _) = scale(denominator, denominator, numerator);
    let (top, scaled) = scale(numerator, denominator, numerator);
    let minus_bottom = F::with_bits(bottom.bits() ^ F::SIGN);
    let reciprocal = (0..refinements)
        .fold(accuracy.rcp(bottom), |r, _| fma(fma(minus_bottom, r, F::nearest(1.0)), r, r));
    let quotient = (0..corrections)
        .fold(mul(top, reciprocal), |q, _| fma(fma(minus_bottom, q, top), reciprocal, q));
    fixup(
        fmas(fma(minus_bottom, quotient, top), reciprocal, quotient, scaled),
        denominator,
        numerator,
    )
}

fn check_division<F: Divisible + Approximate, O: Oracle>(steps: [u32; 2], perturb: bool) {
    let mut junk = Junk::new(2);
    for _ in 0..200_000 {
        let (a, b) = (sample::<F>(&mut junk), sample::<F>(&mut junk));
        let got = divide(a, b, Accuracy(perturb.then(|| junk.next())), steps);
        let want = (O::from_bits(a.bits().into()) / O::from_bits(b.bits().into())).value;
        assert!(
            agrees(got, want),
            "{:#x} / {:#x} gives {:#x}, not {:#x}",
            a.bits(),
            b.bits(),
            got.bits(),
            want.to_bits()
        );
    }
}

#[test]
fn the_division_sequence_is_correctly_rounded() {
    for perturb in [false, true] {
        check_division::<f32, Single>([1, 1], perturb);
        check_division::<f64, Double>([2, 0], perturb);
    }
}

#[test]
fn perturbation_stays_within_one_unit_and_goes_both_ways() {
    let (mut junk, mut low, mut high) = (Junk::new(3), 0, 0);
    for _ in 0..10_000 {
        let a = f32::from_bits(junk.next() as u32 % 0x7000_0000 + 0x0100_0000);
        let got = Accuracy(Some(7)).sqrt(a);
        assert!(
            (got.widen() - a.widen().sqrt()).abs()
                <= power_of_two(last_place::<f32>(a.widen().sqrt()))
        );
        low += u32::from(got < a.sqrt());
        high += u32::from(got > a.sqrt());
    }
    assert!(low > 1000 && high > 1000, "{low} low, {high} high");
}

#[test]
fn the_worked_examples_stay_exact_when_perturbed() {
    for accuracy in (0..20).map(|seed| Accuracy(Some(seed))) {
        assert_eq!(
            [accuracy.rcp(-2.0f32), accuracy.sqrt(4.0), accuracy.rsq(4.0), accuracy.exp(-0.0)],
            [-0.5, 2.0, 0.5, 1.0]
        );
        assert_eq!(
            [accuracy.log(1.0f32), accuracy.sin(0.25), accuracy.cos(0.25), accuracy.cos(0.5)],
            [0.0, 1.0, 0.0, -1.0]
        );
        assert_eq!([accuracy.rcp(1e-40f32), accuracy.exp(-130.0)], [f32::INFINITY, 0.0]);
    }
}

#[test]
fn the_pieces_of_two_over_pi_add_up() {
    let [first, second] = [0, 1].map(|segment| trig_preop(1.0, segment));
    assert_eq!(first + second, std::f64::consts::FRAC_2_PI);
    assert!(second > 0.0 && second < power_of_two(-53));
}

#[test]
fn edges_of_the_small_operations() {
    assert_eq!(fract(-1e-30f32).to_bits(), 0x3f7f_ffff);
    assert_eq!(fixup(F16(0x3c00), F16(0xf800), F16(1)).0, 0xbc00);
    assert_eq!(truncate_to_f16(1e6).0, 0x7bff);
    assert_eq!(truncate_to_f16(-1.0009).0, 0xbc00);
    assert_eq!(mad(1e-40f32, 1e30, 0.0), 0.0);
    let classes = [
        f32::from_bits(0x7f80_0001),
        f32::NAN,
        f32::NEG_INFINITY,
        -1.0,
        -1e-40,
        -0.0,
        0.0,
        1e-40,
        1.0,
        f32::INFINITY,
    ];
    for (class, value) in classes.into_iter().enumerate() {
        assert!(in_class(value, 1 << class) && !in_class(value, !(1 << class)), "class {class}");
    }
}

#[test]
fn div_scale_goes_by_exponent_fields() {
    let with_field = |field: u32| f32::from_bits(field << 23 | 1);
    // The fields of the numerator and the denominator, the steps that each takes, and the flag.
    for (fields, steps, flag) in [
        ([196, 100], [0, 1], true),
        ([195, 100], [0, 0], false),
        ([200, 253], [-1, -1], false),
        ([157, 253], [0, -1], true),
        ([100, 196], [1, 0], true),
        ([24, 100], [1, 1], false),
        ([25, 100], [0, 0], false),
        ([50, 0], [1, 1], false),
    ] {
        let [numerator, denominator] = fields.map(with_field);
        for (value, step) in [numerator, denominator].into_iter().zip(steps) {
            let expected = (value * 2f32.powi(64 * step), flag);
            assert_eq!(scale(value, denominator, numerator), expected, "{fields:?}");
        }
    }
    assert!(scale(1f32, 1.0, 0.0).0.is_nan());
}

#[test]
fn div_fmas_scales_before_it_overflows_and_div_fixup_makes_a_nan_infinite() {
    let power = |exponent| 2f64.powi(exponent);
    assert_eq!(fmas(power(1000), power(100), 1.0, true), power(972));
    assert_eq!(fixup(f32::NAN, -2.0, 3.0), f32::NEG_INFINITY);
    assert_eq!(fixup(F16(0x7e00), F16(0x4000), F16(0x4200)).0, 0x7c00);
}
