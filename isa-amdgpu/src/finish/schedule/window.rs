//! A sliding window of up to 64 consecutive instructions, and the dependences among them.
//!
//! A set of instructions is one word, with a bit for each place in the window. Registers, and three
//! pseudo-registers for global, LDS and private memory, remember their last writer and their
//! readers since, so admitting an instruction takes time in proportion to its operands.

use std::ops::Range;

use halfwave_gpu_ir::AddressSpace;
use halfwave_machine_code::{Inst, Opcode, Reg, Span, Target};

use crate::finish::code::{Note, Order};
use crate::finish::op::Op;
use crate::finish::pairing::{Half, Halves};

pub(super) const SIZE: usize = u64::BITS as usize;

/// Register numbers that nothing else has.
const MEMORY: Range<usize> = Reg::SCC.index() + 1..Reg::SCC.index() + 4;

/// The pseudo-registers that an instruction reads and writes.
pub(super) fn memory_effects(op: &Op) -> [Range<usize>; 2] {
    let one = |number: usize| MEMORY.start + number..MEMORY.start + number + 1;
    let memory = match op.note {
        Note::Access(_, Order::Invariant) | Note::Access(AddressSpace::Constant, Order::Plain) => {
            0..0
        }
        Note::Access(_, Order::Ordered) => return [0..0, MEMORY],
        Note::Access(AddressSpace::Global, _) => one(0),
        Note::Access(AddressSpace::Lds, _) => one(1),
        Note::Access(AddressSpace::Private, _) => one(2),
        Note::Access(AddressSpace::Flat, _) => MEMORY,
        _ if op.info().side_effects => return [0..0, MEMORY],
        _ => 0..0,
    };
    if op.stores() { [0..0, memory] } else { [memory, 0..0] }
}

/// Visits the registers of some spans, then some pseudo-registers.
#[inline]
pub(super) fn each_register(spans: &[Span], memory: Range<usize>, mut visit: impl FnMut(usize)) {
    for span in spans {
        visit(span.first.index());
        span.indices().skip(1).for_each(&mut visit);
    }
    memory.for_each(visit);
}

/// The places in a set, in no particular order.
pub(in crate::finish) fn places(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = set.trailing_zeros() as usize;
        set &= set.checked_sub(1)?;
        Some(place)
    })
}

/// Instructions before some serial number: bit 63 is that one, bit 62 the one before, and so on.
#[derive(Clone, Copy, Debug, Default)]
struct History {
    serial: u64,
    members: u64,
}

impl History {
    const LATEST: u64 = 1 << 63;

    fn seen_from(self, serial: u64) -> u64 {
        self.members.unbounded_shr((serial - self.serial).min(SIZE as u64) as u32)
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Accesses {
    /// The serial number of the last writer.
    writer: u64,
    readers: History,
}

#[derive(Clone, Copy, Debug, Default)]
struct Node {
    predecessors: u64,
    successors: u64,
    /// Everything that it depends on, directly or not.
    ancestors: History,
}

#[derive(Debug)]
pub(super) struct Window {
    pub ops: [Op; SIZE],
    pub halves: Halves,
    /// Whether accesses and matrix instructions keep their order.
    pub is_paced: bool,
    /// For each instruction, those with which it could form a VOPD pair.
    pub partners: [u64; SIZE],
    nodes: [Node; SIZE],
    /// Those admitted and not yet issued.
    waiting: u64,
    /// Those of them whose predecessors have all issued.
    pub ready: u64,
    /// Those that wait for at most one.
    nearly_ready: u64,
    pairable: u64,
    /// The serial number of the next instruction. It never goes back, so `accesses` is never cleared.
    serial: u64,
    accesses: [Accesses; Reg::COUNT],
    /// The registers that DPP writes anywhere in the function, if a pair must not read those.
    dpp_results: [bool; Reg::COUNT],
}

impl Default for Window {
    fn default() -> Self {
        Self {
            ops: [Op::bare(Inst::new(Opcode::SNop), Note::None); _],
            halves: Halves::default(),
            is_paced: false,
            partners: [0; _],
            nodes: [Node::default(); _],
            waiting: 0,
            ready: 0,
            nearly_ready: 0,
            pairable: 0,
            serial: 0,
            accesses: [Accesses::default(); _],
            dpp_results: [false; _],
        }
    }
}

impl Window {
    /// Starts on the function of `ops`. The places taken next do not depend on what came before.
    pub fn restart(&mut self, ops: &[Op], target: Target) {
        self.serial = self.serial.next_multiple_of(SIZE as u64) + SIZE as u64;
        self.dpp_results.fill(false);
        if target.processor.hazards.dual_after_dpp > 0 {
            let results = ops.iter().filter(|op| op.inst.form.is_dpp()).flat_map(Op::writes);
            for result in results.filter(|span| span.first.is_vector()) {
                self.dpp_results[result.first.index()] = true;
            }
        }
    }

    /// The place of the next instruction, which is that of the oldest if the window is full.
    pub fn next_place(&self) -> usize {
        self.serial as usize % SIZE
    }

    pub fn has_room(&self) -> bool {
        self.waiting >> self.next_place() & 1 == 0
    }

    /// The partners that could issue together with a ready instruction.
    #[inline]
    pub fn available_partners(&self, place: usize) -> u64 {
        self.partners[place] & (self.ready | self.nearly_ready & self.nodes[place].successors)
    }

    /// Adds the next instruction, and returns its place.
    pub fn admit(&mut self, op: &Op, target: Target) -> usize {
        let (serial, place, waiting) = (self.serial, self.next_place(), self.waiting);
        let writer =
            |accesses: &Accesses| History { serial: accesses.writer, members: History::LATEST };
        // Those whose results it reads or overwrites, and those whose sources it overwrites.
        let (mut writers, mut readers) = (0, 0);
        let keeps_place = self.is_paced && (op.is_memory() || op.info().matrix.is_some());
        let [memory_read, memory_written] =
            if keeps_place { [0..0, MEMORY] } else { memory_effects(op) };
        each_register(op.reads(), memory_read, |register| {
            let accesses = &mut self.accesses[register];
            writers |= writer(accesses).seen_from(serial);
            accesses.readers =
                History { serial, members: accesses.readers.seen_from(serial) | History::LATEST };
        });
        each_register(op.writes(), memory_written, |register| {
            let accesses = &mut self.accesses[register];
            writers |= writer(accesses).seen_from(serial);
            readers |= accesses.readers.seen_from(serial);
            *accesses = Accesses { writer: serial, readers: History::default() };
        });
        let to_places = |history: u64| history.rotate_left(place as u32 + 1) & waiting;
        let predecessors = to_places(writers | readers);
        let mut remote = 0;
        for predecessor in places(predecessors) {
            self.nodes[predecessor].successors |= 1 << place;
            remote |= self.nodes[predecessor].ancestors.seen_from(serial);
        }
        let ancestors = History { serial, members: remote | writers | readers };
        self.nodes[place] = Node { predecessors, successors: 0, ancestors };
        self.partners[place] = 0;
        if let Some(half) = Half::of(&op.inst, target)
            && !op.reads().iter().any(|span| self.dpp_results[span.first.index()])
        {
            // Both halves read before either writes, so a partner may be one of the `readers`.
            let independent = self.pairable & !to_places(remote | writers);
            self.partners[place] = self.halves.insert(place, half, independent, target);
            places(self.partners[place]).for_each(|other| self.partners[other] |= 1 << place);
            self.pairable |= 1 << place;
        }
        self.ops[place] = *op;
        self.waiting |= 1 << place;
        self.serial += 1;
        self.update_readiness(place);
        place
    }

    /// Takes an instruction out. It stays in `ops` until its place is taken again.
    pub fn remove(&mut self, place: usize) {
        let others = !(1 << place);
        for set in [&mut self.waiting, &mut self.ready, &mut self.nearly_ready, &mut self.pairable]
        {
            *set &= others;
        }
        places(self.partners[place]).for_each(|partner| self.partners[partner] &= others);
        for successor in places(self.nodes[place].successors & self.waiting) {
            self.nodes[successor].predecessors &= others;
            self.update_readiness(successor);
        }
    }

    fn update_readiness(&mut self, place: usize) {
        let predecessors = self.nodes[place].predecessors;
        self.ready |= u64::from(predecessors == 0) << place;
        self.nearly_ready |= u64::from(predecessors & predecessors.wrapping_sub(1) == 0) << place;
    }
}
