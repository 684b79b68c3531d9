//! The sorts of values, and the part of the language that one program uses.

use crate::Rng;
use cranelift_codegen::ir::{Type, types};
use halfwave_gpu_ir::{AddressSpace, Denormals, FloatMode, FunctionKind};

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
    /// Pointers that leave their object on the way, and addresses made from those of other objects.
    Disguises,
    /// Denormals that are flushed, in ways that may differ from one function to the next.
    Flushing,
    /// Traps that are never taken.
    Traps,
}

/// Each feature, and how many programs there are for one that has it.
const RARITY: [(Feature, u32); 22] = [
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
    (Feature::Disguises, 4),
    (Feature::Flushing, 5),
    (Feature::Traps, 8),
];

pub(crate) struct Theme {
    pub sorts: Vec<Sort>,
    /// The kinds of memory that are written and read back.
    pub spaces: Vec<AddressSpace>,
    /// The mode that most functions have.
    float_mode: FloatMode,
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
        if features.contains(&Feature::Flushing) {
            sorts.push(rng.pick(&[Bf16, F16, F32, F32, F64]).scalar());
            features.extend(rng.one_in(2).then_some(Feature::Calls));
        }
        let hashed = features.contains(&Feature::Hashes);
        if hashed {
            features.extend([Feature::Loops, rng.pick(&[Feature::Branches, Feature::Graphs])]);
        }
        Self {
            sorts,
            spaces: [Global, Lds, Private, Flat].into_iter().filter(|_| rng.one_in(4)).collect(),
            float_mode: any_mode(rng, features.contains(&Feature::Flushing), false),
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

    /// How many bytes before its object a pointer strays.
    pub fn straying(&self, rng: &mut Rng) -> u32 {
        if self.has(Feature::Disguises) { rng.pick(&[0, 4, 16, 64, 1024]) } else { 0 }
    }

    /// The mode of a new function.
    pub fn float_mode(&self, rng: &mut Rng, kind: FunctionKind) -> FloatMode {
        if kind != FunctionKind::Callable || rng.one_in(2) {
            return self.float_mode;
        }
        // One address cannot stand for a function in several modes.
        any_mode(rng, self.has(Feature::Flushing), !self.has(Feature::IndirectCalls))
    }
}

fn any_mode(rng: &mut Rng, may_flush: bool, may_inherit: bool) -> FloatMode {
    use Denormals::*;
    let choices = [Keep, Flush, Flush, FlushOperands, FlushResults, Dynamic, Dynamic, Dynamic];
    let choices = &choices[..if !may_flush {
        1
    } else if may_inherit {
        8
    } else {
        5
    }];
    FloatMode {
        f32_denormals: rng.pick(choices),
        f16_f64_denormals: rng.pick(choices),
        bf16_denormals: if rng.one_in(3) { rng.pick(choices) } else { Keep },
        ieee: !rng.one_in(20),
    }
}
