//! The 64-byte kernel descriptor, and the scalar registers that it has filled at entry.

use crate::{Generation, ScratchStyle, SpecialSgprs, Target};

/// Something that can arrive in scalar registers when a kernel starts, in register order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names are the ABI's")]
pub enum Input {
    PrivateSegmentBuffer,
    DispatchPtr,
    QueuePtr,
    KernargSegmentPtr,
    DispatchId,
    FlatScratchInit,
    PrivateSegmentSize,
    WorkgroupIdX,
    WorkgroupIdY,
    WorkgroupIdZ,
    WorkgroupInfo,
    /// Turns scratch on. With [`ScratchStyle::Buffer`] the wave's offset arrives in a register.
    Scratch,
}

impl Input {
    /// Those that the command processor fills, from `s0` on.
    pub const USER: [Self; 7] = [
        Self::PrivateSegmentBuffer,
        Self::DispatchPtr,
        Self::QueuePtr,
        Self::KernargSegmentPtr,
        Self::DispatchId,
        Self::FlatScratchInit,
        Self::PrivateSegmentSize,
    ];
    /// Those that follow the user SGPRs.
    pub const SYSTEM: [Self; 5] = [
        Self::WorkgroupIdX,
        Self::WorkgroupIdY,
        Self::WorkgroupIdZ,
        Self::WorkgroupInfo,
        Self::Scratch,
    ];

    /// The registers that it takes.
    pub fn dwords(self, target: Target) -> u32 {
        match self {
            Self::PrivateSegmentBuffer => 4,
            Self::DispatchPtr
            | Self::QueuePtr
            | Self::KernargSegmentPtr
            | Self::DispatchId
            | Self::FlatScratchInit => 2,
            Self::Scratch if target.processor.scratch == ScratchStyle::Architected => 0,
            _ => 1,
        }
    }
}

/// A set of [`Input`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Inputs(u16);

impl Inputs {
    /// Adds one.
    pub fn insert(&mut self, input: Input) {
        self.0 |= 1 << input as u16;
    }

    /// Whether it has this one.
    pub fn contains(self, input: Input) -> bool {
        self.0 >> input as u16 & 1 != 0
    }

    /// The least [`Descriptor::user_sgprs`] that holds these inputs and avoids the target's bug
    /// with too few initial registers.
    pub fn user_sgprs(self, target: Target) -> u32 {
        let padded =
            target.processor.min_initial_sgprs.saturating_sub(self.dwords(&Input::SYSTEM, target));
        self.dwords(&Input::USER, target).max(padded)
    }

    fn dwords(self, among: &[Input], target: Target) -> u32 {
        among.iter().filter(|&&input| self.contains(input)).map(|input| input.dwords(target)).sum()
    }
}

impl FromIterator<Input> for Inputs {
    fn from_iter<I: IntoIterator<Item = Input>>(inputs: I) -> Self {
        let mut set = Self::default();
        inputs.into_iter().for_each(|input| set.insert(input));
        set
    }
}

/// A rounding direction. The values are those of the MODE register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the directions explain themselves")]
pub enum Rounding {
    NearestEven,
    Up,
    Down,
    TowardZero,
}

/// Which denormals become zero. The values are those of the MODE register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Denormals {
    /// Inputs and results.
    Flush,
    /// Results only.
    FlushResults,
    /// Inputs only.
    FlushInputs,
    /// None.
    Keep,
}

/// The floating-point mode that a kernel starts in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatMode {
    /// Rounding of f32.
    pub rounding_32: Rounding,
    /// Rounding of f16 and f64.
    pub rounding_16_64: Rounding,
    /// Denormals of f32.
    pub denormals_32: Denormals,
    /// Denormals of f16 and f64.
    pub denormals_16_64: Denormals,
    /// Whether `clamp` turns a NaN into 0.
    pub dx10_clamp: bool,
    /// Whether signalling NaNs are treated as IEEE 754-2008 says.
    pub ieee: bool,
    /// Whether f16 overflow gives the largest finite value (from gfx9 on).
    pub f16_overflow_clamp: bool,
}

impl Default for FloatMode {
    fn default() -> Self {
        Self {
            rounding_32: Rounding::NearestEven,
            rounding_16_64: Rounding::NearestEven,
            denormals_32: Denormals::Keep,
            denormals_16_64: Denormals::Keep,
            dx10_clamp: true,
            ieee: true,
            f16_overflow_clamp: false,
        }
    }
}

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
    /// Where the system inputs start: at least [`Inputs::user_sgprs`].
    pub user_sgprs: u32,
    /// The last work-item id that arrives: 0 for x, 1 for y, 2 for z.
    pub last_workitem_id: u32,
    /// The floating-point mode.
    pub float_mode: FloatMode,
    /// Whether the stack can grow beyond `scratch_bytes`.
    pub dynamic_stack: bool,
}

/// The fields of a descriptor that the target decides, or that only other compilers set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Launch {
    /// The entry's address minus the descriptor's.
    pub entry_offset: i64,
    /// Lanes in a wave.
    pub wave_size: u32,
    /// Whether a workgroup may spread over two compute units.
    pub wgp_mode: bool,
    /// Argument dwords that follow the user inputs in registers (gfx942).
    pub preload_dwords: u32,
    /// The first of them, in dwords from the start of the segment.
    pub preload_offset: u32,
}

const ROUNDINGS: [Rounding; 4] =
    [Rounding::NearestEven, Rounding::Up, Rounding::Down, Rounding::TowardZero];
const DENORMALS: [Denormals; 4] =
    [Denormals::Flush, Denormals::FlushResults, Denormals::FlushInputs, Denormals::Keep];
/// The bit of `rsrc2` for each of [`Input::SYSTEM`].
const SYSTEM_BITS: [u32; 5] = [7, 8, 9, 10, 0];
const SGPR_GRANULE: u32 = 8;
/// Ordered memory returns and forward progress, in `rsrc1`.
const GFX11_DEFAULTS: u32 = 3 << 30;

impl Descriptor {
    /// The size, and alignment, of a descriptor.
    pub const BYTES: usize = 64;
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

    /// Where the AGPRs start in the vector file.
    pub(super) fn accumulation_offset(&self) -> u32 {
        self.vgprs.max(1).next_multiple_of(4)
    }

    /// What is wrong with the fields, if anything.
    pub(super) fn fault(&self, target: Target) -> Option<&'static str> {
        let p = target.processor;
        let set_up_by_hand = [Input::PrivateSegmentBuffer, Input::FlatScratchInit];
        let faults = [
            (
                self.sgprs > p.sgprs || self.vgprs > p.vgprs || self.agprs > p.agprs,
                "more registers than there are",
            ),
            (self.lds_bytes > p.lds_bytes, "more LDS than a workgroup can have"),
            (self.last_workitem_id > 2, "a fourth work-item id"),
            (
                !(self.inputs.user_sgprs(target)..=16).contains(&self.user_sgprs),
                "a user SGPR count that does not fit its inputs",
            ),
            (self.float_mode.f16_overflow_clamp && !p.alu16, "an f16 mode that the target lacks"),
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
        let gfx11 = p.generation == Generation::Gfx11;
        let blocks = |count: u32, granule: u32| count.max(1).div_ceil(granule) - 1;
        let mut words = [0; 16];
        words[..3].copy_from_slice(&[self.lds_bytes, self.scratch_bytes, self.kernarg_bytes]);
        words[4..6].copy_from_slice(&[entry_offset as u32, (entry_offset >> 32) as u32]);
        words[11] = if p.agprs > 0 { blocks(self.accumulation_offset(), 4) } else { 0 };
        words[12] =
            blocks(target.vector_registers(self.vgprs, self.agprs), p.vgpr_descriptor_granule)
                | if gfx11 {
                    GFX11_DEFAULTS
                } else {
                    blocks(self.total_sgprs(target), SGPR_GRANULE) << 6
                }
                | (mode.rounding_32 as u32) << 12
                | (mode.rounding_16_64 as u32) << 14
                | (mode.denormals_32 as u32) << 16
                | (mode.denormals_16_64 as u32) << 18
                | u32::from(mode.dx10_clamp) << 21
                | u32::from(mode.ieee) << 23
                | u32::from(mode.f16_overflow_clamp) << 26
                | u32::from(target.wgp_mode()) << 29;
        words[13] = self.user_sgprs << 1 | self.last_workitem_id << 11;
        for (input, bit) in Input::SYSTEM.into_iter().zip(SYSTEM_BITS) {
            words[13] |= u32::from(self.inputs.contains(input)) << bit;
        }
        words[14] = u32::from(self.inputs.0 & 0x7f)
            | u32::from(p.wave_size == 32) << 10
            | u32::from(self.dynamic_stack) << 11;
        std::array::from_fn(|byte| words[byte / 4].to_le_bytes()[byte % 4])
    }

    pub(super) fn decode(bytes: &[u8; Self::BYTES], target: Target) -> (Self, Launch) {
        let p = target.processor;
        let gfx11 = p.generation == Generation::Gfx11;
        let field = |word: usize, low: u32, width: u32| {
            u32::from_le_bytes(bytes.as_chunks().0[word]) >> low & u32::MAX >> (32 - width)
        };
        let flag = |word, bit| field(word, bit, 1) != 0;
        let vector = (field(12, 0, 6) + 1) * p.vgpr_descriptor_granule;
        let vgprs =
            if p.agprs > 0 { vector.min((field(11, 0, 6) + 1) * 4) } else { vector.min(p.vgprs) };
        let scalar =
            (field(12, 6, 4) + 1) * SGPR_GRANULE - target.extra_sgprs(SpecialSgprs::default());
        let mut inputs = Inputs(field(14, 0, 7) as u16);
        Input::SYSTEM
            .into_iter()
            .zip(SYSTEM_BITS)
            .filter(|&(_, bit)| flag(13, bit))
            .for_each(|(i, _)| inputs.insert(i));
        let descriptor = Self {
            lds_bytes: field(0, 0, 32),
            scratch_bytes: field(1, 0, 32),
            kernarg_bytes: field(2, 0, 32),
            sgprs: if gfx11 { p.sgprs } else { scalar.min(p.sgprs) },
            special_sgprs: SpecialSgprs::default(),
            vgprs,
            agprs: (vector - vgprs).min(p.agprs),
            inputs,
            user_sgprs: field(13, 1, 5),
            last_workitem_id: field(13, 11, 2).min(2),
            float_mode: FloatMode {
                rounding_32: ROUNDINGS[field(12, 12, 2) as usize],
                rounding_16_64: ROUNDINGS[field(12, 14, 2) as usize],
                denormals_32: DENORMALS[field(12, 16, 2) as usize],
                denormals_16_64: DENORMALS[field(12, 18, 2) as usize],
                dx10_clamp: flag(12, 21),
                ieee: flag(12, 23),
                f16_overflow_clamp: flag(12, 26),
            },
            dynamic_stack: flag(14, 11),
        };
        let launch = Launch {
            entry_offset: i64::from(field(4, 0, 32)) | i64::from(field(5, 0, 32)) << 32,
            wave_size: if flag(14, 10) { 32 } else { 64 },
            wgp_mode: gfx11 && flag(12, 29),
            preload_dwords: field(14, 16, 7),
            preload_offset: field(14, 23, 9),
        };
        (descriptor, launch)
    }
}
