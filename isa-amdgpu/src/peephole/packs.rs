//! Before True16: makes the instruction behind one half of a pack write that half itself, into the
//! register that holds the other.

use super::{Definitions, walk};
use crate::mir::{Effect, Function, Idiom, Inst, Operand, Role, high_variant};
use halfwave_machine_code::{
    Access, Extra, Form, Memory, Modifiers, Opcode, OperandType, OtherHalf, Part, Sdwa, Select,
    Unused,
};
use smallvec::SmallVec;

/// A load is repeated to write one half only within this many instructions.
const SINKING_DISTANCE: usize = 64;

pub(crate) fn run(function: &mut Function) {
    super::early_packs::run(function);
    walk(
        function,
        |inst| matches!(inst.idiom, Idiom::Pack { .. }),
        |function, insts, definitions| {
            if let Some(folded) = fold(function, insts, definitions) {
                insts[insts.len() - 1] = folded;
            }
        },
    );
}

/// What takes the place of the last of `insts`. The instruction that it repeats is then dead,
/// unless it has other uses.
fn fold(function: &mut Function, insts: &[Inst], definitions: &Definitions) -> Option<Inst> {
    let (pack, before) = insts.split_last()?;
    let Idiom::Pack { high: high_part } = pack.idiom else { return None };
    let mut words = function.uses(pack).iter().filter(|&&it| function.vector_temp(it).is_some());
    let (high, low, result) = (*words.next()?, *words.next()?, *function.defs(pack).first()?);
    let (written, part, kept) =
        if high_part == Part::High { (low, Part::Low, high) } else { (high, Part::High, low) };
    let (original, later) = before[definitions.position(written)?..].split_first()?;
    let is_single = function.defs(original).len() == 1
        && function.uses(original).iter().all(|source| source.role != Role::Tied);
    let opcode = original.opcode().filter(|_| is_single)?;
    let narrowed = match opcode.info().memory {
        Some(memory) => loading_half(function, *original, memory, part, later),
        None => computing_half(function, *original, opcode, part),
    }?;
    let mut sources = SmallVec::<[Operand; 6]>::from_slice(function.uses(original));
    sources.push(kept.with_role(Role::Tied));
    let folded = narrowed.with_operands_of(function.inst(narrowed.op, &[result], &sources));
    Some(folded.with_idiom(Idiom::None))
}

/// `load` as a D16 load, if it can move past the `later` instructions.
fn loading_half(
    function: &Function,
    mut load: Inst,
    memory: Memory,
    part: Part,
    later: &[Inst],
) -> Option<Inst> {
    let Access::Load { bytes: bytes @ (1 | 2), signed, .. } = memory.access else { return None };
    let can_sink = match load.effect {
        Effect::Invariant(_) => true,
        Effect::Load(_) => {
            later.len() + 1 < SINKING_DISTANCE && !later.iter().any(|it| it.effect.is_observable())
        }
        _ => false,
    };
    let (target, d16) =
        (function.target, Opcode::memory(memory.space, Access::Load { bytes, signed, part })?);
    load.op = d16.into();
    (can_sink && target.d16_loads_keep_other_half() && target.has(d16)).then_some(load)
}

/// `inst` with `op_sel` or SDWA, so that it writes half `part` and keeps the other.
fn computing_half(function: &Function, mut inst: Inst, opcode: Opcode, part: Part) -> Option<Inst> {
    let (target, result) = (function.target, opcode.info().dsts[0].ty);
    let (high, variant) = (1 << Modifiers::DESTINATION, high_variant(opcode));
    let selects_high = opcode.modifiers(target, opcode.general_form(target)).op_sel & high != 0;
    let keeps = result.is_16_bit() && opcode.other_half(target) == OtherHalf::Kept;
    if keeps
        && inst.form == Form::Native
        && (part == Part::Low || variant.is_some() || selects_high)
    {
        match variant {
            _ if part == Part::Low => {}
            Some(variant) => inst.op = variant.into(),
            None => inst.mods.op_sel |= high,
        }
        return Some(inst);
    }
    let fits = matches!(inst.form, Form::Native | Form::Sdwa)
        && function.uses(&inst).iter().all(|source| source.temp().is_some())
        && opcode.has_form(target, Form::Sdwa)
        && !opcode.info().unpacks
        && result != OperandType::Mask;
    let sdwa = if let Extra::Sdwa(sdwa) = inst.mods.extra { sdwa } else { Sdwa::default() };
    let dst_sel = if part == Part::High { Select::Word1 } else { Select::Word0 };
    inst.form = Form::Sdwa;
    inst.mods.extra = Extra::Sdwa(Sdwa { dst_sel, dst_unused: Unused::Preserve, ..sdwa });
    fits.then_some(inst)
}
