//! What the registers hold at one point, and how evicted values find new places.

use crate::buffers::refill;
use crate::mir::Temp;
use crate::vector_alloc::Budget;
use crate::vector_alloc::copies::{ParallelCopy, Source};
use crate::vector_alloc::sequence;
use crate::vector_alloc::units::{RegUnit, RegUnitSet, UNITS};
use cranelift_entity::EntityRef;
use std::ops::Range;

#[derive(Clone, Copy, Default)]
struct Value {
    place: RegUnit,
    /// Whether anything has read it from a register.
    was_read: bool,
    is_loaded: bool,
    constant: Option<u32>,
}

pub(super) struct RegisterFile {
    /// The halves within the budget that hold nothing.
    pub free: RegUnitSet,
    /// What each of the other halves holds.
    contents: [u32; UNITS],
    values: Vec<Value>,
}

impl Default for RegisterFile {
    fn default() -> Self {
        Self { free: RegUnitSet::default(), contents: [0; UNITS], values: Vec::new() }
    }
}

impl RegisterFile {
    pub fn reset(&mut self, temps: usize) {
        refill(&mut self.values, temps, Value::default());
    }

    pub fn place(&self, temp: Temp) -> RegUnit {
        self.values[temp.index()].place
    }

    /// What a half within the budget holds.
    pub fn content(&self, unit: RegUnit) -> Option<u32> {
        (!self.free.contains(unit)).then_some(self.contents[usize::from(unit)])
    }

    pub fn put(&mut self, temp: Temp, place: RegUnit, size: u16) {
        self.values[temp.index()].place = place;
        self.free.remove(place..place + size);
        for half in 0..size {
            self.contents[usize::from(place + half)] = sequence::content(temp, half);
        }
    }

    pub fn set_constant(&mut self, temp: Temp, bits: u32) {
        self.values[temp.index()].constant = Some(bits);
    }

    pub fn mark_loaded(&mut self, temp: Temp) {
        self.values[temp.index()].is_loaded = true;
    }

    /// Whether the half, which is not free, may still be waiting for memory.
    pub fn is_in_flight(&self, unit: RegUnit) -> bool {
        let value = &self.values[sequence::owner(self.contents[usize::from(unit)]).0.index()];
        value.is_loaded && !value.was_read
    }

    pub fn mark_read(&mut self, temp: Temp) {
        self.values[temp.index()].was_read = true;
    }

    pub fn was_read(&self, temp: Temp) -> bool {
        self.values[temp.index()].was_read
    }

    /// Asks `copies` to fill `units` with the contents that start at `content`.
    pub fn copy(&mut self, content: u32, units: Range<RegUnit>, copies: &mut ParallelCopy) {
        let (temp, first) = sequence::owner(content);
        let value = &mut self.values[temp.index()];
        let in_place = value.place + first == units.start;
        value.was_read |= in_place;
        for (unit, half) in units.zip(first..).filter(|_| !in_place) {
            let source = match value.constant {
                Some(bits) => Source::Constant((bits >> (16 * half)) as u16),
                None => Source::Half(value.place + half),
            };
            copies.add(unit, source);
        }
    }
}

/// A value that needs a place.
#[derive(Clone, Copy)]
pub(super) struct Assignment {
    pub temp: Temp,
    pub size: u16,
    /// Whether it is still live after the current instruction has written its results.
    pub is_live_through: bool,
    /// The places that would save a move, the better one first.
    pub preferred: [Option<RegUnit>; 2],
    pub place: Option<RegUnit>,
}

impl Assignment {
    pub fn new(
        temp: Temp,
        size: u16,
        is_live_through: bool,
        preferred: [Option<RegUnit>; 2],
    ) -> Self {
        Self { temp, size, is_live_through, preferred, place: None }
    }
}

/// Finds a place in `room` for each assignment that has none, keeping the live-through ones
/// out of `written`. Whole registers go before halves, so this fails only if there are too few.
pub(super) fn assign_all(
    assignments: &mut [Assignment],
    mut room: RegUnitSet,
    written: RegUnitSet,
    budget: &Budget,
) -> bool {
    for (size, is_live_through) in [(2, true), (2, false), (1, true), (1, false)] {
        let is_due = |assignment: &&mut Assignment| {
            assignment.place.is_none()
                && (assignment.size, assignment.is_live_through) == (size, is_live_through)
        };
        let allowed = if is_live_through { !written } else { !RegUnitSet::default() };
        // A killed register goes where nothing else can while there is such a place.
        let spare = if (size, is_live_through) == (2, false) {
            written | written.partners()
        } else {
            RegUnitSet::default()
        };
        for assignment in assignments.iter_mut().filter(is_due) {
            let fits = |&place: &RegUnit| (room & allowed).contains_all(place..place + size);
            let own = assignment.preferred.into_iter().flatten().find(fits);
            let spare = own
                .filter(|&place| spare.contains(place))
                .or_else(|| (room & spare).place_for(size));
            assignment.place = spare.or(own);
            assignment.place.inspect(|&place| room.remove(place..place + size));
        }
        // The halves that could stay where they are should not be evicted needlessly.
        let mut untouched = room;
        for assignment in assignments
            .iter()
            .filter(|assignment| assignment.place.is_none() && assignment.size < size)
        {
            assignment.preferred[0].inspect(|&place| untouched.remove(place..place + 1));
        }
        for assignment in assignments.iter_mut().filter(is_due) {
            let nearly = untouched | untouched.partners();
            let choices = [untouched, nearly, room].map(|choice| choice & room & allowed);
            let Some(place) = choices.into_iter().find_map(|choice| budget.place_for(choice, size))
            else {
                return false;
            };
            assignment.place = Some(place);
            room.remove(place..place + size);
        }
    }
    true
}
