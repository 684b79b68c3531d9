//! Keeps the longest-lived scalars in spill lanes, where far more are live than there are SGPRs.
//!
//! regalloc2 takes time for each value in each block that it lives through, which is quadratic in
//! a deep nest of loops. After this pass, only a bounded number of values live through any block.

use super::partition;
use super::program::LiveInterval;
use crate::frame::LaneRegisters;
use crate::linear_scan::{self, Interval};
use crate::mir::{BlockId, Function, Inst, Operand, Place, Temp, runs};
use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

/// The most values that are left live at once. regalloc2 spills better than this pass does.
pub(super) const LIVE_LIMIT: usize = 128;

/// Evicts values until [`LIVE_LIMIT`] holds, and gives how many lanes from `first_lane` they take.
pub(super) fn evict(
    function: &mut Function,
    intervals: &[LiveInterval],
    registers: LaneRegisters,
    first_lane: u32,
) -> u32 {
    let mut homes = SecondaryMap::new();
    let intervals = intervals.iter().map(|interval| Interval {
        temp: interval.temp,
        dwords: partition::dwords(interval.class),
        times: interval.steps.clone(),
    });
    let count = linear_scan::evict(intervals, LIVE_LIMIT, |temp, lane| {
        homes[temp] = Some(first_lane + lane)
    });
    let mut evictor = Spiller { function, homes, registers, insts: Vec::new() };
    for block in evictor.function.blocks.keys() {
        evictor.block(block);
    }
    count
}

/// Spills each evicted value at its definition, and reloads it for each use.
struct Spiller<'a> {
    function: &'a mut Function,
    homes: SecondaryMap<Temp, Option<u32>>,
    registers: LaneRegisters,
    insts: Vec<Inst>,
}

impl Spiller<'_> {
    fn block(&mut self, id: BlockId) {
        let mut block = std::mem::take(&mut self.function.blocks[id]);
        block.scalar_params.iter().for_each(|&param| self.store(param));
        for run in runs(&block.insts) {
            // One value in two registers would take the constant bus twice.
            let mut loads: SmallVec<[(Place, Place); 4]> = SmallVec::new();
            for index in run.iter().flat_map(Inst::uses) {
                let operand = self.function.operands[index];
                let known = loads.iter().find(|load| load.0 == operand.place).map(|load| load.1);
                let place = known.unwrap_or_else(|| self.reloaded(operand).place);
                loads.push((operand.place, place));
                self.function.operands[index].place = place;
            }
            self.insts.extend_from_slice(run);
            for index in run.iter().flat_map(Inst::defs) {
                let def = self.function.operands[index];
                def.temp().filter(|_| def.dword == 0).into_iter().for_each(|temp| self.store(temp));
            }
        }
        block.exit.uses_mut().iter_mut().for_each(|operand| *operand = self.reloaded(*operand));
        block.scalar_args.iter_mut().for_each(|arg| *arg = self.load(*arg));
        block.insts = std::mem::take(&mut self.insts);
        self.function.blocks[id] = block;
    }

    /// Each register of an evicted value, with the lane that holds it.
    fn places(&self, temp: Temp) -> impl Iterator<Item = (u8, u32)> + use<> {
        (0..self.function.temps[temp].sgprs())
            .zip(self.homes[temp].into_iter().flat_map(|first| first..))
    }

    fn store(&mut self, temp: Temp) {
        for (dword, lane) in self.places(temp) {
            self.insts.push(self.registers.write(
                self.function,
                lane,
                Operand::from(temp).at_dword(dword),
            ));
        }
    }

    fn load(&mut self, temp: Temp) -> Temp {
        if self.homes[temp].is_none() {
            return temp;
        }
        let loaded = self.function.temp(self.function.temps[temp]);
        for (dword, lane) in self.places(temp) {
            let inst =
                self.registers.read(self.function, lane, Operand::from(loaded).at_dword(dword));
            self.insts.push_mut(inst).glued = dword > 0;
        }
        loaded
    }

    fn reloaded(&mut self, operand: Operand) -> Operand {
        operand.temp().map_or(operand, |temp| Operand {
            place: Operand::from(self.load(temp)).place,
            ..operand
        })
    }
}
