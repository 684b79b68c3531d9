//! A record, whose fields are taken from the front.

use super::{limits, malformed};
use crate::ast::Span;
use halfwave_gpu_ir::Result;

#[derive(Clone, Copy)]
pub struct Record<'r> {
    pub code: u64,
    /// Those that have not been taken.
    pub fields: &'r [u64],
    /// The bytes of the stream that it holds as they are.
    pub blob: Span,
}

impl<'r> Record<'r> {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.fields.is_empty()
    }

    #[inline]
    pub fn take(&mut self) -> Result<u64> {
        self.take_array().map(|[field]| field)
    }

    #[inline]
    pub fn take_array<const N: usize>(&mut self) -> Result<[u64; N]> {
        let split = self.fields.split_first_chunk();
        let (taken, rest) = split.ok_or_else(|| malformed("a record is too short"))?;
        self.fields = rest;
        Ok(*taken)
    }

    pub fn take_slice(&mut self, length: u64) -> Result<&'r [u64]> {
        let taken = usize::try_from(length).ok().and_then(|end| self.fields.split_off(..end));
        taken.ok_or_else(|| malformed("a record is too short"))
    }

    /// A last field that is left out when it is zero, or that older versions of LLVM lack.
    #[inline]
    pub fn take_optional(&mut self) -> u64 {
        self.fields.split_off_first().copied().unwrap_or_default()
    }

    /// The characters up to a zero, which is taken too.
    pub fn take_terminated(&mut self) -> Result<&'r [u64]> {
        let length = self.fields.iter().take_while(|&&field| field != 0).count();
        let characters = self.take_slice(length as u64)?;
        self.take().and(Ok(characters))
    }

    /// The bounds of a range of integers of `width` bits, if each fits in 64.
    pub fn take_range(&mut self, width: u64) -> Result<Option<[u64; 2]>> {
        if (1..=64).contains(&width) {
            let mask = u64::MAX >> (64 - width);
            return Ok(Some(self.take_array()?.map(|bound| signed(bound) as u64 & mask)));
        }
        let words = self.take()?;
        let bounds = self.take_slice((words >> 32) + (words & 0xffff_ffff))?;
        Ok(<[u64; 2]>::try_from(bounds).ok().map(|bounds| bounds.map(|word| signed(word) as u64)))
    }
}

/// The number in a field whose lowest bit is the sign. Minus zero is the least number.
#[inline]
pub fn signed(field: u64) -> i64 {
    match (field & 1, (field >> 1) as i64) {
        (0, magnitude) => magnitude,
        (_, 0) => i64::MIN,
        (_, magnitude) => -magnitude,
    }
}

/// The bytes that `fields` hold, one each.
pub fn bytes(fields: &[u64]) -> impl ExactSizeIterator<Item = u8> {
    fields.iter().map(|&field| field as u8)
}

/// The word or key that `fields` hold. Only ASCII means anything there.
pub fn text(fields: &[u64]) -> String {
    String::from_utf8(bytes(fields).map(ascii).collect()).expect("it is ASCII")
}

/// Many a [`text`], one after another.
#[derive(Default)]
pub struct Texts(Vec<u8>);

impl Texts {
    pub fn add(&mut self, fields: &[u64]) -> Result<Span> {
        let start = self.0.len();
        limits::FIELDS.check((start + fields.len()) as u64)?;
        self.0.extend(bytes(fields).map(ascii));
        Ok(Span::since(start, &self.0))
    }

    pub fn get(&self, text: Span) -> &str {
        str::from_utf8(&self.0[text.range()]).expect("it is ASCII")
    }
}

/// Adds `fields` to those that a table keeps, and says where.
#[inline]
pub fn append(fields: &[u64], kept: &mut Vec<u64>) -> Result<Span> {
    let start = kept.len();
    limits::FIELDS.check((start + fields.len()) as u64)?;
    kept.extend_from_slice(fields);
    Ok(Span::since(start, kept))
}

fn ascii(byte: u8) -> u8 {
    if byte.is_ascii() { byte } else { b'?' }
}

/// Log2 of the alignment that `field` states, if it states one.
#[inline]
pub fn alignment(field: u64) -> Result<Option<u8>> {
    match field {
        0..=32 => Ok((field as u8).checked_sub(1)),
        _ => Err(malformed("an alignment is not a power of two up to 2^31")),
    }
}
