//! What the code object keeps and exports, by linkage, `llvm.used` and aliases.

use super::symbols::{Address, is_retention_list};
use super::{Context, Meaning, unescaped_name};
use crate::ast::{self, Definition, SymbolId};
use halfwave_gpu_ir::{AddressSpace, Alias, Error, FunctionKind, Linkage, Module, Result, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

impl Context<'_> {
    /// Gives the input's symbols their linkage in `module`, and adds its aliases.
    pub fn export(&self, module: &mut Module) -> Result<()> {
        let ast = self.ast;
        let mut linkages: Vec<_> = ast.symbols.keys().map(|id| linkage(ast, id, false)).collect();
        let lists = ast.symbols.values().filter(|symbol| is_retention_list(symbol));
        for &id in lists.flat_map(|list| &ast.references[list.references.range()]) {
            linkages[id.as_u32() as usize] = linkage(ast, id, true);
        }
        let linkage_of = |id: SymbolId| linkages[id.as_u32() as usize];
        for &id in &ast.defined {
            if let Meaning::Defined(symbol) = self.meanings[id] {
                set_linkage(module, symbol, linkage_of(id));
            }
        }
        for &id in ast.defined.iter().filter(|&&id| linkage_of(id) != Linkage::Internal) {
            let symbol = &ast.symbols[id];
            let kept = match (self.meanings[id], symbol.definition) {
                (Meaning::Linked(_), _) => self.keep_replacement(module, id, linkage_of(id)),
                (_, Definition::Alias(alias)) => self.keep_alias(module, id, alias, linkage_of(id)),
                _ => Ok(()),
            };
            kept.map_err(|error| symbol.position.locate(ast.text, error))?;
        }
        Ok(())
    }

    /// A library's functions serve only the input. The host may have to set its variables.
    pub fn hide_functions(&self, module: &mut Module) {
        for &id in &self.kept {
            let Meaning::Defined(symbol) = self.meanings[id] else { continue };
            let linkage = match symbol {
                Symbol::Global(_) => linkage(self.ast, id, false),
                Symbol::Function(id) if module.functions[id].kind == FunctionKind::Callable => {
                    Linkage::Internal
                }
                Symbol::Function(_) => Linkage::Export,
            };
            set_linkage(module, symbol, linkage);
        }
    }

    /// Keeps the library's definition that has taken the place of the input's.
    fn keep_replacement(&self, module: &mut Module, id: SymbolId, linkage: Linkage) -> Result<()> {
        let own = &self.ast.symbols[id];
        if matches!(own.definition, Definition::Variable(ast::Variable { initial: None, .. })) {
            return Ok(());
        }
        let symbol = self.address(id)?.symbol;
        if module.name(symbol) != unescaped_name(own.spelling)? {
            let message = format!("@{} is exported, so an alias cannot replace it", own.spelling);
            return Err(Error::unsupported(message));
        }
        if module.linkage(symbol) != Linkage::Export {
            set_linkage(module, symbol, linkage);
        }
        Ok(())
    }

    fn keep_alias(
        &self,
        module: &mut Module,
        id: SymbolId,
        alias: ast::Alias,
        linkage: Linkage,
    ) -> Result<()> {
        let Address { symbol, offset, .. } = self.address(id)?;
        if module.linkage(symbol) == Linkage::Internal {
            set_linkage(module, symbol, Linkage::Retained);
        }
        if linkage != Linkage::Export || is_in_lds(module, symbol) {
            return Ok(());
        }
        let ast::Symbol { spelling, position, .. } = self.ast.symbols[id];
        let part = match symbol {
            Symbol::Function(_) if offset == 0 => None,
            Symbol::Global(global) if offset <= module.globals[global].size.into() => {
                // An alias's type may be opaque, or larger than what is left of the variable.
                let size = self.layouts.of(alias.ty).map_or(u64::MAX, |layout| layout.size);
                let end = offset.saturating_add(size).min(module.globals[global].size.into());
                Some(offset as u32..end as u32)
            }
            _ => {
                return Err(Error::unsupported(format!(
                    "the alias @{spelling} must stand for a function, or a place in a variable"
                )));
            }
        };
        module.aliases.push(Alias {
            name: unescaped_name(spelling)?,
            symbol,
            part,
            line: position.line,
        });
        Ok(())
    }
}

/// Renames the local symbols whose name another module has used, as `name.1`.
pub fn separate_names(module: &mut Module) {
    let (exported, local): (Vec<_>, Vec<_>) =
        module.symbols().partition(|&symbol| module.linkage(symbol) == Linkage::Export);
    let aliases = module.aliases.iter().map(|alias| alias.name.as_str());
    let names = exported.into_iter().map(|symbol| module.name(symbol)).chain(aliases);
    let mut taken: FxHashSet<_> = names.map(str::to_owned).collect();
    let mut suffixes = FxHashMap::<String, u32>::default();
    for symbol in local {
        let name = match symbol {
            Symbol::Function(id) => &mut module.functions[id].name,
            Symbol::Global(id) => &mut module.globals[id].name,
        };
        let stem = name.clone();
        while !taken.insert(name.clone()) {
            let suffix = suffixes.entry(stem.clone()).or_default();
            *suffix += 1;
            *name = format!("{stem}.{suffix}");
        }
    }
}

/// `is_listed` says whether `llvm.used` or `llvm.compiler.used` names the symbol.
fn linkage(ast: &ast::Module, id: SymbolId, is_listed: bool) -> Linkage {
    match (ast.outward_linkage(id), is_listed) {
        (ast::Linkage::External | ast::Linkage::Weak, _) => Linkage::Export,
        (ast::Linkage::LinkOnce, true) => Linkage::Export,
        (ast::Linkage::Internal | ast::Linkage::AvailableExternally, true) => Linkage::Retained,
        (_, false) => Linkage::Internal,
    }
}

/// LDS has no symbols, and is allocated only for the kernels that use it.
fn is_in_lds(module: &Module, symbol: Symbol) -> bool {
    matches!(symbol, Symbol::Global(id) if module.globals[id].space == AddressSpace::Lds)
}

fn set_linkage(module: &mut Module, symbol: Symbol, linkage: Linkage) {
    match symbol {
        _ if is_in_lds(module, symbol) => {}
        Symbol::Function(id) => module.functions[id].linkage = linkage,
        Symbol::Global(id) => module.globals[id].linkage = linkage,
    }
}
