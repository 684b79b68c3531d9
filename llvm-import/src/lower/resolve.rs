//! Which definition a name stands for, among all the modules that are linked.

use crate::ast::{self, Definition, Linkage, SymbolId, Variable};
use crate::parse::unescape;
use halfwave_gpu_ir::{AddressSpace, Error, Errors, Result};
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::cmp::Reverse;

/// The index of the input among the units. The libraries follow it.
pub const INPUT: usize = 0;

/// One of the modules that are linked.
#[derive(Clone, Copy)]
pub struct Unit<'m> {
    pub ast: &'m ast::Module<'m>,
    pub definitions: &'m Definitions<'m>,
    /// Its name, unless it is the input.
    pub library: Option<&'m str>,
}

/// A symbol of one of the units.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Name {
    pub unit: usize,
    pub id: SymbolId,
}

/// What a module offers to the others, by name.
#[derive(Default)]
pub struct Definitions<'t>(FxHashMap<Cow<'t, [u8]>, SymbolId>);

impl<'t> Definitions<'t> {
    pub fn of(ast: &ast::Module<'t>) -> Self {
        let offered = ast.defined.iter().filter(|&&id| strength(&ast.symbols[id]).is_some());
        Self(offered.map(|&id| (link_name(ast.symbols[id].spelling), id)).collect())
    }
}

impl Unit<'_> {
    /// Says that the places of `error` are in this unit.
    #[cold]
    pub fn claim(&self, error: Error) -> Error {
        let error = self.ast.sources.explain(error);
        match self.library {
            Some(name) => error.in_library(name),
            None => error,
        }
    }
}

/// The bytes of the symbol's name in the code object.
pub fn link_name(spelling: &str) -> Cow<'_, [u8]> {
    if !spelling.contains(['\\', '\u{1}']) {
        return spelling.as_bytes().into();
    }
    unmangled(&unescape(spelling)).to_vec().into()
}

/// `name` without a first byte of 1, which only asks that it not be mangled.
pub fn unmangled(name: &[u8]) -> &[u8] {
    name.strip_prefix(&[1]).unwrap_or(name)
}

/// How a symbol ranks among the definitions of its name, if other modules can use it.
fn strength(symbol: &ast::Symbol) -> Option<Linkage> {
    match symbol.definition {
        _ if symbol.linkage == Linkage::Internal || symbol.spelling.starts_with("llvm.") => None,
        Definition::Missing | Definition::Declaration => None,
        // LDS needs no definition, so there the first declaration serves every module.
        Definition::Variable(Variable { initial: None, .. }) => {
            (symbol.space == AddressSpace::Lds as u8).then_some(Linkage::Internal)
        }
        _ => Some(symbol.linkage),
    }
}

/// The strongest definition of `name`, the first of equals, or `name` itself if there is none.
pub fn resolve(units: &[Unit], name: Name) -> Name {
    let symbol = |Name { unit, id }: Name| &units[unit].ast.symbols[id];
    if units.len() == 1 || symbol(name).linkage == Linkage::Internal {
        return name;
    }
    let candidates = definitions(units, link_name(symbol(name).spelling));
    candidates.min_by_key(|&other| Reverse(strength(symbol(other)))).unwrap_or(name)
}

fn definitions(units: &[Unit], name: Cow<[u8]>) -> impl Iterator<Item = Name> {
    let found = move |(unit, Unit { definitions, .. }): (usize, &Unit)| {
        Some(Name { unit, id: *definitions.0.get(&*name)? })
    };
    units.iter().enumerate().filter_map(found)
}

/// Refuses names that have two definitions, of which neither gives way.
pub fn check_duplicates(units: &[Unit]) -> Result<()> {
    let is_strong = |symbol: &ast::Symbol| strength(symbol) == Some(Linkage::External);
    let mut errors = Errors::default();
    for (index, library) in units.iter().enumerate().skip(1) {
        let symbols = library.ast.defined.iter().map(|&id| &library.ast.symbols[id]);
        for symbol in symbols.filter(|symbol| is_strong(symbol)) {
            let first = definitions(&units[..index], link_name(symbol.spelling))
                .find(|name| is_strong(&units[name.unit].ast.symbols[name.id]));
            let Some(first) = first.filter(|_| !errors.is_full()) else { continue };
            let other = units[first.unit].library.unwrap_or("the input");
            let error = Error::invalid(format!("@{} is defined in {other} too", symbol.spelling))
                .with_help("remove one definition, or make it `weak` or `internal`");
            errors.push(library.claim(symbol.position.locate(library.ast.text, error)));
        }
    }
    errors.finish()
}
