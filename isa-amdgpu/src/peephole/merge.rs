//! One instruction for two accesses from the same address registers: a wider access if they are
//! adjacent, or a two-address one in LDS.

use crate::mir::{Effect, Function, Idiom, Inst, Operand, Role};
use crate::scratch;
use halfwave_machine_code::{Access, Opcode, Space};
use smallvec::SmallVec;

/// How far back a partner is sought, in accesses and in instructions.
const CANDIDATES: usize = 24;
const DISTANCE: usize = 64;

type Operands = SmallVec<[Operand; 8]>;

/// The opcode and the immediate of an instruction that does two accesses.
type Shape = (Opcode, i32);

pub(crate) fn run(function: &mut Function) {
    merge_all(function);
    if super::displace::run(function) {
        merge_all(function);
    }
}

fn merge_all(function: &mut Function) {
    // The positions of the accesses that have no partner yet.
    let mut single = SmallVec::<[usize; 16]>::new();
    for id in function.blocks.keys() {
        let mut insts = std::mem::take(&mut function.blocks[id].insts);
        single.clear();
        for later in 0..insts.len() {
            if insts[later].idiom != Idiom::Aligned {
                continue;
            }
            let near = single.iter().copied().enumerate().rev().take(CANDIDATES);
            let mut partners = near.filter_map(|(index, earlier)| {
                let shape = merged_shape(function, &insts[earlier], &insts[later])?;
                can_meet(&insts[earlier..=later]).then_some((index, shape))
            });
            match partners.next_back() {
                Some((index, shape)) => {
                    merge(function, &mut insts[single.remove(index)..=later], shape)
                }
                None => single.push(later),
            }
        }
        function.blocks[id].insts = insts;
    }
}

/// Merges the first and the last of `span`.
fn merge(function: &mut Function, span: &mut [Inst], (opcode, imm): Shape) {
    let last = span.len() - 1;
    let mut pair = [span[0], span[last]];
    pair.sort_by_key(|inst| inst.mods.imm);
    let defs: Operands = pair.iter().flat_map(|inst| function.defs(inst)).copied().collect();
    let mut uses = Operands::from_slice(function.uses(&pair[0]));
    let two_addresses =
        opcode.info().memory.is_some_and(|memory| matches!(memory.access, Access::Store2 { .. }));
    let second_role = if two_addresses { Role::DATA2 } else { Role::DATA };
    let data = function.uses(&pair[1]).iter().filter(|operand| operand.role == Role::DATA);
    uses.insert_many(
        uses.partition_point(|operand| operand.role <= Role::DATA),
        data.map(|word| word.with_role(second_role)),
    );
    let mut merged = pair[0].with_operands_of(function.inst(opcode, &defs, &uses));
    (merged.op, merged.mods.imm, merged.idiom) = (opcode.into(), imm, Idiom::None);
    // A load goes up and a store down. What is left in the other's place is dead code.
    let vacancy = function.inst(Opcode::VNop, &[], &[]);
    (span[0], span[last]) = if defs.is_empty() { (vacancy, merged) } else { (merged, vacancy) };
}

/// Whether the access at either end of `span` can move to the other.
fn can_meet(span: &[Inst]) -> bool {
    let [_, between @ .., last] = span else { return false };
    let may_pass = |other: &Inst| match (last.effect, other.effect) {
        (Effect::Invariant(_), _)
        | (_, Effect::None | Effect::Invariant(_))
        | (Effect::Load(_), Effect::Load(_)) => true,
        (
            Effect::Load(moved) | Effect::Store(moved),
            Effect::Load(other) | Effect::Store(other),
        ) => !moved.may_overlap(other),
        _ => false,
    };
    between.len() < DISTANCE && between.iter().all(may_pass)
}

/// Whether an access in `space` can move `bytes` from the address of `inst`.
fn may_widen(function: &Function, inst: &Inst, space: Space, bytes: u8) -> bool {
    let has = |role| function.uses(inst).iter().any(|operand| operand.role == role);
    if space == Space::Scratch && has(Role::BASE) && !has(Role::ADDRESS) {
        return scratch::suits_scalar_address(function.target, inst.mods.imm, bytes.into());
    }
    !inst.effect.space().is_some_and(|space| scratch::moves_single_dwords(function, space))
}

fn merged_shape(function: &Function, a: &Inst, b: &Inst) -> Option<Shape> {
    let address = |inst| function.uses(inst).iter().filter(|operand| operand.role != Role::DATA);
    if a.effect != b.effect || a.policy != b.policy || !address(a).eq(address(b)) {
        return None;
    }
    let [low, high] = if a.mods.imm < b.mods.imm { [a, b] } else { [b, a] };
    let (first, second) = (low.opcode()?.info().memory?, high.opcode()?.info().memory?);
    let (bytes, loads) = (first.access.bytes(), first.access.reads());
    let (access, imm) = if first.space == Space::Lds {
        let in_units = |stride64| {
            let unit = i32::from(bytes) * if stride64 { 64 } else { 1 };
            let [low, high] = [low, high].map(|inst| {
                u8::try_from(inst.mods.imm / unit).ok().filter(|_| inst.mods.imm % unit == 0)
            });
            let access = if loads {
                Access::Load2 { bytes, stride64 }
            } else {
                Access::Store2 { bytes, stride64 }
            };
            Some((access, i32::from(low?) | i32::from(high?) << 8))
        };
        let are_alike = first == second && low.mods.imm != high.mods.imm;
        [false, true].into_iter().find_map(in_units).filter(|_| are_alike)?
    } else {
        let total = bytes + second.access.bytes();
        let adjacent = low.mods.imm.checked_add(bytes.into()) == Some(high.mods.imm);
        let access = if loads { Access::load(total) } else { Access::store(total) };
        (adjacent && may_widen(function, low, first.space, total))
            .then_some((access, low.mods.imm))?
    };
    Opcode::memory(first.space, access).filter(|&opcode| function.target.has(opcode)).zip(Some(imm))
}
