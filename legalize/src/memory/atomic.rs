//! Atomic accesses: the hardware's own where it has them, and else loops of compare-and-swap.
//!
//! Values travel as integers of the accessed size. No other work-item sees private memory, so plain
//! accesses do there.

use super::Place;
use crate::emit::{Emitter, Operand, Values};
use crate::op::Op;
use crate::vector::{Input, lane_type};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I16, I32, I64, I128};
use cranelift_codegen::ir::{Inst, Opcode, Type, Value};
use halfwave_gpu_ir::{
    Access, AccessKind, AddressSpace, Atomicity, Facts, Intrinsic, Ordering, RmwOp,
};

/// An atomic access whose operands are integers of type `bits`.
#[derive(Clone, Copy)]
pub(super) struct Atomic {
    pub access: Access,
    pub bits: Type,
    atomicity: Atomicity,
    pub facts: Facts,
}

impl Atomic {
    pub fn with_operand(self, op: RmwOp, operand: Value) -> Self {
        Self { access: Access { kind: AccessKind::Rmw(op, operand), ..self.access }, ..self }
    }
}

impl Emitter<'_> {
    pub(super) fn legalize_atomic(&mut self, inst: Inst, mut access: Access) {
        let bits = Type::int(access.ty.bits() as u16).expect("the verifier bounds the size");
        let mut integer = |value| {
            let words = self.words_of(value);
            self.join(bits, &words)
        };
        access.kind = match access.kind {
            AccessKind::Load => AccessKind::Load,
            AccessKind::Store(value) => AccessKind::Store(integer(value)),
            AccessKind::Rmw(op, value) => AccessKind::Rmw(op, integer(value)),
            AccessKind::Cas { expected, replacement } => {
                AccessKind::Cas { expected: integer(expected), replacement: integer(replacement) }
            }
        };
        if let Some(private) = self.private_part(access.address) {
            (access.address, access.space) = (private, AddressSpace::Private);
        }
        if self.function.is_big_endian(inst) {
            return self.refuse("big-endian atomics are not supported".into());
        }
        if bits == I128 && access.space != AddressSpace::Private {
            return self.refuse("128-bit atomics are not supported outside the stack".into());
        }
        let atomicity = access.atomicity.unwrap_or(Atomicity::STRONGEST);
        let atomic =
            Atomic { access, bits, atomicity, facts: self.function.facts[inst].flags.into() };
        let is_used = self
            .dfg()
            .inst_results(inst)
            .iter()
            .any(|&old| self.scratch.used_updates.contains(&old));
        let old = self.combined_update(atomic, is_used).unwrap_or_else(|| self.atomic(atomic));
        if let Some(&result) = self.dfg().inst_results(inst).first() {
            let words = self.words(old);
            self.define_by_words(result, &words);
        }
    }

    /// The private address that a flat one is known to stand for.
    fn private_part(&mut self, address: Value) -> Option<Value> {
        let (base, offset) = self.made_with_constant(Opcode::Iadd, address).unwrap_or((address, 0));
        let [low, high] = self.made_by(Opcode::Iconcat, base)?;
        let [space] = self.made_by(Intrinsic::Aperture, high)?;
        (self.space_named(space) == AddressSpace::Private).then(|| self.add(low, offset))
    }

    pub fn atomicity_codes(&mut self, atomicity: Atomicity) -> [Value; 2] {
        [atomicity.ordering as u32, atomicity.scope as u32].map(|code| code.value(self, I32))
    }

    /// Makes the access, and gives the old contents; a store gives the new ones.
    fn atomic(&mut self, atomic: Atomic) -> Value {
        let Access { kind, address, space, .. } = atomic.access;
        // The hardware drops a 64-bit update that lands in private memory, and where a load or a
        // store would have to be split for that memory, it must stay whole for any other.
        let updates = !matches!(kind, AccessKind::Load | AccessKind::Store(_));
        match space {
            AddressSpace::Private => self.private_atomic(atomic, address),
            AddressSpace::Flat
                if atomic.bits == I64 && (updates || !self.caps.wide_flat_private) =>
            {
                let ((low, high), aperture) =
                    (self.halves(address), self.aperture(AddressSpace::Private));
                let is_private = self.icmp(IntCC::Equal, high, aperture);
                let private = |e: &mut Self| [e.private_atomic(atomic, low)];
                self.either(is_private, [I64], private, |e| [e.shared_atomic(atomic)])[0]
            }
            _ => self.shared_atomic(atomic),
        }
    }

    /// The same in memory that other work-items can reach.
    fn shared_atomic(&mut self, atomic: Atomic) -> Value {
        match atomic.access.kind {
            AccessKind::Load => {
                self.atomic_call(Intrinsic::AtomicLoad, atomic, &[], &[atomic.bits])[0]
            }
            AccessKind::Store(value) => {
                self.atomic_call(Intrinsic::AtomicStore, atomic, &[value], &[]);
                value
            }
            _ => self.update(atomic),
        }
    }

    fn atomic_call(
        &mut self,
        callee: Intrinsic,
        atomic: Atomic,
        operands: &[Value],
        results: &[Type],
    ) -> Values {
        let mut args = Values::from_slice(operands);
        args.insert(0, atomic.access.address);
        args.push(self.space_code(atomic.access.space));
        args.extend(self.atomicity_codes(atomic.atomicity));
        let inst = self.call(callee, &args, results, atomic.facts);
        self.dfg().inst_results(inst).into()
    }

    fn private_atomic(&mut self, atomic: Atomic, address: Value) -> Value {
        let place = Place::new(address, AddressSpace::Private, atomic.access.align);
        let carrier = self.carrier_of(atomic.bits);
        let old = if let AccessKind::Store(value) = atomic.access.kind {
            value
        } else {
            let loaded = self.read(place, carrier);
            let words = self.words(loaded);
            self.join(atomic.bits, &words)
        };
        if atomic.access.kind != AccessKind::Load {
            let new = self.updated(atomic.access.kind, atomic.access.ty, old);
            let words = self.words(new);
            let stored = self.join(carrier, &words);
            self.write(place, stored);
        }
        old
    }

    /// A read-modify-write or a compare-and-swap of shared memory.
    pub(super) fn update(&mut self, mut atomic: Atomic) -> Value {
        let (bits, ty) = (atomic.bits, atomic.access.ty);
        match atomic.access.kind {
            AccessKind::Cas { expected, replacement } if bits.bits() >= 32 => {
                return self.compare_and_swap(atomic, expected, replacement);
            }
            AccessKind::Rmw(RmwOp::Xchg | RmwOp::And | RmwOp::Or | RmwOp::Xor, _) => {
                atomic.access.ty = bits
            }
            _ if self.caps.updates(&atomic.access, atomic.facts.flags) => {}
            // Addition works in more places than subtraction.
            AccessKind::Rmw(RmwOp::Sub, operand) if ty == bits => {
                atomic.access.kind = AccessKind::Rmw(RmwOp::Add, self.neg(operand));
            }
            AccessKind::Rmw(RmwOp::Fsub, operand) => {
                let signs = (1..=ty.lane_count()).map(|lane| 1_u64 << (lane * ty.lane_bits() - 1));
                atomic.access.kind =
                    AccessKind::Rmw(RmwOp::Fadd, self.xor(operand, signs.sum::<u64>()));
            }
            _ => {}
        }
        let access = atomic.access;
        match access.kind {
            AccessKind::Rmw(op, operand) if self.caps.updates(&access, atomic.facts.flags) => {
                let args = [self.bitcast(access.ty, operand), (op as u32).value(self, I32)];
                let old = self.atomic_call(Intrinsic::AtomicRmw, atomic, &args, &[access.ty])[0];
                self.bitcast(bits, old)
            }
            _ if bits.bits() >= 32 => {
                self.swap_until_done(atomic, |e, old| e.updated(access.kind, access.ty, old))
            }
            _ => self.update_in_word(atomic),
        }
    }

    pub(super) fn compare_and_swap(
        &mut self,
        atomic: Atomic,
        expected: Value,
        new: Value,
    ) -> Value {
        self.atomic_call(Intrinsic::AtomicCas, atomic, &[expected, new], &[atomic.bits])[0]
    }

    /// The contents with which a loop of swaps starts.
    pub(super) fn first_guess(&mut self, atomic: Atomic) -> Value {
        let relaxed = Atomicity { ordering: Ordering::Relaxed, ..atomic.atomicity };
        let first = Atomic { atomicity: relaxed, ..atomic };
        self.atomic_call(Intrinsic::AtomicLoad, first, &[], &[atomic.bits])[0]
    }

    fn swap_until_done(
        &mut self,
        atomic: Atomic,
        change: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Value {
        let guess = self.first_guess(atomic);
        let [old] = self.repeat([guess], |e, [guess]| {
            let new = change(e, guess);
            let seen = e.compare_and_swap(atomic, guess, new);
            ([seen], e.icmp(IntCC::NotEqual, seen, guess))
        });
        old
    }

    /// Updates a byte or a half through the word around it.
    fn update_in_word(&mut self, atomic: Atomic) -> Value {
        let Atomic { access, bits, .. } = atomic;
        let (mut word, mut position) = (Atomic { bits: I32, ..atomic }, self.constant(I32, 0));
        if access.align < 4 {
            word.access.address = self.and(access.address, !3);
            let low = self.unsigned(I32, access.address);
            // Shifts read only the low five bits of their count.
            position = self.shl(low, 3);
        }
        let ones = bits.bounds(false).1.value(self, I32);
        let mask = self.shl(ones, position);
        let field = |e: &mut Self, whole| {
            let shifted = e.ushr(whole, position);
            e.unsigned(bits, shifted)
        };
        let old = self.swap_until_done(word, |e, whole| {
            let old = field(e, whole);
            let new = e.updated(access.kind, access.ty, old);
            let new = e.padded(I32, new);
            let placed = e.shl(new, position);
            e.blend(mask, placed, whole)
        });
        field(self, old)
    }

    /// What an access of the type `accessed` leaves in memory that held the bits `old`.
    pub(crate) fn updated(&mut self, kind: AccessKind, accessed: Type, old: Value) -> Value {
        let (op, operand) = match kind {
            AccessKind::Load => return old,
            AccessKind::Store(new) | AccessKind::Rmw(RmwOp::Xchg, new) => return new,
            AccessKind::Cas { expected, replacement } => {
                let matches = self.icmp(IntCC::Equal, old, expected);
                return self.select(matches, replacement, old);
            }
            AccessKind::Rmw(op, operand) => (op, operand),
        };
        let bits = self.type_of(old);
        let Some(op) = combiner(op, accessed) else {
            return self.combine_integers(op, accessed, old, operand);
        };
        let ty = lane_type(accessed);
        let ty = if matches!(
            op,
            Op::Clif(Opcode::Fadd | Opcode::Fsub | Opcode::Fmin | Opcode::Fmax) | Op::Gpu(_)
        ) {
            ty
        } else {
            ty.as_int()
        };
        let inputs = [old, operand].map(|value| {
            let words = self.words(value);
            Input { ty, lanes: self.words_to_lanes(&words, ty) }
        });
        let [lanes, _] = self.lanewise(op, &inputs, ty, 1, Facts::default());
        let words = self.lanes_to_words(&lanes, ty);
        self.join(bits, &words)
    }

    /// The updates that are no one operation.
    fn combine_integers(&mut self, op: RmwOp, ty: Type, old: Value, operand: Value) -> Value {
        match op {
            RmwOp::Nand => {
                let both = self.and(old, operand);
                self.not(both)
            }
            RmwOp::IncWrap if ty.is_int() => {
                let (is_below, next) =
                    (self.icmp(IntCC::UnsignedLessThan, old, operand), self.add(old, 1));
                self.select(is_below, next, 0)
            }
            // Both 0 and anything above the operand leave a predecessor that is not below it.
            RmwOp::DecWrap if ty.is_int() => {
                let previous = self.sub(old, 1);
                self.umin(previous, operand)
            }
            // A difference that wraps is greater than what it came from.
            RmwOp::UsubCond if ty.is_int() => {
                let difference = self.sub(old, operand);
                self.umin(difference, old)
            }
            RmwOp::UsubSat if ty.is_int() => {
                let taken = self.umin(old, operand);
                self.sub(old, taken)
            }
            _ => {
                self.refuse(format!("the atomic operation {} is not supported on {ty}", op.name()));
                old
            }
        }
    }
}

/// The operation that combines each lane of type `ty`, if there is one.
fn combiner(op: RmwOp, ty: Type) -> Option<Op> {
    let on_floats = |float: Op, bf16: Intrinsic| match lane_type(ty) {
        I16 => Some(bf16.into()),
        lane => lane.is_float().then_some(float),
    };
    let opcode = match op {
        RmwOp::Add => Opcode::Iadd,
        RmwOp::Sub => Opcode::Isub,
        RmwOp::And => Opcode::Band,
        RmwOp::Or => Opcode::Bor,
        RmwOp::Xor => Opcode::Bxor,
        RmwOp::Smin => Opcode::Smin,
        RmwOp::Smax => Opcode::Smax,
        RmwOp::Umin => Opcode::Umin,
        RmwOp::Umax => Opcode::Umax,
        RmwOp::Fadd => return on_floats(Opcode::Fadd.into(), Intrinsic::Bf16Add),
        RmwOp::Fsub => return on_floats(Opcode::Fsub.into(), Intrinsic::Bf16Sub),
        RmwOp::Fmin => return on_floats(Intrinsic::Minnum.into(), Intrinsic::Bf16Minnum),
        RmwOp::Fmax => return on_floats(Intrinsic::Maxnum.into(), Intrinsic::Bf16Maxnum),
        RmwOp::Fminimum => return on_floats(Opcode::Fmin.into(), Intrinsic::Bf16Minimum),
        RmwOp::Fmaximum => return on_floats(Opcode::Fmax.into(), Intrinsic::Bf16Maximum),
        RmwOp::Xchg | RmwOp::Nand | RmwOp::IncWrap | RmwOp::DecWrap => return None,
        RmwOp::UsubCond | RmwOp::UsubSat => return None,
    };
    Some(opcode.into())
}
