//! One view of every instruction that accesses memory, whether it is CLIF's or an intrinsic.

use crate::{AddressSpace, Atomicity, Function, Intrinsic, Ordering, RmwOp, Scope};
use cranelift_codegen::ir::{Endianness, Inst, InstructionData, Opcode, Type, Value, types};

/// What an [`Access`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessKind {
    /// Reads.
    Load,
    /// Writes the value.
    Store(Value),
    /// Combines memory with the value, and gives the old contents.
    Rmw(RmwOp, Value),
    /// Replaces the contents if they are as expected, and gives the old contents.
    Cas {
        /// What memory must hold.
        expected: Value,
        /// What is then written.
        replacement: Value,
    },
}

/// An access of one address, by a CLIF instruction or an intrinsic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    /// What it does.
    pub kind: AccessKind,
    /// The address, before `offset`.
    pub address: Value,
    /// Bytes added to the address.
    pub offset: i32,
    /// The kind of memory.
    pub space: AddressSpace,
    /// The type in memory, which extending loads and truncating stores convert.
    pub ty: Type,
    /// The alignment that is promised, in bytes.
    pub align: u32,
    /// Whether the memory stays unchanged while the function runs.
    pub readonly: bool,
    /// Whether it must happen exactly as written.
    pub volatile: bool,
    /// Set if it is atomic.
    pub atomicity: Option<Atomicity>,
}

impl Access {
    fn naturally_aligned(self) -> Self {
        Self { align: self.align.max(self.ty.bytes()), ..self }
    }

    fn atomic(self, atomicity: Atomicity) -> Self {
        Self { atomicity: Some(atomicity), ..self.naturally_aligned() }
    }
}

impl Function {
    /// The access that `inst` makes, if it makes exactly one through an address. Buffer accesses,
    /// `memcpy` and calls do not.
    #[inline]
    pub fn access(&self, inst: Inst) -> Option<Access> {
        use InstructionData::*;
        match self.body.dfg.insts[inst] {
            Call { .. } => self.intrinsic_access(inst),
            Load { .. }
            | Store { .. }
            | LoadNoOffset { opcode: Opcode::AtomicLoad, .. }
            | StoreNoOffset { .. }
            | AtomicRmw { .. }
            | AtomicCas { .. } => self.own_access(inst),
            _ => None,
        }
    }

    /// That of one of CLIF's own instructions.
    fn own_access(&self, inst: Inst) -> Option<Access> {
        let dfg = &self.body.dfg;
        let (kind, address, offset, flags) = match dfg.insts[inst] {
            InstructionData::Load { arg, flags, offset, .. } => {
                (AccessKind::Load, arg, offset.into(), flags)
            }
            InstructionData::Store { args: [value, address], flags, offset, .. } => {
                (AccessKind::Store(value), address, offset.into(), flags)
            }
            InstructionData::LoadNoOffset { opcode: Opcode::AtomicLoad, arg, flags } => {
                (AccessKind::Load, arg, 0, flags)
            }
            InstructionData::StoreNoOffset { args: [value, address], flags, .. } => {
                (AccessKind::Store(value), address, 0, flags)
            }
            InstructionData::AtomicRmw { args: [address, value], flags, op, .. } => {
                (AccessKind::Rmw(op.into(), value), address, 0, flags)
            }
            InstructionData::AtomicCas {
                args: [address, expected, replacement], flags, ..
            } => (AccessKind::Cas { expected, replacement }, address, 0, flags),
            _ => return None,
        };
        let flags = dfg.mem_flags[flags];
        let space = match flags.alias_region() {
            Some(region) => AddressSpace::from_code(dfg.alias_regions[region].user_id.into())?,
            None if dfg.value_type(address) == types::I32 => AddressSpace::Private,
            None => AddressSpace::Flat,
        };
        let is_plain =
            matches!(dfg.insts[inst], InstructionData::Load { .. } | InstructionData::Store { .. });
        let readonly = flags.readonly() || space == AddressSpace::Constant;
        let access = Access { offset, readonly, ..self.plain_access(inst, kind, address, space) };
        Some(match (is_plain, flags.aligned()) {
            (false, _) => access.atomic(Atomicity::STRONGEST),
            (true, true) => access.naturally_aligned(),
            (true, false) => access,
        })
    }

    /// Whether `inst` is an access or a bitcast that asks for big-endian order.
    pub fn is_big_endian(&self, inst: Inst) -> bool {
        let dfg = &self.body.dfg;
        let flags = dfg.insts[inst].memflags().map(|flags| dfg.mem_flags[flags]);
        flags.and_then(|flags| flags.explicit_endianness()) == Some(Endianness::Big)
    }

    /// The ordering and scope of `inst`, if it is a fence.
    pub fn fence(&self, inst: Inst) -> Option<Atomicity> {
        match (self.body.dfg.insts[inst].opcode(), self.intrinsic(inst)) {
            (Opcode::Fence, _) => Some(Atomicity::STRONGEST),
            (_, Some(Intrinsic::Fence)) => self.atomicity(self.body.dfg.inst_args(inst)),
            _ => None,
        }
    }

    fn intrinsic_access(&self, inst: Inst) -> Option<Access> {
        let (intrinsic, args) = (self.intrinsic(inst)?, self.body.dfg.inst_args(inst));
        let (kind, codes) = match intrinsic {
            Intrinsic::LoadVolatile | Intrinsic::AtomicLoad => (AccessKind::Load, &args[1..]),
            Intrinsic::StoreVolatile | Intrinsic::AtomicStore => {
                (AccessKind::Store(args[1]), &args[2..])
            }
            Intrinsic::AtomicRmw => {
                (AccessKind::Rmw(RmwOp::from_code(self.constant(args[2])?)?, args[1]), &args[3..])
            }
            Intrinsic::AtomicCas => {
                (AccessKind::Cas { expected: args[1], replacement: args[2] }, &args[3..])
            }
            _ => return None,
        };
        let space = AddressSpace::from_code(self.constant(codes[0])?)?;
        let access = self.plain_access(inst, kind, args[0], space);
        Some(match &codes[1..] {
            [] => Access { volatile: true, ..access },
            codes => access.atomic(self.atomicity(codes)?),
        })
    }

    #[inline]
    fn plain_access(
        &self,
        inst: Inst,
        kind: AccessKind,
        address: Value,
        space: AddressSpace,
    ) -> Access {
        Access {
            kind,
            address,
            offset: 0,
            space,
            ty: self.accessed_type(inst, kind),
            align: 1 << self.facts[inst].align_log2,
            readonly: false,
            volatile: false,
            atomicity: None,
        }
    }

    fn atomicity(&self, codes: &[Value]) -> Option<Atomicity> {
        let ordering = Ordering::from_code(self.constant(codes[0])?)?;
        Some(Atomicity { ordering, scope: Scope::from_code(self.constant(codes[1])?)? })
    }

    fn accessed_type(&self, inst: Inst, kind: AccessKind) -> Type {
        let dfg = &self.body.dfg;
        match (dfg.insts[inst].opcode(), kind) {
            (Opcode::Uload8 | Opcode::Sload8 | Opcode::Istore8, _) => types::I8,
            (Opcode::Uload16 | Opcode::Sload16 | Opcode::Istore16, _) => types::I16,
            (Opcode::Uload32 | Opcode::Sload32 | Opcode::Istore32, _) => types::I32,
            (Opcode::Uload8x8 | Opcode::Sload8x8, _) => types::I8X8,
            (Opcode::Uload16x4 | Opcode::Sload16x4, _) => types::I16X4,
            (Opcode::Uload32x2 | Opcode::Sload32x2, _) => types::I32X2,
            (_, AccessKind::Store(value)) => dfg.value_type(value),
            _ => dfg.value_type(dfg.first_result(inst)),
        }
    }
}
