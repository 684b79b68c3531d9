//! `alloca`, as a stack slot.

use super::body::{Body, Reached};
use super::builtin::Builtin;
use crate::ast::{Instruction, Op, Operand, Span};
use crate::types::{Scalar, Type};
use cranelift_codegen::ir::{self, InstBuilder, StackSlotData, StackSlotKind, Value};
use halfwave_gpu_ir::{Error, Facts, Result};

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
    /// cannot be told apart unless the address outlives its turn, in a phi or in memory.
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
        for (block, in_loop) in order.iter().zip(self.may_repeat(order)) {
            for instruction in self.instructions(block.number) {
                let Some(result) = instruction.result else { continue };
                is_repeated[result as usize] = in_loop && is_alloca(instruction)
                    || self.passes_addresses_on(instruction)
                        && names_any(self.operands(instruction), &is_repeated);
            }
        }
        for instruction in order.iter().flat_map(|block| self.instructions(block.number)) {
            if names_any(self.kept_operands(instruction), &is_repeated) {
                let error = Error::unsupported("this may keep the address of an alloca in a loop")
                    .with_help("move the alloca to the function's first block");
                return Err(self.locate(instruction, error));
            }
        }
        Ok(())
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

    /// The operands that `instruction` may keep for a later turn of a loop.
    fn kept_operands(&self, instruction: &Instruction) -> &[Operand] {
        let operands = self.operands(instruction);
        match instruction.op {
            Op::ElementPointer(_) | Op::Cast(_) | Op::Select | Op::Load(_) | Op::IntCompare(_) => {
                &[]
            }
            Op::Call(_) if self.called_builtin(instruction).is_some() => &[],
            Op::Store(_) => &operands[..1],
            Op::ReadModifyWrite(..) | Op::CompareExchange(_) => &operands[1..],
            _ => operands,
        }
    }
}
