//! The temporaries that hold constants, which are rematerialised and never copied or spilled.

use crate::mir::{Function, Inst, Place, Temp};
use halfwave_machine_code::{Form, Modifiers, Opcode};

/// The temporary that `inst` sets to a constant, and the constant's bits.
pub(super) fn defined_by(function: &Function, inst: &Inst) -> Option<(Temp, u32)> {
    let bits = set_by(function, inst)?;
    Some((function.defs(inst)[0].temp()?, bits))
}

/// The constant that `inst` moves to its result, if it does nothing else.
pub(super) fn set_by(function: &Function, inst: &Inst) -> Option<u32> {
    let opcode = inst.opcode().filter(|op| matches!(op, Opcode::VMovB32 | Opcode::VMovB16))?;
    let ([_], [source]) = (function.defs(inst), function.uses(inst)) else { return None };
    let Place::Fixed(constant) = source.place else { return None };
    let bits = constant.constant_value(opcode.info().srcs[0].ty)?;
    let plain = inst.form == Form::Native && inst.mods == Modifiers::default();
    (plain && !inst.effect.is_observable()).then_some(bits as u32)
}
