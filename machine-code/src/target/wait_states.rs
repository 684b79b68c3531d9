//! How many instructions must lie between two that the hardware does not interlock. The sources
//! are named as in [`hazards`](super::hazards).

use crate::{Inst, MatrixClass, Target};

/// The wait states of one processor. Zero means that the pair needs none.
#[derive(Debug, PartialEq, Eq)]
pub struct WaitStates {
    /// A VALU writes a scalar register, and a vector memory access reads it (`checkVMEMHazards`;
    /// on gfx7 only ACO asks for it).
    pub scalar_to_vmem: u8,
    /// A VALU writes a scalar register, and a VALU has it as an operand (`checkVALUHazards`).
    pub scalar_to_valu: u8,
    /// A VALU writes the lane number of `v_readlane` or `v_writelane` (`checkRWLaneHazards`).
    pub scalar_to_lane_select: u8,
    /// A VALU writes `vcc` or EXEC, and a VALU has `vccz` or `execz` as an operand (the manual).
    pub scalar_to_zero_flag: u8,
    /// A VALU writes `vcc`, and `v_div_fmas` reads it (`checkDivFMasHazards`).
    pub vcc_to_div_fmas: u8,
    /// A VALU writes EXEC, and DPP follows (`checkDPPHazards`).
    pub exec_to_dpp: u8,
    /// A VALU writes EXEC, and one lane is read or written, or lanes are swapped
    /// (`checkVALUHazards` and `checkPermlaneHazards`).
    pub exec_to_lane_access: u8,
    /// A VALU writes EXEC, and an MFMA follows (`checkMAIHazards90A`).
    pub exec_to_matrix: u8,
    /// A VALU or a load writes a VGPR, and DPP reads it (`checkDPPHazards`).
    pub vector_to_dpp: u8,
    /// A VALU writes a VGPR, and one lane of it is read (`checkVALUHazards`).
    pub vector_to_lane_read: u8,
    /// A VALU writes a vector register, and an MFMA reads it (`checkMAIHazards90A`).
    pub vector_to_matrix: u8,
    /// A VALU writes a VGPR, and `v_permlane*_swap` reads it (`checkPermlaneHazards`).
    pub vector_to_lane_swap: u8,
    /// A VALU writes a vector register, an f64 MFMA follows, and a memory instruction reads the
    /// register (`checkMAIVALUHazards`).
    pub vector_past_dgemm: u8,
    /// Another kind of VALU reads a transcendental's result (`hasTransForwardingHazard`).
    pub transcendental_result: u8,
    /// A VALU reads or writes a register into part of which a result was shifted
    /// (`hasDstSelForwardingHazard`).
    pub partial_result: u8,
    /// A dot product's result is touched, but not as the same opcode's accumulator
    /// (`checkMAIVALUHazards`).
    pub dot_result: u8,
    /// A VALU overwrites the data of a store of over 64 bits (`checkVALUHazardsHelper`).
    pub store_data: u8,
    /// The same, for a buffer store whose scalar offset is a register (197267).
    pub store_data_with_offset: u8,
    /// The SALU writes `m0`, and `s_sendmsg` or a GWS instruction follows (`checkReadM0Hazards`; on
    /// gfx7 only ACO).
    pub m0_to_message: u8,
    /// The SALU writes `m0`, and `s_movrel*` follows (`checkReadM0Hazards`).
    pub m0_to_relative: u8,
    /// The SALU writes `m0`, and a load to LDS follows (`hasReadM0LdsDmaHazard`).
    pub m0_to_lds_load: u8,
    /// `s_setreg` writes a hardware register, which is then read or written (`checkGetRegHazards`
    /// and `checkSetRegHazards`; the latter asks for one fewer on gfx7).
    pub setreg: u8,
    /// What follows each kind of MFMA.
    pub matrix: &'static [MatrixWaitStates],
}

/// The wait states after an MFMA (`checkMAIHazards90A` and `checkMAIVALUHazards`).
#[derive(Debug, PartialEq, Eq)]
pub struct MatrixWaitStates {
    class: MatrixClass,
    passes: u8,
    /// The same opcode takes exactly the result as its accumulator.
    pub chained: u8,
    /// An accumulator overlaps the result in any other way (218363).
    pub accumulator: u8,
    /// The result is a factor or a VALU operand, or it is overwritten.
    pub operand: u8,
    /// A memory instruction reads the result.
    pub memory: u8,
    /// Its own accumulator is overwritten.
    pub overwrite: u8,
    /// An f64 FMA follows, on any registers.
    pub fma_f64: u8,
}

const fn mfma(class: MatrixClass, passes: u8, states: [u8; 6]) -> MatrixWaitStates {
    let [chained, accumulator, operand, memory, overwrite, fma_f64] = states;
    MatrixWaitStates { class, passes, chained, accumulator, operand, memory, overwrite, fma_f64 }
}

impl MatrixWaitStates {
    /// The most that any instruction needs.
    #[inline]
    pub fn most(&self) -> u8 {
        most([
            self.chained,
            self.accumulator,
            self.operand,
            self.memory,
            self.overwrite,
            self.fma_f64,
        ])
    }
}

impl WaitStates {
    pub(super) const GFX7: Self = Self {
        scalar_to_vmem: 5,
        scalar_to_valu: 0,
        scalar_to_lane_select: 4,
        scalar_to_zero_flag: 5,
        vcc_to_div_fmas: 4,
        exec_to_dpp: 0,
        exec_to_lane_access: 0,
        exec_to_matrix: 0,
        vector_to_dpp: 0,
        vector_to_lane_read: 0,
        vector_to_matrix: 0,
        vector_to_lane_swap: 0,
        vector_past_dgemm: 0,
        transcendental_result: 0,
        partial_result: 0,
        dot_result: 0,
        store_data: 1,
        store_data_with_offset: 0,
        m0_to_message: 1,
        m0_to_relative: 0,
        m0_to_lds_load: 0,
        setreg: 2,
        matrix: &[],
    };

    pub(super) const GFX900: Self = Self {
        exec_to_dpp: 5,
        vector_to_dpp: 2,
        m0_to_relative: 1,
        m0_to_lds_load: 1,
        ..Self::GFX7
    };

    pub(super) const GFX90A: Self = Self {
        exec_to_matrix: 4,
        vector_to_matrix: 2,
        vector_past_dgemm: 2,
        dot_result: 3,
        matrix: &[
            // Class, passes, [chained, accumulator, operand, memory, overwrite, fma_f64].
            mfma(MatrixClass::Xdl, 2, [0, 3, 5, 5, 1, 0]),
            mfma(MatrixClass::Xdl, 8, [0, 9, 11, 11, 7, 0]),
            mfma(MatrixClass::Xdl, 16, [0, 17, 19, 19, 15, 0]),
            mfma(MatrixClass::Sgemm, 2, [0, 3, 5, 5, 1, 0]),
            mfma(MatrixClass::Sgemm, 8, [0, 9, 11, 11, 7, 0]),
            mfma(MatrixClass::Sgemm, 16, [0, 17, 19, 19, 15, 0]),
            mfma(MatrixClass::Dgemm, 4, [4, 4, 6, 9, 0, 2]),
            mfma(MatrixClass::Dgemm, 8, [0, 9, 11, 18, 0, 2]),
        ],
        ..Self::GFX900
    };

    pub(super) const GFX942: Self = Self {
        scalar_to_valu: 2,
        exec_to_lane_access: 4,
        exec_to_matrix: 4,
        vector_to_lane_read: 1,
        vector_to_matrix: 2,
        transcendental_result: 1,
        partial_result: 1,
        dot_result: 3,
        store_data: 2,
        store_data_with_offset: 1,
        matrix: &[
            mfma(MatrixClass::Xdl, 2, [2, 3, 5, 5, 1, 0]),
            mfma(MatrixClass::Xdl, 4, [0, 5, 7, 7, 3, 0]),
            mfma(MatrixClass::Xdl, 8, [0, 9, 11, 11, 7, 0]),
            mfma(MatrixClass::Xdl, 16, [0, 17, 19, 19, 15, 0]),
            mfma(MatrixClass::Sgemm, 2, [2, 2, 4, 4, 0, 0]),
            mfma(MatrixClass::Sgemm, 8, [0, 8, 10, 10, 0, 0]),
            mfma(MatrixClass::Sgemm, 16, [0, 16, 18, 18, 0, 0]),
            mfma(MatrixClass::Dgemm, 4, [4, 4, 6, 9, 0, 2]),
            mfma(MatrixClass::Dgemm, 8, [0, 9, 11, 18, 0, 2]),
        ],
        ..Self::GFX900
    };

    pub(super) const GFX950: Self = Self {
        vector_to_lane_swap: 2,
        matrix: &[
            mfma(MatrixClass::Xdl, 2, [2, 4, 5, 5, 1, 0]),
            mfma(MatrixClass::Xdl, 4, [0, 6, 8, 8, 3, 0]),
            mfma(MatrixClass::Xdl, 8, [0, 10, 12, 12, 7, 0]),
            // LLVM 22 looks back over only 19 states (222040).
            mfma(MatrixClass::Xdl, 16, [0, 18, 20, 20, 15, 0]),
            mfma(MatrixClass::Sgemm, 2, [2, 2, 4, 4, 0, 0]),
            mfma(MatrixClass::Sgemm, 8, [0, 8, 10, 10, 0, 0]),
            mfma(MatrixClass::Sgemm, 16, [0, 16, 18, 18, 0, 0]),
            mfma(MatrixClass::Dgemm, 4, [4, 4, 6, 9, 0, 2]),
            // The generic target counts as many passes as gfx942, and must wait as long as gfx950.
            mfma(MatrixClass::Dgemm, 8, [0, 17, 19, 18, 0, 2]),
            mfma(MatrixClass::Dgemm, 16, [0, 17, 19, 18, 0, 2]),
        ],
        ..Self::GFX942
    };

    /// What follows this instruction, if it is an MFMA of the target.
    #[inline]
    pub fn after_matrix(&self, inst: &Inst, target: Target) -> Option<&MatrixWaitStates> {
        let kind = (inst.opcode.info().matrix?.class, inst.passes(target)?);
        self.matrix.iter().find(|row| (row.class, row.passes) == kind)
    }

    /// The most that any instruction needs after a VALU writes a scalar register.
    #[inline]
    pub fn after_scalar_result(&self) -> u8 {
        most([
            self.scalar_to_vmem,
            self.scalar_to_valu,
            self.scalar_to_lane_select,
            self.scalar_to_zero_flag,
            self.vcc_to_div_fmas,
            self.exec_to_dpp,
            self.exec_to_lane_access,
            self.exec_to_matrix,
        ])
    }

    /// The same after the SALU writes `m0`.
    #[inline]
    pub fn after_m0(&self) -> u8 {
        most([self.m0_to_message, self.m0_to_relative, self.m0_to_lds_load])
    }

    /// The same after a VALU writes a vector register, if it is no dot or matrix product.
    #[inline]
    pub fn after_vector_result(&self) -> u8 {
        most([
            self.vector_to_dpp,
            self.vector_to_lane_read,
            self.vector_to_matrix,
            self.vector_to_lane_swap,
            self.vector_past_dgemm,
            self.transcendental_result,
            self.partial_result,
        ])
    }
}

#[inline]
fn most<const N: usize>(states: [u8; N]) -> u8 {
    states.into_iter().fold(0, u8::max)
}
