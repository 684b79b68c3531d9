//! The groups of instructions that `gpu_schedule_group` asks for, as LLVM's `sched.group.barrier`.

use crate::mir::Inst;
use halfwave_machine_code::Unit;

/// The bits of LLVM's masks.
mod kind {
    pub const ALU: u16 = 1;
    pub const VALU: u16 = 1 << 1;
    pub const SALU: u16 = 1 << 2;
    pub const MATRIX: u16 = 1 << 3;
    /// Each is followed by the bits for its reads and its writes.
    pub const VMEM: u16 = 1 << 4;
    pub const LDS: u16 = 1 << 7;
    pub const TRANSCENDENTAL: u16 = 1 << 10;
}

/// So many instructions, each of one of some kinds. Groups come in the order of their markers,
/// whatever their pipelines.
#[derive(Clone, Copy)]
pub(crate) struct Group {
    pub kinds: u16,
    pub count: u16,
}

impl Group {
    pub fn new(kinds: u32, count: u32) -> Self {
        Self { kinds: kinds as u16, count: count.min(i16::MAX as u32) as u16 }
    }

    /// As a marker's immediate.
    pub fn bits(self) -> u32 {
        u32::from(self.count) << 16 | u32::from(self.kinds)
    }

    pub(super) fn of(marker: &Inst) -> Self {
        Self { kinds: marker.mods.imm as u16, count: (marker.mods.imm >> 16) as u16 }
    }
}

/// The kinds that `inst` is of.
pub(super) fn kinds(inst: &Inst) -> u16 {
    let Some(info) = inst.opcode().map(|opcode| opcode.info()) else { return 0 };
    let access = |any: u16| {
        info.memory.map_or(any, |memory| any | any << if memory.access.reads() { 1 } else { 2 })
    };
    match info.unit {
        Unit::Valu if info.matrix.is_some() => kind::ALU | kind::MATRIX,
        Unit::Valu if info.is_transcendental() => kind::ALU | kind::TRANSCENDENTAL,
        Unit::Valu => kind::ALU | kind::VALU,
        Unit::Salu => kind::ALU | kind::SALU,
        Unit::Vmem => access(kind::VMEM),
        Unit::Lds => access(kind::LDS),
        Unit::Smem | Unit::Control => 0,
    }
}
