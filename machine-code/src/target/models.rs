//! The supported processors, one row each. A row states only what differs from the nearest one.

use super::{
    CacheModel, Counters, Errata, FlatScratchSetup, Hazards, Isa, Offsets, Padding, Processor,
    ScratchStyle, Timing, WaitStates, WaveSize,
};
use crate::Cost;

impl Processor {
    /// Every supported processor.
    pub const ALL: [&'static Self; 9] =
        [&GFX701, &GFX900, &GFX942, &GFX1100, &GFX1101, &GFX1102, &GFX1103, &GFX1150, &GFX1151];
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

const GCN_HAZARDS: Hazards = Hazards {
    vccz_partial_write: true,
    flat_out_of_order: true,
    drain_before_barrier: true,
    ..Hazards::NONE
};

pub(super) const GFX701: Processor = Processor {
    name: "gfx701",
    alias: Some("hawaii"),
    elf_machine: 0x23,
    isa: Isa::Gfx7,
    default_wave: WaveSize::Wave64,
    xnack: false,
    sramecc: false,
    workgroup_processors: false,
    sgprs: 104,
    // LLVM's assembler takes `vcc` and `flat_scratch` out of the 104.
    sgpr_occupancy: &[(48, 10), (56, 9), (64, 8), (72, 7), (80, 6), (104, 5)],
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
    integer_clamp: false,
    keeps_other_half: false,
    true16: false,
    transcendental_unit: false,
    dual_issue: false,
    sdwa: false,
    dpp: false,
    dpp_new_broadcast: false,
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
    scratch_any_registers: false,
    flat_scratch: FlatScratchSetup::SizeAndOffset,
    aperture_registers: false,
    unaligned_lds_and_scratch: false,
    lds_limit_in_m0: true,
    fine_grained_atomics: false,
    counters: &Counters::GFX7,
    caches: CacheModel::VectorL1,
    packed_workitem_ids: false,
    kernarg_preload: false,
    min_initial_sgprs: 0,
    max_nop: 8,
    hazards: Hazards {
        wait_states: Some(&WaitStates::GFX7),
        vccz_scalar_load: true,
        gws_needs_replay: true,
        ..GCN_HAZARDS
    },
    errata: Errata {
        min_max_keep_denormals: true,
        buffer_scalar_offset: true,
        narrow_flat_scratch: true,
        ..Errata::NONE
    },
    end_padding: Padding { alignment: 4, bytes: 0 },
    clocks_per_slot: 4,
    timings: gcn_timings(2, 4, 4, 4),
};

pub(super) const GFX900: Processor = Processor {
    name: "gfx900",
    alias: None,
    elf_machine: 0x2c,
    isa: Isa::Gfx900,
    xnack: true,
    sgprs: 102,
    sgpr_occupancy: &[(80, 10), (88, 9), (100, 8), (u32::MAX, 7)],
    inline_inverse_two_pi: true,
    alu16: true,
    packed16: true,
    integer_clamp: true,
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
    counters: &Counters::GFX9,
    max_nop: 16,
    hazards: Hazards { wait_states: Some(&WaitStates::GFX900), ..GCN_HAZARDS },
    errata: Errata { dpp_reversed_shifts: true, ..Errata::NONE },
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
    dpp_new_broadcast: true,
    scratch: ScratchStyle::Architected,
    scratch_any_registers: true,
    flat_scratch: FlatScratchSetup::Automatic,
    fine_grained_atomics: true,
    caches: CacheModel::ScopeBits,
    packed_workitem_ids: true,
    kernarg_preload: true,
    hazards: Hazards {
        wait_states: Some(&WaitStates::GFX942),
        drain_before_barrier: false,
        ..GCN_HAZARDS
    },
    errata: Errata { shift_amount_at_end: true, ..GFX900.errata },
    end_padding: Padding { alignment: 64, bytes: 1024 },
    timings: gcn_timings(1, 1, 1, 4),
    ..GFX900
};

const GFX115_HAZARDS: Hazards = Hazards {
    cmpx_permlane: true,
    wmma_factor: true,
    dual_source_parity: true,
    scratch_carry: true,
    ..Hazards::NONE
};

pub(super) const GFX1100: Processor = Processor {
    name: "gfx1100",
    elf_machine: 0x41,
    isa: Isa::Gfx11,
    default_wave: WaveSize::Wave32,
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
    keeps_other_half: true,
    true16: true,
    transcendental_unit: true,
    dual_issue: true,
    sdwa: false,
    delay_alu: true,
    cmpx_writes_mask: false,
    offsets: Offsets { scratch: -4096..=4095, ..GFX900.offsets },
    scratch: ScratchStyle::Architected,
    scratch_any_registers: true,
    flat_scratch: FlatScratchSetup::Automatic,
    counters: &Counters::GFX11,
    caches: CacheModel::Gl0Gl1,
    packed_workitem_ids: true,
    min_initial_sgprs: 16,
    hazards: Hazards {
        transcendental_use: true,
        mad64_overlap: true,
        trap_ignored: true,
        ..GFX115_HAZARDS
    },
    errata: Errata {
        truncating_dots: true,
        dots_ignore_clamp: true,
        aligned_scalar_scratch: true,
        ..Errata::NONE
    },
    end_padding: Padding { alignment: 128, bytes: 384 },
    clocks_per_slot: 1,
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

const GFX1150: Processor = Processor {
    name: "gfx1150",
    elf_machine: 0x43,
    hazards: Hazards { dual_after_dpp: 26, ..GFX115_HAZARDS },
    ..GFX1103
};

const GFX1151: Processor =
    Processor { name: "gfx1151", elf_machine: 0x4a, hazards: GFX115_HAZARDS, ..GFX1101 };
