//! Promises about one instruction. They only ever allow better code, so each is safe to drop.

use std::ops::{BitAnd, BitOr, BitOrAssign};

/// A set of yes-or-no promises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags(pub(crate) u32);

macro_rules! flags {
    ($($(#[$doc:meta])* $flag:ident = $bit:literal $name:literal,)*) => {
        impl Flags {
            $($(#[$doc])* pub const $flag: Self = Self(1 << $bit);)*

            /// Each flag with its spelling in a directive.
            pub const NAMED: &[(&str, Self)] = &[$(($name, Self::$flag)),*];
        }
    };
}

flags! {
    /// The operation does not wrap as unsigned; `ireduce` drops only zeros.
    NUW = 0 "nuw",
    /// The operation does not wrap as signed; `ireduce` drops only copies of the sign.
    NSW = 1 "nsw",
    /// A division or right shift leaves no remainder.
    EXACT = 2 "exact",
    /// The operands of `bor` have no set bit in common.
    DISJOINT = 3 "disjoint",
    /// The operand of `uextend` or `fcvt_from_uint` is not negative.
    NNEG = 4 "nneg",
    /// `iadd` adds a signed offset, its second operand, to a pointer, and stays in its object. On
    /// a load or store: its address is in the accessed object even without its offset.
    INBOUNDS = 5 "inbounds",
    /// The operand of `clz` or `ctz` is not zero.
    NONZERO = 6 "nonzero",
    /// No operand or result is NaN.
    NNAN = 7 "nnan",
    /// No operand or result is infinite.
    NINF = 8 "ninf",
    /// The sign of a zero does not matter.
    NSZ = 9 "nsz",
    /// A division may multiply by a reciprocal.
    ARCP = 10 "arcp",
    /// The operation may fuse with another that has this flag.
    CONTRACT = 11 "contract",
    /// An approximation will do.
    AFN = 12 "afn",
    /// The operation may be reassociated.
    REASSOC = 13 "reassoc",
    /// The memory will not be used again soon.
    NONTEMPORAL = 14 "nontemporal",
    /// An atomic does not touch fine-grained memory.
    COARSE_GRAINED = 15 "coarse_grained",
    /// An atomic does not touch another device's memory.
    LOCAL_DEVICE = 16 "local_device",
    /// The `trap` is never reached.
    UNREACHABLE = 17 "unreachable",
    /// The fence orders only LDS.
    LDS_ONLY = 18 "lds_only",
    /// What is accessed through the result of `iadd` is in the object of its first operand.
    SAME_OBJECT = 19 "same_object",
    /// An atomic addition may flush denormals.
    MAY_FLUSH = 20 "may_flush",
}

impl Flags {
    /// No promise.
    pub const NONE: Self = Self(0);
    /// The flags of a sum that name its first operand as the pointer. Either keeps its object.
    pub const POINTER_OFFSET: Self = Self::INBOUNDS.union(Self::SAME_OBJECT);
    /// Every fast-math flag.
    pub const FAST: Self = Self::NNAN
        .union(Self::NINF)
        .union(Self::NSZ)
        .union(Self::ARCP)
        .union(Self::CONTRACT)
        .union(Self::AFN)
        .union(Self::REASSOC);

    /// Whether every flag of `other` is set.
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// Whether any flag of `other` is set.
    pub const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// The flags of both sets.
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// These flags but those of `other`.
    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl BitOr for Flags {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        self.union(other)
    }
}

impl BitOrAssign for Flags {
    fn bitor_assign(&mut self, other: Self) {
        *self = self.union(other);
    }
}

impl BitAnd for Flags {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

/// Everything promised about one instruction. The default promises nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Facts {
    /// The yes-or-no promises.
    pub flags: Flags,
    /// Log2 of the alignment of the accessed address.
    pub align_log2: u8,
    /// How many of an integer result's top bits are zero.
    pub leading_zeros: u8,
    /// The error that a float result may have, in tenths of an ulp; 0 asks for the default.
    pub ulp_tenths: u8,
}

impl Facts {
    /// Whether every one of `flags` is promised.
    pub const fn has(self, flags: Flags) -> bool {
        self.flags.contains(flags)
    }

    /// What two instructions both promise: the facts of one that stands for both.
    pub fn meet(self, other: Self) -> Self {
        Self {
            flags: self.flags & other.flags,
            align_log2: self.align_log2.min(other.align_log2),
            leading_zeros: self.leading_zeros.min(other.leading_zeros),
            ulp_tenths: self.ulp_tenths.min(other.ulp_tenths),
        }
    }
}

impl From<Flags> for Facts {
    fn from(flags: Flags) -> Self {
        Self { flags, ..Self::default() }
    }
}
