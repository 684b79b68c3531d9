//! The writes on the way to the sweep's current instruction.
//!
//! They form a chain, along which a load looks back for its value. Anything but a store ends the
//! search, and so does a join of paths that wrote differently.

use crate::footprint::Footprint;
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::{Block, Inst, Value};
use halfwave_gpu_ir::analysis::Flow;
use halfwave_gpu_ir::{Function, Growing};

/// How many writes a search looks back.
const REACH: usize = 32;

/// The index of a write. Along a chain, later ones are greater.
type WriteId = u32;

#[derive(Clone, Copy, Debug)]
struct Store {
    inst: Inst,
    footprint: Footprint,
    /// The value, if the store is a plain one.
    value: Option<Value>,
    previous: WriteId,
}

/// What is known of the bytes that a load reads.
pub enum Source {
    /// They are exactly those of this value.
    Stored(Value),
    /// They have not changed since this write.
    Since(WriteId),
}

#[derive(Debug, Default)]
pub struct History {
    /// `None` may have written anything.
    writes: Vec<Option<Store>>,
    last: WriteId,
    /// The writes up to this one may have been read, or are in another block.
    observed: WriteId,
    at_end: SecondaryMap<Block, Option<WriteId>>,
    /// For each load, the last write before it.
    before_load: SecondaryMap<Value, WriteId>,
}

impl History {
    pub fn clear(&mut self) {
        self.writes.clear();
        self.at_end.clear();
        self.before_load.clear();
    }

    pub fn enter(&mut self, flow: &Flow, block: Block) {
        let mut states = flow.incoming(block).iter().map(|edge| self.at_end[edge.from]);
        match states.next().flatten().filter(|&first| states.all(|state| state == Some(first))) {
            Some(common) => self.last = common,
            None => self.write_anything(),
        }
        self.observe();
    }

    pub fn leave(&mut self, block: Block) {
        self.at_end[block] = Some(self.last);
    }

    /// Records a read of any memory.
    pub fn observe(&mut self) {
        self.observed = self.writes.len() as WriteId - 1;
    }

    /// Records the load that gives `result`.
    pub fn load(&mut self, result: Value) {
        self.observe();
        self.before_load.set(result, self.last);
    }

    pub fn store(&mut self, inst: Inst, footprint: Footprint, value: Option<Value>) {
        self.push(Some(Store { inst, footprint, value, previous: self.last }));
    }

    pub fn write_anything(&mut self) {
        self.push(None);
    }

    fn push(&mut self, write: Option<Store>) {
        self.last = self.writes.len() as WriteId;
        self.writes.push(write);
    }

    pub fn source(&self, function: &Function, read: &Footprint) -> Source {
        let mut id = self.last;
        for _ in 0..REACH {
            let Some(Store { footprint, value, previous, .. }) = &self.writes[id as usize] else {
                break;
            };
            if footprint.may_overlap(read, function) {
                let whole = value.filter(|_| footprint.covers(read) && read.covers(footprint));
                return whole.map_or(Source::Since(id), Source::Stored);
            }
            id = *previous;
        }
        Source::Since(id)
    }

    /// Whether the load that gave `result`, and that dominates this point, came after `write`.
    pub fn follows(&self, result: Value, write: WriteId) -> bool {
        self.before_load[result] >= write
    }

    /// The stores that nothing has read, and that a store to `footprint` hides.
    pub fn overwritten(&self, footprint: &Footprint) -> impl Iterator<Item = Inst> {
        let unread = |id: WriteId| self.writes[id as usize].as_ref().filter(|_| id > self.observed);
        let stores = std::iter::successors(unread(self.last), move |store| unread(store.previous));
        stores
            .take(REACH)
            .filter(|store| footprint.covers(&store.footprint))
            .map(|store| store.inst)
    }
}
