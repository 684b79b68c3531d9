//! LLVM values as lists of scalars that are not computed until something needs them.
//!
//! Moving elements between vectors and aggregates only rearranges these lists. A CLIF vector is
//! built when a whole one is first used, in the block that defines the LLVM value, so that
//! every later use can share it.

use super::body::{Body, same_types};
use super::builtin::Call;
use super::promote::Variables;
use super::symbols::Address;
use crate::ast::{Datum, Operand, Span, SymbolId};
use crate::layout::Piece;
use crate::limits;
use crate::types::{Scalar, Type};
use cranelift_codegen::ir::{self, Block, InstBuilder, Value};
use halfwave_gpu_ir::{Error, Intrinsic, Result, Symbol};
use smallvec::SmallVec;

pub type Values = SmallVec<[Value; 4]>;

/// One scalar of an LLVM value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Undef,
    /// Its bits, zero-extended.
    Constant(u64),
    Value(Value),
    Lane(Value, u8),
}

#[derive(Clone, Copy)]
struct Binding {
    parts: Span,
    /// Its CLIF values in `Scratch::packed`, once they have been asked for.
    packed: Option<Span>,
    /// Where it is defined.
    block: Block,
}

/// Memory that one function after another uses.
#[derive(Default)]
pub struct Scratch {
    pub parts: Vec<Part>,
    bindings: Vec<Option<Binding>>,
    packed: Vec<Value>,
    pub variables: Variables,
    /// How many CLIF instructions the earlier functions have.
    pub instructions: u64,
    /// The function starts the lifetime of something that is not plainly a whole `alloca`.
    pub has_vague_lifetime: bool,
}

/// The CLIF type with the lanes of `ty`, and as many more as make a power of two.
pub fn padded_type(ty: Type, call: Call) -> Result<ir::Type> {
    let (scalar, count) = ty.lanes().ok_or_else(|| call.mismatch())?;
    let whole = Piece::split(scalar, count.next_power_of_two()).next();
    let whole = whole.filter(|piece| piece.count >= count && scalar.padding() == 0);
    whole.map(|piece| piece.clif()).ok_or_else(|| call.mismatch())
}

impl Scratch {
    pub fn reset(&mut self, locals: usize) {
        self.parts.clear();
        self.parts.reserve(2 * locals);
        self.packed.clear();
        self.has_vague_lifetime = false;
        self.bindings.clear();
        self.bindings.resize(locals, None);
    }
}

/// Whether an elementwise operation is done on whole CLIF vectors or on each element.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grain {
    Pieces,
    Lanes,
}

impl Body<'_> {
    #[inline]
    pub fn bind(&mut self, local: u32, parts: Span) {
        let block = self.block;
        self.scratch.bindings[local as usize] = Some(Binding { parts, packed: None, block });
    }

    /// The scalars of `operand`.
    #[inline(always)]
    pub fn parts(&mut self, operand: Operand) -> Result<Span> {
        match operand.datum {
            Datum::Local(local) => self.binding(local, operand.ty).map(|binding| binding.parts),
            _ => self.record_constant(operand),
        }
    }

    #[inline(never)]
    fn record_constant(&mut self, operand: Operand) -> Result<Span> {
        let mut parts = SmallVec::<[Part; 8]>::new();
        self.constant_parts(operand, &mut parts)?;
        self.check_size()?;
        Ok(self.record_parts(parts))
    }

    #[inline(always)]
    fn binding(&self, local: u32, ty: Type) -> Result<&Binding> {
        let declared = &self.locals[local as usize];
        match &self.scratch.bindings[local as usize] {
            Some(binding) if declared.ty == Some(ty) => Ok(binding),
            _ => Err(self.misused(local, ty)),
        }
    }

    #[cold]
    fn misused(&self, local: u32, ty: Type) -> Error {
        let local = &self.locals[local as usize];
        Error::invalid(match local.ty {
            Some(declared) if declared != ty => {
                format!("%{} is {declared}, but is used as {ty}", local.spelling)
            }
            _ => format!("%{} is not defined on every path to this use", local.spelling),
        })
    }

    fn constant_parts(&mut self, operand: Operand, parts: &mut SmallVec<[Part; 8]>) -> Result<()> {
        let ast = self.context.ast;
        if let Type::Aggregate(_) | Type::WideVector(..) = operand.ty {
            limits::VALUE_SCALARS.check(self.context.layouts.of(operand.ty)?.scalars)?;
        }
        match operand.datum {
            Datum::Bits(bits) => parts.push(Part::Constant(bits)),
            Datum::Wide(index) => {
                parts.push(Part::Value(
                    self.int(ir::types::I128, ast.wide_constants[index as usize]),
                ));
            }
            Datum::Zero | Datum::Undef => {
                for Piece { scalar, count } in self.context.layouts.pieces(operand.ty)? {
                    let part = if operand.datum == Datum::Zero {
                        Part::Constant(0)
                    } else {
                        undef(scalar)
                    };
                    parts.extend(std::iter::repeat_n(part, count as usize));
                }
            }
            Datum::Symbol(id) => parts.push(Part::Value(self.symbol_address(id, operand)?)),
            Datum::Members(members) => {
                for &member in ast.operands(members) {
                    self.constant_parts(member, parts)?;
                }
            }
            Datum::Splat(index) => {
                let start = parts.len();
                self.constant_parts(ast.operands[index as usize], parts)?;
                let others = (operand.ty.elements().1 as usize - 1) * (parts.len() - start);
                (start..start + others).for_each(|at| parts.push(parts[at]));
            }
            Datum::String(index) => {
                parts.extend(
                    ast.strings[index as usize].iter().map(|&byte| Part::Constant(byte.into())),
                );
            }
            Datum::Expression(index) => {
                let result = self.compute(&ast.expressions[index as usize])?;
                parts.extend_from_slice(&self.scratch.parts[result.range()]);
            }
            Datum::Assembly(_) | Datum::Metadata(_) => {
                return Err(Error::invalid("neither inline assembly nor metadata is a value"));
            }
            Datum::Local(_) => unreachable!("a constant holds no local"),
        }
        Ok(())
    }

    fn symbol_address(&mut self, id: SymbolId, operand: Operand) -> Result<Value> {
        let Address { id, symbol, offset } = self.context.address_of(id, operand)?;
        let start = match symbol {
            Symbol::Function(_) => {
                let reference = self.function_reference(id)?;
                self.builder.ins().func_addr(ir::types::I64, reference)
            }
            Symbol::Global(global) => {
                let function = &mut *self.builder.function;
                let reference =
                    *self.globals.entry(global).or_insert_with(|| function.import_global(global));
                let ty = self.context.layouts.pieces(operand.ty)?[0].clif();
                self.builder.ins().symbol_value(ty, reference)
            }
        };
        if offset == 0 {
            return Ok(start);
        }
        Ok(self.with_constant(ir::Opcode::Iadd, start, offset.into()))
    }

    /// A new value with these scalars.
    #[inline]
    pub fn record_parts(&mut self, parts: impl IntoIterator<Item = Part>) -> Span {
        let start = self.scratch.parts.len();
        self.scratch.parts.extend(parts);
        Span::since(start, &self.scratch.parts)
    }

    /// A new value with the scalars of each of `values` in turn.
    pub fn joined(&mut self, values: &[Span]) -> Span {
        let start = self.scratch.parts.len();
        values.iter().for_each(|value| self.scratch.parts.extend_from_within(value.range()));
        Span::since(start, &self.scratch.parts)
    }

    /// A new value with the lanes of `values`.
    #[inline]
    pub fn record(&mut self, values: &[Value]) -> Span {
        let start = self.scratch.parts.len();
        for &value in values {
            match self.builder.type_of(value).lane_count() {
                1 => self.scratch.parts.push(Part::Value(value)),
                count => {
                    self.scratch.parts.extend((0..count).map(|lane| Part::Lane(value, lane as u8)))
                }
            }
        }
        Span::since(start, &self.scratch.parts)
    }

    /// A scalar operand.
    #[inline]
    pub fn scalar(&mut self, operand: Operand) -> Result<Value> {
        let Type::Scalar(scalar) = operand.ty else {
            return Err(Error::invalid(format!("expected a scalar, not {}", operand.ty)));
        };
        let part = match operand.datum {
            Datum::Bits(bits) => Part::Constant(bits),
            _ => self.parts(operand).map(|parts| self.scratch.parts[parts.start as usize])?,
        };
        Ok(self.materialize(part, scalar.clif()))
    }

    /// A scalar operand that must have type `wanted`.
    pub fn scalar_of(&mut self, operand: Operand, wanted: Scalar) -> Result<Value> {
        same_types(Type::Scalar(wanted), &[operand])?;
        self.scalar(operand)
    }

    #[inline(always)]
    pub fn materialize(&mut self, part: Part, ty: ir::Type) -> Value {
        match part {
            Part::Value(value) => value,
            Part::Constant(bits) => self.constant(ty, bits),
            _ => self.materialize_anew(part, ty),
        }
    }

    /// Shares nothing with earlier code, so it is right wherever the builder stands.
    pub fn materialize_anew(&mut self, part: Part, ty: ir::Type) -> Value {
        match part {
            Part::Undef => self.builder.apply(Intrinsic::Undef, &[], ty),
            Part::Constant(bits) if ty == ir::types::I128 => {
                let low = self.builder.constant(ir::types::I64, bits);
                self.builder.ins().uextend(ty, low)
            }
            Part::Constant(bits) => self.builder.constant(ty, bits),
            Part::Value(value) => value,
            Part::Lane(vector, lane) => self.builder.ins().extractlane(vector, lane),
        }
    }

    /// A scalar constant, shared with its other uses in this block or the entry block.
    pub fn constant(&mut self, ty: ir::Type, bits: u64) -> Value {
        if let Some(&(block, value)) = self.constants.get(&(ty, bits))
            && (block == self.block || block == self.entry)
        {
            return value;
        }
        let value = self.materialize_anew(Part::Constant(bits), ty);
        self.constants.insert((ty, bits), (self.block, value));
        value
    }

    /// Each scalar of `operand`.
    pub fn lanes(&mut self, operand: Operand) -> Result<Values> {
        let mut indices = self.parts(operand)?.range();
        let mut values = Values::new();
        for Piece { scalar, count } in self.context.layouts.pieces(operand.ty)? {
            for index in indices.by_ref().take(count as usize) {
                values.push(self.materialize(self.scratch.parts[index], scalar.clif()));
            }
        }
        Ok(values)
    }

    /// The CLIF values that hold `operand`.
    pub fn pieces(&mut self, operand: Operand) -> Result<Values> {
        let (index, binding) = match (operand.ty, operand.datum) {
            (Type::Scalar(_), _) => return Ok(Values::from_slice(&[self.scalar(operand)?])),
            (ty, Datum::Local(local)) => (local as usize, *self.binding(local, ty)?),
            (ty, _) => return self.parts(operand).and_then(|parts| self.pack_all(parts, ty)),
        };
        if let Some(packed) = binding.packed {
            return Ok(Values::from_slice(&self.scratch.packed[packed.range()]));
        }
        let line = self.builder.line;
        if binding.block != self.block {
            let terminator = self.builder.function.body.layout.last_inst(binding.block);
            self.builder.goto_before(terminator.expect("an earlier block has ended"));
        }
        let values = self.pack_all(binding.parts, operand.ty)?;
        self.builder.goto_end(self.block);
        self.builder.line = line;
        let start = self.scratch.packed.len();
        self.scratch.packed.extend_from_slice(&values);
        let packed = Some(Span::since(start, &self.scratch.packed));
        self.scratch.bindings[index] = Some(Binding { packed, ..binding });
        Ok(values)
    }

    /// `parts` in one CLIF value of type `ty`, with undefined lanes after them.
    pub fn pack_padded(&mut self, parts: Span, ty: ir::Type) -> Value {
        let padding = ty.lane_count() as usize - parts.range().len();
        let padding = self.record_parts(std::iter::repeat_n(Part::Undef, padding));
        let whole = self.joined(&[parts, padding]);
        self.pack(whole, ty)
    }

    /// `operand` in one CLIF value of its [`padded_type`].
    pub fn padded_value(&mut self, operand: Operand, call: Call) -> Result<Value> {
        let ty = padded_type(operand.ty, call)?;
        match self.pieces(operand)?[..] {
            [whole] => Ok(whole),
            _ => self.parts(operand).map(|parts| self.pack_padded(parts, ty)),
        }
    }

    /// The value of type `ty` that `value` holds, as from [`Self::padded_value`].
    pub fn record_padded(&mut self, value: Value, ty: Type) -> Span {
        self.record(&[value]).slice(0, ty.elements().1)
    }

    /// The CLIF values that hold the `parts` of a `ty`.
    pub fn pack_all(&mut self, parts: Span, ty: Type) -> Result<Values> {
        let mut skipped = 0;
        let pieces = self.context.layouts.pieces(ty)?;
        let pack = |piece: &Piece| {
            skipped += piece.count;
            self.pack(parts.slice(skipped - piece.count, piece.count), piece.clif())
        };
        Ok(pieces.iter().map(pack).collect())
    }

    /// One CLIF value of type `ty`, from a part for each lane.
    fn pack(&mut self, span: Span, ty: ir::Type) -> Value {
        let parts = &self.scratch.parts[span.range()];
        let mut defined = parts.iter().copied().filter(|&part| part != Part::Undef);
        let Some(first) = defined.next().filter(|_| ty.is_vector()) else {
            return self.materialize_anew(parts[0], ty);
        };
        let is_lane_of = |(index, &part): (usize, &Part)| match part {
            Part::Lane(vector, lane) if usize::from(lane) == index => Some(vector),
            _ => None,
        };
        let mut in_place = parts.iter().enumerate().filter_map(is_lane_of);
        let base = in_place.find(|&vector| self.builder.type_of(vector) == ty);
        let is_constant = |part: &Part| matches!(part, Part::Constant(_) | Part::Undef);
        let repeats = defined.clone().next().is_some() || matches!(first, Part::Constant(_));
        if repeats && defined.all(|part| part == first) {
            let scalar = self.materialize_anew(first, ty.lane_type());
            return self.builder.ins().splat(ty, scalar);
        }
        if parts.iter().all(is_constant) {
            return self.vector_constant(span, ty);
        }
        let mut vector = base.unwrap_or_else(|| self.materialize_anew(Part::Undef, ty));
        for (lane, index) in (0..=u8::MAX).zip(span.range()) {
            let part = self.scratch.parts[index];
            if part != Part::Undef && base.is_none_or(|base| part != Part::Lane(base, lane)) {
                let scalar = self.materialize_anew(part, ty.lane_type());
                vector = self.builder.ins().insertlane(vector, scalar, lane);
            }
        }
        vector
    }

    fn vector_constant(&mut self, span: Span, ty: ir::Type) -> Value {
        let bytes = self.scratch.parts[span.range()].iter().flat_map(|&part| {
            let bits = if let Part::Constant(bits) = part { u128::from(bits) } else { 0 };
            bits.to_le_bytes().into_iter().take(ty.lane_type().bytes() as usize)
        });
        let constant = self.builder.function.body.dfg.constants.insert(bytes.collect());
        self.builder.ins().vconst(ty, constant)
    }

    /// Applies `each` to the matching pieces or lanes of `operands`, which have the same shape.
    #[inline]
    pub fn map(
        &mut self,
        operands: &[Operand],
        grain: Grain,
        mut each: impl FnMut(&mut Self, &[Value]) -> Value,
    ) -> Result<Span> {
        if let Type::Scalar(_) = operands[0].ty {
            let mut args = Values::new();
            for &operand in operands {
                args.push(self.scalar(operand)?);
            }
            let result = each(self, &args);
            return Ok(self.record_parts([Part::Value(result)]));
        }
        let rows = self.rows(operands, grain)?;
        let results: Values = rows.chunks(operands.len()).map(|args| each(self, args)).collect();
        Ok(self.record(&results))
    }

    /// The first piece or lane of each operand, then the second of each, and so on.
    pub fn rows(&mut self, operands: &[Operand], grain: Grain) -> Result<SmallVec<[Value; 16]>> {
        let mut columns = SmallVec::<[Values; 3]>::new();
        for &operand in operands {
            columns.push(if grain == Grain::Pieces {
                self.pieces(operand)?
            } else {
                self.lanes(operand)?
            });
        }
        let columns = &columns;
        Ok((0..columns[0].len())
            .flat_map(|row| columns.iter().map(move |column| column[row]))
            .collect())
    }
}

/// An undefined scalar. A padded integer must have zeros above its bits, so it is given a value.
fn undef(scalar: Scalar) -> Part {
    if scalar.padding() == 0 { Part::Undef } else { Part::Constant(0) }
}
