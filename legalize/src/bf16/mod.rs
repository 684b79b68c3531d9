//! bf16 arithmetic, done in f32 and rounded once.
//!
//! A bf16 is the high half of an f32. An f32 whose low half is zero is *clean*. Rounding adds to
//! the bits and leaves the result in the high half of a word, where it stays until something needs
//! it elsewhere; widening it again is one `band`.
//!
//! Arithmetic on clean operands gives an operand's NaN or the default one, which are clean too, so
//! rounding cannot carry into them and needs no test for NaN.

mod convert;
mod payload;
mod refine;

use crate::emit::{Emitter, Machine, Note, Operand, Values};
use crate::float::strict;
use crate::op::{Op, Signedness};
use crate::vector::Lane;
use cranelift_codegen::ir::types::{F32, I8, I16, I32};
use cranelift_codegen::ir::{Opcode, Type, Value};
use halfwave_gpu_ir::analysis::Format;
use halfwave_gpu_ir::{Denormals, Facts, Flags, Growing, Intrinsic, relation};
pub(crate) use payload::Payload;

/// Half of the last place of a bf16, in the bits of an f32.
const HALF_ULP: u32 = 0x8000;
/// The sign bit of a bf16.
const SIGN: u32 = 0x8000;
/// How far from a tie, in f32 ulps, an approximate quotient is taken to be one. Its error is below
/// 4 ulps, and a quotient of bf16s that is no tie is at least 64 away from one.
const TIE_TOLERANCE: u32 = 8;

/// The one f32 instruction that does a bf16 operation, but for the rounding.
#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub opcode: Opcode,
    pub facts: Facts,
}

impl Step {
    fn contracts(self) -> bool {
        self.facts.has(Flags::CONTRACT)
    }
}

/// Changes of sign that were peeled off a value, outermost first.
#[derive(Clone, Copy, Default)]
struct SignChange {
    clears: bool,
    flips: bool,
}

impl Emitter<'_> {
    /// Expands a `%bf16_*` intrinsic that has one result, of type `ty`.
    pub fn expand_bf16(
        &mut self,
        intrinsic: Intrinsic,
        operands: &[(Lane, Type)],
        ty: Type,
        facts: Facts,
    ) -> Lane {
        use Intrinsic::*;
        if let Some(step) = self.bf16_arithmetic(intrinsic.into(), facts) {
            let args: Values =
                operands.iter().map(|&(lane, _)| self.widen_for(step, lane)).collect();
            let result = self.compute(step.opcode.into(), &args, F32, step.facts);
            return self.round_after(step, result);
        }
        let is_widened =
            !matches!(intrinsic, Bf16Neg | Bf16Abs | Bf16Copysign | Bf16FromSint | Bf16FromUint);
        let args: Values = (operands.iter().enumerate())
            .map(|(index, &(lane, ty))| match ty {
                I16 if is_widened => self.widen(lane),
                _ if intrinsic == Bf16Copysign && index == 1 => self.sign_source(lane),
                _ => self.lane_value(lane, ty),
            })
            .collect();
        let x = args[0];
        match intrinsic {
            Bf16Neg => Lane::Alone(self.xor(x, SIGN)),
            Bf16Abs => Lane::Alone(self.and(x, SIGN - 1)),
            Bf16Copysign => Lane::Alone(self.blend(SIGN - 1, x, args[1])),
            Bf16FromFloat => self.bf16_from_float(x, facts),
            Bf16FromSint => self.bf16_from_integer(Signedness::Signed, x),
            Bf16FromUint => self.bf16_from_integer(Signedness::Unsigned, x),
            _ => self.on_singles(intrinsic, &args, ty, facts),
        }
    }

    /// Expands an intrinsic whose bf16 operands have been widened.
    fn on_singles(&mut self, intrinsic: Intrinsic, args: &[Value], ty: Type, facts: Facts) -> Lane {
        use Intrinsic::*;
        let (x, kept) = (args[0], strict(facts));
        let plain = |e: &mut Self, op: Op, ty| e.compute(op, args, ty, kept);
        let other = |e: &mut Self, op: Op| Lane::Alone(plain(e, op, ty));
        let exact = |e: &mut Self, op: Op| {
            let result = plain(e, op, F32);
            e.narrow_clean(result)
        };
        let approximate = |e: &mut Self, op: Intrinsic| {
            let result = e.compute(op.into(), args, F32, Flags::AFN.into());
            e.round_half_up(result)
        };
        match intrinsic {
            Bf16Fma => self.bf16_fma(x, args[1], args[2]),
            Bf16Div => self.bf16_divide(x, args[1], facts),
            Bf16Sqrt => self.bf16_root(x, facts),
            Bf16Ldexp => {
                let scaled = plain(self, Ldexp.into(), F32);
                self.round(scaled)
            }
            Bf16Rem => exact(self, Frem.into()),
            Bf16Sign => exact(self, Sign.into()),
            Bf16Minnum => exact(self, Minnum.into()),
            Bf16Maxnum => exact(self, Maxnum.into()),
            Bf16Minimum => exact(self, Opcode::Fmin.into()),
            Bf16Maximum => exact(self, Opcode::Fmax.into()),
            Bf16Minimumnum => exact(self, Minimumnum.into()),
            Bf16Maximumnum => exact(self, Maximumnum.into()),
            Bf16Floor => exact(self, Opcode::Floor.into()),
            Bf16Ceil => exact(self, Opcode::Ceil.into()),
            Bf16Trunc => exact(self, Opcode::Trunc.into()),
            Bf16Rint => exact(self, Opcode::Nearest.into()),
            Bf16Round => exact(self, Round.into()),
            Bf16Canonicalize => exact(self, Canonicalize.into()),
            Bf16Exp => approximate(self, Exp),
            Bf16Exp2 => approximate(self, Exp2),
            Bf16Exp10 => approximate(self, Exp10),
            Bf16Log => approximate(self, Log),
            Bf16Log2 => approximate(self, Log2),
            Bf16Log10 => approximate(self, Log10),
            Bf16Sin | Bf16Cos => {
                let function = if intrinsic == Bf16Sin { Sin } else { Cos };
                // A CPU has no quicker way.
                if facts.has(Flags::AFN) && self.machine == Machine::Gpu {
                    return approximate(self, function);
                }
                let result = self.sinusoid(function, x, Format::BF16);
                self.round_half_up(result)
            }
            Bf16Class => other(self, Class.into()),
            Bf16ToFloat => Lane::Alone(self.reformat(ty, x)),
            Bf16ToSint => other(self, ToSint.into()),
            Bf16ToUint => other(self, ToUint.into()),
            Bf16ToSintSat => other(self, Opcode::FcvtToSintSat.into()),
            Bf16ToUintSat => other(self, Opcode::FcvtToUintSat.into()),
            Bf16Compare => {
                let relations = self.bits(args[2]).expect("the verifier wants a constant") as u32;
                Lane::Alone(match relation::condition(relations) {
                    Some(condition) => self.compute(Op::Fcmp(condition), &args[..2], I8, kept),
                    None => u32::from(relations != 0).value(self, I8),
                })
            }
            _ => unreachable!("{intrinsic:?} has no one result from f32 operands"),
        }
    }

    pub fn bf16_frexp(&mut self, x: Value) -> (Value, Value) {
        let wide = self.widen(Lane::Alone(x));
        let (fraction, exponent) = self.frexp(wide);
        let fraction = self.narrow_clean(fraction);
        (self.lane_value(fraction, I16), exponent)
    }

    /// The step of an operation for which rounding to f32 first changes nothing. For
    /// `bf16_fmuladd` it gives the fused result or the unfused one.
    pub fn bf16_arithmetic(&self, op: Op, facts: Facts) -> Option<Step> {
        let opcode = match op {
            Op::Gpu(Intrinsic::Bf16Add) => Opcode::Fadd,
            Op::Gpu(Intrinsic::Bf16Sub) => Opcode::Fsub,
            Op::Gpu(Intrinsic::Bf16Mul) => Opcode::Fmul,
            Op::Gpu(Intrinsic::Bf16Fmuladd) => Opcode::Fma,
            _ => return None,
        };
        let flags = strict(facts).flags | facts.flags & Flags::CONTRACT;
        Some(Step { opcode, facts: flags.into() })
    }

    /// An operand of `step`. A product stays unrounded if both instructions allow fusing.
    pub fn widen_for(&mut self, step: Step, x: Lane) -> Value {
        match self.note_of(x) {
            Note::Product(product)
                if step.contracts() && matches!(step.opcode, Opcode::Fadd | Opcode::Fsub) =>
            {
                product
            }
            _ => self.widen(x),
        }
    }

    /// The bf16 result of `step`.
    pub fn round_after(&mut self, step: Step, result: Value) -> Lane {
        let rounded = self.round(result);
        if step.contracts() && step.opcode == Opcode::Fmul {
            self.annotate(rounded, Note::Product(result));
        }
        rounded
    }

    /// `x`, as a half of the word that it was taken from, if it was.
    fn traced(&self, x: Lane) -> Lane {
        let Lane::Alone(half) = x else { return x };
        let high = self.high_half_of(half).map(|word| Lane::Packed(word, 1));
        high.or_else(|| self.low_half_of(half).map(|word| Lane::Packed(word, 0))).unwrap_or(x)
    }

    /// The note of the word that has the bf16 `x` in its high half.
    fn note_of(&self, x: Lane) -> Note {
        if let Lane::Packed(word, 1) = self.traced(x) {
            self.scratch.notes[word]
        } else {
            Note::None
        }
    }

    fn annotate(&mut self, x: Lane, note: Note) {
        if let Lane::Packed(word, 1) = x {
            self.scratch.notes.set(word, note);
        }
    }

    /// The clean f32 of a bf16. Changes of sign are done on the f32, where they are free.
    fn widen(&mut self, mut x: Lane) -> Value {
        let mut change = SignChange::default();
        if let Lane::Alone(half) = x {
            x = self.traced(Lane::Alone(self.peel_sign_changes(half, 0, &mut change)));
        }
        let bits = if let Lane::Packed(pair, index) = x {
            let word = self.bitcast(I32, pair);
            let word = self.peel_sign_changes(word, 16 * u32::from(index), &mut change);
            match self.scratch.notes[word] {
                _ if index == 0 => self.shl(word, 16),
                Note::Clean => word,
                _ if self.maker(word) == Some(Intrinsic::RoundToBf16.into()) => word,
                _ => self.and(word, 0xffff_0000_u32),
            }
        } else {
            let (zero, half) = (self.constant(I16, 0), self.lane_value(x, I16));
            self.concat(zero, half)
        };
        let mut wide = self.bitcast(F32, bits);
        if change.clears {
            wide = self.fabs(wide);
        }
        if change.flips { self.fneg(wide) } else { wide }
    }

    /// Looks through up to two operations that only change the sign of the bf16 at bit `position`.
    fn peel_sign_changes(&self, mut x: Value, position: u32, change: &mut SignChange) -> Value {
        for _ in 0..2 {
            let Some(Op::Clif(opcode @ (Opcode::Bxor | Opcode::Band | Opcode::Bor))) =
                self.maker(x)
            else {
                break;
            };
            let Some((operand, constant)) = self.made_with_constant(opcode, x) else { break };
            let mask = if opcode == Opcode::Band { !constant } else { constant };
            if (mask >> position) as u16 != SIGN as u16 {
                break;
            }
            change.flips ^= !change.clears && opcode != Opcode::Band;
            change.clears |= opcode != Opcode::Bxor;
            x = operand;
        }
        x
    }

    /// The bf16 of a clean f32.
    fn narrow_clean(&mut self, x: Value) -> Lane {
        let bits = self.as_integer(x);
        self.scratch.notes.set(bits, Note::Clean);
        Lane::Packed(bits, 1)
    }

    /// Any f32 as a clean word, by the target's own instruction. Whether that obeys a mode which
    /// flushes denormals is not known.
    fn round_natively(&mut self, x: Value) -> Option<Value> {
        if !self.caps.round_to_bf16 || self.function.float_mode.f32_denormals != Denormals::Keep {
            return None;
        }
        Some(self.build(Intrinsic::RoundToBf16.into(), &[x], I32, Facts::default()))
    }

    /// Rounds an f32 that is clean if it is NaN.
    fn round(&mut self, x: Value) -> Lane {
        if let Some(word) = self.round_natively(x) {
            return Lane::Packed(word, 1);
        }
        let bits = self.as_integer(x);
        let rounded = self.apply(Intrinsic::Bf16RoundBits, &[bits]);
        Lane::Packed(rounded, 1)
    }

    /// Rounds an f32 that is clean if it is NaN, and is no tie or is only approximate.
    fn round_half_up(&mut self, x: Value) -> Lane {
        if let Some(word) = self.round_natively(x) {
            return Lane::Packed(word, 1);
        }
        let bits = self.as_integer(x);
        let rounded = self.add(bits, HALF_ULP);
        Lane::Packed(rounded, 1)
    }

    /// Rounds the f32 `x`, which is itself rounded. Where it is a tie, the true value may not be:
    /// `error` is an `i16` with the sign of what `x` lacks.
    fn round_with_error(&mut self, x: Value, error: Value) -> Lane {
        let bits = self.as_integer(x);
        let (top, odd) = (self.high(bits), self.bit(bits, 16));
        let [error, top] = [error, top].map(|half| self.resize(I32, Signedness::Signed, half));
        let outward = self.mul(error, top);
        let vote = self.add(outward, odd);
        let up = self.clamp(vote, 0, 1);
        let biased = self.add(bits, up);
        let rounded = self.add(biased, HALF_ULP - 1);
        Lane::Packed(rounded, 1)
    }

    /// The f32 sum is a false tie only if the product is a tie that `c` is too small to move. The
    /// error is then `c`, whose high half is not zero.
    fn bf16_fma(&mut self, a: Value, b: Value, c: Value) -> Lane {
        let sum = self.fma(a, b, c);
        let negated = self.fneg(sum);
        let difference = self.fma(a, b, negated);
        let error = self.fadd(difference, c);
        let error = self.as_integer(error);
        let error = self.high(error);
        self.round_with_error(sum, error)
    }

    fn bf16_divide(&mut self, a: Value, b: Value, facts: Facts) -> Lane {
        let reciprocal = self.bits(b).map(|bits| f32::from_bits(bits as u32).recip());
        let quotient = match reciprocal.filter(|reciprocal| reciprocal.is_normal()) {
            Some(reciprocal) => self.fmul(a, f64::from(reciprocal)),
            None if facts.has(Flags::AFN) => self.times_reciprocal(a, b),
            None => self.divide_by_fraction(a, b),
        };
        // Only a denormal quotient can be a tie.
        if facts.has(Flags::AFN) {
            return self.round_half_up(quotient);
        }
        let bits = self.as_integer(quotient);
        let odd = self.bit(bits, 16);
        let nudge = self.shl(odd, (2 * TIE_TOLERANCE).ilog2());
        let nudged = self.add(nudge, bits);
        let rounded = self.add(nudged, HALF_ULP - TIE_TOLERANCE);
        Lane::Packed(rounded, 1)
    }

    /// No root of a bf16 comes near a tie, so the hardware's errors do not show.
    fn bf16_root(&mut self, x: Value, facts: Facts) -> Lane {
        let root = if facts.has(Flags::AFN) || !self.may_be_denormal(x) {
            self.apply(Intrinsic::SqrtApprox, &[x])
        } else {
            // The exponent's top bit picks 2^-64 or 2^64, which leaves no denormal.
            let bits = self.as_integer(x);
            let is_large = self.and(bits, 1 << 30);
            let scale = self.xor(is_large, 2_f32.powi(64).to_bits());
            let scale = self.bitcast(F32, scale);
            let scaled = self.fmul(x, scale);
            let root = self.apply(Intrinsic::SqrtApprox, &[scaled]);
            let inverse = self.apply(Intrinsic::Rsq, &[scale]);
            self.fmul(root, inverse)
        };
        self.round_half_up(root)
    }
}
