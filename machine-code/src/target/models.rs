//! The supported processors, one row each. A row states only what differs from the nearest one.

use super::{
    ByteFloats, CacheModel, Counters, Errata, FlatScratchSetup, Hazards, Isa, Offsets, Padding,
    Processor, Products, ScratchStyle, Timing, WaitStates, WaveSize,
};
use crate::Cost;

impl Processor {
    /// Every supported processor, and then the generic targets.
    #[rustfmt::skip]
    pub const ALL: [&'static Self; 37] = [
        &GFX700, &GFX701, &GFX702, &GFX703, &GFX704, &GFX705,
        &GFX900, &GFX902, &GFX904, &GFX906, &GFX909, &GFX90A, &GFX90C, &GFX942, &GFX950,
        &GFX1030, &GFX1031, &GFX1032, &GFX1033, &GFX1034, &GFX1035, &GFX1036,
        &GFX1100, &GFX1101, &GFX1102, &GFX1103, &GFX1150, &GFX1151, &GFX1152, &GFX1153,
        &GFX1200, &GFX1201,
        &GFX9_GENERIC, &GFX9_4_GENERIC, &GFX10_3_GENERIC, &GFX11_GENERIC, &GFX12_GENERIC,
    ];
}

/// Another processor with all the properties of `model`.
const fn like(model: Processor, name: &'static str, elf_machine: u8) -> Processor {
    Processor { name, alias: None, elf_machine, ..model }
}

/// The generic target whose code runs wherever that of `model` does.
const fn generic(model: Processor, name: &'static str, elf_machine: u8) -> Processor {
    Processor { generic_version: 1, ..like(model, name, elf_machine) }
}

/// Timings from `(issue, latency)` of the VALU classes, in the order of [`Cost`], and the
/// latencies of SALU, SMEM, LDS, VMEM, branches and scalar floats.
const fn timings(valu: [(u16, u16); 8], others: [u16; 6]) -> [Timing; Cost::COUNT] {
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
        [1, 5, 14, 80, 8, 1],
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
    generic_version: 0,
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
    dual_shared_source: false,
    ieee_mode: true,
    byte_floats: None,
    dgemm_negates: false,
    wmma_replicates: false,
    sdwa: false,
    dpp: false,
    dpp_new_broadcast: false,
    dpp_scalar_source: false,
    permute_lanes: 64,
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
    buffer_inline_offset: true,
    global_instructions: false,
    d16: false,
    scratch: ScratchStyle::Buffer,
    scratch_any_registers: false,
    signed_scratch_registers: false,
    flat_scratch: FlatScratchSetup::SizeAndOffset,
    aperture_registers: false,
    unaligned_lds_and_scratch: false,
    lds_limit_in_m0: true,
    fine_grained_atomics: false,
    counters: &Counters::GFX7,
    caches: CacheModel::VectorL1,
    packed_workitem_ids: false,
    ids_in_ttmps: false,
    getpc_zero_extends: false,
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
    lds_bytes_per_slot: 2,
    cache_bytes_per_slot: 1,
    valu_beside_matrix: false,
    timings: gcn_timings(2, 4, 4, 4),
};

const GFX702: Processor =
    Processor { timings: gcn_timings(2, 4, 16, 16), ..like(GFX701, "gfx702", 0x24) };
const GFX700: Processor = Processor { alias: Some("kaveri"), ..like(GFX702, "gfx700", 0x22) };
const GFX703: Processor = Processor { alias: Some("kabini"), ..like(GFX702, "gfx703", 0x25) };
const GFX704: Processor = Processor { alias: Some("bonaire"), ..like(GFX702, "gfx704", 0x26) };
const GFX705: Processor = like(GFX702, "gfx705", 0x3b);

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

const GFX902: Processor = like(GFX900, "gfx902", 0x2d);
const GFX904: Processor = Processor { isa: Isa::Gfx904, ..like(GFX900, "gfx904", 0x2e) };
const GFX909: Processor = like(GFX900, "gfx909", 0x31);
const GFX90C: Processor = like(GFX900, "gfx90c", 0x32);

const GFX9_GENERIC: Processor =
    Processor { isa: Isa::Gfx9, ..generic(GFX900, "gfx9-generic", 0x51) };

pub(super) const GFX906: Processor = Processor {
    isa: Isa::Gfx906,
    sramecc: true,
    timings: gcn_timings(2, 4, 2, 4),
    ..like(GFX900, "gfx906", 0x2f)
};

const CDNA_HAZARDS: Hazards = Hazards { drain_before_barrier: false, ..GCN_HAZARDS };
const CDNA_ERRATA: Errata = Errata { shift_amount_at_end: true, ..GFX900.errata };

pub(super) const GFX90A: Processor = Processor {
    isa: Isa::Gfx90a,
    agprs: 256,
    vector_file: 512,
    vgpr_granule: 8,
    vgpr_descriptor_granule: 8,
    vgpr_tuple_alignment: 2,
    max_waves: 8,
    packed_f32: true,
    valu_beside_matrix: true,
    dpp_new_broadcast: true,
    caches: CacheModel::WriteBackL2,
    packed_workitem_ids: true,
    kernarg_preload: true,
    hazards: Hazards { wait_states: Some(&WaitStates::GFX90A), ..CDNA_HAZARDS },
    errata: Errata { products: Products::Cdna2, atomic_add_flushes: true, ..CDNA_ERRATA },
    end_padding: Padding { alignment: 64, bytes: 1024 },
    timings: gcn_timings(1, 1, 1, 4),
    ..like(GFX906, "gfx90a", 0x3f)
};

pub(super) const GFX942: Processor = Processor {
    isa: Isa::Gfx942,
    byte_floats: Some(ByteFloats::Fnuz),
    dgemm_negates: true,
    scratch: ScratchStyle::Architected,
    scratch_any_registers: true,
    flat_scratch: FlatScratchSetup::Automatic,
    fine_grained_atomics: true,
    caches: CacheModel::ScopeBits,
    hazards: Hazards { wait_states: Some(&WaitStates::GFX942), ..CDNA_HAZARDS },
    errata: Errata { products: Products::Cdna3, ..CDNA_ERRATA },
    ..like(GFX90A, "gfx942", 0x4c)
};

pub(super) const GFX950: Processor = Processor {
    isa: Isa::Gfx950,
    lds_bytes: 160 << 10,
    lds_granule: 1280,
    lds_bytes_per_slot: 4,
    byte_floats: Some(ByteFloats::Ocp),
    hazards: Hazards { wait_states: Some(&WaitStates::GFX950), ..CDNA_HAZARDS },
    errata: Errata { products: Products::Cdna4, packed_fma_high_factor: true, ..CDNA_ERRATA },
    ..like(GFX942, "gfx950", 0x4f)
};

const GFX9_4_GENERIC: Processor = Processor {
    isa: Isa::Gfx94,
    byte_floats: None,
    hazards: GFX950.hazards,
    errata: Errata { products: Products::Plain, ..GFX950.errata },
    ..generic(GFX942, "gfx9-4-generic", 0x5f)
};

/// From LLVM's scheduling models, which differ only in the speed of f64.
const fn rdna_timings(double: u16) -> [Timing; Cost::COUNT] {
    let doubles = [(double, double + 6), (double, double + 8)];
    timings(
        [(1, 5), (2, 6), (1, 5), (4, 8), (4, 10), doubles[0], doubles[1], (1, 5)],
        [2, 20, 44, 320, 32, 4],
    )
}

pub(super) const GFX1030: Processor = Processor {
    isa: Isa::Gfx10,
    default_wave: WaveSize::Wave32,
    xnack: false,
    workgroup_processors: true,
    sgprs: 106,
    sgpr_occupancy: &[(u32::MAX, 16)],
    vector_file: 1024,
    vgpr_granule: 16,
    vgpr_descriptor_granule: 8,
    max_waves: 16,
    lds_granule: 1024,
    constant_bus: 2,
    long_literal: true,
    keeps_other_half: true,
    transcendental_unit: true,
    permute_lanes: 32,
    cmpx_writes_mask: false,
    offsets: Offsets { flat: 0..=2047, global: -2048..=2047, scratch: 0..=2047, ..GFX900.offsets },
    flat_scratch: FlatScratchSetup::HardwareRegister,
    counters: &Counters::GFX10,
    caches: CacheModel::Gl0Gl1 { dlc_bypasses_l1: true },
    hazards: Hazards { atomic_to_denorm_mode: 3, ..Hazards::NONE },
    errata: Errata { store_dlc_hangs: true, ..GFX900.errata },
    end_padding: Padding { alignment: 64, bytes: 192 },
    cache_bytes_per_slot: 2,
    timings: rdna_timings(16),
    ..like(GFX900, "gfx1030", 0x36)
};

const GFX1031: Processor = like(GFX1030, "gfx1031", 0x37);
const GFX1032: Processor = like(GFX1030, "gfx1032", 0x38);
const GFX1033: Processor = like(GFX1030, "gfx1033", 0x39);
const GFX1034: Processor = like(GFX1030, "gfx1034", 0x3e);
const GFX1035: Processor = like(GFX1030, "gfx1035", 0x3d);
const GFX1036: Processor = like(GFX1030, "gfx1036", 0x45);
const GFX10_3_GENERIC: Processor = generic(GFX1030, "gfx10-3-generic", 0x53);

const GFX115_HAZARDS: Hazards = Hazards {
    cmpx_permlane: true,
    wmma_factor: true,
    mask_write: true,
    partial_forwarding: true,
    dual_source_parity: true,
    scratch_carry: true,
    ..Hazards::NONE
};

pub(super) const GFX1100: Processor = Processor {
    isa: Isa::Gfx11,
    vector_file: 1536,
    vgpr_granule: 24,
    true16: true,
    dual_issue: true,
    wmma_replicates: true,
    sdwa: false,
    delay_alu: true,
    offsets: Offsets { scratch: -4096..=4095, ..GFX900.offsets },
    scratch: ScratchStyle::Architected,
    scratch_any_registers: true,
    flat_scratch: FlatScratchSetup::Automatic,
    counters: &Counters::GFX11,
    caches: CacheModel::Gl0Gl1 { dlc_bypasses_l1: false },
    packed_workitem_ids: true,
    min_initial_sgprs: 16,
    hazards: Hazards {
        transcendental_use: true,
        mad64_overlap: true,
        trap_ignored: true,
        ..GFX115_HAZARDS
    },
    errata: Errata {
        products: Products::Rdna3,
        dots_ignore_clamp: true,
        aligned_scalar_scratch: true,
        ..Errata::NONE
    },
    end_padding: Padding { alignment: 128, bytes: 384 },
    timings: rdna_timings(32),
    ..like(GFX1030, "gfx1100", 0x41)
};

const GFX1101: Processor = Processor { min_initial_sgprs: 0, ..like(GFX1100, "gfx1101", 0x46) };

const GFX1102: Processor =
    Processor { vector_file: 1024, vgpr_granule: 16, ..like(GFX1100, "gfx1102", 0x47) };

const GFX1103: Processor = Processor { min_initial_sgprs: 0, ..like(GFX1102, "gfx1103", 0x44) };

const GFX1151: Processor = Processor {
    isa: Isa::Gfx115,
    dpp_scalar_source: true,
    hazards: GFX115_HAZARDS,
    ..like(GFX1101, "gfx1151", 0x4a)
};

const GFX1152: Processor =
    Processor { vector_file: 1024, vgpr_granule: 16, ..like(GFX1151, "gfx1152", 0x55) };

const GFX1153: Processor = like(GFX1152, "gfx1153", 0x58);

const GFX1150: Processor = Processor {
    hazards: Hazards { dual_after_dpp: 26, ..GFX115_HAZARDS },
    ..like(GFX1152, "gfx1150", 0x43)
};

const GFX11_GENERIC: Processor = Processor {
    hazards: Hazards { dual_after_dpp: GFX1150.hazards.dual_after_dpp, ..GFX1102.hazards },
    ..generic(GFX1102, "gfx11-generic", 0x54)
};

pub(super) const GFX1201: Processor = Processor {
    isa: Isa::Gfx12,
    dual_shared_source: true,
    ieee_mode: false,
    byte_floats: Some(ByteFloats::Ocp),
    wmma_replicates: false,
    permute_lanes: 64,
    offsets: Offsets {
        scalar: -(1 << 23)..=(1 << 23) - 1,
        flat: -(1 << 23)..=(1 << 23) - 1,
        global: -(1 << 23)..=(1 << 23) - 1,
        scratch: -(1 << 23)..=(1 << 23) - 1,
        buffer: 0..=(1 << 23) - 1,
        ..GFX1151.offsets
    },
    buffer_inline_offset: false,
    signed_scratch_registers: true,
    fine_grained_atomics: true,
    counters: &Counters::GFX12,
    caches: CacheModel::Scopes,
    ids_in_ttmps: true,
    getpc_zero_extends: true,
    hazards: Hazards {
        cmpx_permlane: true,
        wmma_factor: true,
        scalar_read: true,
        drain_before_system_store: true,
        ..Hazards::NONE
    },
    errata: Errata {
        products: Products::Rdna4,
        omod_in_every_mode: true,
        unsaturated_infinity: true,
        ..GFX1151.errata
    },
    ..like(GFX1151, "gfx1201", 0x4e)
};

const GFX1200: Processor = like(GFX1201, "gfx1200", 0x48);
const GFX12_GENERIC: Processor = generic(GFX1201, "gfx12-generic", 0x59);
