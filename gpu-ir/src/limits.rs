//! The sizes past which a module is refused, whichever front end it comes from.

use crate::{Error, Function, Result};
use cranelift_codegen::ir::{AbiParam, MemFlags, Type};

/// The most of something that input may have.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    /// The greatest count that is accepted.
    pub most: u64,
    /// What is counted, as in `bits in an integer`.
    pub what: &'static str,
    /// What to do about input that has more.
    pub help: &'static str,
}

impl Limit {
    /// Each function takes a few kilobytes to compile, however short its text is.
    pub const SYMBOLS: Self =
        Self::new(1 << 18, "functions and variables in a module", "split the module");

    /// The functions of a module are all in memory at once.
    pub const INSTRUCTIONS: Self =
        Self::new(5 << 19, "instructions in a module, once expanded", "split the module");

    /// A limit of `most` of `what`.
    pub const fn new(most: u64, what: &'static str, help: &'static str) -> Self {
        Self { most, what, help }
    }

    /// Refuses a `count` past the limit.
    #[inline]
    pub fn check(self, count: u64) -> Result<()> {
        if count <= self.most { Ok(()) } else { Err(self.exceeded()) }
    }

    /// The error for input past the limit.
    #[cold]
    pub fn exceeded(self) -> Error {
        Error::limit(format!("the limit is {} {}", self.most, self.what)).with_help(self.help)
    }
}

/// Cranelift numbers parameters in 16 bits, and legalization gives each word its own.
pub(crate) const LIST_WORDS: Limit = Limit::new(
    1 << 15,
    "words in a list of parameters or results",
    "keep the values in memory, and pass a pointer",
);
/// More than any access gains from.
pub(crate) const ALIGNMENT: Limit =
    Limit::new(1 << 16, "bytes of alignment for a variable or stack slot", "ask for less");
/// Cranelift numbers them in 16 bits, and inlining may add 10,000.
pub(crate) const MEMORY_FLAGS: Limit =
    Limit::new(50_000, "combinations of memory flags and region in a function", "share regions");
const TABLE_ENTRIES: Limit =
    Limit::new(1 << 16, "entries in a function's jump tables", "look the results up in a constant");

/// Checks the parameter lists, memory flags, jump tables and stack slots of `function`.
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
    if MemFlags::with_number(MEMORY_FLAGS.most as u32).is_some_and(|it| dfg.mem_flags.is_valid(it))
    {
        return Err(MEMORY_FLAGS.exceeded());
    }
    TABLE_ENTRIES
        .check(dfg.jump_tables.values().map(|table| table.as_slice().len() as u64).sum())?;
    let mut slots = body.sized_stack_slots.values();
    slots.try_for_each(|slot| ALIGNMENT.check(2u64.saturating_pow(slot.align_shift.into())))
}

fn check_list(types: impl Iterator<Item = Type>) -> Result<()> {
    let words = types.map(|ty| u64::from(ty.lane_count() * ty.lane_bits().div_ceil(32)));
    LIST_WORDS.check(words.sum())
}
