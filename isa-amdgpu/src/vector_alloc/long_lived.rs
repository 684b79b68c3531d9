//! Keeps the longest-lived vector values in memory, where far more cross blocks than can fit.
//!
//! Scheduling and allocation take time for each value in each block that it lives through, which is
//! quadratic in a long run of guarded accesses. After this pass, only a bounded number do.

use crate::linear_scan::{self, Interval};
use crate::mir::{Bank, BlockId, Effect, Function, Inst, Op, Operand, Place, Temp};
use cranelift_entity::{EntityRef, SecondaryMap};
use halfwave_gpu_ir::AddressSpace;

/// With fewer blocks nothing is slow, and the allocator spills better than this pass does.
const FEWEST_BLOCKS: usize = 256;
/// More pairs of a value and a block that it lives through than this take too much memory.
const MOST_CROSSINGS: usize = 1 << 23;
/// The most values that are left to cross a block's start.
const LIVE_LIMIT: usize = 64;

/// About how many SGPRs a function with many blocks needs at once, and else 0.
pub(crate) fn long_lived_sgprs(function: &Function) -> u32 {
    if function.blocks.len() < FEWEST_BLOCKS {
        return 0;
    }
    peak(function, &intervals(function, Bank::Scalar)) / 2
}

/// Evicts values if more than half of them would be spilled from `vgprs` anyway.
pub(crate) fn bound_live_values(function: &mut Function, vgprs: u32) {
    if function.blocks.len() < FEWEST_BLOCKS {
        return;
    }
    let intervals = intervals(function, Bank::Vector);
    let crossings: usize = intervals.iter().map(|interval| interval.times.len()).sum();
    if peak(function, &intervals) > 4 * vgprs || crossings > MOST_CROSSINGS {
        evict(function, intervals, LIVE_LIMIT);
    }
}

/// The most halves of registers that `intervals` take at once.
fn peak(function: &Function, intervals: &[Interval]) -> u32 {
    let mut changes = vec![0; function.blocks.len() + 1];
    for interval in intervals {
        let halves = i32::from(function.temps[interval.temp].size);
        changes[interval.times.start] += halves;
        changes[interval.times.end] -= halves;
    }
    changes.iter().fold((0, 0), |(live, peak), it| (live + it, peak.max(live))).1 as u32
}

/// For each value of `bank` that leaves its block, the blocks at whose ends it may be live.
fn intervals(function: &Function, bank: Bank) -> Vec<Interval> {
    let in_bank = |temp: &Temp| function.temps[*temp].bank == bank;
    let mut spans = SecondaryMap::<Temp, (usize, usize)>::new();
    // The first and last blocks of the loops around the current block, outermost first.
    let mut loops = Vec::new();
    for (id, block) in function.blocks.iter() {
        let here = id.index();
        while loops.pop_if(|&mut (_, latch)| latch < here).is_some() {}
        loops.extend(block.latch.map(|latch| (here, latch.index())));
        let results = block.insts.iter().flat_map(|inst| function.defs(inst));
        let params = block.vector_params.iter().chain(&block.scalar_params).copied();
        let defined = results.filter_map(|result| result.temp()).chain(params);
        defined.filter(in_bank).for_each(|it| spans[it] = (here, here));
        let sources = block.insts.iter().flat_map(|inst| function.uses(inst));
        let sources = sources.chain(&block.vector_args).chain(block.exit.uses());
        let used = sources.filter_map(|it| it.temp()).chain(block.scalar_args.iter().copied());
        for temp in used.filter(in_bank) {
            let (start, end) = &mut spans[temp];
            let entered = loops.get(loops.partition_point(|&(header, _)| header <= *start));
            *end = entered.map_or(here, |&(_, latch)| latch + 1).max(*end);
        }
    }
    let crossing = spans.iter().filter(|(_, (start, end))| start < end);
    let mut intervals: Vec<_> = crossing
        .map(|(temp, &(start, end))| Interval { temp, dwords: 1, times: start..end })
        .collect();
    intervals.sort_by_key(|interval| interval.times.start);
    intervals
}

fn evict(function: &mut Function, intervals: Vec<Interval>, limit: usize) {
    let mut homes = SecondaryMap::new();
    let dwords =
        linear_scan::evict(intervals.into_iter(), limit, |temp, home| homes[temp] = Some(4 * home));
    function.outline.spill_bytes = 4 * dwords;
    let mut spiller = Spiller { function, homes, names: SecondaryMap::new(), insts: Vec::new() };
    spiller.function.blocks.keys().for_each(|block| spiller.block(block));
}

/// Stores each evicted value at its definition, and reloads it once in each other block that uses it.
struct Spiller<'a> {
    function: &'a mut Function,
    homes: SecondaryMap<Temp, Option<u32>>,
    /// The last block that had each value in a register, and as which temporary.
    names: SecondaryMap<Temp, Option<(BlockId, Temp)>>,
    insts: Vec<Inst>,
}

impl Spiller<'_> {
    fn block(&mut self, id: BlockId) {
        let mut block = std::mem::take(&mut self.function.blocks[id]);
        block.vector_params.iter().for_each(|&param| self.store(id, param));
        // No access goes inside whole-wave code, where it would be made for inactive lanes too.
        let mut is_whole_wave = false;
        let stretches = block.insts.split_inclusive(|inst| {
            is_whole_wave ^= matches!(inst.op, Op::EnterWholeWave | Op::LeaveWholeWave);
            !is_whole_wave
        });
        for stretch in stretches {
            let results = || stretch.iter().flat_map(Inst::defs);
            for temp in results().filter_map(|index| self.function.operands[index].temp()) {
                self.names[temp] = Some((id, temp));
            }
            for index in stretch.iter().flat_map(Inst::uses) {
                self.function.operands[index] = self.reloaded(id, self.function.operands[index]);
            }
            self.insts.extend_from_slice(stretch);
            for index in results() {
                self.function.operands[index].temp().into_iter().for_each(|it| self.store(id, it));
            }
        }
        block.vector_args.iter_mut().for_each(|arg| *arg = self.reloaded(id, *arg));
        block.insts = std::mem::take(&mut self.insts);
        self.function.blocks[id] = block;
    }

    fn store(&mut self, block: BlockId, temp: Temp) {
        if let Some(home) = self.homes[temp] {
            self.names[temp] = Some((block, temp));
            self.access(Op::Spill, &[], &[temp.into()], home);
        }
    }

    fn reloaded(&mut self, block: BlockId, operand: Operand) -> Operand {
        let Some((temp, home)) = operand.temp().and_then(|it| Some((it, self.homes[it]?))) else {
            return operand;
        };
        let known = self.names[temp].filter(|name| name.0 == block).map(|name| name.1);
        let name = known.unwrap_or_else(|| {
            let name = self.function.temp(self.function.temps[temp]);
            self.access(Op::Reload, &[name.into()], &[], home);
            name
        });
        self.names[temp] = Some((block, name));
        Operand { place: Place::Temp(name), ..operand }
    }

    fn access(&mut self, op: Op, results: &[Operand], sources: &[Operand], home: u32) {
        let inst = self.insts.push_mut(self.function.inst(op, results, sources));
        (inst.mods.imm, inst.effect) = (home as i32, Effect::Ordered(Some(AddressSpace::Private)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mir::Phase;
    use crate::mir::testing::{Behaviour, Generator, assert_valid, seeds};
    use crate::vector_alloc::Allocator;
    use crate::vector_alloc::tests::request;
    use halfwave_machine_code::Target;

    #[test]
    fn eviction_keeps_what_every_instruction_reads() {
        let (mut allocator, mut evicted) = (Allocator::default(), 0);
        let targets = [Target::GFX1100, Target::HAWAII, Target::GFX942];
        for (seed, target) in seeds().zip(targets.into_iter().cycle()) {
            let (mut function, least) = Generator::vector_function(target, seed);
            let behaviour = Behaviour::of(&function);
            let intervals = intervals(&function, Bank::Vector);
            evict(&mut function, intervals, seed as usize % 4);
            evicted += usize::from(function.outline.spill_bytes > 0);
            let request = request([least, 256][seed as usize % 2], true);
            allocator.run(&mut function, &request, None).unwrap();
            assert_valid(&mut function, Phase::VgprsAllocated);
            assert!(behaviour.is_kept_by(&function), "seed {seed} on {target}\n{function}");
        }
        assert!(evicted >= seeds().count() / 2);
    }
}
