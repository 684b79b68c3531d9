//! The stock form: bf16 intrinsics as plain CLIF, for Cranelift's own backends and interpreter.
//!
//! The expansions are the GPU's. Only the hardware operations under them are replaced, by
//! [`emulate`], and every other instruction stays as it is.

mod emulate;
mod series;

use crate::emit::{Emitter, Values};
use crate::op::Op;
use crate::vector::{Input, Lane, Lanes};
use crate::{Capabilities, FloatAtomics};
use cranelift_codegen::ir::types::{F16, I128};
use cranelift_codegen::ir::{Inst, InstBuilder, Opcode, Type, Value};
use smallvec::SmallVec;

/// What the expansions may assume of any CPU.
pub(crate) const CAPABILITIES: Capabilities = Capabilities {
    wave_size: 64,
    alu16: false,
    packed16: false,
    packed_f32: false,
    clamped_add: false,
    perm: false,
    half_registers: true,
    fast_f64: true,
    aligned_local_access: false,
    wide_flat_private: false,
    trig_needs_fract: false,
    min_max_flush: false,
    lds_atomics: FloatAtomics::NONE,
    global_atomics: FloatAtomics::NONE,
    buffer_atomics: FloatAtomics::NONE,
    dpp: false,
    row_permutes: false,
    indexed_registers: false,
    bpermute: true,
    wave_wide_permute: true,
    round_to_bf16: false,
    number_extrema: false,
    nan_extrema_f32: false,
    nan_extrema: false,
    flat_atomics: FloatAtomics::NONE,
    atomic_add_flushes: false,
    fine_grained_atomics: false,
};

/// Whether all of Cranelift's backends have `op` with this first operand and result.
pub(crate) fn computes(op: Op, operand: Type, result: Type) -> bool {
    match op {
        Op::Gpu(_) | Op::Clif(Opcode::Iconcat) => false,
        Op::Clif(Opcode::Fpromote | Opcode::Fdemote) if operand == F16 || result == F16 => false,
        Op::Clif(Opcode::Fdiv | Opcode::Sqrt | Opcode::Fmin | Opcode::Fmax) => true,
        _ => CAPABILITIES.computes(op, operand, result),
    }
}

impl Emitter<'_> {
    /// Expands `inst` if it is a bf16 intrinsic, and keeps it if it is none at all.
    pub fn make_stock(&mut self, inst: Inst) {
        let Some(op) = self.function.intrinsic(inst).map(Op::Gpu) else { return self.keep(inst) };
        if !op.is_bf16() {
            return self.refuse(format!("{op} has no stock form: only bf16 intrinsics have one"));
        }
        let args = Values::from_slice(self.dfg().inst_args(inst));
        let results = Values::from_slice(self.dfg().inst_results(inst));
        let ty = self.type_of(results[0]);
        let inputs: SmallVec<[Input; 3]> =
            args.iter().map(|&arg| self.take_apart(arg, ty.lane_count())).collect();
        let outputs =
            self.lanewise(op, &inputs, ty.lane_type(), results.len(), self.function.facts[inst]);
        for (&result, lanes) in results.iter().zip(outputs) {
            let value = self.put_together(self.type_of(result), &lanes);
            self.replace(result, value);
        }
    }

    fn take_apart(&mut self, value: Value, count: u32) -> Input {
        let ty = self.type_of(value);
        let lane = |index| {
            let lane =
                if ty.is_vector() { self.ins().extractlane(value, index as u8) } else { value };
            if ty.lane_type() != I128 {
                return Lane::Alone(lane);
            }
            let (low, high) = self.ins().isplit(lane);
            Lane::Alone(self.concat(low, high))
        };
        Input { lanes: (0..count).map(lane).collect::<Lanes>(), ty: ty.lane_type() }
    }

    fn put_together(&mut self, ty: Type, lanes: &[Lane]) -> Value {
        let mut whole = None;
        for (index, &lane) in (0..=u8::MAX).zip(lanes) {
            let mut value = self.lane_value(lane, ty.lane_type());
            if ty.lane_type() == I128 {
                let (low, high) = self.halves(value);
                value = self.ins().iconcat(low, high);
            }
            whole = Some(match whole {
                Some(vector) => self.ins().insertlane(vector, value, index),
                None if ty.is_vector() => self.ins().splat(ty, value),
                None => value,
            });
        }
        whole.expect("a value has lanes")
    }
}
