//! One instruction for two or more 32-bit integer operations.

use super::Selector;
use super::patterns::{Operation, both_orders};
use super::valu::Source;
use crate::mir::Operand;
use cranelift_codegen::ir::{Opcode as Clif, Value};
use halfwave_machine_code::{Opcode, Part};

/// `outer(inner(a, b), c)` as one vector instruction of `a`, `b` and `c`. The outer one commutes.
const THREE_OPERANDS: &[(Clif, Clif, Opcode)] = &[
    (Clif::Iadd, Clif::Ishl, Opcode::VLshlAddU32),
    (Clif::Iadd, Clif::Iadd, Opcode::VAdd3U32),
    (Clif::Iadd, Clif::Bxor, Opcode::VXadU32),
    (Clif::Bor, Clif::Ishl, Opcode::VLshlOrB32),
    (Clif::Bor, Clif::Band, Opcode::VAndOrB32),
    (Clif::Bor, Clif::Bor, Opcode::VOr3B32),
    (Clif::Bxor, Clif::Bxor, Opcode::VXor3B32),
    (Clif::Umin, Clif::Umin, Opcode::VMin3U32),
    (Clif::Umax, Clif::Umax, Opcode::VMax3U32),
    (Clif::Smin, Clif::Smin, Opcode::VMin3I32),
    (Clif::Smax, Clif::Smax, Opcode::VMax3I32),
    (Clif::Umin, Clif::Umax, Opcode::VMaxminU32),
    (Clif::Umax, Clif::Umin, Opcode::VMinmaxU32),
    (Clif::Smin, Clif::Smax, Opcode::VMaxminI32),
    (Clif::Smax, Clif::Smin, Opcode::VMinmaxI32),
];

impl Selector<'_> {
    /// The piece of a result, if a rule for more than its own instruction applies.
    pub(super) fn fuse(
        &mut self,
        result: Value,
        operation: Operation,
        args: &[Value],
        scalar: bool,
    ) -> Option<Operand> {
        let Operation::Plain(opcode) = operation else { return None };
        let is_narrow = self.is_narrow(result);
        let &[a, b] = args else {
            return if is_narrow { None } else { self.fuse_unary(result, opcode, args[0]) };
        };
        match opcode {
            Clif::Bor if !scalar && let Some(word) = self.byte_permutation(result) => Some(word),
            // The low bits of these do not depend on the upper bits of their operands.
            _ if is_narrow
                && (scalar
                    || self.has_half_alu(result)
                    || !matches!(opcode, Clif::Iadd | Clif::Bor | Clif::Bxor)) =>
            {
                if scalar {
                    None
                } else {
                    self.narrow_min_max(opcode, [a, b])
                }
            }
            Clif::Band | Clif::Ushr | Clif::Sshr
                if let Some(word) = self.bit_field(result, opcode) =>
            {
                Some(word)
            }
            _ if scalar => self.fuse_scalar(opcode, [a, b]),
            Clif::Ishl => {
                let [x, y] = self.terms(a).filter(|_| self.is_sole(a))?;
                self.three(Opcode::VAddLshlU32, [x, y, b])
            }
            Clif::Isub => self.with_carry(Opcode::VSubbCoU32, a, b),
            Clif::Iadd if let Some(sum) = self.sum_with_carry([a, b]) => Some(sum),
            _ => both_orders([a, b])
                .into_iter()
                .find_map(|[inner, other]| self.fuse_vector(result, opcode, inner, other)),
        }
    }

    fn fuse_unary(&mut self, result: Value, opcode: Clif, operand: Value) -> Option<Operand> {
        match opcode {
            Clif::Clz | Clif::Ctz if self.may_be_zero(result, operand) => {
                let word = self.piece(operand);
                let count = self.zero_count(opcode, word);
                Some(self.unsigned_min(count, Operand::constant(32)))
            }
            Clif::Ineg => {
                let truth = self.extended_truth(operand)?;
                Some(self.choose_word(truth, Operand::ONES, Operand::ZERO))
            }
            _ => None,
        }
    }

    /// The truth value, held as a mask, that `value` is as 0 or 1.
    fn extended_truth(&self, value: Value) -> Option<Value> {
        self.operands(value, Clif::Uextend)
            .map(|[truth]| truth)
            .filter(|&truth| self.held_mask(truth).is_some())
    }

    /// A shift and a mask, or two shifts, as one extraction.
    fn bit_field(&mut self, result: Value, opcode: Clif) -> Option<Operand> {
        let (inner, constant) =
            self.with_constant(result, opcode).filter(|&(inner, _)| self.is_sole(inner))?;
        let constant = constant as u32;
        let (source, offset, width) = if opcode == Clif::Band {
            let (source, offset) = self.with_constant(inner, Clif::Ushr)?;
            (
                source,
                offset as u32,
                constant.wrapping_add(1).is_power_of_two().then(|| constant.count_ones())?,
            )
        } else {
            let (source, left) = self.with_constant(inner, Clif::Ishl)?;
            (source, constant.checked_sub(left as u32)?, 32 - constant)
        };
        let word = self.piece(source);
        word.temp()
            .filter(|_| width > 0)
            .map(|_| self.extract(word, offset, width, opcode == Clif::Sshr))
    }

    fn fuse_scalar(&mut self, opcode: Clif, operands: [Value; 2]) -> Option<Operand> {
        const SHIFT_ADDS: [Opcode; 4] = [
            Opcode::SLshl1AddU32,
            Opcode::SLshl2AddU32,
            Opcode::SLshl3AddU32,
            Opcode::SLshl4AddU32,
        ];
        let (fused, sources) = both_orders(operands)
            .into_iter()
            .filter(|pair| self.is_sole(pair[0]))
            .find_map(|[inner, other]| {
                let inverted = || self.operands(inner, Clif::Bnot).map(|[value]| [other, value]);
                match opcode {
                    Clif::Band => Some((Opcode::SAndn2B32, inverted()?)),
                    Clif::Bor => Some((Opcode::SOrn2B32, inverted()?)),
                    Clif::Bxor => Some((Opcode::SXnorB32, inverted()?)),
                    Clif::Iadd => {
                        let (value, amount) = self.with_constant(inner, Clif::Ishl)?;
                        Some((*SHIFT_ADDS.get((amount as usize).checked_sub(1)?)?, [value, other]))
                    }
                    _ => None,
                }
            })?;
        let words = sources.map(|value| self.piece(value));
        self.target.has(fused).then(|| self.salu(fused, words))
    }

    fn fuse_vector(
        &mut self,
        result: Value,
        outer: Clif,
        inner: Value,
        other: Value,
    ) -> Option<Operand> {
        let inst = self.producer(inner).filter(|_| self.is_sole(inner))?;
        let (inner_opcode, inner_args) = (self.dfg.insts[inst].opcode(), self.dfg.inst_args(inst));
        let adds = outer == Clif::Iadd || outer == Clif::Bor && self.terms(result).is_some();
        let special = match (inner_opcode, inner_args) {
            (Clif::Uextend, _) if adds => return self.with_carry(Opcode::VAddcCoU32, other, inner),
            (Clif::Popcnt, &[value]) if adds => {
                let sources = [value, other].map(|value| self.piece(value));
                return Some(self.valu(Opcode::VBcntU32B32, sources));
            }
            (Clif::Bnot, &[value]) if outer == Clif::Band => {
                let sources = [self.piece(value), Operand::ZERO, self.piece(other)];
                return self
                    .fit_one_instruction(&sources)
                    .then(|| self.valu(Opcode::VBfiB32, sources));
            }
            (Clif::Imul, &[x, y]) if adds => return self.multiply_add([x, y], other),
            (Clif::Band, &[x, y]) if outer == Clif::Bor => self.masked_merge([x, y], other),
            (Clif::Umax | Clif::Smax | Clif::Umin | Clif::Smin, &[x, y]) => {
                self.median(outer, inner_opcode, [x, y, other])
            }
            _ => None,
        };
        let &[x, y] = inner_args else { return None };
        if inner_opcode == Clif::Ishl
            && self.is_narrow(result)
            && self.known(y).umax() >= self.type_of(result).bits().into()
        {
            return None;
        }
        let matches = |&&(row_outer, row_inner, _): &&(Clif, Clif, Opcode)| {
            let inner_adds = row_inner == Clif::Iadd && self.terms(inner).is_some();
            (row_outer == outer || row_outer == Clif::Iadd && adds)
                && (row_inner == inner_opcode || inner_adds)
        };
        special
            .or(THREE_OPERANDS.iter().rfind(matches).map(|row| (row.2, [x, y, other])))
            .and_then(|(opcode, values)| self.three(opcode, values))
    }

    /// The instruction, if the target has it and it needs no more moves than the two that it replaces.
    fn three(&mut self, opcode: Opcode, values: [Value; 3]) -> Option<Operand> {
        let words = values.map(|value| self.piece(value));
        (self.target.has(opcode) && self.fit_one_instruction(&words))
            .then(|| self.valu(opcode, words))
    }

    /// The least or the greatest of three narrow values.
    fn narrow_min_max(&mut self, opcode: Clif, operands: [Value; 2]) -> Option<Operand> {
        use Opcode::*;
        let ([half, word], signed) = match opcode {
            Clif::Umin => ([VMin3U16, VMin3U32], false),
            Clif::Umax => ([VMax3U16, VMax3U32], false),
            Clif::Smin => ([VMin3I16, VMin3I32], true),
            Clif::Smax => ([VMax3I16, VMax3I32], true),
            _ => return None,
        };
        let ([x, y], z) = both_orders(operands)
            .into_iter()
            .find_map(|[a, b]| Some((self.absorb(a, opcode)?, b)))?;
        let in_halves = self.has_half_alu(z);
        let pieces = [x, y, z]
            .map(|value| if in_halves { self.piece(value) } else { self.extend(value, signed) });
        let extreme = self
            .fit_one_instruction(&pieces)
            .then(|| self.valu(if in_halves { half } else { word }, pieces))?;
        if !in_halves {
            self.mark_extended(extreme, self.type_of(z).bits(), signed);
        }
        Some(extreme)
    }

    fn has_half_alu(&self, value: Value) -> bool {
        self.type_of(value).bits() == 16 && self.target.processor.alu16
    }

    /// `a` plus or minus a truth value.
    fn with_carry(&mut self, opcode: Opcode, a: Value, bit: Value) -> Option<Operand> {
        let mask = self.held_mask(self.extended_truth(bit).filter(|_| self.is_sole(bit))?)?;
        let word = self.piece(a);
        self.is_vector(word).then(|| self.valu(opcode, [word, Operand::ZERO, mask]))
    }

    /// `x + y + bit`, however it is bracketed.
    fn sum_with_carry(&mut self, terms: [Value; 2]) -> Option<Operand> {
        let is_bit = |value| self.is_sole(value) && self.extended_truth(value).is_some();
        let mut three = both_orders(terms).into_iter().find_map(|[sum, z]| {
            let [x, y] = self.absorb(sum, Clif::Iadd)?;
            Some([x, y, z]).filter(|three| three.iter().any(|&term| is_bit(term)))
        })?;
        three.sort_by_key(|&term| is_bit(term));
        let sources = [
            self.piece(three[0]),
            self.piece(three[1]),
            self.held_mask(self.extended_truth(three[2])?)?,
        ];
        Some(self.valu(Opcode::VAddcCoU32, sources))
    }

    /// The 16-bit piece that `value` is the extension of.
    fn extended_half(&mut self, value: Value, signed: bool) -> Option<Operand> {
        let (extension, shift) =
            if signed { (Clif::Sextend, Clif::Sshr) } else { (Clif::Uextend, Clif::Ushr) };
        let (source, part) =
            match (self.operands(value, extension), self.with_constant(value, shift)) {
                (Some([half]), _) if self.type_of(half).bits() == 16 => (half, Part::Low),
                (_, Some((word, 16))) => (word, Part::High),
                _ => return None,
            };
        let piece = self.piece(source);
        Some(self.half(piece, part))
    }

    fn multiply_add(&mut self, factors: [Value; 2], addend: Value) -> Option<Operand> {
        let [x, y, z] = [factors[0], factors[1], addend].map(|value| self.piece(value));
        for (opcode, signed) in [(Opcode::VMadI32I16, true), (Opcode::VMadU32U16, false)] {
            if let [Some(x), Some(y)] = factors.map(|factor| self.extended_half(factor, signed))
                && self.target.has(opcode)
                && self.is_vector(x)
                && self.is_vector(y)
            {
                return Some(self.valu(opcode, [x, y, z]));
            }
        }
        match self.are_24_bit(factors) {
            Some(false) => self.three(Opcode::VMadU32U24, [factors[0], factors[1], addend]),
            Some(true) => self.three(Opcode::VMadI32I24, [factors[0], factors[1], addend]),
            // The low word of a 64-bit multiply-add, which is no slower than the multiply alone.
            None if (self.is_vector(x) || self.is_vector(y))
                && self.is_vector(z)
                && self.fit_one_instruction(&[x, y]) =>
            {
                Some(self.valu(Opcode::VMadU64U32, [x, y, z].map(Source::from)))
            }
            None => None,
        }
    }

    /// `x & mask | y & !mask`.
    fn masked_merge(&self, masked: [Value; 2], other: Value) -> Option<(Opcode, [Value; 3])> {
        let complements = |a: Value, b: Value| {
            let constants = self.clif.constant(a).zip(self.clif.constant(b));
            self.operands(b, Clif::Bnot) == Some([a])
                || constants.is_some_and(|(a, b)| a ^ b == u64::from(u32::MAX))
        };
        let others = both_orders(self.absorb(other, Clif::Band)?);
        both_orders(masked).into_iter().find_map(|[x, mask]| {
            let [y, _] = others.into_iter().find(|&[_, inverse]| complements(mask, inverse))?;
            Some((Opcode::VBfiB32, [mask, x, y]))
        })
    }

    /// A clamp between constants.
    fn median(&self, outer: Clif, inner: Clif, values: [Value; 3]) -> Option<(Opcode, [Value; 3])> {
        let (first, second) =
            (self.clif.constant(values[1])? as u32, self.clif.constant(values[2])? as u32);
        let opcode = match (outer, inner) {
            (Clif::Umin, Clif::Umax) if first <= second => Opcode::VMed3U32,
            (Clif::Umax, Clif::Umin) if first >= second => Opcode::VMed3U32,
            (Clif::Smin, Clif::Smax) if first as i32 <= second as i32 => Opcode::VMed3I32,
            (Clif::Smax, Clif::Smin) if first as i32 >= second as i32 => Opcode::VMed3I32,
            _ => return None,
        };
        Some((opcode, values))
    }
}
