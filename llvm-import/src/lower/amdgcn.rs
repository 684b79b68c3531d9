//! The `llvm.amdgcn.*` intrinsics.

use super::body::{Body, element_of};
use super::builtin::Call;
use super::cast::Conversion;
use super::memory::{Memory, Place};
use super::value::{Part, Values, padded_type};
use crate::ast::Signedness::{self, Signed, Unsigned};
use crate::ast::{Operand, Span};
use crate::types::{Scalar, Type};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder, Opcode, Value, types};
use halfwave_gpu_ir::{
    AddressSpace, Atomicity, Error, Facts, Flags, Intrinsic, Ordering, Result, Scope, Slot, TypeSet,
};
use smallvec::SmallVec;

/// The layout of hidden arguments that halfwave has came with version 5 of code objects.
const FIRST_CODE_OBJECT_VERSION: u32 = 500;

/// What an `llvm.amdgcn.*` intrinsic does.
#[derive(Clone, Copy)]
pub enum Hardware {
    /// The same as one of ours, with the same operands.
    Direct(Intrinsic),
    /// Orders memory, which the backend does with whatever waits that needs.
    Fence(Scope),
    MoveDpp,
    FrexpExponent,
    BitField(Signedness),
    Multiply24(Signedness),
    /// A ballot of a comparison.
    Compare,
    /// A product in which each factor follows a flag that says whether it is signed.
    MixedSigns(Intrinsic),
    SwapLanes(Intrinsic),
    /// One half of a barrier, which must be the workgroup's.
    HalfBarrier(Intrinsic),
    WaitForCounter,
    /// A load that transposes elements of so many bits.
    LoadTransposed {
        bits: u32,
    },
    IsInSpace(AddressSpace),
    MakeResource,
    BufferLoad,
    BufferStore,
}

/// The integer predicates, in LLVM's numbering from [`FIRST_INTEGER_PREDICATE`] on.
const INTEGER_PREDICATES: [IntCC; 10] = [
    IntCC::Equal,
    IntCC::NotEqual,
    IntCC::UnsignedGreaterThan,
    IntCC::UnsignedGreaterThanOrEqual,
    IntCC::UnsignedLessThan,
    IntCC::UnsignedLessThanOrEqual,
    IntCC::SignedGreaterThan,
    IntCC::SignedGreaterThanOrEqual,
    IntCC::SignedLessThan,
    IntCC::SignedLessThanOrEqual,
];
const FIRST_INTEGER_PREDICATE: u32 = 32;

impl Body<'_> {
    pub fn hardware(&mut self, hardware: Hardware, call: Call) -> Result<Span> {
        let result = match hardware {
            Hardware::Direct(Intrinsic::HiddenArguments)
                if let Some(version @ ..FIRST_CODE_OBJECT_VERSION) =
                    self.context.ast.code_object_version =>
            {
                let version = version / 100;
                return Err(Error::unsupported(format!(
                    "the hidden arguments of code object version {version} are not supported"
                ))
                .with_help("compile the source with -mcode-object-version=5"));
            }
            Hardware::Direct(Intrinsic::HiddenArguments)
                if let system @ ("amdpal" | "mesa3d") = self.context.ast.triple.system =>
            {
                let message = format!("the hidden arguments of {system} are not supported");
                return Err(Error::unsupported(message)
                    .with_help("compile the source for amdgcn-amd-amdhsa"));
            }
            Hardware::Direct(intrinsic) => return self.direct(intrinsic, call),
            Hardware::Fence(scope) => {
                return Ok(
                    self.fence(Atomicity { ordering: Ordering::AcqRel, scope }, Facts::default())
                );
            }
            Hardware::MoveDpp => {
                let [source, control, rows, banks, bound] = call.exactly()?;
                return self.direct(
                    Intrinsic::UpdateDpp,
                    call.with_args(&[source, source, control, rows, banks, bound]),
                );
            }
            Hardware::MixedSigns(intrinsic) => {
                let [a_signed, a, b_signed, b, ref rest @ .., clamp] = *call.args else {
                    return Err(call.mismatch());
                };
                let args = [&[a, b], rest, &[a_signed, b_signed, clamp]].concat();
                return self.direct(intrinsic, call.with_args(&args));
            }
            Hardware::SwapLanes(intrinsic) => {
                let [a, b, fetch_inactive, bound] = call.exactly()?;
                call.check(self.pair(call.ty) == Some([Type::WORD; 2]))?;
                let codes = [self.immediate(fetch_inactive)?, self.immediate(bound)?];
                let words = self.words([a, b])?;
                self.value_with_codes(intrinsic, &words, &codes, types::I32X2)
            }
            Hardware::HalfBarrier(intrinsic) => {
                let [barrier] = call.exactly()?;
                if self.immediate(barrier)? as i16 != -1 {
                    return Err(Error::unsupported(
                        "only the workgroup's barrier, -1, is supported",
                    ));
                }
                return self.direct(intrinsic, call.with_args(&[]));
            }
            Hardware::WaitForCounter => {
                self.call_with_codes(Intrinsic::Waitcnt, &[], &[0], &[]);
                return Ok(Span::default());
            }
            Hardware::LoadTransposed { bits } => {
                let (address, space) = self.address(call.exactly::<1>()?[0])?;
                let (ty, codes) = (padded_type(call.ty, call)?, [space as u32, bits]);
                let value =
                    self.value_with_codes(Intrinsic::LoadTransposed, &[address], &codes, ty);
                return Ok(self.record_padded(value, call.ty));
            }
            Hardware::MakeResource => return self.make_resource(call),
            Hardware::BufferLoad => {
                let place = self.buffer_place(call, call.exactly()?, call.ty)?;
                return self.load(place, call.ty);
            }
            Hardware::BufferStore => {
                let [value, place @ ..] = call.exactly::<5>()?;
                let place = self.buffer_place(call, place, value.ty)?;
                return self.store(place, value).and(Ok(Span::default()));
            }
            Hardware::FrexpExponent => {
                let [value] = call.exactly()?;
                let Type::Scalar(to @ Scalar::Int(_)) = call.ty else {
                    return Err(call.mismatch());
                };
                let value = self.scalar(value)?;
                let exponent = self.builder.apply(Intrinsic::FrexpExp, &[value], types::I32);
                self.convert_integer(exponent, Conversion::signed(Scalar::WORD, to))
            }
            Hardware::BitField(signedness) => self.bit_field(signedness, call)?,
            Hardware::Multiply24(signedness) => {
                let Type::Scalar(to @ Scalar::Int(32 | 64)) = call.ty else {
                    return Err(call.mismatch());
                };
                let factors = self.words(call.exactly::<2>()?)?.map(|word| {
                    let low = self.normalize(word, Scalar::Int(24));
                    self.convert_integer(low, Conversion { from: Scalar::Int(24), to, signedness })
                });
                self.binary(Opcode::Imul, factors[0], factors[1])
            }
            Hardware::Compare => self.ballot_of_comparison(call)?,
            Hardware::IsInSpace(space) => {
                call.check(call.ty == Type::BOOL)?;
                let address = self.scalar_of(call.exactly::<1>()?[0], Scalar::Pointer(0))?;
                let high = self.builder.ins().isplit(address).1;
                let space = self.code(space as u32);
                let aperture = self.builder.apply(Intrinsic::Aperture, &[space], types::I32);
                self.builder.ins().icmp(IntCC::Equal, high, aperture)
            }
        };
        Ok(self.record(&[result]))
    }

    fn words<const N: usize>(&mut self, operands: [Operand; N]) -> Result<[Value; N]> {
        let words = operands.iter().map(|&operand| self.scalar_of(operand, Scalar::WORD));
        Ok(words.collect::<Result<Values>>()?[..]
            .try_into()
            .expect("there is one for each operand"))
    }

    /// An intrinsic that moves a value of any type between lanes is called once for each piece.
    fn direct(&mut self, intrinsic: Intrinsic, call: Call) -> Result<Span> {
        const MOVED: Slot = Slot::Main(TypeSet::Any);
        let info = intrinsic.info();
        call.check(call.args.len() == info.params.len())?;
        let pieces = self.context.layouts.pieces(call.ty)?;
        let mut columns = SmallVec::<[Values; 6]>::new();
        for (&slot, &arg) in info.params.iter().zip(call.args) {
            let values = match slot {
                Slot::Constant(..) => Values::from_slice(&[self.code(self.immediate(arg)?)]),
                _ => self.pieces(arg)?,
            };
            call.check(if slot == MOVED { arg.ty == call.ty } else { values.len() == 1 })?;
            columns.push(values);
        }
        let args = |row: usize| -> SmallVec<[Value; 6]> {
            columns.iter().map(|column| column[row.min(column.len() - 1)]).collect()
        };
        let mut results = Values::new();
        if info.results == [MOVED] {
            for (row, piece) in pieces.iter().enumerate() {
                let moved = self.builder.apply(intrinsic, &args(row), piece.clif());
                results.push(self.normalize(moved, piece.scalar));
            }
        } else {
            let types: SmallVec<[ir::Type; 2]> = pieces.iter().map(|piece| piece.clif()).collect();
            let inst = self.builder.call(intrinsic, &args(0), &types);
            let is_float = pieces.first().is_some_and(|piece| piece.scalar.is_float());
            self.builder.function.facts[inst] =
                if is_float { self.float_facts(call.facts) } else { call.facts };
            results.extend_from_slice(self.builder.function.body.dfg.inst_results(inst));
        }
        Ok(self.record(&results))
    }

    /// `v_bfe`, which reads only the low five bits of the offset and the width.
    fn bit_field(&mut self, signedness: Signedness, call: Call) -> Result<Value> {
        call.check(call.ty == Type::WORD)?;
        let [value, offset, width] = self.words(call.exactly()?)?;
        let opcode = if signedness == Signed { Opcode::Sshr } else { Opcode::Ushr };
        let shifted = self.binary(opcode, value, offset);
        let one = self.code(1);
        let past_top = self.binary(Opcode::Ishl, one, width);
        let mask = self.binary(Opcode::Isub, past_top, one);
        let field = self.binary(Opcode::Band, shifted, mask);
        if signedness == Unsigned {
            return Ok(field);
        }
        let unused = self.builder.ins().ineg(width);
        let at_top = self.binary(Opcode::Ishl, field, unused);
        Ok(self.binary(Opcode::Sshr, at_top, unused))
    }

    fn ballot_of_comparison(&mut self, call: Call) -> Result<Value> {
        let [a, b, predicate] = call.exactly()?;
        let (Type::Scalar(_), Type::Scalar(mask @ Scalar::Int(32 | 64))) = (a.ty, call.ty) else {
            return Err(call.mismatch());
        };
        let predicate = self.immediate(predicate)?;
        let holds = match INTEGER_PREDICATES
            .get(predicate.wrapping_sub(FIRST_INTEGER_PREDICATE) as usize)
        {
            Some(&condition) => self.compare_integers(condition, &[a, b])?,
            None if predicate < 16 => self.compare_floats(predicate, &[a, b], Facts::default())?,
            None => return Err(call.mismatch()),
        };
        let holds = self.materialize(self.scratch.parts[holds.start as usize], types::I8);
        Ok(self.builder.apply(Intrinsic::Ballot, &[holds], mask.clif()))
    }

    /// The descriptor's words: 48 bits of address, the stride, the size, and the flags.
    fn make_resource(&mut self, call: Call) -> Result<Span> {
        let [base, stride, size, flags] = call.exactly()?;
        call.check(matches!(call.ty, Type::Resource | Type::FatPointer))?;
        call.check(self.address(base)?.1.pointer_type() == types::I64)?;
        element_of(&[size], Scalar::is_int)?;
        let (base, size) = (self.scalar(base)?, self.scalar(size)?);
        let (low, high) = self.builder.ins().isplit(base);
        let high = self.builder.ins().ireduce(types::I16, high);
        let stride = self.scalar_of(stride, Scalar::Int(16))?;
        let words = [
            low,
            self.builder.ins().iconcat(high, stride),
            self.resize(size, types::I32, Unsigned),
            self.scalar_of(flags, Scalar::WORD)?,
        ];
        let offset = (call.ty == Type::FatPointer).then_some(Part::Constant(0));
        Ok(self.record_parts(words.into_iter().map(Part::Value).chain(offset)))
    }

    fn buffer_place(&mut self, call: Call, args: [Operand; 4], ty: Type) -> Result<Place> {
        let [resource, offset, uniform_offset, policy] = args;
        call.check(matches!(resource.ty, Type::Resource | Type::DESCRIPTOR))?;
        let [offset, uniform_offset] = self.words([offset, uniform_offset])?;
        let memory = Memory::Buffer {
            resource: self.pieces(resource)?[0],
            uniform_offset,
            policy: self.immediate(policy)?,
        };
        // The intrinsic is one access, which the hardware wants aligned as far as a word.
        let mut place = Place::new(offset, memory, self.context.layouts.of(ty)?.align.min(4));
        place.facts.flags = call.facts.flags & Flags::NONTEMPORAL;
        Ok(place)
    }
}
