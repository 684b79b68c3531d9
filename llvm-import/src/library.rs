//! Libraries, which are parsed once and linked into any number of modules.

use crate::lower::{Definitions, Unit};
use crate::{ast, bitcode, lower, parse};
use halfwave_gpu_ir::{Error, Location, Module, Result};
use std::borrow::Cow;
use std::fmt;

struct Contents<'t> {
    ast: ast::Module<'t>,
    definitions: Definitions<'t>,
}

self_cell::self_cell! {
    struct Parsed {
        owner: String,
        #[covariant]
        dependent: Contents,
    }
}

/// A module whose definitions [`link`](crate::link) supplies to others.
///
/// It knows no target and never changes, so all compiles and threads can share one.
pub struct Library {
    name: String,
    form: Form,
}

enum Form {
    Text(Parsed),
    Bitcode(Box<bitcode::Library>),
}

impl Library {
    /// Reads LLVM IR, as text or bitcode. `name` stands for it in errors and line tables.
    ///
    /// # Errors
    ///
    /// If it is malformed. What is only unsupported is refused when a module reaches it, and
    /// so is a malformed function in bitcode.
    pub fn new(name: impl Into<String>, contents: impl AsRef<[u8]>) -> Result<Self> {
        let (name, contents) = (name.into(), contents.as_ref());
        let form = if bitcode::is_bitcode(contents) {
            bitcode::Library::new(contents).map(|library| Form::Bitcode(library.into()))
        } else {
            text_of(contents).and_then(|text| parsed(text.into_owned())).map(Form::Text)
        };
        match form {
            Ok(form) => Ok(Self { name, form }),
            Err(error) => Err(crate::with_default_help(error).in_library(&name)),
        }
    }

    /// The name that it was given.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it was read from.
    pub fn contents(&self) -> &[u8] {
        match &self.form {
            Form::Text(parsed) => parsed.borrow_owner().as_bytes(),
            Form::Bitcode(library) => library.bytes(),
        }
    }
}

fn parsed(text: String) -> Result<Parsed> {
    Parsed::try_new(text, |text| parse::parse(text).map(Contents::new))
}

impl<'t> Contents<'t> {
    fn new(ast: ast::Module<'t>) -> Self {
        Self { definitions: Definitions::of(&ast), ast }
    }
}

/// Adds `input` to `base`, with what it needs of `libraries`.
pub fn lower_with(base: Module, input: &ast::Module, libraries: &[&Library]) -> Result<Module> {
    let (mut parsed, mut unread) = (vec![input], Vec::new());
    for library in libraries {
        match &library.form {
            Form::Text(text) => parsed.push(&text.borrow_dependent().ast),
            Form::Bitcode(bitcode) => unread.push((library.name(), &**bitcode)),
        }
    }
    let read: Vec<_> =
        bitcode::read_needed(&unread, &parsed)?.into_iter().map(Contents::new).collect();
    let mut read = read.iter();
    let definitions = Definitions::of(input);
    let mut units = vec![Unit { ast: input, definitions: &definitions, library: None }];
    units.extend(libraries.iter().map(|library| {
        let Contents { ast, definitions } = match &library.form {
            Form::Text(text) => text.borrow_dependent(),
            Form::Bitcode(_) => read.next().expect("each library of bitcode gives a module"),
        };
        Unit { ast, definitions, library: Some(library.name()) }
    }));
    lower::lower(base, &units)
}

impl fmt::Debug for Library {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Library").field("name", &self.name).finish_non_exhaustive()
    }
}

/// The text of a module.
///
/// # Errors
///
/// Gives the place of the first byte that is not UTF-8.
pub fn text_of(contents: &[u8]) -> Result<Cow<'_, str>> {
    str::from_utf8(contents).map(Cow::Borrowed).map_err(|error| {
        let mut lines = contents[..error.valid_up_to()].rsplit(|&byte| byte == b'\n');
        let column = lines.next().map(|last| last.len() as u32 + 1);
        let location = Location { line: lines.count() as u32 + 1, column };
        Error::syntax("the text is not UTF-8").with_help("save the file as UTF-8").at(location)
    })
}
