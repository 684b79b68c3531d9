//! LLVM's integer operations and comparisons, on wide types.

use super::super::body::{Body, same_types};
use super::super::emit::Operator::Native;
use super::super::integer::{Checked, signedness_of};
use super::super::value::Values;
use super::{Words, integer_bits};
use crate::ast::Signedness::{self, Signed, Unsigned};
use crate::ast::{IntegerOp, Operand, Span};
use crate::types::{Scalar, Type};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Opcode, Value};
use halfwave_gpu_ir::{Error, Facts, Result};

impl Body<'_> {
    pub fn wide_integer(&mut self, op: IntegerOp, operands: &[Operand]) -> Result<Span> {
        let bits = integer_bits(operands)?;
        self.map_words(operands, |body, args| {
            let result = body.integer_words(op, bits, args);
            body.scalars_from(&result, operands[0].ty.elements().0)
        })
    }

    /// The result may have anything above its `bits` bits.
    fn integer_words(&mut self, op: IntegerOp, bits: u32, args: &[&[Value]]) -> Words {
        use IntegerOp::*;
        let (a, length) = (args[0], args[0].len());
        let padding = 32 * length as u32 - bits;
        let each_word = |body: &mut Self, opcode| -> Words {
            a.iter().map(|&word| body.operate(Native(opcode), &[word], Facts::default())).collect()
        };
        let choose = |body: &mut Self, condition| {
            let is_first = body.compare_numbers(condition, bits, args);
            body.select_words(is_first, a, args[1])
        };
        let saturate = |body: &mut Self, op, signedness| {
            let exact = body.exactly(op, signedness, bits, args);
            body.saturate_words(&exact, bits, signedness)
        };
        match op {
            Add => self.add_words(a, args[1]),
            Sub => self.subtract_words(a, args[1]),
            Mul => self.multiply_words(a, args[1]),
            Udiv | Urem => self.divide_words(a, args[1])[usize::from(op == Urem)].clone(),
            Sdiv | Srem => {
                let (dividend, sign) = self.magnitude(a, bits);
                let (divisor, divisor_sign) = self.magnitude(args[1], bits);
                let [quotient, remainder] = self.divide_words(&dividend, &divisor);
                if op == Srem {
                    return self.with_sign(&remainder, sign);
                }
                let sign = self.binary(Opcode::Bxor, sign, divisor_sign);
                self.with_sign(&quotient, sign)
            }
            Shl => self.shift_words_left(a, args[1][0]),
            Lshr => self.shift_words_right(a, args[1][0], Unsigned),
            Ashr => {
                let extended = self.extend_words(a, bits, Signed, length);
                self.shift_words_right(&extended, args[1][0], Signed)
            }
            And => self.bitwise_words(Opcode::Band, a, args[1]),
            Or => self.bitwise_words(Opcode::Bor, a, args[1]),
            Xor => self.bitwise_words(Opcode::Bxor, a, args[1]),
            Umin => choose(self, IntCC::UnsignedLessThan),
            Umax => choose(self, IntCC::UnsignedGreaterThan),
            Smin => choose(self, IntCC::SignedLessThan),
            Smax => choose(self, IntCC::SignedGreaterThan),
            UaddSat => saturate(self, Checked::Add, Unsigned),
            SaddSat => saturate(self, Checked::Add, Signed),
            UsubSat => saturate(self, Checked::Sub, Unsigned),
            SsubSat => saturate(self, Checked::Sub, Signed),
            Abs => self.magnitude(a, bits).0,
            CountOnes => {
                let counts = each_word(self, Opcode::Popcnt).into_iter();
                let count = counts.reduce(|sum, count| self.binary(Opcode::Iadd, sum, count));
                self.small_number(count.expect("a number has words"), length)
            }
            LeadingZeros => {
                let count = self.count_zeros(Opcode::Clz, a);
                let count = self.with_constant(Opcode::Isub, count, padding.into());
                self.small_number(count, length)
            }
            TrailingZeros => {
                let count = self.count_zeros(Opcode::Ctz, a);
                let count = self.with_constant(Opcode::Umin, count, bits.into());
                self.small_number(count, length)
            }
            ReverseBits | ReverseBytes => {
                let opcode = if op == ReverseBits { Opcode::Bitrev } else { Opcode::Bswap };
                let mut words = each_word(self, opcode);
                words.reverse();
                let padding = self.code(padding);
                self.shift_words_right(&words, padding, Unsigned)
            }
            FunnelLeft | FunnelRight => self.funnel_words(op, bits, args),
        }
    }

    /// One side moves by the width less the amount. That may be the whole width, so it takes two
    /// shifts.
    fn funnel_words(&mut self, op: IntegerOp, bits: u32, args: &[&[Value]]) -> Words {
        let amount = self.small_remainder(args[2], bits);
        let (one, most) = (self.code(1), self.code(bits - 1));
        let rest = self.binary(Opcode::Isub, most, amount);
        let (left, right): (&[Value], &[Value]) = match op {
            IntegerOp::FunnelLeft => (&[amount], &[one, rest]),
            _ => (&[one, rest], &[amount]),
        };
        let high = left.iter().fold(args[0].to_vec(), |high, &by| self.shift_words_left(&high, by));
        let low = right
            .iter()
            .fold(args[1].to_vec(), |low, &by| self.shift_words_right(&low, by, Unsigned));
        self.bitwise_words(Opcode::Bor, &high, &low)
    }

    /// The result of `op` in so many words that it cannot wrap, even as a signed number.
    fn exactly(
        &mut self,
        op: Checked,
        signedness: Signedness,
        bits: u32,
        args: &[&[Value]],
    ) -> Words {
        let length = args[0].len() * if op == Checked::Mul { 2 } else { 1 } + 1;
        let [a, b] = [0, 1].map(|side| self.extend_words(args[side], bits, signedness, length));
        match op {
            Checked::Add => self.add_words(&a, &b),
            Checked::Sub => self.subtract_words(&a, &b),
            Checked::Mul => self.multiply_words(&a, &b),
        }
    }

    fn overflows(&mut self, exact: &[Value], bits: u32, signedness: Signedness) -> Value {
        let wrapped = self.extend_words(exact, bits, signedness, exact.len());
        self.compare_words(IntCC::NotEqual, exact, &wrapped)
    }

    fn saturate_words(&mut self, exact: &[Value], bits: u32, signedness: Signedness) -> Words {
        let (overflows, is_negative) =
            (self.overflows(exact, bits, signedness), self.is_negative(exact));
        let bound = self.extreme(is_negative, bits, signedness);
        self.select_words(overflows, &bound, exact)
    }

    pub fn wide_shift_saturating(
        &mut self,
        signedness: Signedness,
        operands: &[Operand],
    ) -> Result<Span> {
        let bits = integer_bits(operands)?;
        self.map_words(operands, |body, args| {
            let extended = body.extend_words(args[0], bits, signedness, 2 * args[0].len());
            let exact = body.shift_words_left(&extended, args[1][0]);
            let result = body.saturate_words(&exact, bits, signedness);
            body.scalars_from(&result, operands[0].ty.elements().0)
        })
    }

    pub fn wide_with_overflow(
        &mut self,
        op: Checked,
        signedness: Signedness,
        operands: &[Operand],
    ) -> Result<Span> {
        let bits = integer_bits(operands)?;
        let mut overflows = Values::new();
        let results = self.map_words(operands, |body, args| {
            let exact = body.exactly(op, signedness, bits, args);
            overflows.push(body.overflows(&exact, bits, signedness));
            body.scalars_from(&exact, operands[0].ty.elements().0)
        })?;
        let overflows = self.record(&overflows);
        Ok(self.joined(&[results, overflows]))
    }

    fn compare_numbers(&mut self, condition: IntCC, bits: u32, args: &[&[Value]]) -> Value {
        let signedness = signedness_of(condition);
        let [a, b] = [args[0], args[1]].map(|n| self.extend_words(n, bits, signedness, n.len()));
        self.compare_words(condition, &a, &b)
    }

    /// Buffer pointers compare as the integers that `ptrtoint` gives.
    pub fn compare_wide(&mut self, condition: IntCC, operands: &[Operand]) -> Result<Span> {
        same_types(operands[0].ty, operands)?;
        let bits = operands[0].ty.elements().0.bits().expect("a wide type has bits");
        self.map_words(operands, |body, args| {
            Ok(Values::from_slice(&[body.compare_numbers(condition, bits, args)]))
        })
    }

    /// `llvm.scmp` and `llvm.ucmp`, where `less` is the comparison that gives -1.
    pub fn wide_order(&mut self, less: IntCC, operands: &[Operand], to: Scalar) -> Result<Span> {
        let bits = integer_bits(operands)?;
        self.map_words(operands, |body, args| {
            let [is_less, differs] =
                [less, IntCC::NotEqual].map(|test| body.compare_numbers(test, bits, args));
            Ok(Values::from_slice(&[body.three_way(is_less, differs, to)]))
        })
    }

    /// Which of the constant `cases` equals `value`, or their count if none does.
    pub fn wide_case_number(&mut self, value: Operand, cases: &[[Operand; 2]]) -> Result<Value> {
        let Type::WideInt(_) = value.ty else {
            return Err(Error::invalid(format!("this operation does not take {}", value.ty)));
        };
        let words = self.words_of(value)?;
        let mut number = self.code(cases.len() as u32);
        for (index, &[case, _]) in (0..).zip(cases) {
            if case.ty != value.ty || case.local().is_some() {
                return Err(Error::invalid(format!("a case must be a constant {}", value.ty)));
            }
            let case = self.words_of(case)?;
            let matches = self.compare_words(IntCC::Equal, &words[0], &case[0]);
            let index = self.code(index);
            number = self.builder.ins().select(matches, index, number);
        }
        Ok(number)
    }
}
