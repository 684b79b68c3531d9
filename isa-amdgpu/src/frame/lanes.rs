//! Where spilled SGPRs go.

use crate::convention;
use crate::mir::{Function, Inst, Operand};
use halfwave_machine_code::{self as mc, Opcode};

/// The VGPRs whose lanes hold spilled SGPRs. They lie above all that the vector allocator used.
#[derive(Clone, Copy)]
pub(crate) struct LaneRegisters {
    pub first: u32,
    /// As [`call_clobbers`](crate::mir::Function::call_clobbers): they must outlive calls.
    pub call_clobbers: u32,
    pub wave_size: u32,
    /// If VGPRs are short, how many hold lanes for good. One more is a window on the others, which
    /// are [paged](Inst::page).
    pub resident: Option<u32>,
}

impl LaneRegisters {
    /// The registers that hold this many lanes.
    pub fn holding(self, lanes: u32) -> impl Iterator<Item = u32> {
        let usable = (self.first..).filter(move |&register| {
            register >= self.call_clobbers || convention::saves_vgpr(register)
        });
        let most = self.resident.map_or(u32::MAX, |resident| resident + 1);
        usable.take(lanes.div_ceil(self.wave_size).min(most) as usize)
    }

    /// Whether there are names for the registers that hold this many lanes.
    pub fn can_name(self, lanes: u32) -> bool {
        self.holding(lanes).all(|register| u8::try_from(register).is_ok())
    }

    /// The register and the lane within it of spill lane `lane`.
    pub fn locate(self, lane: u32) -> [mc::Operand; 2] {
        let register = self.holding(lane + 1).last().unwrap_or(self.first);
        let lane = mc::Operand::inline_integer((lane % self.wave_size).into())
            .expect("a lane number is inline");
        // A register past the limit makes the driver try again with a lower one.
        [mc::Operand::Vgpr(register as u8), lane]
    }

    /// The page that has `lane`, from 1, or 0 if it is resident.
    pub fn page(self, lane: u32) -> u32 {
        self.resident.map_or(0, |resident| (lane / self.wave_size + 1).saturating_sub(resident))
    }

    /// The register through which paged lanes are reached.
    pub fn window(self) -> mc::Operand {
        self.locate(self.resident.unwrap_or(0) * self.wave_size)[0]
    }

    /// Copies an SGPR to spill lane `lane`.
    pub fn write(self, function: &mut Function, lane: u32, from: Operand) -> Inst {
        let [register, number] = self.locate(lane).map(Operand::from);
        function
            .plain_inst(Opcode::VWritelaneB32, &[register], &[from, number])
            .on_page(self.page(lane))
    }

    /// Copies spill lane `lane` to an SGPR.
    pub fn read(self, function: &mut Function, lane: u32, to: Operand) -> Inst {
        let sources = self.locate(lane).map(Operand::from);
        function.plain_inst(Opcode::VReadlaneB32, &[to], &sources).on_page(self.page(lane))
    }
}
