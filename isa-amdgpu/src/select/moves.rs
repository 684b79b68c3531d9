//! Putting pieces where an instruction can read them: in VGPRs, in SGPRs, or in its encoding.

use super::Selector;
use super::emit::Made;
use super::values::{constant_of, constant_pair, split_constant};
use crate::mir::{Class, Operand, Place, Role};
use halfwave_machine_code::{self as mc, Opcode, OperandType, Part};
use smallvec::{SmallVec, smallvec};

/// Once this many SGPRs hold constants, a new one is shared only with the next few instructions.
const SHARED_CONSTANT_LIMIT: u32 = 24;
const NEARBY: u32 = 32;

impl Selector<'_> {
    pub(super) fn encoded(&self, bits: u64, ty: OperandType) -> Option<Operand> {
        mc::Operand::constant(bits, ty, self.target).map(Operand::fixed)
    }

    pub(super) fn inline(&self, bits: u64, ty: OperandType) -> Option<Operand> {
        mc::Operand::inline(bits, ty, self.target).map(Operand::fixed)
    }

    /// A scalar piece, constant or undefined word as the source of a 32-bit move.
    pub(super) fn move_source(&self, word: Operand) -> Operand {
        match word.place {
            Place::Constant(bits) => Operand::word(bits, self.target),
            Place::Undefined => Operand::word(0, self.target),
            _ => word.with_part(Part::Whole),
        }
    }

    /// A vector copy of `piece` that nothing else shares, so that it can go anywhere for free.
    pub(super) fn in_own_vector(&mut self, piece: Operand) -> Operand {
        if self.is_vector(piece) {
            return piece;
        }
        let copy = self.temp(Class::WORD);
        self.emit(Opcode::VMovB32, &[copy], &[self.move_source(piece)]);
        copy.with_part(piece.part)
    }

    /// What an instruction overwrites in part.
    pub(super) fn tied(&mut self, old: Operand) -> Operand {
        let old = if old.place == Place::Undefined { old } else { self.in_own_vector(old) };
        old.with_role(Role::Tied)
    }

    pub(super) fn in_vector(&mut self, piece: Operand) -> Operand {
        if self.is_vector(piece) {
            return piece;
        }
        let word = piece.with_part(Part::Whole);
        let key = Made::VectorCopy(word);
        let copy = self.recall(key).map(|copy| copy[0]).unwrap_or_else(|| {
            self.hoisted(&[word], |this| this.shared(key, |this| this.in_own_vector(word)))
        });
        copy.with_part(piece.part)
    }

    /// Moves two scalar words with one instruction, if the target and the words allow that.
    fn in_vector_pair(&mut self, words: &[Operand], is_shared: bool) -> Option<[Operand; 2]> {
        let pair =
            <[Operand; 2]>::try_from(words).ok().filter(|_| self.target.has(Opcode::VMovB64))?;
        let is_moved = |word: Operand| word.place != Place::Undefined && !self.is_vector(word);
        let source = match constant_pair(pair) {
            _ if !pair.into_iter().all(is_moved) => None,
            Some(bits) => self.inline(bits, OperandType::I64),
            None => self.existing_tuple(words),
        }?;
        let copy = |this: &mut Self| {
            let copies = pair.map(|_| this.temp(Class::WORD));
            this.emit_slotted(Opcode::VMovB64, &copies, &[source]);
            copies
        };
        Some(if is_shared { self.shared_pair(Made::VectorPair(pair), copy) } else { copy(self) })
    }

    /// Words as a vector tuple in `role`. A word that recurs gets a move of its own.
    pub(super) fn tuple(&mut self, words: &[Operand], role: Role) -> SmallVec<[Operand; 4]> {
        let mut tuple = SmallVec::<[Operand; 4]>::new();
        for chunk in words.chunks(2) {
            if let Some(pair) = self.in_vector_pair(chunk, words.len() == 2) {
                tuple.extend(pair);
                continue;
            }
            for &word in chunk {
                let is_own = words.len() > 2 || words[..tuple.len()].contains(&word);
                tuple.push(match word.place {
                    Place::Undefined => word,
                    _ if is_own => self.in_own_vector(word),
                    _ => self.in_vector(word),
                });
            }
        }
        tuple.iter_mut().for_each(|word| word.role = role);
        tuple
    }

    /// A uniform word as a constant or in an SGPR.
    pub(super) fn in_scalar(&mut self, word: Operand) -> Operand {
        if !self.is_vector(word) {
            return word;
        }
        let copy = self.temp(Class::scalar(1));
        self.emit(Opcode::VReadfirstlaneB32, &[copy], &[word]);
        copy
    }

    /// SGPRs that hold a constant.
    pub(super) fn scalar_constant(&mut self, bits: u64, dwords: u8) -> Operand {
        let key = Made::ScalarConstant(bits, dwords);
        if let Some([known, _]) = self.recall(key) {
            return known;
        }
        let words = &split_constant(bits)[..dwords.into()];
        let frequent = &self.tables.demand.frequent_constants;
        let is_frequent = dwords == 2 && frequent.contains(&bits);
        if is_frequent
            || self.scalar_constants + 2 * (frequent.len() as u32) < SHARED_CONSTANT_LIMIT
        {
            self.scalar_constants += if is_frequent { 0 } else { dwords.into() };
            return self.hoisted(&[], |this| this.shared(key, |this| this.gather(words)));
        }
        let constant = self.gather(words);
        self.tables.made.insert(key, ([constant; 2], self.block, self.position() + NEARBY));
        constant
    }

    /// The scalar tuple that uniform `words` already are, if they are one.
    pub(super) fn existing_tuple(&self, words: &[Operand]) -> Option<Operand> {
        let first = words[0];
        let dwords = self.class_of(first)?.sgprs();
        let start = usize::from(first.dword);
        let fits = start % words.len() == 0 && start + words.len() <= dwords.into();
        let in_place = |(word, dword): (&Operand, u8)| {
            *word == first.at_dword(dword) || word.place == Place::Undefined
        };
        (fits && words.iter().zip(first.dword..).all(in_place)).then_some(first)
    }

    /// Whether a pair is an inline constant or in an SGPR pair already.
    pub(super) fn is_ready_pair(&self, pair: [Operand; 2]) -> bool {
        let inline = constant_pair(pair).and_then(|bits| self.inline(bits, OperandType::I64));
        inline.is_some() || self.existing_tuple(&pair).is_some()
    }

    /// A uniform word as an SGPR or an inline constant.
    pub(super) fn scalar_or_inline(&mut self, word: Operand) -> Operand {
        let inline = constant_of(word).and_then(|bits| self.inline(bits.into(), OperandType::I32));
        inline.unwrap_or_else(|| self.scalar_tuple(&[word]))
    }

    /// Uniform words in adjacent SGPRs.
    pub(super) fn scalar_tuple(&mut self, words: &[Operand]) -> Operand {
        self.existing_tuple(words).unwrap_or_else(|| match *words {
            [word] if let Some(bits) = constant_of(word) => self.scalar_constant(bits.into(), 1),
            [word] if word.temp().is_some() => self.in_scalar(word),
            [low, high] => match constant_pair([low, high]) {
                Some(bits) => self.scalar_constant(bits, 2),
                None => self.shared(Made::ScalarPair([low, high]), |this| this.gather(words)),
            },
            _ => self.gather(words),
        })
    }

    /// A whole scalar temporary with uniform `words`, as a block's argument or a result must be.
    pub(super) fn whole_scalar(&mut self, words: &[Operand]) -> Operand {
        let whole =
            |&tuple: &Operand| self.class_of(tuple) == Some(Class::scalar(words.len() as u8));
        match self.existing_tuple(words).filter(whole) {
            Some(tuple) => tuple,
            None if words.len() == 1 && self.is_vector(words[0]) => self.in_scalar(words[0]),
            None => self.gather(words),
        }
    }

    /// Moves uniform words into a new scalar tuple, two at a time where it can.
    fn gather(&mut self, words: &[Operand]) -> Operand {
        let words: SmallVec<[Operand; 4]> =
            words.iter().map(|&word| self.in_scalar(word)).collect();
        let tuple = self.temp(Class::scalar(words.len() as u8));
        for (chunk, dword) in words.chunks(2).zip((0..).step_by(2)) {
            let pair =
                <[Operand; 2]>::try_from(chunk).ok().and_then(|pair| match constant_pair(pair) {
                    Some(bits) => self.encoded(bits, OperandType::I64),
                    None => self.existing_tuple(chunk),
                });
            if let Some(pair) = pair {
                self.emit(Opcode::SMovB64, &[tuple.at_dword(dword)], &[pair]).glued = dword > 0;
                continue;
            }
            for (&word, dword) in chunk.iter().zip(dword..) {
                let moved = (Opcode::SMovB32, smallvec![self.move_source(word)]);
                let (opcode, sources) = self.recipe(word).unwrap_or(moved);
                self.emit(opcode, &[tuple.at_dword(dword)], &sources).glued = dword > 0;
            }
        }
        tuple
    }

    /// The one instruction that made `word` from one register. Repeating it costs what a move
    /// does, and often leaves the first unused.
    fn recipe(&mut self, word: Operand) -> Option<(Opcode, SmallVec<[Operand; 2]>)> {
        use Opcode::*;
        let inst = *self.defining_inst(word)?;
        let opcode = inst
            .opcode()
            .filter(|it| matches!(it, SAndB32 | SAshrI32 | SLshlB32 | SLshrB32 | SBfeU32))?;
        let sources = self.mir.uses(&inst);
        let is_constant = matches!(sources[1].place, Place::Fixed(it) if it.constant_value(OperandType::I32).is_some());
        (sources[0].temp().is_some()
            && is_constant
            && self.class_of(word) == Some(Class::scalar(1)))
        .then(|| (opcode, sources.into()))
    }

    /// Makes uniform words the sources of one scalar instruction, which has room for one literal.
    pub(super) fn scalar_sources<const N: usize>(&mut self, words: [Operand; N]) -> [Operand; N] {
        let mut literal = None;
        words.map(|word| {
            let word = self.widened(word);
            let word = self.in_scalar(word);
            match self.move_source(word) {
                source
                    if let Some(bits) = source.literal()
                        && *literal.get_or_insert(bits) != bits =>
                {
                    self.scalar_constant(bits.into(), 1)
                }
                source => source,
            }
        })
    }

    /// A uniform pair as the source of a scalar instruction.
    pub(super) fn scalar_pair_source(&mut self, pair: [Operand; 2]) -> Operand {
        let inline = constant_pair(pair).and_then(|bits| self.inline(bits, OperandType::I64));
        inline.unwrap_or_else(|| self.scalar_tuple(&pair))
    }

    /// A 32-bit scalar operation.
    pub(super) fn salu<const N: usize>(&mut self, opcode: Opcode, words: [Operand; N]) -> Operand {
        let sources = self.scalar_sources(words);
        let result = self.temp(Class::scalar(1));
        self.emit(opcode, &[result], &sources);
        result
    }
}
