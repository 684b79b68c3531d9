//! Temporaries, and the operands that name them.

use cranelift_entity::entity_impl;
use halfwave_machine_code::object::Input;
use halfwave_machine_code::{
    self as mc, Info, Matrix, Modifiers, Opcode, OperandType, Part, Slot, Special, Target, slot,
};

/// A value that will get a register.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Temp(u32);
entity_impl!(Temp, "t");

/// A register file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Bank {
    /// SGPRs, and the registers with names, such as `vcc`.
    Scalar,
    /// VGPRs.
    Vector,
    /// AGPRs.
    Accumulator,
}

impl Bank {
    pub const ALL: [Self; 3] = [Self::Scalar, Self::Vector, Self::Accumulator];

    /// The register of this bank that has `number`.
    pub fn register(self, number: u8) -> mc::Operand {
        match self {
            Self::Scalar => mc::Operand::Sgpr(number),
            Self::Vector => mc::Operand::Vgpr(number),
            Self::Accumulator => mc::Operand::Agpr(number),
        }
    }

    /// The bank of a physical operand, unless it is a constant.
    pub fn of(operand: mc::Operand) -> Option<Self> {
        match operand {
            mc::Operand::Sgpr(_) | mc::Operand::Special(_) => Some(Self::Scalar),
            mc::Operand::Vgpr(_) => Some(Self::Vector),
            mc::Operand::Agpr(_) => Some(Self::Accumulator),
            mc::Operand::None | mc::Operand::Inline(_) | mc::Operand::Literal(_) => None,
        }
    }
}

/// The bank and size of a temporary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Class {
    pub bank: Bank,
    /// In halves of a register.
    pub size: u8,
}

impl Class {
    /// Either half of a VGPR. Only True16 targets have these.
    pub const HALF: Self = Self { bank: Bank::Vector, size: 1 };
    /// A VGPR.
    pub const WORD: Self = Self { bank: Bank::Vector, size: 2 };

    /// This many SGPRs: 1, 2, 4, 8 or 16.
    pub const fn scalar(dwords: u8) -> Self {
        Self { bank: Bank::Scalar, size: 2 * dwords }
    }

    pub fn is_vector(self) -> bool {
        self.bank == Bank::Vector
    }

    /// How many halves of VGPRs it takes.
    pub fn halves(self) -> u16 {
        if self.is_vector() { self.size.into() } else { 0 }
    }

    /// How many SGPRs it takes.
    pub fn sgprs(self) -> u8 {
        if self.bank == Bank::Scalar { self.size / 2 } else { 0 }
    }
}

/// What an operand is to its instruction. Adjacent vector operands with one role form a tuple.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Role {
    /// The source or destination at this position of the instruction's row in the table.
    Slot(u8),
    /// A source that must be in the same registers as the first destination.
    Tied,
    /// A lane mask that the instruction reads from `vcc` without naming it.
    ImplicitVcc,
    /// The address that a call goes to.
    Callee,
    /// The calling convention has it in this register.
    Pinned(Bank, u8),
    /// A kernel's input, until the frame gives it registers.
    Input(Input),
    /// This dword of a kernel's arguments, until the frame gives it a user SGPR.
    Preloaded(u8),
}

impl Role {
    pub const FIRST: Self = Self::Slot(0);
    pub const ADDRESS: Self = Self::Slot(slot::ADDRESS as u8);
    pub const DATA: Self = Self::Slot(slot::DATA as u8);
    pub const DATA2: Self = Self::Slot(slot::DATA2 as u8);
    pub const BASE: Self = Self::Slot(slot::BASE as u8);
    pub const OFFSET: Self = Self::Slot(slot::OFFSET as u8);
    /// What a multiply-add or a matrix product adds to.
    pub const ADDEND: Self = Self::Slot(2);
    /// The fifth source of a scaled matrix product.
    pub const B_SCALES: Self = Self::Slot(4);

    pub const fn sgpr(number: u8) -> Self {
        Self::Pinned(Bank::Scalar, number)
    }

    pub const fn vgpr(number: u8) -> Self {
        Self::Pinned(Bank::Vector, number)
    }

    /// Its position among the instruction's sources or destinations, if it has one.
    pub fn slot(self) -> Option<usize> {
        if let Self::Slot(position) = self { Some(position.into()) } else { None }
    }

    /// The register of `bank` that it is pinned to.
    pub fn pinned_in(self, bank: Bank) -> Option<u8> {
        match self {
            Self::Pinned(own, number) if own == bank => Some(number),
            _ => None,
        }
    }

    /// What the table says of a source, or of a result, in this role.
    pub fn described_by(self, info: &Info, is_result: bool) -> Option<Slot> {
        match self {
            _ if super::swaps_lanes(info) => Some(Slot { ty: OperandType::I64, ..info.dsts[0] }),
            Self::B_SCALES if info.is_scaled_product() => Some(info.srcs[Matrix::A_SCALES]),
            Self::Slot(0) | Self::Tied
                if (is_result || self == Self::Tied) && super::returns_in_data(info) =>
            {
                Some(info.srcs[slot::DATA])
            }
            Self::Slot(position) if is_result => info.dsts.get(usize::from(position)).copied(),
            Self::Slot(position) => info.srcs.get(usize::from(position)).copied(),
            Self::Tied => Some(info.dsts[0]),
            _ => None,
        }
    }

    /// The same, where a factor has the width of the format that `mods` picks.
    pub fn sized_by(self, opcode: Opcode, mods: Modifiers, target: Target) -> Option<Slot> {
        let slot = self.described_by(opcode.info(), false)?;
        let factor = self.slot().filter(|&at| at < 2 && opcode.info().matrix.is_some());
        let width =
            factor.map(|at| mc::Inst { mods, ..mc::Inst::new(opcode) }.src_dwords(at, target));
        Some(Slot { ty: width.map_or(slot.ty, OperandType::Tuple), ..slot })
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
    /// The half of a register that is meant. A [`Class::HALF`] temporary is always named whole,
    /// and allocation sets this to the half that it gets.
    pub part: Part,
    /// The register of a scalar tuple at which the operand starts.
    pub dword: u8,
    pub role: Role,
}

impl Operand {
    pub const UNDEFINED: Self = Self::new(Place::Undefined);
    pub const ZERO: Self = Self::constant(0);
    pub const ONES: Self = Self::constant(u32::MAX);
    pub const EXEC: Self = Self::special(Special::ExecLo);
    pub const VCC: Self = Self::special(Special::VccLo);

    pub const fn new(place: Place) -> Self {
        Self { place, part: Part::Whole, dword: 0, role: Role::FIRST }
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

    pub const fn with_role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    pub const fn in_slot(self, position: u8) -> Self {
        self.with_role(Role::Slot(position))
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
