//! The address that a name stands for, through any aliases.

use super::{Context, Meaning, require};
use crate::ast::{self, Cast, Datum, Definition, Op, Operand, SymbolId};
use crate::limits;
use crate::types::Type;
use halfwave_gpu_ir::{Error, Result, Symbol};

/// A place in a function or variable of the module.
pub struct Address {
    /// The name under which it is defined or linked.
    pub id: SymbolId,
    pub symbol: Symbol,
    pub offset: u64,
}

/// Whether `symbol` lists others that must be kept, although nothing may seem to use them.
pub fn is_retention_list(symbol: &ast::Symbol) -> bool {
    matches!(symbol.spelling, "llvm.used" | "llvm.compiler.used")
}

impl Context<'_> {
    /// The refusal of the unit's constructors or destructors, if it has any.
    pub fn constructors(&self) -> Option<Error> {
        let mut symbols = self.ast.defined.iter().map(|&id| &self.ast.symbols[id]);
        let list = symbols.find(|symbol| {
            matches!(symbol.spelling, "llvm.global_ctors" | "llvm.global_dtors")
                && (!symbol.references.range().is_empty()
                    || matches!(symbol.definition, Definition::Refused(_)))
        })?;
        let error = Error::unsupported("constructors of variables are not supported");
        Some(list.position.locate(self.ast.text, error))
    }

    /// The symbol that `id` is another name for, or itself.
    #[inline]
    pub fn unaliased(&self, id: SymbolId) -> SymbolId {
        match self.ast.symbols[id].definition {
            Definition::Alias(_) if let Ok((aliasee, 0)) = self.follow_aliases(id) => aliasee,
            _ => id,
        }
    }

    /// The symbol that `id` points into, which is no alias of this unit's, and how far into it.
    pub fn follow_aliases(&self, id: SymbolId) -> Result<(SymbolId, u64)> {
        let (mut datum, mut offset) = (Datum::Symbol(id), 0u64);
        for _ in 0..=limits::ALIAS_STEPS.most {
            datum = match datum {
                Datum::Symbol(next) => match self.ast.symbols[next].definition {
                    _ if matches!(self.meanings[next], Meaning::Linked(_)) => {
                        return Ok((next, offset));
                    }
                    Definition::Alias(alias) => alias.aliasee.datum,
                    _ => return Ok((next, offset)),
                },
                Datum::Expression(index) => {
                    let expression = &self.ast.expressions[index as usize];
                    let distance = self.distance(expression)?.ok_or_else(|| self.undefined(id))?;
                    offset = offset.wrapping_add(distance);
                    self.ast.operands(expression.operands)[0].datum
                }
                _ => return Err(self.undefined(id)),
            };
        }
        Err(limits::ALIAS_STEPS.exceeded())
    }

    /// The bytes that `expression` adds to its first operand, if that is all that it does.
    fn distance(&self, expression: &ast::Instruction) -> Result<Option<u64>> {
        let operands = self.ast.operands(expression.operands);
        let is_wide = |ty| matches!(ty, Type::Scalar(pointer) if pointer.bits() == 64);
        Ok(match expression.op {
            Op::Cast(Cast::Bits) => Some(0),
            Op::Cast(Cast::AddressSpace) if is_wide(operands[0].ty) && is_wide(expression.ty) => {
                Some(0)
            }
            Op::ElementPointer(source) => {
                let offset = self.offset(source, &operands[1..])?;
                offset.scaled.is_empty().then_some(offset.constant)
            }
            _ => None,
        })
    }

    pub fn address(&self, name: SymbolId) -> Result<Address> {
        let (id, offset) = self.follow_aliases(name)?;
        match self.meanings[id] {
            Meaning::Defined(symbol) => Ok(Address { id, symbol, offset }),
            Meaning::Linked(_) => {
                let (linked, own) = (self.linked(id)?, &self.ast.symbols[id]);
                let is_wide = |space| matches!(space, 0 | 1 | 4);
                require(
                    linked.space == own.space || is_wide(linked.space) && is_wide(own.space),
                    || {
                        format!(
                            "@{} is linked to a definition in another address space",
                            own.spelling
                        )
                    },
                )?;
                Ok(Address {
                    id,
                    symbol: linked.symbol,
                    offset: offset.wrapping_add(linked.offset),
                })
            }
            _ => Err(self.undefined(id)),
        }
    }

    /// The address that is `operand`, which names `id`.
    pub fn address_of(&self, id: SymbolId, operand: Operand) -> Result<Address> {
        let address = self.address(id)?;
        let ast::Symbol { spelling, space, .. } = self.ast.symbols[id];
        let ty = Type::pointer(space);
        require(operand.ty == ty, || format!("@{spelling} is {ty}, not {}", operand.ty))?;
        let bits = |id| Type::pointer(self.ast.symbols[id].space).lanes().map(|(p, _)| p.bits());
        require(bits(id) == bits(address.id), || {
            format!("@{spelling} is in another address space than what it is an alias of")
        })?;
        Ok(address)
    }

    #[cold]
    pub fn undefined(&self, id: SymbolId) -> Error {
        let ast::Symbol { spelling, definition, .. } = self.ast.symbols[id];
        match definition {
            Definition::Refused(reason) => self.ast.refusals[reason as usize].clone(),
            _ if spelling.starts_with("llvm.") => {
                Error::unsupported(format!("the intrinsic @{spelling} is not supported here"))
            }
            Definition::Missing => Error::invalid(format!("@{spelling} is not defined")),
            Definition::Alias(_) => Error::unsupported(format!(
                "the alias @{spelling} must stand for a function, or a place in a variable"
            )),
            _ => Error::unsupported(format!("@{spelling} is declared, but not defined"))
                .with_help(format!("link {}, as with --link", provider(spelling))),
        }
    }
}

/// What defines a symbol of this name.
fn provider(spelling: &str) -> &'static str {
    match spelling.get(..7) {
        Some("__ocml_") => "AMD's ocml.bc",
        Some("__ockl_") => "AMD's ockl.bc",
        _ => "the module that defines it",
    }
}
