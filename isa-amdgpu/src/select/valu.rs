//! Fits pieces into a vector ALU instruction: halves, constants and the constant bus.
//!
//! The table says what each source slot takes, so rules name an opcode and its inputs, and leave
//! the target's restrictions to this file.

use super::Selector;
use super::emit::Made;
use super::values::{constant_of, constant_pair};
use crate::mir::{Class, Operand, Place, Role};
use halfwave_machine_code::{
    self as mc, Extra, Form, Format, Modifiers, Opcode, OperandClass, OperandType, OtherHalf, Part,
    Sdwa, Select,
};
use smallvec::SmallVec;

/// An input of a vector instruction. A narrow piece in a 32-bit slot gets any upper bits.
#[derive(Clone, Copy)]
pub(super) struct Source {
    /// The second word is for 64-bit slots.
    pub words: [Operand; 2],
    pub neg: bool,
    /// For packed math, negates the high element instead.
    pub abs: bool,
    pub op_sel: bool,
    /// Set to depart from the opcode's default.
    pub op_sel_hi: Option<bool>,
    /// Another way to get the same bits, which SDWA makes free.
    pub field: Option<Field>,
}

/// A byte or a half of a word, extended.
#[derive(Clone, Copy)]
pub(super) struct Field {
    pub word: Operand,
    pub select: Select,
    pub signed: bool,
}

impl From<[Operand; 2]> for Source {
    fn from(words: [Operand; 2]) -> Self {
        Self { words, neg: false, abs: false, op_sel: false, op_sel_hi: None, field: None }
    }
}

impl From<Operand> for Source {
    fn from(piece: Operand) -> Self {
        [piece, Operand::UNDEFINED].into()
    }
}

impl From<u32> for Source {
    fn from(bits: u32) -> Self {
        Operand::constant(bits).into()
    }
}

impl Source {
    pub fn has_modifiers(&self) -> bool {
        self.neg || self.abs
    }
}

/// An instruction whose sources are ready, and that has no results yet.
pub(super) struct Draft {
    pub opcode: Opcode,
    pub form: Form,
    pub mods: Modifiers,
    pub uses: SmallVec<[Operand; 6]>,
}

/// What a vector instruction gives.
pub(super) struct Results {
    pub words: [Operand; 2],
    pub carry: Operand,
}

type Sources = SmallVec<[Source; 3]>;

impl Selector<'_> {
    /// An instruction with a result of at most 32 bits, or a lane mask.
    pub(super) fn valu<const N: usize>(
        &mut self,
        opcode: Opcode,
        sources: [impl Into<Source>; N],
    ) -> Operand {
        self.valu_results(opcode, &sources.map(Into::into)).words[0]
    }

    pub(super) fn valu_results(&mut self, opcode: Opcode, sources: &[Source]) -> Results {
        let draft = self.draft(opcode, sources, false);
        self.complete(draft)
    }

    /// As [`Self::valu`], saturating.
    pub(super) fn valu_clamped(&mut self, opcode: Opcode, sources: &[Source]) -> Operand {
        let draft = self.draft(opcode, sources, true);
        self.complete(draft).words[0]
    }

    /// Gives a draft its results, and appends it.
    pub(super) fn complete(&mut self, draft: Draft) -> Results {
        let [first, second] = draft.opcode.info().dsts.map(|slot| slot.ty);
        let mut results = Results { words: [Operand::UNDEFINED; 2], carry: Operand::UNDEFINED };
        let mut defs = SmallVec::<[Operand; 3]>::new();
        let count = if first == OperandType::Mask { 1 } else { first.dwords(self.target).into() };
        for word in &mut results.words[..count] {
            *word = match first {
                OperandType::Mask => self.mask_temp(),
                _ if first.is_16_bit() && self.target.processor.true16 => self.temp(Class::HALF),
                _ => self.temp(Class::WORD),
            };
            defs.push(*word);
        }
        if second == OperandType::Mask {
            results.carry = self.mask_temp();
            defs.push(results.carry.in_slot(1));
        }
        if first.is_16_bit()
            && draft.form == Form::Native
            && draft.opcode.other_half(self.target) == OtherHalf::Zeroed
        {
            self.mark_extended(results.words[0], 16, false);
        }
        let inst = self.emit_slotted(draft.opcode, &defs, &draft.uses);
        (inst.form, inst.mods) = (draft.form, draft.mods);
        results
    }

    pub(super) fn draft(&mut self, opcode: Opcode, sources: &[Source], clamp: bool) -> Draft {
        let mods =
            Modifiers { clamp, op_sel_hi: opcode.neutral_op_sel_hi(), ..Modifiers::default() };
        let mut draft = Draft { opcode, form: Form::Native, mods, uses: SmallVec::new() };
        let mut sources = Sources::from_slice(sources);
        if self.wants_sdwa(opcode, &sources) {
            self.select_fields(&mut draft, &mut sources);
        }
        for (slot, source) in sources.iter_mut().enumerate() {
            self.select_half(draft.opcode, slot, source);
            if source.words[0].temp().is_none() {
                self.negate_to_inline(&draft, slot, source);
                self.narrow_to_inline(&draft, slot, source);
            }
            let mods = &mut draft.mods;
            mods.neg |= u8::from(source.neg) << slot;
            mods.abs |= u8::from(source.abs) << slot;
            mods.op_sel |= u8::from(source.op_sel) << slot;
            if let Some(high) = source.op_sel_hi {
                mods.op_sel_hi = mods.op_sel_hi & !(1 << slot) | u8::from(high) << slot;
            }
        }
        self.place_sources(&mut draft, &sources);
        draft
    }

    pub(super) fn needs_literal(&self, source: &Source, ty: OperandType) -> bool {
        constant_of(source.words[0]).is_some_and(|bits| self.inline(bits.into(), ty).is_none())
    }

    fn wants_sdwa(&self, opcode: Opcode, sources: &[Source]) -> bool {
        let info = opcode.info();
        let literal = || {
            sources.iter().zip(info.srcs).any(|(source, slot)| self.needs_literal(source, slot.ty))
        };
        self.target.processor.sdwa
            && sources.iter().any(|source| {
                source.words[0].part == Part::High || source.field.is_some() && !literal()
            })
            && info.dsts[1].ty == OperandType::None
            && opcode.has_form(self.target, Form::Sdwa)
    }

    fn select_fields(&mut self, draft: &mut Draft, sources: &mut Sources) {
        let mut sdwa = Sdwa::default();
        for (slot, source) in sources.iter_mut().enumerate().take(2) {
            if let Some(field) = source.field {
                (source.words[0], sdwa.src_sel[slot]) = (field.word, field.select);
                sdwa.sext |= u8::from(field.signed) << slot;
            } else if source.words[0].part == Part::High {
                sdwa.src_sel[slot] = Select::Word1;
            }
            source.words[0].part = Part::Whole;
        }
        (draft.form, draft.mods.extra) = (Form::Sdwa, Extra::Sdwa(sdwa));
    }

    /// Makes a narrow piece something that the slot can read.
    fn select_half(&mut self, opcode: Opcode, slot: usize, source: &mut Source) {
        let (piece, ty) = (source.words[0], opcode.info().srcs[slot].ty);
        let reads_half = ty.is_16_bit() || ty.is_packed() || ty == OperandType::Mixed;
        if reads_half && self.target.processor.true16 && self.is_vector(piece) {
            return;
        }
        let selectable = || {
            let allowed = opcode.modifiers(self.target, opcode.general_form(self.target));
            allowed.op_sel >> slot & 1 != 0
                && (self.is_vector(piece) || opcode.format(self.target) == Format::Vop3p)
        };
        if piece.part == Part::High && reads_half && selectable() {
            (source.words[0].part, source.op_sel) = (Part::Whole, true);
        } else {
            source.words[0] = self.widened(piece);
        }
    }

    /// Spells -0 as a negated 0 where no literal would do.
    fn negate_to_inline(&self, draft: &Draft, slot: usize, source: &mut Source) {
        let (opcode, ty) = (draft.opcode, draft.opcode.info().srcs[slot].ty);
        let is_plain_float = matches!(ty, OperandType::F16 | OperandType::F32 | OperandType::F64);
        if is_plain_float
            && !self.target.processor.long_literal
            && constant_pair(source.words) == Some(1 << (ty.bits(self.target) - 1))
            && !opcode.format(self.target).is_short_valu()
            && opcode.modifiers(self.target, Form::Native).neg >> slot & 1 != 0
        {
            *source = Source { neg: true, ..[Operand::ZERO; 2].into() };
        }
    }

    /// Spells an inline constant of mixed precision as an f16. Sources disagree on what one that
    /// is marked as an f32 reads as.
    fn narrow_to_inline(&self, draft: &Draft, slot: usize, source: &mut Source) {
        if draft.opcode.info().srcs[slot].ty == OperandType::Mixed
            && let Some(bits) = constant_of(source.words[0])
            && let Some(half) = mc::Operand::inline_as_half(bits)
        {
            (source.words[0], source.op_sel_hi) = (Operand::constant(half.into()), Some(true));
        }
    }

    fn place_sources(&mut self, draft: &mut Draft, sources: &[Source]) {
        let info = draft.opcode.info();
        let mut bus = Bus {
            room: draft.opcode.constant_bus(self.target) - u32::from(info.reads_vcc),
            taken: SmallVec::new(),
        };
        let mut placed = [None; 3];
        // Masks can be nowhere else. What has a vector copy already, and constants, yield to the rest.
        let priority = |slot: usize| match (info.srcs[slot].ty, sources[slot].words[0]) {
            (OperandType::Mask, _) => Some(0),
            (_, word) if self.is_vector(word) => None,
            (_, word) if self.recall(Made::VectorCopy(word)).is_some() => Some(3),
            (_, word) => Some(1 + u8::from(constant_of(word).is_some())),
        };
        let priorities =
            [0, 1, 2].map(|slot| (slot < sources.len()).then(|| priority(slot)).flatten());
        for turn in 0..priorities.into_iter().max().flatten().map_or(0, |last| last + 1) {
            for slot in (0..3).filter(|&slot| priorities[slot] == Some(turn)) {
                placed[slot] = self.scalar_source(draft, sources, slot, &mut bus);
            }
        }
        for ((source, placed), slot) in sources.iter().zip(placed).zip(0..) {
            match (placed, info.srcs[usize::from(slot)].ty.dwords(self.target)) {
                (Some(scalar), _) => draft.uses.push(scalar.in_slot(slot)),
                (None, 1) => draft.uses.push(self.in_vector(source.words[0]).in_slot(slot)),
                (None, _) => draft.uses.extend(self.tuple(&source.words, Role::Slot(slot))),
            }
        }
    }

    /// The constant or scalar register for a slot, if it can take one.
    fn scalar_source(
        &mut self,
        draft: &Draft,
        sources: &[Source],
        slot: usize,
        bus: &mut Bus,
    ) -> Option<Operand> {
        let (source, wanted) = (&sources[slot], draft.opcode.info().srcs[slot]);
        if wanted.ty == OperandType::Mask {
            let mask = self.mask_register(source.words[0]);
            bus.take([mask; 2]);
            return Some(mask);
        }
        let dwords = wanted.ty.dwords(self.target);
        let words = if dwords == 1 { [source.words[0], Operand::UNDEFINED] } else { source.words };
        if wanted.class == OperandClass::Vgpr || words.iter().any(|&word| self.is_vector(word)) {
            return None;
        }
        let Some(bits) = constant_pair(words) else {
            return bus
                .take(words)
                .then(|| if dwords == 1 { words[0] } else { self.scalar_tuple(&words) });
        };
        let is_mixed_half = wanted.ty == OperandType::Mixed && source.op_sel_hi == Some(true);
        let ty = if is_mixed_half { OperandType::F16 } else { wanted.ty };
        let encodable = match ty {
            // The hardware takes an inline constant, but LLVM's verifier does not, and so its
            // hazard recogniser could not check the code.
            _ if draft.form == Form::Sdwa => false,
            // Only the low element of such a constant is defined.
            OperandType::PackedF32 => source.op_sel_hi == Some(false),
            // Only zero has the same bits in either precision.
            OperandType::Mixed => bits == 0,
            OperandType::F64 => !source.has_modifiers(),
            ty => !ty.is_16_bit() || self.target.processor.alu16,
        };
        let encoded = match wanted.class {
            OperandClass::Literal => Some(mc::Operand::Literal(bits as u32).into()),
            _ => self.encoded(bits, ty).filter(|_| encodable),
        };
        match encoded {
            Some(inline @ Operand { place: Place::Fixed(mc::Operand::Inline(_)), .. }) => {
                Some(inline)
            }
            Some(literal)
                if self.takes_literal(draft, sources, slot) && bus.admits_literal(literal) =>
            {
                bus.take([literal; 2]).then_some(literal)
            }
            _ => bus.take(words).then(|| self.scalar_constant(bits, dwords)),
        }
    }

    /// Before gfx10, only the first source of a short form can be a literal.
    fn takes_literal(&self, draft: &Draft, sources: &[Source], slot: usize) -> bool {
        let (opcode, target) = (draft.opcode, self.target);
        let plain = Modifiers::default();
        let fits_short_form = || match sources {
            _ if draft.mods != plain || !opcode.format(target).is_short_valu() => false,
            [_] => true,
            // Its mask may not get `vcc`, and then the literal moves to one SGPR.
            [_, _] if opcode.info().srcs[slot].ty.dwords(target) > 1 => false,
            [_, _] => {
                self.is_vector(sources[1 - slot].words[0])
                    && (slot == 0 || opcode.swapped(target).is_some())
            }
            _ => opcode.info().srcs[slot].class == OperandClass::Literal,
        };
        draft.form == Form::Native && (target.processor.long_literal || fits_short_form())
    }

    /// Whether one long instruction can read all of `words` with no move to a VGPR.
    pub(super) fn fit_one_instruction(&self, words: &[Operand]) -> bool {
        let is_free = |word: Operand| match constant_of(word) {
            Some(bits) => self.inline(bits.into(), OperandType::I32).is_some(),
            None => self.is_vector(word),
        };
        let costs = |&(index, &word): &(usize, &Operand)| {
            !is_free(word)
                && !words[..index].contains(&word)
                && self.recall(Made::VectorCopy(word)).is_none()
        };
        words.iter().enumerate().filter(costs).count()
            <= self.target.processor.constant_bus as usize
    }
}

/// The scalar values that one instruction reads.
struct Bus {
    room: u32,
    taken: SmallVec<[[Operand; 2]; 2]>,
}

impl Bus {
    fn take(&mut self, words: [Operand; 2]) -> bool {
        let is_new = !self.taken.contains(&words);
        let fits = !is_new || self.taken.len() < self.room as usize;
        self.taken.extend((is_new && fits).then_some(words));
        fits
    }

    fn admits_literal(&self, literal: Operand) -> bool {
        let is_other = |word: Operand| word.literal().is_some() && word != literal;
        !self.taken.iter().any(|words| is_other(words[0]))
    }
}
