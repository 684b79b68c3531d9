//! Which memory accesses must keep their order.

use crate::mir::{Alias, Effect, Function, Idiom, Inst, Operand, Role};
use halfwave_gpu_ir::AddressSpace;
use halfwave_machine_code::{Access, Memory};
use std::ops::Range;

/// A store that follows this many accesses waits for them all, which bounds the work.
const MOST_COMPARED: usize = 256;
/// How many different addresses are remembered.
const RECENT_BASES: usize = 16;

/// Bytes at a constant distance from a base.
struct Extent {
    /// The first node that had the same address registers.
    base: u16,
    bytes: Range<i64>,
}

struct Earlier {
    node: u16,
    alias: Alias,
    extent: Option<Extent>,
}

impl Earlier {
    fn may_overlap(&self, other: &Self) -> bool {
        let apart = |(a, b): (&Extent, &Extent)| {
            a.base == b.base && (a.bytes.end <= b.bytes.start || b.bytes.end <= a.bytes.start)
        };
        self.alias.may_overlap(other.alias)
            && !self.extent.as_ref().zip(other.extent.as_ref()).is_some_and(apart)
    }
}

/// The accesses since the last instruction that all of them must follow.
#[derive(Default)]
pub(super) struct MemoryOrder {
    fence: Option<u16>,
    /// The last one that is not [quiet](Idiom::Quiet), which global loads follow.
    full_fence: Option<u16>,
    loads: Vec<Earlier>,
    stores: Vec<Earlier>,
    /// The nodes that access nothing, but must come before the next fence.
    others: Vec<u16>,
    /// Accesses with different address registers, and their nodes.
    bases: Vec<(Inst, u16)>,
}

impl MemoryOrder {
    pub fn clear(&mut self) {
        (self.fence, self.full_fence) = (None, None);
        self.loads.clear();
        self.stores.clear();
        self.others.clear();
        self.bases.clear();
    }

    pub fn complete_by_next_fence(&mut self, node: u16) {
        self.others.push(node);
    }

    /// Adds the next instruction, and tells `follows` the nodes that must stay before it.
    pub fn add(
        &mut self,
        function: &Function,
        inst: &Inst,
        node: u16,
        mut follows: impl FnMut(u16),
    ) {
        let (alias, stores) = match inst.effect {
            Effect::None | Effect::Invariant(_) => return,
            Effect::Load(alias) => (alias, false),
            Effect::Store(alias) if self.loads.len() + self.stores.len() < MOST_COMPARED => {
                (alias, true)
            }
            Effect::Store(_) | Effect::Ordered(_) => {
                let is_full = inst.idiom != Idiom::Quiet;
                self.full_fence = if is_full { Some(node) } else { self.full_fence };
                let loads = self
                    .loads
                    .extract_if(.., |it| is_full || it.alias.space != AddressSpace::Global);
                let accesses = loads.chain(self.stores.drain(..));
                return accesses
                    .map(|access| access.node)
                    .chain(self.others.drain(..))
                    .chain(self.fence.replace(node))
                    .for_each(follows);
            }
        };
        let may_pass = !stores && alias.space == AddressSpace::Global;
        if may_pass { self.full_fence } else { self.fence }.into_iter().for_each(&mut follows);
        let access = Earlier { node, alias, extent: self.extent(function, inst, node) };
        let conflicting = self.stores.iter().chain(if stores { &self.loads[..] } else { &[] });
        conflicting
            .filter(|earlier| earlier.may_overlap(&access))
            .for_each(|earlier| follows(earlier.node));
        if stores { &mut self.stores } else { &mut self.loads }.push(access);
    }

    fn extent(&mut self, function: &Function, inst: &Inst, node: u16) -> Option<Extent> {
        let memory = |inst: &Inst| inst.opcode()?.info().memory;
        let Memory { space, access: Access::Load { bytes, .. } | Access::Store { bytes, .. } } =
            memory(inst)?
        else {
            return None;
        };
        let address = |inst: &Inst| {
            let is_address =
                |source: &&Operand| source.role != Role::DATA && source.role != Role::Tied;
            function.operands[inst.uses()].iter().filter(is_address)
        };
        let same = self.bases.iter().rev().take(RECENT_BASES).find(|(other, _)| {
            address(other).eq(address(inst))
                && other.mods.extra == inst.mods.extra
                && memory(other).is_some_and(|memory| memory.space == space)
        });
        let base = same.map_or(node, |&(_, first)| first);
        self.bases.extend((base == node).then_some((*inst, node)));
        let start = i64::from(inst.mods.imm);
        Some(Extent { base, bytes: start..start + i64::from(bytes) })
    }
}
