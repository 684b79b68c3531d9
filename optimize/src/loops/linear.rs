//! Words as sums of multiples of other words, modulo 2^32.

use crate::edit;
use crate::expr::Expr;
use cranelift_codegen::ir::{Block, Inst, Opcode, Value, types};
use halfwave_gpu_ir::analysis::Graph;
use halfwave_gpu_ir::{Flags, Function};
use smallvec::{SmallVec, smallvec};

/// How many operations are looked through.
const DEPTH: u32 = 6;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Linear {
    /// Values with their factors, in order.
    pub terms: SmallVec<[(Value, u32); 4]>,
    pub constant: u32,
}

/// The operands of an instruction that adds words or scales one, with their factors.
pub fn parts(function: &Function, inst: Inst) -> Option<SmallVec<[(Value, u32); 2]>> {
    use Opcode::*;
    let dfg = &function.body.dfg;
    let opcode = dfg.insts[inst].opcode();
    if !matches!(opcode, Iadd | Isub | Bor | Ishl | Imul) || dfg.ctrl_typevar(inst) != types::I32 {
        return None;
    }
    let Expr::Bin(_, a, b) = Expr::of(function, inst) else { return None };
    Some(match opcode {
        Bor if !function.facts[inst].has(Flags::DISJOINT) => return None,
        Iadd | Bor => smallvec![(a, 1), (b, 1)],
        Isub => smallvec![(a, 1), (b, u32::MAX)],
        Ishl => smallvec![(a, 1 << (function.constant(b)? % 32))],
        _ => smallvec![(a, function.constant(b)? as u32)],
    })
}

/// Which instructions are looked through.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub graph: &'a Graph,
    /// Those of this loop,
    pub header: Block,
    /// and of those only the sums, unless this is set.
    pub scales: bool,
}

impl Scope<'_> {
    pub fn is_invariant(self, function: &Function, value: Value) -> bool {
        edit::home(&function.body, value).is_some_and(|home| !self.graph.in_loop(self.header, home))
    }
}

impl Linear {
    pub fn of(function: &Function, value: Value, scope: Scope) -> Self {
        let mut sum = Self::default();
        sum.gather(function, (value, 1), scope, DEPTH);
        sum
    }

    fn gather(&mut self, function: &Function, term: (Value, u32), scope: Scope, depth: u32) {
        let (value, factor) = term;
        if let Some(bits) = function.constant(value) {
            self.constant = self.constant.wrapping_add(factor.wrapping_mul(bits as u32));
            return;
        }
        let inst = function.body.dfg.value_def(value).inst();
        let inst = inst.filter(|_| depth > 0 && !scope.is_invariant(function, value));
        let parts = inst.and_then(|inst| parts(function, inst));
        match parts.filter(|parts| scope.scales || parts.iter().all(|part| part.1 == 1)) {
            Some(parts) => parts.into_iter().for_each(|(part, by)| {
                self.gather(function, (part, factor.wrapping_mul(by)), scope, depth - 1)
            }),
            None => self.add(value, factor),
        }
    }

    pub fn add(&mut self, value: Value, factor: u32) {
        match self.terms.binary_search_by_key(&value, |term| term.0) {
            Ok(at) => self.terms[at].1 = self.terms[at].1.wrapping_add(factor),
            Err(at) => self.terms.insert(at, (value, factor)),
        }
        self.terms.retain(|term| term.1 != 0);
    }

    /// Removes the terms whose values pass `test`, and gives their sum.
    pub fn take(&mut self, test: impl Fn(Value) -> bool) -> Self {
        let (terms, rest) = self.terms.iter().copied().partition(|term| test(term.0));
        self.terms = rest;
        Self { terms, constant: 0 }
    }

    pub fn times(&self, factor: u32) -> Self {
        let mut product = Self { constant: self.constant.wrapping_mul(factor), ..Self::default() };
        self.terms.iter().for_each(|&(value, own)| product.add(value, own.wrapping_mul(factor)));
        product
    }
}
