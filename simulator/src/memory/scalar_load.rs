//! Loads through the scalar cache.

use super::address::{buffer_base, stride};
use super::{Global, Space};
use crate::Fault;
use crate::wave::{ScalarRegister, Uniform, Wave};

/// `s_load_*` and `s_buffer_load_*`.
pub(crate) struct ScalarLoad {
    pub to: ScalarRegister,
    pub size: usize,
    /// Whether a byte or a half is sign-extended.
    pub signed: bool,
    pub base: ScalarRegister,
    /// Whether `base` is a buffer descriptor, and not an address.
    pub buffer: bool,
    pub offset: Uniform,
    pub immediate: i64,
    /// Whether it is coherent, as a wait for another wave's signal is.
    pub signals: bool,
}

impl ScalarLoad {
    /// Its address, and the bytes that pass the range check.
    pub fn locate(&self, wave: &Wave) -> Result<(u64, usize), Fault> {
        let offset = i64::from(wave.uniform(self.offset) as u32) + self.immediate;
        if offset < 0 && !matches!(self.offset, Uniform::Constant(_)) {
            return Err(Fault::Addressing("the offsets of a scalar load add up to less than zero"));
        }
        let alignment = self.size.min(4);
        let (base, size) = if self.buffer {
            let stride = stride(wave.dword(self.base.plus(1))).max(1);
            let in_range = i64::from(wave.dword(self.base.plus(2))) * i64::from(stride) - offset;
            (
                buffer_base(self.base, Uniform::Constant(0), wave),
                (in_range.max(0) as usize / alignment * alignment).min(self.size),
            )
        } else {
            (wave.pair(self.base), self.size)
        };
        let address = base.wrapping_add_signed(offset);
        // The hardware drops the low bits of each part, not of their sum.
        let parts = [address, base, self.immediate.cast_unsigned()];
        if let Some(address) = parts.into_iter().find(|part| !part.is_multiple_of(alignment as u64))
        {
            return Err(Fault::Misaligned { space: Space::Global, address, alignment });
        }
        Ok((address, size))
    }

    pub fn execute(&self, wave: &mut Wave, global: &Global<'_>) -> Result<(), Fault> {
        let (address, size) = self.locate(wave)?;
        let loaded = &mut wave.scalars[self.to.0.into()..][..self.size.div_ceil(4)];
        loaded.fill(0);
        if size > 0 {
            global.load_scalar(address, size, loaded)?;
        }
        if self.signed {
            let unused = 32 - 8 * self.size;
            loaded[0] = ((loaded[0] as i32) << unused >> unused) as u32;
        }
        Ok(())
    }
}
