//! The instructions that fill a register from two halves.

use super::units::{self, RegUnit};
use crate::mir::{Function, Inst, Operand};
use halfwave_machine_code::{self as mc, Opcode, OperandType, Part};

/// What one half of a register is to hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Bits {
    Any,
    Constant(u16),
    /// The low half of a whole register, vector or scalar.
    Low(Operand),
    High(Operand),
}

impl Bits {
    /// What is in this half of the vector file.
    pub fn at(unit: RegUnit) -> Self {
        let register = units::register(unit & !1, 2);
        if unit.is_multiple_of(2) { Self::Low(register) } else { Self::High(register) }
    }

    /// The operand from which `v_mov_b16` reads it. The high half of an SGPR has none.
    fn as_half(self, function: &Function) -> Option<Operand> {
        match self {
            Self::Constant(bits) => Some(constant(function, bits.into(), OperandType::I16)),
            Self::Low(register) if is_vector(register) => Some(register.with_part(Part::Low)),
            Self::High(register) if is_vector(register) => Some(register.with_part(Part::High)),
            Self::Low(register) => Some(register),
            Self::High(_) | Self::Any => None,
        }
    }
}

fn is_vector(register: Operand) -> bool {
    !units::named_by(register).is_empty()
}

pub(super) fn constant(function: &Function, bits: u32, ty: OperandType) -> Operand {
    let inline = mc::Operand::inline(bits.into(), ty, function.target);
    inline.unwrap_or(mc::Operand::Literal(bits)).into()
}

/// Appends instructions that are marked as the allocator's own.
pub(super) struct Emitter<'a> {
    pub function: &'a mut Function,
    pub insts: &'a mut Vec<Inst>,
}

impl Emitter<'_> {
    pub fn push(&mut self, mut inst: Inst) {
        inst.inserted = true;
        self.insts.push(inst);
    }

    pub fn emit(&mut self, opcode: Opcode, results: &[Operand], sources: &[Operand]) {
        let inst = self.function.plain_inst(opcode, results, sources);
        self.push(inst);
    }

    /// Sets one half from a constant or another half, and keeps the rest of its register.
    pub fn set_half(&mut self, unit: RegUnit, bits: Bits) -> bool {
        let source = bits.as_half(self.function);
        source
            .inspect(|&source| self.emit(Opcode::VMovB16, &[units::register(unit, 1)], &[source]))
            .is_some()
    }

    /// Fills the register that starts at `unit`, with the shortest code. That is at most one
    /// instruction unless the constant bus or the single literal is in the way. Moves of whole
    /// registers and constants need no True16.
    pub fn fill(&mut self, unit: RegUnit, low: Bits, high: Bits) {
        use Bits::{Any, Constant, High, Low};
        let own = [Bits::at(unit), Bits::at(unit + 1)];
        let assigned = [low == Any || low == own[0], high == Any || high == own[1]];
        let result = [units::register(unit, 2)];
        let word = |bits: u32| Operand::word(bits, self.function.target);
        let (opcode, sources): (_, &[Operand]) = match (low, high) {
            _ if assigned == [true; 2] => return,
            // Where there is a choice, 32-bit forms are better: they can be half of a VOPD pair.
            (Constant(low), Constant(high)) => {
                (Opcode::VMovB32, &[word(u32::from(high) << 16 | u32::from(low))])
            }
            (Constant(low), Any) => (Opcode::VMovB32, &[word(i32::from(low as i16) as u32)]),
            (Any, Constant(high)) => (Opcode::VMovB32, &[word(u32::from(high) << 16)]),
            (Low(a), High(b)) if a == b => (Opcode::VMovB32, &[a]),
            (Low(a), Any) | (Any, High(a)) => (Opcode::VMovB32, &[a]),
            (Constant(0) | Any, Low(a)) => (Opcode::VLshlrevB32, &[word(16), a]),
            (Constant(0), High(a)) => (Opcode::VAndB32, &[word(0xffff_0000), a]),
            (Low(a), Constant(0)) => (Opcode::VAndB32, &[word(0xffff), a]),
            (High(a), Constant(0)) => (Opcode::VLshrrevB32, &[word(16), a]),
            (High(a), Any) if !is_vector(a) => (Opcode::VLshrrevB32, &[word(16), a]),
            _ if assigned[0] && high.as_half(self.function).is_some() => {
                self.set_half(unit + 1, high);
                return;
            }
            _ if assigned[1] && low.as_half(self.function).is_some() => {
                self.set_half(unit, low);
                return;
            }
            (High(a), Low(b)) => (Opcode::VAlignbitB32, &[b, a, word(16)]),
            (High(a), Constant(bits)) => (Opcode::VAlignbitB32, &[word(bits.into()), a, word(16)]),
            (Constant(bits), Low(b)) => (Opcode::VLshlOrB32, &[b, word(16), word(bits.into())]),
            (Low(a), Constant(bits)) => {
                let low = if is_vector(a) { a.with_part(Part::Low) } else { a };
                (Opcode::VMadU32U16, &[low, word(1), word(u32::from(bits) << 16)])
            }
            (Low(a) | High(a), Low(b) | High(b)) if a == b || is_vector(a) || is_vector(b) => {
                let bytes = |bits| if matches!(bits, High(_)) { 0x0302 } else { 0x0100 };
                (Opcode::VPermB32, &[b, a, word((bytes(high) + 0x0404) << 16 | bytes(low))])
            }
            _ => {
                self.fill(unit, Any, high);
                return self.fill(unit, low, own[1]);
            }
        };
        self.emit(opcode, &result, sources);
    }
}
