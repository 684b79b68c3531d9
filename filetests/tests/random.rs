//! A few random programs on each target. `examples/random_programs.rs` runs many.

use halfwave_filetests::differential::run_seed;
use halfwave_machine_code::Target;
use rayon::prelude::*;

#[test]
fn compiled_programs_agree_with_the_evaluator() {
    let failure =
        (0..400).into_par_iter().find_map_first(|seed| run_seed(seed, &Target::PRIMARY).pop());
    if let Some(failure) = failure {
        panic!("{}\n{}", failure.message, failure.reproducer());
    }
}
