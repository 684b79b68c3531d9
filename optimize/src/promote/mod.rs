//! Turns stack slots into values.
//!
//! It takes swept code, in which the address of a private access is a slot, or an index plus a
//! slot. A slot qualifies if its address has no other use. Its bytes are cut into cells that no
//! access splits, and each cell becomes an SSA variable. An indexed access chooses among all the
//! cells, so it only pays for small arrays.

mod rename;
mod uses;

use crate::expr::words;
use crate::graph::Graph;
use crate::{Settings, bytes};
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::{StackSlot, Type};
use halfwave_gpu_ir::Function;
use halfwave_gpu_ir::analysis::Analysis;
use rename::Renamer;
use std::ops::Range;
pub use uses::place;
use uses::{Touch, Uses};

/// The most cells in one round, which keeps a block's parameters within Cranelift's limit.
const MOST_CELLS: usize = 4096;
/// How many selects indexed accesses may cost beyond the private accesses that they save.
const SELECT_ALLOWANCE: u64 = 48;

/// Whether slots that are accessed at a variable index are promoted too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Indexed {
    Keep,
    Promote,
}

/// Some bytes of a slot that are always accessed together.
#[derive(Clone, Copy, Debug)]
struct Cell {
    start: u32,
    ty: Type,
}

#[derive(Debug, Default)]
pub struct Promoter {
    uses: Uses,
    cells: Vec<Cell>,
    /// For each slot that is promoted, its cells in the order of their bytes.
    cells_of: SecondaryMap<StackSlot, Range<usize>>,
    renamer: Renamer,
}

impl Promoter {
    /// Says whether any slot was promoted. `analysis` is that of the last sweep.
    pub fn run(
        &mut self,
        function: &mut Function,
        graph: &Graph,
        analysis: &Analysis,
        settings: &Settings,
        indexed: Indexed,
    ) -> bool {
        self.uses.collect(function, analysis, graph);
        self.cells.clear();
        self.cells_of.clear();
        let mut touches = std::mem::take(&mut self.uses.touches);
        touches.sort_by_key(|touch| (touch.slot, touch.start));
        for of_slot in touches.chunk_by(|a, b| a.slot == b.slot) {
            let (slot, first) = (of_slot[0].slot, self.cells.len());
            let size = function.body.sized_stack_slots[slot].size;
            if self.uses.escapes(slot) {
                continue;
            }
            if of_slot.iter().all(|touch| !touch.indexed) {
                self.cut(of_slot);
            } else if indexed == Indexed::Promote && size <= settings.registers {
                self.cut_array(of_slot, size);
            }
            let registers: u32 =
                self.cells[first..].iter().map(|cell| cell.ty.bytes()).sum::<u32>() / 4;
            if self.cells.len() > MOST_CELLS || registers > 4 * settings.registers {
                self.cells.truncate(first);
            }
            self.cells_of[slot] = first..self.cells.len();
        }
        self.uses.touches = touches;
        if self.cells.is_empty() {
            return false;
        }
        self.uses.expand_bulk_operations(function, |slot| !self.cells_of[slot].is_empty());
        self.renamer.run(function, graph, &self.cells, &self.cells_of);
        for (slot, declared) in function.body.sized_stack_slots.iter_mut() {
            if !self.cells_of[slot].is_empty() {
                (declared.size, declared.align_shift) = (0, 0);
            }
        }
        true
    }

    /// Whether only indexed accesses keep `slot` in memory, as of the last run.
    pub fn waits_for_constant_indices(&self, slot: StackSlot) -> bool {
        !self.uses.escapes(slot)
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
                self.cells.push(Cell { start: first.start, ty: typed.ty });
            } else {
                self.push_even(first.start..end, granule(run, first.start));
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
            self.push_even(0..size - size % granule, granule);
        }
    }

    fn push_even(&mut self, range: Range<u32>, granule: u32) {
        let ty = bytes::carrier(granule);
        self.cells.extend(range.step_by(granule as usize).map(|start| Cell { start, ty }));
    }
}

/// The greatest size, up to a word, that divides every access and its distance from `origin`.
fn granule(touches: &[Touch], origin: u32) -> u32 {
    let bits =
        touches.iter().fold(4, |bits, touch| bits | (touch.start - origin) | touch.ty.bytes());
    1 << bits.trailing_zeros()
}
