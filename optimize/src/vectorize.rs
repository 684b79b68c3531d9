//! Does the same `f32` arithmetic on two neighbouring elements at once.
//!
//! Two values that come from neighbouring parts of one load are a pair. So are the results of the
//! same operation on pairs and shared values. The second of a pair moves up to the first, and then
//! each pair of sums or products becomes one operation on a vector.

use crate::edit;
use crate::expr::{Expr, Role};
use cranelift_codegen::ir::{Block, Inst, InstBuilder, Opcode, Type, Value, types};
use halfwave_gpu_ir::analysis::Flow;
use halfwave_gpu_ir::{Builder, Function, Intrinsic};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// How many instructions may lie between a load and its element as an `f32`.
const DEPTH: usize = 6;

#[derive(Debug, Default)]
pub struct Vectorizer {
    /// For each load, an element that waits for its neighbour.
    lone: FxHashMap<Value, Value>,
    /// What has been computed from such elements, and could be the first of a pair.
    firsts: FxHashMap<(Type, Expr), Value>,
    /// Those elements and values.
    leading: FxHashSet<Value>,
    /// For the second of a pair, the first.
    partners: FxHashMap<Value, Value>,
    pairs: Vec<[Value; 2]>,
    vectors: FxHashMap<[Value; 2], Value>,
}

impl Vectorizer {
    pub fn run(&mut self, function: &mut Function, flow: &Flow) {
        for &block in flow.order() {
            if pays(function, block) {
                self.find_pairs(function, block);
                std::mem::take(&mut self.pairs)
                    .into_iter()
                    .for_each(|pair| self.fuse(function, pair));
                *self = Self::default();
            }
        }
    }

    fn find_pairs(&mut self, function: &mut Function, block: Block) {
        let mut next = function.body.layout.first_inst(block);
        while let Some(inst) = next {
            next = function.body.layout.next_inst(inst);
            edit::resolve_operands(&mut function.body, inst);
            let results = SmallVec::<[_; 2]>::from_slice(function.body.dfg.inst_results(inst));
            let (Some(&value), Role::Pure) = (results.first(), Role::of(function, inst)) else {
                continue;
            };
            let (ty, expr) = (function.body.dfg.value_type(value), Expr::of(function, inst));
            let mirrored =
                expr.map(|operand| self.partners.get(&operand).copied().unwrap_or(operand));
            let mut follows_first = false;
            expr.for_each(|operand| follows_first |= self.leading.contains(&operand));
            if mirrored != expr
                && let Some(first) = self.firsts.remove(&(ty, mirrored))
            {
                self.pair(function, [first, value], &[inst]);
                let dfg = &function.body.dfg;
                let firsts = dfg.inst_results(dfg.value_def(first).unwrap_inst());
                self.partners.extend(results.into_iter().zip(firsts.iter().copied()).skip(1));
            } else if follows_first {
                self.firsts.insert((ty, expr), value);
                self.leading.extend(results);
            } else if ty == types::F32
                && results.len() == 1
                && let Some((load, path)) = element_of(function, block, inst)
            {
                match self.lone.remove(&load) {
                    Some(first) => self.pair(function, [first, value], &path),
                    None => {
                        self.lone.insert(load, value);
                        self.leading.insert(value);
                    }
                }
            }
        }
    }

    /// Moves those of the instructions on `path` that come later to just after the first value.
    fn pair(&mut self, function: &mut Function, [first, second]: [Value; 2], path: &[Inst]) {
        let body = &mut function.body;
        let place = body.dfg.value_def(first).unwrap_inst();
        for &inst in path {
            if body.layout.pp_cmp(place, inst).is_lt() {
                body.layout.remove_inst(inst);
                let next = body.layout.next_inst(place).expect("a terminator follows");
                body.layout.insert_inst(inst, next);
            }
        }
        self.partners.insert(second, first);
        self.pairs.push([first, second]);
    }

    fn fuse(&mut self, function: &mut Function, pair: [Value; 2]) {
        use Opcode::*;
        let insts = pair.map(|value| function.body.dfg.value_def(value).unwrap_inst());
        let exprs = insts.map(|inst| Expr::of(function, inst));
        let is_packed = matches!(
            exprs[0],
            Expr::Bin(Fadd | Fsub | Fmul, ..)
                | Expr::Un(Fneg, _)
                | Expr::Ter(Fma, ..)
                | Expr::Gpu3(Intrinsic::Fmuladd, ..)
        );
        let [firsts, seconds] =
            insts.map(|inst| SmallVec::<[_; 3]>::from_slice(function.body.dfg.inst_args(inst)));
        // A packed operation has no modifier for the magnitude.
        let is_magnitude = |&operand: &Value| {
            edit::definition(&function.body, operand).is_some_and(|it| it.opcode() == Fabs)
        };
        // Two elements of a load may have been converted in different ways.
        let [operation, other] = exprs.map(|expr| expr.map(|_| pair[0]));
        if !is_packed
            || operation != other
            || function.body.dfg.value_type(pair[0]) != types::F32
            || firsts.iter().any(is_magnitude)
        {
            return;
        }
        let facts = function.facts[insts[0]].meet(function.facts[insts[1]]);
        let builder = &mut Builder::before(function, insts[0]);
        let mut operands = firsts.iter().zip(&seconds).map(|(&a, &b)| self.vector(builder, [a, b]));
        let packed = exprs[0].map(|_| operands.next().expect("it has these operands"));
        let inst = packed.build(function, types::F32X2);
        function.body.layout.insert_inst(inst, insts[0]);
        (function.facts[inst], function.lines[inst]) = (facts, function.lines[insts[0]]);
        let vector = function.body.dfg.first_result(inst);
        self.vectors.insert(pair, vector);
        // A user that stays scalar takes the scalar negation as a modifier.
        if !matches!(operation, Expr::Un(Fneg, _)) {
            for (inst, lane) in insts.into_iter().zip(0..) {
                function.body.replace(inst).extractlane(vector, lane);
                function.facts[inst] = Default::default();
            }
        }
    }

    fn vector(&mut self, builder: &mut Builder, [low, high]: [Value; 2]) -> Value {
        self.vectors.get(&[low, high]).copied().unwrap_or_else(|| {
            let both = builder.ins().splat(types::F32X2, low);
            if low == high { both } else { builder.ins().insertlane(both, high, 1) }
        })
    }
}

/// Whether `block` has `f32` arithmetic, and no matrix product, behind which only plain arithmetic
/// can hide.
fn pays(function: &Function, block: Block) -> bool {
    let (dfg, insts) = (&function.body.dfg, || function.body.layout.block_insts(block));
    let ty = |inst| dfg.inst_results(inst).first().map_or(types::INVALID, |&it| dfg.value_type(it));
    let multiplies = |inst| Role::of(function, inst) == Role::Convergent && ty(inst).is_vector();
    insts().filter(|&inst| ty(inst) == types::F32).nth(3).is_some() && !insts().any(multiplies)
}

/// The load of `block` that `inst` converts a part of, and the steps from `inst` back to it.
fn element_of(
    function: &Function,
    block: Block,
    mut inst: Inst,
) -> Option<(Value, SmallVec<[Inst; DEPTH]>)> {
    let (body, mut path) = (&function.body, SmallVec::new());
    let local = |value| {
        body.dfg.value_def(value).inst().filter(|&it| body.layout.inst_block(it) == Some(block))
    };
    for _ in 0..DEPTH {
        path.push(inst);
        let operands = || body.dfg.inst_args(inst).iter().copied();
        let mut variables = operands().filter(|&it| function.constant(it).is_none());
        let (Some(source), None) = (variables.next(), variables.next()) else { return None };
        path.extend(operands().filter(|&it| it != source).filter_map(local));
        inst = local(source)?;
        if Role::of(function, inst) != Role::Pure {
            return Some((source, path));
        }
    }
    None
}
