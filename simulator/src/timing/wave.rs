//! What one wave's next instruction waits for, apart from the units that it shares.

use std::collections::VecDeque;

use halfwave_machine_code::{Counters, Delay, DelayAlu, Event, Reg, Target};

use super::Stall;
use super::cost::{Costs, Work};
use super::trace::Step;

/// More than any counter holds.
const MOST_PENDING: usize = 64;

/// The operations in one counter, newest first: when it falls below each, and what that waits for.
#[derive(Clone, Default)]
struct Pending(VecDeque<(u64, Stall)>);

impl Pending {
    /// When no more than `count` are left.
    fn falls_to(&self, count: u8) -> (u64, Stall) {
        self.0.get(count.into()).copied().unwrap_or((0, Stall::Issue))
    }
}

pub(super) struct Wave<'a> {
    target: Target,
    /// Those that are left.
    pub steps: &'a [Step],
    /// Its workgroup's place on the compute unit.
    pub slot: usize,
    pub priority: u8,
    /// When its last instruction lets the next one go.
    pub free: u64,
    /// When nothing of its own holds that one up any more, and what did so longest.
    pub ready: (u64, Stall),
    /// How many times it has signalled the barrier.
    pub signals: u32,
    /// When its last matrix instruction finishes.
    pub matrix_done: u64,
    /// When it entered the matrix loop that it is in, and the matrix pipe's work until then.
    pub loop_entry: Option<(u64, u64)>,
    /// When each register has its last ALU result.
    registers: Vec<u64>,
    /// When the latest plain and transcendental results are ready, newest first.
    results: [[u64; 4]; 2],
    last_salu: u64,
    /// The dependences that `s_delay_alu` has announced, each with the instructions still to skip.
    delays: [Option<(u8, Delay)>; 2],
    counters: [Pending; Counters::MAX],
}

impl<'a> Wave<'a> {
    pub fn new(steps: &'a [Step], slot: usize, now: u64, target: Target) -> Self {
        Self {
            target,
            steps,
            slot,
            priority: 0,
            free: now,
            ready: (now, Stall::Issue),
            signals: 0,
            matrix_done: 0,
            loop_entry: None,
            registers: vec![0; Reg::COUNT],
            results: [[0; 4]; 2],
            last_salu: 0,
            delays: [None; 2],
            counters: Default::default(),
        }
    }

    /// When the operands of an instruction are there.
    pub fn operands(&self, costs: &Costs) -> u64 {
        let registers = costs.reads.iter().cloned().flatten();
        registers.map(|register| self.registers[usize::from(register)]).max().unwrap_or(0)
    }

    pub fn announce(&mut self, delay: DelayAlu) {
        self.delays = [Some((0, delay.first)), Some((delay.skip, delay.second))];
    }

    /// Works out [`Self::ready`] for the instruction that is next.
    pub fn prepare(&mut self, costs: &Costs) {
        let counters = self.target.processor.counters;
        let room = |event: Event| {
            self.counters[counters.index_of(event)].falls_to(counters.of(event).limit() - 1)
        };
        let memory = match costs.work {
            Work::Wait(counts) => {
                let each = (0..counters.all.len()).map(|at| self.counters[at].falls_to(counts[at]));
                each.max()
            }
            Work::Lds => Some(room(Event::Lds)),
            Work::Vmem { event, .. } => Some(room(event)),
            _ => None,
        };
        let dependence = match costs.work {
            Work::WaitForAlu(pending) => {
                let older = self.results.iter().flat_map(|it| it.iter().skip(pending.into()));
                older.copied().max().unwrap_or(0)
            }
            // Unless it is announced, such a wait is spent in the ALU, where it stops every wave.
            Work::Valu if self.target.processor.delay_alu => 0,
            _ => self.operands(costs),
        };
        let dependence = (dependence.max(self.announced()), Stall::Dependence);
        self.ready = memory.map_or(dependence, |memory| memory.max(dependence));
    }

    /// When the dependences that were announced for the next instruction are met.
    fn announced(&mut self) -> u64 {
        let mut met = 0;
        for slot in &mut self.delays {
            met = met.max(match slot.take() {
                Some((0, Delay::Valu(nth))) => self.results[0][usize::from(nth) - 1],
                Some((0, Delay::Transcendental(nth))) => self.results[1][usize::from(nth) - 1],
                Some((0, Delay::SaluCycles(cycles))) => self.last_salu + 1 + u64::from(cycles),
                Some((0, _)) | None => 0,
                Some((skip, delay)) => {
                    *slot = Some((skip - 1, delay));
                    0
                }
            });
        }
        met
    }

    /// Notes the results of an ALU instruction.
    pub fn compute(&mut self, costs: &Costs, start: u64) {
        let done = start + u64::from(costs.rate.latency);
        for register in costs.writes.iter().cloned().flatten() {
            self.registers[usize::from(register)] = done;
        }
        if let Work::Salu = costs.work {
            self.last_salu = start;
        } else {
            let results =
                &mut self.results[usize::from(matches!(costs.work, Work::Transcendental))];
            results.rotate_right(1);
            results[0] = done;
        }
    }

    /// Enters an operation in its counter.
    pub fn count(&mut self, event: Event, done: u64) {
        let stall = match event {
            Event::Lds => Stall::LdsWait,
            Event::ScalarLoad => Stall::ScalarWait,
            _ => Stall::MemoryWait,
        };
        let pending = &mut self.counters[self.target.processor.counters.index_of(event)];
        pending.0.push_front(pending.falls_to(0).max((done, stall)));
        pending.0.truncate(MOST_PENDING);
    }

    /// When all its memory operations are complete.
    pub fn drained(&self) -> u64 {
        self.counters.iter().map(|pending| pending.falls_to(0).0).max().unwrap_or(0)
    }
}
