//! `alloca`, as a stack slot.

use super::body::{Body, Reached};
use super::builtin::{Builtin, Lifetime};
use crate::ast::{Datum, Instruction, Op, Operand, Span};
use crate::types::{Scalar, Type};
use cranelift_codegen::ir::{self, InstBuilder, StackSlotData, StackSlotKind, Value};
use halfwave_gpu_ir::{Error, Facts, Result};
use rustc_hash::{FxHashMap, FxHashSet};

/// How many instructions and edges of a function are searched for what frees its `alloca`s.
const SEARCH_STEPS: usize = 1 << 22;

/// The state of that search.
struct Search {
    /// The result of each `llvm.stacksave` so far, with its block if that is in a loop.
    saves: FxHashMap<u32, Option<u32>>,
    steps_left: usize,
}

impl Body<'_> {
    /// The address of a new stack slot.
    pub fn stack_object(&mut self, size: u32, align_log2: u8, pointer: ir::Type) -> Value {
        let data = StackSlotData::new(StackSlotKind::ExplicitSlot, size, align_log2);
        let slot = self.builder.function.body.create_sized_stack_slot(data);
        self.builder.ins().stack_addr(pointer, slot, 0)
    }

    pub fn alloca(
        &mut self,
        object: Type,
        count: Option<Operand>,
        ty: Type,
        facts: Facts,
    ) -> Result<Span> {
        let Type::Scalar(pointer @ Scalar::Pointer(0 | 5)) = ty else {
            return Err(Error::invalid("an alloca must be in address space 5 or 0"));
        };
        let Some(count) = count.map_or(Some(1), |count| self.context.ast.bits(count)) else {
            return Err(Error::unsupported("an alloca of variable size is not supported")
                .with_help("allocate the most that is ever needed"));
        };
        let size =
            self.context.layouts.object_size(object, count.try_into().unwrap_or(u64::MAX))?;
        let natural = self.context.layouts.of(object)?.align_log2();
        let align_log2 = if facts.align_log2 == 0 { natural } else { facts.align_log2 };
        let address = self.stack_object(size, align_log2, pointer.clif());
        Ok(self.record(&[address]))
    }

    /// An `alloca` in a loop gives new memory each turn, while a stack slot is the same one. That
    /// cannot be told apart unless both the memory and its address outlive the turn.
    pub fn refuse_repeated_allocas(&self, order: &[Reached]) -> Result<()> {
        let is_alloca = |instruction: &Instruction| matches!(instruction.op, Op::Alloca(_));
        if !order[1..].iter().any(|block| self.instructions(block.number).iter().any(is_alloca)) {
            return Ok(());
        }
        let mut is_repeated = vec![false; self.locals.len()];
        let names_any = |operands: &[Operand], locals: &[bool]| {
            operands
                .iter()
                .filter_map(|operand| operand.local())
                .any(|local| locals[local as usize])
        };
        let mut search = Search { saves: FxHashMap::default(), steps_left: SEARCH_STEPS };
        for (block, in_loop) in order.iter().zip(self.may_repeat(order)) {
            for (index, instruction) in self.instructions(block.number).iter().enumerate() {
                let Some(result) = instruction.result else { continue };
                if let Some(Builtin::StackSave) = self.called_builtin(instruction) {
                    search.saves.insert(result, in_loop.then_some(block.number));
                }
                is_repeated[result as usize] = if is_alloca(instruction) {
                    in_loop && !self.is_freed_each_turn(block.number, index, &mut search)
                } else {
                    self.passes_addresses_on(instruction)
                        && names_any(self.operands(instruction), &is_repeated)
                };
            }
        }
        for instruction in order.iter().flat_map(|block| self.instructions(block.number)) {
            let is_kept = |(index, operand): (usize, &Operand)| {
                names_any(&[*operand], &is_repeated) && self.may_keep(instruction, index)
            };
            if self.operands(instruction).iter().enumerate().any(is_kept) {
                let error = Error::unsupported("this may keep the address of an alloca in a loop")
                    .with_help("move the alloca to the function's first block");
                return Err(self.locate(instruction, error));
            }
        }
        Ok(())
    }

    /// Whether every path from the `alloca` at `index` of `home` back to it frees its memory.
    fn is_freed_each_turn(&self, home: u32, index: usize, search: &mut Search) -> bool {
        let address = self.instructions(home)[index].result;
        let frees = |instruction: &Instruction| {
            let operand = self.operands(instruction).last().and_then(|operand| operand.local());
            match self.called_builtin(instruction) {
                Some(Builtin::Lifetime(Lifetime::End)) => operand == address,
                // A save in another block of a loop may have run again since the `alloca`.
                Some(Builtin::StackRestore) => operand
                    .and_then(|save| search.saves.get(&save))
                    .is_some_and(|block| block.is_none_or(|block| block == home)),
                _ => false,
            }
        };
        let (mut pending, mut seen) = (vec![(home, index)], FxHashSet::default());
        while let Some((block, first)) = pending.pop() {
            let instructions = &self.instructions(block)[first..];
            let steps = instructions.len() + self.successors(block).count();
            let Some(left) = search.steps_left.checked_sub(steps) else { return false };
            search.steps_left = left;
            if instructions.iter().any(frees) {
                continue;
            }
            for next in self.successors(block).map(|label| self.locals[label as usize].block) {
                if next == home {
                    return false;
                }
                pending.extend(seen.insert(next).then_some((next, 0)));
            }
        }
        true
    }

    /// For each block of `order`, whether a backward jump spans it, as one does in every loop.
    fn may_repeat(&self, order: &[Reached]) -> Vec<bool> {
        let mut rank = vec![0; self.blocks.len()];
        for (index, block) in order.iter().enumerate() {
            rank[block.number as usize] = index;
        }
        let mut earliest_target = usize::MAX;
        let mut repeats = vec![false; order.len()];
        for (index, block) in order.iter().enumerate().rev() {
            let targets = self
                .successors(block.number)
                .map(|label| rank[self.locals[label as usize].block as usize]);
            earliest_target = targets.fold(earliest_target, usize::min);
            repeats[index] = earliest_target <= index;
        }
        repeats
    }

    /// Whether the result of `instruction` may be made from an address among its operands.
    fn passes_addresses_on(&self, instruction: &Instruction) -> bool {
        matches!(instruction.op, Op::ElementPointer(_) | Op::Cast(_) | Op::Select)
            || matches!(
                self.called_builtin(instruction),
                Some(Builtin::Identity | Builtin::MaskPointer | Builtin::Hardware(_))
            )
    }

    /// Whether `instruction` may keep its operand at `index` for a later turn of a loop.
    fn may_keep(&self, instruction: &Instruction, index: usize) -> bool {
        let ast = self.context.ast;
        let is_assembly = matches!(self.operands(instruction)[0].datum, Datum::Assembly(_));
        match instruction.op {
            Op::ElementPointer(_) | Op::Cast(_) | Op::Select | Op::Load(_) | Op::IntCompare(_) => {
                false
            }
            Op::Call(_) if self.called_builtin(instruction).is_some() => false,
            Op::Call(attributes) if index > 0 && !is_assembly => {
                let callee = self.callee(instruction).and_then(|id| self.definition(id).ok());
                let declared = callee
                    .and_then(|callee| ast.parameters[callee.parameters.range()].get(index - 1));
                !ast.call_attributes[attributes as usize + index].nocapture
                    && !declared.is_some_and(|parameter| parameter.attributes.nocapture)
            }
            Op::Store(_) => index == 0,
            Op::ReadModifyWrite(..) | Op::CompareExchange(_) => index > 0,
            _ => true,
        }
    }
}
