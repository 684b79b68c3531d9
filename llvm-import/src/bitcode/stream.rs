//! The bitstream: blocks, which hold records of numbers and other blocks.
//!
//! A block is handed out as a place, and is read only if someone enters it. That makes function
//! bodies lazy, and leaves nothing here that recurses. The `llvm-bitcode` crate does not fit: it
//! sizes allocations by what a record claims, and in debug builds it panics on malformed input.

use super::bits::{Bits, MOST_WIDTH};
use super::codes::block;
use super::record::Record;
use super::{limits, malformed};
use crate::ast::Span;
use halfwave_gpu_ir::Result;
use smallvec::SmallVec;

const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const UNABBREVIATED: u64 = 3;
const FIRST_ABBREVIATION: u64 = 4;

/// The record of the block of shared abbreviations that says whose the next ones are.
const SET_BLOCK: u64 = 1;

const SIX_BIT_CHARACTERS: &[u8; 64] =
    b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

/// Where a block is, in bytes from the start of the stream.
#[derive(Clone, Copy)]
pub struct Block {
    pub id: u64,
    /// The width of the number that starts each entry.
    width: u32,
    start: usize,
    end: usize,
}

impl Block {
    pub fn bytes(self) -> usize {
        self.end - self.start
    }
}

pub enum Entry<'r> {
    Record(Record<'r>),
    Block(Block),
}

#[derive(Clone, Copy)]
enum Encoding {
    Literal(u64),
    Fixed(u32),
    Variable(u32),
    Character,
    Array,
    Blob,
}

/// How a record's fields are encoded. An array comes last but for the encoding of its elements.
type Abbreviation = SmallVec<[Encoding; 6]>;

/// The abbreviations that all blocks of one id start with.
#[derive(Default)]
pub struct SharedAbbreviations([Vec<Abbreviation>; block::COUNT]);

/// A file's bits, and what it takes to read any of its blocks.
#[derive(Clone, Copy)]
pub struct Stream<'b> {
    pub bytes: &'b [u8],
    pub shared: &'b SharedAbbreviations,
}

/// Reads the entries of one block.
pub struct Entries<'b> {
    bits: Bits<'b>,
    width: u32,
    inherited: &'b [Abbreviation],
    own: Vec<Abbreviation>,
    /// The latest record's code and fields.
    fields: Vec<u64>,
}

/// The blocks that follow the stream's magic number.
pub fn outermost_blocks(bytes: &[u8]) -> impl Iterator<Item = Result<Block>> {
    // Some tools pad the file, but never by as much as a block.
    const HEADER_BITS: usize = 64;
    let mut bits = Bits::new(bytes, 4, bytes.len());
    std::iter::from_fn(move || {
        (bits.remaining() >= HEADER_BITS && bits.fixed(2) == ENTER_BLOCK)
            .then(|| skip_block(&mut bits))
    })
}

fn skip_block(bits: &mut Bits) -> Result<Block> {
    let (id, width) = (bits.variable(8), bits.variable(4));
    bits.align_to_word();
    let length = 4 * bits.fixed(32);
    let start = bits.skip_bytes(length)?;
    if !(2..=MOST_WIDTH.into()).contains(&width) {
        return Err(malformed("a block's entries have an impossible width"));
    }
    Ok(Block { id, width: width as u32, start, end: start + length as usize })
}

impl<'b> Stream<'b> {
    pub fn enter(self, block: Block) -> Entries<'b> {
        Entries {
            bits: Bits::new(self.bytes, block.start, block.end),
            width: block.width,
            inherited: self.shared.0.get(block.id as usize).map_or(&[], Vec::as_slice),
            own: Vec::new(),
            fields: Vec::with_capacity(64),
        }
    }

    /// Gives each record of `block` to `read`, and skips the blocks in it.
    pub fn for_each_record(
        self,
        block: Block,
        mut read: impl FnMut(Record) -> Result<()>,
    ) -> Result<()> {
        let mut entries = self.enter(block);
        while let Some(entry) = entries.next()? {
            if let Entry::Record(record) = entry {
                read(record)?;
            }
        }
        Ok(())
    }

    /// Reads the block that defines abbreviations for the others.
    pub fn read_shared(self, block: Block) -> Result<SharedAbbreviations> {
        let (mut shared, mut owner) = (SharedAbbreviations::default(), None::<u64>);
        let mut entries = self.enter(block);
        loop {
            let next_owner = match entries.next()? {
                Some(Entry::Record(mut record)) if record.code == SET_BLOCK => Some(record.take()?),
                Some(_) => continue,
                None => None,
            };
            let defined = entries.own.drain(..);
            if let Some(list) = owner.and_then(|id| shared.0.get_mut(id as usize)) {
                list.extend(defined);
                limits::ABBREVIATIONS.check(list.len() as u64)?;
            }
            if next_owner.is_none() {
                return Ok(shared);
            }
            owner = next_owner;
        }
    }
}

impl Entries<'_> {
    /// The next record or block, if this block has another.
    #[inline]
    pub fn next(&mut self) -> Result<Option<Entry<'_>>> {
        let (start, id) = loop {
            match (self.bits.position(), self.bits.fixed(self.width)) {
                _ if self.bits.overran() => return Err(malformed("a block has no end")),
                (_, END_BLOCK) => return Ok(None),
                (_, ENTER_BLOCK) => return Ok(Some(Entry::Block(skip_block(&mut self.bits)?))),
                (_, DEFINE_ABBREVIATION) => self.define_abbreviation()?,
                record => break record,
            }
        };
        // A copy of the cursor can stay in registers.
        let (mut bits, fields, mut blob) = (self.bits, &mut self.fields, Span::default());
        fields.clear();
        if id == UNABBREVIATED {
            fields.push(bits.variable(6));
            let end = 1 + array_length(&mut bits)?;
            while fields.len() < end {
                if end - fields.len() >= 4
                    && let Some(letters) = bits.four_letters()
                {
                    fields.extend_from_slice(&letters);
                } else {
                    fields.push(bits.variable(6));
                }
            }
        } else {
            let index = (id - FIRST_ABBREVIATION) as usize;
            let own = || self.own.get(index - self.inherited.len());
            let abbreviation = self.inherited.get(index).or_else(own);
            let abbreviation = abbreviation.ok_or_else(|| malformed("an unknown abbreviation"))?;
            for &encoding in abbreviation.iter() {
                match encoding {
                    Encoding::Array => {
                        let element = abbreviation[abbreviation.len() - 1];
                        for _ in 0..array_length(&mut bits)? {
                            fields.push(read_scalar(&mut bits, element));
                        }
                        break;
                    }
                    Encoding::Blob => {
                        let length = bits.variable(6);
                        let start = bits.skip_bytes(length)? as u32;
                        blob = Span { start, end: start + length as u32 };
                    }
                    _ => fields.push(read_scalar(&mut bits, encoding)),
                }
            }
        }
        self.bits = bits;
        // Literals take no bits. Bounding them keeps work and memory in step with the file's size.
        let is_sound = !bits.overran() && fields.len() <= bits.position() - start;
        match fields.split_first() {
            Some((&code, fields)) if is_sound => {
                Ok(Some(Entry::Record(Record { code, fields, blob })))
            }
            _ => Err(malformed("a record does not fit its bits")),
        }
    }

    fn define_abbreviation(&mut self) -> Result<()> {
        limits::ABBREVIATIONS.check(self.own.len() as u64 + 1)?;
        let length = self.bits.variable(5);
        limits::ABBREVIATION_FIELDS.check(length)?;
        let mut abbreviation = Abbreviation::new();
        for _ in 0..length {
            abbreviation.push(self.encoding().ok_or_else(|| malformed("an unknown encoding"))?);
        }
        let array = abbreviation.iter().position(|encoding| matches!(encoding, Encoding::Array));
        match array.map(|index| &abbreviation[index + 1..]) {
            None | Some([Encoding::Fixed(_) | Encoding::Variable(_) | Encoding::Character]) => {}
            _ => return Err(malformed("an array is not followed by just its element")),
        }
        self.own.push(abbreviation);
        Ok(())
    }

    fn encoding(&mut self) -> Option<Encoding> {
        if self.bits.fixed(1) == 1 {
            return Some(Encoding::Literal(self.bits.variable(8)));
        }
        Some(match self.bits.fixed(3) {
            kind @ (1 | 2) => match (kind, u32::try_from(self.bits.variable(5)).ok()?) {
                (_, 0) => Encoding::Literal(0),
                (1, width @ ..=MOST_WIDTH) => Encoding::Fixed(width),
                (_, width @ 2..=MOST_WIDTH) => Encoding::Variable(width),
                _ => return None,
            },
            3 => Encoding::Array,
            4 => Encoding::Character,
            5 => Encoding::Blob,
            _ => return None,
        })
    }
}

#[inline(always)]
fn read_scalar(bits: &mut Bits, encoding: Encoding) -> u64 {
    match encoding {
        Encoding::Literal(value) => value,
        Encoding::Fixed(width) => bits.fixed(width),
        Encoding::Variable(width) => bits.variable(width),
        Encoding::Character => SIX_BIT_CHARACTERS[bits.fixed(6) as usize].into(),
        Encoding::Array | Encoding::Blob => unreachable!("these are not scalars"),
    }
}

#[inline(always)]
fn array_length(bits: &mut Bits) -> Result<usize> {
    let length = bits.variable(6);
    if length > bits.remaining() as u64 {
        return Err(malformed("a record is longer than its block"));
    }
    limits::FIELDS.check(length).and(Ok(length as usize))
}
