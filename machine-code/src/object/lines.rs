//! Line tables: which line of source code each instruction comes from.

use std::fmt;

/// The source lines of a [`Program`](super::Program).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LineTable {
    /// The paths of the source files: any text without a NUL.
    pub files: Vec<String>,
    /// For each function in order, its rows by rising instruction.
    pub functions: Vec<Vec<LineRow>>,
}

/// Where the instructions up to the next row come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineRow {
    /// The index of the first, which is not the second half of a VOPD pair.
    pub inst: u32,
    /// An index into [`LineTable::files`].
    pub file: u32,
    /// The line, or 0 if they come from none.
    pub line: u32,
    /// The column, or 0 if it is not known.
    pub column: u32,
}

/// A place in source code, as a loaded code object gives it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLine {
    /// The file's path.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The column, or 0 if it is not known.
    pub column: u32,
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file.replace(char::is_control, "\u{fffd}"), self.line)?;
        if self.column == 0 { Ok(()) } else { write!(f, ":{}", self.column) }
    }
}

/// The line table of a loaded code object.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct LoadedLines {
    pub files: Vec<String>,
    /// By rising address.
    pub rows: Vec<LoadedRow>,
}

/// As [`LineRow`]. One whose line is 0 also ends a sequence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct LoadedRow {
    pub address: u64,
    pub file: u32,
    pub line: u32,
    pub column: u32,
}

impl super::CodeObject {
    /// Where the instruction at `address` comes from, if the object has a line table that says.
    pub fn source_line(&self, address: u64) -> Option<SourceLine> {
        let LoadedLines { files, rows } = &self.lines;
        let after = rows.partition_point(|row| row.address <= address);
        let LoadedRow { file, line, column, .. } = rows[after.checked_sub(1)?];
        (line != 0).then(|| SourceLine { file: files[file as usize].clone(), line, column })
    }
}
