//! Clocks, the float mode, scheduling hints, messages, the global wave sync, and the end of the wave.

use super::Selector;
use super::values::constant_of;
use crate::mir::{Class, Effect, Op, Operand, Place, Role};
use crate::schedule::Group;
use cranelift_codegen::ir::{Inst, Value};
use halfwave_gpu_ir::{Error, Intrinsic, Result};
use halfwave_machine_code::{
    self as mc, HardwareField, HardwareRegister, Message, Opcode, Special,
};

/// The bits of the `SHADER_CYCLES` register.
const CYCLE_BITS: u8 = 20;

impl Selector<'_> {
    pub(super) fn system(
        &mut self,
        inst: Inst,
        intrinsic: Intrinsic,
        args: &[Value],
    ) -> Result<()> {
        let words = match intrinsic {
            Intrinsic::Clock => self.clock(),
            Intrinsic::SteadyClock => self.steady_clock(),
            Intrinsic::GetMode => [self.read_scalar(Opcode::SGetregB32, self.mode_field(args)?); 2],
            Intrinsic::SetMode => return self.set_mode(args),
            Intrinsic::SendMessage => {
                let data = self.piece(args[1]);
                self.set_m0(data);
                self.ordered(Opcode::SSendmsg).mods.imm = self.immediate(args[0]) as i32;
                self.restore_m0();
                return Ok(());
            }
            _ => {
                self.ordered(Op::End);
                return Ok(());
            }
        };
        let result = self.dfg.first_result(inst);
        self.define(result, &words[..self.word_count(result)]);
        Ok(())
    }

    pub(super) fn scheduling_hint(&mut self, intrinsic: Intrinsic, args: &[Value]) {
        let argument = |index: usize| self.immediate(args[index]);
        let (op, imm) = match intrinsic {
            Intrinsic::SetPriority => (Opcode::SSetprio.into(), argument(0)),
            Intrinsic::ScheduleBarrier => (Op::ScheduleBarrier, 0),
            _ => (Op::ScheduleGroup, Group::new(argument(0), argument(1)).bits()),
        };
        self.ordered(op).mods.imm = imm as i32;
    }

    fn read_scalar(&mut self, opcode: Opcode, imm: u16) -> Operand {
        let result = self.temp(Class::scalar(opcode.info().dsts[0].ty.dwords(self.target)));
        let inst = self.emit(opcode, &[result], &[]);
        (inst.effect, inst.mods.imm) = (Effect::Ordered(None), imm.into());
        result
    }

    fn read_pair(&mut self, opcode: Opcode, imm: u16) -> [Operand; 2] {
        let pair = self.read_scalar(opcode, imm);
        [pair, pair.at_dword(1)]
    }

    fn clock(&mut self) -> [Operand; 2] {
        use HardwareRegister::*;
        let target = self.target;
        let field = |register: HardwareRegister, size| {
            Some(HardwareField { register: register.number(target)?, offset: 0, size }.encode())
        };
        if target.has(Opcode::SMemtime) {
            return self.read_pair(Opcode::SMemtime, 0);
        }
        let Some((low, high)) = field(ShaderCyclesLo, 32).zip(field(ShaderCyclesHi, 32)) else {
            let cycles = field(ShaderCycles, CYCLE_BITS).expect("every target counts cycles");
            return [self.read_scalar(Opcode::SGetregB32, cycles), Operand::ZERO];
        };
        // If the high word moves on meanwhile, the low one was 0 at some point.
        let [before, low, after] =
            [high, low, high].map(|it| self.read_scalar(Opcode::SGetregB32, it));
        let (choices, chosen) =
            (self.scalar_sources([low, Operand::ZERO]), self.temp(Class::scalar(1)));
        self.emit(Opcode::SCmpEqU32, &[], &[before, after]);
        self.emit(Opcode::SCselectB32, &[chosen], &choices).glued = true;
        [chosen, after]
    }

    fn steady_clock(&mut self) -> [Operand; 2] {
        match Message::ReturnRealtime.number(self.target) {
            Some(message) => self.read_pair(Opcode::SSendmsgRtnB64, message.into()),
            None if self.target.has(Opcode::SMemrealtime) => {
                self.read_pair(Opcode::SMemrealtime, 0)
            }
            // LLVM defines the intrinsic so where there is no such counter.
            None => [Operand::ZERO; 2],
        }
    }

    fn mode_field(&self, args: &[Value]) -> Result<u16> {
        let [offset, size] = [args[0], args[1]].map(|arg| self.immediate(arg) as u8);
        let register = HardwareRegister::Mode.number(self.target).filter(|_| size > 0);
        let register =
            register.ok_or_else(|| Error::invalid("a field of the mode has at least one bit"))?;
        Ok(HardwareField { register, offset, size }.encode())
    }

    fn set_mode(&mut self, args: &[Value]) -> Result<()> {
        let (field, word) = (self.mode_field(args)?, self.piece(args[2]));
        let (opcode, source) = match constant_of(word) {
            Some(bits) => (Opcode::SSetregImm32B32, mc::Operand::Literal(bits).into()),
            None => (Opcode::SSetregB32, self.scalar_tuple(&[word])),
        };
        let inst = self.emit(opcode, &[], &[source]);
        (inst.effect, inst.mods.imm) = (Effect::Ordered(None), field.into());
        Ok(())
    }

    /// `m0` must hold the resource's number already.
    pub(super) fn global_wave_sync(&mut self, opcode: Opcode, count: Operand, offset: i32) {
        let processor = self.target.processor;
        let count = if count.place == Place::Undefined { Operand::ZERO } else { count };
        // Only a tuple is allocated with the alignment that the count needs.
        let tuple =
            self.tuple(&vec![count; processor.vgpr_tuple_alignment as usize], Role::ADDRESS);
        let status = processor.hazards.gws_needs_replay.then(|| self.temp(Class::scalar(1)));
        let inst = self.emit_slotted(Op::Gws(opcode), status.as_slice(), &tuple);
        (inst.effect, inst.mods.imm) = (Effect::Ordered(None), offset);
    }

    pub(super) fn set_m0(&mut self, word: Operand) {
        let sources = self.scalar_sources([word]);
        self.emit(Opcode::SMovB32, &[Operand::special(Special::M0)], &sources).effect =
            Effect::Ordered(None);
    }

    /// Some targets check every LDS address against `m0`.
    pub(super) fn restore_m0(&mut self) {
        if Opcode::DsReadB32.reads_m0(self.target) {
            self.set_m0(Operand::ONES);
        }
    }
}
