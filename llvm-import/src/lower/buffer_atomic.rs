//! Atomics through buffer pointers. A buffer's own atomics are relaxed and have no scope, so fences
//! and cache bits give the rest, as they do in LLVM.

use super::body::Body;
use super::emit::Operator::Native;
use super::float::FloatOperator;
use super::memory::{Memory, Place};
use super::value::Values;
use crate::ast::{Access, FloatOp};
use crate::types::Scalar;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder, Opcode, Value, types};
use halfwave_gpu_ir::{
    Atomicity, Facts, Flags, Intrinsic, Ordering, RmwOp, Scope, VOLATILE_POLICY,
};

/// The scope of the system where caches have scopes: gfx942 reads the upper bit, and gfx12 both.
const SYSTEM_POLICY: u32 = 3 << 3;

/// An atomic access of a buffer.
#[derive(Clone, Copy)]
pub struct BufferAtomic {
    resource: Value,
    offset: Value,
    uniform_offset: Value,
    atomicity: Atomicity,
    facts: Facts,
}

impl BufferAtomic {
    pub fn of(place: &Place) -> Option<Self> {
        let Memory::Buffer { resource, uniform_offset, .. } = place.memory else { return None };
        let (offset, atomicity) = (place.address, place.access.atomicity?);
        Some(Self { resource, offset, uniform_offset, atomicity, facts: place.facts })
    }

    /// A volatile access passes every cache that an atomic of any scope must.
    fn volatile_place(self) -> Place {
        let Self { resource, uniform_offset, .. } = self;
        let memory = Memory::Buffer { resource, uniform_offset, policy: VOLATILE_POLICY };
        Place { address: self.offset, memory, access: Access::default(), facts: self.facts }
    }

    /// Only a swap and an integer sum reach fine-grained memory on every target.
    fn is_native(self, op: RmwOp) -> bool {
        let is_local = !op.is_float() && self.facts.has(Flags::LOCAL_DEVICE);
        matches!(op, RmwOp::Xchg | RmwOp::Add) || self.facts.has(Flags::COARSE_GRAINED) || is_local
    }
}

impl Body<'_> {
    fn between_fences<T>(
        &mut self,
        atomic: BufferAtomic,
        access: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let Atomicity { ordering, scope } = atomic.atomicity;
        let fence = |body: &mut Self, is_needed: bool, weakest| {
            let ordering = if ordering == Ordering::SeqCst { ordering } else { weakest };
            if is_needed {
                body.fence(Atomicity { ordering, scope }, Facts::default());
            }
        };
        fence(self, ordering.releases(), Ordering::Release);
        let result = access(self);
        fence(self, ordering.acquires(), Ordering::Acquire);
        result
    }

    pub fn load_from_buffer(&mut self, atomic: BufferAtomic, ty: ir::Type) -> Value {
        self.between_fences(atomic, |body| body.load_one(&atomic.volatile_place(), ty, 0))
    }

    pub fn store_in_buffer(&mut self, atomic: BufferAtomic, value: Value) {
        self.between_fences(atomic, |body| body.store_one(&atomic.volatile_place(), value, 0));
    }

    /// Combines the memory with the one of `values` by `op`, or else compares and swaps the two.
    fn relaxed(&mut self, atomic: BufferAtomic, op: Option<RmwOp>, values: &[Value]) -> Value {
        let args = [values, &[atomic.resource, atomic.offset, atomic.uniform_offset]].concat();
        let policy = match atomic.atomicity.scope {
            Scope::System => SYSTEM_POLICY,
            Scope::Agent | Scope::Workgroup => VOLATILE_POLICY,
            _ => 0,
        };
        let results = [self.builder.type_of(values[0])];
        let inst = match op {
            Some(op) => self.call_with_codes(
                Intrinsic::BufferAtomicRmw,
                &args,
                &[op as u32, policy],
                &results,
            ),
            None => self.call_with_codes(Intrinsic::BufferAtomicCas, &args, &[policy], &results),
        };
        self.builder.function.facts[inst] = (atomic.facts.flags & Flags::MAY_FLUSH).into();
        self.builder.function.body.dfg.first_result(inst)
    }

    pub fn swap_in_buffer(&mut self, atomic: BufferAtomic, values: [Value; 2]) -> Value {
        self.between_fences(atomic, |body| body.relaxed(atomic, None, &values))
    }

    /// `operand` is a `scalar` or a vector of them.
    pub fn update_in_buffer(
        &mut self,
        atomic: BufferAtomic,
        op: RmwOp,
        scalar: Scalar,
        operand: Value,
    ) -> Value {
        self.between_fences(atomic, |body| {
            if atomic.is_native(op) {
                return body.relaxed(atomic, Some(op), &[operand]);
            }
            let ty = body.builder.type_of(operand);
            let bits = if ty.bits() == 64 { types::I64 } else { types::I32 };
            // The first guess is 0, which is also what a lane that is out of range reads.
            let initial = [body.constant(types::I8, 1), body.constant(bits, 0)];
            let last = body.repeat_while_nonzero(&initial, |body, state| {
                let old = body.builder.bitcast(ty, state[1]);
                let new = body.updated(op, scalar, old, operand);
                let new = body.builder.bitcast(bits, new);
                let seen = body.relaxed(atomic, None, &[state[1], new]);
                Values::from_slice(&[
                    body.builder.ins().icmp(IntCC::NotEqual, seen, state[1]),
                    seen,
                ])
            });
            body.builder.bitcast(ty, last[1])
        })
    }

    /// What `op` leaves in memory that held `old`.
    fn updated(&mut self, op: RmwOp, scalar: Scalar, old: Value, operand: Value) -> Value {
        let float = |operator: FloatOperator| operator.on(scalar);
        let (operator, args) = match op {
            RmwOp::Xchg => return operand,
            RmwOp::Nand => {
                let both = self.binary(Opcode::Band, old, operand);
                return self.builder.ins().bnot(both);
            }
            RmwOp::IncWrap => {
                let is_below = self.builder.ins().icmp(IntCC::UnsignedLessThan, old, operand);
                let (next, zero) =
                    (self.with_constant(Opcode::Iadd, old, 1), self.int(scalar.clif(), 0));
                return self.builder.ins().select(is_below, next, zero);
            }
            RmwOp::DecWrap => {
                (Native(Opcode::Umin), [self.with_constant(Opcode::Isub, old, 1), operand])
            }
            RmwOp::UsubCond => {
                (Native(Opcode::Umin), [self.binary(Opcode::Isub, old, operand), old])
            }
            RmwOp::UsubSat => {
                (Native(Opcode::Isub), [old, self.binary(Opcode::Umin, old, operand)])
            }
            RmwOp::Add => (Native(Opcode::Iadd), [old, operand]),
            RmwOp::Sub => (Native(Opcode::Isub), [old, operand]),
            RmwOp::And => (Native(Opcode::Band), [old, operand]),
            RmwOp::Or => (Native(Opcode::Bor), [old, operand]),
            RmwOp::Xor => (Native(Opcode::Bxor), [old, operand]),
            RmwOp::Smin => (Native(Opcode::Smin), [old, operand]),
            RmwOp::Smax => (Native(Opcode::Smax), [old, operand]),
            RmwOp::Umin => (Native(Opcode::Umin), [old, operand]),
            RmwOp::Umax => (Native(Opcode::Umax), [old, operand]),
            RmwOp::Fadd => (float(FloatOp::Add.into()), [old, operand]),
            RmwOp::Fsub => (float(FloatOp::Sub.into()), [old, operand]),
            RmwOp::Fmin => (float(FloatOperator::MINNUM), [old, operand]),
            RmwOp::Fmax => (float(FloatOperator::MAXNUM), [old, operand]),
            RmwOp::Fminimum => (float(FloatOperator::MINIMUM), [old, operand]),
            RmwOp::Fmaximum => (float(FloatOperator::MAXIMUM), [old, operand]),
        };
        self.operate(operator, &args, Facts::default())
    }
}
