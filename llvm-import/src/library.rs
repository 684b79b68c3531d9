//! Libraries, which are parsed once and linked into any number of modules.

use crate::lower::{Definitions, Unit};
use crate::{ast, parse};
use halfwave_gpu_ir::{Error, Location, Result};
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
    parsed: Parsed,
}

impl Library {
    /// Reads LLVM IR. `name` stands for it in errors and line tables.
    ///
    /// # Errors
    ///
    /// If it is malformed. What is only unsupported is refused when a module reaches it.
    pub fn new(name: impl Into<String>, contents: impl AsRef<[u8]>) -> Result<Self> {
        let name = name.into();
        let parsed = text_of(contents.as_ref()).and_then(|text| {
            Parsed::try_new(text.into_owned(), |text| {
                parse::parse(text).map(|ast| Contents { definitions: Definitions::of(&ast), ast })
            })
        });
        match parsed {
            Ok(parsed) => Ok(Self { name, parsed }),
            Err(error) => Err(crate::with_default_help(error).in_library(&name)),
        }
    }

    /// The name that it was given.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it was read from.
    pub fn contents(&self) -> &[u8] {
        self.parsed.borrow_owner().as_bytes()
    }

    pub(crate) fn unit(&self) -> Unit<'_> {
        let Contents { ast, definitions } = self.parsed.borrow_dependent();
        Unit { ast, definitions, library: Some(&self.name) }
    }
}

impl fmt::Debug for Library {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Library").field("name", &self.name).finish_non_exhaustive()
    }
}

/// The text of a module.
pub fn text_of(contents: &[u8]) -> Result<Cow<'_, str>> {
    str::from_utf8(contents).map(Cow::Borrowed).map_err(|error| {
        let mut lines = contents[..error.valid_up_to()].rsplit(|&byte| byte == b'\n');
        let column = lines.next().map(|last| last.len() as u32 + 1);
        let location = Location { line: lines.count() as u32 + 1, column };
        Error::syntax("the text is not UTF-8").with_help("save the file as UTF-8").at(location)
    })
}
