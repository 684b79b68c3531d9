//! Turns short branches into selects, and chains of tests into one test.
//!
//! A wave runs both sides of a divergent branch anyway, and spends several instructions on its
//! mask. Only pure instructions are speculated, and they lose their promises.

use crate::cost::cost;
use crate::edit::{self, Arguments, jump_of, target, terminator};
use crate::expr::{Role, is_small, words};
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, BlockCall, Inst, InstBuilder, InstructionData, Value, types};
use halfwave_gpu_ir::analysis::Flow;
use halfwave_gpu_ir::{Builder, Function, Intrinsic};

/// The most that both sides of a branch may cost, selects included.
const BUDGET: u32 = 24;
/// The most words that are selected, beyond which the branch takes fewer instructions.
const MOST_SELECTED: u32 = 6;

/// One side of a branch, followed through a block that could be speculated.
struct Side {
    through: Option<Block>,
    cost: u32,
    call: BlockCall,
}

#[derive(Debug, Default)]
pub struct Branches {
    entries: SecondaryMap<Block, u32>,
}

impl Branches {
    /// Says whether anything changed. Inner branches go first, so that nests collapse.
    pub fn run(&mut self, function: &mut Function, flow: &Flow) -> bool {
        self.entries.clear();
        for &block in flow.order() {
            self.entries[block] = flow.incoming(block).len() as u32;
        }
        let mut changed = false;
        for &block in flow.order().iter().rev() {
            while function.body.layout.is_block_inserted(block)
                && (self.convert(function, block) || self.join_tests(function, flow, block))
            {
                changed = true;
            }
        }
        changed
    }

    /// The cost of a block's code, if the block has one way in and could be run unconditionally.
    fn speculation_cost(&self, function: &Function, block: Block) -> Option<u32> {
        let branch = terminator(&function.body, block);
        let mut total = (self.entries[block] == 1).then_some(0)?;
        for (count, inst) in
            (0..).zip(function.body.layout.block_insts(block)).filter(|&(_, i)| i != branch)
        {
            total += cost(function, inst);
            if Role::of(function, inst) != Role::Pure || total.max(count / 4) > BUDGET {
                return None;
            }
        }
        Some(total)
    }

    fn side(&self, function: &Function, call: BlockCall) -> Side {
        let block = target(&function.body, call);
        match jump_of(&function.body, block)
            .and_then(|jump| Some((jump, self.speculation_cost(function, block)?)))
        {
            Some((call, cost)) => Side { through: Some(block), cost, call },
            None => Side { through: None, cost: 0, call },
        }
    }

    /// Moves the code of the block that `call` enters before `branch`, and removes the block.
    fn speculate(function: &mut Function, call: BlockCall, branch: Inst) {
        let body = &mut function.body;
        let block = target(body, call);
        edit::bind_params(body, call);
        let jump = terminator(body, block);
        body.layout.remove_inst(jump);
        while let Some(inst) = body.layout.first_inst(block) {
            edit::move_before(body, inst, branch);
            function.facts[inst] = edit::permissions(function.facts[inst]);
        }
        body.layout.remove_block(block);
    }

    /// How many words differ between the arguments of two edges to one block.
    fn differing_words(function: &Function, a: BlockCall, b: BlockCall) -> u32 {
        let body = &function.body;
        let pairs = edit::arguments(body, a).into_iter().zip(edit::arguments(body, b));
        let defined = |value| {
            body.dfg
                .value_def(value)
                .inst()
                .is_none_or(|i| function.intrinsic(i) != Some(Intrinsic::Undef))
        };
        let differing = pairs.filter(|&(a, b)| a != b && defined(a) && defined(b));
        differing.map(|(a, _)| words(body.dfg.value_type(a))).sum()
    }

    /// An edge to the block that `a` and `b` both enter, with the arguments of the one chosen.
    fn choose(builder: &mut Builder, condition: Value, a: BlockCall, b: BlockCall) -> BlockCall {
        let body = &builder.function.body;
        let (to, pairs) =
            (target(body, a), edit::arguments(body, a).into_iter().zip(edit::arguments(body, b)));
        let args: Arguments = pairs
            .map(|(a, b)| if a == b { a } else { builder.ins().select(condition, a, b) })
            .collect();
        edit::block_call(&mut builder.function.body, to, &args)
    }

    /// A triangle or a diamond.
    fn convert(&mut self, function: &mut Function, block: Block) -> bool {
        let branch = terminator(&function.body, block);
        let InstructionData::Brif { arg, blocks, .. } = function.body.dfg.insts[branch] else {
            return false;
        };
        let sides = blocks.map(|call| self.side(function, call));
        let join = target(&function.body, sides[0].call);
        if join != target(&function.body, sides[1].call) {
            return false;
        }
        let selected = Self::differing_words(function, sides[0].call, sides[1].call);
        if selected > MOST_SELECTED || sides[0].cost + sides[1].cost + selected > BUDGET {
            return false;
        }
        for (side, call) in sides.iter().zip(blocks) {
            if side.through.is_some() {
                Self::speculate(function, call, branch);
            }
        }
        let jump =
            Self::choose(&mut Builder::before(function, branch), arg, sides[0].call, sides[1].call);
        edit::set_jump(&mut function.body, branch, jump);
        self.entries[join] -= 1;
        // A short join may be the rest of a side of the branch around this one.
        if self.speculation_cost(function, join).is_some() {
            edit::absorb_successor(&mut function.body, block, jump);
        }
        true
    }

    /// Two tests in a row that share a destination: `a || b` or `a && b`.
    fn join_tests(&mut self, function: &mut Function, flow: &Flow, block: Block) -> bool {
        let branch = terminator(&function.body, block);
        let InstructionData::Brif { opcode, arg: first, blocks: outer } =
            function.body.dfg.insts[branch]
        else {
            return false;
        };
        for (early, late) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let body = &function.body;
            let (shared, next) = (target(body, outer[early]), target(body, outer[1 - early]));
            let InstructionData::Brif { arg: second, blocks: inner, .. } =
                body.dfg.insts[terminator(body, next)]
            else {
                continue;
            };
            let small = [first, second].iter().all(|&c| is_small(body.dfg.value_type(c)));
            if target(body, inner[late]) != shared || !small || flow.rank(next) <= flow.rank(block)
            {
                continue;
            }
            let selected = Self::differing_words(function, outer[early], inner[late]);
            let cost = self.speculation_cost(function, next);
            if selected > MOST_SELECTED / 2 || cost.is_none_or(|cost| cost + selected > BUDGET / 2)
            {
                continue;
            }
            Self::speculate(function, outer[1 - early], branch);
            let builder = &mut Builder::before(function, branch);
            let [first, second] = [(first, early), (second, late)].map(|(condition, slot)| {
                let zero = builder.constant(builder.type_of(condition), 0);
                builder.ins().icmp([IntCC::NotEqual, IntCC::Equal][slot], condition, zero)
            });
            // A select, as the second test may read nothing meaningful where the first decides.
            let yes = builder.constant(types::I8, 1);
            let arg = builder.ins().select(first, yes, second);
            let blocks = [Self::choose(builder, first, outer[early], inner[late]), inner[1 - late]];
            function.body.dfg.insts[branch] = InstructionData::Brif { opcode, arg, blocks };
            self.entries[shared] -= 1;
            return true;
        }
        false
    }
}
