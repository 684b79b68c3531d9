//! Conversions that scale by a power of two, or round at random.

use super::Selector;
use super::valu::{Draft, Source};
use super::values::Words;
use crate::mir::{Class, Operand, Role};
use cranelift_codegen::ir::{Inst, Type, Value, types};
use halfwave_gpu_ir::{Intrinsic, Result};
use halfwave_machine_code::{Conversion, Element, Modifiers, Opcode, OperandClass, Slot};
use smallvec::SmallVec;

fn element_of(ty: Type) -> Option<Element> {
    match ty.lane_type() {
        types::F32 => Some(Element::F32),
        types::F16 => Some(Element::F16),
        types::I16 => Some(Element::Bf16),
        _ => None,
    }
}

impl Selector<'_> {
    pub(super) fn conversion(
        &mut self,
        inst: Inst,
        intrinsic: Intrinsic,
        args: &[Value],
    ) -> Result<()> {
        let result = self.dfg.first_result(inst);
        let words = self.converted(intrinsic, args, self.type_of(result));
        let mut words = words.ok_or_else(|| self.lacks_instruction(intrinsic))?;
        words.resize(self.word_count(result), Operand::UNDEFINED);
        self.define(result, &words);
        Ok(())
    }

    /// The instruction that `intrinsic` is with these operands and a result of type `ty`.
    fn conversion_opcode(
        &self,
        intrinsic: Intrinsic,
        args: &[Value],
        ty: Type,
    ) -> Option<(Opcode, Conversion)> {
        use Intrinsic::*;
        let operand = self.type_of(args[0]);
        let narrow = || Element::FORMATS[self.immediate(args[args.len() - 2]) as usize];
        let (from, to, count) = match intrinsic {
            UnpackScaled => (narrow(), element_of(ty)?, ty.lane_count()),
            NarrowStochastic => (Element::F32, element_of(ty)?, 1),
            _ => (element_of(operand)?, narrow(), operand.lane_count()),
        };
        let stochastic = matches!(intrinsic, NarrowStochastic | PackScaledStochastic);
        Opcode::ALL.iter().filter(|&&opcode| self.target.has(opcode)).find_map(|&opcode| {
            let it = opcode.info().conversion?;
            ((it.from, it.to, it.count.into(), it.stochastic) == (from, to, count, stochastic))
                .then_some((opcode, it))
        })
    }

    fn converted(&mut self, intrinsic: Intrinsic, args: &[Value], ty: Type) -> Option<Words> {
        let (opcode, conversion) = self.conversion_opcode(intrinsic, args, ty)?;
        let Conversion { from, to, count, sources, stochastic, scaled } = conversion;
        let (info, sources) = (opcode.info(), usize::from(sources));
        let narrow_bits = u32::from(count) * from.bits().min(to.bits());
        let part = if scaled { self.immediate(args[args.len() - 1]) } else { 0 };
        if part * narrow_bits >= 32 {
            return None;
        }
        let values = self.words(args[0]);
        let mut inputs: SmallVec<[Words; 3]> = (0..sources)
            .map(|first| values.iter().copied().skip(first).step_by(sources).collect())
            .collect();
        let others = &args[1..][..usize::from(stochastic) + usize::from(scaled)];
        inputs.extend(others.iter().map(|&arg| self.words(arg)));
        let mut draft = self.draft_with_tuples(opcode, &inputs)?;
        // A half is named by the upper of the two bits that would name a byte.
        let byte = (part * narrow_bits / 8) as u8;
        match intrinsic {
            Intrinsic::UnpackScaled if narrow_bits == 16 => draft.mods.op_sel |= part as u8,
            Intrinsic::UnpackScaled => draft.mods.op_sel |= byte,
            _ if scaled && narrow_bits < 32 => {
                draft.mods.op_sel |= byte << (Modifiers::DESTINATION - 1);
                let old = self.piece(args[args.len() - 3]);
                draft.uses.push(self.tied(old));
            }
            _ => {}
        }
        let dwords = info.dsts[0].ty.dwords(self.target);
        let words: Words = (0..dwords).map(|_| self.temp(Class::WORD)).collect();
        self.emit_slotted(opcode, &words, &draft.uses).mods = draft.mods;
        (4 * words.len() <= ty.bytes().max(4) as usize).then_some(words)
    }

    /// A draft whose first sources may be tuples of any length. None if one is too short.
    fn draft_with_tuples(&mut self, opcode: Opcode, inputs: &[Words]) -> Option<Draft> {
        let slots = opcode.info().srcs;
        let is_tuple = |slot: &Slot| slot.class == OperandClass::Vgpr;
        let mut sources = SmallVec::<[Source; 3]>::new();
        for (words, slot) in inputs.iter().zip(&slots) {
            sources.push(match words.get(..slot.ty.dwords(self.target).into())? {
                _ if is_tuple(slot) => Operand::UNDEFINED.into(),
                &[low, high] => [low, high].map(|word| self.in_vector(word)).into(),
                // What a constant is to an operand of narrow elements is not documented.
                [word] if slot.ty.is_packed() || slot.ty.is_16_bit() => {
                    let word = self.widened(*word);
                    self.in_vector(word).into()
                }
                words => words[0].into(),
            });
        }
        let mut draft = self.draft(opcode, &sources, false);
        let tuples = slots.iter().take_while(|slot| is_tuple(slot)).count().min(inputs.len());
        draft.uses.retain(|word| word.role >= Role::Slot(tuples as u8));
        for slot in (0..tuples).rev() {
            let words = &inputs[slot][..slots[slot].ty.dwords(self.target).into()];
            draft.uses.insert_from_slice(0, &self.tuple(words, Role::Slot(slot as u8)));
        }
        Some(draft)
    }
}
