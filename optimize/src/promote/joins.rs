//! Finds the blocks that need a parameter for each partition, as Cytron et al. do: the iterated
//! dominance frontier of its stores, if any block reads it before storing to it.

use super::Budget;
use super::partitions::Partitions;
use crate::expr::words;
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::{self, Block};
use halfwave_gpu_ir::analysis::Graph;
use halfwave_gpu_ir::{AccessKind, Function};
use smallvec::SmallVec;

/// The most words in a block's parameters, as for the input. Cranelift numbers them in 16 bits.
const MOST_WORDS: u32 = 1 << 15;

#[derive(Clone, Copy, Debug, Default)]
struct Usage {
    /// The last block that stored to the partition.
    stored_in: Option<Block>,
    crosses_blocks: bool,
}

#[derive(Clone, Debug, Default)]
struct NewParams {
    partitions: SmallVec<[u32; 4]>,
    /// The words of these and of the old parameters.
    words: Option<u32>,
}

#[derive(Debug, Default)]
pub struct Joins {
    /// The partitions that are stored to, and where.
    stores: Vec<(usize, Block)>,
    usage: Vec<Usage>,
    frontiers: SecondaryMap<Block, SmallVec<[Block; 2]>>,
    params: SecondaryMap<Block, NewParams>,
    pending: Vec<Block>,
}

impl Joins {
    /// Gives up the slots whose parameters would be too many.
    pub fn find(
        &mut self,
        function: &Function,
        graph: &Graph,
        partitions: &mut Partitions,
        budget: &mut Budget,
    ) {
        self.params.clear();
        if graph.flow.order().len() == 1 {
            return;
        }
        self.find_stores(function, graph, partitions);
        let has_frontiers = !self.stores.is_empty() && self.find_frontiers(graph, budget).is_some();
        let stores = std::mem::take(&mut self.stores);
        for of_partition in stores.chunk_by(|a, b| a.0 == b.0) {
            let partition = of_partition[0].0;
            self.pending.clear();
            self.pending.extend(of_partition.iter().map(|&(_, block)| block));
            let size = words(partitions.all()[partition].ty);
            if !has_frontiers
                || self.spread(&function.body, graph, partition as u32, size, budget).is_none()
            {
                partitions.give_up(partition);
            }
        }
        self.stores = stores;
        for params in self.params.values_mut() {
            params.partitions.retain(|partition| {
                partitions.is_promoted(partitions.all()[*partition as usize].slot)
            });
        }
    }

    /// The partitions of the new parameters of `block`.
    pub fn partitions_at(&self, block: Block) -> impl Iterator<Item = usize> {
        self.params[block].partitions.iter().map(|&partition| partition as usize)
    }

    fn find_stores(&mut self, function: &Function, graph: &Graph, partitions: &Partitions) {
        self.stores.clear();
        self.usage.clear();
        self.usage.resize(partitions.all().len(), Usage::default());
        for &block in graph.flow.order() {
            let insts = function.body.layout.block_insts(block);
            for site in insts.filter_map(|inst| partitions.site(function, inst)) {
                let loads = site.access.kind == AccessKind::Load;
                for partition in site.partitions {
                    let usage = &mut self.usage[partition];
                    if usage.stored_in != Some(block) {
                        usage.crosses_blocks |= loads || site.index.is_some();
                        if !loads {
                            usage.stored_in = Some(block);
                            self.stores.push((partition, block));
                        }
                    }
                }
            }
        }
        self.stores.retain(|&(partition, _)| self.usage[partition].crosses_blocks);
        self.stores.sort_by_key(|&(partition, _)| partition);
    }

    /// In a deep nest of loops the frontiers are quadratic.
    fn find_frontiers(&mut self, graph: &Graph, budget: &mut Budget) -> Option<()> {
        self.frontiers.clear();
        for &join in graph.flow.order() {
            for edge in graph.flow.incoming(join) {
                let mut block = edge.from;
                while block != graph.idom(join) && self.frontiers[block].last() != Some(&join) {
                    budget.spend(1)?;
                    self.frontiers[block].push(join);
                    block = graph.idom(block);
                }
            }
        }
        Some(())
    }

    /// Gives `partition`, of `size` words, a parameter in the iterated frontier of the pending
    /// blocks.
    fn spread(
        &mut self,
        body: &ir::Function,
        graph: &Graph,
        partition: u32,
        size: u32,
        budget: &mut Budget,
    ) -> Option<()> {
        while let Some(block) = self.pending.pop() {
            budget.spend(self.frontiers[block].len())?;
            for &join in &self.frontiers[block] {
                let params = &mut self.params[join];
                if params.partitions.last() == Some(&partition) {
                    continue;
                }
                let so_far = params
                    .words
                    .get_or_insert_with(|| body.dfg.block_param_types(join).map(words).sum());
                *so_far = Some(*so_far + size).filter(|&total| total <= MOST_WORDS)?;
                budget.spend(graph.flow.incoming(join).len())?;
                params.partitions.push(partition);
                self.pending.push(join);
            }
        }
        Some(())
    }
}
