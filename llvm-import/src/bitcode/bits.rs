//! Numbers of any width, packed from the lowest bit of each byte up.

use super::cut_short;
use halfwave_gpu_ir::Result;

/// The widest field, or chunk of a field, that the format has.
pub const MOST_WIDTH: u32 = 32;

/// A cursor over a range of a file. Past the range's end it reads on, and then reads zeros, so
/// that no read can fail: its user asks afterwards whether it [`overran`](Self::overran).
#[derive(Clone, Copy)]
pub struct Bits<'b> {
    bytes: &'b [u8],
    /// Both count bits from the start of `bytes`.
    position: usize,
    end: usize,
}

impl<'b> Bits<'b> {
    /// A cursor from the byte `start` up to the byte `end`.
    pub fn new(bytes: &'b [u8], start: usize, end: usize) -> Self {
        Self { bytes, position: 8 * start, end: 8 * end }
    }

    #[inline]
    pub fn position(&self) -> usize {
        self.position
    }

    #[inline]
    pub fn remaining(&self) -> usize {
        self.end.saturating_sub(self.position)
    }

    #[inline]
    pub fn overran(&self) -> bool {
        self.position > self.end
    }

    /// At least the next 57 bits.
    #[inline(always)]
    fn peek(&self) -> u64 {
        let start = self.position / 8;
        let word = match self.bytes.get(start..start + 8).and_then(<[u8]>::first_chunk) {
            Some(&word) => word,
            None => padded(self.bytes, start),
        };
        u64::from_le_bytes(word) >> (self.position % 8)
    }

    #[inline(always)]
    pub fn fixed(&mut self, width: u32) -> u64 {
        let value = self.peek() & ((1 << width) - 1);
        self.position += width as usize;
        value
    }

    /// A number in chunks of `width` bits, of which the top one says that more follow.
    #[inline(always)]
    pub fn variable(&mut self, width: u32) -> u64 {
        let (chunk, more) = (self.fixed(width), 1 << (width - 1));
        if chunk & more == 0 {
            return chunk;
        }
        let (mut value, mut shift) = (chunk & (more - 1), width - 1);
        while shift < u64::BITS {
            let chunk = self.fixed(width);
            value |= (chunk & (more - 1)) << shift;
            if chunk & more == 0 {
                return value;
            }
            shift += width - 1;
        }
        // A number without an end is as wrong as one that leaves the range.
        self.position = self.end + 1;
        value
    }

    /// The next four numbers in chunks of six bits, if each has two chunks, as letters do. Names
    /// and attributes are most of a small module.
    #[inline(always)]
    pub fn four_letters(&mut self) -> Option<[u64; 4]> {
        const EACH: u64 = 0x001_001_001_001;
        let word = self.peek();
        (word & (0x820 * EACH) == 0x020 * EACH).then(|| {
            self.position += 48;
            let letters = word & (0x01f * EACH) | (word >> 1) & (0x3e0 * EACH);
            [0, 12, 24, 36].map(|shift| letters >> shift & 0x3ff)
        })
    }

    pub fn align_to_word(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }

    /// Skips `length` bytes and their padding, from the next word on. Gives where they start.
    #[inline]
    pub fn skip_bytes(&mut self, length: u64) -> Result<usize> {
        self.align_to_word();
        if self.overran() || length > self.remaining() as u64 / 8 {
            return Err(cut_short("a block is longer than what holds it"));
        }
        let start = self.position / 8;
        self.position += 8 * length as usize;
        self.align_to_word();
        Ok(start)
    }
}

#[cold]
fn padded(bytes: &[u8], start: usize) -> [u8; 8] {
    let (mut word, tail) = ([0; 8], bytes.get(start..).unwrap_or_default());
    word[..tail.len()].copy_from_slice(tail);
    word
}
