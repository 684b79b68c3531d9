//! Loads and stores.

use super::Selector;
use super::address::Address;
use super::values::Words;
use crate::mir::{self, Alias, Class, Effect, Idiom, Operand, Place, Policy, Role};
use crate::scratch;
use cranelift_codegen::entity::EntityRef;
use cranelift_codegen::ir::{Inst, Value, types};
use halfwave_gpu_ir::analysis::Origin;
use halfwave_gpu_ir::{Access, AccessKind, AddressSpace, FunctionKind, Intrinsic, Result};
use halfwave_machine_code::{self as mc, BufferAddress, Extra, Memory, Opcode, Part, Space};

/// What the instructions of one access have in common.
#[derive(Clone, Copy)]
pub(super) struct Transfer {
    pub effect: Effect,
    pub policy: Policy,
    /// The most words that one instruction moves.
    pub widest: usize,
    /// Whether it may be merged with a neighbour.
    pub merges: bool,
    /// Whether its address starts with the index of a structure in a buffer.
    pub is_indexed: bool,
}

impl Transfer {
    /// For an access that is one instruction, with no cache policy.
    pub fn single(effect: Effect) -> Self {
        Self { effect, policy: Policy::default(), widest: 1, merges: false, is_indexed: false }
    }
}

/// Gives the address of a byte of the access.
type Locate<'f, 'a> = &'f dyn Fn(&mut Selector<'a>, u32) -> Address;

impl<'a> Selector<'a> {
    pub(super) fn access(&mut self, inst: Inst) -> Result<()> {
        let access = self.clif.access(inst).ok_or_else(|| self.illegal(inst))?;
        let result = self.dfg.inst_results(inst).first().copied();
        match result {
            Some(result) if self.is_defined(result) => return Ok(()),
            // A vector load saves the moves, if only VGPRs of the result are wanted.
            Some(result)
                if self.is_scalar(result)
                    && (self.tables.demand.uses[result].may_be_scalar
                        || self.word_count(result) > 4) =>
            {
                self.scalar_load(result, &access);
                return Ok(());
            }
            _ => {}
        }
        let transfer = self.transfer(inst, &access);
        let locate = |this: &mut Self, extra| this.address(inst, &access, extra);
        self.before_access(&access);
        match (access.kind, result) {
            (AccessKind::Store(value), _) => self.store(value, transfer, &locate),
            (AccessKind::Load, Some(result)) => self.load(result, transfer, &locate),
            _ => self.atomic(inst, &access, transfer)?,
        }
        self.after_access(&access);
        Ok(())
    }

    fn transfer(&self, inst: Inst, access: &Access) -> Transfer {
        let base =
            self.known(access.address).trailing_zeros().min(access.offset.trailing_zeros()).min(4);
        let align = access.align.max(1 << base);
        let widest = match access.space {
            space
                if access.atomicity.is_none() && scratch::moves_single_dwords(self.mir, space) =>
            {
                1
            }
            // A wider LDS access than its alignment is slow; pairs of narrower ones are merged.
            AddressSpace::Lds if align >= 4 => align as usize / 4,
            // The address may be in LDS, which some targets reach only at natural alignment.
            AddressSpace::Flat if !self.target.processor.unaligned_lds_and_scratch => {
                (align as usize / 4).max(1)
            }
            _ => 4,
        };
        let effect = self.effect(access);
        let merges = align >= 4 && !matches!(effect, Effect::Ordered(_));
        Transfer {
            effect,
            policy: self.policy(inst, access),
            widest: widest.min(4),
            merges,
            is_indexed: false,
        }
    }

    fn effect(&self, access: &Access) -> Effect {
        let alias = || Alias { space: access.space, object: self.object(access) };
        match access.kind {
            _ if access.volatile || access.atomicity.is_some() => {
                Effect::Ordered(Some(access.space))
            }
            AccessKind::Load if self.subject.analysis.is_invariant(self.clif, access) => {
                Effect::Invariant(access.space)
            }
            AccessKind::Load => Effect::Load(alias()),
            _ => Effect::Store(alias()),
        }
    }

    /// A number that accesses share if they may overlap.
    fn object(&self, access: &Access) -> u16 {
        /// Pointers that promise nothing, and the variables that they may reach.
        const SHARED_GLOBAL: usize = 1;
        const DYNAMIC_LDS: usize = 2;
        // Parameters, LDS variables and stack slots take the other numbers in turn.
        let own = |kind: usize, index: usize| 3 + kind + 3 * index;
        let number = match self.subject.analysis.origin(self.clif, access.address) {
            Origin::Param(index) if self.clif.params[index as usize].noalias => {
                own(0, index as usize)
            }
            Origin::Param(_) | Origin::Global(_) if access.space == AddressSpace::Global => {
                SHARED_GLOBAL
            }
            Origin::DynamicLds => DYNAMIC_LDS,
            Origin::Global(id) if access.space == AddressSpace::Lds => own(1, id.index()),
            Origin::Slot(slot) => own(2, slot.index()),
            _ => return Alias::ANY_OBJECT,
        };
        number.try_into().unwrap_or(Alias::ANY_OBJECT)
    }

    pub(super) fn emit_access(
        &mut self,
        opcode: Opcode,
        defs: &[Operand],
        data: &[Operand],
        address: Address,
        transfer: Transfer,
    ) -> &mut mir::Inst {
        let is_global =
            transfer.effect.space().is_some_and(|space| !space.may_overlap(AddressSpace::Lds));
        self.entry.reads_lds_limit |= opcode.reads_m0(self.target) && !is_global;
        let mut uses = address.uses;
        let address_words = uses.partition_point(|operand| operand.role < Role::DATA);
        let is_tied = data.first().is_some_and(|word| word.role == Role::Tied);
        uses.insert_from_slice(if is_tied { uses.len() } else { address_words }, data);
        let inst = self.emit_slotted(opcode, defs, &uses);
        (inst.effect, inst.policy, inst.mods.imm) = (transfer.effect, transfer.policy, address.imm);
        if transfer.is_indexed {
            let mode = if address_words > 1 {
                BufferAddress::IndexAndOffset
            } else {
                BufferAddress::Index
            };
            inst.mods.extra = Extra::Buffer(mode);
        }
        if transfer.merges {
            inst.idiom = Idiom::Aligned;
        }
        inst
    }

    /// The opcode of an access that every target has.
    fn plain_access(space: Space, access: mc::Access) -> Opcode {
        Opcode::memory(space, access).expect("every space has the plain sizes")
    }

    pub(super) fn load(&mut self, result: Value, transfer: Transfer, locate: Locate<'_, 'a>) {
        if self.is_narrow(result) {
            let address = locate(self, 0);
            let piece = self.narrow_load(result, address, Transfer { merges: false, ..transfer });
            return self.define(result, &[piece]);
        }
        let words: Words = (0..self.word_count(result)).map(|_| self.temp(Class::WORD)).collect();
        for (chunk, first) in words.chunks(transfer.widest).zip((0..).step_by(transfer.widest)) {
            let address = locate(self, 4 * first);
            self.load_words(chunk, address, transfer);
        }
        self.define(result, &words);
    }

    pub(super) fn transposed_load(&mut self, inst: Inst, args: &[Value]) -> Result<()> {
        let (result, bits) = (self.dfg.first_result(inst), self.immediate(args[2]) as u8);
        let (base, offset) = self.peel(args[0], 0);
        let (space, address) = match AddressSpace::from_code(self.immediate(args[1]).into()) {
            Some(space @ AddressSpace::Lds) if self.type_of(base) == types::I32 => {
                (space, self.lds_address(base, offset))
            }
            Some(space @ AddressSpace::Global) if self.type_of(base) == types::I64 => {
                (space, self.global_address(base, offset))
            }
            _ => return Err(self.lacks_instruction(Intrinsic::LoadTransposed)),
        };
        let count = self.word_count(result);
        let dwords = |opcode: Opcode| usize::from(opcode.info().dsts[0].ty.dwords(self.target));
        let transposes = |opcode: &Opcode| {
            matches!(opcode.info().memory, Some(Memory { space, access: mc::Access::LoadTransposed { bits: own, .. } })
                if space == address.space && own == bits)
        };
        let opcode = (Opcode::ALL.iter().copied().filter(transposes))
            .find(|&opcode| self.target.has(opcode) && dwords(opcode).next_power_of_two() == count)
            .ok_or_else(|| self.lacks_instruction(Intrinsic::LoadTransposed))?;
        let mut words: Words = (0..dwords(opcode)).map(|_| self.temp(Class::WORD)).collect();
        let effect = Effect::Load(Alias { space, object: Alias::ANY_OBJECT });
        self.emit_access(opcode, &words, &[], address, Transfer::single(effect));
        words.resize(count, Operand::UNDEFINED);
        self.define(result, &words);
        Ok(())
    }

    pub(super) fn load_words(&mut self, words: &[Operand], address: Address, transfer: Transfer) {
        let opcode = Self::plain_access(address.space, mc::Access::load(4 * words.len() as u8));
        self.emit_access(opcode, words, &[], address, transfer);
    }

    /// Loads into a half if the result stays narrow, and else extends as its uses want.
    fn narrow_load(&mut self, result: Value, address: Address, transfer: Transfer) -> Operand {
        let (uses, bytes) = (self.tables.demand.uses[result], self.type_of(result).bytes() as u8);
        let stays_narrow =
            !uses.extended_to_word && (bytes == 2 || uses.zero_extended != uses.sign_extended);
        let in_half = self.target.processor.true16 && stays_narrow;
        let signed = uses.sign_extended && !uses.zero_extended && (bytes == 1 || !in_half);
        let (class, part) =
            if in_half { (Class::HALF, Part::Low) } else { (Class::WORD, Part::Whole) };
        let piece = self.temp(class);
        self.mark_extended(piece, 8 * u32::from(bytes), signed);
        let opcode = Self::plain_access(address.space, mc::Access::Load { bytes, signed, part });
        self.emit_access(opcode, &[piece], &[], address, transfer);
        piece
    }

    pub(super) fn store(&mut self, value: Value, transfer: Transfer, locate: Locate<'_, 'a>) {
        let words = self.words(value);
        if self.is_narrow(value) {
            let address = locate(self, 0);
            return self.narrow_store(
                words[0],
                self.type_of(value).bytes() as u8,
                address,
                Transfer { merges: false, ..transfer },
            );
        }
        for (chunk, first) in words.chunks(transfer.widest).zip((0..).step_by(transfer.widest)) {
            // What memory held will do for undefined words at the end.
            let defined = chunk
                .iter()
                .rposition(|word| word.place != Place::Undefined)
                .map_or(0, |last| last + 1);
            let chunk = if matches!(transfer.effect, Effect::Ordered(_)) {
                chunk
            } else {
                &chunk[..defined]
            };
            if !chunk.is_empty() {
                let address = locate(self, 4 * first);
                let opcode =
                    Self::plain_access(address.space, mc::Access::store(4 * chunk.len() as u8));
                let data = self.tuple(chunk, Role::DATA);
                self.emit_access(opcode, &[], &data, address, transfer);
            }
        }
    }

    fn narrow_store(&mut self, piece: Operand, bytes: u8, address: Address, transfer: Transfer) {
        let piece = if piece.part == Part::High && !self.target.processor.d16 {
            self.widened(piece)
        } else {
            piece
        };
        let piece = self.in_vector(piece);
        let (piece, part) = match piece.part {
            _ if self.target.processor.true16 => (piece, Part::Whole),
            Part::High => (piece.with_part(Part::Whole), Part::High),
            _ => (piece.with_part(Part::Whole), Part::Whole),
        };
        let opcode = Self::plain_access(address.space, mc::Access::Store { bytes, part });
        self.emit_access(opcode, &[], &[piece.with_role(Role::DATA)], address, transfer);
    }

    /// The widest scalar load that may be used next, in dwords.
    pub(super) fn widest_scalar_load(&self) -> u32 {
        // A callable's free registers come in runs of 8, but for one that its inputs may break up.
        let widest = if self.clif.kind == FunctionKind::Callable { 8 } else { 16 };
        let fits = self.wide_dwords + widest <= self.subject.wide_dwords;
        if fits && !self.mir.outline.calls { widest } else { 4 }
    }

    /// Loads a power of two of dwords into a scalar tuple.
    pub(super) fn scalar_load_words(
        &mut self,
        dwords: u32,
        address: Address,
        effect: Effect,
    ) -> Operand {
        self.wide_dwords += if dwords > 4 { dwords } else { 0 };
        let tuple = self.temp(Class::scalar(dwords as u8));
        let opcode = Self::plain_access(Space::Scalar, mc::Access::load(4 * dwords as u8));
        self.emit_access(opcode, &[tuple], &[], address, Transfer::single(effect));
        tuple
    }

    /// The piece that starts at byte `byte` of a scalar word.
    pub(super) fn scalar_field(&mut self, word: Operand, byte: u32) -> Operand {
        if byte == 2 { word.with_part(Part::High) } else { self.shift_right(word, 8 * byte, false) }
    }

    fn scalar_load(&mut self, result: Value, access: &Access) {
        let within_word = if access.align >= 4 { 0 } else { access.offset.rem_euclid(4) };
        let (count, mut words) = (self.word_count(result) as u32, Words::new());
        while let done = words.len() as u32
            && done < count
        {
            let dwords = (1 << (count - done).ilog2()).min(self.widest_scalar_load());
            let address = self.scalar_address(
                access.address,
                i64::from(access.offset - within_word) + 4 * i64::from(done),
            );
            let tuple = self.scalar_load_words(dwords, address, self.effect(access));
            words.extend((0..dwords as u8).map(|dword| tuple.at_dword(dword)));
        }
        words[0] = self.scalar_field(words[0], within_word as u32);
        self.define(result, &words);
    }
}
