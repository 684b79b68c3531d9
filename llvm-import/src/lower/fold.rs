//! Folds the branches that depend only on the `__oclc_*` constants, before a function is lowered.
//!
//! AMD's device libraries guard the intrinsics of each target with such branches. The blocks that
//! they rule out are never looked at, and what only those blocks name is not reached.

use crate::ast::{
    self, Cast, Datum, Instruction, IntegerOp, Op, Operand, Signedness, Span, SymbolId,
};
use crate::types::{Scalar, Type};
use cranelift_codegen::ir::condcodes::IntCC;
use rustc_hash::FxHashSet;

/// A phi is known one round after the branches before it are. Real code needs two rounds.
const MOST_ROUNDS: usize = 4;

/// The value of a symbol that is such a constant.
type Controls<'a> = &'a dyn Fn(SymbolId) -> Option<Operand>;

/// What is known of a function.
pub struct Folded<'m> {
    ast: &'m ast::Module<'m>,
    function: &'m ast::Function<'m>,
    /// For each local, its bits.
    values: Vec<Option<u64>>,
    /// For each block, the operand that is the one label that it can jump to.
    jumps: Vec<Option<Span>>,
    /// The blocks that can be reached, each after one that jumps to it.
    live: Vec<u32>,
}

/// Pairs of a block and one that it can jump to.
type Edges = FxHashSet<(u32, u32)>;

impl<'m> Folded<'m> {
    pub fn new(
        ast: &'m ast::Module<'m>,
        function: &'m ast::Function<'m>,
        controls: Controls,
    ) -> Self {
        let mut folded = Self {
            ast,
            function,
            values: vec![None; function.locals.range().len()],
            jumps: vec![None; function.blocks.range().len()],
            live: Vec::new(),
        };
        let mut edges = folded.round(controls, &Edges::default());
        for _ in 1..MOST_ROUNDS {
            let fewer = folded.round(controls, &edges);
            if fewer.len() == edges.len() {
                break;
            }
            edges = fewer;
        }
        folded
    }

    /// The bits of a local, if they are known.
    pub fn value(&self, local: u32) -> Option<u64> {
        self.values[local as usize]
    }

    /// The label that a block's terminator always jumps to, as the operands of a plain branch.
    pub fn jump(&self, block: u32) -> Option<Span> {
        self.jumps[block as usize]
    }

    /// Tells `note` each symbol that a block names which can be reached.
    pub fn for_each_reference(&self, mut note: impl FnMut(SymbolId)) {
        let instructions = self.live.iter().flat_map(|&block| self.instructions(block));
        let mut pending: Vec<_> = instructions.map(|instruction| instruction.operands).collect();
        while let Some(operands) = pending.pop() {
            for operand in self.ast.operands(operands) {
                match operand.datum {
                    Datum::Symbol(id) => note(id),
                    Datum::Members(members) => pending.push(members),
                    Datum::Splat(start) => pending.push(Span { start, end: start + 1 }),
                    Datum::Expression(index) => {
                        pending.push(self.ast.expressions[index as usize].operands);
                    }
                    _ => {}
                }
            }
        }
    }

    fn instructions(&self, block: u32) -> &'m [Instruction] {
        let span = self.ast.blocks[(self.function.blocks.start + block) as usize];
        &self.ast.instructions[span.range()]
    }

    fn block_named(&self, label: Operand) -> Option<u32> {
        let local = &self.ast.locals[(self.function.locals.start + label.local()?) as usize];
        (label.ty == Type::Label && local.ty == Some(Type::Label)).then_some(local.block)
    }

    /// Visits what can be reached, and gives its edges. `earlier` are those of the round before.
    fn round(&mut self, controls: Controls, earlier: &Edges) -> Edges {
        let (mut edges, mut is_live) = (Edges::default(), vec![false; self.jumps.len()]);
        (self.live, is_live[0]) = (vec![0], true);
        let mut next = 0;
        while let Some(&block) = self.live.get(next) {
            next += 1;
            let (terminator, others) =
                self.instructions(block).split_last().expect("blocks are not empty");
            for instruction in others {
                let (Some(local), Some(scalar)) = (instruction.result, integer(instruction.ty))
                else {
                    continue;
                };
                let bits = match instruction.op {
                    Op::Phi => self.phi(instruction, block, earlier),
                    _ => self.evaluate(instruction, controls),
                };
                self.values[local as usize] = bits.map(|bits| bits & scalar.mask() as u64);
            }
            let jump = self.decide(terminator);
            self.jumps[block as usize] = jump;
            for &label in self.ast.operands(jump.unwrap_or(terminator.operands)) {
                let Some(to) = self.block_named(label) else { continue };
                edges.insert((block, to));
                if !std::mem::replace(&mut is_live[to as usize], true) {
                    self.live.push(to);
                }
            }
        }
        edges
    }

    fn bits(&self, operand: Operand) -> Option<u64> {
        match (integer(operand.ty)?, operand.datum) {
            (_, Datum::Bits(bits)) => Some(bits),
            (_, Datum::Zero) => Some(0),
            (_, Datum::Local(local)) => self.value(local),
            _ => None,
        }
    }

    fn phi(&self, phi: &Instruction, block: u32, edges: &Edges) -> Option<u64> {
        let is_taken =
            |label| self.block_named(label).is_some_and(|from| edges.contains(&(from, block)));
        let incoming = self.ast.operands(phi.operands).as_chunks().0.iter();
        let mut values =
            incoming.filter(|&&[_, label]| is_taken(label)).map(|&[value, _]| self.bits(value));
        values.next()?.filter(|&first| values.all(|value| value == Some(first)))
    }

    /// The result of `instruction`, whose bits above its width do not count.
    fn evaluate(&self, instruction: &Instruction, controls: Controls) -> Option<u64> {
        match (instruction.op, self.ast.operands(instruction.operands)) {
            (Op::Load(access), &[address]) if !access.volatile && access.atomicity.is_none() => {
                let value = controls(self.symbol_at(address)?)?;
                self.bits(value).filter(|_| value.ty == instruction.ty)
            }
            (Op::Freeze | Op::Cast(Cast::Truncate | Cast::Extend(Signedness::Unsigned)), &[a]) => {
                self.bits(a)
            }
            (Op::Cast(Cast::Extend(Signedness::Signed)), &[a]) => Some(self.signed(a)? as u64),
            (Op::IntCompare(condition), &[a, b]) => self.compare(condition, a, b).map(u64::from),
            (Op::Integer(op), &[a, b]) => {
                let all_ones = integer(instruction.ty)?.mask() as u64;
                arithmetic(op, [self.bits(a), self.bits(b)], all_ones)
            }
            (Op::Select, &[condition, yes, no]) => match self.bits(condition) {
                Some(condition) => self.bits(if condition == 0 { no } else { yes }),
                None => self.bits(yes).filter(|&bits| self.bits(no) == Some(bits)),
            },
            _ => None,
        }
    }

    /// The symbol that `address` is, in any address space.
    fn symbol_at(&self, address: Operand) -> Option<SymbolId> {
        match address.datum {
            Datum::Symbol(id) => Some(id),
            Datum::Expression(index) => {
                let cast = &self.ast.expressions[index as usize];
                let is_same_place = matches!(cast.op, Op::Cast(Cast::AddressSpace | Cast::Bits));
                self.symbol_at(*self.ast.operands(cast.operands).first().filter(|_| is_same_place)?)
            }
            _ => None,
        }
    }

    fn signed(&self, operand: Operand) -> Option<i128> {
        Some(integer(operand.ty)?.signed(self.bits(operand)?.into()))
    }

    fn compare(&self, condition: IntCC, a: Operand, b: Operand) -> Option<bool> {
        let order = if condition.unsigned() == condition {
            self.bits(a)?.cmp(&self.bits(b)?)
        } else {
            self.signed(a)?.cmp(&self.signed(b)?)
        };
        Some(match condition {
            IntCC::Equal => order.is_eq(),
            IntCC::NotEqual => order.is_ne(),
            IntCC::SignedLessThan | IntCC::UnsignedLessThan => order.is_lt(),
            IntCC::SignedLessThanOrEqual | IntCC::UnsignedLessThanOrEqual => order.is_le(),
            IntCC::SignedGreaterThan | IntCC::UnsignedGreaterThan => order.is_gt(),
            IntCC::SignedGreaterThanOrEqual | IntCC::UnsignedGreaterThanOrEqual => order.is_ge(),
        })
    }

    /// The one label that `terminator` can jump to.
    fn decide(&self, terminator: &Instruction) -> Option<Span> {
        let index = match (terminator.op, self.ast.operands(terminator.operands)) {
            (Op::Branch, &[condition, _, _]) => 1 + usize::from(self.bits(condition)? == 0),
            (Op::Switch, [value, _, cases @ ..]) => {
                let bits = self.bits(*value)?.into();
                let mut cases = cases.iter().step_by(2);
                let taken = cases.position(|&case| self.ast.bits(case) == Some(bits));
                taken.map_or(1, |case| 3 + 2 * case)
            }
            _ => return None,
        };
        Some(terminator.operands.slice(index as u32, 1))
    }
}

fn integer(ty: Type) -> Option<Scalar> {
    match ty {
        Type::Scalar(scalar @ Scalar::Int(..=64)) => Some(scalar),
        _ => None,
    }
}

fn arithmetic(op: IntegerOp, operands: [Option<u64>; 2], all_ones: u64) -> Option<u64> {
    match (op, operands) {
        (IntegerOp::And, _) if operands.contains(&Some(0)) => Some(0),
        (IntegerOp::Or, _) if operands.contains(&Some(all_ones)) => Some(all_ones),
        (IntegerOp::And, [a, b]) => Some(a? & b?),
        (IntegerOp::Or, [a, b]) => Some(a? | b?),
        (IntegerOp::Xor, [a, b]) => Some(a? ^ b?),
        (IntegerOp::Add, [a, b]) => Some(a?.wrapping_add(b?)),
        (IntegerOp::Sub, [a, b]) => Some(a?.wrapping_sub(b?)),
        (IntegerOp::Shl, [a, b]) => a?.checked_shl(b?.try_into().ok()?),
        (IntegerOp::Lshr, [a, b]) => a?.checked_shr(b?.try_into().ok()?),
        _ => None,
    }
}
