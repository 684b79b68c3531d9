//! Where a processor departs from AMD's manuals, or from what the other processors do.
//!
//! Each fact names its source. "ACO" is Mesa's `README-ISA.md`, "rocjitsu" is AMD's emulator, and
//! a number is that of a pull request of llvm-project.

/// Results and addresses that code must not rely on. Missing interlocks are
/// [`Hazards`](super::Hazards).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Errata {
    /// DPP permutes the value of a reversed shift, and not the amount (216835). See
    /// [`Opcode::dpp_source`](crate::Opcode::dpp_source).
    pub dpp_reversed_shifts: bool,
    /// A 64-bit shift misreads an amount in the last VGPR of a block of eight, unless the next
    /// VGPR is allocated (183839). See [`Inst::exposed_shift_amount`](crate::Inst::exposed_shift_amount).
    pub shift_amount_at_end: bool,
    /// `v_min`, `v_max` and their three-operand kin pass denormals on in every mode (LLVM's
    /// `supportsMinMaxDenormModes`).
    pub min_max_keep_denormals: bool,
    /// How float dot products and matrix products depart from the exact sum.
    pub products: Products,
    /// `v_pk_fma_f32` now and then drops the low sum if the low product reads the high element of
    /// its second source (pull request 2459 of ROCm/rocMLIR).
    pub packed_fma_high_factor: bool,
    /// A float add on f32 in global memory flushes denormals in every mode (LLVM's
    /// `hasMemoryAtomicFaddF32DenormalSupport`).
    pub atomic_add_flushes: bool,
    /// `dlc` on a store or an atomic can hang (ACO).
    pub store_dlc_hangs: bool,
    /// `omod` applies whatever the denormal mode, and flushes its result (rocjitsu).
    pub omod_in_every_mode: bool,
    /// A conversion to fp8 or bf8 does not saturate infinity, and has one NaN (rocjitsu, from
    /// measurements).
    pub unsaturated_infinity: bool,
    /// `clamp` does nothing on a float dot product (rocjitsu).
    pub dots_ignore_clamp: bool,
    /// A scalar offset upsets the range check of a buffer access (ACO).
    pub buffer_scalar_offset: bool,
    /// A flat access that reaches scratch memory can move only one dword (LLVM's
    /// `hasMultiDwordFlatScratchAddressing`).
    pub narrow_flat_scratch: bool,
    /// A scratch access with an SGPR and no VGPR needs an aligned address and immediate (the RDNA3
    /// manual, 11.2; LLVM disagrees). See [`Self::scalar_scratch_alignment`].
    pub aligned_scalar_scratch: bool,
}

/// The arithmetic of float dot products and of matrix products on 16-bit floats. All but the first
/// come from measurements: those of MMA-Sim, rocjitsu and pull request 205101.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Products {
    /// Nothing is known beyond the manuals.
    Plain,
    /// Denormals are flushed in every mode, and an MFMA rounds each step.
    Cdna2,
    /// An MFMA truncates each eight products to a common grid.
    Cdna3,
    /// Dot products keep denormals in every mode.
    Cdna4,
    /// Each two products and the sum are truncated to a common grid, and denormals flushed.
    Rdna3,
    /// Pairs of products are floored to a grid, and then to that of the sum.
    Rdna4,
}

impl Errata {
    pub(super) const NONE: Self = Self {
        dpp_reversed_shifts: false,
        shift_amount_at_end: false,
        min_max_keep_denormals: false,
        products: Products::Plain,
        packed_fma_high_factor: false,
        atomic_add_flushes: false,
        store_dlc_hangs: false,
        omod_in_every_mode: false,
        unsaturated_infinity: false,
        dots_ignore_clamp: false,
        buffer_scalar_offset: false,
        narrow_flat_scratch: false,
        aligned_scalar_scratch: false,
    };

    /// What the immediate of a scratch access of `bytes`, with an SGPR and no VGPR, must be a
    /// multiple of. The whole address must be aligned as for one dword.
    pub fn scalar_scratch_alignment(&self, bytes: u32) -> u32 {
        if self.aligned_scalar_scratch { bytes.next_power_of_two() } else { 1 }
    }
}
