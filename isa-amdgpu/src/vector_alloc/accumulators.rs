//! Moves coalesced groups to AGPRs until what is left fits the VGPRs.
//!
//! Matrix instructions and the data of accesses can name either file. Any other instruction gets a
//! copy in a VGPR, so the groups that need the fewest copies go first. A group keeps its AGPRs for
//! its whole life, so a loop that only multiplies and loads has no copy.

use super::coalesce::Coalescer;
use super::live_matrix::{LiveMask, LiveMatrix};
use super::liveness::{self, Liveness};
use super::pack::Emitter;
use super::units::RegUnit;
use crate::buffers::refill;
use crate::mir::{BlockId, Class, Exit, Function, Inst, Operand, Place, Role, Temp};
use cranelift_entity::EntityRef;
use halfwave_machine_code::{self as mc, Opcode, OperandClass};
use halfwave_regalloc_hints::{Group, Placement};
use smallvec::SmallVec;
use std::cmp::Reverse;

type Operands = SmallVec<[Operand; 32]>;

#[derive(Default)]
pub(super) struct Accumulators {
    /// For each group, how often a word of it would be copied.
    costs: Vec<u64>,
    starts: Vec<Option<RegUnit>>,
    /// For each temporary, its AGPR.
    registers: Vec<Option<u8>>,
    /// For each point, the halves that are in VGPRs.
    pressure: Vec<i32>,
    matrix: LiveMatrix,
    masks: Vec<LiveMask>,
}

/// Whether the operands in `role` could be AGPRs.
fn takes_agprs(inst: &Inst, role: Role, is_result: bool) -> bool {
    let Some(info) = inst.opcode().map(|opcode| opcode.info()) else { return false };
    let slot = role.described_by(info, is_result).filter(|_| role != Role::Tied);
    slot.is_some_and(|slot| {
        matches!(slot.class, OperandClass::Vector | OperandClass::VectorOrInline)
    })
}

/// Whether the operands in `role` must be in the same file as the instruction's result and data.
fn is_linked(inst: &Inst, role: Role, is_result: bool) -> bool {
    let multiplies = inst.opcode().is_some_and(|opcode| opcode.info().matrix.is_some());
    let data = if multiplies { [Role::ADDEND; 2] } else { [Role::DATA, Role::DATA2] };
    is_result || role == Role::Tied || data.contains(&role)
}

/// The results and then the sources of `inst`, by role.
fn tuples<'a>(function: &'a Function, inst: &Inst) -> impl Iterator<Item = (&'a [Operand], bool)> {
    let split = |operands: &'a [Operand], is_result| {
        operands.chunk_by(|a, b| a.role == b.role).map(move |tuple| (tuple, is_result))
    };
    split(function.defs(inst), true).chain(split(function.uses(inst), false))
}

impl Accumulators {
    /// Aims to leave no more than `halves` in VGPRs, with `agprs` to move the rest to.
    pub fn run(
        &mut self,
        function: &mut Function,
        liveness: &Liveness,
        coalescer: &Coalescer,
        (halves, agprs): (u16, u32),
    ) {
        self.weigh(function, coalescer);
        self.choose(function, liveness, coalescer, halves, agprs);
        self.registers.clear();
        self.registers.extend(function.temps.keys().map(|temp| {
            let (group, offset) = coalescer.hints.place(coalescer.of_temp(temp)?);
            Some(((self.starts[group.index()]? + offset) / 2) as u8)
        }));
        function.blocks.keys().for_each(|block| self.rewrite_block(function, block));
        for block in function.blocks.values_mut() {
            block.vector_params.retain(|param| self.registers[param.index()].is_none());
        }
    }

    fn weigh(&mut self, function: &Function, coalescer: &Coalescer) {
        refill(&mut self.costs, coalescer.hints.groups().len(), 0);
        let place =
            |operand: &Operand| Some(coalescer.hints.place(coalescer.of_temp(operand.temp()?)?));
        for block in function.blocks.values() {
            let mut charge = |operand: &Operand| {
                place(operand)
                    .inspect(|it| self.costs[it.0.index()] += u64::from(block.frequency()));
            };
            for inst in &block.insts {
                // Data that come from two groups would both have to move.
                let has_pair = function.uses(inst).iter().any(|it| it.role == Role::DATA2)
                    && inst.opcode().is_some_and(|opcode| opcode.info().memory.is_some());
                for (tuple, is_result) in tuples(function, inst) {
                    let first = place(&tuple[0]);
                    let follows = |(operand, step): (&Operand, u16)| {
                        first.is_some_and(|(group, at)| {
                            place(operand) == Some((group, at + 2 * step))
                        })
                    };
                    let is_whole = tuple.iter().zip(0..).all(follows);
                    if has_pair || !(is_whole && takes_agprs(inst, tuple[0].role, is_result)) {
                        tuple.iter().for_each(&mut charge);
                    }
                }
            }
            if let Exit::Jump(target) = block.exit {
                for (arg, &param) in
                    block.vector_args.iter().zip(&function.blocks[target].vector_params)
                {
                    if place(arg) != place(&param.into()) {
                        charge(arg);
                    }
                }
            }
        }
    }

    fn choose(
        &mut self,
        function: &Function,
        liveness: &Liveness,
        coalescer: &Coalescer,
        halves: u16,
        agprs: u32,
    ) {
        let (hints, points) = (&coalescer.hints, liveness::reading(liveness.steps()));
        let mut members: Vec<(Group, Temp)> = (function.temps.keys())
            .filter_map(|temp| Some((hints.place(coalescer.of_temp(temp)?).0, temp)))
            .collect();
        members.sort_unstable();
        let ranges = |members: &[(Group, Temp)]| -> Vec<_> {
            let ranges = members.iter().flat_map(|member| liveness.ranges(member.1));
            ranges.map(|range| range.start as usize..range.end as usize).collect()
        };
        refill(&mut self.pressure, points as usize + 1, 0);
        for range in ranges(&members) {
            self.pressure[range].iter_mut().for_each(|pressure| *pressure += 2);
        }
        let mut groups: Vec<_> =
            members.chunk_by(|a, b| a.0 == b.0).map(|it| (it[0].0, ranges(it))).collect();
        groups.sort_by_cached_key(|(group, ranges)| {
            let area: usize = ranges.iter().map(ExactSizeIterator::len).sum();
            ((self.costs[group.index()] << 20) / area.max(1) as u64, Reverse(area))
        });
        refill(&mut self.starts, hints.groups().len(), None);
        self.matrix.reset(points, 2 * agprs as u16);
        for (group, ranges) in groups {
            let shape = hints.shape(group);
            let is_crowded = |range: &std::ops::Range<usize>| {
                self.pressure[range.clone()].iter().any(|&pressure| pressure > halves.into())
            };
            let (Placement::Aligned(alignment), Some(last), true) = (
                shape.placement,
                (2 * agprs as u16).checked_sub(shape.size),
                ranges.iter().any(is_crowded),
            ) else {
                continue;
            };
            coalescer.collect_masks(group, &mut self.masks);
            let is_aligned = |start: RegUnit| start.is_multiple_of(alignment);
            if let Some(start) = self.matrix.first_fit(&self.masks, &[], last, is_aligned) {
                self.matrix.occupy(&self.masks, start);
                self.starts[group.index()] = Some(start);
                ranges.into_iter().flatten().for_each(|point| self.pressure[point] -= 2);
            }
        }
    }

    fn register(&self, operand: Operand) -> Option<u8> {
        *self.registers.get(operand.temp()?.index())?
    }

    /// The first AGPR of a tuple that lies in them as an instruction needs it.
    fn start_of(&self, tuple: &[Operand]) -> Option<u8> {
        let first = self.register(tuple[0]).filter(|first| tuple.len() == 1 || first % 2 == 0)?;
        let in_order = |(&operand, step)| self.register(operand) == first.checked_add(step);
        let is_whole = tuple.iter().all(|operand| operand.part == mc::Part::Whole);
        (is_whole && tuple.iter().zip(0..).all(in_order)).then_some(first)
    }

    /// `operand`, or if that is in an AGPR, a new copy of it.
    fn read(&self, operand: Operand, out: &mut Emitter) -> Operand {
        let Some(register) = self.register(operand) else { return operand };
        let copy = out.function.temp(Class::WORD);
        out.emit(Opcode::VAccvgprReadB32, &[copy.into()], &[mc::Operand::Agpr(register).into()]);
        Operand { place: Place::Temp(copy), ..operand }
    }

    fn rewrite_block(&self, function: &mut Function, id: BlockId) {
        let (old, mut insts) = (std::mem::take(&mut function.blocks[id].insts), Vec::new());
        let out = &mut Emitter { function, insts: &mut insts };
        old.iter().for_each(|inst| self.rewrite(inst, out));
        if let Exit::Jump(target) = out.function.blocks[id].exit {
            let args = std::mem::take(&mut out.function.blocks[id].vector_args);
            let mut writes = Vec::new();
            for (arg, param) in
                args.into_iter().zip(out.function.blocks[target].vector_params.clone())
            {
                match self.register(param.into()) {
                    None => {
                        let arg = self.read(arg, out);
                        out.function.blocks[id].vector_args.push(arg);
                    }
                    to if arg.temp().is_none() || self.register(arg) == to => {}
                    Some(to) => writes.push((to, self.read(arg, out))),
                }
            }
            writes.into_iter().for_each(|(to, from)| write(to, from, out));
        }
        function.blocks[id].insts = insts;
    }

    fn rewrite(&self, inst: &Inst, out: &mut Emitter) {
        let function = &*out.function;
        if function.operands[inst.operands()].iter().all(|&it| self.register(it).is_none()) {
            return out.insts.push(*inst);
        }
        let start = |tuple: &[Operand], is_result| {
            self.start_of(tuple).filter(|_| takes_agprs(inst, tuple[0].role, is_result))
        };
        let written = tuples(function, inst).next().filter(|first| first.1);
        let written = written.and_then(|(tuple, _)| Some((start(tuple, true)?, tuple.len())));
        // A product may write over its addend, but over no other source, and not over a part.
        let is_clear = |tuple: &[Operand], first: u8| {
            written.is_none_or(|(result, words)| {
                let [first, result] = [first, result].map(usize::from);
                first + tuple.len() <= result
                    || result + words <= first
                    || first == result && tuple[0].role == Role::ADDEND
            })
        };
        let usable = |tuple, is_result| {
            start(tuple, is_result).filter(|&it| is_result || is_clear(tuple, it))
        };
        let all_linked = tuples(function, inst)
            .filter(|&(tuple, is_result)| is_linked(inst, tuple[0].role, is_result))
            .all(|(tuple, is_result)| {
                usable(tuple, is_result).is_some()
                    || !is_result && matches!(tuple[0].place, Place::Fixed(_))
            });
        let plan: Vec<_> = tuples(function, inst)
            .map(|(tuple, is_result)| {
                let may_stay = all_linked || !is_linked(inst, tuple[0].role, is_result);
                (
                    Operands::from_slice(tuple),
                    is_result,
                    usable(tuple, is_result).filter(|_| may_stay),
                )
            })
            .collect();
        let (mut results, mut sources, mut writes) = (Operands::new(), Operands::new(), Vec::new());
        for (tuple, is_result, first) in plan {
            let named =
                first.map(|it| Operand::fixed(mc::Operand::Agpr(it)).with_role(tuple[0].role));
            match (named, is_result) {
                (Some(named), true) => results.push(named),
                (Some(named), false) => sources.push(named),
                (None, false) => sources.extend(tuple.into_iter().map(|it| self.read(it, out))),
                (None, true) => results.extend(tuple.into_iter().map(|mut result| {
                    if let Some(register) = self.register(result) {
                        result.place = Place::Temp(out.function.temp(Class::WORD));
                        writes.push((register, Operand::new(result.place)));
                    }
                    result
                })),
            }
        }
        let operands = out.function.inst(inst.op, &results, &sources);
        out.insts.push(inst.with_operands_of(operands));
        writes.into_iter().for_each(|(to, from)| write(to, from, out));
    }
}

fn write(register: u8, source: Operand, out: &mut Emitter) {
    out.emit(Opcode::VAccvgprWriteB32, &[mc::Operand::Agpr(register).into()], &[source]);
}
