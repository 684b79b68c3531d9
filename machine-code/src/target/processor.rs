//! Every fact that differs between processors, one row each. Other crates read these fields and
//! never match on a processor's name.

use std::ops::RangeInclusive;

use crate::Cost;

/// An architecture generation, which fixes the layout of every encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Generation {
    /// GCN 2.
    Gfx7,
    /// GCN 5 and CDNA.
    Gfx9,
    /// RDNA 3.
    Gfx11,
}

/// A set of opcodes: one column of the instruction table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names are the hardware's")]
pub enum Isa {
    Gfx7,
    Gfx900,
    Gfx942,
    Gfx11,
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
    /// Nothing.
    Automatic,
}

/// The caches between a wave and memory, which decide fences and cache bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CacheModel {
    /// One vector L1 per compute unit, invalidated by `buffer_wbinvl1_vol`.
    VectorL1,
    /// Scopes in `sc0` and `sc1`, with `buffer_wbl2` and `buffer_inv`.
    ScopeBits,
    /// An L0 per compute unit and an L1 per array: `buffer_gl0_inv` and `buffer_gl1_inv`.
    Gl0Gl1,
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

/// Hardware bugs and missing interlocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hazards {
    /// Dependences between units are separated by counted wait states.
    pub wait_states: bool,
    /// So are forwarded results: SGPRs that a VALU wrote, transcendentals, partial writes, dot
    /// products, lane reads and MFMA. Wide stores need one wait state more.
    pub forwarding: bool,
    /// A write of `m0` needs a wait state before `s_movrel*`.
    pub m0_before_movrel: bool,
    /// A pending scalar load can corrupt `vccz`.
    pub vccz_scalar_load: bool,
    /// Writing one half of `vcc` leaves `vccz` stale.
    pub vccz_partial_write: bool,
    /// While a flat access is pending, only a wait for zero proves anything.
    pub flat_out_of_order: bool,
    /// Every counter must be drained before `s_barrier`.
    pub drain_before_barrier: bool,
    /// A transcendental's result is not interlocked against the next few VALU instructions.
    pub transcendental_use: bool,
    /// `v_permlane*` must not be the next VALU instruction after `v_cmpx`.
    pub cmpx_permlane: bool,
    /// The result of a 64-bit multiply-add must overlap none of its sources.
    pub mad64_overlap: bool,
    /// The paired sources of VOPD must differ in parity, not only in bank.
    pub dual_source_parity: bool,
    /// A scratch access with both registers goes wrong if their sum carries out of bit 1.
    pub scratch_carry: bool,
    /// `s_trap 2` can act as a no-op.
    pub trap_ignored: bool,
}

/// What an instruction costs, in issue slots: one clock on gfx11 and four before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timing {
    /// How long it occupies its unit.
    pub issue: u16,
    /// How long until its result can be used.
    pub latency: u16,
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
    /// The layout of its encodings.
    pub generation: Generation,
    /// Its opcodes.
    pub isa: Isa,
    /// Lanes in a wave.
    pub wave_size: u32,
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
    /// Vector registers per lane of a SIMD.
    pub vector_file: u32,
    /// The unit in which vector registers are allocated.
    pub vgpr_granule: u32,
    /// The unit in which a kernel descriptor counts them.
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
    /// Whether every 16-bit operand can name either half, and results keep the other half.
    pub true16: bool,
    /// Whether two VALU operations can issue as one VOPD pair.
    pub dual_issue: bool,
    /// Whether [`Form::Sdwa`](crate::Form::Sdwa) exists.
    pub sdwa: bool,
    /// Whether [`Form::Dpp`](crate::Form::Dpp) exists.
    pub dpp: bool,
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
    /// Whether `global_*` instructions exist; flat ones stand in otherwise.
    pub global_instructions: bool,
    /// Whether loads into, and stores from, one half of a register exist.
    pub d16: bool,
    /// How private memory is addressed.
    pub scratch: ScratchStyle,
    /// How flat accesses come to reach it.
    pub flat_scratch: FlatScratchSetup,
    /// Whether `src_shared_base` and `src_private_base` exist; hidden arguments stand in otherwise.
    pub aperture_registers: bool,
    /// Whether LDS and scratch accesses may have any alignment.
    pub unaligned_lds_and_scratch: bool,
    /// Whether LDS addresses are checked against `m0`.
    pub lds_limit_in_m0: bool,
    /// Whether stores count in `vscnt` instead of `vmcnt`.
    pub store_counter: bool,
    /// The caches.
    pub caches: CacheModel,
    /// Whether every global atomic works on any memory, at agent scope and below.
    pub agent_scope_remote_atomics: bool,

    /// Whether the work-item ids arrive packed in `v0`.
    pub packed_workitem_ids: bool,
    /// The least number of user and system SGPRs that a kernel must ask for.
    pub min_initial_sgprs: u32,
    /// The most wait states that one `s_nop` gives.
    pub max_nop: u32,
    /// Bugs and missing interlocks.
    pub hazards: Hazards,
    /// `(alignment, bytes)` of the padding after the last instruction, for the prefetcher.
    pub end_padding: (u32, u32),
    timings: [Timing; Cost::COUNT],
}

impl Processor {
    /// The most work-items in a workgroup.
    pub const MAX_WORKGROUP_SIZE: u32 = 1024;

    /// Every supported processor.
    pub const ALL: [&'static Self; 9] =
        [&GFX701, &GFX900, &GFX942, &GFX1100, &GFX1101, &GFX1102, &GFX1103, &GFX1150, &GFX1151];

    /// The processor with this name or alias.
    pub fn named(name: &str) -> Option<&'static Self> {
        Self::ALL.into_iter().find(|p| p.name == name || p.alias == Some(name))
    }

    /// What instructions of this class cost.
    pub fn timing(&self, cost: Cost) -> Timing {
        self.timings[cost as usize]
    }
}

/// Timings from `(issue, latency)` of the VALU classes, in the order of [`Cost`], and the
/// latencies of SALU, SMEM, LDS, VMEM and branches.
const fn timings(valu: [(u16, u16); 8], others: [u16; 5]) -> [Timing; Cost::COUNT] {
    let mut all = [Timing { issue: 1, latency: 1 }; Cost::COUNT];
    let mut i = 0;
    while i < valu.len() {
        all[i] = Timing { issue: valu[i].0, latency: valu[i].1 };
        i += 1;
    }
    while i < valu.len() + others.len() {
        all[i].latency = others[i - valu.len()];
        i += 1;
    }
    all
}

/// Before gfx10 a VALU result is ready as soon as the unit is free.
const fn gcn_timings(
    wide: u16,
    multiply: u16,
    double: u16,
    double_trans: u16,
) -> [Timing; Cost::COUNT] {
    let (wide, multiply) = ((wide, wide), (multiply, multiply));
    let (double, double_trans) = ((double, double), (double_trans, double_trans));
    timings(
        [(1, 1), wide, (4, 4), multiply, (4, 4), double, double_trans, (1, 1)],
        [1, 5, 5, 80, 8],
    )
}

const NO_HAZARDS: Hazards = Hazards {
    wait_states: false,
    forwarding: false,
    m0_before_movrel: false,
    vccz_scalar_load: false,
    vccz_partial_write: false,
    flat_out_of_order: false,
    drain_before_barrier: false,
    transcendental_use: false,
    cmpx_permlane: false,
    mad64_overlap: false,
    dual_source_parity: false,
    scratch_carry: false,
    trap_ignored: false,
};

pub(super) const GFX701: Processor = Processor {
    name: "gfx701",
    alias: Some("hawaii"),
    elf_machine: 0x23,
    generation: Generation::Gfx7,
    isa: Isa::Gfx7,
    wave_size: 64,
    xnack: false,
    sramecc: false,
    workgroup_processors: false,
    sgprs: 104,
    sgpr_occupancy: &[(48, 10), (56, 9), (64, 8), (72, 7), (80, 6), (u32::MAX, 5)],
    vgprs: 256,
    agprs: 0,
    vector_file: 256,
    vgpr_granule: 4,
    vgpr_descriptor_granule: 4,
    vgpr_tuple_alignment: 1,
    max_waves: 10,
    lds_bytes: 65536,
    lds_granule: 512,
    constant_bus: 1,
    long_literal: false,
    inline_inverse_two_pi: false,
    alu16: false,
    packed16: false,
    packed_f32: false,
    true16: false,
    dual_issue: false,
    sdwa: false,
    dpp: false,
    delay_alu: false,
    narrow_trig_range: true,
    cmpx_writes_mask: true,
    offsets: Offsets {
        scalar: 0..=i32::MAX,
        flat: 0..=0,
        global: 0..=0,
        scratch: 0..=0,
        buffer: 0..=4095,
        lds: 0..=65535,
    },
    scalar_load_two_offsets: false,
    global_instructions: false,
    d16: false,
    scratch: ScratchStyle::Buffer,
    flat_scratch: FlatScratchSetup::SizeAndOffset,
    aperture_registers: false,
    unaligned_lds_and_scratch: false,
    lds_limit_in_m0: true,
    store_counter: false,
    caches: CacheModel::VectorL1,
    agent_scope_remote_atomics: false,
    packed_workitem_ids: false,
    min_initial_sgprs: 0,
    max_nop: 8,
    hazards: Hazards { vccz_scalar_load: true, m0_before_movrel: false, ..GFX9_HAZARDS },
    end_padding: (4, 0),
    timings: gcn_timings(2, 4, 4, 4),
};

const GFX9_HAZARDS: Hazards = Hazards {
    wait_states: true,
    m0_before_movrel: true,
    vccz_partial_write: true,
    flat_out_of_order: true,
    drain_before_barrier: true,
    ..NO_HAZARDS
};

pub(super) const GFX900: Processor = Processor {
    name: "gfx900",
    alias: None,
    elf_machine: 0x2c,
    generation: Generation::Gfx9,
    isa: Isa::Gfx900,
    xnack: true,
    sgprs: 102,
    sgpr_occupancy: &[(80, 10), (88, 9), (100, 8), (u32::MAX, 7)],
    inline_inverse_two_pi: true,
    alu16: true,
    packed16: true,
    sdwa: true,
    dpp: true,
    narrow_trig_range: false,
    offsets: Offsets {
        scalar: -(1 << 20)..=(1 << 20) - 1,
        flat: 0..=4095,
        global: -4096..=4095,
        scratch: 0..=4095,
        ..GFX701.offsets
    },
    scalar_load_two_offsets: true,
    global_instructions: true,
    d16: true,
    flat_scratch: FlatScratchSetup::Pointer,
    aperture_registers: true,
    unaligned_lds_and_scratch: true,
    lds_limit_in_m0: false,
    max_nop: 16,
    hazards: GFX9_HAZARDS,
    timings: gcn_timings(2, 4, 16, 16),
    ..GFX701
};

pub(super) const GFX942: Processor = Processor {
    name: "gfx942",
    elf_machine: 0x4c,
    isa: Isa::Gfx942,
    sramecc: true,
    agprs: 256,
    vector_file: 512,
    vgpr_granule: 8,
    vgpr_descriptor_granule: 8,
    vgpr_tuple_alignment: 2,
    max_waves: 8,
    packed_f32: true,
    scratch: ScratchStyle::Architected,
    flat_scratch: FlatScratchSetup::Automatic,
    caches: CacheModel::ScopeBits,
    agent_scope_remote_atomics: true,
    packed_workitem_ids: true,
    hazards: Hazards { forwarding: true, drain_before_barrier: false, ..GFX9_HAZARDS },
    end_padding: (64, 1024),
    timings: gcn_timings(1, 1, 1, 4),
    ..GFX900
};

const GFX115_HAZARDS: Hazards =
    Hazards { cmpx_permlane: true, dual_source_parity: true, scratch_carry: true, ..NO_HAZARDS };

pub(super) const GFX1100: Processor = Processor {
    name: "gfx1100",
    elf_machine: 0x41,
    generation: Generation::Gfx11,
    isa: Isa::Gfx11,
    wave_size: 32,
    xnack: false,
    workgroup_processors: true,
    sgprs: 106,
    sgpr_occupancy: &[(u32::MAX, 16)],
    vector_file: 1536,
    vgpr_granule: 24,
    vgpr_descriptor_granule: 8,
    max_waves: 16,
    lds_granule: 1024,
    constant_bus: 2,
    long_literal: true,
    true16: true,
    dual_issue: true,
    sdwa: false,
    delay_alu: true,
    cmpx_writes_mask: false,
    offsets: Offsets { scratch: -4096..=4095, ..GFX900.offsets },
    scratch: ScratchStyle::Architected,
    flat_scratch: FlatScratchSetup::Automatic,
    store_counter: true,
    caches: CacheModel::Gl0Gl1,
    packed_workitem_ids: true,
    min_initial_sgprs: 16,
    hazards: Hazards {
        transcendental_use: true,
        mad64_overlap: true,
        trap_ignored: true,
        ..GFX115_HAZARDS
    },
    end_padding: (128, 384),
    timings: timings(
        [(1, 5), (2, 6), (1, 5), (4, 8), (4, 10), (32, 38), (32, 40), (1, 5)],
        [2, 20, 20, 320, 32],
    ),
    ..GFX900
};

const GFX1101: Processor =
    Processor { name: "gfx1101", elf_machine: 0x46, min_initial_sgprs: 0, ..GFX1100 };

const GFX1102: Processor = Processor {
    name: "gfx1102",
    elf_machine: 0x47,
    vector_file: 1024,
    vgpr_granule: 16,
    ..GFX1100
};

const GFX1103: Processor =
    Processor { name: "gfx1103", elf_machine: 0x44, min_initial_sgprs: 0, ..GFX1102 };

const GFX1150: Processor =
    Processor { name: "gfx1150", elf_machine: 0x43, hazards: GFX115_HAZARDS, ..GFX1103 };

const GFX1151: Processor =
    Processor { name: "gfx1151", elf_machine: 0x4a, hazards: GFX115_HAZARDS, ..GFX1101 };
