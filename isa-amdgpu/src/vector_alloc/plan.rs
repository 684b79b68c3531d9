//! Chooses a place for each group before any code is rewritten.
//!
//! A chart has a bit for each half at each point. Pinned registers are entered first, then wide
//! groups, which are the hardest to fit, and then the rest in program order, each in the lowest
//! place that is free whenever it needs it. A group that fits nowhere is left to the assigner.

use super::Budget;
use super::liveness::Liveness;
use super::preferences::Preferences;
use super::units::Unit;
use super::wishes::Wishes;
use crate::buffers::refill;
use crate::mir::Function;
use cranelift_entity::EntityRef;
use halfwave_regalloc_hints::{Anchor, Group, Shape, Spot};
use std::cmp::Reverse;
use std::ops::Range;

/// Some halves of a group, at some of 64 adjacent points.
#[derive(Clone, Copy)]
struct Stroke {
    /// The index in the chart of the first half, for a group at the start of the file.
    index: u32,
    size: u16,
    is_margin: bool,
    points: u64,
}

/// How many halves beyond the demand a mere preference may take.
const SPARE: u16 = 4;
/// The halves that short encodings of 16-bit operands reach.
const SHORT_REACH: u32 = 256;

#[derive(Default)]
pub(super) struct Plan {
    /// For each run of 64 points and each half, the points at which the half is taken.
    chart: Vec<u64>,
    /// The halves in one row of the chart.
    stride: u32,
    starts: Vec<Option<Unit>>,
    order: Vec<Group>,
    /// What the group that is being placed needs.
    strokes: Vec<Stroke>,
    preferences: Preferences,
}

impl Plan {
    pub fn compute(
        &mut self,
        function: &Function,
        liveness: &Liveness,
        wishes: &Wishes,
        budget: &Budget,
    ) {
        let (hints, demand) = (&wishes.hints, liveness.peak_demand());
        self.preferences.compute(function, liveness, wishes);
        self.order.clear();
        let is_early = |group: &Group| {
            let shape = hints.shape(*group);
            shape.size > 2
                || shape.anchor == Anchor::Pinned
                || shape.size == 1 && demand > SHORT_REACH
        };
        self.order.extend(hints.groups().filter(is_early));
        self.order.sort_by_key(|&group| {
            let shape = hints.shape(group);
            Reverse((shape.anchor == Anchor::Pinned, shape.size))
        });
        self.order.extend(hints.groups().filter(|group| !is_early(group)));
        let generous = (demand as u16 + SPARE).min(budget.halves);
        if !self.place_all(liveness, wishes, budget, Some(generous)) {
            self.place_all(liveness, wishes, budget, None);
        }
    }

    /// Places the groups. With a `ceiling`, preferences count below it, and the first group that
    /// does not fit ends the attempt.
    fn place_all(
        &mut self,
        liveness: &Liveness,
        wishes: &Wishes,
        budget: &Budget,
        mut ceiling: Option<Unit>,
    ) -> bool {
        self.stride = budget.halves.into();
        refill(&mut self.chart, (liveness.steps().div_ceil(32) * self.stride) as usize, 0);
        refill(&mut self.starts, wishes.hints.groups().len(), None);
        for index in 0..self.order.len() {
            let group = self.order[index];
            let shape = wishes.hints.shape(group);
            self.trace(wishes, group);
            let preferred =
                ceiling.and_then(|ceiling| self.find_preferred(group, shape, ceiling, budget));
            let Some(start) = preferred.or_else(|| self.find_room(shape, budget)) else {
                match ceiling {
                    Some(_) => return false,
                    None => continue,
                }
            };
            for stroke in &self.strokes {
                let halves = &mut self.chart[stroke.index as usize + usize::from(start)..];
                halves[..stroke.size.into()].iter_mut().for_each(|taken| *taken |= stroke.points);
            }
            self.starts[group.index()] = Some(start);
            if shape.anchor != Anchor::Pinned {
                ceiling = ceiling.map(|ceiling| ceiling.max(start + shape.size));
            }
        }
        true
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

    fn trace(&mut self, wishes: &Wishes, group: Group) {
        self.strokes.clear();
        for node in wishes.hints.members(group) {
            let offset = wishes.hints.place(node.at(0)).1;
            for piece in wishes.graph.pieces(node) {
                add_strokes(
                    &mut self.strokes,
                    self.stride,
                    offset + piece.offset,
                    piece.size,
                    piece.start..piece.end,
                );
            }
        }
    }

    /// A place below `ceiling` that meets the group's preferences, if it has any.
    fn find_preferred(
        &mut self,
        group: Group,
        shape: Shape,
        ceiling: Unit,
        budget: &Budget,
    ) -> Option<Unit> {
        let Anchor::Aligned(alignment) = shape.anchor else { return None };
        let (parity, needed) = (self.preferences.parity(group, &self.starts), self.strokes.len());
        for margin in self.preferences.margins(group) {
            add_strokes(
                &mut self.strokes,
                self.stride,
                margin.offset,
                margin.size,
                margin.start..margin.end,
            );
        }
        self.strokes[needed..].iter_mut().for_each(|stroke| stroke.is_margin = true);
        let has_margins = self.strokes.len() > needed;
        if parity.is_none() && !has_margins {
            return None;
        }
        let step = if has_margins { alignment.max(2) } else { alignment };
        let last = ceiling.checked_sub(shape.size.next_multiple_of(2));
        let starts = last.into_iter().flat_map(|last| (0..=last).step_by(step.into()));
        let suits = |&start: &Unit| {
            parity.is_none_or(|parity| start / 2 % 2 == parity)
                && budget.is_cheap(start..start + shape.size)
        };
        let start = self.first_fit(starts.filter(suits));
        if start.is_none() {
            self.strokes.retain(|stroke| !stroke.is_margin);
        }
        start
    }

    fn find_room(&mut self, shape: Shape, budget: &Budget) -> Option<Unit> {
        let Anchor::Aligned(alignment) = shape.anchor else { return Some(0) };
        let starts = (0..=budget.halves.checked_sub(shape.size)?).step_by(alignment.into());
        let cheap = starts.clone().filter(|&start| budget.is_cheap(start..start + shape.size));
        self.first_fit(cheap)
            .or_else(|| self.first_fit(starts.filter(|_| budget.avoids_callee_saved)))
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

fn add_strokes(strokes: &mut Vec<Stroke>, stride: u32, offset: u16, size: u16, points: Range<u32>) {
    for run in points.start / 64..points.end.div_ceil(64) {
        let from = |point: u32| u64::MAX.unbounded_shl(point.saturating_sub(64 * run));
        let points = from(points.start) & !from(points.end);
        strokes.push(Stroke {
            index: run * stride + u32::from(offset),
            size,
            is_margin: false,
            points,
        });
    }
}
