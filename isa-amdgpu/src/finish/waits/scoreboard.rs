//! The memory operations that are in flight, and the wait that makes a register safe to touch.
//!
//! Within a block each operation has a ticket, its place in the sequence of its counter, and each
//! register the ticket of the last load into it. Between blocks that shrinks to a short list.

use halfwave_machine_code::{Reg, Span, Target, Waitcnt};
use smallvec::SmallVec;

use crate::finish::dataflow::{State, join_age, join_flag, join_sorted};

/// No counter can tell more operations apart.
const MAX_AGE: u32 = 63;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Counter {
    Vm,
    Lgkm,
}

impl Counter {
    pub const ALL: [Self; 2] = [Self::Vm, Self::Lgkm];

    pub fn field(self, wait: &mut Waitcnt) -> &mut u8 {
        match self {
            Self::Vm => &mut wait.vm,
            Self::Lgkm => &mut wait.lgkm,
        }
    }
}

/// What may be pending in one counter, beyond loads into known registers.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Traits {
    pub any: bool,
    /// An operation that can overtake others: a scalar load or a message.
    pub unordered: bool,
    /// A flat access that counts in both counters, on a target where that spoils their order.
    pub flat: bool,
    /// A flat access that may go to LDS, and so need not write its result in turn.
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
    counter: Counter,
    register: Reg,
    /// How many later operations the counter holds, at least.
    age: u8,
}

/// What is in flight between two blocks.
#[derive(Clone, Debug, Default)]
pub(super) struct InFlight {
    /// Sorted by counter and register.
    registers: SmallVec<[Awaited; 8]>,
    traits: [Traits; 2],
    /// A guess at the cycles until each counter is empty. Correctness does not depend on it.
    cycles_left: [u32; 2],
    /// Whether `vscnt` may be above zero.
    pub stores: bool,
}

impl InFlight {
    /// The state on entry, where a caller may have left stores pending.
    pub fn on_entry(stores: bool) -> Self {
        Self { stores, ..Self::default() }
    }
}

impl State for InFlight {
    fn join(&mut self, other: &Self) -> bool {
        let key = |awaited: &Awaited| (awaited.counter, awaited.register);
        let join = |mine: &mut Awaited, theirs: &Awaited| join_age(&mut mine.age, theirs.age);
        let mut changed = join_sorted(&mut self.registers, &other.registers, key, join);
        for counter in 0..Counter::ALL.len() {
            changed |= self.traits[counter].join(other.traits[counter]);
            self.cycles_left[counter] = self.cycles_left[counter].max(other.cycles_left[counter]);
        }
        changed | join_flag(&mut self.stores, other.stores)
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
    queues: [Queue; 2],
    /// A guess at the cycles since the block began.
    pub clock: u64,
}

impl Scoreboard {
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
            let queue = &mut self.queues[awaited.counter as usize];
            let ticket = queue.issued - u64::from(awaited.age);
            queue.add_load(Load { first: awaited.register, count: 1, ticket, due: queue.empty_at });
        }
    }

    pub fn leave(&self, state: &mut InFlight) {
        state.registers.clear();
        for (counter, queue) in Counter::ALL.into_iter().zip(&self.queues) {
            state.traits[counter as usize] = queue.traits;
            state.cycles_left[counter as usize] = queue.empty_at.saturating_sub(self.clock) as u32;
            for load in &queue.loads {
                let registers = (load.first.0..load.first.0 + u16::from(load.count)).map(Reg);
                let latest =
                    registers.filter(|register| queue.tickets[register.index()] == load.ticket);
                let age = queue.age(load.ticket);
                state.registers.extend(latest.map(|register| Awaited { counter, register, age }));
            }
        }
    }

    pub fn traits(&self, counter: Counter) -> Traits {
        self.queues[counter as usize].traits
    }

    pub fn awaits_loads(&self, counter: Counter) -> bool {
        !self.queues[counter as usize].loads.is_empty()
    }

    /// Whether the counter's value tells which operations are complete.
    pub fn is_in_order(&self, counter: Counter) -> bool {
        !self.traits(counter).unordered && !self.queues.iter().any(|queue| queue.traits.flat)
    }

    /// The count to wait for before touching these registers, or [`Waitcnt::ANY`].
    pub fn count_for(&self, counter: Counter, spans: &[Span]) -> u8 {
        let queue = &self.queues[counter as usize];
        let tickets = spans.iter().flat_map(|span| &queue.tickets[span.indices()]);
        match tickets.max().filter(|&&ticket| ticket > queue.complete) {
            Some(&ticket) if self.is_in_order(counter) => queue.age(ticket),
            Some(_) => 0,
            None => Waitcnt::ANY,
        }
    }

    /// Notes an operation that takes `latency` cycles, and perhaps writes a result.
    pub fn issue(&mut self, counter: Counter, traits: Traits, result: Option<Span>, latency: u16) {
        let queue = &mut self.queues[counter as usize];
        queue.issued += 1;
        queue.traits.join(Traits { any: true, ..traits });
        queue.empty_at = queue.empty_at.max(self.clock + u64::from(latency));
        if let Some(Span { first, count, .. }) = result {
            queue.add_load(Load { first, count, ticket: queue.issued, due: queue.empty_at });
        }
    }

    /// Notes an operation that a wait for zero covers, but that no other count can rely on.
    pub fn issue_uncounted(&mut self, counter: Counter) {
        self.queues[counter as usize].traits.any = true;
    }

    /// Tightens a wait to cover every load that is expected back within `patience` cycles of its
    /// end, which saves their waits.
    pub fn widen(&self, mut wait: Waitcnt, patience: u64) -> Waitcnt {
        let horizon = self.end_of(wait) + patience;
        for (counter, queue) in Counter::ALL.into_iter().zip(&self.queues) {
            let prompt = queue.loads.iter().filter(|load| load.due <= horizon);
            let count = match prompt.map(|load| queue.age(load.ticket)).min() {
                Some(age) if self.is_in_order(counter) => age,
                Some(_) if queue.empty_at <= horizon => 0,
                _ => Waitcnt::ANY,
            };
            let field = counter.field(&mut wait);
            *field = count.min(*field);
        }
        wait
    }

    fn end_of(&self, mut wait: Waitcnt) -> u64 {
        let due = |counter: Counter| self.queues[counter as usize].due(*counter.field(&mut wait));
        Counter::ALL.map(due).into_iter().fold(self.clock, u64::max)
    }

    /// Performs a wait, and returns it as it can be encoded, without counters that are empty.
    pub fn wait(&mut self, mut wait: Waitcnt, target: Target) -> Waitcnt {
        self.clock = self.end_of(wait);
        let mut limits = Waitcnt::limits(target);
        for (counter, queue) in Counter::ALL.into_iter().zip(&mut self.queues) {
            let count = counter.field(&mut wait);
            if *count == Waitcnt::ANY || !queue.traits.any {
                *count = Waitcnt::ANY;
                continue;
            }
            *count = (*counter.field(&mut limits) - 1).min(*count);
            queue.complete = queue.complete.max(queue.issued - u64::from(*count));
            queue.loads.retain(|load| load.ticket > queue.complete);
            if *count == 0 {
                queue.traits = Traits::default();
            }
        }
        Waitcnt { exp: Waitcnt::ANY, ..wait }
    }
}
