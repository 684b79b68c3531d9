//! The scaled conversions and products of floats of 8, 6 and 4 bits, and rounding at random.

use super::body::Body;
use super::builtin::Call;
use super::value::{Part, Values, padded_type};
use crate::ast::{Operand, Span};
use crate::types::{Scalar, Type};
use cranelift_codegen::ir::{Value, types};
use halfwave_gpu_ir::{Intrinsic, NarrowFloat, Result};

#[derive(Clone, Copy)]
pub enum Narrow {
    Unpack(NarrowFloat),
    Pack {
        to: NarrowFloat,
        stochastic: bool,
    },
    /// To one element of a pair of f16 or bf16.
    Stochastic,
    /// A matrix product, without scales and with them.
    Product([Intrinsic; 2]),
}

impl Narrow {
    /// The one that `llvm.amdgcn.NAME` is.
    pub fn named(name: &str) -> Option<Self> {
        use Intrinsic::*;
        Some(match name {
            "cvt.sr.f16.f32" | "cvt.sr.bf16.f32" => Self::Stochastic,
            "mfma.scale.f32.16x16x128.f8f6f4" => {
                Self::Product([Mfma16x16x128F8f6f4, Mfma16x16x128Scaled])
            }
            "mfma.scale.f32.32x32x64.f8f6f4" => {
                Self::Product([Mfma32x32x64F8f6f4, Mfma32x32x64Scaled])
            }
            _ => {
                let name = name.strip_prefix("cvt.scalef32.")?;
                let mut words = name.rsplit('.').map(NarrowFloat::from_name);
                match (words.next()?, words.next()?) {
                    (Some(from), _) => Self::Unpack(from),
                    (_, to) => Self::Pack { to: to?, stochastic: name.starts_with("sr.") },
                }
            }
        })
    }
}

impl Body<'_> {
    pub fn narrow_floats(&mut self, narrow: Narrow, call: Call) -> Result<Span> {
        match narrow {
            Narrow::Unpack(from) => self.unpack_scaled(from, call),
            Narrow::Pack { to, stochastic } => self.pack_scaled(to, stochastic, call),
            Narrow::Stochastic => {
                let [old, value, random, high] = call.exactly()?;
                let args = [self.scalar(value)?, self.scalar(random)?];
                let ty = padded_type(call.ty, call)?.lane_type();
                let half = self.builder.apply(Intrinsic::NarrowStochastic, &args, ty);
                self.with_half(old, half, high, call)
            }
            Narrow::Product(intrinsics) => self.scaled_product(intrinsics, call),
        }
    }

    /// The pair `old`, with `half` as the element that `high` picks.
    fn with_half(&mut self, old: Operand, half: Value, high: Operand, call: Call) -> Result<Span> {
        call.check(old.ty == call.ty && matches!(old.ty, Type::Vector(_, 2)))?;
        let (old, half) = (self.parts(old)?, self.record(&[half]));
        Ok(match self.immediate(high)? {
            0 => self.joined(&[half, old.slice(1, 1)]),
            _ => self.joined(&[old.slice(0, 1), half]),
        })
    }

    fn unpack_scaled(&mut self, from: NarrowFloat, call: Call) -> Result<Span> {
        let ty = padded_type(call.ty, call)?;
        let (packed, scale, part, ty) = match *call.args {
            [packed, scale] => (packed, scale, 0, ty),
            [packed, scale, part] => (packed, scale, self.immediate(part)?, ty),
            [_, packed, scale, part, _] => (packed, scale, self.immediate(part)?, ty.lane_type()),
            _ => return Err(call.mismatch()),
        };
        let args = [self.padded_value(packed, call)?, self.scalar(scale)?];
        let value = self.value_with_codes(Intrinsic::UnpackScaled, &args, &[from as u32, part], ty);
        match *call.args {
            [old, _, _, _, high] => self.with_half(old, value, high, call),
            _ => Ok(self.record_padded(value, call.ty)),
        }
    }

    fn pack_scaled(&mut self, to: NarrowFloat, stochastic: bool, call: Call) -> Result<Span> {
        let ty = padded_type(call.ty, call)?;
        let (old, args, part) = match *call.args {
            _ if ty.bits() > 32 => (self.materialize(Part::Undef, ty), call.args, 0),
            [old, ref args @ .., part] if old.ty == call.ty => {
                let old = self.padded_value(old, call)?;
                (self.builder.bitcast(types::I32, old), args, self.immediate(part)?)
            }
            _ => return Err(call.mismatch()),
        };
        let (values, others) =
            args.split_at(args.len().saturating_sub(1 + usize::from(stochastic)));
        let mut args = Values::from_slice(&[self.interleaved(values, call)?]);
        for &other in others {
            args.push(self.scalar(other)?);
        }
        args.push(old);
        let intrinsic =
            if stochastic { Intrinsic::PackScaledStochastic } else { Intrinsic::PackScaled };
        let words = self.builder.type_of(old);
        let packed = self.value_with_codes(intrinsic, &args, &[to as u32, part], words);
        let packed = self.builder.bitcast(ty, packed);
        Ok(self.record_padded(packed, call.ty))
    }

    /// One value with the elements of one operand, or those of two in turn.
    fn interleaved(&mut self, operands: &[Operand], call: Call) -> Result<Value> {
        let [a, b] = match *operands {
            [only] => return self.padded_value(only, call),
            [a, b] if a.ty == b.ty => [a, b],
            _ => return Err(call.mismatch()),
        };
        let ty = padded_type(a.ty, call)?.by(2).ok_or_else(|| call.mismatch())?;
        let [a, b] = [self.parts(a)?, self.parts(b)?];
        let lanes = 0..a.range().len() as u32;
        let lanes: Vec<_> = lanes.flat_map(|lane| [a.slice(lane, 1), b.slice(lane, 1)]).collect();
        let parts = self.joined(&lanes);
        Ok(self.pack_padded(parts, ty))
    }

    fn scaled_product(&mut self, [plain, scaled]: [Intrinsic; 2], call: Call) -> Result<Span> {
        let [a, b, sums, a_format, b_format, a_byte, a_scales, b_byte, b_scales] =
            call.exactly()?;
        let mut args = [a, b, sums]
            .iter()
            .map(|&it| self.padded_value(it, call))
            .collect::<Result<Values>>()?;
        let mut codes = vec![self.immediate(a_format)?, self.immediate(b_format)?];
        // LLVM takes two constant zeros to mean that there are no scales.
        let is_plain = [a_scales, b_scales].iter().all(|&it| self.context.ast.bits(it) == Some(0));
        for (scales, byte) in
            [(a_scales, a_byte), (b_scales, b_byte)].into_iter().filter(|_| !is_plain)
        {
            args.push(self.scalar_of(scales, Scalar::WORD)?);
            codes.push(self.immediate(byte)?);
        }
        let (intrinsic, ty) = (if is_plain { plain } else { scaled }, padded_type(call.ty, call)?);
        let product = self.value_with_codes(intrinsic, &args, &codes, ty);
        Ok(self.record(&[product]))
    }
}
