//! Keeps the amount of a 64-bit shift out of the function's last VGPR, where gfx942 misreads it.
//!
//! Asking for one more register would do too, but that can cost a wave.

use halfwave_machine_code::{Inst, Opcode, Operand, Target};

use super::body::{Body, Edit};
use super::layout::UsedRegisters;
use super::op::Op;

pub(super) fn run(body: &mut Body, target: Target) {
    let exposed = |op: &Op| op.inst.exposed_shift_amount(target);
    if !body.ops.iter().any(|op| exposed(op).is_some()) {
        return;
    }
    let vgprs = UsedRegisters::of(body).vgprs;
    body.edit_each(|index, op, out| {
        match exposed(op).filter(|&amount| u32::from(amount) + 1 == vgprs) {
            Some(amount) => move_amount(op.inst, amount, target, out),
            None => out.keep(index),
        }
    });
}

/// Emits `shift` with its amount in another register. Pairs start even, so two either are the same
/// or lie apart, and `amount` is the high register of its own.
fn move_amount(mut shift: Inst, amount: u8, target: Target, out: &mut Edit) {
    let mut emit = |inst| out.push(Op::plain(inst, target));
    let (result, value) = (shift.dsts[0], shift.srcs[1]);
    if result != value {
        emit(Inst::new(Opcode::VMovB32).with_dsts([result]).with_srcs([shift.srcs[0]]));
        shift.srcs[0] = result;
        return emit(shift);
    }

    // No register is known to be free, so one of the first two pairs lends itself.
    let lender = if result == Operand::Vgpr(0) { 2 } else { 0 };
    let mut swaps = vec![swap(amount, lender + 1)];
    shift.srcs[0] = Operand::Vgpr(lender + 1);
    if result == Operand::Vgpr(amount - 1) {
        swaps.push(swap(amount - 1, lender));
        (shift.dsts[0], shift.srcs[1]) = (Operand::Vgpr(lender), Operand::Vgpr(lender));
    }
    swaps.iter().chain([&shift]).chain(&swaps).copied().for_each(emit);
}

fn swap(a: u8, b: u8) -> Inst {
    let [a, b] = [a, b].map(Operand::Vgpr);
    Inst::new(Opcode::VSwapB32).with_dsts([a, b]).with_srcs([b, a])
}
