//! Turns parsed modules into one of CLIF for GPUs, checking types as it goes.
//!
//! Only what the input exports, and what that can reach, is lowered. So a library may carry
//! functions that halfwave cannot compile, as long as nothing calls them.

mod alloca;
mod amdgcn;
mod body;
mod buffer_atomic;
mod buffer_intrinsics;
mod builtin;
mod bulk;
mod call;
mod cast;
mod clif_calls;
mod control;
mod convention;
mod convergence;
mod emit;
mod exports;
mod float;
mod fold;
mod freeze;
mod inline_asm;
mod integer;
mod joins;
mod linked;
mod memory;
mod narrow_floats;
mod pointer;
mod promote;
mod reach;
mod report;
mod requirements;
mod resolve;
mod symbols;
mod system;
mod value;
mod variable;
mod vector;
mod wide;

use crate::ast::{self, Definition, SymbolId};
use crate::layout::Layouts;
use builtin::Builtin;
pub use clif_calls::declarations;
use cranelift_codegen::entity::SecondaryMap;
use halfwave_gpu_ir::{Error, Function, Module, Result, Symbol};
use report::Report;
pub use resolve::{Definitions, Unit, link_name, unmangled};
use resolve::{INPUT, Name};
use rustc_hash::FxHashMap;

/// What all the functions of one unit share.
struct Context<'m> {
    unit: Unit<'m>,
    ast: &'m ast::Module<'m>,
    /// What is added to its lines, so that they follow those of the units before it.
    line_offset: u32,
    layouts: Layouts<'m>,
    meanings: SecondaryMap<SymbolId, Meaning>,
    /// Its definitions that are reached, in the order of the text.
    kept: Vec<SymbolId>,
    /// Its symbols that are reached, but that stand for another unit's.
    imports: Vec<SymbolId>,
    linked: FxHashMap<SymbolId, Result<linked::Linked>>,
    folded: FxHashMap<SymbolId, fold::Folded<'m>>,
    assembly: &'m inline_asm::Statements,
}

/// What a name that starts with `@` stands for.
#[derive(Clone, Copy, Default)]
enum Meaning {
    #[default]
    Unknown,
    Defined(Symbol),
    /// The definition of another unit.
    Linked(Name),
    Builtin(Builtin),
}

/// What is made so far, of all the units.
#[derive(Default)]
struct Output {
    module: Module,
    report: Report,
    scratch: value::Scratch,
    initial_values: variable::InitialValues,
}

/// Adds to `base` the first of `units`, with what that needs of the others.
pub fn lower(base: Module, units: &[Unit]) -> Result<Module> {
    resolve::check_duplicates(units)?;
    let assembly = inline_asm::Statements::after(&base.assembly);
    let mut contexts: Vec<Context> = Vec::with_capacity(units.len());
    let mut line_offset = last_line(&base);
    for &unit in units {
        contexts.push(Context::new(unit, line_offset, &assembly));
        line_offset = line_offset.saturating_add(unit.ast.lines);
    }
    reach::resolve_symbols(&base, units, &mut contexts);
    linked::connect(&mut contexts);
    contexts.retain(|context| context.unit.library.is_none() || context.is_used());

    let base_functions = base.functions.len();
    let mut output = Output { module: base, ..Output::default() };
    contexts.iter().for_each(|context| context.lower_definitions(&mut output));
    let Output { mut module, report, .. } = output;
    report.finish()?;
    module.assembly.extend(assembly.take());
    for context in &contexts {
        context.describe(&mut module).map_err(|error| context.unit.claim(error))?;
    }
    contexts[INPUT].export(&mut module).map_err(|error| units[INPUT].claim(error))?;
    contexts[INPUT].resolve_calls(module.functions.values_mut().take(base_functions));
    if contexts.len() > 1 {
        exports::separate_names(&mut module);
    }
    contexts.iter().for_each(|context| context.record_targets(&mut module));
    Ok(module)
}

fn last_line(module: &Module) -> u32 {
    let instructions = module.functions.values().flat_map(|function| function.lines.values());
    let symbols = module.symbols().map(|symbol| module.line(symbol));
    let aliases = module.aliases.iter().map(|alias| alias.line);
    let requirements = module.requirements.iter().map(|requirement| requirement.line);
    instructions.copied().chain(symbols).chain(aliases).chain(requirements).max().unwrap_or(0)
}

impl<'m> Context<'m> {
    fn new(unit: Unit<'m>, line_offset: u32, assembly: &'m inline_asm::Statements) -> Self {
        Self {
            unit,
            ast: unit.ast,
            line_offset,
            layouts: Layouts::new(unit.ast),
            meanings: SecondaryMap::new(),
            kept: Vec::new(),
            imports: Vec::new(),
            linked: FxHashMap::default(),
            folded: FxHashMap::default(),
            assembly,
        }
    }

    fn is_used(&self) -> bool {
        !self.kept.is_empty() || !self.imports.is_empty()
    }

    /// The line of the whole module that is `line` of this unit.
    fn line(&self, line: u32) -> u32 {
        line.saturating_add(self.line_offset)
    }

    fn lower_definitions(&self, output: &mut Output) {
        /// Each failure costs a search for its column.
        const MOST_FAILURES: usize = 256;
        if let Some(error) = self.constructors() {
            output.report.add(error, |error| self.unit.claim(error));
        }
        let failed = self.kept.iter().filter(|&&id| !self.lower_definition(id, output));
        failed.take(MOST_FAILURES).for_each(drop);
    }

    /// Adds `id` to the module, or its errors to the report, and says whether it did the first.
    fn lower_definition(&self, id: SymbolId, output: &mut Output) -> bool {
        let Output { module, report, scratch, initial_values } = output;
        let symbol = &self.ast.symbols[id];
        let lowered = unescaped_name(symbol.spelling).and_then(|name| match symbol.definition {
            Definition::Function(index) => {
                let source = &self.ast.functions[index as usize];
                let function = body::lower(self, scratch, report, name, id, source)?;
                Ok(function
                    .map(|function| module.add_function(self.renumbered(function)))
                    .is_some())
            }
            Definition::Variable(variable) => {
                module.add_global(variable::lower(self, initial_values, name, symbol, variable)?);
                Ok(true)
            }
            _ => Err(self.undefined(id)),
        });
        lowered.map_err(|error| report.add(error, |error| self.blame(id, error))) == Ok(true)
    }

    /// Places `error` in the definition of `id`.
    #[cold]
    fn blame(&self, id: SymbolId, error: Error) -> Error {
        let symbol = &self.ast.symbols[id];
        let error = self.unit.claim(symbol.position.locate(self.ast.text, error));
        match symbol.definition {
            Definition::Function(_) => error.in_function(symbol.spelling),
            _ => error,
        }
    }

    /// `function` with the lines of the whole module. An instruction of a library that has no
    /// place to show gets none, so that it takes the place of the call when it is inlined.
    fn renumbered(&self, mut function: Function) -> Function {
        if self.unit.library.is_some() {
            function.line = self.line(function.line);
            for line in function.lines.values_mut().filter(|line| **line != 0) {
                *line = self.ast.sources.place(*line).map_or(0, |_| self.line(*line));
            }
        }
        function
    }

    /// Gives `module` what the unit says besides its definitions.
    fn describe(&self, module: &mut Module) -> Result<()> {
        let ast = self.ast;
        module.sources.append(&ast.sources, self.line_offset);
        if let Some(name) = self.unit.library {
            module.sources.add_library(name, self.line_offset);
            self.hide_functions(module);
        }
        self.align_imports(module);
        for (format, position) in &ast.printf_formats {
            let not_text =
                |_| position.locate(ast.text, Error::unsupported("a format must be UTF-8"));
            module.printf_formats.push(String::from_utf8(format.clone()).map_err(not_text)?);
        }
        Ok(())
    }
}

/// The symbol's name in the code object.
fn unescaped_name(spelling: &str) -> Result<String> {
    String::from_utf8(resolve::link_name(spelling).into_owned())
        .map_err(|_| Error::unsupported("a symbol's name must be UTF-8"))
}

#[inline]
fn require(holds: bool, message: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::invalid(message())) }
}
