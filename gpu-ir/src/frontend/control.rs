//! Structured control flow.

use super::{FactsBuilder, GpuBuilder, Operand};
use crate::Flags;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, BlockArg, InstBuilder, Value, types};
use cranelift_frontend::FunctionBuilder;

/// Conditions and loops for a [`FunctionBuilder`]. Each leaves the builder after what it built.
///
/// What flows out of an arm or round a loop is an array or a `Vec` of values, which may be empty.
/// Cranelift's variables work too. A body may end its block, as with `return_` or `trap`.
pub trait ControlBuilder {
    /// Runs `then` where `condition` is not 0.
    fn if_then(&mut self, condition: Value, then: impl FnOnce(&mut Self));

    /// The values of `then` where `condition` is not 0, and elsewhere those of `otherwise`.
    fn if_else<S: AsMut<[Value]>>(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> S,
        otherwise: impl FnOnce(&mut Self) -> S,
    ) -> S;

    /// Replaces `state` by what `body` makes of it, for as long as `condition` holds of it.
    fn while_loop<S: AsMut<[Value]> + Clone>(
        &mut self,
        state: S,
        condition: impl FnOnce(&mut Self, S) -> Value,
        body: impl FnOnce(&mut Self, S) -> S,
    ) -> S;

    /// Replaces `state` by what `body` makes of it, for each signed index from `start` up to but
    /// not including `end`. `step` is positive. With only literals, the index is an `i32`.
    fn for_range<S: AsMut<[Value]> + Clone>(
        &mut self,
        start: impl Into<Operand>,
        end: impl Into<Operand>,
        step: impl Into<Operand>,
        state: S,
        body: impl FnOnce(&mut Self, Value, S) -> S,
    ) -> S;
}

impl ControlBuilder for FunctionBuilder<'_> {
    fn if_then(&mut self, condition: Value, then: impl FnOnce(&mut Self)) {
        let (arm, join) = (self.create_block(), self.create_block());
        self.ins().brif(condition, arm, &[], join, &[]);
        enter(self, arm);
        then(self);
        leave(self, join, &[]);
        enter(self, join);
    }

    fn if_else<S: AsMut<[Value]>>(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> S,
        otherwise: impl FnOnce(&mut Self) -> S,
    ) -> S {
        let [first, second, join] = [(); 3].map(|()| self.create_block());
        self.ins().brif(condition, first, &[], second, &[]);
        enter(self, first);
        let mut results = then(self);
        leave(self, join, results.as_mut());
        results = received_by(self, join, results);
        enter(self, second);
        let mut others = otherwise(self);
        leave(self, join, others.as_mut());
        enter(self, join);
        results
    }

    fn while_loop<S: AsMut<[Value]> + Clone>(
        &mut self,
        mut state: S,
        condition: impl FnOnce(&mut Self, S) -> Value,
        body: impl FnOnce(&mut Self, S) -> S,
    ) -> S {
        let [header, turn, exit] = [(); 3].map(|()| self.create_block());
        leave(self, header, state.as_mut());
        let state = received_by(self, header, state);
        self.switch_to_block(header);
        let goes_on = condition(self, state.clone());
        self.ins().brif(goes_on, turn, &[], exit, &[]);
        enter(self, turn);
        let mut next = body(self, state.clone());
        leave(self, header, next.as_mut());
        self.seal_block(header);
        enter(self, exit);
        state
    }

    fn for_range<S: AsMut<[Value]> + Clone>(
        &mut self,
        start: impl Into<Operand>,
        end: impl Into<Operand>,
        step: impl Into<Operand>,
        mut state: S,
        body: impl FnOnce(&mut Self, Value, S) -> S,
    ) -> S {
        let bounds = [start.into(), end.into(), step.into()];
        let mut types = bounds.iter().filter_map(|bound| match *bound {
            Operand::Value(value) => Some(self.type_of(value)),
            Operand::Literal(_) => None,
        });
        let ty = types.next().filter(|ty| ty.bits() <= 64).unwrap_or(types::I32);
        let most = i64::MAX >> (64 - ty.bits());
        let fits =
            |bound: &Operand| !matches!(*bound, Operand::Literal(n) if n > most || n < !most);
        if !bounds.iter().all(fits) {
            self.refuse(&format!("a bound of `for_range` does not fit its index, a signed {ty}"));
        }
        let cannot_wrap = match bounds {
            [.., Operand::Literal(..=0)] => {
                self.refuse(
                    "the step of `for_range` must be positive; count down with `while_loop`",
                );
                true
            }
            [_, Operand::Literal(end), Operand::Literal(step)] => end <= most - step,
            [.., step] => step == Operand::Literal(1),
        };
        let [start, end, step] = bounds.map(|bound| bound.value(self, ty));
        let last = (!cannot_wrap).then(|| {
            // A saturating difference, in operations that the scalar unit has.
            let least = self.ins().iadd_imm_s(step, !most);
            let end = self.ins().smax(end, least);
            self.ins().isub(end, step)
        });

        let (turn, exit) = (self.create_block(), self.create_block());
        let branch = |b: &mut Self, goes_on, index, state: &[Value]| {
            let carried = arguments(&[&[index], state].concat());
            b.ins().brif(goes_on, turn, &carried, exit, &carried[1..]);
        };
        let starts = self.ins().icmp(IntCC::SignedLessThan, start, end);
        branch(self, starts, start, state.as_mut());
        let index = self.append_block_param(turn, ty);
        let results = received_by(self, exit, state.clone());
        let state = received_by(self, turn, state);
        self.switch_to_block(turn);
        let mut state = body(self, index, state);
        if is_open(self) {
            let next = self.with_facts(Flags::NSW, |b| b.ins().iadd(index, step));
            let (this, bound) = last.map_or((next, end), |last| (index, last));
            let goes_on = self.ins().icmp(IntCC::SignedLessThan, this, bound);
            branch(self, goes_on, next, state.as_mut());
        }
        self.seal_block(turn);
        enter(self, exit);
        results
    }
}

/// Goes on in a block whose predecessors are all known.
fn enter(b: &mut FunctionBuilder, block: Block) {
    b.seal_block(block);
    b.switch_to_block(block);
}

fn is_open(b: &FunctionBuilder) -> bool {
    let last = b.current_block().and_then(|block| b.func.layout.last_inst(block));
    !last.is_some_and(|inst| b.func.dfg.insts[inst].opcode().is_terminator())
}

fn leave(b: &mut FunctionBuilder, to: Block, values: &[Value]) {
    if is_open(b) {
        b.ins().jump(to, &arguments(values));
    }
}

fn arguments(values: &[Value]) -> Vec<BlockArg> {
    values.iter().map(|&value| value.into()).collect()
}

/// New parameters of `block`, in the shape of `values`.
fn received_by<S: AsMut<[Value]>>(b: &mut FunctionBuilder, block: Block, mut values: S) -> S {
    for value in values.as_mut() {
        *value = b.append_block_param(block, b.type_of(*value));
    }
    values
}
