//! The shape of the graph, and what its edges pass.

use super::{Fault, Verdict, require};
use crate::mir::{Bank, Block, BlockId, Class, Exit, Function, Op, Operand, Phase, Place, Test};
use cranelift_entity::{EntityRef, SecondaryMap};
use halfwave_machine_code::{OperandType, Part};

pub(super) fn check(function: &Function) -> Result<(), Fault> {
    let entry = BlockId::new(0);
    require(!function.blocks.is_empty(), "there is no block")
        .map_err(|rule| Fault::in_block(entry, rule))?;
    let predecessors = predecessors(function);
    // The latches of the loops that hold the block at hand.
    let mut open_loops = Vec::new();
    for (id, block) in function.blocks.iter() {
        let mut verdict = check_ends(function, id, block, &predecessors[id])
            .and_then(|()| check_exit(function, block));
        if function.phase < Phase::LaidOut {
            verdict = verdict
                .and_then(|()| check_lane_edges(function, id, block, &predecessors[id]))
                .and_then(|()| check_nesting(id, block, &mut open_loops));
        }
        verdict.map_err(|rule| Fault::in_block(id, rule))?;
    }
    Ok(())
}

pub(super) fn predecessors(function: &Function) -> SecondaryMap<BlockId, Vec<BlockId>> {
    let mut predecessors = SecondaryMap::<_, Vec<_>>::new();
    for (id, block) in function.blocks.iter() {
        block.exit.successors().iter().for_each(|&target| predecessors[target].push(id));
    }
    predecessors
}

fn check_ends(function: &Function, id: BlockId, block: &Block, from: &[BlockId]) -> Verdict {
    let (is_first, is_last) = (id.index() == 0, id.index() + 1 == function.blocks.len());
    let positions = |op| block.insts.iter().zip(0..).filter(move |it| it.0.op == op).map(|it| it.1);
    let last = block.insts.len().checked_sub(1);
    require(positions(Op::Entry).eq(is_first.then_some(0)), "`entry` must come first, and once")?;
    require(
        positions(Op::Return).map(Some).eq(is_last.then_some(last)),
        "`return` must come last, and once",
    )?;
    require(matches!(block.exit, Exit::Return) == is_last, "only the last block has no exit")?;
    let has_params = !block.vector_params.is_empty() || !block.scalar_params.is_empty();
    match from.first() {
        _ if is_first => require(from.is_empty() && !has_params, "an edge leads to the entry"),
        first => require(first.is_some_and(|&first| first < id), "no earlier block leads here"),
    }
}

fn check_exit(function: &Function, block: &Block) -> Verdict {
    let targets = block.exit.successors().iter().map(|&target| function.blocks.get(target));
    let targets: Vec<_> = targets.collect::<Option<_>>().ok_or("an edge leads nowhere")?;
    let phase = function.phase;
    require(phase == Phase::Selected || block.vector_params.is_empty(), "a vector is a parameter")?;
    let is_narrow = |&param| function.temps[param].sgprs() <= 4;
    require(block.scalar_params.iter().all(is_narrow), "a parameter has over 4 SGPRs")?;
    for target in targets {
        let fits = |(&arg, &param): (&Operand, _)| match (arg.place, arg.part) {
            (Place::Temp(temp), Part::Whole) => function.temps[temp] == function.temps[param],
            (Place::Temp(temp), _) => {
                [function.temps[temp], function.temps[param]] == [Class::WORD, Class::HALF]
            }
            (place, _) => place == Place::Undefined,
        };
        let scalars: Vec<_> = block.scalar_args.iter().map(|&arg| Operand::from(arg)).collect();
        for (args, params) in
            [(&block.vector_args, &target.vector_params), (&scalars, &target.scalar_params)]
        {
            let all_fit = args.len() == params.len() && args.iter().zip(params).all(fits);
            require(all_fit, "the arguments do not match the parameters")?;
        }
    }
    let is_scalar = |operand: &Operand| function.bank(*operand).is_none_or(|it| it == Bank::Scalar);
    require(block.exit.uses().iter().all(is_scalar), "a branch tests a vector")?;
    match block.exit {
        Exit::Branch(Test::Divergent(_), _) => {
            require(phase < Phase::LaidOut, "a divergent branch is left")
        }
        Exit::Branch(Test::Compare(opcode, _), _) => {
            let compares =
                opcode.info().writes_scc && opcode.info().dsts[0].ty == OperandType::None;
            require(compares && function.target.has(opcode), "the test is no scalar compare")
        }
        _ => Ok(()),
    }
}

fn check_lane_edges(function: &Function, id: BlockId, block: &Block, from: &[BlockId]) -> Verdict {
    let mut listed = block.predecessors.clone();
    listed.sort_unstable();
    require(listed[..] == *from, "the list of predecessors is wrong")?;
    let branches = |from: &BlockId| matches!(function.blocks[*from].exit, Exit::Branch(..));
    require(from.len() < 2 || !from.iter().any(branches), "a branch leads to a join")?;
    let back_edges = from.iter().copied().filter(|&from| from >= id);
    require(back_edges.eq(block.latch), "a loop must have one latch")?;
    require(block.latch.is_none() || from.len() == 2, "a loop must have one way in")?;
    require(block.latch.is_some() || !block.divergent_loop, "the block heads no loop")
}

/// `open` has the header and the latch of the loops round the block before this one.
fn check_nesting(id: BlockId, block: &Block, open: &mut Vec<(BlockId, BlockId)>) -> Verdict {
    while open.pop_if(|&mut (_, latch)| latch < id).is_some() {}
    if let Some(&(header, latch)) = open.last() {
        require(block.latch.is_none_or(|own| own < latch), "two loops overlap")?;
        let is_inside = |from: &BlockId| (header..=latch).contains(from);
        require(block.predecessors.iter().all(is_inside), "an edge leads into a loop")?;
    }
    open.extend(block.latch.map(|latch| (id, latch)));
    Ok(())
}
