//! Variables, and the bytes and addresses of their initial values.

use super::{Context, pointer};
use crate::ast::{self, Cast, Datum, Op, Operand, Variable};
use crate::limits;
use crate::types::{Scalar, Type};
use halfwave_gpu_ir::{AddressSpace, Error, Global, Relocation, Result, Symbol};

/// Whether the module gives the variable its memory. LDS needs no definition.
pub fn is_in_module(symbol: &ast::Symbol, variable: Variable) -> bool {
    variable.initial.is_some() || symbol.space == AddressSpace::Lds as u8
}

/// How much the initial values so far hold.
#[derive(Default)]
pub struct InitialValues {
    bytes: u64,
    addresses: u64,
}

pub fn lower(
    context: &Context,
    totals: &mut InitialValues,
    name: String,
    symbol: &ast::Symbol,
    variable: Variable,
) -> Result<Global> {
    let space = match AddressSpace::from_code(symbol.space.into()) {
        Some(AddressSpace::Lds) => AddressSpace::Lds,
        Some(AddressSpace::Private) | None => {
            let message = format!("a variable cannot be in address space {}", symbol.space);
            return Err(Error::unsupported(message));
        }
        _ if variable.constant => AddressSpace::Constant,
        _ => AddressSpace::Global,
    };
    let size = context.layouts.object_size(variable.ty, 1)?;
    let natural = context.layouts.of(variable.ty)?.align.max(context.ast.data_layout.preferred);
    // More alignment than was asked for lets neighbouring elements be accessed together.
    let useful = size.next_power_of_two().min(16);
    let align = variable.align_log2.map_or(natural, |log2| 1 << log2).max(useful);
    let mut global = Global {
        line: context.line(symbol.position.line),
        ..Global::new(name, space, size, align)
    };
    match (space, variable.initial) {
        (_, None) | (AddressSpace::Lds, Some(Operand { datum: Datum::Undef, .. })) => {}
        (AddressSpace::Lds, _) => {
            return Err(Error::unsupported("a variable in LDS cannot have an initial value")
                .with_help("make it `poison`, and set it in the kernel"));
        }
        (_, Some(initial)) => Writer { context, totals, global: &mut global }.write(initial, 0)?,
    }
    totals.bytes += global.data.len() as u64;
    limits::INITIAL_BYTES.check(totals.bytes)?;
    Ok(global)
}

/// A scalar constant: a number, plus an address if it names one.
struct Constant {
    symbol: Option<Symbol>,
    bits: u128,
}

struct Writer<'a> {
    context: &'a Context<'a>,
    totals: &'a mut InitialValues,
    global: &'a mut Global,
}

fn not_constant() -> Error {
    Error::unsupported("an initial value can hold only numbers and 64-bit addresses plus offsets")
}

impl Writer<'_> {
    fn write(&mut self, operand: Operand, offset: u64) -> Result<()> {
        let Context { ast, layouts, .. } = self.context;
        match (operand.datum, operand.ty) {
            (Datum::Zero | Datum::Undef, _) => Ok(()),
            (_, Type::Scalar(scalar)) => self.write_scalar(operand, scalar, 8 * offset),
            (Datum::Members(_) | Datum::Splat(_), Type::Vector(scalar, count)) => {
                (0..u32::from(count)).try_for_each(|lane| {
                    let element = ast.element(operand.datum, lane);
                    self.write_scalar(element, scalar, 8 * offset + u64::from(lane * scalar.bits()))
                })
            }
            (Datum::Members(members), ty) => {
                (0..).zip(ast.operands(members)).try_for_each(|(index, &member)| {
                    self.write(member, offset + layouts.member(ty, index)?.offset)
                })
            }
            (Datum::String(index), _) => {
                self.global.data.resize(offset as usize, 0);
                self.global.data.extend(&ast.strings[index as usize]);
                Ok(())
            }
            _ => Err(not_constant()),
        }
    }

    /// Writes a scalar at any bit, since vectors of odd integers are packed.
    fn write_scalar(&mut self, operand: Operand, scalar: Scalar, first_bit: u64) -> Result<()> {
        let Constant { symbol, bits } = self.evaluate(operand)?;
        let (offset, shift) = ((first_bit / 8) as usize, (first_bit % 8) as u32);
        if let Some(symbol) = symbol {
            self.totals.addresses += 1;
            limits::INITIAL_ADDRESSES.check(self.totals.addresses)?;
            let relocation = Relocation { offset: offset as u32, symbol, addend: bits as i64 };
            self.global.relocations.push(relocation);
        } else if bits != 0 {
            let data = &mut self.global.data;
            data.resize(offset + (shift + scalar.bits()).div_ceil(8) as usize, 0);
            data[offset] |= (bits << shift) as u8;
            for (byte, position) in data[offset + 1..].iter_mut().zip((8 - shift..).step_by(8)) {
                *byte = (bits >> position) as u8;
            }
        }
        Ok(())
    }

    fn evaluate(&self, operand: Operand) -> Result<Constant> {
        let ast = self.context.ast;
        let Type::Scalar(scalar) = operand.ty else { return Err(not_constant()) };
        let constant = match operand.datum {
            Datum::Symbol(id) => {
                let address = self.context.address_of(id, operand)?;
                Constant { symbol: Some(address.symbol), bits: address.offset.into() }
            }
            Datum::Expression(index) => self.expression(&ast.expressions[index as usize])?,
            _ => Constant { symbol: None, bits: ast.bits(operand).ok_or_else(not_constant)? },
        };
        if constant.symbol.is_some() && scalar.bits() != 64 {
            return Err(not_constant());
        }
        Ok(Constant { bits: constant.bits & scalar.mask(), ..constant })
    }

    fn expression(&self, expression: &ast::Instruction) -> Result<Constant> {
        let operands = self.context.ast.operands(expression.operands);
        let mut constant = self.evaluate(operands[0])?;
        match expression.op {
            Op::Cast(Cast::Bits | Cast::Truncate | Cast::IntToPointer | Cast::PointerToInt) => {}
            Op::Cast(Cast::AddressSpace) => {
                match [operands[0].ty, expression.ty]
                    .map(|ty| ty.lanes().map(|(lane, _)| lane.bits()))
                {
                    [Some(64), Some(64)] => {}
                    [Some(64), _] if constant.symbol.is_none() && constant.bits == 0 => {
                        constant.bits = pointer::SEGMENT_NULL.into();
                    }
                    _ => return Err(not_constant()),
                }
            }
            Op::ElementPointer(source) => {
                let offset = self.context.offset(source, &operands[1..])?;
                if !offset.scaled.is_empty() {
                    return Err(not_constant());
                }
                constant.bits = constant.bits.wrapping_add(offset.constant.into());
            }
            _ => return Err(not_constant()),
        }
        Ok(constant)
    }
}
