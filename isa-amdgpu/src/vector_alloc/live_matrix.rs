//! Which halves are live at which program points, as a bit matrix in rows of 64 points.

use super::units::{RegUnit, RegUnitSet};
use crate::buffers::refill;
use std::ops::Range;

const ROW_POINTS: u32 = u64::BITS;
/// How many rows ahead it is worth knowing that a half stays free.
const ROWS_AHEAD: usize = 8;

/// A part of a group's live range: some of its halves, at some points of one row.
#[derive(Clone, Copy)]
pub(super) struct LiveMask {
    row: u32,
    /// Halves from the start of the group.
    offset: u16,
    size: u16,
    points: u64,
}

/// The masks that cover `size` halves from `offset` at these points.
pub(super) fn masks(offset: u16, size: u16, points: Range<u32>) -> impl Iterator<Item = LiveMask> {
    (points.start / ROW_POINTS..points.end.div_ceil(ROW_POINTS)).map(move |row| {
        let from = |point: u32| u64::MAX.unbounded_shl(point.saturating_sub(ROW_POINTS * row));
        LiveMask { row, offset, size, points: from(points.start) & !from(points.end) }
    })
}

#[derive(Default)]
pub(super) struct LiveMatrix {
    /// For each row and each half, the points at which the half is taken.
    taken: Vec<u64>,
    /// For each row, the halves that are free at some point of it.
    open: Vec<RegUnitSet>,
    halves: usize,
}

impl LiveMatrix {
    pub fn reset(&mut self, points: u32, halves: u16) {
        let rows = points.div_ceil(ROW_POINTS) as usize;
        self.halves = halves.into();
        refill(&mut self.taken, rows * self.halves, 0);
        refill(&mut self.open, rows, RegUnitSet::below(halves));
    }

    fn words(&self, mask: &LiveMask, start: RegUnit) -> Range<usize> {
        let first = mask.row as usize * self.halves + usize::from(start + mask.offset);
        first..first + usize::from(mask.size)
    }

    fn interferes(&self, mask: &LiveMask, start: RegUnit) -> bool {
        self.taken[self.words(mask, start)].iter().any(|taken| taken & mask.points != 0)
    }

    pub fn occupy(&mut self, masks: &[LiveMask], start: RegUnit) {
        for mask in masks {
            for (word, unit) in self.words(mask, start).zip(start + mask.offset..) {
                self.taken[word] |= mask.points;
                if self.taken[word] == u64::MAX {
                    self.open[mask.row as usize].remove(unit..unit + 1);
                }
            }
        }
    }

    /// The lowest start up to `last` that `suits`, and at which `masks` and `extra` are all free.
    pub fn first_fit(
        &self,
        masks: &[LiveMask],
        extra: &[LiveMask],
        last: RegUnit,
        suits: impl Fn(RegUnit) -> bool,
    ) -> Option<RegUnit> {
        let Some(mut conflict) = masks.first() else {
            return (0..=last).find(|&start| suits(start));
        };
        let (offset, open) = (conflict.offset, self.open[conflict.row as usize]);
        let starts = open.iter().filter_map(|unit| unit.checked_sub(offset));
        starts.take_while(|&start| start <= last).find(|&start| {
            // What interferes in one place is likely to interfere in the next.
            if !suits(start) || self.interferes(conflict, start) {
                return false;
            }
            let found = masks.iter().chain(extra).find(|mask| self.interferes(mask, start));
            found.inspect(|&mask| conflict = mask).is_none()
        })
    }

    /// For how many points from `point` on the half is free, up to a few hundred.
    pub fn free_time(&self, unit: RegUnit, point: u32) -> u32 {
        let (row, skipped) = (point / ROW_POINTS, point % ROW_POINTS);
        let mut ahead = u64::MAX << skipped;
        let mut time = 0;
        for words in self.taken[row as usize * self.halves..].chunks(self.halves).take(ROWS_AHEAD) {
            let taken = words
                .get(usize::from(unit))
                .map_or(0, |taken| taken & std::mem::replace(&mut ahead, u64::MAX));
            time += taken.trailing_zeros();
            if taken != 0 {
                break;
            }
        }
        time - skipped
    }
}
