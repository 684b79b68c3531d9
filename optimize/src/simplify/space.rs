//! Infers the address space of flat accesses from the object that their address points into.

use super::Sweep;
use crate::edit;
use crate::expr::Expr;
use cranelift_codegen::ir::{Inst, Opcode, Value, types};
use halfwave_gpu_ir::analysis::Origin;
use halfwave_gpu_ir::{Access, AddressSpace, Flags, Intrinsic, ParamKind, Slot};

/// How many operations are looked through for the conversion that made an address flat.
const DEPTH: u32 = 6;

impl Sweep<'_> {
    /// Gives each flat address of `inst` a more specific space, where it can only be in one.
    pub(super) fn infer_spaces(&mut self, inst: Inst, flat: Option<Access>) {
        if let Some(intrinsic) = self.function.intrinsic(inst) {
            return self.infer_operand_spaces(inst, intrinsic);
        }
        let Some((space, address)) = flat.and_then(|access| self.specific(access.address)) else {
            return;
        };
        edit::set_space(self.function, inst, space, address);
    }

    /// An intrinsic's first operands are its addresses, and a constant gives the space of each.
    fn infer_operand_spaces(&mut self, inst: Inst, intrinsic: Intrinsic) {
        let slots = intrinsic.info().params.iter().enumerate();
        let spaces = slots.filter(|(_, slot)| matches!(slot, Slot::Constant("space", _)));
        for (address, (index, _)) in spaces.enumerate() {
            let mut args = edit::Arguments::from_slice(self.function.body.dfg.inst_args(inst));
            if self.constant(args[index]) == Some(AddressSpace::Flat as u64)
                && let Some((space, specific)) = self.specific(args[address])
            {
                (args[address], args[index]) = (specific, self.literal(types::I32, space as u64));
                edit::set_call_arguments(self.function, inst, intrinsic, &args);
            }
        }
    }

    /// The only space that a flat address can be in, and the address there.
    fn specific(&mut self, flat: Value) -> Option<(AddressSpace, Value)> {
        let space = match self.tables.analysis.origin(self.function, flat) {
            Origin::Slot(_) => AddressSpace::Private,
            Origin::DynamicLds => AddressSpace::Lds,
            Origin::Global(id) => self.settings.globals[id].space,
            Origin::Param(index) => match self.function.params[index as usize].kind {
                // The host has no address of LDS or of a stack to pass.
                ParamKind::Pointer(AddressSpace::Flat) => {
                    self.function.kernel().map(|_| AddressSpace::Global)?
                }
                ParamKind::Pointer(space) => space,
                ParamKind::ByReference(_) | ParamKind::Value => AddressSpace::Global,
            },
            Origin::Plain | Origin::Mixed => return None,
        };
        Some(match space {
            AddressSpace::Lds | AddressSpace::Private => (space, self.segment_address(flat, DEPTH)),
            _ => (AddressSpace::Global, flat),
        })
    }

    /// The low word of a flat address that is accessed, and so is not null.
    fn segment_address(&mut self, flat: Value, depth: u32) -> Value {
        match self.expr(flat) {
            Expr::Gpu2(Intrinsic::ToFlat, address, _) => address,
            Expr::Bin(Opcode::Iadd, a, b) if depth > 0 => {
                let [a, b] = [a, b].map(|term| self.segment_address(term, depth - 1));
                self.sum(a, b, self.facts(flat).flags & Flags::POINTER_OFFSET)
            }
            _ => self.low(flat),
        }
    }
}
