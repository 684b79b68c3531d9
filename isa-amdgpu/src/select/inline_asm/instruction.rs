//! One instruction of inline assembly, over pieces in place of its registers.

use super::Registers;
use crate::convention::ABORT_TRAP;
use crate::mir::{self, Bank, Class, Effect, Op, Operand, Place, Role};
use crate::select::Selector;
use crate::select::values::Words;
use halfwave_gpu_ir::AddressSpace;
use halfwave_machine_code::{
    self as mc, Accesses, Extra, Flow, Form, Info, Inst, Opcode, OperandType, OtherHalf, Space,
    Special, Unit, Unused, slot,
};

/// Success, or why the instruction cannot be used.
type Outcome<T = ()> = Result<T, &'static str>;

#[derive(Clone, Copy)]
pub(super) struct Statement<'a> {
    pub inst: &'a Inst,
    pub is_volatile: bool,
    /// A later instruction reads the SCC that it writes.
    pub keeps_scc: bool,
}

fn is_renamed(operand: mc::Operand) -> bool {
    use mc::Operand::{Agpr, Sgpr, Special as Named, Vgpr};
    matches!(operand, Sgpr(_) | Vgpr(_) | Agpr(_) | Named(Special::VccLo | Special::VccHi))
}

/// A scalar instruction that updates its destination, as one that names it as a source too.
fn untied(inst: &Inst) -> Inst {
    let (own, constant) = (inst.dsts[0], mc::Operand::Literal(inst.mods.imm as u32));
    let (opcode, sources) = match inst.opcode {
        Opcode::SAddkI32 => (Opcode::SAddI32, [own, constant]),
        Opcode::SMulkI32 => (Opcode::SMulI32, [own, constant]),
        Opcode::SCmovkI32 => (Opcode::SCselectB32, [constant, own]),
        Opcode::SCmovB32 => (Opcode::SCselectB32, [inst.srcs[0], own]),
        Opcode::SCmovB64 => (Opcode::SCselectB64, [inst.srcs[0], own]),
        _ => return *inst,
    };
    Inst::new(opcode).with_dsts(inst.dsts).with_srcs(sources)
}

fn effect(info: &Info, is_volatile: bool) -> Effect {
    match info.memory.map(|memory| memory.space) {
        // It is taken to reach any memory, as a load into LDS does.
        Some(_) if info.loads_to_lds() => Effect::Ordered(Some(AddressSpace::Flat)),
        Some(Space::Flat) => Effect::Ordered(Some(AddressSpace::Flat)),
        Some(Space::Lds) => Effect::Ordered(Some(AddressSpace::Lds)),
        Some(Space::Scratch) => Effect::Ordered(Some(AddressSpace::Private)),
        Some(_) => Effect::Ordered(Some(AddressSpace::Global)),
        None if is_volatile || info.side_effects || info.reads_m0 => Effect::Ordered(None),
        None => Effect::None,
    }
}

impl Selector<'_> {
    /// The sources are read from `earlier` if that is given.
    pub(super) fn translate(
        &mut self,
        statement: Statement,
        earlier: Option<&Registers>,
        registers: &mut Registers,
    ) -> Outcome {
        use Opcode::*;
        let (inst, info) = (statement.inst, statement.inst.opcode.info());
        let word = |slot: usize| earlier.unwrap_or(registers).read(inst.srcs[slot], 1)[0];
        match inst.opcode {
            SWaitcnt => {
                _ = self.ordered(Op::Wait(Accesses::of_waitcnt(inst.mods.imm as u16, self.target)))
            }
            _ if info.awaits_counters && inst.opcode != SWaitcntDepctr => {
                self.ordered(Op::Wait(Accesses::ALL));
            }
            // These describe the instructions around them, which may move.
            SDelayAlu | SWaitcntDepctr | SClause => {}
            STrap if inst.mods.imm == ABORT_TRAP => _ = self.ordered(Op::Trap),
            SEndpgm => _ = self.ordered(Op::End),
            VAccvgprReadB32 | VAccvgprWriteB32 | VAccvgprMovB32 => {
                let value = if is_renamed(inst.srcs[0]) { word(0) } else { inst.srcs[0].into() };
                let copy = self.in_own_vector(value);
                registers.write(inst.dsts[0], &[copy]);
            }
            VSwapB32 => {
                let [a, b] = inst.dsts.map(|register| registers.read(register, 1));
                registers.write(inst.dsts[0], &b);
                registers.write(inst.dsts[1], &a);
            }
            _ if mir::swaps_lanes(info) => {
                let words = inst.dsts.map(|register| registers.read(register, 1)[0]);
                let swapped = self.swap_words(inst.opcode, words, inst.mods.op_sel);
                registers.write(inst.dsts[0], &swapped[..1]);
                registers.write(inst.dsts[1], &swapped[1..]);
            }
            VWritelaneB32 => {
                let piece = |slot: usize| match inst.srcs[slot].constant_value(OperandType::I32) {
                    Some(bits) => Operand::constant(bits as u32),
                    None if is_renamed(inst.srcs[slot]) => word(slot),
                    None => inst.srcs[slot].into(),
                };
                let (value, lane, old) = (piece(0), piece(1), piece(2));
                let [value, lane] = [value, lane].map(|word| self.renamed_scalar(word));
                let written = self.write_lane(value, lane, old);
                registers.write(inst.dsts[0], &[written]);
            }
            _ if info.gws => self.global_wave_sync(inst.opcode, word(slot::ADDRESS), inst.mods.imm),
            _ if info.flow != Flow::Next => return Err("it changes the flow of control"),
            _ if info.relative => return Err("it indexes registers"),
            _ if info.writes_exec => return Err("it writes EXEC"),
            _ if info.writes_m0 || inst.opcode == VSwapB16 => {
                return Err("its operands are implied");
            }
            _ => {
                let inst = &untied(inst);
                return self.translate_plainly(Statement { inst, ..statement }, earlier, registers);
            }
        }
        Ok(())
    }

    fn renamed_scalar(&mut self, word: Operand) -> Operand {
        if matches!(word.place, Place::Fixed(_)) {
            self.salu(Opcode::SMovB32, [word])
        } else {
            word
        }
    }

    fn translate_plainly(
        &mut self,
        Statement { inst, is_volatile, keeps_scc }: Statement,
        earlier: Option<&Registers>,
        registers: &mut Registers,
    ) -> Outcome {
        let info = inst.opcode.info();
        let has_mask = info.srcs.iter().chain(&info.dsts).any(|slot| slot.ty == OperandType::Mask);
        if has_mask && matches!(inst.form, Form::Sdwa | Form::Dpp) {
            return Err("this form ties it to `vcc`");
        }
        let uses = self.translate_sources(inst, earlier.unwrap_or(registers))?;
        let defs = self.translate_results(inst, registers)?;
        if info.reads_scc {
            let scc = registers.scc.ok_or("nothing before it sets SCC")?;
            self.emit(Opcode::SCmpLgU32, &[], &[scc, mc::Operand::ZERO.into()]);
        }
        self.entry.reads_lds_limit |= inst.opcode.reads_m0(self.target) && !info.reads_m0;
        self.mir.outline.accesses_scratch |=
            info.memory.is_some_and(|it| it.space == Space::Scratch);
        let writes_m0 = inst.dsts.contains(&mc::Operand::M0);
        let reads_m0 = inst.srcs.contains(&mc::Operand::M0);
        let aux = inst.mods.cache.to_aux(self.target);
        let emitted = self.emit_slotted(inst.opcode, &defs, &uses);
        let keeps_form = inst.form == Form::Sdwa || inst.form.is_dpp();
        emitted.form = if keeps_form { inst.form } else { Form::Native };
        emitted.mods = mc::Modifiers { cache: Default::default(), ..inst.mods };
        emitted.policy = mir::Policy { aux, ..Default::default() };
        emitted.effect = effect(info, is_volatile || writes_m0 || reads_m0);
        emitted.glued = info.reads_scc;
        if info.writes_scc {
            registers.scc = keeps_scc.then(|| self.temp(Class::scalar(1)));
        }
        if let Some(scc) = registers.scc.filter(|_| keeps_scc) {
            let choices = [1, 0].map(|bits| Operand::word(bits, self.target));
            self.emit(Opcode::SCselectB32, &[scc], &choices).glued = true;
        }
        Ok(())
    }

    fn translate_sources(&mut self, inst: &Inst, registers: &Registers) -> Outcome<Vec<Operand>> {
        let (info, mut uses) = (inst.opcode.info(), Vec::new());
        let is_tied = |slot| info.is_tied(slot) || slot == slot::DATA && returns_in_data(inst);
        for (slot, &source) in inst.srcs.iter().enumerate().filter(|it| !is_tied(it.0)) {
            let role = Role::Slot(slot as u8);
            let words = || registers.read(source, inst.src_dwords(slot, self.target));
            match (source, Bank::of(source)) {
                (mc::Operand::None, _) => {}
                (mc::Operand::Special(Special::Scc | Special::Vccz), _) => {
                    return Err("it reads a flag as an operand");
                }
                _ if !is_renamed(source) => uses.push(Operand::from(source).with_role(role)),
                (_, Some(Bank::Scalar)) => uses.push(self.scalar_tuple(&words()).with_role(role)),
                _ => uses.extend(self.tuple(&words(), role)),
            }
        }
        if let Extra::Scaled { b_scales, .. } = inst.mods.extra {
            uses.extend(
                self.tuple(&registers.read(mc::Operand::Vgpr(b_scales), 1), Role::B_SCALES),
            );
        }
        if info.reads_vcc {
            let mask =
                self.scalar_tuple(&registers.read(mc::Operand::VCC, self.target.mask_dwords()));
            uses.push(mask.with_role(Role::ImplicitVcc));
        }
        let old = registers.read(inst.dsts[0], self.result_dwords(inst, 0));
        let is_scalar = Bank::of(inst.dsts[0]) == Some(Bank::Scalar);
        let is_defined = old.iter().any(|word| word.place != Place::Undefined);
        if is_scalar && info.tied.is_some() {
            return Err("it updates an SGPR in place");
        } else if is_defined && !is_scalar && self.keeps_old_bits(inst) {
            uses.extend(self.tuple(&old, Role::Tied));
        }
        Ok(uses)
    }

    /// Whether any bit of any lane of its destination may stay, or count as a source.
    fn keeps_old_bits(&self, inst: &Inst) -> bool {
        let info = inst.opcode.info();
        let keeps_half = info.dsts[0].ty.is_16_bit()
            && (info.memory.is_some() || inst.opcode.other_half(self.target) != OtherHalf::Zeroed);
        let preserves =
            matches!(inst.mods.extra, Extra::Sdwa(it) if it.dst_unused == Unused::Preserve);
        let may_skip_lanes = inst.form.is_dpp() || info.cross_lane && info.unit == Unit::Valu;
        info.tied.is_some()
            || returns_in_data(inst)
            || keeps_half
            || preserves
            || may_skip_lanes && info.matrix.is_none()
    }

    fn result_dwords(&self, inst: &Inst, position: usize) -> u8 {
        let slot = Role::Slot(position as u8).described_by(inst.opcode.info(), true);
        slot.map_or(0, |slot| slot.ty.dwords(self.target))
    }

    fn translate_results(
        &mut self,
        inst: &Inst,
        registers: &mut Registers,
    ) -> Outcome<Vec<Operand>> {
        let mut defs = Vec::new();
        for (position, &register) in inst.dsts.iter().enumerate() {
            let (role, dwords) = (Role::Slot(position as u8), self.result_dwords(inst, position));
            let words: Words = match (register, Bank::of(register)) {
                (mc::Operand::None, _) => continue,
                (mc::Operand::M0 | mc::Operand::NULL, _) => {
                    registers.has_written_m0 |= register == mc::Operand::M0;
                    defs.push(Operand::from(register).with_role(role));
                    continue;
                }
                (mc::Operand::Special(Special::ExecLo | Special::ExecHi), _) => {
                    return Err("it writes EXEC");
                }
                _ if !is_renamed(register) => return Err("it writes a special register"),
                (_, Some(Bank::Scalar)) => {
                    let tuple = self.temp(Class::scalar(dwords));
                    self.wide_dwords += if dwords > 4 { dwords.into() } else { 0 };
                    if self.wide_dwords > self.subject.wide_dwords
                        || dwords > 4 && self.mir.outline.calls
                    {
                        return Err("too few SGPRs are free for so wide a result");
                    }
                    defs.push(tuple.with_role(role));
                    (0..dwords).map(|dword| tuple.at_dword(dword)).collect()
                }
                _ => {
                    let words: Words = (0..dwords).map(|_| self.temp(Class::WORD)).collect();
                    defs.extend(words.iter().map(|word| word.with_role(role)));
                    words
                }
            };
            registers.write(register, &words);
        }
        Ok(defs)
    }
}

fn returns_in_data(inst: &Inst) -> bool {
    mir::returns_in_data(inst.opcode.info()) && inst.dsts[0] != mc::Operand::None
}
