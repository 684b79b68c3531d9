//! Replays recorded workgroups on one compute unit, turn by turn.

use halfwave_machine_code::{Event, Target};

use super::Stall;
use super::cost::{Costs, Work};
use super::figures::Figures;
use super::memory::Memory;
use super::profile::Tally;
use super::trace::{Step, Trace};
use super::wave::Wave;

const NEVER: u64 = u64::MAX;
/// RDNA issues no more instructions in a turn.
const ISSUE_WIDTH: u32 = 4;

#[derive(Default)]
struct Simd<'a> {
    /// Oldest first.
    waves: Vec<Wave<'a>>,
    /// No instruction issues before this.
    next_turn: u64,
    /// When each pipe takes its next instruction.
    valu: u64,
    transcendental: u64,
    matrix: u64,
    /// The cycles of all the matrix instructions that have issued.
    matrix_work: u64,
}

impl Simd<'_> {
    fn matrix_work_until(&self, now: u64) -> u64 {
        self.matrix_work - self.matrix.saturating_sub(now)
    }
}

/// A workgroup on the compute unit.
#[derive(Clone, Default)]
struct Slot {
    running: usize,
    /// How many barriers all its running waves have signalled, and when the last was complete.
    barriers: u32,
    released: u64,
    /// When the waves that have ended are gone.
    vacated: u64,
}

/// What the model knows of each instruction of a program.
pub(super) struct Code {
    pub target: Target,
    pub costs: Vec<Costs>,
    pub in_matrix_loop: Vec<bool>,
}

pub(super) struct ComputeUnit<'a, I> {
    code: &'a Code,
    figures: &'static Figures,
    waiting: I,
    simds: Vec<Simd<'a>>,
    slots: Vec<Slot>,
    memory: Memory,
    tally: Tally,
}

impl<'a, I: Iterator<Item = &'a Trace>> ComputeUnit<'a, I> {
    /// Runs `workgroups`, of which `slots` fit at a time.
    pub fn run(code: &'a Code, workgroups: I, slots: usize, is_streaming: bool) -> Tally {
        let figures = Figures::of(code.target);
        let mut unit = Self {
            code,
            figures,
            waiting: workgroups,
            simds: (0..code.target.simds()).map(|_| Simd::default()).collect(),
            slots: vec![Slot::default(); slots],
            memory: Memory::new(figures, is_streaming),
            tally: Tally::new(code.costs.len()),
        };
        (0..slots).for_each(|slot| unit.launch(slot, 0));
        let soonest = |unit: &Self| unit.simds.iter().map(|simd| simd.next_turn).zip(0..).min();
        while let Some((now, simd)) = soonest(&unit).filter(|&(now, _)| now != NEVER) {
            unit.take_turn(simd, now);
        }
        unit.tally.matrix_work = unit.simds.iter().map(|simd| simd.matrix_work).sum();
        unit.tally
    }

    fn launch(&mut self, slot: usize, now: u64) {
        let Some(trace) = self.waiting.next() else { return };
        self.slots[slot] = Slot { running: trace.len(), ..Slot::default() };
        let now = now.next_multiple_of(self.figures.turn.into());
        for steps in trace {
            let emptiest = self.simds.iter_mut().min_by_key(|simd| simd.waves.len());
            let simd = emptiest.expect("a compute unit has SIMDs");
            let mut wave = Wave::new(steps, slot, now, self.code.target);
            advance(&mut wave, self.code);
            simd.waves.push(wave);
            simd.next_turn = simd.next_turn.min(now);
        }
    }

    /// When the next instruction of a wave could issue, and which unit it waits for longest.
    fn earliest(&self, index: usize, wave: &Wave) -> (u64, Stall) {
        let (simd, own) = (&self.simds[index], wave.free.max(wave.ready.0));
        let Some(step) = wave.steps.first() else { return (wave.free, Stall::Issue) };
        let valu = (simd.valu, Stall::VectorUnit);
        // A matrix instruction that blocks the vector unit takes the blame for that.
        let matrix = (simd.matrix, Stall::MatrixUnit);
        let (time, stall) = match self.code.costs[step.site as usize].work {
            Work::Valu if simd.valu == simd.matrix => matrix,
            Work::Valu => valu,
            Work::Transcendental => valu.max((simd.transcendental, Stall::VectorUnit)),
            Work::Matrix { .. } => valu.max(matrix),
            Work::PackedF32 => {
                let own = wave.matrix_done + u64::from(self.figures.packed_after_matrix);
                valu.max(matrix).max((if wave.matrix_done > 0 { own } else { 0 }, matrix.1))
            }
            Work::Lds => (self.memory.lds_room(index), Stall::LdsQueue),
            Work::Vmem { bytes, .. } => (self.memory.vmem_room(index, bytes), Stall::MemoryQueue),
            Work::Barrier { signals: false, .. } => (self.barrier(wave), Stall::Barrier),
            _ => (0, Stall::Issue),
        };
        (time.max(own), stall)
    }

    /// When the barrier that `wave` has signalled last is complete.
    fn barrier(&self, wave: &Wave) -> u64 {
        let slot = &self.slots[wave.slot];
        if slot.barriers < wave.signals { NEVER } else { slot.released }
    }

    fn take_turn(&mut self, index: usize, now: u64) {
        let (mut ports, mut next) = (0_u32, NEVER);
        let highest = self.simds[index].waves.iter().map(|wave| wave.priority).max();
        for priority in (0..=highest.unwrap_or(0)).rev() {
            for place in 0..self.simds[index].waves.len() {
                let wave = &self.simds[index].waves[place];
                if wave.priority != priority {
                    continue;
                }
                let (earliest, stall) = match wave.free.max(wave.ready.0) {
                    own if own > now => (own, Stall::Issue),
                    _ => self.earliest(index, wave),
                };
                next = next.min(earliest);
                let Some(&step) = wave.steps.first().filter(|_| earliest <= now) else { continue };
                let port = self.code.costs[step.site as usize].port.map_or(0, |it| 1 << it as u32);
                if ports & port == 0 && ports.count_ones() < ISSUE_WIDTH {
                    ports |= port;
                    self.issue(index, place, step, now, stall);
                }
            }
        }
        let turn = u64::from(self.figures.turn);
        self.simds[index].next_turn =
            if next == NEVER { NEVER } else { next.max(now + 1).next_multiple_of(turn) };
        let has_ended = |wave: &Wave| wave.steps.is_empty() && wave.free <= now;
        while let Some(place) = self.simds[index].waves.iter().position(has_ended) {
            self.retire(index, place, now);
        }
    }

    fn issue(&mut self, index: usize, place: usize, step: Step, now: u64, stall: Stall) {
        let (code, simd) = (self.code, &mut self.simds[index]);
        let (costs, work_so_far) = (&code.costs[step.site as usize], simd.matrix_work_until(now));
        let wave = &mut simd.waves[place];
        let ready = wave.ready.0.clamp(wave.free, now);
        self.tally.stall(step.site, wave.ready.1, ready - wave.free);
        self.tally.stall(step.site, stall, now - ready);
        match (wave.loop_entry, code.in_matrix_loop[step.site as usize]) {
            (None, true) => wave.loop_entry = Some((now, work_so_far)),
            (Some((since, work)), false) => {
                self.tally.loop_time += now - since;
                self.tally.loop_matrix_work += work_so_far - work;
                wave.loop_entry = None;
            }
            _ => {}
        }
        let (mut start, busy) = (now, u64::from(costs.rate.busy));
        match costs.work {
            Work::Salu => wave.compute(costs, now),
            Work::Valu | Work::PackedF32 => {
                start = now.max(wave.operands(costs));
                self.tally.stall(step.site, Stall::Dependence, start - now);
                simd.valu = start + busy;
                wave.compute(costs, start);
            }
            Work::Transcendental => {
                (simd.valu, simd.transcendental) = (now + 1, now + busy);
                wave.compute(costs, now);
            }
            Work::Matrix { blocks_valu } => {
                (simd.valu, simd.matrix) = (now + u64::from(blocks_valu), now + busy);
                simd.matrix_work += busy;
                wave.matrix_done = simd.matrix;
                wave.compute(costs, now);
            }
            Work::ScalarLoad => {
                wave.count(Event::ScalarLoad, now + u64::from(self.figures.scalar_latency))
            }
            Work::Lds => wave.count(Event::Lds, self.memory.lds(index, now, costs.rate, step)),
            Work::Vmem { event, is_flat, bytes } => {
                let done = self.memory.vmem(index, now, costs.rate, bytes, step);
                wave.count(event, done);
                if is_flat {
                    wave.count(Event::Lds, now + u64::from(self.figures.lds.latency));
                }
            }
            Work::Priority(priority) => wave.priority = priority,
            Work::Barrier { signals, .. } => wave.signals += u32::from(signals),
            Work::Idle | Work::Wait(_) | Work::WaitForAlu(_) | Work::Delay(_) => {}
        }
        wave.steps = &wave.steps[1..];
        let jumps = wave.steps.first().is_some_and(|next| next.site != step.site + 1);
        wave.free = start + u64::from(if jumps { self.figures.taken_branch } else { costs.issue });
        self.tally.issuing += wave.free - start;
        advance(wave, code);
        if let Work::Barrier { signals: true, waits } = costs.work {
            if waits {
                wave.ready = (NEVER, Stall::Barrier);
            }
            let slot = wave.slot;
            self.release_barrier(slot, now);
        }
    }

    /// Completes the workgroup's barrier if all its running waves have signalled it.
    fn release_barrier(&mut self, number: usize, now: u64) {
        let slot = &mut self.slots[number];
        let members = self.simds.iter().flat_map(|simd| &simd.waves).filter(|it| it.slot == number);
        if members.map(|wave| wave.signals).min().is_none_or(|least| least <= slot.barriers) {
            return;
        }
        (slot.barriers, slot.released) = (slot.barriers + 1, now + u64::from(self.figures.turn));
        for simd in &mut self.simds {
            let members = simd.waves.iter_mut().filter(|wave| wave.slot == number);
            for wave in members.filter(|wave| wave.ready.0 == NEVER) {
                wave.ready.0 = slot.released;
            }
            simd.next_turn = simd.next_turn.min(slot.released);
        }
    }

    /// Ends a wave. It keeps its place until its accesses are complete.
    fn retire(&mut self, index: usize, place: usize, now: u64) {
        let wave = self.simds[index].waves.remove(place);
        let slot = &mut self.slots[wave.slot];
        slot.running -= 1;
        slot.vacated = slot.vacated.max(now).max(wave.drained());
        self.tally.stall_at_end(wave.drained().saturating_sub(now));
        self.tally.cycles = self.tally.cycles.max(slot.vacated);
        match (slot.running, slot.vacated) {
            (0, vacated) => self.launch(wave.slot, vacated.max(now + 1)),
            _ => self.release_barrier(wave.slot, now),
        }
    }
}

/// Moves on to the next instruction that issues. `s_delay_alu` takes no time of its own.
fn advance(wave: &mut Wave, code: &Code) {
    wave.ready.0 = 0;
    while let Some(step) = wave.steps.first() {
        let costs = &code.costs[step.site as usize];
        let Work::Delay(delay) = costs.work else { return wave.prepare(costs) };
        wave.announce(delay);
        wave.steps = &wave.steps[1..];
    }
}
