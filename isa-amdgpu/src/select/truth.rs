//! Truth values: comparisons, lane masks, and choosing by them.

use super::Selector;
use super::emit::Made;
use super::valu::Source;
use super::values::{Words, constant_of};
use crate::mir::{Class, MaskOp, Operand, Place, Test};
use crate::uniformity::Spread;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{InstructionData, Opcode as Clif, Value, types};
use halfwave_machine_code::{self as mc, CompareType, Condition, Opcode, Part};

const NO_LANES: Operand = Operand::ZERO;
const ALL_LANES: Operand = Operand::ONES;

/// A condition as a branch would test it.
#[derive(Clone, Copy)]
pub(super) struct Decision {
    pub test: Test,
    pub negated: bool,
}

/// The relation, and whether the operands are signed.
fn integer_condition(code: IntCC) -> (Condition, bool) {
    let condition = match code.unsigned() {
        IntCC::Equal => Condition::Eq,
        IntCC::NotEqual => Condition::Lg,
        IntCC::UnsignedLessThan => Condition::Lt,
        IntCC::UnsignedLessThanOrEqual => Condition::Le,
        IntCC::UnsignedGreaterThan => Condition::Gt,
        _ => Condition::Ge,
    };
    (condition, code != code.unsigned())
}

fn float_condition(code: FloatCC) -> Condition {
    match code {
        FloatCC::Ordered => Condition::Ordered,
        FloatCC::Unordered => Condition::Unordered,
        FloatCC::Equal => Condition::Eq,
        FloatCC::NotEqual => Condition::NotEq,
        FloatCC::OrderedNotEqual => Condition::Lg,
        FloatCC::UnorderedOrEqual => Condition::NotLg,
        FloatCC::LessThan => Condition::Lt,
        FloatCC::LessThanOrEqual => Condition::Le,
        FloatCC::GreaterThan => Condition::Gt,
        FloatCC::GreaterThanOrEqual => Condition::Ge,
        FloatCC::UnorderedOrLessThan => Condition::NotGe,
        FloatCC::UnorderedOrLessThanOrEqual => Condition::NotGt,
        FloatCC::UnorderedOrGreaterThan => Condition::NotLe,
        FloatCC::UnorderedOrGreaterThanOrEqual => Condition::NotLt,
    }
}

impl Selector<'_> {
    pub(super) fn spread(&self, value: Value) -> Spread {
        self.subject.uniformity.spread_at(value, self.viewpoint)
    }

    /// Selects `icmp` and `fcmp`.
    pub(super) fn comparison(&mut self, result: Value) {
        let inst = self.dfg.value_def(result).unwrap_inst();
        let mask = match self.dfg.insts[inst] {
            InstructionData::FloatCompare { cond, args, .. } => {
                let sources = args.map(|arg| self.float_source(arg));
                self.float_compare(float_condition(cond), args[0], sources)
            }
            InstructionData::IntCompare { cond, args: [a, b], .. } if !self.is_scalar(result) => {
                self.vector_compare(cond, a, Some(b))
            }
            _ => {
                self.scalar_choice(result, &self.mask_words(ALL_LANES), &self.mask_words(NO_LANES))
            }
        };
        self.define_mask(result, mask);
    }

    pub(super) fn float_compare(
        &mut self,
        condition: Condition,
        like: Value,
        sources: [Source; 2],
    ) -> Operand {
        let ty = super::float::by_width(
            self.type_of(like),
            [CompareType::F16, CompareType::F32, CompareType::F64],
        );
        self.valu(
            Opcode::vector_compare(condition, ty, false).expect("floats have every compare"),
            sources,
        )
    }

    /// Compares `a` with `b`, or with zero.
    fn vector_compare(&mut self, code: IntCC, a: Value, b: Option<Value>) -> Operand {
        let (condition, signed) = integer_condition(code);
        let pick = |unsigned, with_sign| if signed { with_sign } else { unsigned };
        let ty = match self.type_of(a) {
            types::I64 => pick(CompareType::U64, CompareType::I64),
            types::I16 if self.target.processor.alu16 => pick(CompareType::U16, CompareType::I16),
            _ => pick(CompareType::U32, CompareType::I32),
        };
        let sources = [Some(a), b].map(|value| match (value, ty.operand().bits(self.target)) {
            (None, _) => Source::from(0),
            (Some(value), 64) => self.pair(value).into(),
            (Some(value), 16) => self.piece(value).into(),
            (Some(value), _) => self.extended_source(value, signed),
        });
        self.valu(
            Opcode::vector_compare(condition, ty, false).expect("integers have every relation"),
            sources,
        )
    }

    /// Compares scalar `a` with `b`, or with zero.
    fn scalar_compare(&mut self, code: IntCC, a: Value, b: Option<Value>) -> Test {
        let (condition, signed) = integer_condition(code);
        let with_zero = b.is_none_or(|b| self.clif.constant(b) == Some(0));
        let single_bit =
            self.with_constant(a, Clif::Band).filter(|(_, mask)| mask.is_power_of_two());
        if let (Some((source, mask)), true, Condition::Eq | Condition::Lg) =
            (single_bit, with_zero, condition)
        {
            let opcode =
                if condition == Condition::Eq { Opcode::SBitcmp0B32 } else { Opcode::SBitcmp1B32 };
            let word = self.words(source)[mask.ilog2() as usize / 32];
            return Test::Compare(
                opcode,
                self.scalar_sources([word, Operand::constant(mask.ilog2() % 32)]),
            );
        }
        let (ty, operands) = match (self.type_of(a), b) {
            (types::I64, Some(b)) => {
                let pairs = [a, b].map(|value| self.pair(value));
                (CompareType::U64, pairs.map(|pair| self.scalar_pair_source(pair)))
            }
            (types::I64, None) => {
                let [low, high] = self.pair(a);
                let any = self.bitwise(Clif::Bor, low, high);
                (CompareType::U32, self.scalar_sources([any, Operand::ZERO]))
            }
            _ => {
                let words =
                    [self.extend(a, signed), b.map_or(Operand::ZERO, |b| self.extend(b, signed))];
                (
                    if signed { CompareType::I32 } else { CompareType::U32 },
                    self.scalar_sources(words),
                )
            }
        };
        Test::Compare(
            Opcode::scalar_compare(condition, ty).expect("uniformity knows the scalar compares"),
            operands,
        )
    }

    /// The truth value that `value` is, or is the opposite of.
    fn without_negations(&self, mut value: Value) -> (Value, bool) {
        let mut negated = false;
        while let Some((inner, 1)) = self.with_constant(value, Clif::Bxor)
            && self.subject.uniformity.is_truth(inner)
        {
            (value, negated) = (inner, !negated);
        }
        (value, negated)
    }

    /// How to test whether `value` is not zero. A scalar compare is repeated where it is needed,
    /// so SCC never lives long.
    pub(super) fn decision(&mut self, value: Value) -> Decision {
        let (value, negated) = self.without_negations(value);
        let test = match (self.spread(value), self.producer(value).map(|inst| self.dfg.insts[inst]))
        {
            (Spread::Divergent, _) => Test::Divergent(self.mask_in_register(value)),
            (Spread::Uniform, _) => Test::Uniform(self.mask_in_register(value)),
            (_, Some(InstructionData::IntCompare { cond, args: [a, b], .. })) => {
                self.scalar_compare(cond, a, Some(b))
            }
            _ => match self.held_mask(value) {
                Some(mask) => Test::Compare(Opcode::SCmpLgU32, [mask, mc::Operand::ZERO.into()]),
                None => self.scalar_compare(IntCC::NotEqual, value, None),
            },
        };
        Decision { test, negated }
    }

    /// One of two scalar values of one or two words, by a scalar condition.
    fn scalar_choice(&mut self, condition: Value, yes: &[Operand], no: &[Operand]) -> Operand {
        let Decision { test, negated } = self.decision(condition);
        let Test::Compare(compare, operands) = test else {
            unreachable!("the condition is scalar")
        };
        let [yes, no] = if negated { [no, yes] } else { [yes, no] };
        let (opcode, sources) = match (yes, no) {
            (&[yes], &[no]) => (Opcode::SCselectB32, self.scalar_sources([yes, no])),
            _ => (
                Opcode::SCselectB64,
                [yes, no].map(|words| self.scalar_pair_source([words[0], words[1]])),
            ),
        };
        let result = self.temp(Class::scalar(yes.len() as u8));
        self.emit(compare, &[], &operands);
        self.emit(opcode, &[result], &sources).glued = true;
        result
    }

    /// A lane mask, or a constant word that repeats, as the words of a scalar value.
    pub(super) fn mask_words(&self, mask: Operand) -> Words {
        let word = |dword| if mask.temp().is_some() { mask.at_dword(dword) } else { mask };
        (0..self.target.mask_dwords()).map(word).collect()
    }

    /// The lanes in which `value` is not zero, as a register or as a constant word. Inactive lanes
    /// may have any bit.
    pub(super) fn mask(&mut self, value: Value) -> Operand {
        if let Some(mask) = self.held_mask(value) {
            return mask;
        }
        match self.clif.constant(value) {
            Some(0) => NO_LANES,
            Some(_) => ALL_LANES,
            None => self.shared(Made::Mask(value), |this| match this.spread(value) {
                Spread::Scalar => this.scalar_choice(
                    value,
                    &this.mask_words(ALL_LANES),
                    &this.mask_words(NO_LANES),
                ),
                _ => this.vector_compare(IntCC::NotEqual, value, None),
            }),
        }
    }

    pub(super) fn mask_register(&mut self, mask: Operand) -> Operand {
        if mask.temp().is_some() { mask } else { self.scalar_tuple(&self.mask_words(mask)) }
    }

    fn mask_in_register(&mut self, value: Value) -> Operand {
        let mask = self.mask(value);
        self.mask_register(mask)
    }

    /// A word of 0 or 1 for a truth value that is held as a mask.
    pub(super) fn truth_as_number(&mut self, value: Value) -> Operand {
        self.shared(Made::Number(value), |this| {
            let number = this.choose_word(value, Operand::constant(1), Operand::ZERO);
            this.mark_extended(number, 1, false);
            number
        })
    }

    /// One of two words, by the unit that `condition` is on.
    pub(super) fn choose_word(&mut self, condition: Value, yes: Operand, no: Operand) -> Operand {
        if self.spread(condition) == Spread::Scalar && !self.on_vector_unit(&[yes, no]) {
            self.scalar_choice(condition, &[yes], &[no])
        } else {
            self.vector_choice(Opcode::VCndmaskB32, condition, yes.into(), no.into())
        }
    }

    fn vector_choice(
        &mut self,
        opcode: Opcode,
        condition: Value,
        yes: Source,
        no: Source,
    ) -> Operand {
        let (condition, negated) = self.without_negations(condition);
        let mask = self.mask(condition).into();
        self.valu(opcode, if negated { [yes, no, mask] } else { [no, yes, mask] })
    }

    pub(super) fn mask_operation(&mut self, op: MaskOp, a: Operand, b: Operand) -> Operand {
        let result = self.mask_temp();
        self.emit(op.opcode(self.target), &[result], &[a, b].map(|mask| self.move_source(mask)));
        result
    }

    /// Selects `band`, `bor`, `bxor` and `select` of truth values.
    pub(super) fn logic(&mut self, result: Value, opcode: Clif, args: &[Value]) {
        let mask = if let &[condition, yes, no] = args {
            let [yes, no] = [yes, no].map(|value| self.mask(value));
            if self.spread(condition) == Spread::Scalar {
                self.scalar_choice(condition, &self.mask_words(yes), &self.mask_words(no))
            } else {
                let condition = self.mask(condition);
                let yes = self.mask_operation(MaskOp::And, yes, condition);
                let no = self.mask_operation(MaskOp::AndNot, no, condition);
                self.mask_operation(MaskOp::Or, yes, no)
            }
        } else {
            let mut operands = [args[0], args[1]].map(|arg| self.without_negations(arg));
            operands.sort_by_key(|&(_, negated)| negated);
            let op = match (opcode, operands[0].1, operands[1].1) {
                (Clif::Band, false, false) => MaskOp::And,
                (Clif::Band, false, true) => MaskOp::AndNot,
                (Clif::Band, ..) => MaskOp::Nor,
                (Clif::Bor, false, false) => MaskOp::Or,
                (Clif::Bor, false, true) => MaskOp::OrNot,
                (Clif::Bor, ..) => MaskOp::Nand,
                (_, false, true) => MaskOp::Xnor,
                _ => MaskOp::Xor,
            };
            let [a, b] = operands.map(|(value, _)| self.mask(value));
            self.mask_operation(op, a, b)
        };
        self.define_mask(result, mask);
    }

    /// Selects `select` of anything but truth values.
    pub(super) fn select(&mut self, result: Value, args: &[Value]) {
        let (condition, ty) = (args[0], self.type_of(result));
        let [yes, no] = [args[1], args[2]].map(|value| self.words(value));
        let is_inline = |words: &Words| {
            constant_of(words[0])
                .is_some_and(|bits| self.inline(bits.into(), mc::OperandType::I32).is_some())
        };
        let words: Words = if self.is_scalar(result)
            && !(self.prefers_vector && is_inline(&yes) && is_inline(&no))
        {
            let is_pair =
                |words: &Words| words.len() == 2 && self.is_ready_pair([words[0], words[1]]);
            if is_pair(&yes) && is_pair(&no) {
                let pair = self.scalar_choice(condition, &yes, &no);
                [pair, pair.at_dword(1)].into_iter().collect()
            } else {
                yes.iter()
                    .zip(&no)
                    .map(
                        |(&y, &n)| {
                            if y == n { y } else { self.scalar_choice(condition, &[y], &[n]) }
                        },
                    )
                    .collect()
            }
        } else if ty == types::F32 {
            let [yes, no] = [args[1], args[2]].map(|value| self.float_source(value));
            [self.vector_choice(Opcode::VCndmaskB32, condition, yes, no)].into_iter().collect()
        } else if ty.bits() < 32 {
            [self.select_narrow(condition, yes[0], no[0], ty.bits())].into_iter().collect()
        } else {
            let word = |(&yes, &no): (&Operand, &Operand)| match (yes.place, no.place) {
                (_, Place::Undefined) => yes,
                _ if yes == no || yes.place == Place::Undefined => no,
                _ => self.vector_choice(Opcode::VCndmaskB32, condition, yes.into(), no.into()),
            };
            yes.iter().zip(&no).map(word).collect()
        };
        self.define(result, &words);
    }

    fn select_narrow(&mut self, condition: Value, yes: Operand, no: Operand, bits: u32) -> Operand {
        if self.target.processor.true16 && bits == 16 {
            self.vector_choice(Opcode::VCndmaskB16, condition, yes.into(), no.into())
        } else if let Some([yes, no]) = self.as_high_words([yes, no]) {
            self.vector_choice(Opcode::VCndmaskB32, condition, yes.into(), no.into())
                .with_part(Part::High)
        } else {
            let word = self.vector_choice(Opcode::VCndmaskB32, condition, yes.into(), no.into());
            if [yes, no]
                .into_iter()
                .all(|piece| constant_of(piece).is_some() || self.is_extended(piece, bits, false))
            {
                self.mark_extended(word, bits, false);
            }
            word
        }
    }

    /// The words that have these pieces as their high halves, if that takes no instruction.
    pub(super) fn as_high_words<const N: usize>(
        &self,
        pieces: [Operand; N],
    ) -> Option<[Operand; N]> {
        let is_high = |piece: &Operand| piece.part == Part::High;
        let word = |piece: Operand| {
            constant_of(piece)
                .map_or(piece.with_part(Part::Whole), |bits| Operand::constant(bits << 16))
        };
        let fits = pieces.iter().any(is_high)
            && pieces.iter().all(|piece| is_high(piece) || constant_of(*piece).is_some());
        fits.then(|| pieces.map(word))
    }
}
