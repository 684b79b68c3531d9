//! LLVM's types. Typed pointers are read as opaque ones.

use cranelift_codegen::entity::{PrimaryMap, entity_impl};
use cranelift_codegen::ir::{self, types};
use std::fmt;

/// The address space of a buffer resource with an offset.
pub const FAT_POINTER_SPACE: u8 = 7;
/// The address space of a buffer resource.
pub const RESOURCE_SPACE: u8 = 8;

/// A type that one CLIF scalar holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    /// An integer of so many bits, kept zero-extended in the next CLIF integer.
    Int(u8),
    Half,
    Bfloat,
    Float,
    Double,
    /// A pointer into the address space of this number.
    Pointer(u8),
}

/// A vector's element that no CLIF scalar holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wide {
    /// An integer of whole bytes.
    Int(u16),
    Resource,
    FatPointer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Label,
    /// A token or metadata, which has no value at run time.
    Token,
    Scalar(Scalar),
    Vector(Scalar, u16),
    /// `ptr addrspace(8)`: the four words of a buffer's descriptor.
    Resource,
    /// `ptr addrspace(7)`: a resource and an offset.
    FatPointer,
    /// An integer of over 128 bits: its whole words, lowest first, and an integer of the rest.
    WideInt(u16),
    WideVector(Wide, u16),
    Aggregate(AggregateId),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct AggregateId(u32);
entity_impl!(AggregateId, "aggregate");

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Aggregate {
    Array(Type, u64),
    Struct {
        fields: Box<[Type]>,
        packed: bool,
    },
    /// A named type with no body, or none so far.
    Opaque,
    /// A named type that is not supported, with the index of the reason among the module's.
    Refused(u32),
}

pub type Aggregates = PrimaryMap<AggregateId, Aggregate>;

impl Scalar {
    pub const BOOL: Self = Self::Int(1);
    pub const BYTE: Self = Self::Int(8);
    pub const WORD: Self = Self::Int(32);

    #[inline]
    pub fn bits(self) -> u32 {
        match self {
            Self::Int(bits) => bits.into(),
            Self::Half | Self::Bfloat => 16,
            Self::Float | Self::Pointer(2 | 3 | 5 | 6) => 32,
            Self::Double | Self::Pointer(_) => 64,
        }
    }

    /// The CLIF type that holds it.
    #[inline]
    pub fn clif(self) -> ir::Type {
        match self {
            Self::Half => types::F16,
            Self::Float => types::F32,
            Self::Double => types::F64,
            _ => match self.bits() {
                ..=8 => types::I8,
                9..=16 => types::I16,
                17..=32 => types::I32,
                33..=64 => types::I64,
                _ => types::I128,
            },
        }
    }

    /// How many bits of its CLIF type it leaves unused.
    #[inline]
    pub fn padding(self) -> u32 {
        let bits = self.bits();
        bits.next_power_of_two().max(8) - bits
    }

    /// A one in each of its bits.
    pub fn mask(self) -> u128 {
        u128::MAX >> (128 - self.bits())
    }

    /// The signed number that `bits` stand for.
    pub fn signed(self, bits: u128) -> i128 {
        let unused = 128 - self.bits();
        ((bits << unused) as i128) >> unused
    }

    pub fn is_int(self) -> bool {
        matches!(self, Self::Int(_))
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Half | Self::Bfloat | Self::Float | Self::Double)
    }

    pub fn is_pointer(self) -> bool {
        matches!(self, Self::Pointer(_))
    }
}

impl Type {
    pub const BOOL: Self = Self::Scalar(Scalar::BOOL);
    pub const WORD: Self = Self::Scalar(Scalar::WORD);
    /// The words of a [`Resource`](Self::Resource).
    pub const DESCRIPTOR: Self = Self::Vector(Scalar::WORD, 4);

    /// A pointer into the address space `space`.
    pub fn pointer(space: u8) -> Self {
        match space {
            FAT_POINTER_SPACE => Self::FatPointer,
            RESOURCE_SPACE => Self::Resource,
            _ => Self::Scalar(Scalar::Pointer(space)),
        }
    }

    /// `count` of `element`, if a vector can hold that.
    pub fn vector(element: Self, count: u16) -> Option<Self> {
        let wide = match element {
            Self::Scalar(scalar) => return Some(Self::Vector(scalar, count)),
            Self::WideInt(bits) if bits % 8 == 0 => Wide::Int(bits),
            Self::Resource => Wide::Resource,
            Self::FatPointer => Wide::FatPointer,
            _ => return None,
        };
        Some(Self::WideVector(wide, count))
    }

    #[inline]
    pub fn is_vector(self) -> bool {
        matches!(self, Self::Vector(..) | Self::WideVector(..))
    }

    /// Whether it is a number or a pointer that no CLIF scalar holds, or a vector of them.
    #[inline]
    pub fn is_wide(self) -> bool {
        matches!(self, Self::WideInt(_) | Self::WideVector(..) | Self::Resource | Self::FatPointer)
    }

    /// The element and length of any vector; another type counts as one element.
    #[inline]
    pub fn elements(self) -> (Self, u32) {
        match self {
            Self::Vector(scalar, count) => (Self::Scalar(scalar), count.into()),
            Self::WideVector(Wide::Int(bits), count) => (Self::WideInt(bits), count.into()),
            Self::WideVector(Wide::Resource, count) => (Self::Resource, count.into()),
            Self::WideVector(Wide::FatPointer, count) => (Self::FatPointer, count.into()),
            _ => (self, 1),
        }
    }

    /// `element`, or a vector of it if this is a vector.
    pub fn with_element(self, element: Self) -> Option<Self> {
        if self.is_vector() {
            Self::vector(element, self.elements().1 as u16)
        } else {
            Some(element)
        }
    }

    /// The width of one number or pointer.
    pub fn bits(self) -> Option<u32> {
        match self {
            Self::Scalar(scalar) => Some(scalar.bits()),
            Self::WideInt(bits) => Some(bits.into()),
            Self::Resource => Some(128),
            Self::FatPointer => Some(160),
            _ => None,
        }
    }

    /// The type of the word at `index` in a wide integer of `bits` bits.
    pub fn word_of(bits: u16, index: u64) -> Option<Self> {
        let left = u64::from(bits).saturating_sub(index.saturating_mul(32));
        (left > 0).then_some(Self::Scalar(Scalar::Int(left.min(32) as u8)))
    }

    /// The element and length of a vector of scalars; a scalar counts as one element.
    #[inline]
    pub fn lanes(self) -> Option<(Scalar, u32)> {
        match self {
            Self::Scalar(scalar) => Some((scalar, 1)),
            Self::Vector(scalar, count) => Some((scalar, count.into())),
            _ => None,
        }
    }

    /// `scalar`, or a vector of it if this is a vector.
    pub fn with_lane(self, scalar: Scalar) -> Self {
        match self {
            Self::Vector(_, count) | Self::WideVector(_, count) => Self::Vector(scalar, count),
            _ => Self::Scalar(scalar),
        }
    }

    /// The type of an aggregate's or a vector's member at `index`.
    pub fn member(self, index: u64, aggregates: &Aggregates) -> Option<Self> {
        match self {
            Self::Vector(_, count) | Self::WideVector(_, count) => {
                (index < count.into()).then_some(self.elements().0)
            }
            Self::Aggregate(id) => match &aggregates[id] {
                Aggregate::Array(element, count) => (index < *count).then_some(*element),
                Aggregate::Struct { fields, .. } => fields.get(index as usize).copied(),
                Aggregate::Opaque | Aggregate::Refused(_) => None,
            },
            _ => None,
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(bits) => write!(f, "i{bits}"),
            Self::Half => f.write_str("half"),
            Self::Bfloat => f.write_str("bfloat"),
            Self::Float => f.write_str("float"),
            Self::Double => f.write_str("double"),
            Self::Pointer(0) => f.write_str("ptr"),
            Self::Pointer(space) => write!(f, "ptr addrspace({space})"),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Void => f.write_str("void"),
            Self::Label => f.write_str("label"),
            Self::Token => f.write_str("a token or metadata"),
            Self::Scalar(scalar) => scalar.fmt(f),
            Self::Vector(scalar, count) => write!(f, "<{count} x {scalar}>"),
            Self::Resource => Scalar::Pointer(RESOURCE_SPACE).fmt(f),
            Self::FatPointer => Scalar::Pointer(FAT_POINTER_SPACE).fmt(f),
            Self::WideInt(bits) => write!(f, "i{bits}"),
            Self::WideVector(_, count) => write!(f, "<{count} x {}>", self.elements().0),
            Self::Aggregate(_) => f.write_str("an aggregate"),
        }
    }
}
