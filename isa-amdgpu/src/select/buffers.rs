//! Accesses through buffer descriptors.

use super::Selector;
use super::memory::Transfer;
use super::sync::atomic_op;
use super::values::Words;
use crate::mir::{Alias, Class, Effect, Policy, Role};
use cranelift_codegen::ir::{Inst, Value};
use halfwave_gpu_ir::{AccessKind, AddressSpace, BufferAccess, Result};
use halfwave_machine_code::{AtomicOp, Opcode, Space};

impl Selector<'_> {
    pub(super) fn buffer_access(&mut self, inst: Inst, access: BufferAccess) -> Result<()> {
        let alias = Alias { space: AddressSpace::Global, object: Alias::ANY_OBJECT };
        let effect = match access.kind {
            AccessKind::Load if !access.is_volatile() => Effect::Load(alias),
            AccessKind::Store(_) if !access.is_volatile() => Effect::Store(alias),
            _ => Effect::Ordered(Some(AddressSpace::Global)),
        };
        let caching = self.non_atomic_caching(inst, access.is_volatile());
        let transfer = Transfer {
            policy: Policy { caching, aux: access.policy as u8 },
            widest: 4,
            is_indexed: access.index.is_some(),
            // Each instruction has a range check of its own, so none is merged.
            ..Transfer::single(effect)
        };
        let locate = |this: &mut Self, extra| this.buffer_address(&access, extra);
        let result = || self.dfg.first_result(inst);
        match access.kind {
            AccessKind::Store(value) => self.store(value, transfer, &locate),
            AccessKind::Load => self.load(result(), transfer, &locate),
            _ => {
                return self
                    .buffer_atomic(result(), &access, transfer)
                    .ok_or_else(|| self.illegal(inst));
            }
        }
        if access.is_volatile() {
            self.complete_volatile(access.kind != AccessKind::Load);
        }
        Ok(())
    }

    /// The old contents come back in the first of the data's registers.
    fn buffer_atomic(
        &mut self,
        result: Value,
        access: &BufferAccess,
        transfer: Transfer,
    ) -> Option<()> {
        let ty = self.type_of(result);
        let (op, data) = match access.kind {
            AccessKind::Cas { expected, replacement } => {
                (AtomicOp::CompareSwap, [self.words(replacement), self.words(expected)].concat())
            }
            AccessKind::Rmw(op, value) => (atomic_op(op, ty)?, self.words(value).to_vec()),
            _ => return None,
        };
        let returns = self.tables.demand.uses[result].count > 0;
        let opcode = Opcode::atomic(Space::Buffer, op, ty.bytes() as u8, returns)?;
        let address = self.buffer_address(access, 0);
        let data = self.tuple(&data, if returns { Role::Tied } else { Role::DATA });
        let results: Words =
            data.iter().filter(|_| returns).map(|_| self.temp(Class::WORD)).collect();
        self.emit_access(opcode, &results, &data, address, transfer);
        if returns {
            self.define(result, &results[..self.word_count(result)]);
        }
        Some(())
    }
}
