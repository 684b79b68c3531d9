//! States a function in the terms of `regalloc-hints`.
//!
//! Each result window and each block parameter is a node that holds its temporaries while they
//! live. Each source window is a frame: a node that holds the same contents for one point. So if a
//! source cannot stay where a tuple wants it, the group still keeps room for its copy.

use super::liveness::{self, Liveness};
use super::units::{self, Unit, Units};
use super::window::{self, Cell, Constraint, Window};
use crate::buffers::refill;
use crate::finish::accumulating_form;
use crate::mir::{BlockId, Exit, Function, Inst, Op, Place, Role, Temp};
use cranelift_entity::EntityRef;
use halfwave_regalloc_hints::{Anchor, Gain, Graph, Hints, Node, Piece, Spot, Wish};
use std::fmt::Write;

/// The weights of wishes outside loops.
const ENCODING: u32 = 1;
/// Half of a pack: the instruction goes only if the other half is in place too.
const PACK: u32 = 3;
const COPY: u32 = 4;
/// A copy in a block that is otherwise empty also costs the branches around the block.
const LONE_COPY: u32 = 12;

/// The contents of registers that a call clobbers, which no temporary has.
const CLOBBERED: u32 = 1 << 31;

/// Adds the pieces for the whole life of a temporary to the newest node.
pub(super) fn add_life(graph: &mut Graph, liveness: &Liveness, temp: Temp, offset: u16, size: u16) {
    for range in liveness.ranges(temp) {
        let content = window::content(temp, 0);
        graph.piece(Piece { offset, size, start: range.start, end: range.end, content });
    }
}

#[derive(Default)]
pub(super) struct Wishes {
    pub graph: Graph,
    pub hints: Hints,
    temps: Vec<Option<Spot>>,
    /// Where each window starts.
    windows: Vec<Spot>,
}

impl Wishes {
    /// Builds and solves the graph for a file of `capacity` halves.
    pub fn compute(&mut self, function: &Function, liveness: &Liveness, capacity: u16) {
        self.graph.clear();
        self.windows.clear();
        refill(&mut self.temps, function.temps.len(), None);
        for (id, block) in function.blocks.iter() {
            for &param in block.vector_params.iter().filter(|&&param| liveness.is_used(param)) {
                let size = function.temps[param].halves();
                self.temps[param.index()] =
                    Some(self.graph.node(size, Anchor::Aligned(size)).at(0));
                add_life(&mut self.graph, liveness, param, 0, size);
            }
            for &before in block.predecessors.iter().filter(|&&before| before < id) {
                self.add_edge(function, before);
            }
            for (inst, step) in block.insts.iter().zip(liveness.entry_step(id) + 1..) {
                self.add_inst(function, liveness, inst, step, block.frequency());
                if inst.op == Op::Call {
                    self.add_clobbers(function, liveness.windows(step), step, capacity);
                }
            }
            if matches!(block.exit, Exit::Jump(header) if header <= id) {
                self.add_edge(function, id);
            }
        }
        self.hints.solve(&self.graph, capacity);
    }

    /// Where the temporary starts, unless it is a scalar or an unused parameter.
    pub fn of_temp(&self, temp: Temp) -> Option<Spot> {
        self.temps[temp.index()]
    }

    /// Where the window with this index starts.
    pub fn of_window(&self, index: usize) -> Spot {
        self.windows[index]
    }

    fn of_cell(&self, cell: Cell) -> Option<Spot> {
        self.of_temp(cell.temp).map(|spot| spot.node.at(spot.offset + cell.half))
    }

    fn wish(&mut self, cell: Cell, place: Spot, weight: u32, gain: Gain) {
        if let Some(spot) = self.of_cell(cell) {
            self.graph.wish(Wish { spots: [spot, place], weight, gain });
        }
    }

    fn add_edge(&mut self, function: &Function, from: BlockId) {
        let block = &function.blocks[from];
        let Exit::Jump(target) = block.exit else { return };
        let weight = block.frequency() * if block.insts.is_empty() { LONE_COPY } else { COPY };
        for (&arg, &param) in block.vector_args.iter().zip(&function.blocks[target].vector_params) {
            if let (Some(arg), Some(param)) = (Cell::of(function, arg), self.of_temp(param)) {
                self.wish(arg, param, weight, Gain::Copy);
            }
        }
    }

    fn new_node(&mut self, function: &Function, window: &Window) -> Spot {
        let (offset, anchor) = match window.pinned {
            Some(unit) => (unit, Anchor::Pinned),
            None => (0, Anchor::Aligned(window.alignment(function.target))),
        };
        self.graph.node(offset + window.width, anchor).at(offset)
    }

    fn add_inst(
        &mut self,
        function: &Function,
        liveness: &Liveness,
        inst: &Inst,
        step: u32,
        frequency: u32,
    ) {
        let (windows, mut result) = (liveness.windows(step), None);
        for window in windows {
            let start = match (window.constraint, result) {
                (Constraint::Result, _) => {
                    let start = self.add_result(function, liveness, window, step);
                    for tied in
                        windows.iter().filter(|window| window.constraint == Constraint::Tied)
                    {
                        self.fill_frame(function, tied, start, step, frequency);
                    }
                    *result.insert(start)
                }
                (Constraint::Tied, Some(result)) => result,
                _ => self.existing_frame(function, window).unwrap_or_else(|| {
                    let frame = self.new_node(function, window);
                    self.fill_frame(function, window, frame, step, frequency);
                    frame
                }),
            };
            self.windows.push(start);
        }
        let Some(result) = result else { return };
        let sources = function.uses(inst);
        match inst.op {
            Op::Pack if sources.iter().all(|source| source.place != Place::Constant(0)) => {
                let is_alone = sources.iter().any(|source| source.place == Place::Undefined);
                let weight = frequency * if is_alone { COPY } else { PACK };
                for (&source, offset) in sources.iter().zip(0..) {
                    if let Some(cell) = Cell::of(function, source) {
                        self.wish(cell, result.node.at(offset), weight, Gain::Copy);
                    }
                }
            }
            Op::Machine(opcode)
                if accumulating_form(opcode).is_some_and(|short| function.target.has(short))
                    && (inst.mods.neg | inst.mods.abs) == 0 =>
            {
                let addend = sources.iter().find(|source| source.role == Role::ADDEND);
                if let Some(cell) = addend.and_then(|&addend| Cell::of(function, addend)) {
                    self.wish(cell, result, frequency * ENCODING, Gain::Encoding);
                }
            }
            _ => {}
        }
    }

    fn add_result(
        &mut self,
        function: &Function,
        liveness: &Liveness,
        window: &Window,
        step: u32,
    ) -> Spot {
        // Only a reload defines a temporary again, and it defines nothing else.
        if let Some(spot) = window.cells(function).next().and_then(|cell| self.of_cell(cell)) {
            return spot;
        }
        let start = self.new_node(function, window);
        let mut offset = start.offset;
        for &operand in &function.operands[window.operands()] {
            let size = window::operand_size(function, operand);
            match operand.temp() {
                Some(temp) => {
                    self.temps[temp.index()] = Some(start.node.at(offset));
                    add_life(&mut self.graph, liveness, temp, offset, size);
                }
                None => self.clobber(offset, size, step),
            }
            offset += size;
        }
        start
    }

    /// The place of a source tuple that is a part of one result, in the same order.
    fn existing_frame(&self, function: &Function, window: &Window) -> Option<Spot> {
        let mut cells = window.cells(function);
        let first = cells
            .next()
            .filter(|_| window.constraint == Constraint::Source && window.pinned.is_none())?;
        let Spot { node, offset } = self.of_cell(first)?;
        let offset = offset.checked_sub(first.offset)?;
        let alignment = window.alignment(function.target);
        let aligned = match self.graph.anchor(node) {
            Anchor::Aligned(halves) => halves >= alignment && offset % alignment == 0,
            Anchor::Pinned => offset % alignment == 0,
        };
        let inside = offset + window.width <= self.graph.size(node);
        let in_order = cells.all(|cell| self.of_cell(cell) == Some(node.at(offset + cell.offset)));
        (aligned && inside && in_order).then_some(node.at(offset))
    }

    /// Makes the newest node hold a source window, and wishes the sources there.
    fn fill_frame(
        &mut self,
        function: &Function,
        window: &Window,
        frame: Spot,
        step: u32,
        frequency: u32,
    ) {
        let last = if window.constraint == Constraint::Apart {
            liveness::writing(step)
        } else {
            liveness::reading(step)
        };
        for cell in window.cells(function) {
            let (offset, start) = (frame.offset + cell.offset, liveness::reading(step));
            self.graph.piece(Piece {
                offset,
                size: cell.size,
                start,
                end: last + 1,
                content: cell.content(),
            });
            self.wish(cell, frame.node.at(offset), frequency * COPY, Gain::Copy);
        }
    }

    fn clobber(&mut self, offset: u16, size: u16, step: u32) {
        let start = liveness::writing(step);
        self.graph.piece(Piece {
            offset,
            size,
            start,
            end: start + 1,
            content: CLOBBERED + u32::from(offset),
        });
    }

    fn add_clobbers(&mut self, function: &Function, windows: &[Window], step: u32, capacity: u16) {
        let mut clobbered = Units::below(capacity) & Units::clobbered_by_calls(function);
        for result in windows.iter().filter(|window| window.constraint == Constraint::Result) {
            clobbered.remove(result.units(result.pinned.unwrap_or_default()));
        }
        self.graph.node(capacity, Anchor::Pinned);
        while let Some(start) = clobbered.first() {
            let end = (!(clobbered | Units::below(start))).first().unwrap_or(units::UNITS as Unit);
            self.clobber(start, end - start, step);
            clobbered.remove(start..end);
        }
    }

    /// Lists the groups that hold more than one temporary or a 16-bit one, with a line for each
    /// member: its register counted from the group's first, its half and its partner.
    pub fn explain(&self, function: &Function, text: &mut String) -> std::fmt::Result {
        let placed =
            |temp: Temp| self.of_temp(temp).map(|spot| (self.hints.place(spot), temp, spot));
        let mut members: Vec<_> = function.temps.keys().filter_map(placed).collect();
        members.sort_by_key(|&((group, offset), temp, _)| (group, offset / 2, temp));
        let is_half = |temp: Temp| function.temps[temp].halves() == 1;
        let groups = members
            .chunk_by(|a, b| a.0.0 == b.0.0)
            .filter(|all| all.len() > 1 || is_half(all[0].1));
        for (number, group) in groups.enumerate() {
            let pinned = self.hints.shape(group[0].0.0).anchor == Anchor::Pinned;
            writeln!(text, "group {number}:")?;
            for &((_, offset), temp, spot) in group {
                write!(text, "    {temp}: {}{}", if pinned { 'v' } else { '+' }, offset / 2)?;
                if is_half(temp) {
                    let half = self.hints.half(spot).map(|half| format!("{half:?}").to_lowercase());
                    write!(text, " {}", half.as_deref().unwrap_or("either"))?;
                    if let Some(partner) = self.partner(spot).filter(|&partner| partner != temp) {
                        write!(text, ", partner {partner}")?;
                    }
                }
                writeln!(text)?;
            }
        }
        let wishes = self.graph.wishes();
        let granted = wishes.iter().filter(|wish| self.hints.grants(wish)).count();
        writeln!(text, "granted {granted} of {} wishes", wishes.len())
    }

    fn partner(&self, spot: Spot) -> Option<Temp> {
        let Spot { node, offset } = self.hints.partner(&self.graph, spot)?;
        self.temp_in(node, offset)
    }

    fn temp_in(&self, node: Node, offset: u16) -> Option<Temp> {
        let piece = self.graph.pieces(node).iter().find(|piece| piece.offset == offset)?;
        (piece.content < CLOBBERED).then(|| window::owner(piece.content).0)
    }
}
