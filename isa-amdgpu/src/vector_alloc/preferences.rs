//! What makes one free place better than another, though no copy depends on it.
//!
//! - Neighbours that could be a VOPD pair need registers of different parity.
//! - Under XNACK, a load that overwrites an address of its clause costs a nop.
//! - A load into one half blocks its whole register until it arrives.

use super::coalesce::Coalescer;
use super::liveness::{self, Liveness};
use super::sequence::{Constraint, Element};
use super::units::RegUnit;
use crate::buffers::{Links, NONE, refill};
use crate::mir::{Function, Inst, Op, Operand, Role};
use crate::pairable::Pairable;
use cranelift_entity::EntityRef;
use halfwave_machine_code::{Opcode, Unit};
use halfwave_regalloc_hints::{Group, Subreg};

/// How many other instructions may lie between the two of a pair.
const PAIRING_DISTANCE: u32 = 4;

/// A half in a group.
type Member = (Group, u16);

/// The vector operands of one instruction of a pair.
#[derive(Clone, Copy, Default)]
struct Ports {
    result: Option<Member>,
    sources: [Option<Member>; 2],
    commutes: bool,
}

/// Halves of a group that are better left empty from `start` until just before `end`.
#[derive(Clone, Copy, Default)]
pub(super) struct Reservation {
    pub offset: u16,
    pub size: u16,
    pub start: u32,
    pub end: u32,
}

#[derive(Default)]
pub(super) struct Preferences {
    pairs: Vec<[Ports; 2]>,
    /// For each group, its pairs and its reservations.
    lists: Vec<[u32; 2]>,
    pair_links: Links<u32>,
    reservation_links: Links<Reservation>,
}

impl Preferences {
    pub fn compute(&mut self, function: &Function, liveness: &Liveness, coalescer: &Coalescer) {
        self.pairs.clear();
        self.pair_links.clear();
        self.reservation_links.clear();
        refill(&mut self.lists, coalescer.hints.groups().len(), [NONE; 2]);
        for (id, block) in function.blocks.iter() {
            let insts = || block.insts.iter().zip(liveness.entry_step(id) + 1..);
            if function.target.dual_issue() {
                self.find_pairs(function, coalescer, insts());
            }
            self.find_reservations(function, liveness, coalescer, insts());
        }
    }

    pub fn reservations(&self, group: Group) -> impl Iterator<Item = Reservation> {
        self.reservation_links.iter(self.lists[group.index()][1])
    }

    /// The parity of the register at which `group` had better start, given the `starts` so far.
    pub fn parity(&self, group: Group, starts: &[Option<RegUnit>]) -> Option<u16> {
        let mut clashes = [0; 2];
        for index in self.pair_links.iter(self.lists[group.index()][0]) {
            let [x, y] = &self.pairs[index as usize];
            for (own, clashes) in [0, 2].into_iter().zip(&mut clashes) {
                let parity = |(of, offset): Member| {
                    (if of == group { Some(own) } else { starts[of.index()] })
                        .map(|start| (start + offset) / 2 % 2)
                };
                let clash = |a: Option<Member>, b: Option<Member>| {
                    a.zip(b).is_some_and(|(a, b)| {
                        a == b || parity(a).is_some() && parity(a) == parity(b)
                    })
                };
                let sources = |first: usize| {
                    clash(x.sources[0], y.sources[first])
                        || clash(x.sources[1], y.sources[1 - first])
                };
                *clashes += u32::from(clash(x.result, y.result));
                *clashes += u32::from(sources(0) && (sources(1) || !(x.commutes || y.commutes)));
            }
        }
        (clashes[0] != clashes[1]).then_some(u16::from(clashes[1] < clashes[0]))
    }

    fn find_pairs<'a>(
        &mut self,
        function: &Function,
        coalescer: &Coalescer,
        insts: impl Iterator<Item = (&'a Inst, u32)>,
    ) {
        let mut single: Option<(&Inst, Pairable, u32)> = None;
        for (inst, step) in insts {
            let Some(pairable) = Pairable::of(function, inst) else { continue };
            let partner = single.take().filter(|&(first, other, at)| {
                let made = function.defs(first)[0].place;
                step - at <= PAIRING_DISTANCE + 1
                    && other.fits(pairable)
                    && function.uses(inst).iter().all(|o| o.place != made)
            });
            let Some((first, ..)) = partner else {
                single = Some((inst, pairable, step));
                continue;
            };
            let (pair, index) = (
                [first, inst].map(|inst| ports(function, coalescer, inst)),
                self.pairs.len() as u32,
            );
            self.pairs.push(pair);
            for (group, _) in pair
                .iter()
                .flat_map(|ports| [ports.result, ports.sources[0], ports.sources[1]])
                .flatten()
            {
                let list = &mut self.lists[group.index()][0];
                if self.pair_links.iter(*list).next() != Some(index) {
                    self.pair_links.prepend(list, index);
                }
            }
        }
    }

    fn find_reservations<'a>(
        &mut self,
        function: &Function,
        liveness: &Liveness,
        coalescer: &Coalescer,
        insts: impl Iterator<Item = (&'a Inst, u32)>,
    ) {
        // The first step of the current run of vector loads, and its result if it is alone so far.
        let mut clause: Option<(u32, Option<(Subreg, u16)>)> = None;
        for (inst, step) in insts {
            let unit = inst.opcode().map(|opcode| opcode.info().unit);
            let is_memory = matches!(unit, Some(Unit::Vmem | Unit::Lds));
            let Some(result) = liveness
                .sequences(step)
                .first()
                .filter(|sequence| is_memory && sequence.constraint == Constraint::Result)
            else {
                clause = None;
                continue;
            };
            let subreg = coalescer.of_sequence(liveness.sequence_indices(step).start);
            let mut add = |subreg: Subreg, flip: u16, size: u16, start: u32, end: u32| {
                let (group, offset) = coalescer.hints.place(subreg);
                let reservation = Reservation { offset: offset ^ flip, size, start, end };
                self.reservation_links.prepend(&mut self.lists[group.index()][1], reservation);
            };
            if result.width == 1 {
                let range = result
                    .elements(function)
                    .next()
                    .and_then(|element| liveness.ranges(element.temp).next());
                range.inspect(|range| add(subreg, 1, 1, range.start, range.end));
            } else if unit == Some(Unit::Vmem) && function.target.xnack.may_be_on() {
                let Some((first, alone)) = &mut clause else {
                    clause = Some((step, Some((subreg, result.width))));
                    continue;
                };
                let start = liveness::reading(*first);
                alone.take().inspect(|&(subreg, width)| add(subreg, 0, width, start, start + 1));
                add(subreg, 0, result.width, start, liveness::writing(step));
            }
        }
    }
}

fn ports(function: &Function, coalescer: &Coalescer, inst: &Inst) -> Ports {
    let member = |operand: &Operand| {
        Some(coalescer.hints.place(coalescer.of_temp(Element::of(function, *operand)?.temp)?))
    };
    let source = |slot| {
        function.uses(inst).iter().find(|source| source.role == Role::Slot(slot)).and_then(member)
    };
    let swaps = |opcode: Opcode| {
        opcode.info().commutes || matches!(opcode, Opcode::VSubF32 | Opcode::VSubrevF32)
    };
    let (result, sources) = (member(&function.defs(inst)[0]), [source(0), source(1)]);
    match (inst.op, sources) {
        // The second source of a short form is always a VGPR.
        (Op::Machine(opcode), [first, None]) if opcode != Opcode::VMovB32 => {
            Ports { result, sources: [None, first], commutes: false }
        }
        (op, [first, _]) => Ports {
            result,
            sources,
            commutes: first.is_some() && matches!(op, Op::Machine(opcode) if swaps(opcode)),
        },
    }
}
