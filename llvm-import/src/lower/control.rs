//! Control flow: the order of blocks, phis as block parameters, and terminators.

use super::body::{Body, Reached, element_of};
use super::require;
use super::value::Values;
use crate::ast::{Instruction, Op, Operand, Span};
use crate::limits;
use crate::types::{Scalar, Type};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, BlockArg, InstBuilder, Opcode, TrapCode, Value};
use halfwave_gpu_ir::{Error, Flags, Result};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::hash_map::Entry;

pub const TRAP_CODE: TrapCode = TrapCode::unwrap_user(1);

/// Up to so many ranges are tested one after another; more are halved first.
const LONGEST_CHAIN: usize = 8;

/// A jump's target and arguments.
#[derive(Clone)]
struct Edge(Block, SmallVec<[BlockArg; 4]>);

/// Consecutive cases of a switch that go to one block.
struct Cases {
    low: u128,
    high: u128,
    label: u32,
}

struct Switch {
    value: Value,
    edges: FxHashMap<u32, Edge>,
    /// Missing if it cannot be reached.
    default: Option<u32>,
}

impl<'a> Body<'a> {
    /// The labels that a block's terminator names.
    pub fn successors(&self, block: u32) -> impl DoubleEndedIterator<Item = u32> + use<'a> {
        let labels =
            self.terminator_operands(block).iter().filter(|operand| operand.ty == Type::Label);
        labels.filter_map(|label| label.local())
    }

    /// Orders the blocks that can be reached, and makes a CLIF block for each but the first.
    pub fn reverse_postorder(&mut self) -> Result<Vec<Reached>> {
        // The entry block is named straight after the parameters.
        let entry = Reached { number: 0, label: self.source.parameters.range().len() as u32 };
        let mut order = Vec::with_capacity(self.blocks.len());
        let mut path = Vec::with_capacity(self.blocks.len());
        path.push((entry, self.successors(0)));
        while let Some((from, successors)) = path.last_mut() {
            // Visiting the last successor first lays out the first one first.
            let Some(label) = successors.next_back() else {
                order.extend(path.pop().map(|(block, _)| block));
                continue;
            };
            let local = &self.locals[label as usize];
            if local.ty != Some(Type::Label) || local.block == 0 {
                let terminator =
                    &self.instructions(from.number).last().expect("blocks are not empty");
                let error = Error::invalid(format!(
                    "%{} is not a block that can be jumped to",
                    local.spelling
                ));
                return Err(self.locate(terminator, error));
            }
            if self.blocks[local.block as usize].is_none() {
                self.blocks[local.block as usize] = Some(self.new_block());
                path.push((Reached { number: local.block, label }, self.successors(local.block)));
            }
        }
        order.reverse();
        Ok(order)
    }

    pub fn phi(&mut self, ty: Type) -> Result<Span> {
        let pieces = self.context.layouts.pieces(ty)?;
        let dfg = &mut self.builder.function.body.dfg;
        limits::BLOCK_PARAMETERS.check((dfg.num_block_params(self.block) + pieces.len()) as u64)?;
        let values: Values =
            pieces.iter().map(|piece| dfg.append_block_param(self.block, piece.clif())).collect();
        Ok(self.record(&values))
    }

    fn edge(&mut self, from: Reached, label: u32) -> Result<Edge> {
        let to = self.locals[label as usize].block;
        let mut args: SmallVec<_> =
            self.pass_variables(to)?.into_iter().map(BlockArg::from).collect();
        for phi in self.instructions(to).iter().take_while(|it| matches!(it.op, Op::Phi)) {
            let incoming = self.operands(phi).as_chunks::<2>().0;
            let found =
                incoming.binary_search_by_key(&Some(from.label), |[_, label]| label.local());
            let values = match found {
                Ok(index) => self.pieces(incoming[index][0]),
                Err(_) => Err(Error::invalid(format!(
                    "this phi has no value for the jump on line {}",
                    self.builder.line
                ))),
            };
            let values = values.and_then(|values| self.charge(values.len()).and(Ok(values)));
            args.extend(
                values.map_err(|error| self.locate(phi, error))?.into_iter().map(BlockArg::from),
            );
        }
        Ok(Edge(self.blocks[to as usize].expect("successors are reached"), args))
    }

    pub fn terminate(&mut self, instruction: &Instruction, from: Reached) -> Result<()> {
        let label = |operand: &Operand| operand.local().expect("the parser reads a label here");
        match (instruction.op, self.operands(instruction)) {
            (Op::Return, operands) => return self.return_value(operands.first().copied()),
            (Op::Branch, [target]) => {
                let Edge(block, args) = self.edge(from, label(target))?;
                self.builder.ins().jump(block, &args);
            }
            (Op::Branch, [condition, yes, no]) => {
                let condition = self.scalar_of(*condition, Scalar::BOOL)?;
                let (yes, no) = (self.edge(from, label(yes))?, self.edge(from, label(no))?);
                self.builder.ins().brif(condition, yes.0, &yes.1, no.0, &no.1);
            }
            (Op::Switch, [value, default, cases @ ..]) => {
                return self.switch(from, *value, label(default), cases.as_chunks().0);
            }
            _ => self.trap(Flags::UNREACHABLE),
        }
        Ok(())
    }

    pub fn trap(&mut self, flags: Flags) {
        let trap = self.builder.ins().trap(TRAP_CODE);
        self.builder.function.facts[trap] = flags.into();
    }

    fn switch(
        &mut self,
        from: Reached,
        value: Operand,
        default: u32,
        cases: &[[Operand; 2]],
    ) -> Result<()> {
        self.cases += cases.len() as u64;
        limits::SWITCH_CASES.check(self.cases)?;
        let (value, ranges) = if value.ty.is_wide() {
            let numbered = (0..).zip(cases).filter_map(|(number, [_, label])| {
                Some(Cases { low: number, high: number, label: label.local()? })
            });
            (self.wide_case_number(value, cases)?, numbered.collect())
        } else {
            element_of(&[value], Scalar::is_int)?;
            (self.scalar(value)?, self.case_ranges(value.ty, cases)?)
        };
        let mut edges = FxHashMap::default();
        for label in ranges.iter().map(|range| range.label).chain([default]) {
            if let Entry::Vacant(entry) = edges.entry(label) {
                entry.insert(self.edge(from, label)?);
            }
            self.charge(edges[&label].1.len())?;
        }
        let never_defaults = !ranges.is_empty()
            && self.instructions(self.locals[default as usize].block)[0].op == Op::Unreachable;
        let switch = Switch { value, edges, default: (!never_defaults).then_some(default) };
        self.dispatch(&switch, &ranges);
        Ok(())
    }

    fn case_ranges(&self, ty: Type, cases: &[[Operand; 2]]) -> Result<Vec<Cases>> {
        let mut ranges = Vec::with_capacity(cases.len());
        for &[case, label] in cases {
            let bits = self.context.ast.bits(case).filter(|_| case.ty == ty).zip(label.local());
            let (bits, label) =
                bits.ok_or_else(|| Error::invalid(format!("a case must be a constant {ty}")))?;
            ranges.push(Cases { low: bits, high: bits, label });
        }
        ranges.sort_unstable_by_key(|range| range.low);
        require(ranges.windows(2).all(|pair| pair[0].low != pair[1].low), || {
            "two cases have the same value".into()
        })?;
        ranges.dedup_by(|next, range| {
            let joins = range.label == next.label && range.high + 1 == next.low;
            range.high = if joins { next.high } else { range.high };
            joins
        });
        Ok(ranges)
    }

    fn dispatch(&mut self, switch: &Switch, ranges: &[Cases]) {
        if ranges.len() > LONGEST_CHAIN {
            let (lower, upper) = ranges.split_at(ranges.len() / 2);
            let is_lower = self.compare_with(IntCC::UnsignedLessThan, switch.value, upper[0].low);
            let blocks = [self.new_block(), self.new_block()];
            self.builder.ins().brif(is_lower, blocks[0], &[], blocks[1], &[]);
            for (block, half) in blocks.into_iter().zip([lower, upper]) {
                self.start_block(block);
                self.dispatch(switch, half);
            }
            return;
        }
        let (otherwise, tested) = match switch.default {
            Some(default) => (&switch.edges[&default], ranges),
            None => (&switch.edges[&ranges[ranges.len() - 1].label], &ranges[..ranges.len() - 1]),
        };
        let Some((last, earlier)) = tested.split_last() else {
            self.builder.ins().jump(otherwise.0, &otherwise.1);
            return;
        };
        for range in earlier {
            let next = Edge(self.new_block(), SmallVec::new());
            self.test_range(switch, range, &next);
            self.start_block(next.0);
        }
        self.test_range(switch, last, otherwise);
    }

    fn test_range(&mut self, switch: &Switch, range: &Cases, otherwise: &Edge) {
        let is_inside = if range.low == range.high {
            self.compare_with(IntCC::Equal, switch.value, range.low)
        } else {
            let distance = self.with_constant(Opcode::Iadd, switch.value, range.low.wrapping_neg());
            self.compare_with(IntCC::UnsignedLessThanOrEqual, distance, range.high - range.low)
        };
        let Edge(block, args) = &switch.edges[&range.label];
        self.builder.ins().brif(is_inside, *block, args, otherwise.0, &otherwise.1);
    }

    /// Replaces a list of values by what `turn` makes of them, until the first is zero.
    pub fn repeat_while_nonzero(
        &mut self,
        initial: &[Value],
        turn: impl FnOnce(&mut Self, &[Value]) -> Values,
    ) -> Values {
        let arguments =
            |values: &[Value]| values.iter().map(|&v| v.into()).collect::<Vec<BlockArg>>();
        let [header, inside, exit] = [(); 3].map(|()| self.new_block());
        self.builder.ins().jump(header, &arguments(initial));
        self.start_block(header);
        let dfg = &mut self.builder.function.body.dfg;
        let state: Values =
            initial.iter().map(|&v| dfg.append_block_param(header, dfg.value_type(v))).collect();
        let goes_on = self.compare_with(IntCC::NotEqual, state[0], 0);
        self.builder.ins().brif(goes_on, inside, &[], exit, &[]);
        self.start_block(inside);
        let next = turn(self, &state);
        self.builder.ins().jump(header, &arguments(&next));
        self.start_block(exit);
        state
    }

    /// Runs `then` if `condition` holds. The result is what it gives, or else `otherwise`.
    pub fn only_if(
        &mut self,
        condition: Value,
        otherwise: Option<Value>,
        then: impl FnOnce(&mut Self) -> Option<Value>,
    ) -> Option<Value> {
        let (taken, join) = (self.new_block(), self.new_block());
        self.builder.ins().brif(condition, taken, &[], join, &otherwise.map(BlockArg::from));
        self.start_block(taken);
        let result = then(self).map(BlockArg::from);
        self.builder.ins().jump(join, &result);
        self.start_block(join);
        let ty = self.builder.type_of(otherwise?);
        Some(self.builder.function.body.dfg.append_block_param(join, ty))
    }
}
