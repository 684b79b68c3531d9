//! The located error that every stage of the compiler returns.

use crate::SourceLocation;
use std::fmt;

/// The result of a stage of the compiler.
pub type Result<T> = std::result::Result<T, Error>;

/// Why an input was refused, and where.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
pub struct Error(Box<Details>);

#[derive(Clone, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    message: String,
    location: Option<Location>,
    function: Option<String>,
    instruction: Option<String>,
    help: Option<String>,
    library: Option<String>,
    source: Option<SourceLocation<String>>,
    others: Vec<Error>,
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

impl ErrorKind {
    /// Its name in lower case, such as `unsupported`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Syntax => "syntax",
            Self::Invalid => "invalid",
            Self::Unsupported => "unsupported",
            Self::Limit => "limit",
            Self::Internal => "internal",
        }
    }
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
    /// How many errors are reported at once, at most.
    pub const MOST_REPORTED: usize = 50;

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
            library: None,
            source: None,
            others: Vec::new(),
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

    /// Names the function at fault, in each error that names none yet.
    pub fn in_function(self, name: &str) -> Self {
        self.map(|mut error| {
            error.0.function.get_or_insert_with(|| name.to_owned());
            error
        })
    }

    /// Says that the place of each error is in the library `name`, not in the input itself.
    pub fn in_library(self, name: &str) -> Self {
        self.map(|mut error| {
            error.0.library.get_or_insert_with(|| name.to_owned());
            error
        })
    }

    /// Says where in the source code the error is, unless that is known already.
    pub fn at_source(
        mut self,
        SourceLocation { file, line, column }: SourceLocation<&str>,
    ) -> Self {
        self.0.source.get_or_insert_with(|| SourceLocation { file: file.to_owned(), line, column });
        self
    }

    /// Gives a placed error another line.
    pub(crate) fn moved_to_line(mut self, line: u32) -> Self {
        self.0.location = self.0.location.map(|location| Location { line, ..location });
        self
    }

    pub(crate) fn without_location(mut self) -> Self {
        self.0.location = None;
        self
    }

    /// Changes this error and each of [the others](Self::all).
    pub fn map(mut self, mut change: impl FnMut(Self) -> Self) -> Self {
        let others = std::mem::take(&mut self.0.others);
        let mut first = change(self);
        first.0.others.extend(others.into_iter().map(change));
        first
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

    /// The linked library that [`location`](Self::location) is in, if it is not in the input itself.
    pub fn library(&self) -> Option<&str> {
        self.0.library.as_deref()
    }

    /// The place in the source code, if the input has debug information.
    pub fn source_location(&self) -> Option<SourceLocation<&str>> {
        let SourceLocation { file, line, column } = self.0.source.as_ref()?;
        Some(SourceLocation { file, line: *line, column: *column })
    }

    /// This error and the others that were found with it, each with a different message.
    pub fn all(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.0.others)
    }
}

/// Collects errors, so that they are reported at once.
#[derive(Debug, Default)]
pub struct Errors(Vec<Error>);

impl Errors {
    /// Keeps those of [`error.all()`](Error::all) whose message is new, while there is room.
    #[cold]
    pub fn push(&mut self, mut error: Error) {
        let others = std::mem::take(&mut error.0.others);
        for error in std::iter::once(error).chain(others) {
            if !self.is_full() && self.0.iter().all(|kept| kept.message() != error.message()) {
                self.0.push(error);
            }
        }
    }

    /// The value of `result`, or none after keeping its error.
    pub fn keep<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.push(error)).ok()
    }

    /// Whether there has been no error.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether further errors would be dropped.
    pub fn is_full(&self) -> bool {
        self.0.len() >= Error::MOST_REPORTED
    }

    /// The first error, if any, with the others behind it.
    pub fn finish(self) -> Result<()> {
        let mut errors = self.0.into_iter();
        let Some(mut first) = errors.next() else { return Ok(()) };
        first.0.others = errors.collect();
        Err(first)
    }
}

/// One line for each of [`Error::all`].
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(library) = self.library() {
            write!(f, "{library}: ")?;
        }
        if let Some(location) = self.location() {
            write!(f, "line {}: ", location.line)?;
        }
        if let Some(function) = self.function() {
            write!(f, "in {function:?}: ")?;
        }
        if let Some(instruction) = self.instruction() {
            write!(f, "at `{instruction}`: ")?;
        }
        f.write_str(self.message())?;
        if let Some(source) = self.source_location() {
            write!(f, " (from {source})")?;
        }
        self.0.others.iter().try_for_each(|other| write!(f, "\n{other}"))
    }
}

/// The same with the help, as this is what `unwrap` prints, and `?` in `main`.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")?;
        self.all().filter_map(Self::help).try_for_each(|help| write!(f, "\nhelp: {help}"))
    }
}
