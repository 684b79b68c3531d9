//! How private memory is addressed, and how much of it there can be.

use crate::convention;
use crate::mir::Operand;
use halfwave_gpu_ir::{Error, Result};
use halfwave_machine_code::{self as mc, ScratchStyle, Space, Target, slot};

/// The most private bytes per work-item that every target can have.
pub(crate) const SCRATCH_LIMIT: u32 = 131_056;
/// The SGPR that holds an offset too large for an immediate, in a frame that has any.
pub(crate) const FAR_OFFSET: u8 = 93;

/// `bytes` of private memory, if a work-item can have that many.
pub(crate) fn check_size(bytes: u64) -> Result<u32> {
    u32::try_from(bytes).ok().filter(|&bytes| bytes <= SCRATCH_LIMIT).ok_or_else(|| {
        Error::limit(format!(
            "{bytes} bytes of private memory are needed, and a work-item can have {SCRATCH_LIMIT}"
        ))
        .with_help("keep large arrays in global memory")
    })
}

/// What the stack pointer grows by for one byte in each lane.
pub(crate) fn pointer_scale(target: Target) -> u32 {
    if target.processor.scratch == ScratchStyle::Buffer { target.wave_size() } else { 1 }
}

/// The largest immediate offset into private memory.
pub(crate) fn reach(target: Target) -> u32 {
    let offsets = &target.processor.offsets;
    *if target.processor.scratch == ScratchStyle::Buffer {
        &offsets.buffer
    } else {
        &offsets.scratch
    }
    .end() as u32
}

/// The family and the scalar operands of a private access from `base`, which counts as the stack
/// pointer does.
pub(crate) fn scratch_operands(
    target: Target,
    base: Option<Operand>,
) -> (Space, impl Iterator<Item = Operand>) {
    let (space, operands) = match target.processor.scratch {
        ScratchStyle::Architected => (Space::Scratch, [base, None]),
        ScratchStyle::Buffer => {
            let descriptor = mc::Operand::Sgpr(convention::SCRATCH_DESCRIPTOR).into();
            (Space::Buffer, [Some(descriptor), base.or(Some(mc::Operand::ZERO.into()))])
        }
    };
    let slots = [slot::BASE as u8, slot::OFFSET as u8];
    (
        space,
        operands.into_iter().zip(slots).filter_map(|(operand, slot)| Some(operand?.in_slot(slot))),
    )
}
