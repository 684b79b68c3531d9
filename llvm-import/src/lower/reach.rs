//! Which symbols the input's exports reach, in any of the linked modules.

use super::builtin::Builtin;
use super::fold::Folded;
use super::resolve::{INPUT, Name, Unit, resolve};
use super::symbols::is_retention_list;
use super::{Context, Meaning, variable};
use crate::ast::{self, Definition, Linkage, Operand, SymbolId};
use crate::controls;
use cranelift_codegen::entity::{PrimaryMap, SecondaryMap};
use halfwave_gpu_ir::{Module, Symbol};

/// Gives each symbol that is reached its meaning, and each context its list of what is kept.
/// Functions and variables are numbered after those of `base`.
pub fn resolve_symbols<'m>(base: &Module, units: &[Unit<'m>], contexts: &mut [Context<'m>]) {
    let reached = walk(units, contexts);
    let mut functions: PrimaryMap<_, _> = base.functions.keys().map(drop).collect();
    let mut globals: PrimaryMap<_, _> = base.globals.keys().map(drop).collect();
    for (context, reached) in contexts.iter_mut().zip(reached) {
        let ast = context.ast;
        for &id in ast.defined.iter().filter(|&&id| reached[id]) {
            let symbol = &ast.symbols[id];
            context.meanings[id] = match symbol.definition {
                _ if matches!(context.meanings[id], Meaning::Linked(_)) => continue,
                Definition::Function(_) => Meaning::Defined(Symbol::Function(functions.push(()))),
                Definition::Variable(variable) if variable::is_in_module(symbol, variable) => {
                    Meaning::Defined(Symbol::Global(globals.push(())))
                }
                Definition::Refused(_) => Meaning::Unknown,
                _ => continue,
            };
            context.kept.push(id);
        }
    }
}

/// The symbols that are kept although nothing may use them.
fn roots(ast: &ast::Module) -> Vec<SymbolId> {
    let mut roots = Vec::new();
    for &id in &ast.defined {
        let symbol = &ast.symbols[id];
        let is_wanted = match symbol.definition {
            Definition::Refused(_) => true,
            _ => !symbol.spelling.starts_with("llvm."),
        };
        if is_wanted && ast.outward_linkage(id) >= Linkage::Weak {
            roots.push(id);
        } else if is_retention_list(symbol) {
            roots.extend(&ast.references[symbol.references.range()]);
        }
    }
    roots
}

fn walk<'m>(units: &[Unit<'m>], contexts: &mut [Context<'m>]) -> Vec<SecondaryMap<SymbolId, bool>> {
    let mut reached = vec![SecondaryMap::new(); units.len()];
    let roots = roots(units[INPUT].ast).into_iter();
    let mut pending: Vec<_> = roots.map(|id| Name { unit: INPUT, id }).collect();
    while let Some(name @ Name { unit, id }) = pending.pop() {
        if std::mem::replace(&mut reached[unit][id], true) {
            continue;
        }
        let (context, definition) = (&mut contexts[unit], resolve(units, name));
        if definition != name {
            context.meanings[id] = Meaning::Linked(definition);
            context.imports.push(id);
            pending.push(definition);
            continue;
        }
        let (ast, in_unit) = (context.ast, |id| Name { unit, id });
        let symbol = &ast.symbols[id];
        let references = &ast.references[symbol.references.range()];
        let control = |id| control(units, in_unit(id));
        match symbol.definition {
            Definition::Missing | Definition::Declaration => {
                let builtin = Builtin::named(symbol.spelling);
                context.meanings[id] = builtin.map_or(Meaning::Unknown, Meaning::Builtin);
            }
            Definition::Function(index) if references.iter().any(|&id| control(id).is_some()) => {
                let folded = Folded::new(ast, &ast.functions[index as usize], &control);
                folded.for_each_reference(|id| pending.push(in_unit(id)));
                context.folded.insert(id, folded);
            }
            _ => pending.extend(references.iter().copied().map(in_unit)),
        }
    }
    reached
}

/// The value of `name`, if it is one of the constants that steer AMD's device libraries.
fn control(units: &[Unit], name: Name) -> Option<Operand> {
    if !units[name.unit].ast.symbols[name.id].spelling.starts_with(controls::PREFIX) {
        return None;
    }
    let Name { unit, id } = resolve(units, name);
    let ast = units[unit].ast;
    let Definition::Variable(variable) = ast.symbols[id].definition else { return None };
    let initial = variable.initial.filter(|_| variable.constant)?;
    let bits = ast.bits(initial)?.try_into().ok()?;
    Some(Operand { datum: ast::Datum::Bits(bits), ..initial })
}
