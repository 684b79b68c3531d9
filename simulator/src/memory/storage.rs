//! The three address spaces, and the blocks of bytes that global memory and LDS are made of.

use std::borrow::Cow;
use std::fmt;

use crate::Fault;
use crate::junk::Junk;

/// An address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    /// Buffers, kernel arguments and the code object.
    Global,
    /// A workgroup's local data share.
    Lds,
    /// A work-item's scratch memory.
    Private,
}

impl fmt::Display for Space {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Global => "global",
            Self::Lds => "LDS",
            Self::Private => "private",
        })
    }
}

impl Space {
    pub(crate) fn out_of_bounds(self, address: u64, size: usize) -> Fault {
        Fault::OutOfBounds { space: self, address, size }
    }
}

/// The high dword of the flat addresses that lead to LDS.
pub(crate) const SHARED_APERTURE: u32 = 0x1_0000;
/// The high dword of the flat addresses that lead to scratch memory.
pub(crate) const PRIVATE_APERTURE: u32 = 0x2_0000;
/// The widest load, up to which a block is padded.
const PADDING: usize = 64;

/// Bytes followed by padding. Compilers widen aligned loads, which cannot fault on hardware; so
/// a naturally aligned load that starts in bounds may run on into the padding.
#[derive(Clone)]
pub(crate) struct Block<'a> {
    bytes: Cow<'a, [u8]>,
    len: usize,
}

impl<'a> Block<'a> {
    /// Exactly these bytes, which are copied if they are ever written.
    pub fn borrowed(bytes: &'a [u8]) -> Self {
        Self { bytes: bytes.into(), len: bytes.len() }
    }

    pub fn zeros(len: usize, junk: &mut Junk) -> Self {
        let mut bytes = vec![0; len.next_multiple_of(PADDING)];
        junk.fill_bytes(&mut bytes[len..]);
        Self { bytes: bytes.into(), len }
    }

    /// `contents`, then junk up to `len` bytes.
    pub fn new(contents: &[u8], len: usize, junk: &mut Junk) -> Self {
        let mut bytes = vec![0; len.next_multiple_of(PADDING)];
        let (given, rest) = bytes.split_at_mut(contents.len());
        given.copy_from_slice(contents);
        junk.fill_bytes(rest);
        Self { bytes: bytes.into(), len }
    }

    #[inline]
    pub fn contents(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    #[inline]
    pub fn contents_mut(&mut self) -> &mut [u8] {
        &mut self.bytes.to_mut()[..self.len]
    }

    /// The contents with their padding.
    pub fn padded(&self) -> &[u8] {
        &self.bytes
    }

    #[inline]
    pub fn load(&self, offset: u64, size: usize) -> Option<&[u8]> {
        let start = usize::try_from(offset).ok().filter(|&start| start < self.len)?;
        let allowed = start + size <= self.len || start.is_multiple_of(size.next_power_of_two());
        self.bytes.get(start..start + size).filter(|_| allowed)
    }

    #[inline]
    pub fn modify(&mut self, offset: u64, size: usize) -> Option<&mut [u8]> {
        self.contents_mut().get_mut(usize::try_from(offset).ok()?..)?.get_mut(..size)
    }
}
