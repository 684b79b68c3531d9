//! The text of one operand, with the modifiers that are written on it.

use std::fmt::{self, Display, Formatter};

use super::Printer;
use crate::{Extra, Format, Operand, OperandClass, OperandType, Slot, Unit};

impl Printer<'_> {
    /// Whether 16-bit VGPR operands end in `.l` or `.h`.
    pub(super) fn names_halves(&self) -> bool {
        self.target.processor.true16
            && self.inst.opcode.info().unit == Unit::Valu
            && self.format() != Format::Vop3p
    }

    pub(super) fn dst(&self, index: usize) -> impl Display {
        let slot = self.inst.opcode.info().dsts[index];
        let high = self.inst.mods.writes_high(index);
        fmt::from_fn(move |f| {
            self.operand(f, self.inst.dsts[index], slot, slot.ty.dwords(self.target), high)
        })
    }

    pub(super) fn src(&self, index: usize) -> impl Display {
        let (src, mods) = (self.inst.srcs[index], &self.inst.mods);
        let set = |bits: u8| bits >> index & 1 != 0;
        let constant = matches!(src, Operand::Inline(_) | Operand::Literal(_));
        let (before, after) = match (set(mods.neg), set(mods.abs)) {
            _ if !self.inst.opcode.inlines_negation(self.target) => ("", ""),
            (true, true) if constant => ("neg(abs(", "))"),
            (false, true) if constant => ("abs(", ")"),
            (true, true) => ("-|", "|"),
            (false, true) => ("|", "|"),
            (true, false) if constant => ("neg(", ")"),
            (true, false) => ("-", ""),
            _ if matches!(mods.extra, Extra::Sdwa(sdwa) if set(sdwa.sext)) => ("sext(", ")"),
            _ => ("", ""),
        };
        let (slot, high) = (self.inst.opcode.info().srcs[index], set(mods.op_sel));
        fmt::from_fn(move |f| {
            f.write_str(before)?;
            self.operand(f, src, slot, self.inst.src_dwords(index, self.target), high)?;
            f.write_str(after)
        })
    }

    fn operand(
        &self,
        f: &mut Formatter<'_>,
        operand: Operand,
        slot: Slot,
        dwords: u8,
        high: bool,
    ) -> fmt::Result {
        match operand {
            Operand::None => f.write_str("off"),
            Operand::Vgpr(number) if slot.ty.is_16_bit() && self.names_halves() => {
                write!(f, "v{number}.{}", if high { 'h' } else { 'l' })
            }
            Operand::Vgpr(first) => registers(f, 'v', first, dwords),
            Operand::Sgpr(first) => registers(f, 's', first, dwords),
            Operand::Agpr(first) => registers(f, 'a', first, dwords),
            Operand::Special(special) => {
                f.write_str(special.name(dwords).unwrap_or(special.row().name))
            }
            Operand::Inline(code) => self.inline(f, code, slot.ty),
            Operand::Literal(bits) => match self.symbolic {
                Some(expression) => f.write_str(expression),
                None if slot.class != OperandClass::Literal && self.looks_inline(bits, slot.ty) => {
                    write!(f, "lit({bits:#x})")
                }
                None => write!(f, "{bits:#x}"),
            },
        }
    }

    fn inline(&self, f: &mut Formatter<'_>, code: u8, ty: OperandType) -> fmt::Result {
        if let Some(value) = Operand::Inline(code).integer_value() {
            return write!(f, "{value}");
        }
        match Operand::Inline(code).float_text(self.inst.opcode.constant_type(ty)) {
            Some(text) => f.write_str(text),
            None => write!(f, "inline({code})"),
        }
    }

    /// Whether the assembler might take this literal for an inline constant.
    fn looks_inline(&self, bits: u32, ty: OperandType) -> bool {
        let narrow = ty == OperandType::Mixed || ty.is_16_bit();
        let types = [ty, if narrow { OperandType::F16 } else { OperandType::F32 }];
        let literal = Operand::Literal(bits).constant_value(ty);
        let matches = |value: Option<u64>| value == Some(bits.into()) || value == literal;
        Operand::all_inline().flat_map(|code| types.map(|ty| code.constant_value(ty))).any(matches)
    }
}

fn registers(f: &mut Formatter<'_>, file: char, first: u8, dwords: u8) -> fmt::Result {
    if dwords > 1 {
        write!(f, "{file}[{first}:{}]", u32::from(first) + u32::from(dwords) - 1)
    } else {
        write!(f, "{file}{first}")
    }
}
