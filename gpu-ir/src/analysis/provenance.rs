//! Which object an address points into, and whether two accesses can touch the same bytes.
//!
//! An address stays in its object when an integer is added to it, unless that integer may be the
//! distance to another object: it is computed from an address, or subtracted and not a constant.

use super::{Analysis, Globals};
use crate::{Access, AddressSpace, Flags, Function, GlobalId, Intrinsic, ParamKind};
use cranelift_codegen::ir::{Inst, InstructionData, Opcode, StackSlot};

/// What a value derives from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// No visible pointer: an offset, or an address from memory or a call, which may be any.
    Plain,
    /// The pointer parameter with this index.
    Param(u32),
    /// The dynamic part of LDS, which many variables may name.
    DynamicLds,
    /// Any other variable.
    Global(GlobalId),
    /// A stack slot.
    Slot(StackSlot),
    /// Several pointers, or one in a way that may leave its object.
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

    pub(super) fn of_param(function: &Function, index: usize) -> Self {
        match function.params[index].kind {
            ParamKind::Value => Self::Plain,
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
    let of = |value| analysis.origin(function, value);
    match function.body.dfg.insts[inst] {
        InstructionData::Binary { opcode: Opcode::Iadd, args: [a, b] } => match (of(a), of(b)) {
            (origin, _) if function.facts[inst].has(Flags::INBOUNDS) => origin,
            (origin, Origin::Plain) | (Origin::Plain, origin) => origin,
            _ => Origin::Mixed,
        },
        InstructionData::Binary { opcode: Opcode::Isub, args: [a, b] }
            if function.constant(b).is_some() =>
        {
            of(a)
        }
        InstructionData::Binary { args: [a, b], .. } => Origin::Plain.union(of(a)).union(of(b)),
        InstructionData::Unary { arg, .. } => Origin::Plain.union(of(arg)),
        InstructionData::Ternary { opcode: Opcode::Select, args } => of(args[1]).union(of(args[2])),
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
            Some(Intrinsic::ToFlat | Intrinsic::FromFlat | Intrinsic::Freeze) => {
                of(function.body.dfg.inst_args(inst)[0])
            }
            Some(_) if function.access(inst).is_none() => function
                .body
                .dfg
                .inst_args(inst)
                .iter()
                .map(|&arg| of(arg))
                .fold(Origin::Plain, Origin::union),
            _ => Origin::Plain,
        },
        _ => Origin::Plain,
    }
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
