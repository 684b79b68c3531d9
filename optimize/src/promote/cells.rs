//! Cuts slots into cells, and finds the cells that an access covers.

use super::Budget;
use super::uses::{Touch, place};
use crate::bytes;
use crate::expr::words;
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::{Inst, InstructionData, StackSlot, Type, Value};
use halfwave_gpu_ir::{Access, Function};
use std::ops::Range;

/// How many selects indexed accesses may cost beyond the private accesses that they save.
const SELECT_ALLOWANCE: u64 = 48;

/// Some bytes of a slot that are always accessed together.
#[derive(Clone, Copy, Debug)]
pub struct Cell {
    pub slot: StackSlot,
    pub start: u32,
    pub ty: Type,
}

/// An access of a promoted slot.
pub struct Site {
    pub access: Access,
    /// The cells that it covers; all the slot's, if it is indexed.
    pub cells: Range<usize>,
    /// The variable and constant parts of its distance into the slot, if it is indexed.
    pub index: Option<(Value, i64)>,
}

#[derive(Debug, Default)]
pub struct Cells {
    cells: Vec<Cell>,
    /// For each slot that is promoted, its cells in the order of their bytes.
    of_slot: SecondaryMap<StackSlot, Range<usize>>,
}

impl Cells {
    pub fn clear(&mut self) {
        self.cells.clear();
        self.of_slot.clear();
    }

    pub fn all(&self) -> &[Cell] {
        &self.cells
    }

    pub fn is_promoted(&self, slot: StackSlot) -> bool {
        !self.of_slot[slot].is_empty()
    }

    pub fn any_is_promoted(&self) -> bool {
        self.cells.iter().any(|cell| self.is_promoted(cell.slot))
    }

    /// Leaves the slot of `cell` in memory after all.
    pub fn give_up(&mut self, cell: usize) {
        self.of_slot[self.cells[cell].slot] = 0..0;
    }

    /// Adds the cells of a slot of `size` bytes, if that pays and they have at most `most_words`.
    /// `touches` are its accesses, sorted by their start.
    pub fn add_slot(&mut self, touches: &[Touch], size: u32, most_words: u32, budget: &mut Budget) {
        let first = self.cells.len();
        if touches.iter().any(|touch| touch.indexed) {
            self.cut_array(touches, size);
        } else {
            self.cut(touches);
        }
        let new = &self.cells[first..];
        let bytes: u32 = new.iter().map(|cell| cell.ty.bytes()).sum();
        let pieces = touches.iter().map(|touch| covering(new, touch.start.into(), touch.ty).len());
        if bytes / 4 > most_words || budget.spend(pieces.sum()).is_none() {
            self.cells.truncate(first);
        }
        self.of_slot[touches[0].slot] = first..self.cells.len();
    }

    /// The access that `inst` makes of a promoted slot, if it makes one.
    pub fn site(&self, function: &Function, inst: Inst) -> Option<Site> {
        let (InstructionData::Load { arg: address, .. }
        | InstructionData::Store { args: [_, address], .. }) = function.body.dfg.insts[inst]
        else {
            return None;
        };
        let place = place(&function.body, address).filter(|place| self.is_promoted(place.slot))?;
        let (all, access) = (self.of_slot[place.slot].clone(), function.access(inst)?);
        let start = place.offset + i64::from(access.offset);
        if let Some(index) = place.index {
            return Some(Site { access, cells: all, index: Some((index, start)) });
        }
        let covered = covering(&self.cells[all.clone()], start, access.ty);
        Some(Site {
            access,
            cells: all.start + covered.start..all.start + covered.end,
            index: None,
        })
    }

    /// Each run of overlapping accesses is one cell if they agree, and else equal small ones.
    fn cut(&mut self, mut touches: &[Touch]) {
        while let [first, ..] = *touches {
            let mut end = first.end();
            let overlap = |touch: &&Touch| {
                let inside = touch.start < end;
                end = if inside { end.max(touch.end()) } else { end };
                inside
            };
            let (run, rest) = touches.split_at(touches.iter().take_while(overlap).count());
            if run.iter().all(|touch| (touch.start, touch.end()) == (first.start, end)) {
                let typed = run.iter().find(|touch| !touch.bulk).unwrap_or(&first);
                self.cells.push(Cell { slot: first.slot, start: first.start, ty: typed.ty });
            } else {
                self.push_even(first.slot, first.start..end, granule(run, first.start));
            }
            touches = rest;
        }
    }

    fn cut_array(&mut self, touches: &[Touch], size: u32) {
        let granule = granule(touches, 0);
        let indexed = touches.iter().filter(|touch| touch.indexed);
        let selects = indexed.count() as u64 * u64::from(size / granule) * 2;
        let saved = touches.iter().map(|touch| u64::from(words(touch.ty))).sum::<u64>();
        if selects <= SELECT_ALLOWANCE + saved {
            self.push_even(touches[0].slot, 0..size - size % granule, granule);
        }
    }

    fn push_even(&mut self, slot: StackSlot, range: Range<u32>, granule: u32) {
        let ty = bytes::carrier(granule);
        self.cells.extend(range.step_by(granule as usize).map(|start| Cell { slot, start, ty }));
    }
}

/// The greatest size, up to a word, that divides every access and its distance from `origin`.
fn granule(touches: &[Touch], origin: u32) -> u32 {
    let bits =
        touches.iter().fold(4, |bits, touch| bits | (touch.start - origin) | touch.ty.bytes());
    1 << bits.trailing_zeros()
}

/// Those of a slot's `cells` that a `ty` at `start` covers.
fn covering(cells: &[Cell], start: i64, ty: Type) -> Range<usize> {
    let first_from = |at| cells.partition_point(|cell| i64::from(cell.start) < at);
    first_from(start)..first_from(start + i64::from(ty.bytes()))
}
