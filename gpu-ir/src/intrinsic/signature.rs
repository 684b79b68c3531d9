//! The type patterns of intrinsics, and matching a declaration against them.

use super::{Effect, IntrinsicInfo};
use cranelift_codegen::ir::{Signature, Type, types};
use std::fmt;

/// A parameter or result of an intrinsic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// A scalar of this type, or a vector of this many such lanes.
    Exactly(Type, u32),
    /// The intrinsic's main type, which is the same wherever it appears.
    Main(TypeSet),
    /// Another type, chosen freely.
    Other(TypeSet),
    /// A truth value as `icmp` gives it: an `i8` of 0 or 1, or a mask for vectors.
    Truth,
    /// An `i32` constant, with its meaning and greatest value.
    Constant(&'static str, u32),
    /// Any number of values, of any types.
    Rest,
}

/// The scalar types that a slot takes. An elementwise intrinsic takes vectors of them too, of the
/// same length in every slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeSet {
    /// bf16, held in `i16`.
    Bf16,
    /// `f16`, `f32` or `f64`.
    Float,
    /// One of those listed.
    OneOf(&'static [Type]),
    /// One or more of this type; how many is for the target to say.
    Lanes(Type),
    /// `i8` to `i128`.
    Int,
    /// Any type, vectors included.
    Any,
}

impl TypeSet {
    fn contains(self, ty: Type) -> bool {
        match self {
            Self::Bf16 => ty == types::I16,
            Self::Float => ty.is_float() && ty != types::F128,
            Self::OneOf(types) => types.contains(&ty),
            Self::Lanes(lane) => ty.lane_type() == lane && !ty.is_dynamic_vector(),
            Self::Int => ty.is_int(),
            Self::Any => !ty.is_dynamic_vector(),
        }
    }
}

impl IntrinsicInfo {
    /// Whether the intrinsic can be declared with `signature`.
    pub fn accepts(&self, signature: &Signature) -> bool {
        if let [Slot::Constant(..), Slot::Rest] = self.params {
            return signature.params.first().is_some_and(|first| first.value_type == types::I32);
        }
        if signature.params.len() != self.params.len()
            || signature.returns.len() != self.results.len()
        {
            return false;
        }
        let (mut main, mut lanes) = (None, None);
        let mut member = |set: TypeSet, ty: Type| match self.effect {
            Effect::Elementwise => {
                set.contains(ty.lane_type())
                    && *lanes.get_or_insert(ty.lane_count()) == ty.lane_count()
            }
            _ => set.contains(ty),
        };
        let declared = signature.params.iter().chain(&signature.returns).map(|p| p.value_type);
        self.params.iter().chain(self.results).zip(declared).all(|(&slot, ty)| match slot {
            Slot::Exactly(lane, count) => lane.by(count) == Some(ty),
            Slot::Main(set) => member(set, ty) && *main.get_or_insert(ty) == ty,
            Slot::Other(set) => member(set, ty),
            Slot::Truth => {
                ty == main.filter(|ty| ty.is_vector()).map_or(types::I8, Type::as_truthy)
            }
            Slot::Constant(..) => ty == types::I32,
            Slot::Rest => true,
        })
    }
}

impl fmt::Display for TypeSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bf16 => f.write_str("bf16"),
            Self::Float => f.write_str("float"),
            Self::Lanes(lane) => write!(f, "{lane}xN"),
            Self::Int => f.write_str("int"),
            Self::Any => f.write_str("any"),
            Self::OneOf(types) => {
                f.write_str(&types.iter().map(Type::to_string).collect::<Vec<_>>().join("/"))
            }
        }
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exactly(lane, 1) => write!(f, "{lane}"),
            Self::Exactly(lane, count) => write!(f, "{lane}x{count}"),
            Self::Main(set) | Self::Other(set) => write!(f, "{set}"),
            Self::Truth => f.write_str("bool"),
            Self::Rest => f.write_str("..."),
            Self::Constant(meaning, _) => write!(f, "#{meaning}"),
        }
    }
}

/// The signature, as `(bf16, bf16) -> bf16`.
impl fmt::Display for IntrinsicInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list =
            |slots: &[Slot]| slots.iter().map(Slot::to_string).collect::<Vec<_>>().join(", ");
        write!(f, "({})", list(self.params))?;
        if !self.results.is_empty() {
            write!(f, " -> {}", list(self.results))?;
        }
        Ok(())
    }
}
