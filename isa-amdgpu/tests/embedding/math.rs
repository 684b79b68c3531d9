//! `tanh`, `erf` and `pow` stay within their stated errors, under the simulator's perturbation.

use half::bf16;
use halfwave_isa_amdgpu::cranelift_codegen::ir::{Endianness, MemFlagsData};
use halfwave_isa_amdgpu::prelude::*;
use types::{F32, I16, I32};

use crate::support::{GLOBAL, compile, kernel, launch, mapping, noise, results, targets};

const SPECIAL: [f32; 16] = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    0.5,
    -0.5,
    2.0,
    -2.0,
    3.0,
    -3.0,
    1e-40,
    f32::MAX,
    f32::MIN,
    f32::INFINITY,
    f32::NEG_INFINITY,
    f32::NAN,
];

/// The distance from `exact`, in units of the last place of its nearest f32.
fn ulps(got: f32, exact: f64) -> f64 {
    let nearest = exact as f32;
    if got.to_bits() == nearest.to_bits() || got.is_nan() && exact.is_nan() {
        return 0.0;
    }
    let size = nearest.abs().min(f32::MAX.next_down());
    let error = (f64::from(got) - exact).abs() / f64::from(size.next_up() - size);
    if error.is_nan() || exact == 0.0 { f64::INFINITY } else { error }
}

fn check(
    bound: f64,
    pairs: &[[f32; 2]],
    build: impl Fn(&mut FunctionBuilder, Value, Value) -> Value,
    exact: impl Fn(f64, f64) -> f64,
) {
    let module = kernel(|b, words| {
        let i = b.global_id_x();
        let pair = b.load_element(GLOBAL, F32.by(2).unwrap(), words, i);
        let [x, y] = [0, 1].map(|lane| b.ins().extractlane(pair, lane));
        let result = build(b, x, y);
        let pair = b.ins().insertlane(pair, result, 0);
        b.store_element(GLOBAL, pair, words, i);
    });
    let words = Vec::from_iter(pairs.as_flattened().iter().map(|number| number.to_bits()));
    for (target, seed) in targets().zip(0..) {
        let outcome =
            launch(&compile(module.clone(), target), [pairs.len() as u32 / 64, 64], seed, &words);
        for (&[x, y], &got) in pairs.iter().zip(outcome.words.iter().step_by(2)) {
            let (got, exact) = (f32::from_bits(got), exact(x.into(), y.into()));
            assert!(
                ulps(got, exact) <= bound,
                "{x:e}, {y:e} gives {got:e}, not {exact:e}, on {target}"
            );
        }
    }
}

/// Every pair of special values, and then `shape` of pairs of random words.
fn pairs(shape: impl Fn(u32, u32) -> [f32; 2]) -> Vec<[f32; 2]> {
    let special = SPECIAL.into_iter().flat_map(|x| SPECIAL.map(|y| [x, y]));
    special.chain(noise(1 << 16).chunks(2).map(|words| shape(words[0], words[1]))).collect()
}

fn within(word: u32, bound: f32) -> f32 {
    word.cast_signed() as f32 / 2f32.powi(31) * bound
}

fn operands() -> Vec<[f32; 2]> {
    pairs(|x, choice| [if choice % 4 == 0 { f32::from_bits(x) } else { within(x, 5.0) }, 0.0])
}

#[test]
fn tanh_is_within_its_error() {
    check(3.0, &operands(), |b, x, _| b.tanh(x), |x, _| x.tanh());
}

#[test]
fn erf_is_within_its_error() {
    check(2.0, &operands(), |b, x, _| b.erf(x), |x, _| libm::erf(x));
}

#[test]
fn pow_is_within_its_error() {
    let pairs = pairs(|x, y| {
        let base = if y & 256 == 0 { f32::from_bits(x) } else { within(x, 2.0) };
        // Such that the result is most often in range.
        let exponent = within(y, 150.0) / base.abs().log2();
        [base, if y & 512 == 0 { exponent } else { exponent.round() }]
    });
    check(3.0, &pairs, |b, x, y| b.pow(x, y), f64::powf);
}

#[test]
fn vectors_of_bf16_go_element_by_element() {
    let module = mapping(|b, word| {
        let flags = MemFlagsData::new();
        let flags = flags.with_endianness(Endianness::Little);
        let pair = b.ins().bitcast(I16.by(2).unwrap(), flags, word);
        let result = b.tanh(pair);
        b.ins().bitcast(I32, flags, result)
    });
    let words = Vec::from_iter((0x3c00..0x4100).map(|bits| bits << 16 | bits ^ 0x8001));
    let tanh = |bits: u32| {
        u32::from(bf16::from_f64(bf16::from_bits(bits as u16).to_f64().tanh()).to_bits())
    };
    let expected = Vec::from_iter(words.iter().map(|&word| tanh(word >> 16) << 16 | tanh(word)));
    assert_eq!(results(&module, Target::GFX1100, &words), expected);
}
