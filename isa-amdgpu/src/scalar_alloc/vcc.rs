//! Puts short-lived lane masks in `vcc`, which short encodings imply and some instructions demand.
//!
//! Only masks that stay within a block are candidates, so `vcc` is free between blocks.

use crate::buffers::insert_all;
use crate::mir::{BlockId, Class, Exit, Function, Inst, MaskOp, Op, Operand, Role, Temp, Test};
use cranelift_entity::SecondaryMap;
use halfwave_machine_code::{self as mc, Form, Opcode, OperandType, Special, Unit};

#[derive(Clone, Copy, Default)]
struct Mask {
    /// Where it is defined.
    block: Option<BlockId>,
    /// The position of its last use there; 0 if it has none.
    last_use: usize,
    leaves_block: bool,
    /// Some encoding is shorter with it in `vcc`.
    wanted: bool,
    /// Some instruction takes an extra move without that.
    demanded: bool,
    chosen: bool,
    /// Its instruction has no shorter form that would write `vcc`.
    is_long: bool,
}

#[derive(Default)]
pub(super) struct Assigner {
    masks: SecondaryMap<Temp, Mask>,
    /// Instructions to add to a block, each with the position of the one that it goes before.
    added: Vec<(usize, Inst)>,
}

fn temps(operands: &[Operand]) -> impl Iterator<Item = (Temp, &Operand)> {
    operands.iter().filter_map(|operand| Some((operand.temp()?, operand)))
}

fn is_mask_slot(inst: &Inst, operand: &Operand, defines: bool) -> bool {
    let Some(info) = inst.opcode().map(Opcode::info).filter(|info| info.unit == Unit::Valu) else {
        return false;
    };
    let slot = operand.role.described_by(info, defines);
    operand.role == Role::ImplicitVcc || slot.is_some_and(|slot| slot.ty == OperandType::Mask)
}

/// The position among the function's operands of a mask that `inst` can read only from `vcc`.
fn demanded_use(function: &Function, inst: &Inst) -> Option<usize> {
    inst.uses().find(|&index| {
        let operand = &function.operands[index];
        (operand.role == Role::ImplicitVcc || inst.form == Form::Sdwa)
            && is_mask_slot(inst, operand, false)
    })
}

/// Before gfx10, a literal needs the short form, which writes its mask to `vcc`.
fn demands_def(function: &Function, inst: &Inst) -> bool {
    !function.target.processor.long_literal && function.has_literal(inst)
}

impl Assigner {
    pub fn run(&mut self, function: &mut Function) {
        self.masks.clear();
        self.masks.resize(function.temps.len());
        self.find_candidates(function);
        for id in function.blocks.keys() {
            self.choose(function, id);
            self.apply(function, id);
        }
        let has_null = function.target.has_special(Special::Null);
        function.rewrite_temps(|temp, dword| match self.masks[temp] {
            Mask { wanted: true, last_use: 0, leaves_block: false, chosen, is_long, .. }
                if has_null && (is_long || !chosen) =>
            {
                Some(mc::Operand::NULL)
            }
            Mask { chosen: true, .. } => {
                Some(mc::Operand::Special(if dword == 0 { Special::VccLo } else { Special::VccHi }))
            }
            _ => None,
        });
    }

    fn find_candidates(&mut self, function: &Function) {
        for (id, block) in function.blocks.iter() {
            let note_use = |masks: &mut SecondaryMap<Temp, Mask>, temp, position, wanted| {
                let mask: &mut Mask = &mut masks[temp];
                mask.leaves_block |= mask.block != Some(id);
                mask.wanted |= wanted;
                mask.last_use = position;
            };
            for (position, inst) in block.insts.iter().enumerate() {
                for (temp, operand) in temps(function.uses(inst)) {
                    note_use(&mut self.masks, temp, position, is_mask_slot(inst, operand, false));
                    self.masks[temp].leaves_block |= inst.opcode().is_none() || inst.glued;
                }
                if let Some(temp) =
                    demanded_use(function, inst).and_then(|index| function.operands[index].temp())
                {
                    self.masks[temp].demanded = true;
                }
                for (temp, def) in temps(function.defs(inst)) {
                    let wanted = is_mask_slot(inst, def, true);
                    let is_whole =
                        inst.opcode().is_some_and(|opcode| opcode.info().unit != Unit::Smem)
                            && def.dword == 0;
                    let leaves_block = !is_whole || function.temps[temp] != function.mask_class();
                    let demanded = wanted && demands_def(function, inst);
                    let is_long =
                        inst.opcode().is_some_and(|it| !it.format(function.target).is_short_valu());
                    self.masks[temp] = Mask {
                        block: Some(id),
                        leaves_block,
                        wanted,
                        demanded,
                        is_long,
                        ..Mask::default()
                    };
                }
            }
            for temp in block.exit.uses().iter().filter_map(|operand| operand.temp()) {
                note_use(
                    &mut self.masks,
                    temp,
                    block.insts.len(),
                    matches!(block.exit, Exit::Branch(Test::Uniform(_), _)),
                );
            }
            block.scalar_args.iter().for_each(|&temp| self.masks[temp].leaves_block = true);
        }
    }

    /// Of two masks that overlap, the one that is demanded wins, and else the one that ends first.
    fn choose(&mut self, function: &Function, id: BlockId) {
        // Where a mask needs wait states before it is read, one register for all leaves nothing to fill them.
        let only_on_demand = function.target.mask_wait_states() > 0;
        let mut holder: Option<Temp> = None;
        for (position, inst) in function.blocks[id].insts.iter().enumerate() {
            let demanded =
                demanded_use(function, inst).map(|index| function.operands[index].temp());
            if let Some(held) = holder
                && (inst.op == Op::Call || demanded.is_some_and(|temp| temp != holder))
                && self.masks[held].last_use >= position
            {
                self.masks[held].chosen = false;
                holder = None;
            }
            for (temp, _) in temps(function.defs(inst)) {
                let mask = self.masks[temp];
                let rival = holder.filter(|&held| self.masks[held].last_use > position);
                let rank = |mask: Mask| {
                    (mask.demanded, mask.last_use > 0, std::cmp::Reverse(mask.last_use))
                };
                let is_candidate =
                    mask.wanted && !mask.leaves_block && (mask.demanded || !only_on_demand);
                if is_candidate && rival.is_none_or(|rival| rank(mask) > rank(self.masks[rival])) {
                    rival.into_iter().for_each(|rival| self.masks[rival].chosen = false);
                    self.masks[temp].chosen = true;
                    holder = Some(temp);
                }
            }
        }
    }

    /// Adds the moves for the demands that were not met, and makes a uniform branch test `vcc`.
    fn apply(&mut self, function: &mut Function, id: BlockId) {
        let [copy, and] = [MaskOp::Move, MaskOp::And].map(|op| op.opcode(function.target));
        let is_chosen =
            |operand: &Operand| operand.temp().is_some_and(|temp| self.masks[temp].chosen);
        let mut insts = std::mem::take(&mut function.blocks[id].insts);
        // What `vcc` is a copy of, and whether it has no bit set for an inactive lane.
        let (mut copied, mut is_exact) = (None, false);
        for (position, inst) in insts.iter().enumerate() {
            if let Some(index) =
                demanded_use(function, inst).filter(|&index| !is_chosen(&function.operands[index]))
            {
                let mask = function.operands[index];
                if copied.replace(mask.in_slot(0)) != Some(mask.in_slot(0)) {
                    self.added
                        .push((position, function.plain_inst(copy, &[Operand::VCC], &[mask])));
                }
                function.operands[index] = Operand::VCC.with_role(mask.role);
            }
            let defs = function.defs(inst);
            if inst.op == Op::Call || defs.iter().any(is_chosen) {
                (copied, is_exact) =
                    (None, inst.opcode().is_some_and(|opcode| opcode.info().compare.is_some()));
            } else if demands_def(function, inst)
                && defs.iter().any(|def| is_mask_slot(inst, def, true))
            {
                let register = function.temp(Class::scalar(1));
                self.added.extend(literal_into(function, inst, register).map(|it| (position, it)));
            }
            if function.defs(inst).contains(&Operand::EXEC)
                || inst.opcode().is_some_and(|opcode| opcode.info().writes_exec)
            {
                (copied, is_exact) = (copied.filter(|&mask| mask != Operand::EXEC), false);
            }
        }
        insert_all(&mut insts, &mut self.added);
        if let Exit::Branch(Test::Uniform(mask), targets) = function.blocks[id].exit {
            if !is_exact || !is_chosen(&mask) {
                insts.push(function.plain_inst(and, &[Operand::VCC], &[Operand::EXEC, mask]));
            }
            function.blocks[id].exit = Exit::Branch(Test::Uniform(Operand::VCC), targets);
        }
        function.blocks[id].insts = insts;
    }
}

/// Makes `inst` read its literal from `register`, and gives the move that fills that.
fn literal_into(function: &mut Function, inst: &Inst, register: Temp) -> Option<Inst> {
    let operand =
        function.operands[inst.uses()].iter_mut().find(|operand| operand.literal().is_some())?;
    let literal = std::mem::replace(operand, Operand::from(register).with_role(operand.role));
    Some(function.plain_inst(Opcode::SMovB32, &[register.into()], &[literal]))
}
