//! A sliding window of up to 64 consecutive instructions, and the dependences among them.
//!
//! A set of instructions is one word, with a bit for each place in the window. Registers, and three
//! pseudo-registers for global, LDS and private memory, remember their last writer and their
//! readers since, so admitting an instruction takes time in proportion to its operands.

use std::ops::Range;

use halfwave_gpu_ir::AddressSpace;
use halfwave_machine_code::{Reg, Target};

use crate::finish::code::{Note, Order};
use crate::finish::op::Op;
use crate::finish::pairing::Half;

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

/// The places in a set, in no particular order.
pub(super) fn places(mut set: u64) -> impl Iterator<Item = usize> {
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
pub(super) struct Node {
    /// Its index in the function.
    pub index: usize,
    pub predecessors: u64,
    pub successors: u64,
    /// Those with which it could form a VOPD pair.
    pub partners: u64,
    pub half: Half,
    /// Everything that it depends on, directly or not.
    ancestors: History,
}

#[derive(Debug)]
pub(super) struct Window {
    pub nodes: Box<[Node; SIZE]>,
    /// Those admitted and not yet issued.
    pub waiting: u64,
    pairable: u64,
    /// The serial number of the next instruction. It never goes back, so `accesses` is never cleared.
    serial: u64,
    accesses: Box<[Accesses; Reg::COUNT]>,
}

impl Default for Window {
    fn default() -> Self {
        Self {
            nodes: Box::new([Node::default(); SIZE]),
            waiting: 0,
            pairable: 0,
            serial: 0,
            accesses: Box::new([Accesses::default(); Reg::COUNT]),
        }
    }
}

impl Window {
    /// Forgets everything, so that the places taken next do not depend on what came before.
    pub fn restart(&mut self) {
        self.serial = self.serial.next_multiple_of(SIZE as u64) + SIZE as u64;
    }

    fn next_place(&self) -> usize {
        self.serial as usize % SIZE
    }

    pub fn has_room(&self) -> bool {
        self.waiting >> self.next_place() & 1 == 0
    }

    /// Adds the next instruction, and returns its place.
    pub fn admit(&mut self, index: usize, op: &Op, target: Target) -> usize {
        let (serial, place) = (self.serial, self.next_place());
        let writer =
            |accesses: &Accesses| History { serial: accesses.writer, members: History::LATEST };
        let [memory_read, memory_written] = memory_effects(op);
        // Those whose results it reads or overwrites, and those whose sources it overwrites.
        let (mut writers, mut readers) = (0, 0);
        for register in op.reads().iter().map(|span| span.indices()).chain([memory_read]).flatten()
        {
            let accesses = &mut self.accesses[register];
            writers |= writer(accesses).seen_from(serial);
            accesses.readers =
                History { serial, members: accesses.readers.seen_from(serial) | History::LATEST };
        }
        for register in
            op.writes().iter().map(|span| span.indices()).chain([memory_written]).flatten()
        {
            let accesses = &mut self.accesses[register];
            writers |= writer(accesses).seen_from(serial);
            readers |= accesses.readers.seen_from(serial);
            *accesses = Accesses { writer: serial, readers: History::default() };
        }
        let to_places = |history: u64| history.rotate_left(place as u32 + 1) & self.waiting;
        let predecessors = to_places(writers | readers);
        let mut remote = 0;
        for predecessor in places(predecessors) {
            self.nodes[predecessor].successors |= 1 << place;
            remote |= self.nodes[predecessor].ancestors.seen_from(serial);
        }
        let ancestors = History { serial, members: remote | writers | readers };
        let mut node = Node { index, predecessors, ancestors, ..Node::default() };
        if let Some(half) = Half::of(&op.inst, target) {
            node.half = half;
            // Both halves read before either writes, so a partner may be one of the `readers`.
            for other in places(self.pairable & !to_places(remote | writers)) {
                if half.pairs_with(&self.nodes[other].half, target) {
                    self.nodes[other].partners |= 1 << place;
                    node.partners |= 1 << other;
                }
            }
            self.pairable |= 1 << place;
        }
        self.nodes[place] = node;
        self.waiting |= 1 << place;
        self.serial += 1;
        place
    }

    /// Takes an instruction out, and returns those that no longer wait for any.
    pub fn remove(&mut self, place: usize) -> u64 {
        let others = !(1 << place);
        self.waiting &= others;
        self.pairable &= others;
        for partner in places(self.nodes[place].partners) {
            self.nodes[partner].partners &= others;
        }
        let mut freed = 0;
        for successor in places(self.nodes[place].successors) {
            self.nodes[successor].predecessors &= others;
            freed |= u64::from(self.nodes[successor].predecessors == 0) << successor;
        }
        freed
    }
}
