//! `ds_append` and `ds_consume`.

use super::{Block, Space, little_endian};
use crate::Fault;
use crate::wave::{ScalarRegister, VectorRegister, Wave, active_lanes};

/// Adds the number of active lanes to the LDS dword at `m0` plus an offset, or takes it off.
pub(crate) struct LaneCounter {
    pub offset: u32,
    pub consumes: bool,
    /// Where each lane gets the same old value.
    pub old: VectorRegister,
}

impl LaneCounter {
    pub fn execute(&self, wave: &mut Wave, lds: &mut Block<'_>) -> Result<(), Fault> {
        let exec = wave.exec();
        if exec == 0 {
            return Ok(());
        }
        let address = u64::from(wave.dword(ScalarRegister::M0)) + u64::from(self.offset);
        if !address.is_multiple_of(4) {
            return Err(Fault::Misaligned { space: Space::Lds, address, alignment: 4 });
        }
        let bytes = lds.modify(address, 4).ok_or_else(|| Space::Lds.out_of_bounds(address, 4))?;
        let (old, lanes) = (little_endian(bytes) as u32, exec.count_ones());
        let new = if self.consumes { old.wrapping_sub(lanes) } else { old.wrapping_add(lanes) };
        bytes.copy_from_slice(&new.to_le_bytes());
        active_lanes(exec).for_each(|lane| wave.lanes_mut(self.old)[lane] = old);
        Ok(())
    }
}
