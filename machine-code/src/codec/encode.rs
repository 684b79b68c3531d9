//! Instructions to dwords. Every instruction is validated first, in every build, so no field is
//! ever cut short.

use super::layout::{self, Bits, Layouts, ScalarOffset, dpp, dual, long, mfma, salu, sdwa, short};
use super::operand::{self, FIRST_VGPR, LITERAL};
use super::rules::{second_field_source, validate_pair};
use super::validate::{Fit, Misfit, is_agpr, require};
use crate::{
    BufferAddress, Dpp, Extra, Form, Format, Immediate, Inst, Isa, Matrix, Modifiers, Operand,
    OperandClass, Sdwa, Target, slot,
};

/// An instruction that cannot be encoded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot encode instruction {index}, `{}`: {reason}", inst.display(*target))]
pub struct EncodeError {
    /// Its place in the code.
    pub index: usize,
    /// The instruction.
    pub inst: Inst,
    /// The target.
    pub target: Target,
    /// What is wrong with it.
    pub reason: Misfit,
}

/// Appends the encoding of `code` to `out`.
pub fn encode(code: &[Inst], target: Target, out: &mut Vec<u32>) -> Result<(), EncodeError> {
    out.reserve(2 * code.len());
    let layouts = Layouts::of(target);
    let mut index = 0;
    while let Some(inst) = code.get(index) {
        let blame =
            |index: usize| move |reason| EncodeError { index, inst: code[index], target, reason };
        inst.validate(target).map_err(blame(index))?;
        match code.get(index + 1) {
            Some(second) if inst.form == Form::DualX => {
                second.validate(target).map_err(blame(index + 1))?;
                encode_pair([inst, second], target, out).map_err(blame(index))?;
                index += 2;
            }
            _ => {
                encode_single(inst, target, layouts, out).map_err(blame(index))?;
                index += 1;
            }
        }
    }
    Ok(())
}

fn encode_pair(halves: [&Inst; 2], target: Target, out: &mut Vec<u32>) -> Fit {
    validate_pair(halves[0], halves[1], target)?;
    let code = |operand| operand::code(operand, target.processor.isa);
    let mut bits = dual::FRAME.put(0)
        | dual::DST_X.put(code(halves[0].dsts[0]))
        | dual::DST_Y.put(code(halves[1].dsts[0]) >> 1);
    for (index, half) in halves.into_iter().enumerate() {
        bits |= dual::OPCODES[index].put(half.opcode.info().dual.ok_or(Misfit::Form)?.number)
            | dual::SRCS[index][0].put(code(half.srcs[0]))
            | dual::SRCS[index][1].put(code(half.srcs[second_field_source(half.opcode)]));
    }
    push_dwords(bits, dual::FRAME.dwords.into(), out);
    out.extend(halves[0].literal().or(halves[1].literal()));
    Ok(())
}

fn encode_single(inst: &Inst, target: Target, layouts: &Layouts, out: &mut Vec<u32>) -> Fit {
    require(!inst.form.is_dual(), Misfit::Unpaired)?;
    require(inst.fits_constant_bus(target), Misfit::ConstantBus)?;
    let encoder = Encoder { inst, target, isa: target.processor.isa, layouts };
    let native = inst.opcode.format(target);
    let number = inst.opcode.number(target).ok_or(Misfit::Opcode)?;
    let (format, number) = match inst.form {
        Form::Long | Form::LongDpp => (Format::Vop3, number + layouts.promotion(native)),
        _ => (native, number),
    };
    let fields = match format {
        Format::Sop1 | Format::Sop2 | Format::Sopc | Format::Sopk | Format::Sopp => {
            encoder.scalar(format)
        }
        Format::Vop1 | Format::Vop2 | Format::Vopc => encoder.short(format),
        Format::Vop3 => encoder.long(),
        Format::Vop3p => encoder.packed(),
        Format::Smem => encoder.scalar_memory(),
        Format::Ds | Format::Flat | Format::Global | Format::Scratch | Format::Mubuf => {
            encoder.vector_memory(format)
        }
    };
    let mut bits = layouts.frame(format).put(number) | fields;
    if let Extra::Scaled { b_scales, .. } = inst.mods.extra {
        bits = bits << 64 | encoder.scales_prefix(b_scales);
    }
    push_dwords(bits, layouts.dwords(inst, target), out);
    out.extend(inst.literal());
    Ok(())
}

#[inline]
fn push_dwords(mut bits: Bits, count: u32, out: &mut Vec<u32>) {
    for _ in 0..count {
        out.push(bits as u32);
        bits >>= 32;
    }
}

fn dpp_fields(pattern: Dpp) -> Bits {
    dpp::CONTROL.put(pattern.control)
        | dpp::FETCH_INACTIVE.put(pattern.fetch_inactive)
        | dpp::BOUND_CTRL.put(pattern.bound_ctrl)
        | dpp::BANK_MASK.put(pattern.bank_mask)
        | dpp::ROW_MASK.put(pattern.row_mask)
}

/// Gives the fields, all but marker and opcode, of one valid instruction.
struct Encoder<'a> {
    inst: &'a Inst,
    target: Target,
    isa: Isa,
    layouts: &'a Layouts,
}

impl Encoder<'_> {
    #[inline]
    fn dst(&self, index: usize) -> u32 {
        operand::code(self.inst.dsts[index], self.isa)
    }

    /// A source's code; 0 for a tied one, which has no field.
    #[inline]
    fn src(&self, index: usize) -> u32 {
        let tied = self.inst.opcode.info().is_tied(index);
        if tied { 0 } else { operand::code(self.inst.srcs[index], self.isa) }
    }

    fn scalar(&self, format: Format) -> Bits {
        let info = self.inst.opcode.info();
        let immediate = if info.immediate == Immediate::None {
            0
        } else {
            salu::immediate(format).put(self.inst.mods.imm as u32)
        };
        immediate
            | match format {
                Format::Sopk if info.srcs[0].class == OperandClass::Literal => 0,
                Format::Sopk => salu::DST.put(self.dst(0) | self.src(0)),
                _ => {
                    salu::DST.put(self.dst(0))
                        | salu::SRCS[0].put(self.src(0))
                        | salu::SRCS[1].put(self.src(second_field_source(self.inst.opcode)))
                }
            }
    }

    fn short(&self, format: Format) -> Bits {
        let mods = &self.inst.mods;
        let half = |bit: usize| u32::from(mods.picks_high(bit)) * short::HIGH_HALF;
        let second = second_field_source(self.inst.opcode);
        let first = self.src(0) | half(0);
        let mut bits = 0;
        if format != Format::Vopc {
            bits |= short::DST.put(self.dst(0) | half(Modifiers::DESTINATION));
        }
        if format != Format::Vop1 {
            bits |= short::SRCS[1].put(self.src(second) | half(second));
        }
        match mods.extra {
            Extra::Sdwa(selects) => {
                bits | short::SRCS[0].put(sdwa::MARKER) | self.sdwa(format, selects) << 32
            }
            Extra::Dpp(pattern) => {
                let modifiers =
                    (0..2).map(|n| dpp::NEG[n].put(mods.neg >> n) | dpp::ABS[n].put(mods.abs >> n));
                let extension =
                    dpp_fields(pattern) | dpp::SRC0.put(first) | modifiers.sum::<Bits>();
                bits | short::SRCS[0].put(dpp::MARKER) | extension << 32
            }
            Extra::Dpp8(pattern) => {
                let marker = dpp::MARKERS_8[usize::from(pattern.fetch_inactive)];
                let extension = dpp::SELECTORS_8.put(pattern.selectors()) | dpp::SRC0.put(first);
                bits | short::SRCS[0].put(marker) | extension << 32
            }
            _ => bits | short::SRCS[0].put(first),
        }
    }

    fn sdwa(&self, format: Format, selects: Sdwa) -> Bits {
        let mods = &self.inst.mods;
        let mut bits = sdwa::SRC0.put(self.src(0));
        for n in 0..if format == Format::Vop1 { 1 } else { 2 } {
            bits |= sdwa::SRC_SEL[n].put(selects.src_sel[n] as u8)
                | sdwa::SEXT[n].put(selects.sext >> n)
                | sdwa::NEG[n].put(mods.neg >> n)
                | sdwa::ABS[n].put(mods.abs >> n)
                | sdwa::SCALAR[n].put(self.src(n) < FIRST_VGPR);
        }
        bits | match format {
            Format::Vopc if matches!(self.inst.dsts[0], Operand::VCC | Operand::None) => 0,
            Format::Vopc => sdwa::MASK.put(self.dst(0)) | sdwa::NAMES_MASK.put(true),
            _ => {
                sdwa::DST_SEL.put(selects.dst_sel as u8)
                    | sdwa::DST_UNUSED.put(selects.dst_unused as u8)
                    | sdwa::CLAMP.put(mods.clamp)
                    | sdwa::OMOD.put(mods.omod)
            }
        }
    }

    /// The fields that VOP3 and VOP3P share.
    #[inline]
    fn long_operands(&self) -> Bits {
        let (inst, mods) = (self.inst, &self.inst.mods);
        // A `v_cmpx` that writes only EXEC names it in the destination field.
        let dst = if inst.dsts[0] == Operand::None { Operand::EXEC } else { inst.dsts[0] };
        long::DST.put(operand::code(dst, self.isa))
            | long::SRCS[0].put(if inst.form == Form::LongDpp { dpp::MARKER } else { self.src(0) })
            | long::SRCS[1].put(self.src(1))
            | long::SRCS[2].put(self.src(inst.opcode.info().long_sources()[2]))
            | long::NEG.put(mods.neg)
            | long::ABS.put(mods.abs)
            | self.layouts.clamp.put(mods.clamp)
    }

    fn long(&self) -> Bits {
        let mods = &self.inst.mods;
        // A tied source takes its half from the destination, and has no bit of its own.
        let info = self.inst.opcode.info();
        let tied = info
            .tied
            .filter(|_| !info.writes_byte && !info.permutes)
            .map_or(0, |source| 1 << source)
            & 0b111;
        let extension = match mods.extra {
            Extra::Dpp(pattern) => dpp_fields(pattern) | dpp::SRC0.put(self.src(0)),
            _ => 0,
        };
        let table = long::TRUTH_TABLE.map(|(field, first)| field.put(mods.imm as u32 >> first));
        self.long_operands()
            | table.into_iter().sum::<Bits>()
            | extension << 64
            | long::CARRY.put(if info.exchanges_registers() { 0 } else { self.dst(1) })
            | self.layouts.op_sel.put(mods.op_sel & !tied)
            | long::OMOD.put(mods.omod)
    }

    fn packed(&self) -> Bits {
        let (inst, info) = (self.inst, self.inst.opcode.info());
        if info.is_mfma() {
            let files = [inst.srcs[0], inst.srcs[1], inst.dsts[0]];
            let agprs: Bits = files
                .into_iter()
                .zip(mfma::AGPRS)
                .map(|(operand, field)| field.put(is_agpr(operand)))
                .sum();
            let broadcast = match inst.mods.extra {
                Extra::Mfma { cbsz, abid, blgp } => {
                    mfma::CBSZ.put(cbsz) | mfma::ABID.put(abid) | mfma::BLGP.put(blgp)
                }
                // Without the low bit of `abid`, the scales would be ignored.
                Extra::Scaled { formats: [a, b], .. } => {
                    mfma::CBSZ.put(a) | mfma::ABID.put(true) | mfma::BLGP.put(b)
                }
                _ => 0,
            };
            return self.long_operands() | agprs | broadcast;
        }
        // Bits of `op_sel_hi` that select nothing are set.
        let op_sel_hi =
            inst.mods.op_sel_hi | !inst.opcode.modifiers(self.target, inst.form).op_sel_hi;
        self.long_operands()
            | long::PACKED_OP_SEL.put(inst.mods.op_sel)
            | long::OP_SEL_HI_01.put(op_sel_hi)
            | long::OP_SEL_HI_2.put(op_sel_hi >> 2)
    }

    fn scales_prefix(&self, b_scales: u8) -> Bits {
        self.layouts.frame(Format::Vop3p).put(mfma::SCALES_PREFIX)
            | long::SRCS[0].put(self.src(Matrix::A_SCALES))
            | long::SRCS[1].put(FIRST_VGPR + u32::from(b_scales))
            | long::PACKED_OP_SEL.put(self.inst.mods.op_sel)
            | long::OP_SEL_HI_01.put(self.inst.mods.op_sel_hi)
    }

    #[inline]
    fn cache_bits(&self, fields: &layout::MemoryLayout) -> Bits {
        let cache = self.inst.mods.cache;
        fields.cache[0].put(cache.glc)
            | fields.cache[1].put(cache.slc)
            | fields.cache[2].put(cache.dlc)
            | fields.scope.put(cache.scope as u8)
    }

    fn scalar_memory(&self) -> Bits {
        let fields = self.layouts.memory(Format::Smem);
        let bits = fields.dst.put(self.dst(0))
            | fields.base.put(self.src(slot::BASE) >> fields.base_shift)
            | self.cache_bits(fields);
        if self.inst.opcode.info().memory.is_none() {
            return bits;
        }
        let register =
            (self.inst.srcs[slot::OFFSET] != Operand::None).then(|| self.src(slot::OFFSET));
        let imm = self.inst.mods.imm as u32;
        let immediate = |value: u32| fields.offset.put(value) | fields.offset_enable.put(true);
        let style = self.layouts.scalar_offset;
        bits | match (style, register) {
            (ScalarOffset::Dwords, None) if style.needs_literal(self.inst.mods.imm) => {
                fields.offset.put(LITERAL) | Bits::from(imm / 4) << 32
            }
            (ScalarOffset::Dwords, None) => immediate(imm / 4),
            (ScalarOffset::Dwords, Some(register)) => fields.offset.put(register),
            (ScalarOffset::Enabled, Some(register)) if imm == 0 => fields.offset.put(register),
            (ScalarOffset::Enabled, None) => immediate(imm),
            (ScalarOffset::Enabled | ScalarOffset::Both, register) => {
                let register = register.unwrap_or(operand::off(self.isa));
                immediate(imm)
                    | fields.scalar_offset.put(register)
                    | fields.scalar_offset_enable.put(true)
            }
        }
    }

    fn vector_memory(&self, format: Format) -> Bits {
        let (inst, fields) = (self.inst, self.layouts.memory(format));
        let (mut data, mut base) = (self.src(slot::DATA), self.src(slot::BASE));
        match format {
            Format::Ds if inst.opcode.compares_first(self.target) => {
                std::mem::swap(&mut data, &mut base)
            }
            Format::Flat | Format::Global | Format::Scratch
                if inst.srcs[slot::BASE] == Operand::None =>
            {
                base = operand::off(self.isa);
            }
            _ => {}
        }
        let addressing = match inst.mods.extra {
            Extra::Buffer(BufferAddress::Index) => fields.index_enable.put(true),
            Extra::Buffer(BufferAddress::IndexAndOffset) => {
                fields.index_enable.put(true) | fields.offset_enable.put(true)
            }
            Extra::Buffer(BufferAddress::Addr64) => fields.addr64.put(true),
            _ => fields.offset_enable.put(inst.srcs[slot::ADDRESS] != Operand::None),
        };
        let segment = layout::SEGMENTS.iter().position(|&segment| segment == format).unwrap_or(0);
        fields.dst.put(self.dst(0))
            | fields.address.put(self.src(slot::ADDRESS))
            | fields.data.put(data)
            | fields.base.put(base >> fields.base_shift)
            | fields.scalar_offset.put(self.src(slot::OFFSET))
            | fields.offset.put(inst.mods.imm as u32)
            | fields.agprs.put(is_agpr(inst.dsts[0]) || is_agpr(inst.srcs[slot::DATA]))
            | fields.segment.put(segment as u32)
            | fields.gds.put(inst.opcode.info().gws)
            | self.cache_bits(fields)
            | fields.always
            | addressing
    }
}
