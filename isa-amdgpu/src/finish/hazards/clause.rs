//! XNACK: after a page fault a whole run of adjacent scalar, or adjacent vector, memory
//! instructions is replayed, so none of them may have overwritten what any of them reads.
//! The source is LLVM's `checkSoftClauseHazards`.

use halfwave_machine_code::{Reg, Span, Unit};

use crate::finish::dataflow::join_flag;
use crate::finish::op::Op;

#[derive(Clone, Copy, Debug, Default)]
struct Registers([u64; Reg::COUNT / 64]);

impl Registers {
    fn insert(&mut self, spans: &[Span]) {
        for index in spans.iter().flat_map(|span| span.indices()) {
            self.0[index / 64] |= 1 << (index % 64);
        }
    }

    fn meets(&self, spans: &[Span]) -> bool {
        let mut indices = spans.iter().flat_map(|span| span.indices());
        indices.any(|index| self.0[index / 64] >> (index % 64) & 1 != 0)
    }
}

/// The run that the last instruction belongs to.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Clause {
    /// The unit of its members; `None` if there is no run.
    unit: Option<Unit>,
    read: Registers,
    written: Registers,
    has_results: bool,
    /// Whether its only member overwrites its own operand.
    closed: bool,
}

impl Clause {
    /// Whether the run must end before `op`.
    #[inline]
    pub fn must_end(&self, op: &Op) -> bool {
        self.unit == Some(op.unit)
            && (self.closed
                || self.has_results && op.stores()
                || overwrites_own_operand(op)
                || self.read.meets(op.writes())
                || self.written.meets(op.reads()))
    }

    #[inline]
    pub fn issue(&mut self, after_nop: bool, op: &Op) {
        if !matches!(op.unit, Unit::Smem | Unit::Vmem) {
            self.unit = None;
            return;
        }
        if after_nop || self.unit != Some(op.unit) {
            *self = Self { unit: Some(op.unit), ..Self::default() };
        }
        self.read.insert(op.reads());
        self.written.insert(op.writes());
        self.has_results |= op.loads();
        self.closed = overwrites_own_operand(op);
    }

    /// A branch ends a run, so one reaches a block only from the block that falls into it.
    pub fn join(&mut self, other: &Self) -> bool {
        if other.unit.is_none() {
            return false;
        }
        if self.unit.is_none() {
            *self = *other;
            return true;
        }
        // That block was visited again, and may now start the run elsewhere.
        let mut changed = join_flag(&mut self.has_results, other.has_results);
        for (mine, theirs) in [(&mut self.read, &other.read), (&mut self.written, &other.written)] {
            for (word, &more) in mine.0.iter_mut().zip(&theirs.0) {
                changed |= more & !*word != 0;
                *word |= more;
            }
        }
        changed
    }
}

fn overwrites_own_operand(op: &Op) -> bool {
    op.writes().iter().any(|&written| op.reads_any(written))
}
