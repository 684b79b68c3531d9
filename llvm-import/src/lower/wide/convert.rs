//! Conversions to and from wide types.

use super::super::body::Body;
use super::super::cast::impossible;
use super::super::emit::Operator::Call;
use super::super::float::{FloatOperator, either};
use super::super::require;
use super::super::value::Values;
use super::Words;
use crate::ast::Signedness::{self, Signed, Unsigned};
use crate::ast::{Cast, FloatOp, Operand, Span};
use crate::types::{Scalar, Type};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{InstBuilder, Opcode, Value, types};
use halfwave_gpu_ir::{Error, Facts, Intrinsic, Result};

const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
const EXPONENT_MASK: u128 = 0x7ff;
const EXPONENT_BIAS: u128 = 0x3ff;

fn is_int(ty: Type) -> bool {
    matches!(ty, Type::WideInt(_) | Type::Scalar(Scalar::Int(_)))
}

fn is_pointer(ty: Type) -> bool {
    matches!(ty, Type::Resource | Type::FatPointer | Type::Scalar(Scalar::Pointer(_)))
}

impl Body<'_> {
    /// Any cast but `addrspacecast`, where either type is wide.
    pub fn wide_cast(&mut self, cast: Cast, operand: Operand, ty: Type) -> Result<Span> {
        let ((from, from_count), (to, to_count)) = (operand.ty.elements(), ty.elements());
        let Some((from_bits, to_bits)) = from.bits().zip(to.bits()) else {
            return Err(Error::invalid(impossible(operand.ty, ty)));
        };
        let is_float = |ty| matches!(ty, Type::Scalar(scalar) if scalar.is_float());
        let is_valid = match cast {
            Cast::Bits => {
                from_bits * from_count == to_bits * to_count
                    && (from == to || !is_pointer(from) && !is_pointer(to))
            }
            _ if operand.ty.with_element(to) != Some(ty) => false,
            Cast::Truncate => is_int(from) && is_int(to) && from_bits > to_bits,
            Cast::Extend(_) => is_int(from) && is_int(to) && from_bits < to_bits,
            Cast::PointerToInt => is_pointer(from) && is_int(to),
            Cast::IntToPointer => is_int(from) && is_pointer(to),
            Cast::IntToFloat(_) => is_int(from) && is_float(to),
            Cast::FloatToInt(_) | Cast::FloatToIntSaturating(_) => is_float(from) && is_int(to),
            Cast::FloatTruncate | Cast::FloatExtend | Cast::AddressSpace => false,
        };
        require(is_valid, || impossible(operand.ty, ty))?;
        self.context.layouts.fields(ty)?;
        if cast == Cast::Bits {
            let fields = self.bit_string(operand)?;
            let positions = self.bit_positions(ty)?.into_iter();
            let scalars: Values =
                positions.map(|(scalar, start)| self.gather_bits(&fields, start, scalar)).collect();
            return Ok(self.record(&scalars));
        }
        self.map_words(&[operand], |body, args| {
            let length = to_bits.div_ceil(32) as usize;
            let words = match (cast, from, to) {
                (Cast::IntToFloat(signedness), _, Type::Scalar(float)) => {
                    let float = body.words_to_float(args[0], from_bits, signedness, float);
                    return Ok(Values::from_slice(&[float]));
                }
                (Cast::FloatToInt(_) | Cast::FloatToIntSaturating(_), Type::Scalar(float), _) => {
                    let value = body.scalars_from(args[0], from)?[0];
                    let double = body.convert_float(value, float, Scalar::Double);
                    body.double_to_words(double, cast, to_bits)
                }
                (Cast::Extend(Signed), ..) => body.extend_words(args[0], from_bits, Signed, length),
                _ => body.extend_words(args[0], from_bits, Unsigned, length),
            };
            body.scalars_from(&words, to)
        })
    }

    /// The top 64 bits are converted and then scaled. A last bit that tells whether any others
    /// are set makes that one rounding.
    fn words_to_float(
        &mut self,
        number: &[Value],
        bits: u32,
        signedness: Signedness,
        to: Scalar,
    ) -> Value {
        let (magnitude, sign) = match signedness {
            Signed => self.magnitude(number, bits),
            Unsigned => (number.to_vec(), self.code(0)),
        };
        let (most_dropped, zeros) =
            (self.code(32 * number.len() as u32 - 64), self.count_zeros(Opcode::Clz, &magnitude));
        let dropped = self.builder.apply(Intrinsic::UsubSat, &[most_dropped, zeros], types::I32);
        let kept = self.shift_words_right(&magnitude, dropped, Unsigned);
        let lowest_one = self.count_zeros(Opcode::Ctz, &magnitude);
        let is_inexact = self.builder.ins().icmp(IntCC::UnsignedLessThan, lowest_one, dropped);
        let sticky = self.resize(is_inexact, types::I32, Unsigned);
        let low = self.binary(Opcode::Bor, kept[0], sticky);
        let top = self.builder.ins().iconcat(low, kept[1]);
        let rounded = self.convert(Cast::IntToFloat(Unsigned), top, Scalar::Int(64), to);
        let ldexp = Call(either(to, Intrinsic::Ldexp, Intrinsic::Bf16Ldexp));
        let positive = self.operate(ldexp, &[rounded, dropped], Facts::default());
        let negate = FloatOperator::from(FloatOp::Neg).on(to);
        let negative = self.operate(negate, &[positive], Facts::default());
        let is_negative = self.is_negative(&[sign]);
        self.builder.ins().select(is_negative, negative, positive)
    }

    /// The significand is shifted into a fixed-point number with two words of fraction.
    fn double_to_words(&mut self, double: Value, cast: Cast, bits: u32) -> Words {
        let length = bits.div_ceil(32) as usize;
        let raw = self.builder.bitcast(types::I64, double);
        let high = self.builder.ins().isplit(raw).1;
        let biased = self.shift(Opcode::Ushr, high, FRACTION_BITS - 32);
        let biased = self.with_constant(Opcode::Band, biased, EXPONENT_MASK);
        let fraction = self.with_constant(Opcode::Band, raw, (1 << FRACTION_BITS) - 1);
        let significand = self.with_constant(Opcode::Bor, fraction, 1 << FRACTION_BITS);
        let halves: [Value; 2] = self.builder.ins().isplit(significand).into();
        let fixed = self.extend_words(&halves, 64, Unsigned, length + 2);
        let distance = EXPONENT_BIAS - u128::from(64 - FRACTION_BITS);
        let amount = self.with_constant(Opcode::Isub, biased, distance);
        let shifted = self.shift_words_left(&fixed, amount);
        let sign = self.sign_word(&[high]);
        let mut words = self.with_sign(&shifted[2..], sign);
        let mut is_zero = self.compare_with(IntCC::UnsignedLessThan, biased, EXPONENT_BIAS);
        if let Cast::FloatToIntSaturating(signedness) = cast {
            let value_bits = u128::from(bits - u32::from(signedness == Signed));
            let too_large = (EXPONENT_BIAS + value_bits).min(EXPONENT_MASK);
            let overflows = self.compare_with(IntCC::UnsignedGreaterThanOrEqual, biased, too_large);
            let is_negative = self.is_negative(&[high]);
            let bound = self.extreme(is_negative, bits, signedness);
            words = self.select_words(overflows, &bound, &words);
            let is_nan = self.builder.ins().fcmp(FloatCC::Unordered, double, double);
            is_zero = self.binary(Opcode::Bor, is_zero, is_nan);
            if signedness == Unsigned {
                is_zero = self.binary(Opcode::Bor, is_zero, is_negative);
            }
        }
        let zeros = vec![self.code(0); length];
        self.select_words(is_zero, &zeros, &words)
    }
}
