//! What each opcode computes, written from AMD's pseudocode.
//!
//! These are functions of plain values. Where the values come from, and what modifiers do to
//! them, is the business of [`crate::prepare`] and the datapath.

pub(crate) mod atomic;
mod bits;
pub(crate) mod compare;
mod convert;
mod dot;
mod float;
mod integer;
pub(crate) mod scalar;

use halfwave_machine_code::{Inst, Opcode, Target};

use crate::prepare::Reading;
use crate::vector::kernel::Kernel;
pub(crate) use integer::upper_distances;

/// What a lanewise instruction does to one element.
pub(crate) fn kernel(inst: &Inst, target: Target, reading: Reading) -> Option<Kernel> {
    let opcode = inst.opcode;
    if let Some(compare) = opcode.info().compare {
        return Some(compare::kernel(compare));
    }
    if opcode.info().dot {
        return dot::kernel(inst, target.processor, reading);
    }
    if opcode.info().truth_table {
        return Some(integer::by_truth_table(opcode, inst.mods.imm as u8));
    }
    if inst.mods.clamp && opcode.info().saturates {
        return integer::saturating(opcode);
    }
    integer::moves_and_logic(opcode)
        .or_else(|| integer::arithmetic(opcode))
        .or_else(|| float::kernel(opcode, target.processor, reading))
        .or_else(|| convert::kernel(opcode, reading))
        .or_else(|| convert::byte_floats(inst, target.processor))
}

/// Whether a 16-bit result goes to the high half whatever `op_sel` says.
pub(crate) fn writes_high_half(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::VMadMixhiF16 | Opcode::VFmaMixhiF16)
}
