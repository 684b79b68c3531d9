//! The vocabulary of the rules: questions about values, and short ways to make them.

use super::Sweep;
use crate::expr::Expr;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Opcode, Type, Value, types};
use halfwave_gpu_ir::analysis::{Known, low_bits};
use halfwave_gpu_ir::{Facts, Flags};

impl Sweep<'_> {
    pub(super) fn facts(&self, value: Value) -> Facts {
        let inst = self.function.body.dfg.value_def(value).inst();
        inst.map_or_else(Facts::default, |inst| self.function.facts[inst])
    }

    #[inline]
    pub(super) fn expr(&self, value: Value) -> Expr {
        self.tables.nodes[value].expr
    }

    #[inline]
    pub(super) fn ty(&self, value: Value) -> Type {
        self.function.body.dfg.value_type(value)
    }

    #[inline]
    pub(super) fn known(&self, value: Value) -> Known {
        self.tables.analysis.known(self.function, value)
    }

    #[inline]
    pub(super) fn constant(&self, value: Value) -> Option<u64> {
        self.expr(value).as_constant()
    }

    pub(super) fn is_boolean(&self, value: Value) -> bool {
        self.tables.nodes[value].boolean
    }

    pub(super) fn is_divergent(&self, value: Value) -> bool {
        self.tables.nodes[value].divergent
    }

    /// Whether rewriting the user of `value` would probably leave it dead.
    pub(super) fn used_once(&self, value: Value) -> bool {
        self.tables.demand.usage[value].count <= 1
    }

    /// `x` and `c`, if `value` is `opcode x, c` with a constant.
    #[inline]
    pub(super) fn with_constant(&self, opcode: Opcode, value: Value) -> Option<(Value, u64)> {
        match self.expr(value) {
            Expr::Bin(found, x, c) if found == opcode => Some((x, self.constant(c)?)),
            _ => None,
        }
    }

    /// `x`, if `value` is `opcode x`.
    #[inline]
    pub(super) fn operand_of(&self, opcode: Opcode, value: Value) -> Option<Value> {
        match self.expr(value) {
            Expr::Un(found, x) if found == opcode => Some(x),
            _ => None,
        }
    }

    /// A scalar constant, integer or float, from the low bits of `bits`.
    pub(super) fn literal(&mut self, ty: Type, bits: u64) -> Value {
        self.leaf(ty, Expr::constant(bits & low_bits(ty.bits())), None)
    }

    pub(super) fn undef(&mut self, ty: Type) -> Value {
        self.leaf(ty, Expr::Undef, None)
    }

    /// An operation that changes the type; nothing if `value` has it already.
    pub(super) fn convert(&mut self, opcode: Opcode, ty: Type, value: Value) -> Value {
        if self.ty(value) == ty {
            value
        } else {
            self.make(ty, Expr::Un(opcode, value), Flags::NONE)
        }
    }

    /// An integer made wider by `extend`, or narrower.
    pub(super) fn resize(&mut self, extend: Opcode, ty: Type, value: Value) -> Value {
        let wider = ty.bits() > self.ty(value).bits();
        self.convert(if wider { extend } else { Opcode::Ireduce }, ty, value)
    }

    pub(super) fn unary(&mut self, opcode: Opcode, a: Value) -> Value {
        self.make(self.ty(a), Expr::Un(opcode, a), Flags::NONE)
    }

    pub(super) fn binary(&mut self, opcode: Opcode, a: Value, b: Value) -> Value {
        self.make(self.ty(a), Expr::Bin(opcode, a, b), Flags::NONE)
    }

    pub(super) fn immediate(&mut self, opcode: Opcode, a: Value, bits: u64) -> Value {
        self.promised(opcode, a, bits, Flags::NONE)
    }

    /// `opcode a, bits`, with `flags`.
    pub(super) fn promised(&mut self, opcode: Opcode, a: Value, bits: u64, flags: Flags) -> Value {
        let shifts = matches!(opcode, Opcode::Ishl | Opcode::Ushr | Opcode::Sshr);
        let b = self.literal(if shifts { types::I32 } else { self.ty(a) }, bits);
        self.make(self.ty(a), Expr::Bin(opcode, a, b), flags)
    }

    pub(super) fn icmp(&mut self, cond: IntCC, a: Value, b: Value) -> Value {
        self.make(types::I8, Expr::Icmp(cond, a, b), Flags::NONE)
    }

    pub(super) fn icmp_imm(&mut self, cond: IntCC, a: Value, bits: u64) -> Value {
        let b = self.literal(self.ty(a), bits);
        self.icmp(cond, a, b)
    }

    pub(super) fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.make(self.ty(a), Expr::Ter(Opcode::Select, condition, a, b), Flags::NONE)
    }

    pub(super) fn not(&mut self, boolean: Value) -> Value {
        self.immediate(Opcode::Bxor, boolean, 1)
    }
}
