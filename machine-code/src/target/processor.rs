//! What is known about a processor. Other crates read these fields, and never match on its name.

use std::ops::RangeInclusive;

use super::{Counters, Errata, Hazards, Isa};
use crate::Cost;

/// How many lanes a wave has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names are the hardware's")]
pub enum WaveSize {
    Wave32 = 32,
    Wave64 = 64,
}

impl WaveSize {
    /// The number of lanes.
    #[inline]
    pub const fn lanes(self) -> u32 {
        self as u32
    }
}

/// How private memory is addressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScratchStyle {
    /// Buffer instructions on a descriptor, a dword at a time. Scalar offsets and the stack
    /// pointer count bytes per wave.
    Buffer,
    /// `scratch_*` instructions, which need no set-up. Every offset counts bytes per lane.
    Architected,
}

/// What a kernel must do before a flat access can reach private memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlatScratchSetup {
    /// `flat_scratch_lo = init.hi`, `flat_scratch_hi = (init.lo + wave offset) >> 8`.
    SizeAndOffset,
    /// `flat_scratch = init + wave offset`.
    Pointer,
    /// The same sum, written with `s_setreg`.
    HardwareRegister,
    /// Nothing.
    Automatic,
}

/// The caches between a wave and memory, which decide fences and cache bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CacheModel {
    /// One vector L1 per compute unit, invalidated by `buffer_wbinvl1_vol`.
    VectorL1,
    /// The same, and an L2 that `buffer_wbl2` writes back and `buffer_invl2` invalidates.
    WriteBackL2,
    /// Scopes in `sc0` and `sc1`, with `buffer_wbl2` and `buffer_inv`.
    ScopeBits,
    /// An L0 per compute unit and an L1 per array: `buffer_gl0_inv` and `buffer_gl1_inv`.
    Gl0Gl1 {
        /// Whether a load bypasses the L1 by `dlc`. Otherwise `glc` does for both caches.
        dlc_bypasses_l1: bool,
    },
    /// A scope and a temporal hint on each access, with `global_wb` and `global_inv`.
    Scopes,
}

/// The formats that the names fp8 and bf8 stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteFloats {
    /// With one NaN in place of -0, and no infinity.
    Fnuz,
    /// Those of the Open Compute Project.
    Ocp,
}

/// Byte offsets that fit in each kind of memory instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Offsets {
    /// Scalar loads. On gfx7 an offset is a multiple of 4, and costs a literal from 1024 on.
    pub scalar: RangeInclusive<i32>,
    /// Flat accesses.
    pub flat: RangeInclusive<i32>,
    /// Global accesses.
    pub global: RangeInclusive<i32>,
    /// Scratch accesses.
    pub scratch: RangeInclusive<i32>,
    /// Buffer accesses.
    pub buffer: RangeInclusive<i32>,
    /// LDS accesses with one address.
    pub lds: RangeInclusive<i32>,
}

/// What an instruction costs, in issue slots: four clock cycles each, or one on RDNA.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timing {
    /// How long it occupies its unit.
    pub issue: u16,
    /// How long until its result can be used.
    pub latency: u16,
}

/// Filler after the end of the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Padding {
    /// The multiple of bytes that is filled up first.
    pub alignment: u32,
    /// The bytes that follow.
    pub bytes: u32,
}

/// One GPU model.
#[derive(Debug, PartialEq, Eq)]
pub struct Processor {
    /// The name in target ids, such as `gfx701`.
    pub name: &'static str,
    /// Another accepted name.
    pub alias: Option<&'static str>,
    /// The processor's number in `e_flags`.
    pub elf_machine: u8,
    /// For a generic target, whose code runs on a family of processors, its version; otherwise 0.
    pub generic_version: u8,
    /// Its instruction set.
    pub isa: Isa,
    /// The wave size that a [`Target`](super::Target) starts with.
    pub default_wave: WaveSize,
    /// Whether page faults can be replayed.
    pub xnack: bool,
    /// Whether registers can be ECC-protected.
    pub sramecc: bool,
    /// Whether a workgroup spreads over two compute units unless CU mode is chosen.
    pub workgroup_processors: bool,

    /// Addressable scalar registers, without `vcc` and the like.
    pub sgprs: u32,
    /// `(registers with extras, waves)`: how many waves fit with up to that many scalar registers.
    pub sgpr_occupancy: &'static [(u32, u32)],
    /// Addressable vector registers.
    pub vgprs: u32,
    /// Addressable accumulation registers, which share the vector file.
    pub agprs: u32,
    /// Vector registers per lane of a SIMD, in the default wave size.
    pub vector_file: u32,
    /// The unit in which vector registers are allocated, in the default wave size.
    pub vgpr_granule: u32,
    /// The unit in which a kernel descriptor counts them, in the default wave size.
    pub vgpr_descriptor_granule: u32,
    /// What the first register of a vector tuple is a multiple of.
    pub vgpr_tuple_alignment: u32,
    /// The most waves on a SIMD.
    pub max_waves: u32,
    /// The most LDS bytes of one workgroup, which is also what a compute unit has.
    pub lds_bytes: u32,
    /// The unit in which LDS is allocated.
    pub lds_granule: u32,

    /// How many distinct scalar registers and literals a VALU instruction may read.
    pub constant_bus: u32,
    /// Whether VOP3 and VOP3P take a literal.
    pub long_literal: bool,
    /// Whether 1/(2 pi) is an inline constant.
    pub inline_inverse_two_pi: bool,
    /// Whether the VALU has 16-bit arithmetic.
    pub alu16: bool,
    /// Whether it has packed 16-bit arithmetic.
    pub packed16: bool,
    /// Whether it has packed f32 arithmetic.
    pub packed_f32: bool,
    /// Whether `clamp` saturates integer results.
    pub integer_clamp: bool,
    /// Whether every 16-bit VALU result keeps the other half of its register.
    pub keeps_other_half: bool,
    /// Whether every 16-bit operand can name either half.
    pub true16: bool,
    /// Whether transcendentals run beside other VALU instructions, on a unit of their own.
    pub transcendental_unit: bool,
    /// Whether two VALU operations can issue as one VOPD pair, in waves of 32.
    pub dual_issue: bool,
    /// Whether the halves of a pair may read one VGPR in the same position.
    pub dual_shared_source: bool,
    /// Whether the float mode has the `ieee` and `dx10_clamp` bits. Without them, `v_min` and
    /// `v_max` drop any NaN, and `clamp` makes it 0.
    pub ieee_mode: bool,
    /// What fp8 and bf8 are, if it has them.
    pub byte_floats: Option<ByteFloats>,
    /// Whether an f64 MFMA negates its sources by `blgp`.
    pub dgemm_negates: bool,
    /// Whether every 16 lanes hold the whole factors of a WMMA.
    pub wmma_replicates: bool,
    /// Whether [`Form::Sdwa`](crate::Form::Sdwa) exists.
    pub sdwa: bool,
    /// Whether [`Form::Dpp`](crate::Form::Dpp) exists.
    pub dpp: bool,
    /// Whether DPP has `row_newbcast`.
    pub dpp_new_broadcast: bool,
    /// Whether VOP3 with DPP may have a scalar as its second source.
    pub dpp_scalar_source: bool,
    /// How many lanes `ds_permute` and `ds_bpermute` reach.
    pub permute_lanes: u32,
    /// Whether `s_delay_alu` exists.
    pub delay_alu: bool,
    /// Whether `v_sin_f32` and `v_cos_f32` need `v_fract_f32` first.
    pub narrow_trig_range: bool,
    /// Whether `v_cmpx` writes a scalar register as well as EXEC.
    pub cmpx_writes_mask: bool,

    /// Immediate offsets.
    pub offsets: Offsets,
    /// Whether a scalar load adds both a register and an immediate.
    pub scalar_load_two_offsets: bool,
    /// Whether the scalar offset of a buffer access may be an inline constant.
    pub buffer_inline_offset: bool,
    /// Whether `global_*` instructions exist; flat ones stand in otherwise.
    pub global_instructions: bool,
    /// Whether loads into, and stores from, one half of a register exist.
    pub d16: bool,
    /// How private memory is addressed.
    pub scratch: ScratchStyle,
    /// Whether `scratch_*` instructions may have both address registers or neither, not just one.
    pub scratch_any_registers: bool,
    /// Whether those registers may be negative.
    pub signed_scratch_registers: bool,
    /// How flat accesses come to reach it.
    pub flat_scratch: FlatScratchSetup,
    /// Whether `src_shared_base` and `src_private_base` exist; hidden arguments stand in otherwise.
    pub aperture_registers: bool,
    /// Whether LDS and scratch accesses may have any alignment.
    pub unaligned_lds_and_scratch: bool,
    /// Whether LDS addresses are checked against `m0`.
    pub lds_limit_in_m0: bool,
    /// Whether every atomic works on fine-grained memory, unless that is on another device.
    pub fine_grained_atomics: bool,
    /// What counts the memory operations in flight.
    pub counters: &'static Counters,
    /// The caches.
    pub caches: CacheModel,

    /// Whether the work-item ids arrive packed in `v0`.
    pub packed_workitem_ids: bool,
    /// Whether the workgroup's ids arrive in `ttmp9` and `ttmp7`, where callees find them too, and
    /// the wave's in `ttmp8`.
    pub ids_in_ttmps: bool,
    /// Whether `s_getpc_b64` leaves the sign extension of its 48 bits to the program.
    pub getpc_zero_extends: bool,
    /// Whether kernel arguments can arrive in user SGPRs.
    pub kernarg_preload: bool,
    /// The least number of user and system SGPRs that a kernel must ask for, in waves of 32.
    pub min_initial_sgprs: u32,
    /// The most wait states that one `s_nop` gives.
    pub max_nop: u32,
    /// Bugs and missing interlocks.
    pub hazards: Hazards,
    /// Departures from the manuals.
    pub errata: Errata,
    /// What the prefetcher may read after the last instruction.
    pub end_padding: Padding,
    /// The bytes a lane that one SIMD moves through LDS in an issue slot, while all are busy.
    pub lds_bytes_per_slot: u16,
    /// The same through the vector caches.
    pub cache_bytes_per_slot: u16,
    /// Whether vector instructions, but for packed f32, run while a matrix instruction does.
    pub valu_beside_matrix: bool,
    pub(super) timings: [Timing; Cost::COUNT],
}

impl Processor {
    /// The most work-items in a workgroup.
    pub const MAX_WORKGROUP_SIZE: u32 = 1024;

    /// The processor with this name or alias.
    pub fn named(name: &str) -> Option<&'static Self> {
        Self::ALL.into_iter().find(|p| p.name == name || p.alias == Some(name))
    }

    /// The processor whose instructions LLVM has in mind by this name, which may be one that
    /// nothing is compiled for.
    pub fn meant_by(name: &str) -> Option<&'static Self> {
        Self::named(match name {
            "gfx7-generic" => "gfx700",
            "mullins" => "gfx703",
            "gfx940" | "gfx941" => "gfx942",
            _ => name,
        })
    }

    /// Whether a module that a front end made for `other` means the same here, if it compiles.
    pub fn serves(&self, other: &Self) -> bool {
        let formats_agree = self.byte_floats.zip(other.byte_floats).is_none_or(|(a, b)| a == b);
        self.isa.family() == other.isa.family() && formats_agree
    }

    /// The version of its code objects: generic targets came with 6.
    pub fn code_object_version(&self) -> u8 {
        if self.generic_version == 0 { 5 } else { 6 }
    }

    /// What instructions of this class cost.
    pub fn timing(&self, cost: Cost) -> Timing {
        self.timings[cost as usize]
    }
}
