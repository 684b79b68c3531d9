//! The registers of LLVM's calling convention for callable functions and shaders.

use halfwave_gpu_ir::{Result, StructArgument};
use halfwave_machine_code::{ScratchStyle, Target};

/// The trap handler's number for an abort.
pub(crate) const ABORT_TRAP: i32 = 2;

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
/// The SGPR pair with the dispatch id.
pub(crate) const DISPATCH_ID: u8 = 10;
/// The first of the three SGPRs with the workgroup ids.
pub(crate) const WORKGROUP_IDS: u8 = 12;
/// The SGPR with the kernel's [tag](crate::plan::LdsLayout::tag), where LLVM has a kernel's number.
pub(crate) const LDS_TAG: u8 = 15;
/// The SGPRs for `inreg` arguments, after those of an absent scratch descriptor.
const SCALAR_ARGUMENTS: std::ops::Range<u8> = 16..30;
/// The SGPR pair with the return address.
pub(crate) const RETURN_ADDRESS: u8 = 30;
/// The SGPR with the stack pointer.
pub(crate) const STACK_POINTER: u8 = 32;
/// Bytes per lane to which the stack pointer is aligned.
pub(crate) const STACK_ALIGNMENT: u32 = 16;

/// Whether a call leaves this VGPR as it was.
pub(crate) const fn saves_vgpr(register: u32) -> bool {
    register >= 40 && register % 16 >= 8
}

/// Whether a call leaves this SGPR as it was.
pub(crate) fn saves_sgpr(register: u8) -> bool {
    matches!(register, 30..=39 | 48..=55 | 64..=71 | 80..=87 | 96..)
}

/// Where one 32-bit word of an argument or a result is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Passed {
    Sgpr(u8),
    Vgpr(u8),
    /// This many bytes above the stack pointer. Only a callable's arguments can be.
    Stack(u32),
}

/// Hands out places to the words of arguments or of results, in order.
pub(crate) struct Placer {
    sgprs: std::iter::Chain<std::ops::Range<u8>, std::ops::Range<u8>>,
    vgprs: std::ops::Range<u8>,
    /// How many bytes are on the stack so far.
    pub stack_bytes: u32,
}

impl Placer {
    /// For a callable function's arguments.
    pub fn arguments(target: Target) -> Self {
        let spare = if target.processor.scratch == ScratchStyle::Buffer { 0 } else { 4 };
        Self {
            sgprs: (0..spare).chain(SCALAR_ARGUMENTS),
            vgprs: 0..VECTOR_ARGUMENTS,
            stack_bytes: 0,
        }
    }

    /// For a callable function's results.
    pub fn results() -> Self {
        Self { sgprs: (0..0).chain(0..0), vgprs: 0..VECTOR_RESULTS, stack_bytes: 0 }
    }

    /// For a shader's arguments, or its results.
    pub fn shader() -> Self {
        Self { sgprs: (0..44).chain(0..0), vgprs: 0..136, stack_bytes: 0 }
    }

    /// How many bytes above the stack pointer the copy of `object` lies.
    pub fn next_object(&mut self, object: StructArgument) -> Result<u32> {
        let offset = self.stack_bytes.next_multiple_of(1 << object.align_log2());
        self.stack_bytes = crate::scratch::check_size(u64::from(offset) + u64::from(object.size))?;
        Ok(offset)
    }

    /// The place of the next word. A scalar one goes to a VGPR once the SGPRs run out.
    pub fn next(&mut self, scalar: bool) -> Passed {
        let sgpr = scalar.then(|| self.sgprs.next()).flatten().map(Passed::Sgpr);
        sgpr.or_else(|| self.vgprs.next().map(Passed::Vgpr)).unwrap_or_else(|| {
            self.stack_bytes += 4;
            Passed::Stack(self.stack_bytes - 4)
        })
    }
}
