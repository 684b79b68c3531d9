//! Where spilled SGPRs go.

use crate::convention;
use halfwave_machine_code as mc;

/// The VGPRs whose lanes hold spilled SGPRs. They lie above all that the vector allocator used.
#[derive(Clone, Copy)]
pub(crate) struct LaneRegisters {
    pub first: u32,
    /// As [`call_clobbers`](crate::mir::Function::call_clobbers): they must outlive calls.
    pub call_clobbers: u32,
    pub wave_size: u32,
}

impl LaneRegisters {
    /// The registers that hold this many lanes.
    pub fn holding(self, lanes: u32) -> impl Iterator<Item = u32> {
        let usable = (self.first..).filter(move |&register| {
            register >= self.call_clobbers || convention::saves_vgpr(register)
        });
        usable.take(lanes.div_ceil(self.wave_size) as usize)
    }

    /// The register and the lane within it of spill lane `lane`.
    pub fn locate(self, lane: u32) -> [mc::Operand; 2] {
        let register = self.holding(lane + 1).last().unwrap_or(self.first);
        let lane = mc::Operand::inline_integer((lane % self.wave_size).into())
            .expect("a lane number is inline");
        // A register past the limit makes the driver try again with a lower one.
        [mc::Operand::Vgpr(register as u8), lane]
    }
}
