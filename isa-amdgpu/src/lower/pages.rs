//! Spill lanes that no VGPR is left for. They lie in the frame, a register's worth to a page, and
//! one VGPR holds the page that is in use.

use super::Lowering;
use super::stack::Direction;
use crate::frame::SAVED_EXEC;
use crate::mir::{self, MaskOp};
use halfwave_machine_code::{Opcode, Operand, Part};

/// The page that is in its VGPR. None is between blocks.
#[derive(Clone, Copy)]
pub(super) struct Window {
    page: u32,
    is_dirty: bool,
}

impl Lowering<'_> {
    /// Brings in the page that `inst` reads or writes a lane of, if it does.
    pub(super) fn turn_to_page(&mut self, inst: &mir::Inst) {
        let writes = inst.opcode() == Some(Opcode::VWritelaneB32);
        let Some(page) = inst.page() else { return };
        let is_dirty = match self.window {
            Some(window) if window.page == page => window.is_dirty,
            _ => {
                self.exchange_page(Some(page));
                false
            }
        };
        self.window = Some(Window { page, is_dirty: is_dirty || writes });
    }

    /// Stores the page in the window if it has changed, and loads `next`.
    pub(super) fn exchange_page(&mut self, next: Option<u32>) {
        let dirty = self.window.take().filter(|window| window.is_dirty).map(|window| window.page);
        if dirty.or(next).is_none() {
            return;
        }
        let (copy, saved) = (MaskOp::Move.opcode(self.target), Operand::Sgpr(SAVED_EXEC));
        self.push(copy, [saved], [Operand::EXEC]);
        self.push(copy, [Operand::EXEC], [self.constant(u32::MAX)]);
        for (page, direction) in [(dirty, Direction::Save), (next, Direction::Restore)] {
            if let Some(offset) = page.map(|page| self.frame.page_offset(page)) {
                self.transfer(direction, self.frame.lanes.window(), Part::Whole, offset);
            }
        }
        self.push(copy, [Operand::EXEC], [saved]);
    }
}
