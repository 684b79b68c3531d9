//! One instruction for two accesses from the same address registers: a wider access if they are
//! adjacent, or a two-address one in LDS.

use super::Selector;
use super::address::{ADDRESS, BASE};
use super::memory::DATA;
use crate::buffers::NONE;
use crate::mir::{Effect, Inst, Operand};
use halfwave_machine_code::{Access, Opcode, Space, slot};
use smallvec::SmallVec;

/// How far back a partner is sought, in accesses and in instructions.
const CANDIDATES: usize = 8;
const DISTANCE: usize = 64;

type Operands = SmallVec<[Operand; 8]>;

impl Selector<'_> {
    /// Merges the block's last instruction with an earlier one, or keeps it for a later one.
    pub(super) fn merge_last_access(&mut self) {
        let insts = &self.mir.blocks[self.block].insts;
        let last = insts.len() - 1;
        let near = self.tables.mergeable.iter().copied().enumerate().rev().take(CANDIDATES);
        let mut options =
            near.filter(|&(_, at)| last - at <= DISTANCE).filter_map(|(index, at)| {
                let shape = self
                    .merged_shape(&insts[at], &insts[last])
                    .filter(|_| self.can_meet(at, last))?;
                Some((index, at, shape))
            });
        let Some((index, earlier, (opcode, imm))) = options.next_back() else {
            return self.tables.mergeable.push(last);
        };
        self.tables.mergeable.remove(index);

        let mut pair = [insts[earlier], insts[last]];
        pair.sort_by_key(|inst| inst.mods.imm);
        let defs: Operands = pair.iter().flat_map(|inst| self.mir.defs(inst)).copied().collect();
        let mut uses = Operands::from_slice(self.mir.uses(&pair[0]));
        let two_addresses = opcode
            .info()
            .memory
            .is_some_and(|memory| matches!(memory.access, Access::Store2 { .. }));
        let second_slot = if two_addresses { slot::DATA2 as u8 } else { DATA };
        let data = self.mir.uses(&pair[1]).iter().filter(|operand| operand.slot == DATA);
        uses.insert_many(
            uses.partition_point(|operand| operand.slot <= DATA),
            data.map(|word| word.in_slot(second_slot)),
        );
        let mut merged = pair[0].with_operands_of(self.mir.inst(opcode, &defs, &uses));
        (merged.op, merged.mods.imm) = (opcode.into(), imm);

        // A load goes up and a store down. What is left in the other's place is dead code.
        let vacancy = self.mir.inst(Opcode::VNop, &[], &[]);
        let insts = &mut self.mir.blocks[self.block].insts;
        (insts[earlier], insts[last]) =
            if defs.is_empty() { (vacancy, merged) } else { (merged, vacancy) };
        for temp in defs.iter().filter_map(|def| def.temp()) {
            self.tables.provenance[temp].position = NONE;
        }
    }

    /// Whether the access at one position can move to the other.
    fn can_meet(&self, earlier: usize, later: usize) -> bool {
        let insts = &self.mir.blocks[self.block].insts;
        insts[earlier + 1..later].iter().all(|between| {
            match (insts[later].effect, between.effect) {
                (Effect::Invariant(_), _)
                | (_, Effect::None | Effect::Invariant(_))
                | (Effect::Load(_), Effect::Load(_)) => true,
                (
                    Effect::Load(moved) | Effect::Store(moved),
                    Effect::Load(other) | Effect::Store(other),
                ) => !moved.may_overlap(other),
                _ => false,
            }
        })
    }

    /// Whether an access in `space` can move `bytes` from the address of `inst`.
    fn may_widen(&self, inst: &Inst, space: Space, bytes: u8) -> bool {
        let has = |slot| self.mir.uses(inst).iter().any(|operand| operand.slot == slot);
        if space == Space::Scratch && has(BASE) && !has(ADDRESS) {
            return self.suits_scalar_scratch(inst.mods.imm, bytes.into());
        }
        !inst.effect.space().is_some_and(|space| self.moves_single_dwords(space))
    }

    /// The opcode and the immediate of an instruction that does both accesses.
    fn merged_shape(&self, a: &Inst, b: &Inst) -> Option<(Opcode, i32)> {
        let address = |inst| self.mir.uses(inst).iter().filter(|operand| operand.slot != DATA);
        if a.effect != b.effect || a.mods.cache != b.mods.cache || !address(a).eq(address(b)) {
            return None;
        }
        let [low, high] = if a.mods.imm < b.mods.imm { [a, b] } else { [b, a] };
        let (first, second) = (low.opcode()?.info().memory?, high.opcode()?.info().memory?);
        let (bytes, loads) = (first.access.bytes(), first.access.reads());
        let (access, imm) = if first.space == Space::Lds {
            let in_units = |stride64| {
                let unit = i32::from(bytes) * if stride64 { 64 } else { 1 };
                let [low, high] = [low, high].map(|inst| {
                    (inst.mods.imm % unit == 0)
                        .then(|| u8::try_from(inst.mods.imm / unit).ok())
                        .flatten()
                });
                let access = if loads {
                    Access::Load2 { bytes, stride64 }
                } else {
                    Access::Store2 { bytes, stride64 }
                };
                Some((access, i32::from(low?) | i32::from(high?) << 8))
            };
            [false, true]
                .into_iter()
                .find_map(in_units)
                .filter(|_| first == second && low.mods.imm != high.mods.imm)?
        } else {
            let total = bytes + second.access.bytes();
            let adjacent = low.mods.imm + i32::from(bytes) == high.mods.imm;
            (adjacent && self.may_widen(low, first.space, total)).then_some((
                if loads { Access::load(total) } else { Access::store(total) },
                low.mods.imm,
            ))?
        };
        Opcode::memory(first.space, access)
            .filter(|&opcode| self.target.has(opcode))
            .map(|opcode| (opcode, imm))
    }
}
