//! One view of every access through a buffer descriptor.

use crate::{AccessKind, Function, Intrinsic, RmwOp, VOLATILE_POLICY};
use cranelift_codegen::ir::{Inst, Value};

/// A load, store or atomic whose address and bounds a descriptor gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BufferAccess {
    /// What it does.
    pub kind: AccessKind,
    /// The four words that describe the buffer. They must be uniform, or a loop makes them so.
    pub descriptor: Value,
    /// For a buffer of structures, which one is meant.
    pub index: Option<Value>,
    /// Bytes that each lane adds, and that count in the range check.
    pub offset: Value,
    /// Bytes that all lanes add.
    pub uniform_offset: Value,
    /// The target's cache bits, and [`VOLATILE_POLICY`].
    pub policy: u32,
}

impl BufferAccess {
    /// Whether it must happen exactly as written.
    pub fn is_volatile(&self) -> bool {
        self.policy & VOLATILE_POLICY != 0
    }
}

impl Intrinsic {
    /// For an access of a buffer, the positions of the descriptor and of the uniform offset.
    pub fn uniform_buffer_operands(self) -> Option<[usize; 2]> {
        use Intrinsic::*;
        Some(match self {
            BufferLoad => [0, 2],
            BufferStore | BufferAtomicRmw => [1, 3],
            BufferAtomicCas => [2, 4],
            StructBufferLoad => [0, 3],
            StructBufferStore | StructBufferAtomicRmw => [1, 4],
            StructBufferAtomicCas => [2, 5],
            _ => return None,
        })
    }
}

impl Function {
    /// The access that `inst` makes, if it is one of a buffer.
    pub fn buffer_access(&self, inst: Inst) -> Option<BufferAccess> {
        let [first, last] = self.intrinsic(inst)?.uniform_buffer_operands()?;
        let args = self.body.dfg.inst_args(inst);
        let (policy, codes) = args[last + 1..].split_last()?;
        let kind = match (&args[..first], codes) {
            ([], _) => AccessKind::Load,
            (&[value], []) => AccessKind::Store(value),
            (&[value], &[op]) => AccessKind::Rmw(RmwOp::from_code(self.constant(op)?)?, value),
            (data, _) => AccessKind::Cas { expected: data[0], replacement: data[1] },
        };
        Some(BufferAccess {
            kind,
            descriptor: args[first],
            index: args[first + 1..last - 1].first().copied(),
            offset: args[last - 1],
            uniform_offset: args[last],
            policy: self.constant(*policy)? as u32,
        })
    }
}
