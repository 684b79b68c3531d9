//! A seeded source of choices, and of values that favour the edges of each type.

use crate::theme::Lane;
use cranelift_codegen::ir::Type;

/// A generator of random numbers whose sequence depends on the seed alone.
pub struct Rng(u64);

/// Masks and constants that instructions treat specially.
const PATTERNS: [u64; 24] = [
    0xff,
    0xff00,
    0xffff,
    0xffff_0000,
    0xff_ffff,
    0x7f_ffff,
    0x7fff,
    0x8000,
    0x1_0000,
    0xff00_ff00,
    0x00ff_00ff,
    0x8000_8000,
    0x7fff_7fff,
    0x0001_0001,
    0xffff_ffff,
    0xffff_ffff_0000_0000,
    0x3f80,
    0x3c00,
    0x3f80_0000,
    0x3c00_3c00,
    0x4000_0000,
    0x3e22_f983,
    0x3118,
    0x3ff0_0000_0000_0000,
];

impl Rng {
    /// The generator for a seed.
    pub fn new(seed: u64) -> Self {
        Self(Self(seed).word())
    }

    /// 64 random bits, by SplitMix64.
    pub fn word(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    /// A number from 0 to `bound - 1`.
    pub fn below(&mut self, bound: u32) -> u32 {
        (self.word() % u64::from(bound)) as u32
    }

    /// True once in `times`.
    pub fn one_in(&mut self, times: u32) -> bool {
        self.below(times) == 0
    }

    /// One of `choices`, of which there are some.
    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u32) as usize]
    }

    /// One of `choices`, if there are any.
    pub(crate) fn any<T: Copy>(&mut self, choices: impl IntoIterator<Item = T>) -> Option<T> {
        let choices: Vec<T> = choices.into_iter().collect();
        (!choices.is_empty()).then(|| self.pick(&choices))
    }

    /// Bytes that hold numbers of every type, special ones among them.
    pub fn bytes(&mut self, len: usize) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(len + 16);
        while bytes.len() < len {
            let lane = self.pick(Lane::ALL);
            let size = lane.ty().bytes() as usize;
            for _ in 0..(8 / size).max(1) {
                let bits = if self.one_in(3) { self.wide() } else { self.bits(lane) };
                bytes.extend(&bits.to_le_bytes()[..size]);
            }
        }
        bytes.truncate(len);
        bytes
    }

    /// A value of type `ty`. An `i16` is as often a bf16 as an integer.
    pub fn value(&mut self, ty: Type) -> Vec<u8> {
        let size = ty.lane_type().bytes() as usize;
        let lanes = Lane::ALL
            .iter()
            .copied()
            .filter(|&lane| lane.ty() == ty.lane_type() && lane != Lane::Bool);
        let lane = |_| {
            let lane = self.any(lanes.clone()).filter(|_| !self.one_in(4));
            let bits = if let Some(lane) = lane { self.bits(lane) } else { self.wide() };
            bits.to_le_bytes().into_iter().take(size)
        };
        (0..ty.lane_count()).flat_map(lane).collect()
    }

    fn wide(&mut self) -> u128 {
        u128::from(self.word()) << 64 | u128::from(self.word())
    }

    /// A value of a lane, zero-extended.
    pub(crate) fn bits(&mut self, lane: Lane) -> u128 {
        let width = lane.ty().bits();
        let bits = match lane.fraction_bits() {
            Some(fraction) => self.float(width, fraction),
            None if lane == Lane::Bool => self.below(2).into(),
            None => self.integer(width),
        };
        bits & u128::MAX >> (128 - width)
    }

    fn integer(&mut self, width: u32) -> u128 {
        let power = 1u128 << self.below(width);
        match self.below(12) {
            0 | 1 => self.pick(&[0, 1, 2, u128::MAX]),
            2 | 3 => u128::from(self.below(84)).wrapping_sub(18),
            4 => power,
            5 => power - 1,
            6 => power.wrapping_neg(),
            7 => (1u128 << (width - 1)) + u128::from(self.below(3)) - 1,
            8 | 9 => self.pick(&PATTERNS).into(),
            10 => self.wide() & (power - 1),
            _ => self.wide(),
        }
    }

    fn float(&mut self, width: u32, fraction_bits: u32) -> u128 {
        let top = (1 << (width - fraction_bits - 1)) - 1;
        let (bias, all) = (top / 2, (1u128 << fraction_bits) - 1);
        let some = self.wide() & all;
        let coarse = some & !(all >> self.below(fraction_bits));
        let (exponent, fraction) = match self.below(16) {
            0 => (0, 0),
            1 => (0, self.pick(&[1, some, all, coarse])),
            2 => (top, self.pick(&[0, 0, 1, some, all / 2 + 1])),
            3 => (self.pick(&[1, 2, top - 1, top - 2]), self.pick(&[0, some, all])),
            4..=6 => (bias - 1 + self.below(4), 0),
            7 => (self.below(top), some),
            8 | 9 => ((bias + self.below(66)).min(top - 1), self.pick(&[0, coarse, all])),
            _ => (bias - 5 + self.below(14), self.pick(&[some, coarse])),
        };
        u128::from(self.one_in(3)) << (width - 1) | u128::from(exponent) << fraction_bits | fraction
    }
}
