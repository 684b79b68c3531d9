//! Prologues, epilogues and accesses of the frame.

use super::{Lowering, physical};
use crate::convention::{self, RETURN_ADDRESS, SCRATCH_DESCRIPTOR, STACK_POINTER};
use crate::finish::Order;
use crate::mir::{self, MaskOp, Op, Place};
use crate::scratch;
use halfwave_gpu_ir::{AddressSpace, Result};
use halfwave_machine_code::object::Input;
use halfwave_machine_code::{
    Access, FlatScratchSetup, HardwareField, HardwareRegister, Inst, Opcode, Operand, Part,
    Special, slot,
};

const EXEC: Operand = Operand::Special(Special::ExecLo);
const VCC: Operand = Operand::Special(Special::VccLo);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Save,
    Restore,
}

impl Lowering<'_> {
    pub(super) fn prologue(&mut self) {
        if self.frame.outline.is_callable() {
            self.transfer_saved(Direction::Save);
            self.transfer_return_address(Direction::Save);
            return;
        }
        let input = |input| self.frame.descriptor.input_sgpr(input, self.target);
        let (wave_offset, flat_init) =
            (input(Input::Scratch).map(Operand::Sgpr), input(Input::FlatScratchInit));
        if let Some((offset, init)) = wave_offset.zip(flat_init) {
            let [low, high] =
                [Special::FlatScratchLo, Special::FlatScratchHi].map(Operand::Special);
            let setup = self.target.processor.flat_scratch;
            if setup == FlatScratchSetup::Pointer {
                self.add_to_pair([low, high], init, offset);
            } else if setup == FlatScratchSetup::HardwareRegister {
                let sum = [init, init + 1].map(Operand::Sgpr);
                self.add_to_pair(sum, init, offset);
                let halves = [HardwareRegister::FlatScratchLo, HardwareRegister::FlatScratchHi];
                for (register, half) in
                    halves.iter().filter_map(|it| it.number(self.target)).zip(sum)
                {
                    let field = HardwareField { register, offset: 0, size: 32 };
                    let set = Inst::new(Opcode::SSetregB32).with_srcs([half]);
                    self.code.push(set.with_imm(field.encode().into()));
                }
            } else {
                self.push(Opcode::SMovB32, [low], [Operand::Sgpr(init + 1)]);
                self.push(Opcode::SAddI32, [Operand::Sgpr(init)], [Operand::Sgpr(init), offset]);
                self.push(Opcode::SLshrB32, [high], [Operand::Sgpr(init), self.constant(8)]);
            }
        }
        if let Some(offset) = wave_offset {
            self.add_to_pair(
                [SCRATCH_DESCRIPTOR, SCRATCH_DESCRIPTOR + 1].map(Operand::Sgpr),
                SCRATCH_DESCRIPTOR,
                offset,
            );
        }
        if self.frame.outline.calls {
            self.push(Opcode::SMovB32, [Operand::Sgpr(STACK_POINTER)], [self.frame_step()]);
        }
    }

    fn add_to_pair(&mut self, [low, high]: [Operand; 2], pair: u8, offset: Operand) {
        self.push(Opcode::SAddU32, [low], [Operand::Sgpr(pair), offset]);
        self.push(Opcode::SAddcU32, [high], [Operand::Sgpr(pair + 1), Operand::ZERO]);
    }

    /// What the stack pointer grows by to pass this frame.
    pub(super) fn frame_step(&self) -> Operand {
        self.constant(self.frame.bytes * scratch::pointer_scale(self.target))
    }

    pub(super) fn epilogue(&mut self) {
        if self.frame.outline.is_callable() {
            self.transfer_return_address(Direction::Restore);
            self.transfer_saved(Direction::Restore);
            self.push(Opcode::SSetpcB64, [], [Operand::Sgpr(RETURN_ADDRESS)]);
        } else if self.frame.outline.ends_wave {
            self.push(Opcode::SEndpgm, [], []);
        }
    }

    /// A function that calls keeps its return address in the first two spill lanes.
    fn transfer_return_address(&mut self, direction: Direction) {
        for dword in (0..2).filter(|_| self.frame.outline.calls) {
            let ([register, lane], sgpr) =
                (self.frame.lanes.locate(dword.into()), Operand::Sgpr(RETURN_ADDRESS + dword));
            match direction {
                Direction::Save => {
                    self.push(Opcode::VWritelaneB32, [register], [sgpr, lane, register])
                }
                Direction::Restore => self.push(Opcode::VReadlaneB32, [sgpr], [register, lane]),
            }
        }
    }

    fn transfer_saved(&mut self, direction: Direction) {
        let frame = self.frame;
        let mut offsets = (frame.saves..).step_by(4);
        for (&register, offset) in frame.saved.iter().zip(&mut offsets) {
            self.transfer(direction, Operand::Vgpr(register), Part::Whole, offset);
        }
        // Spill lanes overwrite inactive lanes too, which belong to the caller in every register.
        if frame.lane_count > 0 {
            self.push(MaskOp::SaveAndAdd.opcode(self.target), [VCC], [self.constant(u32::MAX)]);
            for (register, offset) in frame.lanes.holding(frame.lane_count).zip(offsets) {
                self.transfer(direction, Operand::Vgpr(register as u8), Part::Whole, offset);
            }
            self.push(MaskOp::Move.opcode(self.target), [EXEC], [VCC]);
        }
    }

    /// Lowers a spill, a reload or a stack argument.
    pub(super) fn frame_access(
        &mut self,
        inst: &mir::Inst,
        operands: &[mir::Operand],
    ) -> Result<()> {
        let (frame, offset) = (self.frame, inst.mods.imm as u32);
        let (register, part) = (physical(operands[0])?, operands[0].part);
        let direction = if inst.op == Op::Reload { Direction::Restore } else { Direction::Save };
        if inst.op == Op::StackArgument {
            self.transfer(direction, register, part, frame.bytes + offset);
            return Ok(());
        }
        let in_memory =
            |offset: u32| Some(frame.outline.frame_bytes + offset.checked_sub(frame.agpr_bytes)?);
        let bytes = 4 * operands.len() as u32;
        if let Some(offset) = in_memory(offset).filter(|&it| bytes > 4 && self.can_move(it, bytes))
        {
            self.access_frame(direction, register, (bytes as u8, part), offset);
            return Ok(());
        }
        for (&word, offset) in operands.iter().zip((offset..).step_by(4)) {
            let (word, accumulator) =
                (physical(word)?, Operand::Agpr((frame.first_agpr + offset / 4) as u8));
            match (in_memory(offset), direction) {
                (Some(offset), _) => self.transfer(direction, word, part, offset),
                (None, Direction::Save) => {
                    self.push(Opcode::VAccvgprWriteB32, [accumulator], [word])
                }
                (None, Direction::Restore) => {
                    self.push(Opcode::VAccvgprReadB32, [word], [accumulator])
                }
            }
        }
        Ok(())
    }

    /// Whether one instruction can move so many bytes at this offset of the frame.
    fn can_move(&self, offset: u32, bytes: u32) -> bool {
        let has_base = self.frame.outline.is_callable() || offset > scratch::reach(self.target);
        !has_base || scratch::suits_scalar_address(self.target, offset as i32, bytes)
    }

    pub(super) fn transfer(
        &mut self,
        direction: Direction,
        register: Operand,
        part: Part,
        offset: u32,
    ) {
        let bytes = if part == Part::Whole { 4 } else { 2 };
        self.access_frame(direction, register, (bytes, part), offset);
    }

    fn access_frame(
        &mut self,
        direction: Direction,
        register: Operand,
        (bytes, part): (u8, Part),
        offset: u32,
    ) {
        let near = offset % (scratch::reach(self.target) + 1);
        let mut base =
            (self.frame.outline.is_callable()).then_some(Operand::Sgpr(convention::STACK_POINTER));
        if near != offset {
            let (far, distance) = (
                Operand::Sgpr(scratch::FAR_OFFSET),
                self.constant((offset - near) * scratch::pointer_scale(self.target)),
            );
            self.push(Opcode::SAddI32, [far], [base.unwrap_or(Operand::ZERO), distance]);
            base = Some(far);
        }
        let (space, scalars) = scratch::operands(self.target, base.map(Into::into));
        let access = match direction {
            Direction::Restore => Access::Load { bytes, signed: false, part },
            Direction::Save if part == Part::High => Access::Store { bytes, part },
            Direction::Save => Access::store(bytes),
        };
        let mut inst =
            Inst::new(Opcode::memory(space, access).expect("private memory has every size"))
                .with_imm(near as i32);
        *if direction == Direction::Save {
            &mut inst.srcs[slot::DATA]
        } else {
            &mut inst.dsts[0]
        } = register;
        for scalar in scalars {
            if let (Place::Fixed(physical), Some(slot)) = (scalar.place, scalar.role.slot()) {
                inst.srcs[slot] = physical;
            }
        }
        self.code.push_access(inst, AddressSpace::Private, Order::Plain);
    }
}
