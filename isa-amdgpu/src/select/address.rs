//! Addressing modes: splitting an address into a scalar base, a per-lane part and an immediate.

use super::Selector;
use super::emit::Made;
use super::patterns::both_orders;
use super::values::{constant_of, split_constant};
use super::wide::Pair;
use crate::mir::Operand;
use crate::uniformity::Bank;
use crate::{convention, frame};
use cranelift_codegen::ir::{InstructionData, Opcode as Clif, Value, ValueDef};
use halfwave_gpu_ir::analysis::{Origin, sign_extend};
use halfwave_gpu_ir::{Access, AddressSpace, Flags};
use halfwave_machine_code::{self as mc, ScratchStyle, Space, slot};
use smallvec::{SmallVec, smallvec};
use std::ops::RangeInclusive;

pub(super) const ADDRESS: u8 = slot::ADDRESS as u8;
pub(super) const BASE: u8 = slot::BASE as u8;
pub(super) const OFFSET: u8 = slot::OFFSET as u8;
/// How many sums and selects a flat address is followed through.
const POINTER_DEPTH: u32 = 5;

/// The address operands of a memory instruction, in their slots.
#[derive(Clone)]
pub(super) struct Address {
    pub space: Space,
    pub uses: SmallVec<[Operand; 6]>,
    pub imm: i32,
}

/// An offset as an immediate within `range` and a rest, which neighbouring offsets share.
fn split_offset(offset: i64, range: &RangeInclusive<i32>) -> (i32, i64) {
    let (start, end) = (i64::from(*range.start()), i64::from(*range.end()));
    let imm = (offset - start).rem_euclid(end - start + 1) + start;
    (imm as i32, offset - imm)
}

impl Selector<'_> {
    /// The address of byte `extra` of an access.
    pub(super) fn address(&mut self, access: &Access, extra: u32) -> Address {
        let (base, offset) = self.peel(access.address, i64::from(access.offset) + i64::from(extra));
        match access.space {
            AddressSpace::Lds => self.lds_address(base, offset),
            AddressSpace::Private => self.private_address(base, offset),
            AddressSpace::Flat => {
                self.flat_address(base, offset, self.stays_in_aperture(base, POINTER_DEPTH))
            }
            _ if self.target.processor.global_instructions => self.global_address(base, offset),
            _ => self.flat_address(base, offset, true),
        }
    }

    /// Moves a constant term of `address` into the offset.
    fn peel(&self, address: Value, offset: i64) -> (Value, i64) {
        let term =
            self.terms(address).and_then(|[base, term]| Some((base, self.clif.constant(term)?)));
        let term = term.map(|(base, bits)| (base, sign_extend(bits, self.type_of(address).bits())));
        term.filter(|term| i32::try_from(term.1).is_ok())
            .map_or((address, offset), |(base, term)| (base, offset + term))
    }

    fn displaced_pair(&mut self, pair: Pair, by: i64) -> Pair {
        if by == 0 {
            return pair;
        }
        self.shared_pair(Made::Displaced(pair, by), |this| {
            this.add_pairs(pair, split_constant(by as u64))
        })
    }

    fn displaced(&mut self, word: Operand, by: i64) -> Operand {
        if by == 0 {
            return word;
        }
        self.shared(Made::Displaced([word; 2], by), |this| {
            this.add(word, Operand::constant(by as u32))
        })
    }

    /// Whether `base` is where some object is, and not just before one: a flat access picks its
    /// memory before it adds the immediate.
    fn stays_in_aperture(&self, base: Value, depth: u32) -> bool {
        let stays = |value| depth > 0 && self.stays_in_aperture(value, depth - 1);
        match self.dfg.value_def(base).inst().map(|inst| self.dfg.insts[inst]) {
            Some(InstructionData::Binary { opcode: Clif::Iadd, args: [pointer, offset] }) => {
                self.known(offset).is_non_negative() && stays(pointer)
            }
            Some(InstructionData::Binary { opcode, .. }) => opcode == Clif::Iconcat,
            Some(InstructionData::Ternary { args: [_, a, b], .. }) => stays(a) && stays(b),
            _ => true,
        }
    }

    fn flat_address(&mut self, base: Value, offset: i64, may_fold: bool) -> Address {
        let (imm, rest) = if may_fold && offset >= 0 {
            split_offset(offset, &self.target.processor.offsets.flat)
        } else {
            (0, offset)
        };
        let pair = self.pair(base);
        let pair = self.displaced_pair(pair, rest);
        Address { space: Space::Flat, uses: self.tuple(&pair, ADDRESS).into_iter().collect(), imm }
    }

    /// `address` as a scalar pair and a value that fits in 32 bits.
    fn base_and_index(&mut self, address: Value) -> Option<(Pair, Value)> {
        let is_scalar = |value| self.bank(value) == Bank::Scalar;
        let split = |sum| {
            both_orders(self.operands(sum, Clif::Iadd)?)
                .into_iter()
                .find(|&[base, index]| is_scalar(base) && self.known(index).fits_unsigned(32))
        };
        if let Some([base, index]) = split(address) {
            return Some((self.pair(base), index));
        }
        let (outer, [inner, index]) = both_orders(self.operands(address, Clif::Iadd)?)
            .into_iter()
            .find_map(|[sum, outer]| Some((outer, split(sum).filter(|_| is_scalar(outer))?)))?;
        let [a, b] = [inner, outer].map(|value| self.pair(value));
        Some((self.shared_pair(Made::ScalarSum(inner, outer), |this| this.add_pairs(a, b)), index))
    }

    fn global_address(&mut self, address: Value, offset: i64) -> Address {
        let (imm, rest) = split_offset(offset, &self.target.processor.offsets.global);
        let whole = self.pair(address);
        let split = match self.base_and_index(address) {
            Some((base, index)) => Some((base, self.piece(index), self.known(index).umax())),
            None if whole == [Operand::UNDEFINED; 2] => None,
            None => (self.bank(address) == Bank::Scalar).then_some((whole, Operand::ZERO, 0)),
        };
        let uses = match split {
            Some((base, index, most)) => {
                let stays_a_word = (0..=i64::from(u32::MAX) - most as i64).contains(&rest);
                let (base, index) = if stays_a_word {
                    (base, self.displaced(index, rest))
                } else {
                    (self.displaced_pair(base, rest), index)
                };
                smallvec![
                    self.in_vector(index).in_slot(ADDRESS),
                    self.scalar_tuple(&base).in_slot(BASE)
                ]
            }
            None => {
                let pair = self.displaced_pair(whole, rest);
                self.tuple(&pair, ADDRESS).into_iter().collect()
            }
        };
        Address { space: Space::Global, uses, imm }
    }

    /// The address of a scalar load, `offset` bytes after `address`. Their sum is a multiple of 4.
    pub(super) fn scalar_address(&mut self, address: Value, offset: i64) -> Address {
        let (address, offset) = self.peel(address, offset);
        let reach = 0..=*self.target.processor.offsets.scalar.end();
        let (imm, rest) = if offset % 4 == 0 { split_offset(offset, &reach) } else { (0, offset) };
        let may_index = self.target.processor.scalar_load_two_offsets && rest == 0;
        let indexed = may_index.then(|| self.base_and_index(address)).flatten();
        let uses = match indexed.filter(|&(_, index)| self.known(index).trailing_zeros() >= 2) {
            Some((base, index)) => {
                let index = self.piece(index);
                smallvec![
                    self.scalar_tuple(&base).in_slot(BASE),
                    self.scalar_tuple(&[index]).in_slot(OFFSET)
                ]
            }
            None => {
                let base = self.pair(address);
                let base = self.displaced_pair(base, rest);
                smallvec![self.scalar_tuple(&base).in_slot(BASE)]
            }
        };
        Address { space: Space::Scalar, uses, imm }
    }

    /// A 32-bit address as a variable part, if it has one, and a constant. The address of a
    /// variable or a kernel's stack slot is a constant only now.
    fn variable_and_constant(&mut self, address: Value) -> (Option<Value>, i64) {
        let constant = |this: &mut Self, value| {
            constant_of(this.piece(value)).map(|bits| i64::from(bits as i32))
        };
        if let Some(constant) = constant(self, address) {
            return (None, constant);
        }
        let mut terms = self.terms(address).into_iter().flat_map(both_orders);
        terms
            .find_map(|[variable, term]| Some((Some(variable), constant(self, term)?)))
            .unwrap_or((Some(address), 0))
    }

    fn lds_address(&mut self, address: Value, offset: i64) -> Address {
        let (variable, constant) = self.variable_and_constant(address);
        let (reach, total) = (&self.target.processor.offsets.lds, offset + constant);
        let (imm, rest) = if total >= 0 { split_offset(total, reach) } else { (0, total) };
        let word = variable.map_or(Operand::ZERO, |variable| self.piece(variable));
        let word = self.displaced(word, rest);
        Address { space: Space::Lds, uses: self.tuple(&[word], ADDRESS).into_iter().collect(), imm }
    }

    /// Each register of a scratch address must be non-negative by itself.
    fn is_valid_base(&self, value: Value) -> bool {
        let entry = self.clif.body.layout.entry_block();
        let is_argument =
            matches!(self.dfg.value_def(value), ValueDef::Param(block, _) if Some(block) == entry);
        self.known(value).is_non_negative()
            || is_argument && self.subject.analysis.origin(self.clif, value) != Origin::Plain
    }

    pub(super) fn private_address(&mut self, address: Value, offset: i64) -> Address {
        if let Some(slot) =
            self.offset_from_stack_pointer(address).filter(|slot| slot + offset >= 0)
        {
            return self.stack_address(slot + offset);
        }
        let (variable, constant) = self.variable_and_constant(address);
        let (word, offset, may_fold) = match variable {
            Some(variable) if self.is_valid_base(variable) && offset + constant >= 0 => {
                (self.piece(variable), offset + constant, true)
            }
            None if offset + constant >= 0 => (Operand::ZERO, offset + constant, true),
            _ => (self.piece(address), offset, self.is_valid_base(address) && offset >= 0),
        };
        let (imm, rest) =
            if may_fold { split_offset(offset, &self.scratch_reach()) } else { (0, offset) };
        let word = self.displaced(word, rest);
        match word {
            Operand::ZERO => self.scratch_address(None, None, imm),
            _ if self.is_vector(word) || self.target.processor.scratch == ScratchStyle::Buffer => {
                let word = self.in_vector(word);
                self.scratch_address(Some(word), None, imm)
            }
            _ => {
                let word = self.scalar_tuple(&[word]);
                self.scratch_address(None, Some(word), imm)
            }
        }
    }

    fn scratch_reach(&self) -> RangeInclusive<i32> {
        0..=frame::reach(self.target) as i32
    }

    /// The address `offset` bytes above a callable function's stack pointer.
    pub(super) fn stack_address(&mut self, offset: i64) -> Address {
        let (imm, rest) = split_offset(offset, &self.scratch_reach());
        let pointer = mc::Operand::Sgpr(convention::STACK_POINTER).into();
        let base = self.displaced(pointer, rest * i64::from(frame::pointer_scale(self.target)));
        self.scratch_address(None, Some(base), imm)
    }

    fn scratch_address(
        &mut self,
        lane: Option<Operand>,
        wave: Option<Operand>,
        imm: i32,
    ) -> Address {
        self.selected.accesses_scratch = true;
        let (space, scalars) = frame::scratch_operands(self.target, wave);
        Address {
            space,
            uses: lane.map(|word| word.in_slot(ADDRESS)).into_iter().chain(scalars).collect(),
            imm,
        }
    }

    /// The address of byte `extra` of a raw buffer access.
    pub(super) fn buffer_address(
        &mut self,
        [descriptor, lane, wave]: [Value; 3],
        extra: u32,
    ) -> Address {
        // The range check sees the sum of register and immediate, which must not wrap.
        let no_wrap = |&(base, _): &(Value, i64)| {
            self.known(base).is_non_negative() || self.promises(lane, Flags::NUW)
        };
        let reach = &self.target.processor.offsets.buffer;
        let fits = |peeled: &(Value, i64)| {
            i32::try_from(peeled.1).is_ok_and(|offset| reach.contains(&offset))
        };
        let (lane, imm) = Some(self.peel(lane, extra.into()))
            .filter(fits)
            .filter(no_wrap)
            .unwrap_or((lane, extra.into()));
        let (lane, wave, descriptor) = (self.piece(lane), self.piece(wave), self.words(descriptor));
        let mut uses = SmallVec::new();
        uses.extend((lane != Operand::ZERO).then(|| self.in_vector(lane).in_slot(ADDRESS)));
        let key = Made::Descriptor([descriptor[0], descriptor[1], descriptor[2], descriptor[3]]);
        uses.push(self.shared(key, |this| this.scalar_tuple(&descriptor)).in_slot(BASE));
        uses.push(self.scalar_or_inline(wave).in_slot(OFFSET));
        Address { space: Space::Buffer, uses, imm: imm as i32 }
    }
}
