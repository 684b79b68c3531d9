//! Seeded random functions: their control flow, and the temporaries that are in scope.

use super::Dice;
use crate::mir::{BlockId, Class, Effect, Exit, Function, Inst, Op, Operand, Temp, Test};
use halfwave_machine_code::Target;

/// The register file that a function's temporaries are in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum File {
    Vector,
    Scalar,
}

pub(crate) struct Generator {
    pub(super) function: Function,
    file: File,
    dice: Dice,
    block: BlockId,
    depth: u32,
    /// The temporaries of the file whose definitions dominate the current point.
    pub(super) pool: Vec<Temp>,
    /// How far back in the pool sources are picked, which sets the pressure.
    pub(super) reach: usize,
    /// Two inputs, of one SGPR each.
    pub(super) scalars: [Temp; 2],
    /// Recent vector tuples, to be used again.
    pub(super) tuples: Vec<Vec<Operand>>,
    /// Whether there are tuples of 8 registers or more.
    pub(super) wide: bool,
    pub(super) calls: bool,
}

impl Generator {
    pub(super) fn new(file: File, target: Target, seed: u64) -> Self {
        let (mut function, mut dice) = (Function::new(target), Dice::new(seed));
        Self {
            file,
            block: function.blocks.push(Default::default()),
            depth: 0,
            pool: Vec::new(),
            reach: [3, 8, 20, 60, 400][dice.below(5)],
            scalars: [(); 2].map(|()| function.temp(Class::scalar(1))),
            tuples: Vec::new(),
            wide: dice.below(3) == 0,
            calls: dice.below(4) == 0,
            function,
            dice,
        }
    }

    pub(super) fn below(&mut self, bound: usize) -> usize {
        self.dice.below(bound)
    }

    pub(super) fn push(
        &mut self,
        op: impl Into<Op>,
        results: &[Operand],
        sources: &[Operand],
    ) -> &mut Inst {
        let mut inst = self.function.inst(op, results, sources);
        if matches!(inst.op, Op::Entry | Op::Call | Op::Return) {
            inst.effect = Effect::Ordered(None);
        }
        self.function.outline.calls |= inst.op == Op::Call;
        let temps = results.iter().filter(|result| result.dword == 0).filter_map(|it| it.temp());
        let is_vector = self.file == File::Vector;
        self.pool.extend(temps.filter(|&temp| self.function.temps[temp].is_vector() == is_vector));
        self.function.blocks[self.block].insts.push_mut(inst)
    }

    pub(super) fn result(&mut self, class: Class) -> Operand {
        self.function.temp(class).into()
    }

    /// A test for a branch. Vector code tests the input of this number.
    fn test(&mut self, input: usize) -> Test {
        match self.file {
            File::Vector => Test::Divergent(self.scalars[input].into()),
            File::Scalar => self.scalar_test(),
        }
    }

    fn start_block(&mut self, predecessors: &[BlockId]) -> BlockId {
        self.block = self.function.blocks.push(Default::default());
        let block = &mut self.function.blocks[self.block];
        (block.predecessors, block.loop_depth) = (predecessors.into(), self.depth);
        self.block
    }

    fn classes(&mut self) -> Vec<Class> {
        let class = if self.file == File::Vector { Self::vector_class } else { Self::scalar_class };
        (0..self.below(self.reach.min(14))).map(|_| class(self)).collect()
    }

    /// Gives the current block arguments, and returns it.
    fn pass(&mut self, classes: &[Class]) -> BlockId {
        for &class in classes {
            if class.is_vector() {
                let arg = self.source_or_undefined(class);
                self.function.blocks[self.block].vector_args.push(arg);
            } else {
                let arg = self.whole_scalar(class.sgprs());
                self.function.blocks[self.block].scalar_args.push(arg);
            }
        }
        self.block
    }

    /// Starts a block with parameters, to which `predecessors` jump.
    fn join(&mut self, predecessors: &[BlockId], classes: &[Class]) -> BlockId {
        let block = self.start_block(predecessors);
        predecessors.iter().for_each(|&from| self.function.blocks[from].exit = Exit::Jump(block));
        let params: Vec<_> = classes.iter().map(|&class| self.function.temp(class)).collect();
        self.pool.extend(&params);
        match self.file {
            File::Vector => self.function.blocks[block].vector_params = params.into(),
            File::Scalar => self.function.blocks[block].scalar_params = params.into(),
        }
        block
    }

    pub(super) fn region(&mut self, length: usize, nesting: u32) {
        for _ in 0..length {
            match self.below(if nesting == 0 { 1 } else { 14 }) {
                1 => self.diamond(nesting - 1),
                2 => self.repeat(nesting - 1),
                _ if self.file == File::Vector => self.vector_instruction(),
                _ => self.scalar_instruction(),
            }
        }
    }

    fn short_region(&mut self, nesting: u32) {
        let length = self.below(4) * self.below(5);
        self.region(length, nesting);
    }

    fn diamond(&mut self, nesting: u32) {
        let test = self.test(0);
        let (top, scope, classes) = (self.block, self.pool.len(), self.classes());
        let arms = [(); 2].map(|()| {
            let first = self.start_block(&[top]);
            self.short_region(nesting);
            let last = self.pass(&classes);
            self.pool.truncate(scope);
            (first, last)
        });
        self.function.blocks[top].exit = Exit::Branch(test, arms.map(|arm| arm.0));
        self.join(&arms.map(|arm| arm.1), &classes);
    }

    fn repeat(&mut self, nesting: u32) {
        let classes = self.classes();
        let before = self.pass(&classes);
        self.depth += 1;
        let header = self.join(&[before], &classes);
        self.short_region(nesting);
        let test = self.test(1);
        let (exiting, scope) = (self.block, self.pool.len());
        let stay = self.start_block(&[exiting]);
        self.short_region(nesting);
        let latch = self.pass(&classes);
        self.function.blocks[latch].exit = Exit::Jump(header);
        self.function.blocks[header].predecessors.push(latch);
        self.function.blocks[header].latch = Some(latch);
        self.pool.truncate(scope);
        self.depth -= 1;
        let leave = self.start_block(&[exiting]);
        self.function.blocks[exiting].exit = Exit::Branch(test, [stay, leave]);
    }
}
