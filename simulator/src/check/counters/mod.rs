//! Memory operations in flight, followed through each function by forward data flow.
//!
//! The state lists what may be pending, each with its age: how many operations, at the least, have
//! entered the same counter since. A wait for at most `n` retires what is `n` or older, where the
//! counter returns in order. Paths join by keeping everything, at its smaller age.

mod flow;

use halfwave_machine_code::{Counts, Event, Message, Opcode, Part, Reg, Space, Span, Target, Unit};

use self::flow::{run, solve};
use super::finding::{Report, Rule, Violation};
use super::graph::{Exit, Function, Graph, Node};

/// No counter is wider than six bits, so greater ages are all alike.
const OLDEST: u8 = 63;

/// One of the target's counters.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Counter(u8);

impl Counter {
    fn of(event: Event, target: Target) -> Self {
        Self(target.processor.counters.index_of(event) as u8)
    }

    fn row(self, target: Target) -> &'static halfwave_machine_code::Counter {
        &target.processor.counters.all[usize::from(self.0)]
    }

    /// Whether it counts stores alone, which may stay in flight across calls and returns.
    fn is_for_stores(self, target: Target) -> bool {
        self.row(target).events == [Event::Store]
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    /// Anything that the caller left in flight, to any register.
    Inherited,
    /// Scalar loads, which return in any order.
    Scalar,
    /// Messages, which do too.
    Message,
    Lds,
    /// A flat access that may hit LDS, and so counts in both counters.
    Flat,
    Vmem,
    ToLds,
    Scratch,
    WriteBack,
}

/// One register that an operation is yet to write, or the operation itself if it writes none.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Pending {
    counter: Counter,
    kind: Kind,
    reg: Option<Reg>,
    /// Whether it writes the low half of that register, and the high one.
    halves: [bool; 2],
    age: u8,
    origin: usize,
}

impl Pending {
    fn key(&self) -> (Counter, Kind, Option<Reg>, [bool; 2]) {
        (self.counter, self.kind, self.reg, self.halves)
    }

    fn violation(&self, rule: Rule, problem: &str, target: Target) -> Violation {
        let counter = self.counter.row(target).name;
        match self.kind {
            Kind::Inherited => Violation::new(
                rule,
                format!("{problem} before {counter} is drained of the caller's loads"),
            ),
            _ => Violation::new(rule, format!("{problem} before a wait on {counter}"))
                .after(self.origin),
        }
    }
}

#[derive(Clone, Default)]
struct State {
    /// Sorted, with one entry for each key.
    pending: Vec<Pending>,
    /// What may have left `vccz` out of step with `vcc`.
    stale_vccz: Option<usize>,
    /// Whether, on some path, LDS may hold anything yet.
    lds_filled: bool,
}

/// The kind of operation that an instruction starts, and what counters see of it.
fn operation(node: &Node, target: Target) -> Option<(Kind, &'static [Event])> {
    use Event::*;
    let (opcode, stores) = (node.inst.opcode, node.writes.is_empty());
    let vector: &[Event] = if stores { &[Store] } else { &[Load] };
    Some(match (node.info().unit, node.info().memory.map(|memory| memory.space)) {
        _ if matches!(
            opcode,
            Opcode::SSendmsg
                | Opcode::SSendmsghalt
                | Opcode::SSendmsgRtnB32
                | Opcode::SSendmsgRtnB64
        ) =>
        {
            (Kind::Message, &[Message])
        }
        _ if node.info().loads_to_lds() => (Kind::ToLds, &[Load]),
        _ if matches!(opcode, Opcode::BufferWbl2 | Opcode::GlobalWb | Opcode::GlobalWbinv) => {
            (Kind::WriteBack, &[Store])
        }
        (Unit::Smem, _) => (Kind::Scalar, &[ScalarLoad]),
        (Unit::Lds, _) => (Kind::Lds, &[Lds]),
        // Where flat instructions stand in for global ones, nothing in the code tells them apart.
        (_, Some(Space::Flat)) if target.processor.global_instructions => {
            (Kind::Flat, if stores { &[Store, Lds] } else { &[Load, Lds] })
        }
        (_, Some(Space::Scratch)) => (Kind::Scratch, vector),
        (_, Some(_)) => (Kind::Vmem, vector),
        _ => return None,
    })
}

fn halves(span: &Span) -> [bool; 2] {
    [span.part != Part::High, span.part != Part::Low]
}

impl State {
    fn at_entry(function: &Function, target: Target) -> Self {
        let inherited = |event| Pending {
            counter: Counter::of(event, target),
            kind: Kind::Inherited,
            reg: None,
            halves: [true; 2],
            age: 0,
            origin: function.nodes.start,
        };
        // The caller may be a graphics shader.
        let events = Event::ALL.into_iter().filter(|&event| event != Event::Store);
        let mut pending: Vec<_> = events.filter(|_| function.callable).map(inherited).collect();
        pending.sort();
        pending.dedup();
        Self { pending, stale_vccz: None, lds_filled: function.callable }
    }

    /// Takes in another path's state, and says whether that changed anything.
    fn join(&mut self, other: &Self) -> bool {
        let newly_stale = self.stale_vccz.is_none() && other.stale_vccz.is_some();
        self.stale_vccz = self.stale_vccz.or(other.stale_vccz);
        let newly_filled = other.lds_filled && !std::mem::replace(&mut self.lds_filled, true);
        other
            .pending
            .iter()
            .fold(newly_stale || newly_filled, |changed, &pending| self.insert(pending) | changed)
    }

    /// Adds an entry unless a younger one has its key, and says whether it did.
    fn insert(&mut self, pending: Pending) -> bool {
        match self.pending.binary_search_by_key(&pending.key(), Pending::key) {
            Ok(known) if self.pending[known].age <= pending.age => return false,
            Ok(known) => self.pending[known] = pending,
            Err(place) => self.pending.insert(place, pending),
        }
        true
    }

    fn wait(&mut self, counter: Counter, count: u8, target: Target) {
        let unordered = |pending: &Pending| match pending.kind {
            Kind::Inherited | Kind::Scalar | Kind::Message => pending.counter == counter,
            Kind::Flat => target.processor.hazards.flat_out_of_order,
            _ => false,
        };
        if count == 0 || !self.pending.iter().any(unordered) {
            self.pending.retain(|pending| pending.counter != counter || pending.age < count);
        }
    }

    /// Counts one more operation after those that are pending.
    fn age(&mut self, counter: Counter) {
        let older = self.pending.iter_mut().filter(|pending| pending.counter == counter);
        older.for_each(|pending| pending.age = OLDEST.min(pending.age + 1));
    }

    fn execute(&mut self, index: usize, node: &Node, target: Target) {
        self.lds_filled |= self.may_fill_lds(node, target);
        match node.inst.opcode {
            opcode if opcode.info().awaits_counters => {
                let counts = target.processor.counters.decode(&node.inst);
                for counter in 0..target.processor.counters.all.len() {
                    self.wait(Counter(counter as u8), counts[counter], target);
                }
            }
            // These count in order with loads, and nothing needs to wait for them (llvm-project,
            // pull request 220694).
            Opcode::BufferInv | Opcode::GlobalInv => self.age(Counter::of(Event::Load, target)),
            // The callee drains the other counters.
            _ if matches!(node.exit, Exit::Call(_)) => {
                self.pending.retain(|pending| pending.counter.is_for_stores(target))
            }
            _ => {}
        }
        if let Some((kind, events)) = operation(node, target) {
            for counter in events.iter().map(|&event| Counter::of(event, target)) {
                self.age(counter);
                let registers = node
                    .writes
                    .iter()
                    .flat_map(|span| span.indices())
                    .map(|reg| Some(Reg(reg as u16)));
                let halves = node.writes.first().map_or([true; 2], halves);
                for reg in registers.chain(node.writes.is_empty().then_some(None)) {
                    self.insert(Pending { counter, kind, reg, halves, age: 0, origin: index });
                }
            }
        }
        self.track_vccz(index, node, target);
    }

    fn load_to_lds(&self) -> Option<&Pending> {
        self.pending.iter().find(|pending| pending.kind == Kind::ToLds)
    }

    /// Whether LDS may hold something after this instruction, from this wave or another.
    fn may_fill_lds(&self, node: &Node, target: Target) -> bool {
        let space = node.info().memory.map(|memory| memory.space);
        match node.inst.opcode {
            Opcode::SWaitcnt => self.load_to_lds().is_some_and(|load| {
                target.processor.counters.decode(&node.inst)[load.counter.0.into()] != Counts::ANY
            }),
            Opcode::SBarrier | Opcode::SBarrierWait | Opcode::SSwappcB64 => true,
            _ => node.writes_memory() && matches!(space, Some(Space::Lds | Space::Flat)),
        }
    }

    /// A read of LDS that can only be meant for a load which is still in flight.
    fn early_lds_read(&self, node: &Node, target: Target) -> Option<Violation> {
        let reads =
            node.is(Unit::Lds) && node.info().memory.is_some_and(|memory| memory.access.reads());
        let load = self.load_to_lds().filter(|_| reads && !self.lds_filled)?;
        Some(load.violation(Rule::Wait, "LDS is read", target))
    }

    fn track_vccz(&mut self, index: usize, node: &Node, target: Target) {
        let hazards = target.processor.hazards;
        let vcc = node
            .writes
            .iter()
            .find(|span| span.contains(Reg::VCC) || span.contains(Reg::VCC.plus(1)));
        if let Some(written) = vcc {
            self.stale_vccz = (hazards.vccz_partial_write && written.count == 1).then_some(index);
        }
        if hazards.vccz_scalar_load && (vcc.is_some() || node.is(Unit::Smem)) {
            let load = self.pending.iter().find(|pending| pending.kind == Kind::Scalar);
            self.stale_vccz = load.map(|load| load.origin).or(self.stale_vccz);
        }
    }

    /// A pending write of a register that the instruction uses.
    fn conflict(&self, node: &Node, target: Target) -> Option<Violation> {
        let kind = operation(node, target).map(|(kind, _)| kind);
        let in_order = |kind| matches!(kind, Kind::Vmem | Kind::Scratch);
        let overwrites_in_order = kind.is_some_and(in_order)
            && Counter::of(Event::Load, target).row(target).writes_in_order;
        let conflicts = self.pending.iter().flat_map(|pending| {
            let in_turn = overwrites_in_order && in_order(pending.kind);
            let reads = node.reads.iter().map(|span| (span, "read"));
            let writes =
                node.writes.iter().filter(move |_| !in_turn).map(|span| (span, "overwritten"));
            reads.chain(writes).filter_map(move |(span, used)| {
                let reg = match pending.reg {
                    Some(reg) => span.contains(reg).then_some(reg),
                    None => (pending.kind == Kind::Inherited && span.slot.is_some())
                        .then_some(span.first),
                }?;
                // Later LLVMs let a memory access use the other half (llvm-project, pull request 194477).
                let is_apart = halves(span) == pending.halves.map(|half| !half)
                    && kind.is_some_and(|kind| used == "read" || kind == pending.kind);
                Some((is_apart, pending, reg, used))
            })
        });
        let (is_apart, pending, reg, used) = conflicts.min_by_key(|&(is_apart, ..)| is_apart)?;
        Some(
            pending
                .violation(Rule::Wait, &format!("{reg} is {used}"), target)
                .beyond_llvm(is_apart),
        )
    }

    /// An operation that must be over by now, whatever its registers.
    fn undrained(&self, node: &Node, target: Target) -> Option<Violation> {
        let first =
            |wanted: fn(&Pending) -> bool| self.pending.iter().find(|pending| wanted(pending));
        // No other workgroup can see scratch or LDS.
        let is_private = matches!(operation(node, target), Some((Kind::Scratch | Kind::ToLds, _)));
        let publishes = node.is(Unit::Vmem) && node.writes_memory() && !is_private;
        Some(match node.inst.opcode {
            _ if node.exit == Exit::Return => {
                // Later LLVMs return with stores in flight.
                let is_store =
                    |p: &Pending| p.reg.is_none() && matches!(p.kind, Kind::Vmem | Kind::Scratch);
                let undrained = self.pending.iter().filter(|p| !p.counter.is_for_stores(target));
                let pending = undrained.min_by_key(|pending| is_store(pending))?;
                pending
                    .violation(Rule::Drain, "the function returns", target)
                    .beyond_llvm(is_store(pending))
            }
            Opcode::SBarrier if target.processor.hazards.drain_before_barrier => {
                first(|_| true)?.violation(Rule::Drain, "the barrier comes", target)
            }
            _ if releases_vgprs(node, target) => {
                first(|p| p.kind == Kind::Scratch && p.reg.is_none())?.violation(
                    Rule::Dealloc,
                    "the VGPRs are released",
                    target,
                )
            }
            _ if publishes => first(|p| p.kind == Kind::WriteBack)?
                .violation(Rule::Drain, "memory is written", target)
                .beyond_llvm(true),
            _ => return None,
        })
    }

    fn stale_branch(&self, node: &Node) -> Option<Violation> {
        let cause = self
            .stale_vccz
            .filter(|_| matches!(node.inst.opcode, Opcode::SCbranchVccz | Opcode::SCbranchVccnz))?;
        Some(
            Violation::new(Rule::Vccz, "vccz may be stale until all of vcc is written again")
                .after(cause),
        )
    }
}

/// Whether this is the message that gives a wave's VGPRs back before it ends.
pub fn releases_vgprs(node: &Node, target: Target) -> bool {
    node.inst.opcode == Opcode::SSendmsg
        && Message::from_number(node.inst.mods.imm as u8, target) == Some(Message::DeallocVgprs)
}

pub fn check(graph: &Graph, report: &mut Report) {
    for function in &graph.functions {
        let mut joins = solve(graph, function);
        let mut inspect = |index: usize, state: &State| {
            let node = &graph.nodes[index];
            let violations = [
                state.conflict(node, graph.target),
                state.undrained(node, graph.target),
                state.early_lds_read(node, graph.target),
                state.stale_branch(node),
            ];
            for violation in violations.into_iter().flatten() {
                report.add(graph, index, violation);
            }
        };
        for start in function.nodes.clone().filter(|&index| graph.nodes[index].is_join) {
            if let Some(state) = joins.remove(&start) {
                run(graph, start, state, &mut inspect, |_, _| {});
            }
        }
    }
}
