//! Where the lines of the input come from: which library, and which source code.
//!
//! Instructions carry only a line of the input, so the passes have one number to keep.

use crate::Error;
use std::fmt;

/// A place in the source code that a front end read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceLocation<File> {
    /// The file, or its path.
    pub file: File,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1, or 0 if it is not known.
    pub column: u32,
}

/// A file of a [`SourceMap`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceFile(u32);

/// What the [lines](crate::Function::lines) of a module stand for.
#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    /// What a line table calls the input, where no source code is known.
    pub input_name: Option<String>,
    files: Vec<String>,
    /// Sorted by the line of the input.
    locations: Vec<(u32, SourceLocation<SourceFile>)>,
    /// Each name, after the number of lines that come before it. Sorted.
    libraries: Vec<(u32, String)>,
    /// The first and last of each run of lines that are in no text.
    hidden: Vec<[u32; 2]>,
}

impl SourceMap {
    /// Adds a source file.
    pub fn add_file(&mut self, path: impl Into<String>) -> SourceFile {
        self.files.push(path.into());
        SourceFile(self.files.len() as u32 - 1)
    }

    /// Says that `line` of the input comes from `location`, unless it comes from another already.
    pub fn insert(&mut self, line: u32, location: SourceLocation<SourceFile>) {
        let index = match self.locations.last() {
            Some(&(last, _)) if last >= line => self.index_of(line),
            _ => Err(self.locations.len()),
        };
        if let Err(index) = index {
            self.locations.insert(index, (line, location));
        }
    }

    /// Says that line `offset + n` is line `n` of the library `name`, up to the next library.
    pub fn add_library(&mut self, name: impl Into<String>, offset: u32) {
        let index = self.libraries.partition_point(|&(earlier, _)| earlier < offset);
        self.libraries.insert(index, (offset, name.into()));
    }

    /// Says that the first `count` lines only number the parts of an input that is no text, such
    /// as bitcode. Errors and line tables then show their source locations alone.
    pub fn hide_lines(&mut self, count: u32) {
        self.hidden.push([1, count]);
    }

    fn is_hidden(&self, line: u32) -> bool {
        self.hidden.iter().any(|&[first, last]| (first..=last).contains(&line))
    }

    /// Adds the source locations of `other`, whose line `n` is line `offset + n` here.
    pub fn append(&mut self, other: &Self, offset: u32) {
        let first_file = self.files.len() as u32;
        self.files.extend_from_slice(&other.files);
        self.hidden.extend(other.hidden.iter().map(|run| run.map(|n| offset.saturating_add(n))));
        for &(line, location) in &other.locations {
            let file = SourceFile(first_file + location.file.0);
            self.insert(offset.saturating_add(line), SourceLocation { file, ..location });
        }
    }

    fn index_of(&self, line: u32) -> Result<usize, usize> {
        self.locations.binary_search_by_key(&line, |&(line, _)| line)
    }

    /// Where in the source code `line` of the input comes from.
    pub fn source(&self, line: u32) -> Option<SourceLocation<&str>> {
        let SourceLocation { file, line, column } = self.locations[self.index_of(line).ok()?].1;
        Some(SourceLocation { file: self.files.get(file.0 as usize)?, line, column })
    }

    /// The library that `line` is in, and which of its own lines that is.
    pub fn library(&self, line: u32) -> Option<(&str, u32)> {
        let (offset, name) = self.libraries.iter().rfind(|&&(offset, _)| offset < line)?;
        Some((name, line - offset))
    }

    /// The place of `line` in a line table. A text with no source locations is its own source.
    pub fn place(&self, line: u32) -> Option<SourceLocation<&str>> {
        let own = |(file, line)| SourceLocation { file, line, column: 0 };
        let input = || {
            let first = self.locations.first();
            let has_sources = first.is_some_and(|&(line, _)| self.library(line).is_none());
            (!has_sources).then(|| (self.input_name.as_deref().unwrap_or("input"), line))
        };
        let in_text = || self.library(line).or_else(input).filter(|_| !self.is_hidden(line));
        self.source(line).or_else(|| in_text().map(own))
    }

    /// Gives each error that has a line its source location, and its place in a library.
    pub fn explain(&self, error: Error) -> Error {
        error.map(|mut error| {
            let (Some(location), None) = (error.location(), error.library()) else { return error };
            if let Some(source) = self.source(location.line) {
                error = error.at_source(source);
            }
            if self.is_hidden(location.line) {
                error = error.without_location();
            }
            match self.library(location.line) {
                Some((name, line)) => error.moved_to_line(line).in_library(name),
                None => error,
            }
        })
    }
}

impl<File: fmt::Display> fmt::Display for SourceLocation<File> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)?;
        if self.column == 0 { Ok(()) } else { write!(f, ":{}", self.column) }
    }
}
