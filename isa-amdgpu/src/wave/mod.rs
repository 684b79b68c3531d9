//! Turns the graph that one lane follows into the one that the wave follows, and sets EXEC.
//!
//! [`Route`] says where the wave goes. This pass adds the lane masks, as scalar temporaries in SSA
//! form on the new graph. It runs after vector allocation, so it knows which blocks came to hold
//! no copies, and spends nothing on them.

mod lanes;
mod narrowing;
mod numbering;

use crate::frame::Frame;
use crate::mir::{Block, BlockId, Exit, FlowGraph, Function, Inst, MaskOp, Operand, Temp, Test};
use crate::route::Route;
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use halfwave_gpu_ir::Result;
use halfwave_machine_code::{self as mc, Opcode};
use lanes::{ExecSource, Sources};
use numbering::Numbers;
use smallvec::SmallVec;

/// The most blocks over which an empty mask is kept in a register.
const SHARED_ZERO_REACH: usize = 64;

/// The lanes gathered so far for each block that gathers them. A block with none is absent.
type Gathered = SmallVec<[(BlockId, Temp); 2]>;

/// An edge of the new graph whose target has not been made yet.
#[derive(Clone)]
struct PendingEdge {
    from: BlockId,
    /// Which of the source's successors it is.
    index: u8,
    gathered: Gathered,
}

struct Builder<'a> {
    function: &'a mut Function,
    graph: &'a FlowGraph,
    route: &'a Route,
    sources: Sources,
    /// The blocks of the lane graph that are still to be moved over.
    old: PrimaryMap<BlockId, Block>,
    pending_edges: SecondaryMap<BlockId, SmallVec<[PendingEdge; 2]>>,
    /// The temporary that holds each old block's lanes, where one does.
    masks: SecondaryMap<BlockId, Option<Temp>>,
    /// The new block that has each old block's instructions.
    bodies: SecondaryMap<BlockId, Option<BlockId>>,
    /// For a block that gathers lanes, an empty mask that dominates every edge to it.
    no_lanes: SecondaryMap<BlockId, Option<Temp>>,
    /// For a loop's header: its new block, and the exits whose lanes are gathered round the loop.
    headers: SecondaryMap<BlockId, Option<(BlockId, Vec<BlockId>)>>,
    /// The new block that receives instructions, and what has been gathered there.
    current: BlockId,
    gathered: Gathered,
    /// The block whose lanes the current one has just put in EXEC.
    entered: Option<BlockId>,
    /// The VGPR for [`ExecSource::Numbered`], until the entry block makes `numbers` of it.
    spare_register: Option<Operand>,
    numbers: Option<Numbers>,
}

/// The memory that the pass reuses.
#[derive(Default)]
pub(crate) struct Tables {
    graph: FlowGraph,
    route: Route,
}

/// Keeps masks for at most `most_masks` blocks at a time. More take a VGPR from `frame`.
pub(crate) fn run(
    function: &mut Function,
    Tables { graph, route }: &mut Tables,
    frame: &mut Frame,
    most_masks: u32,
) -> Result<()> {
    let diverges = |block: &Block| matches!(block.exit, Exit::Branch(Test::Divergent(_), _));
    if !function.blocks.values().any(diverges) {
        return Ok(());
    }
    graph.compute(function.successors());
    route.compute(function, graph)?;
    let sources = Sources::new(function, graph, route, most_masks);
    let spare_register = sources.has_numbers().then(|| frame.take_lane_register().into());
    let count = function.blocks.len();
    let old = std::mem::replace(&mut function.blocks, PrimaryMap::with_capacity(2 * count));
    let (pending_edges, masks, bodies) = (filled(count), filled(count), filled(count));
    let (no_lanes, headers) = (SecondaryMap::new(), filled(count));
    let (current, gathered) = (BlockId::new(0), Gathered::new());
    let mut builder = Builder {
        function,
        graph,
        route,
        sources,
        old,
        pending_edges,
        masks,
        bodies,
        no_lanes,
        headers,
        current,
        gathered,
        entered: None,
        spare_register,
        numbers: None,
    };
    for id in graph.nodes.keys() {
        if !builder.sources.is_bypassed(id) {
            builder.block(id);
        }
    }
    Ok(())
}

impl Builder<'_> {
    fn new_block(&mut self) -> BlockId {
        let block = self.function.new_block();
        self.function.blocks.push(block)
    }

    fn push(&mut self, opcode: Opcode, result: Operand, sources: &[Operand]) {
        let inst = self.function.plain_inst(opcode, &[result], sources);
        self.insts().push(inst);
    }

    fn emit(&mut self, op: MaskOp, result: Operand, sources: &[Operand]) {
        self.push(op.opcode(self.function.target), result, sources);
    }

    fn compute(&mut self, op: MaskOp, sources: &[Operand]) -> Temp {
        let result = self.function.temp(self.function.mask_class());
        self.emit(op, result.into(), sources);
        result
    }

    fn insts(&mut self) -> &mut Vec<Inst> {
        &mut self.function.blocks[self.current].insts
    }

    fn block(&mut self, id: BlockId) {
        let mut block = std::mem::take(&mut self.old[id]);
        if self.entered.take() != Some(id) {
            self.arrive(id, &mut block);
            self.set_exec(id);
        }
        // All of a jumping block's lanes go on, so they can be counted before it may be skipped.
        if let Exit::Jump(target) = block.exit
            && target > id
        {
            self.gather_all(id, target);
        }
        if let Some(skip) = self.sources.skip(id, &block, self.route) {
            let guard = self.current;
            let around = self.edge_to(skip);
            self.current = self.new_block();
            self.function.blocks[guard].exit =
                Exit::Branch(Test::AnyActive, [self.current, around]);
        }
        if self.insts().is_empty() {
            std::mem::swap(self.insts(), &mut block.insts);
        }
        self.insts().append(&mut block.insts);
        self.function.recycle(block.insts);
        self.bodies[id] = Some(self.current);
        if let Some(register) = self.spare_register.take() {
            self.start_numbering(register);
        }
        match block.exit {
            Exit::Return => {}
            Exit::Branch(Test::Divergent(condition), targets) => {
                self.diverge(id, condition, targets)
            }
            Exit::Branch(test, targets) => {
                self.save_exec(id);
                self.branch(id, test, targets);
            }
            Exit::Jump(target) => {
                self.save_exec(id);
                self.function.blocks[self.current].scalar_args = block.scalar_args;
                if target <= id {
                    self.close_loop(target)
                } else {
                    self.jump(self.route.visits[id].toward(target))
                }
            }
        }
    }

    /// Starts the new block for `id`, where the edges to it meet.
    fn arrive(&mut self, id: BlockId, block: &mut Block) {
        let pending_edges = std::mem::take(&mut self.pending_edges[id]);
        let start = self.new_block();
        let mut params = std::mem::take(&mut block.scalar_params);
        let round_loop = if self.route.visits[id].divergent_loop {
            self.sources.gathering(&self.route.exits[id])
        } else {
            Vec::new()
        };
        let mut open: Vec<BlockId> = pending_edges
            .iter()
            .flat_map(|a| &a.gathered)
            .map(|entry| entry.0)
            .filter(|&b| b >= id)
            .collect();
        open.sort_unstable();
        open.dedup();
        open.retain(|waiting| !round_loop.contains(waiting));

        self.gathered.clear();
        for &waiting in round_loop.iter().chain(&open) {
            let first = lookup(&pending_edges[0].gathered, waiting);
            let agreed = first.filter(|_| {
                !round_loop.contains(&waiting)
                    && pending_edges.iter().all(|a| lookup(&a.gathered, waiting) == first)
            });
            let mask = agreed.unwrap_or_else(|| {
                for arrival in &pending_edges {
                    self.pass(arrival.from, waiting, lookup(&arrival.gathered, waiting));
                }
                let param = self.function.temp(self.function.mask_class());
                params.push(param);
                param
            });
            self.gathered.push((waiting, mask));
        }
        for PendingEdge { from, index, .. } in pending_edges {
            match &mut self.function.blocks[from].exit {
                Exit::Branch(_, targets) => targets[usize::from(index)] = start,
                exit => *exit = Exit::Jump(start),
            }
        }
        self.function.blocks[start].scalar_params = params;
        self.headers[id] = block.latch.map(|_| (start, round_loop));
        self.current = start;
    }

    /// Passes the lanes that wait at `waiting` along the jump that ends `from`.
    fn pass(&mut self, from: BlockId, waiting: BlockId, mask: Option<Temp>) {
        let mask = mask.or(self.no_lanes[waiting]).unwrap_or_else(|| {
            // One constant before all the edges serves them all, unless it would live too long.
            let dominator = self.graph.nodes[waiting].dominator;
            let is_near = waiting.index() - dominator.index() <= SHARED_ZERO_REACH;
            // Else an edge block stays empty if the block before it makes the constant.
            let edge = &self.function.blocks[from];
            let before = edge.predecessors.first().copied().filter(|_| edge.insts.is_empty());
            self.current = self.bodies[dominator].filter(|_| is_near).or(before).unwrap_or(from);
            let zero = self.compute(MaskOp::Move, &[mc::Operand::ZERO.into()]);
            self.no_lanes[waiting] =
                Some(zero).filter(|_| is_near && self.bodies[dominator].is_some());
            zero
        });
        self.function.blocks[from].scalar_args.push(mask);
    }

    fn close_loop(&mut self, header: BlockId) {
        let (start, round_loop) =
            self.headers[header].take().expect("a header comes before its latch");
        let latch = self.current;
        for waiting in round_loop {
            self.pass(latch, waiting, lookup(&self.gathered, waiting));
        }
        self.function.blocks[latch].exit = Exit::Jump(start);
    }

    /// Ends the current block with a jump to the first block that is not bypassed from `target` on.
    fn jump(&mut self, target: BlockId) {
        let arrival = PendingEdge { from: self.current, index: 0, gathered: self.gathered.clone() };
        self.pending_edges[self.sources.wave_target(target)].push(arrival);
    }

    /// A new block after the current one that only jumps to `target`.
    fn edge_to(&mut self, target: BlockId) -> BlockId {
        let from = self.current;
        self.current = self.new_block();
        self.function.blocks[self.current].predecessors.push(from);
        self.jump(target);
        self.current
    }

    /// Ends the current block with a branch that all its lanes take alike.
    fn branch(&mut self, id: BlockId, test: Test, mut targets: [BlockId; 2]) {
        let (from, gathered) = (self.current, self.gathered.clone());
        for (target, index) in targets.iter_mut().zip(0..) {
            (self.current, self.gathered) = (from, gathered.clone());
            if self.route.visits[*target].deferred {
                self.current = self.new_block();
                self.function.blocks[self.current].predecessors.push(from);
                self.gather_all(id, *target);
                self.jump(self.route.visits[id].toward(*target));
                *target = self.current;
            } else {
                self.pending_edges[*target].push(PendingEdge {
                    from,
                    index,
                    gathered: gathered.clone(),
                });
            }
        }
        self.function.blocks[from].exit = Exit::Branch(test, targets);
    }

    /// Sends every lane of `id`, which is the current block, to `target`.
    fn gather_all(&mut self, id: BlockId, target: BlockId) {
        let wants_mask =
            self.sources.lanes[self.sources.lane_target(target)] == ExecSource::Gathered;
        self.gather(
            target,
            self.masks[id].filter(|_| wants_mask).map_or(Operand::EXEC, Operand::from),
        );
    }

    /// Counts `lanes` among those waiting at `target`, if it gathers them.
    fn gather(&mut self, target: BlockId, lanes: Operand) {
        let target = self.sources.lane_target(target);
        match self.sources.lanes[target] {
            ExecSource::Gathered => {}
            ExecSource::Numbered => return self.send_by_number(target, lanes),
            _ => return,
        }
        let mask = match lookup(&self.gathered, target) {
            Some(earlier) => self.compute(MaskOp::Or, &[earlier.into(), lanes]),
            None => lanes.temp().unwrap_or_else(|| self.compute(MaskOp::Move, &[lanes])),
        };
        self.gathered.retain(|entry| entry.0 != target);
        self.gathered.push((target, mask));
    }

    fn set_exec(&mut self, id: BlockId) {
        let mask = match self.sources.lanes[id] {
            ExecSource::Inherited => return,
            ExecSource::Branch { from, condition, negated } => {
                let before = self.masks[from].expect("the branch saved its lanes");
                return self.emit(
                    narrowing::restrict(negated),
                    Operand::EXEC,
                    &[before.into(), condition],
                );
            }
            ExecSource::Numbered => return self.masks[id] = Some(self.receive_by_number(id)),
            ExecSource::SameAs(dominator) => self.masks[dominator],
            ExecSource::Gathered => lookup(&self.gathered, id),
        };
        self.masks[id] = mask;
        self.emit(
            MaskOp::Move,
            Operand::EXEC,
            &[mask.map_or(mc::Operand::ZERO.into(), Operand::from)],
        );
    }

    /// Keeps the lanes of `id`, which are in EXEC, if a later block needs them.
    fn save_exec(&mut self, id: BlockId) {
        if self.must_save(id) {
            self.masks[id] = Some(self.compute(MaskOp::Move, &[Operand::EXEC]));
        }
    }

    fn must_save(&self, id: BlockId) -> bool {
        self.masks[id].is_none() && self.sources.is_needed_later(id)
    }
}

fn filled<T: Clone + Default>(blocks: usize) -> SecondaryMap<BlockId, T> {
    let mut table = SecondaryMap::new();
    table.resize(blocks);
    table
}

fn lookup(gathered: &Gathered, block: BlockId) -> Option<Temp> {
    gathered.iter().find(|entry| entry.0 == block).map(|entry| entry.1)
}
