//! One atomic update for all the lanes of a wave, where they are sure to have one address.
//!
//! Each lane gets what it would if the lanes went one after another, from the lowest up.

use super::atomic::Atomic;
use crate::emit::{Emitter, Operand};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{Opcode, Value, ValueDef};
use halfwave_gpu_ir::{Access, AccessKind, AddressSpace, Facts, Intrinsic, RmwOp};

/// How many values are looked at to prove one uniform.
const FUEL: u32 = 48;

impl Emitter<'_> {
    /// The old contents as each lane sees them, if combining the update pays.
    pub(super) fn combined_update(&mut self, atomic: Atomic, is_used: bool) -> Option<Value> {
        let Access { kind: AccessKind::Rmw(op, operand), address, space, ty, .. } = atomic.access
        else {
            return None;
        };
        let is_shared = matches!(space, AddressSpace::Global | AddressSpace::Lds);
        (is_shared && matches!(atomic.bits, I32 | I64) && self.is_uniform(address, &mut { FUEL }))
            .then_some(())?;
        let is_alike = self.is_uniform(operand, &mut { FUEL });
        let is_idempotent = matches!(
            op,
            RmwOp::And | RmwOp::Or | RmwOp::Smin | RmwOp::Smax | RmwOp::Umin | RmwOp::Umax
        );
        let adds = matches!(op, RmwOp::Add | RmwOp::Sub);
        if ty.is_int() && is_alike && (adds || is_idempotent) {
            Some(self.update_once(atomic, op, operand, adds))
        } else if ty == I32 && (adds || is_idempotent) && !is_used && space == AddressSpace::Global
        {
            Some(self.update_reduced(atomic, op, operand))
        } else {
            let needs_loop =
                op.is_float() && !self.caps.updates(&atomic.access, atomic.facts.flags);
            needs_loop.then(|| self.update_in_turn(atomic, op, operand, is_alike))
        }
    }

    /// Whether all work-items of a wave are sure to have the same `value`, whatever their paths.
    fn is_uniform(&self, value: Value, fuel: &mut u32) -> bool {
        let (function, dfg) = (&*self.function, self.dfg());
        let Some(left) = fuel.checked_sub(1) else { return false };
        *fuel = left;
        let inst = match dfg.value_def(value) {
            ValueDef::Param(block, index) if Some(block) == function.body.layout.entry_block() => {
                return function.kernel().is_some() || function.params[index].inreg;
            }
            ValueDef::Result(inst, _) => inst,
            _ => return false,
        };
        let is_constant =
            || function.access(inst).is_some_and(|it| it.space == AddressSpace::Constant);
        function.is_workgroup_uniform(inst, is_constant)
            && dfg.inst_args(inst).iter().all(|&arg| self.is_uniform(arg, fuel))
    }

    /// How many active lanes there are, and how many of them are below this one.
    fn count_and_rank(&mut self) -> (Value, Value) {
        let active = self.active_lanes();
        let (count, mut rank) = (self.apply(Opcode::Popcnt, &[active]), 0.value(self, I32));
        for (word, count_below) in
            self.words(active).into_iter().zip([Intrinsic::MbcntLo, Intrinsic::MbcntHi])
        {
            rank = self.build(count_below.into(), &[word, rank], I32, Facts::default());
        }
        (self.unsigned(I32, count), rank)
    }

    /// What `access` gives in the first active lane, which alone makes it.
    fn in_first_lane(
        &mut self,
        rank: Value,
        atomic: Atomic,
        access: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let (is_first, nothing) = (self.icmp(IntCC::Equal, rank, 0), self.undefined(atomic.bits));
        let [old] = self.unless(is_first, [nothing], |e| [access(e)]);
        self.across_lanes(Intrinsic::ReadFirstLane, old, &[])
    }

    /// All lanes have the same integer operand.
    fn update_once(&mut self, atomic: Atomic, op: RmwOp, operand: Value, adds: bool) -> Value {
        let (count, rank) = self.count_and_rank();
        let times = |e: &mut Self, count| {
            let count = e.unsigned(atomic.bits, count);
            e.mul(operand, count)
        };
        let total = if adds { times(self, count) } else { operand };
        let old = self.in_first_lane(rank, atomic, |e| e.update(atomic.with_operand(op, total)));
        let earlier = if adds { times(self, rank) } else { operand };
        let changed = self.updated(AccessKind::Rmw(op, earlier), atomic.bits, old);
        if adds { changed } else { self.select(rank, changed, old) }
    }

    /// A whole wave reduces its integer operands first. The result means nothing.
    fn update_reduced(&mut self, atomic: Atomic, op: RmwOp, operand: Value) -> Value {
        let (active, lane) =
            (self.active_lanes(), self.build(Intrinsic::LaneId.into(), &[], I32, Facts::default()));
        let (is_whole, zero) = (self.icmp(IntCC::Equal, active, -1), 0.value(self, I32));
        let combiner = if op == RmwOp::Sub { RmwOp::Add } else { op };
        let [total, rank] = self
            .unless(is_whole, [operand, zero], |e| [e.reduce_whole_wave(combiner, operand), lane]);
        self.in_first_lane(rank, atomic, |e| e.update(atomic.with_operand(op, total)))
    }

    /// Floats do not associate, so the wave applies each lane's operand in turn, and swaps once.
    fn update_in_turn(
        &mut self,
        atomic: Atomic,
        op: RmwOp,
        operand: Value,
        is_alike: bool,
    ) -> Value {
        let (ty, (count, rank)) = (atomic.access.ty, self.count_and_rank());
        let guess = self.first_guess(atomic);
        let guess = self.across_lanes(Intrinsic::ReadFirstLane, guess, &[]);
        let (own, turns) = match is_alike {
            true => (self.sub(count, rank), count),
            false => (
                self.build(Intrinsic::LaneId.into(), &[], I32, Facts::default()),
                self.active_lanes(),
            ),
        };
        let [_, old] = self.repeat([guess, guess], |e, [guess, _]| {
            let [new, old, _] = e.repeat([guess, guess, turns], |e, [current, old, turns]| {
                let (turn, operand, turns) = if is_alike {
                    (turns, operand, e.sub(turns, 1))
                } else {
                    let lane = e.first_lane(turns);
                    (
                        lane,
                        e.across_lanes(Intrinsic::ReadLane, operand, &[lane]),
                        e.without_first_lane(turns),
                    )
                };
                let is_own = e.icmp(IntCC::Equal, turn, own);
                let old = e.select(is_own, current, old);
                let next = e.updated(AccessKind::Rmw(op, operand), ty, current);
                ([next, old, turns], e.icmp(IntCC::NotEqual, turns, 0))
            });
            let seen = e.in_first_lane(rank, atomic, |e| e.compare_and_swap(atomic, guess, new));
            ([seen, old], e.icmp(IntCC::NotEqual, seen, guess))
        });
        old
    }
}
