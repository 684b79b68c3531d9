//! The memory operations that are in flight, and the wait that makes a register safe to touch.
//!
//! Within a block each operation has a ticket, its place in the sequence of its counter, and each
//! register the ticket of the last load into it. Between blocks that shrinks to a short list.
//! A counter is known by its index among the target's [`Counters`].

use halfwave_machine_code::{Counter, Counters, Counts, Reg, Span};
use smallvec::SmallVec;

use super::is_async;
use crate::finish::dataflow::{State, join_age, join_flag, join_sorted};

/// A latency of up to so many slots is about always the same.
const SURE_LATENCY: u16 = 48;

/// No counter can tell more operations apart.
const MAX_AGE: u32 = 63;

/// What may be pending in one counter, beyond loads into known registers.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Traits {
    pub any: bool,
    /// An operation that can overtake others, such as a scalar load.
    pub unordered: bool,
    /// A flat access that counts in two counters, on a target where that spoils their order.
    pub flat: bool,
    /// An access that may go to LDS. If it is a flat one, it need not write its result in turn.
    pub may_hit_lds: bool,
    /// A scalar load of memory that a later store may change.
    pub mutable_scalar_load: bool,
}

impl Traits {
    fn join(&mut self, other: Self) -> bool {
        join_flag(&mut self.any, other.any)
            | join_flag(&mut self.unordered, other.unordered)
            | join_flag(&mut self.flat, other.flat)
            | join_flag(&mut self.may_hit_lds, other.may_hit_lds)
            | join_flag(&mut self.mutable_scalar_load, other.mutable_scalar_load)
    }
}

/// A register that a load has yet to write.
#[derive(Clone, Copy, Debug)]
struct Awaited {
    counter: u8,
    register: Reg,
    /// How many later operations the counter holds, at least.
    age: u8,
}

/// What is in flight between two blocks.
#[derive(Clone, Debug, Default)]
pub(super) struct InFlight {
    /// Sorted by counter and register.
    registers: SmallVec<[Awaited; 8]>,
    traits: [Traits; Counters::MAX],
    /// A guess at the cycles until each counter is empty. Correctness does not depend on it.
    cycles_left: [u32; Counters::MAX],
}

impl InFlight {
    /// Notes that a counter may hold operations that write no register.
    pub fn assume_pending(&mut self, counter: usize) {
        self.traits[counter].any = true;
    }
}

impl State for InFlight {
    fn join(&mut self, other: &Self) -> bool {
        let key = |awaited: &Awaited| (awaited.counter, awaited.register);
        let join = |mine: &mut Awaited, theirs: &Awaited| join_age(&mut mine.age, theirs.age);
        let mut changed = join_sorted(&mut self.registers, &other.registers, key, join);
        for counter in 0..Counters::MAX {
            changed |= self.traits[counter].join(other.traits[counter]);
            self.cycles_left[counter] = self.cycles_left[counter].max(other.cycles_left[counter]);
        }
        changed
    }
}

/// A load in flight.
#[derive(Clone, Copy, Debug)]
struct Load {
    first: Reg,
    count: u8,
    ticket: u64,
    /// When it is expected to return.
    due: u64,
}

/// The operations of one counter.
#[derive(Debug)]
struct Queue {
    /// The ticket of the last operation issued. Tickets are never reused, so `tickets` is never cleared.
    issued: u64,
    /// Operations up to this ticket are complete.
    complete: u64,
    tickets: Box<[u64; Reg::COUNT]>,
    loads: Vec<Load>,
    traits: Traits,
    /// When the last operation is expected to return.
    empty_at: u64,
    /// How much later than that it might.
    doubt: u64,
}

impl Default for Queue {
    fn default() -> Self {
        Self {
            issued: 0,
            complete: 0,
            tickets: Box::new([0; Reg::COUNT]),
            loads: Vec::new(),
            traits: Traits::default(),
            empty_at: 0,
            doubt: 0,
        }
    }
}

impl Queue {
    fn age(&self, ticket: u64) -> u8 {
        (self.issued - ticket).min(MAX_AGE.into()) as u8
    }

    fn add_load(&mut self, load: Load) {
        self.tickets[load.first.index()..][..usize::from(load.count)].fill(load.ticket);
        self.loads.push(load);
    }

    /// When a wait for this count is expected to end.
    fn due(&self, count: u8) -> u64 {
        let covered = self.loads.iter().filter(|load| self.age(load.ticket) >= count);
        if count == 0 { self.empty_at } else { covered.map(|load| load.due).max().unwrap_or(0) }
    }
}

#[derive(Debug, Default)]
pub(super) struct Scoreboard {
    counters: &'static [Counter],
    /// One for each counter.
    queues: Vec<Queue>,
    /// A guess at the cycles since the block began.
    pub clock: u64,
}

impl Scoreboard {
    pub fn set_counters(&mut self, counters: &'static [Counter]) {
        self.counters = counters;
        self.queues.resize_with(counters.len(), Queue::default);
    }

    pub fn enter(&mut self, state: &InFlight) {
        self.clock = 0;
        for (counter, queue) in self.queues.iter_mut().enumerate() {
            queue.complete = queue.issued;
            queue.issued += u64::from(MAX_AGE) + 1;
            queue.loads.clear();
            queue.traits = state.traits[counter];
            queue.empty_at = state.cycles_left[counter].into();
        }
        for awaited in &state.registers {
            let queue = &mut self.queues[usize::from(awaited.counter)];
            let ticket = queue.issued - u64::from(awaited.age);
            queue.add_load(Load { first: awaited.register, count: 1, ticket, due: queue.empty_at });
        }
    }

    pub fn leave(&self, state: &mut InFlight) {
        state.registers.clear();
        for (counter, queue) in self.queues.iter().enumerate() {
            state.traits[counter] = queue.traits;
            state.cycles_left[counter] = queue.empty_at.saturating_sub(self.clock) as u32;
            for load in &queue.loads {
                let registers = (load.first.0..load.first.0 + u16::from(load.count)).map(Reg);
                let latest =
                    registers.filter(|register| queue.tickets[register.index()] == load.ticket);
                let (counter, age) = (counter as u8, queue.age(load.ticket));
                state.registers.extend(latest.map(|register| Awaited { counter, register, age }));
            }
        }
    }

    pub fn traits(&self, counter: usize) -> Traits {
        self.queues[counter].traits
    }

    /// The counters that hold loads.
    #[inline]
    pub fn loading(&self) -> impl Iterator<Item = usize> {
        self.queues
            .iter()
            .enumerate()
            .filter(|(_, queue)| !queue.loads.is_empty())
            .map(|(counter, _)| counter)
    }

    /// Whether the counter's value tells which operations are complete.
    pub fn is_in_order(&self, counter: usize) -> bool {
        !self.traits(counter).unordered && !self.queues.iter().any(|queue| queue.traits.flat)
    }

    /// The count to wait for before touching these registers, or [`Counts::ANY`].
    pub fn count_for(&self, counter: usize, spans: &[Span]) -> u8 {
        let queue = &self.queues[counter];
        let tickets = spans.iter().flat_map(|span| &queue.tickets[span.indices()]);
        match tickets.max().filter(|&&ticket| ticket > queue.complete) {
            Some(&ticket) if self.is_in_order(counter) => queue.age(ticket),
            Some(_) => 0,
            None => Counts::ANY,
        }
    }

    /// Notes an operation that perhaps writes a result. It takes `latency` cycles, and ends no
    /// sooner than `spacing` after the one before.
    pub fn issue(
        &mut self,
        counter: usize,
        traits: Traits,
        result: Option<Span>,
        latency: u16,
        spacing: u16,
    ) {
        let queue = &mut self.queues[counter];
        queue.issued += 1;
        queue.doubt = latency.saturating_sub(SURE_LATENCY).into();
        queue.traits.join(Traits { any: true, ..traits });
        queue.empty_at = (queue.empty_at + u64::from(spacing)).max(self.clock + u64::from(latency));
        if let Some(Span { first, count, .. }) = result {
            queue.add_load(Load { first, count, ticket: queue.issued, due: queue.empty_at });
        }
    }

    /// Makes `to` await the load that `from` awaits, which is no older than its own.
    pub fn copy(&mut self, counter: usize, from: Reg, to: Reg) {
        let queue = &mut self.queues[counter];
        let ticket = queue.tickets[from.index()];
        if ticket > queue.complete.max(queue.tickets[to.index()]) {
            queue.add_load(Load { first: to, count: 1, ticket, due: queue.empty_at });
        }
    }

    /// Notes an operation that a wait for zero covers, but that no other count can rely on.
    pub fn issue_uncounted(&mut self, counter: usize) {
        self.queues[counter].traits.any = true;
    }

    /// The wait without the counters that are empty.
    pub fn prune(&self, mut wait: Counts) -> Counts {
        for (counter, _) in self.queues.iter().enumerate().filter(|(_, queue)| !queue.traits.any) {
            wait[counter] = Counts::ANY;
        }
        wait
    }

    /// Tightens a wait to cover every load that is expected back within `patience` cycles of its
    /// end, which saves their waits. It takes no more instructions afterwards.
    pub fn widen(&self, wait: Counts, patience: u64) -> Counts {
        let horizon = self.end_of(wait) + patience;
        let is_emitted = |counter: &usize| {
            let opcode = self.counters[*counter].opcode;
            let mut all = self.counters.iter().enumerate();
            all.any(|(index, other)| other.opcode == opcode && wait[index] != Counts::ANY)
        };
        let mut widened = wait;
        for counter in self.loading().filter(is_emitted) {
            let queue = &self.queues[counter];
            // A slow counter that nothing waits for yet may well be later than expected.
            let doubt = if wait[counter] == Counts::ANY { queue.doubt } else { 0 };
            let prompt = queue
                .loads
                .iter()
                .filter(|load| load.due + doubt <= horizon && !is_async(load.first));
            let count = match prompt.map(|load| queue.age(load.ticket)).min() {
                Some(age) if self.is_in_order(counter) => age,
                Some(_) if queue.empty_at <= horizon => 0,
                _ => Counts::ANY,
            };
            widened[counter] = count.min(wait[counter]);
        }
        widened
    }

    fn end_of(&self, wait: Counts) -> u64 {
        let awaited =
            self.queues.iter().enumerate().filter(|&(counter, _)| wait[counter] != Counts::ANY);
        awaited.map(|(counter, queue)| queue.due(wait[counter])).fold(self.clock, u64::max)
    }

    /// Performs a wait, and returns it as it can be encoded, without counters that are empty.
    pub fn wait(&mut self, wait: Counts) -> Counts {
        self.clock = self.end_of(wait);
        let mut wait = self.prune(wait);
        for (counter, queue) in self.queues.iter_mut().enumerate() {
            let count = &mut wait[counter];
            if *count == Counts::ANY {
                continue;
            }
            *count = (self.counters[counter].limit() - 1).min(*count);
            queue.complete = queue.complete.max(queue.issued - u64::from(*count));
            queue.loads.retain(|load| load.ticket > queue.complete);
            if *count == 0 {
                queue.traits = Traits::default();
            }
        }
        wait
    }
}
