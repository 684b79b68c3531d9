//! The function as regalloc2 sees it. Each of its instructions, a *step*, is a glued run that
//! touches a scalar temporary, or a block's exit.

use super::partition::{self, CLASSES, Partition};
use crate::mir::{self, BlockId, Exit, Function, Op, Role, Temp, runs};
use cranelift_entity::{EntityRef, SecondaryMap};
use halfwave_machine_code::{Opcode, Unit};
use regalloc2::{
    Block, Inst, InstRange, Operand, OperandConstraint, OperandKind, OperandPos, PRegSet, RegClass,
    VReg,
};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use std::hash::BuildHasher;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Plain,
    Call,
    Branch,
    Return,
}

struct Step {
    kind: Kind,
    /// Its instructions within the block; empty for an exit.
    run: Range<usize>,
    operands: Range<usize>,
}

/// Steps, in layout order, outside which a value is not live.
pub(super) struct LiveInterval {
    pub temp: Temp,
    pub class: RegClass,
    pub steps: Range<usize>,
    /// The same more finely: each step has a point for its sources, and then one for its results.
    pub points: Range<usize>,
    /// A hash of the constants that are moved into it, or 0 if there are none.
    pub constants: u64,
    /// The end of the last loop that it is used in but defined outside of.
    last_block: Option<usize>,
}

impl LiveInterval {
    /// Makes it last at least until the step `end`.
    fn extend_to(&mut self, end: usize) {
        self.steps.end = self.steps.end.max(end);
        self.points.end = self.points.end.max(2 * end);
    }
}

/// A block's ranges within the shared lists.
struct BlockInfo {
    steps: InstRange,
    params: Range<usize>,
    args: Range<usize>,
    successors: Range<usize>,
    predecessors: Range<usize>,
}

#[derive(Default)]
pub(super) struct Program {
    steps: Vec<Step>,
    blocks: Vec<BlockInfo>,
    operands: Vec<Operand>,
    /// The operands that the convention fixes, and their first SGPRs.
    fixed: Vec<(usize, u8)>,
    passed: Vec<VReg>,
    neighbours: Vec<Block>,
    vregs: SecondaryMap<Temp, Option<VReg>>,
    /// One for each of regalloc2's values, in the order of their definitions.
    pub intervals: Vec<LiveInterval>,
    /// The first step and the last block of each loop around the step being built, outermost first.
    loops: Vec<(usize, usize)>,
    call_clobbers: PRegSet,
    /// For each class, about how many values are live at once, and the most that one step has.
    pub peak: [usize; 3],
    pub widest: [usize; 3],
}

impl Program {
    pub fn is_empty(&self) -> bool {
        self.intervals.is_empty()
    }

    pub fn peak_sgprs(&self) -> usize {
        CLASSES
            .iter()
            .zip(self.peak)
            .map(|(&it, peak)| usize::from(partition::dwords(it)) * peak)
            .sum()
    }

    pub fn calls(&self) -> bool {
        self.steps.iter().any(|step| step.kind == Kind::Call)
    }

    /// The index in `intervals` of `temp`, if it is a scalar that the code mentions.
    pub fn value_of(&self, temp: Temp) -> Option<usize> {
        self.vregs[temp].map(VReg::vreg)
    }

    /// The value and first SGPR of each operand that the convention fixes, and whether it is an input.
    pub fn fixed_values(&self) -> impl Iterator<Item = (usize, u8, bool)> {
        self.fixed.iter().map(|&(index, first)| {
            let operand = self.operands[index];
            (operand.vreg().vreg(), first, operand.kind() == OperandKind::Def)
        })
    }

    pub fn arguments(&self, block: Block) -> &[VReg] {
        &self.passed[self.blocks[block.index()].args.clone()]
    }

    pub fn run_of(&self, step: Inst) -> Range<usize> {
        self.steps[step.index()].run.clone()
    }

    /// Which of a step's operands stands for `temp`.
    pub fn operand_index(&self, step: Inst, temp: Temp, kind: OperandKind) -> usize {
        let operands = &self.operands[self.steps[step.index()].operands.clone()];
        operands
            .iter()
            .take_while(|operand| {
                Some(operand.vreg()) != self.vregs[temp] || operand.kind() != kind
            })
            .count()
    }

    /// regalloc2's value for `temp`, which the step being built mentions.
    fn vreg_of(&mut self, function: &Function, temp: Temp, position: OperandPos) -> VReg {
        let now = self.steps.len();
        let point = 2 * now + usize::from(position == OperandPos::Late);
        let vreg = *self.vregs[temp].get_or_insert_with(|| {
            let class = partition::class_of(function.temps[temp])
                .expect("only narrow scalar temporaries are left");
            let (steps, points) = (now..now, point..point);
            let (constants, last_block) = (0, None);
            self.intervals.push(LiveInterval { temp, class, steps, points, constants, last_block });
            VReg::new(self.intervals.len() - 1, class)
        });
        let interval = &mut self.intervals[vreg.vreg()];
        let entered =
            self.loops.get(self.loops.partition_point(|&(first, _)| first <= interval.steps.start));
        interval.last_block = interval.last_block.max(entered.map(|&(_, latch)| latch));
        interval.steps.end = now + 1;
        interval.points.end = interval.points.end.max(point + 1);
        vreg
    }

    fn vregs_of(&mut self, function: &Function, temps: &[Temp]) -> Range<usize> {
        let start = self.passed.len();
        for &temp in temps {
            let vreg = self.vreg_of(function, temp, OperandPos::Early);
            self.passed.push(vreg);
        }
        start..self.passed.len()
    }

    /// For the arguments of an empty block that only follows `source`. What that block made for
    /// them is live nowhere else, however far off the empty block is laid out.
    fn vregs_on_edge(
        &mut self,
        function: &Function,
        temps: &[Temp],
        source: usize,
    ) -> Range<usize> {
        let (start, steps) = (self.passed.len(), self.blocks[source].steps);
        for &temp in temps {
            let made_there = self.vregs[temp].filter(|vreg| {
                let first = self.intervals[vreg.vreg()].steps.start;
                (steps.first().index()..=steps.last().index()).contains(&first)
            });
            if let Some(vreg) = made_there {
                self.intervals[vreg.vreg()].extend_to(steps.last().index() + 1);
            }
            let vreg =
                made_there.unwrap_or_else(|| self.vreg_of(function, temp, OperandPos::Early));
            self.passed.push(vreg);
        }
        start..self.passed.len()
    }

    pub fn build(&mut self, function: &Function) {
        self.steps.clear();
        self.blocks.clear();
        self.operands.clear();
        self.fixed.clear();
        self.passed.clear();
        self.neighbours.clear();
        self.vregs.clear();
        self.intervals.clear();
        self.widest = [0; 3];
        self.loops.clear();
        let leaving = |(id, block): (BlockId, &mir::Block)| {
            let successors = SmallVec::<[BlockId; 2]>::from_slice(block.exit.successors());
            successors.into_iter().map(move |successor| (successor.index(), id.index()))
        };
        // Each target and source, in that order.
        let mut edges: Vec<(usize, usize)> = Vec::with_capacity(2 * function.blocks.len());
        edges.extend(function.blocks.iter().flat_map(leaving));
        edges.sort_unstable();
        let mut back_edges = edges.iter().filter(|(target, source)| target <= source).peekable();
        for (id, block) in function.blocks.iter() {
            while self.loops.pop_if(|(_, latch)| *latch < id.index()).is_some() {}
            let latches = std::iter::from_fn(|| back_edges.next_if(|edge| edge.0 == id.index()));
            if let Some(&(_, latch)) = latches.last() {
                debug_assert!(self.loops.last().is_none_or(|outer| latch <= outer.1), "loops nest");
                self.loops.push((self.steps.len(), latch));
            }
            let first_step = Inst::new(self.steps.len());
            let params = self.vregs_of(function, &block.scalar_params);
            let mut start = 0;
            for run in runs(&block.insts) {
                self.add_run(function, run, start);
                start += run.len();
            }
            let incoming = &edges[edges.partition_point(|edge| edge.0 < id.index())..];
            let args = match incoming.chunk_by(|a, b| a.0 == b.0).next() {
                Some(&[(_, source)]) if block.insts.is_empty() && source < id.index() => {
                    self.vregs_on_edge(function, &block.scalar_args, source)
                }
                _ => self.vregs_of(function, &block.scalar_args),
            };
            let first_operand = self.operands.len();
            for temp in block.exit.uses().iter().filter_map(|operand| operand.temp()) {
                self.add_operand(
                    function,
                    first_operand,
                    temp,
                    OperandKind::Use,
                    OperandPos::Early,
                );
            }
            let kind = if matches!(block.exit, Exit::Return) { Kind::Return } else { Kind::Branch };
            self.add_step(kind, start..start, first_operand);
            let first_successor = self.neighbours.len();
            self.neighbours.extend(
                block.exit.successors().iter().map(|successor| Block::new(successor.index())),
            );

            let (steps, successors) = (
                InstRange::new(first_step, Inst::new(self.steps.len())),
                first_successor..self.neighbours.len(),
            );
            self.blocks.push(BlockInfo { steps, params, args, successors, predecessors: 0..0 });
        }
        for incoming in edges.chunk_by(|a, b| a.0 == b.0) {
            let start = self.neighbours.len();
            self.neighbours.extend(incoming.iter().map(|edge| Block::new(edge.1)));
            self.blocks[incoming[0].0].predecessors = start..self.neighbours.len();
        }
        self.finish_intervals();
    }

    fn add_run(&mut self, function: &Function, run: &[mir::Inst], start: usize) {
        let first_operand = self.operands.len();
        // The tuple that the run defines part by part, and how much of it may be written so far.
        let mut written = None;
        for inst in run {
            if matches!(inst.op, Op::Entry | Op::Return) {
                self.add_fixed_operands(function, inst);
                continue;
            }
            // A page fault may repeat a scalar load, so it must not overwrite its address.
            let is_load = inst.opcode().is_some_and(|opcode| opcode.info().unit == Unit::Smem);
            for (temp, dword) in function
                .uses(inst)
                .iter()
                .filter_map(|operand| Some((operand.temp()?, operand.dword)))
            {
                let is_overwritten = written
                    .is_some_and(|(class, end)| function.temps[temp] == class && dword < end);
                let position =
                    if is_load || is_overwritten { OperandPos::Late } else { OperandPos::Early };
                self.add_operand(function, first_operand, temp, OperandKind::Use, position);
            }
            for (temp, def) in function.defs(inst).iter().filter_map(|def| Some((def.temp()?, def)))
            {
                self.add_operand(function, first_operand, temp, OperandKind::Def, OperandPos::Late);
                if inst.op == Opcode::SMovB32.into()
                    && let [source] = function.uses(inst)
                    && function.bank(*source).is_none()
                    && let Some(value) = self.value_of(temp)
                {
                    self.intervals[value].constants ^= FxBuildHasher.hash_one((def.dword, source));
                }
                let dwords = inst
                    .opcode()
                    .map_or(0, |opcode| opcode.info().dsts[0].ty.dwords(function.target));
                written = Some((function.temps[temp], def.dword + dwords));
            }
        }
        let kind = if run[0].op == Op::Call { Kind::Call } else { Kind::Plain };
        if self.operands.len() > first_operand || kind == Kind::Call {
            self.add_step(kind, start..start + run.len(), first_operand);
        }
    }

    fn add_fixed_operands(&mut self, function: &Function, inst: &mir::Inst) {
        for operand in &function.operands[inst.operands()] {
            if let (Some(temp), Role::Pinned(_, register)) = (operand.temp(), operand.role) {
                let position =
                    if inst.op == Op::Entry { OperandPos::Late } else { OperandPos::Early };
                let vreg = self.vreg_of(function, temp, position);
                self.fixed.push((self.operands.len(), register));
                self.operands.push(if inst.op == Op::Entry {
                    Operand::reg_def(vreg)
                } else {
                    Operand::reg_use(vreg)
                });
            }
        }
    }

    /// Adds an operand to the step that starts at `first`, or makes the one that it has last longer.
    fn add_operand(
        &mut self,
        function: &Function,
        first: usize,
        temp: Temp,
        kind: OperandKind,
        position: OperandPos,
    ) {
        let operand = Operand::new(
            self.vreg_of(function, temp, position),
            OperandConstraint::Reg,
            kind,
            position,
        );
        match self.operands[first..]
            .iter_mut()
            .find(|other| other.vreg() == operand.vreg() && other.kind() == kind)
        {
            Some(other) if position == OperandPos::Late => *other = operand,
            Some(_) => {}
            None => self.operands.push(operand),
        }
    }

    fn add_step(&mut self, kind: Kind, run: Range<usize>, first_operand: usize) {
        let mut counts = [0; 3];
        self.operands[first_operand..]
            .iter()
            .for_each(|operand| counts[operand.class() as usize] += 1);
        // A result may overwrite a source only as a whole, as it is written part by part.
        let operands = &self.operands[first_operand..];
        for result in operands.iter().filter(|operand| operand.kind() == OperandKind::Def) {
            for other in operands.iter().filter(|other| other.class() != result.class()) {
                self.intervals[other.vreg().vreg()].extend_to(self.steps.len() + 1);
            }
        }
        self.widest = std::array::from_fn(|class| self.widest[class].max(counts[class]));
        self.steps.push(Step { kind, run, operands: first_operand..self.operands.len() });
    }

    /// Extends the intervals that enter a loop to its end, known only now, and finds the peaks.
    fn finish_intervals(&mut self) {
        let mut changes = vec![[0isize; 3]; self.steps.len() + 1];
        for interval in &mut self.intervals {
            let loop_end =
                interval.last_block.map_or(0, |block| self.blocks[block].steps.last().index() + 1);
            interval.extend_to(loop_end);
            changes[interval.steps.start][interval.class as usize] += 1;
            changes[interval.steps.end][interval.class as usize] -= 1;
        }
        let mut live = [0; 3];
        self.peak = [0; 3];
        for change in changes {
            for class in 0..3 {
                live[class] += change[class];
                self.peak[class] = self.peak[class].max(live[class] as usize);
            }
        }
    }

    /// Says what depends on the partition: fixed registers, and those that calls change.
    pub fn constrain(&mut self, partition: &Partition) {
        for &(index, first) in &self.fixed {
            let operand = self.operands[index];
            let constraint =
                OperandConstraint::FixedReg(partition.register(operand.class(), first));
            self.operands[index] =
                Operand::new(operand.vreg(), constraint, operand.kind(), operand.pos());
        }
        if self.calls() {
            let clobbered = super::clobbered_by_calls();
            self.call_clobbers = CLASSES
                .into_iter()
                .flat_map(|class| partition.overlapping(class, clobbered))
                .collect();
        }
    }
}

impl regalloc2::Function for Program {
    fn num_insts(&self) -> usize {
        self.steps.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        self.blocks[block.index()].steps
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.neighbours[self.blocks[block.index()].successors.clone()]
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.neighbours[self.blocks[block.index()].predecessors.clone()]
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.passed[self.blocks[block.index()].params.clone()]
    }

    fn is_ret(&self, step: Inst) -> bool {
        self.steps[step.index()].kind == Kind::Return
    }

    fn is_branch(&self, step: Inst) -> bool {
        self.steps[step.index()].kind == Kind::Branch
    }

    fn branch_blockparams(&self, block: Block, _: Inst, _: usize) -> &[VReg] {
        self.arguments(block)
    }

    fn inst_operands(&self, step: Inst) -> &[Operand] {
        &self.operands[self.steps[step.index()].operands.clone()]
    }

    fn inst_clobbers(&self, step: Inst) -> PRegSet {
        if self.steps[step.index()].kind == Kind::Call {
            self.call_clobbers
        } else {
            PRegSet::empty()
        }
    }

    fn num_vregs(&self) -> usize {
        self.intervals.len()
    }

    fn spillslot_size(&self, class: RegClass) -> usize {
        partition::dwords(class).into()
    }
}
