//! The input, in either language, and the libraries that are linked into it.

use std::path::{Path, PathBuf};

use halfwave_gpu_ir::{Error, Location, Module};
use halfwave_llvm_import::{Controls, Library, is_bitcode, link, link_clif};
use halfwave_machine_code::Target;

use crate::failure::Failure;
use crate::files;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub struct Source<'a> {
    path: &'a Path,
    contents: Contents,
    libraries: Vec<Library>,
}

enum Contents {
    Clif(String),
    /// Text or bitcode.
    Llvm(Vec<u8>),
}

impl<'a> Source<'a> {
    /// The extensions `.clif` and `.ll` tell the language of text. Otherwise its content does.
    pub fn new(path: &'a Path, bytes: Vec<u8>, libraries: &[PathBuf]) -> Result<Self, Failure> {
        let (path, bytes) = (files::name(path), without_mark(bytes));
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let is_clif = match extension.to_str() {
            _ if is_bitcode(&bytes) => false,
            Some("clif") => true,
            Some("ll") => false,
            _ => looks_like_clif(&bytes),
        };
        let contents =
            if is_clif { Contents::Clif(text(path, bytes)?) } else { Contents::Llvm(bytes) };
        let libraries = libraries.iter().map(|path| library(path)).collect::<Result<_, _>>()?;
        Ok(Self { path, contents, libraries })
    }

    /// The module, with what it needs of the libraries on `target`.
    pub fn parse(&self, target: Target) -> Result<Module, Failure> {
        let (libraries, controls) =
            (&self.libraries, Controls::new(target.processor.name, target.wave_size()));
        let module = match &self.contents {
            Contents::Llvm(bytes) => link(bytes, libraries, &controls),
            Contents::Clif(text) if libraries.is_empty() => halfwave_gpu_ir::parse(text),
            Contents::Clif(text) => halfwave_gpu_ir::parse(text)
                .and_then(|module| link_clif(module, libraries, &controls)),
        };
        let mut module = module.map_err(|error| self.refusal(&error))?;
        if module.symbols().next().is_none() {
            return Err(Failure::in_file(self.path, "the file exports no function or variable"));
        }
        module.sources.input_name = Some(self.path.display().to_string());
        Ok(module)
    }

    /// Errors of the compiler, each with the line that it is about.
    pub fn refusal(&self, error: &Error) -> Failure {
        Failure::in_sources(error, |error| match (error.library(), &self.contents) {
            (Some(name), _) => {
                let library = self.libraries.iter().find(|library| library.name() == name);
                (name.into(), library.map_or(&[][..], Library::contents))
            }
            (None, Contents::Clif(text)) => (self.path.display().to_string(), text.as_bytes()),
            (None, Contents::Llvm(bytes)) => (self.path.display().to_string(), bytes),
        })
    }
}

/// An editor does not show the mark, so columns must not count it.
fn without_mark(mut bytes: Vec<u8>) -> Vec<u8> {
    if bytes.starts_with(BYTE_ORDER_MARK) {
        bytes.drain(..BYTE_ORDER_MARK.len());
    }
    bytes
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

fn library(path: &Path) -> Result<Library, Failure> {
    let (name, bytes) = (files::name(path), without_mark(files::read(path)?));
    if !is_bitcode(&bytes) && looks_like_clif(&bytes) {
        return Err(Failure::in_file(name, "a library must be LLVM IR, and this is CLIF"));
    }
    let name = name.display().to_string();
    Library::new(&name, &bytes)
        .map_err(|error| Failure::in_sources(&error, |_| (name.clone(), &bytes)))
}

fn text(path: &Path, bytes: Vec<u8>) -> Result<String, Failure> {
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let mut lines = valid.rsplit(|&byte| byte == b'\n');
        let column = lines.next().map(|last| last.len() as u32 + 1);
        let location = Location { line: lines.count() as u32 + 1, column };
        let located = Error::syntax("the text is not UTF-8").with_help("save the file as UTF-8");
        Failure::in_sources(&located.at(location), |_| {
            (path.display().to_string(), error.as_bytes())
        })
    })
}
