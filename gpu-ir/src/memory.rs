//! Address spaces, and the orderings, scopes and operations of atomics.

use cranelift_codegen::ir::{self, AliasRegionData, AtomicRmwOp, MemFlagsData, Type, types};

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

            /// The variant with this name.
            pub fn from_name(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$variant),)* _ => None }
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
        /// `old >= operand ? old - operand : old`.
        UsubCond = 17 "usub_cond",
        /// `old >= operand ? old - operand : 0`.
        UsubSat = 18 "usub_sat",
        /// The lesser float, or NaN if either is; of bf16 as for the sum.
        Fminimum = 19 "fminimum",
        /// The greater float, or NaN if either is; of bf16 likewise.
        Fmaximum = 20 "fmaximum",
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
        let data = || AliasRegionData { user_id: self as u32, description: self.name().into() };
        let regions = &mut body.dfg.alias_regions;
        let region = regions.get(self as u32).unwrap_or_else(|| regions.insert(data()));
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

impl RmwOp {
    /// Whether it is associative and commutative, or for floats nearly so.
    pub fn can_reduce(self) -> bool {
        use RmwOp::*;
        matches!(self, Add | And | Or | Xor | Smin | Smax | Umin | Umax | Fadd | Fmin | Fmax)
    }

    /// Whether it reads its operands as floats.
    pub fn is_float(self) -> bool {
        matches!(
            self,
            Self::Fadd | Self::Fsub | Self::Fmin | Self::Fmax | Self::Fminimum | Self::Fmaximum
        )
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
