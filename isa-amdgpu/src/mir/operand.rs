//! Temporaries, and the operands that name them.

use cranelift_entity::entity_impl;
use halfwave_machine_code::{self as mc, OperandType, Part, Special, Target};

/// A value that will get a register.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Temp(u32);
entity_impl!(Temp, "t");

/// The register file and size of a temporary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    /// Either half of a VGPR. Only True16 targets have these.
    Half,
    /// A VGPR.
    Word,
    /// This many SGPRs: 1, 2, 4, 8 or 16.
    Scalar(u8),
}

impl Class {
    pub fn is_vector(self) -> bool {
        !matches!(self, Self::Scalar(_))
    }

    /// How many halves of VGPRs it takes.
    pub fn halves(self) -> u16 {
        match self {
            Self::Half => 1,
            Self::Word => 2,
            Self::Scalar(_) => 0,
        }
    }

    /// How many SGPRs it takes.
    pub fn sgprs(self) -> u8 {
        if let Self::Scalar(dwords) = self { dwords } else { 0 }
    }
}

/// Where an operand's bits are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Place {
    /// Anywhere: any bits will do, or the result is not wanted. In a vector tuple it stands for a
    /// register, or with a half as its part for half of one.
    Undefined,
    Temp(Temp),
    /// A constant that is not encoded yet. Only pseudo-instructions take these.
    Constant(u32),
    /// A physical register or an encoded constant.
    Fixed(mc::Operand),
}

/// Something that an instruction reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Operand {
    pub place: Place,
    /// The half of a register that is meant. A [`Class::Half`] temporary is always named whole,
    /// and allocation sets this to the half that it gets.
    pub part: Part,
    /// The register of a scalar tuple at which the operand starts.
    pub dword: u8,
    /// The machine instruction's source or destination slot. Adjacent vector operands in one slot
    /// form a tuple. For an operation that follows the calling convention, the register's number.
    pub slot: u8,
}

impl Operand {
    /// The slot of a source that must be in the same registers as the first destination.
    pub const TIED: u8 = 4;
    /// The slot of a lane mask that the instruction reads from `vcc` without naming it.
    pub const IMPLICIT_VCC: u8 = 5;

    pub const UNDEFINED: Self = Self::new(Place::Undefined);
    pub const ZERO: Self = Self::constant(0);
    pub const ONES: Self = Self::constant(u32::MAX);
    pub const EXEC: Self = Self::special(Special::ExecLo);
    pub const VCC: Self = Self::special(Special::VccLo);

    pub const fn new(place: Place) -> Self {
        Self { place, part: Part::Whole, dword: 0, slot: 0 }
    }

    pub const fn constant(bits: u32) -> Self {
        Self::new(Place::Constant(bits))
    }

    pub const fn fixed(operand: mc::Operand) -> Self {
        Self::new(Place::Fixed(operand))
    }

    /// A 32-bit constant as an instruction encodes it: inline, or else as a literal.
    pub fn word(bits: u32, target: Target) -> Self {
        let inline = mc::Operand::inline(bits.into(), OperandType::I32, target);
        Self::fixed(inline.unwrap_or(mc::Operand::Literal(bits)))
    }

    pub const fn special(register: Special) -> Self {
        Self::fixed(mc::Operand::Special(register))
    }

    pub const fn in_slot(self, slot: u8) -> Self {
        Self { slot, ..self }
    }

    pub const fn with_part(self, part: Part) -> Self {
        Self { part, ..self }
    }

    pub const fn at_dword(self, dword: u8) -> Self {
        Self { dword, ..self }
    }

    pub fn literal(self) -> Option<u32> {
        match self.place {
            Place::Fixed(mc::Operand::Literal(bits)) => Some(bits),
            _ => None,
        }
    }

    pub fn temp(self) -> Option<Temp> {
        match self.place {
            Place::Temp(temp) => Some(temp),
            _ => None,
        }
    }
}

impl From<Temp> for Operand {
    fn from(temp: Temp) -> Self {
        Self::new(Place::Temp(temp))
    }
}

impl From<mc::Operand> for Operand {
    fn from(operand: mc::Operand) -> Self {
        Self::fixed(operand)
    }
}
