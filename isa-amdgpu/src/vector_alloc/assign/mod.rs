//! Walks the blocks in order, gives each value its registers and rewrites the operands.
//!
//! While the [`Plan`] holds, this only adds the copies for broken affinities. Where it does
//! not, a value takes the best place that is free, and if there is none, others are evicted. That
//! never fails while the demand that [`Liveness`] measures is within the budget.

mod arrange;
mod edges;
mod register_file;

use self::register_file::RegisterFile;
use super::coalesce::Coalescer;
use super::copies::ParallelCopy;
use super::liveness::Liveness;
use super::pack::{Bits, Emitter};
use super::plan::Plan;
use super::sequence::{self, Constraint, Element, RegSequence};
use super::units::{self, RegUnit, RegUnitSet};
use super::{Budget, constants};
use crate::buffers::refill;
use crate::mir::{BlockId, Function, Inst, Op, Operand, Place, Temp};
use halfwave_gpu_ir::Result;
use halfwave_machine_code::{OperandType, Part, Unit};
use halfwave_regalloc_hints::Subreg;
use smallvec::SmallVec;

/// Where each sequence of an instruction starts.
type Starts = SmallVec<[RegUnit; 8]>;

/// The buffers of [`Walk`].
#[derive(Default)]
pub(super) struct Assigner {
    file: RegisterFile,
    copies: ParallelCopy,
    /// Where each value that is live into a block is at the block's start.
    live_in_places: Vec<RegUnit>,
    /// For each temporary that is a parameter, where it is at its block's start.
    param_places: Vec<RegUnit>,
    /// The instructions that define constants.
    constants: Vec<(BlockId, usize, Temp)>,
    insts: Vec<Inst>,
    assignments: Vec<register_file::Assignment>,
    wanted: arrange::Wanted,
}

/// The hints, and the plan that was made from them.
pub(super) struct Guide<'a> {
    pub coalescer: &'a Coalescer,
    pub plan: &'a mut Plan,
}

struct Walk<'a> {
    function: &'a mut Function,
    liveness: &'a Liveness,
    guide: Option<Guide<'a>>,
    budget: &'a Budget,
    state: &'a mut Assigner,
}

impl Assigner {
    pub fn run<'a>(
        &'a mut self,
        function: &'a mut Function,
        liveness: &'a Liveness,
        guide: Option<Guide<'a>>,
        budget: &'a Budget,
    ) -> Result<()> {
        self.file.reset(function.temps.len());
        self.constants.clear();
        refill(&mut self.live_in_places, liveness.live_in.total(), 0);
        refill(&mut self.param_places, function.temps.len(), 0);
        let mut walk = Walk { function, liveness, guide, budget, state: self };
        for block in walk.function.blocks.keys() {
            walk.block(block).and_then(|()| walk.function.check_size())?;
        }
        walk.drop_unread_constants();
        for block in walk.function.blocks.keys() {
            walk.hoist_edge_copies(block);
            walk.function.blocks[block].vector_params.clear();
        }
        Ok(())
    }
}

impl Walk<'_> {
    fn size(&self, temp: Temp) -> u16 {
        self.function.temps[temp].halves()
    }

    fn block(&mut self, id: BlockId) -> Result<()> {
        self.enter(id);
        self.state.insts.clear();
        let insts = std::mem::take(&mut self.function.blocks[id].insts);
        for (inst, step) in insts.iter().zip(self.liveness.entry_step(id) + 1..) {
            let constant = constants::defined_by(self.function, inst);
            self.instruction(inst, step).and_then(|()| self.function.check_size())?;
            if let Some((temp, bits)) = constant {
                self.state.file.set_constant(temp, bits);
                self.state.constants.push((id, self.state.insts.len() - 1, temp));
            }
        }
        self.leave(id)?;
        self.function.blocks[id].insts = std::mem::replace(&mut self.state.insts, insts);
        Ok(())
    }

    fn instruction(&mut self, inst: &Inst, step: u32) -> Result<()> {
        let sequences = self.liveness.sequences(step);
        let mut free = self.state.file.free;
        for index in inst.uses().filter(|&index| self.liveness.is_killed(index)) {
            if let Some(temp) = self.function.operands[index].temp() {
                let place = self.state.file.place(temp);
                free.insert(place..place + self.size(temp));
            }
        }
        let mut starts = Starts::new();
        let simple = match sequences {
            _ if inst.op == Op::Call => false,
            [] => true,
            [result] if result.constraint == Constraint::Result => {
                starts.extend(self.free_place(inst, result, step, &free));
                !starts.is_empty()
            }
            _ => false,
        };
        if simple {
            self.state.file.free = free;
        } else {
            starts = self.arrange(inst, step, free)?;
        }
        if inst.op == Op::Reload
            || inst.opcode().is_some_and(|opcode| opcode.info().unit == Unit::Vmem)
        {
            let results = self.function.defs(inst).iter().filter_map(|result| result.temp());
            results.for_each(|temp| self.state.file.mark_loaded(temp));
        }
        self.rewrite_unconstrained_sources(inst, sequences);
        for ((sequence, &start), index) in
            sequences.iter().zip(&starts).zip(self.liveness.sequence_indices(step))
        {
            if let Some(guide) =
                self.guide.as_mut().filter(|_| sequence.constraint == Constraint::Result)
            {
                guide.plan.follow(
                    guide.coalescer,
                    guide.coalescer.of_sequence(index),
                    start,
                    self.budget.halves,
                );
            }
            self.rewrite_sequence(sequence, start);
        }
        match inst.op {
            Op::Pack => {
                let [low, high] = [0, 1].map(|index| pack_source(self.function.uses(inst)[index]));
                Emitter { function: self.function, insts: &mut self.state.insts }
                    .fill(starts[0], low, high);
            }
            _ => self.state.insts.push(*inst),
        }
        Ok(())
    }

    fn planned(&self, subreg: impl FnOnce(&Coalescer) -> Option<Subreg>) -> Option<RegUnit> {
        let guide = self.guide.as_ref()?;
        guide.plan.place(guide.coalescer, subreg(guide.coalescer)?)
    }

    /// A place for a result that takes no search and no moves.
    fn free_place(
        &self,
        inst: &Inst,
        result: &RegSequence,
        step: u32,
        free: &RegUnitSet,
    ) -> Option<RegUnit> {
        let index = self.liveness.sequence_indices(step).start;
        match result.pinned.or_else(|| self.planned(|coalescer| Some(coalescer.of_sequence(index))))
        {
            Some(start) if free.contains_all(result.units(start)) => Some(start),
            _ if result.width > 2 || result.pinned.is_some() => None,
            Some(_) if self.is_coalesced(index) => None,
            _ => self
                .around_source(inst, free)
                .or_else(|| {
                    self.fallback(
                        |coalescer| Some(coalescer.of_sequence(index)),
                        result.width,
                        *free,
                        step,
                    )
                })
                .or_else(|| self.budget.place_for(*free, result.width)),
        }
    }

    /// Whether the sequence with this index shares its group, so that moving it would cost copies.
    fn is_coalesced(&self, index: usize) -> bool {
        self.guide.as_ref().is_some_and(|Guide { coalescer, .. }| {
            coalescer
                .hints
                .members(coalescer.hints.place(coalescer.of_sequence(index)).0)
                .nth(1)
                .is_some()
        })
    }

    fn fallback(
        &self,
        subreg: impl FnOnce(&Coalescer) -> Option<Subreg>,
        size: u16,
        free: RegUnitSet,
        step: u32,
    ) -> Option<RegUnit> {
        let guide = self.guide.as_ref()?;
        let place =
            guide.plan.fallback(guide.coalescer, subreg(guide.coalescer)?, size, free, step);
        place.filter(|&place| self.budget.is_cheap(place..place + size))
    }

    /// A free register in which a pack finds one of its halves in place already.
    fn around_source(&self, inst: &Inst, free: &RegUnitSet) -> Option<RegUnit> {
        let sources = self.function.uses(inst).iter().zip(0..).filter(|_| inst.op == Op::Pack);
        let mut starts = sources.filter_map(|(&source, side)| {
            let element = Element::of(self.function, source)?;
            (self.state.file.place(element.temp) + element.half).checked_sub(side)
        });
        starts.find(|&start| start % 2 == 0 && free.contains_all(start..start + 2))
    }

    fn rewrite_unconstrained_sources(&mut self, inst: &Inst, sequences: &[RegSequence]) {
        for index in sequence::unconstrained_sources(inst, sequences) {
            let operand = self.function.operands[index];
            let register = match Element::of(self.function, operand) {
                Some(element) => {
                    self.state.file.mark_read(element.temp);
                    units::register(
                        self.state.file.place(element.temp) + element.half,
                        element.size,
                    )
                }
                None if operand.place == Place::Undefined
                    && sequence::takes_vgpr(inst, operand, false) =>
                {
                    units::register(0, 2)
                }
                None => continue,
            };
            self.function.operands[index] = register.with_role(operand.role);
        }
    }

    /// Rewrites the operands of a sequence, and lets the results that are used take their places.
    fn rewrite_sequence(&mut self, sequence: &RegSequence, start: RegUnit) {
        let mut unit = start;
        for index in sequence.operands() {
            let operand = self.function.operands[index];
            let size = sequence::operand_size(self.function, operand);
            if let Some(temp) = operand.temp().filter(|_| {
                sequence.constraint == Constraint::Result && !self.liveness.is_killed(index)
            }) {
                self.state.file.put(temp, unit, size);
            }
            self.function.operands[index] =
                units::register(unit, sequence.width.min(2)).with_role(operand.role);
            unit += size;
        }
    }

    fn emit_copies(&mut self) {
        self.state
            .copies
            .emit(&mut Emitter { function: self.function, insts: &mut self.state.insts });
    }

    /// Removes the definitions of constants that were rematerialised at every use.
    fn drop_unread_constants(&mut self) {
        let Assigner { file, constants, .. } = &mut *self.state;
        constants.retain(|&(.., temp)| !file.was_read(temp));
        for unread in constants.chunk_by(|a, b| a.0 == b.0) {
            let (mut indices, mut index) =
                (unread.iter().map(|constant| constant.1).peekable(), 0..);
            let insts = &mut self.function.blocks[unread[0].0].insts;
            insts.retain(|_| index.next().is_none_or(|index| indices.next_if_eq(&index).is_none()));
        }
    }
}

/// The bits that an allocated source of a pack names.
fn pack_source(source: Operand) -> Bits {
    let constant = match source.place {
        Place::Undefined => return Bits::Any,
        Place::Constant(bits) => Some(bits),
        Place::Fixed(fixed) => fixed.constant_value(OperandType::I32).map(|bits| bits as u32),
        Place::Temp(_) => None,
    };
    let register = source.with_part(Part::Whole).in_slot(0);
    match (constant, source.part) {
        (Some(bits), Part::High) => Bits::Constant((bits >> 16) as u16),
        (Some(bits), _) => Bits::Constant(bits as u16),
        (None, Part::High) => Bits::High(register),
        (None, _) => Bits::Low(register),
    }
}
