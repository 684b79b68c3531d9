//! The sweep's rules, on small functions and on inputs near the edges.
//!
//! Set `HALFWAVE_ROUNDS` to multiply the number of functions.

use crate::shapes::{PARAMS, Shape, edge, module};
use crate::{TARGETS, concrete, settings};
use cranelift_codegen::ir::types::I64;
use halfwave_evaluator::{Datum, Evaluator, Options};
use halfwave_gpu_ir::analysis::Globals;
use halfwave_gpu_ir::{AddressSpace, print, verify};
use halfwave_legalize::Legalizer;
use halfwave_optimize::{Optimizer, Passes};
use halfwave_random::Rng;

const INPUTS: usize = 24;

/// Compares a function with its optimised and its cleaned form. Returns how many results were exact.
fn check(seed: u64, shape: Shape, optimizer: &mut Optimizer) -> usize {
    let (original, globals) = (module(seed, shape), Globals::new());
    let target = &TARGETS[seed as usize % TARGETS.len()];
    let settings = settings(Passes::ALL, &globals, target);
    let mut optimized = original.clone();
    optimized.functions.values_mut().for_each(|function| optimizer.optimize(function, &settings));
    let mut cleaned = optimized.clone();
    for function in cleaned.functions.values_mut() {
        Legalizer::default().legalize(function, target).unwrap();
        optimizer.clean_up(function, &settings);
        halfwave_legalize::check(function, target).unwrap_or_else(|e| panic!("seed {seed}: {e}"));
    }
    let offsets = module(seed, if shape == Shape::Load { Shape::Offset } else { shape });
    let strict = Options { step_limit: 3000, ..Options::default() };
    let mut evaluators = [(&original, strict), (&optimized, concrete()), (&cleaned, concrete())]
        .map(|(module, options)| {
            verify(module).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
            Evaluator::new(module, options)
        });
    let bytes: Vec<u8> = (0..=255).collect();
    let buffer = evaluators.each_mut().map(|e| e.allocate(AddressSpace::Global, &bytes))[0];
    let (mut rng, mut exact) = (Rng::new(!seed), 0);
    let mut offsets = Evaluator::new(&offsets, strict);
    for _ in 0..INPUTS {
        let mut args: Vec<_> = PARAMS
            .iter()
            .chain(&[I64])
            .map(|&ty| Datum::scalar(ty, edge(&mut rng, ty).into()))
            .collect();
        if shape == Shape::Load {
            // The base is chosen so that the address lands in the buffer, whatever wraps.
            let offset = offsets.call("f", &args).unwrap()[0].bits() as u64;
            args[PARAMS.len()] = Datum::scalar(I64, (buffer + 128).wrapping_sub(offset).into());
        }
        let [reference, others @ ..] = &mut evaluators;
        let Ok(expected) = reference.call("f", &args) else { continue };
        exact += expected.iter().filter(|datum| datum.is_defined()).count();
        for (evaluator, module) in others.iter_mut().zip([&optimized, &cleaned]) {
            let found = evaluator.call("f", &args);
            let agrees = found
                .as_ref()
                .is_ok_and(|found| expected.iter().zip(found).all(|(e, f)| e.allows(&f.bytes())));
            let text =
                |data: &[Datum]| data.iter().map(Datum::to_string).collect::<Vec<_>>().join(", ");
            assert!(
                agrees,
                "seed {seed}: f({}) is {:?}, not {}\n{}{}",
                text(&args),
                found.as_deref().map(text),
                text(&expected),
                print(&original),
                print(module)
            );
        }
    }
    exact
}

fn check_seeds(count: u64, shape: Shape) {
    let rounds: u64 = std::env::var("HALFWAVE_ROUNDS").map_or(1, |factor| factor.parse().unwrap());
    let (count, mut optimizer) = (count * rounds, Optimizer::default());
    let exact: usize = (0..count).map(|seed| check(seed, shape, &mut optimizer)).sum();
    assert!(exact > count as usize * INPUTS / 4, "only {exact} results were exact");
}

#[test]
fn expressions_keep_their_values() {
    check_seeds(3000, Shape::Expression);
}

#[test]
fn a_broken_promise_does_not_reach_an_equal_expression() {
    check_seeds(1000, Shape::Twins);
}

#[test]
fn addresses_stay_the_same_where_indices_wrap() {
    check_seeds(1000, Shape::Load);
}

#[test]
fn loop_counters_take_the_same_values() {
    check_seeds(400, Shape::Loop);
}
