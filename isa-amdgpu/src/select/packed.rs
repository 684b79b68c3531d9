//! Arithmetic on pairs: `i16x2`, `f16x2` and `f32x2`.

use super::Selector;
use super::emit::Provenance;
use super::patterns::{Operation, both_orders};
use super::sign::Term;
use super::valu::Source;
use super::values::constant_of;
use crate::mir::{Class, Operand, Place, Role};
use cranelift_codegen::ir::{Inst, Opcode as Clif, Value, types};
use halfwave_gpu_ir::{Intrinsic, Result};
use halfwave_machine_code::{Opcode, OperandType, Part};
use smallvec::SmallVec;

const HALF_ONE: u32 = 0x3c00;

impl Selector<'_> {
    pub(super) fn packed(
        &mut self,
        inst: Inst,
        operation: Operation,
        args: &[Value],
    ) -> Result<()> {
        use {Opcode::*, Operation::Intrinsic as Call, Operation::Plain};
        let result = self.dfg.first_result(inst);
        let lane = self.type_of(result).lane_type();
        let pick = |half, single| if lane == types::F16 { half } else { single };
        let mut terms: SmallVec<[Term; 3]> = args.iter().map(|&arg| arg.into()).collect();
        let row = super::integer::binary(operation);
        let product = || {
            both_orders([args[0], args[1]])
                .into_iter()
                .find_map(|[a, b]| Some((self.absorb(a, Clif::Imul)?, b)))
        };
        let opcode = match operation {
            _ if let Some(fused) = self.multiply_add_terms(result) => {
                terms = fused.into();
                pick(VPkFmaF16, VPkFmaF32)
            }
            Plain(Clif::Iadd) if let Some(([x, y], addend)) = product() => {
                terms = [x, y, addend].map(Term::from).into();
                VPkMadU16
            }
            Plain(opcode @ (Clif::Fadd | Clif::Fsub)) => {
                terms[1].negated = opcode == Clif::Fsub;
                pick(VPkAddF16, VPkAddF32)
            }
            Plain(Clif::Fmul) | Call(Intrinsic::Canonicalize) => pick(VPkMulF16, VPkMulF32),
            Call(Intrinsic::Minnum) => VPkMinF16,
            Call(Intrinsic::Maxnum) => VPkMaxF16,
            _ => row.as_ref().and_then(|row| row.packed).ok_or_else(|| self.illegal(inst))?,
        };
        let mut sources: SmallVec<[Source; 3]> =
            terms.into_iter().map(|term| self.packed_source(term)).collect();
        if lane == types::F32 {
            // A move costs what packing saves.
            if sources.iter().any(|source| self.is_scattered(source)) {
                self.unpacked(result, opcode, &sources);
                return Ok(());
            }
            sources.iter().for_each(|source| self.pair_up(source));
        }
        if opcode == VPkFmaF32 && self.target.processor.errata.packed_fma_high_factor {
            let factor = &mut sources[1];
            if factor.op_sel {
                let [even, odd] = factor.words;
                let is_broadcast = factor.op_sel_hi == Some(true);
                factor.words =
                    [self.in_vector(odd), if is_broadcast { Operand::UNDEFINED } else { even }];
                (factor.op_sel, factor.op_sel_hi) = (false, Some(!is_broadcast));
            }
        }
        if operation == Call(Intrinsic::Canonicalize) {
            sources.push(Source { op_sel_hi: Some(false), ..HALF_ONE.into() });
        }
        if row.as_ref().is_some_and(|row| row.shifts) {
            sources.swap(0, 1);
        }
        let draft = self.draft(opcode, &sources, row.is_some_and(|row| row.saturates));
        let words = self.complete(draft).words;
        self.define(result, &words[..self.word_count(result)]);
        Ok(())
    }

    /// Whether the words of an f32 pair would have to be moved to lie side by side.
    fn is_scattered(&self, source: &Source) -> bool {
        let [low, high] = source.words;
        let is_free = |word: Operand| self.neighbour(word).is_none();
        match [low, high].map(|word| self.is_vector(word)) {
            [true, true] => {
                self.neighbour(low) != Some((high, false)) && !(is_free(low) && is_free(high))
            }
            [true, false] => high.place != Place::Undefined,
            [false, true] => low.place != Place::Undefined,
            [false, false] => false,
        }
    }

    /// The other word of the aligned pair that `word` is in, and whether `word` is the high one.
    fn neighbour(&self, word: Operand) -> Option<(Operand, bool)> {
        let temp = word.temp().filter(|_| self.is_vector(word))?;
        let Provenance { block, position, neighbour, .. } = self.tables.provenance[temp];
        let results =
            self.mir.blocks[block].insts.get(position as usize).map(|it| self.mir.defs(it));
        let tuple = results.unwrap_or_default().iter().take_while(|it| it.role == Role::FIRST);
        let in_tuple = tuple
            .clone()
            .position(|it| it.place == word.place)
            .and_then(|index| Some((tuple.clone().nth(index ^ 1)?.temp()?, index % 2 == 1)));
        in_tuple.or(neighbour).map(|(other, is_high)| (other.into(), is_high))
    }

    /// Notes that two words are to share a pair of registers.
    fn pair_up(&mut self, source: &Source) {
        if let [Some(low), Some(high)] = source.words.map(|word| self.mir.vector_temp(word)) {
            self.tables.provenance[low].neighbour = Some((high, false));
            self.tables.provenance[high].neighbour = Some((low, true));
        }
    }

    fn unpacked(&mut self, result: Value, packed: Opcode, sources: &[Source]) {
        let opcode = match packed {
            Opcode::VPkAddF32 => Opcode::VAddF32,
            Opcode::VPkMulF32 => Opcode::VMulF32,
            _ => Opcode::VFmaF32,
        };
        let words = [false, true].map(|is_high| {
            let element = |source: &Source| {
                let (second, neg) = match is_high {
                    false => (source.op_sel, source.neg),
                    true => (source.op_sel_hi.unwrap_or(true), source.abs),
                };
                Source { neg, ..source.words[usize::from(second)].into() }
            };
            let sources: SmallVec<[Source; 3]> = sources.iter().map(element).collect();
            let draft = self.draft(opcode, &sources, false);
            self.complete(draft).words[0]
        });
        self.define(result, &words);
    }

    /// Selects `fneg` and `fabs` of a pair.
    pub(super) fn packed_sign_operation(&mut self, result: Value, opcode: Clif, operand: Value) {
        let signs = if self.word_count(result) == 1 { 0x8000_8000 } else { 0x8000_0000 };
        let (operand, opcode, mask) = match (opcode, self.operands(operand, Clif::Fabs)) {
            (Clif::Fneg, Some([inner])) => (inner, Clif::Bor, signs),
            (Clif::Fneg, None) => (operand, Clif::Bxor, signs),
            _ => (operand, Clif::Band, !signs),
        };
        let mut words = self.words(operand);
        for word in &mut words {
            *word = self.bitwise(opcode, *word, Operand::constant(mask));
        }
        self.define(result, &words);
    }

    /// A pair, with the negations and the shuffle behind it as modifiers where they can be.
    fn packed_source(&mut self, Term { mut value, negated }: Term) -> Source {
        let lane = self.type_of(value).lane_type();
        let mut negations = [negated; 2];
        loop {
            let bits = self.uncast(value);
            let signs = |&(_, mask): &(Value, u64)| lane == types::F16 && mask & !0x8000_8000 == 0;
            let (inner, flips) = match self
                .operands(bits, Clif::Fneg)
                .filter(|_| self.type_of(bits).lane_type() == lane)
            {
                Some([inner]) => (inner, [true; 2]),
                None if let Some((inner, mask)) =
                    self.with_constant(bits, Clif::Bxor).filter(signs) =>
                {
                    (inner, [mask & 0x8000 != 0, mask >> 31 != 0])
                }
                None => break,
            };
            (value, negations) = (inner, [0, 1].map(|element| negations[element] ^ flips[element]));
        }
        let source = if lane == types::F32 {
            self.word_pair_source(value)
        } else {
            self.half_pair_source(value, lane == types::F16)
        };
        Source { neg: negations[0], abs: negations[1], ..source }
    }

    fn word_pair_source(&mut self, value: Value) -> Source {
        match self.pair(value) {
            [low, high]
                if let Some((other, true)) = self.neighbour(low)
                    && (high == low || high == other) =>
            {
                let words = [if high == other { other } else { Operand::UNDEFINED }, low];
                Source { op_sel: true, op_sel_hi: Some(high == low), ..words.into() }
            }
            [low, high] if low == high || high.place == Place::Undefined => {
                // A scalar's pair starts at an even register.
                let odd = low.dword % 2 == 1;
                let words = if odd {
                    [low.at_dword(low.dword - 1), low]
                } else {
                    [low, Operand::UNDEFINED]
                };
                Source { op_sel: odd, op_sel_hi: Some(odd), ..words.into() }
            }
            pair => pair.into(),
        }
    }

    fn half_pair_source(&mut self, value: Value, is_float: bool) -> Source {
        let word = self.piece(value);
        if let Some(bits) = constant_of(word) {
            let ty = if is_float { OperandType::PackedF16 } else { OperandType::PackedI16 };
            let half = [bits & 0xffff, bits as i16 as u32]
                .into_iter()
                .find(|&half| self.inline(half.into(), ty).is_some());
            return match half.filter(|_| bits >> 16 == bits & 0xffff) {
                Some(half) => Source { op_sel_hi: Some(false), ..half.into() },
                None => word.into(),
            };
        }
        let Some(halves) = self.operands::<2>(self.uncast(value), Clif::Iconcat) else {
            return word.into();
        };
        let [low, high] = halves.map(|half| self.piece(half));
        let [low, high] = [[low, high], [high, low]]
            .map(|[own, other]| if own.place == Place::Undefined { other } else { own });
        let register = low.with_part(Part::Whole);
        match self.class_of(low) {
            Some(_) if register != high.with_part(Part::Whole) => word.into(),
            Some(Class::HALF) => low.into(),
            Some(_) => Source {
                op_sel: low.part == Part::High,
                op_sel_hi: Some(high.part == Part::High),
                ..register.into()
            },
            None => word.into(),
        }
    }
}
