//! One scalar, or one lane of a vector, with what is known about it.

use crate::format::Format;

/// The low `width` bits set.
pub(crate) fn ones(width: u32) -> u128 {
    u128::MAX.checked_shr(128 - width).unwrap_or(0)
}

/// The value of `width` bits as a signed number.
pub(crate) fn signed(bits: u128, width: u32) -> i128 {
    ((bits << (128 - width)) as i128) >> (128 - width)
}

/// What stands in for bits that have no value.
const JUNK: u128 = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c8a7;

/// What is known about a value beyond its bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    #[default]
    Plain,
    /// Whatever its open bits are, it is a NaN.
    Nan(Format),
    /// It is zero, or the denormal that has all its open bits set.
    Flushable,
    /// It comes from a broken promise, and so is everything computed from it.
    Poison,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Element {
    /// One value that it may have, zero-extended.
    pub bits: u128,
    /// The bits in which another correct value may differ.
    pub open: u128,
    pub kind: Kind,
}

impl Element {
    pub fn known(bits: impl Into<u128>) -> Self {
        Self { bits: bits.into(), open: 0, kind: Kind::Plain }
    }

    pub fn undefined(width: u32) -> Self {
        Self::known(JUNK & ones(width)).opened(ones(width))
    }

    pub fn poison(width: u32) -> Self {
        Self { kind: Kind::Poison, ..Self::undefined(width) }
    }

    /// The same open bits, which no longer spoil the other bits of what is computed from them.
    pub fn frozen(self) -> Self {
        if self.kind == Kind::Poison { Self { kind: Kind::Plain, ..self } } else { self }
    }

    /// The same bits, with those of `mask` left open too.
    pub fn opened(self, mask: u128) -> Self {
        match (mask, self.kind) {
            (0, _) | (_, Kind::Poison) => self,
            _ => Self { bits: self.bits, open: self.open | mask, kind: Kind::Plain },
        }
    }

    /// These bits, with `other` allowed as well.
    pub fn or(self, other: Self) -> Self {
        let kind = match (self.kind, other.kind) {
            (Kind::Poison, _) | (_, Kind::Poison) => Kind::Poison,
            (Kind::Flushable, _) if self != other => Kind::Plain,
            (a, b) if a == b => a,
            _ => Kind::Plain,
        };
        Self { bits: self.bits, open: self.open | other.open | (self.bits ^ other.bits), kind }
    }

    /// The result of a function that only moves, copies and clears bits.
    pub fn rearranged(self, function: impl Fn(u128) -> u128) -> Self {
        Self::known(function(self.bits)).opened(function(self.open))
    }

    /// Whether it is not zero, unless that is open.
    pub fn truth(self) -> Option<bool> {
        let set = self.bits & !self.open != 0;
        (set || self.open == 0).then_some(set)
    }

    /// `if_true` or `if_false`, as this says.
    pub fn choose(self, if_true: Self, if_false: Self) -> Self {
        let (chosen, other) =
            if self.bits != 0 { (if_true, if_false) } else { (if_false, if_true) };
        if self.truth().is_some() { chosen } else { chosen.or(other) }
    }

    pub fn is_poison(&self) -> bool {
        self.kind == Kind::Poison
    }
}

/// Poison for each result, if any operand is. It keeps the bits that were computed.
pub(crate) fn spread_poison(operands: &[Element], result: Element, width: u32) -> Element {
    if operands.iter().any(Element::is_poison) {
        Element { bits: result.bits, ..Element::poison(width) }
    } else {
        result
    }
}

/// A result of which each bit may depend on every bit of the operands.
pub(crate) fn derived(operands: &[Element], bits: u128, width: u32) -> Element {
    let open = if operands.iter().any(|operand| operand.open != 0) { ones(width) } else { 0 };
    spread_poison(operands, Element::known(bits & ones(width)).opened(open), width)
}
