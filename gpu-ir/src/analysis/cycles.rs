//! Block parameters. Where an edge closes a cycle its argument has not been visited yet, so a
//! guess is made for the parameter, and kept only if the arguments then bear it out.

use super::{Analysis, Edge, Entry, Flow, Globals, Known, Origin};
use crate::{Flags, Function, Operands};
use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::{Block, InstructionData, Opcode, Value, ValueDef, types};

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

/// Which value of a counter a loop tests.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tested {
    /// The parameter, before the step is added.
    Current,
    /// The sum, which becomes the parameter.
    Next,
}

/// A comparison of a counter that holds whenever its loop goes round again.
struct Continuation {
    tested: Tested,
    condition: IntCC,
    bound: Known,
}

impl Continuation {
    /// The least and greatest values of a counter that starts as `first`. The least is right only
    /// if no `step` is positive, and the greatest only if none is negative.
    fn bounds(&self, first: Known, step: Known) -> (i128, i128) {
        let Self { tested, condition, bound } = *self;
        let ((start_min, start_max), (bound_min, bound_max)) = (first.range(), bound.range());
        let (overshoot_min, overshoot_max) =
            if tested == Tested::Next { (0, 0) } else { step.range() };
        // A counter that is tested after its step stops a step short of the bound.
        let steps_short = i128::from(tested == Tested::Next);
        let shortfall = steps_short * i128::from(step.min);
        let (mut min, mut max) = (i128::MIN, i128::MAX);
        match condition {
            IntCC::SignedLessThan => max = bound_max - 1 + overshoot_max,
            IntCC::SignedLessThanOrEqual => max = bound_max + overshoot_max,
            IntCC::UnsignedLessThan if bound.min >= 0 && first.min >= 0 => {
                max = bound_max - 1 + overshoot_max;
            }
            IntCC::SignedGreaterThan => min = bound_min + 1 + overshoot_min,
            IntCC::SignedGreaterThanOrEqual => min = bound_min + overshoot_min,
            IntCC::NotEqual if lands_on(first, step, bound) => {
                if step.min > 0 && start_max + steps_short <= bound_min {
                    max = bound_max - shortfall;
                } else if step.max < 0 && bound_max + steps_short <= start_min {
                    min = bound_min - shortfall;
                }
            }
            _ => {}
        }
        (min.min(start_min), max.max(start_max))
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
        joined.map(|entry| Entry { origin: entry.origin.chosen(), ..entry })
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
        let origin = first.origin.union(later.origin);
        // The step may be the parameter itself, so a guess that failed must not be left there.
        self.entries[cycle.param] = Some(Entry { known, origin });
        if let [next] = *back
            && ty.is_int()
            && ty.bits() <= 64
            && let Some(counter) = self.counter(cycle, first.known, next)
        {
            known = known.intersection(counter);
        }
        if let ([next], types::I32, Some(_)) = (back, ty, first.known.constant())
            && let Some(ring) =
                super::ring::range(cycle.function, cycle.param, first.known.min, *next)
        {
            known = known.intersection(ring);
        }
        Entry { known, origin }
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
                    for &arg in dfg.operands(inst) {
                        self.look_ahead(cycle, arg);
                    }
                }
                self.evaluate(function, globals, inst, value);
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
        let (start_min, start_max) = first.range();
        let (min, max) = match self.continuation(cycle, edge, next) {
            Some(test) => test.bounds(first, step),
            None => (i128::MIN, i128::MAX),
        };
        let (least, most) = Known::any(first.width()).range();
        let never_wraps = function.facts[inst].has(Flags::NSW)
            || step.min >= 0 && max.saturating_add(step.max.into()) <= most
            || step.max <= 0 && min.saturating_add(step.min.into()) >= least;
        Some(if never_wraps && step.min >= 0 {
            bits.clamped(start_min, max)
        } else if never_wraps && step.max <= 0 {
            bits.clamped(min, start_max)
        } else {
            bits
        })
    }

    /// A comparison of the parameter or its `next` value that holds whenever `edge` is taken.
    fn continuation(&self, cycle: &Cycle, mut edge: Edge, next: Value) -> Option<Continuation> {
        let (function, dfg) = (cycle.function, &cycle.function.body.dfg);
        for _ in 0..LOOKAHEAD {
            if let InstructionData::Brif { arg, .. } = dfg.insts[edge.branch]
                && let Some(test) = dfg.value_def(arg).inst()
                && let InstructionData::IntCompare { cond, args, .. } = dfg.insts[test]
            {
                let cond = if edge.slot == 0 { cond } else { cond.complement() };
                let [a, b] = args.map(|arg| dfg.resolve_aliases(arg));
                for (condition, tested, bound) in [(cond, a, b), (cond.swap_args(), b, a)] {
                    if (tested == next || tested == cycle.param) && cycle.is_steady(bound) {
                        let tested = if tested == next { Tested::Next } else { Tested::Current };
                        let bound = self.settled(function, bound);
                        return Some(Continuation { tested, condition, bound });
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
