//! The one door through which the sweep makes values: it folds them, or finds an equal one.

use super::{Key, Node, Sweep};
use crate::expr::{Expr, commutes, is_small};
use crate::{Pass, edit};
use cranelift_codegen::ir::condcodes::CondCode;
use cranelift_codegen::ir::{Block, Inst, InstructionData, Opcode, Type, Value, types};
use halfwave_gpu_ir::analysis::Known;
use halfwave_gpu_ir::selection::{self, Truth};
use halfwave_gpu_ir::{AddressSpace, Facts, Flags, Growing, Intrinsic, Operands, Variance};

impl Sweep<'_> {
    /// The simplest value that equals `expr`.
    pub(super) fn make(&mut self, ty: Type, expr: Expr, facts: impl Into<Facts>) -> Value {
        self.simplify(ty, expr, facts.into(), None)
    }

    /// As [`make`](Self::make). If nothing is simpler, `existing` is the instruction to keep.
    pub(super) fn simplify(
        &mut self,
        ty: Type,
        written: Expr,
        mut facts: Facts,
        existing: Option<Inst>,
    ) -> Value {
        let folds = self.fuel > 0 && self.runs(Pass::Fold);
        self.fuel = self.fuel.saturating_sub(1);
        let normalized = if folds { self.normalized(written) } else { None };
        let expr = normalized.unwrap_or(written);
        if normalized.is_some() {
            facts.flags = facts.flags.without(Flags::POINTER_OFFSET);
        }
        if folds && let Some(value) = self.fold(ty, expr, facts) {
            return value;
        }
        facts.flags |= self.proven_flags(ty, expr);
        let key = Key::new(ty, expr);
        if self.runs(Pass::Gvn)
            && let Some(earlier) = self.find(&key)
        {
            if self.expr(earlier) != expr {
                facts.flags = facts.flags.without(Flags::POINTER_OFFSET);
            }
            self.share(earlier, facts);
            return earlier;
        }
        let existing = existing.filter(|_| normalized.is_none());
        let inst = existing.unwrap_or_else(|| expr.build(self.function, ty));
        let result = self.function.body.dfg.first_result(inst);
        self.function.facts.set(inst, facts);
        self.tables.analysis.update(self.function, self.settings.globals, inst);
        if folds && let Some(value) = self.fold_known(ty, expr, self.known(result)) {
            return value;
        }
        if existing.is_none() {
            self.insert(inst);
        }
        let (divergent, boolean) = (self.expr_diverges(expr), self.gives_boolean(inst, ty, expr));
        self.offer(&key, result, Node { expr, ty, divergent, boolean });
        result
    }

    /// Runs `make` at the end of `block`, which the sweep has left, or here if that is this block.
    pub(super) fn in_block<T>(&mut self, block: Block, make: impl FnOnce(&mut Self) -> T) -> T {
        let here = (self.block, self.cursor);
        if block != self.block {
            (self.block, self.cursor) = (block, edit::terminator(&self.function.body, block));
        }
        let made = make(self);
        (self.block, self.cursor) = here;
        made
    }

    /// Puts a new instruction before the cursor.
    pub(super) fn insert(&mut self, inst: Inst) {
        self.function.body.layout.insert_inst(inst, self.cursor);
        self.function.lines.set(inst, self.function.lines[self.cursor]);
        for &arg in self.function.body.dfg.operands(inst) {
            self.tables.demand.usage[arg].count += 1;
        }
    }

    /// A constant or `gpu_undef`. There is one of each, in the entry block.
    pub(super) fn leaf(&mut self, ty: Type, expr: Expr, existing: Option<Inst>) -> Value {
        if expr == Expr::Undef && ty == types::I8 {
            // It may be a boolean, which has to be 0 or 1.
            return self.literal(ty, 0);
        }
        let key = Key::new(ty, expr);
        if let Some(earlier) = self.tables.available.get(&key) {
            return earlier;
        }
        let home = self.graph.entry();
        let inst = existing.unwrap_or_else(|| expr.build(self.function, ty));
        let body = &mut self.function.body;
        let value = body.dfg.first_result(inst);
        let next = if self.block == home { self.cursor } else { edit::terminator(body, home) };
        match existing {
            Some(_) if self.block == home => {}
            Some(_) => edit::move_before(body, inst, next),
            None => body.layout.insert_inst(inst, next),
        }
        self.tables.analysis.update(self.function, self.settings.globals, inst);
        let boolean = ty == types::I8 && expr.as_constant().is_some_and(|bits| bits <= 1);
        self.offer(&key, value, Node { expr, ty, divergent: false, boolean });
        value
    }

    /// An equal computation that dominates the cursor.
    #[inline(always)]
    pub(super) fn find(&self, key: &Key) -> Option<Value> {
        self.tables.available.get(key).filter(|&earlier| self.dominates_cursor(earlier))
    }

    #[inline(never)]
    fn dominates_cursor(&self, value: Value) -> bool {
        let home = edit::home(&self.function.body, value);
        home.is_some_and(|home| self.graph.dominates(home, self.block))
    }

    #[inline(always)]
    pub(super) fn offer(&mut self, key: &Key, value: Value, node: Node) {
        self.tables.nodes.set(value, node);
        self.tables.available.insert(key, value);
    }

    /// Lets `earlier` also stand for a computation that has `facts`.
    pub(super) fn share(&mut self, earlier: Value, facts: Facts) {
        let inst = self.function.body.dfg.value_def(earlier).unwrap_inst();
        let common = self.function.facts[inst].meet(facts);
        self.weakened |= std::mem::replace(&mut self.function.facts[inst], common) != common;
        // Its new uses reach anything derived from a lost promise only through here.
        if self.weakened {
            self.tables.analysis.update(self.function, self.settings.globals, inst);
        }
    }

    /// Constants go to the right, and next to them addresses that the backend makes constants. In a
    /// sum, such an address comes first, as the pointer. It gives none if `expr` is so already.
    #[inline(always)]
    fn normalized(&mut self, expr: Expr) -> Option<Expr> {
        let rank = |value| match self.expr(value) {
            Expr::Const(_) | Expr::Undef => 2,
            _ => u8::from(self.is_immediate_address(value)),
        };
        match expr {
            Expr::Bin(opcode, a, b) if commutes(opcode) => {
                let (left, right) = (rank(a), rank(b));
                let has_pointer = opcode == Opcode::Iadd && left + right == 1;
                ((left > right) != has_pointer).then_some(Expr::Bin(opcode, b, a))
            }
            Expr::Icmp(cond, a, b) if rank(a) > rank(b) => Some(Expr::Icmp(cond.swap_args(), b, a)),
            Expr::Fcmp(cond, a, b) if rank(a) > rank(b) => Some(Expr::Fcmp(cond.swap_args(), b, a)),
            Expr::Bin(opcode @ (Opcode::Ishl | Opcode::Ushr | Opcode::Sshr), a, b) => {
                let amount = self.shift_amount(self.ty(a), b);
                (amount != b).then_some(Expr::Bin(opcode, a, amount))
            }
            _ => None,
        }
    }

    fn fold(&mut self, ty: Type, expr: Expr, facts: Facts) -> Option<Value> {
        use Opcode::*;
        if let Some(value) = self.fold_constants(ty, expr) {
            return Some(value);
        }
        let flags = facts.flags;
        match expr {
            Expr::Un(Bitcast, a) => self.fold_bitcast(ty, a),
            Expr::Extract(vector, lane) => self.fold_extract(ty, vector, lane),
            Expr::Insert(vector, value, lane) => self.fold_insert(vector, value, lane),
            Expr::Ter(Select, c, a, b) => self.fold_select(ty, c, a, b, flags),
            Expr::Un(Ireduce, a) => self.fold_reduce(ty, a),
            Expr::Gpu2(Intrinsic::Bf16Copysign, a, b) => {
                let sign = self.unconverted_sign(b)?;
                Some(self.make(ty, Expr::Gpu2(Intrinsic::Bf16Copysign, a, sign), facts))
            }
            _ if self.is_float_expr(ty, expr) => self.fold_float(ty, expr, facts),
            _ if !is_small(ty) => None,
            Expr::Icmp(cond, a, b) if is_small(self.ty(a)) => self.fold_icmp(cond, a, b),
            Expr::Un(opcode @ (Uextend | Sextend), a) => self.fold_extend(opcode, ty, a),
            Expr::Bin(Iconcat, low, high) => self.fold_concat(ty, low, high),
            Expr::Bin(opcode @ (Band | Bor | Bxor), a, b) => self.fold_bitwise(opcode, a, b),
            Expr::Bin(opcode @ (Ishl | Ushr | Sshr), a, b) => self.fold_shift(opcode, a, b, flags),
            _ => self.fold_integer(ty, expr, flags),
        }
    }

    fn fold_known(&mut self, ty: Type, expr: Expr, known: Known) -> Option<Value> {
        match known.constant() {
            Some(bits) if is_small(ty) => Some(self.literal(ty, bits)),
            _ if ty == types::I64 && self.runs(Pass::Narrow) => self.narrow_known(expr, known),
            _ => None,
        }
    }

    fn proven_flags(&self, ty: Type, expr: Expr) -> Flags {
        let Expr::Bin(opcode, a, b) = expr else { return Flags::NONE };
        let (x, y) = (|| self.known(a), || self.known(b));
        match opcode {
            _ if !is_small(ty) => Flags::NONE,
            Opcode::Iadd => x().sum_flags(y()) | self.proven_object(a, b),
            Opcode::Isub => x().difference_flags(y()),
            Opcode::Imul => x().product_flags(y()),
            Opcode::Ishl if let Some(amount) = self.amount(a, b) => x().shift_flags(amount),
            Opcode::Bor if x().is_disjoint(y()) => Flags::DISJOINT,
            _ => Flags::NONE,
        }
    }

    /// Whether `inst`, which computes `expr`, gives a boolean. Constants and flags do not come here.
    fn gives_boolean(&self, inst: Inst, ty: Type, expr: Expr) -> bool {
        ty == types::I8
            && match (selection::truth(self.function, inst), expr) {
                (Some(Truth::Test), _) => true,
                (Some(Truth::Logic), Expr::Bin(_, a, b) | Expr::Ter(_, _, a, b)) => {
                    self.is_boolean(a) && self.is_boolean(b)
                }
                _ => false,
            }
    }

    fn expr_diverges(&self, expr: Expr) -> bool {
        let mut divergent = match expr {
            Expr::Gpu0(intrinsic) | Expr::Gpu2(intrinsic, ..) => {
                intrinsic.info().variance == Variance::Divergent
            }
            _ => false,
        };
        expr.for_each(|operand| divergent |= self.is_divergent(operand));
        divergent
    }

    pub(super) fn diverges(&self, inst: Inst) -> bool {
        let dfg = &self.function.body.dfg;
        let variance = match dfg.insts[inst] {
            InstructionData::Load { .. } => match self.function.access(inst).map(|a| a.space) {
                Some(AddressSpace::Private | AddressSpace::Flat) => Variance::Divergent,
                _ => Variance::Operands,
            },
            _ if let Some(intrinsic) = self.function.intrinsic(inst) => intrinsic.info().variance,
            data if data.opcode().is_call() || data.opcode().can_load() => Variance::Divergent,
            _ => Variance::Operands,
        };
        variance == Variance::Divergent
            || variance == Variance::Operands
                && dfg.operands(inst).iter().any(|&arg| self.is_divergent(arg))
    }
}
