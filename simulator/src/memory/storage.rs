//! The three address spaces, with their bounds.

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

/// The high dword of the flat addresses that lead to LDS.
pub(crate) const SHARED_APERTURE: u32 = 0x1_0000;
/// The high dword of the flat addresses that lead to scratch memory.
pub(crate) const PRIVATE_APERTURE: u32 = 0x2_0000;
/// Where scratch memory lies. Adding a wave's offset to it carries into the high dword.
pub(crate) const SCRATCH_BASE: u64 = 0xfffe_ffff_ff00;

/// The widest load, up to which a block is padded.
const PADDING: usize = 64;

/// Bytes followed by padding. Compilers widen aligned loads, which cannot fault on hardware; so
/// a naturally aligned load that starts in bounds may run on into the padding.
#[derive(Clone)]
pub(crate) struct Block<'a> {
    bytes: Cow<'a, [u8]>,
    len: usize,
}

impl Block<'_> {
    /// `contents`, then junk up to `len` bytes.
    pub fn new(contents: &[u8], len: usize, junk: &mut Junk) -> Self {
        let mut bytes = Vec::with_capacity(len.next_multiple_of(PADDING));
        bytes.extend(contents);
        bytes.extend(junk.bytes(len.next_multiple_of(PADDING) - contents.len()));
        Self { bytes: bytes.into(), len }
    }

    pub fn contents(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    #[inline]
    pub fn load(&self, offset: u64, size: usize) -> Option<&[u8]> {
        let start = usize::try_from(offset).ok().filter(|&start| start < self.len)?;
        let allowed = start + size <= self.len || start.is_multiple_of(size.next_power_of_two());
        self.bytes.get(start..start + size).filter(|_| allowed)
    }

    #[inline]
    pub fn modify(&mut self, offset: u64, size: usize) -> Option<&mut [u8]> {
        self.bytes.to_mut()[..self.len].get_mut(usize::try_from(offset).ok()?..)?.get_mut(..size)
    }
}

struct Region<'a> {
    base: u64,
    block: Block<'a>,
    /// The bytes before this offset are read-only.
    writable_from: u64,
    /// The contents when the dispatch began, kept from its first write on.
    stale: Option<Block<'a>>,
}

/// Global memory. Each region has 8 GiB of addresses to itself, and lies across a multiple of
/// 4 GiB in their middle, so that a stray access hits nothing and a lost carry shows.
#[derive(Default)]
pub(crate) struct Global<'a> {
    regions: Vec<Region<'a>>,
}

impl<'a> Global<'a> {
    const SLOT_BITS: u32 = 33;
    const ALIGNMENT: u64 = 256;

    /// Where the region with the given index and length starts.
    pub fn base(index: usize, len: usize) -> u64 {
        ((index as u64 + 1) << Self::SLOT_BITS) + (1 << 32)
            - len as u64 / 2 / Self::ALIGNMENT * Self::ALIGNMENT
    }

    /// Memory that holds only the image of a code object, as region 0.
    pub fn with_image(image: &'a [u8], writable_from: u64) -> Self {
        let mut global = Self::default();
        global.map(Block { bytes: image.into(), len: image.len() }, writable_from);
        global
    }

    pub fn map(&mut self, block: Block<'a>, writable_from: u64) -> u64 {
        let base = Self::base(self.regions.len(), block.len);
        self.regions.push(Region { base, block, writable_from, stale: None });
        base
    }

    pub fn regions(&self) -> usize {
        self.regions.len()
    }

    /// Drops all but the first `regions` regions.
    pub fn truncate(&mut self, regions: usize) {
        self.regions.truncate(regions);
    }

    /// Lets scalar loads see what has been stored.
    pub fn invalidate_scalar_cache(&mut self) {
        self.regions.iter_mut().for_each(|region| region.stale = None);
    }

    #[inline]
    fn index(address: u64) -> usize {
        ((address >> Self::SLOT_BITS) as usize).wrapping_sub(1)
    }

    #[inline]
    fn find<'s>(
        &'s self,
        address: u64,
        size: usize,
        within: impl FnOnce(&'s Region<'a>, u64) -> Option<&'s [u8]>,
    ) -> Result<&'s [u8], Fault> {
        let region = self.regions.get(Self::index(address));
        let bytes = region.and_then(|region| within(region, address.wrapping_sub(region.base)));
        bytes.ok_or_else(|| Space::Global.out_of_bounds(address, size))
    }

    /// Exactly the bytes asked for, without the allowance of [`Block::load`].
    pub fn contents(&self, address: u64, size: usize) -> Result<&[u8], Fault> {
        self.find(address, size, |region, offset| {
            region.block.contents().get(offset as usize..)?.get(..size)
        })
    }

    #[inline]
    pub fn load(&self, address: u64, size: usize) -> Result<&[u8], Fault> {
        self.find(address, size, |region, offset| region.block.load(offset, size))
    }

    /// What the scalar cache holds, which never sees the stores of the running dispatch.
    pub fn load_scalar(&self, address: u64, size: usize) -> Result<&[u8], Fault> {
        self.find(address, size, |region, offset| {
            region.stale.as_ref().unwrap_or(&region.block).load(offset, size)
        })
    }

    #[inline]
    fn writable(&mut self, address: u64, size: usize) -> Result<&mut Region<'a>, Fault> {
        let region = self
            .regions
            .get_mut(Self::index(address))
            .ok_or_else(|| Space::Global.out_of_bounds(address, size))?;
        if address.wrapping_sub(region.base) < region.writable_from.min(region.block.len as u64) {
            return Err(Fault::ReadOnly { address });
        }
        Ok(region)
    }

    /// Bytes for a wave to change, unseen by the scalar cache.
    #[inline]
    pub fn modify(&mut self, address: u64, size: usize) -> Result<&mut [u8], Fault> {
        let region = self.writable(address, size)?;
        region.stale.get_or_insert_with(|| region.block.clone());
        region.modify(address, size)
    }

    /// Bytes for the host to change.
    pub fn overwrite(&mut self, address: u64, size: usize) -> Result<&mut [u8], Fault> {
        self.writable(address, size)?.modify(address, size)
    }
}

impl Region<'_> {
    #[inline]
    fn modify(&mut self, address: u64, size: usize) -> Result<&mut [u8], Fault> {
        self.block
            .modify(address.wrapping_sub(self.base), size)
            .ok_or_else(|| Space::Global.out_of_bounds(address, size))
    }
}

impl Space {
    pub(crate) fn out_of_bounds(self, address: u64, size: usize) -> Fault {
        Fault::OutOfBounds { space: self, address, size }
    }
}

/// The scratch memory of one wave. It is filled on demand, as most of a stack is never touched.
#[derive(Clone)]
pub(crate) struct Scratch {
    /// Bytes from [`SCRATCH_BASE`] to this wave's part.
    pub wave_offset: u32,
    /// Bytes per lane.
    pub size: u32,
    lanes: usize,
    stride: usize,
    bytes: Vec<u8>,
    junk: Junk,
}

impl Scratch {
    pub fn new(size: u32, lanes: usize, wave_offset: u32, seed: u64) -> Self {
        Self { wave_offset, size, lanes, stride: 0, bytes: Vec::new(), junk: Junk::new(seed) }
    }

    pub fn address(&self) -> u64 {
        SCRATCH_BASE + u64::from(self.wave_offset)
    }

    #[inline]
    pub fn modify(&mut self, lane: usize, offset: u64, size: usize) -> Result<&mut [u8], Fault> {
        let end = offset.saturating_add(size as u64);
        if end > self.size.into() {
            return Err(Space::Private.out_of_bounds(offset, size));
        }
        if end as usize > self.stride {
            self.grow((end as usize).next_power_of_two());
        }
        Ok(&mut self.bytes[lane * self.stride + offset as usize..][..size])
    }

    fn grow(&mut self, stride: usize) {
        let mut bytes = self.junk.bytes(stride * self.lanes);
        for lane in 0..self.lanes {
            bytes[lane * stride..][..self.stride]
                .copy_from_slice(&self.bytes[lane * self.stride..][..self.stride]);
        }
        (self.bytes, self.stride) = (bytes, stride);
    }
}
