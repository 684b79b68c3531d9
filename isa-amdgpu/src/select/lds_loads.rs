//! Loads whose results go straight to LDS.

use super::Selector;
use super::memory::Transfer;
use crate::mir::{Effect, Idiom, Operand, Policy};
use cranelift_codegen::ir::{Inst, Value};
use halfwave_gpu_ir::{AddressSpace, LdsDestination, Result, VOLATILE_POLICY};
use halfwave_machine_code::{Access, Opcode, Space, Special};

impl Selector<'_> {
    pub(super) fn load_to_lds(&mut self, inst: Inst, to: LdsDestination) -> Result<()> {
        let (args, buffer) = (self.dfg.inst_args(inst), self.clif.buffer_access(inst));
        let space = if buffer.is_some() { Space::Buffer } else { Space::Global };
        let opcode = Opcode::memory(space, Access::LoadToLds { bytes: to.bytes as u8 })
            .filter(|&opcode| self.target.has(opcode))
            .ok_or_else(|| self.lacks(format_args!("such load of {} bytes to LDS", to.bytes)))?;
        let address = match &buffer {
            Some(access) => self.buffer_address(access, 0),
            None => self.global_address(args[1], 0),
        };
        let cache = self.immediate(args[args.len() - 1]);
        let caching = self.non_atomic_caching(inst, cache & VOLATILE_POLICY != 0);
        let transfer = Transfer {
            policy: Policy { caching, aux: cache as u8 },
            is_indexed: buffer.is_some_and(|access| access.index.is_some()),
            // It reads global memory and writes LDS.
            ..Transfer::single(Effect::Ordered(Some(AddressSpace::Flat)))
        };
        self.aim_at(to.base);
        let load = self.emit_access(opcode, &[], &[], address, transfer);
        if to.is_async {
            load.idiom = Idiom::Async;
        }
        self.restore_m0();
        Ok(())
    }

    /// Puts an LDS address in `m0`. A sum goes there directly.
    fn aim_at(&mut self, address: Value) {
        let m0 = [Operand::special(Special::M0)];
        let address =
            self.terms(address).and_then(|terms| self.beside_zero(terms)).unwrap_or(address);
        let inst = match self.terms(address).filter(|_| self.is_scalar(address)) {
            Some(terms) => {
                let terms = terms.map(|term| self.piece(term));
                let sources = self.scalar_sources(terms);
                self.emit(Opcode::SAddI32, &m0, &sources)
            }
            None => {
                let word = self.piece(address);
                let source = self.scalar_sources([word]);
                self.emit(Opcode::SMovB32, &m0, &source)
            }
        };
        (inst.effect, inst.idiom) = (Effect::Ordered(None), Idiom::SetsM0);
    }
}
