//! The instructions on whose result the sources disagree.

use halfwave_machine_code::Opcode::*;
use halfwave_machine_code::{Operand, Products, Space, slot};

use super::Context;

/// Which account of a disputed instruction is followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reading {
    /// The one that LLVM 22 relies on.
    Usual,
    /// The other one.
    Rival,
}

impl Context<'_> {
    /// Whether the two readings differ.
    pub(super) fn is_disputed(self) -> bool {
        let (inst, errata) = (self.inst, self.target.processor.errata);
        let has = |slot: usize| inst.srcs[slot] != Operand::None;
        match (inst.opcode, inst.opcode.info().memory.map(|memory| memory.space)) {
            (VFmaMixloF16 | VFmaMixhiF16 | VCvtPkBf16F32, _) => true,
            (VDot2F32F16 | VDot2cF32F16, _) => {
                matches!(errata.products, Products::Plain | Products::Cdna3)
            }
            (_, Some(Space::Buffer)) => {
                errata.buffer_scalar_offset && inst.srcs[slot::OFFSET] != Operand::ZERO
            }
            (_, Some(Space::Scratch)) => {
                errata.aligned_scalar_scratch && has(slot::BASE) && !has(slot::ADDRESS)
            }
            _ => (0..3).any(|slot| inst.has_single_constant(slot)),
        }
    }
}
