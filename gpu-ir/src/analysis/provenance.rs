//! Which object an address points into, and whether two accesses can touch the same bytes.
//!
//! Any integer that comes from memory, a parameter or an address may be the distance to another
//! object. So a sum keeps the object of its pointer only if a fact says so, or if the offset is
//! [`Origin::Plain`] or too small to leave it.

use super::{Analysis, Globals, Known};
use crate::{
    Access, AddressSpace, Effect, Flags, Function, GlobalId, Intrinsic, Operands, ParamKind,
};
use cranelift_codegen::ir::{GlobalValueData, Inst, InstructionData, Opcode, StackSlot, Value};

/// What a value derives from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Constants and the work-item's position alone, so no address has a part in it.
    Plain,
    /// The pointer parameter with this index.
    Param(u32),
    /// The dynamic part of LDS, which many variables may name.
    DynamicLds,
    /// Any other variable.
    Global(GlobalId),
    /// A stack slot.
    Slot(StackSlot),
    /// Anything: several pointers, one in a way that may leave its object, or a value from elsewhere.
    Mixed,
}

impl Origin {
    /// The origin of a value that has one or the other.
    pub fn union(self, other: Self) -> Self {
        if self == other { self } else { Self::Mixed }
    }

    /// Whether memory written through an address of one origin can be reached through the other.
    pub fn may_overlap(self, other: Self, function: &Function) -> bool {
        let noalias = |index: u32| function.params[index as usize].noalias;
        match (self, other) {
            (Self::Plain | Self::Mixed, _) | (_, Self::Plain | Self::Mixed) => true,
            _ if self == other => true,
            (Self::Slot(_), _) | (_, Self::Slot(_)) => false,
            (Self::Param(a), Self::Param(b)) => !noalias(a) && !noalias(b),
            (Self::Param(index), _) | (_, Self::Param(index)) => !noalias(index),
            _ => false,
        }
    }

    /// This, where a choice that may depend on any address has picked the value.
    pub(super) fn chosen(self) -> Self {
        if self == Self::Plain { Self::Mixed } else { self }
    }

    pub(super) fn of_param(function: &Function, index: usize) -> Self {
        match function.params[index].kind {
            ParamKind::Value => Self::Mixed,
            _ => Self::Param(index as u32),
        }
    }
}

pub(super) fn origin(
    analysis: &Analysis,
    function: &Function,
    globals: &Globals,
    inst: Inst,
) -> Origin {
    use Intrinsic::*;
    let dfg = &function.body.dfg;
    let of = |value| analysis.origin(function, value);
    let computed = || {
        let is_plain = dfg.operands(inst).iter().all(|&arg| matches!(of(arg), Origin::Plain));
        if is_plain { Origin::Plain } else { Origin::Mixed }
    };
    match dfg.insts[inst] {
        InstructionData::UnaryImm { .. } => Origin::Plain,
        InstructionData::Binary { opcode: Opcode::Iadd, args: [a, b] } => match (of(a), of(b)) {
            (origin, Origin::Plain) => origin,
            (origin, _) if function.facts[inst].flags.intersects(Flags::POINTER_OFFSET) => {
                origin.chosen()
            }
            (Origin::Plain, origin) => origin,
            (origin @ (Origin::Slot(_) | Origin::Global(_)), _)
                if stays_inside(function, globals, a, analysis.known(function, b)) =>
            {
                origin
            }
            _ => Origin::Mixed,
        },
        InstructionData::Binary { opcode: Opcode::Isub, args: [a, b] }
            if of(b) == Origin::Plain =>
        {
            of(a)
        }
        InstructionData::Ternary { opcode: Opcode::Select, args } => {
            match of(args[1]).union(of(args[2])) {
                Origin::Plain => computed(),
                origin => origin,
            }
        }
        InstructionData::StackAddr { stack_slot, .. } => Origin::Slot(stack_slot),
        InstructionData::UnaryGlobalValue { global_value, .. } => {
            let id = function.globals[global_value];
            match id.zip(id.and_then(|id| globals.get(id))) {
                Some((_, global)) if global.space == AddressSpace::Lds && global.size == 0 => {
                    Origin::DynamicLds
                }
                Some((id, _)) => Origin::Global(id),
                None => Origin::Mixed,
            }
        }
        InstructionData::Call { .. } => match function.intrinsic(inst) {
            Some(ToFlat | FromFlat | Freeze) => of(dfg.operands(inst)[0]),
            None | Some(KernelArguments | HiddenArguments | DispatchPacket | Aperture) => {
                Origin::Mixed
            }
            Some(intrinsic) => match intrinsic.info().effect {
                Effect::Pure | Effect::Elementwise => computed(),
                Effect::Convergent | Effect::Reads | Effect::Writes => Origin::Mixed,
            },
        },
        InstructionData::FuncAddr { .. } | InstructionData::CallIndirect { .. } => Origin::Mixed,
        data if data.opcode().can_load() => Origin::Mixed,
        _ => computed(),
    }
}

/// Whether `pointer` is a fixed place in a slot or a variable, which `offset` cannot leave.
fn stays_inside(function: &Function, globals: &Globals, pointer: Value, offset: Known) -> bool {
    let body = &function.body;
    let (start, size) = match body.dfg.value_def(pointer).inst().map(|inst| body.dfg.insts[inst]) {
        Some(InstructionData::StackAddr { stack_slot, offset, .. }) => {
            (i64::from(offset), body.sized_stack_slots[stack_slot].size)
        }
        Some(InstructionData::UnaryGlobalValue { global_value, .. })
            if let GlobalValueData::Symbol { offset, .. } = body.global_values[global_value]
                && let Some(global) =
                    function.globals[global_value].and_then(|id| globals.get(id)) =>
        {
            (offset.bits(), global.size)
        }
        _ => return false,
    };
    start.saturating_add(offset.min) >= 0 && start.saturating_add(offset.max) < size.into()
}

impl Analysis {
    /// Whether any write by one access, in any lane at any time, can change what the other reaches.
    pub fn may_share_memory(&self, function: &Function, a: &Access, b: &Access) -> bool {
        let origin = |access: &Access| self.origin(function, access.address);
        !a.readonly
            && !b.readonly
            && a.space.may_overlap(b.space)
            && origin(a).may_overlap(origin(b), function)
    }

    /// Whether nothing writes the memory that `access` reads while the function runs.
    pub fn is_invariant(&self, function: &Function, access: &Access) -> bool {
        access.readonly
            || matches!(self.origin(function, access.address), Origin::Param(index) if {
                let param = &function.params[index as usize];
                param.noalias && param.readonly
            })
    }
}
