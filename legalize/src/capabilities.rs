//! What a target's hardware can do, as far as legalization must know.

use halfwave_machine_code::{AtomicOp, Cost, Opcode, Space, Target};

/// `f64` arithmetic counts as fast if it issues at least once in so many slots.
const FAST_F64_SLOTS: u16 = 4;

/// What a target's hardware can do. [`Capabilities::of`] derives it from a GPU's description.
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
    /// `gpu_update_dpp`.
    pub dpp: bool,
    /// Its exchanges by a mask, and `gpu_permlanex16`.
    pub row_permutes: bool,
    /// `gpu_extract_word` and `gpu_insert_word`, of up to 32 words.
    pub indexed_registers: bool,
    /// `gpu_ds_bpermute` and `gpu_ds_permute`.
    pub bpermute: bool,
    /// They reach the whole wave, and so serve as `gpu_bpermute` and `gpu_permute`.
    pub wave_wide_permute: bool,
    /// `gpu_round_to_bf16`.
    pub round_to_bf16: bool,
    /// `gpu_minimumnum` and `gpu_maximumnum`.
    pub number_extrema: bool,
    /// `fmin` and `fmax` of `f32`.
    pub nan_extrema_f32: bool,
    /// `fmin` and `fmax` of every float.
    pub nan_extrema: bool,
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
    /// The float atomics in global memory.
    pub global_atomics: FloatAtomics,
    /// The float atomics at flat addresses.
    pub flat_atomics: FloatAtomics,
    /// Outside LDS, an atomic addition of `f32` flushes denormals.
    pub atomic_add_flushes: bool,
    /// The float atomics in buffers.
    pub buffer_atomics: FloatAtomics,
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
    /// Addition of pairs of `f16`.
    pub add_f16_pairs: bool,
    /// Addition of pairs of bf16.
    pub add_bf16_pairs: bool,
    /// Minimum and maximum of `f32`.
    pub min_max_f32: bool,
    /// Minimum and maximum of `f64`.
    pub min_max_f64: bool,
}

impl FloatAtomics {
    pub(crate) const NONE: Self = Self {
        add_f32: false,
        add_f64: false,
        add_f16_pairs: false,
        add_bf16_pairs: false,
        min_max_f32: false,
        min_max_f64: false,
    };

    fn of(target: Target, space: Space) -> Self {
        let has = |op, bytes| {
            Opcode::atomic(space, op, bytes, true).is_some_and(|opcode| target.has(opcode))
        };
        Self {
            add_f32: has(AtomicOp::FAdd, 4),
            add_f64: has(AtomicOp::FAdd, 8),
            add_f16_pairs: has(AtomicOp::PackedAddF16, 4),
            add_bf16_pairs: has(AtomicOp::PackedAddBf16, 4),
            min_max_f32: has(AtomicOp::FMin, 4) && has(AtomicOp::FMax, 4),
            min_max_f64: has(AtomicOp::FMin, 8) && has(AtomicOp::FMax, 8),
        }
    }
}

impl Capabilities {
    /// Those of a target.
    pub fn of(target: Target) -> Self {
        let processor = target.processor;
        let global = if processor.global_instructions { Space::Global } else { Space::Flat };
        Self {
            wave_size: target.wave_size(),
            alu16: processor.alu16,
            packed16: processor.packed16,
            packed_f32: processor.packed_f32,
            clamped_add: processor.integer_clamp,
            perm: target.has(Opcode::VPermB32),
            dpp: processor.dpp,
            row_permutes: target.has(Opcode::VPermlanex16B32),
            // The index goes in `m0`.
            indexed_registers: !Opcode::DsReadB32.reads_m0(target),
            bpermute: target.has(Opcode::DsBpermuteB32),
            wave_wide_permute: target.has(Opcode::DsBpermuteB32)
                && processor.permute_lanes >= target.wave_size(),
            round_to_bf16: target.has(Opcode::VCvtPkBf16F32),
            number_extrema: !processor.ieee_mode,
            nan_extrema_f32: target.has(Opcode::VMinimum3F32),
            nan_extrema: target.has(Opcode::VMinimumF64),
            half_registers: processor.true16,
            fast_f64: processor.timing(Cost::Double).issue <= FAST_F64_SLOTS,
            aligned_local_access: !processor.unaligned_lds_and_scratch,
            wide_flat_private: !processor.errata.narrow_flat_scratch,
            trig_needs_fract: processor.narrow_trig_range,
            min_max_flush: !processor.errata.min_max_keep_denormals,
            lds_atomics: FloatAtomics::of(target, Space::Lds),
            global_atomics: FloatAtomics::of(target, global),
            buffer_atomics: FloatAtomics::of(target, Space::Buffer),
            flat_atomics: FloatAtomics::of(target, Space::Flat),
            atomic_add_flushes: processor.errata.atomic_add_flushes,
            fine_grained_atomics: processor.fine_grained_atomics,
        }
    }
}
