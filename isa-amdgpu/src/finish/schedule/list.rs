//! Chooses the next instruction, or pair, from the window, and keeps the machine's time.

use std::cmp::Reverse;
use std::ops::Range;

use halfwave_machine_code::{Cost, Reg, Span, Target, Unit};

use super::window::{SIZE, Window, each_register, places};
use crate::finish::hazards::Hazards;
use crate::finish::op::Op;
use crate::finish::pairing;

/// The stall, in cycles, that is worth taking to form a pair,
const WORTH_OF_A_PAIR: u32 = 3;
/// and to save a hazard fix, which is a stall as well as an instruction.
const WORTH_OF_A_FIX: u32 = 12;

/// A unit that an instruction can keep busy for longer than its issue slot.
#[derive(Clone, Copy)]
enum Pipe {
    Vector,
    Transcendental,
    Other,
}

impl Pipe {
    const COUNT: usize = Self::Other as usize + 1;

    fn of(op: &Op, target: Target) -> Self {
        match op.info().cost {
            Cost::Transcendental if target.processor.transcendental_unit => Self::Transcendental,
            _ if op.unit == Unit::Valu => Self::Vector,
            _ => Self::Other,
        }
    }
}

/// What decides when an instruction in the window goes.
#[derive(Clone, Copy)]
struct Candidate {
    height: u32,
    /// Once it is ready, the first cycle at which its operands are there.
    operands_at: u32,
    pipe: Pipe,
    /// Its unit, if it accesses memory.
    clause: Option<Unit>,
}

/// The state of the machine while one function is scheduled.
pub(super) struct List<'a> {
    window: &'a mut Window,
    heights: &'a [u32],
    target: Target,
    candidates: [Candidate; SIZE],
    /// The ready instructions that are too far from issuing to be worth waiting for.
    stalled: u64,
    hazards: Hazards,
    clock: u32,
    /// When the longest path that has been started on will end.
    end: u32,
    /// For each register, the cycle from which it can be read.
    ready_at: [u32; Reg::COUNT],
    /// When each pipe takes its next instruction.
    free_at: [u32; Pipe::COUNT],
    last_unit: Unit,
}

impl<'a> List<'a> {
    pub fn new(window: &'a mut Window, heights: &'a [u32], target: Target) -> Self {
        Self {
            window,
            heights,
            target,
            candidates: [Candidate { height: 0, operands_at: 0, pipe: Pipe::Other, clause: None };
                _],
            stalled: 0,
            hazards: Hazards::default(),
            clock: 0,
            end: 0,
            ready_at: [0; _],
            free_at: [0; _],
            last_unit: Unit::Control,
        }
    }

    /// Says whether accesses and matrix instructions keep their order from here on.
    pub fn keep_pace(&mut self, is_paced: bool) {
        self.window.is_paced = is_paced;
    }

    /// Reorders a region in place. What is overwritten has been copied into the window by then.
    pub fn schedule(&mut self, ops: &mut [Op], region: Range<usize>) {
        let (mut next, mut unseen, mut assessed) = (region.start, region.clone(), 0);
        self.end = 0;
        while next < region.end {
            while self.window.has_room()
                && let Some(index) = unseen.next()
            {
                let op = &ops[index];
                self.candidates[self.window.admit(op, self.target)] = Candidate {
                    height: self.heights[index],
                    operands_at: 0,
                    pipe: Pipe::of(op, self.target),
                    clause: op.is_memory().then_some(op.unit),
                };
            }
            self.assess(self.window.ready & !assessed);
            assessed = self.window.ready;
            let place = self.pick(ops);
            let partner = self.pick_partner(ops, place);
            self.clock = self.start(place);
            self.end = self.end.max(self.clock + self.candidates[place].height);
            if let Some(partner) = partner {
                let halves = [place, partner]
                    .map(|at| (&self.window.ops[at].inst, self.window.halves.get(at)));
                let [x, y] = pairing::pair(halves, self.target);
                (ops[next], ops[next + 1]) = (Op::plain(x, self.target), Op::plain(y, self.target));
                ops[next].line = self.window.ops[place].line;
                self.clock = self.clock.max(self.operands_at(&self.window.ops[partner]));
                self.note_results(&ops[next + 1]);
            } else {
                ops[next] = self.window.ops[place];
            }
            self.issue(ops, next);
            for issued in [place].into_iter().chain(partner) {
                self.window.remove(issued);
                assessed &= !(1 << issued);
                next += 1;
            }
        }
    }

    /// Works out when the instructions that have just become ready can start.
    fn assess(&mut self, newly_ready: u64) {
        for place in places(newly_ready) {
            self.candidates[place].operands_at = self.operands_at(&self.window.ops[place]);
            self.end = self.end.max(self.start(place) + self.candidates[place].height);
        }
        if self.target.dual_issue() {
            let is_stalled =
                |&place: &usize| self.candidates[place].operands_at > self.clock + WORTH_OF_A_PAIR;
            let stalled = places(self.stalled & self.window.ready | newly_ready).filter(is_stalled);
            self.stalled = stalled.fold(0, |set, place| set | 1 << place);
        }
    }

    fn operands_at(&self, op: &Op) -> u32 {
        let latest = |spans: &[Span]| {
            let mut latest = 0;
            each_register(spans, 0..0, |register| latest = self.ready_at[register].max(latest));
            latest
        };
        // A result may be overwritten early, unless it comes from memory.
        let alu = u32::from(self.target.processor.timing(Cost::Transcendental).latency);
        latest(op.reads()).max(latest(op.writes()).saturating_sub(alu))
    }

    /// When a ready instruction would issue if it went next.
    #[inline]
    fn start(&self, place: usize) -> u32 {
        let candidate = &self.candidates[place];
        candidate.operands_at.max(self.free_at[candidate.pipe as usize]).max(self.clock)
    }

    fn has_hazard(&self, ops: &[Op], place: usize) -> bool {
        self.hazards.cure(ops, &self.window.ops[place], self.target).is_needed()
    }

    /// The best ready instruction. Hazards are looked for only in one that would win without.
    fn pick(&self, ops: &[Op]) -> usize {
        if self.window.ready.is_power_of_two() {
            return self.window.ready.trailing_zeros() as usize;
        }
        let oldest = self.window.next_place();
        let mut hazardous = 0u64;
        loop {
            // From the top: the delay, not being part of a clause, the height, and the age.
            let rank = |place: usize| {
                let Candidate { height, clause, .. } = self.candidates[place];
                let start = self.start(place);
                let fix = WORTH_OF_A_FIX * (hazardous >> place & 1) as u32;
                let delay =
                    (start - self.clock + fix + self.patience(place, start + height)).min(1 << 24);
                let apart = clause != Some(self.last_unit);
                let age = (place + SIZE - oldest) % SIZE;
                u64::from(delay) << 39
                    | u64::from(apart) << 38
                    | u64::from(!height) << 6
                    | age as u64
            };
            let best = (places(self.window.ready).map(rank).fold(u64::MAX, u64::min) as usize
                % SIZE
                + oldest)
                % SIZE;
            if hazardous >> best & 1 != 0 || !self.has_hazard(ops, best) {
                return best;
            }
            hazardous |= 1 << best;
        }
    }

    /// How long an instruction holds back for a partner that cannot issue yet: until its own path,
    /// which would end at `end`, is the longest.
    #[inline]
    fn patience(&self, place: usize, end: u32) -> u32 {
        if self.window.partners[place] == 0 {
            return 0;
        }
        let unavailable = if self.stalled >> place & 1 == 0 { self.stalled } else { 0 };
        match self.window.available_partners(place) & !unavailable {
            0 => self.end.saturating_sub(end) + WORTH_OF_A_PAIR,
            _ => 0,
        }
    }

    /// The partner that stalls least, and of those the one with the fewest other chances.
    fn pick_partner(&self, ops: &[Op], place: usize) -> Option<usize> {
        let mut available = self.window.available_partners(place);
        let start = self.start(place);
        let rank = |other: usize| {
            let operands_at = match self.window.ready >> other & 1 {
                0 => self.operands_at(&self.window.ops[other]),
                _ => self.candidates[other].operands_at,
            };
            let chances = self.window.partners[other].count_ones();
            (
                operands_at.saturating_sub(start),
                chances,
                Reverse(self.candidates[other].height),
                other,
            )
        };
        loop {
            let (.., best) =
                places(available).map(rank).min().filter(|best| best.0 <= WORTH_OF_A_PAIR)?;
            if !self.has_hazard(ops, best) || self.has_hazard(ops, place) {
                return Some(best);
            }
            available &= !(1 << best);
        }
    }

    /// Takes account of the instruction that is now at this index.
    pub fn issue(&mut self, ops: &[Op], index: usize) {
        let op = &ops[index];
        let cure = self.hazards.cure(ops, op, self.target);
        self.hazards.issue(cure, index, op, self.target);
        self.note_results(op);
        let issue = op.inst.opcode.timing(self.target).issue;
        self.free_at[Pipe::of(op, self.target) as usize] = self.clock + u32::from(issue);
        self.clock += 1;
        self.last_unit = op.unit;
    }

    fn note_results(&mut self, op: &Op) {
        let timing = op.inst.opcode.timing(self.target);
        let is_timed = self.window.is_paced && (op.is_memory() || op.info().matrix.is_some());
        let ready_at = self.clock + u32::from(if is_timed { timing.issue } else { timing.latency });
        each_register(op.writes(), 0..0, |register| self.ready_at[register] = ready_at);
    }
}
