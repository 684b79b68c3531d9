//! Moves invariant work out of loops, as far as registers allow.
//!
//! A value that a loop uses stays in a register throughout it, so each loop has an allowance. An
//! operation that selection folds into its user stays with the user, and only its operands move.

use super::WORKING_SET;
use crate::expr::{Role, words};
use crate::simplify::Simplifier;
use crate::{Settings, edit};
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::{Block, Inst, Value, ValueDef, types};
use cranelift_codegen::packed_option::PackedOption;
use halfwave_gpu_ir::analysis::{Edge, Graph};
use halfwave_gpu_ir::selection::{self, Folding, fuses};
use halfwave_gpu_ir::{AddressSpace, Function, Operands};

/// How many loops of a nest an instruction leaves at most, which keeps deep nests linear.
const MOST_LEVELS: usize = 4;
/// The scalar registers that hoisted uniform values may take in one loop.
const SCALAR_ALLOWANCE: u32 = 32;
/// How many operations that move with an instruction are looked through for what they free.
const FREEING_FUEL: u32 = 24;

#[derive(Clone, Copy, Debug, Default)]
struct Plan {
    /// The header of the outermost loop in which the instruction is invariant.
    leaves: PackedOption<Block>,
    /// An instruction that moves uses it, so it has to move at least as far.
    needed: bool,
    /// An instruction that stays uses it, and cannot fold it in.
    used: bool,
}

#[derive(Debug, Default)]
pub struct Hoister {
    plans: SecondaryMap<Inst, Plan>,
    /// For each header, the vector and the scalar registers that hoisted values take.
    spent: SecondaryMap<Block, [u32; 2]>,
    /// For each header, the only edge into its loop, on which hoisted code goes.
    entrances: SecondaryMap<Block, Option<Edge>>,
    moves: Vec<(Inst, Block)>,
}

impl Hoister {
    /// Says whether it added a block. `sweep` has just swept the function.
    pub fn run(
        &mut self,
        function: &mut Function,
        graph: &Graph,
        sweep: &Simplifier,
        settings: &Settings,
    ) -> bool {
        self.plans.clear();
        self.plans.resize(function.body.dfg.num_insts());
        self.spent.clear();
        self.entrances.clear();
        for &header in graph.headers() {
            self.entrances[header] = graph.entrance(header);
        }
        let in_loops =
            || graph.flow.order().iter().filter(|&&block| graph.loop_of(block) != graph.entry());
        for &block in in_loops() {
            // A load moves only if the loop is certain to make it: a call before it might trap.
            let mut certain = graph.is_header(block);
            for inst in function.body.layout.block_insts(block) {
                let levels = match Role::of(function, inst) {
                    Role::Pure => MOST_LEVELS,
                    Role::Read if certain && is_invariant_load(function, sweep, inst) => 1,
                    _ => 0,
                };
                certain &= !function.body.dfg.insts[inst].opcode().is_call()
                    || function.intrinsic(inst).is_some();
                self.plans[inst].leaves =
                    self.outermost(function, graph, block, inst, levels).into();
            }
        }
        for &block in in_loops().rev() {
            for inst in function.body.layout.block_insts(block).rev() {
                self.decide(function, graph, sweep, settings, block, inst);
            }
        }
        let mut added = false;
        while let Some((inst, header)) = self.moves.pop() {
            let Some(entrance) = &mut self.entrances[header] else { continue };
            if edit::jump_of(&function.body, entrance.from).is_none() {
                *entrance = edit::split_edge(function, *entrance);
                added = true;
            }
            if function.body.layout.inst_block(inst) != Some(header) {
                function.facts[inst] = edit::permissions(function.facts[inst]);
            }
            edit::move_before(&mut function.body, inst, entrance.branch);
        }
        added
    }

    /// The outermost of `levels` loops around `block` that change no operand of `inst`.
    fn outermost(
        &self,
        function: &Function,
        graph: &Graph,
        block: Block,
        inst: Inst,
        levels: usize,
    ) -> Option<Block> {
        let body = &function.body;
        let is_outside = |header: Block, value: Value| match body.dfg.value_def(value) {
            ValueDef::Result(def, _)
                if self.plans[def]
                    .leaves
                    .expand()
                    .is_some_and(|left| graph.in_loop(left, header)) =>
            {
                true
            }
            _ => edit::home(body, value).is_some_and(|home| !graph.in_loop(header, home)),
        };
        let nest =
            std::iter::successors(Some(graph.loop_of(block)), |&header| Some(graph.outer(header)));
        let can_leave = |&header: &Block| {
            body.dfg.operands(inst).iter().all(|&arg| is_outside(header, arg))
                && self.entrances[header].is_some()
        };
        nest.take(levels).take_while(can_leave).last()
    }

    /// Decides whether `inst` moves, once its users in loops have been decided.
    fn decide(
        &mut self,
        function: &Function,
        graph: &Graph,
        sweep: &Simplifier,
        settings: &Settings,
        block: Block,
        inst: Inst,
    ) {
        let (dfg, plan) = (&function.body.dfg, self.plans[inst]);
        let target = plan.leaves.expand().filter(|_| {
            let wanted = plan.used && !is_free(function, inst);
            plan.needed
                || wanted && self.affords(function, sweep, settings, graph.loop_of(block), inst)
        });
        self.moves.extend(target.map(|header| (inst, header)));
        dfg.for_each_use(inst, |value| {
            if let Some(def) =
                dfg.value_def(value).inst().filter(|&def| self.plans[def].leaves.is_some())
            {
                let operand = &mut self.plans[def];
                match target {
                    Some(_) => operand.needed = true,
                    None if fuses(function, def, inst, sweep.demand.usage[value].count) => {}
                    None => operand.used = true,
                }
            }
        });
    }

    /// The bytes of the operands that nothing else uses, which give up their registers. For an
    /// operand that moves too, those are its own operands'.
    fn freed_bytes(
        &self,
        function: &Function,
        sweep: &Simplifier,
        inst: Inst,
        in_same_file: &dyn Fn(Value) -> bool,
        fuel: &mut u32,
    ) -> u32 {
        let dfg = &function.body.dfg;
        let is_given_up = |&&arg: &&Value| {
            in_same_file(arg)
                && sweep.demand.usage[arg].count <= 1
                && function.constant(arg).is_none()
        };
        let bytes = |&arg: &Value| match dfg
            .value_def(arg)
            .inst()
            .filter(|&def| self.plans[def].leaves.is_some())
        {
            Some(_) if *fuel == 0 => 0,
            Some(def) => {
                *fuel -= 1;
                self.freed_bytes(function, sweep, def, in_same_file, fuel)
            }
            None => dfg.value_type(arg).bytes().max(2),
        };
        dfg.operands(inst).iter().filter(is_given_up).map(bytes).sum()
    }

    fn affords(
        &mut self,
        function: &Function,
        sweep: &Simplifier,
        settings: &Settings,
        header: Block,
        inst: Inst,
    ) -> bool {
        let dfg = &function.body.dfg;
        let result = dfg.first_result(inst);
        let size = |value: Value| words(dfg.value_type(value));
        let is_vector = |value: Value| {
            let ty = dfg.value_type(value);
            ty != types::I8 && (sweep.seems_divergent(value) || ty.is_float())
        };
        let freed = self.freed_bytes(
            function,
            sweep,
            inst,
            &|arg| is_vector(arg) == is_vector(result),
            &mut { FREEING_FUEL },
        );
        let taken = size(result).saturating_sub(freed.div_ceil(4));
        let allowance = if is_vector(result) {
            let params: u32 = dfg
                .block_params(header)
                .iter()
                .take(settings.registers as usize)
                .map(|&p| size(p))
                .sum();
            settings.registers.saturating_sub(params + WORKING_SET) / 4
        } else {
            SCALAR_ALLOWANCE
        };
        let spent = &mut self.spent[header][usize::from(is_vector(result))];
        let affordable = taken == 0 || *spent + taken <= allowance;
        *spent += if affordable { taken } else { 0 };
        affordable
    }
}

fn is_invariant_load(function: &Function, sweep: &Simplifier, inst: Inst) -> bool {
    function.access(inst).is_some_and(|access| {
        matches!(access.space, AddressSpace::Global | AddressSpace::Constant)
            && sweep.analysis.is_invariant(function, &access)
    })
}

/// Whether moving `inst` would save no machine instruction.
fn is_free(function: &Function, inst: Inst) -> bool {
    matches!(selection::folding(function, inst), Some(Folding::Free | Folding::IntoUser))
}
