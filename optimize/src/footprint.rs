//! The bytes that a plain load or store touches, in a form that is quick to compare.

use cranelift_codegen::ir::Value;
use halfwave_gpu_ir::analysis::{Analysis, Origin};
use halfwave_gpu_ir::{Access, AddressSpace, Function};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Footprint {
    pub space: AddressSpace,
    pub origin: Origin,
    pub base: Value,
    /// The distances from `base` of the first byte, and of the one after the last.
    pub start: i64,
    pub end: i64,
}

impl Footprint {
    pub fn of(function: &Function, analysis: &Analysis, access: &Access) -> Self {
        let start = i64::from(access.offset);
        Self {
            space: access.space,
            origin: analysis.origin(function, access.address),
            base: access.address,
            start,
            end: start + i64::from(access.ty.bytes()),
        }
    }

    /// Whether one work-item can touch the same byte through both.
    #[inline]
    pub fn may_overlap(&self, other: &Self, function: &Function) -> bool {
        self.space.may_overlap(other.space)
            && if self.base == other.base {
                self.start < other.end && other.start < self.end
            } else {
                self.origin.may_overlap(other.origin, function)
            }
    }

    /// Whether this certainly touches every byte that `other` does.
    pub fn covers(&self, other: &Self) -> bool {
        (self.space, self.base) == (other.space, other.base)
            && self.start <= other.start
            && other.end <= self.end
    }
}
