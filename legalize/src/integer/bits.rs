//! Counting, reversing, rotating and blending bits.

use crate::emit::{Emitter, Operand, Values};
use crate::op::Op;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I16, I32, I128};
use cranelift_codegen::ir::{Opcode, Type, Value};
use halfwave_gpu_ir::Intrinsic;

/// Which way a funnel shift moves the bits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Left,
    Right,
}

impl Emitter<'_> {
    pub(super) fn expand_bits(&mut self, op: Op, args: &[Value], ty: Type) -> Option<Value> {
        use Direction::{Left, Right};
        use Opcode::*;
        Some(match (op, args) {
            (Op::Clif(Band | Bor | Bxor | Bnot | Bitselect | Blendv), _) if ty.is_float() => {
                let args: Values = args.iter().map(|&arg| self.as_integer(arg)).collect();
                let bits = self.apply(op, &args);
                self.bitcast(ty, bits)
            }
            (Op::Clif(Bitselect), _) => self.on_halves(op, args),
            (Op::Clif(Blendv), &[mask, yes, no]) => {
                let is_negative = self.icmp(IntCC::SignedLessThan, mask, 0);
                self.select(is_negative, yes, no)
            }
            (Op::Clif(Rotl), &[x, count]) => self.funnel(Left, x, x, count),
            (Op::Clif(Rotr), &[x, count]) => self.funnel(Right, x, x, count),
            (Op::Gpu(Intrinsic::FunnelLeft), &[a, b, count]) => self.funnel(Left, a, b, count),
            (Op::Gpu(Intrinsic::FunnelRight), &[a, b, count]) => self.funnel(Right, a, b, count),
            (Op::Gpu(Intrinsic::Perm), &[high, low, selectors]) => {
                self.permute(high, low, selectors)
            }
            (Op::Clif(Cls), &[x]) => {
                let sign = self.sign_mask(x);
                let magnitude = self.xor(x, sign);
                let zeros = self.apply(Clz, &[magnitude]);
                self.sub(zeros, 1)
            }
            (Op::Clif(opcode @ (Clz | Ctz | Popcnt | Bitrev)), &[x]) if ty.bits() < 32 => {
                self.in_word(opcode, x)
            }
            (Op::Clif(Bswap), &[x]) if ty.bits() <= 32 => self.swap_bytes(x),
            (Op::Clif(Bitrev | Bswap), &[x]) => {
                let (low, high) = self.halves(x);
                let (low, high) = (self.apply(op, &[low]), self.apply(op, &[high]));
                self.concat(high, low)
            }
            (Op::Clif(opcode @ (Clz | Ctz | Popcnt)), &[x]) => self.count_in_halves(opcode, x),
            _ => return None,
        })
    }

    /// An operation that treats every bit alike, on each half of its operands.
    pub(super) fn on_halves(&mut self, op: Op, args: &[Value]) -> Value {
        let (lows, highs): (Values, Values) = args.iter().map(|&arg| self.halves(arg)).unzip();
        let (low, high) = (self.apply(op, &lows), self.apply(op, &highs));
        self.concat(low, high)
    }

    fn in_word(&mut self, opcode: Opcode, x: Value) -> Value {
        let ty = self.type_of(x);
        let mut word = self.unsigned(I32, x);
        if opcode == Opcode::Ctz {
            word = self.or(word, 1 << ty.bits());
        }
        word = self.apply(opcode, &[word]);
        word = match opcode {
            Opcode::Clz => self.sub(word, 32 - ty.bits()),
            Opcode::Bitrev => self.ushr(word, 32 - ty.bits()),
            _ => word,
        };
        self.unsigned(ty, word)
    }

    fn count_in_halves(&mut self, opcode: Opcode, x: Value) -> Value {
        let (low, high) = self.halves(x);
        let halves = if opcode == Opcode::Clz { [high, low] } else { [low, high] };
        let [near, far] = halves.map(|half| {
            let count = self.apply(opcode, &[half]);
            self.unsigned(I32, count)
        });
        let sum = self.add(near, far);
        let count = if opcode == Opcode::Popcnt { sum } else { self.select(halves[0], near, sum) };
        self.unsigned(I128, count)
    }

    fn swap_bytes(&mut self, x: Value) -> Value {
        let ty = self.type_of(x);
        if self.caps.perm {
            let word = self.padded(I32, x);
            let selectors = if ty == I16 { 0x0c0c_0001 } else { 0x0001_0203 };
            let swapped = self.ternary(Intrinsic::Perm, word, word, selectors);
            return self.unsigned(ty, swapped);
        }
        let rotated = |e: &mut Self, count: u32| {
            let count = count.value(e, I32);
            e.funnel(Direction::Right, x, x, count)
        };
        let odd = rotated(self, 8);
        if ty == I16 {
            return odd;
        }
        let even = rotated(self, 24);
        self.blend(0x00ff_00ff, even, odd)
    }

    /// The high half of `high:low` shifted left, or its low half shifted right.
    pub(super) fn funnel(
        &mut self,
        direction: Direction,
        high: Value,
        low: Value,
        count: Value,
    ) -> Value {
        let ty = self.type_of(high);
        let width = ty.bits();
        let count = self.unsigned(I32, count);
        let is_left = direction == Direction::Left;
        match self.bits(count).map(|count| count as u32 % width) {
            Some(0) => return if is_left { high } else { low },
            Some(count) => {
                return self.funnel_by(high, low, if is_left { width - count } else { count });
            }
            None => {}
        }
        if self.is_legal(Intrinsic::FunnelRight.into(), &[high], ty) {
            let args = match direction {
                Direction::Right => [high, low, count],
                Direction::Left if high == low => [high, low, self.neg(count)],
                Direction::Left => {
                    [self.ushr(high, 1), self.funnel_by(high, low, 1), self.not(count)]
                }
            };
            return self.apply(Intrinsic::FunnelRight, &args);
        }
        // Two shifts make the other half's, so that a count of 0 drops all of it.
        let rest = self.not(count);
        let (upper, lower) = if is_left {
            let lower = self.ushr(low, 1);
            (self.shl(high, count), self.ushr(lower, rest))
        } else {
            let upper = self.shl(high, 1);
            (self.shl(upper, rest), self.ushr(low, count))
        };
        self.or(upper, lower)
    }

    /// The low half of `high:low` shifted right by `count`, which is below the width.
    fn funnel_by(&mut self, high: Value, low: Value, count: u32) -> Value {
        let ty = self.type_of(high);
        if count == 0 {
            return low;
        }
        if ty.bits() > 32 {
            let ((l0, l1), (h0, h1)) = (self.halves(low), self.halves(high));
            let half = ty.bits() / 2;
            let [first, second, third] = if count < half { [l0, l1, h0] } else { [l1, h0, h1] };
            let low = self.funnel_by(second, first, count % half);
            let high = self.funnel_by(third, second, count % half);
            return self.concat(low, high);
        }
        if self.is_legal(Intrinsic::FunnelRight.into(), &[high], ty) {
            return self.ternary(Intrinsic::FunnelRight, high, low, count);
        }
        let (upper, lower) = (self.shl(high, ty.bits() - count), self.ushr(low, count));
        self.or(upper, lower)
    }

    /// `gpu_perm`. A selector below 8 is a byte; 8 to 11 a half's sign; 12 zeros; the rest ones.
    fn permute(&mut self, high: Value, low: Value, selectors: Value) -> Value {
        let source = self.concat(low, high);
        let mut word = self.constant(I32, 0);
        for place in [0, 8, 16, 24] {
            let selector = self.ushr(selectors, place);
            let selector = self.and(selector, 0xff);
            let byte_at = |e: &mut Self, stride: u32, start: u32| {
                let position = e.mul(selector, stride);
                let position = e.add(position, start);
                let shifted = e.ushr(source, position);
                e.unsigned(I8, shifted)
            };
            let (plain, top) = (byte_at(self, 8, 0), byte_at(self, 16, 8));
            let (sign, zeros) = (self.sign_mask(top), self.constant(I8, 0));
            let mut byte = self.constant(I8, 0xff);
            for (limit, choice) in [(13, zeros), (12, sign), (8, plain)] {
                let is_below = self.icmp(IntCC::UnsignedLessThan, selector, limit);
                byte = self.select(is_below, choice, byte);
            }
            let byte = self.unsigned(I32, byte);
            let placed = self.shl(byte, place);
            word = self.or(placed, word);
        }
        word
    }
}
