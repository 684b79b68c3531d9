//! Operations on constants, and on a choice between two constants.
//!
//! Float arithmetic is left alone where it meets a NaN, or a denormal that the mode may flush.

use super::Sweep;
use crate::expr::{Expr, is_small};
use cranelift_codegen::ir::{Opcode, Type, Value, types};
use half::f16;
use halfwave_gpu_ir::analysis::{Format, Known, low_bits, sign_extend};
use halfwave_gpu_ir::constant::{binary, compare};
use halfwave_gpu_ir::{Intrinsic, class, relation};

fn unary(opcode: Opcode, width: u32, a: u64) -> Option<u64> {
    let signed = sign_extend(a, width);
    Some(match opcode {
        Opcode::Ineg => a.wrapping_neg(),
        Opcode::Bnot => !a,
        Opcode::Iabs => signed.unsigned_abs(),
        Opcode::Clz => (a.leading_zeros() - (64 - width)).into(),
        Opcode::Ctz => a.trailing_zeros().min(width).into(),
        Opcode::Popcnt => a.count_ones().into(),
        Opcode::Bitrev => a.reverse_bits() >> (64 - width),
        Opcode::Bswap => a.swap_bytes() >> (64 - width),
        Opcode::Ireduce | Opcode::Uextend | Opcode::Bitcast => a,
        Opcode::Sextend => signed as u64,
        Opcode::Fneg => a ^ 1 << (width - 1),
        Opcode::Fabs => a & low_bits(width - 1),
        _ => return None,
    })
}

fn intrinsic(intrinsic: Intrinsic, width: u32, [a, b, c]: [u64; 3]) -> Option<u64> {
    let (x, y) = (i128::from(sign_extend(a, width)), i128::from(sign_extend(b, width)));
    let any = Known::any(width);
    let saturate = |sum: i128| sum.clamp(any.min.into(), any.max.into()) as u64;
    let pair = u128::from(a) << width | u128::from(b);
    Some(match intrinsic {
        Intrinsic::Udiv => a.checked_div(b)?,
        Intrinsic::Urem => a.checked_rem(b)?,
        Intrinsic::Sdiv => x.checked_div(y)? as u64,
        Intrinsic::Srem => x.checked_rem(y)? as u64,
        Intrinsic::UaddSat => a.saturating_add(b).min(any.mask()),
        Intrinsic::UsubSat => a.saturating_sub(b),
        Intrinsic::SaddSat => saturate(x + y),
        Intrinsic::SsubSat => saturate(x - y),
        Intrinsic::FunnelRight => (pair >> (c % u64::from(width))) as u64,
        Intrinsic::FunnelLeft => (pair << (c % u64::from(width)) >> width) as u64,
        Intrinsic::Bf16RoundBits => a + 0x7fff + (a >> 16 & 1),
        _ => return None,
    })
}

/// The value of a float constant, which every format has exactly as an `f64`.
pub fn float_value(ty: Type, bits: u64) -> f64 {
    match ty {
        types::F16 => f16::from_bits(bits as u16).to_f64(),
        types::F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// The bits of `value` rounded to `ty`; none if that would take two roundings.
pub fn float_bits(ty: Type, value: f64) -> Option<u64> {
    let single = value as f32;
    match ty {
        types::F16 => (f64::from(single) == value).then(|| f16::from_f32(single).to_bits().into()),
        types::F32 => Some(single.to_bits().into()),
        _ => Some(value.to_bits()),
    }
}

impl Sweep<'_> {
    /// Folds an operation whose operands are all constants, but for one choice between two.
    #[inline]
    pub(super) fn fold_constants(&mut self, ty: Type, expr: Expr) -> Option<Value> {
        let (mut choice, mut variables) = (None, 0);
        expr.for_each(|operand| {
            if self.constant(operand).is_none() {
                variables += u32::from(choice.replace(operand) != Some(operand));
            }
        });
        if variables > 1 || !is_small(ty) {
            return None;
        }
        let Some(choice) = choice else {
            let bits = self.evaluate(ty, expr, 0)?;
            return Some(self.literal(ty, bits));
        };
        let (condition, if_true, if_false) = self.two_valued(choice)?;
        let canonical = match expr {
            // These are how a boolean is negated or widened, and how 64-bit values are narrowed.
            Expr::Un(Opcode::Uextend, _) => ty == types::I64 || condition == choice,
            Expr::Un(Opcode::Sextend, _) | Expr::Bin(Opcode::Iconcat, ..) => ty == types::I64,
            Expr::Bin(Opcode::Bxor, ..) => condition == choice,
            Expr::Ter(Opcode::Select, ..) => true,
            _ => false,
        };
        if canonical {
            return None;
        }
        let (a, b) = (self.evaluate(ty, expr, if_true)?, self.evaluate(ty, expr, if_false)?);
        let (a, b) = (self.literal(ty, a), self.literal(ty, b));
        Some(self.select(condition, a, b))
    }

    /// A boolean, and the constants that `value` is when it is true and false.
    #[inline]
    fn two_valued(&self, value: Value) -> Option<(Value, u64, u64)> {
        match self.expr(value) {
            Expr::Ter(Opcode::Select, c, a, b) => Some((c, self.constant(a)?, self.constant(b)?)),
            Expr::Un(Opcode::Uextend, c) if self.is_boolean(c) => Some((c, 1, 0)),
            _ => self.is_boolean(value).then_some((value, 1, 0)),
        }
    }

    /// The bits of `expr`, where an operand that is no constant has the bits of `variable`.
    fn evaluate(&self, ty: Type, expr: Expr, variable: u64) -> Option<u64> {
        let (mut args, mut types, mut count) = ([0; 3], [ty; 3], 0);
        expr.for_each(|operand| {
            (args[count], types[count]) =
                (self.constant(operand).unwrap_or(variable), self.ty(operand));
            count += 1;
        });
        let ([a, b, _], from) = (args, types[0]);
        if count == 0 || !is_small(from) {
            return None;
        }
        let exact = match expr {
            Expr::Un(opcode, _) => unary(opcode, from.bits(), a),
            Expr::Bin(opcode, ..) => binary(opcode, ty.bits(), a, b),
            Expr::Icmp(cond, ..) => Some(compare(cond, from.bits(), a, b).into()),
            Expr::Gpu1(which, ..) | Expr::Gpu2(which, ..) | Expr::Gpu3(which, ..) => {
                intrinsic(which, ty.bits(), args)
            }
            _ => None,
        };
        exact.or_else(|| self.evaluate_float(ty, expr, from, args))
    }

    fn is_ordinary(&self, ty: Type, bits: u64) -> bool {
        let class = Format::of(ty).map_or(class::ANY, |format| format.class_of(bits));
        class & class::NAN == 0 && (class & class::DENORMAL == 0 || self.keeps_denormals(ty))
    }

    fn evaluate_float(&self, ty: Type, expr: Expr, from: Type, args: [u64; 3]) -> Option<u64> {
        let float = |index: usize| {
            (from.is_float() && self.is_ordinary(from, args[index]))
                .then(|| float_value(from, args[index]))
        };
        // With more than twice the digits, rounding these a second time changes nothing.
        let basic = |value: f64| if ty == types::F16 { f64::from(value as f32) } else { value };
        let any = Known::any(ty.bits());
        let value = match expr {
            Expr::Fcmp(cond, ..) => {
                let relation = match float(0)?.partial_cmp(&float(1)?)? {
                    std::cmp::Ordering::Less => relation::LESS,
                    std::cmp::Ordering::Equal => relation::EQUAL,
                    std::cmp::Ordering::Greater => relation::GREATER,
                };
                return Some((relation::of(cond) & relation != 0).into());
            }
            Expr::Un(Opcode::FcvtToSintSat, _) | Expr::Gpu1(Intrinsic::ToSint, _) => {
                return Some((float(0)? as i64).clamp(any.min, any.max) as u64);
            }
            Expr::Un(Opcode::FcvtToUintSat, _) | Expr::Gpu1(Intrinsic::ToUint, _) => {
                return Some((float(0)? as u64).min(any.mask()));
            }
            Expr::Un(Opcode::FcvtFromUint, _) => u32::try_from(args[0]).ok()?.into(),
            Expr::Un(Opcode::FcvtFromSint, _) => {
                i32::try_from(sign_extend(args[0], from.bits())).ok()?.into()
            }
            Expr::Un(Opcode::Fpromote | Opcode::Fdemote, _) => float(0)?,
            Expr::Un(Opcode::Floor, _) => float(0)?.floor(),
            Expr::Un(Opcode::Ceil, _) => float(0)?.ceil(),
            Expr::Un(Opcode::Trunc, _) => float(0)?.trunc(),
            Expr::Un(Opcode::Nearest, _) => float(0)?.round_ties_even(),
            Expr::Un(Opcode::Sqrt, _) => basic(float(0)?.sqrt()),
            Expr::Bin(Opcode::Fadd, ..) => basic(float(0)? + float(1)?),
            Expr::Bin(Opcode::Fsub, ..) => basic(float(0)? - float(1)?),
            Expr::Bin(Opcode::Fmul, ..) => basic(float(0)? * float(1)?),
            Expr::Bin(Opcode::Fdiv, ..) => basic(float(0)? / float(1)?),
            Expr::Gpu1(Intrinsic::Rcp, _) if ty == types::F32 => {
                let x = float(0)? as f32;
                Some(1.0 / x).filter(|r| x.is_normal() && r.is_normal())?.into()
            }
            Expr::Ter(Opcode::Fma, ..) | Expr::Gpu3(Intrinsic::Fmuladd, ..) => match ty {
                types::F32 => (float(0)? as f32).mul_add(float(1)? as f32, float(2)? as f32).into(),
                types::F64 => float(0)?.mul_add(float(1)?, float(2)?),
                _ => return None,
            },
            Expr::Gpu2(which @ (Intrinsic::Minnum | Intrinsic::Maxnum), ..) => {
                let (a, b) = (float(0)?, float(1)?);
                if a.total_cmp(&b).is_lt() == (which == Intrinsic::Minnum) { a } else { b }
            }
            _ => return None,
        };
        float_bits(ty, value).filter(|&bits| self.is_ordinary(ty, bits))
    }
}
