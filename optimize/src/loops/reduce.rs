//! Strength reduction: what lanes step together in a loop, the wave steps once.
//!
//! - A lane's index that is only used scaled becomes its first value plus a uniform distance.
//! - A lane's pointer becomes a uniform base that moves, plus the lane's first offset.
//! - A sum gathers its invariant terms, for the hoister to move.
//! - A test for the last turn reads the next count, so that the old one is dead by then.

use super::linear::{self, Linear, Scope};
use crate::edit;
use crate::expr::Expr;
use crate::simplify::Simplifier;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, Inst, InstructionData, Opcode, Type, Value, types};
use halfwave_gpu_ir::analysis::{Edge, Graph};
use halfwave_gpu_ir::{Flags, Function, Operands};
use rustc_hash::FxHashMap;

/// The most new counters of one loop, each of which takes a scalar register or two.
const MOST_COUNTERS: usize = 8;

/// A loop with one way in and one back edge.
#[derive(Clone, Copy)]
struct Loop {
    header: Block,
    entrance: Edge,
    back: Edge,
}

/// A parameter that differs between lanes, and grows by the same in each.
struct Index {
    first: Value,
    step: Linear,
    around: Loop,
    is_replaced: bool,
}

/// An operand whose value a loop computes as a sum.
struct Use {
    inst: Inst,
    value: Value,
    sum: Linear,
}

struct Reducer<'a> {
    function: &'a mut Function,
    graph: &'a Graph,
    sweep: &'a mut Simplifier,
    indices: FxHashMap<Value, Index>,
    /// What has been made in each block.
    made: FxHashMap<(Block, Expr), Value>,
    /// For a loop, a first value and a step: the new parameter.
    counters: FxHashMap<(Block, Value, Value), Value>,
}

/// Says whether anything changed. `sweep` has just swept the function.
pub fn reduce_strength(function: &mut Function, graph: &Graph, sweep: &mut Simplifier) -> bool {
    let simple = |&header: &Block| match *graph.flow.incoming(header) {
        [entrance, back] if graph.entrance(header).is_some() => {
            Some(Loop { header, entrance, back })
        }
        _ => None,
    };
    let (indices, made, counters) = Default::default();
    let mut reducer = Reducer { function, graph, sweep, indices, made, counters };
    for around in graph.headers().iter().filter_map(simple) {
        reducer.test_next_count(around);
        reducer.visit_params(around);
    }
    if !reducer.indices.is_empty() {
        reducer.replace_indices();
    }
    reducer.gather_invariants();
    !reducer.made.is_empty()
}

impl<'a> Reducer<'a> {
    fn scope(&self, header: Block, scales: bool) -> Scope<'a> {
        Scope { graph: self.graph, header, scales }
    }

    fn binary(&self, value: Value, opcode: Opcode) -> Option<[Value; 2]> {
        match edit::definition(&self.function.body, value)? {
            InstructionData::Binary { opcode: own, args } if own == opcode => Some(args),
            _ => None,
        }
    }

    fn flags(&self, value: Value) -> Flags {
        let inst = self.function.body.dfg.value_def(value).inst();
        inst.map_or(Flags::NONE, |inst| self.function.facts[inst].flags)
    }

    /// The value of `expr` before `next`.
    fn make(&mut self, next: Inst, ty: Type, expr: Expr) -> Value {
        let layout = &self.function.body.layout;
        let block = layout.inst_block(next).expect("it is in the layout");
        let is_at_hand = |&value: &Value| {
            let def = self.function.body.dfg.value_def(value).unwrap_inst();
            self.function.body.dfg.value_type(value) == ty && layout.pp_cmp(def, next).is_lt()
        };
        if let Some(value) = self.made.get(&(block, expr)).copied().filter(is_at_hand) {
            self.sweep.demand.usage[value].count += 1;
            return value;
        }
        let inst = expr.build(self.function, ty);
        self.function.body.layout.insert_inst(inst, next);
        self.function.lines[inst] = self.function.lines[next];
        let value = self.function.body.dfg.first_result(inst);
        self.sweep.learn(value, expr);
        self.made.insert((block, expr), value);
        value
    }

    fn constant(&mut self, bits: u32) -> Value {
        let first = self.function.body.layout.first_inst(self.graph.entry());
        let (entry, expr) = (self.graph.entry(), Expr::constant(bits.into()));
        let known = self.made.get(&(entry, expr)).copied();
        known.unwrap_or_else(|| {
            self.make(first.expect("a block has a terminator"), types::I32, expr)
        })
    }

    fn word(&mut self, next: Inst, opcode: Opcode, a: Value, b: Value) -> Value {
        self.make(next, types::I32, Expr::Bin(opcode, a, b))
    }

    fn build(&mut self, next: Inst, sum: &Linear) -> Value {
        let mut total = None;
        let constant =
            (sum.constant != 0 || sum.terms.is_empty()).then(|| self.constant(sum.constant));
        for (value, factor) in sum.terms.iter().copied().chain(constant.map(|it| (it, 1))) {
            let (opcode, by) = match factor.is_power_of_two() {
                true => (Opcode::Ishl, factor.ilog2()),
                false => (Opcode::Imul, factor),
            };
            let by = (factor != 1).then(|| self.constant(by));
            let term = by.map_or(value, |by| self.word(next, opcode, value, by));
            total = Some(total.map_or(term, |total| self.word(next, Opcode::Iadd, total, term)));
        }
        total.expect("the sum has a term")
    }

    /// A parameter that starts at `first` and grows by `step`. Its next value is made at the top.
    fn counter(&mut self, around: Loop, first: Value, step: Value, flags: Flags) -> Value {
        let Loop { header, entrance, back } = around;
        if let Some(&param) = self.counters.get(&(header, first, step)) {
            return param;
        }
        let ty = self.function.body.dfg.value_type(first);
        let param = self.function.body.dfg.append_block_param(header, ty);
        let next = self.at_top(header, ty, Expr::Bin(Opcode::Iadd, param, step), flags);
        for (edge, value) in [(entrance, first), (back, next)] {
            let body = &mut self.function.body;
            let mut args = edit::arguments(body, edge.call(body));
            args.push(value);
            edit::redirect(body, edge, header, &args);
        }
        self.counters.insert((header, first, step), param);
        param
    }

    fn at_top(&mut self, header: Block, ty: Type, expr: Expr, flags: Flags) -> Value {
        let top = self.function.body.layout.first_inst(header).expect("a block has a terminator");
        let value = self.make(top, ty, expr);
        self.function.facts[self.function.body.dfg.value_def(value).unwrap_inst()] = flags.into();
        value
    }

    /// `count == last` becomes `count + step == last + step`, unless the test reads that already.
    fn test_next_count(&mut self, Loop { header, entrance, back }: Loop) -> Option<()> {
        let body = &self.function.body;
        let InstructionData::Brif { arg, .. } = body.dfg.insts[back.branch] else { return None };
        let Expr::Icmp(cond @ (IntCC::Equal | IntCC::NotEqual), count, last) =
            Expr::of(self.function, body.dfg.value_def(arg).inst()?)
        else {
            return None;
        };
        let index = body.dfg.block_params(header).iter().position(|&param| param == count)?;
        let next = back.argument(body, index)?;
        let [_, step] = self.binary(next, Opcode::Iadd).filter(|terms| terms[0] == count)?;
        let is_invariant = |value| self.scope(header, false).is_invariant(self.function, value);
        let is_word = body.dfg.value_type(count) == types::I32;
        (is_word && is_invariant(last) && is_invariant(step)).then_some(())?;
        // The last sum was unused, so it may have broken its promises.
        let sum = body.dfg.value_def(next).unwrap_inst();
        self.function.facts[sum] = edit::permissions(self.function.facts[sum]);
        let end = self.word(entrance.branch, Opcode::Iadd, last, step);
        let test = self.make(back.branch, types::I8, Expr::Icmp(cond, next, end));
        self.function.body.dfg.inst_args_mut(back.branch)[0] = test;
        Some(())
    }

    fn visit_params(&mut self, around: Loop) {
        let params =
            edit::Arguments::from_slice(self.function.body.dfg.block_params(around.header));
        let counters = self.counters.len();
        for (position, param) in params.into_iter().enumerate() {
            let body = &self.function.body;
            let ends =
                around.entrance.argument(body, position).zip(around.back.argument(body, position));
            let Some((first, next)) = ends.filter(|_| self.sweep.seems_divergent(param)) else {
                continue;
            };
            match body.dfg.value_type(param) {
                types::I32 => self.find_index(around, param, first, next),
                types::I64 if self.counters.len() < counters + MOST_COUNTERS => {
                    self.step_base(around, param, first, next);
                }
                _ => {}
            }
        }
    }

    fn is_uniform_step(&self, header: Block, value: Value) -> bool {
        self.scope(header, true).is_invariant(self.function, value)
            && !self.sweep.seems_divergent(value)
    }

    fn find_index(&mut self, around: Loop, param: Value, first: Value, next: Value) {
        let mut step = Linear::of(self.function, next, self.scope(around.header, true));
        step.add(param, u32::MAX);
        if step.terms.iter().all(|term| self.is_uniform_step(around.header, term.0)) {
            self.indices.insert(param, Index { first, step, around, is_replaced: true });
        }
    }

    fn step_base(&mut self, around: Loop, param: Value, first: Value, next: Value) -> Option<()> {
        let [_, step] = self.binary(next, Opcode::Iadd).filter(|terms| terms[0] == param)?;
        let [base, lane] = self.binary(first, Opcode::Iadd)?;
        let is_word = edit::definition(&self.function.body, lane)?.opcode() == Opcode::Uextend;
        let is_uniform = |value| self.is_uniform_step(around.header, value);
        (is_word && is_uniform(step) && is_uniform(base)).then_some(())?;
        let stays =
            [first, next].iter().all(|&sum| self.flags(sum).intersects(Flags::POINTER_OFFSET));
        let flags = if stays { Flags::SAME_OBJECT } else { Flags::NONE };
        let moving = self.counter(around, base, step, flags);
        let pointer =
            self.at_top(around.header, types::I64, Expr::Bin(Opcode::Iadd, moving, lane), flags);
        // The old parameter is left for dead code removal, under another name.
        self.function.body.dfg.replace_block_param(param, types::I64);
        self.function.body.dfg.change_to_alias(param, pointer);
        Some(())
    }

    /// The operands of `blocks` that a loop computes as sums, other than the terms of its own sums.
    fn uses(&self, blocks: impl Iterator<Item = Block>, scales: bool) -> Vec<Use> {
        let (function, mut uses) = (&*self.function, Vec::new());
        let dfg = &function.body.dfg;
        // Without scaling, only a sum has several terms.
        let is_wanted = |value| {
            let opcode = || edit::definition(&function.body, value).map(|data| data.opcode());
            scales || matches!(opcode(), Some(Opcode::Iadd | Opcode::Bor))
        };
        for block in blocks {
            for inst in function.body.layout.block_insts(block) {
                let is_sum = || {
                    linear::parts(function, inst)
                        .is_some_and(|parts| scales || parts.iter().all(|part| part.1 == 1))
                };
                dfg.for_each_use(inst, |value| {
                    let counts = dfg.value_type(value) == types::I32 && is_wanted(value);
                    let home = counts.then(|| edit::home(&function.body, value)).flatten();
                    if let Some(header) = home.map(|home| self.graph.loop_of(home))
                        && header != self.graph.entry()
                        && !(self.graph.loop_of(block) == header && is_sum())
                    {
                        let sum = Linear::of(function, value, self.scope(header, scales));
                        uses.push(Use { inst, value, sum });
                    }
                });
            }
        }
        uses
    }

    fn replace_indices(&mut self) {
        let mut uses = self.uses(self.graph.flow.order().iter().copied(), true);
        uses.retain(|Use { inst, sum, .. }| {
            let block = self.function.body.layout.inst_block(*inst).expect("it is in the layout");
            let divergent = sum.terms.iter().filter(|term| self.sweep.seems_divergent(term.0));
            let (is_alone, mut is_wanted) = (divergent.count() == 1, false);
            for (value, factor) in &sum.terms {
                let Some(index) = self.indices.get_mut(value) else { continue };
                let is_step = *inst == index.around.back.branch && *factor == 1;
                let is_inside = self.graph.in_loop(index.around.header, block);
                index.is_replaced &= is_alone && (is_step || *factor != 1 || !is_inside);
                is_wanted |= !is_step;
            }
            is_wanted
        });
        let mut budgets = FxHashMap::default();
        for Use { inst, value, mut sum } in uses {
            let is_index = |value| self.indices.get(&value).is_some_and(|it| it.is_replaced);
            let [(param, factor)] = sum.take(is_index).terms[..] else { continue };
            let Index { first, ref step, around, .. } = self.indices[&param];
            let (step, before) = (step.times(factor), self.counters.len());
            let spent: &mut usize = budgets.entry(around.header).or_default();
            if *spent == MOST_COUNTERS {
                continue;
            }
            let (zero, stride) = (self.constant(0), self.build(around.entrance.branch, &step));
            let distance = self.counter(around, zero, stride, Flags::NONE);
            *spent += self.counters.len() - before;
            // A sum with the next index has the next distance, which is at hand.
            let is_next = step.terms.iter().all(|term| sum.terms.contains(term))
                && (sum.constant == step.constant || step.constant == 0);
            if is_next {
                step.terms.iter().for_each(|&(value, by)| sum.add(value, by.wrapping_neg()));
                sum.constant -= step.constant;
            }
            let next = Expr::Bin(Opcode::Iadd, distance, stride);
            sum.add(if is_next { self.made[&(around.header, next)] } else { distance }, 1);
            let mut own = Linear::default();
            own.add(first, factor);
            let (own, shared) = (self.build(inst, &own), self.build(inst, &sum));
            let total = self.word(inst, Opcode::Iadd, own, shared);
            self.substitute(inst, value, total);
        }
    }

    fn gather_invariants(&mut self) {
        let graph = self.graph;
        let in_loops =
            graph.flow.order().iter().copied().filter(|&it| graph.loop_of(it) != graph.entry());
        for Use { inst, value, mut sum } in self.uses(in_loops, false) {
            let Some(home) = edit::home(&self.function.body, value) else { continue };
            let scope = self.scope(graph.loop_of(home), false);
            let varying = sum.take(|term| !scope.is_invariant(self.function, term));
            // An access adds a constant, or the address of a variable, for nothing.
            let may_be_address =
                self.sweep.seems_divergent(value) || self.function.access(inst).is_some();
            let mut folded =
                sum.take(|term| may_be_address && self.sweep.is_immediate_address(term));
            if may_be_address {
                folded.constant = std::mem::take(&mut sum.constant);
            }
            let is_gathered = self
                .binary(value, Opcode::Iadd)
                .is_some_and(|terms| varying.terms.iter().any(|term| terms.contains(&term.0)));
            if varying.terms.len() == 1 && sum.terms.len() > 1 && !is_gathered {
                let (varying, fixed) = (self.build(inst, &varying), self.build(inst, &sum));
                let mut total = self.word(inst, Opcode::Iadd, varying, fixed);
                if folded != Linear::default() {
                    let folded = self.build(inst, &folded);
                    total = self.word(inst, Opcode::Iadd, folded, total);
                }
                self.substitute(inst, value, total);
            }
        }
    }

    fn substitute(&mut self, inst: Inst, old: Value, new: Value) {
        let rename = |value| if value == old { new } else { value };
        edit::rename_operands(&mut self.function.body, inst, rename);
    }
}
