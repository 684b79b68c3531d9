//! Cuts slots into partitions, and finds the partitions that an access covers.

use super::Budget;
use super::uses::{Slice, place};
use crate::expr::words;
use crate::{Settings, bytes};
use cranelift_codegen::entity::{EntitySet, SecondaryMap};
use cranelift_codegen::ir::{Inst, InstructionData, StackSlot, Type, Value};
use halfwave_gpu_ir::{Access, Function};
use std::ops::Range;

/// How many selects indexed accesses may cost beyond the private accesses that they save.
const SELECT_ALLOWANCE: u64 = 48;
/// The lengths, in words, of the arrays in which a uniform index picks a register.
const FEWEST_PICKED: u32 = 5;
const MOST_PICKED: u32 = 32;

/// Some bytes of a slot that are always accessed together.
#[derive(Clone, Copy, Debug)]
pub struct Partition {
    pub slot: StackSlot,
    pub start: u32,
    pub ty: Type,
}

/// An access of a promoted slot.
pub struct Site {
    pub access: Access,
    /// The partitions that it covers; all the slot's, if it is indexed.
    pub partitions: Range<usize>,
    /// The variable and constant parts of its distance into the slot, if it is indexed.
    pub index: Option<(Value, i64)>,
    /// Whether that picks a register, rather than being compared with each place.
    pub picks: bool,
}

#[derive(Debug, Default)]
pub struct Partitions {
    partitions: Vec<Partition>,
    /// For each slot that is promoted, its partitions in the order of their bytes.
    of_slot: SecondaryMap<StackSlot, Range<usize>>,
    picked: EntitySet<StackSlot>,
}

impl Partitions {
    pub fn clear(&mut self) {
        self.partitions.clear();
        self.of_slot.clear();
        self.picked.clear();
    }

    pub fn all(&self) -> &[Partition] {
        &self.partitions
    }

    pub fn is_promoted(&self, slot: StackSlot) -> bool {
        !self.of_slot[slot].is_empty()
    }

    pub fn any_is_promoted(&self) -> bool {
        self.partitions.iter().any(|partition| self.is_promoted(partition.slot))
    }

    /// Leaves the slot of `partition` in memory after all.
    pub fn give_up(&mut self, partition: usize) {
        self.of_slot[self.partitions[partition].slot] = 0..0;
    }

    /// Adds the partitions of a slot, if they are not too many for so many `registers`. `slices` are
    /// its accesses, sorted by their start.
    pub fn add_slot(&mut self, slices: &[Slice], registers: u32, budget: &mut Budget) {
        let first = self.partitions.len();
        self.cut(slices);
        self.close_slot(first, slices, registers, budget);
    }

    /// The same for a slot of `size` bytes that has indexed accesses, if that pays.
    pub fn add_array(
        &mut self,
        slices: &[Slice],
        size: u32,
        settings: &Settings,
        budget: &mut Budget,
    ) {
        let first = self.partitions.len();
        self.cut_array(slices, size, settings);
        self.close_slot(first, slices, settings.registers, budget);
    }

    fn close_slot(&mut self, first: usize, slices: &[Slice], registers: u32, budget: &mut Budget) {
        let new = &self.partitions[first..];
        let bytes: u32 = new.iter().map(|partition| partition.ty.bytes()).sum();
        let pieces = slices.iter().map(|slice| covering(new, slice.start.into(), slice.ty).len());
        if bytes / 4 > 4 * registers || budget.spend(pieces.sum()).is_none() {
            self.partitions.truncate(first);
        }
        self.of_slot[slices[0].slot] = first..self.partitions.len();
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
            return Some(Site {
                access,
                partitions: all,
                index: Some((index, start)),
                picks: self.picked.contains(place.slot),
            });
        }
        let covered = covering(&self.partitions[all.clone()], start, access.ty);
        Some(Site {
            access,
            partitions: all.start + covered.start..all.start + covered.end,
            index: None,
            picks: false,
        })
    }

    /// Each run of overlapping accesses is one partition if they agree, and else equal small ones.
    fn cut(&mut self, mut slices: &[Slice]) {
        while let [first, ..] = *slices {
            let mut end = first.end();
            let overlap = |slice: &&Slice| {
                let inside = slice.start < end;
                end = if inside { end.max(slice.end()) } else { end };
                inside
            };
            let (run, rest) = slices.split_at(slices.iter().take_while(overlap).count());
            if run.iter().all(|slice| (slice.start, slice.end()) == (first.start, end)) {
                let typed = run.iter().find(|slice| !slice.bulk).unwrap_or(&first);
                self.partitions.push(Partition {
                    slot: first.slot,
                    start: first.start,
                    ty: typed.ty,
                });
            } else {
                self.push_even(first.slot, first.start..end, granule(run, first.start));
            }
            slices = rest;
        }
    }

    fn cut_array(&mut self, slices: &[Slice], size: u32, settings: &Settings) {
        let granule = granule(slices, 0);
        let indexed = slices.iter().filter(|slice| slice.indexed);
        let selects = indexed.count() as u64 * u64::from(size / granule) * 2;
        let saved = slices.iter().map(|slice| u64::from(words(slice.ty))).sum::<u64>();
        let is_pickable = settings.indexed_registers
            && granule == 4
            && (FEWEST_PICKED..=MOST_PICKED).contains(&(size / 4))
            && slices
                .iter()
                .all(|slice| !slice.is_divergent && (!slice.indexed || slice.ty.bytes() <= 8));
        if is_pickable {
            self.picked.insert(slices[0].slot);
        }
        if is_pickable || selects <= SELECT_ALLOWANCE + saved {
            self.push_even(slices[0].slot, 0..size - size % granule, granule);
        }
    }

    fn push_even(&mut self, slot: StackSlot, range: Range<u32>, granule: u32) {
        let ty = bytes::carrier(granule);
        self.partitions.extend(range.step_by(granule as usize).map(|start| Partition {
            slot,
            start,
            ty,
        }));
    }
}

/// The greatest size, up to a word, that divides every access and its distance from `origin`.
fn granule(slices: &[Slice], origin: u32) -> u32 {
    let bits =
        slices.iter().fold(4, |bits, slice| bits | (slice.start - origin) | slice.ty.bytes());
    1 << bits.trailing_zeros()
}

/// Those of a slot's `partitions` that a `ty` at `start` covers.
fn covering(partitions: &[Partition], start: i64, ty: Type) -> Range<usize> {
    let first_from = |at| partitions.partition_point(|partition| i64::from(partition.start) < at);
    first_from(start)..first_from(start + i64::from(ty.bytes()))
}
