//! A module: the functions and variables that become one code object.

use crate::{AddressSpace, Assembly, Callee, Error, Function, Intrinsic, Result, SourceMap};
use cranelift_codegen::entity::{PrimaryMap, entity_impl};
use cranelift_codegen::ir::{ExternalName, GlobalValueData};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::ops::Range;

/// A function of a [`Module`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId(u32);
entity_impl!(FunctionId, "function");

/// A variable of a [`Module`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GlobalId(u32);
entity_impl!(GlobalId, "global");

/// Anything in a module that has an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    /// A function.
    Function(FunctionId),
    /// A variable.
    Global(GlobalId),
}

/// Who can name a function or a variable.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Linkage {
    /// Users of the code object can, so it is always kept.
    #[default]
    Export,
    /// Only the module can; it is dropped if nothing uses it.
    Internal,
    /// Only the module can, but it is always kept, and may be reached from outside.
    Retained,
}

/// The functions and variables that become one code object.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// The functions, all defined: there is no linker to supply any.
    pub functions: PrimaryMap<FunctionId, Function>,
    /// The variables.
    pub globals: PrimaryMap<GlobalId, Global>,
    /// Further names that the code object exports.
    pub aliases: Vec<Alias>,
    /// The formats with which the runtime decodes the `printf` buffer, as `amdhsa.printf` has them.
    pub printf_formats: Vec<String>,
    /// The statements of inline assembly, which calls name by their positions.
    pub assembly: Vec<Assembly>,
    /// What the code is written for. It is refused for any other target.
    pub requirements: Vec<Requirement>,
    /// The processors that the text names, with their features. They do not bind the compiler.
    pub targets: Vec<String>,
    /// The source code and the libraries that its lines stand for.
    pub sources: SourceMap,
}

/// An exported name for a function, or for part of a variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alias {
    /// The symbol's name, which may be any text.
    pub name: String,
    /// What it names, which is neither [`Linkage::Internal`] nor in LDS.
    pub symbol: Symbol,
    /// The bytes that it names of a variable, if not all of them.
    pub part: Option<Range<u32>>,
    /// The line that defines it, or 0.
    pub line: u32,
}

/// Something that a module relies on of its target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Requirement {
    /// What the target must have.
    pub property: TargetProperty,
    /// The line that asks for it, or 0.
    pub line: u32,
}

/// Something in which targets differ, and that code can tell.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TargetProperty {
    /// So many lanes in a wave.
    WaveSize(u32),
    /// The instruction set of the processor that LLVM knows by this name.
    InstructionSet(String),
}

/// A variable in global or constant memory, or in LDS.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Global {
    /// The symbol's name, which may be any text.
    pub name: String,
    /// Where it lives. Its address is an `i32` in LDS and an `i64` elsewhere.
    pub space: AddressSpace,
    /// Who can name it.
    pub linkage: Linkage,
    /// Its size in bytes. In LDS, 0 names the dynamic part, whose size the launch gives.
    pub size: u32,
    /// Its alignment in bytes, a power of two.
    pub align: u32,
    /// Its first bytes; the rest are zero. LDS has no initial value.
    pub data: Vec<u8>,
    /// The addresses stored in it.
    pub relocations: Vec<Relocation>,
    /// The line that defines it, or 0.
    pub line: u32,
}

/// A 64-bit address within a variable's initial value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// Where in the variable the address is stored.
    pub offset: u32,
    /// Whose address it is.
    pub symbol: Symbol,
    /// Bytes added to the address.
    pub addend: i64,
}

impl Global {
    /// An internal variable with no initial bytes.
    pub fn new(name: impl Into<String>, space: AddressSpace, size: u32, align: u32) -> Self {
        Self {
            name: name.into(),
            space,
            linkage: Linkage::Internal,
            size,
            align,
            data: Vec::new(),
            relocations: Vec::new(),
            line: 0,
        }
    }
}

impl From<Function> for Module {
    fn from(function: Function) -> Self {
        Self::from_iter([function])
    }
}

impl FromIterator<Function> for Module {
    fn from_iter<I: IntoIterator<Item = Function>>(functions: I) -> Self {
        Self { functions: functions.into_iter().collect(), ..Self::default() }
    }
}

impl Module {
    /// An empty module.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a function. Others call it by its name, as `ExternalName::testcase(name)`.
    pub fn add_function(&mut self, function: Function) -> FunctionId {
        self.functions.push(function)
    }

    /// Adds a variable. Functions name it as `ExternalName::testcase(name)`.
    pub fn add_global(&mut self, global: Global) -> GlobalId {
        self.globals.push(global)
    }

    /// The name of a function or variable.
    pub fn name(&self, symbol: Symbol) -> &str {
        match symbol {
            Symbol::Function(id) => &self.functions[id].name,
            Symbol::Global(id) => &self.globals[id].name,
        }
    }

    /// Who can name a function or variable.
    pub fn linkage(&self, symbol: Symbol) -> Linkage {
        match symbol {
            Symbol::Function(id) => self.functions[id].linkage,
            Symbol::Global(id) => self.globals[id].linkage,
        }
    }

    /// The input line that defines a function or variable, or 0.
    pub fn line(&self, symbol: Symbol) -> u32 {
        match symbol {
            Symbol::Function(id) => self.functions[id].line,
            Symbol::Global(id) => self.globals[id].line,
        }
    }

    /// Whether `symbol` is of this module.
    pub fn contains(&self, symbol: Symbol) -> bool {
        match symbol {
            Symbol::Function(id) => self.functions.is_valid(id),
            Symbol::Global(id) => self.globals.is_valid(id),
        }
    }

    /// Every function and variable.
    pub fn symbols(&self) -> impl Iterator<Item = Symbol> + use<> {
        let functions = self.functions.keys().map(Symbol::Function);
        functions.chain(self.globals.keys().map(Symbol::Global))
    }

    /// The name and line of every function, variable and alias.
    pub(crate) fn names(&self) -> impl Iterator<Item = (&str, u32)> {
        let aliases = self.aliases.iter().map(|alias| (alias.name.as_str(), alias.line));
        self.symbols().map(|symbol| (self.name(symbol), self.line(symbol))).chain(aliases)
    }

    /// Resolves each reference that is still only a name, and gathers the functions' formats.
    pub fn link(&mut self) -> Result<()> {
        let formats = self.functions.values_mut().flat_map(|it| it.printf_formats.drain(..));
        self.printf_formats.extend(BTreeSet::from_iter(formats));
        if self.functions.values().all(Function::is_linked) {
            return Ok(());
        }
        let by_name = self.symbols().map(|symbol| (self.name(symbol).to_owned(), symbol)).collect();
        self.link_by(&by_name)
    }

    /// Resolves references by the identifiers that CLIF text uses, without their `%`.
    pub(crate) fn link_by(&mut self, symbols: &FxHashMap<String, Symbol>) -> Result<()> {
        self.functions.values_mut().try_for_each(|function| {
            link_function(function, symbols).map_err(|error| function.locate(error))
        })
    }
}

fn link_function(function: &mut Function, symbols: &FxHashMap<String, Symbol>) -> Result<()> {
    let body = &function.body;
    let lookup = |name: &ExternalName| {
        let name = name.display(Some(&body.params)).to_string();
        let symbol = symbols.get(name.strip_prefix('%').unwrap_or(&name)).copied();
        (symbol, name)
    };
    for (reference, data) in body.dfg.ext_funcs.iter() {
        if function.callees[reference] == Callee::Unresolved {
            // Calls of what stays unresolved are refused by the verifier, which knows their line.
            if let Some(intrinsic) = Intrinsic::of(&data.name) {
                function.callees[reference] = Callee::Intrinsic(intrinsic);
            } else if let (Some(Symbol::Function(id)), _) = lookup(&data.name) {
                function.callees[reference] = Callee::Function(id);
            }
        }
    }
    for (reference, data) in body.global_values.iter() {
        if let (None, GlobalValueData::Symbol { name, .. }) = (function.globals[reference], data) {
            match lookup(name) {
                (Some(Symbol::Global(id)), _) => function.globals[reference] = Some(id),
                // Cranelift's reader fills gaps in the numbering with nameless symbols.
                (_, name) if name == "%" => {}
                (_, name) => {
                    let help =
                        "define it with `;! lds`, `;! constant`, `;! global` or `add_global`";
                    let message = format!("{name} is not a variable of the module");
                    return Err(Error::invalid(message).with_help(help));
                }
            }
        }
    }
    Ok(())
}
