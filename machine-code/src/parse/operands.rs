//! Puts the written operands in their slots, and fills in those that assembly leaves out.

use super::statement::{Argument, Statement, Value};
use super::{Parsed, constant, error};
use crate::codec::Layouts;
use crate::syntax::Position;
use crate::{
    Extra, Format, Immediate, Inst, Modifiers, Operand, OperandType, Part, Slot, Target, Unit, slot,
};

impl Statement<'_> {
    pub fn apply_operands(&self, inst: &mut Inst, target: Target) -> Parsed {
        let positions = self.written_positions(inst, target)?;
        let written = || positions.iter().zip(&self.arguments);
        for (&position, argument) in written() {
            argument.apply(position, inst, target)?;
        }
        if inst.opcode.format(target) == Format::Mubuf {
            inst.mods.extra = self.buffer_addressing(inst.srcs[slot::ADDRESS] != Operand::None)?;
            if inst.opcode.info().returns_under_glc() && inst.mods.cache.glc {
                inst.dsts[0] = inst.srcs[slot::DATA];
            }
        }
        repeat_destinations(inst);
        // The width of an address is known only now.
        written().try_for_each(|(&position, argument)| argument.check_width(position, inst, target))
    }

    /// The position of each argument. A short form may leave out `vcc`, and a scalar load its offset.
    fn written_positions(&self, inst: &mut Inst, target: Target) -> Parsed<Vec<Position>> {
        let info = inst.opcode.info();
        let mut positions: Vec<_> = inst.positions(target).collect();
        let (needed, given) = (positions.len(), self.arguments.len());
        if given < needed {
            let is_short = inst.opcode.is_short(target, inst.form);
            positions.retain(|&position| match position {
                Position::Destination(index) => {
                    !is_short || info.dsts[index].ty != OperandType::Mask
                }
                Position::Source(slot::OFFSET) => info.unit != Unit::Smem,
                Position::Source(index) => !is_short || info.srcs[index].ty != OperandType::Mask,
                Position::Immediate | Position::SecondScales => true,
            });
        }
        if positions.len() != given {
            let plural = if needed == 1 { "" } else { "s" };
            return Err(error(
                self.offset,
                format!("`{}` takes {needed} operand{plural}, not {given}", self.mnemonic),
            ));
        }
        let implied =
            |slot: Slot| if slot.ty == OperandType::Mask { Operand::VCC } else { Operand::None };
        inst.srcs = info.srcs.map(implied);
        if !inst.opcode.writes_only_exec(target) {
            inst.dsts = info.dsts.map(implied);
        }
        Ok(positions)
    }
}

/// Fills in the sources that only repeat a destination.
fn repeat_destinations(inst: &mut Inst) {
    let info = inst.opcode.info();
    if info.exchanges_registers() {
        inst.srcs[0] = inst.dsts[1];
    }
    if let Some(tied) = info.tied {
        inst.srcs[usize::from(tied)] = inst.dsts[0];
        inst.mods.op_sel |=
            u8::from(info.dsts[0].ty.is_16_bit() && inst.mods.writes_high(0)) << tied;
    }
}

impl Argument {
    fn apply(&self, position: Position, inst: &mut Inst, target: Target) -> Parsed {
        let info = inst.opcode.info();
        let is_source = matches!(position, Position::Source(_));
        if (self.neg || self.abs || self.sext) && !(is_source && info.unit == Unit::Valu) {
            return Err(error(self.offset, "this operand takes no modifier"));
        }
        match (position, self.value) {
            (Position::Immediate, _) => inst.mods.imm = self.immediate(inst)?,
            (Position::Source(slot::OFFSET), Value::Integer(count)) if info.unit == Unit::Smem => {
                let unit = Layouts::of(target).scalar_offset.unit();
                let bytes = i32::try_from(count)
                    .ok()
                    .and_then(|count| count.checked_mul(unit)?.checked_add(inst.mods.imm));
                inst.mods.imm =
                    bytes.ok_or_else(|| error(self.offset, "the offset is out of range"))?;
            }
            (Position::Source(slot::OFFSET), Value::Register { first: Operand::NULL, .. })
                if info.unit == Unit::Smem && target.generation().is_rdna() => {}
            (Position::SecondScales, value) => match (value, &mut inst.mods.extra) {
                (
                    Value::Register { first: Operand::Vgpr(number), .. },
                    Extra::Scaled { b_scales, .. },
                ) => *b_scales = number,
                _ => return Err(error(self.offset, "expected a VGPR")),
            },
            (Position::Destination(index), _) => {
                inst.dsts[index] = self.operand(info.dsts[index], inst, target)?;
                let bit = if index == 0 { Modifiers::DESTINATION } else { 0 };
                inst.mods.op_sel |= u8::from(self.is_high_half()) << bit;
            }
            (Position::Source(index), _) => {
                inst.srcs[index] = self.operand(info.srcs[index], inst, target)?;
                self.apply_source_modifiers(index, inst, target)?;
            }
        }
        Ok(())
    }

    fn is_high_half(&self) -> bool {
        matches!(self.value, Value::Register { part: Part::High, .. })
    }

    fn apply_source_modifiers(&self, index: usize, inst: &mut Inst, target: Target) -> Parsed {
        if (self.neg || self.abs) && !inst.opcode.inlines_negation(target) {
            return Err(error(self.offset, "packed math is negated with `neg_lo` and `neg_hi`"));
        }
        let mods = &mut inst.mods;
        mods.op_sel |= u8::from(self.is_high_half()) << index;
        mods.neg |= u8::from(self.neg) << index;
        mods.abs |= u8::from(self.abs) << index;
        match &mut mods.extra {
            Extra::Sdwa(sdwa) => sdwa.sext |= u8::from(self.sext) << index,
            _ if self.sext => return Err(error(self.offset, "only SDWA takes `sext`")),
            _ => {}
        }
        Ok(())
    }

    fn immediate(&self, inst: &Inst) -> Parsed<i32> {
        let bits = match self.value {
            Value::Symbolic(bits, opcodes) if opcodes.contains(&inst.opcode) => bits,
            Value::Integer(value @ -0x8000..=0xffff) => value as u16,
            _ => return Err(error(self.offset, "expected a 16-bit immediate of this instruction")),
        };
        let is_signed = inst.opcode.info().immediate == Immediate::Signed;
        Ok(if is_signed { bits.cast_signed().into() } else { bits.into() })
    }

    fn operand(&self, slot: Slot, inst: &Inst, target: Target) -> Parsed<Operand> {
        let has_halves = slot.ty.is_16_bit() && target.processor.true16;
        let reader = constant::Reader::new(slot, self.literal, inst.opcode, target);
        let (operand, otherwise) = match self.value {
            Value::Off => return Ok(Operand::None),
            Value::Register { first, part, .. } => (
                (part == Part::Whole || has_halves && matches!(first, Operand::Vgpr(_)))
                    .then_some(first),
                "this operand cannot be half of a register",
            ),
            Value::Integer(value) => {
                (reader.integer(value), "the integer does not fit the operand")
            }
            Value::Float(value) => (reader.float(value), "the float does not fit the operand"),
            Value::Symbolic(..) => (None, "expected a register or a constant"),
        };
        operand.ok_or_else(|| error(self.offset, otherwise))
    }

    fn check_width(&self, position: Position, inst: &Inst, target: Target) -> Parsed {
        let needed = match position {
            Position::Destination(index) => inst.opcode.info().dsts[index].ty.dwords(target),
            Position::Source(index) => inst.src_dwords(index, target),
            Position::SecondScales => 1,
            Position::Immediate => return Ok(()),
        };
        match self.value {
            Value::Register { dwords: Some(given), .. } if given != needed => {
                let [needed, given] = [needed, given].map(|dwords| 32 * u32::from(dwords));
                Err(error(self.offset, format!("expected {needed} bits of registers, not {given}")))
            }
            _ => Ok(()),
        }
    }
}
