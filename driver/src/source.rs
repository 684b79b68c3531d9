//! Reads a source in either language, and links libraries into it.

use halfwave_gpu_ir::{Error, Module, Result};
use halfwave_isa_amdgpu::{Compiled, Compiler, Target};
use halfwave_llvm_import::{Controls, Library, is_bitcode, link, link_clif, text_of};

/// What a source is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// The text of Cranelift IR.
    Clif,
    /// LLVM IR, as text or bitcode.
    Llvm,
}

impl Language {
    /// The language that `source` appears to be in.
    pub fn of(source: &[u8]) -> Self {
        if !is_bitcode(source) && looks_like_clif(source) { Self::Clif } else { Self::Llvm }
    }

    /// Compiles a `module` that has been [`read`] from this language.
    ///
    /// # Errors
    /// The compiler's.
    pub fn compile(self, compiler: &mut Compiler, module: Module) -> Result<Compiled> {
        match self {
            Self::Clif => compiler.compile(module),
            Self::Llvm => compiler.compile_imported(module),
        }
    }
}

/// `source` without a byte order mark. An editor does not show it, so columns must not count it.
pub fn without_mark(source: &[u8]) -> &[u8] {
    source.strip_prefix("\u{feff}".as_bytes()).unwrap_or(source)
}

/// The module of `source`, with what it needs of `libraries` on `target`.
///
/// # Errors
/// Those of the parser and the linker, and one for a module that exports nothing.
pub fn read(
    source: &[u8],
    language: Language,
    libraries: &[&Library],
    target: Target,
) -> Result<Module> {
    let controls = Controls::new(target.processor.name, target.wave_size());
    let module = match language {
        Language::Llvm => link(source, libraries.iter().copied(), &controls)?,
        Language::Clif => {
            let module = halfwave_gpu_ir::parse(&text_of(source)?)?;
            match libraries {
                [] => module,
                _ => link_clif(module, libraries.iter().copied(), &controls)?,
            }
        }
    };
    if module.symbols().next().is_none() {
        return Err(Error::invalid("the file exports no function or variable"));
    }
    Ok(module)
}

/// A library of LLVM IR, for which `name` stands in errors.
///
/// # Errors
/// If it is malformed, or CLIF.
pub fn library(name: &str, contents: &[u8]) -> Result<Library> {
    let contents = without_mark(contents);
    match Language::of(contents) {
        Language::Llvm => Library::new(name, contents),
        Language::Clif => {
            Err(Error::invalid("a library must be LLVM IR, and this is CLIF").in_library(name))
        }
    }
}

/// Goes by the first line that is not a comment, which in both languages starts with `;`.
fn looks_like_clif(bytes: &[u8]) -> bool {
    let mut lines = bytes.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    let Some(first) = lines.find(|line| !line.is_empty() && !line.starts_with(b";")) else {
        // Only CLIF defines variables in comments.
        return bytes.windows(2).any(|pair| pair == b";!");
    };
    let mut words =
        first.split(|byte| !byte.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    match (first[0].is_ascii_alphabetic(), words.next(), words.next()) {
        (false, ..) | (_, Some(b"target"), Some(b"triple" | b"datalayout")) => false,
        (_, word, _) => {
            matches!(word, Some(b"function" | b"test" | b"set" | b"target" | b"feature"))
        }
    }
}
