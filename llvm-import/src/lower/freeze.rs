//! `freeze`. A frozen value is made to rest on no promise that may be broken, and on nothing
//! undefined. What it takes from memory or another function goes through `gpu_freeze`, so the
//! arithmetic in between stays visible to the optimiser.

use super::body::Body;
use super::value::Part;
use crate::ast::{Operand, Span};
use cranelift_codegen::entity::EntitySet;
use cranelift_codegen::ir::{Inst, InstBuilder, Value, ValueDef};
use halfwave_gpu_ir::analysis::Flow;
use halfwave_gpu_ir::{Facts, Flags, Intrinsic, Result};

/// The flags whose breach makes a result poison.
const POISONING: Flags = Flags::NUW
    .union(Flags::NSW)
    .union(Flags::EXACT)
    .union(Flags::DISJOINT)
    .union(Flags::NNEG)
    .union(Flags::INBOUNDS)
    .union(Flags::NONZERO)
    .union(Flags::NNAN)
    .union(Flags::NINF);

impl Body<'_> {
    pub fn freeze(&mut self, operand: Operand) -> Result<Span> {
        let parts = self.parts(operand)?;
        let copy = self.joined(&[parts]);
        for part in &mut self.scratch.parts[copy.range()] {
            match *part {
                Part::Undef => *part = Part::Constant(0),
                Part::Value(value) | Part::Lane(value, _) => self.frozen.push(value),
                Part::Constant(_) => {}
            }
        }
        Ok(copy)
    }

    /// Follows each frozen value back to the loads, calls and parameters that it comes from. That waits
    /// until the function is whole, because a phi may take its value from a later block.
    pub fn settle_frozen_values(&mut self) {
        let mut pending = std::mem::take(&mut self.frozen);
        if pending.is_empty() {
            return;
        }
        let mut flow = Flow::default();
        flow.compute(&self.builder.function.body);
        let (entry, is_kernel) = (
            self.builder.function.body.layout.entry_block(),
            self.builder.function.kernel().is_some(),
        );
        let mut seen = EntitySet::new();
        while let Some(value) = pending.pop() {
            let function = &mut *self.builder.function;
            let value = function.body.dfg.resolve_aliases(value);
            if !seen.insert(value) {
                continue;
            }
            match function.body.dfg.value_def(value) {
                ValueDef::Param(block, _) if Some(block) == entry && is_kernel => {}
                ValueDef::Param(block, _) if Some(block) == entry => self.freeze_in_place(value),
                ValueDef::Param(block, index) if flow.is_reachable(block) => {
                    pending.extend_from_slice(flow.arguments(block, index));
                }
                ValueDef::Result(inst, _) => {
                    let facts = &mut function.facts[inst];
                    *facts =
                        Facts { flags: facts.flags.without(POISONING), leading_zeros: 0, ..*facts };
                    let opcode = function.body.dfg.insts[inst].opcode();
                    match function.intrinsic(inst) {
                        Some(Intrinsic::Freeze) => {}
                        Some(Intrinsic::Undef) => self.replace_with_zero(inst, value),
                        None if opcode.can_load() || opcode.is_call() => {
                            self.freeze_in_place(value)
                        }
                        _ => pending.extend_from_slice(function.body.dfg.inst_args(inst)),
                    }
                }
                _ => {}
            }
        }
    }

    /// Makes every use of `value` take it through `gpu_freeze`.
    fn freeze_in_place(&mut self, value: Value) {
        let ty = self.builder.type_of(value);
        let body = &mut self.builder.function.body;
        let (raw, next) = match body.dfg.value_def(value) {
            ValueDef::Param(block, _) => {
                (body.dfg.replace_block_param(value, ty), body.layout.first_inst(block))
            }
            definition => (
                body.dfg.replace_result(value, ty),
                body.layout.next_inst(definition.unwrap_inst()),
            ),
        };
        self.builder.goto_before(next.expect("a terminator follows"));
        let frozen = self.builder.apply(Intrinsic::Freeze, &[raw], ty);
        self.builder.function.body.dfg.change_to_alias(value, frozen);
    }

    fn replace_with_zero(&mut self, inst: Inst, result: Value) {
        let ty = self.builder.type_of(result);
        self.builder.goto_before(inst);
        let lane = self.materialize_anew(Part::Constant(0), ty.lane_type());
        let zero = if ty.is_vector() { self.builder.ins().splat(ty, lane) } else { lane };
        let body = &mut self.builder.function.body;
        body.layout.remove_inst(inst);
        body.dfg.clear_results(inst);
        body.dfg.change_to_alias(result, zero);
    }
}
