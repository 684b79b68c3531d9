//! Chooses a place for each group before any code is rewritten.
//!
//! Pinned registers are entered in a [`Chart`] first, then wide groups, which are the hardest to
//! fit, and then the rest in program order, each in the lowest place that is free whenever it needs
//! it. If some fit nowhere, the next attempt starts with them. Those that still fail are left to
//! the assigner.

use super::Budget;
use super::chart::{self, Chart, Stroke};
use super::liveness::{self, Liveness};
use super::preferences::Preferences;
use super::units::{SHORT_REACH, Unit, Units};
use super::wishes::Wishes;
use crate::buffers::refill;
use crate::mir::Function;
use cranelift_entity::EntityRef;
use halfwave_regalloc_hints::{Anchor, Group, Shape, Spot};
use std::cmp::Reverse;

/// How many halves beyond the demand a mere preference may take.
const SPARE: u16 = 4;
/// How many halves beyond twice the demand the first attempt charts.
const FIRST_MARGIN: u16 = 32;
/// How often the groups are placed before the best attempt is taken.
const ATTEMPTS: u32 = 6;
const ATTEMPTS_WITH_PREFERENCES: u32 = 3;
/// Once this many groups fail together, a new order will only make as many others fail.
const HOPELESS: usize = 48;
/// How many free places are compared for a value that cannot follow the plan.
const MOST_REFUGES: usize = 16;

#[derive(Default)]
struct Attempt {
    chart: Chart,
    starts: Vec<Option<Unit>>,
}

#[derive(Default)]
pub(super) struct Plan {
    best: Attempt,
    current: Attempt,
    order: Vec<Group>,
    /// What the group that is being placed needs, and what it would like to keep empty.
    strokes: Vec<Stroke>,
    margins: Vec<Stroke>,
    preferences: Preferences,
}

/// What one attempt may use.
struct Room<'a> {
    budget: &'a Budget,
    halves: u16,
    /// The end of the halves that preferences may choose from, unless they are ignored.
    ceiling: Option<Unit>,
}

impl Plan {
    pub fn compute(
        &mut self,
        function: &Function,
        liveness: &Liveness,
        wishes: &Wishes,
        budget: &Budget,
    ) {
        let (hints, demand) = (&wishes.hints, liveness.peak_demand() as u16);
        self.preferences.compute(function, liveness, wishes);
        let is_pinned = |group: Group| hints.shape(group).anchor == Anchor::Pinned;
        let is_early = |&group: &Group| {
            let size = hints.shape(group).size;
            size > 2 || is_pinned(group) || size == 1 && demand > SHORT_REACH
        };
        self.order.clear();
        self.order.extend(hints.groups().filter(is_early));
        self.order.sort_by_key(|&group| Reverse((is_pinned(group), hints.shape(group).size)));
        let widest =
            self.order.first().map_or(0, |&group| hints.shape(group).size.next_multiple_of(2));
        self.order.extend(hints.groups().filter(|group| !is_early(group)));
        let mut least = u32::MAX;
        for attempt in 0..ATTEMPTS {
            let ample = if attempt == 0 { widest.max(2 * demand + FIRST_MARGIN) } else { u16::MAX };
            let halves = budget.halves.min(ample);
            let ceiling =
                (attempt < ATTEMPTS_WITH_PREFERENCES).then_some(halves.min(demand + SPARE));
            let (failures, loss) =
                self.place_all(liveness, wishes, Room { budget, halves, ceiling });
            if failures > 0 {
                self.order.sort_by_key(|&group| {
                    (!is_pinned(group), self.current.starts[group.index()].is_some())
                });
            }
            if loss < least {
                least = loss;
                std::mem::swap(&mut self.best, &mut self.current);
            }
            if failures == 0 || failures > HOPELESS && halves == budget.halves {
                break;
            }
        }
    }

    /// Places the groups in order. Returns how many found no place, and the size of their nodes.
    fn place_all(&mut self, liveness: &Liveness, wishes: &Wishes, mut room: Room) -> (usize, u32) {
        self.current.chart.reset(liveness::reading(liveness.steps()), room.halves);
        refill(&mut self.current.starts, wishes.hints.groups().len(), None);
        let (mut failures, mut loss) = (0, 0);
        for index in 0..self.order.len() {
            let group = self.order[index];
            let shape = wishes.hints.shape(group);
            self.trace(wishes, group);
            let Some(start) = self.find_room(group, shape, &room) else {
                failures += 1;
                loss += wishes
                    .hints
                    .members(group)
                    .map(|node| u32::from(wishes.graph.size(node)))
                    .sum::<u32>();
                continue;
            };
            self.current.chart.draw(&self.strokes, start);
            self.current.starts[group.index()] = Some(start);
            if shape.anchor != Anchor::Pinned {
                room.ceiling = room.ceiling.map(|ceiling| ceiling.max(start + shape.size));
            }
        }
        (failures, loss)
    }

    fn trace(&mut self, wishes: &Wishes, group: Group) {
        self.strokes.clear();
        for node in wishes.hints.members(group) {
            let offset = wishes.hints.place(node.at(0)).1;
            for piece in wishes.graph.pieces(node) {
                self.strokes.extend(chart::strokes(
                    offset + piece.offset,
                    piece.size,
                    piece.start..piece.end,
                ));
            }
        }
    }

    fn find_room(&mut self, group: Group, shape: Shape, room: &Room) -> Option<Unit> {
        let Anchor::Aligned(alignment) = shape.anchor else { return Some(0) };
        let is_aligned = |start: Unit| start & (alignment - 1) == 0;
        let is_cheap =
            |start: Unit| is_aligned(start) && room.budget.is_cheap(start..start + shape.size);
        let chart = &mut self.current.chart;
        if let Some(last) =
            room.ceiling.and_then(|ceiling| ceiling.checked_sub(shape.size.next_multiple_of(2)))
        {
            let parity = self.preferences.parity(group, &self.current.starts);
            self.margins.clear();
            let margins = self.preferences.margins(group);
            self.margins
                .extend(margins.flat_map(|m| chart::strokes(m.offset, m.size, m.start..m.end)));
            let suits = |start: Unit| {
                let has_parity = parity.is_none_or(|parity| start / 2 % 2 == parity);
                has_parity
                    && (self.margins.is_empty() || start.is_multiple_of(2))
                    && is_cheap(start)
            };
            if (parity.is_some() || !self.margins.is_empty())
                && let Some(start) = chart.first_fit(&self.strokes, &self.margins, last, suits)
            {
                chart.draw(&self.margins, start);
                return Some(start);
            }
        }
        let last = room.halves.checked_sub(shape.size)?;
        let dear = || chart.first_fit(&self.strokes, &[], last, is_aligned);
        chart
            .first_fit(&self.strokes, &[], last, is_cheap)
            .or_else(|| room.budget.avoids_callee_saved.then(dear)?)
    }

    /// Where the spot should be.
    pub fn place(&self, wishes: &Wishes, spot: Spot) -> Option<Unit> {
        let (group, offset) = wishes.hints.place(spot);
        self.best.starts[group.index()].map(|start| start + offset)
    }

    /// Makes the rest of the spot's group follow it to `unit`, if the group can start there.
    pub fn follow(&mut self, wishes: &Wishes, spot: Spot, unit: Unit, halves: u16) {
        let (group, offset) = wishes.hints.place(spot);
        if let Shape { size, anchor: Anchor::Aligned(alignment) } = wishes.hints.shape(group)
            && let Some(start) = unit.checked_sub(offset)
            && start & (alignment - 1) == 0
            && start + size <= halves
        {
            self.best.starts[group.index()] = Some(start);
        }
    }

    /// The place in `free`, for `size` halves from `spot`, where the spot's group upsets the plan
    /// as late as possible after `step`.
    pub fn refuge(
        &self,
        wishes: &Wishes,
        spot: Spot,
        size: u16,
        free: Units,
        step: u32,
    ) -> Option<Unit> {
        let (group, offset) = wishes.hints.place(spot);
        let Shape { size: width, anchor: Anchor::Aligned(alignment) } = wishes.hints.shape(group)
        else {
            return None;
        };
        let places = if size == 1 { free } else { free.whole_registers() };
        let respite = |&unit: &Unit| {
            let start = unit.checked_sub(offset).filter(|start| start & (alignment - 1) == 0);
            let units = start
                .map(|start| start..start + width)
                .filter(|units| free.contains_all(units.clone()));
            let time = |unit: Unit| self.best.chart.free_time(unit, liveness::writing(step));
            (units.is_some(), units.unwrap_or(unit..unit + size).map(time).min(), Reverse(unit))
        };
        places.iter().take(MOST_REFUGES).max_by_key(respite)
    }
}
