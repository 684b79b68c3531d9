//! Branches, calls and returns.
//!
//! Block parameters are split with their arguments. Signatures stay as they are, so a value of a
//! split type crosses a call as a `bitcast` of its words.

use crate::emit::{Emitter, Values};
use crate::legal::is_split;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::INVALID;
use cranelift_codegen::ir::{Block, BlockCall, Inst, InstBuilder, InstructionData, Opcode, Value};

/// The most cases of a `br_table` that are tested one after another rather than bisected.
const CHAIN: usize = 4;

/// A destination and its arguments, already split.
#[derive(Clone, PartialEq)]
struct Target(Block, Values);

/// Consecutive indices of a `br_table` that have one destination.
struct Case {
    first: u32,
    count: u32,
    target: Target,
}

impl Emitter<'_> {
    /// Takes apart the function's parameters.
    pub fn receive_parameters(&mut self, entry: Block) {
        for index in 0..self.dfg().num_block_params(entry) {
            let parameter = self.dfg().block_params(entry)[index];
            self.receive(parameter);
        }
    }

    /// Gives `block` a parameter for each piece of each parameter of a split type.
    pub fn split_parameters(&mut self, block: Block) {
        if !self.dfg().block_param_types(block).any(is_split) {
            return;
        }
        let parameters = Values::from_slice(self.dfg().block_params(block));
        self.dfg_mut().detach_block_params(block);
        for parameter in parameters {
            if is_split(self.type_of(parameter)) {
                self.define_by_pieces(parameter, |e, ty| e.dfg_mut().append_block_param(block, ty));
            } else {
                self.dfg_mut().attach_block_param(block, parameter);
            }
        }
    }

    fn arguments(&self, call: BlockCall) -> impl Iterator<Item = Value> {
        call.args(&self.dfg().value_lists).filter_map(|arg| arg.as_value())
    }

    fn target(&mut self, call: BlockCall) -> Target {
        let args: Values = self.arguments(call).collect();
        let pieces: Values = args.into_iter().flat_map(|arg| self.pieces(arg)).collect();
        self.scratch.arguments += pieces.len();
        Target(call.block(&self.dfg().value_lists), pieces)
    }

    pub fn legalize_branch(&mut self, inst: Inst) {
        let passes_split = |e: &Self, call| e.arguments(call).any(|arg| is_split(e.type_of(arg)));
        match self.dfg().insts[inst] {
            InstructionData::Jump { destination, .. } if passes_split(self, destination) => {
                let Target(block, args) = self.target(destination);
                self.jump(block, &args);
            }
            InstructionData::Brif { arg, blocks, .. }
                if is_split(self.type_of(arg)) || blocks.iter().any(|&b| passes_split(self, b)) =>
            {
                let (condition, [yes, no]) = (self.scalar(arg), blocks.map(|b| self.target(b)));
                let condition = self.condition(condition);
                self.branch(condition, (yes.0, &yes.1), (no.0, &no.1));
            }
            InstructionData::BranchTable { arg, table, .. } => {
                let calls = self.dfg().jump_tables[table].all_branches().to_vec();
                self.switch(arg, calls[0], &calls[1..]);
            }
            _ => self.keep(inst),
        }
    }

    fn switch(&mut self, index: Value, default: BlockCall, table: &[BlockCall]) {
        let default = self.target(default);
        let mut cases: Vec<Case> = Vec::new();
        for (position, &call) in (0..).zip(table) {
            let target = self.target(call);
            if self.check_size().is_err() {
                return;
            }
            match cases.last_mut() {
                _ if target == default => {}
                Some(last) if last.first + last.count == position && last.target == target => {
                    last.count += 1;
                }
                _ => cases.push(Case { first: position, count: 1, target }),
            }
        }
        self.search(index, &cases, &default);
    }

    fn search(&mut self, index: Value, cases: &[Case], default: &Target) {
        if cases.len() > CHAIN {
            let (below, above) = cases.split_at(cases.len() / 2);
            let ((lower, []), (upper, [])) = (self.block([]), self.block([]));
            let is_below = self.icmp(IntCC::UnsignedLessThan, index, above[0].first);
            self.branch(is_below, (lower, &[]), (upper, &[]));
            for (block, cases) in [(lower, below), (upper, above)] {
                self.enter(block);
                self.search(index, cases, default);
            }
            return;
        }
        let Some((case, rest)) = cases.split_first() else {
            return self.jump(default.0, &default.1);
        };
        let matches = if case.count == 1 {
            self.icmp(IntCC::Equal, index, case.first)
        } else {
            let distance = self.sub(index, case.first);
            self.icmp(IntCC::UnsignedLessThan, distance, case.count)
        };
        let target = (case.target.0, case.target.1.as_slice());
        if rest.is_empty() {
            return self.branch(matches, target, (default.0, &default.1));
        }
        let (next, []) = self.block([]);
        self.branch(matches, target, (next, &[]));
        self.enter(next);
        self.search(index, rest, default);
    }

    /// Keeps a call or a return, with `bitcast`s around it. A tail call becomes both.
    pub fn legalize_call(&mut self, inst: Inst) {
        for index in 0..self.dfg().inst_args(inst).len() {
            let arg = self.dfg().inst_args(inst)[index];
            if is_split(self.type_of(arg)) {
                self.dfg_mut().inst_args_mut(inst)[index] = self.deliver(arg);
            }
        }
        self.keep(inst);
        let plain = match &mut self.dfg_mut().insts[inst] {
            InstructionData::Call { opcode: opcode @ Opcode::ReturnCall, .. } => {
                Some((opcode, Opcode::Call))
            }
            InstructionData::CallIndirect {
                opcode: opcode @ Opcode::ReturnCallIndirect, ..
            } => Some((opcode, Opcode::CallIndirect)),
            _ => None,
        };
        if let Some((opcode, plain)) = plain {
            *opcode = plain;
            self.dfg_mut().make_inst_results(inst, INVALID);
            let results = Values::from_slice(self.dfg().inst_results(inst));
            self.ins().return_(&results);
            return;
        }
        for index in 0..self.dfg().inst_results(inst).len() {
            self.receive(self.dfg().inst_results(inst)[index]);
        }
    }
}
