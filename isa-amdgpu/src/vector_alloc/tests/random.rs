//! Seeded random functions that exercise every constraint of the allocator and the scheduler.

use crate::mir::{Alias, BlockId, Class, Effect, Exit, Function, Op, Operand, Temp, Test};
use halfwave_gpu_ir::AddressSpace;
use halfwave_machine_code::{self as mc, Opcode, Part, Target};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

pub(crate) struct Generator {
    function: Function,
    rng: TestRng,
    block: BlockId,
    depth: u32,
    /// The vector temporaries whose definitions dominate the current point.
    pool: Vec<Temp>,
    /// How far back in the pool sources are picked, which sets the pressure.
    reach: usize,
    scalars: [Temp; 2],
    /// Recent tuples, to be used again.
    tuples: Vec<Vec<Operand>>,
    wide: bool,
    calls: bool,
}

fn in_slot(operands: &[Operand], slot: u8) -> Vec<Operand> {
    operands.iter().map(|operand| operand.in_slot(slot)).collect()
}

impl Generator {
    /// A function, and the fewest VGPRs that it can be allocated in.
    pub fn function(target: Target, seed: u64) -> (Function, u32) {
        let key: Vec<_> = (0..4).flat_map(|_| seed.to_le_bytes()).collect();
        let mut function = Function::new(target);
        let block = function.blocks.push(Default::default());
        let scalars = [(); 2].map(|()| function.temp(Class::Scalar(1)));
        let rng = TestRng::from_seed(RngAlgorithm::ChaCha, &key);
        let (pool, tuples) = (Vec::new(), Vec::new());
        let mut this = Self {
            function,
            rng,
            block,
            depth: 0,
            pool,
            reach: 0,
            scalars,
            tuples,
            wide: false,
            calls: false,
        };
        this.reach = [3, 8, 20, 60, 400][this.below(5)];
        (this.wide, this.calls) = (this.below(3) == 0, this.below(4) == 0);
        let mut arguments: Vec<_> =
            (0..2 + this.below(4) as u8).map(|slot| this.any_result().in_slot(slot)).collect();
        arguments.extend(
            [16, 17].into_iter().zip(scalars).map(|(slot, temp)| Operand::from(temp).in_slot(slot)),
        );
        this.push(Op::Entry, &arguments, &[]);
        if this.reach > 100 {
            (0..this.below(150)).for_each(|_| this.load());
        }
        let length = 4 + this.below(40);
        this.region(length, 3);
        if this.below(2) == 0 {
            for temp in this.pool.clone().into_iter().rev().take(this.reach) {
                this.push(Opcode::VReadfirstlaneB32, &[Operand::UNDEFINED], &[temp.into()])
                    .effect = Effect::Ordered(None);
            }
        }
        let results = this.arguments();
        this.push(Op::Return, &[], &results);
        (this.function, if this.wide { 40 } else { 10 })
    }

    fn below(&mut self, bound: usize) -> usize {
        self.rng.next_u32() as usize % bound
    }

    fn true16(&self) -> bool {
        self.function.target.processor.true16
    }

    fn push(
        &mut self,
        op: impl Into<Op>,
        results: &[Operand],
        sources: &[Operand],
    ) -> &mut crate::mir::Inst {
        let inst = self.function.inst(op, results, sources);
        self.pool.extend(results.iter().filter_map(|&result| self.function.vector_temp(result)));
        self.function.blocks[self.block].insts.push_mut(inst)
    }

    fn result(&mut self, class: Class) -> Operand {
        self.function.temp(class).into()
    }

    fn any_class(&mut self) -> Class {
        if self.true16() && self.below(2) == 0 { Class::Half } else { Class::Word }
    }

    fn any_result(&mut self) -> Operand {
        let class = self.any_class();
        self.result(class)
    }

    fn results(&mut self, dwords: usize) -> Vec<Operand> {
        let tuple: Vec<_> = (0..dwords).map(|_| self.result(Class::Word)).collect();
        self.tuples.push(tuple.clone());
        tuple
    }

    fn constant(&mut self, class: Class) -> Operand {
        let opcode = if class == Class::Half { Opcode::VMovB16 } else { Opcode::VMovB32 };
        let bits = [mc::Operand::ZERO, mc::Operand::Literal(0x1234)][self.below(2)];
        let result = self.result(class);
        self.push(opcode, &[result], &[bits.into()]);
        result
    }

    fn source(&mut self, class: Class) -> Operand {
        for _ in 0..8 {
            let back = self.below(self.reach.min(self.pool.len()));
            let temp = self.pool[self.pool.len() - 1 - back];
            if self.function.temps[temp] == class {
                return temp.into();
            } else if class == Class::Half {
                return Operand::from(temp).with_part([Part::Low, Part::High][self.below(2)]);
            }
        }
        self.constant(class)
    }

    fn source_or_undefined(&mut self, class: Class) -> Operand {
        if self.below(10) == 0 { Operand::UNDEFINED } else { self.source(class) }
    }

    fn tuple(&mut self, dwords: usize, slot: u8) -> Vec<Operand> {
        let in_scope = |tuple: &&Vec<Operand>| {
            tuple.len() >= dwords
                && tuple.iter().all(|o| o.temp().is_none_or(|t| self.pool.contains(&t)))
        };
        let mut tuple = self.tuples.iter().rfind(in_scope).cloned().unwrap_or_default();
        tuple.drain(..self.below(tuple.len().saturating_sub(dwords) + 1));
        tuple.truncate(if self.below(3) == 0 { self.below(dwords) } else { dwords });
        while tuple.len() < dwords {
            tuple.push(self.source_or_undefined(Class::Word));
        }
        self.tuples.push(tuple.clone());
        in_slot(&tuple, slot)
    }

    fn arguments(&mut self) -> Vec<Operand> {
        let argument = |this: &mut Self, slot| {
            let class = this.any_class();
            this.source(class).in_slot(slot)
        };
        (0..self.below(7) as u8).map(|slot| argument(self, slot)).collect()
    }

    fn alias(&mut self) -> Alias {
        Alias { space: AddressSpace::Global, object: self.below(3) as u16 }
    }

    fn load(&mut self) {
        use Opcode::*;
        let (dwords, address) = (1 + self.below(4), self.tuple(2, 0));
        let (results, effect) = (self.results(dwords), Effect::Load(self.alias()));
        self.push(
            [FlatLoadDword, FlatLoadDwordx2, FlatLoadDwordx3, FlatLoadDwordx4][dwords - 1],
            &results,
            &address,
        )
        .effect = effect;
    }

    fn pack_source(&mut self, slot: u8) -> Operand {
        let source = match self.below(8) {
            0 => Operand::constant([0, 0, 7, 0x3f80][self.below(4)]),
            1 => Operand::from(self.scalars[self.below(2)])
                .with_part([Part::Low, Part::High][self.below(2)]),
            2 => Operand::UNDEFINED,
            _ => self.source(Class::Half),
        };
        source.in_slot(slot)
    }

    fn instruction(&mut self) {
        use Opcode::*;
        let (class, target) = (self.any_class(), self.function.target);
        let by_class = |half, word| if class == Class::Half { half } else { word };
        let sources = |this: &mut Self, slots: &[u8]| -> Vec<_> {
            slots.iter().map(|&slot| this.source(class).in_slot(slot)).collect()
        };
        let (op, results, sources): (Op, _, _) = match self.below(14) {
            0 => return self.load(),
            1 => {
                let dwords = 1 + self.below(4);
                let (sources, effect) = (
                    [self.tuple(2, 0), self.tuple(dwords, 1)].concat(),
                    Effect::Store(self.alias()),
                );
                let opcode = [FlatStoreDword, FlatStoreDwordx2, FlatStoreDwordx3, FlatStoreDwordx4]
                    [dwords - 1];
                self.push(opcode, &[], &sources).effect = effect;
                return;
            }
            2 => {
                self.constant(class);
                return;
            }
            3 => (
                by_class(VFmacF16, VFmacF32).into(),
                vec![self.result(class)],
                sources(self, &[0, 1, Operand::TIED]),
            ),
            4 => (
                by_class(VFmaF16, VFmaF32).into(),
                vec![self.result(class)],
                sources(self, &[0, 1, 2]),
            ),
            5 => {
                let sources = [
                    vec![self.source(Class::Word), self.source(Class::Word).in_slot(1)],
                    self.tuple(2, 2),
                ];
                (
                    VMadU64U32.into(),
                    [self.results(2), vec![Operand::UNDEFINED.in_slot(1)]].concat(),
                    sources.concat(),
                )
            }
            6 if self.wide && target.has(VWmmaF32_16x16x16F16) => {
                let sources = [0, 1, 2].map(|slot| self.tuple(8, slot)).concat();
                (VWmmaF32_16x16x16F16.into(), self.results(8), sources)
            }
            6 if self.wide && target.has(VMfmaF32_4x4x4_16bF16) => {
                let (opcode, dwords) =
                    [(VMfmaF32_4x4x4_16bF16, 4), (VMfmaF64_16x16x4F64, 8)][self.below(2)];
                let sources = [self.tuple(2, 0), self.tuple(2, 1), self.tuple(dwords, 2)].concat();
                (opcode.into(), self.results(dwords), sources)
            }
            7 if self.calls => {
                let sources = self.arguments();
                let results: Vec<_> =
                    (0..self.below(4) as u8).map(|slot| self.any_result().in_slot(slot)).collect();
                self.push(Op::Call, &results, &sources).effect = Effect::Ordered(None);
                return;
            }
            8..=10 if self.true16() => (
                Op::Pack,
                vec![self.result(Class::Word)],
                vec![self.pack_source(0), self.pack_source(1)],
            ),
            _ => (
                by_class(VAddF16, VAddF32).into(),
                vec![self.result(class)],
                sources(self, &[0, 1]),
            ),
        };
        self.push(op, &results, &sources);
    }

    fn start_block(&mut self, predecessors: &[BlockId]) -> BlockId {
        self.block = self.function.blocks.push(Default::default());
        let block = &mut self.function.blocks[self.block];
        (block.predecessors, block.loop_depth) = (predecessors.to_vec(), self.depth);
        self.block
    }

    fn classes(&mut self) -> Vec<Class> {
        (0..self.below(self.reach.min(14))).map(|_| self.any_class()).collect()
    }

    /// Gives the current block arguments, and returns it.
    fn pass(&mut self, classes: &[Class]) -> BlockId {
        self.function.blocks[self.block].vector_args =
            classes.iter().map(|&class| self.source_or_undefined(class)).collect();
        self.block
    }

    /// Starts a block with parameters, to which `predecessors` jump.
    fn join(&mut self, predecessors: &[BlockId], classes: &[Class]) -> BlockId {
        let block = self.start_block(predecessors);
        predecessors.iter().for_each(|&from| self.function.blocks[from].exit = Exit::Jump(block));
        let params: Vec<_> = classes.iter().map(|&class| self.function.temp(class)).collect();
        self.pool.extend(&params);
        self.function.blocks[block].vector_params = params;
        block
    }

    fn region(&mut self, length: usize, nesting: u32) {
        for _ in 0..length {
            match self.below(if nesting == 0 { 1 } else { 14 }) {
                1 => self.diamond(nesting - 1),
                2 => self.repeat(nesting - 1),
                _ => self.instruction(),
            }
        }
    }

    fn short_region(&mut self, nesting: u32) {
        let length = self.below(4) * self.below(5);
        self.region(length, nesting);
    }

    fn diamond(&mut self, nesting: u32) {
        let (top, scope, classes) = (self.block, self.pool.len(), self.classes());
        let arms = [(); 2].map(|()| {
            let first = self.start_block(&[top]);
            self.short_region(nesting);
            let last = self.pass(&classes);
            self.pool.truncate(scope);
            (first, last)
        });
        self.function.blocks[top].exit =
            Exit::Branch(Test::Divergent(self.scalars[0].into()), arms.map(|arm| arm.0));
        self.join(&arms.map(|arm| arm.1), &classes);
    }

    fn repeat(&mut self, nesting: u32) {
        let classes = self.classes();
        let before = self.pass(&classes);
        self.depth += 1;
        let header = self.join(&[before], &classes);
        self.short_region(nesting);
        let (test, scope) = (self.block, self.pool.len());
        let stay = self.start_block(&[test]);
        self.short_region(nesting);
        let latch = self.pass(&classes);
        self.function.blocks[latch].exit = Exit::Jump(header);
        self.function.blocks[header].predecessors.push(latch);
        self.function.blocks[header].latch = Some(latch);
        self.pool.truncate(scope);
        self.depth -= 1;
        let leave = self.start_block(&[test]);
        self.function.blocks[test].exit =
            Exit::Branch(Test::Divergent(self.scalars[1].into()), [stay, leave]);
    }
}
