//! Counters that start again at a bound, as the index of a ring of buffers does.

use super::{Known, sign_extend};
use crate::Function;
use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::{InstructionData, Opcode, Value};

/// How many operations may lie between two turns' values.
const DEPTH: u32 = 16;
/// The greatest value that the counter is guessed to have.
const GUESSED_MOST: i64 = 1 << 20;

/// The least and the greatest value.
type Interval = (i64, i64);

struct Guess<'a> {
    function: &'a Function,
    param: Value,
    interval: Interval,
}

/// The range of a word that is `first`, and then `next` in each turn.
pub(super) fn range(function: &Function, param: Value, first: i64, next: Value) -> Option<Known> {
    let interval = (first.min(0), first.max(GUESSED_MOST));
    let (least, most) = Guess { function, param, interval }.evaluate(next, DEPTH)?;
    (interval.0 <= least && most <= interval.1)
        .then(|| Known::between(32, least.min(first), most.max(first)))
}

impl Guess<'_> {
    fn constant(&self, value: Value) -> Option<i64> {
        Some(sign_extend(
            self.function.constant(self.function.body.dfg.resolve_aliases(value))?,
            32,
        ))
    }

    fn evaluate(&self, value: Value, depth: u32) -> Option<Interval> {
        let dfg = &self.function.body.dfg;
        let (value, depth) = (dfg.resolve_aliases(value), depth.checked_sub(1)?);
        if value == self.param {
            return Some(self.interval);
        }
        let (least, most) = match dfg.insts[dfg.value_def(value).inst()?] {
            InstructionData::Binary {
                opcode: opcode @ (Opcode::Iadd | Opcode::Smin),
                args: [a, b],
            } => {
                let (c, (least, most)) = (self.constant(b)?, self.evaluate(a, depth)?);
                if opcode == Opcode::Iadd {
                    (least + c, most + c)
                } else {
                    (least.min(c), most.min(c))
                }
            }
            InstructionData::Ternary { opcode: Opcode::Select, args } => {
                self.restarted(args, depth)?
            }
            _ => return None,
        };
        (i32::try_from(least).is_ok() && i32::try_from(most).is_ok()).then_some((least, most))
    }

    /// The interval of a choice of a value while it is below a bound, and else of a constant.
    fn restarted(&self, [test, yes, no]: [Value; 3], depth: u32) -> Option<Interval> {
        let dfg = &self.function.body.dfg;
        let InstructionData::IntCompare { cond, args: [tested, bound], .. } =
            dfg.insts[dfg.value_def(test).inst()?]
        else {
            return None;
        };
        let (cond, kept, restart) = match self.constant(no) {
            Some(restart) => (cond, yes, restart),
            None => (cond.complement(), no, self.constant(yes)?),
        };
        (dfg.resolve_aliases(kept) == dfg.resolve_aliases(tested)).then_some(())?;
        let (bound, (least, most)) = (self.constant(bound)?, self.evaluate(kept, depth)?);
        let limit = match cond {
            IntCC::SignedLessThan => bound - 1,
            IntCC::SignedLessThanOrEqual => bound,
            IntCC::UnsignedLessThan if least >= 0 && bound >= 0 => bound - 1,
            _ => return None,
        };
        Some((least.min(restart), most.min(limit).max(restart)))
    }
}
