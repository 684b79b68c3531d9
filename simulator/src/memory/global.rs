//! Global memory, and what the scalar cache still holds of it.

use std::ops::Range;

use super::{Block, Space};
use crate::Fault;

/// The unit in which overwritten bytes are kept for the scalar cache.
const PAGE_BYTES: usize = 1024;
/// The most pages that are kept. A real cache, too, lets go of old contents in the end.
const MAX_STALE_PAGES: usize = (64 << 20) / PAGE_BYTES;

#[derive(Clone)]
struct Region<'a> {
    base: u64,
    block: Block<'a>,
    /// The bytes before this offset are read-only.
    writable_from: u64,
    /// The old contents of each page that a wave has written. It is empty until one does.
    stale: Vec<Option<Box<[u8]>>>,
}

/// Global memory. Each region has 8 GiB of addresses to itself, and lies across a multiple of
/// 4 GiB in their middle, so that a stray access hits nothing and a lost carry shows.
#[derive(Clone, Default)]
pub(crate) struct Global<'a> {
    regions: Vec<Region<'a>>,
    /// The region and number of each page whose old contents are kept.
    stale_pages: Vec<(usize, usize)>,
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
        global.map(Block::borrowed(image), writable_from);
        global
    }

    pub fn map(&mut self, block: Block<'a>, writable_from: u64) -> u64 {
        let base = Self::base(self.regions.len(), block.contents().len());
        self.regions.push(Region { base, block, writable_from, stale: Vec::new() });
        base
    }

    pub fn regions(&self) -> usize {
        self.regions.len()
    }

    /// An address above every region, and below any that is yet to come.
    pub fn end(&self) -> u64 {
        (self.regions.len() as u64 + 1) << Self::SLOT_BITS
    }

    pub fn buffers(&self) -> impl Iterator<Item = &[u8]> {
        self.regions.iter().map(|region| region.block.contents())
    }

    /// Ends a dispatch: drops all but the first `regions` regions, and empties the scalar cache.
    pub fn truncate(&mut self, regions: usize) {
        self.invalidate_scalar_cache();
        self.regions.truncate(regions);
    }

    /// Lets scalar loads see what has been stored.
    pub fn invalidate_scalar_cache(&mut self) {
        for (region, page) in self.stale_pages.drain(..) {
            self.regions[region].stale[page] = None;
        }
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

    /// Fills `dwords` with `size` bytes from an aligned address through the scalar cache, which does
    /// not see the stores of the running dispatch.
    pub fn load_scalar(&self, address: u64, size: usize, dwords: &mut [u32]) -> Result<(), Fault> {
        let current = self.load(address, size)?.chunks(4);
        let region = &self.regions[Self::index(address)];
        let offsets = ((address - region.base) as usize..).step_by(4);
        for ((dword, current), offset) in dwords.iter_mut().zip(current).zip(offsets) {
            let stale =
                region.stale_dword(offset & !3).map(|old| &old[offset % 4..][..current.len()]);
            *dword = super::little_endian(stale.unwrap_or(current)) as u32;
        }
        Ok(())
    }

    /// The index of the region that may be written at `address`, and the range in it.
    #[inline]
    fn writable(&self, address: u64, size: usize) -> Result<(usize, Range<usize>), Fault> {
        let (index, outside) =
            (Self::index(address), || Space::Global.out_of_bounds(address, size));
        let region = self.regions.get(index).ok_or_else(outside)?;
        let (offset, len) =
            (address.wrapping_sub(region.base), region.block.contents().len() as u64);
        if offset < region.writable_from.min(len) {
            Err(Fault::ReadOnly { address })
        } else if offset.saturating_add(size as u64) > len {
            Err(outside())
        } else {
            Ok((index, offset as usize..offset as usize + size))
        }
    }

    /// Bytes for a wave to change, unseen by the scalar cache. They are less than a page.
    #[inline]
    pub fn modify(&mut self, address: u64, size: usize) -> Result<&mut [u8], Fault> {
        let (region, range) = self.writable(address, size)?;
        for page in [range.start / PAGE_BYTES, (range.end - 1) / PAGE_BYTES] {
            if self.regions[region].stale.get(page).is_none_or(Option::is_none) {
                self.keep_stale(region, page);
            }
        }
        Ok(&mut self.regions[region].block.contents_mut()[range])
    }

    /// Bytes for the host to change.
    pub fn overwrite(&mut self, address: u64, size: usize) -> Result<&mut [u8], Fault> {
        let (region, range) = self.writable(address, size)?;
        Ok(&mut self.regions[region].block.contents_mut()[range])
    }

    #[cold]
    fn keep_stale(&mut self, region: usize, page: usize) {
        if self.stale_pages.len() == MAX_STALE_PAGES {
            self.invalidate_scalar_cache();
        }
        self.stale_pages.push((region, page));
        let Region { block, stale, .. } = &mut self.regions[region];
        let mut pages = block.padded().chunks(PAGE_BYTES);
        stale.resize(pages.len(), None);
        stale[page] = pages.nth(page).map(Box::from);
    }
}

impl Region<'_> {
    fn stale_dword(&self, offset: usize) -> Option<&[u8; 4]> {
        self.stale.get(offset / PAGE_BYTES)?.as_ref()?[offset % PAGE_BYTES..].first_chunk()
    }
}
