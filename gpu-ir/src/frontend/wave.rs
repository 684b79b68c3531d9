//! Operations across the lanes of a wave, for either wave size.

use super::{ControlBuilder, GpuBuilder, Operand};
use crate::{Intrinsic, RmwOp};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F16, F32, I8, I16, I32, I64};
use cranelift_codegen::ir::{InstBuilder, Value};
use cranelift_frontend::FunctionBuilder;

const WIDEST_WAVE: u32 = 64;

/// Votes, shuffles, reductions and scans for a [`FunctionBuilder`]. Only the active lanes take
/// part. A shuffle from a lane that is not active gives any value.
pub trait WaveBuilder {
    /// The lanes in a wave, as an `i32` that the compiler folds.
    fn wave_size(&mut self) -> Value;

    /// An `i64` with a bit for each lane in which `condition` is not 0.
    fn ballot(&mut self, condition: Value) -> Value;

    /// Whether `condition` is not 0 in some lane.
    fn wave_any(&mut self, condition: Value) -> Value;

    /// Whether `condition` is 0 in no lane.
    fn wave_all(&mut self, condition: Value) -> Value;

    /// `value` in `lane`, modulo the wave size.
    fn shuffle(&mut self, value: Value, lane: impl Into<Operand>) -> Value;

    /// `value` in the lane whose number differs from this one's in the bits of `mask`.
    fn shuffle_xor(&mut self, value: Value, mask: impl Into<Operand>) -> Value;

    /// `value` so many lanes below, or this lane's own if there is none.
    fn shuffle_up(&mut self, value: Value, distance: impl Into<Operand>) -> Value;

    /// `value` so many lanes above, or this lane's own if there is none.
    fn shuffle_down(&mut self, value: Value, distance: impl Into<Operand>) -> Value;

    /// Combines the lanes' values in any order, by a sum, an extremum or a bitwise `op`. One on
    /// floats takes an `i16` as bf16, and combines that and `f16` in `f32`.
    fn wave_reduce(&mut self, op: RmwOp, value: Value) -> Value;

    /// Combines the values of this lane and of those below it. `combine` is associative, and gets
    /// the lower lanes' part first.
    fn wave_scan(
        &mut self,
        value: Value,
        combine: impl FnMut(&mut Self, Value, Value) -> Value,
    ) -> Value;

    /// The same without this lane's own value. The lowest lane gets `first`.
    fn wave_exclusive_scan(
        &mut self,
        value: Value,
        first: Value,
        combine: impl FnMut(&mut Self, Value, Value) -> Value,
    ) -> Value;
}

impl WaveBuilder for FunctionBuilder<'_> {
    fn wave_size(&mut self) -> Value {
        self.apply(Intrinsic::WaveSize, &[], I32)
    }

    fn ballot(&mut self, condition: Value) -> Value {
        let vote = self.ins().icmp_imm_u(IntCC::NotEqual, condition, 0);
        self.apply(Intrinsic::Ballot, &[vote], I64)
    }

    fn wave_any(&mut self, condition: Value) -> Value {
        let votes = self.ballot(condition);
        self.ins().icmp_imm_u(IntCC::NotEqual, votes, 0)
    }

    fn wave_all(&mut self, condition: Value) -> Value {
        let fails = self.ins().icmp_imm_u(IntCC::Equal, condition, 0);
        let votes = self.ballot(fails);
        self.ins().icmp_imm_u(IntCC::Equal, votes, 0)
    }

    fn shuffle(&mut self, value: Value, lane: impl Into<Operand>) -> Value {
        let lane = lane.into().value(self, I32);
        let address = self.ins().ishl_imm_u(lane, 2);
        self.apply(Intrinsic::Bpermute, &[address, value], self.type_of(value))
    }

    fn shuffle_xor(&mut self, value: Value, mask: impl Into<Operand>) -> Value {
        let (lane, mask) = (self.lane_id(), mask.into().value(self, I32));
        let source = self.ins().bxor(lane, mask);
        self.shuffle(value, source)
    }

    fn shuffle_up(&mut self, value: Value, distance: impl Into<Operand>) -> Value {
        let (lane, distance) = (self.lane_id(), distance.into().value(self, I32));
        let source = self.ins().isub(lane, distance);
        shuffle_within_wave(self, value, source)
    }

    fn shuffle_down(&mut self, value: Value, distance: impl Into<Operand>) -> Value {
        let (lane, distance) = (self.lane_id(), distance.into().value(self, I32));
        let source = self.ins().iadd(lane, distance);
        shuffle_within_wave(self, value, source)
    }

    fn wave_reduce(&mut self, op: RmwOp, value: Value) -> Value {
        let ty = self.type_of(value);
        let wide = match (ty, op) {
            (F16, _) => self.ins().fpromote(F32, value),
            (I16, _) if op.is_float() => self.bf16_to_f32(value),
            (I8 | I16, RmwOp::Smin | RmwOp::Smax) => self.ins().sextend(I32, value),
            (I8 | I16, _) => self.ins().uextend(I32, value),
            _ => value,
        };
        let code = self.ins().iconst(I32, op as i64);
        let total = self.apply(Intrinsic::WaveReduce, &[wide, code], self.type_of(wide));
        match ty {
            F16 => self.ins().fdemote(F16, total),
            I16 if op.is_float() => self.bf16_from_float(total),
            I8 | I16 => self.ins().ireduce(ty, total),
            _ => total,
        }
    }

    fn wave_scan(
        &mut self,
        value: Value,
        combine: impl FnMut(&mut Self, Value, Value) -> Value,
    ) -> Value {
        let combine = std::cell::RefCell::new(combine);
        let active = active_lanes(self);
        let after_run = self.ins().iadd_imm_u(active, 1);
        let after_gap = self.ins().band(active, after_run);
        let has_gaps = self.ins().icmp_imm_u(IntCC::NotEqual, after_gap, 0);
        let [scanned] = self.if_else(
            has_gaps,
            |b| [scan_serially(b, value, active, &mut *combine.borrow_mut())],
            |b| [scan_by_doubling(b, value, &mut *combine.borrow_mut())],
        );
        scanned
    }

    fn wave_exclusive_scan(
        &mut self,
        value: Value,
        first: Value,
        combine: impl FnMut(&mut Self, Value, Value) -> Value,
    ) -> Value {
        let scanned = self.wave_scan(value, combine);
        let (active, lane, all) = (active_lanes(self), self.lane_id(), self.ins().iconst(I64, -1));
        let from_here = self.ins().ishl(all, lane);
        let below = self.ins().band_not(active, from_here);
        let previous = highest_lane(self, below);
        let earlier = self.shuffle(scanned, previous);
        self.ins().select(below, earlier, first)
    }
}

fn active_lanes(b: &mut FunctionBuilder) -> Value {
    let always = b.ins().iconst(I8, 1);
    b.ballot(always)
}

fn highest_lane(b: &mut FunctionBuilder, lanes: Value) -> Value {
    let above = b.ins().clz(lanes);
    let above = b.ins().ireduce(I32, above);
    b.ins().bxor_imm_u(above, i64::from(WIDEST_WAVE - 1))
}

fn shuffle_within_wave(b: &mut FunctionBuilder, value: Value, source: Value) -> Value {
    let (lane, size) = (b.lane_id(), b.wave_size());
    let exists = b.ins().icmp(IntCC::UnsignedLessThan, source, size);
    let source = b.ins().select(exists, source, lane);
    b.shuffle(value, source)
}

/// For when every lane below an active one is active.
fn scan_by_doubling<'f>(
    b: &mut FunctionBuilder<'f>,
    value: Value,
    mut combine: impl FnMut(&mut FunctionBuilder<'f>, Value, Value) -> Value,
) -> Value {
    let lane = b.lane_id();
    (0..WIDEST_WAVE.ilog2()).fold(value, |partial, step| {
        let distance = b.ins().iconst(I32, 1 << step);
        let source = b.ins().isub(lane, distance);
        let earlier = b.shuffle(partial, source);
        let exists = b.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, lane, distance);
        b.if_else(exists, |b| [combine(b, earlier, partial)], |_| [partial])[0]
    })
}

/// Goes down the `active` lanes, and puts each one's value in front for those above it.
fn scan_serially<'f>(
    b: &mut FunctionBuilder<'f>,
    value: Value,
    active: Value,
    mut combine: impl FnMut(&mut FunctionBuilder<'f>, Value, Value) -> Value,
) -> Value {
    let (lane, one) = (b.lane_id(), b.ins().iconst(I64, 1));
    let take_highest = |b: &mut FunctionBuilder<'f>, [left, partial]: [Value; 2]| {
        let source = highest_lane(b, left);
        let earlier = b.apply(Intrinsic::ReadLane, &[value, source], b.type_of(value));
        let is_above = b.ins().icmp(IntCC::UnsignedGreaterThan, lane, source);
        let [partial] = b.if_else(is_above, |b| [combine(b, earlier, partial)], |_| [partial]);
        let bit = b.ins().ishl(one, source);
        [b.ins().bxor(left, bit), partial]
    };
    b.while_loop([active, value], |_, [left, _]| left, take_highest)[1]
}
