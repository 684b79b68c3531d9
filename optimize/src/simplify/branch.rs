//! Block parameters and branches.

use super::{FUEL, Key, Node, Sweep};
use crate::demand::ALL;
use crate::expr::Expr;
use crate::tidy::constant_slot;
use crate::{Pass, edit};
use cranelift_codegen::ir::condcodes::CondCode;
use cranelift_codegen::ir::{
    Block, Inst, InstBuilder, InstructionData, Opcode, Value, ValueDef, types,
};
use halfwave_gpu_ir::analysis::Edge;
use halfwave_gpu_ir::{Builder, FunctionKind, ParamKind};

/// How many of a block's parameters can be narrowed, as each rewrites all the edges into it.
const MOST_NARROWED: usize = 32;
/// How many of a block's first parameters each later one is compared with.
const MOST_COMPARED: usize = 8;

impl Sweep<'_> {
    /// Starts on `block`, unless constant conditions make it unreachable.
    pub(super) fn enter(&mut self, block: Block) -> bool {
        let (graph, body) = (self.graph, &self.function.body);
        let edges = graph.flow.incoming(block);
        let is_entry = edges.is_empty();
        let mut forward = edges.iter().filter(|&&edge| !graph.flow.is_retreating(edge, block));
        // A cycle with several ways in may be reached by any of them.
        let irreducible = edges
            .iter()
            .any(|e| graph.flow.is_retreating(*e, block) && !graph.dominates(block, e.from));
        if !is_entry && !irreducible && !forward.any(|&edge| self.is_taken(edge, block)) {
            return false;
        }
        self.tables.reached[block] = true;
        (self.block, self.fuel) = (block, FUEL);
        self.cursor = body.layout.first_inst(block).expect("a valid block has a terminator");
        self.tables.memory.enter(&graph.flow, block);
        self.tables.analysis.enter_block(self.function, self.settings.globals, &graph.flow, block);
        if let [edge] = *edges
            && let InstructionData::Brif { arg, .. } = self.function.body.dfg.insts[edge.branch]
        {
            self.tables.tested.insert((arg, edge.slot == 0), block);
            if let Some(opposite) = self.negation(arg) {
                self.tables.tested.insert((opposite, edge.slot != 0), block);
            }
        }
        for index in 0..self.function.body.dfg.num_block_params(block) {
            let param = self.function.body.dfg.block_params(block)[index];
            if is_entry {
                self.visit_argument(param, index)
            } else {
                self.visit_param(param, index)
            }
        }
        true
    }

    /// Whether an edge into `to` may be taken, as far as the sweep has seen.
    fn is_taken(&self, edge: Edge, to: Block) -> bool {
        self.graph.flow.is_retreating(edge, to)
            || self.tables.reached[edge.from]
                && constant_slot(self.function, edge.branch)
                    .is_none_or(|slot| slot == edge.slot as usize)
    }

    /// Whether the sweep has been through the block that an edge into `to` leaves.
    pub(super) fn is_visited(&self, edge: Edge, to: Block) -> bool {
        self.tables.reached[edge.from] && !self.graph.flow.is_retreating(edge, to)
    }

    /// The outcome of a condition that an earlier branch has tested on the way here.
    pub(super) fn decided(&self, condition: Value) -> Option<bool> {
        if self.block == self.graph.entry() {
            return None;
        }
        self.tested(condition).or_else(|| {
            let Expr::Icmp(cond, a, b) = self.expr(condition) else { return None };
            let opposite = self.find(&Key::new(types::I8, Expr::Icmp(cond.complement(), a, b)))?;
            self.tested(opposite).map(|outcome| !outcome)
        })
    }

    /// Whether `param` joins paths, and is `value` on each where the condition may have this outcome.
    pub(super) fn is_joined_as(
        &self,
        param: Value,
        (condition, outcome): (Value, bool),
        value: Value,
    ) -> bool {
        let body = &self.function.body;
        let ValueDef::Param(block, index) = body.dfg.value_def(param) else { return false };
        let Some(&otherwise) = self.tables.tested.get(&(condition, !outcome)) else { return false };
        let agrees = |&edge: &Edge| {
            !self.graph.flow.is_retreating(edge, block)
                && (self.graph.dominates(otherwise, edge.from)
                    || edge.argument(body, index) == Some(value))
        };
        matches!(self.graph.flow.incoming(block), edges @ [_, _] if edges.iter().all(agrees))
    }

    fn tested(&self, condition: Value) -> Option<bool> {
        [false, true].into_iter().find(|&outcome| {
            let entered = self.tables.tested.get(&(condition, outcome));
            entered.is_some_and(|&block| self.graph.dominates(block, self.block))
        })
    }

    fn visit_argument(&mut self, param: Value, index: usize) {
        let attributes = &self.function.params[index];
        let uniform = matches!(self.function.kind, FunctionKind::Kernel(_))
            || attributes.inreg
            || matches!(attributes.kind, ParamKind::ByReference(_));
        self.tables.nodes[param] = Node { divergent: !uniform, ..Node::default() };
    }

    fn visit_param(&mut self, param: Value, index: usize) {
        let (block, graph) = (self.block, self.graph);
        let edges = graph.flow.incoming(block);
        let (mut only, mut distinct, mut undefined) = (None, 0, None);
        let mut boolean = self.ty(param) == types::I8 && self.known(param).is_boolean();
        let fork = edit::terminator(&self.function.body, graph.idom(block));
        let condition = self.function.body.dfg.inst_args(fork).first();
        let mut divergent =
            !graph.is_header(block) && condition.is_some_and(|&c| self.is_divergent(c));
        for (&edge, &arg) in edges.iter().zip(graph.flow.arguments(block, index)) {
            let arg = self.function.body.dfg.resolve_aliases(arg);
            if arg == param || !self.is_taken(edge, block) {
                continue;
            }
            divergent |= self.is_divergent(arg);
            boolean &= self.is_boolean(arg) || graph.flow.is_retreating(edge, block);
            if self.expr(arg) == Expr::Undef {
                undefined = Some(arg);
            } else {
                distinct += u32::from(only.replace(arg) != Some(arg));
            }
        }
        self.tables.nodes[param] = Node { divergent, boolean, ..Node::default() };
        let available = |value| {
            let home = edit::home(&self.function.body, value);
            home.is_some_and(|home| home != block && graph.dominates(home, block))
        };
        let ty = self.ty(param);
        let same = match only {
            Some(value) if distinct == 1 && available(value) => Some(value),
            Some(_) => self.twin(index),
            None => undefined,
        };
        if let Some(value) = same.filter(|_| self.runs(Pass::Fold)) {
            // The new parameter takes the old one's place and has no use, so it is removed later.
            self.function.body.dfg.replace_block_param(param, ty);
            self.alias(param, value);
        } else if ty == types::I64 && index < MOST_NARROWED && self.runs(Pass::Narrow) {
            self.narrow_param(param, index);
        }
    }

    /// An earlier parameter that gets the same arguments as the one at `index`, or counts alike.
    fn twin(&self, index: usize) -> Option<Value> {
        let (dfg, flow) = (&self.function.body.dfg, &self.graph.flow);
        let params = dfg.block_params(self.block);
        let step = |param: Value, next: Value| {
            let inst = dfg.value_def(next).inst()?;
            let Expr::Bin(Opcode::Iadd, from, step) = Expr::of(self.function, inst) else {
                return None;
            };
            (from == param).then_some((dfg.resolve_aliases(step), self.function.facts[inst]))
        };
        let agree = |&other: &usize| {
            let mut pairs =
                flow.arguments(self.block, other).iter().zip(flow.arguments(self.block, index));
            // A parameter that has been replaced or narrowed has no uses, and other arguments.
            self.tables.demand.usage[params[other]].count > 0
                && self.ty(params[other]) == self.ty(params[index])
                && pairs.all(|(&a, &b)| {
                    dfg.resolve_aliases(a) == dfg.resolve_aliases(b)
                        || step(params[other], a).zip(step(params[index], b)).is_some_and(
                            |((x, promised), (y, own))| x == y && promised.meet(own) == promised,
                        )
                })
        };
        (0..index.min(MOST_COMPARED)).find(agree).map(|other| params[other])
    }

    /// Passes only the low word of a parameter whose high word is known or unread.
    fn narrow_param(&mut self, param: Value, index: usize) {
        let (known, usage) = (self.known(param), self.tables.demand.usage[param]);
        let is_unsigned = known.fits_unsigned(32) || usage.demanded >> 32 == 0;
        if usage.count == 0 || !is_unsigned && !known.fits_signed(32) {
            return;
        }
        let extend = if is_unsigned { Opcode::Uextend } else { Opcode::Sextend };
        let block = self.block;
        for &edge in self.graph.flow.incoming(block) {
            let mut args = edit::arguments(&self.function.body, edge.call(&self.function.body));
            self.fuel = FUEL;
            args[index] = if self.is_visited(edge, block) {
                self.in_block(edge.from, |this| this.low(args[index]))
            } else {
                // The sweep has not been there, and will simplify this when it comes.
                let word = Builder::before(self.function, edge.branch)
                    .ins()
                    .ireduce(types::I32, args[index]);
                self.tables.demand.usage[word].demanded = ALL;
                word
            };
            edit::redirect(&mut self.function.body, edge, block, &args);
        }
        let word = self.function.body.dfg.replace_block_param(param, types::I32);
        self.tables.nodes[word] = self.tables.nodes[param];
        self.tables.analysis.assume(self.function, word, known.truncated(32));
        let extended = self.convert(extend, types::I64, word);
        self.alias(param, extended);
    }

    pub(super) fn visit_brif(&mut self, inst: Inst, condition: Value) {
        if !self.runs(Pass::Fold) {
            return;
        }
        let condition = self.truth(condition);
        self.function.body.dfg.inst_args_mut(inst)[0] = condition;
        if let Some(opposite) = self.negation(condition) {
            self.tables.negated.push((inst, opposite));
        }
    }

    /// Swaps the sides of branches on a negation. It comes last, as it renumbers their edges.
    pub(super) fn turn_branches(&mut self) -> bool {
        let turned = !self.tables.negated.is_empty();
        for (branch, opposite) in self.tables.negated.drain(..) {
            let data = &mut self.function.body.dfg.insts[branch];
            if let InstructionData::Brif { arg, blocks, .. } = data {
                *arg = opposite;
                blocks.reverse();
            }
        }
        turned
    }
}
