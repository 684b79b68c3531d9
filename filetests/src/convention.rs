//! Calls a compiled function from outside, as LLVM's code would, with some lanes inactive.
//!
//! Caller and callee from one compiler could agree on a wrong convention. Here the simulator is the
//! caller, and checks that callee-saved registers and inactive lanes survive.

use crate::case::Values;
use crate::simulate::device;
use cranelift_codegen::ir::ArgumentPurpose;
use halfwave_gpu_ir::Function;
use halfwave_isa_amdgpu::hardware_mode;
use halfwave_simulator::{Call, Error, Lanes, Program};

/// Arguments past this many words go on the stack.
const ARGUMENT_REGISTERS: usize = 31;
/// Calls use every second lane, of as many as the narrowest wave has.
pub(crate) const ROWS: usize = 16;

/// Whether [`call`] can pass the function's arguments.
pub(crate) fn is_plain(function: &Function) -> bool {
    let params = &function.body.signature.params;
    params.iter().all(|param| !matches!(param.purpose, ArgumentPurpose::StructArgument(_)))
}

fn lane(row: usize) -> usize {
    2 * row + 1
}

/// The results of `symbol`, which is the code of `function`, on each of at most [`ROWS`] rows.
pub(crate) fn call(
    program: &Program,
    symbol: &str,
    function: &Function,
    rows: &[&Values],
) -> Result<Vec<Values>, Error> {
    let mut words: Vec<Lanes> = Vec::new();
    for (row, arguments) in rows.iter().enumerate() {
        for (index, bytes) in arguments.iter().flat_map(|argument| argument.chunks(4)).enumerate() {
            // The bits above a narrow argument are undefined.
            let mut word = [0xa5; 4];
            word[..bytes.len()].copy_from_slice(bytes);
            words.resize(words.len().max(index + 1), [0; 64]);
            words[index][lane(row)] = u32::from_le_bytes(word);
        }
    }
    let (vgprs, stack) = words.split_at(words.len().min(ARGUMENT_REGISTERS));
    let exec = (0..rows.len()).map(|row| 1 << lane(row)).sum();
    let returned = device(program).call(&Call {
        exec,
        vgprs,
        stack,
        mode: hardware_mode(function.float_mode),
        lds: &[0xa5; 1 << 16],
        ..Call::new(symbol)
    })?;
    let results = |row| {
        let mut words = returned.vgprs.iter().map(|register| register[lane(row)].to_le_bytes());
        let sizes =
            function.body.signature.returns.iter().map(|result| result.value_type.bytes() as usize);
        sizes
            .map(|size| words.by_ref().take(size.div_ceil(4)).flatten().take(size).collect())
            .collect()
    };
    Ok((0..rows.len()).map(results).collect())
}
