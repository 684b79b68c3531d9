//! Finds moves that change nothing, and instructions whose scalar results nothing reads, such as
//! a restore of EXEC before the end of a kernel.

use halfwave_machine_code::{Extra, Modifiers, Opcode, Operand, Reg, Span, Unit};

use crate::finish::body::Body;
use crate::finish::code::Note;
use crate::finish::op::Op;

/// SCC's bit in a set of scalar registers: a number that no register has.
const SCC: u128 = 1 << 125;
const ALL_BUT_SCC: u128 = !SCC;

/// Marks the instructions to remove. One backward sweep takes everything to be live at a back edge.
pub(super) fn mark(body: &Body, live_on_entry: &mut Vec<u128>, removed: &mut [bool]) {
    live_on_entry.clear();
    live_on_entry.resize(body.block_count(), ALL_BUT_SCC);
    for block in (0..body.block_count()).rev() {
        let mut live = body.successors(block).fold(0, |live, next| live | live_on_entry[next]);
        for index in body.range(block).rev() {
            let op = &body.ops[index];
            let written = scalars(op.writes());
            if is_idle_move(op) || written & live == 0 && only_writes_scalars(op) {
                removed[index] = true;
                continue;
            }
            live = live & !written | scalars(op.reads());
            if op.is_call() || op.is_return() || op.inst.opcode == Opcode::STrap {
                live |= ALL_BUT_SCC;
            }
        }
        live_on_entry[block] = live;
    }
}

fn scalars(spans: &[Span]) -> u128 {
    spans.iter().fold(0, |set, span| match span.first {
        Reg::SCC => set | SCC,
        first if first.is_vector() => set,
        first => set | u128::from((1u32 << span.count) - 1) << first.index(),
    })
}

fn only_writes_scalars(op: &Op) -> bool {
    let info = op.info();
    match op.unit {
        Unit::Salu => !info.side_effects && !op.is_call() && !op.is_return(),
        _ => info.compare.is_some(),
    }
}

fn is_idle_move(op: &Op) -> bool {
    let inst = &op.inst;
    let Modifiers { neg, abs, op_sel, extra, .. } = inst.mods;
    matches!(
        inst.opcode,
        Opcode::SMovB32
            | Opcode::SMovB64
            | Opcode::VMovB16
            | Opcode::VMovB32
            | Opcode::VMovB64
            | Opcode::VAccvgprMovB32
    ) && op.note == Note::None
        && inst.dsts[0] == inst.srcs[0]
        && inst.dsts[0] != Operand::None
        && (neg, abs, extra) == (0, 0, Extra::None)
        && matches!(op_sel, 0 | 0b1001)
}
