//! What is known about each value: its bits and range, its float classes, and its provenance.
//!
//! An [`Analysis`] is filled in one forward pass, and a pass that adds instructions can extend
//! it. It trusts [`Facts`](crate::Facts): what it says of a value that depends on a broken promise
//! may be false. It says nothing about a value that it has not seen.
//!
//! A [`Graph`] has the dominator tree and the loops, for every pass that works on CLIF.

mod arithmetic;
mod cycles;
mod dominators;
mod float;
mod flow;
mod graph;
mod known;
mod provenance;
mod ring;
mod transfer;
mod tree;

use crate::{Function, Global, GlobalId, Growing, class};
use cranelift_codegen::entity::{PrimaryMap, SecondaryMap};
use cranelift_codegen::ir::{Inst, Type, Value};
pub use float::{Format, NEGATIVE, NORMAL, POSITIVE, absolute, negated};
pub use flow::{Edge, Flow, Successors, destinations};
pub use graph::Graph;
pub use known::{Known, low_bits, sign_extend};
pub use provenance::Origin;
pub use transfer::MAX_LDS_BYTES;

/// A module's variables. An empty table is allowed, and leaves their addresses unknown.
pub type Globals = PrimaryMap<GlobalId, Global>;

#[derive(Clone, Copy, Debug)]
struct Entry {
    known: Known,
    origin: Origin,
}

impl Entry {
    fn any(ty: Type) -> Self {
        Self { known: Known::any_of(ty), origin: Origin::Mixed }
    }
}

/// A table of what is known about the values of one function. Its memory is reused.
#[derive(Clone, Debug, Default)]
pub struct Analysis {
    entries: SecondaryMap<Value, Option<Entry>>,
    /// The values that are filled in only while a guess is tested.
    ahead: Vec<Value>,
    flow: Flow,
}

impl Analysis {
    /// Analyses every reachable instruction of `function`.
    pub fn compute(&mut self, function: &Function, globals: &Globals) {
        let mut flow = std::mem::take(&mut self.flow);
        flow.compute(&function.body);
        self.clear(function);
        for &block in flow.order() {
            self.enter_block(function, globals, &flow, block);
            for inst in function.body.layout.block_insts(block) {
                self.update(function, globals, inst);
            }
        }
        self.flow = flow;
    }

    /// Forgets everything, for a pass that will visit the blocks of `function` by itself.
    pub fn clear(&mut self, function: &Function) {
        self.entries.clear();
        self.entries.resize(function.body.dfg.num_values());
    }

    /// The same, for a pass that will ask about few values.
    pub fn forget(&mut self) {
        self.entries.clear();
    }

    /// Analyses one new or changed instruction, whose operands have been analysed.
    #[inline(always)]
    pub fn update(&mut self, function: &Function, globals: &Globals, inst: Inst) {
        for &result in function.body.dfg.inst_results(inst) {
            self.evaluate(function, globals, inst, result);
        }
    }

    /// Records what the caller knows about `value`, beyond what its instruction shows.
    pub fn assume(&mut self, function: &Function, value: Value, known: Known) {
        let entry = self.entry(function, value);
        self.entries[value] = Some(Entry { known: entry.known.intersection(known), ..entry });
    }

    fn evaluate(&mut self, function: &Function, globals: &Globals, inst: Inst, result: Value) {
        let origin = provenance::origin(self, function, globals, inst);
        let known = transfer::transfer(self, function, globals, inst, result);
        self.entries.set(result, Some(Entry { known, origin }));
    }

    #[inline(always)]
    fn entry(&self, function: &Function, value: Value) -> Entry {
        match self.entries[value] {
            Some(entry) => entry,
            None => self.unseen(function, value),
        }
    }

    #[cold]
    fn unseen(&self, function: &Function, value: Value) -> Entry {
        let dfg = &function.body.dfg;
        self.entries[dfg.resolve_aliases(value)].unwrap_or(Entry::any(dfg.value_type(value)))
    }

    /// The bits and range of a scalar, or of every lane of a vector. Floats have them too.
    #[inline(always)]
    pub fn known(&self, function: &Function, value: Value) -> Known {
        self.entry(function, value).known
    }

    /// The possible [`class`]es of a float or of every lane of one, reading an `i16` as a bf16,
    /// an `i32` as an f32 and an `i64` as an f64.
    pub fn classes(&self, function: &Function, value: Value) -> u32 {
        let format = Format::of(function.body.dfg.value_type(value));
        format.map_or(class::ANY, |format| self.known(function, value).classes(format))
    }

    /// The object that an address points into.
    #[inline]
    pub fn origin(&self, function: &Function, value: Value) -> Origin {
        self.entry(function, value).origin
    }
}

/// What holds for a value of type `ty` that is one or the other.
fn union(ty: Type, a: Known, b: Known) -> Known {
    Format::of(ty).map_or(a.union(b), |format| format.union(a, b))
}
