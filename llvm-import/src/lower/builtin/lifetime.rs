//! `llvm.lifetime.start` and `llvm.lifetime.end`, which let stack slots share memory.

use super::super::body::Body;
use super::{Call, Lifetime};
use crate::ast::{Datum, Span};
use crate::types::Type;
use cranelift_codegen::ir::{InstBuilder, InstructionData, StackSlot, Value, types};
use halfwave_gpu_ir::{Intrinsic, Result};

/// Smaller slots are left unmarked: they nearly always become values.
const SMALLEST_SHARED: u32 = 32;

impl Body<'_> {
    pub(super) fn mark_lifetime(&mut self, edge: Lifetime, call: Call) -> Result<Span> {
        call.check(call.ty == Type::Void)?;
        // Before LLVM 22, a size came first, and the pointer did not have to be an `alloca`.
        let (size, pointer) = match *call.args {
            [pointer] => (Some(u128::MAX), pointer),
            [size, pointer] => (self.context.ast.bits(size), pointer),
            _ => return Err(call.mismatch()),
        };
        if pointer.datum == Datum::Undef || self.scratch.has_vague_lifetime {
            return Ok(Span::default());
        }
        let address = self.scalar(pointer)?;
        let slot = self.slot_at(address).map(|slot| {
            let declared = &self.builder.function.body.sized_stack_slots[slot];
            (slot, declared.size)
        });
        match slot {
            Some((_, ..SMALLEST_SHARED)) => {}
            Some((slot, bytes)) if size >= Some(bytes.into()) => {
                let address = self.builder.ins().stack_addr(types::I32, slot, 0);
                let marker = match edge {
                    Lifetime::Start => Intrinsic::LifetimeStart,
                    Lifetime::End => Intrinsic::LifetimeEnd,
                };
                self.builder.call(marker, &[address], &[]);
            }
            _ if edge == Lifetime::Start => self.forget_lifetimes(),
            _ => {}
        }
        Ok(Span::default())
    }

    /// The slot that `address` is plainly the start of.
    fn slot_at(&self, address: Value) -> Option<StackSlot> {
        let function = &self.builder.function;
        let dfg = &function.body.dfg;
        let mut inst = dfg.value_def(address).inst()?;
        if function.intrinsic(inst) == Some(Intrinsic::ToFlat) {
            inst = dfg.value_def(dfg.inst_args(inst)[0]).inst()?;
        }
        match dfg.insts[inst] {
            InstructionData::StackAddr { stack_slot, .. } => Some(stack_slot),
            _ => None,
        }
    }

    /// A start that may be of any slot leaves them all live throughout the function.
    fn forget_lifetimes(&mut self) {
        self.scratch.has_vague_lifetime = true;
        let function = &mut *self.builder.function;
        let layout = &function.body.layout;
        let insts = layout.blocks().flat_map(|block| layout.block_insts(block));
        let is_start = |&inst: &_| function.intrinsic(inst) == Some(Intrinsic::LifetimeStart);
        for start in insts.filter(is_start).collect::<Vec<_>>() {
            function.body.layout.remove_inst(start);
        }
    }
}
