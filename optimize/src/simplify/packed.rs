//! One operation on a pair, for the same operation on both of its halves.
//!
//! A rule starts at an `iconcat` and joins the operands in turn, so a whole expression is packed
//! from its result backward. Each step saves an operation and the joining of its results, and may
//! cost the joining of one pair of operands.

use super::Sweep;
use super::pair::Half;
use crate::expr::{Expr, commutes};
use crate::{Stage, edit};
use cranelift_codegen::ir::Opcode::{self, *};
use cranelift_codegen::ir::{Type, Value, ValueDef, types};
use halfwave_gpu_ir::{Flags, Intrinsic};
use smallvec::{SmallVec, smallvec};

/// The most edges and parameters of a block whose parameters are paired.
const SMALL_JOIN: usize = 32;

/// The operands of two like operations, each low one with its high one.
type Pairs = SmallVec<[(Value, Value); 3]>;

/// What does the work of two like operations on halves.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Unit {
    /// The same operation on the integer that holds both.
    Bitwise,
    /// Packed arithmetic, which can also take its operands' halves in any order.
    Packed,
}

fn operands(expr: Expr) -> SmallVec<[Value; 3]> {
    let mut operands = SmallVec::new();
    expr.for_each(|operand| operands.push(operand));
    operands
}

impl Sweep<'_> {
    fn uncast(&self, value: Value) -> Value {
        self.operand_of(Bitcast, value).unwrap_or(value)
    }

    /// Whether two halves are already a pair, or constants.
    fn joins_freely(&self, low: Value, high: Value) -> bool {
        match (self.as_half(low), self.as_half(high)) {
            (Half::Low(x), Half::High(y)) => x == y,
            (Half::Const(_), Half::Const(_)) => true,
            _ => false,
        }
    }

    /// The unit that can make the 16-bit values `a` and `b` at once, here, in their stead.
    fn unit(&self, a: Value, b: Value) -> Option<Unit> {
        use Intrinsic::{Canonicalize, Maxnum, Minnum};
        let (first, second) = (self.expr(a), self.expr(b));
        let is_spent = |value| {
            self.used_once(value) && edit::home(&self.function.body, value) == Some(self.block)
        };
        if a == b || first.map(|_| a) != second.map(|_| a) || !is_spent(a) || !is_spent(b) {
            return None;
        }
        let available = self.settings.packed_halves && self.stage == Stage::Legal;
        let packed = match first {
            Expr::Bin(Band | Bor | Bxor, ..)
            | Expr::Un(Bnot, _)
            | Expr::Bin(Fcopysign, ..)
            | Expr::Ter(Bitselect, ..) => return Some(Unit::Bitwise),
            Expr::Bin(Fadd | Fsub | Fmul, ..) | Expr::Ter(Fma, ..) => true,
            Expr::Gpu2(Minnum | Maxnum, ..) | Expr::Gpu1(Canonicalize, _) => true,
            // The scalar unit has no packed arithmetic.
            Expr::Bin(Iadd | Isub | Imul | Smin | Smax | Umin | Umax, ..) => self.is_divergent(a),
            Expr::Bin(Ishl | Ushr | Sshr, ..) => {
                let constant = |expr| self.constant(operands(expr)[1]).is_some();
                self.is_divergent(a) && constant(first) && constant(second)
            }
            _ => false,
        };
        (packed && available).then_some(Unit::Packed)
    }

    /// Whether `unit` gets `a` and `b` as a pair without an instruction that joins them.
    fn is_at_hand(&self, unit: Unit, a: Value, b: Value) -> bool {
        let negated = self.operand_of(Fneg, a).zip(self.operand_of(Fneg, b));
        let (a, b) = negated.unwrap_or((a, b));
        let (x, y) = (self.uncast(a), self.uncast(b));
        let word = |half| match self.as_half(half) {
            Half::Low(word) | Half::High(word) => word,
            _ => half,
        };
        self.joins_freely(x, y)
            || unit == Unit::Packed && word(x) == word(y)
            || self.used_once(a) && self.used_once(b) && self.unit(x, y).is_some()
    }

    /// The pair of `low` and `high` by fewer instructions, if there is a way.
    pub(super) fn join_operations(&mut self, ty: Type, low: Value, high: Value) -> Option<Value> {
        if !self.used_once(low) || !self.used_once(high) {
            return None;
        }
        if ty == types::I64 {
            return self.join_words(low, high);
        }
        let (a, b) = (self.uncast(low), self.uncast(high));
        self.pack(a, b)
            .or_else(|| self.join_one_mask(low, high))
            .or_else(|| self.join_selects(a, b))
            .or_else(|| self.join_params(a, b))
    }

    /// The pair of two halves whose present users are about to die.
    fn pair(&mut self, low: Value, high: Value) -> Value {
        self.release(low, 0);
        self.release(high, 0);
        let [low, high] = [low, high].map(|half| match self.constant(half) {
            Some(bits) => self.literal(types::I16, bits),
            None => self.convert(Bitcast, types::I16, half),
        });
        self.concat(low, high)
    }

    /// The unit for `a` and `b` and their operands in pairs, unless several pairs need joining.
    fn plan(&self, a: Value, b: Value) -> Option<(Unit, Pairs)> {
        let (unit, expr) = (self.unit(a, b)?, self.expr(a));
        let (lows, highs) = (operands(expr), operands(self.expr(b)));
        let straight: Pairs = lows.iter().copied().zip(highs.iter().copied()).collect();
        let crossed = matches!(expr, Expr::Bin(opcode, ..) if commutes(opcode))
            .then(|| smallvec![(lows[0], highs[1]), (lows[1], highs[0])]);
        let joins =
            |pairs: &Pairs| pairs.iter().filter(|&&(x, y)| !self.is_at_hand(unit, x, y)).count();
        let pairs = [straight].into_iter().chain(crossed).min_by_key(joins)?;
        (joins(&pairs) <= 1).then_some((unit, pairs))
    }

    fn pack(&mut self, a: Value, b: Value) -> Option<Value> {
        let ((unit, pairs), expr) = (self.plan(a, b)?, self.expr(a));
        // A sum takes in a product for nothing, which it must not lose by being packed alone.
        let is_product = |x| {
            self.used_once(x)
                && match self.expr(x) {
                    Expr::Bin(Imul, ..) => true,
                    Expr::Bin(Fmul, ..) => self.facts(x).has(Flags::CONTRACT),
                    _ => false,
                }
        };
        let strands = |&(x, y): &(Value, Value)| {
            (is_product(x) || is_product(y)) && self.plan(x, y).is_none()
        };
        if matches!(expr, Expr::Bin(Iadd | Fadd | Fsub, ..)) && pairs.iter().any(strands) {
            return None;
        }
        let mut highs = pairs.into_iter().map(|(_, high)| high);
        let ty = if unit == Unit::Bitwise { types::I32 } else { self.ty(a).by(2)? };

        let packed = expr.map(|low| {
            let pair = self.pair(low, highs.next().unwrap_or(low));
            self.convert(Bitcast, ty, pair)
        });
        let packed = match packed {
            Expr::Bin(Ishl, x, n) => Expr::Gpu2(Intrinsic::Shl, x, n),
            Expr::Bin(Ushr, x, n) => Expr::Gpu2(Intrinsic::Ushr, x, n),
            Expr::Bin(Sshr, x, n) => Expr::Gpu2(Intrinsic::Sshr, x, n),
            Expr::Bin(Fcopysign, x, sign) => {
                Expr::Ter(Bitselect, self.literal(ty, 0x7fff_7fff), x, sign)
            }
            _ => packed,
        };
        let mut facts = self.facts(a).meet(self.facts(b));
        (facts.flags, facts.leading_zeros) = (facts.flags & Flags::FAST, 0);
        let value = self.make(ty, packed, facts);
        Some(self.convert(Bitcast, types::I32, value))
    }

    /// The opcode and operands of `value`, if it is bitwise.
    fn bitwise(&self, value: Value) -> Option<(Opcode, Value, Value)> {
        match self.expr(value) {
            Expr::Bin(opcode @ (Band | Bor | Bxor), a, b) => Some((opcode, a, b)),
            _ => None,
        }
    }

    /// A mask on one half of a word is a mask on the word.
    fn join_one_mask(&mut self, low: Value, high: Value) -> Option<Value> {
        let masked = |value| {
            self.bitwise(value).and_then(|(opcode, x, c)| Some((opcode, x, self.constant(c)?)))
        };
        let (opcode, [low, high], mask, other_half) = match (masked(low), masked(high)) {
            (Some((opcode, x, c)), None) => (opcode, [x, high], c, 0xffff_0000),
            (None, Some((opcode, x, c))) => (opcode, [low, x], c << 16, 0xffff),
            _ => return None,
        };
        self.joins_freely(low, high).then(|| {
            let word = self.concat(low, high);
            self.immediate(opcode, word, if opcode == Band { mask | other_half } else { mask })
        })
    }

    /// The scalar unit has 64-bit bitwise operations.
    fn join_words(&mut self, low: Value, high: Value) -> Option<Value> {
        let ((opcode, a, b), (other, x, y)) = (self.bitwise(low)?, self.bitwise(high)?);
        (opcode == other && self.joins_freely(a, x) && self.joins_freely(b, y)).then(|| {
            let (first, second) = (self.concat(a, x), self.concat(b, y));
            self.binary(opcode, first, second)
        })
    }

    fn join_selects(&mut self, low: Value, high: Value) -> Option<Value> {
        let (Expr::Ter(Select, c, a, b), Expr::Ter(Select, d, x, y)) =
            (self.expr(low), self.expr(high))
        else {
            return None;
        };
        let at_hand = self.is_at_hand(Unit::Bitwise, a, x) || self.is_at_hand(Unit::Bitwise, b, y);
        (c == d && at_hand && self.used_once(low) && self.used_once(high)).then(|| {
            let (first, second) = (self.pair(a, x), self.pair(b, y));
            self.select(c, first, second)
        })
    }

    /// One parameter for two of this block that are only used as a pair, and arrive as one.
    fn join_params(&mut self, low: Value, high: Value) -> Option<Value> {
        let (dfg, flow, block) = (&self.function.body.dfg, &self.graph.flow, self.block);
        let edges = flow.incoming(block);
        let args = |param| match dfg.value_def(param) {
            ValueDef::Param(owner, index) if owner == block && self.used_once(param) => {
                Some(flow.arguments(block, index).iter().map(|&arg| dfg.resolve_aliases(arg)))
            }
            _ => None,
        };
        if edges.is_empty() || edges.len().max(dfg.num_block_params(block)) > SMALL_JOIN {
            return None;
        }
        let pairs: SmallVec<[_; 4]> = args(low)?.zip(args(high)?).collect();
        let visited = |&edge| self.is_visited(edge, block);
        let whole = |&(a, b): &(Value, Value)| self.joins_freely(self.uncast(a), self.uncast(b));
        if !edges.iter().all(visited) || !pairs.iter().all(whole) {
            return None;
        }
        for (&edge, (a, b)) in edges.iter().zip(pairs) {
            let mut args = edit::arguments(&self.function.body, edge.call(&self.function.body));
            args.push(self.in_block(edge.from, |this| this.pair(a, b)));
            edit::redirect(&mut self.function.body, edge, block, &args);
        }
        let param = self.function.body.dfg.append_block_param(block, types::I32);
        self.tables.nodes[param].divergent = self.is_divergent(low);
        // The flow has no arguments for it, so the analysis must never look for them.
        self.tables.analysis.assume(self.function, param, self.known(param));
        Some(param)
    }
}
