//! Reads another lane in an instruction itself, where a DPP move did that writes every lane, or
//! that leaves the operation's identity in the others.

use super::{Definitions, walk};
use crate::mir::{Class, Function, Inst, Operand, Role};
use halfwave_machine_code::{Extra, Form, Format, Opcode, OperandType, Part};

pub(crate) fn run(function: &mut Function) {
    walk(
        function,
        |inst| inst.form == Form::Dpp,
        |function, insts, definitions| {
            if let Some((folded, sources)) = fold(function, insts, definitions) {
                let result = function.defs(&folded)[0];
                insts[insts.len() - 1] =
                    folded.with_operands_of(function.inst(folded.op, &[result], &sources));
            }
        },
    );
}

/// The last of `insts` with DPP, and its sources.
fn fold(
    function: &Function,
    insts: &[Inst],
    definitions: &Definitions,
) -> Option<(Inst, Vec<Operand>)> {
    let (inst, target) = (*insts.last()?, function.target);
    let (opcode, &[first, second]) = (inst.opcode()?, function.uses(&inst)) else { return None };
    let is_word = |source: Operand| {
        source.part == Part::Whole
            && source.temp().is_some_and(|temp| function.temps[temp] == Class::WORD)
    };
    let [result, carry] = opcode.info().dsts.map(|slot| slot.ty);
    let is_plain = inst.form == Form::Native && !inst.mods.clamp && second.role == Role::Slot(1);
    // A 16-bit result may get the other half, and sources disagree on whether DPP allows that.
    let fits =
        opcode.format(target) == Format::Vop2 && !result.is_16_bit() && carry == OperandType::None;
    if !(is_plain && fits && is_word(first) && is_word(second)) {
        return None;
    }
    let exchange = |bits: u8| bits >> 1 & 1 | (bits & 1) << 1;
    let mut swapped = inst;
    (swapped.mods.neg, swapped.mods.abs) = (exchange(inst.mods.neg), exchange(inst.mods.abs));
    let orders =
        [(Some(opcode), inst, [first, second]), (opcode.swapped(target), swapped, [second, first])];
    orders.into_iter().find_map(|(opcode, mut inst, [moved, other])| {
        let opcode = opcode.filter(|opcode| {
            opcode.has_form(target, Form::Dpp) && opcode.dpp_source(target) == 0
        })?;
        let mover = &insts[definitions.position(moved)?];
        let (Some(Opcode::VMovB32), Extra::Dpp(dpp), &[from, ref old @ ..]) =
            (mover.opcode(), mover.mods.extra, function.uses(mover))
        else {
            return None;
        };
        (inst.op, inst.form, inst.mods.extra) = (opcode.into(), Form::Dpp, mover.mods.extra);
        let writes_every_lane = dpp.bound_ctrl && dpp.row_mask & dpp.bank_mask == 15;
        let mut sources = vec![from.in_slot(0), other.in_slot(1)];
        if !writes_every_lane {
            let old = &insts[definitions.position(*old.first()?)?];
            let is_move = old.opcode() == Some(Opcode::VMovB32) && old.form == Form::Native;
            let identity = Operand::word(identity(opcode)?, target);
            (is_move && function.uses(old)[0].place == identity.place).then_some(())?;
            sources.push(other.with_role(Role::Tied));
        }
        Some((inst, sources))
    })
}

/// The first source with which `opcode` gives the bits of its second.
fn identity(opcode: Opcode) -> Option<u32> {
    use Opcode::*;
    Some(match opcode {
        VAddU32 | VOrB32 | VXorB32 | VMaxU32 => 0,
        VAndB32 | VMinU32 => u32::MAX,
        VMaxI32 => i32::MIN as u32,
        VMinI32 => i32::MAX as u32,
        _ => return None,
    })
}
