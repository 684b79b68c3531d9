//! The layouts that differ between instruction sets. Each states what differs from the nearest one.

use super::{ABSENT, Bits, Field, Frame, bit, bits, salu, short};
use crate::{Form, Format, Inst, Isa, Target};

/// The layouts of one instruction set.
#[derive(Clone, Copy)]
pub struct Layouts {
    vop3: Frame,
    vop3p: Frame,
    /// What is added to a VOP1 opcode to promote it to VOP3.
    vop1_promotion: u16,
    /// In VOP3 and VOP3P.
    pub clamp: Field,
    /// Whether `clamp` lies clear of the second result of VOP3B.
    pub clamp_with_carry: bool,
    /// In VOP3.
    pub op_sel: Field,
    pub scalar_offset: ScalarOffset,
    smem: MemoryLayout,
    ds: MemoryLayout,
    flat: MemoryLayout,
    global: MemoryLayout,
    scratch: MemoryLayout,
    mubuf: MemoryLayout,
}

/// How a scalar load holds its offsets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ScalarOffset {
    /// One field, with a count of dwords or a register. A larger count is a literal.
    Dwords,
    /// Bytes, a register or both, as two enable bits say.
    Enabled,
    /// Bytes and a register, which may be `null`.
    Both,
}

impl ScalarOffset {
    /// Whether an offset of so many bytes takes a literal.
    #[inline]
    pub fn needs_literal(self, bytes: i32) -> bool {
        self == Self::Dwords && bytes >= 4 * 256
    }

    /// The bytes in one unit of the immediate.
    pub fn unit(self) -> i32 {
        if self == Self::Dwords { 4 } else { 1 }
    }
}

/// The fields of a memory format.
#[derive(Clone, Copy)]
pub struct MemoryLayout {
    pub frame: Frame,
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
    pub scope: Field,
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
    /// Set for the global wave sync, and for nothing else in the table.
    pub gds: Field,
    /// Bits that turn on what compute code has no use for, such as `tfe`.
    pub unsupported: Bits,
    /// Bits that every instruction of the table sets.
    pub always: Bits,
}

pub const SEGMENTS: [Format; 3] = [Format::Flat, Format::Scratch, Format::Global];

const NO_FIELDS: MemoryLayout = MemoryLayout {
    frame: Frame::ABSENT,
    dst: ABSENT,
    address: ABSENT,
    data: ABSENT,
    base: ABSENT,
    base_shift: 0,
    scalar_offset: ABSENT,
    offset: ABSENT,
    cache: [ABSENT; 3],
    scope: ABSENT,
    agprs: ABSENT,
    segment: ABSENT,
    offset_enable: ABSENT,
    index_enable: ABSENT,
    addr64: ABSENT,
    scalar_offset_enable: ABSENT,
    gds: ABSENT,
    unsupported: 0,
    always: 0,
};

const VECTOR: MemoryLayout =
    MemoryLayout { dst: bits(63, 56), address: bits(39, 32), data: bits(47, 40), ..NO_FIELDS };

impl Layouts {
    #[inline]
    pub fn of(target: Target) -> &'static Self {
        match target.processor.isa {
            Isa::Gfx7 => &GFX7,
            Isa::Gfx9 | Isa::Gfx900 | Isa::Gfx904 | Isa::Gfx906 => &GFX900,
            Isa::Gfx90a => &GFX90A,
            Isa::Gfx94 | Isa::Gfx942 | Isa::Gfx950 => &GFX942,
            Isa::Gfx10 => &GFX10,
            Isa::Gfx11 | Isa::Gfx115 => &GFX11,
            Isa::Gfx12 => &GFX12,
        }
    }

    #[inline]
    pub fn frame(&self, format: Format) -> &Frame {
        use Format::*;
        match format {
            Sop1 => &salu::SOP1,
            Sop2 => &salu::SOP2,
            Sopc => &salu::SOPC,
            Sopk => &salu::SOPK,
            Sopp => &salu::SOPP,
            Vop1 => &short::VOP1,
            Vop2 => &short::VOP2,
            Vopc => &short::VOPC,
            Vop3 => &self.vop3,
            Vop3p => &self.vop3p,
            Smem | Ds | Flat | Global | Scratch | Mubuf => &self.memory(format).frame,
        }
    }

    /// The memory fields of a format. An ALU format has none.
    #[inline]
    pub fn memory(&self, format: Format) -> &MemoryLayout {
        use Format::*;
        match format {
            Smem => &self.smem,
            Ds => &self.ds,
            Flat => &self.flat,
            Global => &self.global,
            Scratch => &self.scratch,
            Mubuf => &self.mubuf,
            Sop1 | Sop2 | Sopc | Sopk | Sopp | Vop1 | Vop2 | Vopc | Vop3 | Vop3p => &NO_FIELDS,
        }
    }

    /// What is added to a short VALU opcode to promote it to VOP3.
    #[inline]
    pub fn promotion(&self, format: Format) -> u16 {
        match format {
            Format::Vop1 => self.vop1_promotion,
            Format::Vop2 => 256,
            _ => 0,
        }
    }

    /// The dwords of an instruction, without a literal operand. A VOPD half has one.
    #[inline]
    pub fn dwords(&self, inst: &Inst, target: Target) -> u32 {
        u32::from(match inst.form {
            Form::DualX | Form::DualY => 1,
            Form::Long | Form::Sdwa | Form::Dpp => 2,
            Form::LongDpp => 3,
            Form::Native if inst.opcode.info().is_scaled_product() => 4,
            Form::Native => {
                let format = inst.opcode.format(target);
                let far = format == Format::Smem && self.scalar_offset.needs_literal(inst.mods.imm);
                self.frame(format).dwords + u8::from(far)
            }
        })
    }
}

const GFX7: Layouts = {
    let flat = MemoryLayout {
        frame: Frame::new(2, 0b110111, 26, bits(24, 18)),
        cache: [bit(16), bit(17), ABSENT],
        unsupported: 1 << 55,
        ..VECTOR
    };
    Layouts {
        vop3: Frame::new(2, 0b110100, 26, bits(25, 17)),
        vop3p: Frame::ABSENT,
        vop1_promotion: 384,
        clamp: bit(11),
        clamp_with_carry: false,
        op_sel: ABSENT,
        scalar_offset: ScalarOffset::Dwords,
        smem: MemoryLayout {
            frame: Frame::new(1, 0b11000, 27, bits(26, 22)),
            dst: bits(21, 15),
            base: bits(14, 9),
            base_shift: 1,
            offset_enable: bit(8),
            offset: bits(7, 0),
            ..NO_FIELDS
        },
        ds: MemoryLayout {
            frame: Frame::new(2, 0b110110, 26, bits(25, 18)),
            base: bits(55, 48),
            offset: bits(15, 0),
            gds: bit(17),
            ..VECTOR
        },
        flat,
        global: NO_FIELDS,
        scratch: NO_FIELDS,
        mubuf: MemoryLayout {
            frame: Frame { lds: bit(16), ..Frame::new(2, 0b111000, 26, bits(24, 18)) },
            dst: VECTOR.data,
            base: bits(52, 48),
            base_shift: 2,
            scalar_offset: bits(63, 56),
            offset: bits(11, 0),
            cache: [bit(14), bit(54), ABSENT],
            offset_enable: bit(12),
            index_enable: bit(13),
            addr64: bit(15),
            unsupported: 1 << 55,
            ..VECTOR
        },
    }
};

const GFX900: Layouts = {
    let flat = MemoryLayout {
        offset: bits(12, 0),
        segment: bits(15, 14),
        unsupported: 1 << 13,
        ..GFX7.flat
    };
    let global = MemoryLayout { base: bits(54, 48), ..flat };
    Layouts {
        vop3: Frame::new(2, 0b110100, 26, bits(25, 16)),
        vop3p: Frame::new(2, 0b110100111, 23, bits(22, 16)),
        vop1_promotion: 320,
        clamp: bit(15),
        clamp_with_carry: true,
        op_sel: bits(14, 11),
        scalar_offset: ScalarOffset::Enabled,
        smem: MemoryLayout {
            frame: Frame::new(2, 0b110000, 26, bits(25, 18)),
            dst: bits(12, 6),
            base: bits(5, 0),
            offset: bits(52, 32),
            scalar_offset: bits(63, 57),
            cache: [bit(16), ABSENT, ABSENT],
            offset_enable: bit(17),
            scalar_offset_enable: bit(14),
            ..GFX7.smem
        },
        ds: MemoryLayout {
            frame: Frame::new(2, 0b110110, 26, bits(24, 17)),
            gds: bit(16),
            ..GFX7.ds
        },
        flat,
        global: MemoryLayout {
            frame: Frame { lds: bit(13), ..global.frame },
            unsupported: 0,
            ..global
        },
        scratch: global,
        mubuf: MemoryLayout { cache: [bit(14), bit(17), ABSENT], addr64: ABSENT, ..GFX7.mubuf },
    }
};

const GFX90A: Layouts = {
    const fn with_agprs(layout: MemoryLayout, scc: u32) -> MemoryLayout {
        let unsupported = layout.unsupported & !(1 << 55) | 1 << scc;
        MemoryLayout { agprs: bit(55), unsupported, ..layout }
    }
    Layouts {
        ds: MemoryLayout { agprs: bit(25), ..GFX900.ds },
        flat: with_agprs(GFX900.flat, 25),
        global: with_agprs(GFX900.global, 25),
        scratch: with_agprs(GFX900.scratch, 25),
        mubuf: with_agprs(GFX900.mubuf, 15),
        ..GFX900
    }
};

const GFX942: Layouts = {
    let global =
        MemoryLayout { cache: [bit(16), bit(17), bit(25)], agprs: bit(55), ..GFX900.scratch };
    Layouts {
        flat: MemoryLayout { base: ABSENT, ..global },
        global,
        scratch: MemoryLayout { offset_enable: bit(13), unsupported: 0, ..global },
        mubuf: MemoryLayout {
            cache: [bit(14), bit(17), bit(15)],
            agprs: bit(55),
            unsupported: 0,
            ..GFX900.mubuf
        },
        ..GFX90A
    }
};

const GFX10: Layouts = {
    let flat =
        MemoryLayout { offset: bits(11, 0), cache: [bit(16), bit(17), bit(12)], ..GFX900.scratch };
    Layouts {
        vop3: Frame::new(2, 0b110101, 26, bits(25, 16)),
        vop3p: Frame::new(2, 0b110011000, 23, bits(22, 16)),
        vop1_promotion: 384,
        scalar_offset: ScalarOffset::Both,
        smem: MemoryLayout {
            frame: Frame::new(2, 0b111101, 26, bits(25, 18)),
            cache: [bit(16), ABSENT, bit(14)],
            offset_enable: ABSENT,
            scalar_offset_enable: ABSENT,
            ..GFX900.smem
        },
        ds: GFX7.ds,
        flat,
        global: MemoryLayout { frame: GFX900.global.frame, unsupported: 0, ..flat },
        scratch: flat,
        mubuf: MemoryLayout {
            cache: [bit(14), bit(54), bit(15)],
            unsupported: 1 << 25 | 1 << 55,
            ..GFX900.mubuf
        },
        ..GFX900
    }
};

const GFX11: Layouts = {
    let flat = MemoryLayout {
        cache: [bit(14), bit(15), bit(13)],
        segment: bits(17, 16),
        unsupported: 0,
        ..GFX900.scratch
    };
    Layouts {
        smem: MemoryLayout { cache: [bit(14), ABSENT, bit(13)], ..GFX10.smem },
        flat,
        global: flat,
        scratch: MemoryLayout { offset_enable: bit(55), ..flat },
        mubuf: MemoryLayout {
            frame: Frame::new(2, 0b111000, 26, bits(25, 18)),
            cache: [bit(14), bit(12), bit(13)],
            offset_enable: bit(54),
            index_enable: bit(55),
            unsupported: 1 << 53,
            ..GFX900.mubuf
        },
        ..GFX10
    }
};

const GFX12: Layouts = {
    let vector = MemoryLayout {
        dst: bits(39, 32),
        address: bits(71, 64),
        offset: bits(95, 72),
        cache: [bit(52), bit(53), bit(54)],
        scope: bits(51, 50),
        ..NO_FIELDS
    };
    let flat = MemoryLayout {
        frame: Frame::new(3, 0b111011, 26, bits(21, 14)),
        segment: bits(25, 24),
        base: bits(6, 0),
        data: bits(62, 55),
        ..vector
    };
    Layouts {
        smem: MemoryLayout {
            frame: Frame::new(2, 0b111101, 26, bits(18, 13)),
            offset: bits(55, 32),
            cache: [bit(23), bit(24), ABSENT],
            scope: bits(22, 21),
            ..GFX11.smem
        },
        flat,
        global: flat,
        scratch: MemoryLayout { offset_enable: bit(49), ..flat },
        mubuf: MemoryLayout {
            frame: Frame::new(3, 0b110001, 26, bits(21, 14)),
            data: vector.dst,
            base: bits(49, 41),
            scalar_offset: bits(6, 0),
            offset_enable: bit(62),
            index_enable: bit(63),
            unsupported: 1 << 22,
            // The format, which only typed accesses use.
            always: 1 << 55,
            ..vector
        },
        ..GFX11
    }
};
