//! Seeded inputs. Memory has no types, so each trial fills everything with values of one flavour.

use halfwave_random::Rng;

/// A kind of value, of which about half are special.
#[derive(Clone, Copy)]
enum Flavour {
    Float {
        exponent_bits: u32,
        fraction_bits: u32,
    },
    Integer {
        bits: u32,
    },
    /// Indices, counts and conditions.
    Small {
        bits: u32,
        below: u64,
    },
    /// Each eight bytes have a flavour of their own.
    Mixed,
}

const FLAVOURS: [Flavour; 12] = [
    Flavour::Float { exponent_bits: 5, fraction_bits: 10 },
    Flavour::Small { bits: 32, below: 4 },
    Flavour::Float { exponent_bits: 8, fraction_bits: 7 },
    Flavour::Float { exponent_bits: 8, fraction_bits: 23 },
    Flavour::Integer { bits: 16 },
    Flavour::Integer { bits: 32 },
    Flavour::Float { exponent_bits: 11, fraction_bits: 52 },
    Flavour::Integer { bits: 64 },
    Flavour::Small { bits: 32, below: 2 },
    Flavour::Small { bits: 64, below: 70 },
    Flavour::Small { bits: 16, below: 16 },
    Flavour::Mixed,
];

pub struct Inputs {
    pub rng: Rng,
    flavour: Flavour,
}

impl Inputs {
    pub fn new(seed: u64, trial: usize) -> Self {
        let rng = Rng::new(seed ^ (trial as u64) << 32);
        Self { rng, flavour: FLAVOURS[trial % FLAVOURS.len()] }
    }

    /// A value and its size in bytes.
    fn value(&mut self, flavour: Flavour) -> (u64, usize) {
        let (random, other) = (self.rng.word(), self.rng.word());
        match flavour {
            Flavour::Float { exponent_bits, fraction_bits } => {
                let top = (1 << exponent_bits) - 1;
                let exponent = match self.rng.below(12) {
                    0..4 => self.rng.pick(&[0, 1, top - 1, top]),
                    4 => top / 2 + other % 70,
                    5 | 6 => other & top,
                    _ => top / 2 - 3 + other % 8,
                };
                // A lone low bit makes a tie when the value is narrowed.
                let tie = (random | 1) << (other >> 32 & 31);
                let fraction =
                    self.rng.pick(&[0, 0, 1, u64::MAX, tie, tie, random, random, random, random]);
                let magnitude =
                    (exponent & top) << fraction_bits | fraction & ((1 << fraction_bits) - 1);
                let bits = exponent_bits + fraction_bits;
                (other >> 63 << bits | magnitude, (bits as usize + 1) / 8)
            }
            Flavour::Integer { bits } => {
                let (sign, shift) = (1u64 << (bits - 1), other % u64::from(bits));
                let short = (random as i64 >> (63 - shift)) as u64;
                let special = self.rng.pick(&[0, 1, u64::MAX, sign, sign - 1, 1 << shift]);
                (self.rng.pick(&[special, special, short, random]), bits as usize / 8)
            }
            Flavour::Small { bits, below } => (random % below, bits as usize / 8),
            Flavour::Mixed => {
                let flavour = self.rng.pick(&FLAVOURS);
                self.value(flavour)
            }
        }
    }

    /// The contents of a buffer or an argument.
    pub fn bytes(&mut self, len: usize) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(len + 8);
        while bytes.len() < len {
            let (value, size) = self.value(self.flavour);
            bytes.extend(&value.to_le_bytes()[..size]);
        }
        bytes.truncate(len);
        bytes
    }

    /// An argument that is passed by value. One that is narrower than the flavour takes a flavour
    /// of its own, as does one in four of the rest, since parameters need not share a type.
    pub fn argument(&mut self, len: usize) -> Vec<u8> {
        let usual = self.flavour;
        while self.value(self.flavour).1 > len.max(2) || self.rng.one_in(4) {
            self.flavour = self.rng.pick(&FLAVOURS);
        }
        let bytes = self.bytes(len);
        self.flavour = usual;
        bytes
    }
}
