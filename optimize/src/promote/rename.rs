//! Replaces the accesses of partitions by values, in one walk of the dominator tree.

use super::joins::Joins;
use super::partitions::{Partition, Partitions, Site};
use crate::{bytes, edit};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, Inst, InstBuilder, Value, types};
use halfwave_gpu_ir::analysis::{Edge, Graph, destinations};
use halfwave_gpu_ir::{AccessKind, Builder, Function, Intrinsic};

#[derive(Debug, Default)]
pub struct Renamer {
    /// What each partition holds, unless nothing has been stored to it.
    current: Vec<Option<Value>>,
    /// The values to restore on leaving each block.
    shadowed: Vec<(Block, usize, Option<Value>)>,
}

impl Renamer {
    pub fn run(
        &mut self,
        function: &mut Function,
        graph: &Graph,
        table: &Partitions,
        joins: &Joins,
    ) {
        let partitions = table.all();
        self.current.clear();
        self.current.resize(partitions.len(), None);
        self.shadowed.clear();
        for &block in graph.dominated(graph.entry()) {
            while let Some((_, partition, value)) =
                self.shadowed.pop_if(|(b, ..)| !graph.dominates(*b, block))
            {
                self.current[partition] = value;
            }
            for partition in joins.partitions_at(block) {
                let param = function.body.dfg.append_block_param(block, partitions[partition].ty);
                self.set(block, partition, param);
            }
            let mut next = function.body.layout.first_inst(block);
            while let Some(inst) = next {
                next = function.body.layout.next_inst(inst);
                if let Some(site) = table.site(function, inst) {
                    self.replace(
                        &mut Builder::before(function, inst),
                        (block, inst),
                        partitions,
                        &site,
                    );
                }
            }
            self.pass_partitions(function, block, partitions, joins);
        }
    }

    fn set(&mut self, block: Block, partition: usize, value: Value) {
        self.shadowed.push((block, partition, self.current[partition].replace(value)));
    }

    fn get(&self, builder: &mut Builder, partitions: &[Partition], partition: usize) -> Value {
        self.current[partition]
            .unwrap_or_else(|| builder.apply(Intrinsic::Undef, &[], partitions[partition].ty))
    }

    fn pass_partitions(
        &self,
        function: &mut Function,
        block: Block,
        partitions: &[Partition],
        joins: &Joins,
    ) {
        let branch = edit::terminator(&function.body, block);
        for slot in 0..destinations(&function.body, branch).len() as u32 {
            let edge = Edge { from: block, branch, slot };
            let call = edge.call(&function.body);
            let to = edit::target(&function.body, call);
            if joins.partitions_at(to).next().is_some() {
                let mut args = edit::arguments(&function.body, call);
                let builder = &mut Builder::before(function, branch);
                args.extend(
                    joins
                        .partitions_at(to)
                        .map(|partition| self.get(builder, partitions, partition)),
                );
                edit::redirect(&mut function.body, edge, to, &args);
            }
        }
    }

    /// Replaces an access of an array of words by one of a vector.
    fn pick(
        &mut self,
        builder: &mut Builder,
        (block, inst): (Block, Inst),
        partitions: &[Partition],
        site: &Site,
        (index, offset): (Value, i64),
    ) {
        let lanes = site.partitions.len().next_power_of_two() as u32;
        let ty = types::I32.by(lanes).expect("the array is short");
        let mut vector = builder.apply(Intrinsic::Undef, &[], ty);
        for (partition, lane) in site.partitions.clone().zip(0..) {
            let word = self.get(builder, partitions, partition);
            vector = builder.ins().insertlane(vector, word, lane);
        }
        let mut words = edit::Arguments::new();
        for at in (0..site.access.ty.bytes()).step_by(4) {
            let [distance, log2] =
                [(offset + i64::from(at)) as u64, 2].map(|it| builder.constant(types::I32, it));
            let byte = builder.ins().iadd(index, distance);
            let lane = builder.ins().ushr(byte, log2);
            if let AccessKind::Store(value) = site.access.kind {
                let word = bytes::part(builder, value, at, types::I32);
                vector = builder.apply(Intrinsic::InsertWord, &[vector, lane, word], ty);
            } else {
                words.push(builder.apply(Intrinsic::ExtractWord, &[vector, lane], types::I32));
            }
        }
        if !words.is_empty() {
            let loaded = bytes::join(builder, &words, site.access.ty);
            return edit::replace(&mut builder.function.body, inst, loaded);
        }
        for (partition, lane) in site.partitions.clone().zip(0..) {
            let word = builder.ins().extractlane(vector, lane);
            self.set(block, partition, word);
        }
        builder.function.body.layout.remove_inst(inst);
    }

    fn replace(
        &mut self,
        builder: &mut Builder,
        (block, inst): (Block, Inst),
        partitions: &[Partition],
        site: &Site,
    ) {
        if let Some(index) = site.index.filter(|_| site.picks) {
            return self.pick(builder, (block, inst), partitions, site, index);
        }
        let (ty, first) = (site.access.ty, site.partitions.start);
        let span = (ty.bytes() / partitions[first].ty.bytes()).max(1) as usize;
        // Each partition that the access may start at, and the condition under which it does.
        let starts = first..(site.partitions.end + 1).saturating_sub(span).max(first);
        let starts_at = |builder: &mut Builder, partition: usize| {
            site.index.map(|(index, offset)| {
                let distance = builder
                    .constant(types::I32, (i64::from(partitions[partition].start) - offset) as u64);
                builder.ins().icmp(IntCC::Equal, index, distance)
            })
        };
        if let AccessKind::Store(value) = site.access.kind {
            for start in starts {
                let condition = starts_at(builder, start);
                for partition in start..start + span {
                    let offset = partitions[partition].start - partitions[start].start;
                    let mut new = bytes::part(builder, value, offset, partitions[partition].ty);
                    if let Some(condition) = condition {
                        let old = self.get(builder, partitions, partition);
                        new = builder.ins().select(condition, new, old);
                    }
                    self.set(block, partition, new);
                }
            }
            return builder.function.body.layout.remove_inst(inst);
        }
        let mut loaded = None;
        for start in starts {
            let parts: edit::Arguments = (start..start + span)
                .map(|partition| self.get(builder, partitions, partition))
                .collect();
            let here = bytes::join(builder, &parts, ty);
            loaded = Some(starts_at(builder, start).map_or(here, |condition| {
                let other = loaded.unwrap_or_else(|| builder.apply(Intrinsic::Undef, &[], ty));
                builder.ins().select(condition, here, other)
            }));
        }
        let loaded = loaded.unwrap_or_else(|| builder.apply(Intrinsic::Undef, &[], ty));
        edit::replace(&mut builder.function.body, inst, loaded);
    }
}
