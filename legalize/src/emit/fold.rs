//! The few folds that keep expansions from emitting what would at once be deleted.

use super::Emitter;
use crate::legal::is_split;
use crate::op::Op;
use cranelift_codegen::ir::Opcode::*;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F16, F32};
use cranelift_codegen::ir::{Opcode, Type, Value};
use half::f16;
use halfwave_gpu_ir::analysis::{low_bits, sign_extend};
use halfwave_gpu_ir::constant;
use std::num::FpCategory;

impl Emitter<'_> {
    /// The result of `op`, if it is a constant or a value that exists.
    #[inline]
    pub(super) fn fold(&mut self, op: Op, args: &[Value], ty: Type) -> Option<Value> {
        match (op, args) {
            (Op::Clif(Select), &[condition, yes, no]) => {
                let pick = |bits| if bits == 0 { no } else { yes };
                self.bits(condition).map(pick).or((yes == no).then_some(yes))
            }
            (Op::Clif(opcode @ (Bitcast | Ireduce | Uextend | Sextend)), &[x]) => {
                self.fold_cast(opcode, x, ty)
            }
            (Op::Clif(Fpromote), &[x]) if ty == F32 => {
                let half = f16::from_bits(self.bits(x)? as u16);
                let is_flushed =
                    half.classify() == FpCategory::Subnormal && !self.keeps_denormals(F16);
                (!is_flushed).then(|| self.constant(F32, half.to_f32().to_bits().into()))
            }
            (Op::Clif(Iconcat), &[low, high]) => self.fold_concat(low, high, ty),
            (Op::Clif(opcode), &[a, b]) if ty.is_int() && !is_split(ty) => {
                self.fold_binary(opcode, a, self.bits(b)?, ty)
            }
            (Op::Icmp(condition), &[a, b]) => self.fold_compare(condition, a, b, ty),
            _ => None,
        }
    }

    fn fold_cast(&mut self, opcode: Opcode, x: Value, ty: Type) -> Option<Value> {
        let from = self.type_of(x);
        if from == ty {
            return Some(x);
        }
        if let (Some(bits), false) = (self.bits(x), is_split(ty)) {
            let signed = sign_extend(bits, from.bits()) as u64;
            return Some(self.constant(ty, if opcode == Sextend { signed } else { bits }));
        }
        let inner = match (opcode, self.maker(x)?) {
            (Bitcast, Op::Clif(Bitcast)) => self.made_by::<1>(Bitcast, x)?[0],
            (Ireduce, Op::Clif(Iconcat)) => self.made_by::<2>(Iconcat, x)?[0],
            (Ireduce, extend @ Op::Clif(Uextend | Sextend)) => self.made_by::<1>(extend, x)?[0],
            _ => return None,
        };
        (self.type_of(inner) == ty).then_some(inner)
    }

    fn fold_concat(&mut self, low: Value, high: Value, ty: Type) -> Option<Value> {
        if is_split(ty) {
            return None;
        }
        if let (Some(low), Some(high)) = (self.bits(low), self.bits(high)) {
            return Some(self.constant(ty, low | high << (ty.bits() / 2)));
        }
        self.low_half_of(low).filter(|&whole| self.high_half_of(high) == Some(whole))
    }

    fn fold_binary(&mut self, opcode: Opcode, a: Value, b: u64, ty: Type) -> Option<Value> {
        let amount = b % u64::from(ty.bits());
        match opcode {
            Iadd | Isub | Bor | Bxor if b == 0 => return Some(a),
            Ishl | Ushr | Sshr if amount == 0 => return Some(a),
            Band if b == low_bits(ty.bits()) => return Some(a),
            Imul if b == 1 => return Some(a),
            Band | Imul if b == 0 => return Some(self.constant(ty, 0)),
            _ => {}
        }
        let bits = constant::binary(opcode, ty.bits(), self.bits(a)?, b)?;
        Some(self.constant(ty, bits))
    }

    fn fold_compare(&mut self, condition: IntCC, a: Value, b: Value, ty: Type) -> Option<Value> {
        let holds =
            constant::compare(condition, self.type_of(a).bits(), self.bits(a)?, self.bits(b)?);
        Some(self.constant(ty, holds.into()))
    }
}
