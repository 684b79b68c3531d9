//! The instruction table: one row per operation, which drives the encoder, decoder and printer.
//!
//! A row is a name, the opcode's number on gfx7, gfx900, gfx942 and gfx11 (`_` where it is absent),
//! and a description in the words of [`row`]. The mnemonic is the name in snake case unless the row
//! gives another. Each family's macro appends its rows and hands on to the next, so that they all
//! end up in one enum.

mod compare;
mod forms;
mod index;
mod info;
mod lds;
mod meaning;
mod memory;
mod operand;
mod packed;
mod row;
mod scalar;
mod vector;

pub use forms::AllowedModifiers;
pub use info::*;
pub use meaning::*;
pub use operand::*;

use self::{
    compare::compare_rows, lds::lds_rows, memory::memory_rows, packed::packed_rows,
    scalar::scalar_rows, vector::vector_rows,
};
use crate::Target;

/// An entry of a column: a number, or `_` for none.
macro_rules! number {
    (_) => {
        None
    };
    ($number:literal) => {
        Some($number)
    };
}

pub(crate) use number;

macro_rules! table {
    (; $($name:ident [$($number:tt)*] $row:expr;)*) => {
        /// An operation, under its gfx9 name where it has one.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u16)]
        #[expect(missing_docs, reason = "the names are the hardware's")]
        pub enum Opcode { $($name,)* }

        const OPCODES: &[Opcode] = &[$(Opcode::$name,)*];
        const VARIANT_NAMES: &[&str] = &[$(stringify!($name),)*];

        static ROWS: [Info; Opcode::COUNT] = {
            use self::row::*;
            use crate::{Isa, Part::*};
            use meaning::{CompareKind as Kind, CompareType as Type, Condition::*, Space::*};
            use info::{Immediate::{Signed, Unsigned}, OtherHalf::*};
            [$($row.numbered([$(number!($number)),*]),)*]
        };
    };
}

scalar_rows!(compare_rows vector_rows packed_rows memory_rows lds_rows table;);

impl Opcode {
    /// Every opcode, in the order of their discriminants.
    pub const ALL: &[Self] = OPCODES;
    /// How many opcodes there are.
    pub const COUNT: usize = OPCODES.len();

    /// The opcode's row.
    #[inline]
    pub const fn info(self) -> &'static Info {
        &ROWS[self as usize]
    }

    /// Its number within its native format, if the target has it.
    #[inline]
    pub fn number(self, target: Target) -> Option<u16> {
        self.info().numbers[target.processor.isa as usize]
    }

    /// Its native format. Some opcodes are VOP2 on one generation and VOP3 on another.
    #[inline]
    pub fn format(self, target: Target) -> Format {
        self.info().formats[target.processor.isa as usize]
    }

    /// Its mnemonic in the target's assembly.
    pub fn mnemonic(self, target: Target) -> &'static str {
        self.info().renamed[target.processor.isa as usize].unwrap_or_else(|| self.name())
    }
}
