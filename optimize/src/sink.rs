//! Moves a pure instruction into the one block that uses it, where that takes no more registers.
//! Paths that skip the block then skip the work too. Nothing enters or leaves a loop.
//!
//! So does a load of LDS, into the next block: it is too quick to be worth starting early.

use crate::edit;
use crate::expr::{Role, words};
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::{Block, Inst, Value};
use halfwave_gpu_ir::analysis::Graph;
use halfwave_gpu_ir::{AddressSpace, Function, Operands};

/// The most instructions that move into one block. Cranelift renumbers a whole block for every
/// hundred or so that are inserted at one place.
const MOST_RECEIVED: u32 = 1024;

/// Where the uses that a backward scan has seen are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Users {
    #[default]
    None,
    /// All in one block, and this is the first.
    In(Block, Inst),
    Several,
}

#[derive(Debug, Default)]
pub struct Sinker {
    users: SecondaryMap<Value, Users>,
    received: SecondaryMap<Block, u32>,
    /// Whether the scan of this block has passed an effect, which no load may follow.
    is_fenced: bool,
}

impl Sinker {
    pub fn run(&mut self, function: &mut Function, graph: &Graph) {
        self.users.clear();
        self.users.resize(function.body.dfg.num_values());
        self.received.clear();
        for &block in graph.flow.order().iter().rev() {
            let terminator = function.body.layout.last_inst(block);
            let mut previous = terminator;
            self.is_fenced = false;
            while let Some(inst) = previous {
                previous = function.body.layout.prev_inst(inst);
                let mut home = block;
                if let Some((to, user)) = self.destination(function, graph, block, inst) {
                    edit::move_before(&mut function.body, inst, user);
                    self.received[to] += 1;
                    home = to;
                }
                self.is_fenced = self.is_fenced
                    || Some(inst) != terminator && Role::of(function, inst) == Role::Effect;
                let layout = &function.body.layout;
                function.body.dfg.for_each_use(inst, |value| {
                    self.users[value] = match self.users[value] {
                        Users::None => Users::In(home, inst),
                        Users::In(other, first) if other == home => Users::In(
                            home,
                            if layout.pp_cmp(inst, first).is_lt() { inst } else { first },
                        ),
                        _ => Users::Several,
                    };
                });
            }
        }
    }

    fn destination(
        &self,
        function: &Function,
        graph: &Graph,
        block: Block,
        inst: Inst,
    ) -> Option<(Block, Inst)> {
        let dfg = &function.body.dfg;
        let &[result] = dfg.inst_results(inst) else { return None };
        let Users::In(to, user) = self.users[result] else { return None };
        if to == block
            || self.received[to] == MOST_RECEIVED
            || graph.loop_of(to) != graph.loop_of(block)
        {
            return None;
        }
        let takes_loads =
            !self.is_fenced && matches!(graph.flow.incoming(to), [edge] if edge.from == block);
        if takes_loads && loads_lds(function, inst) {
            return Some((to, function.body.layout.first_inst(to)?));
        }
        if Role::of(function, inst) != Role::Pure {
            return None;
        }
        // The operands that would live longer: those with no later use so far.
        let is_leaf = |value| {
            dfg.value_def(value).inst().is_some_and(|def| {
                dfg.operands(def).is_empty() && function.intrinsic(def).is_none()
                    || takes_loads
                        && function.body.layout.inst_block(def) == Some(block)
                        && loads_lds(function, def)
            })
        };
        let prolonged = dfg
            .operands(inst)
            .iter()
            .filter(|&&arg| self.users[arg] == Users::None && !is_leaf(arg));
        let registers: u32 = prolonged.map(|&arg| words(dfg.value_type(arg))).sum();
        let is_boolean = dfg.value_type(result).bits() == 8;
        let limit = if is_boolean { 0 } else { words(dfg.value_type(result)) };
        (registers <= limit && !dfg.operands(inst).is_empty()).then_some((to, user))
    }
}

fn loads_lds(function: &Function, inst: Inst) -> bool {
    Role::of(function, inst) == Role::Read
        && function.access(inst).is_some_and(|it| it.space == AddressSpace::Lds)
}
