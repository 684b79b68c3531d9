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
    agprs: ABSENT,
    segment: ABSENT,
    offset_enable: ABSENT,
    index_enable: ABSENT,
    addr64: ABSENT,
    scalar_offset_enable: ABSENT,
    gds: ABSENT,
    unsupported: 0,
};

const VECTOR: MemoryLayout =
    MemoryLayout { dst: bits(63, 56), address: bits(39, 32), data: bits(47, 40), ..NO_FIELDS };

impl Layouts {
    #[inline]
    pub fn of(target: Target) -> &'static Self {
        match target.processor.isa {
            Isa::Gfx7 => &GFX7,
            Isa::Gfx900 => &GFX900,
            Isa::Gfx942 => &GFX942,
            Isa::Gfx11 => &GFX11,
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

const GFX942: Layouts = {
    let global =
        MemoryLayout { cache: [bit(16), bit(17), bit(25)], agprs: bit(55), ..GFX900.scratch };
    Layouts {
        ds: MemoryLayout { agprs: bit(25), ..GFX900.ds },
        flat: MemoryLayout { base: ABSENT, ..global },
        global,
        scratch: MemoryLayout { offset_enable: bit(13), unsupported: 0, ..global },
        mubuf: MemoryLayout {
            cache: [bit(14), bit(17), bit(15)],
            agprs: bit(55),
            unsupported: 0,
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
        vop3: Frame::new(2, 0b110101, 26, bits(25, 16)),
        vop3p: Frame::new(2, 0b110011000, 23, bits(22, 16)),
        vop1_promotion: 384,
        scalar_offset: ScalarOffset::Both,
        smem: MemoryLayout {
            frame: Frame::new(2, 0b111101, 26, bits(25, 18)),
            cache: [bit(14), ABSENT, bit(13)],
            offset_enable: ABSENT,
            scalar_offset_enable: ABSENT,
            ..GFX900.smem
        },
        ds: GFX7.ds,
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
        ..GFX900
    }
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::codec::{decode::decode_in, encode::encode_single};
    use crate::{Opcode, Operand, Undecodable};

    /// gfx11's opcodes in gfx12's VGLOBAL, which has three dwords.
    const WIDE: Layouts = {
        let flat = MemoryLayout {
            frame: Frame::new(3, 0b111011, 26, bits(21, 14)),
            segment: bits(25, 24),
            base: bits(6, 0),
            dst: bits(39, 32),
            data: bits(62, 55),
            address: bits(71, 64),
            offset: bits(95, 72),
            ..NO_FIELDS
        };
        Layouts { flat, global: flat, ..GFX11 }
    };

    #[test]
    fn a_format_may_have_three_dwords() {
        let (target, none) = (Target::GFX1100, Operand::None);
        let load = Inst::new(Opcode::GlobalLoadDword)
            .with_dsts([Operand::Vgpr(1)])
            .with_srcs([Operand::Vgpr(2), none, Operand::Sgpr(4)])
            .with_imm(-16);
        let store = Inst::new(Opcode::GlobalStoreDword)
            .with_srcs([Operand::Vgpr(254), Operand::Vgpr(3)])
            .with_imm(4095);
        // The dwords are those of llvm-mc for gfx1201.
        for (inst, expected) in [
            (load, [0xee05_0004, 0x0000_0001, 0xffff_f002]),
            (store, [0xee06_807c, 0x0180_0000, 0x000f_fffe]),
        ] {
            let mut words = Vec::new();
            encode_single(&inst, target, &WIDE, &mut words).unwrap();
            assert_eq!((&words[..], WIDE.dwords(&inst, target)), (&expected[..], 3));
            let decoded = decode_in(&words, target, &WIDE).unwrap();
            assert_eq!((decoded.inst, decoded.dwords), (inst, 3));
            assert_eq!(decode_in(&words[..2], target, &WIDE), Err(Undecodable::Truncated));
        }
    }
}
