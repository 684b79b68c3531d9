//! Accesses through buffer descriptors.

use crate::emit::{Emitter, Operand, Values};
use crate::legal::is_split;
use crate::op::Op;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{Inst, Type, Value};
use halfwave_gpu_ir::{AccessKind, BufferAccess, Facts, Flags, Intrinsic, RmwOp};

impl Emitter<'_> {
    pub fn legalize_buffer_access(
        &mut self,
        inst: Inst,
        intrinsic: Intrinsic,
        access: BufferAccess,
    ) {
        match access.kind {
            AccessKind::Load | AccessKind::Store(_) => self.buffer_transfer(inst, intrinsic),
            _ => self.buffer_atomic(inst, access),
        }
    }

    /// A load or store of the same bytes as a legal scalar or a tuple.
    fn buffer_transfer(&mut self, inst: Inst, intrinsic: Intrinsic) {
        // What is promised of the result's bits does not hold for each word of a tuple.
        let facts = Facts { leading_zeros: 0, ..self.function.facts[inst] };
        let mut args = Values::from_slice(self.dfg().inst_args(inst));
        args.iter_mut().for_each(|arg| *arg = self.pack(*arg));
        let Some(&result) = self.dfg().inst_results(inst).first() else {
            self.call(intrinsic, &args, &[], facts);
            return;
        };
        let ty = self.type_of(result);
        let ty = if is_split(ty) { self.carrier_of(ty) } else { ty };
        let loaded = self.build(Op::Gpu(intrinsic), &args, ty, facts);
        self.unpack(result, loaded);
    }

    fn buffer_atomic(&mut self, inst: Inst, access: BufferAccess) {
        let (result, flags) = (self.dfg().first_result(inst), self.function.facts[inst].flags);
        let ty = self.type_of(result);
        let Some(bits) = Type::int(ty.bits() as u16).filter(|bits| matches!(bits.bits(), 32 | 64))
        else {
            return self.refuse(format!("an atomic in a buffer takes 32 or 64 bits, not {ty}"));
        };
        let access = BufferAccess { descriptor: self.pack(access.descriptor), ..access };
        let mut integer = |value| {
            let words = self.words_of(value);
            self.join(bits, &words)
        };
        let old = match access.kind {
            AccessKind::Cas { expected, replacement } => {
                let values = [integer(expected), integer(replacement)];
                self.buffer_call(access, &values, None)
            }
            AccessKind::Rmw(op, operand) => {
                let operand = integer(operand);
                self.buffer_update(access, (op, flags), ty, operand)
            }
            _ => unreachable!("loads and stores are no atomics"),
        };
        let words = self.words(old);
        self.define_by_words(result, &words);
    }

    fn buffer_update(
        &mut self,
        access: BufferAccess,
        (op, flags): (RmwOp, Flags),
        ty: Type,
        operand: Value,
    ) -> Value {
        let bits = self.type_of(operand);
        let ty =
            if matches!(op, RmwOp::Xchg | RmwOp::And | RmwOp::Or | RmwOp::Xor) { bits } else { ty };
        if self.caps.updates_buffer(op, ty, flags) {
            let operand = self.bitcast(ty, operand);
            let old = self.buffer_call(access, &[operand], Some(op));
            return self.bitcast(bits, old);
        }
        // The first guess is 0, which is also what a lane that is out of range reads.
        let zero = self.constant(bits, 0);
        let [old] = self.repeat([zero], |e, [guess]| {
            let new = e.updated(AccessKind::Rmw(op, operand), ty, guess);
            let seen = e.buffer_call(access, &[guess, new], None);
            ([seen], e.icmp(IntCC::NotEqual, seen, guess))
        });
        old
    }

    /// A read-modify-write, or with no `op` a compare-and-swap.
    fn buffer_call(&mut self, access: BufferAccess, values: &[Value], op: Option<RmwOp>) -> Value {
        let intrinsic = match (op, access.index) {
            (Some(_), None) => Intrinsic::BufferAtomicRmw,
            (Some(_), Some(_)) => Intrinsic::StructBufferAtomicRmw,
            (None, None) => Intrinsic::BufferAtomicCas,
            (None, Some(_)) => Intrinsic::StructBufferAtomicCas,
        };
        let mut args = Values::from_slice(values);
        args.push(access.descriptor);
        args.extend(access.index.into_iter().chain([access.offset, access.uniform_offset]));
        let codes = op.map(|op| op as u32).into_iter().chain([access.policy]);
        args.extend(codes.map(|code| code.value(self, I32)));
        self.build(intrinsic.into(), &args, self.type_of(values[0]), Facts::default())
    }
}
