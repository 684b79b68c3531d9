//! Why a command failed, and how that is shown.

use std::fmt::Display;
use std::io::{IsTerminal, stderr};
use std::ops::Range;
use std::path::Path;
use std::process::ExitCode;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use halfwave_gpu_ir::{Error, ErrorKind};

use crate::files;

#[derive(Debug)]
pub enum Failure {
    /// A check failed, and has said so itself.
    Reported,
    Error {
        message: String,
        quote: Option<Box<Quote>>,
        notes: Vec<String>,
        help: Option<String>,
    },
}

/// The line at fault.
#[derive(Debug)]
pub struct Quote {
    path: String,
    number: usize,
    line: String,
    marked: Range<usize>,
}

impl Failure {
    pub fn new(message: impl Display) -> Self {
        Self::Error { message: message.to_string(), quote: None, notes: Vec::new(), help: None }
    }

    /// Something is wrong with a file as a whole.
    pub fn in_file(path: &Path, message: impl Display) -> Self {
        Self::new(format_args!("{}: {message}", path.display()))
    }

    /// The compiler refused the source `text`.
    pub fn in_source(path: &Path, text: &str, error: &Error) -> Self {
        let quote = error.location().and_then(|location| {
            let number = location.line as usize;
            let line = text.lines().nth(number.checked_sub(1)?)?;
            let marked = marked(line, location.column);
            Some(Box::new(Quote {
                path: path.display().to_string(),
                number,
                line: line.into(),
                marked,
            }))
        });
        let notes = [
            quote.is_none().then(|| format!("in {}", path.display())),
            error.function().map(|name| format!("in function {name:?}")),
            (error.kind() == ErrorKind::Internal)
                .then(|| "this is a fault in halfwave, not in the input".into()),
        ];
        let notes = notes.into_iter().flatten().collect();
        Self::Error {
            message: error.message().into(),
            quote,
            notes,
            help: error.help().map(Into::into),
        }
    }

    pub fn with_help(mut self, text: impl Display) -> Self {
        if let Self::Error { help, .. } = &mut self {
            *help = Some(text.to_string());
        }
        self
    }

    pub fn unless(passed: bool) -> Result<(), Self> {
        if passed { Ok(()) } else { Err(Self::Reported) }
    }

    /// Prints the failure to standard error.
    pub fn report(self) -> ExitCode {
        if let Self::Error { message, quote, notes, help } = &self {
            let snippet = quote.as_ref().map(|quote| {
                let snippet =
                    Snippet::source(&quote.line).path(&quote.path).line_start(quote.number);
                snippet.annotation(AnnotationKind::Primary.span(quote.marked.clone()))
            });
            let group = Group::with_title(Level::ERROR.primary_title(message))
                .elements(snippet)
                .elements(notes.iter().map(|note| Level::NOTE.message(note)))
                .elements(help.iter().map(|help| Level::HELP.message(help)));
            let colour = stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
            let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
            files::print_to_stderr(&(renderer.render(&[group]) + "\n"));
        }
        ExitCode::FAILURE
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
