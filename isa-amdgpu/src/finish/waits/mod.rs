//! Inserts waits, so that no instruction touches a register that a load has yet to write.
//!
//! A wait stands just before the first instruction that needs it, and also covers the loads that
//! are expected back soon after, which then need none of their own. The waits of the input are
//! requirements of the memory model: they hold by the next instruction that is not plain ALU work.
//! A callee waits for its caller's loads on entry, and for its own before it returns.
//! A load to LDS is kept apart from every other access to LDS, whatever their addresses; only an
//! asynchronous one may be passed by later accesses.
//! Which counters there are, and what each counts, is data of the target.

mod scoreboard;

use halfwave_gpu_ir::AddressSpace;
use halfwave_machine_code::{
    Accesses, CacheScope, Cost, Counters, Counts, Event, Format, Inst, Opcode, Operand, Reg, Span,
    Special, Target, Unit,
};

use self::scoreboard::{InFlight, Scoreboard, Traits};
use super::body::{Body, Edit};
use super::code::{Kind, Note, Order};
use super::dataflow::Solver;
use super::op::{Op, issues};

/// The share of a global load's latency that merging two waits may add to the first.
const PATIENCE_DIVISOR: u16 = 12;

/// The accesses that have completed when a callee starts work, and when it returns. Stores are
/// among them only where they share a counter with loads.
const SETTLED_AT_CALLS: Accesses = Accesses { stores: false, ..Accesses::ALL };

/// What the `s_waitcnt 0` completes that the hardware needs right after a GWS instruction.
const GWS_WAIT: Accesses = Accesses { stores: false, ..Accesses::ALL };

/// What a load to LDS writes: a number that no register has.
const LDS: Span = pseudo_register(0);

/// What an asynchronous one writes.
const ASYNC: Span = pseudo_register(1);

/// How many marks are told apart. The oldest of them stands for all before it.
const MARKS: u16 = 16;

const fn pseudo_register(number: u16) -> Span {
    Span::unnamed(Reg(Reg::SCC.0 + 1 + number), 1)
}

/// Whether `register` stands for an asynchronous load, which is meant to stay in flight.
fn is_async(register: Reg) -> bool {
    (ASYNC.first..=marked(MARKS).first).contains(&register)
}

/// What the last load before a mark writes, with `later` marks after that one.
fn marked(later: u16) -> Span {
    pseudo_register(2 + later.min(MARKS - 1))
}

/// The waits with which a callable function begins. Its caller may be anyone's code, with graphics
/// in flight.
pub(super) fn on_entry(target: Target) -> impl Iterator<Item = Inst> {
    let counters = target.processor.counters;
    counters.encode(counters.drain(SETTLED_AT_CALLS.events().chain([
        Event::Export,
        Event::Sample,
        Event::RayTrace,
    ])))
}

/// The counter that may be above zero across a call or a return.
fn unsettled_at_calls(counters: &Counters) -> Option<usize> {
    counters.has_store_counter().then(|| counters.index_of(Event::Store))
}

/// What comes before an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Prefix {
    wait: Counts,
    /// A rewrite of `vcc`, which brings `vccz` up to date.
    refresh_vccz: bool,
}

impl Prefix {
    const NONE: Self = Self { wait: Counts::NONE, refresh_vccz: false };

    #[inline]
    fn emit(self, target: Target, out: &mut Edit) {
        if self.wait != Counts::NONE {
            let waits = target.processor.counters.encode(self.wait);
            waits.for_each(|inst| out.push(Op::plain(inst, target)));
        }
        if self.refresh_vccz {
            let vcc = [Operand::Special(Special::VccLo)];
            out.push(Op::plain(Inst::new(Opcode::SMovB64).with_dsts(vcc).with_srcs(vcc), target));
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct WaitInserter {
    solver: Solver<InFlight>,
    scoreboard: Scoreboard,
    prefixes: Vec<Prefix>,
}

impl WaitInserter {
    pub fn run(&mut self, body: &mut Body, kind: Kind, target: Target) {
        self.prefixes.clear();
        self.prefixes.resize(body.ops.len(), Prefix::NONE);
        let counters = target.processor.counters;
        self.scoreboard.set_counters(counters.all);
        let mut entry = InFlight::default();
        if let Some(counter) = unsettled_at_calls(counters).filter(|_| kind == Kind::Callable) {
            entry.assume_pending(counter);
        }
        self.solver.solve(body, entry, |block, state| {
            self.scoreboard.enter(state);
            let mut walk = Walk {
                scoreboard: &mut self.scoreboard,
                target,
                counters,
                required: Counts::NONE,
                vccz_is_current: false,
                matrix_free: 0,
            };
            let range = body.range(block);
            for (index, issue) in issues(body.block(block), range.start) {
                self.prefixes[index] = walk.prefix(issue, index + issue.len() == range.end);
                walk.issue(&issue[0]);
            }
            self.scoreboard.leave(state);
        });
        body.edit_each(|index, op, out| {
            self.prefixes[index].emit(target, out);
            if !is_wait(op) {
                out.keep(index);
            }
            if op.info().gws {
                out.push(Op::plain(Inst::new(Opcode::SWaitcnt).with_imm(0), target));
            }
        });
    }
}

pub(super) fn is_wait(op: &Op) -> bool {
    op.info().awaits_counters
}

/// Whether a DS instruction only moves data between lanes.
fn only_permutes(op: &Op) -> bool {
    op.info().memory.is_none() && !op.info().side_effects
}

/// One pass over a block.
struct Walk<'a> {
    scoreboard: &'a mut Scoreboard,
    target: Target,
    counters: &'static Counters,
    /// The waits of the input that have been put off.
    required: Counts,
    vccz_is_current: bool,
    /// When the matrix pipe is expected to be free.
    matrix_free: u64,
}

impl Walk<'_> {
    /// Decides what comes before an instruction or a pair, and performs it.
    fn prefix(&mut self, issue: &[Op], ends_block: bool) -> Prefix {
        let (op, target) = (&issue[0], self.target);
        let mut prefix = Prefix::NONE;
        for op in issue {
            self.add_register_waits(op, &mut prefix.wait);
        }
        let plain_alu = op.unit == Unit::Valu
            || op.unit == Unit::Salu && op.info().cost != Cost::Branch && !op.info().side_effects;
        if !plain_alu {
            self.add_effect_waits(op, &mut prefix);
        }
        if prefix.wait != Counts::NONE || ends_block || !(plain_alu || is_wait(op)) {
            prefix.wait = prefix.wait.min(std::mem::replace(&mut self.required, Counts::NONE));
        }
        if prefix.wait != Counts::NONE {
            prefix.wait = self.scoreboard.prune(prefix.wait);
        }
        if prefix.wait != Counts::NONE {
            let patience = target.processor.timing(Cost::Vmem).latency / PATIENCE_DIVISOR;
            let busy = self.matrix_free.saturating_sub(self.scoreboard.clock);
            let widened = self.scoreboard.widen(prefix.wait, u64::from(patience) + busy);
            prefix.wait = self.scoreboard.wait(widened);
        }
        prefix
    }

    #[inline]
    fn add_register_waits(&self, op: &Op, wait: &mut Counts) {
        for counter in self.scoreboard.loading() {
            // Where vector loads write in order, one may overwrite the result of another.
            let queues_behind = op.unit == Unit::Vmem
                && counter == self.counters.index_of(Event::Load)
                && self.counters.all[counter].writes_in_order
                && op.inst.opcode.format(self.target) != Format::Flat
                && !self.scoreboard.traits(counter).may_hit_lds
                && self.scoreboard.is_in_order(counter);
            let spans = if queues_behind { op.named_reads() } else { op.touches() };
            wait[counter] = wait[counter].min(self.scoreboard.count_for(counter, spans));
        }
    }

    /// Adds what an instruction needs for reasons other than its registers.
    fn add_effect_waits(&mut self, op: &Op, prefix: &mut Prefix) {
        let (hazards, counters) = (&self.target.processor.hazards, self.counters);
        let scalar_counter = counters.index_of(Event::ScalarLoad);
        let scalar_loads = self.scoreboard.traits(scalar_counter);
        let drain = |accesses: Accesses| counters.drain(accesses.events());
        self.add_lds_waits(op, &mut prefix.wait);
        match op.inst.opcode {
            _ if matches!(op.note, Note::Mark | Note::ScheduleBarrier) => {}
            _ if let Note::WaitForMarks(latest) = op.note => {
                let loads = counters.index_of(Event::Load);
                let count = self.scoreboard.count_for(loads, &[marked(latest)]);
                prefix.wait[loads] = prefix.wait[loads].min(count);
            }
            _ if is_wait(op) => {
                self.required = self.required.min(match op.note {
                    Note::Wait(accesses) => drain(accesses),
                    _ => counters.decode(&op.inst).drained(),
                });
            }
            // No later access is left for a requirement to hold back.
            Opcode::SEndpgm if !op.is_return() => self.required = Counts::NONE,
            Opcode::SBarrier if hazards.drain_before_barrier => prefix.wait = drain(Accesses::ALL),
            Opcode::SCbranchVccz | Opcode::SCbranchVccnz => {
                if hazards.vccz_scalar_load && scalar_loads.unordered {
                    prefix.wait[scalar_counter] = 0;
                }
                prefix.refresh_vccz = hazards.vccz_partial_write && !self.vccz_is_current;
            }
            _ if op.is_return() => prefix.wait = drain(SETTLED_AT_CALLS),
            _ if hazards.drain_before_system_store
                && op.inst.mods.cache.scope == CacheScope::System
                && op.info().memory.is_some_and(|memory| !memory.access.reads()) =>
            {
                let all = counters.drain([Event::Load, Event::Store, Event::ScalarLoad]);
                prefix.wait = prefix.wait.min(all);
            }
            _ if op.unit == Unit::Vmem && op.stores() && scalar_loads.mutable_scalar_load => {
                prefix.wait[scalar_counter] = 0;
            }
            _ => {}
        }
    }

    /// Loads to LDS take another path than DS instructions, so either may overtake the other
    /// (llvm-project, pull requests 207473 and 220288).
    fn add_lds_waits(&mut self, op: &Op, wait: &mut Counts) {
        let (loads, lds) =
            (self.counters.index_of(Event::Load), self.counters.index_of(Event::Lds));
        let arrived = self.scoreboard.count_for(loads, &[LDS]);
        if op.info().loads_to_lds() && self.scoreboard.traits(lds).may_hit_lds {
            wait[lds] = 0;
        } else if op.unit == Unit::Lds && !only_permutes(op) || self.is_flat_to_any_space(op) {
            wait[loads] = wait[loads].min(arrived);
        } else if matches!(op.note, Note::Wait(Accesses { lds: true, .. })) {
            self.required[loads] = self.required[loads].min(arrived);
        }
    }

    /// With `global_*` at hand, a flat instruction is only used for flat addresses.
    fn is_flat_to_any_space(&self, op: &Op) -> bool {
        op.inst.opcode.format(self.target) == Format::Flat
            && (self.target.processor.global_instructions
                || matches!(op.note, Note::Access(AddressSpace::Flat, _)))
    }

    /// Enters an operation in the counter of its event.
    fn count(&mut self, op: &Op, event: Event, traits: Traits) {
        let index = self.counters.index_of(event);
        let counter = &self.counters.all[index];
        if counter.events == [Event::Store] {
            // No register waits on this counter, so it is only ever drained.
            return self.scoreboard.issue_uncounted(index);
        }
        let traits = Traits { unordered: counter.out_of_order.contains(&event), ..traits };
        let latency = self.target.processor.timing(op.info().cost).latency;
        let result = match op.note {
            Note::Async => Some(ASYNC),
            _ if op.info().loads_to_lds() => Some(LDS),
            _ => op.writes().first().copied(),
        };
        self.scoreboard.issue(
            index,
            traits,
            result,
            latency,
            op.inst.opcode.transfer_slots(self.target),
        );
    }

    fn issue(&mut self, op: &Op) {
        let processor = self.target.processor;
        let timing = processor.timing(op.info().cost);
        match (op.unit, op.inst.opcode) {
            _ if op.note == Note::Mark => {
                let loads = self.counters.index_of(Event::Load);
                for later in (0..MARKS).rev() {
                    let source = later.checked_sub(1).map_or(ASYNC, marked);
                    self.scoreboard.copy(loads, source.first, marked(later).first);
                }
            }
            _ if op.info().gws => _ = self.scoreboard.wait(self.counters.drain(GWS_WAIT.events())),
            (Unit::Lds, _) => self.count(
                op,
                Event::Lds,
                Traits { may_hit_lds: !only_permutes(op), ..Traits::default() },
            ),
            (Unit::Smem, _) => {
                let mutable_scalar_load =
                    op.loads() && !matches!(op.note, Note::Access(_, Order::Invariant));
                self.count(
                    op,
                    Event::ScalarLoad,
                    Traits { mutable_scalar_load, ..Traits::default() },
                );
            }
            (
                _,
                Opcode::SSendmsg
                | Opcode::SSendmsghalt
                | Opcode::SSendmsgRtnB32
                | Opcode::SSendmsgRtnB64,
            ) => {
                self.count(op, Event::Message, Traits::default());
            }
            (_, Opcode::BufferWbl2 | Opcode::GlobalWb | Opcode::GlobalWbinv) => {
                self.scoreboard.issue_uncounted(self.counters.index_of(Event::Store));
            }
            (Unit::Vmem, _) if op.info().memory.is_some() => {
                let may_hit_lds = self.is_flat_to_any_space(op);
                let flat = may_hit_lds && processor.hazards.flat_out_of_order;
                let traits = Traits { flat, may_hit_lds, ..Traits::default() };
                if may_hit_lds {
                    self.count(op, Event::Lds, traits);
                }
                let returns = op.loads() || op.info().loads_to_lds();
                self.count(op, if returns { Event::Load } else { Event::Store }, traits);
            }
            (_, Opcode::SSwappcB64) => {
                self.scoreboard.wait(self.counters.drain(SETTLED_AT_CALLS.events()));
                if let Some(counter) = unsettled_at_calls(self.counters) {
                    self.scoreboard.issue_uncounted(counter);
                }
            }
            _ => {}
        }
        if let Some(passes) = op.inst.passes(self.target) {
            self.scoreboard.clock = self.scoreboard.clock.max(self.matrix_free);
            self.matrix_free = self.scoreboard.clock + u64::from(passes);
        }
        self.scoreboard.clock += u64::from(timing.issue);
        if processor.hazards.vccz_partial_write {
            self.track_vccz(op);
        }
    }

    fn track_vccz(&mut self, op: &Op) {
        let loads_corrupt = self.target.processor.hazards.vccz_scalar_load;
        let vcc = op
            .writes()
            .iter()
            .find(|span| span.contains(Reg::VCC) || span.contains(Reg(Reg::VCC.0 + 1)));
        if op.is_call() || op.unit == Unit::Smem && (loads_corrupt || vcc.is_some()) {
            self.vccz_is_current = false;
        } else if let Some(vcc) = vcc {
            let scalar_loads = self.scoreboard.traits(self.counters.index_of(Event::ScalarLoad));
            let corrupted = loads_corrupt && scalar_loads.unordered;
            self.vccz_is_current = vcc.count == 2 && !corrupted;
        }
    }
}
