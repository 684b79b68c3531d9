//! Chooses a place for each group before any code is rewritten.
//!
//! A chart has a bit for each half at each point. Pinned registers are entered first, then wide
//! groups, which are the hardest to fit, and then the rest in program order, each in the lowest
//! place that is free whenever it needs it. A group that fits nowhere is left to the assigner.

use super::Budget;
use super::liveness::{Liveness, refill};
use super::units::{Unit, Units};
use super::wishes::Wishes;
use cranelift_entity::EntityRef;
use halfwave_regalloc_hints::{Anchor, Group, Shape, Spot};
use std::cmp::Reverse;

/// Some halves of a group, at some of 64 adjacent points.
#[derive(Clone, Copy)]
struct Stroke {
    /// The index in the chart of the first half, for a group at the start of the file.
    index: u32,
    size: u16,
    points: u64,
}

#[derive(Default)]
pub(super) struct Plan {
    /// For each run of 64 points and each half, the points at which the half is taken.
    chart: Vec<u64>,
    starts: Vec<Option<Unit>>,
    order: Vec<Group>,
    /// What the group that is being placed needs.
    strokes: Vec<Stroke>,
}

impl Plan {
    pub fn compute(&mut self, liveness: &Liveness, wishes: &Wishes, budget: &Budget) {
        let hints = &wishes.hints;
        let runs = liveness.steps().div_ceil(32) as usize;
        refill(&mut self.chart, runs * usize::from(budget.halves), 0);
        refill(&mut self.starts, hints.groups().len(), None);
        let mut order = std::mem::take(&mut self.order);
        order.clear();
        let is_rigid = |group: &Group| {
            let shape = hints.shape(*group);
            shape.size > 2 || shape.anchor == Anchor::Pinned
        };
        order.extend(hints.groups().filter(is_rigid));
        order.sort_by_key(|&group| {
            let shape = hints.shape(group);
            Reverse((shape.anchor == Anchor::Pinned, shape.size))
        });
        order.extend(hints.groups().filter(|group| !is_rigid(group)));
        for &group in &order {
            self.trace(wishes, group, budget.halves);
            let start = self.find_room(hints.shape(group), budget);
            if let Some(start) = start {
                for stroke in &self.strokes {
                    let halves = &mut self.chart[stroke.index as usize + usize::from(start)..];
                    halves[..stroke.size.into()]
                        .iter_mut()
                        .for_each(|taken| *taken |= stroke.points);
                }
            }
            self.starts[group.index()] = start;
        }
        self.order = order;
    }

    /// Where the spot should be.
    pub fn place(&self, wishes: &Wishes, spot: Spot) -> Option<Unit> {
        let (group, offset) = wishes.hints.place(spot);
        self.starts[group.index()].map(|start| start + offset)
    }

    /// Makes the rest of the spot's group follow it to `unit`, if the group can start there.
    pub fn follow(&mut self, wishes: &Wishes, spot: Spot, unit: Unit, halves: u16) {
        let (group, offset) = wishes.hints.place(spot);
        if let Shape { size, anchor: Anchor::Aligned(alignment) } = wishes.hints.shape(group)
            && let Some(start) = unit.checked_sub(offset)
            && start % alignment == 0
            && start + size <= halves
        {
            self.starts[group.index()] = Some(start);
        }
    }

    fn trace(&mut self, wishes: &Wishes, group: Group, halves: u16) {
        self.strokes.clear();
        for node in wishes.hints.members(group) {
            let offset = wishes.hints.place(node.at(0)).1;
            for piece in wishes.graph.pieces(node) {
                for run in piece.start / 64..piece.end.div_ceil(64) {
                    let from = |point: u32| u64::MAX.unbounded_shl(point.saturating_sub(64 * run));
                    let index = run * u32::from(halves) + u32::from(offset + piece.offset);
                    let points = from(piece.start) & !from(piece.end);
                    match self.strokes.last_mut() {
                        Some(last) if (last.index, last.size) == (index, piece.size) => {
                            last.points |= points
                        }
                        _ => self.strokes.push(Stroke { index, size: piece.size, points }),
                    }
                }
            }
        }
    }

    fn find_room(&mut self, shape: Shape, budget: &Budget) -> Option<Unit> {
        let Anchor::Aligned(alignment) = shape.anchor else { return Some(0) };
        let starts = (0..=budget.halves.checked_sub(shape.size)?).step_by(alignment.into());
        if budget.avoids_callee_saved {
            let cheap =
                |&start: &Unit| !Units::CALLEE_SAVED.contains_any(start..start + shape.size);
            if let Some(start) = self.first_fit(starts.clone().filter(cheap)) {
                return Some(start);
            }
        }
        self.first_fit(starts)
    }

    fn first_fit(&mut self, mut starts: impl Iterator<Item = Unit>) -> Option<Unit> {
        starts.find(|&start| {
            let blocked = self.strokes.iter().position(|stroke| {
                let halves = &self.chart[stroke.index as usize + usize::from(start)..];
                halves[..stroke.size.into()].iter().any(|taken| taken & stroke.points != 0)
            });
            // What is blocked in one place is likely to be blocked in the next.
            blocked.inspect(|&index| self.strokes.swap(0, index)).is_none()
        })
    }
}
