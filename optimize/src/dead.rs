//! Removes the instructions and block parameters that no effect depends on, cycles of them too.
//! Afterwards no operand is an alias.

use crate::edit;
use crate::expr::Role;
use cranelift_codegen::entity::EntityRef;
use cranelift_codegen::ir::{self, Block, Inst, Value, ValueDef};
use halfwave_gpu_ir::Function;
use halfwave_gpu_ir::analysis::Flow;

#[derive(Debug, Default)]
pub struct DeadCode {
    live: Vec<bool>,
    /// Live values whose definition the backward scan has already passed.
    late: Vec<Value>,
    /// The instructions that were not live when the scan passed them.
    doubtful: Vec<Inst>,
}

impl DeadCode {
    pub fn run(&mut self, function: &mut Function, flow: &mut Flow) {
        flow.refresh_arguments(&function.body);
        self.live.clear();
        self.live.resize(function.body.dfg.num_values(), false);
        for &block in flow.order().iter().rev() {
            self.scan(function, flow, block);
        }
        let body = &mut function.body;
        while let Some(value) = self.late.pop() {
            if std::mem::replace(&mut self.live[value.index()], true) {
                continue;
            }
            match body.dfg.value_def(value) {
                ValueDef::Result(inst, _) => self.late.extend(edit::resolve_operands(body, inst)),
                ValueDef::Param(block, index) => {
                    let args = flow.arguments(block, index).iter();
                    self.late.extend(args.map(|&arg| body.dfg.resolve_aliases(arg)));
                }
                ValueDef::Union(..) => {}
            }
        }
        while let Some(inst) = self.doubtful.pop() {
            if !self.has_live_result(body, inst) {
                body.layout.remove_inst(inst);
            }
        }
        for &block in &flow.order()[1..] {
            self.remove_params(body, flow, block);
        }
    }

    fn has_live_result(&self, body: &ir::Function, inst: Inst) -> bool {
        body.dfg.inst_results(inst).iter().any(|result| self.live[result.index()])
    }

    fn scan(&mut self, function: &mut Function, flow: &Flow, block: Block) {
        let mut previous = function.body.layout.last_inst(block);
        let branch = edit::terminator(&function.body, block);
        edit::resolve_arguments(&mut function.body, branch);
        while let Some(inst) = previous {
            previous = function.body.layout.prev_inst(inst);
            let live = self.has_live_result(&function.body, inst)
                || Role::of(function, inst) == Role::Effect;
            if live {
                for arg in edit::resolve_operands(&mut function.body, inst) {
                    self.live[arg.index()] = true;
                }
            } else {
                self.doubtful.push(inst);
            }
        }
        let body = &function.body;
        for (index, param) in body.dfg.block_params(block).iter().enumerate() {
            if !self.live[param.index()] {
                continue;
            }
            for (&edge, &arg) in flow.incoming(block).iter().zip(flow.arguments(block, index)) {
                let arg = body.dfg.resolve_aliases(arg);
                if flow.is_retreating(edge, block) {
                    self.late.push(arg);
                } else {
                    self.live[arg.index()] = true;
                }
            }
        }
    }

    fn remove_params(&self, body: &mut ir::Function, flow: &Flow, block: Block) {
        let is_live = |param: &Value| self.live[param.index()];
        if body.dfg.block_params(block).iter().all(is_live) {
            return;
        }
        let params = edit::Arguments::from_slice(body.dfg.block_params(block));
        for &edge in flow.incoming(block) {
            let pairs = edit::arguments(body, edge.call(body)).into_iter().zip(&params);
            let args: edit::Arguments = pairs.filter(|(_, p)| is_live(p)).map(|(a, _)| a).collect();
            edit::redirect(body, edge, block, &args);
        }
        body.dfg.detach_block_params(block);
        for param in params.into_iter().filter(is_live) {
            body.dfg.attach_block_param(block, param);
        }
    }
}
