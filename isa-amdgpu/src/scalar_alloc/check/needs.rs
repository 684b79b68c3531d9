//! Follows each read backward to the write that it must see.
//!
//! A *need* says that a location must hold a value. Needs do not affect each other, so each is
//! carried through a block only once, however many loops are around it.

use super::{Location, Name, Step, Value, Verdict};
use crate::convention::{self, RETURN_ADDRESS};
use crate::mir::{BlockId, Function};
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use halfwave_machine_code as mc;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::BTreeSet;

/// The values that each location must hold at one point.
#[derive(Clone, Default)]
struct Needs(FxHashMap<Location, SmallVec<[Value; 1]>>);

impl Needs {
    /// Gives whether the need is new.
    fn add(&mut self, location: Location, value: Value) -> bool {
        let values = self.0.entry(location).or_default();
        let is_new = !values.contains(&value);
        values.extend(is_new.then_some(value));
        is_new
    }

    fn take(&mut self, location: Location) -> SmallVec<[Value; 1]> {
        self.0.remove(&location).unwrap_or_default()
    }

    fn iter(&self) -> impl Iterator<Item = (Location, Value)> {
        self.0.iter().flat_map(|(&at, values)| values.iter().map(move |&value| (at, value)))
    }

    /// Fails if `event` destroys something that is needed.
    fn survive(&self, event: &str, destroys: impl Fn(Location, Value) -> bool) -> Verdict {
        match self.iter().find(|&(location, value)| destroys(location, value)) {
            Some((location, value)) => Err(lost(location, value, event)),
            None => Ok(()),
        }
    }

    /// From the needs after `step` to those before it.
    fn step_back(&mut self, step: Step) -> Verdict {
        match step {
            Step::Read(location, value) => _ = self.add(location, value),
            Step::Write(location, written) => {
                // A mask without its inactive lanes serves for the mask only if it never had any.
                let is_met = |need: &Value| match need.name {
                    Name::Temp(_) if written.active_only => {
                        (need.name, need.dword) == (written.name, written.dword)
                    }
                    _ => *need == written,
                };
                if let Some(&need) = self.take(location).iter().find(|need| !is_met(need)) {
                    return Err(lost(location, need, &format!("a write of {written:?}")));
                }
            }
            Step::Copy { to, from, active_only } => {
                for need in self.take(to) {
                    if active_only && !need.active_only {
                        return Err(lost(to, need, "the clearing of its inactive lanes"));
                    }
                    self.add(from, Value { active_only: need.active_only != active_only, ..need });
                }
            }
            Step::Clobber(location) => {
                if let Some(&need) = self.take(location).first() {
                    return Err(lost(location, need, "another write"));
                }
            }
            Step::Call => self.survive("a call", |location, value| {
                !outlives_calls(location) || depends_on_exec(value)
            })?,
            Step::WriteExec => {
                self.survive("a write of EXEC", |_, value| depends_on_exec(value))?
            }
        }
        Ok(())
    }
}

fn lost(location: Location, value: Value, event: &str) -> String {
    format!("{location:?} must hold {value:?}, but not after {event}")
}

fn depends_on_exec(value: Value) -> bool {
    value.active_only || value.name == Name::Fixed(mc::Operand::EXEC)
}

fn outlives_calls(location: Location) -> bool {
    match location {
        Location::Sgpr(number) => convention::saves_sgpr(number) && number & !1 != RETURN_ADDRESS,
        Location::Vcc(_) => false,
        Location::Lane(_) => true,
    }
}

/// Fails with the block where a need is not met.
pub(super) fn trace(
    original: &Function,
    steps: &PrimaryMap<BlockId, Vec<Step>>,
) -> Result<(), (BlockId, String)> {
    let mut predecessors = SecondaryMap::<BlockId, Vec<BlockId>>::new();
    for (id, block) in original.blocks.iter() {
        block.exit.successors().iter().for_each(|&successor| predecessors[successor].push(id));
    }
    // At the end of each block: every need so far, and those not yet carried through it.
    let [mut known, mut fresh] = [(); 2].map(|()| SecondaryMap::<BlockId, Needs>::new());
    let mut pending: BTreeSet<BlockId> = original.blocks.keys().collect();
    while let Some(id) = pending.pop_last() {
        let mut needs = std::mem::take(&mut fresh[id]);
        let carried = steps[id].iter().rev().try_for_each(|&step| needs.step_back(step));
        carried.map_err(|reason| (id, reason))?;
        if id.index() == 0 {
            needs.survive("the entry", |_, _| true).map_err(|reason| (id, reason))?;
        }
        let params = &original.blocks[id].scalar_params;
        for &from in &predecessors[id] {
            let args = &original.blocks[from].scalar_args;
            for (location, need) in needs.iter() {
                let param = params.iter().position(|&param| need.name == Name::Temp(param));
                let name = param.map_or(need.name, |index| Name::Temp(args[index]));
                if known[from].add(location, Value { name, ..need }) {
                    fresh[from].add(location, Value { name, ..need });
                    pending.insert(from);
                }
            }
        }
    }
    Ok(())
}
