//! What the registers hold at one point, and how values that must move find new places.

use crate::buffers::refill;
use crate::mir::Temp;
use crate::vector_alloc::Budget;
use crate::vector_alloc::copies::{ParallelCopy, Source};
use crate::vector_alloc::units::{UNITS, Unit, Units};
use crate::vector_alloc::window;
use cranelift_entity::EntityRef;
use std::ops::Range;

#[derive(Clone, Copy, Default)]
struct Value {
    place: Unit,
    /// Whether anything has read it from a register.
    was_read: bool,
    is_loaded: bool,
    constant: Option<u32>,
}

pub(super) struct File {
    /// The halves within the budget that hold nothing.
    pub free: Units,
    /// What each of the other halves holds.
    contents: [u32; UNITS],
    values: Vec<Value>,
}

impl Default for File {
    fn default() -> Self {
        Self { free: Units::default(), contents: [0; UNITS], values: Vec::new() }
    }
}

impl File {
    pub fn reset(&mut self, temps: usize) {
        refill(&mut self.values, temps, Value::default());
    }

    pub fn place(&self, temp: Temp) -> Unit {
        self.values[temp.index()].place
    }

    /// What a half within the budget holds.
    pub fn content(&self, unit: Unit) -> Option<u32> {
        (!self.free.contains(unit)).then_some(self.contents[usize::from(unit)])
    }

    pub fn put(&mut self, temp: Temp, place: Unit, size: u16) {
        self.values[temp.index()].place = place;
        self.free.remove(place..place + size);
        for half in 0..size {
            self.contents[usize::from(place + half)] = window::content(temp, half);
        }
    }

    pub fn set_constant(&mut self, temp: Temp, bits: u32) {
        self.values[temp.index()].constant = Some(bits);
    }

    pub fn mark_loaded(&mut self, temp: Temp) {
        self.values[temp.index()].is_loaded = true;
    }

    /// Whether the half, which is not free, may still be waiting for memory.
    pub fn is_in_flight(&self, unit: Unit) -> bool {
        let value = &self.values[window::owner(self.contents[usize::from(unit)]).0.index()];
        value.is_loaded && !value.was_read
    }

    pub fn mark_read(&mut self, temp: Temp) {
        self.values[temp.index()].was_read = true;
    }

    pub fn was_read(&self, temp: Temp) -> bool {
        self.values[temp.index()].was_read
    }

    /// Asks `copies` to fill `units` with the contents that start at `content`.
    pub fn copy(&mut self, content: u32, units: Range<Unit>, copies: &mut ParallelCopy) {
        let (temp, first) = window::owner(content);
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
pub(super) struct Claim {
    pub temp: Temp,
    pub size: u16,
    /// Whether it is still needed after the current instruction has written its results.
    pub outlives: bool,
    /// The places that would save a move, the better one first.
    pub preferred: [Option<Unit>; 2],
    pub place: Option<Unit>,
}

impl Claim {
    pub fn new(temp: Temp, size: u16, outlives: bool, preferred: [Option<Unit>; 2]) -> Self {
        Self { temp, size, outlives, preferred, place: None }
    }
}

/// Finds a place in `room` for each claim that has none, keeping those that outlive the instruction
/// out of `written`. Whole registers go before halves, so this fails only if there are too few.
pub(super) fn settle(
    claims: &mut [Claim],
    mut room: Units,
    written: Units,
    budget: &Budget,
) -> bool {
    for (size, outlives) in [(2, true), (2, false), (1, true), (1, false)] {
        let is_due = |claim: &&mut Claim| {
            claim.place.is_none() && (claim.size, claim.outlives) == (size, outlives)
        };
        let allowed = if outlives { !written } else { !Units::default() };
        // A dying register goes where nothing else can while there is such a place.
        let spare = if (size, outlives) == (2, false) {
            written | written.partners()
        } else {
            Units::default()
        };
        for claim in claims.iter_mut().filter(is_due) {
            let fits = |&place: &Unit| (room & allowed).contains_all(place..place + size);
            let own = claim.preferred.into_iter().flatten().find(fits);
            let spare = own
                .filter(|&place| spare.contains(place))
                .or_else(|| (room & spare).place_for(size));
            claim.place = spare.or(own);
            claim.place.inspect(|&place| room.remove(place..place + size));
        }
        // The halves that could stay where they are should not be driven out needlessly.
        let mut untouched = room;
        for claim in claims.iter().filter(|claim| claim.place.is_none() && claim.size < size) {
            claim.preferred[0].inspect(|&place| untouched.remove(place..place + 1));
        }
        for claim in claims.iter_mut().filter(is_due) {
            let nearly = untouched | untouched.partners();
            let choices = [untouched, nearly, room].map(|choice| choice & room & allowed);
            let Some(place) = choices.into_iter().find_map(|choice| budget.place_for(choice, size))
            else {
                return false;
            };
            claim.place = Some(place);
            room.remove(place..place + size);
        }
    }
    true
}
