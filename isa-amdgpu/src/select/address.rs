//! Addressing modes: splitting an address into a scalar base, a per-lane part and an immediate.

use super::Selector;
use super::emit::Made;
use super::patterns::both_orders;
use super::values::{Words, constant_of, split_constant};
use super::wide::Pair;
use crate::mir::{Operand, Role};
use crate::uniformity::Spread;
use crate::{convention, scratch};
use cranelift_codegen::ir::{Inst, InstructionData, Opcode as Clif, Value, ValueDef};
use halfwave_gpu_ir::analysis::sign_extend;
use halfwave_gpu_ir::{Access, AddressSpace, BufferAccess, Flags, Intrinsic};
use halfwave_machine_code::{self as mc, ScratchStyle, Space};
use smallvec::{SmallVec, smallvec};
use std::ops::RangeInclusive;

/// How many sums and selects a flat address is followed through.
const POINTER_DEPTH: u32 = 5;
/// Each takes four SGPRs for the whole of its loop.
const MOST_HOISTED_DESCRIPTORS: u32 = 8;
/// The most bytes that one vector instruction moves.
const WIDEST_ACCESS: u32 = 16;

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

/// The most bytes that an instruction moves, and what its address is known to be a multiple of.
#[derive(Clone, Copy)]
struct Extent {
    bytes: u32,
    align: u32,
}

/// An address as a value and the bytes after it.
#[derive(Clone, Copy)]
struct Displaced {
    base: Value,
    offset: i64,
    /// Whether the hardware, which judges the register before it adds the immediate, takes `base`.
    is_valid_base: bool,
}

impl Displaced {
    /// The immediate for byte `extra` of the access, and what must be added to the base first.
    fn split(self, extra: u32, reach: &RangeInclusive<i32>) -> (i32, i64) {
        let folded = if self.is_valid_base { self.offset.max(0) } else { 0 };
        let (imm, rest) = split_offset(folded + i64::from(extra), reach);
        (imm, self.offset - folded + rest)
    }
}

impl Selector<'_> {
    /// The address of byte `extra` of the access that `inst` makes.
    pub(super) fn address(&mut self, inst: Inst, access: &Access, extra: u32) -> Address {
        let is_inside = access.offset == 0 || self.clif.facts[inst].has(Flags::INBOUNDS);
        let (base, offset) = self.peel(access.address, i64::from(access.offset) + i64::from(extra));
        match access.space {
            AddressSpace::Lds => self.lds_address(base, offset),
            AddressSpace::Private => {
                let bytes = (access.ty.bytes() - extra).min(WIDEST_ACCESS);
                let align = 1 << (access.align | extra).trailing_zeros();
                let place = self.private_base(access.address, access.offset.into(), is_inside);
                self.private_address(place, extra, Extent { bytes, align })
            }
            AddressSpace::Flat => {
                let place = self.flat_base(access.address, access.offset.into(), is_inside);
                self.flat_address(place, extra)
            }
            _ if self.target.processor.global_instructions => self.global_address(base, offset),
            _ => self.flat_address(Displaced { base, offset, is_valid_base: true }, 0),
        }
    }

    /// Moves a constant term of `address` into the offset.
    pub(super) fn peel(&self, address: Value, offset: i64) -> (Value, i64) {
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

    /// Whether `address` is a sum that promises to stay in its object. With an offset of zero,
    /// that says nothing of where the pointer is.
    fn is_inbounds_step(&self, address: Value) -> bool {
        self.promises(address, Flags::INBOUNDS)
            && self.operands(address, Clif::Iadd).is_some_and(|[_, by]| self.known(by).is_nonzero())
    }

    /// Whether the flat `pointer` cannot lie just before the memory that it is meant for. That is
    /// not known of one from a callable's parameter, a load, a call or a block's parameter.
    fn is_in_aperture(&self, pointer: Value, depth: u32) -> bool {
        let is_inside = |value| depth > 0 && self.is_in_aperture(value, depth - 1);
        match self.dfg.value_def(pointer) {
            // The host can name only global memory.
            ValueDef::Param(block, _) => {
                self.clif.kernel().is_some() && self.clif.body.layout.entry_block() == Some(block)
            }
            ValueDef::Result(inst, _) => match self.dfg.insts[inst] {
                InstructionData::Binary { opcode: Clif::Iadd, args: [base, by] } => {
                    let stays =
                        self.promises(pointer, Flags::INBOUNDS) || self.known(by).fits_unsigned(32);
                    self.is_inbounds_step(pointer) || stays && is_inside(base)
                }
                InstructionData::Binary { opcode: Clif::Iconcat, args: [_, high] } => {
                    self.operands::<1>(high, Intrinsic::Aperture).is_some()
                }
                InstructionData::Ternary { opcode: Clif::Select, args: [_, a, b] } => {
                    is_inside(a) && is_inside(b)
                }
                InstructionData::UnaryGlobalValue { .. } => true,
                _ => self.clif.constant(pointer) == Some(0),
            },
            ValueDef::Union(..) => false,
        }
    }

    /// The base for a flat access, which picks its memory before it adds the immediate. `is_inside`
    /// says that `address` is in the object that is accessed `offset` bytes after it.
    fn flat_base(&self, address: Value, offset: i64, is_inside: bool) -> Displaced {
        let is_valid = |base, offset: i64| {
            let only_fills_zeros = offset >> self.known(base).trailing_zeros().min(32) == 0;
            only_fills_zeros || self.is_in_aperture(base, POINTER_DEPTH)
        };
        let (base, total) = self.peel(address, offset);
        if self.is_inbounds_step(address) || is_valid(base, total) {
            Displaced { base, offset: total, is_valid_base: true }
        } else if is_inside {
            Displaced { base: address, offset, is_valid_base: true }
        } else {
            Displaced { base, offset: total, is_valid_base: false }
        }
    }

    fn flat_address(&mut self, place: Displaced, extra: u32) -> Address {
        let (imm, rest) = place.split(extra, &self.target.processor.offsets.flat);
        let pair = self.pair(place.base);
        let pair = self.displaced_pair(pair, rest);
        Address {
            space: Space::Flat,
            uses: self.tuple(&pair, Role::ADDRESS).into_iter().collect(),
            imm,
        }
    }

    /// `address` as a scalar pair and a value that fits in 32 bits.
    fn base_and_index(&mut self, address: Value) -> Option<(Pair, Value)> {
        let is_scalar = |value| self.spread(value) == Spread::Scalar;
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

    pub(super) fn global_address(&mut self, address: Value, offset: i64) -> Address {
        let (imm, rest) = split_offset(offset, &self.target.processor.offsets.global);
        let whole = self.pair(address);
        let split = match self.base_and_index(address) {
            Some((base, index)) => Some((base, self.piece(index), self.known(index).umax())),
            None if whole == [Operand::UNDEFINED; 2] => None,
            None => (self.spread(address) == Spread::Scalar).then_some((whole, Operand::ZERO, 0)),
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
                    self.in_vector(index).with_role(Role::ADDRESS),
                    self.scalar_tuple(&base).with_role(Role::BASE)
                ]
            }
            None => {
                let pair = self.displaced_pair(whole, rest);
                self.tuple(&pair, Role::ADDRESS).into_iter().collect()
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
                    self.scalar_tuple(&base).with_role(Role::BASE),
                    self.scalar_tuple(&[index]).with_role(Role::OFFSET)
                ]
            }
            None => {
                let base = self.pair(address);
                let base = self.displaced_pair(base, rest);
                smallvec![self.scalar_tuple(&base).with_role(Role::BASE)]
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

    pub(super) fn lds_address(&mut self, address: Value, offset: i64) -> Address {
        let (variable, constant) = self.variable_and_constant(address);
        let (reach, total) = (&self.target.processor.offsets.lds, offset + constant);
        let (imm, rest) = if total >= 0 { split_offset(total, reach) } else { (0, total) };
        let word = variable.map_or(Operand::ZERO, |variable| self.piece(variable));
        let word = self.displaced(word, rest);
        Address {
            space: Space::Lds,
            uses: self.tuple(&[word], Role::ADDRESS).into_iter().collect(),
            imm,
        }
    }

    /// Whether `sum` promises to be at least each of its terms.
    fn adds_without_carry(&self, sum: Value) -> bool {
        self.promises(sum, Flags::NUW) || self.promises(sum, Flags::DISJOINT)
    }

    /// The base for a scratch access, whose register must be non-negative by itself. `is_inside` is
    /// as for [`Self::flat_base`].
    fn private_base(&self, address: Value, offset: i64, is_inside: bool) -> Displaced {
        let (base, total) = self.peel(address, offset);
        let is_inside = is_inside || self.known(address).is_non_negative();
        let is_valid_base = self.is_inbounds_step(address)
            || self.known(base).is_non_negative()
            || is_inside && self.adds_without_carry(address)
            || self.offset_from_stack_pointer(base).is_some_and(|slot| slot >= 0);
        if is_inside && !is_valid_base {
            Displaced { base: address, offset, is_valid_base: true }
        } else {
            Displaced { base, offset: total, is_valid_base }
        }
    }

    /// The address of the dword `offset` bytes into the private object at `start`.
    pub(super) fn object_address(&mut self, start: Value, offset: u32) -> Address {
        let place = self.private_base(start, 0, true);
        self.private_address(place, offset, Extent { bytes: 4, align: 1 })
    }

    fn private_address(&mut self, place: Displaced, extra: u32, extent: Extent) -> Address {
        let offset = place.offset + i64::from(extra);
        if let Some(slot) =
            self.offset_from_stack_pointer(place.base).filter(|slot| slot + offset >= 0)
        {
            return self.stack_address(slot + offset, extent.bytes);
        }
        let (reach, (variable, constant)) =
            (self.scratch_reach(), self.variable_and_constant(place.base));
        let is_non_negative = |variable| {
            self.known(variable).is_non_negative()
                || place.is_valid_base && self.adds_without_carry(place.base)
        };
        let (word, (imm, rest)) = if offset + constant >= 0 && variable.is_none_or(is_non_negative)
        {
            let word = variable.map_or(Operand::ZERO, |variable| self.piece(variable));
            (word, split_offset(offset + constant, &reach))
        } else {
            (self.piece(place.base), place.split(extra, &reach))
        };
        let word = self.displaced(word, rest);
        match word {
            Operand::ZERO => self.scratch_address(None, None, imm),
            _ if self.is_vector(word) || self.target.processor.scratch == ScratchStyle::Buffer => {
                let word = self.in_vector(word);
                self.scratch_address(Some(word), None, imm)
            }
            _ => {
                let zeros = self.known(place.base).trailing_zeros().min(offset.trailing_zeros());
                let align = extent.align.max(1 << zeros.min(2));
                let word = self.scalar_tuple(&[word]);
                self.scalar_scratch_address(word, imm, Extent { align, ..extent })
            }
        }
    }

    /// An address from the SGPR `base`, which goes through a VGPR unless the access is aligned.
    fn scalar_scratch_address(&mut self, base: Operand, imm: i32, extent: Extent) -> Address {
        let is_aligned = extent.align >= self.target.processor.errata.scalar_scratch_alignment(4);
        if is_aligned && scratch::suits_scalar_address(self.target, imm, extent.bytes) {
            return self.scratch_address(None, Some(base), imm);
        }
        let word = self.in_vector(base);
        self.scratch_address(Some(word), None, imm)
    }

    fn scratch_reach(&self) -> RangeInclusive<i32> {
        0..=scratch::reach(self.target) as i32
    }

    /// The address of `bytes` that lie `offset` bytes above a callable function's stack pointer.
    pub(super) fn stack_address(&mut self, offset: i64, bytes: u32) -> Address {
        let (imm, rest) = split_offset(offset, &self.scratch_reach());
        let pointer = mc::Operand::Sgpr(convention::STACK_POINTER).into();
        let base = self.displaced(pointer, rest * i64::from(scratch::pointer_scale(self.target)));
        let align = 1 << (imm | 4).trailing_zeros();
        self.scalar_scratch_address(base, imm, Extent { bytes, align })
    }

    fn scratch_address(
        &mut self,
        lane: Option<Operand>,
        wave: Option<Operand>,
        imm: i32,
    ) -> Address {
        self.mir.outline.accesses_scratch = true;
        let (space, scalars) = scratch::operands(self.target, wave);
        Address {
            space,
            uses: lane
                .map(|word| word.with_role(Role::ADDRESS))
                .into_iter()
                .chain(scalars)
                .collect(),
            imm,
        }
    }

    /// The address of byte `extra` of a buffer access.
    pub(super) fn buffer_address(&mut self, access: &BufferAccess, extra: u32) -> Address {
        let &BufferAccess { descriptor, index, offset: lane, uniform_offset: wave, .. } = access;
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
            // The immediate would move the place in LDS too.
            .filter(|_| access.to_lds.is_none())
            .unwrap_or((lane, extra.into()));
        let (lane, mut wave, mut descriptor) =
            (self.piece(lane), self.piece(wave), self.words(descriptor));
        // In the descriptor's base, the offset stays out of the range check.
        if self.target.processor.errata.buffer_scalar_offset && wave != Operand::ZERO {
            let (base, by) = ([descriptor[0], descriptor[1]], [wave, Operand::ZERO]);
            let key = Made::BufferBase(base, wave);
            let moved = self.shared_pair(key, |this| this.add_pairs(base, by));
            descriptor[..2].copy_from_slice(&moved);
            wave = Operand::ZERO;
        }
        let mut words: Words = index.iter().map(|&index| self.piece(index)).collect();
        words.extend((lane != Operand::ZERO).then_some(lane));
        let mut uses: SmallVec<_> = match words[..] {
            [word] => smallvec![self.in_vector(word).with_role(Role::ADDRESS)],
            _ => self.tuple(&words, Role::ADDRESS).into_iter().collect(),
        };
        let key = Made::Descriptor([descriptor[0], descriptor[1], descriptor[2], descriptor[3]]);
        let gather = |this: &mut Self| this.shared(key, |this| this.scalar_tuple(&descriptor));
        let is_hoisted = self.recall(key).is_none()
            && self.hoisted_descriptors < MOST_HOISTED_DESCRIPTORS
            && self.subject.order.nodes[self.block].loop_depth > 0;
        self.hoisted_descriptors += u32::from(is_hoisted);
        let tuple = if is_hoisted { self.hoisted(&descriptor, gather) } else { gather(self) };
        uses.push(tuple.with_role(Role::BASE));
        let may_inline = self.target.processor.buffer_inline_offset || wave == Operand::ZERO;
        let wave =
            if may_inline { self.scalar_or_inline(wave) } else { self.scalar_tuple(&[wave]) };
        uses.push(wave.with_role(Role::OFFSET));
        Address { space: Space::Buffer, uses, imm: imm as i32 }
    }
}
