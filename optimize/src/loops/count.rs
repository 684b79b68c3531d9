//! Recognises loops with one test, and counts their turns where constants decide it.

use crate::edit;
use crate::expr::{Expr, is_small};
use cranelift_codegen::ir::{Block, InstructionData, Opcode, Value, ValueDef};
use halfwave_gpu_ir::analysis::{Edge, Graph, destinations};
use halfwave_gpu_ir::{Function, constant};

/// How many operations may lie between a counter and its test, or its next value.
const DEPTH: u32 = 4;

/// A loop with one way in, one back edge, and one way out, which every turn passes.
#[derive(Clone, Copy, Debug)]
pub struct SimpleLoop {
    pub header: Block,
    pub entrance: Edge,
    pub back: Edge,
    /// The side of the loop's test that stays in it.
    pub stay: Edge,
}

impl SimpleLoop {
    pub fn of(function: &Function, graph: &Graph, header: Block) -> Option<Self> {
        let body = &function.body;
        let &[entrance, back] = graph.flow.incoming(header) else { return None };
        let mut stay = None;
        for &from in graph.loop_blocks(header) {
            if from != header && graph.is_header(from) {
                return None;
            }
            let branch = edit::terminator(body, from);
            for (slot, &call) in (0..).zip(destinations(body, branch)) {
                if !graph.in_loop(header, edit::target(body, call)) {
                    let two_way = matches!(body.dfg.insts[branch], InstructionData::Brif { .. });
                    if !two_way || stay.replace(Edge { from, branch, slot: 1 - slot }).is_some() {
                        return None;
                    }
                }
            }
        }
        let stay = stay.filter(|stay| graph.dominates(stay.from, back.from))?;
        Some(Self { header, entrance, back, stay })
    }

    /// How often the test stays in the loop, up to `limit`; none unless constants decide that.
    pub fn stays(&self, function: &Function, limit: u32) -> Option<u32> {
        let body = &function.body;
        let condition = body.dfg.inst_args(self.stay.branch)[0];
        let index = self.counter(function, condition, DEPTH)?;
        let param = body.dfg.block_params(self.header)[index];
        let mut counter = function.constant(self.entrance.argument(body, index)?)?;
        for turn in 0..limit {
            let holds = evaluate(function, condition, (param, counter), DEPTH)? != 0;
            if holds != (self.stay.slot == 0) {
                return Some(turn);
            }
            if turn + 1 < limit {
                counter =
                    evaluate(function, self.back.argument(body, index)?, (param, counter), DEPTH)?;
            }
        }
        Some(limit)
    }

    /// The index of a parameter of the header that `value` is computed from.
    fn counter(&self, function: &Function, value: Value, depth: u32) -> Option<usize> {
        match function.body.dfg.value_def(value) {
            ValueDef::Param(block, index) => (block == self.header).then_some(index),
            ValueDef::Result(inst, _) if depth > 0 => {
                let mut args = function.body.dfg.inst_args(inst).iter().take(2);
                args.find_map(|&arg| self.counter(function, arg, depth - 1))
            }
            _ => None,
        }
    }
}

/// The bits of `value`, if constants and one parameter's bits decide them.
fn evaluate(function: &Function, value: Value, given: (Value, u64), depth: u32) -> Option<u64> {
    let dfg = &function.body.dfg;
    if dfg.resolve_aliases(value) == given.0 {
        return Some(given.1);
    }
    let ValueDef::Result(inst, 0) = dfg.value_def(value) else { return None };
    let of = |operand| evaluate(function, operand, given, depth.checked_sub(1)?);
    let width = |value| Some(dfg.value_type(value)).filter(|&ty| is_small(ty)).map(|ty| ty.bits());
    match Expr::of(function, inst) {
        Expr::Bin(opcode, a, b) => constant::binary(opcode, width(value)?, of(a)?, of(b)?),
        Expr::Icmp(cond, a, b) => Some(constant::compare(cond, width(a)?, of(a)?, of(b)?).into()),
        Expr::Un(Opcode::Uextend, a) => of(a),
        expr => expr.as_constant(),
    }
}
