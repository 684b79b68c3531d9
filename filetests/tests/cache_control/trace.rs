//! What a case's code asks of the memory system, and what is known to be complete at each point.

use std::collections::BTreeSet;
use std::ops::Range;

use halfwave_machine_code::{
    self as mc, CacheBits, CacheModel, CacheScope, Inst, Opcode, Target, Unit,
};

use crate::cases::Space;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    /// Numbered in the order of the source.
    Probe(usize),
    Load,
    Store,
    Atomic,
    Barrier,
    WriteBack,
    /// Of the cache nearest to the lanes.
    Invalidate,
    InvalidateGl1,
    InvalidateL2,
}

const PROBES_BEFORE: usize = 4;
const LAST_PROBE: Action = Action::Probe(PROBES_BEFORE);

#[derive(Debug)]
pub struct Event {
    pub action: Action,
    /// Without the bit that only asks an atomic for its result.
    cache: CacheBits,
    /// The earlier actions that may not be complete when it starts.
    pending: BTreeSet<Action>,
}

fn action_of(inst: &Inst, probes: usize) -> Option<Action> {
    Some(match (inst.opcode, inst.opcode.info().memory.map(|memory| memory.access)) {
        (Opcode::SBarrier | Opcode::SBarrierSignal, _) => Action::Barrier,
        (Opcode::BufferWbl2 | Opcode::GlobalWb, _) => Action::WriteBack,
        (Opcode::BufferInvl2, _) => Action::InvalidateL2,
        (Opcode::BufferGl1Inv, _) => Action::InvalidateGl1,
        (
            Opcode::BufferWbinvl1Vol | Opcode::BufferInv | Opcode::BufferGl0Inv | Opcode::GlobalInv,
            _,
        ) => Action::Invalidate,
        (_, Some(access)) if access.bytes() == 8 => Action::Probe(probes),
        (_, Some(access)) if !access.writes() => Action::Load,
        (_, Some(access)) if !access.reads() => Action::Store,
        (_, Some(_)) => Action::Atomic,
        (opcode, None) => {
            assert!(opcode.info().unit != Unit::Vmem, "{opcode:?} has no known meaning");
            return None;
        }
    })
}

/// What the counters see of an action until it is complete.
fn counted(inst: &Inst, action: Action, space: Space) -> Vec<mc::Event> {
    use mc::Event::{Lds, Load, Store};
    let Some(memory) = inst.opcode.info().memory else {
        return Vec::from_iter((action == Action::WriteBack).then_some(Store));
    };
    let vector = if inst.dsts[0] == mc::Operand::None { Store } else { Load };
    match memory.space {
        mc::Space::Lds => vec![Lds],
        _ if space == Space::Flat && !matches!(action, Action::Probe(_)) => vec![vector, Lds],
        _ => vec![vector],
    }
}

pub fn is_wait(inst: &Inst) -> bool {
    inst.opcode.info().awaits_counters
}

/// Where a case's own instructions are: between the last two probes.
pub fn between_probes(code: &[Inst]) -> Range<usize> {
    let is_probe = |&at: &usize| matches!(action_of(&code[at], 0), Some(Action::Probe(_)));
    let probes: Vec<_> = (0..code.len()).filter(is_probe).collect();
    probes[PROBES_BEFORE - 1] + 1..probes[PROBES_BEFORE]
}

/// The events of a case whose pointer is in `space`, up to the last probe. A loop counts once.
pub fn events(code: &[Inst], space: Space, target: Target) -> Vec<Event> {
    let counters = target.processor.counters;
    let (mut events, mut queues) = (Vec::<Event>::new(), vec![Vec::new(); counters.all.len()]);
    for inst in code {
        for (counter, queue) in queues.iter_mut().enumerate().filter(|_| is_wait(inst)) {
            let limit = counters.decode(inst)[counter];
            queue.drain(..queue.len().saturating_sub(limit.into()));
        }
        let probes = events.iter().filter(|event| matches!(event.action, Action::Probe(_))).count();
        let Some(action) = action_of(inst, probes) else { continue };
        let glc = inst.mods.cache.glc && action != Action::Atomic;
        // halfwave never sets a bit that can hang the GPU.
        let hangs = action == Action::Store && target.processor.errata.store_dlc_hangs;
        let dlc = inst.mods.cache.dlc && !hangs;
        let pending = queues.iter().flatten().copied().collect();
        events.push(Event { action, cache: CacheBits { glc, dlc, ..inst.mods.cache }, pending });
        if action == LAST_PROBE {
            return events;
        }
        for event in counted(inst, action, space) {
            queues[counters.index_of(event)].push(action);
        }
    }
    panic!("a probe is missing from {events:#?}")
}

/// Whether `ours` goes past every cache that `theirs` does.
fn covers(ours: CacheBits, theirs: CacheBits, target: Target) -> bool {
    // There the two bits are a number, which grows with the scope.
    let reaches = match target.processor.caches {
        CacheModel::ScopeBits => (ours.dlc, ours.glc) >= (theirs.dlc, theirs.glc),
        // A volatile access of ours takes no hint from being nontemporal too.
        CacheModel::Scopes => {
            return ours.scope >= theirs.scope
                && (ours.hint() == theirs.hint() || ours.scope == CacheScope::System);
        }
        CacheModel::VectorL1 | CacheModel::WriteBackL2 | CacheModel::Gl0Gl1 { .. } => {
            ours.glc >= theirs.glc && ours.dlc >= theirs.dlc
        }
    };
    reaches && ours.slc >= theirs.slc
}

/// Fails unless `ours` has each event of `theirs`, in order, and at least as strong.
pub fn compare(ours: &[Event], theirs: &[Event], target: Target) -> Result<(), String> {
    let mut rest = ours.iter();
    for (index, wanted) in theirs.iter().enumerate() {
        let action = wanted.action;
        let found = rest.find(|event| event.action == action).ok_or(format!("no {action:?}"))?;
        if !covers(found.cache, wanted.cache, target) {
            return Err(format!("the {action:?} has {:?} for {:?}", found.cache, wanted.cache));
        }
        let earlier = theirs[..index].iter().map(|event| event.action);
        let mut complete = earlier.filter(|action| !wanted.pending.contains(action));
        if let Some(unfinished) = complete.find(|action| found.pending.contains(action)) {
            return Err(format!("the {action:?} does not wait for the {unfinished:?}"));
        }
    }
    Ok(())
}
