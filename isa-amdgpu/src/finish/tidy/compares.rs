//! Finds scalar compares whose answer is in SCC already.

use halfwave_machine_code::{CompareKind, Condition, Opcode, Operand, Reg, Span, Unit};

use super::inverted;
use crate::finish::body::Body;
use crate::finish::op::Op;

/// What SCC is known to say.
#[derive(Default)]
struct Scc {
    /// The answer of the compare with this index.
    compare: Option<usize>,
    /// Whether these registers are not zero.
    nonzero: Option<Span>,
}

/// Marks the compares to remove, and inverts a branch whose compare asked the opposite of SCC.
pub(super) fn mark(body: &mut Body, removed: &mut [bool]) {
    for block in 0..body.block_count() {
        let mut scc = Scc::default();
        for index in body.range(block) {
            let op = &body.ops[index];
            match zero_test(op).filter(|&(tested, _)| scc.says_nonzero(tested)) {
                Some((_, Condition::Lg)) => removed[index] = true,
                Some((_, Condition::Eq)) if is_scc_branch(&body.ops[index + 1]) => {
                    let branch = &mut body.ops[index + 1].inst;
                    branch.opcode = inverted(branch.opcode);
                    removed[index] = true;
                }
                _ if scc.compare.is_some_and(|known| body.ops[known].inst == op.inst) => {
                    removed[index] = true;
                }
                _ => scc.update(&body.ops, index),
            }
        }
    }
}

impl Scc {
    fn says_nonzero(&self, tested: Span) -> bool {
        self.nonzero.is_some_and(|known| known.indices() == tested.indices())
    }

    fn update(&mut self, ops: &[Op], index: usize) {
        let op = &ops[index];
        let info = op.info();
        if op.is_call() || op.writes().iter().any(|span| span.first == Reg::SCC) {
            *self = Self::default();
        }
        self.nonzero = self.nonzero.filter(|&span| !op.writes_any(span));
        let clobbered = |known: usize| ops[known].reads().iter().any(|&span| op.writes_any(span));
        self.compare = self.compare.filter(|&known| !clobbered(known));
        if op.unit == Unit::Salu && info.compare.is_some() {
            self.compare = Some(index);
        } else if leaves_nonzero_in_scc(op) {
            self.nonzero = op.writes().iter().copied().find(|span| span.slot == Some(0));
        }
    }
}

/// The registers that a scalar compare tests against zero, and how.
fn zero_test(op: &Op) -> Option<(Span, Condition)> {
    let compare = op.info().compare?;
    (compare.kind == CompareKind::Scalar && op.inst.srcs[1] == Operand::ZERO)
        .then_some((op.source(0)?, compare.condition))
}

fn is_scc_branch(op: &Op) -> bool {
    matches!(op.inst.opcode, Opcode::SCbranchScc0 | Opcode::SCbranchScc1)
}

/// Whether, after the instruction, SCC tells if its result is not zero.
fn leaves_nonzero_in_scc(op: &Op) -> bool {
    use Opcode::*;
    match op.inst.opcode {
        SAndB32 | SAndB64 | SOrB32 | SOrB64 | SXorB32 | SXorB64 | SAndn2B32 | SAndn2B64
        | SOrn2B32 | SOrn2B64 | SNandB32 | SNandB64 | SNorB32 | SNorB64 | SXnorB32 | SXnorB64
        | SNotB32 | SNotB64 | SLshlB32 | SLshlB64 | SLshrB32 | SLshrB64 | SAshrI32 | SAshrI64
        | SBfeU32 | SBfeI32 | SBfeU64 | SBfeI64 | SBcnt1I32B32 | SBcnt1I32B64 | SAbsI32 => true,
        SCselectB32 | SCselectB64 => {
            op.inst.srcs[0].integer_value().is_some_and(|value| value != 0)
                && op.inst.srcs[1] == Operand::ZERO
        }
        _ => false,
    }
}
