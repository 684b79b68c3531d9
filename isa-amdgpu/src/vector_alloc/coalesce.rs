//! Builds the affinity graph of a function, which `regalloc-hints` coalesces.
//!
//! Each result sequence and each block parameter is a node, with the live ranges of its
//! temporaries. Each source sequence is a node too: a copy of its elements that is live for one
//! point. So if an element cannot be coalesced into its tuple, the group keeps room for the copy.

use super::live_matrix::{self, LiveMask};
use super::liveness::{self, Liveness};
use super::sequence::{self, Constraint, Element, RegSequence};
use super::units::{self, RegUnit, RegUnitSet};
use crate::buffers::refill;
use crate::finish::accumulating_form;
use crate::mir::{BlockId, Exit, Function, Inst, Op, Place, Role, Temp};
use cranelift_entity::EntityRef;
use halfwave_regalloc_hints::{
    Affinity, Gain, Graph, Group, Hints, Node, Placement, Segment, Subreg,
};
use std::fmt::Write;

/// The weights of affinities outside loops.
const ENCODING: u32 = 1;
/// Half of a pack: the instruction goes only if the other half is in place too.
const PACK: u32 = 3;
const COPY: u32 = 4;
/// A copy in a block that is otherwise empty also costs the branches around the block.
const LONE_COPY: u32 = 12;

/// The contents of registers that a call clobbers, which no temporary has.
const CLOBBERED: u32 = 1 << 31;

/// Adds the live range of a temporary to the newest node.
pub(super) fn add_live_range(
    graph: &mut Graph,
    liveness: &Liveness,
    temp: Temp,
    offset: u16,
    size: u16,
) {
    for range in liveness.ranges(temp) {
        let content = sequence::content(temp, 0);
        graph.add_segment(Segment { offset, size, start: range.start, end: range.end, content });
    }
}

#[derive(Default)]
pub(super) struct Coalescer {
    pub graph: Graph,
    pub hints: Hints,
    temps: Vec<Option<Subreg>>,
    /// Where each sequence starts.
    sequences: Vec<Subreg>,
}

impl Coalescer {
    /// Builds and solves the graph for a file of `capacity` halves.
    pub fn compute(&mut self, function: &Function, liveness: &Liveness, capacity: u16) {
        self.graph.clear();
        self.sequences.clear();
        refill(&mut self.temps, function.temps.len(), None);
        for (id, block) in function.blocks.iter() {
            for &param in block.vector_params.iter().filter(|&&param| liveness.is_used(param)) {
                let size = function.temps[param].halves();
                self.temps[param.index()] =
                    Some(self.graph.add_node(size, Placement::Aligned(size)).at(0));
                add_live_range(&mut self.graph, liveness, param, 0, size);
            }
            for &before in block.predecessors.iter().filter(|&&before| before < id) {
                self.add_edge(function, before);
            }
            for (inst, step) in block.insts.iter().zip(liveness.entry_step(id) + 1..) {
                self.add_inst(function, liveness, inst, step, block.frequency());
                if inst.op == Op::Call {
                    self.add_clobbers(function, liveness.sequences(step), step, capacity);
                }
            }
            if matches!(block.exit, Exit::Jump(header) if header <= id) {
                self.add_edge(function, id);
            }
        }
        self.hints.solve(&self.graph, capacity);
    }

    /// Where the temporary starts, unless it is a scalar or an unused parameter.
    pub fn of_temp(&self, temp: Temp) -> Option<Subreg> {
        self.temps[temp.index()]
    }

    /// Where the sequence with this index starts.
    pub fn of_sequence(&self, index: usize) -> Subreg {
        self.sequences[index]
    }

    /// Fills `masks` with where the group is live.
    pub fn collect_masks(&self, group: Group, masks: &mut Vec<LiveMask>) {
        masks.clear();
        for node in self.hints.members(group) {
            let offset = self.hints.place(node.at(0)).1;
            for &Segment { offset: own, size, start, end, .. } in self.graph.segments(node) {
                masks.extend(live_matrix::masks(offset + own, size, start..end));
            }
        }
    }

    fn of_element(&self, element: Element) -> Option<Subreg> {
        self.of_temp(element.temp).map(|subreg| subreg.node.at(subreg.offset + element.half))
    }

    fn add_affinity(&mut self, element: Element, place: Subreg, weight: u32, gain: Gain) {
        if let Some(subreg) = self.of_element(element) {
            self.graph.add_affinity(Affinity { ends: [subreg, place], weight, gain });
        }
    }

    fn add_edge(&mut self, function: &Function, from: BlockId) {
        let block = &function.blocks[from];
        let Exit::Jump(target) = block.exit else { return };
        let weight = block.frequency() * if block.insts.is_empty() { LONE_COPY } else { COPY };
        for (&arg, &param) in block.vector_args.iter().zip(&function.blocks[target].vector_params) {
            if let (Some(arg), Some(param)) = (Element::of(function, arg), self.of_temp(param)) {
                self.add_affinity(arg, param, weight, Gain::Copy);
            }
        }
    }

    fn new_node(&mut self, function: &Function, sequence: &RegSequence) -> Subreg {
        let (offset, placement) = match sequence.pinned {
            Some(unit) => (unit, Placement::Pinned),
            None => (0, Placement::Aligned(sequence.alignment(function.target))),
        };
        self.graph.add_node(offset + sequence.width, placement).at(offset)
    }

    fn add_inst(
        &mut self,
        function: &Function,
        liveness: &Liveness,
        inst: &Inst,
        step: u32,
        frequency: u32,
    ) {
        let (sequences, mut result) = (liveness.sequences(step), None);
        for sequence in sequences {
            let start = match (sequence.constraint, result) {
                (Constraint::Result, _) => {
                    let start = self.add_result(function, liveness, sequence, step, frequency);
                    for tied in
                        sequences.iter().filter(|sequence| sequence.constraint == Constraint::Tied)
                    {
                        self.add_source_copies(function, tied, start, step, frequency);
                    }
                    *result.insert(start)
                }
                (Constraint::Tied, Some(result)) => result,
                _ => self.source_in_place(function, sequence).unwrap_or_else(|| {
                    let base = self.new_node(function, sequence);
                    self.add_source_copies(function, sequence, base, step, frequency);
                    base
                }),
            };
            self.sequences.push(start);
        }
        let Some(result) = result else { return };
        let sources = function.uses(inst);
        match inst.op {
            Op::Pack if sources.iter().all(|source| source.place != Place::Constant(0)) => {
                let is_alone = sources.iter().any(|source| source.place == Place::Undefined);
                let weight = frequency * if is_alone { COPY } else { PACK };
                for (&source, offset) in sources.iter().zip(0..) {
                    if let Some(element) = Element::of(function, source) {
                        self.add_affinity(element, result.node.at(offset), weight, Gain::Copy);
                    }
                }
            }
            Op::Machine(opcode)
                if accumulating_form(opcode).is_some_and(|short| function.target.has(short))
                    && (inst.mods.neg | inst.mods.abs) == 0 =>
            {
                let addend = sources.iter().find(|source| source.role == Role::ADDEND);
                if let Some(element) = addend.and_then(|&addend| Element::of(function, addend)) {
                    self.add_affinity(element, result, frequency * ENCODING, Gain::Encoding);
                }
            }
            _ => {}
        }
    }

    fn add_result(
        &mut self,
        function: &Function,
        liveness: &Liveness,
        sequence: &RegSequence,
        step: u32,
        frequency: u32,
    ) -> Subreg {
        // Only a reload defines a temporary again.
        let again = sequence.elements(function).next().and_then(|it| self.of_element(it));
        if let Some(subreg) = again.filter(|_| sequence.width <= 2) {
            return subreg;
        }
        let start = self.new_node(function, sequence);
        let mut offset = start.offset;
        for &operand in &function.operands[sequence.operands()] {
            let size = sequence::operand_size(function, operand);
            match operand.temp() {
                Some(temp) if let Some(earlier) = self.of_temp(temp) => {
                    let (point, content) = (liveness::writing(step), sequence::content(temp, 0));
                    self.graph.add_segment(Segment {
                        offset,
                        size,
                        start: point,
                        end: point + 1,
                        content,
                    });
                    let ends = [earlier, start.node.at(offset)];
                    self.graph.add_affinity(Affinity {
                        ends,
                        weight: frequency * COPY,
                        gain: Gain::Copy,
                    });
                }
                Some(temp) => {
                    self.temps[temp.index()] = Some(start.node.at(offset));
                    add_live_range(&mut self.graph, liveness, temp, offset, size);
                }
                None => self.clobber(offset, size, step),
            }
            offset += size;
        }
        start
    }

    /// The place of a source tuple that is a part of one result, in the same order.
    fn source_in_place(&self, function: &Function, sequence: &RegSequence) -> Option<Subreg> {
        let mut elements = sequence.elements(function);
        let first = elements
            .next()
            .filter(|_| sequence.constraint == Constraint::Source && sequence.pinned.is_none())?;
        let Subreg { node, offset } = self.of_element(first)?;
        let offset = offset.checked_sub(first.offset)?;
        let alignment = sequence.alignment(function.target);
        let aligned = match self.graph.placement(node) {
            Placement::Aligned(halves) => halves >= alignment && offset % alignment == 0,
            Placement::Pinned => offset % alignment == 0,
        };
        let inside = offset + sequence.width <= self.graph.size(node);
        let in_order = elements
            .all(|element| self.of_element(element) == Some(node.at(offset + element.offset)));
        (aligned && inside && in_order).then_some(node.at(offset))
    }

    /// Makes the newest node a copy of a source sequence, with an affinity for each element.
    fn add_source_copies(
        &mut self,
        function: &Function,
        sequence: &RegSequence,
        base: Subreg,
        step: u32,
        frequency: u32,
    ) {
        let last = if sequence.constraint == Constraint::LateKill {
            liveness::writing(step)
        } else {
            liveness::reading(step)
        };
        for element in sequence.elements(function) {
            let (offset, start) = (base.offset + element.offset, liveness::reading(step));
            self.graph.add_segment(Segment {
                offset,
                size: element.size,
                start,
                end: last + 1,
                content: element.content(),
            });
            self.add_affinity(element, base.node.at(offset), frequency * COPY, Gain::Copy);
        }
    }

    fn clobber(&mut self, offset: u16, size: u16, step: u32) {
        let start = liveness::writing(step);
        self.graph.add_segment(Segment {
            offset,
            size,
            start,
            end: start + 1,
            content: CLOBBERED + u32::from(offset),
        });
    }

    fn add_clobbers(
        &mut self,
        function: &Function,
        sequences: &[RegSequence],
        step: u32,
        capacity: u16,
    ) {
        let mut clobbered = RegUnitSet::below(capacity) & RegUnitSet::clobbered_by_calls(function);
        for result in sequences.iter().filter(|sequence| sequence.constraint == Constraint::Result)
        {
            clobbered.remove(result.units(result.pinned.unwrap_or_default()));
        }
        self.graph.add_node(capacity, Placement::Pinned);
        while let Some(start) = clobbered.first() {
            let end = (!(clobbered | RegUnitSet::below(start)))
                .first()
                .unwrap_or(units::UNITS as RegUnit);
            self.clobber(start, end - start, step);
            clobbered.remove(start..end);
        }
    }

    /// Lists the groups that hold more than one temporary or a 16-bit one, with a line for each
    /// member: its register counted from the group's first, its half and its partner.
    pub fn explain(&self, function: &Function, text: &mut String) -> std::fmt::Result {
        let placed =
            |temp: Temp| self.of_temp(temp).map(|subreg| (self.hints.place(subreg), temp, subreg));
        let mut members: Vec<_> = function.temps.keys().filter_map(placed).collect();
        members.sort_by_key(|&((group, offset), temp, _)| (group, offset / 2, temp));
        let is_half = |temp: Temp| function.temps[temp].halves() == 1;
        let groups = members
            .chunk_by(|a, b| a.0.0 == b.0.0)
            .filter(|all| all.len() > 1 || is_half(all[0].1));
        for (number, group) in groups.enumerate() {
            let pinned = self.hints.shape(group[0].0.0).placement == Placement::Pinned;
            writeln!(text, "group {number}:")?;
            for &((_, offset), temp, subreg) in group {
                write!(text, "    {temp}: {}{}", if pinned { 'v' } else { '+' }, offset / 2)?;
                if is_half(temp) {
                    let half =
                        self.hints.half(subreg).map(|half| format!("{half:?}").to_lowercase());
                    write!(text, " {}", half.as_deref().unwrap_or("either"))?;
                    if let Some(partner) = self.partner(subreg).filter(|&partner| partner != temp) {
                        write!(text, ", partner {partner}")?;
                    }
                }
                writeln!(text)?;
            }
        }
        let affinities = self.graph.affinities();
        let coalesced =
            affinities.iter().filter(|affinity| self.hints.is_coalesced(affinity)).count();
        writeln!(text, "granted {coalesced} of {} wishes", affinities.len())
    }

    fn partner(&self, subreg: Subreg) -> Option<Temp> {
        let Subreg { node, offset } = self.hints.partner(&self.graph, subreg)?;
        self.temp_in(node, offset)
    }

    fn temp_in(&self, node: Node, offset: u16) -> Option<Temp> {
        let segment = self.graph.segments(node).iter().find(|segment| segment.offset == offset)?;
        (segment.content < CLOBBERED).then(|| sequence::owner(segment.content).0)
    }
}
