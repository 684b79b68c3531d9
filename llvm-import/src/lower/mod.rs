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
mod convergence;
mod emit;
mod exports;
mod float;
mod freeze;
mod inline_asm;
mod integer;
mod memory;
mod pointer;
mod requirements;
mod symbols;
mod value;
mod variable;
mod vector;

use crate::ast::{self, Definition, SymbolId};
use crate::layout::Layouts;
use crate::parse::unescape;
use builtin::Builtin;
use cranelift_codegen::entity::SecondaryMap;
use halfwave_gpu_ir::{Error, Module, Result, Symbol};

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
    let mut context = Context { ast, layouts: Layouts::new(ast), meanings: SecondaryMap::new() };
    let kept = context.resolve_symbols()?;
    let mut module = Module::new();
    let mut scratch = value::Scratch::default();
    let mut initial_values = variable::InitialValues::default();
    for id in kept {
        let symbol = &ast.symbols[id];
        let locate = |error| symbol.position.locate(ast.text, error);
        let name = unescaped_name(symbol.spelling).map_err(locate)?;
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
    module.sources = ast.sources.clone();
    context.export(&mut module)?;
    context.record_targets(&mut module);
    for (format, position) in &ast.printf_formats {
        let not_text = |_| position.locate(ast.text, Error::unsupported("a format must be UTF-8"));
        module.printf_formats.push(String::from_utf8(format.clone()).map_err(not_text)?);
    }
    Ok(module)
}

/// The symbol's name in the code object.
fn unescaped_name(spelling: &str) -> Result<String> {
    let mut bytes = unescape(spelling);
    // A first byte of 1 only asks that the name not be mangled.
    if bytes.first() == Some(&1) {
        bytes.remove(0);
    }
    String::from_utf8(bytes).map_err(|_| Error::unsupported("a symbol's name must be UTF-8"))
}

#[inline]
fn require(holds: bool, message: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::invalid(message())) }
}
