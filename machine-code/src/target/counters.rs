//! The counters of memory operations in flight, and the instructions that wait for them. The facts
//! are those of LLVM's `SIInsertWaitcnts`.

use std::mem::replace;
use std::ops::{Index, IndexMut};

use crate::{Inst, Opcode, Operand};

/// A kind of operation that a counter counts until it completes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// A vector memory operation that returns data.
    Load,
    /// One that returns none.
    Store,
    /// A DS instruction, or a flat access that may go to LDS.
    Lds,
    /// A scalar memory instruction.
    ScalarLoad,
    /// `s_sendmsg` and its kin.
    Message,
    /// An export, which compute code may only inherit from a caller.
    Export,
    /// An image sample, likewise.
    Sample,
    /// A ray intersection, likewise.
    RayTrace,
}

impl Event {
    /// All of them.
    pub const ALL: [Self; 8] = [
        Self::Load,
        Self::Store,
        Self::Lds,
        Self::ScalarLoad,
        Self::Message,
        Self::Export,
        Self::Sample,
        Self::RayTrace,
    ];
}

/// A run of bits of an immediate.
#[derive(Debug, PartialEq, Eq)]
struct Bits {
    low: u8,
    width: u8,
}

impl Bits {
    fn get(&self, imm: u16) -> u16 {
        (imm >> self.low) % (1 << self.width)
    }
}

const fn bits(high: u8, low: u8) -> Bits {
    Bits { low, width: high - low + 1 }
}

/// One hardware counter.
#[derive(Debug, PartialEq, Eq)]
pub struct Counter {
    /// Its name in assembly.
    pub name: &'static str,
    /// What it counts.
    pub events: &'static [Event],
    /// The events that may overtake others. While one is pending, only zero proves anything.
    pub out_of_order: &'static [Event],
    /// Whether results reach their registers in order, so that one load may overwrite another's.
    pub writes_in_order: bool,
    /// The instruction that waits for it. Several counters may share one.
    pub opcode: Opcode,
    /// Where the count lies in that instruction's immediate, its low bits first.
    field: &'static [Bits],
}

impl Counter {
    /// The largest count that its field holds, which the hardware takes as no limit.
    #[inline]
    pub fn limit(&self) -> u8 {
        let width: u8 = self.field.iter().map(|bits| bits.width).sum();
        u8::MAX >> (8 - width)
    }

    /// A count as part of an immediate. One too large for the field becomes the largest that waits.
    pub(crate) fn encode(&self, count: u8) -> u16 {
        let limit = self.limit();
        let mut rest = u16::from(if count == Counts::ANY { limit } else { count.min(limit - 1) });
        let mut imm = 0;
        for bits in self.field {
            imm |= (rest % (1 << bits.width)) << bits.low;
            rest >>= bits.width;
        }
        imm
    }

    /// The count in an immediate.
    pub(crate) fn decode(&self, imm: u16) -> u8 {
        let append = |high: u16, bits: &Bits| high << bits.width | bits.get(imm);
        let count = self.field.iter().rev().fold(0, append) as u8;
        if count == self.limit() { Counts::ANY } else { count }
    }
}

/// The counters of a processor. Each is known by its index.
#[derive(Debug, PartialEq, Eq)]
pub struct Counters {
    /// All of them. Those that share an instruction are adjacent.
    pub all: &'static [Counter],
    by_event: [u8; Event::ALL.len()],
    /// The instructions that wait for two counters which also have their own: those of the events
    /// in the high byte of the immediate and in the low one.
    pairs: &'static [(Opcode, [Event; 2])],
}

impl Counters {
    /// The most that a processor may have.
    pub const MAX: usize = 8;

    const fn new(all: &'static [Counter]) -> Self {
        assert!(all.len() <= Self::MAX);
        let mut by_event = [u8::MAX; Event::ALL.len()];
        let (mut index, mut counted) = (0, 0);
        while index < all.len() {
            let mut events = all[index].events;
            while let [event, rest @ ..] = events {
                assert!(by_event[*event as usize] == u8::MAX, "an event has two counters");
                by_event[*event as usize] = index as u8;
                (events, counted) = (rest, counted + 1);
            }
            index += 1;
        }
        assert!(counted == by_event.len(), "an event has no counter");
        Self { all, by_event, pairs: &[] }
    }

    /// The index of the counter that counts an event.
    #[inline]
    pub fn index_of(&self, event: Event) -> usize {
        self.by_event[event as usize].into()
    }

    /// The counter that counts an event.
    #[inline]
    pub fn of(&self, event: Event) -> &Counter {
        &self.all[self.index_of(event)]
    }

    /// Whether a wait for vector loads leaves stores pending.
    #[inline]
    pub fn has_store_counter(&self) -> bool {
        self.index_of(Event::Store) != self.index_of(Event::Load)
    }

    /// The wait until all events of these kinds have completed.
    #[inline]
    pub fn drain(&self, events: impl IntoIterator<Item = Event>) -> Counts {
        let mut counts = Counts::NONE;
        events.into_iter().for_each(|event| counts[self.index_of(event)] = 0);
        counts
    }

    /// The fewest instructions that wait for these counts.
    pub fn encode(&self, mut counts: Counts) -> impl Iterator<Item = Inst> {
        let limits_both = |events: [Event; 2]| {
            events.into_iter().all(|event| counts[self.index_of(event)] != Counts::ANY)
        };
        let pair = self.pairs.iter().find(|pair| limits_both(pair.1)).map(|&(opcode, events)| {
            let [high, low] = events.map(|event| {
                self.of(event).encode(replace(&mut counts[self.index_of(event)], Counts::ANY))
            });
            Inst::new(opcode).with_imm((high << 8 | low).into())
        });
        let mut first = 0;
        let others = self.all.chunk_by(|a, b| a.opcode == b.opcode).filter_map(move |sharing| {
            let counts = &counts.0[first..][..sharing.len()];
            first += sharing.len();
            counts.iter().any(|&count| count != Counts::ANY).then(|| wait(sharing, counts))
        });
        pair.into_iter().chain(others)
    }

    /// What an instruction waits for.
    pub fn decode(&self, inst: &Inst) -> Counts {
        let mut counts = Counts::NONE;
        for (count, counter) in counts.0.iter_mut().zip(self.all) {
            if counter.opcode == inst.opcode {
                *count = counter.decode(inst.mods.imm as u16);
            }
        }
        for (_, events) in self.pairs.iter().filter(|pair| pair.0 == inst.opcode) {
            for (&event, byte) in events.iter().zip((inst.mods.imm as u16).to_be_bytes()) {
                counts[self.index_of(event)] = self.of(event).decode(byte.into());
            }
        }
        counts
    }
}

/// The instruction that these counters share, with a count for each.
fn wait(counters: &[Counter], counts: &[u8]) -> Inst {
    let fields = counters.iter().zip(counts).map(|(counter, &count)| counter.encode(count));
    let inst = Inst::new(counters[0].opcode).with_imm(fields.sum::<u16>().into());
    // The SOPK waits add a register to their count.
    if inst.opcode.info().src_count() > 0 { inst.with_srcs([Operand::NULL]) } else { inst }
}

/// A wait: how many operations may still be pending in each of a processor's [`Counters`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counts([u8; Counters::MAX]);

impl Counts {
    /// The count that sets no limit.
    pub const ANY: u8 = u8::MAX;
    /// Waits for nothing.
    pub const NONE: Self = Self([Self::ANY; Counters::MAX]);

    /// The wait that does the job of both.
    #[inline]
    pub fn min(self, other: Self) -> Self {
        Self(std::array::from_fn(|index| self[index].min(other[index])))
    }

    /// The wait for zero in every counter that this one limits.
    pub fn drained(self) -> Self {
        Self(self.0.map(|count| if count == Self::ANY { count } else { 0 }))
    }
}

impl Index<usize> for Counts {
    type Output = u8;

    #[inline]
    fn index(&self, counter: usize) -> &u8 {
        &self.0[counter]
    }
}

impl IndexMut<usize> for Counts {
    #[inline]
    fn index_mut(&mut self, counter: usize) -> &mut u8 {
        &mut self.0[counter]
    }
}

const VMCNT: Counter = Counter {
    name: "vmcnt",
    events: &[Event::Load, Event::Store, Event::Sample, Event::RayTrace],
    out_of_order: &[],
    writes_in_order: true,
    opcode: Opcode::SWaitcnt,
    field: &[bits(3, 0)],
};

const EXPCNT: Counter = Counter {
    name: "expcnt",
    events: &[Event::Export],
    writes_in_order: false,
    field: &[bits(6, 4)],
    ..VMCNT
};

const LGKMCNT: Counter = Counter {
    name: "lgkmcnt",
    events: &[Event::Lds, Event::ScalarLoad, Event::Message],
    out_of_order: &[Event::ScalarLoad, Event::Message],
    writes_in_order: false,
    opcode: Opcode::SWaitcnt,
    field: &[bits(11, 8)],
};

const VSCNT: Counter = Counter {
    name: "vscnt",
    events: &[Event::Store],
    opcode: Opcode::SWaitcntVscnt,
    field: &[bits(5, 0)],
    ..VMCNT
};

/// `vmcnt`, once stores have a counter of their own.
const LOADS: Counter = Counter { events: &[Event::Load, Event::Sample, Event::RayTrace], ..VMCNT };
const SPLIT_FIELD: &[Bits] = &[bits(3, 0), bits(15, 14)];

/// A counter with a wait instruction of its own.
const fn alone(
    name: &'static str,
    events: &'static [Event],
    opcode: Opcode,
    field: &'static [Bits],
) -> Counter {
    Counter { name, events, out_of_order: &[], writes_in_order: false, opcode, field }
}

impl Counters {
    pub(super) const GFX7: Self = Self::new(&[VMCNT, EXPCNT, LGKMCNT]);

    pub(super) const GFX9: Self =
        Self::new(&[Counter { field: SPLIT_FIELD, ..VMCNT }, EXPCNT, LGKMCNT]);

    pub(super) const GFX10: Self = Self::new(&[
        Counter { field: SPLIT_FIELD, ..LOADS },
        EXPCNT,
        Counter { field: &[bits(13, 8)], ..LGKMCNT },
        VSCNT,
    ]);

    pub(super) const GFX11: Self = Self::new(&[
        Counter { field: &[bits(15, 10)], ..LOADS },
        Counter { field: &[bits(2, 0)], ..EXPCNT },
        Counter { field: &[bits(9, 4)], ..LGKMCNT },
        VSCNT,
    ]);

    pub(super) const GFX12: Self = Self {
        pairs: &[
            (Opcode::SWaitLoadcntDscnt, [Event::Load, Event::Lds]),
            (Opcode::SWaitStorecntDscnt, [Event::Store, Event::Lds]),
        ],
        ..Self::new(&[
            alone("loadcnt", &[Event::Load], Opcode::SWaitLoadcnt, &[bits(5, 0)]),
            alone("storecnt", &[Event::Store], Opcode::SWaitStorecnt, &[bits(5, 0)]),
            alone("dscnt", &[Event::Lds], Opcode::SWaitDscnt, &[bits(5, 0)]),
            alone("expcnt", &[Event::Export], Opcode::SWaitExpcnt, &[bits(2, 0)]),
            alone("samplecnt", &[Event::Sample], Opcode::SWaitSamplecnt, &[bits(5, 0)]),
            alone("bvhcnt", &[Event::RayTrace], Opcode::SWaitBvhcnt, &[bits(2, 0)]),
            Counter {
                name: "kmcnt",
                events: LGKMCNT.out_of_order,
                opcode: Opcode::SWaitKmcnt,
                field: &[bits(4, 0)],
                ..LGKMCNT
            },
        ])
    };
}
