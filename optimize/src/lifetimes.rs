//! Makes one stack slot of several whose lifetimes never overlap, as LLVM's stack colouring does.
//!
//! A slot is live from each `gpu_lifetime_start` of it up to a `gpu_lifetime_end`, and always if it
//! has no start. Two slots interfere if one starts while the other is live. Slots are merged in the
//! IR, so every later pass knows that their accesses may overlap.

use crate::edit;
use crate::promote::place;
use cranelift_codegen::entity::{EntitySet, SecondaryMap};
use cranelift_codegen::ir::{Block, Inst, InstructionData, StackSlot};
use halfwave_gpu_ir::analysis::destinations;
use halfwave_gpu_ir::{Function, Intrinsic};
use std::cmp::Reverse;

/// The most slots of a function that may be merged. The largest are taken.
const MOST_SLOTS: usize = 1024;
/// How many markers and edges are visited in all. The slots that are left keep their own memory.
const MOST_STEPS: usize = 1 << 24;

#[derive(Clone, Copy)]
struct Marker {
    /// Missing if the operand is no longer plainly a slot.
    slot: Option<StackSlot>,
    starts: bool,
}

impl Marker {
    fn of(function: &Function, inst: Inst) -> Option<Self> {
        let starts = match function.intrinsic(inst)? {
            Intrinsic::LifetimeStart => true,
            Intrinsic::LifetimeEnd => false,
            _ => return None,
        };
        let dfg = &function.body.dfg;
        let address = dfg.resolve_aliases(dfg.inst_args(inst)[0]);
        Some(Self { slot: place(&function.body, address).map(|place| place.slot), starts })
    }
}

/// Whether `inst` starts or ends a lifetime.
pub fn is_marker(function: &Function, inst: Inst) -> bool {
    Marker::of(function, inst).is_some()
}

/// The markers that have been taken out of a function.
#[derive(Default)]
struct Lifetimes {
    markers: SecondaryMap<Block, Vec<Marker>>,
    /// For each slot, the block of each start, and the index of the marker after it.
    starts: SecondaryMap<StackSlot, Vec<(Block, usize)>>,
    has_unknown_start: bool,
    steps: usize,
}

impl Lifetimes {
    fn take(function: &mut Function) -> Option<Self> {
        let marker = |inst| Some((inst, Marker::of(function, inst)?));
        let found: Vec<_> = edit::instructions(&function.body).filter_map(marker).collect();
        let mut lifetimes = Self::default();
        for &(inst, marker) in &found {
            let block = function.body.layout.inst_block(inst).expect("it is in the layout");
            function.body.layout.remove_inst(inst);
            lifetimes.markers[block].push(marker);
            match marker.slot {
                _ if !marker.starts => {}
                Some(slot) => lifetimes.starts[slot].push((block, lifetimes.markers[block].len())),
                None => lifetimes.has_unknown_start = true,
            }
        }
        (!found.is_empty()).then_some(lifetimes)
    }

    /// The slots that start while `slot` is live, unless the search runs out of steps.
    fn started_during(
        &mut self,
        function: &Function,
        slot: StackSlot,
    ) -> Option<EntitySet<StackSlot>> {
        let (mut started, mut entered) = (EntitySet::new(), EntitySet::new());
        let mut pending = self.starts[slot].clone();
        'paths: while let Some((block, first)) = pending.pop() {
            let successors = destinations(&function.body, edit::terminator(&function.body, block));
            self.steps += successors.len();
            for marker in &self.markers[block][first..] {
                self.steps += 1;
                match marker.slot {
                    // After another start, the path that begins there takes over.
                    Some(marked) if marked == slot => continue 'paths,
                    Some(other) if marker.starts => _ = started.insert(other),
                    _ => {}
                }
            }
            if self.steps > MOST_STEPS {
                return None;
            }
            let next = successors.iter().map(|&call| edit::target(&function.body, call));
            pending.extend(next.filter(|&next| entered.insert(next)).map(|next| (next, 0)));
        }
        Some(started)
    }

    /// Sets of slots of which none interferes with another, each with its largest first.
    fn classes(mut self, function: &Function) -> Vec<Vec<StackSlot>> {
        let declared = &function.body.sized_stack_slots;
        let mut slots: Vec<_> = declared.keys().filter(|&s| !self.starts[s].is_empty()).collect();
        slots.sort_by_key(|&slot| Reverse(declared[slot].size));
        slots.truncate(if self.has_unknown_start { 0 } else { MOST_SLOTS });
        let mut started = SecondaryMap::<_, EntitySet<_>>::new();
        let mut classes = Vec::<Vec<_>>::new();
        for slot in slots {
            let Some(during) = self.started_during(function, slot) else { break };
            let is_apart = |&other: &_| !during.contains(other) && !started[other].contains(slot);
            match classes.iter_mut().find(|class| class.iter().all(is_apart)) {
                Some(class) => class.push(slot),
                None => classes.push(vec![slot]),
            }
            started[slot] = during;
        }
        classes
    }
}

/// Removes every marker, and merges the slots that they allow. Says whether there was any.
pub fn share_slots(function: &mut Function) -> bool {
    if function.body.sized_stack_slots.values().all(|slot| slot.size == 0) {
        return false;
    }
    let Some(lifetimes) = Lifetimes::take(function) else { return false };
    let mut hosts = SecondaryMap::new();
    for class in lifetimes.classes(function) {
        let declared = &mut function.body.sized_stack_slots;
        for &slot in &class[1..] {
            declared[class[0]].align_shift =
                declared[class[0]].align_shift.max(declared[slot].align_shift);
            (declared[slot].size, declared[slot].align_shift) = (0, 0);
            hosts[slot] = Some(class[0]);
        }
    }
    for inst in edit::instructions(&function.body).collect::<Vec<_>>() {
        if let InstructionData::StackAddr { stack_slot, .. } = &mut function.body.dfg.insts[inst] {
            *stack_slot = hosts[*stack_slot].unwrap_or(*stack_slot);
        }
    }
    true
}
