//! Compares a buffer with its expected contents, and describes how they differ.

use std::fmt;
use std::path::PathBuf;

use serde::Deserialize;

use crate::float::{Bf16, F16, Float};
use crate::memory::little_endian;

/// How many wrong elements of a buffer are shown.
const SHOWN: usize = 8;

/// What the elements of a buffer are compared as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names are the types")]
pub enum ElementType {
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F16,
    Bf16,
    F32,
    F64,
}

enum Number {
    Integer(i128),
    Real(f64),
}

impl ElementType {
    /// The size in bytes.
    pub fn size(self) -> usize {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 | Self::Bf16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    fn number(self, bits: u64) -> Number {
        let unused = 64 - 8 * self.size();
        match self {
            Self::U8 | Self::U16 | Self::U32 | Self::U64 => Number::Integer(bits.into()),
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => {
                Number::Integer(((bits << unused) as i64 >> unused).into())
            }
            Self::F16 => Number::Real(F16::with_bits(bits).widen()),
            Self::Bf16 => Number::Real(Bf16::with_bits(bits).widen()),
            Self::F32 => Number::Real(f32::with_bits(bits).widen()),
            Self::F64 => Number::Real(f64::with_bits(bits)),
        }
    }

    fn show(self, bits: u64) -> String {
        let value = match self.number(bits) {
            Number::Integer(value) => value.to_string(),
            Number::Real(value) if self == Self::F64 => format!("{value:?}"),
            Number::Real(value) => format!("{:?}", value as f32),
        };
        format!("{value} ({bits:#0width$x})", width = 2 + 2 * self.size())
    }
}

#[derive(Clone, Debug)]
pub(super) struct Expectation {
    pub file: PathBuf,
    pub contents: Vec<u8>,
    pub element: ElementType,
    pub rtol: f64,
    pub atol: f64,
}

impl Expectation {
    fn accepts(&self, got: u64, want: u64) -> bool {
        let tolerant = self.rtol != 0.0 || self.atol != 0.0;
        let close = |distance: f64, want: f64| {
            tolerant && distance.abs() <= self.atol + self.rtol * want.abs()
        };
        got == want
            || match (self.element.number(got), self.element.number(want)) {
                (Number::Integer(got), Number::Integer(want)) => {
                    close((got - want) as f64, want as f64)
                }
                (Number::Real(got), Number::Real(want)) if got.is_finite() && want.is_finite() => {
                    close(got - want, want)
                }
                (Number::Real(got), Number::Real(want)) => got.is_nan() && want.is_nan(),
                _ => false,
            }
    }

    pub fn compare(&self, argument: usize, buffer: &[u8]) -> Option<Mismatch> {
        let size = self.element.size();
        let mut differences = buffer
            .chunks(size)
            .zip(self.contents.chunks(size))
            .enumerate()
            .map(|(index, (got, want))| Difference {
                index,
                got: little_endian(got),
                want: little_endian(want),
            })
            .filter(|difference| !self.accepts(difference.got, difference.want));
        let first: Vec<_> = differences.by_ref().take(SHOWN).collect();
        let wrong = first.len() + differences.count();
        (wrong > 0).then(|| Mismatch {
            argument,
            file: self.file.clone(),
            element: self.element,
            elements: buffer.len() / size,
            wrong,
            first,
        })
    }
}

/// A buffer that is not as expected.
#[derive(Clone, Debug)]
pub struct Mismatch {
    /// Its place among the arguments.
    pub argument: usize,
    /// The file of expected contents.
    pub file: PathBuf,
    /// What it was compared as.
    pub element: ElementType,
    /// How many elements it has.
    pub elements: usize,
    /// How many of them are wrong.
    pub wrong: usize,
    /// The first few wrong ones.
    pub first: Vec<Difference>,
}

/// One wrong element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Difference {
    /// Its place in the buffer.
    pub index: usize,
    /// The bits that the kernel left.
    pub got: u64,
    /// The bits that were expected.
    pub want: u64,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { argument, file, element, elements, wrong, first } = self;
        writeln!(
            f,
            "mismatch in args[{argument}]: {wrong} of {elements} elements differ from {}",
            file.display()
        )?;
        for Difference { index, got, want } in first {
            writeln!(
                f,
                "  [{index}] got {}, expected {}",
                element.show(*got),
                element.show(*want)
            )?;
        }
        match wrong - first.len() {
            0 => Ok(()),
            more => writeln!(f, "  and {more} more"),
        }
    }
}
