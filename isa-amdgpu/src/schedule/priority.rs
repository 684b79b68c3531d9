//! Gives a wave priority while it multiplies matrices, and takes that back while it does not.
//!
//! Matrix instructions issue through the vector unit's port. At equal priority, an older wave in a
//! long run of arithmetic keeps that port, and the matrix pipe idles.

use crate::mir::{Effect, Function, Inst};
use halfwave_machine_code::{Cost, Opcode, Unit};

/// The fewest slots of arithmetic, with no matrix instruction among them, that are a phase.
const LEAST_PHASE: u16 = 24;

/// Leaves a kernel alone if it sets priorities itself.
pub(super) fn run(function: &mut Function) {
    let target = function.target;
    if function.outline.calls || function.insts().any(|inst| inst.op == Opcode::SSetprio.into()) {
        return;
    }
    let set = |function: &mut Function, priority| {
        let mut inst = function.inst(Opcode::SSetprio, &[], &[]);
        (inst.effect, inst.mods.imm) = (Effect::Ordered(None), priority);
        inst
    };
    let slots = |inst: &Inst| {
        let opcode = inst.opcode().filter(|opcode| opcode.info().unit == Unit::Valu);
        opcode.map_or(0, |opcode| opcode.timing(target).issue)
    };
    let multiplies = |inst: &Inst| inst.op.cost() == Cost::Matrix;
    for id in function.blocks.keys() {
        if function.blocks[id].loop_depth == 0 {
            continue;
        }
        let insts = &function.blocks[id].insts;
        let products: Vec<_> = (0..insts.len()).filter(|&at| multiplies(&insts[at])).collect();
        let is_phase = |gap: &&[usize]| {
            insts[gap[0] + 1..gap[1]].iter().map(slots).fold(0, u16::saturating_add) >= LEAST_PHASE
        };
        let gaps = products.windows(2).filter(is_phase);
        let mut changes: Vec<_> = gaps.flat_map(|gap| [(gap[0] + 1, 0), (gap[1], 1)]).collect();
        if !changes.is_empty() {
            changes.insert(0, (products[0], 1));
            changes.push((products[products.len() - 1] + 1, 0));
        }
        for (position, priority) in changes.into_iter().rev() {
            let inst = set(function, priority);
            function.blocks[id].insts.insert(position, inst);
        }
    }
}
