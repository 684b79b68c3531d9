//! Compiles a module, checks the code statically, and runs it on the simulator.

use halfwave_evaluator::Datum;
use halfwave_gpu_ir::Module;
use halfwave_isa_amdgpu::{Compiler, Options};
use halfwave_machine_code::Target;
use halfwave_random::Launch;
use halfwave_simulator::{Argument, Arguments, Device, Dispatch, Program, check::check};

/// Why compiled code cannot be used, or is wrong.
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    /// The compiler gave an error.
    #[error(transparent)]
    Refused(#[from] halfwave_gpu_ir::Error),
    /// The static checker found something.
    #[error("the checker finds: {0}")]
    Finding(String),
    /// The code did not load, or did not run to its end.
    #[error(transparent)]
    Simulation(#[from] halfwave_simulator::Error),
    /// A buffer differs from the reference evaluator's.
    #[error("buffer {buffer} holds {found} from byte {offset}; expected {expected}")]
    Mismatch {
        /// Which buffer, from 0.
        buffer: usize,
        /// The start of the first wrong word.
        offset: usize,
        /// The word.
        found: Datum,
        /// The evaluator's word.
        expected: Datum,
    },
}

/// Code for `target` that the static checker accepts.
pub fn build(module: Module, target: Target, options: Options) -> Result<Program, Problem> {
    let program = Program::load_with(
        Compiler::new(target, options).compile(module)?.code_object(),
        Some(target.wave),
    )?;
    match check(program.code_object()).first() {
        Some(finding) => Err(Problem::Finding(finding.to_string())),
        None => Ok(program),
    }
}

/// A simulator whose approximate instructions err as far as they may.
pub fn device(program: &Program) -> Device<'_> {
    Device::new(program, simulator_options())
}

/// The options of [`device`].
pub fn simulator_options() -> halfwave_simulator::Options {
    halfwave_simulator::Options { perturb: true, ..Default::default() }
}

/// The contents of each buffer after `launch`.
pub fn dispatch(
    program: &Program,
    launch: &Launch,
) -> Result<Vec<Vec<u8>>, halfwave_simulator::Error> {
    let mut device = device(program);
    let (arguments, buffers) = launch.bind(|bytes| device.allocate(bytes));
    let arguments: Vec<_> = arguments.into_iter().map(Argument::Bytes).collect();
    device.dispatch(&Dispatch {
        kernel: &launch.kernel,
        workgroups: launch.grid.workgroups,
        workgroup_size: launch.grid.workgroup_size,
        dynamic_lds: launch.grid.dynamic_lds,
        arguments: Arguments::Typed(&arguments),
    })?;
    buffers.into_iter().map(|(address, len)| Ok(device.read(address, len)?.to_vec())).collect()
}

/// Fails unless the evaluator's buffers allow those that were found.
pub(crate) fn compare(expected: &[Datum], found: &[Vec<u8>]) -> Result<(), Problem> {
    for (buffer, (expected, found)) in expected.iter().zip(found).enumerate() {
        if let Some(at) = expected.first_difference(found) {
            let word = at & !3..found.len().min((at | 3) + 1);
            let (offset, found, expected) =
                (word.start, Datum::new(&found[word.clone()]), expected.slice(word));
            return Err(Problem::Mismatch { buffer, offset, found, expected });
        }
    }
    Ok(())
}
