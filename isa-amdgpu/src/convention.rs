//! The registers of LLVM's calling convention for callable functions.

/// VGPRs from v0 that carry arguments; the rest go on the stack.
pub(crate) const VECTOR_ARGUMENTS: u8 = 31;
/// VGPRs from v0 that carry results.
pub(crate) const VECTOR_RESULTS: u8 = 32;
/// The VGPR with the packed work-item ids.
pub(crate) const WORKITEM_IDS: u8 = 31;

/// The first SGPR of the scratch descriptor, on targets that have one.
pub(crate) const SCRATCH_DESCRIPTOR: u8 = 0;
/// The SGPR pair with the address of the dispatch packet.
pub(crate) const DISPATCH_PACKET: u8 = 4;
/// The SGPR pair with the address of the hidden arguments.
pub(crate) const HIDDEN_ARGUMENTS: u8 = 8;
/// The first of the three SGPRs with the workgroup ids.
pub(crate) const WORKGROUP_IDS: u8 = 12;
/// The SGPRs for `inreg` arguments, after those of an absent scratch descriptor.
pub(crate) const SCALAR_ARGUMENTS: std::ops::Range<u8> = 16..30;
/// The SGPR pair with the return address.
pub(crate) const RETURN_ADDRESS: u8 = 30;
/// The SGPR with the stack pointer.
pub(crate) const STACK_POINTER: u8 = 32;
/// Bytes per lane to which the stack pointer is aligned.
pub(crate) const STACK_ALIGNMENT: u32 = 16;

/// Whether a call leaves this VGPR as it was.
pub(crate) fn saves_vgpr(register: u32) -> bool {
    register >= 40 && register % 16 >= 8
}

/// Whether a call leaves this SGPR as it was.
pub(crate) fn saves_sgpr(register: u8) -> bool {
    matches!(register, 30..=39 | 48..=55 | 64..=71 | 80..=87 | 96..)
}
