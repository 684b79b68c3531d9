//! Address spaces, atomicity, and one view of every instruction that accesses memory.

use crate::{Function, Intrinsic};
use cranelift_codegen::ir::{
    self, AliasRegionData, AtomicRmwOp, Inst, InstructionData, MemFlagsData, Opcode, Type, Value,
    types,
};

/// An enum that intrinsics take as a constant `i32` and directives spell by name.
macro_rules! coded {
    ($(#[$doc:meta])* $enum:ident { $($(#[$vdoc:meta])* $variant:ident = $code:literal $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $enum { $($(#[$vdoc])* $variant = $code,)* }

        impl $enum {
            /// Every variant.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The variant with this number.
            pub fn from_code(code: u64) -> Option<Self> {
                match code { $($code => Some(Self::$variant),)* _ => None }
            }

            /// Its name in text.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }
    };
}

coded! {
    /// A kind of memory, numbered as LLVM numbers it.
    AddressSpace {
        /// Any of the others; the address tells which.
        Flat = 0 "flat",
        /// The device's memory.
        Global = 1 "global",
        /// Memory that a workgroup shares.
        Lds = 3 "lds",
        /// Global memory that does not change during the dispatch.
        Constant = 4 "constant",
        /// A work-item's stack.
        Private = 5 "private",
    }
}

coded! {
    /// How an atomic access or a fence orders other accesses, as in C++.
    Ordering {
        /// Not at all.
        Relaxed = 0 "relaxed",
        /// Later accesses stay after it.
        Acquire = 1 "acquire",
        /// Earlier accesses stay before it.
        Release = 2 "release",
        /// Both.
        AcqRel = 3 "acq_rel",
        /// Both, in one total order.
        SeqCst = 4 "seq_cst",
    }
}

coded! {
    /// Which work-items an atomic access or a fence synchronises with.
    Scope {
        /// Only itself.
        WorkItem = 0 "work_item",
        /// Its wave.
        Wave = 1 "wave",
        /// Its workgroup.
        Workgroup = 2 "workgroup",
        /// The device.
        Agent = 3 "agent",
        /// Every device and the host.
        System = 4 "system",
    }
}

coded! {
    /// What a read-modify-write stores, given the old value and an operand.
    RmwOp {
        /// The operand.
        Xchg = 0 "xchg",
        /// The sum.
        Add = 1 "add",
        /// The old value minus the operand.
        Sub = 2 "sub",
        /// Bitwise and.
        And = 3 "and",
        /// The complement of bitwise and.
        Nand = 4 "nand",
        /// Bitwise or.
        Or = 5 "or",
        /// Bitwise exclusive or.
        Xor = 6 "xor",
        /// The signed minimum.
        Smin = 7 "smin",
        /// The signed maximum.
        Smax = 8 "smax",
        /// The unsigned minimum.
        Umin = 9 "umin",
        /// The unsigned maximum.
        Umax = 10 "umax",
        /// `old >= operand ? 0 : old + 1`.
        IncWrap = 11 "inc_wrap",
        /// `old == 0 || old > operand ? operand : old - 1`.
        DecWrap = 12 "dec_wrap",
        /// The float sum; of bf16 if the type is `i16` or `i16x2`.
        Fadd = 13 "fadd",
        /// The float difference; of bf16 likewise.
        Fsub = 14 "fsub",
        /// `minnum`; of bf16 likewise.
        Fmin = 15 "fmin",
        /// `maxnum`; of bf16 likewise.
        Fmax = 16 "fmax",
    }
}

impl AddressSpace {
    /// The type of an address.
    pub fn pointer_type(self) -> Type {
        match self {
            Self::Lds | Self::Private => types::I32,
            Self::Flat | Self::Global | Self::Constant => types::I64,
        }
    }

    /// Whether a write in one space can be seen by a read in the other.
    pub fn may_overlap(self, other: Self) -> bool {
        let constant = self == Self::Constant || other == Self::Constant;
        !constant && (self == other || self == Self::Flat || other == Self::Flat)
    }

    /// The flags of a `load` or `store` in this space, whose region is added to `body` if needed.
    pub fn flags(self, body: &mut ir::Function) -> MemFlagsData {
        let data = AliasRegionData { user_id: self as u32, description: self.name().into() };
        let regions = &mut body.dfg.alias_regions;
        let region = regions.get(self as u32).unwrap_or_else(|| regions.insert(data));
        MemFlagsData::new().with_notrap().with_alias_region(Some(region))
    }
}

impl Ordering {
    /// Whether later accesses stay after it.
    pub fn acquires(self) -> bool {
        matches!(self, Self::Acquire | Self::AcqRel | Self::SeqCst)
    }

    /// Whether earlier accesses stay before it.
    pub fn releases(self) -> bool {
        matches!(self, Self::Release | Self::AcqRel | Self::SeqCst)
    }
}

impl From<AtomicRmwOp> for RmwOp {
    fn from(op: AtomicRmwOp) -> Self {
        match op {
            AtomicRmwOp::Add => Self::Add,
            AtomicRmwOp::Sub => Self::Sub,
            AtomicRmwOp::And => Self::And,
            AtomicRmwOp::Nand => Self::Nand,
            AtomicRmwOp::Or => Self::Or,
            AtomicRmwOp::Xor => Self::Xor,
            AtomicRmwOp::Xchg => Self::Xchg,
            AtomicRmwOp::Umin => Self::Umin,
            AtomicRmwOp::Umax => Self::Umax,
            AtomicRmwOp::Smin => Self::Smin,
            AtomicRmwOp::Smax => Self::Smax,
        }
    }
}

/// The ordering and scope of an atomic access or a fence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Atomicity {
    /// How it orders other accesses.
    pub ordering: Ordering,
    /// Whom it synchronises with.
    pub scope: Scope,
}

impl Atomicity {
    /// That of CLIF's own atomics.
    pub const STRONGEST: Self = Self { ordering: Ordering::SeqCst, scope: Scope::System };
}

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

impl Function {
    /// The access that `inst` makes, if it makes exactly one through an address. Buffer accesses,
    /// `memcpy` and calls do not.
    pub fn access(&self, inst: Inst) -> Option<Access> {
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
            InstructionData::Call { .. } => return self.intrinsic_access(inst),
            _ => return None,
        };
        let flags = dfg.mem_flags[flags];
        let space = match flags.alias_region() {
            Some(region) => AddressSpace::from_code(dfg.alias_regions[region].user_id.into())?,
            None if dfg.value_type(address) == types::I32 => AddressSpace::Private,
            None => AddressSpace::Flat,
        };
        let ty = self.accessed_type(inst, kind);
        let atomic = !matches!(
            dfg.insts[inst],
            InstructionData::Load { .. } | InstructionData::Store { .. }
        );
        Some(Access {
            kind,
            address,
            offset,
            space,
            ty,
            align: self.promised_alignment(inst, ty, atomic || flags.aligned()),
            readonly: flags.readonly() || space == AddressSpace::Constant,
            volatile: false,
            atomicity: atomic.then_some(Atomicity::STRONGEST),
        })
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
        let args = self.body.dfg.inst_args(inst);
        let (kind, rest) = match self.intrinsic(inst)? {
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
        let atomic = rest.len() > 1;
        let ty = self.accessed_type(inst, kind);
        Some(Access {
            kind,
            address: args[0],
            offset: 0,
            space: AddressSpace::from_code(self.constant(rest[0])?)?,
            ty,
            align: self.promised_alignment(inst, ty, atomic),
            readonly: false,
            volatile: !atomic,
            atomicity: if atomic { Some(self.atomicity(&rest[1..])?) } else { None },
        })
    }

    fn atomicity(&self, codes: &[Value]) -> Option<Atomicity> {
        let ordering = Ordering::from_code(self.constant(codes[0])?)?;
        Some(Atomicity { ordering, scope: Scope::from_code(self.constant(codes[1])?)? })
    }

    fn promised_alignment(&self, inst: Inst, ty: Type, natural: bool) -> u32 {
        (1 << self.facts[inst].align_log2).max(if natural { ty.bytes() } else { 1 })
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
