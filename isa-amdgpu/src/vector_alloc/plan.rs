//! Colours the coalesced groups by first fit, before any code is rewritten.
//!
//! Precoloured registers enter the [`LiveMatrix`] first, then long-lived groups and wide ones, which
//! are the hardest to fit, and then the rest in program order. Each takes the lowest place where it
//! interferes with nothing.
//!
//! If some fit nowhere, the next attempt starts with them. Those that still fail are left
//! to the assigner, which splits live ranges.

use super::Budget;
use super::coalesce::Coalescer;
use super::live_matrix::{self, LiveMask, LiveMatrix};
use super::liveness::{self, Liveness};
use super::preferences::Preferences;
use super::units::{RegUnit, RegUnitSet, SHORT_REACH};
use crate::buffers::refill;
use crate::mir::Function;
use cranelift_entity::EntityRef;
use halfwave_regalloc_hints::{Group, Placement, Shape, Subreg};
use std::cmp::Reverse;

/// How many halves beyond the demand a mere preference may take.
const SPARE: u16 = 4;
/// How many halves beyond twice the demand the first attempt may use.
const FIRST_SLACK: u16 = 32;
/// How often the groups are placed before the best attempt is taken.
const ATTEMPTS: u32 = 6;
const ATTEMPTS_WITH_PREFERENCES: u32 = 3;
/// Once this many groups fail together, a new order will only make as many others fail.
const HOPELESS: usize = 48;
/// Groups that live for more program points go first, so that brief ones do not split up their room.
const LONG_LIFE: u64 = 400;
/// How many free places are compared for a value that cannot follow the plan.
const MOST_FALLBACKS: usize = 16;

#[derive(Default)]
struct Attempt {
    matrix: LiveMatrix,
    starts: Vec<Option<RegUnit>>,
}

#[derive(Default)]
pub(super) struct Plan {
    /// Whether every group has a place.
    pub is_complete: bool,
    best: Attempt,
    current: Attempt,
    order: Vec<Group>,
    /// What the group that is being placed needs, and what it would like to keep empty.
    masks: Vec<LiveMask>,
    reservations: Vec<LiveMask>,
    preferences: Preferences,
}

/// What one attempt may use.
struct Room<'a> {
    budget: &'a Budget,
    halves: u16,
    /// The end of the halves that preferences may choose from, unless they are ignored.
    ceiling: Option<RegUnit>,
}

impl Plan {
    pub fn compute(
        &mut self,
        function: &Function,
        liveness: &Liveness,
        coalescer: &Coalescer,
        budget: &Budget,
    ) {
        let (hints, demand) = (&coalescer.hints, liveness.peak_demand() as u16);
        self.preferences.compute(function, liveness, coalescer);
        let is_pinned = |group: Group| hints.shape(group).placement == Placement::Pinned;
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
        let is_long_lived = |group: Group| {
            let segments = hints.members(group).flat_map(|node| coalescer.graph.segments(node));
            let area: u64 =
                segments.map(|it| u64::from(it.end - it.start) * u64::from(it.size)).sum();
            area > LONG_LIFE * u64::from(hints.shape(group).size)
        };
        self.order.sort_by_cached_key(|&group| {
            Reverse((is_pinned(group), is_long_lived(group), hints.shape(group).size))
        });
        let mut least = u32::MAX;
        for attempt in 0..ATTEMPTS {
            let ample = if attempt == 0 { widest.max(2 * demand + FIRST_SLACK) } else { u16::MAX };
            let halves = budget.halves.min(ample);
            let ceiling =
                (attempt < ATTEMPTS_WITH_PREFERENCES).then_some(halves.min(demand + SPARE));
            let (failures, loss) =
                self.place_all(liveness, coalescer, Room { budget, halves, ceiling });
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
        self.is_complete = least == 0;
    }

    /// Places the groups in order. Returns how many found no place, and the size of their nodes.
    fn place_all(
        &mut self,
        liveness: &Liveness,
        coalescer: &Coalescer,
        mut room: Room,
    ) -> (usize, u32) {
        self.current.matrix.reset(liveness::reading(liveness.steps()), room.halves);
        refill(&mut self.current.starts, coalescer.hints.groups().len(), None);
        let (mut failures, mut loss) = (0, 0);
        for index in 0..self.order.len() {
            let group = self.order[index];
            let shape = coalescer.hints.shape(group);
            coalescer.collect_masks(group, &mut self.masks);
            let Some(start) = self.find_room(group, shape, &room) else {
                failures += 1;
                loss += coalescer
                    .hints
                    .members(group)
                    .map(|node| u32::from(coalescer.graph.size(node)))
                    .sum::<u32>();
                continue;
            };
            self.current.matrix.occupy(&self.masks, start);
            self.current.starts[group.index()] = Some(start);
            if shape.placement != Placement::Pinned {
                room.ceiling = room.ceiling.map(|ceiling| ceiling.max(start + shape.size));
            }
        }
        (failures, loss)
    }

    fn find_room(&mut self, group: Group, shape: Shape, room: &Room) -> Option<RegUnit> {
        let Placement::Aligned(alignment) = shape.placement else { return Some(0) };
        let is_aligned = |start: RegUnit| start & (alignment - 1) == 0;
        let is_cheap =
            |start: RegUnit| is_aligned(start) && room.budget.is_cheap(start..start + shape.size);
        let matrix = &mut self.current.matrix;
        if let Some(last) =
            room.ceiling.and_then(|ceiling| ceiling.checked_sub(shape.size.next_multiple_of(2)))
        {
            let parity = self.preferences.parity(group, &self.current.starts);
            self.reservations.clear();
            let reservations = self.preferences.reservations(group);
            self.reservations.extend(
                reservations.flat_map(|m| live_matrix::masks(m.offset, m.size, m.start..m.end)),
            );
            let suits = |start: RegUnit| {
                let has_parity = parity.is_none_or(|parity| start / 2 % 2 == parity);
                has_parity
                    && (self.reservations.is_empty() || start.is_multiple_of(2))
                    && is_cheap(start)
            };
            if (parity.is_some() || !self.reservations.is_empty())
                && let Some(start) = matrix.first_fit(&self.masks, &self.reservations, last, suits)
            {
                matrix.occupy(&self.reservations, start);
                return Some(start);
            }
        }
        let last = room.halves.checked_sub(shape.size)?;
        let costly = || matrix.first_fit(&self.masks, &[], last, is_aligned);
        matrix
            .first_fit(&self.masks, &[], last, is_cheap)
            .or_else(|| room.budget.avoids_callee_saved.then(costly)?)
    }

    /// Where the subregister should be.
    pub fn place(&self, coalescer: &Coalescer, subreg: Subreg) -> Option<RegUnit> {
        let (group, offset) = coalescer.hints.place(subreg);
        self.best.starts[group.index()].map(|start| start + offset)
    }

    /// Makes the rest of the subregister's group follow it to `unit`, if the group can start there.
    pub fn follow(&mut self, coalescer: &Coalescer, subreg: Subreg, unit: RegUnit, halves: u16) {
        let (group, offset) = coalescer.hints.place(subreg);
        if let Shape { size, placement: Placement::Aligned(alignment) } =
            coalescer.hints.shape(group)
            && let Some(start) = unit.checked_sub(offset)
            && start & (alignment - 1) == 0
            && start + size <= halves
        {
            self.best.starts[group.index()] = Some(start);
        }
    }

    /// The place in `free`, for `size` halves from `subreg`, where its group conflicts with the
    /// plan as late as possible after `step`.
    pub fn fallback(
        &self,
        coalescer: &Coalescer,
        subreg: Subreg,
        size: u16,
        free: RegUnitSet,
        step: u32,
    ) -> Option<RegUnit> {
        let (group, offset) = coalescer.hints.place(subreg);
        let Shape { size: width, placement: Placement::Aligned(alignment) } =
            coalescer.hints.shape(group)
        else {
            return None;
        };
        let places = if size == 1 { free } else { free.whole_registers() };
        let time_to_conflict = |&unit: &RegUnit| {
            let start = unit.checked_sub(offset).filter(|start| start & (alignment - 1) == 0);
            let units = start
                .map(|start| start..start + width)
                .filter(|units| free.contains_all(units.clone()));
            let time = |unit: RegUnit| self.best.matrix.free_time(unit, liveness::writing(step));
            (units.is_some(), units.unwrap_or(unit..unit + size).map(time).min(), Reverse(unit))
        };
        places.iter().take(MOST_FALLBACKS).max_by_key(time_to_conflict)
    }
}
