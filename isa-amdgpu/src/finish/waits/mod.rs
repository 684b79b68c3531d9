//! Inserts `s_waitcnt`, so that no instruction touches a register that a load has yet to write.
//!
//! A wait stands just before the first instruction that needs it, and also covers the loads that
//! are expected back soon after, which then need none of their own. The waits of the input are
//! requirements of the memory model: they hold by the next instruction that is not plain ALU work.
//! A callee waits for its caller's loads on entry, and for its own before it returns.

mod scoreboard;

use halfwave_gpu_ir::AddressSpace;
use halfwave_machine_code::{
    Accesses, Cost, Format, Inst, Opcode, Operand, Reg, Special, Target, Unit, Waitcnt,
};

use self::scoreboard::{Counter, InFlight, Scoreboard, Traits};
use super::body::{Body, Edit};
use super::code::{Kind, Note, Order};
use super::dataflow::Solver;
use super::op::{Op, issues};

/// The share of a global load's latency that merging two waits may add to the first.
const PATIENCE_DIVISOR: u16 = 12;

/// What comes before an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Prefix {
    wait: Waitcnt,
    /// `s_waitcnt_vscnt` for zero.
    drain_stores: bool,
    /// A rewrite of `vcc`, which brings `vccz` up to date.
    refresh_vccz: bool,
}

impl Prefix {
    const NONE: Self = Self { wait: Waitcnt::NONE, drain_stores: false, refresh_vccz: false };

    #[inline]
    fn emit(self, target: Target, out: &mut Edit) {
        if self.wait != Waitcnt::NONE {
            out.push(Op::plain(self.wait.inst(target), target));
        }
        if self.drain_stores {
            let null = Operand::Special(Special::Null);
            out.push(Op::plain(Inst::new(Opcode::SWaitcntVscnt).with_srcs([null]), target));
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
        self.solver.solve(body, InFlight::on_entry(kind == Kind::Callable), |block, state| {
            self.scoreboard.enter(state);
            let mut walk = Walk {
                scoreboard: &mut self.scoreboard,
                target,
                required: Prefix::NONE,
                stores: state.stores,
                vccz_is_current: false,
            };
            let range = body.range(block);
            for (index, issue) in issues(body.block(block), range.start) {
                self.prefixes[index] = walk.prefix(issue, index + issue.len() == range.end);
                walk.issue(&issue[0]);
            }
            state.stores = walk.stores;
            self.scoreboard.leave(state);
        });
        body.edit_each(|index, op, out| {
            self.prefixes[index].emit(target, out);
            if !is_wait(op) {
                out.keep(index);
            }
        });
    }
}

pub(super) fn is_wait(op: &Op) -> bool {
    matches!(op.inst.opcode, Opcode::SWaitcnt | Opcode::SWaitcntVscnt)
}

/// One pass over a block.
struct Walk<'a> {
    scoreboard: &'a mut Scoreboard,
    target: Target,
    /// The waits of the input that have been put off.
    required: Prefix,
    /// Whether `vscnt` may be above zero.
    stores: bool,
    vccz_is_current: bool,
}

impl Walk<'_> {
    /// Decides what comes before an instruction or a pair, and performs it.
    fn prefix(&mut self, issue: &[Op], ends_block: bool) -> Prefix {
        let (op, target) = (&issue[0], self.target);
        let mut prefix = Prefix::NONE;
        for op in issue {
            prefix.wait = prefix.wait.min(self.for_registers(op));
        }
        let plain_alu = op.unit == Unit::Valu
            || op.unit == Unit::Salu && op.info().cost == Cost::Salu && !op.info().side_effects;
        if !plain_alu {
            self.for_effects(op, &mut prefix);
        }
        if prefix.wait != Waitcnt::NONE || ends_block || !(plain_alu || is_wait(op)) {
            prefix.wait = prefix.wait.min(self.required.wait);
            prefix.drain_stores = self.required.drain_stores && self.stores;
            self.stores &= !prefix.drain_stores;
            self.required = Prefix::NONE;
        }
        for counter in
            Counter::ALL.into_iter().filter(|&counter| !self.scoreboard.traits(counter).any)
        {
            *counter.field(&mut prefix.wait) = Waitcnt::ANY;
        }
        if prefix.wait != Waitcnt::NONE {
            let patience = target.processor.timing(Cost::Vmem).latency / PATIENCE_DIVISOR;
            let widened = self.scoreboard.widen(prefix.wait, patience.into());
            prefix.wait = self.scoreboard.wait(widened, target);
        }
        prefix
    }

    #[inline]
    fn for_registers(&self, op: &Op) -> Waitcnt {
        let mut wait = Waitcnt::NONE;
        for counter in
            Counter::ALL.into_iter().filter(|&counter| self.scoreboard.awaits_loads(counter))
        {
            // Vector loads return in order, so one may overwrite the result of another.
            let queues_behind = counter == Counter::Vm
                && op.unit == Unit::Vmem
                && op.inst.opcode.format(self.target) != Format::Flat
                && !self.scoreboard.traits(counter).may_hit_lds
                && self.scoreboard.is_in_order(counter);
            let spans = if queues_behind { op.named_reads() } else { op.touches() };
            *counter.field(&mut wait) = self.scoreboard.count_for(counter, spans);
        }
        wait
    }

    /// Adds what an instruction needs for reasons other than its registers.
    fn for_effects(&mut self, op: &Op, prefix: &mut Prefix) {
        let hazards = &self.target.processor.hazards;
        let scalar_loads = self.scoreboard.traits(Counter::Lgkm);
        match op.inst.opcode {
            Opcode::SWaitcnt => {
                let accesses = match op.note {
                    Note::Wait(accesses) => accesses,
                    _ => Accesses::of_waitcnt(op.inst.mods.imm as u16, self.target),
                };
                let store_counter = self.target.processor.store_counter;
                let count = |waits| if waits { 0 } else { Waitcnt::ANY };
                let wait = Waitcnt {
                    vm: count(accesses.loads || accesses.stores && !store_counter),
                    lgkm: count(accesses.lds),
                    ..Waitcnt::NONE
                };
                self.required.drain_stores |= accesses.stores && store_counter;
                self.required.wait = self.required.wait.min(wait);
            }
            Opcode::SWaitcntVscnt => self.required.drain_stores = true,
            // No later access is left for a requirement to hold back.
            Opcode::SEndpgm if !op.is_return() => self.required = Prefix::NONE,
            Opcode::SBarrier if hazards.drain_before_barrier => prefix.wait = Self::DRAIN,
            Opcode::SCbranchVccz | Opcode::SCbranchVccnz => {
                if hazards.vccz_scalar_load && scalar_loads.unordered {
                    prefix.wait.lgkm = 0;
                }
                prefix.refresh_vccz = hazards.vccz_partial_write && !self.vccz_is_current;
            }
            _ if op.is_return() => prefix.wait = Self::DRAIN,
            _ if op.unit == Unit::Vmem && op.stores() && scalar_loads.mutable_scalar_load => {
                prefix.wait.lgkm = 0;
            }
            _ => {}
        }
    }

    const DRAIN: Waitcnt = Waitcnt { vm: 0, lgkm: 0, ..Waitcnt::NONE };

    fn issue(&mut self, op: &Op) {
        let processor = self.target.processor;
        let timing = processor.timing(op.info().cost);
        let result = op.writes().first().copied();
        let mut count =
            |counter, traits| self.scoreboard.issue(counter, traits, result, timing.latency);
        let unordered = Traits { unordered: true, ..Traits::default() };
        match (op.unit, op.inst.opcode) {
            (Unit::Lds, _) => count(Counter::Lgkm, Traits::default()),
            (Unit::Smem, _) => {
                let mutable_scalar_load =
                    op.loads() && !matches!(op.note, Note::Access(_, Order::Invariant));
                count(Counter::Lgkm, Traits { mutable_scalar_load, ..unordered });
            }
            (_, Opcode::SSendmsg | Opcode::SSendmsgRtnB32 | Opcode::SSendmsgRtnB64) => {
                count(Counter::Lgkm, unordered);
            }
            (_, Opcode::BufferWbl2) => self.scoreboard.issue_uncounted(Counter::Vm),
            (Unit::Vmem, _) if op.info().memory.is_some() => {
                // With `global_*` at hand, a flat instruction is only used for flat addresses.
                let may_hit_lds = op.inst.opcode.format(self.target) == Format::Flat
                    && (processor.global_instructions
                        || matches!(op.note, Note::Access(AddressSpace::Flat, _)));
                let flat = may_hit_lds && processor.hazards.flat_out_of_order;
                let traits = Traits { flat, may_hit_lds, ..Traits::default() };
                if may_hit_lds {
                    count(Counter::Lgkm, traits);
                }
                if processor.store_counter && !op.loads() {
                    self.stores = true;
                } else {
                    count(Counter::Vm, traits);
                }
            }
            (_, Opcode::SSwappcB64) => {
                self.scoreboard.wait(Self::DRAIN, self.target);
                self.stores = true;
            }
            _ => {}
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
            let corrupted = loads_corrupt && self.scoreboard.traits(Counter::Lgkm).unordered;
            self.vccz_is_current = vcc.count == 2 && !corrupted;
        }
    }
}
