//! Where spilled values are kept.
//!
//! A parameter shares a slot with those of its arguments that it does not interfere with, so that a
//! jump need not copy in memory. Slots that are never in use at the same time share their bytes.

use super::bundles::{self, Bundles};
use crate::buffers::refill;
use crate::mir::{Exit, Function, Operand, Temp};
use crate::vector_alloc::coalesce;
use crate::vector_alloc::liveness::Liveness;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use halfwave_machine_code::Part;
use halfwave_regalloc_hints::{Affinity, Gain, Graph, Hints, Node, Placement};
use smallvec::smallvec;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Slot(u32);
entity_impl!(Slot);

struct SlotData {
    /// Its size in halves.
    size: u16,
    /// The points from its first use to its last.
    points: Range<u32>,
    is_used: bool,
    offset: u32,
}

#[derive(Default)]
pub(super) struct Slots {
    graph: Graph,
    hints: Hints,
    nodes: Vec<Option<Node>>,
    of_temps: Vec<Slot>,
    slots: PrimaryMap<Slot, SlotData>,
}

impl Slots {
    /// Gives every temporary a slot. Those for which `is_constant` holds share with none.
    pub fn compute(
        &mut self,
        function: &Function,
        liveness: &Liveness,
        is_constant: impl Fn(Temp) -> bool,
    ) {
        self.graph.clear();
        refill(&mut self.nodes, function.temps.len(), None);
        for block in function.blocks.values() {
            let Exit::Jump(target) = block.exit else { continue };
            for (arg, &param) in
                block.vector_args.iter().zip(&function.blocks[target].vector_params)
            {
                let whole = Operand::temp(*arg)
                    .filter(|&temp| arg.part == Part::Whole && !is_constant(temp));
                if let Some(arg) = whole.filter(|_| liveness.is_used(param)) {
                    let ends = [arg, param].map(|temp| self.node(function, liveness, temp).at(0));
                    self.graph.add_affinity(Affinity {
                        ends,
                        weight: block.loop_depth,
                        gain: Gain::Copy,
                    });
                }
            }
        }
        self.hints.solve(&self.graph, 2);
        self.slots.clear();
        self.of_temps.clear();
        for group in self.hints.groups() {
            self.add(self.hints.shape(group).size);
        }
        for (temp, &class) in function.temps.iter() {
            let slot = match self.nodes[temp.index()] {
                Some(node) => Slot::new(self.hints.place(node.at(0)).0.index()),
                None => self.add(class.halves()),
            };
            self.of_temps.push(slot);
            liveness.ranges(temp).for_each(|points| self.extend(slot, points));
        }
    }

    fn node(&mut self, function: &Function, liveness: &Liveness, temp: Temp) -> Node {
        *self.nodes[temp.index()].get_or_insert_with(|| {
            let size = function.temps[temp].halves();
            let node = self.graph.add_node(size, Placement::Aligned(size));
            coalesce::add_live_range(&mut self.graph, liveness, temp, 0, size);
            node
        })
    }

    pub fn of(&self, temp: Temp) -> Slot {
        self.of_temps[temp.index()]
    }

    /// A new slot of `size` halves.
    pub fn add(&mut self, size: u16) -> Slot {
        self.slots.push(SlotData {
            size,
            points: Range { start: u32::MAX, end: 0 },
            is_used: false,
            offset: 0,
        })
    }

    /// Keeps the slot's bytes to itself at these points too.
    pub fn extend(&mut self, slot: Slot, points: Range<u32>) {
        let own = &mut self.slots[slot].points;
        *own = own.start.min(points.start)..own.end.max(points.end);
    }

    pub fn mark_used(&mut self, slot: Slot) {
        self.slots[slot].is_used = true;
    }

    pub fn count(&self) -> usize {
        self.slots.len()
    }

    /// Gives each used slot an offset from `start` on that is a multiple of its size and of `alignment`,
    /// which is at most 4. Those of a bundle lie side by side. Returns the end of the area.
    pub fn lay_out(&mut self, bundles: &Bundles, start: u32, alignment: u32) -> u32 {
        let mut pieces = Vec::new();
        for bundle in &bundles.all {
            if bundle.iter().filter(|&&slot| self.slots[slot].is_used).count() > 1 {
                bundle.iter().for_each(|&slot| self.slots[slot].is_used = false);
                pieces.push(bundle.clone());
            }
        }
        let alone = self.slots.iter().filter(|(_, data)| data.is_used);
        pieces.extend(alone.map(|(slot, _)| smallvec![slot]));
        let points = |slots: &PrimaryMap<Slot, SlotData>, piece: &[Slot]| {
            let ranges = piece.iter().map(|&slot| slots[slot].points.clone());
            ranges.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or_default()
        };
        pieces.sort_by_key(|piece| points(&self.slots, piece).start);
        // For each size, the offsets and the points from which they are free.
        let mut offsets = [const { BinaryHeap::new() }; 2 * bundles::WORDS];
        let mut bytes = start;
        for piece in pieces {
            let (points, size) =
                (points(&self.slots, &piece), piece.len() * usize::from(self.slots[piece[0]].size));
            let offsets = &mut offsets[size - 1];
            if offsets.peek().is_none_or(|&Reverse((free, _))| free > points.start) {
                let step = alignment.max(2 * size as u32);
                let fresh = (bytes..bytes + step.max(4)).step_by(step as usize);
                offsets.extend(fresh.map(|offset| Reverse((0, offset))));
                bytes += step.max(4);
            }
            let start = offsets.pop().map_or(0, |Reverse((_, offset))| offset);
            offsets.push(Reverse((points.end, start)));
            piece
                .into_iter()
                .zip((start..).step_by(4))
                .for_each(|(it, at)| self.slots[it].offset = at);
        }
        bytes
    }

    pub fn offset(&self, slot: Slot) -> u32 {
        self.slots[slot].offset
    }
}
