//! Numbers of any width, packed from the lowest bit of each byte up.

use super::cut_short;
use halfwave_gpu_ir::Result;

/// The widest field, or chunk of a field, that the format has.
pub const MOST_WIDTH: u32 = 32;

/// A cursor over a range of a file. Past the range's end it reads on, and then reads zeros, so
/// that no read can fail: whoever reads asks once, afterwards, whether it [`overran`](Self::overran).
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
    #[inline]
    fn peek(&self) -> u64 {
        let rest = self.bytes.get(self.position / 8..).unwrap_or_default();
        let word = rest.first_chunk().copied().unwrap_or_else(|| padded(rest));
        u64::from_le_bytes(word) >> (self.position % 8)
    }

    #[inline]
    pub fn fixed(&mut self, width: u32) -> u64 {
        let value = self.peek() & ((1 << width) - 1);
        self.position += width as usize;
        value
    }

    /// A number in chunks of `width` bits, of which the top one says that more follow.
    #[inline]
    pub fn variable(&mut self, width: u32) -> u64 {
        let (word, more) = (self.peek(), 1 << (width - 1));
        if word & more == 0 {
            self.position += width as usize;
            return word & (more - 1);
        }
        // Every letter of a name takes two chunks of six bits.
        if width <= 16 && (word >> width) & more == 0 {
            self.position += 2 * width as usize;
            return word & (more - 1) | ((word >> width) & (more - 1)) << (width - 1);
        }
        self.long_variable(width)
    }

    fn long_variable(&mut self, width: u32) -> u64 {
        let (mut value, more) = (0, 1 << (width - 1));
        for shift in (0..u64::BITS).step_by(width as usize - 1) {
            let chunk = self.fixed(width);
            value |= (chunk & (more - 1)) << shift;
            if chunk & more == 0 {
                return value;
            }
        }
        // A number without an end is as wrong as one that leaves the range.
        self.position = self.end + 1;
        value
    }

    pub fn align_to_word(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }

    /// Skips `length` bytes and their padding, from the next word on. Gives where they start.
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
fn padded(tail: &[u8]) -> [u8; 8] {
    let mut word = [0; 8];
    word[..tail.len()].copy_from_slice(tail);
    word
}
