//! Unoptimised code keeps every variable in an `alloca`, and two thirds of it load and store them.
//! Where the value that a load gives is plain to see, no access is made for it.
//!
//! That is so after a store in the same block, and for a variable that only the first block stores
//! to. The optimiser promotes the others, since they need block parameters.

use super::body::{Body, Reached};
use crate::ast::{Access, Cast, Datum, Instruction, Op, Operand, Span};
use crate::types::Type;
use halfwave_gpu_ir::Result;

/// An `alloca` of one scalar or vector in the first block.
#[derive(Clone, Copy)]
struct Variable {
    address: Operand,
    ty: Type,
    /// Its address has a use other than a plain load or store of it whole.
    escapes: bool,
    /// Some load may give what another block has stored, or nothing at all.
    crosses_blocks: bool,
    /// The last block that stores to it: of all while they are surveyed, and then so far.
    stored_in: Option<u32>,
    needs_memory: bool,
    /// What that block has stored.
    content: Span,
}

#[derive(Default)]
pub struct Variables {
    all: Vec<Variable>,
    /// For each local, the variable that it points to. Empty if there is no variable.
    pointees: Vec<Option<u32>>,
}

fn is_plain(access: Access) -> bool {
    !access.volatile && access.atomicity.is_none()
}

impl Variables {
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    fn pointee(&mut self, local: Option<u32>) -> Option<&mut Variable> {
        let index = self.pointees[local? as usize]?;
        Some(&mut self.all[index as usize]).filter(|variable| !variable.escapes)
    }

    /// Takes note of an `alloca`, or of the cast of one to a flat address.
    fn declare(&mut self, instruction: &Instruction, operands: &[Operand]) -> Option<()> {
        let (result, is_flat) = (instruction.result?, instruction.ty == Type::pointer(0));
        let index = match (instruction.op, operands) {
            (Op::Alloca(ty), []) if is_flat || instruction.ty == Type::pointer(5) => {
                ty.lanes()?;
                self.all.push(Variable {
                    address: Operand { ty: instruction.ty, datum: Datum::Local(result) },
                    ty,
                    escapes: false,
                    crosses_blocks: false,
                    stored_in: None,
                    needs_memory: false,
                    content: Span::default(),
                });
                self.all.len() as u32 - 1
            }
            (Op::Cast(Cast::AddressSpace), [from]) if is_flat => {
                let address = self.pointee(from.local())?.address;
                (address.datum == from.datum && address.ty == from.ty).then_some(())?;
                self.pointees[from.local()? as usize]?
            }
            _ => return None,
        };
        self.pointees[result as usize] = Some(index);
        Some(())
    }
}

impl Body<'_> {
    /// Finds the variables, and which of them need memory.
    pub fn survey_variables(&mut self, order: &[Reached]) {
        self.scratch.variables.all.clear();
        if !self.instructions(0).iter().any(|first| matches!(first.op, Op::Alloca(_))) {
            return;
        }
        self.scratch.variables.pointees.clear();
        self.scratch.variables.pointees.resize(self.locals.len(), None);
        for &Reached { number, .. } in order {
            for instruction in self.instructions(number) {
                let operands = self.operands(instruction);
                if number > 0 || self.scratch.variables.declare(instruction, operands).is_none() {
                    self.survey_uses(instruction, number);
                }
            }
        }
        for variable in &mut self.scratch.variables.all {
            variable.needs_memory |= variable.crosses_blocks && variable.stored_in != Some(0);
            variable.stored_in = None;
        }
    }

    fn survey_uses(&mut self, instruction: &Instruction, block: u32) {
        let operands = self.operands(instruction);
        for (index, operand) in operands.iter().enumerate() {
            let Some(variable) = self.scratch.variables.pointee(operand.local()) else { continue };
            let declared = operand.local().and_then(|local| self.locals[local as usize].ty);
            match (instruction.op, index) {
                _ if declared != Some(operand.ty) => variable.escapes = true,
                (Op::Load(access), 0) if is_plain(access) && instruction.ty == variable.ty => {
                    variable.crosses_blocks |= variable.stored_in != Some(block);
                    variable.needs_memory |= variable.stored_in.is_none();
                }
                (Op::Store(access), 1) if is_plain(access) && operands[0].ty == variable.ty => {
                    variable.stored_in = Some(block);
                }
                _ => variable.escapes = true,
            }
        }
    }

    /// As [`Self::compute`], in a function that has variables.
    pub fn compute_with_variables(
        &mut self,
        instruction: &Instruction,
        block: u32,
    ) -> Result<Span> {
        let (operands, variables) = (self.operands(instruction), &mut self.scratch.variables);
        match instruction.op {
            Op::Alloca(_) | Op::Cast(Cast::AddressSpace)
                if let Some(variable) = variables.pointee(instruction.result)
                    && (!variable.needs_memory || matches!(instruction.op, Op::Cast(_))) =>
            {
                Ok(Span::default())
            }
            Op::Load(access)
                if let Some(&mut variable) = variables.pointee(operands[0].local()) =>
            {
                if variable.stored_in == Some(block)
                    || !variable.needs_memory && variable.stored_in.is_some()
                {
                    return Ok(variable.content);
                }
                let place = self.place(variable.address, variable.ty, access, instruction.facts)?;
                self.load(place, variable.ty)
            }
            Op::Store(access) if variables.pointee(operands[1].local()).is_some() => {
                let content = self.parts(operands[0])?;
                let variable = self.scratch.variables.pointee(operands[1].local());
                let variable = variable.expect("it was found above");
                (variable.stored_in, variable.content) = (Some(block), content);
                if let Variable { needs_memory: true, address, ty, .. } = *variable {
                    let place = self.place(address, ty, access, instruction.facts)?;
                    self.store(place, operands[0])?;
                }
                Ok(Span::default())
            }
            _ => self.compute(instruction),
        }
    }
}
