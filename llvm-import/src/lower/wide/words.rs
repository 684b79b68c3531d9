//! Arithmetic on numbers of several words. Operands have one length, and results wrap at it.

use super::super::body::Body;
use super::super::emit::Operator::{Call, Native};
use super::super::value::Values;
use super::Words;
use crate::ast::Signedness::{self, Signed, Unsigned};
use crate::types::Scalar;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Opcode, Value, types};
use halfwave_gpu_ir::{Facts, Intrinsic};

impl Body<'_> {
    /// The low `bits` bits of `number`, extended or cut to `length` words.
    pub(super) fn extend_words(
        &mut self,
        number: &[Value],
        bits: u32,
        signedness: Signedness,
        length: usize,
    ) -> Words {
        let mut words = number[..bits.div_ceil(32) as usize].to_vec();
        let top = words.last_mut().expect("a number has bits");
        let padding = bits.next_multiple_of(32) - bits;
        let at_top = self.shift(Opcode::Ishl, *top, padding);
        let back = if signedness == Signed { Opcode::Sshr } else { Opcode::Ushr };
        *top = self.shift(back, at_top, padding);
        let fill = if signedness == Signed { self.sign_word(&words) } else { self.code(0) };
        words.resize(length, fill);
        words
    }

    /// All ones if `number` is negative, and else zero.
    pub(super) fn sign_word(&mut self, number: &[Value]) -> Value {
        self.shift(Opcode::Sshr, number[number.len() - 1], 31)
    }

    pub(super) fn is_negative(&mut self, number: &[Value]) -> Value {
        self.compare_with(IntCC::SignedLessThan, number[number.len() - 1], 0)
    }

    /// `length` words with the value of `low`.
    pub(super) fn small_number(&mut self, low: Value, length: usize) -> Words {
        self.extend_words(&[low], 32, Unsigned, length)
    }

    pub(super) fn bitwise_words(&mut self, opcode: Opcode, a: &[Value], b: &[Value]) -> Words {
        a.iter().zip(b).map(|(&a, &b)| self.binary(opcode, a, b)).collect()
    }

    pub(super) fn select_words(&mut self, condition: Value, a: &[Value], b: &[Value]) -> Words {
        a.iter().zip(b).map(|(&a, &b)| self.builder.ins().select(condition, a, b)).collect()
    }

    /// The low word of `product` plus `addends`, and the high word.
    fn sum_with_carry(&mut self, product: Value, addends: [Value; 2]) -> (Value, Value) {
        let sum = addends.into_iter().fold(product, |sum, addend| {
            let addend = self.resize(addend, types::I64, Unsigned);
            self.binary(Opcode::Iadd, sum, addend)
        });
        self.builder.ins().isplit(sum)
    }

    fn add_with_carry(&mut self, a: &[Value], b: &[Value], mut carry: Value) -> Words {
        let add = |(&a, &b)| {
            let (a, sum) = (self.resize(a, types::I64, Unsigned), [b, carry]);
            let (low, high) = self.sum_with_carry(a, sum);
            carry = high;
            low
        };
        a.iter().zip(b).map(add).collect()
    }

    pub(super) fn add_words(&mut self, a: &[Value], b: &[Value]) -> Words {
        let zero = self.code(0);
        self.add_with_carry(a, b, zero)
    }

    pub(super) fn subtract_words(&mut self, a: &[Value], b: &[Value]) -> Words {
        let complement: Words = b.iter().map(|&word| self.builder.ins().bnot(word)).collect();
        let one = self.code(1);
        self.add_with_carry(a, &complement, one)
    }

    /// `-number` if `sign` is all ones, and `number` if it is zero.
    pub(super) fn with_sign(&mut self, number: &[Value], sign: Value) -> Words {
        let signs = vec![sign; number.len()];
        let flipped = self.bitwise_words(Opcode::Bxor, number, &signs);
        self.subtract_words(&flipped, &signs)
    }

    /// The absolute value of a number of `bits` bits, and its [sign word](Self::sign_word).
    pub(super) fn magnitude(&mut self, number: &[Value], bits: u32) -> (Words, Value) {
        let extended = self.extend_words(number, bits, Signed, number.len());
        let sign = self.sign_word(&extended);
        (self.with_sign(&extended, sign), sign)
    }

    pub(super) fn multiply_words(&mut self, a: &[Value], b: &[Value]) -> Words {
        let zero = self.code(0);
        let [a, b]: [Words; 2] =
            [a, b].map(|side| side.iter().map(|&w| self.resize(w, types::I64, Unsigned)).collect());
        let mut product = vec![zero; a.len()];
        for (row, &factor) in a.iter().enumerate() {
            let mut carry = zero;
            for (word, &other) in product[row..].iter_mut().zip(&b) {
                let partial = self.binary(Opcode::Imul, factor, other);
                (*word, carry) = self.sum_with_carry(partial, [*word, carry]);
            }
        }
        product
    }

    /// The unsigned quotient and remainder, found a bit at a time.
    pub(super) fn divide_words(&mut self, dividend: &[Value], divisor: &[Value]) -> [Words; 2] {
        let length = dividend.len();
        let (turns, zero) = (self.code(32 * length as u32), self.code(0));
        // The dividend's bits move up into the remainder, and the quotient's come in below them.
        let initial = [&[turns], dividend, &vec![zero; length]].concat();
        let last = self.repeat_while_nonzero(&initial, |body, state| {
            let one = body.code(1);
            let mut both = body.shift_words_left(&state[1..], one);
            let (quotient, remainder) = both.split_at_mut(length);
            let fits = body.compare_words(IntCC::UnsignedGreaterThanOrEqual, remainder, divisor);
            let reduced = body.subtract_words(remainder, divisor);
            let bit = body.resize(fits, types::I32, Unsigned);
            quotient[0] = body.binary(Opcode::Bor, quotient[0], bit);
            let left = body.binary(Opcode::Isub, state[0], one);
            let remainder = body.select_words(fits, &reduced, remainder);
            Values::from_vec([&[left], &*quotient, &remainder].concat())
        });
        [last[1..=length].to_vec(), last[1 + length..].to_vec()]
    }

    /// The highest words that differ decide.
    pub(super) fn compare_words(&mut self, condition: IntCC, a: &[Value], b: &[Value]) -> Value {
        let mut holds = self.builder.ins().icmp(condition.unsigned(), a[0], b[0]);
        for index in 1..a.len() {
            let own = if index == a.len() - 1 { condition } else { condition.unsigned() };
            let here = self.builder.ins().icmp(own, a[index], b[index]);
            holds = match condition {
                IntCC::Equal => self.binary(Opcode::Band, holds, here),
                IntCC::NotEqual => self.binary(Opcode::Bor, holds, here),
                _ => {
                    let ties = self.builder.ins().icmp(IntCC::Equal, a[index], b[index]);
                    self.builder.ins().select(ties, holds, here)
                }
            };
        }
        holds
    }

    /// Drops as many of the first words as `amount` bits cover, and appends `fill`.
    fn drop_words(&mut self, mut words: Words, amount: Value, fill: Value) -> Words {
        let length = words.len();
        for step in (0..).map(|stage| 1 << stage).take_while(|&step| step < length) {
            let moved = [&words[step..], &vec![fill; step]].concat();
            words = match self.builder.function.constant(amount) {
                Some(amount) if amount & (32 * step as u64) == 0 => words,
                Some(_) => moved,
                None => {
                    let bit = self.with_constant(Opcode::Band, amount, 32 * step as u128);
                    let moves = self.compare_with(IntCC::NotEqual, bit, 0);
                    self.select_words(moves, &moved, &words)
                }
            };
        }
        words.push(fill);
        words
    }

    pub(super) fn shift_words_left(&mut self, number: &[Value], amount: Value) -> Words {
        let zero = self.code(0);
        let from_top = self.drop_words(number.iter().rev().copied().collect(), amount, zero);
        let funnel = |pair: &[Value]| {
            self.operate(Call(Intrinsic::FunnelLeft), &[pair[0], pair[1], amount], Facts::default())
        };
        from_top.windows(2).rev().map(funnel).collect()
    }

    pub(super) fn shift_words_right(
        &mut self,
        number: &[Value],
        amount: Value,
        signedness: Signedness,
    ) -> Words {
        let fill = if signedness == Signed { self.sign_word(number) } else { self.code(0) };
        let words = self.drop_words(number.to_vec(), amount, fill);
        let funnel = |pair: &[Value]| {
            let args = [pair[1], pair[0], amount];
            self.operate(Call(Intrinsic::FunnelRight), &args, Facts::default())
        };
        words.windows(2).map(funnel).collect()
    }

    /// The zeros at the high end of `number` for `clz`, or at the low end for `ctz`.
    pub(super) fn count_zeros(&mut self, opcode: Opcode, number: &[Value]) -> Value {
        let mut count = self.code(32 * number.len() as u32);
        for skipped in (0..number.len()).rev() {
            let word =
                number[if opcode == Opcode::Ctz { skipped } else { number.len() - 1 - skipped }];
            let own = self.operate(Native(opcode), &[word], Facts::default());
            let total = self.with_constant(Opcode::Iadd, own, 32 * skipped as u128);
            let is_zero = self.compare_with(IntCC::Equal, word, 0);
            count = self.builder.ins().select(is_zero, count, total);
        }
        count
    }

    /// The remainder of `number` by a divisor of at most 16 bits.
    pub(super) fn small_remainder(&mut self, number: &[Value], divisor: u32) -> Value {
        let modulus = self.code(divisor);
        let reduce = |body: &mut Self, word| {
            body.builder.apply(Intrinsic::Urem, &[word, modulus], Scalar::WORD.clif())
        };
        let zero = self.code(0);
        number.iter().rev().fold(zero, |higher, &word| {
            let carried = self.with_constant(Opcode::Imul, higher, (1 << 32) % u128::from(divisor));
            let own = reduce(self, word);
            let sum = self.binary(Opcode::Iadd, carried, own);
            reduce(self, sum)
        })
    }

    /// The least or the greatest number of `bits` bits, by whether `is_least` holds.
    pub(super) fn extreme(&mut self, is_least: Value, bits: u32, signedness: Signedness) -> Words {
        let [zeros, ones] = [0, u32::MAX].map(|word| self.code(word));
        let fill = self.builder.ins().select(is_least, zeros, ones);
        let mut words = vec![fill; bits.div_ceil(32) as usize];
        if signedness == Signed {
            words[(bits as usize - 1) / 32] =
                self.with_constant(Opcode::Bxor, fill, 1 << ((bits - 1) % 32));
        }
        words
    }
}
