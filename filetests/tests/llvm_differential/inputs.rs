//! Seeded inputs. Memory has no types, so each trial fills everything with values of one flavour.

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
    state: u64,
    flavour: Flavour,
}

impl Inputs {
    pub fn new(seed: u64, trial: usize) -> Self {
        Self { state: seed ^ (trial as u64) << 32, flavour: FLAVOURS[trial % FLAVOURS.len()] }
    }

    /// 64 random bits (wyrand).
    pub fn bits(&mut self) -> u64 {
        self.state = self.state.wrapping_add(0xa076_1d64_78bd_642f);
        let product = u128::from(self.state) * u128::from(self.state ^ 0xe703_7ed1_a0b4_28db);
        (product >> 64) as u64 ^ product as u64
    }

    pub fn pick<T: Copy, const N: usize>(&mut self, choices: [T; N]) -> T {
        choices[self.bits() as usize % N]
    }

    /// A value and its size in bytes.
    fn value(&mut self, flavour: Flavour) -> (u64, usize) {
        let (random, other) = (self.bits(), self.bits());
        match flavour {
            Flavour::Float { exponent_bits, fraction_bits } => {
                let top = (1 << exponent_bits) - 1;
                let (any, moderate) = (other & top, top / 2 - 3 + other % 8);
                let exponent = self.pick([
                    0,
                    top,
                    1,
                    top - 1,
                    top / 2 + other % 70,
                    any,
                    any,
                    moderate,
                    moderate,
                    moderate,
                    moderate,
                    moderate,
                ]);
                // A lone low bit makes a tie when the value is narrowed.
                let tie = (random | 1) << (other >> 32 & 31);
                let fraction =
                    self.pick([0, 0, 1, u64::MAX, tie, tie, random, random, random, random]);
                let magnitude =
                    (exponent & top) << fraction_bits | fraction & ((1 << fraction_bits) - 1);
                let bits = exponent_bits + fraction_bits;
                (other >> 63 << bits | magnitude, (bits as usize + 1) / 8)
            }
            Flavour::Integer { bits } => {
                let (sign, shift) = (1u64 << (bits - 1), other % u64::from(bits));
                let short = (random as i64 >> (63 - shift)) as u64;
                (
                    self.pick([
                        0,
                        1,
                        u64::MAX,
                        sign,
                        sign - 1,
                        1 << shift,
                        short,
                        short,
                        short,
                        random,
                        random,
                        random,
                    ]),
                    bits as usize / 8,
                )
            }
            Flavour::Small { bits, below } => (random % below, bits as usize / 8),
            Flavour::Mixed => {
                let flavour = self.pick(FLAVOURS);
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
        while self.value(self.flavour).1 > len.max(2) || self.bits().is_multiple_of(4) {
            self.flavour = self.pick(FLAVOURS);
        }
        let bytes = self.bytes(len);
        self.flavour = usual;
        bytes
    }
}
