//! Whether an instruction can be written in its form: every operand and modifier has a field, and
//! fits it. What passes here encodes without loss.

use super::layout::{self, ABSENT, Layouts, MemoryLayout};
use super::rules::second_field_source;
use crate::constant::is_inline_code;
use crate::{
    Access, BufferAddress, CacheBits, CacheModel, CacheScope, DppPattern, Element, Extra, Form,
    Format, Inst, MatrixClass, Modifiers, Opcode, Operand, OperandClass, OperandType, Sdwa, Select,
    Slot, Space, Special, Target, Unit, slot,
};

/// Why an instruction cannot be encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Misfit {
    #[error("the target lacks this opcode")]
    Opcode,
    #[error("the opcode lacks this form")]
    Form,
    #[error("destination {0} is of a kind that this form does not take")]
    Destination(u8),
    #[error("source {0} is of a kind that this form does not take")]
    Source(u8),
    #[error("a register lies beyond the end of its file")]
    RegisterRange,
    #[error("a register tuple is not aligned")]
    Alignment,
    #[error("a 16-bit operand of a short form lies beyond v127")]
    HalfRange,
    #[error("a source that is tied to the destination differs from it")]
    Tie,
    #[error("VGPRs and AGPRs are mixed")]
    MixedFiles,
    #[error("the literal does not fit, or there are two")]
    Literal,
    #[error("this form does not take `{0}` like that")]
    Modifier(&'static str),
    #[error("the offset or immediate is out of range")]
    Immediate,
    #[error("the addressing mode does not exist")]
    Addressing,
    #[error("too many scalar registers and literals for the constant bus")]
    ConstantBus,
    #[error("half of a VOPD pair stands alone")]
    Unpaired,
    #[error("the VOPD pair's registers clash in bank or parity")]
    DualBanks,
}

pub(super) type Fit = Result<(), Misfit>;

#[inline]
pub(super) fn require(condition: bool, otherwise: Misfit) -> Fit {
    if condition { Ok(()) } else { Err(otherwise) }
}

impl Inst {
    /// Checks that every operand and modifier fits the instruction's form on the target. The
    /// constant bus is a separate question: see [`Inst::fits_constant_bus`].
    pub fn validate(&self, target: Target) -> Result<(), Misfit> {
        require(target.has(self.opcode), Misfit::Opcode)?;
        require(
            self.form == Form::Native || self.opcode.has_form(target, self.form),
            Misfit::Form,
        )?;
        self.validate_destinations(target)?;
        self.validate_sources(target)?;
        self.validate_tie()?;
        match self.opcode.info().unit {
            Unit::Salu | Unit::Control => self.validate_scalar(target),
            Unit::Valu => self.validate_vector(target),
            Unit::Smem | Unit::Lds | Unit::Vmem => self.validate_memory(target),
        }
    }

    fn validate_destinations(&self, target: Target) -> Fit {
        let info = self.opcode.info();
        for (index, (&dst, &slot)) in self.dsts.iter().zip(&info.dsts).enumerate() {
            let misfit = Misfit::Destination(index as u8);
            let absent = slot.ty == OperandType::None
                || info.returns_under_glc() && !self.mods.cache.glc
                || self.opcode.writes_only_exec(target);
            if absent {
                require(dst == Operand::None, misfit)?;
            } else {
                let fit = validate_operand(dst, slot, slot.ty.dwords(target), target, misfit);
                // Two of these fill the six registers of a factor, so it may start anywhere.
                if fit != Err(Misfit::Alignment) || self.opcode != Opcode::DsReadB96TrB6 {
                    fit?;
                }
            }
        }
        Ok(())
    }

    fn validate_sources(&self, target: Target) -> Fit {
        let info = self.opcode.info();
        let mut literal = None;
        for (index, (&src, &slot)) in self.srcs.iter().zip(&info.srcs).enumerate() {
            // Which address operands may be left out is checked with the addressing mode.
            let is_address = info.memory.is_some() && index != slot::DATA;
            if src == Operand::None && (slot.ty == OperandType::None || is_address) {
                continue;
            }
            if let Operand::Literal(bits) = src {
                let shift = index == 2
                    && matches!(self.opcode, Opcode::VAlignbitB32 | Opcode::VAlignbyteB32);
                let narrow = slot.ty.is_16_bit() || slot.ty == OperandType::Mixed || shift;
                require(*literal.get_or_insert(bits) == bits, Misfit::Literal)?;
                require(!narrow || bits <= 0xffff, Misfit::Literal)?;
            }
            let dwords = self.src_dwords(index, target);
            validate_operand(src, slot, dwords, target, Misfit::Source(index as u8))?;
        }
        if let (true, Operand::Vgpr(count)) = (info.gws, self.srcs[slot::ADDRESS]) {
            let alignment = target.processor.vgpr_tuple_alignment;
            require(u32::from(count).is_multiple_of(alignment), Misfit::Alignment)?;
        }
        Ok(())
    }

    fn validate_tie(&self) -> Fit {
        let info = self.opcode.info();
        let Some(tied) = info.tied.map(usize::from) else { return Ok(()) };
        let same_half = self.mods.picks_high(tied) == self.mods.writes_high(0);
        require(self.srcs[tied] == self.dsts[0], Misfit::Tie)?;
        require(same_half || !info.dsts[0].ty.is_16_bit(), Misfit::Tie)?;
        require(self.dsts[1] == Operand::None || self.dsts[1] == self.srcs[0], Misfit::Tie)
    }

    fn validate_scalar(&self, target: Target) -> Fit {
        require(
            self.mods == Modifiers { imm: self.mods.imm, ..Modifiers::default() },
            Misfit::Modifier("modifiers"),
        )?;
        let (info, format) = (self.opcode.info(), self.opcode.format(target));
        let stored = layout::salu::immediate(format).put(self.mods.imm as u32);
        let recovered = layout::salu::read_immediate(format, info.immediate, stored);
        require(recovered == self.mods.imm, Misfit::Immediate)?;
        let adds_a_register = self.opcode == Opcode::SWaitcntVscnt && self.srcs[0] != Operand::NULL;
        let signals = self.opcode == Opcode::SBarrierSignal;
        require(
            !adds_a_register && (!signals || self.srcs[0].integer_value().is_some()),
            Misfit::Source(0),
        )
    }

    fn validate_vector(&self, target: Target) -> Fit {
        let (info, mods) = (self.opcode.info(), &self.mods);
        require(
            (mods.imm == 0 || info.truth_table && u8::try_from(mods.imm).is_ok())
                && mods.cache == CacheBits::default(),
            Misfit::Modifier("memory fields"),
        )?;
        if mods.neg | mods.abs | mods.op_sel | mods.op_sel_hi | mods.omod != 0 || mods.clamp {
            self.validate_modifiers(target)?;
        }
        self.validate_extra(target)?;
        self.validate_vector_sources(target)?;
        let takes_destination = match self.dsts[0] {
            Operand::EXEC | Operand::Special(Special::ExecHi) => {
                !self.opcode.is_scalar_transcendental()
            }
            Operand::M0 => !info.cross_lane,
            _ => true,
        };
        require(takes_destination, Misfit::Destination(0))?;
        if self.opcode.is_short(target, self.form) {
            self.validate_short_form(target)?;
        }
        if info.matrix.is_some() && !matches!(self.srcs[2], Operand::Inline(_)) {
            require(is_agpr(self.srcs[2]) == is_agpr(self.dsts[0]), Misfit::MixedFiles)?;
        }
        Ok(())
    }

    /// Where the form has no room for a scalar or a literal that the opcode could take.
    fn validate_vector_sources(&self, target: Target) -> Fit {
        let short = self.opcode.is_short(target, self.form);
        let dpp = self.form.is_dpp();
        let second = second_field_source(self.opcode);
        for (index, (&src, slot)) in self.srcs.iter().zip(&self.opcode.info().srcs).enumerate() {
            let vgpr_only = slot.class == OperandClass::Any
                && match self.form {
                    Form::Sdwa => false,
                    _ if index == 0 => dpp,
                    _ => index == second && (short || dpp && !target.processor.dpp_scalar_source),
                };
            let fits = match src {
                Operand::None | Operand::Vgpr(_) => true,
                _ if slot.ty == OperandType::Mask => !short || src == Operand::VCC,
                Operand::Inline(_) if slot.ty.is_16_bit() && !target.processor.alu16 => false,
                Operand::Inline(_) if self.opcode.is_scalar_transcendental() => {
                    !slot.ty.is_16_bit()
                }
                Operand::Literal(_) if slot.class != OperandClass::Literal => {
                    !vgpr_only
                        && !dpp
                        && self.form != Form::Sdwa
                        && (short || target.processor.long_literal)
                }
                _ => !vgpr_only,
            };
            require(fits, Misfit::Source(index as u8))?;
        }
        Ok(())
    }

    fn validate_short_form(&self, target: Target) -> Fit {
        let info = self.opcode.info();
        for (index, (&dst, slot)) in self.dsts.iter().zip(&info.dsts).enumerate() {
            let implied = slot.ty == OperandType::Mask && (index == 1 || self.form != Form::Sdwa);
            let fits = !implied || matches!(dst, Operand::VCC | Operand::None);
            require(fits, Misfit::Destination(index as u8))?;
        }
        let mut operands = self.srcs.iter().zip(&info.srcs).chain(self.dsts.iter().zip(&info.dsts));
        let beyond = |(operand, slot): (&Operand, &Slot)| {
            slot.ty.is_16_bit() && matches!(operand, Operand::Vgpr(128..))
        };
        require(!(target.processor.true16 && operands.any(beyond)), Misfit::HalfRange)
    }

    fn validate_modifiers(&self, target: Target) -> Fit {
        let (allowed, mods) = (self.opcode.modifiers(target, self.form), &self.mods);
        require(mods.neg & !allowed.neg == 0, Misfit::Modifier("neg"))?;
        require(mods.abs & !allowed.abs == 0, Misfit::Modifier("abs"))?;
        require(mods.op_sel & !allowed.op_sel == 0, Misfit::Modifier("op_sel"))?;
        require(mods.op_sel_hi & !allowed.op_sel_hi == 0, Misfit::Modifier("op_sel_hi"))?;
        require(!mods.clamp || allowed.clamp, Misfit::Modifier("clamp"))?;
        require(mods.omod <= if allowed.omod { 3 } else { 0 }, Misfit::Modifier("omod"))?;
        let short = self.opcode.is_short(target, self.form);
        for (index, slot) in self.opcode.info().srcs[..3].iter().enumerate() {
            // Assembly cannot put a modifier on an f64 literal, whose sign is free anyway.
            let double_literal =
                slot.ty == OperandType::F64 && matches!(self.srcs[index], Operand::Literal(_));
            require(!double_literal || (mods.neg | mods.abs) >> index & 1 == 0, Misfit::Literal)?;
            let has_high_half = match self.srcs[index] {
                Operand::Vgpr(_) => true,
                // Assembly has no way to say it for `v_cndmask_b16`.
                Operand::Sgpr(_) | Operand::Special(_) => {
                    !short && self.opcode != Opcode::VCndmaskB16
                }
                _ => false,
            };
            require(
                has_high_half || !slot.ty.is_16_bit() || !mods.picks_high(index),
                Misfit::Modifier("op_sel"),
            )?;
        }
        Ok(())
    }

    fn validate_extra(&self, target: Target) -> Fit {
        let info = self.opcode.info();
        match (self.form, self.mods.extra) {
            (Form::Sdwa, Extra::Sdwa(sdwa)) => {
                let integers = self
                    .opcode
                    .sources_where(|ty| matches!(ty, OperandType::I16 | OperandType::I32));
                let whole = Sdwa::default();
                let fits = sdwa.sext & !integers == 0
                    && (info.srcs[1].ty != OperandType::None || sdwa.src_sel[1] == Select::Dword)
                    && (!info.unpacks || sdwa.sext == 0)
                    && (info.compare.is_none() && !info.unpacks
                        || (sdwa.dst_sel, sdwa.dst_unused) == (whole.dst_sel, whole.dst_unused));
                require(fits, Misfit::Modifier("sdwa"))
            }
            (Form::Dpp | Form::LongDpp, Extra::Dpp(dpp)) => {
                let fits = DppPattern::decode(dpp.control, target).is_some()
                    && dpp.row_mask | dpp.bank_mask < 16
                    && (!dpp.fetch_inactive || target.generation().is_rdna());
                require(fits, Misfit::Modifier("dpp"))
            }
            (Form::Dpp, Extra::Dpp8(_)) => require(
                target.generation().is_rdna() && self.mods.neg | self.mods.abs == 0,
                Misfit::Modifier("dpp8"),
            ),
            (Form::Native, Extra::Mfma { cbsz, abid, blgp }) => {
                let is_dgemm = info.matrix.is_some_and(|matrix| matrix.class == MatrixClass::Dgemm);
                let takes_blgp = !info.is_sparse() && (!is_dgemm || target.processor.dgemm_negates);
                let mfma = info.is_mfma() && (blgp == 0 || takes_blgp);
                let formats = !info.matrix.is_some_and(|matrix| matrix.any_format)
                    || are_formats([cbsz, blgp]) && abid == 0;
                let mfma = mfma && formats && !info.is_scaled_product();
                // All zeros is spelled `Extra::None`.
                require(
                    mfma && cbsz < 8 && abid < 16 && blgp < 8 && cbsz | abid | blgp != 0,
                    Misfit::Modifier("cbsz"),
                )
            }
            (Form::Native, Extra::Scaled { formats, .. }) => {
                require(info.is_scaled_product() && are_formats(formats), Misfit::Modifier("cbsz"))
            }
            (Form::Native | Form::Long | Form::DualX | Form::DualY, Extra::None)
                if !info.is_scaled_product() =>
            {
                Ok(())
            }
            _ => Err(Misfit::Modifier("extra")),
        }
    }

    fn validate_memory(&self, target: Target) -> Fit {
        let Modifiers { imm, cache, extra, .. } = self.mods;
        require(
            self.mods == Modifiers { imm, cache, extra, ..Modifiers::default() },
            Misfit::Modifier("modifiers"),
        )?;
        let (info, format) = (self.opcode.info(), self.opcode.format(target));
        let MemoryLayout { cache: fields, scope, .. } = Layouts::of(target).memory(format);
        let scoped = target.processor.caches == CacheModel::ScopeBits
            && format == Format::Mubuf
            && !cache.slc;
        let takes_scope = *scope != ABSENT && (info.memory.is_some() || format == Format::Global);
        let has_name = *scope == ABSENT || self.temporal_hint().is_some();
        let is_atomic = info.memory.is_some_and(|it| matches!(it.access, Access::Atomic { .. }));
        let hangs = cache.dlc && is_atomic && target.processor.errata.store_dlc_hangs;
        require(
            has_name && !hangs && (takes_scope || cache.scope == CacheScope::ComputeUnit),
            Misfit::Modifier("cache bits"),
        )?;
        let takes = |set: bool, index: usize| {
            !set || fields[index] != ABSENT && (info.memory.is_some() || scoped)
        };
        require(
            takes(cache.glc, 0) && takes(cache.slc, 1) && takes(cache.dlc, 2),
            Misfit::Modifier("cache bits"),
        )?;
        require(
            extra == Extra::None || format == Format::Mubuf && info.memory.is_some(),
            Misfit::Modifier("extra"),
        )?;

        let second_data = if format == Format::Ds { self.srcs[slot::DATA2] } else { Operand::None };
        let data = [self.dsts[0], self.srcs[slot::DATA], second_data];
        let vgprs = data.iter().any(|operand| matches!(operand, Operand::Vgpr(_)));
        require(!vgprs || !data.into_iter().any(is_agpr), Misfit::MixedFiles)?;
        require(
            format != Format::Mubuf || data[..2].contains(&Operand::None) || data[0] == data[1],
            Misfit::Tie,
        )?;
        self.validate_addressing(format, target)?;
        self.validate_named_memory_operands(format, target)
    }

    fn validate_addressing(&self, format: Format, target: Target) -> Fit {
        let (info, p) = (self.opcode.info(), target.processor);
        let Modifiers { imm, extra, .. } = self.mods;
        let has = |slot: usize| self.srcs[slot] != Operand::None;
        let (offsets, addressable) = match info.memory.map(|memory| memory.space) {
            None if format == Format::Ds => (&p.offsets.lds, true),
            None => (&(0..=0), true),
            Some(space @ (Space::Scalar | Space::ScalarBuffer)) => {
                let one_offset = imm % 4 == 0 && (imm == 0 || !has(slot::OFFSET));
                require(imm >= 0 || space == Space::Scalar, Misfit::Immediate)?;
                (&p.offsets.scalar, has(slot::BASE) && (p.scalar_load_two_offsets || one_offset))
            }
            Some(Space::Flat) => (&p.offsets.flat, has(slot::ADDRESS)),
            Some(Space::Global) => (&p.offsets.global, has(slot::ADDRESS)),
            Some(Space::Scratch) => (
                &p.offsets.scratch,
                p.scratch_any_registers || has(slot::ADDRESS) != has(slot::BASE),
            ),
            Some(Space::Lds) => {
                let needs_second = info.srcs[slot::DATA2].ty != OperandType::None;
                (&p.offsets.lds, has(slot::ADDRESS) && has(slot::DATA2) == needs_second)
            }
            Some(Space::Buffer) => {
                let mode = match extra {
                    Extra::None => true,
                    Extra::Buffer(BufferAddress::Addr64) => {
                        has(slot::ADDRESS) && Layouts::of(target).memory(format).addr64 != ABSENT
                    }
                    Extra::Buffer(_) => has(slot::ADDRESS),
                    _ => false,
                };
                (&p.offsets.buffer, mode && has(slot::BASE) && has(slot::OFFSET))
            }
        };
        require(addressable, Misfit::Addressing)?;
        require(offsets.contains(&imm), Misfit::Immediate)
    }

    /// Of the named registers, bases and scalar results can only be `vcc`.
    fn validate_named_memory_operands(&self, format: Format, target: Target) -> Fit {
        let plain = |operand| match operand {
            Operand::Special(special) => matches!(special, Special::VccLo | Special::VccHi),
            _ => true,
        };
        require(plain(self.dsts[0]), Misfit::Destination(0))?;
        require(plain(self.srcs[slot::BASE]), Misfit::Source(slot::BASE as u8))?;
        let offset = self.srcs[slot::OFFSET];
        let fits = match offset {
            Operand::Special(special) if format == Format::Mubuf => {
                target.processor.buffer_inline_offset || special.row().writable
            }
            Operand::Inline(_) => target.processor.buffer_inline_offset,
            _ => plain(offset) || offset == Operand::M0,
        };
        require(fits, Misfit::Source(slot::OFFSET as u8))
    }
}

fn are_formats(codes: [u8; 2]) -> bool {
    codes.into_iter().all(|code| usize::from(code) < Element::FORMATS.len())
}

pub(super) fn is_agpr(operand: Operand) -> bool {
    matches!(operand, Operand::Agpr(_))
}

#[inline(always)]
fn validate_operand(
    operand: Operand,
    slot: Slot,
    dwords: u8,
    target: Target,
    wrong_kind: Misfit,
) -> Fit {
    use OperandClass::*;
    let (p, class) = (target.processor, slot.class);
    let in_file = |first: u8, size: u32, alignment: u32| {
        require(u32::from(first) + u32::from(dwords) <= size, Misfit::RegisterRange)?;
        require(dwords == 1 || u32::from(first) & (alignment - 1) == 0, Misfit::Alignment)
    };
    match (operand, class) {
        (Operand::Vgpr(first), Any | Vgpr | Vector | VectorOrInline) => {
            in_file(first, p.vgprs, p.vgpr_tuple_alignment)
        }
        (Operand::Agpr(first), Agpr | Vector | VectorOrInline) => {
            in_file(first, p.agprs, p.vgpr_tuple_alignment)
        }
        (Operand::Sgpr(first), Any | Sgpr | Scalar | SgprOrInline) => {
            in_file(first, p.sgprs, if dwords > 2 { 4 } else { 2 })
        }
        (Operand::Special(special), Any | Sgpr | Scalar | SgprOrInline) => {
            let exists = target.has_special(special) && special.name(dwords).is_some();
            require(exists && (class != Sgpr || special.row().writable), wrong_kind)
        }
        (Operand::Inline(code), Any | Scalar | SgprOrInline | VectorOrInline) => {
            require(is_inline_code(code, target), wrong_kind)
        }
        (Operand::Literal(_), Any | Scalar | Literal) => Ok(()),
        _ => Err(wrong_kind),
    }
}
