//! The temporaries that hold constants, which are made again instead of being copied or spilled.

use crate::mir::{Function, Inst, Place, Temp};
use halfwave_machine_code::{Form, Modifiers, Opcode};

/// The temporary that `inst` sets to a constant, and the constant's bits.
pub(super) fn defined_by(function: &Function, inst: &Inst) -> Option<(Temp, u32)> {
    let opcode = inst.opcode().filter(|op| matches!(op, Opcode::VMovB32 | Opcode::VMovB16))?;
    let ([result], [source]) = (function.defs(inst), function.uses(inst)) else { return None };
    let Place::Fixed(constant) = source.place else { return None };
    let bits = constant.constant_value(opcode.info().srcs[0].ty)?;
    let plain = inst.form == Form::Native && inst.mods == Modifiers::default();
    (plain && !inst.effect.is_observable()).then_some((result.temp()?, bits as u32))
}
