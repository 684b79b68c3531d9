//! The stack frame, and how private memory is reached.
//!
//! A frame holds, from the stack pointer up: incoming arguments, stack slots, spills, and the
//! registers that a callable saves. A kernel's frame starts at private address 0. The stack pointer
//! moves only around a call, so there is no frame pointer.

use crate::convention;
use crate::mir::{self, BlockId, Operand};
use cranelift_entity::EntityRef;
use halfwave_gpu_ir::{Error, Result};
use halfwave_machine_code::object::{Descriptor, Input, Inputs};
use halfwave_machine_code::{self as mc, ScratchStyle, Space, Target, slot};

/// The most private bytes per work-item that every target can have.
const SCRATCH_LIMIT: u32 = 131_056;
/// The SGPR that holds an offset too large for an immediate, in a frame that has any.
pub(crate) const FAR_OFFSET: u8 = 93;

/// `bytes` of private memory, if a work-item can have that many.
pub(crate) fn check_size(bytes: u64) -> Result<u32> {
    u32::try_from(bytes).ok().filter(|&bytes| bytes <= SCRATCH_LIMIT).ok_or_else(|| {
        Error::limit(format!(
            "{bytes} bytes of private memory are needed, and a work-item can have {SCRATCH_LIMIT}"
        ))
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

/// Chooses the inputs that a kernel asks for, and numbers its scalar entry operands by their registers.
pub(crate) fn bind_inputs(
    function: &mut mir::Function,
    scratch: bool,
    flat_scratch: bool,
) -> Descriptor {
    let target = function.target;
    let kinds = || Input::USER.into_iter().chain(Input::SYSTEM);
    let entry = function.blocks[BlockId::new(0)].insts[0];
    let is_read = |input: &Input| {
        function.defs(&entry).iter().any(|def| def.temp().is_some() && def.slot == *input as u8)
    };
    let mut inputs: Inputs = kinds().filter(is_read).collect();
    let by_hand = target.processor.scratch == ScratchStyle::Buffer;
    let set_up = [
        (Input::Scratch, scratch),
        (Input::PrivateSegmentBuffer, scratch && by_hand),
        (Input::FlatScratchInit, flat_scratch && by_hand),
    ];
    set_up.into_iter().filter(|wanted| wanted.1).for_each(|(input, _)| inputs.insert(input));

    let descriptor =
        Descriptor { inputs, user_sgprs: inputs.user_sgprs(target), ..Descriptor::default() };
    for def in function.operands[entry.defs()].iter_mut().filter(|def| def.temp().is_some()) {
        let register =
            kinds().nth(def.slot.into()).and_then(|input| descriptor.input_sgpr(input, target));
        def.slot = register.expect("each input that is read is enabled");
    }
    descriptor
}

/// The VGPRs whose lanes hold spilled SGPRs. They lie above all that the vector allocator used.
#[derive(Clone, Copy)]
pub(crate) struct LaneRegisters {
    pub first: u32,
    /// As [`mir::Function::call_clobbers`]: they must outlive calls.
    pub call_clobbers: u32,
    pub wave_size: u32,
}

impl LaneRegisters {
    /// The registers that hold this many lanes.
    pub fn holding(self, lanes: u32) -> impl Iterator<Item = u32> {
        let usable = (self.first..).filter(move |&register| {
            register >= self.call_clobbers || convention::saves_vgpr(register)
        });
        usable.take(lanes.div_ceil(self.wave_size) as usize)
    }

    /// The register and the lane within it of spill lane `lane`.
    pub fn locate(self, lane: u32) -> [mc::Operand; 2] {
        let register = self.holding(lane + 1).last().unwrap_or(self.first);
        let lane = mc::Operand::inline_integer((lane % self.wave_size).into())
            .expect("a lane number is inline");
        // A register past the limit makes the driver try again with a lower one.
        [mc::Operand::Vgpr(register as u8), lane]
    }
}
