//! Why a command failed, and how that is shown.

use std::fmt::Display;
use std::io::{IsTerminal, stderr};
use std::ops::Range;
use std::path::Path;
use std::process::ExitCode;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use halfwave_gpu_ir::{Error, ErrorKind};
use halfwave_llvm_import::is_bitcode;

use crate::files;

#[derive(Debug)]
pub enum Failure {
    /// A check failed, and has said so itself.
    Reported,
    Errors(Vec<Diagnostic>),
}

#[derive(Debug)]
pub struct Diagnostic {
    message: String,
    quote: Option<Quote>,
    notes: Vec<String>,
    help: Option<String>,
}

/// The line at fault.
#[derive(Debug)]
struct Quote {
    path: String,
    number: usize,
    line: String,
    marked: Range<usize>,
}

impl Failure {
    pub fn new(message: impl Display) -> Self {
        let message = message.to_string();
        Self::Errors(vec![Diagnostic { message, quote: None, notes: Vec::new(), help: None }])
    }

    /// Something is wrong with a file as a whole.
    pub fn in_file(path: &Path, message: impl Display) -> Self {
        Self::new(format_args!("{}: {message}", path.display()))
    }

    /// The compiler refused its input. `file_of` gives the name and contents of an error's file.
    pub fn in_sources<'a>(error: &Error, file_of: impl Fn(&Error) -> (String, &'a [u8])) -> Self {
        let describe = |error| {
            let (path, contents) = file_of(error);
            Diagnostic::new(path, contents, error)
        };
        let mut diagnostics: Vec<_> = error.all().map(describe).collect();
        if let Some(last) = diagnostics.get_mut(Error::MOST_REPORTED - 1) {
            last.notes.push(format!("at most {} errors are shown", Error::MOST_REPORTED));
        }
        Self::Errors(diagnostics)
    }

    pub fn with_help(mut self, text: impl Display) -> Self {
        if let Self::Errors(diagnostics) = &mut self {
            diagnostics.iter_mut().for_each(|diagnostic| diagnostic.help = Some(text.to_string()));
        }
        self
    }

    pub fn unless(passed: bool) -> Result<(), Self> {
        if passed { Ok(()) } else { Err(Self::Reported) }
    }

    /// Prints the failure to standard error.
    pub fn report(self) -> ExitCode {
        if let Self::Errors(diagnostics) = &self {
            let colour = stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
            let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
            let render = |diagnostic: &Diagnostic| renderer.render(&[diagnostic.group()]) + "\n";
            files::print_to_stderr(&diagnostics.iter().map(render).collect::<Vec<_>>().join("\n"));
        }
        ExitCode::FAILURE
    }
}

impl Diagnostic {
    fn new(path: String, contents: &[u8], error: &Error) -> Self {
        let quote = error.location().filter(|_| !is_bitcode(contents)).and_then(|location| {
            let number = location.line as usize;
            let line = contents.split(|&byte| byte == b'\n').nth(number.checked_sub(1)?)?;
            let line = String::from_utf8_lossy(line).trim_end_matches('\r').to_owned();
            Some(Quote { path: path.clone(), number, marked: marked(&line, location.column), line })
        });
        let notes = [
            quote.is_none().then(|| format!("in {path}")),
            error.function().map(|name| format!("in function {name:?}")),
            error.source_location().map(|source| format!("from {source}")),
            (error.kind() == ErrorKind::Internal)
                .then(|| "this is a fault in halfwave, not in the input".into()),
        ];
        let (notes, help) = (notes.into_iter().flatten().collect(), error.help().map(Into::into));
        Self { message: error.message().into(), quote, notes, help }
    }

    fn group(&self) -> Group<'_> {
        let snippet = self.quote.as_ref().map(|quote| {
            let snippet = Snippet::source(&quote.line).path(&quote.path).line_start(quote.number);
            snippet.annotation(AnnotationKind::Primary.span(quote.marked.clone()))
        });
        Group::with_title(Level::ERROR.primary_title(&self.message))
            .elements(snippet)
            .elements(self.notes.iter().map(|note| Level::NOTE.message(note)))
            .elements(self.help.iter().map(|help| Level::HELP.message(help)))
    }
}

/// The word that starts at a column, or without a column all of the line but its margins.
fn marked(line: &str, column: Option<u32>) -> Range<usize> {
    let Some(column) = column else {
        let end = line.trim_end().len();
        return end - line.trim().len()..end;
    };
    let start = line.floor_char_boundary((column as usize).saturating_sub(1));
    let ends_word =
        |&(offset, c): &(usize, char)| offset > 0 && (c.is_whitespace() || ",()[]{}<>".contains(c));
    let length = line[start..].char_indices().find(ends_word).map(|(offset, _)| offset);
    start..length.map_or(line.len(), |length| start + length)
}
