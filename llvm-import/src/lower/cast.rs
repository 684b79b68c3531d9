//! Conversions between types.

use super::body::Body;
use super::require;
use super::value::{Grain, Part, Values};
use crate::ast::Signedness::{self, Signed, Unsigned};
use crate::ast::{Cast, Operand, Span};
use crate::layout::{PIECE_BITS, Piece};
use crate::types::{Scalar, Type};
use cranelift_codegen::ir::{self, InstBuilder, Opcode, Value};
use halfwave_gpu_ir::analysis::Format;
use halfwave_gpu_ir::{Error, Facts, Intrinsic, Result};

pub fn impossible(from: Type, to: Type) -> String {
    format!("this cannot convert {from} to {to}")
}

/// The elements of two types that are both scalars, or vectors of one length.
pub fn same_shape(from: Type, to: Type) -> Result<(Scalar, Scalar)> {
    match (from.lanes(), to.lanes()) {
        (Some((source, _)), Some((target, _))) if from.with_lane(target) == to => {
            Ok((source, target))
        }
        _ => Err(Error::invalid(impossible(from, to))),
    }
}

fn is_valid(cast: Cast, from: Scalar, to: Scalar) -> bool {
    let (narrows, widens) = (from.bits() > to.bits(), from.bits() < to.bits());
    match cast {
        Cast::Truncate => from.is_int() && to.is_int() && narrows,
        Cast::Extend(_) => from.is_int() && to.is_int() && widens,
        Cast::FloatTruncate => from.is_float() && to.is_float() && narrows,
        Cast::FloatExtend => from.is_float() && to.is_float() && widens,
        Cast::FloatToInt(_) | Cast::FloatToIntSaturating(_) => from.is_float() && to.is_int(),
        Cast::IntToFloat(_) => from.is_int() && to.is_float(),
        Cast::PointerToInt => from.is_pointer() && to.is_int(),
        Cast::IntToPointer => from.is_int() && to.is_pointer(),
        Cast::Bits | Cast::AddressSpace => false,
    }
}

/// A conversion of a number, and how its integer side is read.
#[derive(Clone, Copy)]
pub struct Conversion {
    pub from: Scalar,
    pub to: Scalar,
    pub signedness: Signedness,
}

impl Conversion {
    pub fn signed(from: Scalar, to: Scalar) -> Self {
        Self { from, to, signedness: Signed }
    }

    pub fn unsigned(from: Scalar, to: Scalar) -> Self {
        Self { from, to, signedness: Unsigned }
    }
}

impl Body<'_> {
    pub fn cast(&mut self, cast: Cast, operand: Operand, ty: Type, facts: Facts) -> Result<Span> {
        match cast {
            Cast::AddressSpace => return self.change_address_space(operand, ty),
            _ if operand.ty.is_wide() || ty.is_wide() => return self.wide_cast(cast, operand, ty),
            Cast::Bits => return self.reinterpret(operand, ty),
            _ => {}
        }
        let (from, to) = same_shape(operand.ty, ty)?;
        require(is_valid(cast, from, to), || impossible(operand.ty, ty))?;
        let facts = if from.is_float() && to.is_float() { self.float_facts(facts) } else { facts };
        // bf16 is converted a pair at a time, so it stays in vectors where both types split alike.
        let splits_alike = |scalar: Scalar| {
            scalar.padding() == 0
                && ty.lanes().is_some_and(|(_, count)| count * scalar.bits() <= PIECE_BITS)
        };
        let is_packed =
            [from, to].contains(&Scalar::Bfloat) && splits_alike(from) && splits_alike(to);
        let grain = if is_packed { Grain::Pieces } else { Grain::Lanes };
        self.map(&[operand], grain, |body, args| {
            let made_before = body.builder.function.body.dfg.num_insts();
            let result = body.convert(cast, args[0], from, to);
            let is_one_instruction = body.builder.function.body.dfg.num_insts() == made_before + 1;
            if is_one_instruction && from.padding() + to.padding() == 0 {
                body.promise(result, facts)
            } else {
                result
            }
        })
    }

    /// The type with as many lanes as `value`, each a `scalar`.
    fn shaped_like(&self, value: Value, scalar: Scalar) -> ir::Type {
        Piece { scalar, count: self.builder.type_of(value).lane_count() }.clif()
    }

    pub fn convert(&mut self, cast: Cast, value: Value, from: Scalar, to: Scalar) -> Value {
        let ty = self.shaped_like(value, to);
        let conversion = |signedness| Conversion { from, to, signedness };
        match cast {
            Cast::Extend(signedness) => self.convert_integer(value, conversion(signedness)),
            Cast::FloatTruncate if to == Scalar::Bfloat => {
                self.builder.apply(Intrinsic::Bf16FromFloat, &[value], ty)
            }
            Cast::FloatTruncate => self.builder.ins().fdemote(ty, value),
            Cast::FloatExtend if from == Scalar::Bfloat => {
                self.builder.apply(Intrinsic::Bf16ToFloat, &[value], ty)
            }
            Cast::FloatExtend => self.builder.ins().fpromote(ty, value),
            Cast::FloatToInt(signedness) => self.float_to_integer(value, conversion(signedness)),
            Cast::FloatToIntSaturating(signedness) => self.saturate(value, conversion(signedness)),
            Cast::IntToFloat(signedness) => self.integer_to_float(value, conversion(signedness)),
            _ => self.convert_integer(value, conversion(Unsigned)),
        }
    }

    /// Widens or rounds a float, if the types differ.
    pub fn convert_float(&mut self, value: Value, from: Scalar, to: Scalar) -> Value {
        let cast = if from.bits() < to.bits() { Cast::FloatExtend } else { Cast::FloatTruncate };
        if from == to { value } else { self.convert(cast, value, from, to) }
    }

    /// Truncates or extends an integer or a pointer.
    pub fn convert_integer(&mut self, value: Value, conversion: Conversion) -> Value {
        let Conversion { from, to, signedness } = conversion;
        let widens = from.bits() < to.bits();
        if from == Scalar::BOOL && widens && signedness == Signed {
            let [ones, zero] = [to.mask(), 0].map(|bits| self.int(to.clif(), bits));
            return self.builder.ins().select(value, ones, zero);
        }
        let value = if widens { self.fill_padding(value, from, signedness) } else { value };
        let resized = self.resize(value, to.clif(), signedness);
        let keeps_zeros = from.bits() == to.bits() || (widens && signedness == Unsigned);
        if keeps_zeros { resized } else { self.normalize(resized, to) }
    }

    pub fn float_to_integer(&mut self, value: Value, conversion: Conversion) -> Value {
        let Conversion { from, to, signedness } = conversion;
        let intrinsic = match (from, signedness) {
            (Scalar::Bfloat, Signed) => Intrinsic::Bf16ToSint,
            (Scalar::Bfloat, Unsigned) => Intrinsic::Bf16ToUint,
            (_, Signed) => Intrinsic::ToSint,
            (_, Unsigned) => Intrinsic::ToUint,
        };
        let integer = self.builder.apply(intrinsic, &[value], self.shaped_like(value, to));
        self.normalize(integer, to)
    }

    fn saturate(&mut self, value: Value, conversion: Conversion) -> Value {
        let Conversion { from, to, signedness } = conversion;
        let ty = self.shaped_like(value, to);
        let integer = match (from, signedness) {
            (Scalar::Bfloat, Signed) => self.builder.apply(Intrinsic::Bf16ToSintSat, &[value], ty),
            (Scalar::Bfloat, Unsigned) => {
                self.builder.apply(Intrinsic::Bf16ToUintSat, &[value], ty)
            }
            (_, Signed) => self.builder.ins().fcvt_to_sint_sat(ty, value),
            (_, Unsigned) => self.builder.ins().fcvt_to_uint_sat(ty, value),
        };
        match signedness {
            _ if to.padding() == 0 => integer,
            Unsigned => self.with_constant(Opcode::Umin, integer, to.mask()),
            Signed => {
                let greatest = to.mask() >> 1;
                let capped = self.with_constant(Opcode::Smin, integer, greatest);
                let clamped = self.with_constant(Opcode::Smax, capped, !greatest);
                self.normalize(clamped, to)
            }
        }
    }

    fn integer_to_float(&mut self, value: Value, conversion: Conversion) -> Value {
        let Conversion { from, to, signedness } = conversion;
        let ty = self.shaped_like(value, to);
        if from == Scalar::BOOL {
            let format = Format::of(ty).expect("it is a float or a bf16");
            let sign = if signedness == Signed { format.sign() } else { 0 };
            let [set, clear] = [format.one() | sign, 0].map(|bits| self.constant(ty, bits));
            return self.builder.ins().select(value, set, clear);
        }
        let value = self.fill_padding(value, from, signedness);
        match (to, signedness) {
            (Scalar::Bfloat, Signed) => self.builder.apply(Intrinsic::Bf16FromSint, &[value], ty),
            (Scalar::Bfloat, Unsigned) => self.builder.apply(Intrinsic::Bf16FromUint, &[value], ty),
            (_, Signed) => self.builder.ins().fcvt_from_sint(ty, value),
            (_, Unsigned) => self.builder.ins().fcvt_from_uint(ty, value),
        }
    }

    /// The bits of `operand` as `target`.
    fn reinterpret(&mut self, operand: Operand, target: Type) -> Result<Span> {
        let (source, parts) = (operand.ty, self.parts(operand)?);
        if source == target {
            return Ok(parts);
        }
        let sizes = source.lanes().zip(target.lanes());
        let Some(((from, _), (to, count))) =
            sizes.filter(|((a, m), (b, n))| a.bits() * m == b.bits() * n)
        else {
            return Err(Error::invalid(impossible(source, target)));
        };
        let scalars = &self.scratch.parts[parts.range()];
        let is_constant =
            scalars.iter().all(|part| matches!(part, Part::Constant(_) | Part::Undef));
        if from.bits() == to.bits() && (from.clif() == to.clif() || is_constant) {
            return Ok(parts);
        }
        let values: Values = if from.padding() + to.padding() == 0 {
            // Both sides split into the same powers of two of bits.
            let pieces = Piece::split(to, count).zip(self.pieces(operand)?);
            pieces.map(|(piece, value)| self.builder.bitcast(piece.clif(), value)).collect()
        } else {
            let lanes = self.lanes(operand)?;
            let fields = self.bit_fields(&lanes, from);
            (0..count).map(|lane| self.gather_bits(&fields, lane * to.bits(), to)).collect()
        };
        Ok(self.record(&values))
    }
}
