//! Restates allocated blocks as [`Step`]s, and checks each operand by itself.

use super::{Location, Name, Request, Step, Value, Verdict};
use crate::convention;
use crate::mir::{BlockId, Exit, Function, Inst, MaskOp, Op, Operand, Place, Role, Test};
use cranelift_entity::{EntityRef, PrimaryMap};
use halfwave_machine_code::{self as mc, Opcode, Special, Unit};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

type Locations = SmallVec<[Location; 4]>;

struct Restater<'a> {
    original: &'a Function,
    allocated: &'a Function,
    /// The SGPRs that the allocator may use, one bit each.
    usable: u128,
    /// The number of each spill lane that it may use, by its VGPR and its lane.
    lanes: FxHashMap<([Place; 2], u32), u32>,
    steps: Vec<Step>,
}

/// The steps of each block. Fails with the block that breaks a rule.
pub(super) fn of(
    original: &Function,
    allocated: &Function,
    request: &Request,
    lanes: u32,
) -> Result<PrimaryMap<BlockId, Vec<Step>>, (BlockId, String)> {
    let lanes = request.first_lane..request.first_lane + lanes;
    if !lanes.is_empty() {
        check_lane_registers(original, request, lanes.end)
            .map_err(|reason| (BlockId::new(0), reason))?;
    }
    let mut restater = Restater {
        original,
        allocated,
        usable: usable_sgprs(original, request),
        lanes: lanes
            .map(|lane| {
                ((request.lanes.locate(lane).map(Place::Fixed), request.lanes.page(lane)), lane)
            })
            .collect(),
        steps: Vec::new(),
    };
    original.blocks.keys().map(|id| restater.block(id).map_err(|reason| (id, reason))).collect()
}

fn instructions(function: &Function) -> impl Iterator<Item = &Inst> {
    function.blocks.values().flat_map(|block| &block.insts)
}

fn run_of_bits(first: u8, count: u8) -> u128 {
    ((1u128 << count) - 1).unbounded_shl(first.into())
}

/// How many registers an operand of the original takes, if it is scalar.
fn width(function: &Function, inst: &Inst, operand: Operand, defines: bool) -> u8 {
    let target = function.target;
    match inst.op {
        Op::Machine(_) if operand.role == Role::ImplicitVcc => target.mask_dwords(),
        Op::Machine(opcode) => operand
            .role
            .described_by(opcode.info(), defines)
            .map_or(1, |slot| slot.ty.dwords(target)),
        Op::Call => 1 + u8::from(operand.role == Role::Callee),
        _ => operand.temp().map_or(1, |temp| function.temps[temp].sgprs()),
    }
}

/// Those of the request and of the inputs and results, but none that the original names itself.
fn usable_sgprs(original: &Function, request: &Request) -> u128 {
    let (mut usable, mut named) = (request.available, 0);
    for inst in instructions(original) {
        for index in inst.operands() {
            let operand = original.operands[index];
            let width = || width(original, inst, operand, inst.defs().contains(&index));
            match (operand.place, inst.op) {
                (Place::Temp(_), Op::Entry | Op::Return)
                    if let Role::Pinned(_, first) = operand.role =>
                {
                    usable |= run_of_bits(first, width());
                }
                (Place::Fixed(mc::Operand::Sgpr(first)), _) => named |= run_of_bits(first, width()),
                _ => {}
            }
        }
    }
    usable & !named
}

/// Nothing but spills may change the VGPRs of the lanes from the request's first up to `end`.
fn check_lane_registers(original: &Function, request: &Request, end: u32) -> Verdict {
    let first = request.first_lane / original.target.wave_size();
    let registers: Vec<u32> = request.lanes.holding(end).skip(first as usize).collect();
    for inst in instructions(original).filter(|inst| inst.op != Op::Entry) {
        let changes = |register: u32| {
            let is_it = |def: &Operand| matches!(def.place, Place::Fixed(mc::Operand::Vgpr(it)) if register == u32::from(it));
            let is_clobbered =
                register < original.call_clobbers && !convention::saves_vgpr(register);
            original.defs(inst).iter().any(is_it) || inst.op == Op::Call && is_clobbered
        };
        if let Some(register) = registers.iter().find(|&&register| changes(register)) {
            return Err(format!("`{}` changes the lanes of v{register}", original.display(inst)));
        }
    }
    Ok(())
}

/// Each 32 bits of what `operand` names.
fn values(operand: Operand, active_only: bool) -> Verdict<impl Iterator<Item = Value>> {
    let name = match operand.place {
        Place::Temp(temp) => Name::Temp(temp),
        Place::Fixed(fixed) => Name::Fixed(fixed),
        _ => return Err(format!("{operand} cannot be in a register")),
    };
    Ok((operand.dword..).map(move |dword| Value { name, dword, active_only }))
}

fn require(holds: bool, otherwise: &str) -> Verdict {
    if holds { Ok(()) } else { Err(otherwise.to_owned()) }
}

fn is_vcc(operand: Operand) -> bool {
    matches!(operand.place, Place::Fixed(mc::Operand::Special(Special::VccLo | Special::VccHi)))
}

fn is_register(operand: Operand) -> bool {
    is_vcc(operand) || matches!(operand.place, Place::Fixed(mc::Operand::Sgpr(_)))
}

impl Restater<'_> {
    fn block(&mut self, id: BlockId) -> Verdict<Vec<Step>> {
        let (before, after) = (&self.original.blocks[id], &self.allocated.blocks[id]);
        let mut originals = before.insts.iter().peekable();
        for inst in &after.insts {
            let is_same = |old: &&Inst| {
                (old.op, old.form, old.mods, old.operands())
                    == (inst.op, inst.form, inst.mods, inst.operands())
            };
            let restated = match originals.next_if(is_same) {
                Some(_) => self.original_inst(inst),
                None if originals.peek().is_some_and(|next| next.glued) => {
                    Err("a run is broken".to_owned())
                }
                None if originals.peek().is_some_and(|next| next.op == Op::Entry) => {
                    Err("it comes before the entry".to_owned())
                }
                None => self.added_inst(inst),
            };
            restated.map_err(|why| format!("at `{}`, {why}", self.allocated.display(inst)))?;
        }
        require(originals.len() == 0, "an instruction is missing")?;
        self.exit(before.exit, after.exit).map_err(|why| format!("at its end, {why}"))?;
        Ok(std::mem::take(&mut self.steps))
    }

    /// The registers of an allocated operand.
    fn registers(&self, operand: Operand, width: u8) -> Verdict<Locations> {
        match operand.place {
            Place::Fixed(mc::Operand::Sgpr(first)) => {
                require(first.is_multiple_of(width.min(4)), "a tuple is not aligned")?;
                let is_usable =
                    (self.usable & run_of_bits(first, width)).count_ones() == u32::from(width);
                require(is_usable, "a register is not the allocator's to use")?;
                Ok((first..first + width).map(Location::Sgpr).collect())
            }
            Place::Fixed(mc::Operand::VCC) if width <= 2 => {
                Ok((0..width).map(Location::Vcc).collect())
            }
            _ if is_vcc(operand) && width == 1 => Ok([Location::Vcc(1)].into_iter().collect()),
            _ => Err(format!("{operand} is not {width} scalar registers")),
        }
    }

    /// Adds the reads of a source that was `old` and is `new`, and gives their locations.
    fn read(&mut self, old: Operand, new: Operand, width: u8) -> Verdict<Locations> {
        if old == new && old.temp().is_none() && !is_vcc(old) {
            return Ok(Locations::new());
        }
        require((old.role, old.part) == (new.role, new.part), "an operand changed its meaning")?;
        let locations = self.registers(new, width)?;
        let reads = locations.iter().zip(values(old, false)?);
        self.steps.extend(reads.map(|(&location, value)| Step::Read(location, value)));
        Ok(locations)
    }

    fn original_inst(&mut self, inst: &Inst) -> Verdict {
        let (original, allocated) = (self.original, self.allocated);
        let pairs = |indices: std::ops::Range<usize>| {
            indices.map(|index| (original.operands[index], allocated.operands[index]))
        };
        let by_convention = matches!(inst.op, Op::Entry | Op::Return);
        for (old, new) in pairs(inst.operands()) {
            let is_placed = match new.place {
                _ if old.temp().is_some() && by_convention => {
                    matches!(new.place, Place::Fixed(mc::Operand::Sgpr(it)) if old.role == Role::sgpr(it))
                }
                // Lowering moves a call's arguments with the help of `vcc`.
                _ if inst.op == Op::Call => !is_vcc(new),
                place if old.role == Role::ImplicitVcc => place == Operand::VCC.place,
                _ => true,
            };
            require(is_placed, "an operand cannot be in that register")?;
        }
        let mut read = Locations::new();
        for (old, new) in pairs(inst.uses()) {
            read.extend(self.read(old, new, width(original, inst, old, false))?);
        }
        let info = inst.opcode().map(Opcode::info);
        let writes_exec = info.is_some_and(|info| info.writes_exec)
            || original.defs(inst).iter().any(|def| def.place == Operand::EXEC.place);
        self.steps.extend(writes_exec.then_some(Step::WriteExec));
        self.steps.extend((inst.op == Op::Call).then_some(Step::Call));
        for (old, new) in pairs(inst.defs()) {
            let width = width(original, inst, old, true);
            if old.temp().is_none() {
                require(old == new, "a fixed result changed")?;
                let clobbered = if is_vcc(new) { self.registers(new, width)? } else { continue };
                self.steps.extend(clobbered.into_iter().map(Step::Clobber));
            } else if new.place != Place::Fixed(mc::Operand::NULL) {
                let written = self.registers(new, width)?;
                // A page fault may repeat a scalar load.
                let repeats = info.is_some_and(|info| info.unit == Unit::Smem);
                let keeps_address = !repeats || !written.iter().any(|it| read.contains(it));
                require(keeps_address, "a load overwrites its address")?;
                // A vector compare clears the bits of inactive lanes.
                let compares = info.is_some_and(|info| info.compare.is_some());
                let writes = written.into_iter().zip(values(old, compares && !writes_exec)?);
                self.steps.extend(writes.map(|(location, value)| Step::Write(location, value)));
            }
        }
        Ok(())
    }

    /// An instruction of the allocator's own, which may only move bits.
    fn added_inst(&mut self, inst: &Inst) -> Verdict {
        let (function, target) = (self.allocated, self.allocated.target);
        let lane = |register: Operand, lane: Operand| {
            let number = self.lanes.get(&([register.place, lane.place], inst.page().unwrap_or(0)));
            number.map(|&number| Location::Lane(number)).ok_or("that is no spill lane of its own")
        };
        let (to, from) = match (inst.opcode(), function.defs(inst), function.uses(inst)) {
            (Some(Opcode::SMovB32), &[to], &[from]) => return self.copy(to, from, 1, false),
            (Some(Opcode::SMovB64), &[to], &[from]) => return self.copy(to, from, 2, false),
            (Some(opcode), &[to], &[Operand::EXEC, from])
                if opcode == MaskOp::And.opcode(target) =>
            {
                return self.copy(to, from, target.mask_dwords(), true);
            }
            (Some(Opcode::VWritelaneB32), &[register], &[from, number]) => {
                (lane(register, number)?, self.registers(from, 1)?[0])
            }
            (Some(Opcode::VReadlaneB32), &[to], &[register, number]) => {
                (self.registers(to, 1)?[0], lane(register, number)?)
            }
            _ => return Err("it is neither the original's next instruction nor a move".to_owned()),
        };
        self.steps.push(Step::Copy { to, from, active_only: false });
        Ok(())
    }

    fn copy(&mut self, to: Operand, from: Operand, width: u8, active_only: bool) -> Verdict {
        let to = self.registers(to, width)?.into_iter();
        if is_register(from) {
            let copies = to.zip(self.registers(from, width)?);
            self.steps.extend(copies.map(|(to, from)| Step::Copy { to, from, active_only }));
        } else {
            require(from.temp().is_none(), "a source has no register")?;
            let writes = to.zip(values(from, active_only)?);
            self.steps.extend(writes.map(|(location, value)| Step::Write(location, value)));
        }
        Ok(())
    }

    fn exit(&mut self, before: Exit, after: Exit) -> Verdict {
        require(before.successors() == after.successors(), "an edge changed")?;
        let (Exit::Branch(before, _), Exit::Branch(after, _)) = (before, after) else {
            return Ok(());
        };
        let target = self.original.target;
        match (before, after) {
            (Test::AnyActive, Test::AnyActive) => {}
            (Test::Compare(opcode, old), Test::Compare(same, new)) if opcode == same => {
                for ((old, new), slot) in old.into_iter().zip(new).zip(opcode.info().srcs) {
                    self.read(old, new, slot.ty.dwords(target))?;
                }
            }
            // The branch asks whether any bit of `vcc` is set.
            (Test::Uniform(mask), Test::Uniform(Operand::VCC)) => {
                let vcc = (0..target.mask_dwords()).map(Location::Vcc);
                let reads = vcc.zip(values(mask, true)?);
                self.steps.extend(reads.map(|(location, value)| Step::Read(location, value)));
            }
            _ => return Err("the test changed".to_owned()),
        }
        Ok(())
    }
}
