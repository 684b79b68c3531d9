//! Compiled bf16 operations, run on the simulator for each target, equal an exact oracle.
//!
//! Unary operations run on all 65,536 inputs. A space of 2^32 inputs is sampled, unless
//! `HALFWAVE_SWEEP=I/N` asks for the `I`th of `N` slices of it; `1/1` is the whole space.

mod cross_check;
mod kernel;
mod oracle;
mod samples;

use cranelift_codegen::ir::Type;
use cranelift_codegen::ir::types::{F16, F32, F64, I8, I16, I32, I64, I128};
use halfwave_random::Rng;
use kernel::{Call, Kernel, Shape};
use oracle::*;
use rayon::prelude::*;
use std::cmp::Ordering;

/// The inputs of one dispatch.
const BATCH: u32 = 1 << 16;
/// A uniform kernel takes a wave for each input, so it gets only this many of a batch.
const UNIFORM_INPUTS: usize = 512;
const SHAPES: [Shape; 3] = [Shape::Scalar, Shape::Pair, Shape::Uniform];

/// What an operation must give.
#[derive(Clone, Copy, Debug)]
enum Expected {
    Bits(u128),
    /// This float, or any NaN for a NaN.
    Float(Layout, u128),
    /// Either of two bf16s.
    Either(u128, u128),
    /// Any bf16 from the first to the second, or NaN if they are.
    Between(u128, u128),
    Anything,
}

impl Expected {
    #[inline]
    fn allows(self, actual: u128, ty: Type) -> bool {
        match self {
            Self::Bits(bits) => actual == bits & ty.as_int().bounds(false).1,
            Self::Float(layout, bits) => {
                actual == bits || layout.is_nan(actual) && layout.is_nan(bits)
            }
            Self::Either(a, b) => {
                [a, b].iter().any(|&bits| Self::Float(BF16, bits).allows(actual, ty))
            }
            Self::Between(low, _) if BF16.is_nan(low) => BF16.is_nan(actual),
            Self::Between(low, high) => [(low, actual), (actual, high)]
                .iter()
                .all(|&(a, b)| read(a).compare(read(b)).is_some_and(Ordering::is_le)),
            Self::Anything => true,
        }
    }
}

fn read(bits: u128) -> Number {
    BF16.decode(bits)
}

fn rounded(x: Number) -> Expected {
    Expected::Float(BF16, BF16.encode(x))
}

fn call<'a>(name: &'a str, operands: &'a [Type], results: &'a [Type]) -> Call<'a> {
    Call { name, operands, constant: None, results, stored: 0 }
}

/// Runs `call` on each of the `batches` that `inputs` makes, and compares it with `oracle`.
fn check<const N: usize>(
    call: Call<'_>,
    shapes: &[Shape],
    batches: std::ops::Range<u32>,
    inputs: impl Fn(u32, u32, &mut Rng) -> [u128; N] + Sync,
    oracle: impl Fn([u128; N]) -> Expected + Sync,
) {
    let (kernels, ty) = (Kernel::all(&call, shapes), call.result());
    batches.into_par_iter().for_each(|batch| {
        let mut rng = Rng::new(batch.into());
        // An odd stride visits every index, and spreads the first few over the whole range.
        let inputs: Vec<_> = (0..BATCH)
            .map(|index| inputs(batch, index.wrapping_mul(40503) % BATCH, &mut rng))
            .collect();
        let expected: Vec<_> = inputs.iter().map(|&input| oracle(input)).collect();
        let mut arrays = vec![Vec::new(); N];
        for (index, (array, ty)) in arrays.iter_mut().zip(call.operands).enumerate() {
            inputs
                .iter()
                .for_each(|input| array.extend(&input[index].to_le_bytes()[..ty.bytes() as usize]));
        }
        for kernel in &kernels {
            let count = if kernel.shape == Shape::Uniform { UNIFORM_INPUTS } else { inputs.len() };
            let results = kernel.run(&arrays, count, ty, batch.into());
            for (index, bytes) in results.chunks(ty.bytes() as usize).enumerate() {
                let actual = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u128::from(byte));
                assert!(
                    expected[index].allows(actual, ty),
                    "{call:?} on {:?}, {:?}: {:x?} gives {actual:x}, not {:x?}",
                    kernel.target,
                    kernel.shape,
                    inputs[index],
                    expected[index]
                );
            }
        }
    });
}

fn every_input(call: Call<'_>, oracle: impl Fn(u128) -> Expected + Sync) {
    let shapes =
        if call.constant.is_some() { &[Shape::Scalar, Shape::Uniform][..] } else { &SHAPES };
    check(call, shapes, 0..1, |_, index, _| [index.into()], |[x]| oracle(x));
}

/// Checks an operation with 2^32 inputs, which `inputs` makes from their high and low halves.
fn sweep<const N: usize>(
    call: Call<'_>,
    sample: impl Fn(&mut Rng) -> [u128; N] + Sync,
    inputs: impl Fn(u128, u128) -> [u128; N] + Sync,
    oracle: impl Fn([u128; N]) -> Expected + Sync,
) {
    let Ok(slice) = std::env::var("HALFWAVE_SWEEP") else {
        let shapes = [&SHAPES[..], &[Shape::Wide]].concat();
        return check(call, &shapes, 0..2, |_, _, rng| sample(rng), oracle);
    };
    let numbers =
        slice.split_once('/').and_then(|(i, n)| i.parse::<u64>().ok().zip(n.parse::<u64>().ok()));
    let (i, n) = numbers
        .filter(|&(i, n)| (1..=n).contains(&i))
        .expect("HALFWAVE_SWEEP is I/N, from 1/N to N/N");
    let [start, end] = [i - 1, i].map(|i| (i * u64::from(BATCH) / n) as u32);
    check(call, &[Shape::Wide], start..end, |high, low, _| inputs(high.into(), low.into()), oracle);
}

fn pair(rng: &mut Rng) -> [u128; 2] {
    let [a, b, c] = samples::fma(rng);
    // The second is near the first, or else the product or the quotient is at the edge of the range.
    rng.pick(&[[a, b], [a, (0x7f00_u128.wrapping_sub(b)) & 0xffff], [a, c], [a, a ^ c & 0x83ff]])
}

fn sweep_pairs(name: &str, oracle: impl Fn(Number, Number) -> Number + Sync) {
    sweep(
        call(name, &[I16; 2], &[I16]),
        pair,
        |a, b| [a, b],
        |[a, b]| rounded(oracle(read(a), read(b))),
    );
}

#[test]
fn sweep_add() {
    sweep_pairs("add", Number::plus);
}

#[test]
fn sweep_mul() {
    sweep_pairs("mul", Number::times);
}

#[test]
fn sweep_div() {
    sweep_pairs("div", Number::over);
}

#[test]
fn sweep_from_f32() {
    let sample = |rng: &mut Rng| {
        let (high, low) = (samples::fma(rng)[2], rng.below(BATCH));
        [high << 16 | u128::from(rng.pick(&[0, 1, 0x7fff, 0x8000, 0x8001, 0xffff, low]))]
    };
    sweep(
        call("from_float", &[F32], &[I16]),
        sample,
        |high, low| [high << 16 | low],
        |[x]| rounded(SINGLE.decode(x)),
    );
}

fn integer(name: &str, ty: Type, bits: u128) -> Expected {
    let negative = name == "from_sint" && bits >> (ty.bits() - 1) == 1;
    rounded(Number::integer(
        negative,
        if negative { bits.wrapping_neg() & ty.bounds(false).1 } else { bits },
    ))
}

#[test]
fn sweep_from_i32() {
    for name in ["from_sint", "from_uint"] {
        let sample = |rng: &mut Rng| [samples::near_tie(rng, 32)];
        sweep(
            call(name, &[I32], &[I16]),
            sample,
            |high, low| [high << 16 | low],
            |[x]| integer(name, I32, x),
        );
    }
}

#[test]
fn hard_cases() {
    let fused = |[a, b, c]: [u128; 3]| BF16.encode(read(a).times(read(b)).plus(read(c)));
    let unfused = |[a, b, c]: [u128; 3]| fused([BF16.encode(read(a).times(read(b))), 0x3f80, c]);
    let triples = |_, _, rng: &mut Rng| samples::fma(rng);
    check(call("fma", &[I16; 3], &[I16]), &SHAPES, 0..4, triples, |x| {
        Expected::Float(BF16, fused(x))
    });
    check(call("fmuladd", &[I16; 3], &[I16]), &SHAPES, 0..1, triples, |x| {
        Expected::Either(fused(x), unfused(x))
    });
    let doubles = |_, _, rng: &mut Rng| [samples::double(rng)];
    check(call("from_float", &[F64], &[I16]), &SHAPES, 0..2, doubles, |[x]| {
        rounded(DOUBLE.decode(x))
    });
    for name in ["from_sint", "from_uint"] {
        for ty in [I8, I16, I64, I128] {
            let inputs = |_, index: u32, rng: &mut Rng| match ty.bits() {
                ..=16 => [u128::from(index) & ty.bounds(false).1],
                width => [samples::near_tie(rng, width)],
            };
            check(call(name, &[ty], &[I16]), &SHAPES, 0..1, inputs, |[x]| integer(name, ty, x));
        }
    }
}

#[test]
fn other_binary_operations() {
    let sampled = |call, shapes: &[Shape], oracle: &(dyn Fn(u128, u128) -> Expected + Sync)| {
        check(call, shapes, 0..1, |_, _, rng| pair(rng), |[a, b]| oracle(a, b));
    };
    let binary = |name| call(name, &[I16; 2], &[I16]);
    sampled(binary("sub"), &SHAPES, &|a, b| rounded(read(a).plus(read(b).negated())));
    sampled(binary("rem"), &SHAPES, &|a, b| rounded(read(a).remainder(read(b))));
    sampled(binary("copysign"), &SHAPES, &|a, b| Expected::Bits(a & 0x7fff | b & 0x8000));
    let exponents = |_, x: u32, rng: &mut Rng| [x.into(), rng.below(600).wrapping_sub(300).into()];
    check(call("ldexp", &[I16, I32], &[I16]), &SHAPES, 0..1, exponents, |[x, n]| {
        rounded(read(x).scaled(n as i32))
    });
    for (names, first) in [
        (["minimum", "minimumnum", "minnum"], Ordering::Less),
        (["maximum", "maximumnum", "maxnum"], Ordering::Greater),
    ] {
        // Between zeros the negative one is the lesser.
        let extreme = |a: u128, b: u128| {
            let order = read(a).compare(read(b)).map(|order| order.then(b.cmp(&a)));
            if order.map_or(!BF16.is_nan(a), |order| order == first) { a } else { b }
        };
        let nan = |a, b| [a, b].into_iter().find(|&x| BF16.is_nan(x));
        sampled(binary(names[0]), &SHAPES, &|a, b| {
            Expected::Float(BF16, nan(a, b).unwrap_or(extreme(a, b)))
        });
        sampled(binary(names[1]), &SHAPES, &|a, b| Expected::Float(BF16, extreme(a, b)));
        sampled(binary(names[2]), &SHAPES, &|a, b| {
            let signalling = nan(a, b).filter(|x| x & 0x40 == 0);
            Expected::Either(extreme(a, b), signalling.unwrap_or(extreme(a, b)))
        });
    }
    for relations in 0..16 {
        let compare = Call { constant: Some(relations), ..call("compare", &[I16; 2], &[I8]) };
        sampled(compare, &[Shape::Scalar], &|a, b| {
            let relation =
                read(a).compare(read(b)).map_or(8, |order| [4, 1, 2][(order as i8 + 1) as usize]);
            Expected::Bits((relations & relation != 0).into())
        });
    }
}

#[test]
fn exact_unary_operations() {
    let unary = |name| call(name, &[I16], &[I16]);
    every_input(unary("neg"), |x| Expected::Bits(x ^ 0x8000));
    every_input(unary("abs"), |x| Expected::Bits(x & 0x7fff));
    every_input(unary("sqrt"), |x| rounded(read(x).root()));
    every_input(unary("canonicalize"), |x| rounded(read(x)));
    every_input(unary("sign"), |x| match read(x).magnitude {
        Magnitude::Nan => Expected::Bits(0),
        Magnitude::Finite(0, _) => Expected::Bits(x),
        _ => rounded(Number::integer(read(x).negative, 1)),
    });
    for (name, rounding) in
        [("floor", DOWN), ("ceil", UP), ("trunc", TOWARD_ZERO), ("rint", NEAREST), ("round", AWAY)]
    {
        every_input(unary(name), |x| rounded(read(x).whole(rounding)));
    }
    let frexp = call("frexp", &[I16], &[I16, I32]);
    every_input(frexp, |x| rounded(read(x).scaled(-read(x).exponent())));
    every_input(Call { stored: 1, ..frexp }, |x| Expected::Bits(read(x).exponent() as u128));
    for class in 0..10 {
        every_input(Call { constant: Some(1 << class), ..call("class", &[I16], &[I8]) }, |x| {
            let rank =
                [1, 0x80, 0x7f80].iter().filter(|&&least| x & 0x7fff >= least).count() as u128;
            let own = match read(x) {
                Number { magnitude: Magnitude::Nan, .. } => x >> 6 & 1,
                Number { negative: true, .. } => 5 - rank,
                Number { negative: false, .. } => 6 + rank,
            };
            Expected::Bits((own == class).into())
        });
    }
}

#[test]
fn conversions_of_every_input() {
    every_input(call("from_float", &[F16], &[I16]), |x| rounded(HALF.decode(x)));
    for (ty, layout) in [(F16, HALF), (F32, SINGLE), (F64, DOUBLE)] {
        every_input(call("to_float", &[I16], &[ty]), |x| {
            Expected::Float(layout, layout.encode(read(x)))
        });
    }
    for ty in [I8, I16, I32, I64, I128] {
        for (name, is_signed) in [("to_sint", true), ("to_uint", false)] {
            let above = ty.bounds(is_signed).1;
            let below = if is_signed { above + 1 } else { 0 };
            let saturated = |x| read(x).saturated(below, above);
            every_input(call(&format!("{name}_sat"), &[I16], &[ty]), |x| {
                Expected::Bits(saturated(x))
            });
            every_input(call(name, &[I16], &[ty]), |x| {
                let whole = read(x).whole(TOWARD_ZERO);
                let limit = if whole.negative { below } else { above };
                let fits = matches!(whole.magnitude, Magnitude::Finite(digits, exponent) if digits << exponent <= limit);
                if fits { Expected::Bits(saturated(x)) } else { Expected::Anything }
            });
        }
    }
}

/// The result is that of a value within 2^-15 of the host's f64 one, relatively.
#[test]
fn transcendentals_of_every_input() {
    let functions = [
        ("exp2", f64::exp2 as fn(f64) -> f64),
        ("exp", f64::exp),
        ("exp10", |x| 10_f64.powf(x)),
        ("log2", f64::log2),
        ("log", f64::ln),
        ("log10", f64::log10),
        ("sin", f64::sin),
        ("cos", f64::cos),
    ];
    for (name, function) in functions {
        every_input(call(name, &[I16], &[I16]), |bits| {
            let x = f64::from(f32::from_bits((bits as u32) << 16));
            let exact = function(x);
            let slack = if exact.is_finite() { exact.abs() * 2_f64.powi(-15) } else { 0.0 };
            let [low, high] = [exact - slack, exact + slack]
                .map(|y| BF16.encode(DOUBLE.decode(y.to_bits().into())));
            Expected::Between(low, high)
        });
    }
}
