//! The located error that every stage of the compiler returns.

use std::fmt;

/// The result of a stage of the compiler.
pub type Result<T> = std::result::Result<T, Error>;

/// Why an input was refused, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    message: String,
    location: Option<Location>,
    function: Option<String>,
    instruction: Option<String>,
    help: Option<String>,
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The text does not parse.
    Syntax,
    /// The program breaks a rule of its language.
    Invalid,
    /// The program is valid, but halfwave or the target cannot do what it asks.
    Unsupported,
    /// The program is past a documented limit of size or nesting.
    Limit,
    /// A fault in halfwave.
    Internal,
}

/// A place in the input text. Both numbers start at 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    /// The line.
    pub line: u32,
    /// The byte within the line, if known.
    pub column: Option<u32>,
}

impl Error {
    /// An error that has no place yet.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(Details {
            kind,
            message,
            location: None,
            function: None,
            instruction: None,
            help: None,
        }))
    }

    /// An [`ErrorKind::Syntax`] error.
    pub fn syntax(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Syntax, message)
    }

    /// An [`ErrorKind::Invalid`] error.
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    /// An [`ErrorKind::Unsupported`] error.
    pub fn unsupported(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unsupported, message)
    }

    /// An [`ErrorKind::Limit`] error.
    pub fn limit(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Limit, message)
    }

    /// An [`ErrorKind::Internal`] error.
    pub fn internal(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Internal, message)
    }

    /// Places the error, unless it has a place already.
    pub fn at(mut self, location: Location) -> Self {
        self.0.location.get_or_insert(location);
        self
    }

    /// Places the error on a line, unless it has a place already or `line` is 0 (unknown).
    pub fn at_line(self, line: u32) -> Self {
        if line == 0 { self } else { self.at(Location { line, column: None }) }
    }

    /// Names the function at fault, unless one is named already.
    pub fn in_function(mut self, name: &str) -> Self {
        self.0.function.get_or_insert_with(|| name.to_owned());
        self
    }

    /// Names the instruction at fault, if the error has no place in a text.
    pub(crate) fn at_instruction(mut self, describe: impl FnOnce() -> String) -> Self {
        if self.0.location.is_none() {
            self.0.instruction.get_or_insert_with(describe);
        }
        self
    }

    /// Says what to do about the error.
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// The kind of error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause, without the place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The place in the input text, if the input was text.
    pub fn location(&self) -> Option<Location> {
        self.0.location
    }

    /// The function at fault.
    pub fn function(&self) -> Option<&str> {
        self.0.function.as_deref()
    }

    /// The results and opcode of the instruction at fault, such as `v3 = fdiv`, if it has no line.
    pub fn instruction(&self) -> Option<&str> {
        self.0.instruction.as_deref()
    }

    /// What to do about the error.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(location) = self.location() {
            write!(f, "line {}: ", location.line)?;
        }
        if let Some(function) = self.function() {
            write!(f, "in {function:?}: ")?;
        }
        if let Some(instruction) = self.instruction() {
            write!(f, "at `{instruction}`: ")?;
        }
        f.write_str(self.message())
    }
}
