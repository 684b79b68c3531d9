//! The simplifier: one forward sweep that folds, numbers values and forwards memory.
//!
//! Blocks are visited in the preorder of the dominator tree. Each instruction is offered to the
//! rules, which build their results through the same door ([`Sweep::make`]), so that what they
//! build is simplified and shared too. The sweep removes no edge: it leaves a constant condition
//! for the tidier, and dead instructions for the next pass that removes them.

mod address;
mod available;
mod bitwise;
mod branch;
mod compare;
mod constant;
mod field;
mod float;
mod history;
mod integer;
mod make;
mod memory;
mod narrow;
mod packed;
mod pair;
mod select;
mod shift;
mod shorthand;
mod sign;
mod space;
mod vector;

use crate::demand::Demand;
use crate::expr::{Expr, Role};
use crate::{Pass, Settings, Stage, edit};
use available::{Available, Key};
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::{Block, Inst, InstructionData, Opcode, Type, Value, types};
use halfwave_gpu_ir::analysis::{Analysis, Graph};
use halfwave_gpu_ir::{Function, Operands, selection};
use rustc_hash::FxHashMap;

/// How many instructions the rules may look at for each one of the input. This keeps the sweep
/// linear, and its recursion shallow. So no rule may count on what it makes being folded.
const FUEL: u32 = 96;

/// What the sweep remembers about a value.
#[derive(Clone, Copy, Debug, Default)]
struct Node {
    expr: Expr,
    /// Its type, unless it is opaque.
    ty: Type,
    /// It probably differs between lanes. This guides choices, and proves nothing.
    divergent: bool,
    /// It is 0 or 1 by the way it is made, so the backend will keep it as a lane mask.
    boolean: bool,
}

/// The sweep's tables, which are reused.
#[derive(Debug, Default)]
pub struct Simplifier {
    pub analysis: Analysis,
    pub demand: Demand,
    nodes: SecondaryMap<Value, Node>,
    available: Available,
    /// For a condition and an outcome, a block that is only entered on that outcome.
    tested: FxHashMap<(Value, bool), Block>,
    memory: history::History,
    reached: SecondaryMap<Block, bool>,
    /// The branches on a negation, with what it negates.
    negated: Vec<(Inst, Value)>,
}

struct Sweep<'a> {
    function: &'a mut Function,
    tables: &'a mut Simplifier,
    graph: &'a Graph,
    settings: &'a Settings<'a>,
    stage: Stage,
    /// New instructions go in this block, before `cursor`.
    block: Block,
    cursor: Inst,
    fuel: u32,
    /// Some instruction lost a promise, so what was derived from it earlier may be too strong.
    weakened: bool,
}

impl Simplifier {
    /// Sweeps a function whose `demand` has just been computed.
    pub fn run(
        &mut self,
        function: &mut Function,
        graph: &mut Graph,
        settings: &Settings,
        stage: Stage,
    ) {
        let values = function.body.dfg.num_values();
        graph.flow.refresh_arguments(&function.body);
        self.analysis.clear(function);
        self.nodes.clear();
        self.nodes.resize(values);
        self.available.reset(values);
        // Clearing takes time for the capacity.
        self.tested.clear();
        self.tested.shrink_to(4 * graph.flow.order().len());
        self.memory.clear();
        self.reached.clear();
        let block = graph.entry();
        let cursor = edit::terminator(&function.body, block);
        let tables = self;
        let mut sweep = Sweep {
            function,
            tables,
            graph,
            settings,
            stage,
            block,
            cursor,
            fuel: 0,
            weakened: false,
        };
        for &block in sweep.graph.dominated(block) {
            sweep.visit_block(block);
        }
        if sweep.turn_branches() {
            graph.compute(&function.body);
        }
    }

    /// Whether the last sweep took `value` to differ between lanes.
    pub fn seems_divergent(&self, value: Value) -> bool {
        self.nodes[value].divergent
    }

    /// Takes note of a value that another pass has made since, for one user.
    pub fn learn(&mut self, value: Value, expr: Expr) {
        let mut divergent = false;
        expr.for_each(|operand| divergent |= self.nodes[operand].divergent);
        self.nodes[value] = Node { divergent, ..Node::default() };
        self.demand.usage[value].count = 1;
    }

    /// Whether `value` is an address that the backend makes part of an access's immediate.
    pub fn is_immediate_address(&self, value: Value) -> bool {
        let Node { expr, ty, .. } = self.nodes[value];
        matches!(expr, Expr::Symbol(_) | Expr::Slot(..)) && selection::is_immediate_address(ty)
    }
}

impl Sweep<'_> {
    fn runs(&self, pass: Pass) -> bool {
        self.settings.passes.contains(pass)
    }

    fn visit_block(&mut self, block: Block) {
        let mut next = self.function.body.layout.first_inst(block);
        if !self.enter(block) {
            return;
        }
        while let Some(inst) = next {
            next = self.function.body.layout.next_inst(inst);
            (self.cursor, self.fuel) = (inst, FUEL);
            edit::resolve_operands(&mut self.function.body, inst);
            match Role::of(self.function, inst) {
                role @ (Role::Pure | Role::Convergent) => self.visit_value(inst, role),
                Role::Read | Role::Effect => self.visit_effect(inst),
            }
        }
        self.tables.memory.leave(block);
    }

    fn visit_value(&mut self, inst: Inst, role: Role) {
        let written = Expr::of(self.function, inst);
        let &[result] = self.function.body.dfg.inst_results(inst) else {
            return self.visit_multiple(inst, written);
        };
        let (ty, facts) = (self.ty(result), self.function.facts[inst]);
        let value = match written {
            Expr::Opaque => return self.keep(inst),
            Expr::Const(_) | Expr::Undef => self.leaf(ty, written, Some(inst)),
            _ if role == Role::Convergent => self.convergent(inst, ty, written),
            _ => match self.only_demanded(ty, written, result) {
                Some(value) => value,
                None => self.simplify(ty, written, facts, Some(inst)),
            },
        };
        if value != result {
            self.supersede(inst, value);
        }
    }

    /// An instruction with two results.
    fn visit_multiple(&mut self, inst: Inst, expr: Expr) {
        let &[first, second] = self.function.body.dfg.inst_results(inst) else {
            return self.keep(inst);
        };
        let (ty, folds) = (self.ty(first), self.runs(Pass::Fold));
        let key = Key::new(ty, expr);
        let values = match expr {
            Expr::Opaque => return self.keep(inst),
            Expr::Un(Opcode::Isplit, whole) if folds && ty != types::I64 && ty.is_int() => {
                [self.low(whole), self.high(whole)]
            }
            Expr::Bin(opcode, a, b)
                if folds && let Some(values) = self.carried(opcode, a, b, second) =>
            {
                values
            }
            _ if let Some(earlier) = self.find(&key).filter(|_| self.runs(Pass::Gvn)) => {
                self.share(earlier, self.function.facts[inst]);
                let dfg = &self.function.body.dfg;
                [earlier, dfg.inst_results(dfg.value_def(earlier).unwrap_inst())[1]]
            }
            _ => return self.keep_as(inst, expr, &key),
        };
        self.function.body.dfg.clear_results(inst);
        self.function.body.layout.remove_inst(inst);
        self.alias(first, values[0]);
        self.alias(second, values[1]);
    }

    /// The same lanes are active throughout a block, and only there.
    fn convergent(&mut self, inst: Inst, ty: Type, expr: Expr) -> Value {
        let key = Key::new(ty, expr);
        let here = |&value: &Value| edit::home(&self.function.body, value) == Some(self.block);
        if let Some(earlier) = self.find(&key).filter(here).filter(|_| self.runs(Pass::Gvn)) {
            self.share(earlier, self.function.facts[inst]);
            return earlier;
        }
        self.keep_as(inst, expr, &key);
        self.function.body.dfg.first_result(inst)
    }

    fn visit_effect(&mut self, inst: Inst) {
        let data = self.function.body.dfg.insts[inst];
        match data {
            InstructionData::Jump { .. } | InstructionData::BranchTable { .. } => {
                edit::resolve_arguments(&mut self.function.body, inst);
            }
            InstructionData::Brif { arg, .. } => {
                edit::resolve_arguments(&mut self.function.body, inst);
                self.visit_brif(inst, arg);
            }
            InstructionData::Binary { opcode, args: [a, b] }
                if self.runs(Pass::Fold)
                    && let Some(value) = self.safe_division(opcode, a, b) =>
            {
                self.supersede(inst, value);
            }
            InstructionData::CondTrap { opcode, arg, .. }
                if self.constant(arg).is_some_and(|c| (c == 0) == (opcode == Opcode::Trapnz)) =>
            {
                self.function.body.layout.remove_inst(inst);
            }
            _ => self.visit_memory(inst),
        }
    }

    /// Analyses an instruction that stays as it is, and that no rule looks into.
    fn keep(&mut self, inst: Inst) {
        self.tables.analysis.update(self.function, self.settings.globals, inst);
        let divergent = self.diverges(inst);
        let dfg = &self.function.body.dfg;
        for (index, &result) in dfg.inst_results(inst).iter().enumerate() {
            let boolean = index == 1 && self.known(result).is_boolean();
            self.tables.nodes[result] = Node { divergent, boolean, ..Node::default() };
        }
    }

    /// As [`keep`](Self::keep), and lets later instructions that have `key` reuse its results.
    fn keep_as(&mut self, inst: Inst, expr: Expr, key: &Key) {
        self.keep(inst);
        let result = self.function.body.dfg.first_result(inst);
        self.offer(key, result, Node { expr, ty: self.ty(result), ..self.tables.nodes[result] });
    }

    /// Removes `inst`, and gives the uses of its result to `value`.
    fn supersede(&mut self, inst: Inst, value: Value) {
        let result = self.function.body.dfg.first_result(inst);
        for index in 0..self.function.body.dfg.operands(inst).len() {
            self.release(self.function.body.dfg.operands(inst)[index], 2);
        }
        self.function.body.dfg.clear_results(inst);
        self.function.body.layout.remove_inst(inst);
        self.alias(result, value);
    }

    fn alias(&mut self, old: Value, new: Value) {
        self.function.body.dfg.change_to_alias(old, new);
        let usage = &mut self.tables.demand.usage;
        usage[new].count += usage[old].count;
    }

    /// Counts one use fewer. The counts only guide choices, so they need not stay exact.
    fn release(&mut self, value: Value, depth: u32) {
        let count = &mut self.tables.demand.usage[value].count;
        *count = count.saturating_sub(1);
        if *count == 0 && depth > 0 {
            self.expr(value).for_each(|operand| self.release(operand, depth - 1));
        }
    }
}
