//! How private memory is addressed, and how much of it there can be.

use crate::convention;
use crate::mir::{Function, Operand, Role};
use halfwave_gpu_ir::{AddressSpace, Error, Result};
use halfwave_machine_code::{self as mc, ScratchStyle, Space, Target};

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

/// Whether an instruction can move no more than a dword of `space`. Scratch memory is interleaved
/// by dwords, and not every way to reach it allows for that.
pub(crate) fn moves_single_dwords(function: &Function, space: AddressSpace) -> bool {
    let (processor, outline) = (function.target.processor, &function.outline);
    let may_reach_scratch = !outline.is_kernel() || outline.flat_scratch;
    match space {
        AddressSpace::Private => processor.scratch == ScratchStyle::Buffer,
        AddressSpace::Flat => processor.errata.narrow_flat_scratch && may_reach_scratch,
        _ => false,
    }
}

/// Whether `imm` suits an access of `bytes` whose address is in an SGPR alone.
pub(crate) fn suits_scalar_address(target: Target, imm: i32, bytes: u32) -> bool {
    imm.unsigned_abs().is_multiple_of(target.processor.errata.scalar_scratch_alignment(bytes))
}

/// The family and the scalar operands of a private access from `base`, which counts as the stack
/// pointer does.
pub(crate) fn operands(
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
    let roles = [Role::BASE, Role::OFFSET];
    (
        space,
        operands
            .into_iter()
            .zip(roles)
            .filter_map(|(operand, role)| Some(operand?.with_role(role))),
    )
}
