//! Carries the places of values from block to block.
//!
//! The first edge into a block decides where its values are, and the others copy to match.

use super::Walk;
use super::register_file::{self, Assignment};
use crate::mir::{Block, BlockId, Exit, Inst, Operand, Test};
use crate::vector_alloc::constants;
use crate::vector_alloc::sequence::{self, Element};
use crate::vector_alloc::units::{self, RegUnit, RegUnitSet};
use cranelift_entity::EntityRef;
use halfwave_gpu_ir::{Error, Result};
use halfwave_machine_code::CompareKind;

/// Skipping a block takes about this many instructions, so more copies than this stay in it.
const MOST_HOISTED: usize = 4;

impl Walk<'_> {
    /// Sets the file to what it is at the start of a block.
    pub(super) fn enter(&mut self, id: BlockId) {
        self.state.file.free = self.budget.units;
        for (&temp, index) in
            self.liveness.live_in.of(id).iter().zip(self.liveness.live_in.indices(id))
        {
            self.state.file.put(temp, self.state.live_in_places[index], self.size(temp));
        }
        for &param in
            self.function.blocks[id].vector_params.iter().filter(|&&p| self.liveness.is_used(p))
        {
            self.state.file.put(param, self.state.param_places[param.index()], self.size(param));
        }
    }

    pub(super) fn leave(&mut self, id: BlockId) -> Result<()> {
        let exit = self.function.blocks[id].exit;
        for &target in exit.successors() {
            if self.function.blocks[target].predecessors.iter().all(|&other| other >= id) {
                self.choose_entry_places(id, target)?;
            }
        }
        let Exit::Jump(target) = exit else { return Ok(()) };
        let super::Assigner { file, copies, live_in_places, param_places, .. } = &mut *self.state;
        for (&temp, &place) in self
            .liveness
            .live_in
            .of(target)
            .iter()
            .zip(&live_in_places[self.liveness.live_in.indices(target)])
        {
            if file.place(temp) != place {
                file.copy(
                    sequence::content(temp, 0),
                    place..place + self.function.temps[temp].halves(),
                    copies,
                );
            }
        }
        let params = &self.function.blocks[target].vector_params;
        for (&arg, &param) in self.function.blocks[id].vector_args.iter().zip(params) {
            if let Some(element) =
                Element::of(self.function, arg).filter(|_| self.liveness.is_used(param))
            {
                let place = param_places[param.index()];
                file.copy(element.content(), place..place + element.size, copies);
            }
        }
        self.function.blocks[id].vector_args.clear();
        self.emit_copies();
        Ok(())
    }

    fn choose_entry_places(&mut self, from: BlockId, target: BlockId) -> Result<()> {
        let live_in = self.liveness.live_in.of(target);
        let mut room = self.budget.units;
        for (&temp, index) in live_in.iter().zip(self.liveness.live_in.indices(target)) {
            let place = self.state.file.place(temp);
            self.state.live_in_places[index] = place;
            room.remove(place..place + self.size(temp));
        }
        let mut assignments = std::mem::take(&mut self.state.assignments);
        assignments.clear();
        let params = self.function.blocks[target]
            .vector_params
            .iter()
            .zip(&self.function.blocks[from].vector_args);
        assignments.extend(params.filter(|(param, _)| self.liveness.is_used(**param)).map(
            |(&param, &arg)| {
                let planned = self.planned(|coalescer| coalescer.of_temp(param));
                let passed = Element::of(self.function, arg)
                    .map(|element| self.state.file.place(element.temp) + element.half);
                Assignment::new(param, self.size(param), true, [planned, passed])
            },
        ));
        let param_count = assignments.len();
        if param_count > 0
            && !register_file::assign_all(
                &mut assignments,
                room,
                RegUnitSet::default(),
                self.budget,
            )
        {
            // Lone halves leave too few whole registers.
            assignments.iter_mut().for_each(|assignment| assignment.place = None);
            let stay = |temp| {
                Assignment::new(
                    temp,
                    self.size(temp),
                    true,
                    [Some(self.state.file.place(temp)), None],
                )
            };
            assignments.splice(0..0, live_in.iter().copied().map(stay));
            if !register_file::assign_all(
                &mut assignments,
                self.budget.units,
                RegUnitSet::default(),
                self.budget,
            ) {
                return Err(Error::internal(format!(
                    "no room in the vector registers at {target}"
                )));
            }
        }
        let (moved, params) = assignments.split_at(assignments.len() - param_count);
        let places = |assignments: &'_ [Assignment]| {
            assignments
                .iter()
                .filter_map(|assignment| assignment.place)
                .collect::<smallvec::SmallVec<[RegUnit; 16]>>()
        };
        let first = self.liveness.live_in.indices(target).start;
        self.state.live_in_places[first..first + moved.len()].copy_from_slice(&places(moved));
        for (param, place) in params.iter().map(|assignment| assignment.temp).zip(places(params)) {
            self.state.param_places[param.index()] = place;
            if let Some(guide) = &mut self.guide
                && let Some(subreg) = guide.coalescer.of_temp(param)
            {
                guide.plan.follow(guide.coalescer, subreg, place, self.budget.halves);
            }
        }
        self.state.assignments = assignments;
        Ok(())
    }

    /// Empties a target of the block's branch that holds only a few moves, by making them before
    /// the branch. That is possible if the other target needs nothing from their registers.
    pub(super) fn hoist_edge_copies(&mut self, id: BlockId) {
        let Exit::Branch(test, [first, second]) = self.function.blocks[id].exit else { return };
        // Where lanes part, the wave runs both ways each time, even if one leaves a loop.
        let runs_anyway = matches!(test, Test::Divergent(_));
        for (edge, other) in [(second, first), (first, second)] {
            let blocks = &self.function.blocks;
            let cheap = runs_anyway || blocks[edge].loop_depth >= blocks[id].loop_depth;
            let Some(written) = self.written_by_moves(&blocks[edge]).filter(|_| cheap) else {
                continue;
            };
            let places = &self.state.live_in_places[self.liveness.live_in.indices(other)];
            let mut live = self.liveness.live_in.of(other).iter().zip(places);
            if live.any(|(&temp, &place)| written.contains_any(place..place + self.size(temp))) {
                continue;
            }
            // A compare that stays last can write EXEC itself.
            let can_stay_last = |inst: &Inst| {
                let compare = inst.opcode().and_then(|opcode| opcode.info().compare);
                compare.is_some_and(|compare| compare.kind == CompareKind::Vector)
                    && self
                        .function
                        .uses(inst)
                        .iter()
                        .all(|&source| !written.contains_any(units::named_by(source)))
            };
            let at = blocks[id].insts.len()
                - usize::from(blocks[id].insts.last().is_some_and(can_stay_last));
            let moves = std::mem::take(&mut self.function.blocks[edge].insts);
            self.function.blocks[id].insts.splice(at..at, moves);
            return;
        }
    }

    /// The halves that a block writes, if it only makes a few moves and jumps.
    fn written_by_moves(&self, block: &Block) -> Option<RegUnitSet> {
        let is_move = |inst: &Inst| {
            let sources = self.function.uses(inst);
            let stays_in_file = |&result: &Operand| !units::named_by(result).is_empty();
            let is_plain = self.function.defs(inst).iter().all(stays_in_file);
            inst.inserted && is_plain && sources.iter().all(|source| source.temp().is_none())
                || constants::set_by(self.function, inst).is_some()
        };
        let few =
            (1..=MOST_HOISTED).contains(&block.insts.len()) && matches!(block.exit, Exit::Jump(_));
        (few && block.insts.iter().all(is_move)).then(|| {
            let mut written = RegUnitSet::default();
            let results = block.insts.iter().flat_map(|inst| self.function.defs(inst));
            results.for_each(|&result| written.insert(units::named_by(result)));
            written
        })
    }
}
