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
    /// Where a load's result goes, if not to a value.
    pub to_lds: Option<LdsDestination>,
}

/// Where a load to LDS puts what it reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LdsDestination {
    /// The uniform address of the first lane's value.
    pub base: Value,
    /// What each lane reads.
    pub bytes: u32,
    /// Whether only `gpu_async_wait` waits for it.
    pub is_async: bool,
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
            BufferStore | BufferAtomicRmw | BufferLoadToLds => [1, 3],
            BufferAtomicCas => [2, 4],
            StructBufferLoad => [0, 3],
            StructBufferStore | StructBufferAtomicRmw | StructBufferLoadToLds => [1, 4],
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
        let to_lds = self.lds_destination(inst);
        let kind = match (&args[..first], codes) {
            _ if to_lds.is_some() => AccessKind::Load,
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
            to_lds,
        })
    }

    /// Where `inst` puts what it reads, if it is a load to LDS.
    pub fn lds_destination(&self, inst: Inst) -> Option<LdsDestination> {
        use Intrinsic::*;
        let (LoadToLds | BufferLoadToLds | StructBufferLoadToLds) = self.intrinsic(inst)? else {
            return None;
        };
        let [base, .., bytes, is_async, _] = *self.body.dfg.inst_args(inst) else { return None };
        let (bytes, is_async) = (self.constant(bytes)? as u32, self.constant(is_async)? != 0);
        Some(LdsDestination { base, bytes, is_async })
    }
}
