//! What an expansion can learn about its operands.
//!
//! Few expansions ask, so values are analysed on demand, and only a few instructions deep.

use super::Emitter;
use crate::op::{Op, Signedness};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I128;
use cranelift_codegen::ir::{Opcode, Type, Value};
use halfwave_gpu_ir::Operands;
use halfwave_gpu_ir::analysis::{Globals, Known};
use halfwave_gpu_ir::class;

/// How many instructions deep a question looks.
const DEPTH: u32 = 8;

/// What an expansion knows about its result, beyond what the instructions show.
#[derive(Clone, Copy, Default)]
pub(crate) enum Note {
    #[default]
    None,
    /// The word is an f32 whose low half is zero.
    Clean,
    /// The word's high half is this product, rounded, and may be fused into a sum.
    Product(Value),
    /// The word's high half is this f32 or f64, rounded to bf16.
    Rounds(Value),
    /// The f32 rounds this one to bf16, and `gpu_div_fixup` restored its NaN.
    Guards(Value),
    /// The f32 is the square root of this one.
    Root(Value),
}

impl Emitter<'_> {
    /// The bits of `value`, if it is a constant of at most 64 bits.
    #[inline]
    pub fn bits(&self, value: Value) -> Option<u64> {
        self.function.constant(value)
    }

    /// The operands of `value`, if it is the first result of `op`.
    #[inline]
    pub fn made_by<const N: usize>(&self, op: impl Into<Op>, value: Value) -> Option<[Value; N]> {
        let dfg = self.dfg();
        let inst = dfg.value_def(value).inst()?;
        if Op::of(self.function, inst)? != op.into() || dfg.first_result(inst) != value {
            return None;
        }
        dfg.operands(inst).try_into().ok()
    }

    /// The other operand and the constant, if `value` is `opcode` with a constant on the right.
    pub fn made_with_constant(&self, opcode: Opcode, value: Value) -> Option<(Value, u64)> {
        let [operand, constant] = self.made_by(opcode, value)?;
        Some((operand, self.bits(constant)?))
    }

    /// The integer that `value` compares with zero by `test`, if it does.
    pub fn tested_for_zero(&self, test: IntCC, value: Value) -> Option<Value> {
        let [integer, zero] = self.made_by(Op::Icmp(test), value)?;
        (self.bits(zero) == Some(0)).then_some(integer)
    }

    /// The operation that makes `value`.
    pub fn maker(&self, value: Value) -> Option<Op> {
        Op::of(self.function, self.dfg().value_def(value).inst()?)
    }

    /// The bits and range of a scalar of at most 64 bits.
    pub fn known(&mut self, value: Value) -> Known {
        self.analyse(value, DEPTH);
        self.scratch.analysis.known(self.function, value)
    }

    /// Keeps later questions from learning anything about `value`.
    pub fn hide(&mut self, value: Value) {
        self.scratch.analysed.insert(value);
    }

    fn analyse(&mut self, value: Value, depth: u32) {
        let Some(inst) = self.dfg().value_def(value).inst() else { return };
        if depth == 0 || !self.scratch.analysed.insert(value) {
            return;
        }
        if Op::of(self.function, inst).is_some() {
            for index in 0..self.dfg().operands(inst).len() {
                self.analyse(self.dfg().operands(inst)[index], depth - 1);
            }
        }
        self.scratch.analysis.update(self.function, &Globals::new(), inst);
    }

    /// Whether the float `value` may be in one of `classes`.
    pub fn may_be(&mut self, value: Value, classes: u32) -> bool {
        self.analyse(value, DEPTH);
        self.scratch.analysis.classes(self.function, value) & classes != 0
    }

    /// Whether arithmetic on `ty` must keep denormals.
    pub fn keeps_denormals(&self, ty: Type) -> bool {
        self.function.float_mode.keeps_denormals(ty)
    }

    /// Whether `value` may be a denormal that must not be read as zero.
    pub fn may_be_denormal(&mut self, value: Value) -> bool {
        self.keeps_denormals(self.type_of(value)) && self.may_be(value, class::DENORMAL)
    }

    /// How many bits the integer `value` needs, its sign included if it is read as signed.
    pub fn width(&mut self, value: Value, signedness: Signedness) -> u32 {
        let ty = self.type_of(value);
        if ty == I128 {
            let (low, high) = self.halves(value);
            return match (self.bits(high), signedness) {
                (Some(0), Signedness::Unsigned) => self.width(low, signedness),
                _ => 64 + self.width(high, signedness),
            };
        }
        let known = self.known(value);
        ty.bits() - signedness.pick(known.sign_bits() - 1, known.leading_zeros())
    }

    /// `signedness`, or unsigned if `value` cannot be negative.
    pub fn signedness_of(&mut self, value: Value, signedness: Signedness) -> Signedness {
        let may_be_negative = self.width(value, Signedness::Unsigned) == self.type_of(value).bits();
        Signedness::when(signedness == Signedness::Signed && may_be_negative)
    }
}
