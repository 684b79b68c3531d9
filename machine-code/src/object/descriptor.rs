//! The 64-byte kernel descriptor, written and read.

use super::{Denormals, FloatMode, Input, Inputs, Rounding};
use crate::{Generation, ScratchStyle, SpecialSgprs, Target, WaveSize};

/// What the hardware needs to start a kernel. Every count covers the kernel's callees.
///
/// Read back from a code object, the register counts are rounded up to what the descriptor grants.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Descriptor {
    /// Fixed LDS bytes per workgroup.
    pub lds_bytes: u32,
    /// Scratch bytes per work-item.
    pub scratch_bytes: u32,
    /// The size of the argument segment, hidden block included.
    pub kernarg_bytes: u32,
    /// Numbered scalar registers: one more than the highest used or filled at entry.
    pub sgprs: u32,
    /// The named ones that are used too.
    pub special_sgprs: SpecialSgprs,
    /// Vector registers: one more than the highest used or filled at entry.
    pub vgprs: u32,
    /// Accumulation registers.
    pub agprs: u32,
    /// What arrives in scalar registers.
    pub inputs: Inputs,
    /// Where the system inputs start: at least [`Inputs::user_sgprs`] plus `preload_dwords`.
    pub user_sgprs: u32,
    /// Argument dwords that arrive in registers, from [`Self::preload_sgpr`] on. If there are any,
    /// the code starts with a [prologue](Self::PRELOAD_PROLOGUE_BYTES).
    pub preload_dwords: u32,
    /// The first of them, in dwords from the start of the segment.
    pub preload_offset: u32,
    /// The last work-item id that arrives: 0 for x, 1 for y, 2 for z.
    pub last_workitem_id: u32,
    /// The floating-point mode.
    pub float_mode: FloatMode,
    /// Whether the stack can grow beyond `scratch_bytes`.
    pub dynamic_stack: bool,
    /// Whether each workgroup stays on one compute unit, whatever the target's own setting.
    pub cumode: bool,
}

/// The fields of a descriptor that the target or the linker decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Launch {
    /// The entry's address minus the descriptor's.
    pub entry_offset: i64,
    /// Lanes in a wave.
    pub wave_size: u32,
    /// Whether a workgroup may spread over two compute units.
    pub wgp_mode: bool,
}

/// Some bits of one of the descriptor's dwords.
#[derive(Clone, Copy)]
struct Field {
    dword: usize,
    low: u32,
    width: u32,
}

/// The dwords that hold several fields.
const RSRC3: usize = 11;
const RSRC1: usize = 12;
const RSRC2: usize = 13;
const PROPERTIES: usize = 14;

impl Field {
    const LDS_BYTES: Self = Self::new(0, 0, 32);
    const SCRATCH_BYTES: Self = Self::new(1, 0, 32);
    const KERNARG_BYTES: Self = Self::new(2, 0, 32);
    const ENTRY_LOW: Self = Self::new(4, 0, 32);
    const ENTRY_HIGH: Self = Self::new(5, 0, 32);
    const ACCUMULATION_OFFSET: Self = Self::new(RSRC3, 0, 6);
    const VECTOR_BLOCKS: Self = Self::new(RSRC1, 0, 6);
    const SCALAR_BLOCKS: Self = Self::new(RSRC1, 6, 4);
    const ROUNDING_32: Self = Self::new(RSRC1, 12, 2);
    const ROUNDING_16_64: Self = Self::new(RSRC1, 14, 2);
    const DENORMALS_32: Self = Self::new(RSRC1, 16, 2);
    const DENORMALS_16_64: Self = Self::new(RSRC1, 18, 2);
    const DX10_CLAMP: Self = Self::new(RSRC1, 21, 1);
    const IEEE: Self = Self::new(RSRC1, 23, 1);
    const F16_OVERFLOW_CLAMP: Self = Self::new(RSRC1, 26, 1);
    const WGP_MODE: Self = Self::new(RSRC1, 29, 1);
    const MEMORY_ORDERED: Self = Self::new(RSRC1, 30, 1);
    const FORWARD_PROGRESS: Self = Self::new(RSRC1, 31, 1);
    const USER_SGPRS: Self = Self::new(RSRC2, 1, 5);
    const LAST_WORKITEM_ID: Self = Self::new(RSRC2, 11, 2);
    const WAVE32: Self = Self::new(PROPERTIES, 10, 1);
    const DYNAMIC_STACK: Self = Self::new(PROPERTIES, 11, 1);
    const PRELOAD_DWORDS: Self = Self::new(PROPERTIES, 16, 7);
    const PRELOAD_OFFSET: Self = Self::new(PROPERTIES, 23, 9);

    const fn new(dword: usize, low: u32, width: u32) -> Self {
        Self { dword, low, width }
    }

    /// The bit that turns an input on.
    fn enabling(input: Input) -> Self {
        let (dword, bit) = match input {
            Input::Scratch => (RSRC2, 0),
            Input::WorkgroupIdX => (RSRC2, 7),
            Input::WorkgroupIdY => (RSRC2, 8),
            Input::WorkgroupIdZ => (RSRC2, 9),
            Input::WorkgroupInfo => (RSRC2, 10),
            user => (PROPERTIES, user as u32),
        };
        Self::new(dword, bit, 1)
    }
}

const SGPR_GRANULE: u32 = 8;
const ACCUMULATION_GRANULE: u32 = 4;

impl Descriptor {
    /// The size, and alignment, of a descriptor.
    pub const BYTES: usize = 64;
    /// The most user SGPRs, preloaded arguments included.
    pub const MAX_USER_SGPRS: u32 = 16;
    /// Firmware that preloads arguments enters a kernel this much further on. Older firmware enters
    /// at its start, where code must load the same registers and go on from there.
    pub const PRELOAD_PROLOGUE_BYTES: u32 = 256;
    /// The bytes that hold the distance to the entry.
    pub(super) const ENTRY_OFFSET: std::ops::Range<usize> = 16..24;

    /// The first register of an input, if it is enabled and takes any.
    pub fn input_sgpr(&self, input: Input, target: Target) -> Option<u8> {
        let index = input as usize;
        let first = match index.checked_sub(Input::USER.len()) {
            None => self.inputs.dwords(&Input::USER[..index], target),
            Some(system) => self.user_sgprs + self.inputs.dwords(&Input::SYSTEM[..system], target),
        };
        (self.inputs.contains(input) && input.dwords(target) > 0).then_some(first as u8)
    }

    /// The register of the first preloaded dword.
    pub fn preload_sgpr(&self, target: Target) -> u8 {
        self.inputs.dwords(&Input::USER, target) as u8
    }

    /// How many scalar registers are filled at entry.
    pub fn initial_sgprs(&self, target: Target) -> u32 {
        self.user_sgprs + self.inputs.dwords(&Input::SYSTEM, target)
    }

    /// How many vector registers are filled at entry.
    pub fn initial_vgprs(&self, target: Target) -> u32 {
        if target.processor.packed_workitem_ids { 1 } else { self.last_workitem_id + 1 }
    }

    /// Scalar registers, extras included.
    pub fn total_sgprs(&self, target: Target) -> u32 {
        self.sgprs + target.extra_sgprs(self.special_sgprs)
    }

    /// Whether a workgroup may spread over two compute units.
    pub fn wgp_mode(&self, target: Target) -> bool {
        target.wgp_mode() && !self.cumode
    }

    /// Where the AGPRs start in the vector file.
    pub(super) fn accumulation_offset(&self) -> u32 {
        self.vgprs.max(1).next_multiple_of(ACCUMULATION_GRANULE)
    }

    /// What is wrong with the fields, if anything.
    pub(super) fn fault(&self, target: Target) -> Option<&'static str> {
        let p = target.processor;
        let set_up_by_hand = [Input::PrivateSegmentBuffer, Input::FlatScratchInit];
        let least_user_sgprs = self.inputs.user_sgprs(target).saturating_add(self.preload_dwords);
        let preload_end = self.preload_offset.saturating_add(self.preload_dwords);
        let faults = [
            (preload_end > 0 && !p.kernarg_preload, "preloaded arguments, which the target lacks"),
            (
                preload_end > self.kernarg_bytes.div_ceil(4)
                    || self.preload_offset >> Field::PRELOAD_OFFSET.width != 0,
                "preloaded arguments that are out of reach",
            ),
            (
                self.sgprs > p.sgprs || self.vgprs > p.vgprs || self.agprs > p.agprs,
                "more registers than there are",
            ),
            (self.lds_bytes > p.lds_bytes, "more LDS than a workgroup can have"),
            (self.last_workitem_id > 2, "a fourth work-item id"),
            (
                !(least_user_sgprs..=Self::MAX_USER_SGPRS).contains(&self.user_sgprs),
                "a user SGPR count that does not fit its inputs",
            ),
            (
                self.float_mode.f16_overflow_clamp && target.generation() < Generation::Gfx9,
                "an f16 mode that the target lacks",
            ),
            (
                p.scratch == ScratchStyle::Architected
                    && set_up_by_hand.iter().any(|&i| self.inputs.contains(i)),
                "scratch set-up inputs that the target does not provide",
            ),
            (
                (self.scratch_bytes > 0 || self.dynamic_stack)
                    && !self.inputs.contains(Input::Scratch),
                "scratch without turning it on",
            ),
        ];
        faults.into_iter().find_map(|(faulty, what)| faulty.then_some(what))
    }

    /// The descriptor with register counts that cover the registers filled at entry.
    pub(super) fn covering_inputs(mut self, target: Target) -> Self {
        self.sgprs = self.sgprs.max(self.initial_sgprs(target));
        self.vgprs = self.vgprs.max(self.initial_vgprs(target));
        self
    }

    pub(super) fn encode(&self, target: Target, entry_offset: i64) -> [u8; Self::BYTES] {
        let (p, mode) = (target.processor, self.float_mode);
        let rdna = target.generation().is_rdna();
        let blocks = |count: u32, granule: u32| count.max(1).div_ceil(granule) - 1;
        let mut dwords = [0; Self::BYTES / 4];
        let mut set = |field: Field, value: u32| dwords[field.dword] |= value << field.low;
        set(Field::LDS_BYTES, self.lds_bytes);
        set(Field::SCRATCH_BYTES, self.scratch_bytes);
        set(Field::KERNARG_BYTES, self.kernarg_bytes);
        set(Field::ENTRY_LOW, entry_offset as u32);
        set(Field::ENTRY_HIGH, (entry_offset >> 32) as u32);
        if p.agprs > 0 {
            set(Field::ACCUMULATION_OFFSET, blocks(self.vgprs, ACCUMULATION_GRANULE));
        }
        let vector_registers = target.vector_registers(self.vgprs, self.agprs);
        set(Field::VECTOR_BLOCKS, blocks(vector_registers, target.vgpr_descriptor_granule()));
        if !rdna {
            set(Field::SCALAR_BLOCKS, blocks(self.total_sgprs(target), SGPR_GRANULE));
        }
        set(Field::ROUNDING_32, mode.rounding_32 as u32);
        set(Field::ROUNDING_16_64, mode.rounding_16_64 as u32);
        set(Field::DENORMALS_32, mode.denormals_32 as u32);
        set(Field::DENORMALS_16_64, mode.denormals_16_64 as u32);
        if p.ieee_mode {
            set(Field::DX10_CLAMP, mode.dx10_clamp.into());
            set(Field::IEEE, mode.ieee.into());
        }
        set(Field::F16_OVERFLOW_CLAMP, mode.f16_overflow_clamp.into());
        set(Field::WGP_MODE, self.wgp_mode(target).into());
        set(Field::MEMORY_ORDERED, rdna.into());
        set(Field::FORWARD_PROGRESS, rdna.into());
        set(Field::USER_SGPRS, self.user_sgprs);
        set(Field::PRELOAD_DWORDS, self.preload_dwords);
        set(Field::PRELOAD_OFFSET, self.preload_offset);
        set(Field::LAST_WORKITEM_ID, self.last_workitem_id);
        set(Field::WAVE32, (target.wave == WaveSize::Wave32).into());
        set(Field::DYNAMIC_STACK, self.dynamic_stack.into());
        for input in Input::all() {
            set(Field::enabling(input), self.inputs.contains(input).into());
        }
        std::array::from_fn(|byte| dwords[byte / 4].to_le_bytes()[byte % 4])
    }

    pub(super) fn decode(bytes: &[u8; Self::BYTES], target: Target) -> (Self, Launch) {
        let p = target.processor;
        let rdna = target.generation().is_rdna();
        let get = |Field { dword, low, width }| {
            u32::from_le_bytes(bytes.as_chunks().0[dword]) >> low & u32::MAX >> (32 - width)
        };
        let flag = |field| get(field) != 0;
        let count = |blocks, granule| (get(blocks) + 1) * granule;
        let wave = if flag(Field::WAVE32) { WaveSize::Wave32 } else { WaveSize::Wave64 };
        let target = if rdna { Target { wave, ..target } } else { target };
        let vector = count(Field::VECTOR_BLOCKS, target.vgpr_descriptor_granule());
        let first_agpr = count(Field::ACCUMULATION_OFFSET, ACCUMULATION_GRANULE);
        let vgprs = vector.min(if p.agprs > 0 { first_agpr } else { p.vgprs });
        let scalar =
            count(Field::SCALAR_BLOCKS, SGPR_GRANULE) - target.extra_sgprs(SpecialSgprs::default());
        let descriptor = Self {
            lds_bytes: get(Field::LDS_BYTES),
            scratch_bytes: get(Field::SCRATCH_BYTES),
            kernarg_bytes: get(Field::KERNARG_BYTES),
            sgprs: if rdna { p.sgprs } else { scalar.min(p.sgprs) },
            special_sgprs: SpecialSgprs::default(),
            vgprs,
            agprs: (vector - vgprs).min(p.agprs),
            inputs: Input::all().filter(|&input| flag(Field::enabling(input))).collect(),
            user_sgprs: get(Field::USER_SGPRS),
            preload_dwords: get(Field::PRELOAD_DWORDS),
            preload_offset: get(Field::PRELOAD_OFFSET),
            last_workitem_id: get(Field::LAST_WORKITEM_ID).min(2),
            float_mode: FloatMode {
                rounding_32: Rounding::ALL[get(Field::ROUNDING_32) as usize],
                rounding_16_64: Rounding::ALL[get(Field::ROUNDING_16_64) as usize],
                denormals_32: Denormals::ALL[get(Field::DENORMALS_32) as usize],
                denormals_16_64: Denormals::ALL[get(Field::DENORMALS_16_64) as usize],
                dx10_clamp: flag(Field::DX10_CLAMP) || !p.ieee_mode,
                ieee: flag(Field::IEEE) && p.ieee_mode,
                f16_overflow_clamp: flag(Field::F16_OVERFLOW_CLAMP),
            },
            dynamic_stack: flag(Field::DYNAMIC_STACK),
            cumode: p.workgroup_processors && !flag(Field::WGP_MODE),
        };
        let launch = Launch {
            entry_offset: i64::from(get(Field::ENTRY_LOW))
                | i64::from(get(Field::ENTRY_HIGH)) << 32,
            wave_size: wave.lanes(),
            wgp_mode: rdna && flag(Field::WGP_MODE),
        };
        (descriptor, launch)
    }
}
