//! Reorders each block to hide latency, to fill hazard slots with work, and to form VOPD pairs.
//!
//! This is a list scheduler over a sliding [`Window`]. Of the instructions whose predecessors have
//! issued, it takes the one that can start soonest, and among those the one with the longest path
//! to the end. A hazard, or a partner that is not ready yet, counts as a few cycles of delay, so
//! other work goes first. Registers do not change, and neither does any result.

mod window;

use std::cmp::Reverse;
use std::ops::Range;

use halfwave_machine_code::{Cost, Flow, Opcode, Reg, Span, Target, Unit};

use self::window::{Window, memory_effects, places};
use super::body::Body;
use super::hazards::Hazards;
use super::op::Op;
use super::{pairing, waits};

/// The stall, in cycles, that is worth taking to save an instruction: a nop, or half a pair.
const WORTH_OF_AN_INSTRUCTION: u32 = 6;

#[derive(Debug, Default)]
pub(super) struct Scheduler {
    window: Window,
    /// For each instruction, the cycles from its issue to the end of the function.
    heights: Vec<u32>,
    /// For each register, the greatest height among its next readers, and that of its next writer.
    demands: Vec<[u32; 2]>,
    /// For each register, the cycle from which it can be read.
    ready_at: Vec<u32>,
}

impl Scheduler {
    pub fn run(&mut self, body: &mut Body, target: Target) {
        self.measure_heights(&body.ops, target);
        self.window.restart();
        self.ready_at.clear();
        self.ready_at.resize(Reg::COUNT, 0);
        body.rebuild(|old, new| {
            let mut list = List {
                ops: &old.ops,
                heights: &self.heights,
                target,
                window: &mut self.window,
                ready_at: &mut self.ready_at,
                hazards: Hazards::default(),
                ready: 0,
                earliest: [(0, Pipe::Other); window::SIZE],
                clock: 0,
                free_at: [0; Pipe::COUNT],
                last_unit: Unit::Control,
            };
            for block in 0..old.block_count() {
                new.start_block();
                let Range { mut start, end } = old.range(block);
                for fixed in (start..end).filter(|&index| is_fixed(&old.ops[index])) {
                    list.schedule(start..fixed, &mut new.ops);
                    list.issue(fixed);
                    new.ops.push(old.ops[fixed]);
                    start = fixed + 1;
                }
                list.schedule(start..end, &mut new.ops);
            }
        });
    }

    /// Paths run on into the following blocks, as if every branch fell through.
    fn measure_heights(&mut self, ops: &[Op], target: Target) {
        self.heights.clear();
        self.heights.resize(ops.len(), 0);
        self.demands.clear();
        self.demands.resize(Reg::COUNT, [0; 2]);
        for (op, height) in ops.iter().zip(&mut self.heights).rev() {
            let latency = u32::from(op.inst.opcode.timing(target).latency);
            let [memory_read, memory_written] = memory_effects(op);
            let read = || {
                op.reads().iter().map(|span| span.indices()).chain([memory_read.clone()]).flatten()
            };
            *height = if op.writes().is_empty() { 1 } else { latency };
            for register in read() {
                *height = (self.demands[register][1] + 1).max(*height);
            }
            let results = op.writes().iter().map(|span| (span.indices(), latency));
            let written = results.chain([(memory_written, 1)]);
            for (registers, latency) in written.clone() {
                for &[readers, writer] in &self.demands[registers] {
                    *height = (readers + latency).max(writer + 1).max(*height);
                }
            }
            written.for_each(|(registers, _)| self.demands[registers].fill([0, *height]));
            for register in read() {
                self.demands[register][0] = self.demands[register][0].max(*height);
            }
        }
    }
}

/// Whether nothing may move past the instruction. Fences only hold back memory accesses.
fn is_fixed(op: &Op) -> bool {
    let info = op.info();
    let fence = op.unit == Unit::Vmem || op.inst.opcode == Opcode::SBarrier || waits::is_wait(op);
    info.flow != Flow::Next || info.side_effects && !fence
}

/// A unit that an instruction can keep busy for longer than its issue slot.
#[derive(Clone, Copy)]
enum Pipe {
    Vector,
    Transcendental,
    Matrix,
    Other,
}

impl Pipe {
    const COUNT: usize = Self::Other as usize + 1;

    fn of(op: &Op, target: Target) -> Self {
        match op.info().cost {
            Cost::Matrix => Self::Matrix,
            Cost::Transcendental if target.processor.delay_alu => Self::Transcendental,
            _ if op.unit == Unit::Valu => Self::Vector,
            _ => Self::Other,
        }
    }
}

/// How the ready instructions stand.
struct Lateness {
    /// When the longest path from any of them ends.
    end: u32,
    /// Those that are too far from issuing to be worth waiting for.
    stalled: u64,
}

/// The state of the machine while one function is scheduled.
struct List<'a> {
    ops: &'a [Op],
    heights: &'a [u32],
    target: Target,
    window: &'a mut Window,
    ready_at: &'a mut [u32],
    hazards: Hazards,
    /// The places of instructions whose predecessors have all issued.
    ready: u64,
    /// For each of those, the first cycle at which its operands are there, and its pipe.
    earliest: [(u32, Pipe); window::SIZE],
    clock: u32,
    /// When each pipe takes its next instruction.
    free_at: [u32; Pipe::COUNT],
    last_unit: Unit,
}

impl List<'_> {
    fn schedule(&mut self, mut region: Range<usize>, out: &mut Vec<Op>) {
        loop {
            while self.window.has_room()
                && let Some(index) = region.next()
            {
                let place = self.window.admit(index, &self.ops[index], self.target);
                if self.window.nodes[place].predecessors == 0 {
                    self.make_ready(1 << place);
                }
            }
            if self.ready == 0 {
                return;
            }
            let place = self.pick();
            let partner = self.pick_partner(place);
            let node = &self.window.nodes[place];
            match partner.map(|partner| &self.window.nodes[partner]) {
                Some(other) => {
                    let halves = [node, other].map(|node| (&self.ops[node.index].inst, &node.half));
                    out.extend(
                        pairing::pair(halves, self.target).map(|inst| Op::plain(inst, self.target)),
                    );
                }
                None => out.push(self.ops[node.index]),
            }
            self.issue_from_window(place, partner);
        }
    }

    fn op(&self, place: usize) -> &Op {
        &self.ops[self.window.nodes[place].index]
    }

    fn operands_ready_at(&self, op: &Op) -> u32 {
        let latest = |spans: &[Span]| {
            spans.iter().flat_map(|span| &self.ready_at[span.indices()]).fold(0, |a, &b| a.max(b))
        };
        // A result may be overwritten early, unless it comes from memory.
        let alu = u32::from(self.target.processor.timing(Cost::Transcendental).latency);
        latest(op.reads()).max(latest(op.writes()).saturating_sub(alu))
    }

    fn make_ready(&mut self, set: u64) {
        self.ready |= set;
        for place in places(set) {
            let op = self.op(place);
            self.earliest[place] = (self.operands_ready_at(op), Pipe::of(op, self.target));
        }
    }

    /// When a ready instruction would issue if it went next.
    fn start(&self, place: usize) -> u32 {
        let (operands, pipe) = self.earliest[place];
        operands.max(self.free_at[pipe as usize]).max(self.clock)
    }

    fn has_hazard(&self, place: usize) -> bool {
        self.hazards.cure(self.ops, self.op(place), self.target).is_needed()
    }

    /// The partners that could issue together with the instruction at this place.
    fn available_partners(&self, place: usize) -> u64 {
        let node = &self.window.nodes[place];
        let only_waits_for_it =
            |&other: &usize| self.window.nodes[other].predecessors == 1 << place;
        let overwriters = places(node.partners & node.successors).filter(only_waits_for_it);
        overwriters.fold(node.partners & self.ready, |set, other| set | 1 << other)
    }

    /// The best ready instruction. Hazards are looked for only in one that would win without.
    fn pick(&self) -> usize {
        if self.ready.is_power_of_two() {
            return self.ready.trailing_zeros() as usize;
        }
        let lateness = self.lateness();
        let mut hazardous = 0u64;
        loop {
            let rank = |&place: &usize| {
                let index = self.window.nodes[place].index;
                let fix = if hazardous >> place & 1 == 0 { 0 } else { 2 * WORTH_OF_AN_INSTRUCTION };
                let start = self.start(place) + fix + self.patience(place, &lateness);
                let op = &self.ops[index];
                let extends_clause = op.unit == self.last_unit && op.is_memory();
                (start, !extends_clause, Reverse(self.heights[index]), index)
            };
            let best = places(self.ready).min_by_key(rank).unwrap_or_default();
            if hazardous >> best & 1 != 0 || !self.has_hazard(best) {
                return best;
            }
            hazardous |= 1 << best;
        }
    }

    fn lateness(&self) -> Lateness {
        let mut lateness = Lateness { end: 0, stalled: 0 };
        if self.target.processor.dual_issue {
            for place in places(self.ready) {
                lateness.end = lateness.end.max(self.end_through(place));
                lateness.stalled |=
                    u64::from(self.start(place) > self.clock + WORTH_OF_AN_INSTRUCTION) << place;
            }
        }
        lateness
    }

    /// When the function would end if only the longest path from this instruction mattered.
    fn end_through(&self, place: usize) -> u32 {
        self.start(place) + self.heights[self.window.nodes[place].index]
    }

    /// How long an instruction holds back for a partner that cannot issue yet: as long as it can
    /// without joining the longest path.
    fn patience(&self, place: usize, lateness: &Lateness) -> u32 {
        if self.window.nodes[place].partners == 0 {
            return 0;
        }
        let unavailable = if lateness.stalled >> place & 1 == 0 { lateness.stalled } else { 0 };
        match self.available_partners(place) & !unavailable {
            0 => lateness.end - self.end_through(place) + WORTH_OF_AN_INSTRUCTION,
            _ => 0,
        }
    }

    /// The partner that stalls least, and of those the one with the fewest other chances.
    fn pick_partner(&self, place: usize) -> Option<usize> {
        if self.window.nodes[place].partners == 0 {
            return None;
        }
        let start = self.start(place);
        let cured_anyway = self.has_hazard(place);
        let ranked = places(self.available_partners(place)).filter_map(|other| {
            let node = &self.window.nodes[other];
            let stall = self.operands_ready_at(self.op(other)).saturating_sub(start);
            let worthwhile =
                stall <= WORTH_OF_AN_INSTRUCTION && (cured_anyway || !self.has_hazard(other));
            worthwhile.then(|| {
                (stall, node.partners.count_ones(), Reverse(self.heights[node.index]), other)
            })
        });
        ranked.min().map(|ranked| ranked.3)
    }

    fn issue_from_window(&mut self, place: usize, partner: Option<usize>) {
        let partner_index = partner.map(|partner| self.window.nodes[partner].index);
        if let Some(index) = partner_index {
            self.clock = self.clock.max(self.operands_ready_at(&self.ops[index]));
        }
        self.clock = self.start(place);
        if let Some(index) = partner_index {
            self.note_results(&self.ops[index]);
        }
        self.issue(self.window.nodes[place].index);
        let freed = partner
            .into_iter()
            .chain([place])
            .fold(0, |set, place| set | self.window.remove(place));
        self.ready &= self.window.waiting;
        self.make_ready(freed & self.window.waiting);
    }

    fn issue(&mut self, index: usize) {
        let op = &self.ops[index];
        let cure = self.hazards.cure(self.ops, op, self.target);
        self.hazards.issue(cure, index, op, self.target);
        self.note_results(op);
        let issue = op.inst.opcode.timing(self.target).issue;
        let busy = op.info().matrix.map_or(issue, |matrix| matrix.passes.into());
        self.free_at[Pipe::of(op, self.target) as usize] = self.clock + u32::from(busy);
        self.clock += 1;
        self.last_unit = op.unit;
    }

    fn note_results(&mut self, op: &Op) {
        let ready_at = self.clock + u32::from(op.inst.opcode.timing(self.target).latency);
        op.writes().iter().for_each(|span| self.ready_at[span.indices()].fill(ready_at));
    }
}
