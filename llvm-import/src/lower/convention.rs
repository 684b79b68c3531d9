//! How parameters and results are passed, so that the CLIF signature has LLVM's convention.
//!
//! A kernel has one CLIF parameter for each argument. Other functions are flattened until each
//! CLIF parameter or result takes as many consecutive registers as it has words.

use super::Context;
use super::body::{Body, same_types};
use super::memory::{Memory, Place};
use super::require;
use super::value::{Part, Values};
use crate::ast::{Operand, Parameter, Passing, Signedness, Span};
use crate::layout::{PIECE_BITS, Piece};
use crate::limits;
use crate::types::{Scalar, Type};
use cranelift_codegen::ir::{
    self, AbiParam, ArgumentExtension, ArgumentPurpose, InstBuilder, Signature, Value, types,
};
use halfwave_gpu_ir::{
    AddressSpace, Error, Function, FunctionKind, Intrinsic, Param, ParamKind, Result,
    StructArgument,
};
use smallvec::SmallVec;

/// A result of more registers than this goes through memory.
const RESULT_REGISTERS: u32 = 32;
/// How many of a shader's first per-lane arguments get no register if they are unused.
const SHADER_INPUTS: usize = 16;
pub const STACK_ALIGNMENT: u32 = 16;

type Slots = SmallVec<[AbiParam; 4]>;

/// Whether an integer takes three registers, which no CLIF type does.
fn has_three_words(scalar: Scalar) -> bool {
    scalar.bits().div_ceil(32) == 3
}

impl Context<'_> {
    /// What a `byval` parameter has copied onto the stack.
    fn struct_argument(&self, parameter: &Parameter) -> Result<Option<StructArgument>> {
        let Passing::Copy(object) = parameter.attributes.passing else { return Ok(None) };
        require(matches!(parameter.ty, Type::Scalar(Scalar::Pointer(0 | 5))), || {
            "a `byval` parameter must be `ptr` or `ptr addrspace(5)`".into()
        })?;
        let size =
            self.layouts.object_size(object, 1)?.max(1).next_multiple_of(StructArgument::UNIT);
        Ok(Some(StructArgument { size }))
    }

    /// The CLIF parameters or results that carry `parameter`.
    fn slots(&self, parameter: &Parameter) -> Result<Slots> {
        if let Some(object) = self.struct_argument(parameter)? {
            return Ok(Slots::from_slice(&[AbiParam::special(
                types::I32,
                ArgumentPurpose::StructArgument(object.size),
            )]));
        }
        let mut slots = Slots::new();
        for piece in self.layouts.pieces(parameter.ty)? {
            match piece.scalar.clif() {
                types::I8 => slots.extend((0..piece.count).map(|_| AbiParam::new(types::I8))),
                _ if has_three_words(piece.scalar) => {
                    slots.extend([types::I64, types::I32].map(AbiParam::new))
                }
                _ => slots.push(AbiParam::new(piece.clif())),
            }
        }
        if let Type::Scalar(Scalar::Int(..32)) = parameter.ty {
            let is_narrow = slots[0].value_type != types::I32;
            slots[0].extension =
                if is_narrow { parameter.attributes.extension } else { ArgumentExtension::None };
        }
        Ok(slots)
    }

    pub fn returns_in_memory(&self, result: &Parameter) -> Result<bool> {
        require(self.struct_argument(result)?.is_none(), || "a result cannot be `byval`".into())?;
        let registers =
            self.slots(result)?.into_iter().map(|slot| slot.value_type.bytes().div_ceil(4));
        Ok(registers.sum::<u32>() > RESULT_REGISTERS)
    }

    /// The signature of a callable function.
    pub fn signature(&self, result: &Parameter, parameters: &[Parameter]) -> Result<Signature> {
        let mut signature = Function::signature(&[], &[]);
        if self.returns_in_memory(result)? {
            signature.params.push(AbiParam::new(types::I32));
        } else {
            signature.returns.extend(self.slots(result)?);
        }
        for parameter in parameters {
            signature.params.extend(self.slots(parameter)?);
            limits::ARGUMENTS.check(signature.params.len() as u64)?;
        }
        Ok(signature)
    }
}

fn describe(parameter: &Parameter) -> Param {
    let attributes = parameter.attributes;
    let param = match (parameter.ty, attributes.passing) {
        (Type::Scalar(Scalar::Pointer(number)), Passing::Direct | Passing::Reference(_))
            if let Some(space) = AddressSpace::from_code(number.into()) =>
        {
            Param {
                noalias: attributes.noalias,
                readonly: attributes.readonly,
                align_log2: attributes.align_log2.unwrap_or(0),
                ..Param::pointer(space)
            }
        }
        (_, Passing::Copy(_)) => Param { noalias: true, ..Param::pointer(AddressSpace::Private) },
        _ => Param::default(),
    };
    Param { inreg: attributes.inreg, ..param }
}

impl Body<'_> {
    /// The CLIF values that pass `operand` as `parameter`.
    pub fn send(&mut self, operand: Operand, parameter: &Parameter) -> Result<Values> {
        same_types(parameter.ty, &[operand])?;
        if let Some(passed) = self.context.struct_argument(parameter)? {
            let (address, space) = self.address(operand)?;
            let (size, align_log2) = self.copied_object(parameter)?;
            let is_whole_words = size == passed.size && 1 << align_log2 >= StructArgument::UNIT;
            let words = if is_whole_words && space == AddressSpace::Private {
                address
            } else {
                self.private_copy((address, space), size, align_log2, passed.align_log2())
            };
            return Ok(Values::from_slice(&[words]));
        }
        let mut values = Values::new();
        for (piece, value) in
            self.context.layouts.pieces(operand.ty)?.into_iter().zip(self.pieces(operand)?)
        {
            let is_signed =
                parameter.attributes.extension == ArgumentExtension::Sext && piece.count == 1;
            let value = if is_signed {
                self.fill_padding(value, piece.scalar, Signedness::Signed)
            } else {
                value
            };
            if piece.scalar == Scalar::BYTE && piece.count > 1 {
                values.extend(
                    (0..piece.count).map(|lane| self.builder.ins().extractlane(value, lane as u8)),
                );
            } else if has_three_words(piece.scalar) {
                let (low, high) = self.builder.ins().isplit(value);
                values.extend([low, self.builder.ins().ireduce(types::I32, high)]);
            } else {
                values.push(value);
            }
        }
        self.charge(values.len())?;
        Ok(values)
    }

    /// The value that `values`, one for each of the slots of `parameter`, have passed.
    pub fn receive(&mut self, parameter: &Parameter, values: &[Value]) -> Result<Span> {
        let is_clean = parameter.attributes.extension == ArgumentExtension::Uext
            && matches!(parameter.ty, Type::Scalar(Scalar::Int(..32)));
        let mut received = Values::new();
        let mut rest = values;
        for Piece { scalar, count } in self.context.layouts.pieces(parameter.ty)? {
            let taken;
            (taken, rest) = rest.split_at(slot_count(Piece { scalar, count }));
            match *taken {
                [low, high] if has_three_words(scalar) => {
                    let high = self.builder.ins().uextend(types::I64, high);
                    let whole = self.builder.ins().iconcat(low, high);
                    received.push(self.normalize(whole, scalar));
                }
                [value] if !is_clean => received.push(self.normalize(value, scalar)),
                _ => received.extend_from_slice(taken),
            }
        }
        Ok(self.record(&received))
    }

    /// The place of a result that goes through memory.
    pub fn result_place(&self, address: Value, ty: Type) -> Result<Place> {
        let align = self.context.layouts.of(ty)?.align.min(STACK_ALIGNMENT);
        Ok(Place::new(address, Memory::Space(AddressSpace::Private), align))
    }

    pub fn return_value(&mut self, operand: Option<Operand>) -> Result<()> {
        let result = &self.source.result;
        let ty = operand.map_or(Type::Void, |operand| operand.ty);
        require(ty == result.ty, || format!("the function returns {}, not {ty}", result.ty))?;
        let mut values = Values::new();
        match (operand, self.result_address) {
            (Some(operand), Some(address)) => {
                self.store(self.result_place(address, ty)?, operand)?
            }
            (Some(operand), None) => values = self.send(operand, result)?,
            (None, _) => {}
        }
        self.builder.ins().return_(&values);
        Ok(())
    }

    fn add_parameter(&mut self, slot: AbiParam, param: Param) -> Result<Value> {
        let function = &mut *self.builder.function;
        function.params.push(param);
        limits::ARGUMENTS.check(function.params.len() as u64)?;
        function.body.signature.params.push(slot);
        Ok(function.body.dfg.append_block_param(self.entry, slot.value_type))
    }

    /// Makes the function's signature, and binds its parameters.
    pub fn receive_parameters(&mut self) -> Result<()> {
        let source = self.source;
        if source.variadic {
            return Err(Error::unsupported("a variable number of arguments is not supported"));
        }
        self.declare_results()?;
        let parameters = &self.context.ast.parameters[source.parameters.range()];
        self.builder.function.params.reserve(parameters.len());
        self.builder.function.body.signature.params.reserve(parameters.len());
        let dropped = self.drop_shader_inputs(parameters)?;
        for (index, parameter) in parameters.iter().enumerate() {
            let parts = match source.kind {
                FunctionKind::Kernel(_) => self.kernel_parameter(parameter)?,
                _ if dropped.contains(&index) => continue,
                _ => self.register_parameter(parameter)?,
            };
            self.check_size()?;
            self.bind(index as u32, parts);
        }
        Ok(())
    }

    fn declare_results(&mut self) -> Result<()> {
        let result = &self.source.result;
        let is_shader = self.source.kind == FunctionKind::Shader;
        self.builder.function.body.signature = Function::signature(&[], &[]);
        if !is_shader && self.context.returns_in_memory(result)? {
            let pointer = Param { noalias: true, ..Param::pointer(AddressSpace::Private) };
            self.result_address = Some(self.add_parameter(AbiParam::new(types::I32), pointer)?);
            return Ok(());
        }
        let slots = self.context.slots(result)?;
        let function = &mut *self.builder.function;
        for Piece { scalar, count } in self.context.layouts.pieces(result.ty)? {
            let is_per_lane =
                matches!((scalar, count), (Scalar::Float | Scalar::Half, _) | (Scalar::Bfloat, 1));
            let repeats = slot_count(Piece { scalar, count });
            function.scalar_results.extend(std::iter::repeat_n(is_shader && !is_per_lane, repeats));
        }
        function.body.signature.returns = slots.into_vec();
        Ok(())
    }

    /// Which parameters of a shader get no register. The hardware must be given one of the
    /// interpolation inputs, so if the shader takes none, two registers are set aside.
    fn drop_shader_inputs(&mut self, parameters: &[Parameter]) -> Result<Vec<usize>> {
        const PERSPECTIVE: u32 = 0xf;
        const INTERPOLATED: u32 = 0x7f;
        const POSITION_W: u32 = 1 << 11;
        if self.source.kind != FunctionKind::Shader {
            return Ok(Vec::new());
        }
        let inputs = (0..parameters.len())
            .filter(|&index| !parameters[index].attributes.inreg)
            .take(SHADER_INPUTS);
        let used = inputs
            .clone()
            .zip(0..)
            .fold(0, |used, (index, bit)| used | u32::from(self.locals[index].used) << bit);
        if used & INTERPOLATED == 0 || (used & PERSPECTIVE == 0 && used & POSITION_W != 0) {
            self.add_parameter(AbiParam::new(types::I64), Param::default())?;
        }
        Ok(inputs.filter(|&index| !self.locals[index].used).collect())
    }

    fn register_parameter(&mut self, parameter: &Parameter) -> Result<Span> {
        let param = describe(parameter);
        let mut values = Values::new();
        for slot in self.context.slots(parameter)? {
            values.push(self.add_parameter(slot, param.clone())?);
        }
        if let Some(passed) = self.context.struct_argument(parameter)? {
            let (size, align_log2) = self.copied_object(parameter)?;
            if align_log2 > passed.align_log2() {
                let original = (values[0], AddressSpace::Private);
                values[0] = self.private_copy(original, size, passed.align_log2(), align_log2);
            }
            if parameter.ty == Type::pointer(AddressSpace::Flat as u8) {
                values[0] = self.segment_to_flat(values[0], AddressSpace::Private);
            }
        }
        self.receive(parameter, &values)
    }

    /// The size of a `byval` parameter's object, and log2 of its alignment.
    fn copied_object(&self, parameter: &Parameter) -> Result<(u32, u8)> {
        let Passing::Copy(object) = parameter.attributes.passing else {
            unreachable!("it is `byval`")
        };
        let layout = self.context.layouts.of(object)?;
        Ok((layout.size as u32, parameter.attributes.align_log2.unwrap_or(layout.align_log2())))
    }

    /// Copies an object to a stack slot of whole words.
    fn private_copy(
        &mut self,
        (original, space): (Value, AddressSpace),
        size: u32,
        original_align_log2: u8,
        align_log2: u8,
    ) -> Value {
        let words = size.max(1).next_multiple_of(StructArgument::UNIT);
        let args = [self.stack_object(words, align_log2, types::I32), original, self.code(size)];
        let spaces = (AddressSpace::Private, Some(space));
        self.transfer(Intrinsic::Memcpy, args, spaces, original_align_log2.min(align_log2));
        args[0]
    }

    fn kernel_parameter(&mut self, parameter: &Parameter) -> Result<Span> {
        let ty = parameter.ty;
        let object = match parameter.attributes.passing {
            Passing::Direct => ty,
            Passing::Reference(object) if ty == Type::pointer(AddressSpace::Constant as u8) => {
                object
            }
            _ => {
                return Err(Error::invalid("a kernel takes an object as `ptr addrspace(4) byref`"));
            }
        };
        let mut layout = self.context.layouts.of(object)?;
        let is_direct = matches!(parameter.attributes.passing, Passing::Direct);
        if ty == Type::FatPointer {
            // LLVM passes it as a struct of a resource and an offset.
            layout.align = self.context.layouts.of(Type::Resource)?.align;
        } else if is_direct && layout.holds_fat_pointer {
            return Err(Error::unsupported("a kernel's argument cannot hold buffer pointers")
                .with_help("pass each one as an argument of its own"));
        }
        if is_direct && let Some(widened) = natural_type(ty, layout.align) {
            let value = self.add_parameter(AbiParam::new(widened), describe(parameter))?;
            let value =
                if let Type::Scalar(scalar) = ty { self.normalize(value, scalar) } else { value };
            return Ok(self.record(&[value]).slice(0, layout.scalars as u32));
        }
        let asked = parameter.attributes.align_log2.filter(|_| !is_direct);
        let align_log2 = asked.unwrap_or(layout.align_log2());
        let kind = ParamKind::ByReference(self.context.layouts.object_size(object, 1)?);
        let address = self.add_parameter(
            AbiParam::new(types::I64),
            Param { kind, align_log2, ..Param::default() },
        )?;
        let place = Place::new(address, Memory::Space(AddressSpace::Constant), layout.align);
        match ty {
            _ if !is_direct => Ok(self.record_parts([Part::Value(address)])),
            Type::FatPointer => {
                let fields = [(types::I32X4, 0), (types::I32, types::I32X4.bytes())];
                let values = fields.map(|(ty, offset)| self.load_one(&place, ty, offset));
                Ok(self.record(&values))
            }
            _ => self.load(place, ty),
        }
    }
}

/// How many CLIF parameters carry `piece`.
fn slot_count(piece: Piece) -> usize {
    if piece.scalar == Scalar::BYTE {
        piece.count as usize
    } else {
        1 + usize::from(has_three_words(piece.scalar))
    }
}

/// The CLIF type whose size is both the size and the alignment of `ty` among a kernel's arguments.
fn natural_type(ty: Type, align: u32) -> Option<ir::Type> {
    let (scalar, count) = ty.lanes()?;
    let widened = scalar.clif().by(count.next_power_of_two())?;
    let is_packed_tighter = matches!(ty, Type::Vector(..)) && scalar.padding() > 0;
    (widened.bytes() == align && widened.bits() <= PIECE_BITS && !is_packed_tighter)
        .then_some(widened)
}
