//! The stack frame.
//!
//! A frame holds, from the stack pointer up: incoming arguments, stack slots, spills, and the
//! registers that a callable saves. A kernel's frame starts at private address 0. The stack pointer
//! moves only around a call, so there is no frame pointer.

mod inputs;
mod lanes;
mod scratch;

pub(crate) use lanes::LaneRegisters;
pub(crate) use scratch::{
    FAR_OFFSET, SCRATCH_LIMIT, check_size, pointer_scale, reach, scratch_operands,
};

use crate::plan::Needs;
use crate::select::Selected;
use crate::vector_alloc::Usage;
use crate::{convention, mir};
use halfwave_gpu_ir::{Error, Function, FunctionKind, Result};
use halfwave_machine_code::object::Descriptor;
use halfwave_machine_code::{self as mc, ScratchStyle};

/// What is known of a function's frame before registers are allocated.
#[derive(Clone, Copy)]
pub(crate) struct Outline {
    pub kind: FunctionKind,
    /// Whether returning ends the wave. A shader with results runs off its end instead.
    pub ends_wave: bool,
    pub selected: Selected,
    flat_scratch: bool,
}

impl Outline {
    pub fn new(function: &Function, needs: Needs, selected: Selected) -> Self {
        let ends_wave =
            function.kind != FunctionKind::Callable && function.scalar_results.is_empty();
        Self { kind: function.kind, ends_wave, selected, flat_scratch: needs.flat_scratch }
    }

    pub fn is_callable(&self) -> bool {
        self.kind == FunctionKind::Callable
    }

    pub fn calls(&self) -> bool {
        self.selected.calls
    }
}

/// What is where in a function's frame.
pub(crate) struct Frame {
    pub outline: Outline,
    /// How much of the beginning of the spill area is in AGPRs instead.
    pub agpr_bytes: u32,
    /// Where saved registers start: first `saved`, then the lane registers.
    pub saves: u32,
    /// The callee-saved VGPRs that a callable writes.
    pub saved: Vec<u8>,
    pub lanes: LaneRegisters,
    /// The spill lanes in use. A callable that calls keeps its return address in the first two.
    pub lane_count: u32,
    /// Whether private memory must be set up.
    pub uses_scratch: bool,
    /// Whether an offset into it may be too large for an immediate.
    pub has_far_offsets: bool,
    /// For a kernel, the inputs that it asks for.
    pub descriptor: Descriptor,
    /// The whole size, per lane, once the spill lanes are known.
    pub bytes: u32,
}

impl Frame {
    /// Lays out all but the spill lanes. A kernel's inputs depend on whether it has a frame, so
    /// they get their registers here.
    pub fn new(
        function: &mut mir::Function,
        outline: Outline,
        usage: &Usage,
        agprs: u32,
    ) -> Result<Self> {
        let (target, selected) = (function.target, outline.selected);
        let agpr_bytes = if selected.calls { 0 } else { 4 * agprs };
        let saves =
            selected.frame_bytes + usage.spill_bytes.saturating_sub(agpr_bytes).next_multiple_of(4);
        let is_written =
            |register: u32| usage.written[register as usize / 64] >> (register % 64) & 1 != 0;
        let must_save = |&register: &u32| {
            outline.is_callable() && convention::saves_vgpr(register) && is_written(register)
        };
        let uses_scratch =
            saves > 0 || selected.calls || selected.accesses_scratch || outline.flat_scratch;
        let descriptor = match outline.kind {
            FunctionKind::Kernel(_) => inputs::bind(function, uses_scratch, outline.flat_scratch),
            FunctionKind::Shader
                if uses_scratch && target.processor.scratch == ScratchStyle::Buffer =>
            {
                return Err(Error::unsupported(format!(
                    "a shader has no private memory on {}",
                    target.name()
                )));
            }
            _ => Descriptor::default(),
        };
        Ok(Self {
            outline,
            agpr_bytes,
            saves,
            saved: (0..usage.vgprs).filter(must_save).map(|register| register as u8).collect(),
            lanes: LaneRegisters {
                first: usage.vgprs,
                call_clobbers: function.call_clobbers,
                wave_size: target.wave_size(),
            },
            lane_count: if outline.is_callable() && selected.calls { 2 } else { 0 },
            uses_scratch,
            has_far_offsets: saves + selected.outgoing_bytes + 4 * target.processor.vgprs
                > reach(target),
            descriptor,
            bytes: 0,
        })
    }

    /// A whole VGPR, which calls leave alone, out of those for spill lanes.
    pub fn take_lane_register(&mut self) -> mc::Operand {
        let first = self.lane_count.next_multiple_of(self.lanes.wave_size);
        self.lane_count = first + self.lanes.wave_size;
        self.lanes.locate(first)[0]
    }

    /// Completes the frame with the lanes that the scalar allocator spilled to.
    pub fn add_spill_lanes(&mut self, lanes: u32) -> Result<()> {
        self.lane_count += lanes;
        let lane_registers = if self.outline.is_callable() {
            self.lanes.holding(self.lane_count).count()
        } else {
            0
        };
        let alignment = if self.outline.calls() { convention::STACK_ALIGNMENT } else { 4 };
        let bytes = u64::from(self.saves) + 4 * (self.saved.len() + lane_registers) as u64;
        self.bytes = check_size(bytes.next_multiple_of(alignment.into()))?;
        Ok(())
    }
}
