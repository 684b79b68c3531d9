//! What a [`Compiler`](crate::Compiler) can be asked to do differently.

use crate::Steps;
use halfwave_optimize::Passes;

/// How to compile. The default gives the best code; the rest is for profiling and finding faults.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// Whether the hint pass steers 16-bit values and tuples into place.
    pub hints: bool,
    /// The optimisation passes that run.
    pub passes: Passes,
    /// The most threads that compile a module's functions, or 0 for one on each core. The output
    /// does not depend on it.
    pub threads: usize,
    /// Fewer VGPRs than the target has, to force spills. It is raised to what one instruction needs.
    pub vgpr_limit: Option<u32>,
    /// Fewer SGPRs than the target has, to force spills. It is raised likewise.
    pub sgpr_limit: Option<u32>,
    /// Whether independent checkers run between the passes. Those of each pass's form also run
    /// in any build with debug assertions.
    pub validate: bool,
    /// The [optional](crate::Step::is_optional) steps that do not run.
    pub skipped: Steps,
    /// The steps after which each function is [printed](crate::Compiler::take_printed).
    pub print_after: Steps,
    /// Whether the code object and the assembly get a line table. No instruction depends on it.
    pub line_table: bool,
    /// The LDS bytes that launches will add. It only decides how many registers a kernel may take
    /// without losing occupancy, so any launch stays right.
    pub dynamic_lds: u32,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            hints: true,
            passes: Passes::ALL,
            threads: 1,
            vgpr_limit: None,
            sgpr_limit: None,
            validate: false,
            skipped: Steps::NONE,
            print_after: Steps::NONE,
            line_table: false,
            dynamic_lds: 0,
        }
    }
}

/// A point in the pipeline whose program can be printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// CLIF after the optimiser.
    Optimized,
    /// CLIF in legal form, as instruction selection gets it.
    Legalized,
    /// Machine IR before register allocation.
    Mir,
    /// The groups, halves and partners that the hint pass chose.
    Hints,
}
