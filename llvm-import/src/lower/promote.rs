//! Unoptimised code keeps every variable in an `alloca`, and two thirds of it load and store them.
//! The plain ones become values here, so that no pass has to see those accesses.
//!
//! The optimiser promotes the rest: aggregates, and those that are past a limit.

use super::body::{Body, Reached};
use super::joins::{Mask, Traffic, members};
use super::value::Values;
use crate::ast::{Access, Cast, Datum, Instruction, Op, Operand, Span};
use crate::types::Type;
use halfwave_gpu_ir::Result;

/// An `alloca` of one scalar or vector in the first block.
#[derive(Clone, Copy)]
struct Variable {
    ty: Type,
    /// It stays in memory, as it must if its address has a use other than a plain access of it whole.
    escapes: bool,
    /// Whether some load may give what another block has stored.
    crosses_blocks: bool,
    /// The last block that the survey has seen to store to it.
    stored_in: u32,
    /// What it holds where lowering has come to.
    content: Span,
}

#[derive(Default)]
pub struct Variables {
    all: Vec<Variable>,
    /// For each local, the variable that it points to.
    pointees: Vec<Option<u32>>,
    /// Each access: its block, its variable, and whether it stores.
    accesses: Vec<(u32, u32, bool)>,
    /// The variables whose content depends on the path. A [`Mask`] is a set of these.
    changing: Vec<u32>,
    traffic: Vec<Traffic>,
    /// For each block, what each of those holds at its start.
    contents: Vec<Span>,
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

    /// Chooses the variables that are followed from block to block, and notes their accesses.
    fn count_traffic(&mut self, blocks: usize) {
        let mut masks = vec![0; self.all.len()];
        for ((variable, mask), index) in self.all.iter_mut().zip(&mut masks).zip(0..) {
            if !variable.escapes && variable.crosses_blocks && variable.stored_in != 0 {
                *mask = (1 as Mask).unbounded_shl(self.changing.len() as u32);
                variable.escapes = *mask == 0;
                self.changing.extend((*mask != 0).then_some(index));
            }
        }
        self.traffic.clear();
        self.traffic.resize(blocks, Traffic::default());
        for (block, variable, stores) in self.accesses.drain(..) {
            let (mask, traffic) = (masks[variable as usize], &mut self.traffic[block as usize]);
            if stores { traffic.stored |= mask } else { traffic.live |= mask & !traffic.stored }
        }
    }
}

impl Body<'_> {
    /// Finds the variables, and where they need parameters.
    pub fn survey_variables(&mut self, order: &[Reached]) -> Result<()> {
        let mut variables = std::mem::take(&mut self.scratch.variables);
        variables.all.clear();
        variables.changing.clear();
        if self.instructions(0).iter().any(|first| matches!(first.op, Op::Alloca(_))) {
            variables.accesses.reserve(self.locals.len());
            variables.pointees.clear();
            variables.pointees.resize(self.locals.len(), None);
            for &Reached { number, .. } in order {
                for instruction in self.instructions(number) {
                    if number > 0 || self.declare(&mut variables, instruction).is_none() {
                        self.survey_uses(&mut variables, instruction, number);
                    }
                }
            }
            variables.count_traffic(self.blocks.len());
            let Variables { all, changing, traffic, contents, .. } = &mut variables;
            if !changing.is_empty() && self.find_joins(order, traffic, changing.len()).is_none() {
                changing.drain(..).for_each(|index| all[index as usize].escapes = true);
            }
            for variable in all.iter_mut().filter(|variable| !variable.escapes) {
                variable.content = self.parts(Operand { ty: variable.ty, datum: Datum::Undef })?;
            }
            let undefined = changing.iter().map(|&index| all[index as usize].content);
            contents.clear();
            contents.extend(undefined.cycle().take(changing.len() * self.blocks.len()));
        }
        self.scratch.variables = variables;
        Ok(())
    }

    /// Takes note of an `alloca`, or of the cast of one to a flat address.
    fn declare(&self, variables: &mut Variables, instruction: &Instruction) -> Option<()> {
        let [flat, private] = [0, 5].map(Type::pointer);
        let index = match (instruction.op, self.operands(instruction)) {
            (Op::Alloca(ty), []) if [flat, private].contains(&instruction.ty) => {
                ty.lanes()?;
                let (escapes, crosses_blocks, stored_in, content) = Default::default();
                variables.all.push(Variable { ty, escapes, crosses_blocks, stored_in, content });
                variables.all.len() as u32 - 1
            }
            (Op::Cast(Cast::AddressSpace), &[from])
                if [instruction.ty, from.ty] == [flat, private] =>
            {
                variables.pointees[from.local().filter(|_| self.has_its_type(from))? as usize]?
            }
            _ => return None,
        };
        variables.pointees[instruction.result? as usize] = Some(index);
        Some(())
    }

    /// A local that is used as another type is left for lowering to refuse.
    fn has_its_type(&self, operand: Operand) -> bool {
        operand.local().is_some_and(|local| self.locals[local as usize].ty == Some(operand.ty))
    }

    fn survey_uses(&self, variables: &mut Variables, instruction: &Instruction, block: u32) {
        let operands = self.operands(instruction);
        for (position, &operand) in operands.iter().enumerate() {
            let pointee = operand.local().and_then(|local| variables.pointees[local as usize]);
            let Some(index) = pointee else { continue };
            let variable = &mut variables.all[index as usize];
            let (access, ty, stores) = match (instruction.op, position) {
                (Op::Load(access), 0) => (access, instruction.ty, false),
                (Op::Store(access), 1) => (access, operands[0].ty, true),
                _ => (Access::default(), Type::Void, false),
            };
            variable.escapes |=
                ty != variable.ty || !is_plain(access) || !self.has_its_type(operand);
            variable.crosses_blocks |= !stores && (variable.stored_in != block || block == 0);
            variable.stored_in = if stores { block } else { variable.stored_in };
            variables.accesses.push((block, index, stores));
        }
    }

    /// Gives the variables their contents at the start of `block`, and it its first parameters.
    pub fn receive_variables(&mut self, block: u32) -> Result<()> {
        let count = self.scratch.variables.changing.len();
        for member in 0..count {
            let Variables { all, changing, traffic, contents, .. } = &self.scratch.variables;
            let index = changing[member] as usize;
            let content = match traffic[block as usize].joined >> member & 1 {
                0 => contents[block as usize * count + member],
                _ => self.phi(all[index].ty)?,
            };
            self.scratch.variables.all[index].content = content;
        }
        Ok(())
    }

    /// Takes the variables along an edge to `block`, and gives the arguments that it needs for them.
    pub fn pass_variables(&mut self, block: u32) -> Result<Values> {
        let Variables { all, changing, traffic, contents, .. } = &mut self.scratch.variables;
        let mut arguments = Values::new();
        if changing.is_empty() {
            return Ok(arguments);
        }
        for (content, &index) in
            contents[block as usize * changing.len()..].iter_mut().zip(&*changing)
        {
            *content = all[index as usize].content;
        }
        for member in members(traffic[block as usize].joined) {
            let Variables { all, changing, .. } = &self.scratch.variables;
            let Variable { content, ty, .. } = all[changing[member] as usize];
            arguments.extend(self.pack_all(content, ty)?);
        }
        self.charge(arguments.len()).and(Ok(arguments))
    }

    /// As [`Self::compute`], in a function that has variables.
    pub fn compute_with_variables(&mut self, instruction: &Instruction) -> Result<Span> {
        let (operands, variables) = (self.operands(instruction), &mut self.scratch.variables);
        match instruction.op {
            // Nothing is left that uses the address.
            Op::Alloca(_) | Op::Cast(_) if variables.pointee(instruction.result).is_some() => {
                Ok(Span::default())
            }
            Op::Load(_) if let Some(variable) = variables.pointee(operands[0].local()) => {
                let content = variable.content;
                self.parts(operands[0]).and(Ok(content))
            }
            Op::Store(_) if variables.pointee(operands[1].local()).is_some() => {
                let content = self.parts(operands[1]).and_then(|_| self.parts(operands[0]))?;
                let variable = self.scratch.variables.pointee(operands[1].local());
                variable.expect("it was found above").content = content;
                Ok(Span::default())
            }
            _ => self.compute(instruction),
        }
    }
}
