//! Vectors and 128-bit scalars, which exist only as lists of lanes in a side table.
//!
//! A lane stays where its producer left it, alone or packed with others, and is moved only when a
//! user needs it otherwise. A 128-bit scalar is a list of one lane.

mod lanewise;
mod rearrange;

use crate::emit::{Emitter, Operand, Values, carrier};
use crate::legal::is_split;
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::types::{F128, I8, I16, I32, I64, I128};
use cranelift_codegen::ir::{Type, Value};
use halfwave_gpu_ir::{Growing, Intrinsic};
pub(crate) use lanewise::Input;
use smallvec::{SmallVec, smallvec};

/// Where one lane of a vector is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lane {
    /// In a scalar of its own.
    Alone(Value),
    /// At this index, counted in lanes, of a word or a pair.
    Packed(Value, u8),
    /// All ones if this boolean is set, and else zero.
    Mask(Value),
    /// Nowhere: any value will do.
    Undefined,
}

pub(crate) type Lanes = SmallVec<[Lane; 8]>;

/// The lanes of every value of a split type.
#[derive(Default)]
pub(crate) struct Vectors {
    starts: SecondaryMap<Value, u32>,
    lanes: Vec<Lane>,
}

impl Vectors {
    pub fn clear(&mut self) {
        self.starts.clear();
        self.lanes.clear();
    }

    pub fn lane_count(&self) -> usize {
        self.lanes.len()
    }
}

/// The scalar type that holds a lane of `ty`. An `f128` is only ever moved, as an integer.
pub(crate) fn lane_type(ty: Type) -> Type {
    if ty.lane_type() == F128 { I128 } else { ty.lane_type() }
}

/// The type and number of the block parameters that stand for one of type `ty`.
fn piece_layout(ty: Type) -> (Type, u32) {
    let piece = match ty.lane_bits() {
        128 => I64,
        32 | 64 => ty.lane_type(),
        _ if ty.bits() == 16 => I16,
        _ => I32,
    };
    (piece, ty.bits() / piece.bits())
}

impl Emitter<'_> {
    /// The lanes of a value of a split type.
    pub fn lanes(&self, vector: Value) -> &[Lane] {
        let Vectors { starts, lanes } = &self.scratch.vectors;
        &lanes[starts[vector] as usize..][..self.type_of(vector).lane_count() as usize]
    }

    /// Records the lanes of `result`, which may also be a legal scalar.
    pub fn define(&mut self, result: Value, lanes: &[Lane]) {
        let ty = self.type_of(result);
        if ty == I16 {
            return self.replace_by_lane(result, lanes[0]);
        }
        if !is_split(ty) {
            let value = self.lane_value(lanes[0], ty);
            return self.replace(result, value);
        }
        let vectors = &mut self.scratch.vectors;
        vectors.starts.set(result, vectors.lanes.len() as u32);
        vectors.lanes.extend_from_slice(lanes);
    }

    pub fn define_undefined(&mut self, result: Value) {
        let count = self.type_of(result).lane_count() as usize;
        self.define(result, &Lanes::from_elem(Lane::Undefined, count));
    }

    /// A lane as a scalar of type `ty`.
    pub fn lane_value(&mut self, lane: Lane, ty: Type) -> Value {
        match lane {
            Lane::Alone(value) => value,
            Lane::Mask(boolean) => self.choose(ty, boolean, -1, 0),
            Lane::Undefined => self.undefined(ty),
            Lane::Packed(whole, index) => {
                let bits = self.as_one_integer(whole);
                let part = if index == 1 && self.type_of(bits).bits() == 2 * ty.bits() {
                    self.high(bits)
                } else {
                    let shifted = self.ushr(bits, u32::from(index) * ty.bits());
                    self.unsigned(ty.as_int(), shifted)
                };
                self.bitcast(ty, part)
            }
        }
    }

    /// The bits of a word or a pair.
    fn as_one_integer(&mut self, whole: Value) -> Value {
        let ty = Type::int(self.type_of(whole).bits() as u16).expect("a pair fits an integer");
        self.bitcast(ty, whole)
    }

    /// Each lane of `vector` as a scalar.
    pub fn lane_values(&mut self, vector: Value) -> Values {
        let ty = lane_type(self.type_of(vector));
        Lanes::from_slice(self.lanes(vector)).into_iter().map(|l| self.lane_value(l, ty)).collect()
    }

    /// A scalar of the input, in the form that expansions take.
    pub fn scalar(&mut self, value: Value) -> Value {
        let ty = self.type_of(value);
        let lane = if is_split(ty) { self.lanes(value)[0] } else { self.lane_of(value) };
        self.lane_value(lane, lane_type(ty))
    }

    /// The value in which `lanes` are packed, if they fill it in order.
    fn packed_in(&self, lanes: &[Lane], ty: Type) -> Option<Value> {
        let Lane::Packed(whole, _) = lanes[0] else { return None };
        let fills = self.type_of(whole).bits() == ty.bits() * lanes.len() as u32;
        let in_order = (0..)
            .zip(lanes)
            .all(|(index, &lane)| lane == Lane::Packed(whole, index) || lane == Lane::Undefined);
        (fills && in_order).then_some(whole)
    }

    /// The bits of two or four `lanes` of type `ty`, as one integer.
    pub fn gather(&mut self, lanes: &[Lane], ty: Type) -> Value {
        let whole = Type::int(ty.bits() as u16 * lanes.len() as u16).expect("at most 64 bits");
        if let Some(value) = self.packed_in(lanes, ty) {
            return self.bitcast(whole, value);
        }
        if lanes.iter().all(|&lane| lane == Lane::Undefined) {
            return self.undefined(whole);
        }
        if ty == I8 {
            let word = self.permute_bytes(lanes).unwrap_or_else(|| self.merge_bytes(lanes));
            return self.unsigned(whole, word);
        }
        let [low, high] = [lanes[0], lanes[1]].map(|lane| {
            let alone = matches!(lane, Lane::Alone(_));
            let value = self.lane_value(lane, if alone { ty } else { ty.as_int() });
            self.as_integer(value)
        });
        self.merge_scaled_bits(low, high).unwrap_or_else(|| self.concat(low, high))
    }

    /// One `gpu_perm` for bytes that are packed in at most two words.
    fn permute_bytes(&mut self, lanes: &[Lane]) -> Option<Value> {
        /// The selector of a zero byte.
        const ZERO: u32 = 12;
        let mut sources = Values::new();
        let mut selectors = 0;
        for (shift, &lane) in (0..).step_by(8).zip(lanes) {
            let selector = match lane {
                Lane::Packed(word, index) if self.type_of(word) == I32 => {
                    if !sources.contains(&word) {
                        sources.push(word);
                    }
                    u32::from(index) + if word == sources[0] { 0 } else { 4 }
                }
                Lane::Alone(byte) if self.bits(byte) == Some(0) => ZERO,
                Lane::Undefined => ZERO,
                _ => return None,
            };
            selectors |= selector << shift;
        }
        if !self.caps.perm || !(1..=2).contains(&sources.len()) {
            return None;
        }
        let args = [sources[sources.len() - 1], sources[0], selectors.value(self, I32)];
        Some(self.apply(Intrinsic::Perm, &args))
    }

    fn merge_bytes(&mut self, lanes: &[Lane]) -> Value {
        let mut word = self.constant(I32, 0);
        for (shift, &lane) in (0u32..).step_by(8).zip(lanes) {
            if lane != Lane::Undefined {
                let byte = self.lane_value(lane, I8);
                let byte = self.unsigned(I32, byte);
                let placed = self.shl(byte, shift);
                word = self.or(placed, word);
            }
        }
        word
    }

    /// The words that hold `lanes` of type `ty`.
    pub fn lanes_to_words(&mut self, lanes: &[Lane], ty: Type) -> Values {
        if ty.bits() < 32 && lanes.len() > 1 {
            return lanes
                .chunks(32 / ty.bits() as usize)
                .map(|word| self.gather(word, ty))
                .collect();
        }
        let mut words = Values::new();
        for &lane in lanes {
            let value = self.lane_value(lane, ty);
            words.extend(self.words(value));
        }
        words
    }

    /// The lanes of type `ty` that `words` hold.
    pub fn words_to_lanes(&mut self, words: &[Value], ty: Type) -> Lanes {
        let word_bits = self.type_of(words[0]).bits();
        if ty.bits() < word_bits {
            let count = (word_bits / ty.bits()) as u8;
            return words
                .iter()
                .flat_map(|&w| (0..count).map(move |i| Lane::Packed(w, i)))
                .collect();
        }
        let chunks = words.chunks((ty.bits() / word_bits) as usize);
        chunks.map(|words| Lane::Alone(self.join(ty, words))).collect()
    }

    /// The words of any value of the input.
    pub fn words_of(&mut self, value: Value) -> Values {
        let ty = self.type_of(value);
        if !is_split(ty) {
            return self.words(value);
        }
        self.lanes_to_words(&Lanes::from_slice(self.lanes(value)), lane_type(ty))
    }

    /// Gives any value of the input these words.
    pub fn define_by_words(&mut self, result: Value, words: &[Value]) {
        let lanes = self.words_to_lanes(words, lane_type(self.type_of(result)));
        self.define(result, &lanes);
    }

    /// The integer or the tuple that carries the bits of `ty` through memory and calls.
    pub fn carrier_of(&mut self, ty: Type) -> Type {
        carrier(ty).unwrap_or_else(|| {
            self.refuse(format!("{ty} is not supported: a vector holds at most 1024 bytes"));
            I32
        })
    }

    /// Any value of the input, as a legal scalar or a tuple.
    pub fn pack(&mut self, value: Value) -> Value {
        let ty = self.type_of(value);
        if !is_split(ty) {
            return value;
        }
        let (carrier, words) = (self.carrier_of(ty), self.words_of(value));
        if self.refusal.is_some() { words[0] } else { self.join(carrier, &words) }
    }

    /// Gives any value of the input the bits of a legal scalar or a tuple.
    pub fn unpack(&mut self, result: Value, packed: Value) {
        let ty = self.type_of(result);
        if !is_split(ty) {
            let value = self.bitcast(ty, packed);
            self.replace(result, value);
        } else if self.refusal.is_some() {
            self.define_undefined(result);
        } else {
            let words = self.words(packed);
            self.define_by_words(result, &words);
        }
    }

    /// Takes apart a parameter or a call's result, whose type must stay.
    pub fn receive(&mut self, value: Value) {
        let ty = self.type_of(value);
        if is_split(ty) {
            let carrier = self.carrier_of(ty);
            let packed = self.bitcast(carrier, value);
            self.unpack(value, packed);
        }
    }

    /// Puts together an argument or a result, whose type must stay.
    pub fn deliver(&mut self, value: Value) -> Value {
        let packed = self.pack(value);
        self.bitcast(self.type_of(value), packed)
    }

    /// The legal scalars that a branch passes for `value`.
    pub fn pieces(&mut self, value: Value) -> Values {
        let ty = self.type_of(value);
        match ty.lane_bits() {
            _ if !is_split(ty) => smallvec![value],
            128 => (self.lane_values(value).into_iter())
                .flat_map(|lane| <[Value; 2]>::from(self.halves(lane)))
                .collect(),
            32 | 64 => self.lane_values(value),
            _ => self.words_of(value),
        }
    }

    /// Makes `result` of the [`Self::pieces`] that `piece` gives for their types.
    pub fn define_by_pieces(&mut self, result: Value, piece: impl Fn(&mut Self, Type) -> Value) {
        let ty = self.type_of(result);
        let (piece_type, count) = piece_layout(ty);
        let pieces: Values = (0..count).map(|_| piece(self, piece_type)).collect();
        let lanes: Lanes = match ty.lane_bits() {
            128 => {
                pieces.chunks(2).map(|half| Lane::Alone(self.concat(half[0], half[1]))).collect()
            }
            32 | 64 => pieces.into_iter().map(Lane::Alone).collect(),
            _ => self.words_to_lanes(&pieces, ty.lane_type()),
        };
        self.define(result, &lanes);
    }
}
