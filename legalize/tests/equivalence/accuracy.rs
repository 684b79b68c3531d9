//! The error of each approximation, against the host's f64 functions.

use crate::harness::{TARGETS, function, hardware, legalized, module, rounds};
use crate::inputs;
use cranelift_codegen::ir::Type;
use cranelift_codegen::ir::types::{F16, F32, I16};
use half::{bf16, f16};
use halfwave_evaluator::Datum;
use halfwave_gpu_ir::analysis::Format;
use halfwave_random::Rng;

/// The value of an `f16`, an `f32`, or the bf16 in an `i16`.
pub fn value(ty: Type, bits: u128) -> f64 {
    match ty {
        I16 => bf16::from_bits(bits as u16).to_f64(),
        F16 => f16::from_bits(bits as u16).to_f64(),
        _ => f32::from_bits(bits as u32).into(),
    }
}

/// The distance in units of the last place of `exact`. Infinity is the step after the greatest number.
pub fn ulps(ty: Type, actual: f64, exact: f64) -> f64 {
    if actual.is_nan() || exact.is_nan() {
        return if actual.is_nan() == exact.is_nan() { 0.0 } else { f64::INFINITY };
    }
    let format = Format::of(ty).unwrap();
    let top = (format.one() >> format.fraction_bits) as i32;
    let [actual, exact] =
        [actual, exact].map(|x| x.clamp(-(2_f64.powi(top + 1)), 2_f64.powi(top + 1)));
    let exponent = (exact.abs().log2().floor() as i32).clamp(1 - top, top);
    (actual - exact).abs() / 2_f64.powi(exponent - format.fraction_bits as i32)
}

/// The greatest `error` of `code`, given its operands `v0` and `v1` and its result `v2`.
fn worst(ty: Type, preamble: &str, code: &str, error: impl Fn(f64, f64, f64) -> f64) -> f64 {
    let module = module(&function(&[ty; 2], &[ty], preamble, &format!("{code}\nreturn v2")));
    let mut rng = Rng::new(4);
    let mut worst = 0_f64;
    for capabilities in &TARGETS[..2] {
        let legal = legalized(&module, capabilities);
        let mut evaluator = hardware(&legal, rng.word());
        for _ in 0..rounds(4000) {
            let [a, b] = [(); 2].map(|()| inputs::lane(&mut rng, ty));
            let result = evaluator.call("f", &[a, b].map(|bits| Datum::scalar(ty, bits))).unwrap();
            worst = worst.max(error(value(ty, a), value(ty, b), value(ty, result[0].bits())));
        }
    }
    worst
}

fn declaration(name: &str, ty: Type) -> String {
    format!("fn0 = %{}_{name}({ty}) -> {ty}", if ty == I16 { "bf16" } else { "gpu" })
}

/// A name, its function, and its bounds in ulps for bf16, f16 and f32.
pub type Bounds = (&'static str, fn(f64) -> f64, [f64; 3]);

pub const TRANSCENDENTALS: [Bounds; 8] = [
    ("sin", f64::sin, [0.51, 0.54, 1.6]),
    ("cos", f64::cos, [0.51, 0.54, 1.6]),
    ("exp2", f64::exp2, [0.51, 0.51, 1.0]),
    ("exp", f64::exp, [0.51, 0.51, 1.5]),
    ("exp10", |x| 10_f64.powf(x), [0.51, 0.51, 1.5]),
    ("log2", f64::log2, [0.51, 0.51, 1.0]),
    ("log", f64::ln, [0.51, 2.0, 2.0]),
    ("log10", f64::log10, [0.51, 2.0, 2.0]),
];

#[test]
fn transcendentals() {
    for (name, exact, bounds) in TRANSCENDENTALS {
        for (ty, bound) in [I16, F16, F32].into_iter().zip(bounds) {
            let error = worst(ty, &declaration(name, ty), "v2 = call fn0(v0)", |x, _, y| {
                ulps(ty, y, exact(x))
            });
            assert!(error <= bound, "{name} of {ty} errs by {error} ulps");
        }
    }
}

#[test]
fn approximate_sines_and_cosines_err_by_the_rounding_of_the_angle() {
    for (name, exact, _) in &TRANSCENDENTALS[..2] {
        for (ty, angle_error, bound) in [(I16, -23, 0.51), (F16, -10, 1.0), (F32, -23, 1.0)] {
            let error = worst(ty, &declaration(name, ty), "v2 = call fn0(v0) ;! afn", |x, _, y| {
                let slack = if x.is_finite() {
                    (x.abs() + 2_f64.powi(-10)) * 2_f64.powi(angle_error)
                } else {
                    0.0
                };
                let nearest = if y.is_nan() || !x.is_finite() {
                    exact(x)
                } else {
                    y.clamp(exact(x) - slack, exact(x) + slack)
                };
                ulps(ty, y, nearest)
            });
            assert!(error <= bound, "{name} of {ty} errs by {error} ulps");
        }
    }
}

/// Every half, and for each exponent of f32 an angle that is near a multiple of π/2.
#[test]
fn sines_and_cosines_of_the_hardest_angles() {
    let singles = (127..255_u32).flat_map(|exponent| {
        let angle = |digits: u32| f32::from_bits(exponent << 23 | digits & 0x7f_ffff);
        let nearness = |x: &f32| (f64::from(*x) * 2.0).sin().abs();
        let samples = (0..1 << 23).step_by(509).map(angle);
        samples.min_by(|a, b| nearness(a).total_cmp(&nearness(b))).map(f32::to_bits)
    });
    // This one is within 2^-29.
    let singles: Vec<_> = singles.chain([(16_367_173.0 * 2_f32.powi(72)).to_bits()]).collect();
    let halves: Vec<_> = (0..=0x8000).collect();
    for (name, exact, [_, half, single]) in &TRANSCENDENTALS[..2] {
        for (ty, bound, angles) in [(F16, half, &halves), (F32, single, &singles)] {
            let body = "v1 = call fn0(v0)\nreturn v1";
            let module = module(&function(&[ty], &[ty], &declaration(name, ty), body));
            let legal = legalized(&module, &TARGETS[1]);
            let mut evaluator = hardware(&legal, 0);
            for angle in angles.iter().copied().map(u128::from) {
                let result = evaluator.call("f", &[Datum::scalar(ty, angle)]).unwrap();
                let error = ulps(ty, value(ty, result[0].bits()), exact(value(ty, angle)));
                assert!(error <= *bound, "{name} of {ty} {angle:#x} errs by {error} ulps");
            }
        }
    }
}

#[test]
fn rough_division_and_roots_keep_their_promise() {
    let error = worst(F32, "", "v2 = fdiv v0, v1 ;! ulps=2.5", |a, b, q| ulps(F32, q, a / b));
    assert!(error <= 2.5, "a quotient errs by {error} ulps");
    let error = worst(F32, "", "v2 = sqrt v0 ;! ulps=1", |x, _, root| ulps(F32, root, x.sqrt()));
    assert!(error <= 1.0, "a root errs by {error} ulps");
    let code = "v3 = sqrt v0\nv4 = f32const 0x1.0p0\nv2 = fdiv v4, v3 ;! afn";
    let error = worst(F32, "", code, |x, _, root| ulps(F32, root, x.sqrt().recip()));
    assert!(error <= 1.0, "a reciprocal root errs by {error} ulps");
}
