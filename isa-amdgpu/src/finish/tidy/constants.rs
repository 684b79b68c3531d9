//! Finds moves of a constant to an SGPR that holds it already, as when one buffer descriptor
//! replaces another.

use halfwave_machine_code::{Opcode, Operand, Span};
use smallvec::SmallVec;

use crate::finish::body::Body;

pub(super) fn mark(body: &Body, removed: &mut [bool]) {
    let mut held = SmallVec::<[(Span, Operand); 16]>::new();
    for block in 0..body.block_count() {
        held.clear();
        for index in body.range(block) {
            let (op, source) = (&body.ops[index], body.ops[index].inst.srcs[0]);
            let is_move = op.inst.opcode == Opcode::SMovB32 && op.reads().is_empty();
            let moved = (is_move && matches!(op.inst.dsts[0], Operand::Sgpr(_)))
                .then(|| (op.writes()[0], source));
            if moved.is_some_and(|moved| held.contains(&moved)) {
                removed[index] = true;
                continue;
            }
            held.retain(|&mut (span, _)| !op.is_call() && !op.writes_any(span));
            held.extend(moved);
        }
    }
}
