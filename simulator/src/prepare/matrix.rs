//! Prepares matrix products: decides what their controls mean for each class.

use halfwave_machine_code::{self as mc, Element, Extra, MatrixClass, OperandType};

use super::operands::vector_register;
use super::vector::bit;
use super::{Context, NO_SEMANTICS};
use crate::Fault;
use crate::float::narrow::NarrowFormat;
use crate::vector::matrix::{Factor, Layout, Matrix, Scheme, Selected};
use crate::wave::VectorRegister;

impl Context<'_> {
    pub(super) fn matrix(self) -> Result<Matrix, Fault> {
        let Self { inst, target, .. } = self;
        let (shape, mods) = (inst.matrix().ok_or(NO_SEMANTICS)?, inst.mods);
        let (cbsz, abid, blgp) = match mods.extra {
            Extra::Mfma { cbsz, abid, blgp } if !shape.any_format => (cbsz, abid, blgp),
            _ => (0, 0, 0),
        };
        let (wmma, doubles) = (shape.class == MatrixClass::Wmma, shape.class == MatrixClass::Dgemm);
        let scheme = if wmma && target.processor.wmma_replicates {
            Scheme::Replicated { high_half: bit(mods.op_sel, 2) }
        } else if wmma {
            Scheme::Compact
        } else if shape.sparse || doubles && cbsz == 0 {
            Scheme::Blocks { cbsz: 0, abid: 0, blgp: 0 }
        } else if 1 << cbsz > shape.blocks || doubles {
            return Err(Fault::Unsupported("these broadcast controls"));
        } else {
            Scheme::Blocks { cbsz, abid, blgp }
        };
        let factor = |slot: usize| {
            let scales = match (mods.extra, slot) {
                (Extra::Scaled { .. }, 0) => {
                    Some(vector_register(inst.srcs[mc::Matrix::A_SCALES])?)
                }
                (Extra::Scaled { b_scales, .. }, _) => Some(VectorRegister(b_scales.into())),
                _ => None,
            };
            let byte =
                usize::from(bit(mods.op_sel, slot)) + 2 * usize::from(bit(mods.op_sel_hi, slot));
            Ok(Factor {
                register: vector_register(inst.srcs[slot])?,
                format: NarrowFormat::of(shape.inputs[slot], target.processor),
                unsigned: wmma && !bit(mods.neg, slot),
                scales: scales.map(|register| Selected { register, first_bit: 8 * byte }),
            })
        };
        let indices = || {
            let set = if wmma {
                mods.op_sel
            } else if cbsz & 3 == 0 {
                abid
            } else {
                0
            };
            let elements = 32 * u32::from(inst.src_dwords(0, target)) / shape.inputs[0].bits();
            let first_bit = (u32::from(set) * 2 * elements % 32) as usize;
            Ok(Selected { register: vector_register(inst.srcs[mc::Matrix::INDICES])?, first_bit })
        };
        let addend_type = match shape.output {
            Element::F16 => OperandType::F16,
            Element::Bf16 => OperandType::Bf16,
            Element::F64 => OperandType::F64,
            _ => OperandType::F32,
        };
        Ok(Matrix {
            layout: Layout { scheme, shape, lanes: target.wave_size() as usize },
            products: target.processor.errata.products,
            factors: [factor(0)?, factor(1)?],
            indices: shape.sparse.then(indices).transpose()?,
            addend: self.origin(2, addend_type)?,
            result: vector_register(inst.dsts[0])?,
            negated: [0, 1, 2].map(|slot| doubles && bit(blgp, slot)),
            saturate: mods.clamp,
        })
    }
}
