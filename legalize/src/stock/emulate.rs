//! The GPU's own operations on f32, as far as the bf16 expansions use them, in plain CLIF.

use crate::emit::{Emitter, Operand};
use crate::op::{Op, Signedness};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F16, F32, F64, I16, I32, I64};
use cranelift_codegen::ir::{Opcode, Type, Value};
use halfwave_gpu_ir::Intrinsic;
use halfwave_gpu_ir::analysis::Format;

/// The exponent field of the f64 1.
const DOUBLE_BIAS: u64 = Format::F64.one() >> Format::F64.fraction_bits;
/// How many more bits of fraction an f32 has than an f16.
const EXTRA_FRACTION: u32 = Format::F32.fraction_bits - Format::F16.fraction_bits;
/// How much greater the exponent bias of an f32 is than that of an f16.
const EXTRA_BIAS: i32 = 112;

impl Emitter<'_> {
    /// `op` in plain CLIF, if it is one that only a GPU has.
    pub fn emulate(&mut self, op: Op, args: &[Value], ty: Type) -> Option<Value> {
        use Intrinsic::*;
        let x = args[0];
        Some(match op {
            Op::Clif(Opcode::Fpromote) if ty == F32 => self.single_from_half(x),
            Op::Clif(Opcode::Fdemote) if self.type_of(x) == F32 => self.half_from_single(x),
            Op::Gpu(Bf16RoundBits) => {
                let (odd, biased) = (self.bit(x, 16), self.add(x, 0x7fff));
                self.add(biased, odd)
            }
            Op::Gpu(Rcp) => {
                let one = 1.0.value(self, ty);
                self.apply(Opcode::Fdiv, &[one, x])
            }
            Op::Gpu(SqrtApprox) => self.apply(Opcode::Sqrt, &[x]),
            Op::Gpu(Rsq) => {
                let root = self.apply(Opcode::Sqrt, &[x]);
                self.rcp(root)
            }
            Op::Gpu(Canonicalize) => self.fadd(x, -0.0),
            Op::Gpu(Minnum) => self.ignoring_nan(Opcode::Fmin, x, args[1]),
            Op::Gpu(Maxnum) => self.ignoring_nan(Opcode::Fmax, x, args[1]),
            // The expansions give the bounds in order.
            Op::Gpu(Med3) => {
                let raised = self.apply(Maxnum, &args[..2]);
                self.apply(Minnum, &[raised, args[2]])
            }
            Op::Gpu(FrexpExp) => self.single_exponent(x),
            Op::Gpu(FrexpMant) => {
                let exponent = self.exponent(x);
                let scale = self.neg(exponent);
                self.ldexp(x, scale)
            }
            Op::Gpu(Ldexp) => self.in_double(x, |e, x| e.scale_double(x, args[1])),
            Op::Gpu(Exp2Approx) => self.in_double(x, Self::exp2_series),
            Op::Gpu(Log2Approx) => self.log2_series(x),
            Op::Gpu(FunnelRight) => {
                let (pair, amount) = (self.concat(args[1], x), self.and(args[2], ty.bits() - 1));
                let shifted = self.ushr(pair, amount);
                self.low(shifted)
            }
            _ => return None,
        })
    }

    fn in_double(&mut self, x: Value, compute: impl FnOnce(&mut Self, Value) -> Value) -> Value {
        let double = self.reformat(F64, x);
        let result = compute(self, double);
        self.reformat(F32, result)
    }

    fn ignoring_nan(&mut self, opcode: Opcode, a: Value, b: Value) -> Value {
        let [a, b] = [(a, b), (b, a)].map(|(x, other)| {
            let is_nan = self.is_nan(x);
            self.select(is_nan, other, x)
        });
        self.apply(opcode, &[a, b])
    }

    /// The f64 `x` times 2 to the power `exponent`, as far as an f32 could tell.
    pub(super) fn scale_double(&mut self, x: Value, exponent: Value) -> Value {
        let exponent = self.clamp(exponent, -400, 400);
        let exponent = self.resize(I64, Signedness::Signed, exponent);
        let field = self.add(exponent, DOUBLE_BIAS);
        let bits = self.shl(field, Format::F64.fraction_bits);
        let power = self.bitcast(F64, bits);
        self.fmul(x, power)
    }

    /// As an f64, no f32 is denormal.
    fn single_exponent(&mut self, x: Value) -> Value {
        let magnitude = self.fabs(x);
        let double = self.reformat(F64, magnitude);
        let bits = self.as_integer(double);
        let field = self.ushr(bits, Format::F64.fraction_bits);
        let exponent = self.sub(field, DOUBLE_BIAS - 1);
        let exponent = self.unsigned(I32, exponent);
        let is_nonzero = self.fcmp(FloatCC::GreaterThan, magnitude, 0.0);
        let is_finite = self.fcmp(FloatCC::LessThan, magnitude, f64::INFINITY);
        let has_exponent = self.and(is_nonzero, is_finite);
        self.select(has_exponent, exponent, 0)
    }

    fn single_from_half(&mut self, x: Value) -> Value {
        let bits = self.as_integer(x);
        let bits = self.resize(I32, Signedness::Signed, bits);
        let magnitude = self.and(bits, Format::F16.sign() - 1);
        let placed = self.shl(magnitude, EXTRA_FRACTION);
        let small = self.bitcast(F32, placed);
        let finite = self.fmul(small, 2_f64.powi(EXTRA_BIAS));
        let special = self.or(placed, Format::F32.infinity());
        let special = self.bitcast(F32, special);
        let is_finite = self.icmp(IntCC::UnsignedLessThan, magnitude, Format::F16.infinity());
        let (magnitude, sign) = (self.select(is_finite, finite, special), self.bitcast(F32, bits));
        self.copysign(magnitude, sign)
    }

    /// `x` is a bf16, so only a denormal result rounds. The last place of 0.5 is the least f16.
    fn half_from_single(&mut self, x: Value) -> Value {
        let magnitude = self.fabs(x);
        let bits = self.as_integer(magnitude);
        let rebiased = self.sub(bits, EXTRA_BIAS << Format::F32.fraction_bits);
        let normal = self.ushr(rebiased, EXTRA_FRACTION);
        let normal = self.umin(normal, Format::F16.infinity());
        let aligned = self.fadd(magnitude, 0.5);
        let denormal = self.as_integer(aligned);
        let is_denormal = self.fcmp(FloatCC::LessThan, magnitude, 2_f64.powi(-14));
        let (number, is_nan) = (self.select(is_denormal, denormal, normal), self.is_nan(x));
        let word =
            self.choose(I32, is_nan, Format::F16.infinity() | Format::F16.quiet_bit(), number);
        let signed = self.as_integer(x);
        let (half, sign) = (self.unsigned(I16, word), self.high(signed));
        let half = self.blend(Format::F16.sign(), sign, half);
        self.bitcast(F16, half)
    }
}
