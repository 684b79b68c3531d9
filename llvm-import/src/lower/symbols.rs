//! Which symbols are kept, and what each name stands for.

use super::builtin::Builtin;
use super::{Context, Meaning, require, variable};
use crate::ast::{self, Cast, Datum, Definition, Linkage, Op, Operand, SymbolId};
use crate::limits;
use crate::types::Type;
use cranelift_codegen::entity::{PrimaryMap, SecondaryMap};
use halfwave_gpu_ir::{Error, Result, Symbol};

/// A place in a function or variable of the module.
pub struct Address {
    /// The name under which it is defined.
    pub id: SymbolId,
    pub symbol: Symbol,
    pub offset: u64,
}

/// Whether `symbol` lists others that must be kept, although nothing may seem to use them.
pub fn is_retention_list(symbol: &ast::Symbol) -> bool {
    matches!(symbol.spelling, "llvm.used" | "llvm.compiler.used")
}

impl Context<'_> {
    /// Gives each symbol its meaning, and lists those to lower in the order of the text.
    pub fn resolve_symbols(&mut self) -> Result<Vec<SymbolId>> {
        let ast = self.ast;
        let reached = self.reached()?;
        let (mut functions, mut globals) = (PrimaryMap::new(), PrimaryMap::new());
        let mut kept = Vec::new();
        for &id in ast.defined.iter().filter(|&&id| reached[id]) {
            let symbol = &ast.symbols[id];
            self.meanings[id] = Meaning::Defined(match symbol.definition {
                Definition::Function(_) => Symbol::Function(functions.push(())),
                Definition::Variable(variable) if variable::is_in_module(symbol, variable) => {
                    Symbol::Global(globals.push(()))
                }
                Definition::Refused(reason) => return Err(ast.refusals[reason as usize].clone()),
                _ => continue,
            });
            kept.push(id);
        }
        for (id, symbol) in ast.symbols.iter().filter(|&(id, _)| reached[id]) {
            if let Definition::Missing | Definition::Declaration = symbol.definition
                && let Some(builtin) = Builtin::named(symbol.spelling)
            {
                self.meanings[id] = Meaning::Builtin(builtin);
            }
        }
        Ok(kept)
    }

    fn reached(&self) -> Result<SecondaryMap<SymbolId, bool>> {
        let ast = self.ast;
        let mut pending = Vec::new();
        for &id in &ast.defined {
            let symbol = &ast.symbols[id];
            if matches!(symbol.spelling, "llvm.global_ctors" | "llvm.global_dtors")
                && !symbol.references.range().is_empty()
            {
                let error = Error::unsupported("constructors of variables are not supported");
                return Err(symbol.position.locate(ast.text, error));
            }
            if is_retention_list(symbol) {
                pending.extend(&ast.references[symbol.references.range()]);
            } else if symbol.linkage == Linkage::External && !symbol.spelling.starts_with("llvm.") {
                pending.push(id);
            }
        }
        let mut reached = SecondaryMap::with_capacity(ast.symbols.len());
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut reached[id], true) {
                pending.extend(&ast.references[ast.symbols[id].references.range()]);
            }
        }
        Ok(reached)
    }

    /// The symbol that `id` is another name for, or itself.
    #[inline]
    pub fn unaliased(&self, id: SymbolId) -> SymbolId {
        match self.ast.symbols[id].definition {
            Definition::Alias(_) if let Ok((aliasee, 0)) = self.follow_aliases(id) => aliasee,
            _ => id,
        }
    }

    /// The symbol that `id` points into, which is no alias, and how far into it.
    fn follow_aliases(&self, id: SymbolId) -> Result<(SymbolId, u64)> {
        let (mut datum, mut offset) = (Datum::Symbol(id), 0u64);
        for _ in 0..=limits::ALIAS_STEPS.most {
            datum = match datum {
                Datum::Symbol(next) => match self.ast.symbols[next].definition {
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
        let Meaning::Defined(symbol) = self.meanings[id] else { return Err(self.undefined(id)) };
        Ok(Address { id, symbol, offset })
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
            _ if spelling.starts_with("llvm.") => {
                Error::unsupported(format!("the intrinsic @{spelling} is not supported here"))
            }
            Definition::Missing => Error::invalid(format!("@{spelling} is not defined")),
            Definition::Alias(_) => Error::unsupported(format!(
                "the alias @{spelling} must stand for a function, or a place in a variable"
            )),
            _ => Error::unsupported(format!("@{spelling} is declared, but not defined"))
                .with_help("halfwave does not link: merge the modules first, as `llvm-link` does"),
        }
    }
}
