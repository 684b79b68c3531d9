//! What a target's hardware can do, as far as legalization must know.

/// What a target's hardware can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capabilities {
    /// Lanes in a wave.
    pub wave_size: u32,
    /// Arithmetic on `f16` and `i16`.
    pub alu16: bool,
    /// Arithmetic on `f16x2` and `i16x2`.
    pub packed16: bool,
    /// Arithmetic on `f32x2`.
    pub packed_f32: bool,
    /// Integer addition and subtraction that saturate.
    pub clamped_add: bool,
    /// `gpu_perm`.
    pub perm: bool,
    /// Each half of a vector register is a register of its own.
    pub half_registers: bool,
    /// `f64` arithmetic takes about as long as `f32` arithmetic.
    pub fast_f64: bool,
    /// An access of LDS or private memory, and so a flat one, must be aligned to its size or to 4.
    pub aligned_local_access: bool,
    /// A flat access of over 32 bits can reach private memory.
    pub wide_flat_private: bool,
    /// `gpu_sin_turns` and `gpu_cos_turns` need an operand that is already reduced.
    pub trig_needs_fract: bool,
    /// Minimum and maximum flush denormals where the mode says so.
    pub min_max_flush: bool,
    /// The float atomics in LDS.
    pub lds_atomics: FloatAtomics,
    /// The float atomics in global and flat memory.
    pub global_atomics: FloatAtomics,
    /// Every atomic works on fine-grained memory, unless it is on another device.
    pub fine_grained_atomics: bool,
}

/// The float read-modify-writes that a kind of memory has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FloatAtomics {
    /// Addition of `f32`.
    pub add_f32: bool,
    /// Addition of `f64`.
    pub add_f64: bool,
    /// Addition of pairs of `f16` or of bf16.
    pub add_pairs: bool,
    /// Minimum and maximum of `f32`.
    pub min_max_f32: bool,
    /// Minimum and maximum of `f64`.
    pub min_max_f64: bool,
}

impl FloatAtomics {
    pub(crate) const NONE: Self = Self {
        add_f32: false,
        add_f64: false,
        add_pairs: false,
        min_max_f32: false,
        min_max_f64: false,
    };
    const MIN_MAX: Self = Self { min_max_f32: true, min_max_f64: true, ..Self::NONE };
    const ALL: Self = Self { add_f32: true, add_f64: true, add_pairs: true, ..Self::MIN_MAX };
}

impl Capabilities {
    /// hawaii (gfx701).
    pub const HAWAII: Self = Self {
        wave_size: 64,
        alu16: false,
        packed16: false,
        packed_f32: false,
        clamped_add: false,
        perm: false,
        half_registers: false,
        fast_f64: true,
        aligned_local_access: true,
        wide_flat_private: false,
        trig_needs_fract: true,
        min_max_flush: false,
        lds_atomics: FloatAtomics::MIN_MAX,
        global_atomics: FloatAtomics::MIN_MAX,
        fine_grained_atomics: false,
    };

    /// gfx900.
    pub const GFX900: Self = Self {
        alu16: true,
        packed16: true,
        clamped_add: true,
        perm: true,
        fast_f64: false,
        aligned_local_access: false,
        wide_flat_private: true,
        trig_needs_fract: false,
        min_max_flush: true,
        lds_atomics: FloatAtomics { add_f32: true, ..FloatAtomics::MIN_MAX },
        global_atomics: FloatAtomics::NONE,
        ..Self::HAWAII
    };

    /// gfx942.
    pub const GFX942: Self = Self {
        packed_f32: true,
        fast_f64: true,
        lds_atomics: FloatAtomics::ALL,
        global_atomics: FloatAtomics { min_max_f32: false, ..FloatAtomics::ALL },
        fine_grained_atomics: true,
        ..Self::GFX900
    };

    /// gfx1100, in wave32.
    pub const GFX1100: Self = Self {
        wave_size: 32,
        half_registers: true,
        global_atomics: FloatAtomics { add_f32: true, min_max_f32: true, ..FloatAtomics::NONE },
        ..Self::GFX900
    };
}
