//! 64-bit integer operations.

use super::Selector;
use super::patterns::both_orders;
use super::valu::Source;
use super::values::{constant_of, constant_pair, split_constant};
use crate::mir::{Class, Operand};
use cranelift_codegen::ir::{Inst, Opcode as Clif, Value};
use halfwave_gpu_ir::Result;
use halfwave_machine_code::Opcode;

/// The low and the high word of a 64-bit value.
pub(super) type Pair = [Operand; 2];

/// A 64-bit product of two words.
struct Product {
    factors: [Operand; 2],
    signed: bool,
}

impl Selector<'_> {
    pub(super) fn wide(&mut self, inst: Inst, opcode: Clif, args: &[Value]) -> Result<()> {
        let result = self.dfg.first_result(inst);
        let a = self.pair(args[0]);
        let mut pair = match opcode {
            Clif::Iadd => self.wide_add(result, [args[0], args[1]]),
            Clif::Isub => {
                let b = self.pair(args[1]);
                self.subtract_pairs(a, b)
            }
            Clif::Ineg => self.subtract_pairs([Operand::ZERO; 2], a),
            Clif::Imul => self.wide_multiply(result, [args[0], args[1]], [Operand::ZERO; 2]),
            Clif::Band | Clif::Bor | Clif::Bxor => {
                let b = self.pair(args[1]);
                self.wide_bitwise(opcode, a, b)
            }
            Clif::Bnot => self.wide_bitwise(Clif::Bxor, a, split_constant(u64::MAX)),
            Clif::Ishl | Clif::Ushr | Clif::Sshr => self.wide_shift(opcode, args[0], args[1]),
            Clif::Popcnt => [self.wide_population(a), Operand::ZERO],
            Clif::Clz | Clif::Ctz => {
                [self.wide_zero_count(opcode, a, self.may_be_zero(result, args[0])), Operand::ZERO]
            }
            _ => return Err(self.illegal(inst)),
        };
        if self.known(result).fits_unsigned(32) && self.is_vector(pair[1]) {
            pair[1] = Operand::ZERO;
        }
        self.define(result, &pair);
        Ok(())
    }

    fn any_vector(&self, words: &[Operand]) -> bool {
        words.iter().any(|&word| self.is_vector(word))
    }

    fn scalar_pair_result(&mut self, opcode: Opcode, sources: &[Operand]) -> Pair {
        let pair = self.temp(Class::scalar(2));
        self.emit(opcode, &[pair], sources);
        [pair, pair.at_dword(1)]
    }

    /// Two instructions linked by a carry.
    fn carry_chain(&mut self, scalar: [Opcode; 2], vector: [Opcode; 2], a: Pair, b: Pair) -> Pair {
        if self.any_vector(&a) || self.any_vector(&b) {
            let low = self.valu_results(vector[0], &[a[0].into(), b[0].into()]);
            return [low.words[0], self.valu(vector[1], [a[1], b[1], low.carry])];
        }
        let [low, high] = [0, 1].map(|word| self.scalar_sources([a[word], b[word]]));
        let pair = self.scalar_pair_result(scalar[0], &low);
        self.emit(scalar[1], &pair[1..], &high).glued = true;
        pair
    }

    pub(super) fn add_pairs(&mut self, a: Pair, b: Pair) -> Pair {
        if let Some((a, b)) = constant_pair(a).zip(constant_pair(b)) {
            split_constant(a.wrapping_add(b))
        } else if constant_of(b[0]) == Some(0) {
            [a[0], self.add(a[1], b[1])]
        } else if self.target.has(Opcode::VLshlAddU64) && self.any_vector(&[a, b].concat()) {
            self.valu_results(Opcode::VLshlAddU64, &[a.into(), 0.into(), b.into()]).words
        } else {
            self.carry_chain(
                [Opcode::SAddU32, Opcode::SAddcU32],
                [Opcode::VAddCoU32, Opcode::VAddcCoU32],
                a,
                b,
            )
        }
    }

    fn subtract_pairs(&mut self, a: Pair, b: Pair) -> Pair {
        self.carry_chain(
            [Opcode::SSubU32, Opcode::SSubbU32],
            [Opcode::VSubCoU32, Opcode::VSubbCoU32],
            a,
            b,
        )
    }

    fn wide_add(&mut self, result: Value, terms: [Value; 2]) -> Pair {
        let [a, b] = terms.map(|term| self.pair(term));
        if self.is_scalar(result) {
            return self.add_pairs(a, b);
        }
        if self.known(result).fits_unsigned(32) {
            return [self.add(a[0], b[0]), Operand::ZERO];
        }
        for ([term, _], addend) in both_orders(terms).into_iter().zip([b, a]) {
            if let Some(sum) = self.scaled_add(term, addend) {
                return sum;
            }
        }
        self.add_pairs(a, b)
    }

    /// `term + addend` in one instruction that also multiplies, shifts or extends.
    fn scaled_add(&mut self, term: Value, addend: Pair) -> Option<Pair> {
        let is_vector = |this: &mut Self, value| {
            let pair = this.pair(value);
            this.any_vector(&pair)
        };
        if !is_vector(self, term) {
            return None;
        }
        if let Some(product) = self.product(term) {
            return Some(self.multiply_add_pair(product, addend));
        }
        if let Some((value, amount @ ..=4)) = self.with_constant(term, Clif::Ishl)
            && self.target.has(Opcode::VLshlAddU64)
        {
            let sources = [self.pair(value).into(), Source::from(amount as u32), addend.into()];
            return Some(self.valu_results(Opcode::VLshlAddU64, &sources).words);
        }
        if let Some(factors) = self.absorb(term, Clif::Imul) {
            return Some(self.wide_multiply(term, factors, addend));
        }
        let [word] = self.absorb(term, Clif::Sextend)?;
        let factors = [self.extend(word, true), Operand::constant(1)];
        Some(self.multiply_add_pair(Product { factors, signed: true }, addend))
    }

    /// `value` as a product of words, if it is a multiply or a shift of values that fit in one.
    fn product(&mut self, value: Value) -> Option<Product> {
        let (a, b, scale) = match self.with_constant(value, Clif::Ishl) {
            Some((a, amount @ ..=30)) => (a, a, Some(Operand::constant(1 << amount))),
            _ => self.operands(value, Clif::Imul).map(|[a, b]| (a, b, None))?,
        };
        let known = [a, b].map(|factor| self.known(factor));
        let unsigned = known.iter().all(|known| known.fits_unsigned(32));
        let fits = unsigned || known.iter().all(|known| known.fits_signed(32));
        fits.then(|| Product {
            factors: [self.piece(a), scale.unwrap_or_else(|| self.piece(b))],
            signed: !unsigned,
        })
    }

    fn multiply_add_pair(
        &mut self,
        Product { factors: [a, b], signed }: Product,
        addend: Pair,
    ) -> Pair {
        let opcode = if signed { Opcode::VMadI64I32 } else { Opcode::VMadU64U32 };
        self.valu_results(opcode, &[a.into(), b.into(), addend.into()]).words
    }

    /// Only the vector unit takes an `addend` other than zero.
    fn wide_multiply(&mut self, result: Value, factors: [Value; 2], addend: Pair) -> Pair {
        let [a, b] = factors.map(|factor| self.pair(factor));
        let exact = self.product(result);
        let signed = exact.as_ref().is_some_and(|product| product.signed);
        let [low, mut high] = if self.is_scalar(result) && addend == [Operand::ZERO; 2] {
            let sources = self.scalar_sources([a[0], b[0]]);
            let pair = self.scalar_pair_result(Opcode::SMulI32, &sources);
            self.emit(
                if signed { Opcode::SMulHiI32 } else { Opcode::SMulHiU32 },
                &pair[1..],
                &sources,
            )
            .glued = true;
            pair
        } else {
            self.multiply_add_pair(Product { factors: [a[0], b[0]], signed }, addend)
        };
        let mut crossed = Vec::new();
        for (x, y, upper) in [(a[1], b[0], factors[0]), (a[0], b[1], factors[1])] {
            if exact.is_none()
                && !self.known(upper).fits_unsigned(32)
                && x != Operand::ZERO
                && y != Operand::ZERO
            {
                crossed.push(self.either(Opcode::SMulI32, Opcode::VMulLoU32, x, y));
            }
        }
        match crossed[..] {
            [x, y] if self.is_vector(high) && self.target.has(Opcode::VAdd3U32) => {
                high = self.valu(Opcode::VAdd3U32, [high, x, y])
            }
            _ => crossed.into_iter().for_each(|term| high = self.add(high, term)),
        }
        [low, high]
    }

    fn wide_bitwise(&mut self, opcode: Clif, a: Pair, b: Pair) -> Pair {
        if !self.is_ready_pair(a) || !self.is_ready_pair(b) {
            return [0, 1].map(|word| self.bitwise(opcode, a[word], b[word]));
        }
        let opcode = match opcode {
            Clif::Band => Opcode::SAndB64,
            Clif::Bor => Opcode::SOrB64,
            _ => Opcode::SXorB64,
        };
        let sources = [a, b].map(|pair| self.scalar_pair_source(pair));
        self.scalar_pair_result(opcode, &sources)
    }

    fn wide_shift(&mut self, opcode: Clif, value: Value, amount: Value) -> Pair {
        let (pair @ [low, high], amount) = (self.pair(value), self.shift_amount(amount, 64));
        let (signed, known) = (opcode == Clif::Sshr, self.known(value));
        let is_extended = known.fits_unsigned(32) || known.fits_signed(32);
        match (opcode, constant_of(amount)) {
            (_, Some(0)) => return pair,
            (Clif::Ishl, Some(amount @ 32..)) => {
                return [Operand::ZERO, self.shift_left(low, amount - 32)];
            }
            (_, Some(amount @ 32..)) => {
                let fill = if signed { self.shift_right(high, 31, true) } else { Operand::ZERO };
                return [
                    if signed && amount == 63 {
                        fill
                    } else {
                        self.shift_right(high, amount - 32, signed)
                    },
                    fill,
                ];
            }
            (Clif::Ishl, Some(amount)) if is_extended && !self.is_ready_pair(pair) => {
                let high = match known.fits_unsigned(32 - amount) {
                    true => Operand::ZERO,
                    false => self.shift_right(low, 32 - amount, !known.fits_unsigned(32)),
                };
                return [self.shift_left(low, amount), high];
            }
            (Clif::Ushr, Some(amount)) if known.fits_unsigned(32) => {
                return [self.shift_right(low, amount, false), Operand::ZERO];
            }
            (Clif::Ushr, Some(amount))
                if self.any_vector(&pair) && known.fits_unsigned(32 + amount) =>
            {
                return [
                    self.valu(Opcode::VAlignbitB32, [high, low, Operand::constant(amount)]),
                    Operand::ZERO,
                ];
            }
            _ => {}
        }
        let (scalar, reversed, plain) = match opcode {
            Clif::Ishl => (Opcode::SLshlB64, Opcode::VLshlrevB64, Opcode::VLshlB64),
            Clif::Ushr => (Opcode::SLshrB64, Opcode::VLshrrevB64, Opcode::VLshrB64),
            _ => (Opcode::SAshrI64, Opcode::VAshrrevI64, Opcode::VAshrI64),
        };
        if !self.any_vector(&[low, high, amount]) {
            let sources = [self.scalar_pair_source(pair), self.move_source(amount)];
            self.scalar_pair_result(scalar, &sources)
        } else if self.target.has(reversed) {
            self.valu_results(reversed, &[amount.into(), pair.into()]).words
        } else {
            self.valu_results(plain, &[pair.into(), amount.into()]).words
        }
    }

    /// A scalar instruction that makes a word from a pair.
    fn scalar_count(&mut self, opcode: Opcode, pair: Pair) -> Operand {
        let (source, count) = (self.scalar_pair_source(pair), self.temp(Class::scalar(1)));
        self.emit(opcode, &[count], &[source]);
        count
    }

    fn wide_population(&mut self, pair: Pair) -> Operand {
        if !self.any_vector(&pair) {
            return self.scalar_count(Opcode::SBcnt1I32B64, pair);
        }
        pair.into_iter()
            .fold(Operand::ZERO, |sum, word| self.valu(Opcode::VBcntU32B32, [word, sum]))
    }

    fn wide_zero_count(&mut self, opcode: Clif, pair: Pair, may_be_zero: bool) -> Operand {
        let count = if self.any_vector(&pair) {
            let words = if opcode == Clif::Clz { [pair[1], pair[0]] } else { pair };
            let [near, far] = words.map(|word| self.zero_count(opcode, word));
            // A count is below 32 or all ones, so this adds 32 and saturates.
            let far = self.bitwise(Clif::Bor, far, Operand::constant(32));
            self.unsigned_min(near, far)
        } else {
            self.scalar_count(
                if opcode == Clif::Clz { Opcode::SFlbitI32B64 } else { Opcode::SFf1I32B64 },
                pair,
            )
        };
        if may_be_zero { self.unsigned_min(count, Operand::constant(64)) } else { count }
    }
}
