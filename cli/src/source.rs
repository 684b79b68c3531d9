//! The input file, and the libraries that are linked into it.

use std::path::{Path, PathBuf};

use halfwave_driver::{Language, Library, without_mark};
use halfwave_gpu_ir::{Error, Module};
use halfwave_llvm_import::is_bitcode;
use halfwave_machine_code::Target;

use crate::failure::Failure;
use crate::files;

pub struct Source<'a> {
    path: &'a Path,
    contents: Vec<u8>,
    pub language: Language,
    libraries: Vec<Library>,
}

impl<'a> Source<'a> {
    /// The extensions `.clif` and `.ll` tell the language of text. Otherwise its content does.
    pub fn new(
        path: &'a Path,
        mut contents: Vec<u8>,
        libraries: &[PathBuf],
    ) -> Result<Self, Failure> {
        contents.drain(..contents.len() - without_mark(&contents).len());
        let path = files::name(path);
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let language = match extension.to_str() {
            Some("clif") if !is_bitcode(&contents) => Language::Clif,
            Some("ll") => Language::Llvm,
            _ => Language::of(&contents),
        };
        let libraries = libraries.iter().map(|path| library(path)).collect::<Result<_, _>>()?;
        Ok(Self { path, contents, language, libraries })
    }

    /// The module, with what it needs of the libraries on `target`.
    pub fn parse(&self, target: Target) -> Result<Module, Failure> {
        let libraries = Vec::from_iter(&self.libraries);
        let module = halfwave_driver::read(&self.contents, self.language, &libraries, target);
        let mut module = module.map_err(|error| self.refusal(&error))?;
        module.sources.input_name = Some(self.path.display().to_string());
        Ok(module)
    }

    /// Errors of the compiler, each with the line that it is about.
    pub fn refusal(&self, error: &Error) -> Failure {
        Failure::in_sources(error, |error| match error.library() {
            Some(name) => {
                let library = self.libraries.iter().find(|library| library.name() == name);
                (name.into(), library.map_or(&[][..], Library::contents))
            }
            None => (self.path.display().to_string(), &self.contents),
        })
    }
}

fn library(path: &Path) -> Result<Library, Failure> {
    let (name, bytes) = (files::name(path).display().to_string(), files::read(path)?);
    halfwave_driver::library(&name, &bytes)
        .map_err(|error| Failure::in_sources(&error, |_| (name.clone(), without_mark(&bytes))))
}
