//! The cycle model: when each instruction of a wave would issue if the wave had a SIMD to itself.
//!
//! Time is counted in issue slots, and the latencies are the target's [`Timing`]s. An instruction
//! issues in order, once its unit is free and the ALU results that it touches are ready. Memory
//! results hold a wave up only at a wait, as on hardware. `docs/simulator.md` has the rules.
//!
//! [`Timing`]: halfwave_machine_code::Timing

use std::collections::VecDeque;

use halfwave_machine_code::{
    Cost, Delay, DelayAlu, Depctr, Event, Inst, Opcode, Operand, Reg, Space, Target, Unit,
};

use crate::program::Site;

/// The issue slots, or wait states, that an instruction takes if it is an `s_nop`.
pub(crate) fn nop_slots(inst: &Inst, target: Target) -> Option<u8> {
    let extra = inst.mods.imm as u32 % target.processor.max_nop;
    (inst.opcode == Opcode::SNop).then_some(extra as u8 + 1)
}

/// The times at which the operations of one counter complete, in order.
#[derive(Clone, Default)]
struct Counter(VecDeque<u64>);

impl Counter {
    /// More than any wait can leave pending.
    const CAPACITY: usize = 64;

    fn push(&mut self, done: u64) {
        self.0.push_front(done.max(self.done(0)));
        self.0.truncate(Self::CAPACITY);
    }

    /// When at most `pending` operations are left.
    fn done(&self, pending: u8) -> u64 {
        self.0.get(pending.into()).copied().unwrap_or(0)
    }
}

#[derive(Clone, Copy)]
enum Pipe {
    Vector,
    Transcendental,
    Matrix,
}

#[derive(Clone)]
pub(crate) struct Clock {
    target: Target,
    /// The first slot in which the next instruction could issue.
    pub now: u64,
    /// When each register has its last ALU result.
    ready: Vec<u64>,
    /// When each pipe takes its next instruction.
    free: [u64; 3],
    /// When the latest plain and transcendental results are ready, newest first.
    results: [[u64; 4]; 2],
    /// The dependences that `s_delay_alu` has announced, each with the instructions still to skip.
    delays: [Option<(u8, Delay)>; 2],
    last_salu: u64,
    /// In the order of the target's.
    counters: Vec<Counter>,
}

impl Clock {
    pub fn new(target: Target) -> Self {
        Self {
            target,
            now: 0,
            ready: vec![0; Reg::COUNT],
            free: [0; 3],
            results: [[0; 4]; 2],
            delays: [None; 2],
            last_salu: 0,
            counters: vec![Counter::default(); target.processor.counters.all.len()],
        }
    }

    /// The clock cycles so far.
    pub fn cycles(&self) -> u64 {
        self.now * u64::from(self.target.processor.clocks_per_slot)
    }

    /// Accounts for one instruction or VOPD pair, which `jumped` or fell through.
    pub fn issue(&mut self, site: &Site, jumped: bool) {
        let target = self.target;
        let Some(inst) = site.insts().next() else { return };
        if inst.opcode == Opcode::SDelayAlu {
            let delay = DelayAlu::decode(inst.mods.imm as u16).unwrap_or_default();
            self.delays = [Some((0, delay.first)), Some((delay.skip, delay.second))];
            return;
        }
        let info = inst.opcode.info();
        let pipe = (info.unit == Unit::Valu).then_some(match info.cost {
            Cost::Matrix => Pipe::Matrix,
            Cost::Transcendental if target.processor.transcendental_unit => Pipe::Transcendental,
            _ => Pipe::Vector,
        });

        let operands =
            site.insts().flat_map(|inst| inst.reads(target)).flat_map(|span| span.indices());
        let operands_ready = operands.map(|index| self.ready[index]).max().unwrap_or(0);
        let pipe_free = pipe.map_or(0, |pipe| self.free[pipe as usize]);
        let start = self
            .now
            .max(operands_ready)
            .max(pipe_free)
            .max(self.awaited(inst))
            .max(self.announced());

        let timing = inst.opcode.timing(target);
        let done = start + u64::from(timing.latency);
        if let Some(pipe) = pipe {
            self.free[pipe as usize] =
                start + inst.passes(target).map_or(timing.issue.into(), u64::from);
            let results = &mut self.results[usize::from(info.is_transcendental())];
            results.rotate_right(1);
            results[0] = done;
        }
        match info.unit {
            Unit::Salu => self.last_salu = start,
            Unit::Smem => self.count(Event::ScalarLoad, done),
            Unit::Lds => self.count(Event::Lds, done),
            Unit::Vmem => self.count_vector_access(inst, start, done),
            Unit::Valu | Unit::Control => {}
        }
        let written = if matches!(info.unit, Unit::Valu | Unit::Salu) { done } else { start };
        for index in
            site.insts().flat_map(|inst| inst.writes(target)).flat_map(|span| span.indices())
        {
            self.ready[index] = written;
        }
        let branch = jumped.then_some(target.processor.timing(Cost::Branch).latency);
        let slots = nop_slots(inst, target).map(u16::from).or(branch).unwrap_or(1);
        self.now = start + u64::from(slots);
    }

    /// When a wait is over.
    fn awaited(&self, inst: &Inst) -> u64 {
        let immediate = inst.mods.imm as u16;
        match inst.opcode {
            opcode if opcode.info().awaits_counters => {
                let counts = self.target.processor.counters.decode(inst);
                let counters = self.counters.iter().enumerate();
                counters.map(|(index, counter)| counter.done(counts[index])).max().unwrap_or(0)
            }
            Opcode::SWaitcntDepctr => {
                let pending = Depctr::decode(immediate).va_vdst.into();
                self.results
                    .iter()
                    .flat_map(|results| results.iter().skip(pending))
                    .copied()
                    .max()
                    .unwrap_or(0)
            }
            _ => 0,
        }
    }

    /// When the dependences that were announced for this instruction are met.
    fn announced(&mut self) -> u64 {
        let mut met = 0;
        for slot in &mut self.delays {
            match slot.take() {
                Some((0, Delay::Valu(nth))) => met = met.max(self.results[0][usize::from(nth) - 1]),
                Some((0, Delay::Transcendental(nth))) => {
                    met = met.max(self.results[1][usize::from(nth) - 1])
                }
                Some((0, Delay::SaluCycles(cycles))) => {
                    met = met.max(self.last_salu + 1 + u64::from(cycles))
                }
                Some((0, _)) | None => {}
                Some((skip, delay)) => *slot = Some((skip - 1, delay)),
            }
        }
        met
    }

    fn count(&mut self, event: Event, done: u64) {
        self.counters[self.target.processor.counters.index_of(event)].push(done);
    }

    fn count_vector_access(&mut self, inst: &Inst, start: u64, done: u64) {
        let info = inst.opcode.info();
        let Some(memory) = info.memory else { return };
        let returns = info.loads_to_lds() || inst.dsts[0] != Operand::None;
        self.count(if returns { Event::Load } else { Event::Store }, done);
        if memory.space == Space::Flat {
            let latency = self.target.processor.timing(Cost::Lds).latency;
            self.count(Event::Lds, start + u64::from(latency));
        }
    }
}
