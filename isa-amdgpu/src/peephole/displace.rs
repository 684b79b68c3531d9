//! Gives accesses of LDS a nearer address register, where their offsets are too large to pair.

use crate::mir::{BlockId, Class, Function, Idiom, Inst, Operand, Place, Role, Temp};
use cranelift_entity::SecondaryMap;
use halfwave_machine_code::{Opcode, Space};
use std::cell::LazyCell;

/// The greatest offset of a two-address instruction, in elements.
const REACH: i32 = u8::MAX as i32;

#[derive(Clone, Copy)]
struct Single {
    base: Temp,
    opcode: Opcode,
    bytes: i32,
    offset: i32,
    position: usize,
}

impl Single {
    fn of(function: &Function, inst: &Inst, position: usize) -> Option<Self> {
        let opcode = inst.opcode().filter(|_| inst.idiom == Idiom::Aligned)?;
        let bytes = opcode.info().memory.filter(|it| it.space == Space::Lds)?.access.bytes().into();
        let base = function.uses(inst).iter().find(|it| it.role == Role::ADDRESS)?.temp()?;
        (bytes <= 8).then_some(Self { base, opcode, bytes, offset: inst.mods.imm, position })
    }
}

/// Says whether anything changed.
pub(super) fn run(function: &mut Function) -> bool {
    let mut groups = Vec::new();
    let lives = LazyCell::new(|| lives(function));
    for (id, block) in function.blocks.iter().filter(|_| function.target.has(Opcode::VAddU32)) {
        let singles =
            block.insts.iter().enumerate().filter_map(|(at, it)| Single::of(function, it, at));
        let mut singles: Vec<_> = singles.collect();
        singles.sort_by_key(|it| (it.base, it.opcode as u16, it.offset));
        let mut rest = &singles[..];
        while let [first, ..] = *rest {
            let is_near = |it: &&Single| {
                (it.base, it.opcode) == (first.base, first.opcode)
                    && it.offset - first.offset <= REACH * it.bytes
            };
            let group;
            (group, rest) = rest.split_at(rest.iter().take_while(is_near).count());
            if group.len() < 2 || group[group.len() - 1].offset <= REACH * first.bytes {
                continue;
            }
            // Outside the loop the sum is free, if it takes over the register.
            let (home, uses_in_loops) = lives[first.base];
            let is_outside = |&home: &BlockId| function.blocks[home].loop_depth == 0;
            let outside = home
                .filter(is_outside)
                .filter(|_| block.loop_depth > 0 && uses_in_loops == group.len());
            if outside.is_some() || group.len() >= 4 {
                groups.push((id, outside, group.to_vec()));
            }
        }
    }
    drop(lives);
    let mut sums: Vec<_> = groups
        .iter()
        .map(|(id, outside, group)| displace(function, *id, *outside, group))
        .collect();
    sums.sort_by_key(|&(block, position, _)| std::cmp::Reverse((block, position)));
    for run in sums.chunk_by(|a, b| a.0 == b.0) {
        let insts = &mut function.blocks[run[0].0].insts;
        run.iter().for_each(|&(_, position, sum)| insts.insert(position, sum));
    }
    !sums.is_empty()
}

/// For each temporary, its block and how many uses it has in loops.
fn lives(function: &Function) -> SecondaryMap<Temp, (Option<BlockId>, usize)> {
    let mut lives = SecondaryMap::<Temp, (Option<BlockId>, usize)>::new();
    for (id, block) in function.blocks.iter() {
        for inst in &block.insts {
            function
                .defs(inst)
                .iter()
                .filter_map(|it| it.temp())
                .for_each(|it| lives[it].0 = Some(id));
            let sources = function.uses(inst).iter().filter_map(|it| it.temp());
            sources.for_each(|it| lives[it].1 += usize::from(block.loop_depth > 0));
        }
    }
    lives
}

/// Rewrites the accesses, and gives the sum that they need and where it belongs.
fn displace(
    function: &mut Function,
    id: BlockId,
    outside: Option<BlockId>,
    group: &[Single],
) -> (BlockId, usize, Inst) {
    let (Single { base, offset, .. }, near) = (group[0], function.temp(Class::WORD));
    for single in group {
        let inst = &mut function.blocks[id].insts[single.position];
        inst.mods.imm -= offset;
        let sources = function.operands[inst.uses()].iter_mut();
        sources.filter(|it| it.role == Role::ADDRESS).for_each(|it| it.place = Place::Temp(near));
    }
    let sources = [Operand::word(offset as u32, function.target), base.into()];
    let mut sum = function.plain_inst(Opcode::VAddU32, &[near.into()], &sources);
    let first = group.iter().map(|it| it.position).fold(usize::MAX, usize::min);
    sum.line = function.blocks[id].insts[first].line;
    match outside {
        Some(home) => (home, function.blocks[home].insts.len(), sum),
        None => (id, first, sum),
    }
}
