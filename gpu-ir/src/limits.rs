//! The sizes past which a module is refused, whether it comes from text or from the builder.

use crate::{Error, Function, Result};
use cranelift_codegen::ir::{AbiParam, Type};

/// The most 32-bit words in a block's parameters or in one side of a signature. Cranelift numbers
/// parameters in 16 bits, and legalization gives each word its own.
const LIST_WORDS: u64 = 1 << 15;
/// Log2 of the greatest alignment of a variable or stack slot. All of LDS is no larger.
const PLACEMENT_LOG2: u32 = 16;

/// Checks the parameter lists and stack slots of `function`.
pub(crate) fn check_function(function: &Function) -> Result<()> {
    let (body, dfg) = (&function.body, &function.body.dfg);
    let check_side = |side: &[AbiParam]| check_list(side.iter().map(|param| param.value_type));
    for signature in dfg.signatures.values().chain([&body.signature]) {
        check_side(&signature.params)?;
        check_side(&signature.returns)?;
    }
    for block in body.layout.blocks().filter(|&block| dfg.block_is_valid(block)) {
        check_list(dfg.block_param_types(block))?;
    }
    body.sized_stack_slots
        .iter()
        .try_for_each(|(slot, data)| check_placement(data.align_shift.into(), || slot.to_string()))
}

/// Checks the alignment that the object called `name` asks for.
pub(crate) fn check_placement(align_log2: u32, name: impl FnOnce() -> String) -> Result<()> {
    if align_log2 <= PLACEMENT_LOG2 {
        return Ok(());
    }
    Err(Error::limit(format!("{} is aligned to more than {} bytes", name(), 1 << PLACEMENT_LOG2)))
}

fn check_list(types: impl Iterator<Item = Type>) -> Result<()> {
    let words = types.map(|ty| u64::from(ty.lane_count() * ty.lane_bits().div_ceil(32)));
    check_words(words.sum())
}

/// Checks the size of a list of parameters, arguments or results.
pub(crate) fn check_words(words: u64) -> Result<()> {
    if words <= LIST_WORDS {
        return Ok(());
    }
    Err(Error::limit(format!("a list of parameters or results has more than {LIST_WORDS} words"))
        .with_help("keep the values in memory, and pass a pointer"))
}
