//! The basic operations on `i128`, by its halves.

use super::bits::Direction;
use crate::emit::Emitter;
use crate::op::Op;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64, I128};
use cranelift_codegen::ir::{Opcode, Type, Value};

impl Emitter<'_> {
    pub(super) fn expand_wide(&mut self, op: Op, args: &[Value], ty: Type) -> Option<Value> {
        use Opcode::*;
        let (low, high) = match (op, args) {
            (Op::Icmp(condition), &[a, b]) => return Some(self.compare_wide(condition, a, b)),
            (Op::Clif(Ireduce), &[x]) => {
                let low = self.low(x);
                return Some(self.unsigned(ty, low));
            }
            _ if ty != I128 => return None,
            (Op::Clif(Band | Bor | Bxor | Bnot), _) => return Some(self.on_halves(op, args)),
            (Op::Clif(Iconcat), &[low, high]) => (low, high),
            (Op::Clif(Uextend), &[x]) => (self.unsigned(I64, x), self.constant(I64, 0)),
            (Op::Clif(Sextend), &[x]) => {
                let low = self.convert(I64, Sextend, &[x]);
                (low, self.sign_mask(low))
            }
            (Op::Clif(Select), &[condition, yes, no]) => {
                let (yes, no) = (self.halves(yes), self.halves(no));
                (self.select(condition, yes.0, no.0), self.select(condition, yes.1, no.1))
            }
            (Op::Clif(Ineg), &[x]) => {
                let zero = self.constant(I128, 0);
                return Some(self.sub(zero, x));
            }
            (Op::Clif(opcode @ (Iadd | Isub)), &[a, b]) => {
                let ((a0, a1), (b0, b1)) = (self.halves(a), self.halves(b));
                let carrying = if opcode == Iadd { UaddOverflow } else { UsubOverflow };
                let (low, carry) = self.overflowing(carrying, &[a0, b0]);
                let (high, carry) = (self.apply(op, &[a1, b1]), self.unsigned(I64, carry));
                (low, self.apply(op, &[high, carry]))
            }
            (Op::Clif(Imul), &[a, b]) => {
                let ((a0, a1), (b0, b1)) = (self.halves(a), self.halves(b));
                let mut high = self.umulhi(a0, b0);
                for (low, other_high) in [(a0, b1), (b0, a1)] {
                    let cross = self.mul(low, other_high);
                    high = self.add(high, cross);
                }
                (self.mul(a0, b0), high)
            }
            (Op::Clif(opcode @ (Ishl | Ushr | Sshr)), &[x, count]) => {
                self.shift_wide(opcode, x, count)
            }
            _ => return None,
        };
        Some(self.concat(low, high))
    }

    fn compare_wide(&mut self, condition: IntCC, a: Value, b: Value) -> Value {
        let ((a0, a1), (b0, b1)) = (self.halves(a), self.halves(b));
        let (low, high) = (self.icmp(condition.unsigned(), a0, b0), self.icmp(condition, a1, b1));
        match condition {
            IntCC::Equal => self.and(low, high),
            IntCC::NotEqual => self.or(low, high),
            _ => {
                let is_level = self.icmp(IntCC::Equal, a1, b1);
                self.select(is_level, low, high)
            }
        }
    }

    fn shift_wide(&mut self, opcode: Opcode, x: Value, count: Value) -> (Value, Value) {
        let (low, high) = self.halves(x);
        let count = self.unsigned(I32, count);
        let is_far = self.and(count, 64);
        if opcode == Opcode::Ishl {
            let (moved, joined) =
                (self.shl(low, count), self.funnel(Direction::Left, high, low, count));
            return (self.choose(I64, is_far, 0, moved), self.select(is_far, moved, joined));
        }
        let moved = self.apply(opcode, &[high, count]);
        let joined = self.funnel(Direction::Right, high, low, count);
        let fill =
            if opcode == Opcode::Sshr { self.sign_mask(high) } else { self.constant(I64, 0) };
        (self.select(is_far, moved, joined), self.select(is_far, fill, moved))
    }
}
