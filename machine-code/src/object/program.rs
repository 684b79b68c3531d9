//! What a code object is made from: functions, data, and the references between them.

use std::ops::Range;

use super::Kernel;
use crate::{Inst, Target};

/// Everything that goes into one code object.
#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    /// What the code is for.
    pub target: Target,
    /// Kernels and callable functions, in the order in which they are laid out.
    pub functions: Vec<Function>,
    /// Global variables and constants.
    pub data: Vec<Data>,
    /// Further global symbols.
    pub aliases: Vec<Alias>,
    /// The formats with which the runtime decodes the `printf` buffer.
    pub printf_formats: Vec<String>,
}

impl Program {
    /// A program of only these functions.
    pub fn new(target: Target, functions: Vec<Function>) -> Self {
        Self {
            target,
            functions,
            data: Vec::new(),
            aliases: Vec::new(),
            printf_formats: Vec::new(),
        }
    }
}

/// A global symbol for a function, or for part of some data.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alias {
    /// Its symbol: any text without a NUL.
    pub name: String,
    /// A function or data.
    pub referent: Referent,
    /// The bytes that it names of data, if not all of them.
    pub part: Option<Range<u64>>,
}

/// Who can see a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// Only this code object. A kernel is visible whatever its linkage.
    Local,
    /// The host too.
    Global,
}

/// A kernel or a callable function.
#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    /// Its symbol: any text without a NUL.
    pub name: String,
    /// Who can see it.
    pub linkage: Linkage,
    /// A power of two up to [`Data::MAX_ALIGNMENT`]. Code is aligned further where it must be.
    pub alignment: u32,
    /// How it is launched, if it is a kernel.
    pub kernel: Option<Kernel>,
    /// Its instructions. Each branch has its final distance in `mods.imm`.
    pub code: Vec<Inst>,
    /// The literals of `code` that are filled in at layout, in any order.
    pub references: Vec<Reference>,
}

impl Function {
    /// Who can see its symbol.
    pub(super) fn visibility(&self) -> Linkage {
        if self.kernel.is_some() { Linkage::Global } else { self.linkage }
    }

    /// What its address is a multiple of.
    pub(super) fn entry_alignment(&self) -> u64 {
        let least = if self.kernel.is_some() { Kernel::ENTRY_ALIGNMENT } else { 4 };
        least.max(self.alignment.into())
    }
}

/// Something that has an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Referent {
    /// An index into [`Program::functions`].
    Function(u32),
    /// An index into [`Program::data`].
    Data(u32),
    /// An instruction of the referring function, for a long branch.
    Inst(u32),
}

/// One half of a 64-bit distance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressHalf {
    /// Bits 31:0.
    Low,
    /// Bits 63:32.
    High,
}

/// A literal that holds half of `referent + addend - pc`, where `pc` is what an `s_getpc_b64` gave.
/// Other instructions may lie between the two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference {
    /// The index of the instruction, which has an [`Operand::Literal`](crate::Operand::Literal) of any value.
    pub inst: u32,
    /// The index of the `s_getpc_b64`.
    pub getpc: u32,
    /// What is referred to.
    pub referent: Referent,
    /// Bytes from its start.
    pub addend: i64,
    /// Which half the literal holds.
    pub half: AddressHalf,
}

/// A global variable or constant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Data {
    /// Its symbol: any text without a NUL.
    pub name: String,
    /// Who can see it.
    pub linkage: Linkage,
    /// Whether code may store to it.
    pub writable: bool,
    /// A power of two up to [`Data::MAX_ALIGNMENT`].
    pub alignment: u32,
    /// Its size in bytes.
    pub size: u64,
    /// Its first bytes; the rest are zero.
    pub bytes: Vec<u8>,
    /// Addresses that the loader stores in it.
    pub pointers: Vec<Pointer>,
}

impl Data {
    /// The alignment of the block that the runtime loads a code object into.
    pub const MAX_ALIGNMENT: u32 = 256;
}

/// A 64-bit absolute address inside a [`Data`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointer {
    /// Where it is stored, in bytes from the start.
    pub offset: u64,
    /// What it points to: a function or data.
    pub referent: Referent,
    /// Bytes from the referent's start.
    pub addend: i64,
}
