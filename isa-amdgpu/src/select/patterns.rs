//! Looking at the instruction behind a value.

use super::Selector;
use cranelift_codegen::ir::{Inst, InstructionData, Opcode, Type, Value};
use halfwave_gpu_ir::analysis::Known;
use halfwave_gpu_ir::{Flags, Function, Intrinsic, Operands};

/// What an instruction computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operation {
    Plain(Opcode),
    Intrinsic(Intrinsic),
}

impl Operation {
    #[inline]
    pub fn of(function: &Function, inst: Inst) -> Self {
        let plain = function.body.dfg.insts[inst].opcode().into();
        function.intrinsic(inst).map_or(plain, Self::Intrinsic)
    }
}

impl From<Opcode> for Operation {
    fn from(opcode: Opcode) -> Self {
        Self::Plain(opcode)
    }
}

impl From<Intrinsic> for Operation {
    fn from(intrinsic: Intrinsic) -> Self {
        Self::Intrinsic(intrinsic)
    }
}

/// The value whose bits 16 and up `value` is reduced from.
pub(super) fn high_half_of(function: &Function, value: Value) -> Option<Value> {
    let dfg = &function.body.dfg;
    let data = |value| dfg.value_def(value).inst().map(|inst| dfg.insts[inst]);
    let InstructionData::Unary { opcode: Opcode::Ireduce, arg } = data(value)? else { return None };
    let InstructionData::Binary { opcode: Opcode::Ushr, args: [whole, amount] } = data(arg)? else {
        return None;
    };
    (function.constant(amount) == Some(16) && dfg.value_type(whole).bits() > 16).then_some(whole)
}

impl Selector<'_> {
    pub(super) fn type_of(&self, value: Value) -> Type {
        self.dfg.value_type(value)
    }

    pub(super) fn known(&self, value: Value) -> Known {
        self.subject.analysis.known(self.clif, value)
    }

    /// The instruction that defines `value`, unless it is in a loop that has ended: its operands
    /// were not kept for the lanes that left early.
    pub(super) fn producer(&self, value: Value) -> Option<Inst> {
        self.tables.demand.producers[value].map(|it| it.1).filter(|_| self.can_look_into(value))
    }

    fn can_look_into(&self, value: Value) -> bool {
        !self.subject.uniformity.has_escaped(value, self.viewpoint)
            && !self.region.as_ref().is_some_and(|region| region.takes(value))
    }

    pub(super) fn operation(&self, inst: Inst) -> Operation {
        Operation::of(self.clif, inst)
    }

    /// The operands of `value`'s instruction, if that is `operation`.
    #[inline]
    pub(super) fn operands<const N: usize>(
        &self,
        value: Value,
        operation: impl Into<Operation>,
    ) -> Option<[Value; N]> {
        let (made_by, inst) = self.tables.demand.producers[value]?;
        (made_by == operation.into() && self.can_look_into(value)).then_some(())?;
        self.dfg.operands(inst).try_into().ok()
    }

    /// Whether `value` has one use and is defined in this block, so that absorbing it saves work.
    pub(super) fn is_sole(&self, value: Value) -> bool {
        let block = || self.clif.body.layout.inst_block(self.tables.demand.producers[value]?.1);
        // In a strict function, the mode may have changed since a float was computed.
        let must_stay = self.clif.is_strict && self.type_of(value).lane_type().is_float();
        self.tables.demand.uses[value].count == 1
            && !must_stay
            && block() == Some(self.subject.order.blocks[self.block])
    }

    /// As [`Self::operands`], for an instruction that is worth absorbing.
    pub(super) fn absorb<const N: usize>(
        &self,
        value: Value,
        operation: impl Into<Operation>,
    ) -> Option<[Value; N]> {
        self.operands(value, operation).filter(|_| self.is_sole(value))
    }

    /// The first operand of `value`'s instruction, if that is `opcode` with a constant second one.
    /// A shift's amount is reduced as the shift would.
    pub(super) fn with_constant(&self, value: Value, opcode: Opcode) -> Option<(Value, u64)> {
        let [operand, constant] = self.operands(value, opcode)?;
        let constant = self.clif.constant(constant)?;
        let is_shift = matches!(opcode, Opcode::Ishl | Opcode::Ushr | Opcode::Sshr);
        Some((
            operand,
            if is_shift { constant % u64::from(self.type_of(value).bits()) } else { constant },
        ))
    }

    /// The value that `value` has the same bits as.
    #[inline(always)]
    pub(super) fn uncast(&self, mut value: Value) -> Value {
        while let Some([source]) = self.operands(value, Opcode::Bitcast) {
            value = source;
        }
        value
    }

    /// Whether `value`'s instruction promises `flags`.
    pub(super) fn promises(&self, value: Value, flags: Flags) -> bool {
        self.tables.demand.producers[value].is_some_and(|it| self.clif.facts[it.1].has(flags))
    }

    /// The terms of a sum, which may be spelled as an `or` of disjoint bits.
    pub(super) fn terms(&self, value: Value) -> Option<[Value; 2]> {
        let disjoint =
            || self.operands(value, Opcode::Bor).filter(|_| self.promises(value, Flags::DISJOINT));
        self.operands(value, Opcode::Iadd).or_else(disjoint)
    }

    /// A constant operand of an intrinsic, which the verifier has checked.
    pub(super) fn immediate(&self, value: Value) -> u32 {
        self.clif.constant(value).unwrap_or_default() as u32
    }
}

/// The operands in both orders, for matching an operation that commutes.
pub(super) fn both_orders([a, b]: [Value; 2]) -> [[Value; 2]; 2] {
    [[a, b], [b, a]]
}
