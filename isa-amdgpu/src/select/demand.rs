//! How each value is used, which selection must know before it reaches the uses.

use super::patterns::Operation;
use crate::structure::Order;
use cranelift_codegen::entity::{EntitySet, SecondaryMap};
use cranelift_codegen::ir::{Inst, InstructionData, Opcode, StackSlot, Value};
use halfwave_gpu_ir::{AddressSpace, Flags, Function, Intrinsic, Operands};
use std::cmp::Reverse;

/// The uses from which a constant may keep its SGPRs, and how many constants do.
const FREQUENT: u8 = 3;
const MOST_FREQUENT: usize = 24;

#[derive(Clone, Copy, Default)]
pub(super) struct Uses {
    /// How many there are, up to 255.
    pub count: u8,
    /// Whether some use could take the value from an SGPR.
    pub may_be_scalar: bool,
    /// Whether some use is not a float sum in its own block that may be contracted.
    pub is_not_added: bool,
    pub extended_to_word: bool,
    pub zero_extended: bool,
    pub sign_extended: bool,
    /// For a block parameter: the arguments that are high halves, less the other variable ones.
    pub high_votes: i8,
}

#[derive(Default)]
pub(super) struct Demand {
    pub uses: SecondaryMap<Value, Uses>,
    /// What computes each result, which most patterns ask and few find to match.
    pub producers: SecondaryMap<Value, Option<(Operation, Inst)>>,
    /// The loads from constant memory, which may be of a kernel's arguments.
    pub constant_loads: Vec<Inst>,
    /// The stack slots that are named.
    pub slots: EntitySet<StackSlot>,
    pub calls: bool,
    /// The `f64` constants of two full words that are used most.
    pub frequent_constants: Vec<u64>,
}

impl Demand {
    pub fn compute(&mut self, function: &Function, order: &Order) {
        let (dfg, layout) = (&function.body.dfg, &function.body.layout);
        self.uses.clear();
        self.uses.resize(dfg.num_values());
        self.producers.clear();
        self.producers.resize(dfg.num_values());
        self.constant_loads.clear();
        self.slots.clear();
        self.calls = false;
        let mut doubles = Vec::new();
        for inst in order.blocks.values().rev().flat_map(|&block| layout.block_insts(block).rev()) {
            let data = &dfg.insts[inst];
            let (opcode, args) = (data.opcode(), dfg.operands(inst));
            for &result in dfg.inst_results(inst) {
                self.producers[result] = Some((Operation::of(function, inst), inst));
            }
            for (position, &arg) in args.iter().enumerate() {
                let may_be_scalar = match opcode {
                    Opcode::Store => position != 0,
                    Opcode::Call if function.intrinsic(inst) == Some(Intrinsic::StoreVolatile) => {
                        position != 1
                    }
                    Opcode::Return => function.scalar_results[position],
                    Opcode::Bitcast
                    | Opcode::Insertlane
                    | Opcode::Extractlane
                    | Opcode::Ireduce => self.uses[dfg.first_result(inst)].may_be_scalar,
                    _ => true,
                };
                let uses = &mut self.uses[arg];
                uses.count = uses.count.saturating_add(1);
                uses.may_be_scalar |= may_be_scalar;
                uses.is_not_added = uses.is_not_added
                    || !matches!(opcode, Opcode::Fadd | Opcode::Fsub)
                    || !function.facts[inst].has(Flags::CONTRACT)
                    || dfg.value_def(arg).inst().and_then(|it| layout.inst_block(it))
                        != layout.inst_block(inst);
                uses.extended_to_word |= matches!(opcode, Opcode::Uextend | Opcode::Sextend)
                    && dfg.value_type(dfg.first_result(inst)).bits() > 16;
                uses.zero_extended |= opcode == Opcode::Uextend;
                uses.sign_extended |= opcode == Opcode::Sextend;
            }
            match *data {
                InstructionData::Jump { destination, .. } => {
                    let args = destination.args(&dfg.value_lists).filter_map(|arg| arg.as_value());
                    for (arg, &param) in
                        args.zip(dfg.block_params(destination.block(&dfg.value_lists)))
                    {
                        self.pass(function, arg, param);
                    }
                }
                InstructionData::Load { .. } => {
                    let is_constant =
                        function.access(inst).is_some_and(|a| a.space == AddressSpace::Constant);
                    self.constant_loads.extend(is_constant.then_some(inst));
                }
                InstructionData::UnaryIeee64 { imm, .. } if imm.bits() as u32 != 0 => {
                    let count = self.uses[dfg.first_result(inst)].count;
                    doubles.extend((count >= FREQUENT).then_some((Reverse(count), imm.bits())));
                }
                InstructionData::StackAddr { stack_slot, .. } => _ = self.slots.insert(stack_slot),
                _ => self.calls |= opcode.is_call() && function.intrinsic(inst).is_none(),
            }
        }
        doubles.sort_unstable();
        self.frequent_constants.clear();
        self.frequent_constants.extend(doubles.iter().take(MOST_FREQUENT).map(|it| it.1));
    }

    fn pass(&mut self, function: &Function, arg: Value, param: Value) {
        let uses = &mut self.uses[arg];
        uses.count = uses.count.saturating_add(1);
        (uses.may_be_scalar, uses.is_not_added) = (true, true);
        if function.body.dfg.value_type(arg).bits() == 16 && function.constant(arg).is_none() {
            let vote = if super::patterns::high_half_of(function, arg).is_some() { 1 } else { -1 };
            self.uses[param].high_votes = self.uses[param].high_votes.saturating_add(vote);
        }
    }
}
