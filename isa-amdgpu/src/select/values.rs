//! The pieces that hold each value, and the instructions that only regroup them.

use super::Selector;
use crate::mir::{Class, Operand, Place};
use cranelift_codegen::ir::{Inst, InstructionData, Opcode, Value, types};
use halfwave_gpu_ir::analysis::low_bits;
use halfwave_machine_code::{self as mc, Part};
use smallvec::{SmallVec, smallvec};

/// A value's 32-bit words, lowest first. A value of 16 bits or fewer is one piece: a constant, a
/// [`Class::HALF`], or a half of a register whose other bits are unknown.
pub(super) type Words = SmallVec<[Operand; 4]>;

/// Where a value's pieces are in the table.
#[derive(Clone, Copy, Default)]
pub(super) struct Held {
    first: u32,
    count: u16,
    /// The one piece is a lane mask. A scalar truth value has all its bits equal.
    is_mask: bool,
}

pub(super) fn constant_of(piece: Operand) -> Option<u32> {
    match piece.place {
        Place::Constant(bits) => Some(bits),
        _ => None,
    }
}

pub(super) fn constant_pair([low, high]: [Operand; 2]) -> Option<u64> {
    let word =
        |piece: Operand| if piece.place == Place::Undefined { Some(0) } else { constant_of(piece) };
    Some(u64::from(word(low)?) | u64::from(word(high)?) << 32)
}

pub(super) fn split_constant(bits: u64) -> [Operand; 2] {
    [bits as u32, (bits >> 32) as u32].map(Operand::constant)
}

impl Selector<'_> {
    pub(super) fn word_count(&self, value: Value) -> usize {
        self.type_of(value).bytes().div_ceil(4) as usize
    }

    pub(super) fn is_narrow(&self, value: Value) -> bool {
        self.type_of(value).bits() < 32
    }

    pub(super) fn class_of(&self, piece: Operand) -> Option<Class> {
        piece.temp().map(|temp| self.mir.temps[temp])
    }

    pub(super) fn is_vector(&self, piece: Operand) -> bool {
        self.class_of(piece).is_some_and(Class::is_vector)
    }

    /// A half of a word. That of a narrow piece is the piece.
    pub(super) fn half(&self, word: Operand, part: Part) -> Operand {
        match word.place {
            Place::Constant(bits) => {
                Operand::constant(if part == Part::High { bits >> 16 } else { bits & 0xffff })
            }
            Place::Undefined => word,
            _ if word.part != Part::Whole || self.class_of(word) == Some(Class::HALF) => word,
            _ => word.with_part(part),
        }
    }

    pub(super) fn define(&mut self, value: Value, words: &[Operand]) {
        let bits = self.type_of(value).bits();
        let first = self.tables.pieces.len() as u32;
        match (words, constant_of(words[0])) {
            (_, Some(constant)) if bits < 32 => {
                self.tables.pieces.push(Operand::constant(constant & low_bits(bits) as u32));
            }
            (&[word], _) if bits < 32 => self.tables.pieces.push(self.half(word, Part::Low)),
            (&[word], _) => self.tables.pieces.push(word),
            _ => self.tables.pieces.extend_from_slice(words),
        }
        self.tables.held[value] = Held { first, count: words.len() as u16, is_mask: false };
    }

    pub(super) fn define_mask(&mut self, value: Value, mask: Operand) {
        self.tables.held[value] =
            Held { first: self.tables.pieces.len() as u32, count: 1, is_mask: true };
        self.tables.pieces.push(mask);
    }

    /// Whether `value` has been given pieces ahead of its instruction.
    pub(super) fn is_defined(&self, value: Value) -> bool {
        self.tables.held[value].count > 0
    }

    fn has_escaped(&self, value: Value) -> bool {
        self.subject.uniformity.has_escaped(value, self.viewpoint)
    }

    /// The lane mask that holds `value`, if one does.
    pub(super) fn held_mask(&self, value: Value) -> Option<Operand> {
        let held = self.tables.held[value];
        (held.is_mask && !self.has_escaped(value)).then(|| self.tables.pieces[held.first as usize])
    }

    pub(super) fn words(&mut self, value: Value) -> Words {
        let Held { first, count, is_mask } = self.tables.held[value];
        if self.has_escaped(value) {
            self.tables.escaped[&value].clone()
        } else if is_mask {
            smallvec![self.truth_as_number(value).with_part(Part::Low)]
        } else if count == 1 {
            smallvec![self.tables.pieces[first as usize]]
        } else {
            Words::from_slice(&self.tables.pieces[first as usize..][..count.into()])
        }
    }

    /// The only piece of `value`, or its lowest word.
    #[inline(always)]
    pub(super) fn piece(&mut self, value: Value) -> Operand {
        let held = self.tables.held[value];
        if held.is_mask || self.has_escaped(value) {
            self.words(value)[0]
        } else {
            self.tables.pieces[held.first as usize]
        }
    }

    pub(super) fn pair(&mut self, value: Value) -> [Operand; 2] {
        let words = self.words(value);
        [words[0], words[1]]
    }

    /// Scalar registers change under lanes that have left a loop, so each keeps a copy of its own.
    pub(super) fn keep_if_escaping(&mut self, value: Value) {
        if self.subject.uniformity.escapes(value) {
            let mut words = self.words(value);
            for word in words.iter_mut().filter(|word| word.temp().is_some()) {
                *word = self.in_vector(*word);
            }
            self.tables.escaped.insert(value, words);
        }
    }

    pub(super) fn constant(&mut self, result: Value) {
        let words = split_constant(self.clif.constant(result).unwrap_or_default());
        self.define(result, &words[..self.word_count(result)]);
    }

    /// An undefined piece, or the undefined half of a pack, could be read differently by each use.
    pub(super) fn freeze(&mut self, result: Value, source: Value) {
        let word = self.piece(source);
        let word = match word.place {
            Place::Undefined => Operand::ZERO,
            _ if self.is_vector(word) && self.target.processor.true16 => {
                self.valu(mc::Opcode::VMovB32, [word])
            }
            _ => word,
        };
        self.define(result, &[word]);
    }

    pub(super) fn regroup(&mut self, inst: Inst, data: InstructionData) {
        let (args, results) = (self.dfg.inst_args(inst), self.dfg.inst_results(inst));
        let result = results[0];
        let words = match data {
            InstructionData::BinaryImm8 { imm, .. } => {
                smallvec![self.words(args[0])[usize::from(imm)]]
            }
            InstructionData::TernaryImm8 { imm, .. } => {
                let mut words = self.words(args[0]);
                words[usize::from(imm)] = self.piece(args[1]);
                words
            }
            _ => match data.opcode() {
                Opcode::Splat => smallvec![self.piece(args[0]); self.word_count(result)],
                Opcode::Ireduce => smallvec![self.reduced(result, args[0])],
                Opcode::Iconcat => match self.type_of(result) {
                    types::I16 => smallvec![self.join_bytes(args[0], args[1])],
                    types::I32 => smallvec![self.join_halves(args[0], args[1])],
                    _ => smallvec![self.piece(args[0]), self.piece(args[1])],
                },
                Opcode::Isplit => {
                    let [low, high] = self.split(args[0]);
                    self.define(results[1], &[high]);
                    smallvec![low]
                }
                _ => self.words(args[0]),
            },
        };
        self.define(result, &words);
    }

    /// The piece at the bottom of `source`, which a right shift may only have picked.
    fn reduced(&mut self, result: Value, source: Value) -> Operand {
        let shift = self
            .with_constant(source, Opcode::Ushr)
            .or_else(|| self.with_constant(source, Opcode::Sshr));
        match shift {
            Some((whole, amount)) if amount % 32 == 16 && self.is_narrow(result) => {
                let word = self.words(whole)[amount as usize / 32];
                self.half(word, Part::High)
            }
            _ => self.piece(source),
        }
    }
}
