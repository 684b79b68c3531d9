//! Libraries of bitcode. Each link reads only the definitions that its modules name.

use super::file::File;
use super::reader::Reader;
use super::symbols::Symbol;
use crate::ast::{Linkage, Module};
use crate::lower::{link_name, unmangled};
use halfwave_gpu_ir::Result;

/// A file, and the symbols that other modules can name.
pub struct Library {
    file: File<'static>,
    /// Indices of symbols, sorted by name.
    offered: Vec<u32>,
    /// Those of them whose definition gives way to no other.
    strong: Vec<u32>,
}

impl Library {
    pub fn new(bytes: &[u8]) -> Result<Self> {
        let file = File::open(bytes)?.into_owned();
        let indices = |accepts: fn(&Symbol) -> bool| -> Vec<_> {
            file.symbols
                .iter()
                .filter(|(_, symbol)| accepts(symbol))
                .map(|(index, _)| index)
                .collect()
        };
        let mut offered = indices(Symbol::is_offered);
        let strong = indices(|symbol| {
            symbol.effective_linkage() == Linkage::External && !symbol.is_declaration()
        });
        offered.sort_unstable_by_key(|&index| name(&file, index));
        Ok(Self { file, offered, strong })
    }

    pub fn bytes(&self) -> &[u8] {
        self.file.stream().bytes
    }

    fn find(&self, wanted: &[u8]) -> Option<u32> {
        let found = self.offered.binary_search_by_key(&wanted, |&index| name(&self.file, index));
        Some(self.offered[found.ok()?])
    }
}

fn name<'f>(file: &'f File, index: u32) -> &'f [u8] {
    unmangled(&file.stream().bytes[file.symbols.get(index).name.range()])
}

/// A module for each of `libraries`, with every definition of a name that `others` or any of these
/// modules has. Which of them is linked is decided later. An error comes with its library's name.
pub fn read_needed<'t>(
    libraries: &[(&str, &'t Library)],
    others: &[&Module<'t>],
) -> Result<Vec<Module<'t>>> {
    if libraries.is_empty() {
        return Ok(Vec::new());
    }
    let mut readers = Vec::with_capacity(libraries.len());
    let mut wanted: Vec<&str> = others.iter().flat_map(|module| shared_names(module, 0)).collect();
    for (place, &(title, library)) in libraries.iter().enumerate() {
        readers.push(Reader::new(&library.file).map_err(|error| error.in_library(title))?);
        // A name with two strong definitions is an error even if nothing uses it.
        let is_contested = |&index: &u32| {
            let name = name(&library.file, index);
            libraries[..place].iter().any(|(_, earlier)| earlier.find(name).is_some())
        };
        let contested = library.strong.iter().copied().filter(is_contested);
        wanted.extend(contested.map(|index| library.file.symbols.spelling(index)));
    }
    while let Some(spelling) = wanted.pop() {
        let name = link_name(spelling);
        for (reader, &(title, library)) in readers.iter_mut().zip(libraries) {
            let Some(index) = library.find(&name) else { continue };
            let known = reader.module.symbols.len();
            reader.name(index);
            reader.define_named().map_err(|error| error.in_library(title))?;
            wanted.extend(shared_names(&reader.module, known));
        }
    }
    Ok(readers.into_iter().map(Reader::finish).collect())
}

/// The names that `module` has in common with others, among its symbols from `first` on.
fn shared_names<'t>(module: &Module<'t>, first: usize) -> impl Iterator<Item = &'t str> {
    let symbols = &module.symbols.as_values_slice()[first..];
    symbols
        .iter()
        .filter(|symbol| symbol.linkage != Linkage::Internal)
        .map(|symbol| symbol.spelling)
}
