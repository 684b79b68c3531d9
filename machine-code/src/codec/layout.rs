//! Where each field of each format lies, for the encoder and the decoder alike. Bits count from
//! the first dword's lowest through the second dword's highest.

use crate::{Format, Generation, Immediate, Target};

/// The byte offset from which a scalar load of gfx7 needs a literal: its field counts 256 dwords.
pub const GFX7_SCALAR_LITERAL_OFFSET: i32 = 1024;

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
    pub fn put(self, value: impl Into<u32>) -> u64 {
        (u64::from(value.into()) & self.mask()) << self.low
    }

    #[inline]
    pub fn get(self, bits: u64) -> u32 {
        (bits >> self.low & self.mask()) as u32
    }

    pub fn byte(self, bits: u64) -> u8 {
        self.get(bits) as u8
    }

    pub fn is_set(self, bits: u64) -> bool {
        self.get(bits) != 0
    }

    pub fn signed(self, bits: u64) -> i32 {
        let unused = 32 - u32::from(self.width);
        (self.get(bits).unbounded_shl(unused) as i32).unbounded_shr(unused)
    }
}

/// The bits that mark a format, and where its opcode lies.
#[derive(Clone, Copy)]
pub struct Frame {
    marker: Field,
    value: u32,
    pub opcode: Field,
}

impl Frame {
    const fn new(value: u32, low: u8, opcode: Field) -> Self {
        Self { marker: bits(31, low), value, opcode }
    }

    #[inline]
    pub fn put(self, number: u16) -> u64 {
        self.marker.put(self.value) | self.opcode.put(number)
    }

    pub fn matches(self, word: u32) -> bool {
        self.marker.get(word.into()) == self.value
    }
}

#[inline]
pub fn frame(format: Format, generation: Generation) -> Frame {
    use {Format::*, Generation::*};
    match (format, generation) {
        (Sop1, _) => Frame::new(0b101111101, 23, bits(15, 8)),
        (Sopc, _) => Frame::new(0b101111110, 23, bits(22, 16)),
        (Sopp, _) => Frame::new(0b101111111, 23, bits(22, 16)),
        (Sopk, _) => Frame::new(0b1011, 28, bits(27, 23)),
        (Sop2, _) => Frame::new(0b10, 30, bits(29, 23)),
        (Smem, Gfx7) => Frame::new(0b11000, 27, bits(26, 22)),
        (Smem, Gfx9) => Frame::new(0b110000, 26, bits(25, 18)),
        (Smem, Gfx11) => Frame::new(0b111101, 26, bits(25, 18)),
        (Vop1, _) => Frame::new(0b0111111, 25, bits(16, 9)),
        (Vopc, _) => Frame::new(0b0111110, 25, bits(24, 17)),
        (Vop2, _) => Frame::new(0, 31, bits(30, 25)),
        (Vop3, Gfx7) => Frame::new(0b110100, 26, bits(25, 17)),
        (Vop3, Gfx9) => Frame::new(0b110100, 26, bits(25, 16)),
        (Vop3, Gfx11) => Frame::new(0b110101, 26, bits(25, 16)),
        (Vop3p, Gfx9) => Frame::new(0b110100111, 23, bits(22, 16)),
        (Vop3p, _) => Frame::new(0b110011000, 23, bits(22, 16)),
        (Ds, Gfx9) => Frame::new(0b110110, 26, bits(24, 17)),
        (Ds, _) => Frame::new(0b110110, 26, bits(25, 18)),
        (Flat | Global | Scratch, _) => Frame::new(0b110111, 26, bits(24, 18)),
        (Mubuf, Gfx11) => Frame::new(0b111000, 26, bits(25, 18)),
        (Mubuf, _) => Frame::new(0b111000, 26, bits(24, 18)),
    }
}

/// What is added to a short VALU opcode to promote it to VOP3.
#[inline]
pub fn promotion(format: Format, generation: Generation) -> u16 {
    match (format, generation) {
        (Format::Vop2, _) => 256,
        (Format::Vop1, Generation::Gfx9) => 320,
        (Format::Vop1, _) => 384,
        _ => 0,
    }
}

pub mod salu {
    use super::*;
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
    pub fn read_immediate(format: Format, kind: Immediate, bits: u64) -> i32 {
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
    pub const OP_SEL: Field = bits(14, 11);
    pub const SRCS: [Field; 3] = [bits(40, 32), bits(49, 41), bits(58, 50)];
    pub const OMOD: Field = bits(60, 59);
    pub const NEG: Field = bits(63, 61);
    pub const PACKED_OP_SEL: Field = bits(13, 11);
    pub const OP_SEL_HI_01: Field = bits(60, 59);
    pub const OP_SEL_HI_2: Field = bit(14);

    #[inline]
    pub fn clamp(generation: Generation) -> Field {
        if generation == Generation::Gfx7 { bit(11) } else { bit(15) }
    }
}

pub mod mfma {
    use super::*;
    pub const CBSZ: Field = bits(10, 8);
    pub const ABID: Field = bits(14, 11);
    pub const BLGP: Field = bits(63, 61);
    /// Whether A, B, and C with D, are AGPRs.
    pub const AGPRS: [Field; 3] = [bit(59), bit(60), bit(15)];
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
    pub const FRAME: Frame = Frame::new(0b110010, 26, ABSENT);
    pub const OPCODES: [Field; 2] = [bits(25, 22), bits(21, 17)];
    pub const SRCS: [[Field; 2]; 2] = [[bits(8, 0), bits(16, 9)], [bits(40, 32), bits(48, 41)]];
    pub const DST_X: Field = bits(63, 56);
    /// Without its lowest bit, which is the opposite of X's.
    pub const DST_Y: Field = bits(55, 49);
}

/// The fields of a memory format.
#[derive(Clone, Copy)]
pub struct MemoryLayout {
    pub dst: Field,
    pub address: Field,
    pub data: Field,
    /// The scalar base, or the second data operand of DS.
    pub base: Field,
    /// How many low bits of the base's number are left out.
    pub base_shift: u32,
    pub scalar_offset: Field,
    pub offset: Field,
    /// `glc`, `slc` and `dlc`.
    pub cache: [Field; 3],
    /// Whether data and destination are AGPRs.
    pub agprs: Field,
    /// Flat, scratch or global: an index into [`SEGMENTS`].
    pub segment: Field,
    /// Whether the address register holds an offset; in SMEM, whether `offset` is an immediate.
    pub offset_enable: Field,
    pub index_enable: Field,
    pub addr64: Field,
    /// Whether `scalar_offset` is used, in gfx9's SMEM.
    pub scalar_offset_enable: Field,
    /// Bits that turn on what compute code has no use for: GDS, loads to LDS and the like.
    pub unsupported: u64,
}

pub const SEGMENTS: [Format; 3] = [Format::Flat, Format::Scratch, Format::Global];

const NO_FIELDS: MemoryLayout = MemoryLayout {
    dst: ABSENT,
    address: ABSENT,
    data: ABSENT,
    base: ABSENT,
    base_shift: 0,
    scalar_offset: ABSENT,
    offset: ABSENT,
    cache: [ABSENT; 3],
    agprs: ABSENT,
    segment: ABSENT,
    offset_enable: ABSENT,
    index_enable: ABSENT,
    addr64: ABSENT,
    scalar_offset_enable: ABSENT,
    unsupported: 0,
};

const VECTOR: MemoryLayout =
    MemoryLayout { dst: bits(63, 56), address: bits(39, 32), data: bits(47, 40), ..NO_FIELDS };

// Each of the arrays below has one layout per `Isa`.

static SMEM: [MemoryLayout; 4] = {
    let common = MemoryLayout { base_shift: 1, ..NO_FIELDS };
    let gfx7 = MemoryLayout {
        dst: bits(21, 15),
        base: bits(14, 9),
        offset_enable: bit(8),
        offset: bits(7, 0),
        ..common
    };
    let later = MemoryLayout {
        dst: bits(12, 6),
        base: bits(5, 0),
        offset: bits(52, 32),
        scalar_offset: bits(63, 57),
        ..common
    };
    let gfx9 = MemoryLayout {
        cache: [bit(16), ABSENT, ABSENT],
        offset_enable: bit(17),
        scalar_offset_enable: bit(14),
        ..later
    };
    [gfx7, gfx9, gfx9, MemoryLayout { cache: [bit(14), ABSENT, bit(13)], ..later }]
};

static DS: [MemoryLayout; 4] = {
    let common =
        MemoryLayout { base: bits(55, 48), offset: bits(15, 0), unsupported: 1 << 17, ..VECTOR };
    let gfx900 = MemoryLayout { unsupported: 1 << 16, ..common };
    [common, gfx900, MemoryLayout { agprs: bit(25), ..gfx900 }, common]
};

const FLAT: [MemoryLayout; 4] = {
    let gfx7 = MemoryLayout { cache: [bit(16), bit(17), ABSENT], unsupported: 1 << 55, ..VECTOR };
    let gfx900 = MemoryLayout {
        offset: bits(12, 0),
        segment: bits(15, 14),
        base: bits(54, 48),
        unsupported: 1 << 13,
        ..gfx7
    };
    let gfx942 = MemoryLayout { cache: [bit(16), bit(17), bit(25)], agprs: bit(55), ..gfx900 };
    let gfx11 = MemoryLayout {
        cache: [bit(14), bit(15), bit(13)],
        segment: bits(17, 16),
        unsupported: 0,
        ..gfx900
    };
    [gfx7, gfx900, gfx942, gfx11]
};

static SCRATCH: [MemoryLayout; 4] = [
    FLAT[0],
    FLAT[1],
    MemoryLayout { offset_enable: bit(13), unsupported: 0, ..FLAT[2] },
    MemoryLayout { offset_enable: bit(55), ..FLAT[3] },
];

static MUBUF: [MemoryLayout; 4] = {
    let common = MemoryLayout {
        dst: VECTOR.data,
        base: bits(52, 48),
        base_shift: 2,
        scalar_offset: bits(63, 56),
        offset: bits(11, 0),
        offset_enable: bit(12),
        index_enable: bit(13),
        unsupported: 1 << 16 | 1 << 55,
        ..VECTOR
    };
    [
        MemoryLayout { cache: [bit(14), bit(54), ABSENT], addr64: bit(15), ..common },
        MemoryLayout { cache: [bit(14), bit(17), ABSENT], ..common },
        MemoryLayout {
            cache: [bit(14), bit(17), bit(15)],
            agprs: bit(55),
            unsupported: 1 << 16,
            ..common
        },
        MemoryLayout {
            cache: [bit(14), bit(12), bit(13)],
            offset_enable: bit(54),
            index_enable: bit(55),
            unsupported: 1 << 53,
            ..common
        },
    ]
};

#[inline]
pub fn memory(format: Format, target: Target) -> &'static MemoryLayout {
    let layouts = match format {
        Format::Smem => &SMEM,
        Format::Ds => &DS,
        Format::Scratch => &SCRATCH,
        Format::Mubuf => &MUBUF,
        _ => &FLAT,
    };

    &layouts[target.processor.isa as usize]
}
