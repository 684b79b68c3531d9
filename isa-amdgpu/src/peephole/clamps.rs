//! Clamps a float to [0, 1] in the instruction that computes it.

use super::{Definitions, walk};
use crate::mir::{Function, Idiom, Inst, Place, Temp};
use halfwave_machine_code::{Form, Part};
use rustc_hash::FxHashMap;

pub(crate) fn run(function: &mut Function) {
    let mut replaced = FxHashMap::<Temp, Temp>::default();
    walk(
        function,
        |inst| inst.idiom == Idiom::Clamp,
        |function, insts, definitions| {
            if let Some((producer, result, source)) = find(function, insts, definitions) {
                insts[producer].mods.clamp = true;
                replaced.insert(result, *replaced.get(&source).unwrap_or(&source));
            }
        },
    );
    if !replaced.is_empty() {
        redirect_uses(function, &replaced);
    }
}

/// If the last of `insts` is a clamp that can be folded: the position of the instruction that
/// takes it over, the clamp's result and that instruction's.
fn find(
    function: &Function,
    insts: &[Inst],
    definitions: &Definitions,
) -> Option<(usize, Temp, Temp)> {
    let (clamp, target) =
        (insts.last().filter(|inst| inst.idiom == Idiom::Clamp)?, function.target);
    let (result, source) = (function.defs(clamp).first()?, *function.uses(clamp).first()?);
    let position = definitions.position(source).filter(|_| source.part == Part::Whole)?;
    let (producer, opcode) = (&insts[position], insts[position].opcode()?);
    let can_be_long = target.processor.long_literal || !function.has_literal(producer);
    let takes_clamp = opcode.modifiers(target, opcode.general_form(target)).clamp
        && !opcode.ignores_clamp(target)
        && producer.form != Form::Dpp;
    let has_same_type = opcode.info().dsts[0].ty == clamp.opcode()?.info().dsts[0].ty;
    (can_be_long && takes_clamp && has_same_type).then_some((
        position,
        result.temp()?,
        source.temp()?,
    ))
}

fn redirect_uses(function: &mut Function, replaced: &FxHashMap<Temp, Temp>) {
    let redirect = |place: &mut Place| {
        if let Place::Temp(temp) = place {
            *temp = *replaced.get(temp).unwrap_or(temp);
        }
    };
    for block in function.blocks.values_mut() {
        for index in block.insts.iter().flat_map(Inst::uses) {
            redirect(&mut function.operands[index].place);
        }
        block.vector_args.iter_mut().for_each(|arg| redirect(&mut arg.place));
    }
}
