//! Dwords to instructions. Any input gives a valid instruction or an error, never a panic.

use super::layout::{
    self, ABSENT, Bits, Layouts, ScalarOffset, dpp, dual, long, mfma, salu, sdwa, short,
};
use super::operand::{self, FIRST_VGPR, LITERAL};
use super::rules::second_field_source;
use super::validate::Misfit;
use crate::{
    BufferAddress, CacheBits, CacheModel, CacheScope, Dpp, Dpp8, Extra, Form, Format, Inst, Matrix,
    Modifiers, Opcode, Operand, OperandClass, OperandType, Sdwa, Select, Slot, Target, Unused,
    slot,
};

/// What some dwords encode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decoded {
    /// The instruction, or the X half of a VOPD pair.
    pub inst: Inst,
    /// The Y half of a VOPD pair.
    pub second: Option<Inst>,
    /// How many dwords it takes.
    pub dwords: usize,
}

/// Dwords that are no instruction of the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot decode {word:#010x} at offset {offset:#x}: {reason}")]
pub struct DecodeError {
    /// Bytes from the start of the input.
    pub offset: u32,
    /// The instruction's first dword.
    pub word: u32,
    /// What is wrong with it.
    pub reason: Undecodable,
}

/// Why dwords cannot be decoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Undecodable {
    #[error("the code ends inside the instruction")]
    Truncated,
    #[error("unknown opcode")]
    Opcode,
    #[error("unknown operand code {0}")]
    Operand(u32),
    #[error("a reserved or unsupported field is set")]
    Field,
    #[error("{0:?}: {1}")]
    Invalid(Opcode, Misfit),
}

type Step<T = ()> = Result<T, Undecodable>;

/// Formats with longer markers come before those that they would be mistaken for.
const FORMATS: [Format; 14] = {
    use Format::*;
    [Vop1, Vopc, Vop2, Sop1, Sopc, Sopp, Sopk, Sop2, Vop3p, Vop3, Smem, Ds, Flat, Mubuf]
};

/// Decodes the instruction at the start of `words`.
pub fn decode(words: &[u32], target: Target) -> Result<Decoded, DecodeError> {
    let word = words.first().copied().unwrap_or(0);
    let mut decoder = Decoder { words, used: 0, target, layouts: Layouts::of(target) };
    decoder.decode().map_err(|reason| DecodeError { offset: 0, word, reason })
}

/// Decodes all of `bytes`, giving each instruction's offset in bytes. Both halves of a VOPD pair
/// have the pair's offset.
pub fn decode_all(bytes: &[u8], target: Target) -> Result<Vec<(u32, Inst)>, DecodeError> {
    let (whole, rest) = bytes.as_chunks();
    let words: Vec<u32> = whole.iter().copied().map(u32::from_le_bytes).collect();
    let mut code = Vec::with_capacity(words.len());
    let mut next = 0;
    while next < words.len() + rest.len().min(1) {
        let offset = 4 * next as u32;
        let decoded =
            decode(&words[next..], target).map_err(|error| DecodeError { offset, ..error })?;
        code.push((offset, decoded.inst));
        code.extend(decoded.second.map(|second| (offset, second)));
        next += decoded.dwords;
    }
    Ok(code)
}

struct Decoder<'a> {
    words: &'a [u32],
    used: usize,
    target: Target,
    layouts: &'a Layouts,
}

impl Decoder<'_> {
    fn next(&mut self) -> Step<Bits> {
        self.used += 1;
        self.words.get(self.used - 1).map(|&word| word.into()).ok_or(Undecodable::Truncated)
    }

    /// The first dword with the others of its format.
    fn complete(&mut self, first: Bits, frame: &layout::Frame) -> Step<Bits> {
        (1..frame.dwords).try_fold(first, |bits, dword| Ok(bits | self.next()? << (32 * dword)))
    }

    fn decode(&mut self) -> Step<Decoded> {
        let first = self.next()?;
        let (mut inst, mut second) =
            if self.target.dual_issue() && dual::FRAME.matches(first as u32) {
                let bits = self.complete(first, &dual::FRAME)?;
                (self.dual_half(bits, Form::DualX)?, Some(self.dual_half(bits, Form::DualY)?))
            } else {
                (self.single(first)?, None)
            };
        let has_literal = inst.literal().or(second.and_then(|second| second.literal())).is_some();
        let literal = if has_literal { self.next()? as u32 } else { 0 };
        for half in [Some(&mut inst), second.as_mut()].into_iter().flatten() {
            self.finish(half, literal)?;
        }
        Ok(Decoded { inst, second, dwords: self.used })
    }

    /// Fills in the literal and the tied source.
    fn finish(&self, inst: &mut Inst, literal: u32) -> Step {
        let info = inst.opcode.info();
        for (src, slot) in inst.srcs.iter_mut().zip(&info.srcs) {
            if let Operand::Literal(bits) = src {
                *bits = if slot.ty.is_16_bit() { literal & 0xffff } else { literal };
            }
        }
        if let Some(tied) = info.tied {
            inst.srcs[usize::from(tied)] = inst.dsts[0];
            if info.dsts[0].ty.is_16_bit() {
                let high = u8::from(inst.mods.writes_high(0));
                inst.mods.op_sel = inst.mods.op_sel & !(1 << tied) | high << tied;
            }
            if info.dsts[1].ty != OperandType::None {
                inst.dsts[1] = inst.srcs[0];
            }
        }
        inst.validate(self.target).map_err(|misfit| Undecodable::Invalid(inst.opcode, misfit))
    }

    fn single(&mut self, first: Bits) -> Step<Inst> {
        let layouts = self.layouts;
        let matches = |&format: &Format| layouts.frame(format).matches(first as u32);
        let mut format = FORMATS.into_iter().find(matches).ok_or(Undecodable::Opcode)?;
        if format == Format::Flat {
            let segment = layouts.memory(format).segment.get(first);
            format = *layout::SEGMENTS.get(segment as usize).ok_or(Undecodable::Field)?;
        }
        let number = layouts.frame(format).number(first);
        if format == Format::Vop3p && number == mfma::SCALES_PREFIX.into() {
            return self.scaled_product(first);
        }
        let native = Opcode::from_number(self.target, format, number).map(Inst::new);
        let mut inst =
            native.or_else(|| self.promoted(format, number)).ok_or(Undecodable::Opcode)?;
        let bits = self.complete(first, layouts.frame(format))?;
        match format {
            // llc sets cache bits here that gfx90a's assembly cannot say.
            _ if inst.opcode == Opcode::BufferWbl2
                && self.target.processor.caches == CacheModel::WriteBackL2 => {}
            Format::Sop1 | Format::Sop2 | Format::Sopc | Format::Sopk | Format::Sopp => {
                self.scalar(&mut inst, format, bits)?
            }
            Format::Vop1 | Format::Vop2 | Format::Vopc => self.short(&mut inst, format, bits)?,
            Format::Vop3 => self.long(&mut inst, bits)?,
            Format::Vop3p => self.packed(&mut inst, bits)?,
            Format::Smem => self.scalar_memory(&mut inst, bits)?,
            Format::Ds | Format::Flat | Format::Global | Format::Scratch | Format::Mubuf => {
                self.vector_memory(&mut inst, format, bits)?
            }
        }
        Ok(inst)
    }

    /// The product that follows a prefix with its scales.
    fn scaled_product(&mut self, first: Bits) -> Step<Inst> {
        let frame = self.layouts.frame(Format::Vop3p);
        let (prefix, third) = (self.complete(first, frame)?, self.next()?);
        let number = mfma::SCALED + frame.number(third);
        let opcode = Opcode::from_number(self.target, Format::Vop3p, number);
        let mut inst =
            Inst::new(opcode.filter(|_| frame.matches(third as u32)).ok_or(Undecodable::Opcode)?);
        let bits = self.complete(third, frame)?;
        self.packed(&mut inst, bits)?;
        let [a, b] = [0, 1].map(|index| long::SRCS[index].get(prefix));
        let b_scales = b.checked_sub(FIRST_VGPR).ok_or(Undecodable::Operand(b))? as u8;
        if mfma::ABID.get(bits) != 1 {
            return Err(Undecodable::Field);
        }
        inst.srcs[Matrix::A_SCALES] = self.operand(OperandClass::Vgpr, a)?;
        inst.mods.op_sel = long::PACKED_OP_SEL.byte(prefix);
        inst.mods.op_sel_hi = long::OP_SEL_HI_01.byte(prefix);
        let formats = [mfma::CBSZ, mfma::BLGP].map(|field| field.byte(bits));
        inst.mods.extra = Extra::Scaled { formats, b_scales };
        Ok(inst)
    }

    /// The short opcode that this VOP3 number promotes.
    fn promoted(&self, format: Format, number: u32) -> Option<Inst> {
        if format != Format::Vop3 {
            return None;
        }
        let mut ranges = [(Format::Vopc, 256), (Format::Vop2, 64), (Format::Vop1, 128)].into_iter();
        let opcode = ranges.find_map(|(short, size)| {
            let own = number.checked_sub(self.layouts.promotion(short).into());
            Opcode::from_number(self.target, short, own.filter(|&own| own < size)?)
        })?;
        Some(Inst::new(opcode).with_form(Form::Long))
    }

    /// The operand that a nine-bit code gives a slot of this class.
    fn operand(&self, class: OperandClass, code: u32) -> Step<Operand> {
        match class {
            OperandClass::None => Ok(Operand::None),
            OperandClass::Literal => Ok(Operand::Literal(0)),
            OperandClass::Agpr if code >= FIRST_VGPR => Ok(Operand::Agpr(code as u8)),
            _ => operand::from_code(code, self.target).ok_or(Undecodable::Operand(code)),
        }
    }

    /// The operand in an eight-bit field, which names a vector register unless the slot is scalar.
    fn narrow_operand(&self, class: OperandClass, field: u32) -> Step<Operand> {
        let scalar =
            matches!(class, OperandClass::Sgpr | OperandClass::Scalar | OperandClass::SgprOrInline);
        self.operand(class, if scalar { field } else { FIRST_VGPR + field })
    }

    fn scalar(&self, inst: &mut Inst, format: Format, bits: Bits) -> Step {
        let info = inst.opcode.info();
        inst.dsts[0] = self.operand(info.dsts[0].class, salu::DST.get(bits))?;
        let fields = if format == Format::Sopk { [salu::DST, ABSENT] } else { salu::SRCS };
        let sources = [0, second_field_source(inst.opcode)].into_iter().zip(fields);
        let implied =
            |slot: Slot| (slot.class == OperandClass::Literal).then_some(Operand::Literal(0));
        inst.srcs = info.srcs.map(|slot| implied(slot).unwrap_or_default());
        for (index, field) in sources.filter(|&(index, _)| !info.is_tied(index)) {
            inst.srcs[index] = self.operand(info.srcs[index].class, field.get(bits))?;
        }
        inst.mods.imm = salu::read_immediate(format, info.immediate, bits);
        Ok(())
    }

    /// Fills in the operands of a short form from its fields, and those that it implies.
    fn short_operands(&self, inst: &mut Inst, dst: u32, first: u32, second: u32) -> Step {
        let info = inst.opcode.info();
        inst.dsts = info
            .dsts
            .map(|slot| if slot.ty == OperandType::Mask { Operand::VCC } else { Operand::None });
        inst.srcs = info.srcs.map(|slot| match slot.class {
            OperandClass::Literal => Operand::Literal(0),
            _ if slot.ty == OperandType::Mask => Operand::VCC,
            _ => Operand::None,
        });
        if info.compare.is_none() {
            inst.dsts[0] = self.narrow_operand(info.dsts[0].class, dst)?;
        } else if inst.opcode.writes_only_exec(self.target) {
            inst.dsts[0] = Operand::None;
        }
        inst.srcs[0] = self.operand(info.srcs[0].class, first)?;
        let index = second_field_source(inst.opcode);
        if !info.is_tied(index) {
            inst.srcs[index] = self.narrow_operand(info.srcs[index].class, second)?;
        }
        Ok(())
    }

    fn dual_half(&self, bits: Bits, form: Form) -> Step<Inst> {
        let (half, dst_x) = (usize::from(form == Form::DualY), dual::DST_X.get(bits));
        let opcode =
            Opcode::from_dual_number(dual::OPCODES[half].get(bits)).ok_or(Undecodable::Opcode)?;
        let mut inst = Inst::new(opcode).with_form(form);
        let dst = if half == 0 { dst_x } else { dual::DST_Y.get(bits) << 1 | !dst_x & 1 };
        self.short_operands(
            &mut inst,
            dst,
            dual::SRCS[half][0].get(bits),
            dual::SRCS[half][1].get(bits),
        )?;
        Ok(inst)
    }

    fn short(&mut self, inst: &mut Inst, format: Format, bits: Bits) -> Step {
        let (dst, mut first, second) =
            (short::DST.get(bits), short::SRCS[0].get(bits), short::SRCS[1].get(bits));
        if first == sdwa::MARKER {
            let extension = self.next()?;
            self.short_operands(inst, dst, FIRST_VGPR + sdwa::SRC0.get(extension), second)?;
            return self.sdwa(inst, format, extension);
        }
        if dpp::MARKERS_8.contains(&first) {
            let (extension, fetch_inactive) = (self.next()?, first == dpp::MARKERS_8[1]);
            inst.form = Form::Dpp;
            inst.mods.extra =
                Extra::Dpp8(Dpp8::new(dpp::SELECTORS_8.get(extension), fetch_inactive));
            first = FIRST_VGPR + dpp::SRC0.get(extension);
        }
        if first == dpp::MARKER {
            let extension = self.next()?;
            first = dpp_fields(inst, Form::Dpp, extension);
            inst.mods.neg = pair(dpp::NEG, extension);
            inst.mods.abs = pair(dpp::ABS, extension);
        }
        self.short_operands(inst, dst, first, second)?;
        if self.target.processor.true16 {
            let info = inst.opcode.info();
            let sources = inst.srcs.iter_mut().zip(&info.srcs).take(3);
            for (bit, (operand, slot)) in
                sources.chain([(&mut inst.dsts[0], &info.dsts[0])]).enumerate()
            {
                if let (Operand::Vgpr(number @ 128..), true) = (operand, slot.ty.is_16_bit()) {
                    *number -= short::HIGH_HALF as u8;
                    inst.mods.op_sel |= 1 << bit;
                }
            }
        }
        Ok(())
    }

    fn sdwa(&self, inst: &mut Inst, format: Format, bits: Bits) -> Step {
        let select = |field: layout::Field| {
            Select::ALL.get(field.get(bits) as usize).copied().ok_or(Undecodable::Field)
        };
        let mut selects = Sdwa { sext: pair(sdwa::SEXT, bits), ..Sdwa::default() };
        for n in 0..2 {
            if let Operand::Vgpr(number) = inst.srcs[n] {
                selects.src_sel[n] = select(sdwa::SRC_SEL[n])?;
                if sdwa::SCALAR[n].is_set(bits) {
                    inst.srcs[n] = self.operand(OperandClass::Scalar, number.into())?;
                }
            }
        }
        if format != Format::Vopc {
            selects.dst_sel = select(sdwa::DST_SEL)?;
            selects.dst_unused =
                *Unused::ALL.get(sdwa::DST_UNUSED.get(bits) as usize).ok_or(Undecodable::Field)?;
            inst.mods.clamp = sdwa::CLAMP.is_set(bits);
            inst.mods.omod = sdwa::OMOD.byte(bits);
        } else if sdwa::NAMES_MASK.is_set(bits) {
            inst.dsts[0] = self.operand(OperandClass::Sgpr, sdwa::MASK.get(bits))?;
        }
        inst.form = Form::Sdwa;
        inst.mods.neg = pair(sdwa::NEG, bits);
        inst.mods.abs = pair(sdwa::ABS, bits);
        inst.mods.extra = Extra::Sdwa(selects);
        Ok(())
    }

    /// The operands of VOP3 and VOP3P.
    fn long_operands(&mut self, inst: &mut Inst, bits: Bits) -> Step {
        let info = inst.opcode.info();
        if !inst.opcode.writes_only_exec(self.target) {
            inst.dsts[0] = self.narrow_operand(info.dsts[0].class, long::DST.get(bits))?;
        }
        let mut codes = long::SRCS.map(|field| field.get(bits));
        if codes[0] == dpp::MARKER {
            codes[0] = dpp_fields(inst, Form::LongDpp, self.next()?);
        }
        for (index, code) in
            info.long_sources().into_iter().zip(codes).filter(|&(index, _)| !info.is_tied(index))
        {
            inst.srcs[index] = self.operand(info.srcs[index].class, code)?;
        }
        Ok(())
    }

    fn long(&mut self, inst: &mut Inst, bits: Bits) -> Step {
        self.long_operands(inst, bits)?;
        let carries = inst.opcode.info().dsts[1].ty == OperandType::Mask;
        inst.mods.neg = long::NEG.byte(bits);
        inst.mods.omod = long::OMOD.byte(bits);
        inst.mods.clamp =
            (!carries || self.layouts.clamp_with_carry) && self.layouts.clamp.is_set(bits);
        if carries {
            inst.dsts[1] = self.operand(OperandClass::Sgpr, long::CARRY.get(bits))?;
        } else {
            inst.mods.abs = long::ABS.byte(bits);
            inst.mods.op_sel = self.layouts.op_sel.byte(bits);
        }
        if inst.opcode.info().truth_table {
            let parts = long::TRUTH_TABLE.map(|(field, first)| field.get(bits) << first);
            let imm = parts.into_iter().sum::<u32>() as i32;
            inst.mods = Modifiers { imm, neg: 0, abs: 0, omod: 0, ..inst.mods };
        }
        Ok(())
    }

    fn packed(&mut self, inst: &mut Inst, bits: Bits) -> Step {
        self.long_operands(inst, bits)?;
        if inst.opcode.info().is_mfma() {
            for (src, field) in inst.srcs.iter_mut().zip(mfma::AGPRS) {
                move_to_agprs(src, field.is_set(bits));
            }
            move_to_agprs(&mut inst.dsts[0], mfma::AGPRS[2].is_set(bits));
            let [cbsz, abid, blgp] =
                [mfma::CBSZ, mfma::ABID, mfma::BLGP].map(|field| field.byte(bits));
            if cbsz | abid | blgp != 0 {
                inst.mods.extra = Extra::Mfma { cbsz, abid, blgp };
            }
            return Ok(());
        }
        let op_sel_hi = long::OP_SEL_HI_01.byte(bits) | long::OP_SEL_HI_2.byte(bits) << 2;
        inst.mods.op_sel_hi =
            op_sel_hi & inst.opcode.modifiers(self.target, Form::Native).op_sel_hi;
        if inst.opcode.info().dot && op_sel_hi & 3 != 3 {
            return Err(Undecodable::Invalid(inst.opcode, Misfit::Modifier("op_sel_hi")));
        }
        inst.mods.op_sel = long::PACKED_OP_SEL.byte(bits);
        inst.mods.neg = long::NEG.byte(bits);
        inst.mods.abs = long::ABS.byte(bits);
        inst.mods.clamp = self.layouts.clamp.is_set(bits);
        Ok(())
    }

    fn scalar_memory(&mut self, inst: &mut Inst, bits: Bits) -> Step {
        let (info, fields) = (inst.opcode.info(), self.layouts.memory(Format::Smem));
        inst.dsts[0] = self.operand(info.dsts[0].class, fields.dst.get(bits))?;
        if info.memory.is_none() {
            return Ok(());
        }
        inst.srcs[slot::BASE] =
            self.operand(OperandClass::Sgpr, fields.base.get(bits) << fields.base_shift)?;
        inst.mods.cache = cache_bits(fields, bits);
        let (offset, second) = (fields.offset.get(bits), fields.scalar_offset.get(bits));
        let (imm, register) = match (self.layouts.scalar_offset, fields.offset_enable.is_set(bits))
        {
            (ScalarOffset::Dwords, true) => (4 * offset as i32, None),
            (ScalarOffset::Dwords, false) if offset == LITERAL => {
                (i32::try_from(4 * self.next()?).map_err(|_| Undecodable::Field)?, None)
            }
            (ScalarOffset::Enabled, true) => (
                fields.offset.signed(bits),
                fields.scalar_offset_enable.is_set(bits).then_some(second),
            ),
            (ScalarOffset::Enabled, false) if fields.scalar_offset_enable.is_set(bits) => {
                (0, Some(second))
            }
            (ScalarOffset::Dwords | ScalarOffset::Enabled, false) => (0, Some(offset)),
            (ScalarOffset::Both, _) => (
                fields.offset.signed(bits),
                (second != operand::off(self.target.processor.isa)).then_some(second),
            ),
        };
        inst.mods.imm = imm;
        if let Some(code) = register {
            inst.srcs[slot::OFFSET] = self.operand(OperandClass::Sgpr, code)?;
        }
        Ok(())
    }

    fn vector_memory(&self, inst: &mut Inst, format: Format, bits: Bits) -> Step {
        let (info, fields) = (inst.opcode.info(), self.layouts.memory(format));
        // llc passes on the `scc` bit that a buffer intrinsic asks for, though gfx90a has none.
        let has_no_scc =
            format == Format::Mubuf && self.target.processor.caches == CacheModel::WriteBackL2;
        let bits = bits & !(Bits::from(has_no_scc) << 15);
        if bits & fields.unsupported != 0 || fields.gds.is_set(bits) != info.gws {
            return Err(Undecodable::Field);
        }
        inst.mods.cache = cache_bits(fields, bits);
        let unsigned = matches!(format, Format::Ds | Format::Mubuf);
        inst.mods.imm =
            if unsigned { fields.offset.get(bits) as i32 } else { fields.offset.signed(bits) };

        if !info.returns_under_glc() || inst.mods.cache.glc {
            inst.dsts[0] = self.narrow_operand(info.dsts[0].class, fields.dst.get(bits))?;
        }
        let mut codes = [fields.address, fields.data, fields.base, fields.scalar_offset]
            .map(|field| field.get(bits));
        codes[slot::BASE] <<= fields.base_shift;
        if inst.opcode.compares_first(self.target) {
            codes.swap(slot::DATA, slot::DATA2);
        }
        let has_base = unsigned || codes[slot::BASE] != operand::off(self.target.processor.isa);
        let (offset, index) = (fields.offset_enable.is_set(bits), fields.index_enable.is_set(bits));
        inst.mods.extra = match (fields.addr64.is_set(bits), index, offset) {
            (true, false, false) => Extra::Buffer(BufferAddress::Addr64),
            (true, ..) => return Err(Undecodable::Field),
            (_, true, true) => Extra::Buffer(BufferAddress::IndexAndOffset),
            (_, true, false) => Extra::Buffer(BufferAddress::Index),
            _ => Extra::None,
        };
        let has_address = match format {
            _ if fields.offset_enable != ABSENT => offset || inst.mods.extra != Extra::None,
            Format::Scratch => !has_base,
            _ => true,
        };
        for (index, present) in [has_address, true, has_base, true].into_iter().enumerate() {
            if present {
                inst.srcs[index] = self.narrow_operand(info.srcs[index].class, codes[index])?;
            }
        }
        let [_, data, data2, _] = &mut inst.srcs;
        for operand in [&mut inst.dsts[0], data, data2] {
            move_to_agprs(operand, fields.agprs.is_set(bits));
        }
        Ok(())
    }
}

/// Reads the lane pattern, and gives the code of the first source.
fn dpp_fields(inst: &mut Inst, form: Form, bits: Bits) -> u32 {
    inst.form = form;
    inst.mods.extra = Extra::Dpp(Dpp {
        control: dpp::CONTROL.get(bits) as u16,
        row_mask: dpp::ROW_MASK.byte(bits),
        bank_mask: dpp::BANK_MASK.byte(bits),
        bound_ctrl: dpp::BOUND_CTRL.is_set(bits),
        fetch_inactive: dpp::FETCH_INACTIVE.is_set(bits),
    });
    FIRST_VGPR + dpp::SRC0.get(bits)
}

/// Two one-bit fields as a mask.
fn pair(fields: [layout::Field; 2], bits: Bits) -> u8 {
    fields[0].byte(bits) | fields[1].byte(bits) << 1
}

fn cache_bits(fields: &layout::MemoryLayout, bits: Bits) -> CacheBits {
    let [glc, slc, dlc] = fields.cache.map(|field| field.is_set(bits));
    CacheBits { glc, slc, dlc, scope: CacheScope::ALL[fields.scope.get(bits) as usize] }
}

fn move_to_agprs(operand: &mut Operand, accumulation: bool) {
    if let (Operand::Vgpr(number), true) = (*operand, accumulation) {
        *operand = Operand::Agpr(number);
    }
}
