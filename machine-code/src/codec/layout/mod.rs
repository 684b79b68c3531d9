//! Where each field of each format lies, for the encoder and the decoder alike. Bits count from
//! the first dword's lowest through the last dword's highest.
//!
//! What is here holds for every instruction set. What differs is in [`Layouts`].

mod isas;

pub use self::isas::{Layouts, MemoryLayout, SEGMENTS, ScalarOffset};
use crate::{Format, Immediate};

/// The bits of one instruction without its literal: up to four dwords.
pub type Bits = u128;

/// A run of bits. One of no width reads as zero and holds nothing else.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Field {
    low: u8,
    width: u8,
}

const fn bits(high: u8, low: u8) -> Field {
    Field { low, width: high - low + 1 }
}

const fn bit(at: u8) -> Field {
    bits(at, at)
}

pub const ABSENT: Field = Field { low: 0, width: 0 };

impl Field {
    #[inline]
    const fn mask(self) -> u64 {
        (1 << self.width) - 1
    }

    /// The low bits of `value`, in place.
    #[inline]
    pub fn put(self, value: impl Into<u32>) -> Bits {
        Bits::from(u64::from(value.into()) & self.mask()) << self.low
    }

    #[inline]
    pub fn get(self, bits: Bits) -> u32 {
        ((bits >> self.low) as u64 & self.mask()) as u32
    }

    pub fn byte(self, bits: Bits) -> u8 {
        self.get(bits) as u8
    }

    pub fn is_set(self, bits: Bits) -> bool {
        self.get(bits) != 0
    }

    pub fn signed(self, bits: Bits) -> i32 {
        let unused = 32 - u32::from(self.width);
        (self.get(bits).unbounded_shl(unused) as i32).unbounded_shr(unused)
    }
}

/// The bits that mark a format, where its opcode lies, and its size.
#[derive(Clone, Copy)]
pub struct Frame {
    marker: Field,
    value: u32,
    /// It lies in the first dword.
    opcode: Field,
    /// The bit that makes a load one to LDS. It counts as the top bit of the opcode's number.
    lds: Field,
    /// Without a literal, or the dword that SDWA or DPP adds.
    pub dwords: u8,
}

impl Frame {
    /// That of a format which an instruction set lacks. No dword matches it.
    const ABSENT: Self = Self { marker: ABSENT, value: 1, opcode: ABSENT, lds: ABSENT, dwords: 0 };

    /// A format of so many dwords, whose first has `value` in the bits from `low` up.
    const fn new(dwords: u8, value: u32, low: u8, opcode: Field) -> Self {
        Self { marker: bits(31, low), value, opcode, lds: ABSENT, dwords }
    }

    #[inline]
    pub fn put(&self, number: u16) -> Bits {
        self.marker.put(self.value)
            | self.opcode.put(number)
            | self.lds.put(number >> self.opcode.width)
    }

    /// The opcode's number in an instruction's first dword.
    pub fn number(&self, first: Bits) -> u32 {
        self.opcode.get(first) | self.lds.get(first) << self.opcode.width
    }

    /// Whether this number sets the `lds` bit.
    pub fn sets_lds(&self, number: u16) -> bool {
        self.lds.put(number >> self.opcode.width) != 0
    }

    pub fn matches(&self, word: u32) -> bool {
        self.marker.get(word.into()) == self.value
    }
}

pub mod salu {
    use super::*;
    pub const SOP1: Frame = Frame::new(1, 0b101111101, 23, bits(15, 8));
    pub const SOPC: Frame = Frame::new(1, 0b101111110, 23, bits(22, 16));
    pub const SOPP: Frame = Frame::new(1, 0b101111111, 23, bits(22, 16));
    pub const SOPK: Frame = Frame::new(1, 0b1011, 28, bits(27, 23));
    pub const SOP2: Frame = Frame::new(1, 0b10, 30, bits(29, 23));
    pub const DST: Field = bits(22, 16);
    pub const SRCS: [Field; 2] = [bits(7, 0), bits(15, 8)];

    /// Where the immediate lies: outside SOPK and SOPP it takes a source's place.
    pub fn immediate(format: Format) -> Field {
        match format {
            Format::Sop1 => SRCS[0],
            Format::Sopc => bits(11, 8),
            _ => bits(15, 0),
        }
    }

    /// The immediate that these bits hold.
    #[inline]
    pub fn read_immediate(format: Format, kind: Immediate, bits: Bits) -> i32 {
        match kind {
            Immediate::None => 0,
            Immediate::Signed => immediate(format).signed(bits),
            Immediate::Unsigned => immediate(format).get(bits) as i32,
        }
    }
}

/// VOP1, VOP2 and VOPC.
pub mod short {
    use super::*;
    pub const VOP1: Frame = Frame::new(1, 0b0111111, 25, bits(16, 9));
    pub const VOPC: Frame = Frame::new(1, 0b0111110, 25, bits(24, 17));
    pub const VOP2: Frame = Frame::new(1, 0, 31, bits(30, 25));
    pub const DST: Field = bits(24, 17);
    pub const SRCS: [Field; 2] = [bits(8, 0), bits(16, 9)];
    /// Under True16, this bit of a 16-bit VGPR operand picks its high half.
    pub const HIGH_HALF: u32 = 128;
}

/// VOP3 and VOP3P.
pub mod long {
    use super::*;
    pub const DST: Field = bits(7, 0);
    pub const CARRY: Field = bits(14, 8);
    pub const ABS: Field = bits(10, 8);
    pub const SRCS: [Field; 3] = [bits(40, 32), bits(49, 41), bits(58, 50)];
    pub const OMOD: Field = bits(60, 59);
    pub const NEG: Field = bits(63, 61);
    /// The fields that hold a truth table, its low bits first, and where each starts in it.
    pub const TRUTH_TABLE: [(Field, u32); 3] = [(NEG, 0), (ABS, 3), (OMOD, 6)];
    pub const PACKED_OP_SEL: Field = bits(13, 11);
    pub const OP_SEL_HI_01: Field = bits(60, 59);
    pub const OP_SEL_HI_2: Field = bit(14);
}

pub mod mfma {
    use super::*;
    pub const CBSZ: Field = bits(10, 8);
    pub const ABID: Field = bits(14, 11);
    pub const BLGP: Field = bits(63, 61);
    /// Whether A, B, and C with D, are AGPRs.
    pub const AGPRS: [Field; 3] = [bit(59), bit(60), bit(15)];

    /// The VOP3P opcode that comes before a scaled product, with the scales as its sources.
    pub const SCALES_PREFIX: u16 = 44;
    /// What the number of a scaled product has beyond that of the plain one.
    pub const SCALED: u32 = 128;
}

/// The dword that follows an SDWA instruction.
pub mod sdwa {
    use super::*;
    pub const MARKER: u32 = 249;
    pub const SRC0: Field = bits(7, 0);
    pub const DST_SEL: Field = bits(10, 8);
    pub const DST_UNUSED: Field = bits(12, 11);
    pub const CLAMP: Field = bit(13);
    pub const OMOD: Field = bits(15, 14);
    pub const MASK: Field = bits(14, 8);
    pub const NAMES_MASK: Field = bit(15);
    pub const SRC_SEL: [Field; 2] = [bits(18, 16), bits(26, 24)];
    pub const SEXT: [Field; 2] = [bit(19), bit(27)];
    pub const NEG: [Field; 2] = [bit(20), bit(28)];
    pub const ABS: [Field; 2] = [bit(21), bit(29)];
    pub const SCALAR: [Field; 2] = [bit(23), bit(31)];
}

/// The dword that follows a DPP instruction.
pub mod dpp {
    use super::*;
    pub const MARKER: u32 = 250;
    /// Those of DPP8, without and with `fetch_inactive`.
    pub const MARKERS_8: [u32; 2] = [233, 234];
    pub const SELECTORS_8: Field = bits(31, 8);
    pub const SRC0: Field = bits(7, 0);
    pub const CONTROL: Field = bits(16, 8);
    pub const FETCH_INACTIVE: Field = bit(18);
    pub const BOUND_CTRL: Field = bit(19);
    pub const NEG: [Field; 2] = [bit(20), bit(22)];
    pub const ABS: [Field; 2] = [bit(21), bit(23)];
    pub const BANK_MASK: Field = bits(27, 24);
    pub const ROW_MASK: Field = bits(31, 28);
}

/// VOPD. The arrays hold X, then Y.
pub mod dual {
    use super::*;
    pub const FRAME: Frame = Frame::new(2, 0b110010, 26, ABSENT);
    pub const OPCODES: [Field; 2] = [bits(25, 22), bits(21, 17)];
    pub const SRCS: [[Field; 2]; 2] = [[bits(8, 0), bits(16, 9)], [bits(40, 32), bits(48, 41)]];
    pub const DST_X: Field = bits(63, 56);
    /// Without its lowest bit, which is the opposite of X's.
    pub const DST_Y: Field = bits(55, 49);
}
