//! Private memory.

use super::Space;
use crate::Fault;
use crate::junk::Junk;

/// Where scratch memory lies. Adding a wave's offset to it carries into the high dword.
pub(crate) const SCRATCH_BASE: u64 = 0xfffe_ffff_ff00;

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
