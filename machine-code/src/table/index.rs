//! The table read backwards: from a name, a number or a meaning to the opcode. Every index is
//! built at compile time, and two rows that claim one entry fail the build.

use super::encoding::ENCODINGS;
use super::{
    Access, AtomicOp, Compare, CompareKind, CompareType, Condition, Format, Opcode, Space,
    VARIANT_NAMES,
};
use crate::{Isa, Target};

/// An array in which each opcode is entered under the key that the expression gives, if any.
macro_rules! index {
    ($size:expr, |$opcode:ident| $key:expr) => {{
        let mut index = [None; $size];
        let mut i = 0;
        while i < Opcode::COUNT {
            let $opcode = Opcode::ALL[i];
            if let Some(key) = $key {
                assert!(index[key].is_none(), "{}", VARIANT_NAMES[i]);
                index[key] = Some($opcode);
            }
            i += 1;
        }
        index
    }};
}

const LONGEST_NAME: usize = 35;

/// Each variant's name in snake case, with its length.
static NAMES: [([u8; LONGEST_NAME], u8); Opcode::COUNT] = {
    let mut names = [([0; LONGEST_NAME], 0); Opcode::COUNT];
    let mut i = 0;
    while i < Opcode::COUNT {
        let camel = VARIANT_NAMES[i].as_bytes();
        let (mut from, mut to) = (0, 0);
        while from < camel.len() {
            if from > 0 && camel[from].is_ascii_uppercase() {
                names[i].0[to] = b'_';
                to += 1;
            }
            names[i].0[to] = camel[from].to_ascii_lowercase();
            (from, to) = (from + 1, to + 1);
        }
        names[i].1 = to as u8;
        i += 1;
    }
    names
};

/// VOP3 has the widest opcode field, so it goes last.
const fn number_key(format: Format, number: u16) -> usize {
    let first = match format {
        Format::Vop3 => Format::Mubuf as usize + 1,
        _ => format as usize,
    };
    first * 256 + number as usize
}

const NUMBER_KEYS: usize = number_key(Format::Vop3, 1024);

static BY_NUMBER: [[Option<Opcode>; NUMBER_KEYS]; Isa::COUNT] = {
    let mut indices = [[None; NUMBER_KEYS]; Isa::COUNT];
    let mut isa = 0;
    while isa < Isa::COUNT {
        let encodings = &ENCODINGS[isa];
        indices[isa] = index!(NUMBER_KEYS, |opcode| match encodings[opcode as usize].number {
            Some(number) => Some(number_key(encodings[opcode as usize].format, number)),
            None => None,
        });
        isa += 1;
    }
    indices
};

static BY_DUAL_NUMBER: [Option<Opcode>; 32] = index!(32, |opcode| match opcode.info().dual {
    Some(dual) => Some(dual.number as usize),
    None => None,
});

const fn compare_key(compare: Compare) -> usize {
    (compare.kind as usize * 16 + compare.ty as usize) * 16 + compare.condition as usize
}

static BY_COMPARE: [Option<Opcode>; 1024] = index!(1024, |opcode| match opcode.info().compare {
    Some(compare) => Some(compare_key(compare)),
    None => None,
});

const fn memory_key(space: Space, access: Access) -> Option<usize> {
    let size = match access.bytes() {
        12 => 7,
        bytes @ (1 | 2 | 4 | 8 | 16 | 32 | 64) => bytes.ilog2() as usize,
        _ => return None,
    };
    let kind = match access {
        Access::Load { signed, part, .. } => 2 * part as usize + signed as usize,
        Access::Store { part, .. } => 6 + part as usize,
        Access::Load2 { stride64, .. } => 9 + stride64 as usize,
        Access::Store2 { stride64, .. } => 11 + stride64 as usize,
        Access::LoadToLds { .. } => 13,
        Access::LoadTransposed { .. } => return None,
        Access::Atomic { op, .. } => 14 + 2 * op as usize,
        Access::AtomicReturn { op, .. } => 15 + 2 * op as usize,
    };
    Some((kind * 8 + size) * 8 + space as usize)
}

static BY_MEMORY: [Option<Opcode>; 4096] = index!(4096, |opcode| match opcode.info().memory {
    Some(memory) => memory_key(memory.space, memory.access),
    None => None,
});

impl Opcode {
    /// The mnemonic that stands for it on every target: its own name in snake case.
    pub fn name(self) -> &'static str {
        let (bytes, length) = &NAMES[self as usize];
        str::from_utf8(&bytes[..usize::from(*length)]).expect("opcode names are ASCII")
    }

    pub(crate) fn from_number(target: Target, format: Format, number: u32) -> Option<Self> {
        BY_NUMBER[target.processor.isa as usize][number_key(format, number as u16)]
    }

    pub(crate) fn from_dual_number(number: u32) -> Option<Self> {
        BY_DUAL_NUMBER[number as usize]
    }

    /// The opcode whose [`Info::compare`](super::Info::compare) this is, if any target has one.
    #[inline]
    pub fn compare(compare: Compare) -> Option<Self> {
        BY_COMPARE[compare_key(compare)]
    }

    /// `v_cmp` or `v_cmpx` for this relation and type.
    #[inline]
    pub fn vector_compare(
        condition: Condition,
        ty: CompareType,
        writes_exec: bool,
    ) -> Option<Self> {
        let kind = if writes_exec { CompareKind::VectorExec } else { CompareKind::Vector };
        Self::compare(Compare { kind, condition, ty })
    }

    /// `s_cmp` for this relation and type.
    #[inline]
    pub fn scalar_compare(condition: Condition, ty: CompareType) -> Option<Self> {
        Self::compare(Compare { kind: CompareKind::Scalar, condition, ty })
    }

    /// The opcode for this access, if any target has one.
    #[inline]
    pub fn memory(space: Space, access: Access) -> Option<Self> {
        BY_MEMORY[memory_key(space, access)?]
    }

    /// The opcode for this atomic, if any target has one. Only LDS has separate opcodes that
    /// return the old value, and its swap always does.
    pub fn atomic(space: Space, op: AtomicOp, bytes: u8, returns: bool) -> Option<Self> {
        if space == Space::Lds && (returns || op == AtomicOp::Swap) {
            Self::memory(space, Access::AtomicReturn { op, bytes })
        } else {
            Self::memory(space, Access::Atomic { op, bytes })
        }
    }

    /// The target's opcode that gives the same results with the first two sources exchanged.
    #[inline]
    pub fn swapped(self, target: Target) -> Option<Self> {
        let info = self.info();
        let swapped = match info.compare {
            _ if info.commutes => self,
            Some(compare) if compare.kind != CompareKind::ScalarImmediate => {
                Self::compare(Compare { condition: compare.condition.swapped()?, ..compare })?
            }
            _ => info.reversed?,
        };
        target.has(swapped).then_some(swapped)
    }
}
