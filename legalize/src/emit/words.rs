//! Taking values apart into halves and words, and putting them together again.
//!
//! These spellings cost nothing in the backend, which keeps each piece in a register of its own.

use super::{Emitter, Machine};
use crate::legal::is_tuple;
use crate::op::Op;
use cranelift_codegen::ir::types::{I32, I64, I128};
use cranelift_codegen::ir::{InstBuilder, InstructionData, Opcode, Type, Value};
use halfwave_gpu_ir::{Facts, Intrinsic};
use smallvec::{SmallVec, smallvec};

/// A short list of values.
pub(crate) type Values = SmallVec<[Value; 8]>;

/// The integer or the tuple of words that is as large as `ty`, if there is one.
pub(crate) fn carrier(ty: Type) -> Option<Type> {
    if ty.bits() <= 32 { Type::int(ty.bits() as u16) } else { I32.by(ty.bits() / 32) }
}

fn half_of(ty: Type) -> Type {
    ty.half_width().expect("only integers of 16 bits or more are halved")
}

impl Emitter<'_> {
    /// The integer whose low half is `half`, if that is how it was made.
    pub fn low_half_of(&self, half: Value) -> Option<Value> {
        let [whole] = self.made_by(Opcode::Ireduce, half)?;
        (self.type_of(whole).bits() == 2 * self.type_of(half).bits()).then_some(whole)
    }

    /// The integer whose high half is `half`, if that is how it was made.
    pub fn high_half_of(&self, half: Value) -> Option<Value> {
        let (whole, count) = self.made_with_constant(Opcode::Ushr, self.low_half_of(half)?)?;
        (count == u64::from(self.type_of(half).bits())).then_some(whole)
    }

    pub fn low(&mut self, x: Value) -> Value {
        self.convert(half_of(self.type_of(x)), Opcode::Ireduce, &[x])
    }

    pub fn high(&mut self, x: Value) -> Value {
        if let Some([_, high]) = self.made_by(Opcode::Iconcat, x) {
            return high;
        }
        let half = half_of(self.type_of(x));
        if self.made_by(Opcode::Uextend, x).is_some_and(|[low]| self.type_of(low) == half) {
            return self.constant(half, 0);
        }
        let shifted = self.ushr(x, half.bits());
        self.low(shifted)
    }

    pub fn halves(&mut self, x: Value) -> (Value, Value) {
        (self.low(x), self.high(x))
    }

    pub fn concat(&mut self, low: Value, high: Value) -> Value {
        let half = self.type_of(low);
        if half == I64 {
            let data = InstructionData::Binary { opcode: Opcode::Iconcat, args: [low, high] };
            let unplaced = self.make(data, I64);
            return self.dfg().first_result(unplaced);
        }
        let ty = half.double_width().expect("halves have at most 64 bits");
        self.convert(ty, Opcode::Iconcat, &[low, high])
    }

    /// Any value of a legal scalar or tuple type, or of `i128`.
    pub fn undefined(&mut self, ty: Type) -> Value {
        if ty == I128 {
            let half = self.undefined(I64);
            return self.concat(half, half);
        }
        self.build(Op::Gpu(Intrinsic::Undef), &[], ty, Facts::default())
    }

    pub fn is_undefined(&self, value: Value) -> bool {
        self.maker(value) == Some(Op::Gpu(Intrinsic::Undef))
    }

    /// The words of a scalar or a tuple, lowest first. A smaller value gives one smaller integer.
    pub fn words(&mut self, x: Value) -> Values {
        let ty = self.type_of(x);
        if is_tuple(ty) {
            return (0..ty.lane_count())
                .map(|lane| self.ins().extractlane(x, lane as u8))
                .collect();
        }
        let x = self.as_integer(x);
        if ty.bits() <= 32 {
            return smallvec![x];
        }
        let (low, high) = self.halves(x);
        let mut words = self.words(low);
        words.extend(self.words(high));
        words
    }

    /// The scalar or tuple of type `ty` that has these [`Self::words`].
    pub fn join(&mut self, ty: Type, words: &[Value]) -> Value {
        if is_tuple(ty) {
            let mut tuple = self.undefined(ty);
            for (lane, &word) in words.iter().enumerate() {
                if !self.is_undefined(word) {
                    tuple = self.ins().insertlane(tuple, word, lane as u8);
                }
            }
            return tuple;
        }
        if let &[word] = words {
            return self.bitcast(ty, word);
        }
        let (half, (low, high)) = (half_of(ty.as_int()), words.split_at(words.len() / 2));
        let (low, high) = (self.join(half, low), self.join(half, high));
        let whole = self.concat(low, high);
        self.bitcast(ty, whole)
    }

    /// The integer `x` reduced to `ty`, or extended with bits that do not matter.
    pub fn padded(&mut self, ty: Type, x: Value) -> Value {
        let own = self.type_of(x);
        if own.double_width() != Some(ty) || self.machine == Machine::Cpu {
            return self.unsigned(ty, x);
        }
        self.low_half_of(x).unwrap_or_else(|| {
            let padding = self.undefined(own);
            self.concat(x, padding)
        })
    }
}
