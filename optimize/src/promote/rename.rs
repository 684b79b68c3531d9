//! Replaces the accesses of cells by values, in one walk of the dominator tree.

use super::cells::{Cell, Cells, Site};
use super::joins::Joins;
use crate::{bytes, edit};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, Inst, InstBuilder, Value, types};
use halfwave_gpu_ir::analysis::{Edge, Graph, destinations};
use halfwave_gpu_ir::{AccessKind, Builder, Function, Intrinsic};

#[derive(Debug, Default)]
pub struct Renamer {
    /// What each cell holds, unless nothing has been stored to it.
    current: Vec<Option<Value>>,
    /// The values to restore on leaving each block.
    shadowed: Vec<(Block, usize, Option<Value>)>,
}

impl Renamer {
    pub fn run(&mut self, function: &mut Function, graph: &Graph, table: &Cells, joins: &Joins) {
        let cells = table.all();
        self.current.clear();
        self.current.resize(cells.len(), None);
        self.shadowed.clear();
        for &block in graph.dominated(graph.entry()) {
            while let Some((_, cell, value)) =
                self.shadowed.pop_if(|(b, ..)| !graph.dominates(*b, block))
            {
                self.current[cell] = value;
            }
            for cell in joins.cells_at(block) {
                let param = function.body.dfg.append_block_param(block, cells[cell].ty);
                self.set(block, cell, param);
            }
            let mut next = function.body.layout.first_inst(block);
            while let Some(inst) = next {
                next = function.body.layout.next_inst(inst);
                if let Some(site) = table.site(function, inst) {
                    self.replace(&mut Builder::before(function, inst), (block, inst), cells, &site);
                }
            }
            self.pass_cells(function, block, cells, joins);
        }
    }

    fn set(&mut self, block: Block, cell: usize, value: Value) {
        self.shadowed.push((block, cell, self.current[cell].replace(value)));
    }

    fn get(&self, builder: &mut Builder, cells: &[Cell], cell: usize) -> Value {
        self.current[cell].unwrap_or_else(|| builder.apply(Intrinsic::Undef, &[], cells[cell].ty))
    }

    fn pass_cells(&self, function: &mut Function, block: Block, cells: &[Cell], joins: &Joins) {
        let branch = edit::terminator(&function.body, block);
        for slot in 0..destinations(&function.body, branch).len() as u32 {
            let edge = Edge { from: block, branch, slot };
            let call = edge.call(&function.body);
            let to = edit::target(&function.body, call);
            if joins.cells_at(to).next().is_some() {
                let mut args = edit::arguments(&function.body, call);
                let builder = &mut Builder::before(function, branch);
                args.extend(joins.cells_at(to).map(|cell| self.get(builder, cells, cell)));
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
