//! Proves an allocation right, by following symbolic halves through the allocated code.
//!
//! It shares no logic with the allocator. Packs and constants in the original are other names for
//! their sources. Every other instruction must appear in the same order, and on every path:
//!
//! - each half of each source is where the operand says;
//! - no move comes before the entry, or before the scalar that it reads is defined;
//! - tuples are aligned, ties hold, and results avoid the sources that they must;
//! - operands of the convention are in their registers, and calls clobber what they may;
//! - the [`Usage`] covers every register and slot, and is within the limit.

mod moves;
mod state;

use self::state::{AGPRS, Location, State, Symbol};
use crate::convention;
use crate::mir::Usage;
use crate::mir::{Bank, BlockId, Class, Exit, Function, Inst, Op, Operand, Place, Role, Temp};
use cranelift_entity::{EntityRef, PrimaryMap};
use halfwave_gpu_ir::{Error, Result};
use halfwave_machine_code::{self as mc, Form, Modifiers, Opcode, OperandType, Part};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// The halves that an operand names, if it is a VGPR or an AGPR.
fn locations(operand: Operand) -> Option<Range<Location>> {
    let (file, number) = match operand.place {
        Place::Fixed(mc::Operand::Vgpr(number)) => (0, number),
        Place::Fixed(mc::Operand::Agpr(number)) => (AGPRS, number),
        _ => return None,
    };
    let start = file + 2 * Location::from(number) + Location::from(operand.part == Part::High);
    Some(start..start + if operand.part == Part::Whole { 2 } else { 1 })
}

fn constant(operand: Operand) -> Option<u32> {
    match operand.place {
        Place::Constant(bits) => Some(bits),
        Place::Fixed(fixed) => fixed.constant_value(OperandType::I32).map(|bits| bits as u32),
        _ => None,
    }
}

/// The name of one half of a constant or a register.
fn scalar_half(operand: Operand, half: u8) -> Option<Symbol> {
    match (constant(operand), operand.place) {
        (Some(bits), _) => Some(Symbol::Constant((bits >> (16 * half)) as u16)),
        (_, Place::Temp(temp)) => Some(Symbol::Half(temp, 2 * operand.dword + half)),
        (_, Place::Fixed(fixed)) => {
            Some(Symbol::Fixed(2 * fixed.reg()?.index() as u32 + u32::from(half)))
        }
        _ => None,
    }
}

fn sets_constant(function: &Function, inst: &Inst) -> bool {
    matches!(inst.opcode(), Some(Opcode::VMovB32 | Opcode::VMovB16))
        && (inst.form, inst.mods) == (Form::Native, Modifiers::default())
        && !inst.effect.is_observable()
        && matches!(function.uses(inst), &[source] if constant(source).is_some())
}

struct OriginalBlock {
    insts: Vec<Inst>,
    params: Vec<Temp>,
    args: Vec<Operand>,
}

/// A function as it was before allocation.
pub(super) struct Original {
    blocks: PrimaryMap<BlockId, OriginalBlock>,
    classes: PrimaryMap<Temp, Class>,
    operands: Vec<Operand>,
    /// What the halves of packs and constants are.
    aliases: FxHashMap<Temp, [Option<Symbol>; 2]>,
    /// The scalar temporaries among those. Moves read them wherever they stand.
    packed_scalars: FxHashSet<Temp>,
    /// The part of the spill area that was taken already.
    spill_bytes: u32,
}

/// An operand, or a tuple of them: what it held, and where it is now.
struct Placed {
    role: Role,
    symbols: Vec<Option<Symbol>>,
    places: Range<Location>,
}

impl Original {
    pub fn of(function: &Function) -> Self {
        let (classes, operands) = (function.temps.clone(), function.operands.clone());
        let (blocks, aliases, packed_scalars) = Default::default();
        let spill_bytes = function.outline.spill_bytes;
        let mut this = Self { blocks, classes, operands, aliases, packed_scalars, spill_bytes };
        for block in function.blocks.values() {
            let mut insts = Vec::new();
            for inst in &block.insts {
                let halves = match *function.uses(inst) {
                    [low, high] if inst.op == Op::Pack => {
                        [low, high].map(|half| this.symbols(half)[0])
                    }
                    [bits] if sets_constant(function, inst) => {
                        [0, 1].map(|half| scalar_half(bits, half))
                    }
                    _ => {
                        insts.push(*inst);
                        continue;
                    }
                };
                let sources = function.uses(inst).iter().filter_map(|source| source.temp());
                this.packed_scalars.extend(sources.filter(|&it| !function.temps[it].is_vector()));
                this.aliases.extend(function.defs(inst)[0].temp().map(|temp| (temp, halves)));
            }
            let (params, args) = (block.vector_params.to_vec(), block.vector_args.clone());
            this.blocks.push(OriginalBlock { insts, params, args });
        }
        this
    }

    /// What each half of an operand is. Undefined halves have no name.
    fn symbols(&self, operand: Operand) -> Vec<Option<Symbol>> {
        let halves = match (operand.part, operand.temp().map(|temp| self.classes[temp])) {
            (Part::Low, _) | (_, Some(Class::HALF)) => 0..1,
            (Part::High, _) => 1..2,
            (Part::Whole, _) => 0..2,
        };
        let alias = operand.temp().and_then(|temp| self.aliases.get(&temp));
        halves
            .map(|half| alias.map_or(scalar_half(operand, half), |alias| alias[usize::from(half)]))
            .collect()
    }

    pub fn check(&self, function: &Function, limit: u32) -> Result<()> {
        let fault = |block: BlockId, reason: String| {
            Error::internal(format!("wrong vector allocation in {block}: {reason}\n{function}"))
        };
        check_usage(function, limit, self.spill_bytes, &Usage::of(function))
            .map_err(|reason| fault(BlockId::new(0), reason))?;
        let mut back_edges = FxHashMap::<BlockId, State>::default();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            let mut arriving = FxHashMap::<BlockId, State>::default();
            for (id, block) in function.blocks.iter() {
                let mut state = arriving.remove(&id).unwrap_or_default();
                if let Some(again) = back_edges.get(&id) {
                    state = state.meet(again);
                }
                self.check_block(function, id, &mut state).map_err(|reason| fault(id, reason))?;
                if let Exit::Jump(target) = block.exit {
                    state.pass(&self.bindings(id, target));
                    self.define_scalars(function.blocks[target].scalar_params.clone(), &mut state);
                }
                for &target in block.exit.successors() {
                    if target <= id {
                        changed |=
                            back_edges.insert(target, state.clone()).is_none_or(|old| old != state);
                    } else {
                        let met = arriving
                            .get(&target)
                            .map_or_else(|| state.clone(), |other| other.meet(&state));
                        arriving.insert(target, met);
                    }
                }
            }
        }
        Ok(())
    }

    /// What was moved out of a scalar's registers before its definition is not that scalar.
    fn define_scalars(&self, temps: impl IntoIterator<Item = Temp>, state: &mut State) {
        for temp in temps.into_iter().filter(|temp| self.packed_scalars.contains(temp)) {
            state.forget(|_, symbol| matches!(symbol, Symbol::Half(it, _) if it == temp));
        }
    }

    fn bindings(&self, from: BlockId, to: BlockId) -> Vec<(Symbol, Option<Symbol>)> {
        let pairs = self.blocks[to].params.iter().zip(&self.blocks[from].args);
        let halves = pairs.flat_map(|(&param, &arg)| {
            self.symbols(param.into()).into_iter().flatten().zip(self.symbols(arg))
        });
        halves.collect()
    }

    fn check_block(
        &self,
        function: &Function,
        id: BlockId,
        state: &mut State,
    ) -> std::result::Result<(), String> {
        let block = &function.blocks[id];
        let mut originals = self.blocks[id].insts.iter();
        let mut rest = &block.insts[..];
        if rest.iter().skip(1).any(|inst| inst.op == Op::Entry) {
            return Err("something comes before the entry".to_owned());
        }
        while let Some(inst) = rest.first() {
            let moves =
                inst.inserted || inst.is_allocators_spill() || sets_constant(function, inst);
            let count = match moves {
                true => moves::apply(state, function, rest).ok_or("it is no known move".to_owned()),
                false => self.check_inst(function, originals.next(), inst, state).map(|()| 1),
            };
            rest = &rest
                [count.map_err(|reason| format!("at `{}`, {reason}", function.display(inst)))?..];
        }
        let complete =
            originals.len() == 0 && block.vector_params.is_empty() && block.vector_args.is_empty();
        complete.then_some(()).ok_or("instructions are missing, or parameters are left".to_owned())
    }

    /// Matches the vector operands before and after allocation.
    fn place(
        &self,
        before: &[Operand],
        after: &[Operand],
    ) -> std::result::Result<Vec<Placed>, String> {
        let was_vector = |o: &Operand| {
            o.place == Place::Undefined || o.temp().is_some_and(|t| self.classes[t].is_vector())
        };
        let is_vector = |o: &Operand| o.place == Place::Undefined || locations(*o).is_some();
        let before = before.chunk_by(|a, b| a.role == b.role && was_vector(a) && was_vector(b));
        let mut after = after.chunk_by(|a, b| a.role == b.role && is_vector(a) && is_vector(b));
        let mut placed = Vec::new();
        for old in before {
            let new =
                after.next().filter(|new| new[0].role == old[0].role).ok_or("a role changed")?;
            match locations(new[0]) {
                Some(first) if was_vector(&old[0]) => {
                    let symbols: Vec<_> =
                        old.iter().flat_map(|&operand| self.symbols(operand)).collect();
                    let places = first.start..first.start + symbols.len() as Location;
                    let spanned = new
                        .last()
                        .and_then(|&last| locations(last))
                        .is_some_and(|last| last.end == places.end);
                    // A tuple of AGPRs is named by its first.
                    let spanned = spanned || first.start >= AGPRS && new.len() == 1;
                    if !spanned && symbols.iter().any(Option::is_some) {
                        return Err(format!("{:?} has the wrong size", old[0].role));
                    }
                    placed.push(Placed { role: old[0].role, symbols, places });
                }
                _ if old == new
                    && old.len() == 1
                    && (old[0].place == Place::Undefined || !was_vector(&old[0])) => {}
                _ => return Err(format!("{:?} is not allocated", old[0].role)),
            }
        }
        Ok(placed)
    }

    fn check_inst(
        &self,
        function: &Function,
        original: Option<&Inst>,
        inst: &Inst,
        state: &mut State,
    ) -> std::result::Result<(), String> {
        let same = |old: &&Inst| (old.op, old.form, old.mods) == (inst.op, inst.form, inst.mods);
        let original = original.filter(same).ok_or("it is not the original's next instruction")?;
        let results = self.place(&self.operands[original.defs()], function.defs(inst))?;
        let sources = self.place(&self.operands[original.uses()], function.uses(inst))?;
        for operand in results.iter().chain(&sources) {
            let alignment = match operand.symbols.len() {
                1 => 1,
                2 => 2,
                _ => 2 * function.target.processor.vgpr_tuple_alignment,
            };
            let pinned = operand.role.pinned_in(Bank::Vector);
            let conventional =
                pinned.is_none_or(|it| operand.places.start == 2 * Location::from(it));
            if operand.places.start % alignment != 0 || !conventional {
                return Err(format!("{:?} cannot be in that register", operand.role));
            }
        }
        for source in &sources {
            for (place, symbol) in source.places.clone().zip(&source.symbols) {
                if let Some(symbol) = symbol.filter(|&symbol| !state.holds(place, symbol)) {
                    return Err(format!(
                        "{:?} reads {:?} instead of {symbol:?}",
                        source.role,
                        state.read(place)
                    ));
                }
            }
            if let (Some(opcode), Some(result)) = (inst.opcode(), results.first()) {
                let same = source.places == result.places;
                let apart = source.places.end <= result.places.start
                    || result.places.end <= source.places.start;
                let allowed = match source.role {
                    Role::Tied => same,
                    Role::ADDEND if opcode.info().matrix.is_some() => same || apart,
                    Role::Slot(slot) => {
                        apart || opcode.early_clobber(function.target) >> slot & 1 == 0
                    }
                    _ => false,
                };
                allowed
                    .then_some(())
                    .ok_or(format!("{:?} is wrongly placed for the result", source.role))?;
            }
        }
        if inst.op == Op::Call {
            state.forget(|place, _| {
                place / 2 < function.call_clobbers && !convention::saves_vgpr(place / 2)
            });
        }
        self.define_scalars(function.defs(inst).iter().filter_map(|def| def.temp()), state);
        for result in results {
            result
                .places
                .zip(result.symbols)
                .for_each(|(place, symbol)| state.write(place, symbol));
        }
        Ok(())
    }
}

fn check_usage(
    function: &Function,
    mut limit: u32,
    reserved: u32,
    usage: &Usage,
) -> std::result::Result<(), String> {
    for inst in function.blocks.values().flat_map(|block| &block.insts) {
        let registers = |operands: &'_ [Operand]| -> Vec<_> {
            let starts = operands.iter().filter_map(|&operand| Some(locations(operand)?.start));
            starts.filter(|&start| start < AGPRS).map(|start| start / 2).collect()
        };
        let (written, read) = (registers(function.defs(inst)), registers(function.uses(inst)));
        let count = written.iter().chain(&read).map(|register| register + 1).max().unwrap_or(0);
        if matches!(inst.op, Op::Entry | Op::Call | Op::Return) {
            limit = limit.max(count);
        }
        let recorded = |&register: &u32| usage.writes(register);
        let in_area = !matches!(inst.op, Op::Spill | Op::Reload) || {
            let places = function.operands[inst.operands()].iter().filter_map(|&it| locations(it));
            let (bytes, offset) = (2 * places.flatten().count() as u32, inst.mods.imm as u32);
            let start = if inst.is_allocators_spill() { reserved } else { 0 };
            offset.is_multiple_of(bytes.min(4))
                && offset >= start
                && offset + bytes <= function.outline.spill_bytes
        };
        if inst.op != Op::Entry
            && !(count <= usage.vgprs && written.iter().all(recorded) && in_area)
        {
            return Err(format!("the usage leaves out `{}`", function.display(inst)));
        }
    }
    (usage.vgprs <= limit)
        .then_some(())
        .ok_or(format!("{} VGPRs are more than {limit}", usage.vgprs))
}
