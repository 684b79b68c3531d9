//! Each instruction against its row of the table, or the rules of its pseudo-operation.

use super::{Fault, Verdict, require};
use crate::mir::{
    Bank, Class, Effect, Function, Inst, Op, Operand, Phase, Place, Role, swaps_lanes,
};
use halfwave_machine_code::{self as mc, CacheBits, Flow, Opcode, OperandClass, Part, Slot, Unit};

pub(super) fn check(function: &Function) -> Result<(), Fault> {
    for (id, block) in function.blocks.iter() {
        for (position, inst) in block.insts.iter().enumerate() {
            let is_in_run = inst.glued || block.insts.get(position + 1).is_some_and(|it| it.glued);
            require(position > 0 || !inst.glued, "there is nothing to glue it to")
                .and_then(|()| check_inst(function, inst, is_in_run))
                .map_err(|rule| Fault::at(function, id, inst, rule))?;
        }
        let mut tested = block.exit.uses().iter();
        tested
            .try_for_each(|&operand| check_operand(function, operand).and(is_encoded(operand)))
            .map_err(|rule| Fault::in_block(id, rule))?;
    }
    Ok(())
}

fn check_inst(function: &Function, inst: &Inst, is_in_run: bool) -> Verdict {
    let operands = &function.operands[inst.operands()];
    operands.iter().try_for_each(|&operand| check_operand(function, operand))?;
    let is_vector = |operand: &Operand| function.vector_temp(*operand).is_some();
    require(!is_in_run || !operands.iter().any(is_vector), "a glued run has a vector temporary")?;
    let is_writable = |it: &Operand| it.place == Place::Undefined || function.bank(*it).is_some();
    require(function.defs(inst).iter().all(is_writable), "a constant is written")?;
    let is_wide = |temp| function.temps[temp].sgprs() > 4;
    let is_scalar_load = inst.opcode().is_some_and(|opcode| opcode.info().unit == Unit::Smem);
    let defines_wide = function.defs(inst).iter().filter_map(|def| def.temp()).any(is_wide);
    require(is_scalar_load || !defines_wide, "only a scalar load gives over 4 SGPRs")?;
    require(inst.mods.cache == CacheBits::default(), "cache bits come with lowering")?;
    match inst.op {
        Op::Machine(opcode) => check_machine(function, inst, opcode),
        _ => check_pseudo(function, inst),
    }
}

fn check_operand(function: &Function, operand: Operand) -> Verdict {
    let processor = function.target.processor;
    if let Role::Pinned(Bank::Scalar, number) = operand.role {
        require(u32::from(number) < processor.sgprs, "the target has no such SGPR")?;
    }
    match operand.place {
        Place::Temp(temp) => {
            let class = function.temps[temp];
            let allocated =
                if class.is_vector() { Phase::VgprsAllocated } else { Phase::Allocated };
            require(function.phase < allocated, "a temporary is left")?;
            require(class != Class::HALF || processor.true16, "the target has no register halves")?;
            require(class != Class::HALF || operand.part == Part::Whole, "a half has no halves")?;
            require(operand.dword < class.sgprs().max(1), "the temporary is not that wide")
        }
        Place::Fixed(mc::Operand::Vgpr(_)) => {
            require(function.phase > Phase::Selected, "a VGPR is named before allocation")
        }
        Place::Fixed(mc::Operand::Sgpr(number)) => {
            require(u32::from(number) < processor.sgprs, "the target has no such SGPR")
        }
        _ => Ok(()),
    }
}

fn is_encoded(operand: Operand) -> Verdict {
    require(!matches!(operand.place, Place::Constant(_)), "a constant is not encoded")
}

fn check_machine(function: &Function, inst: &Inst, opcode: Opcode) -> Verdict {
    let info = opcode.info();
    require(function.target.has(opcode), "the target lacks the opcode")?;
    require(info.flow == Flow::Next, "control flow is for exits and pseudo-operations")?;
    require(!info.gws, "the global wave sync is for a pseudo-operation")?;
    require(opcode != Opcode::SWaitcnt, "a wait is encoded before lowering")?;
    if let Some(memory) = info.memory {
        require(inst.effect.space().is_some(), "an access does not say what it may touch")?;
        require(!memory.access.writes() || inst.effect.is_observable(), "a store has no effect")?;
    }
    for (operands, are_results) in [(function.defs(inst), true), (function.uses(inst), false)] {
        let mut roles = Vec::new();
        for tuple in operands.chunk_by(|a, b| a.role == b.role) {
            let role = tuple[0].role;
            require(!roles.contains(&role), "two operands have one role")?;
            roles.push(role);
            tuple.iter().copied().try_for_each(is_encoded)?;
            let slot = match are_results {
                true => role.described_by(info, true),
                false => role.sized_by(opcode, inst.mods, function.target),
            };
            match slot {
                Some(slot) => check_slot(
                    function,
                    tuple,
                    slot,
                    info.memory.is_some() && role == Role::ADDRESS && !are_results,
                )?,
                None => {
                    require(role == Role::ImplicitVcc && !are_results, "no slot has this role")?
                }
            }
        }
        let slots = if are_results { &info.dsts[..] } else { &info.srcs[..] };
        let is_filled = |(slot, position): (&Slot, u8)| {
            let accumulates = info.matrix.is_some() && roles.contains(&Role::Tied);
            let is_tied = info.is_tied(position.into()) || accumulates && position == 2;
            let is_implied = if are_results { info.writes_exec } else { is_tied };
            slot.class == OperandClass::None || is_implied || roles.contains(&Role::Slot(position))
        };
        // Addressing modes leave slots empty.
        let may_be_empty = info.memory.is_some() || swaps_lanes(info);
        require(may_be_empty || slots.iter().zip(0..).all(is_filled), "a slot is empty")?;
    }
    Ok(())
}

fn check_slot(function: &Function, tuple: &[Operand], slot: Slot, is_address: bool) -> Verdict {
    use OperandClass::*;
    let dwords = slot.ty.dwords(function.target);
    let mut halves = 0;
    for &operand in tuple {
        let bank = function.bank(operand);
        let fits = match (slot.class, bank, operand.place) {
            (None, ..) => false,
            (_, _, Place::Undefined) => true,
            (class, Some(Bank::Vector), _) => matches!(class, Any | Vgpr | Vector | VectorOrInline),
            (class, Some(Bank::Accumulator), _) => matches!(class, Agpr | Vector | VectorOrInline),
            (class, Some(Bank::Scalar), _) => matches!(class, Any | Sgpr | Scalar | SgprOrInline),
            (class, _, Place::Fixed(mc::Operand::Literal(_))) => {
                matches!(class, Any | Scalar | Literal)
            }
            (class, ..) => matches!(class, Any | Scalar | SgprOrInline | VectorOrInline),
        };
        require(fits, "the slot does not take this kind of operand")?;
        if bank != Some(Bank::Vector) && operand.place != Place::Undefined {
            let class = operand.temp().map(|temp| function.temps[temp]);
            let is_within = class.is_none_or(|class| operand.dword + dwords <= class.sgprs());
            return require(
                tuple.len() == 1 && is_within,
                "the operand is not as wide as its slot",
            );
        }
        let is_half = operand.part != Part::Whole
            || operand.temp().is_some_and(|temp| function.temps[temp] == Class::HALF);
        halves += if is_half && tuple.len() > 1 { 1 } else { 2 };
    }
    // Once allocated, each half of a register may name all of it.
    if let Some(first) = vgpr(&tuple[0]) {
        let mut steps = tuple.windows(2).map(|pair| vgpr(&pair[1])?.checked_sub(vgpr(&pair[0])?));
        require(steps.all(|step| step.is_some_and(|step| step < 2)), "a tuple is scattered")?;
        halves = 2 * (usize::from(tuple.last().and_then(vgpr).unwrap_or(first) - first) + 1);
    }
    let is_unwanted = matches!(tuple, [only] if only.place == Place::Undefined);
    // An address has the width of its addressing mode.
    let is_offset = is_address && halves == 2;
    let fills = halves == 2 * usize::from(dwords) || is_offset || is_unwanted;
    require(fills, "the operand is not as wide as its slot")
}

fn vgpr(operand: &Operand) -> Option<u8> {
    if let Place::Fixed(mc::Operand::Vgpr(number)) = operand.place { Some(number) } else { None }
}

fn check_pseudo(function: &Function, inst: &Inst) -> Verdict {
    let (results, sources) = (function.defs(inst), function.uses(inst));
    let (phase, outline) = (function.phase, &function.outline);
    let in_bank = |bank| move |operand: &Operand| function.bank(*operand) == Some(bank);
    let is_pinned = |operand: &Operand| match operand.role {
        Role::Pinned(bank, _) => function.bank(*operand).is_none_or(|own| own == bank),
        Role::Input(_) | Role::Preloaded(_) => {
            inst.op == Op::Entry && outline.is_kernel() && phase < Phase::LaidOut
        }
        role => role == Role::Callee && inst.op == Op::Call,
    };
    let fits = match (inst.op, results, sources) {
        (Op::Entry, pinned, []) | (Op::Return, [], pinned) => pinned.iter().all(is_pinned),
        (Op::Call, ..) => {
            require(outline.calls, "the function is not marked as one that calls")?;
            let callees = sources.iter().filter(|source| source.role == Role::Callee).count();
            callees == 1 && results.iter().chain(sources).all(is_pinned)
        }
        (Op::Pack, [word], [_, _]) => {
            let is_word = word.temp().is_some_and(|temp| function.temps[temp] == Class::WORD);
            is_word && function.target.processor.true16
        }
        (Op::Spill, [], registers) | (Op::Reload, registers, []) => {
            let is_in_area = u32::try_from(inst.mods.imm).is_ok_and(|at| at < outline.spill_bytes);
            require(is_in_area, "the slot is outside the spill area")?;
            matches!(registers.len(), 1 | 2 | 4) && registers.iter().all(in_bank(Bank::Vector))
        }
        (Op::StackArgument, [], word @ ([_] | [_, _])) => {
            inst.mods.imm >= 0 && word.iter().any(in_bank(Bank::Vector))
        }
        (Op::Gws(opcode), status, count) => {
            let processor = function.target.processor;
            opcode.info().gws
                && status.len() == usize::from(processor.hazards.gws_needs_replay)
                && status.iter().all(in_bank(Bank::Scalar))
                && count.len() == processor.vgpr_tuple_alignment as usize
                && count
                    .iter()
                    .all(|word| word.role == Role::ADDRESS && in_bank(Bank::Vector)(word))
        }
        (Op::ReadIndexed, [_], [tuple @ .., index]) => {
            let is_index = index.role == Role::Slot(1) && in_bank(Bank::Scalar)(index);
            is_index && tuple.len() > 1 && tuple.iter().all(|word| word.role == Role::Slot(0))
        }
        (Op::WriteIndexed, [_, ..], [word, index, tuple @ ..]) => {
            (word.role, index.role) == (Role::Slot(0), Role::Slot(1))
                && in_bank(Bank::Scalar)(index)
                && tuple.iter().all(|word| word.role == Role::Tied)
        }
        (Op::Address(_), [pair], []) => in_bank(Bank::Scalar)(pair),
        (Op::EnterWholeWave, [mask], []) | (Op::LeaveWholeWave, [], [mask]) => {
            outline.has_whole_wave && in_bank(Bank::Scalar)(mask)
        }
        (Op::AsyncMark | Op::AsyncWait | Op::ScheduleBarrier | Op::ScheduleGroup, [], []) => true,
        (Op::Trap | Op::End | Op::Wait(_) | Op::WriteBack(_) | Op::Invalidate(_), [], []) => true,
        _ => false,
    };
    require(fits, "the operands do not suit the operation")?;
    let is_pure = matches!(inst.op, Op::Pack | Op::Address(_) | Op::Spill | Op::Reload)
        || matches!(inst.op, Op::ReadIndexed | Op::WriteIndexed);
    require(is_pure || matches!(inst.effect, Effect::Ordered(_)), "it must be ordered")
}
