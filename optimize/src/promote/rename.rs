//! Builds SSA form for the cells, as Cytron et al. do: block parameters at the iterated dominance
//! frontiers of a cell's stores, then one walk of the dominator tree that replaces the accesses.

use super::Cell;
use super::uses::place;
use crate::graph::Graph;
use crate::{bytes, edit};
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, Inst, InstBuilder, InstructionData, StackSlot, Value, types};
use halfwave_gpu_ir::analysis::{Edge, destinations};
use halfwave_gpu_ir::{Access, AccessKind, Builder, Function, Intrinsic};
use smallvec::SmallVec;
use std::ops::Range;

type CellsOf = SecondaryMap<StackSlot, Range<usize>>;

#[derive(Debug, Default)]
pub struct Renamer {
    /// The cells that are stored to, and where.
    stores: Vec<(usize, Block)>,
    /// For each cell, the last block that stored to it, and whether a block reads it first.
    seen: Vec<(Option<Block>, bool)>,
    frontiers: SecondaryMap<Block, SmallVec<[Block; 2]>>,
    /// The cells of each block's new parameters.
    params: SecondaryMap<Block, SmallVec<[u32; 4]>>,
    pending: Vec<Block>,
    current: Vec<Option<Value>>,
    /// The values to restore on leaving each block.
    shadowed: Vec<(Block, usize, Option<Value>)>,
}

/// An access of a promoted slot.
struct Site {
    access: Access,
    /// The cells that it covers; all the slot's, if it is indexed.
    cells: Range<usize>,
    /// The variable and constant parts of its distance into the slot, if it is indexed.
    index: Option<(Value, i64)>,
}

fn site(function: &Function, inst: Inst, cells: &[Cell], cells_of: &CellsOf) -> Option<Site> {
    let (InstructionData::Load { arg: address, .. }
    | InstructionData::Store { args: [_, address], .. }) = function.body.dfg.insts[inst]
    else {
        return None;
    };
    let place = place(&function.body, address)?;
    let all = Some(cells_of[place.slot].clone()).filter(|all| !all.is_empty())?;
    let access = function.access(inst)?;
    let start = place.offset + i64::from(access.offset);
    let first_from =
        |at| all.start + cells[all.clone()].partition_point(|cell| i64::from(cell.start) < at);
    let covered = first_from(start)..first_from(start + i64::from(access.ty.bytes()));
    let index = place.index.map(|index| (index, start));
    Some(Site { access, cells: if index.is_some() { all } else { covered }, index })
}

impl Renamer {
    pub fn run(
        &mut self,
        function: &mut Function,
        graph: &Graph,
        cells: &[Cell],
        cells_of: &CellsOf,
    ) {
        self.params.clear();
        if graph.flow.order().len() > 1 {
            self.find_stores(function, graph, cells, cells_of);
            self.find_frontiers(graph);
            self.place_params();
        }
        self.current.clear();
        self.current.resize(cells.len(), None);
        self.shadowed.clear();
        for &block in graph.dominated(graph.entry()) {
            while let Some((_, cell, value)) =
                self.shadowed.pop_if(|(b, ..)| !graph.dominates(*b, block))
            {
                self.current[cell] = value;
            }
            for index in 0..self.params[block].len() {
                let cell = self.params[block][index] as usize;
                let param = function.body.dfg.append_block_param(block, cells[cell].ty);
                self.set(block, cell, param);
            }
            let mut next = function.body.layout.first_inst(block);
            while let Some(inst) = next {
                next = function.body.layout.next_inst(inst);
                if let Some(site) = site(function, inst, cells, cells_of) {
                    self.replace(&mut Builder::before(function, inst), (block, inst), cells, &site);
                }
            }
            self.pass_cells(function, block, cells);
        }
    }

    fn find_stores(
        &mut self,
        function: &Function,
        graph: &Graph,
        cells: &[Cell],
        cells_of: &CellsOf,
    ) {
        self.stores.clear();
        self.seen.clear();
        self.seen.resize(cells.len(), (None, false));
        for &block in graph.flow.order() {
            let insts = function.body.layout.block_insts(block);
            for site in insts.filter_map(|inst| site(function, inst, cells, cells_of)) {
                let loads = site.access.kind == AccessKind::Load;
                for cell in site.cells {
                    let (stored_in, crosses_blocks) = &mut self.seen[cell];
                    if *stored_in != Some(block) {
                        *crosses_blocks |= loads || site.index.is_some();
                        if !loads {
                            *stored_in = Some(block);
                            self.stores.push((cell, block));
                        }
                    }
                }
            }
        }
        self.stores.retain(|&(cell, _)| self.seen[cell].1);
        self.stores.sort_by_key(|&(cell, _)| cell);
    }

    fn find_frontiers(&mut self, graph: &Graph) {
        self.frontiers.clear();
        for &join in graph.flow.order() {
            for edge in graph.flow.incoming(join) {
                let mut block = edge.from;
                while block != graph.idom(join) && self.frontiers[block].last() != Some(&join) {
                    self.frontiers[block].push(join);
                    block = graph.idom(block);
                }
            }
        }
    }

    fn place_params(&mut self) {
        for stores in self.stores.chunk_by(|a, b| a.0 == b.0) {
            let cell = stores[0].0 as u32;
            self.pending.extend(stores.iter().map(|&(_, block)| block));
            while let Some(block) = self.pending.pop() {
                for &join in &self.frontiers[block] {
                    if self.params[join].last() != Some(&cell) {
                        self.params[join].push(cell);
                        self.pending.push(join);
                    }
                }
            }
        }
    }

    fn set(&mut self, block: Block, cell: usize, value: Value) {
        self.shadowed.push((block, cell, self.current[cell].replace(value)));
    }

    fn get(&self, builder: &mut Builder, cells: &[Cell], cell: usize) -> Value {
        self.current[cell].unwrap_or_else(|| builder.apply(Intrinsic::Undef, &[], cells[cell].ty))
    }

    fn pass_cells(&self, function: &mut Function, block: Block, cells: &[Cell]) {
        let branch = edit::terminator(&function.body, block);
        for slot in 0..destinations(&function.body, branch).len() as u32 {
            let edge = Edge { from: block, branch, slot };
            let call = edge.call(&function.body);
            let to = edit::target(&function.body, call);
            if !self.params[to].is_empty() {
                let mut args = edit::arguments(&function.body, call);
                let builder = &mut Builder::before(function, branch);
                args.extend(
                    self.params[to].iter().map(|&cell| self.get(builder, cells, cell as usize)),
                );
                edit::redirect(&mut function.body, edge, to, &args);
            }
        }
    }

    fn replace(
        &mut self,
        builder: &mut Builder,
        (block, inst): (Block, Inst),
        cells: &[Cell],
        site: &Site,
    ) {
        let (ty, first) = (site.access.ty, site.cells.start);
        let span = (ty.bytes() / cells[first].ty.bytes()).max(1) as usize;
        // Each cell that the access may start at, and the condition under which it does.
        let starts = first..(site.cells.end + 1).saturating_sub(span).max(first);
        let starts_at = |builder: &mut Builder, cell: usize| {
            site.index.map(|(index, offset)| {
                let distance =
                    builder.constant(types::I32, (i64::from(cells[cell].start) - offset) as u64);
                builder.ins().icmp(IntCC::Equal, index, distance)
            })
        };
        if let AccessKind::Store(value) = site.access.kind {
            for start in starts {
                let condition = starts_at(builder, start);
                for cell in start..start + span {
                    let offset = cells[cell].start - cells[start].start;
                    let mut new = bytes::part(builder, value, offset, cells[cell].ty);
                    if let Some(condition) = condition {
                        let old = self.get(builder, cells, cell);
                        new = builder.ins().select(condition, new, old);
                    }
                    self.set(block, cell, new);
                }
            }
            return builder.function.body.layout.remove_inst(inst);
        }
        let mut loaded = builder.apply(Intrinsic::Undef, &[], ty);
        for start in starts {
            let parts: edit::Arguments =
                (start..start + span).map(|cell| self.get(builder, cells, cell)).collect();
            let here = bytes::join(builder, &parts, ty);
            loaded =
                starts_at(builder, start).map_or(here, |c| builder.ins().select(c, here, loaded));
        }
        edit::replace(&mut builder.function.body, inst, loaded);
    }
}
