//! Turns a parsed module into CLIF for GPUs, checking types as it goes.
//!
//! Only what an exported symbol can reach is lowered, so a library may carry functions that
//! halfwave cannot compile as long as nothing calls them.

mod alloca;
mod amdgcn;
mod body;
mod builtin;
mod bulk;
mod call;
mod cast;
mod control;
mod convention;
mod emit;
mod float;
mod freeze;
mod integer;
mod memory;
mod pointer;
mod value;
mod variable;
mod vector;

use crate::ast::{self, Datum, Definition, Operand, SymbolId};
use crate::layout::Layouts;
use crate::parse::unescape;
use crate::types::Type;
use builtin::Builtin;
use cranelift_codegen::entity::{PrimaryMap, SecondaryMap};
use halfwave_gpu_ir::{Error, Linkage, Module, Result, Symbol};

/// What all of a module's functions share.
struct Context<'m> {
    ast: &'m ast::Module<'m>,
    layouts: Layouts<'m>,
    meanings: SecondaryMap<SymbolId, Meaning>,
}

/// What a name that starts with `@` stands for.
#[derive(Clone, Copy, Default)]
enum Meaning {
    #[default]
    Unknown,
    Defined(Symbol),
    Builtin(Builtin),
}

/// Lowers a module.
pub fn lower(ast: &ast::Module) -> Result<Module> {
    let mut context =
        Context { ast, layouts: Layouts::new(&ast.aggregates), meanings: SecondaryMap::new() };
    let kept = context.resolve_symbols()?;
    let mut module = Module::new();
    let mut scratch = value::Scratch::default();
    let mut initial_values = variable::InitialValues::default();
    for id in kept {
        let symbol = &ast.symbols[id];
        let locate = |error| symbol.position.locate(ast.text, error);
        let name = name(symbol.spelling).map_err(locate)?;
        match symbol.definition {
            Definition::Function(index) => {
                let source = &ast.functions[index as usize];
                let function = body::lower(&context, &mut scratch, name, symbol, source);
                module.add_function(function.map_err(|e| locate(e).in_function(symbol.spelling))?);
            }
            Definition::Variable(variable) => {
                let global = variable::lower(&context, &mut initial_values, name, symbol, variable);
                module.add_global(global.map_err(locate)?);
            }
            _ => unreachable!("only functions and variables are kept"),
        }
    }
    module.targets = ast.processors.iter().map(|&processor| processor.to_owned()).collect();
    module.targets.sort();
    module.targets.dedup();
    Ok(module)
}

/// The symbol's name in the code object.
fn name(spelling: &str) -> Result<String> {
    let mut bytes = unescape(spelling);
    // A first byte of 1 only asks that the name not be mangled.
    if bytes.first() == Some(&1) {
        bytes.remove(0);
    }
    String::from_utf8(bytes).map_err(|_| Error::unsupported("a symbol's name must be UTF-8"))
}

impl Context<'_> {
    /// Gives each symbol its meaning, and lists those to lower in the order of the text.
    fn resolve_symbols(&mut self) -> Result<Vec<SymbolId>> {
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
            let is_root =
                symbol.linkage == Linkage::Export && !symbol.spelling.starts_with("llvm.");
            pending.extend(is_root.then_some(id));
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
    fn unaliased(&self, id: SymbolId) -> SymbolId {
        match self.ast.symbols[id].definition {
            Definition::Alias(Operand { datum: Datum::Symbol(aliasee), .. }) => aliasee,
            _ => id,
        }
    }

    /// The function or variable whose address is `operand`, which names `id`.
    fn address_of(&self, id: SymbolId, operand: Operand) -> Result<Symbol> {
        let id = self.unaliased(id);
        let Meaning::Defined(symbol) = self.meanings[id] else { return Err(self.undefined(id)) };
        let ty = Type::pointer(self.ast.symbols[id].space);
        require(operand.ty == ty, || {
            format!("@{} is {ty}, not {}", self.ast.symbols[id].spelling, operand.ty)
        })?;
        Ok(symbol)
    }

    #[cold]
    fn undefined(&self, id: SymbolId) -> Error {
        let ast::Symbol { spelling, definition, .. } = self.ast.symbols[id];
        match definition {
            _ if spelling.starts_with("llvm.") => {
                Error::unsupported(format!("the intrinsic @{spelling} is not supported here"))
            }
            Definition::Missing => Error::invalid(format!("@{spelling} is not defined")),
            Definition::Alias(_) => {
                Error::unsupported(format!("the alias @{spelling} must name a definition directly"))
            }
            _ => Error::unsupported(format!("@{spelling} is declared, but not defined"))
                .with_help("halfwave does not link: merge the modules first, as `llvm-link` does"),
        }
    }
}

#[inline]
fn require(holds: bool, message: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::invalid(message())) }
}
