//! Which halves are taken at which points: one bit for each, in rows of 64 points.

use super::units::{Unit, Units};
use crate::buffers::refill;
use std::ops::Range;

const ROW_POINTS: u32 = u64::BITS;
/// How many rows ahead it is worth knowing that a half stays free.
const ROWS_AHEAD: usize = 8;

/// Some halves of a group, at some points of one row.
#[derive(Clone, Copy)]
pub(super) struct Stroke {
    row: u32,
    /// Halves from the start of the group.
    offset: u16,
    size: u16,
    points: u64,
}

/// The strokes that cover `size` halves from `offset` at these points.
pub(super) fn strokes(offset: u16, size: u16, points: Range<u32>) -> impl Iterator<Item = Stroke> {
    (points.start / ROW_POINTS..points.end.div_ceil(ROW_POINTS)).map(move |row| {
        let from = |point: u32| u64::MAX.unbounded_shl(point.saturating_sub(ROW_POINTS * row));
        Stroke { row, offset, size, points: from(points.start) & !from(points.end) }
    })
}

#[derive(Default)]
pub(super) struct Chart {
    /// For each row and each half, the points at which the half is taken.
    taken: Vec<u64>,
    /// For each row, the halves that are free at some point of it.
    open: Vec<Units>,
    halves: usize,
}

impl Chart {
    pub fn reset(&mut self, points: u32, halves: u16) {
        let rows = points.div_ceil(ROW_POINTS) as usize;
        self.halves = halves.into();
        refill(&mut self.taken, rows * self.halves, 0);
        refill(&mut self.open, rows, Units::below(halves));
    }

    fn cells(&self, stroke: &Stroke, start: Unit) -> Range<usize> {
        let first = stroke.row as usize * self.halves + usize::from(start + stroke.offset);
        first..first + usize::from(stroke.size)
    }

    fn is_blocked(&self, stroke: &Stroke, start: Unit) -> bool {
        self.taken[self.cells(stroke, start)].iter().any(|taken| taken & stroke.points != 0)
    }

    pub fn draw(&mut self, strokes: &[Stroke], start: Unit) {
        for stroke in strokes {
            for (cell, unit) in self.cells(stroke, start).zip(start + stroke.offset..) {
                self.taken[cell] |= stroke.points;
                if self.taken[cell] == u64::MAX {
                    self.open[stroke.row as usize].remove(unit..unit + 1);
                }
            }
        }
    }

    /// The lowest start up to `last` that `suits`, and at which `strokes` and `extra` are all free.
    pub fn first_fit(
        &self,
        strokes: &[Stroke],
        extra: &[Stroke],
        last: Unit,
        suits: impl Fn(Unit) -> bool,
    ) -> Option<Unit> {
        let Some(mut obstacle) = strokes.first() else {
            return (0..=last).find(|&start| suits(start));
        };
        let (offset, open) = (obstacle.offset, self.open[obstacle.row as usize]);
        let starts = open.iter().filter_map(|unit| unit.checked_sub(offset));
        starts.take_while(|&start| start <= last).find(|&start| {
            // What is blocked in one place is likely to be blocked in the next.
            if !suits(start) || self.is_blocked(obstacle, start) {
                return false;
            }
            let blocked = strokes.iter().chain(extra).find(|stroke| self.is_blocked(stroke, start));
            blocked.inspect(|&stroke| obstacle = stroke).is_none()
        })
    }

    /// For how many points from `point` on the half is free, up to a few hundred.
    pub fn free_time(&self, unit: Unit, point: u32) -> u32 {
        let (row, skipped) = (point / ROW_POINTS, point % ROW_POINTS);
        let mut ahead = u64::MAX << skipped;
        let mut time = 0;
        for cells in self.taken[row as usize * self.halves..].chunks(self.halves).take(ROWS_AHEAD) {
            let taken = cells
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
