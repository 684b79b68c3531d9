//! The instruction table: one row per operation, which drives the encoder, decoder and printer.
//!
//! A row is a name, an entry for each [`Isa`] in which the opcode changes, and a description in
//! the words of [`row`]:
//!
//! ```text
//! VAddCoU32 [Gfx7 37 "v_add_i32", Gfx9 25, Gfx10 783 Vop3] vop2(I32, [I32, I32]).carries();
//! ```
//!
//! An entry is the opcode's number, or `_` where it is gone. Then come its format unless that is
//! the description's, its mnemonic unless that is the name in snake case, and for a matrix product
//! `(8 passes)`. An instruction set with no entry takes the whole entry of its base.
//!
//! Each family's macro appends its rows and hands on to the next, so that they all end up in one
//! enum.

mod compare;
mod convert;
mod encoding;
mod forms;
mod index;
mod info;
mod lds;
mod matrix;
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
    compare::compare_rows, convert::convert_rows, encoding::Entry, lds::lds_rows,
    matrix::matrix_rows, memory::memory_rows, packed::packed_rows, scalar::scalar_rows,
    vector::vector_rows,
};
use crate::Isa;

/// A value that a row may leave out, or give as `_`.
macro_rules! optional {
    ($(_)?) => {
        None
    };
    ($value:expr) => {
        Some($value)
    };
}

pub(crate) use optional;

macro_rules! table {
    (; $(
        $name:ident
        [$($isa:ident $number:tt $($format:ident)? $($mnemonic:literal)? $(($passes:literal passes))?),*]
        $row:expr;
    )*) => {
        /// An operation, under its gfx9 name where it has one.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u16)]
        #[expect(missing_docs, reason = "the names are the hardware's")]
        pub enum Opcode { $($name,)* }

        const OPCODES: &[Opcode] = &[$(Opcode::$name,)*];
        const VARIANT_NAMES: &[&str] = &[$(stringify!($name),)*];

        static ROWS: [Info; Opcode::COUNT] = {
            use self::row::*;
            use crate::Part::*;
            use meaning::{CompareKind as Kind, CompareType as Type, Condition::*, Space::*};
            use info::{Immediate::{Signed, Unsigned}, OtherHalf::*};
            [$($row,)*]
        };

        static ENTRIES: &[&[(Isa, Entry)]] = &[$(&[$((Isa::$isa, Entry {
            number: optional!($number),
            format: optional!($(Format::$format)?),
            mnemonic: optional!($($mnemonic)?),
            passes: optional!($($passes)?),
        })),*],)*];
    };
}

scalar_rows!(compare_rows vector_rows convert_rows packed_rows matrix_rows memory_rows lds_rows table;);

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
}
