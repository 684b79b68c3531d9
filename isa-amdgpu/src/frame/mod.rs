//! The stack frame.
//!
//! A frame holds, from the stack pointer up: incoming arguments, stack slots, spills, and the
//! registers that a callable saves. A kernel's frame starts at private address 0. The stack pointer
//! moves only around a call, so there is no frame pointer.

mod inputs;
mod lanes;

pub(crate) use lanes::LaneRegisters;

use crate::mir::{self, Outline, Usage};
use crate::{convention, scratch};
use halfwave_gpu_ir::{Error, FunctionKind, Result};
use halfwave_machine_code::object::Descriptor;
use halfwave_machine_code::{self as mc, ScratchStyle};

/// The SGPR pair that holds EXEC while a page of spill lanes moves.
pub(crate) const SAVED_EXEC: u8 = 90;

/// What is where in a function's frame.
pub(crate) struct Frame {
    pub outline: Outline,
    /// How much of the beginning of the spill area is in AGPRs instead.
    pub agpr_bytes: u32,
    /// The first of those. The ones below it hold operands.
    pub first_agpr: u32,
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
    /// Whether spill lanes may be in memory, and where their pages start.
    is_paged: bool,
    pages: u32,
    /// The whole size, per lane, once the spill lanes are known.
    pub bytes: u32,
}

impl Frame {
    /// Lays out all but the spill lanes. A kernel's inputs depend on whether it has a frame, so
    /// they get their registers here.
    pub fn new(function: &mut mir::Function, agprs: u32, is_paged: bool) -> Result<Self> {
        let (target, outline, usage) = (function.target, function.outline, Usage::of(function));
        let agpr_bytes = if outline.calls { 0 } else { 4 * agprs.saturating_sub(usage.agprs) };
        let spills = outline.spill_bytes.saturating_sub(agpr_bytes);
        let saves = scratch::check_size(
            u64::from(outline.frame_bytes) + u64::from(spills).next_multiple_of(4),
        )?;
        let must_save = |&register: &u32| {
            outline.is_callable() && convention::saves_vgpr(register) && usage.writes(register)
        };
        let uses_scratch = saves > 0
            || outline.calls
            || outline.accesses_scratch
            || outline.flat_scratch
            || is_paged;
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
            first_agpr: usage.agprs,
            saves,
            saved: (0..usage.vgprs).filter(must_save).map(|register| register as u8).collect(),
            lanes: LaneRegisters {
                first: usage.vgprs,
                call_clobbers: function.call_clobbers,
                wave_size: target.wave_size(),
                resident: None,
            },
            lane_count: if outline.is_callable() && outline.calls { 2 } else { 0 },
            uses_scratch,
            is_paged,
            pages: 0,
            has_far_offsets: is_paged
                || saves
                    + scratch::check_size(outline.outgoing_bytes.into())?
                    + 4 * target.processor.vgprs
                    > scratch::reach(target),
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

    /// Ends the lanes that must stay in registers. If the frame is paged, few others do.
    pub fn start_spill_lanes(&mut self) {
        self.lanes.resident =
            self.is_paged.then(|| self.lane_count.div_ceil(self.lanes.wave_size) + 1);
    }

    pub fn page_offset(&self, page: u32) -> u32 {
        self.pages + 4 * (page - 1)
    }

    /// Completes the frame with the lanes that the scalar allocator spilled to.
    pub fn add_spill_lanes(&mut self, lanes: u32) -> Result<()> {
        self.lane_count += lanes;
        let lane_registers = if self.outline.is_callable() {
            self.lanes.holding(self.lane_count).count()
        } else {
            0
        };
        let alignment = if self.outline.calls { convention::STACK_ALIGNMENT } else { 4 };
        self.pages = self.saves + 4 * (self.saved.len() + lane_registers) as u32;
        let pages = self.lanes.page(self.lane_count.saturating_sub(1));
        let bytes = u64::from(self.pages) + 4 * u64::from(pages);
        self.bytes = scratch::check_size(bytes.next_multiple_of(alignment.into()))?;
        Ok(())
    }
}
