//! True16: restates registers as pairs of halves where that frees a half or saves a copy.
//!
//! A register that is used only by halves, or has one in a pack or a tuple, is split: its definition
//! and its whole uses become tuples of two [`Class::HALF`] temporaries. A rounded bf16 is then born
//! in a high half, with a low half that is free at once.
//!
//! A pack that would need a copy only because a source lives on is dissolved: its uses name the
//! sources as a tuple.

use super::constants;
use crate::buffers::refill;
use crate::mir::{Class, Function, Inst, Op, Operand, Place, Role, Temp};
use cranelift_entity::EntityRef;
use halfwave_machine_code::Part;
use smallvec::SmallVec;

const SIDES: [Part; 2] = [Part::Low, Part::High];

#[derive(Clone, Copy, Default)]
struct Facts {
    whole_uses: u8,
    /// Whether each half is named by itself.
    half_uses: [bool; 2],
    /// How often it, or a half of it, is wanted in a particular place.
    placed_uses: u8,
    /// Whether a half of it is wanted in a particular place.
    half_is_placed: bool,
    /// Whether a jump or a spill takes it whole, which takes one temporary.
    is_passed: bool,
    /// For a half, the side that it is bound to.
    side: Option<Part>,
    /// For a half, whether its place is already tied to something else.
    is_bound: bool,
    /// Its index in `replacements`, plus one.
    replacement: u32,
}

#[derive(Default)]
pub(super) struct Splitter {
    facts: Vec<Facts>,
    replacements: Vec<[Operand; 2]>,
}

impl Splitter {
    pub fn run(&mut self, function: &mut Function) {
        if !self.count_uses(function) {
            return;
        }
        self.replacements.clear();
        for id in function.blocks.keys() {
            let mut insts = std::mem::take(&mut function.blocks[id].insts);
            insts.retain_mut(|inst| self.restate(function, inst));
            let block = &mut function.blocks[id];
            block.insts = insts;
            block.vector_args.iter_mut().for_each(|arg| self.replace_half(arg));
        }
    }

    /// Returns whether there is anything to do.
    fn count_uses(&mut self, function: &Function) -> bool {
        refill(&mut self.facts, function.temps.len(), Facts::default());
        let mut found = false;
        let mut count = |operand: Operand, placed: bool, passed: bool| {
            let Some(temp) = operand.temp() else { return false };
            let facts = &mut self.facts[temp.index()];
            facts.placed_uses = facts.placed_uses.saturating_add(placed.into());
            if operand.part == Part::Whole {
                facts.whole_uses = facts.whole_uses.saturating_add(1);
                facts.is_passed |= passed;
            } else {
                facts.half_uses[usize::from(operand.part == Part::High)] = true;
                facts.half_is_placed |= placed;
            }
            operand.part != Part::Whole
        };
        for block in function.blocks.values() {
            for inst in &block.insts {
                let uses = function.uses(inst);
                // Making a half of zeros takes one instruction wherever the other half is.
                let packs =
                    inst.op == Op::Pack && uses.iter().all(|o| o.place != Place::Constant(0));
                let by_convention = matches!(inst.op, Op::Call | Op::Return);
                found |= packs;
                for (index, &operand) in uses.iter().enumerate() {
                    let beside =
                        |other: usize| uses.get(other).is_some_and(|o| o.role == operand.role);
                    let in_tuple =
                        inst.op != Op::Pack && (beside(index + 1) || beside(index.wrapping_sub(1)));
                    let placed = packs || by_convention || in_tuple || operand.role == Role::Tied;
                    found |= count(operand, placed, inst.op == Op::Spill);
                }
            }
            for &arg in &block.vector_args {
                found |= count(arg, true, true);
            }
        }
        found
    }

    fn replacement(&self, operand: Operand) -> Option<[Operand; 2]> {
        let index = self.facts[operand.temp()?.index()].replacement.checked_sub(1)?;
        Some(self.replacements[index as usize].map(|half| half.with_role(operand.role)))
    }

    fn replace(&mut self, temp: Temp, halves: [Operand; 2]) {
        self.replacements.push(halves);
        self.facts[temp.index()].replacement = self.replacements.len() as u32;
    }

    fn replace_half(&self, operand: &mut Operand) {
        if let Some(halves) = self.replacement(*operand).filter(|_| operand.part != Part::Whole) {
            *operand = halves[usize::from(operand.part == Part::High)];
        }
    }

    /// Rewrites `inst`, and returns whether it is still needed.
    fn restate(&mut self, function: &mut Function, inst: &mut Inst) -> bool {
        let mut widens = false;
        for operand in &mut function.operands[inst.uses()] {
            self.replace_half(operand);
            widens |= self.replacement(*operand).is_some();
        }
        if inst.op == Op::Pack {
            return !self.dissolve(function, inst);
        }
        for index in inst.defs() {
            let Some(temp) = function.vector_temp(function.operands[index]) else { continue };
            let facts = &mut self.facts[temp.index()];
            if function.temps[temp] == Class::HALF {
                facts.is_bound = matches!(inst.op, Op::Entry | Op::Call) || inst.defs().len() > 1;
                facts.side = facts.is_bound.then_some(Part::Low);
                continue;
            }
            let helps = match facts.whole_uses {
                0 => facts.half_uses != [false; 2],
                _ => facts.half_is_placed && !facts.is_passed,
            };
            if helps && inst.op != Op::Reload && constants::defined_by(function, inst).is_none() {
                let halves = SIDES.map(|side| {
                    self.facts.push(Facts { side: Some(side), is_bound: true, ..Facts::default() });
                    Operand::from(function.temp(Class::HALF))
                });
                self.replace(temp, halves);
                widens = true;
            }
        }
        if widens {
            let [defs, uses] = [function.defs(inst), function.uses(inst)].map(|operands| {
                let mut widened = SmallVec::<[Operand; 8]>::new();
                for &operand in operands {
                    match self.replacement(operand) {
                        Some(halves) => widened.extend(halves),
                        None => widened.push(operand),
                    }
                }
                widened
            });
            *inst = inst.with_operands_of(function.inst(inst.op, &defs, &uses));
        }
        true
    }

    /// Dissolves a pack if nothing stands in the way of its sources sharing a register.
    fn dissolve(&mut self, function: &Function, pack: &Inst) -> bool {
        let (Some(packed), &[low, high]) = (function.defs(pack)[0].temp(), function.uses(pack))
        else {
            return false;
        };
        let half = |source: Operand| {
            let temp = source.temp().filter(|&temp| function.temps[temp] == Class::HALF);
            temp.map(|temp| self.facts[temp.index()])
        };
        let is_on = |source: Operand, side: Part| match half(source) {
            Some(facts) => facts.side.is_none_or(|bound| bound == side),
            None => function.vector_temp(source).is_some() && source.part == side,
        };
        let possible = match (low.place, high.place) {
            (Place::Undefined, Place::Undefined) => true,
            (_, Place::Undefined) => is_on(low, Part::Low),
            (Place::Undefined, _) => is_on(high, Part::High),
            _ => half(low).zip(half(high)).is_some_and(|(low, high)| {
                let is_free = |facts: Facts| !facts.is_bound && facts.placed_uses == 1;
                is_free(low) && is_free(high) && low.whole_uses.max(high.whole_uses) > 1
            }),
        };
        if !possible || self.facts[packed.index()].is_passed {
            return false;
        }
        let halves =
            [(low, Part::Low), (high, Part::High)].map(|(source, side)| match source.temp() {
                Some(temp) => {
                    let facts = &mut self.facts[temp.index()];
                    (facts.side, facts.is_bound) = (Some(side), true);
                    source
                }
                None => Operand::UNDEFINED.with_part(side),
            });
        self.replace(packed, halves);
        true
    }
}
