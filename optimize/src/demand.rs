//! Counts the uses of each value, and finds its demanded bits, in one backward pass.
//!
//! A value may be replaced by any other that agrees on those bits. That could break the promises
//! of its users, so this pass drops them wherever it reports fewer than all bits. It also removes
//! plainly unused instructions, and aliases among operands.

use crate::edit;
use crate::expr::{Role, is_small};
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::{self, Inst, InstructionData, Opcode, Value, types};
use halfwave_gpu_ir::analysis::{Flow, destinations, low_bits};
use halfwave_gpu_ir::{Flags, Function, Operands};

/// Every bit, or every lane.
pub const ALL: u64 = u64::MAX;

/// How one value is used.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// The bits of a scalar integer, or the lanes of a vector, that are read.
    pub demanded: u64,
    pub count: u32,
}

#[derive(Debug, Default)]
pub struct Demand {
    pub usage: SecondaryMap<Value, Usage>,
}

/// Whether the pass looks for bits that nothing reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    Counts,
    Bits,
}

/// `bits` and every bit below them: what a sum's bits depend on.
#[inline]
pub fn with_lower(bits: u64) -> u64 {
    low_bits(64 - bits.leading_zeros())
}

impl Demand {
    pub fn run(&mut self, function: &mut Function, flow: &Flow, detail: Detail) {
        self.usage.clear();
        self.usage.resize(function.body.dfg.num_values());
        for &block in flow.order().iter().rev() {
            let mut previous = function.body.layout.last_inst(block);
            let branch = edit::terminator(&function.body, block);
            edit::resolve_arguments(&mut function.body, branch);
            self.pass_arguments(&function.body, flow, flow.rank(block), branch);
            while let Some(inst) = previous {
                previous = function.body.layout.prev_inst(inst);
                let results = function.body.dfg.inst_results(inst);
                if results.iter().all(|&result| self.usage[result].count == 0)
                    && Role::of(function, inst) != Role::Effect
                {
                    function.body.layout.remove_inst(inst);
                    continue;
                }
                edit::resolve_operands(&mut function.body, inst);
                let demands = match detail {
                    Detail::Bits => self.demands(function, inst),
                    Detail::Counts => [ALL; 3],
                };
                for (index, &arg) in function.body.dfg.operands(inst).iter().enumerate() {
                    self.add(arg, demands.get(index).copied().unwrap_or(ALL));
                }
            }
        }
    }

    #[inline]
    fn add(&mut self, value: Value, demanded: u64) {
        let usage = &mut self.usage[value];
        usage.count += 1;
        usage.demanded |= demanded;
    }

    fn pass_arguments(&mut self, body: &ir::Function, flow: &Flow, rank: usize, branch: Inst) {
        for &call in destinations(body, branch) {
            let to = edit::target(body, call);
            let args = call.args(&body.dfg.value_lists).filter_map(|arg| arg.as_value());
            for (arg, &param) in args.zip(body.dfg.block_params(to)) {
                // The uses of a loop's parameters have not all been seen yet.
                self.add(arg, if flow.rank(to) > rank { self.usage[param].demanded } else { ALL });
            }
        }
    }

    /// What `inst` reads of its first operands.
    #[inline]
    fn demands(&self, function: &mut Function, inst: Inst) -> [u64; 3] {
        let dfg = &function.body.dfg;
        let &[result] = dfg.inst_results(inst) else { return [ALL; 3] };
        let (ty, demanded) = (dfg.value_type(result), self.usage[result].demanded);
        let demands = match dfg.insts[inst] {
            InstructionData::BinaryImm8 { opcode: Opcode::Extractlane, imm, .. } if imm < 64 => {
                return [1 << imm; 3];
            }
            InstructionData::TernaryImm8 { imm, .. } if ty.lane_count() <= 64 => {
                return [demanded & !(1 << imm), ALL, ALL];
            }
            _ if !ty.is_int() || !is_small(ty) => return [ALL; 3],
            InstructionData::Binary { opcode, args } => {
                let demanded = demanded & low_bits(ty.bits());
                let is_sum = matches!(opcode, Opcode::Iadd | Opcode::Isub | Opcode::Imul);
                let right = if is_sum { None } else { function.constant(args[1]) };
                binary_demands(opcode, ty.bits(), demanded, right)
            }
            InstructionData::Unary { opcode, arg } if dfg.value_type(arg) != types::I128 => {
                let demanded = demanded & low_bits(ty.bits());
                unary_demands(opcode, dfg.value_type(arg).bits(), demanded)
            }
            InstructionData::Ternary { opcode: Opcode::Select, .. } => [ALL, demanded, demanded],
            _ => return [ALL; 3],
        };
        let facts = function.facts[inst];
        if facts.flags != Flags::NONE || facts.leading_zeros != 0 {
            // A promise about a result that is read whole is worth more than its operands' slack.
            if !demanded & low_bits(ty.bits()) == 0 {
                return [ALL; 3];
            }
            function.facts[inst] = edit::permissions(facts);
        }
        demands
    }
}

fn binary_demands(opcode: Opcode, width: u32, demanded: u64, right: Option<u64>) -> [u64; 3] {
    let amount = u64::from(width - 1);
    let (a, b) = match (opcode, right) {
        (Opcode::Band, Some(mask)) => (demanded & mask, ALL),
        (Opcode::Bor, Some(set)) => (demanded & !set, ALL),
        (Opcode::Band | Opcode::Bor | Opcode::Bxor, _) => (demanded, demanded),
        (Opcode::Iadd | Opcode::Isub | Opcode::Imul, _) => {
            (with_lower(demanded), with_lower(demanded))
        }
        (Opcode::Ishl, Some(shift)) => (demanded >> (shift & amount), ALL),
        (Opcode::Ishl, None) => (with_lower(demanded), amount),
        (Opcode::Ushr, Some(shift)) => (demanded << (shift & amount), ALL),
        (Opcode::Sshr, Some(shift)) => {
            let copies = demanded >> (amount - (shift & amount)) != 0;
            (demanded << (shift & amount) | u64::from(copies) << amount, ALL)
        }
        (Opcode::Ushr | Opcode::Sshr, None) => (ALL, amount),
        (Opcode::Iconcat, _) => (demanded, demanded >> (width / 2)),
        _ => (ALL, ALL),
    };
    [a, b, ALL]
}

fn unary_demands(opcode: Opcode, from: u32, demanded: u64) -> [u64; 3] {
    [match opcode {
        Opcode::Ireduce | Opcode::Uextend | Opcode::Bnot => demanded,
        Opcode::Sextend => demanded | u64::from(demanded >> from != 0) << (from - 1),
        Opcode::Ineg => with_lower(demanded),
        _ => ALL,
    }; 3]
}
