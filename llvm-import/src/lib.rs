//! Imports LLVM IR into halfwave's Cranelift IR.
//!
//! It reads the text and bitcode of LLVM 15 and later, optimised or not, and needs no LLVM. The
//! result of [`import`] does not depend on the target. [`link`] adds what the module needs of
//! libraries.
//!
//! ```
//! let module = halfwave_llvm_import::import(
//!     "define bfloat @twice(bfloat %x) {
//!        %sum = fadd bfloat %x, %x
//!        ret bfloat %sum
//!      }",
//! )?;
//! assert!(halfwave_gpu_ir::print(&module).contains("%bf16_add"));
//! # Ok::<(), halfwave_gpu_ir::Error>(())
//! ```

mod ast;
mod bitcode;
mod controls;
mod data_layout;
mod layout;
mod library;
mod limits;
mod lower;
mod metadata;
mod parse;
mod types;

pub use bitcode::is_bitcode;
pub use controls::Controls;
use halfwave_gpu_ir::{Error, ErrorKind, Module, Result};
pub use library::{Library, text_of};
use lower::{Definitions, Unit};

/// Reads a module of LLVM IR text. The result is linked, and ready for
/// [`verify`](halfwave_gpu_ir::verify), which checks what is left: that each definition dominates
/// its uses, and the rules of kernels and memory.
///
/// # Errors
///
/// Gives the line and column of the first thing that is malformed, or of [all](Error::all) that
/// are unsupported or past a limit.
pub fn import(text: &str) -> Result<Module> {
    parse::parse(text).and_then(|ast| lower_alone(Module::new(), &ast)).map_err(with_default_help)
}

/// Reads a module of LLVM bitcode, which gives what [`import`] does of its text.
///
/// # Errors
///
/// Those of [`import`]. In place of a line they have the [function](Error::function), and the
/// [source location](Error::source_location) if the module has debug information.
pub fn import_bitcode(bytes: &[u8]) -> Result<Module> {
    let imported =
        bitcode::File::open(bytes).and_then(|file| lower_alone(Module::new(), &file.read(false)?));
    imported.map_err(with_default_help)
}

/// Reads a module of text or bitcode, and adds the functions and variables that it reaches in
/// `libraries`. `controls` supplies the `__oclc_*` constants that none of them defines.
///
/// ```
/// use halfwave_llvm_import::{Controls, Library, link};
///
/// let library = Library::new("one.ll", "define i32 @one() { ret i32 1 }")?;
/// let input = "declare i32 @one()
///              define i32 @f() {
///                %x = call i32 @one()
///                ret i32 %x
///              }";
/// let module = link(input, [&library], &Controls::new("gfx942", 64))?;
/// assert_eq!(module.functions.len(), 2);
/// # Ok::<(), halfwave_gpu_ir::Error>(())
/// ```
///
/// # Errors
///
/// Those of [`import`], of which some may be [in a library](Error::library); and names that have
/// two definitions, of which neither gives way.
pub fn link<'l>(
    input: impl AsRef<[u8]>,
    libraries: impl IntoIterator<Item = &'l Library>,
    controls: &Controls,
) -> Result<Module> {
    let libraries: Vec<_> = libraries.into_iter().collect();
    link_bytes(input.as_ref(), &libraries, controls).map_err(with_default_help)
}

/// Adds to a module of CLIF the functions of `libraries` that it calls but lacks, as [`link`] does.
/// Each must be declared with the signature that [`import`] gives it.
///
/// # Errors
///
/// Those of [`link`]. A name that no library defines is left for the verifier to refuse.
pub fn link_clif<'l>(
    mut module: Module,
    libraries: impl IntoIterator<Item = &'l Library>,
    controls: &Controls,
) -> Result<Module> {
    module.link()?;
    let (declarations, libraries) = (lower::declarations(&module), Vec::from_iter(libraries));
    link_parsed(module, &parse::parse(&declarations)?, &libraries, controls)
        .map_err(with_default_help)
}

fn link_bytes(input: &[u8], libraries: &[&Library], controls: &Controls) -> Result<Module> {
    let link = |ast: &ast::Module| link_parsed(Module::new(), ast, libraries, controls);
    if is_bitcode(input) {
        link(&bitcode::File::open(input)?.read(!libraries.is_empty())?)
    } else {
        link(&parse::parse(&library::text_of(input)?)?)
    }
}

fn link_parsed(
    base: Module,
    ast: &ast::Module,
    libraries: &[&Library],
    controls: &Controls,
) -> Result<Module> {
    let is_control = |symbol: &ast::Symbol| symbol.spelling.starts_with(controls::PREFIX);
    if libraries.is_empty() && !ast.symbols.values().any(is_control) {
        return lower_alone(base, ast);
    }
    let constants = controls.library()?;
    let mut module = library::lower_with(base, ast, &[libraries, &[&constants]].concat())?;
    controls.bind(&mut module);
    Ok(module)
}

fn lower_alone(base: Module, ast: &ast::Module) -> Result<Module> {
    lower::lower(base, &[Unit { ast, definitions: &Definitions::default(), library: None }])
}

fn with_default_help(error: Error) -> Error {
    error.map(|error| match (error.kind(), error.help()) {
        (ErrorKind::Unsupported, None) => {
            error.with_help("write the source without it, or compile this module with LLVM")
        }
        _ => error,
    })
}

/// Refuses a feature of the kind `what`.
#[cold]
fn unsupported(what: &str, name: impl std::fmt::Display) -> Error {
    Error::unsupported(format!("the {what} `{name}` is not supported"))
}
