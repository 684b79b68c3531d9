//! Short names for common operations. Where a number stands for a value, it takes the type of the
//! first operand.

use super::Emitter;
use crate::op::{Op, Signedness};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F16, F32, I8, I32};
use cranelift_codegen::ir::{Opcode, Type, Value};
use halfwave_gpu_ir::{Facts, Intrinsic};

/// A value, or a number that becomes a constant.
pub(crate) trait Operand: Copy {
    fn value(self, emitter: &mut Emitter<'_>, ty: Type) -> Value;
}

impl Operand for Value {
    fn value(self, _: &mut Emitter<'_>, _: Type) -> Value {
        self
    }
}

impl Operand for f64 {
    fn value(self, emitter: &mut Emitter<'_>, ty: Type) -> Value {
        let bits = match ty {
            F16 => half::f16::from_f32(self as f32).to_bits().into(),
            F32 => (self as f32).to_bits().into(),
            _ => self.to_bits(),
        };
        emitter.constant(ty, bits)
    }
}

macro_rules! integer_operands {
    ($($integer:ty),*) => {$(
        impl Operand for $integer {
            fn value(self, emitter: &mut Emitter<'_>, ty: Type) -> Value {
                emitter.wide_constant(ty, self as u128)
            }
        }
    )*};
}
integer_operands!(i32, u32, u64, u128);

macro_rules! unary {
    ($($name:ident $op:expr,)*) => {$(
        pub fn $name(&mut self, a: Value) -> Value {
            self.apply($op, &[a])
        }
    )*};
}

macro_rules! binary {
    ($($name:ident $op:expr,)*) => {$(
        pub fn $name(&mut self, a: Value, b: impl Operand) -> Value {
            let b = b.value(self, self.type_of(a));
            self.apply($op, &[a, b])
        }
    )*};
}

/// Operations whose second operand is a count.
macro_rules! counted {
    ($($name:ident $op:expr,)*) => {$(
        pub fn $name(&mut self, a: Value, count: impl Operand) -> Value {
            let count = count.value(self, I32);
            self.apply($op, &[a, count])
        }
    )*};
}

impl Emitter<'_> {
    /// `op`, with a result of type `ty`.
    pub fn convert(&mut self, ty: Type, op: impl Into<Op>, args: &[Value]) -> Value {
        self.compute(op.into(), args, ty, Facts::default())
    }

    /// `op`, with a result of its first operand's type.
    pub fn apply(&mut self, op: impl Into<Op>, args: &[Value]) -> Value {
        self.convert(self.type_of(args[0]), op, args)
    }

    unary! {
        neg Opcode::Ineg,
        not Opcode::Bnot,
        fneg Opcode::Fneg,
        fabs Opcode::Fabs,
        trunc Opcode::Trunc,
        nearest Opcode::Nearest,
        rcp Intrinsic::Rcp,
    }

    binary! {
        add Opcode::Iadd,
        sub Opcode::Isub,
        mul Opcode::Imul,
        umulhi Opcode::Umulhi,
        and Opcode::Band,
        or Opcode::Bor,
        xor Opcode::Bxor,
        umin Opcode::Umin,
        smin Opcode::Smin,
        smax Opcode::Smax,
        fadd Opcode::Fadd,
        fsub Opcode::Fsub,
        fmul Opcode::Fmul,
        copysign Opcode::Fcopysign,
    }

    counted! {
        shl Opcode::Ishl,
        ushr Opcode::Ushr,
        sshr Opcode::Sshr,
        ldexp Intrinsic::Ldexp,
    }

    /// `a * b + c`, rounded once.
    pub fn fma(&mut self, a: Value, b: impl Operand, c: impl Operand) -> Value {
        self.ternary(Opcode::Fma, a, b, c)
    }

    /// `c - a * b`, rounded once.
    pub fn residual(&mut self, a: Value, b: Value, c: impl Operand) -> Value {
        let negated = self.fneg(a);
        self.fma(negated, b, c)
    }

    /// The float `x` limited to `-bound..=bound`. NaN gives `-bound`.
    pub fn limit(&mut self, x: Value, bound: f64) -> Value {
        let high = bound.value(self, self.type_of(x));
        let low = self.fneg(high);
        self.ternary(Intrinsic::Med3, x, low, high)
    }

    pub fn ternary(
        &mut self,
        op: impl Into<Op>,
        a: Value,
        b: impl Operand,
        c: impl Operand,
    ) -> Value {
        let ty = self.type_of(a);
        let args = [a, b.value(self, ty), c.value(self, ty)];
        self.apply(op, &args)
    }

    pub fn icmp(&mut self, condition: IntCC, a: Value, b: impl Operand) -> Value {
        let b = b.value(self, self.type_of(a));
        self.convert(I8, Op::Icmp(condition), &[a, b])
    }

    pub fn fcmp(&mut self, condition: FloatCC, a: Value, b: impl Operand) -> Value {
        let b = b.value(self, self.type_of(a));
        self.convert(I8, Op::Fcmp(condition), &[a, b])
    }

    pub fn is_nan(&mut self, x: Value) -> Value {
        self.fcmp(FloatCC::Unordered, x, x)
    }

    /// Whether the float `x` is in one of `classes`.
    pub fn is_in(&mut self, x: Value, classes: u32) -> Value {
        let classes = classes.value(self, I32);
        self.convert(I8, Intrinsic::Class, &[x, classes])
    }

    /// `yes` if `condition` is not zero, and else `no`.
    pub fn select(&mut self, condition: Value, yes: Value, no: impl Operand) -> Value {
        self.choose(self.type_of(yes), condition, yes, no)
    }

    /// As [`Self::select`], where the first choice may be a number.
    pub fn choose(
        &mut self,
        ty: Type,
        condition: Value,
        yes: impl Operand,
        no: impl Operand,
    ) -> Value {
        let args = [condition, yes.value(self, ty), no.value(self, ty)];
        self.convert(ty, Opcode::Select, &args)
    }

    /// The bits of `ones` where `mask` is set, and elsewhere those of `zeros`.
    pub fn blend(&mut self, mask: impl Operand, ones: Value, zeros: Value) -> Value {
        let mask = mask.value(self, self.type_of(ones));
        self.apply(Opcode::Bitselect, &[mask, ones, zeros])
    }

    /// The integer `x` limited to `low..=high`, as signed.
    pub fn clamp(&mut self, x: Value, low: impl Operand, high: impl Operand) -> Value {
        let raised = self.smax(x, low);
        self.smin(raised, high)
    }

    /// Bit `index` of `x`, as 0 or 1.
    pub fn bit(&mut self, x: Value, index: impl Operand) -> Value {
        let shifted = self.ushr(x, index);
        self.and(shifted, 1)
    }

    /// Copies of the sign bit of `x`.
    pub fn sign_mask(&mut self, x: Value) -> Value {
        self.sshr(x, self.type_of(x).bits() - 1)
    }

    /// `x` if `mask` is 0, and `-x` if it is -1.
    pub fn negate_by(&mut self, x: Value, mask: Value) -> Value {
        let flipped = self.xor(x, mask);
        self.sub(flipped, mask)
    }

    pub fn shift_right(&mut self, signedness: Signedness, x: Value, count: impl Operand) -> Value {
        let count = count.value(self, I32);
        self.apply(signedness.pick(Opcode::Sshr, Opcode::Ushr), &[x, count])
    }

    pub fn bitcast(&mut self, ty: Type, x: Value) -> Value {
        let (op, args) = (Op::Clif(Opcode::Bitcast), [x]);
        self.fold(op, &args, ty).unwrap_or_else(|| self.build_once(op, &args, ty, Facts::default()))
    }

    /// The bits of the scalar `x` as an integer.
    pub fn as_integer(&mut self, x: Value) -> Value {
        self.bitcast(self.type_of(x).as_int(), x)
    }

    /// The integer `x`, reduced or extended to `ty`.
    pub fn resize(&mut self, ty: Type, signedness: Signedness, x: Value) -> Value {
        let extend = signedness.pick(Opcode::Sextend, Opcode::Uextend);
        let grows = ty.bits() > self.type_of(x).bits();
        self.convert(ty, if grows { extend } else { Opcode::Ireduce }, &[x])
    }

    /// The integer `x`, reduced or zero-extended to `ty`.
    pub fn unsigned(&mut self, ty: Type, x: Value) -> Value {
        self.resize(ty, Signedness::Unsigned, x)
    }

    /// The float `x`, rounded or extended to `ty`.
    pub fn reformat(&mut self, ty: Type, x: Value) -> Value {
        match ty.bits().cmp(&self.type_of(x).bits()) {
            std::cmp::Ordering::Less => self.convert(ty, Opcode::Fdemote, &[x]),
            std::cmp::Ordering::Equal => x,
            std::cmp::Ordering::Greater => self.convert(ty, Opcode::Fpromote, &[x]),
        }
    }

    /// The float of type `ty` that is nearest to the integer `x`.
    pub fn float_of(&mut self, ty: Type, signedness: Signedness, x: Value) -> Value {
        self.convert(ty, signedness.pick(Opcode::FcvtFromSint, Opcode::FcvtFromUint), &[x])
    }

    /// The float `x` truncated to a word, saturating, and 0 for NaN.
    pub fn word_of(&mut self, signedness: Signedness, x: Value) -> Value {
        self.convert(I32, signedness.pick(Opcode::FcvtToSintSat, Opcode::FcvtToUintSat), &[x])
    }

    /// The exponent of `x` as C's `frexp` gives it; 0 for zero, infinity and NaN.
    pub fn exponent(&mut self, x: Value) -> Value {
        self.convert(I32, Intrinsic::FrexpExp, &[x])
    }

    /// The fraction and the exponent of `x`.
    pub fn frexp(&mut self, x: Value) -> (Value, Value) {
        (self.apply(Intrinsic::FrexpMant, &[x]), self.exponent(x))
    }
}
