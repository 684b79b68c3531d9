//! Block parameters. Where an edge closes a cycle its argument has not been visited yet, so a
//! guess is made for the parameter, and kept only if the arguments then bear it out.

use super::{Analysis, Edge, Entry, Flow, Globals, Known, Origin};
use crate::{Flags, Function};
use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::{Block, InstructionData, Opcode, Value, ValueDef};

/// How many values are visited ahead of their turn to test one guess.
const LOOKAHEAD: usize = 12;
/// The same for a float, of which little is known but what its last operations leave.
const FLOAT_LOOKAHEAD: usize = 3;

struct Cycle<'a> {
    function: &'a Function,
    globals: &'a Globals,
    flow: &'a Flow,
    block: Block,
    param: Value,
    /// How many values may be visited ahead of their turn.
    lookahead: usize,
}

impl Cycle<'_> {
    /// Whether `value` is the same in every turn.
    fn is_steady(&self, value: Value) -> bool {
        let body = &self.function.body;
        let home = match body.dfg.value_def(value) {
            ValueDef::Result(inst, _) => body.layout.inst_block(inst),
            ValueDef::Param(block, _) => Some(block),
            ValueDef::Union(..) => None,
        };
        self.function.constant(value).is_some()
            || home.is_some_and(|home| self.flow.rank(home) < self.flow.rank(self.block))
    }
}

/// Whether whole steps separate `first` from `bound`.
fn lands_on(first: Known, step: Known, bound: Known) -> bool {
    let stride = step.min.unsigned_abs();
    let aligned = first.trailing_zeros().min(bound.trailing_zeros()) >= stride.trailing_zeros();
    let constant = first.constant().and(bound.constant()).is_some();
    step.constant().is_some()
        && (stride.is_power_of_two() && aligned
            || constant && bound.min.abs_diff(first.min).is_multiple_of(stride))
}

impl Analysis {
    /// Fills in the parameters of `block`, once the blocks before it in `flow` are done.
    pub fn enter_block(
        &mut self,
        function: &Function,
        globals: &Globals,
        flow: &Flow,
        block: Block,
    ) {
        let (body, edges) = (&function.body, flow.incoming(block));
        let forward = edges.partition_point(|&edge| !flow.is_retreating(edge, block));
        for (index, &param) in body.dfg.block_params(block).iter().enumerate() {
            let ty = body.dfg.value_type(param);
            let (first, later) = flow.arguments(block, index).split_at(forward);
            let entry = match self.join(function, first) {
                _ if flow.rank(block) == 0 => Entry {
                    known: Known::any_of(ty).aligned(function.params[index].align_log2.into()),
                    origin: Origin::of_param(function, index),
                },
                Some(first) if !later.is_empty() => {
                    let is_float = ty.lane_type().is_float();
                    let lookahead = if is_float { FLOAT_LOOKAHEAD } else { LOOKAHEAD };
                    let cycle = Cycle { function, globals, flow, block, param, lookahead };
                    self.around(&cycle, first, later)
                }
                joined => joined.unwrap_or(Entry::any(ty)),
            };
            self.entries[param] = Some(entry);
        }
    }

    fn join(&self, function: &Function, values: &[Value]) -> Option<Entry> {
        let mut joined: Option<Entry> = None;
        for &value in values {
            let (entry, ty) = (self.entry(function, value), function.body.dfg.value_type(value));
            joined = Some(joined.map_or(entry, |other| Entry {
                known: super::union(ty, other.known, entry.known),
                origin: other.origin.union(entry.origin),
            }));
        }
        joined
    }

    fn around(&mut self, cycle: &Cycle, first: Entry, back: &[Value]) -> Entry {
        let ty = cycle.function.body.dfg.value_type(cycle.param);
        let boolean = ty.is_int() && ty.bits() == 8 && first.known.is_boolean();
        let guess = if boolean { Known::between(8, 0, 1) } else { Known::any_of(ty) };
        self.entries[cycle.param] = Some(Entry { known: guess, origin: first.origin });
        for &value in back {
            self.look_ahead(cycle, value);
        }
        let later = self.join(cycle.function, back).unwrap_or(Entry::any(ty));
        for value in self.ahead.drain(..) {
            self.entries[value] = None;
        }
        let mut known = super::union(ty, first.known, later.known);
        if boolean && !known.is_boolean() {
            known = Known::any(8);
        }
        if let [next] = *back
            && ty.is_int()
            && ty.bits() <= 64
            && let Some(counter) = self.counter(cycle, first.known, next)
        {
            known = known.intersection(counter);
        }
        Entry { known, origin: first.origin.union(later.origin) }
    }

    fn look_ahead(&mut self, cycle: &Cycle, value: Value) {
        let Cycle { function, globals, flow, .. } = *cycle;
        let dfg = &function.body.dfg;
        let value = dfg.resolve_aliases(value);
        if self.entries[value].is_some() || self.ahead.len() >= cycle.lookahead {
            return;
        }
        self.ahead.push(value);
        match dfg.value_def(value) {
            ValueDef::Result(inst, _) => {
                if !dfg.insts[inst].opcode().can_load() {
                    for &arg in dfg.inst_args(inst) {
                        self.look_ahead(cycle, arg);
                    }
                }
                self.entries[value] = Some(self.evaluate(function, globals, inst, value));
            }
            ValueDef::Param(block, index) if flow.is_reachable(block) => {
                let args = flow.arguments(block, index);
                if args.len() <= LOOKAHEAD {
                    args.iter().for_each(|&arg| self.look_ahead(cycle, arg));
                    self.entries[value] = self.join(function, args);
                }
            }
            _ => {}
        }
    }

    /// A value that was visited already, or else a constant.
    fn settled(&self, function: &Function, value: Value) -> Known {
        let known = self.known(function, value);
        function.constant(value).map_or(known, |bits| Known::exactly(known.width(), bits))
    }

    /// What holds for a parameter that starts as `first` and becomes `next` on the only back edge.
    fn counter(&self, cycle: &Cycle, first: Known, next: Value) -> Option<Known> {
        let function = cycle.function;
        let dfg = &function.body.dfg;
        let (next, edge) = (dfg.resolve_aliases(next), *cycle.flow.incoming(cycle.block).last()?);
        let inst = dfg.value_def(next).inst()?;
        let InstructionData::Binary { opcode: Opcode::Iadd, args } = dfg.insts[inst] else {
            return None;
        };
        let step = match args.map(|arg| dfg.resolve_aliases(arg)) {
            [a, b] | [b, a] if a == cycle.param => self.settled(function, b),
            _ => return None,
        };
        let fixed = super::low_bits(step.trailing_zeros());
        let bits = Known::from_bits(first.width(), first.zeros & fixed, first.ones & fixed);
        let (start_min, start_max) = (i128::from(first.min), i128::from(first.max));
        let (mut min, mut max) = (i128::MIN, i128::MAX);
        let all = Known::any(first.width());
        let mut exact = function.facts[inst].has(Flags::NSW);
        if let Some((condition, tested, bound)) = self.continuation(cycle, edge, next) {
            // The test bounds the sum, or the parameter before the step is added to it.
            let ahead = |step: i64| if tested == next { 0 } else { i128::from(step) };
            let (bound_min, bound_max) = (i128::from(bound.min), i128::from(bound.max));
            let unsigned_ok = bound.min >= 0 && first.min >= 0;
            let short_of = i128::from(tested == next);
            match condition {
                IntCC::SignedLessThan => max = bound_max - 1 + ahead(step.max),
                IntCC::SignedLessThanOrEqual => max = bound_max + ahead(step.max),
                IntCC::UnsignedLessThan if unsigned_ok => max = bound_max - 1 + ahead(step.max),
                IntCC::SignedGreaterThan => min = bound_min + 1 + ahead(step.min),
                IntCC::SignedGreaterThanOrEqual => min = bound_min + ahead(step.min),
                IntCC::NotEqual
                    if start_max + short_of <= bound_min
                        && lands_on(first, step, bound)
                        && step.min > 0 =>
                {
                    max = bound_max - short_of * i128::from(step.min);
                }
                IntCC::NotEqual
                    if bound_max + short_of <= start_min
                        && lands_on(first, step, bound)
                        && step.max < 0 =>
                {
                    min = bound_min - short_of * i128::from(step.min);
                }
                _ => {}
            }
            (min, max) = (min.min(start_min), max.max(start_max));
            exact |= step.min >= 0 && max.saturating_add(step.max.into()) <= all.max.into()
                || step.max <= 0 && min.saturating_add(step.min.into()) >= all.min.into();
        }
        Some(match () {
            () if exact && step.min >= 0 => bits.clamped(start_min, max),
            () if exact && step.max <= 0 => bits.clamped(min, start_max),
            () => bits,
        })
    }

    /// A comparison of the parameter or its `next` value that holds whenever `edge` is taken.
    fn continuation(
        &self,
        cycle: &Cycle,
        edge: Edge,
        next: Value,
    ) -> Option<(IntCC, Value, Known)> {
        let (function, dfg) = (cycle.function, &cycle.function.body.dfg);
        let mut edge = edge;
        for _ in 0..LOOKAHEAD {
            if let InstructionData::Brif { arg, .. } = dfg.insts[edge.branch]
                && let Some(test) = dfg.value_def(arg).inst()
                && let InstructionData::IntCompare { cond, args, .. } = dfg.insts[test]
            {
                let cond = if edge.slot == 0 { cond } else { cond.complement() };
                let [a, b] = args.map(|arg| dfg.resolve_aliases(arg));
                for (cond, tested, bound) in [(cond, a, b), (cond.swap_args(), b, a)] {
                    if (tested == next || tested == cycle.param) && cycle.is_steady(bound) {
                        return Some((cond, tested, self.settled(function, bound)));
                    }
                }
            }
            match *cycle.flow.incoming(edge.from) {
                [only] if edge.from != cycle.block => edge = only,
                _ => break,
            }
        }
        None
    }
}
