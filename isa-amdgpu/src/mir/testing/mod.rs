//! What the tests of the scheduler and the allocators share.

mod faults;
mod generator;
mod interpreter;
mod scalar_code;
mod vector_code;

pub(crate) use faults::Audit;
pub(crate) use generator::Generator;
pub(crate) use interpreter::Behaviour;

use super::{Function, Phase, validate};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

/// How many seeds to try. `HALFWAVE_SEEDS` sets it for a long run.
pub(crate) fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("HALFWAVE_SEEDS")
        .map_or(150, |count| count.parse().expect("a number of seeds"))
}

/// Holds `function` to `phase`, which a pass has just brought it to.
#[track_caller]
pub(crate) fn assert_valid(function: &mut Function, phase: Phase) {
    function.phase = phase;
    if let Err(fault) = validate(function) {
        panic!("{}\n{function}", fault.message);
    }
}

/// Seeded choices.
struct Dice(TestRng);

impl Dice {
    fn new(seed: u64) -> Self {
        Self(TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4)))
    }

    fn below(&mut self, bound: usize) -> usize {
        self.0.next_u32() as usize % bound
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> Option<T> {
        choices.get(self.below(choices.len().max(1))).copied()
    }
}
