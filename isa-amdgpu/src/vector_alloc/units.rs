//! The vector register file, counted in halves.

use crate::convention;
use crate::mir::{Function, Operand, Place};
use halfwave_machine_code::{self as mc, Part};
use std::ops::{BitAnd, BitOr, Not, Range};

/// A register unit, which is half a VGPR: `2n` is the low half of `vn`, and `2n + 1` its high half.
pub(super) type RegUnit = u16;

/// How many halves the file has.
pub(super) const UNITS: usize = 512;
/// The first half that the short encodings of 16-bit operands cannot name.
pub(super) const SHORT_REACH: RegUnit = 256;
const LOW_HALVES: u64 = 0x5555_5555_5555_5555;

/// The operand that names `size` halves from `unit`.
pub(super) fn register(unit: RegUnit, size: u16) -> Operand {
    let part = match (size, unit % 2) {
        (1, 0) => Part::Low,
        (1, _) => Part::High,
        _ => Part::Whole,
    };
    Operand::fixed(mc::Operand::Vgpr((unit / 2) as u8)).with_part(part)
}

/// The halves that an allocated operand names. There are none unless it is a VGPR.
pub(super) fn named_by(operand: Operand) -> Range<RegUnit> {
    let Place::Fixed(mc::Operand::Vgpr(number)) = operand.place else { return 0..0 };
    let low = 2 * RegUnit::from(number);
    match operand.part {
        Part::Whole => low..low + 2,
        Part::Low => low..low + 1,
        Part::High => low + 1..low + 2,
    }
}

/// A set of halves.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct RegUnitSet([u64; UNITS / 64]);

impl RegUnitSet {
    /// The halves that a call leaves as they were.
    pub const CALLEE_SAVED: Self = {
        let mut set = [0; UNITS / 64];
        let mut unit = 0;
        while unit < UNITS {
            set[unit / 64] |= (convention::saves_vgpr(unit as u32 / 2) as u64) << (unit % 64);
            unit += 1;
        }
        Self(set)
    };

    /// The halves that a call in `function` may change.
    pub fn clobbered_by_calls(function: &Function) -> Self {
        Self::below(2 * function.call_clobbers as RegUnit) & !Self::CALLEE_SAVED
    }

    pub fn below(end: RegUnit) -> Self {
        Self(std::array::from_fn(|word| {
            let bits = u32::from(end).saturating_sub(64 * word as u32);
            !u64::MAX.unbounded_shl(bits)
        }))
    }

    pub fn contains(&self, unit: RegUnit) -> bool {
        self.0[usize::from(unit / 64)] >> (unit % 64) & 1 != 0
    }

    pub fn contains_all(&self, mut units: Range<RegUnit>) -> bool {
        usize::from(units.end) <= UNITS && units.all(|unit| self.contains(unit))
    }

    pub fn contains_any(&self, mut units: Range<RegUnit>) -> bool {
        units.any(|unit| self.contains(unit))
    }

    pub fn insert(&mut self, units: Range<RegUnit>) {
        units.for_each(|unit| self.0[usize::from(unit / 64)] |= 1 << (unit % 64));
    }

    pub fn remove(&mut self, units: Range<RegUnit>) {
        units.for_each(|unit| self.0[usize::from(unit / 64)] &= !(1 << (unit % 64)));
    }

    pub fn len(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    /// The low halves of the registers that are wholly in the set.
    pub fn whole_registers(self) -> Self {
        Self(self.0.map(|word| word & word >> 1 & LOW_HALVES))
    }

    /// The other half of each member's register.
    pub fn partners(self) -> Self {
        Self(self.0.map(|word| (word & LOW_HALVES) << 1 | word >> 1 & LOW_HALVES))
    }

    pub fn first(&self) -> Option<RegUnit> {
        let word = self.0.iter().position(|&word| word != 0)?;
        Some(64 * word as RegUnit + self.0[word].trailing_zeros() as RegUnit)
    }

    /// The lowest place in the set for a value of `size` halves. A half avoids breaking up a
    /// whole register.
    pub fn place_for(self, size: u16) -> Option<RegUnit> {
        match size {
            1 => (self & !self.partners()).first().or_else(|| self.first()),
            _ => self.whole_registers().first(),
        }
    }

    pub fn iter(self) -> impl Iterator<Item = RegUnit> {
        let (mut word, mut bits) = (0, self.0[0]);
        std::iter::from_fn(move || {
            while bits == 0 {
                word += 1;
                bits = *self.0.get(word)?;
            }
            let unit = 64 * word as RegUnit + bits.trailing_zeros() as RegUnit;
            bits &= bits - 1;
            Some(unit)
        })
    }
}

impl BitAnd for RegUnitSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }
}

impl BitOr for RegUnitSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

impl Not for RegUnitSet {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0.map(|word| !word))
    }
}
