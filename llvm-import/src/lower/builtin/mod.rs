//! Calls of LLVM's intrinsics and OpenCL's builtins. The name picks the operation, and the call's
//! own types pick its form, so the type suffixes of a name are not read.

mod lifetime;
mod power;
mod table;
mod vector;

use super::body::{Body, same_types};
use super::bulk::Spacing;
use super::cast::same_shape;
use super::control::TRAP_CODE;
use super::value::Part;
use super::{Meaning, require};
use crate::ast::{Cast, Datum, Instruction, IntegerOp, Operand, Span, ValueAttributes};
use crate::types::{Scalar, Type};
use cranelift_codegen::entity::EntityRef;
use cranelift_codegen::ir::{FuncRef, InstBuilder, types};
use halfwave_gpu_ir::{Callee, Error, Facts, Flags, Intrinsic, Result};
pub use table::{Builtin, Lifetime};

/// A call of a builtin.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    name: &'a str,
    pub args: &'a [Operand],
    attributes: &'a [ValueAttributes],
    /// The type of its result.
    pub ty: Type,
    pub facts: Facts,
}

impl<'a> Call<'a> {
    pub fn with_args(self, args: &'a [Operand]) -> Self {
        Self { args, ..self }
    }

    #[cold]
    pub fn mismatch(&self) -> Error {
        Error::unsupported(format!(
            "@{} has no form with these arguments and this result",
            self.name
        ))
    }

    pub fn check(&self, holds: bool) -> Result<()> {
        if holds { Ok(()) } else { Err(self.mismatch()) }
    }

    /// The arguments, of which there must be `N`.
    pub fn exactly<const N: usize>(&self) -> Result<[Operand; N]> {
        self.args.try_into().map_err(|_| self.mismatch())
    }

    /// The arguments, of which there must be `count`, the first with the result's type.
    fn like_result(&self, count: usize) -> Result<&[Operand]> {
        self.check(self.args.len() == count && self.args[0].ty == self.ty).and(Ok(self.args))
    }
}

fn spacing(masked: Builtin) -> Spacing {
    match masked {
        Builtin::ExpandLoad | Builtin::CompressStore => Spacing::Packed,
        _ => Spacing::ByLane,
    }
}

impl Body<'_> {
    /// An argument that must be a constant.
    pub fn immediate(&self, operand: Operand) -> Result<u32> {
        let bits = self.context.ast.bits(operand).and_then(|bits| u32::try_from(bits).ok());
        bits.ok_or_else(|| {
            Error::unsupported("this intrinsic needs a constant where it has a variable")
        })
    }

    /// The builtin that `instruction` calls, if any.
    pub fn called_builtin(&self, instruction: &Instruction) -> Option<Builtin> {
        match self.context.meanings[self.callee(instruction)?] {
            Meaning::Builtin(builtin) => Some(builtin),
            _ => None,
        }
    }

    pub fn call_builtin(
        &mut self,
        builtin: Builtin,
        name: &str,
        instruction: &Instruction,
        attributes: &[ValueAttributes],
    ) -> Result<Span> {
        let Instruction { ty, facts, .. } = *instruction;
        let call = Call { name, args: &self.operands(instruction)[1..], attributes, ty, facts };
        let known = self.builder.function.body.dfg.ext_funcs.len();
        let result = self.builtin(builtin, call)?;
        let function = &self.builder.function;
        for reference in (known..function.body.dfg.ext_funcs.len()).map(FuncRef::new) {
            let data = &function.body.dfg.ext_funcs[reference];
            if let Callee::Intrinsic(intrinsic) = function.callees[reference] {
                call.check(
                    intrinsic.info().accepts(&function.body.dfg.signatures[data.signature]),
                )?;
            }
        }
        let scalars = self.context.layouts.scalars(ty)?;
        call.check(result.range().len() as u64 == scalars).and(Ok(result))
    }

    fn builtin(&mut self, builtin: Builtin, call: Call) -> Result<Span> {
        let Call { ty, facts, .. } = call;
        match builtin {
            Builtin::LoopToken => Ok(Span::default()),
            Builtin::Lifetime(edge) => self.mark_lifetime(edge, call),
            Builtin::Hint | Builtin::StackRestore if ty == Type::Void => Ok(Span::default()),
            Builtin::Hint | Builtin::StackSave | Builtin::StackRestore => {
                self.parts(Operand { ty, datum: Datum::Zero })
            }
            Builtin::Identity => self.parts(call.like_result(call.args.len().max(1))?[0]),
            Builtin::ObjectSize => {
                let wants_minimum = self.immediate(call.exactly::<4>()?[1])? != 0;
                let Type::Scalar(size @ Scalar::Int(..=64)) = ty else {
                    return Err(call.mismatch());
                };
                let bound = if wants_minimum { 0 } else { size.mask() as u64 };
                Ok(self.record_parts([Part::Constant(bound)]))
            }
            Builtin::Trap => {
                let always = self.constant(types::I8, 1);
                self.builder.ins().trapnz(always, TRAP_CODE);
                Ok(Span::default())
            }
            Builtin::Integer(op) => self.integer_builtin(op, call),
            Builtin::WithOverflow(op, signedness) => {
                let args = call.exactly::<2>()?;
                call.check(
                    self.pair(ty) == Some([args[0].ty, args[0].ty.with_lane(Scalar::BOOL)]),
                )?;
                self.with_overflow(op, signedness, &args)
            }
            Builtin::Order(signedness) => {
                let args = call.exactly::<2>()?;
                let (result, _) = ty.lanes().ok_or_else(|| call.mismatch())?;
                call.check(result.is_int() && args[0].ty.with_lane(result) == ty)?;
                self.order(signedness, &args, result)
            }
            Builtin::ShiftSaturating(signedness) => {
                self.shift_saturating(signedness, call.like_result(2)?)
            }
            Builtin::Float(op) => self.float(op, call.like_result(op.operand_count())?, facts),
            Builtin::Classify => {
                let [value, classes] = call.exactly()?;
                call.check(ty == value.ty.with_lane(Scalar::BOOL))?;
                self.classify(value, classes)
            }
            Builtin::Power => self.power(call),
            Builtin::IntegerPower => self.integer_power(call),
            Builtin::Ldexp => self.ldexp(call.like_result(2)?, facts),
            Builtin::Frexp => {
                let [value] = call.exactly()?;
                let [fraction, exponent] = self.pair(ty).ok_or_else(|| call.mismatch())?;
                let exponent = same_shape(fraction, exponent)?.1;
                call.check(fraction == value.ty && exponent.is_int())?;
                self.frexp(value, exponent)
            }
            Builtin::Modf => {
                let [value] = call.exactly()?;
                call.check(self.pair(ty) == Some([value.ty; 2]))?;
                self.modf(value)
            }
            Builtin::SinCos => {
                let args = call.exactly::<1>()?;
                call.check(self.pair(ty) == Some([args[0].ty; 2]))?;
                let (sines, cosines) =
                    (self.float(table::SIN, &args, facts)?, self.float(table::COS, &args, facts)?);
                Ok(self.joined(&[sines, cosines]))
            }
            Builtin::RoundToInteger(rounding) => {
                self.round_to_integer(rounding, call.exactly::<1>()?[0], ty)
            }
            Builtin::Saturate(signedness) => self.cast(
                Cast::FloatToIntSaturating(signedness),
                call.exactly::<1>()?[0],
                ty,
                Facts::default(),
            ),
            Builtin::Vector(op) => self.vector_builtin(op, call),
            Builtin::MaskPointer => {
                let args = call.like_result(2)?;
                self.mask_pointer(args[0], args[1])
            }
            Builtin::Bulk(intrinsic) => {
                let args = call.exactly()?;
                let pointers =
                    &call.attributes[..if intrinsic == Intrinsic::Memset { 1 } else { 2 }];
                let align_log2 =
                    pointers.iter().map(|pointer| pointer.align_log2.unwrap_or(0)).min();
                self.bulk(intrinsic, args, align_log2.unwrap_or(0)).and(Ok(Span::default()))
            }
            Builtin::MaskedLoad | Builtin::ExpandLoad => {
                let (args, align) = self.masked_arguments(call, 0)?;
                call.check(args[2].ty == ty)?;
                self.masked_load(args, align, spacing(builtin))
            }
            Builtin::MaskedStore | Builtin::CompressStore => {
                let (args, align) = self.masked_arguments(call, 1)?;
                self.masked_store(args, align, spacing(builtin)).and(Ok(Span::default()))
            }
            Builtin::System(system) => self.system(system, call),
            Builtin::Buffer(intrinsic) => self.buffer_intrinsic(intrinsic, call),
            Builtin::Narrow(narrow) => self.narrow_floats(narrow, call),
            Builtin::Hardware(hardware) => self.hardware(hardware, call),
        }
    }

    /// The fields of a struct of two.
    pub fn pair(&self, ty: Type) -> Option<[Type; 2]> {
        let member = |index| ty.member(index, &self.context.ast.aggregates);
        Some([member(0)?, member(1)?])
            .filter(|_| matches!(ty, Type::Aggregate(_)) && member(2).is_none())
    }

    fn integer_builtin(&mut self, op: IntegerOp, call: Call) -> Result<Span> {
        use IntegerOp::*;
        let (operands, flags) = match op {
            // The second argument says whether an extreme operand gives poison.
            Abs => (&call.like_result(2)?[..1], Flags::NONE),
            LeadingZeros | TrailingZeros => {
                let args = call.like_result(2)?;
                (
                    &args[..1],
                    if self.immediate(args[1])? == 0 { Flags::NONE } else { Flags::NONZERO },
                )
            }
            CountOnes | ReverseBits | ReverseBytes => (call.like_result(1)?, Flags::NONE),
            FunnelLeft | FunnelRight => (call.like_result(3)?, Flags::NONE),
            _ => (call.like_result(2)?, Flags::NONE),
        };
        let has_byte_pairs = call.ty.elements().0.bits().is_some_and(|bits| bits % 16 == 0);
        call.check(op != ReverseBytes || has_byte_pairs)?;
        self.integer(op, operands, flags.into())
    }

    /// A masked access's arguments, and its alignment: an argument after the pointer before
    /// LLVM 22, and since then the pointer's attribute.
    fn masked_arguments(&self, call: Call, pointer: usize) -> Result<([Operand; 3], u32)> {
        let Ok(old) = <[Operand; 4]>::try_from(call.args) else {
            return Ok((call.exactly()?, 1 << call.attributes[pointer].align_log2.unwrap_or(0)));
        };
        let align = self.immediate(old[pointer + 1])?.max(1);
        require(align.is_power_of_two(), || "an alignment must be a power of two".into())?;
        same_types(Type::WORD, &old[pointer + 1..][..1])?;
        Ok((std::array::from_fn(|index| old[index + usize::from(index > pointer)]), align))
    }
}
