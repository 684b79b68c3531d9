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
    /// Float dot products truncate their terms to a common grid, as WMMA does, and have their own
    /// rules for denormals and NaNs (rocjitsu, from measurements).
    pub truncating_dots: bool,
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

impl Errata {
    pub(super) const NONE: Self = Self {
        dpp_reversed_shifts: false,
        shift_amount_at_end: false,
        min_max_keep_denormals: false,
        truncating_dots: false,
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
