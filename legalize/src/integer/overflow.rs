//! Arithmetic that reports overflow, or saturates.

use crate::emit::Emitter;
use crate::op::Signedness;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{InstBuilder, Opcode, Value};

impl Emitter<'_> {
    /// The result and the flag of one of CLIF's `*_overflow` instructions.
    pub fn overflowing(&mut self, opcode: Opcode, args: &[Value]) -> (Value, Value) {
        use Opcode::*;
        let (a, b) = (args[0], args[1]);
        let is_legal = self.is_legal(opcode.into(), args, self.type_of(a));
        match opcode {
            UaddOverflow if is_legal => self.ins().uadd_overflow(a, b),
            UsubOverflow if is_legal => self.ins().usub_overflow(a, b),
            UaddOverflow => {
                let sum = self.add(a, b);
                (sum, self.icmp(IntCC::UnsignedLessThan, sum, a))
            }
            UsubOverflow => (self.sub(a, b), self.icmp(IntCC::UnsignedLessThan, a, b)),
            SaddOverflow | SsubOverflow => {
                let (result, lowers) = if opcode == SaddOverflow {
                    (self.add(a, b), IntCC::SignedLessThan)
                } else {
                    (self.sub(a, b), IntCC::SignedGreaterThan)
                };
                let fell = self.icmp(IntCC::SignedLessThan, result, a);
                let should_fall = self.icmp(lowers, b, 0);
                (result, self.xor(fell, should_fall))
            }
            UmulOverflow => {
                let (low, high) = (self.mul(a, b), self.umulhi(a, b));
                (low, self.icmp(IntCC::NotEqual, high, 0))
            }
            SmulOverflow => {
                let (low, high) = (self.mul(a, b), self.apply(Smulhi, &[a, b]));
                let sign = self.sign_mask(low);
                (low, self.icmp(IntCC::NotEqual, high, sign))
            }
            UaddOverflowCin => self.with_carry(UaddOverflow, args),
            SaddOverflowCin => self.with_carry(SaddOverflow, args),
            UsubOverflowBin => self.with_carry(UsubOverflow, args),
            SsubOverflowBin => self.with_carry(SsubOverflow, args),
            _ => unreachable!("{opcode} has no overflow flag"),
        }
    }

    /// If both steps overflow, the second has undone the first.
    fn with_carry(&mut self, opcode: Opcode, args: &[Value]) -> (Value, Value) {
        let (partial, first) = self.overflowing(opcode, &args[..2]);
        let carry = self.truth(args[2]);
        let carry = self.unsigned(self.type_of(partial), carry);
        let (result, second) = self.overflowing(opcode, &[partial, carry]);
        (result, self.xor(first, second))
    }

    /// The sum or difference of the `*_overflow` instruction `opcode`, saturated.
    pub(super) fn saturating(&mut self, opcode: Opcode, a: Value, b: Value) -> Value {
        use Opcode::*;
        let ty = self.type_of(a);
        let signedness = Signedness::when(matches!(opcode, SaddOverflow | SsubOverflow));
        let (_, most) = ty.bounds(signedness == Signedness::Signed);
        if ty.bits() < 32 {
            let (a, b) = (self.resize(I32, signedness, a), self.resize(I32, signedness, b));
            let adds = matches!(opcode, UaddOverflow | SaddOverflow);
            let exact = self.apply(if adds { Iadd } else { Isub }, &[a, b]);
            let limited = match opcode {
                UaddOverflow => self.umin(exact, most),
                UsubOverflow => self.smax(exact, 0),
                _ => self.clamp(exact, !most, most),
            };
            return self.unsigned(ty, limited);
        }
        let (wrapped, overflow) = self.overflowing(opcode, &[a, b]);
        match opcode {
            UaddOverflow => self.choose(ty, overflow, most, wrapped),
            UsubOverflow => self.choose(ty, overflow, 0, wrapped),
            _ => {
                let sign = self.sign_mask(a);
                let limit = self.xor(sign, most);
                self.select(overflow, limit, wrapped)
            }
        }
    }
}
