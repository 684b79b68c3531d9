//! Prepares matrix products: decides what their controls mean for each class.

use halfwave_machine_code::{self as mc, Element, Extra, MatrixClass, OperandType};

use super::Context;
use super::operands::vector_register;
use super::vector::bit;
use crate::Fault;
use crate::vector::matrix::{Factor, Indices, Layout, Matrix};

impl Context<'_> {
    pub(super) fn matrix(self, shape: mc::Matrix) -> Result<Matrix, Fault> {
        let (inst, blocks) = (self.inst, shape.blocks.into());
        let (cbsz, abid, blgp) = match inst.mods.extra {
            Extra::Mfma { cbsz, abid, blgp } => (cbsz, abid, blgp),
            _ => (0, 0, 0),
        };
        let (wmma, doubles) = (shape.class == MatrixClass::Wmma, shape.class == MatrixClass::Dgemm);
        let layout = if wmma {
            Layout::Wmma { high_half: bit(inst.mods.op_sel, 2) }
        } else if shape.sparse || doubles && cbsz == 0 {
            Layout::Mfma { blocks, cbsz: 0, abid: 0, blgp: 0 }
        } else if 1 << cbsz > blocks || doubles {
            return Err(Fault::Unsupported("these broadcast controls"));
        } else {
            Layout::Mfma { blocks, cbsz, abid, blgp }
        };
        let factor = |slot: usize| {
            Ok(Factor {
                register: vector_register(inst.srcs[slot])?,
                element: shape.inputs[slot],
                unsigned: wmma && !bit(inst.mods.neg, slot),
            })
        };
        let indices = || {
            let register = vector_register(inst.srcs[mc::Matrix::INDICES])?;
            Ok(Indices { register, set: if cbsz & 3 == 0 { abid.into() } else { 0 } })
        };
        let addend_type = match shape.output {
            Element::F16 => OperandType::F16,
            Element::Bf16 => OperandType::Bf16,
            Element::F64 => OperandType::F64,
            _ => OperandType::F32,
        };
        Ok(Matrix {
            layout,
            size: shape.m.into(),
            depth: shape.k.into(),
            factors: [factor(0)?, factor(1)?],
            indices: shape.sparse.then(indices).transpose()?,
            addend: self.origin(2, addend_type)?,
            result: (vector_register(inst.dsts[0])?, shape.output),
            negated: [0, 1, 2].map(|slot| doubles && bit(blgp, slot)),
            saturate: inst.mods.clamp,
        })
    }
}
