//! Places the sequences of one instruction, and evicts the values that interfere.

use super::register_file::{self, Assignment};
use super::{Starts, Walk};
use crate::mir::{Inst, Op, Temp};
use crate::vector_alloc::coalesce::Coalescer;
use crate::vector_alloc::sequence::{self, Constraint, Layout, RegSequence};
use crate::vector_alloc::units::{RegUnit, RegUnitSet, UNITS};
use halfwave_gpu_ir::{Error, Result};
use smallvec::SmallVec;

/// How many evictions it counts as to move a half that must first arrive from memory.
const IN_FLIGHT: u16 = 8;

/// What the source sequences need in each half.
pub(super) struct Wanted([u32; UNITS]);

impl Default for Wanted {
    fn default() -> Self {
        Self([0; UNITS])
    }
}

/// The halves that placing a sequence writes, and those whose values it evicts.
#[derive(Clone, Copy, Default)]
struct Cost {
    copies: u16,
    evictions: u16,
}

impl Cost {
    /// An evicted value may also have to come back.
    fn total(self) -> u16 {
        2 * self.copies + 3 * self.evictions
    }
}

/// The register file around one instruction.
#[derive(Clone, Copy, Default)]
struct RegsAtInst {
    step: u32,
    /// The halves of the values that are live through it.
    live_through: RegUnitSet,
    /// Those, and the halves of the unconstrained sources that it kills.
    needed: RegUnitSet,
    /// The halves that its source sequences fill.
    filled: RegUnitSet,
    /// The source sequences that its result must avoid.
    late_kill: RegUnitSet,
    written: RegUnitSet,
}

/// Which values may be evicted to make room.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Eviction {
    Interfering,
    All,
}

impl Walk<'_> {
    /// Chooses the start of each sequence and emits the copies. Afterwards every unconstrained
    /// source has its place, and only live-through values are in the file. `free` is what is free
    /// once the sources that die here are gone.
    pub(super) fn arrange(&mut self, inst: &Inst, step: u32, free: RegUnitSet) -> Result<Starts> {
        let sequences = self.liveness.sequences(step);
        let live_through = self.budget.units & !free;
        let mut empty =
            RegsAtInst { step, live_through, needed: live_through, ..RegsAtInst::default() };
        for index in sequence::unconstrained_sources(inst, sequences) {
            if let Some(temp) = self.function.vector_temp(self.function.operands[index]) {
                let place = self.state.file.place(temp);
                empty.needed.insert(place..place + self.size(temp));
            }
        }
        if inst.op == Op::Call {
            empty.written = RegUnitSet::clobbered_by_calls(self.function);
        }
        let (mut regs, mut starts) = (empty, Starts::from_elem(0, sequences.len()));
        let chosen = self.choose_starts(&mut regs, &mut starts).is_some();
        let mut evict = |eviction| self.evict(sequences, &starts, &regs, eviction);
        if !(chosen && (evict(Eviction::Interfering) || evict(Eviction::All))) {
            regs = empty;
            let pinned = sequences.iter().any(|sequence| sequence.pinned.is_some());
            let laid_out = !pinned && self.lay_out(sequences, &mut regs, &mut starts);
            if !(laid_out && self.evict(sequences, &starts, &regs, Eviction::All)) {
                let text = self.function.display(inst);
                return Err(Error::internal(format!(
                    "no room in the vector registers for `{text}`"
                )));
            }
        }
        self.commit(sequences, &starts, free);
        Ok(starts)
    }

    /// Chooses a cheap place for each sequence in turn. The earlier ones may leave no place for a
    /// later one.
    fn choose_starts(&mut self, regs: &mut RegsAtInst, starts: &mut Starts) -> Option<()> {
        let sequences = self.liveness.sequences(regs.step);
        let first = self.liveness.sequence_indices(regs.step).start;
        let tied = sequences.iter().position(|sequence| sequence.constraint == Constraint::Tied);
        let with = |roles: &'static [Constraint]| {
            (0..sequences.len()).filter(move |&i| roles.contains(&sequences[i].constraint))
        };
        for index in
            with(&[Constraint::Source, Constraint::LateKill]).chain(with(&[Constraint::Result]))
        {
            let sequence = &sequences[index];
            let source = if sequence.constraint == Constraint::Result { tied } else { Some(index) };
            let start = match sequence.pinned {
                Some(start) => start,
                None => self.choose(
                    sequence,
                    source.map(|source| &sequences[source]),
                    first + index,
                    regs,
                )?,
            };
            starts[index] = start;
            self.enter_sequence(sequence, start, regs);
            if let Some(tied) = tied.filter(|_| sequence.constraint == Constraint::Result) {
                starts[tied] = start;
                self.enter_sequence(&sequences[tied], start, regs);
            }
        }
        Some(())
    }

    /// The start for `sequence`, which is to hold `source` before the instruction.
    fn choose(
        &self,
        sequence: &RegSequence,
        source: Option<&RegSequence>,
        index: usize,
        regs: &RegsAtInst,
    ) -> Option<RegUnit> {
        let alignment = sequence.alignment(self.function.target);
        let cost = |start: RegUnit| self.cost(sequence, source, start, regs);
        let in_place = || {
            let element = source?.elements(self.function).next()?;
            let start =
                (self.state.file.place(element.temp) + element.half).checked_sub(element.offset)?;
            (start % alignment == 0 && cost(start)?.total() == 0).then_some(start)
        };
        let planned = || {
            let start = self.planned(|coalescer| Some(coalescer.of_sequence(index)))?;
            // Evicting another value once is cheaper than the copies that a scattered group needs.
            let insists = sequence.constraint == Constraint::Result
                && (sequence.width > 2 || self.is_coalesced(index));
            let tolerated = if insists { (sequence.width / 2).max(2) } else { 0 };
            (cost(start)?.evictions <= tolerated).then_some(start)
        };
        // The lowest free place may be in the way of what the plan puts there next.
        let unplanned = || {
            self.guide.as_ref().filter(|guide| source.is_none() && guide.plan.is_complete)?;
            let free = self.budget.units & !(regs.live_through | regs.late_kill);
            let subreg = |coalescer: &Coalescer| Some(coalescer.of_sequence(index));
            let start = self.fallback(subreg, sequence.width, free, regs.step)?;
            (start % alignment == 0 && cost(start)?.total() == 0).then_some(start)
        };
        let search = || {
            let mut best: Option<(u16, RegUnit)> = None;
            let mut starts = self.budget.units;
            if source.is_none() && sequence.width <= 2 {
                // Some half is free for it, and a register with one is the cheapest to clear.
                starts = starts & (!regs.live_through | (!regs.live_through).partners());
            }
            for start in starts.iter().filter(|start| start & (alignment - 1) == 0) {
                let Some(total) = cost(start).map(Cost::total) else { continue };
                if best.is_none_or(|best| total < best.0) {
                    best = Some((total, start));
                }
                if total == 0 {
                    break;
                }
            }
            best.map(|best| best.1)
        };
        match sequence.constraint {
            Constraint::Source => in_place().or_else(planned).or_else(search),
            _ => planned().or_else(in_place).or_else(unplanned).or_else(search),
        }
    }

    fn cost(
        &self,
        sequence: &RegSequence,
        source: Option<&RegSequence>,
        start: RegUnit,
        regs: &RegsAtInst,
    ) -> Option<Cost> {
        let mut cost = Cost::default();
        let eviction =
            |unit: RegUnit| if self.state.file.is_in_flight(unit) { IN_FLIGHT } else { 1 };
        let is_result = sequence.constraint == Constraint::Result;
        if start + sequence.width > self.budget.halves
            || is_result && regs.late_kill.contains_any(sequence.units(start))
        {
            return None;
        }
        if is_result {
            cost.evictions = sequence
                .units(start)
                .filter(|&unit| regs.live_through.contains(unit))
                .map(eviction)
                .sum();
        }
        for element in source.into_iter().flat_map(|source| source.elements(self.function)) {
            for (unit, content) in
                (start + element.offset..).zip(element.content()..).take(element.size.into())
            {
                if regs.filled.contains(unit) {
                    (self.state.wanted.0[usize::from(unit)] == content).then_some(())?;
                } else if self.state.file.content(unit) != Some(content) {
                    cost.copies += 1;
                    let counted = is_result && regs.live_through.contains(unit);
                    cost.evictions +=
                        if regs.needed.contains(unit) && !counted { eviction(unit) } else { 0 };
                }
            }
        }
        Some(cost)
    }

    fn enter_sequence(&mut self, sequence: &RegSequence, start: RegUnit, regs: &mut RegsAtInst) {
        match sequence.constraint {
            Constraint::Result => return regs.written.insert(sequence.units(start)),
            Constraint::LateKill => regs.late_kill.insert(sequence.units(start)),
            _ => {}
        }
        for element in sequence.elements(self.function) {
            let units = start + element.offset..start + element.offset + element.size;
            regs.filled.insert(units.clone());
            units
                .zip(element.content()..)
                .for_each(|(unit, content)| self.state.wanted.0[usize::from(unit)] = content);
        }
    }

    /// Falls back on the [`Layout`] for which there is sure to be room.
    fn lay_out(
        &mut self,
        sequences: &[RegSequence],
        regs: &mut RegsAtInst,
        starts: &mut Starts,
    ) -> bool {
        let mut uncovered = regs.live_through;
        let has_live_through = |sequence: &RegSequence| {
            let before = uncovered;
            if matches!(sequence.constraint, Constraint::Source | Constraint::LateKill) {
                for element in sequence
                    .elements(self.function)
                    .filter(|element| element.is_whole(self.function))
                {
                    let place = self.state.file.place(element.temp);
                    uncovered.remove(place..place + element.size);
                }
            }
            uncovered != before
        };
        let live_through_in: SmallVec<[bool; 8]> = sequences.iter().map(has_live_through).collect();
        let layout = Layout::new(
            self.function.target,
            sequences,
            |i| live_through_in[i],
            |i, start| starts[i] = start,
        );
        let fits = layout.width(0) <= self.budget.halves;
        if fits {
            sequences
                .iter()
                .zip(&*starts)
                .for_each(|(sequence, &start)| self.enter_sequence(sequence, start, regs));
        }
        fits
    }

    /// Splits the live ranges of the values that cannot stay, by finding them new assignments.
    fn evict(
        &mut self,
        sequences: &[RegSequence],
        starts: &Starts,
        regs: &RegsAtInst,
        eviction: Eviction,
    ) -> bool {
        let mut interfering = regs.live_through & regs.written;
        for unit in (regs.filled & regs.needed).iter() {
            if self.state.file.content(unit) != Some(self.state.wanted.0[usize::from(unit)]) {
                interfering.insert(unit..unit + 1);
            }
        }
        let mut assignments = std::mem::take(&mut self.state.assignments);
        assignments.clear();
        let mut movable = if eviction == Eviction::All { regs.needed } else { interfering };
        let mut room = self.budget.units & !regs.needed;
        while let Some(content) = movable.first().and_then(|unit| self.state.file.content(unit)) {
            let temp = sequence::owner(content).0;
            let (place, size) = (self.state.file.place(temp), self.size(temp));
            movable.remove(place..place + size);
            room.insert(place..place + size);
            let planned = self
                .planned(|coalescer| coalescer.of_temp(temp))
                .filter(|&planned| planned != place);
            let spare = room & !(regs.filled | regs.written | interfering);
            let planned = planned
                .filter(|&planned| spare.contains_all(planned..planned + size))
                .or_else(|| {
                    (eviction == Eviction::Interfering).then(|| {
                        self.fallback(|coalescer| coalescer.of_temp(temp), size, spare, regs.step)
                    })?
                });
            let mut assignment = Assignment::new(
                temp,
                size,
                regs.live_through.contains(place),
                [Some(place), planned],
            );
            let avoided =
                if assignment.is_live_through { regs.written } else { RegUnitSet::default() };
            let copies = self
                .copies_of(temp, sequences, starts)
                .filter(|&unit| !avoided.contains_any(unit..unit + size));
            assignment.place = copies.min_by_key(|&unit| unit != place);
            assignments.push(assignment);
        }
        let assigned = assignments.is_empty()
            || register_file::assign_all(
                &mut assignments,
                room & !regs.filled,
                regs.written,
                self.budget,
            );
        self.state.assignments = assignments;
        assigned
    }

    /// Where the source sequences have all of `temp`.
    fn copies_of(
        &self,
        temp: Temp,
        sequences: &[RegSequence],
        starts: &Starts,
    ) -> impl Iterator<Item = RegUnit> {
        let sources = sequences
            .iter()
            .zip(starts)
            .filter(|(sequence, _)| sequence.constraint != Constraint::Result);
        sources.flat_map(move |(sequence, &start)| {
            let elements = sequence
                .elements(self.function)
                .filter(move |element| element.temp == temp && element.is_whole(self.function));
            elements.map(move |element| start + element.offset)
        })
    }

    fn commit(&mut self, sequences: &[RegSequence], starts: &Starts, free: RegUnitSet) {
        let super::Assigner { file, copies, assignments, .. } = &mut *self.state;
        for (sequence, &start) in sequences
            .iter()
            .zip(starts)
            .filter(|(sequence, _)| sequence.constraint != Constraint::Result)
        {
            for element in sequence.elements(self.function) {
                file.copy(
                    element.content(),
                    start + element.offset..start + element.offset + element.size,
                    copies,
                );
            }
        }
        file.free = free;
        let placed =
            assignments.iter().filter_map(|assignment| Some((assignment, assignment.place?)));
        for (assignment, place) in placed.clone() {
            let old = file.place(assignment.temp);
            if old != place {
                file.copy(
                    sequence::content(assignment.temp, 0),
                    place..place + assignment.size,
                    copies,
                );
            }
            file.free.insert(old..old + assignment.size);
        }
        for (assignment, place) in placed {
            file.put(assignment.temp, place, assignment.size);
            if !assignment.is_live_through {
                file.free.insert(place..place + assignment.size);
            }
        }
        self.emit_copies();
    }
}
