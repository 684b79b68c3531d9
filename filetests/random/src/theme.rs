//! The sorts of values, and the part of the language that one program uses.

use crate::Rng;
use cranelift_codegen::ir::{Type, types};
use halfwave_gpu_ir::{AddressSpace, Denormals, FloatMode};

/// What a scalar means. Unlike a CLIF type, this tells a boolean or a bf16 from an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lane {
    Bool,
    I8,
    I16,
    I32,
    I64,
    I128,
    Bf16,
    F16,
    F32,
    F64,
}

impl Lane {
    pub const ALL: &[Self] = {
        use Lane::*;
        &[Bool, I8, I16, I32, I64, I128, Bf16, F16, F32, F64]
    };

    pub fn ty(self) -> Type {
        match self {
            Self::Bool | Self::I8 => types::I8,
            Self::I16 | Self::Bf16 => types::I16,
            Self::I32 => types::I32,
            Self::I64 => types::I64,
            Self::I128 => types::I128,
            Self::F16 => types::F16,
            Self::F32 => types::F32,
            Self::F64 => types::F64,
        }
    }

    /// None for an integer.
    pub fn fraction_bits(self) -> Option<u32> {
        match self {
            Self::Bf16 => Some(7),
            Self::F16 => Some(10),
            Self::F32 => Some(23),
            Self::F64 => Some(52),
            _ => None,
        }
    }

    pub fn is_float(self) -> bool {
        self.fraction_bits().is_some()
    }

    pub fn is_integer(self) -> bool {
        !self.is_float() && self != Self::Bool
    }

    /// The integer of this many bits.
    pub fn integer(bits: u32) -> Option<Self> {
        Self::ALL.iter().copied().find(|lane| lane.is_integer() && lane.ty().bits() == bits)
    }

    pub const fn scalar(self) -> Sort {
        Sort { lane: self, count: 1 }
    }
}

/// A scalar, or a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Sort {
    pub lane: Lane,
    pub count: u32,
}

pub(crate) const BOOL: Sort = Lane::Bool.scalar();
pub(crate) const WORD: Sort = Lane::I32.scalar();

impl Sort {
    pub fn ty(self) -> Type {
        self.lane.ty().by(self.count).expect("the count is a small power of two")
    }

    pub fn with(self, lane: Lane) -> Self {
        Self { lane, ..self }
    }

    /// The integers of the same shape.
    pub fn as_integer(self) -> Self {
        self.with(Lane::integer(self.lane.ty().bits()).expect("every width has an integer"))
    }
}

/// Something that a program may or may not contain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Feature {
    Branches,
    Loops,
    Switches,
    /// Arbitrary graphs of blocks, irreducible ones among them.
    Graphs,
    /// Much control flow, most of it decided by running hashes.
    Hashes,
    EarlyReturns,
    Calls,
    IndirectCalls,
    Atomics,
    Volatile,
    BigEndian,
    BlockCopies,
    Barriers,
    CrossLane,
    /// Operations across lanes that hawaii lacks.
    Permutes,
    Buffers,
    /// Stack slots and LDS variables beyond the reach of an immediate offset.
    FarOffsets,
    /// Operations that expand to long sequences.
    Division,
    Facts,
    /// Traps that are never taken.
    Traps,
}

/// Each feature, and how many programs there are for one that has it.
const RARITY: [(Feature, u32); 20] = [
    (Feature::Branches, 2),
    (Feature::Loops, 2),
    (Feature::Switches, 6),
    (Feature::Graphs, 4),
    (Feature::Hashes, 3),
    (Feature::EarlyReturns, 5),
    (Feature::Calls, 5),
    (Feature::IndirectCalls, 5),
    (Feature::Atomics, 5),
    (Feature::Volatile, 8),
    (Feature::BigEndian, 10),
    (Feature::BlockCopies, 8),
    (Feature::Barriers, 6),
    (Feature::CrossLane, 6),
    (Feature::Permutes, 3),
    (Feature::Buffers, 10),
    (Feature::FarOffsets, 8),
    (Feature::Division, 4),
    (Feature::Facts, 3),
    (Feature::Traps, 8),
];

pub(crate) struct Theme {
    pub sorts: Vec<Sort>,
    /// The kinds of memory that are written and read back.
    pub spaces: Vec<AddressSpace>,
    pub float_mode: FloatMode,
    pub variables: u32,
    pub statements: u32,
    /// How deep expressions are.
    pub depth: u32,
    features: Vec<Feature>,
}

impl Theme {
    pub fn new(rng: &mut Rng) -> Self {
        use AddressSpace::{Flat, Global, Lds, Private};
        use Lane::*;
        let mut sorts = vec![BOOL, WORD];
        for _ in 0..rng.below(5) {
            let lane = rng.pick(&[
                I8, I8, I16, I16, I16, I32, I64, I64, I128, Bf16, Bf16, Bf16, F16, F16, F16, F32,
                F32, F32, F64,
            ]);
            sorts.push(lane.scalar());
            if lane != I128 && rng.one_in(if lane.ty().bits() == 16 { 2 } else { 5 }) {
                let count = rng.pick(&[2, 2, 2, 2, 4, 4, 8, 16]).min(32 / lane.ty().bytes());
                sorts.push(Sort { lane, count });
            }
        }
        let mut denormals = || if rng.one_in(20) { Denormals::Flush } else { Denormals::Keep };
        let float_mode = FloatMode {
            f32_denormals: denormals(),
            f16_f64_denormals: denormals(),
            ieee: !rng.one_in(20),
        };
        let crowded = rng.one_in(12);
        let longest = if rng.one_in(50) {
            200
        } else if crowded {
            40
        } else {
            20
        };
        let drawn = RARITY.into_iter().filter(|&(_, rarity)| rng.one_in(rarity));
        let mut features: Vec<_> = drawn.map(|(feature, _)| feature).collect();
        let hashed = features.contains(&Feature::Hashes);
        if hashed {
            features.extend([Feature::Loops, rng.pick(&[Feature::Branches, Feature::Graphs])]);
        }
        Self {
            sorts,
            spaces: [Global, Lds, Private, Flat].into_iter().filter(|_| rng.one_in(4)).collect(),
            float_mode,
            variables: if crowded { 20 + rng.below(100) } else { 2 + rng.below(10) },
            statements: if hashed { 10 } else { 2 } + rng.below(longest),
            depth: 1 + rng.below(4),
            features,
        }
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    /// The unused bytes at the start of LDS.
    pub fn lds_padding(&self) -> u32 {
        if self.has(Feature::FarOffsets) && self.spaces.contains(&AddressSpace::Lds) {
            32_752
        } else {
            0
        }
    }

    /// Whether every work-item must reach the end.
    pub fn cooperates(&self) -> bool {
        self.has(Feature::Barriers) || self.has(Feature::CrossLane)
    }

    /// Whether arithmetic on denormals has one result.
    pub fn keeps_denormals(&self) -> bool {
        FloatMode { ieee: true, ..self.float_mode } == FloatMode::default()
    }
}
