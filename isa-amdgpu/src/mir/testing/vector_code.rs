//! Random instructions that exercise every constraint of the vector allocator and the scheduler.

use super::generator::{File, Generator};
use crate::mir::{Alias, Class, Effect, Function, Op, Operand, Role};
use halfwave_gpu_ir::AddressSpace;
use halfwave_machine_code::{self as mc, Opcode, Part, Target};

fn in_slot(operands: &[Operand], slot: u8) -> Vec<Operand> {
    operands.iter().map(|operand| operand.in_slot(slot)).collect()
}

impl Generator {
    /// A function of vector temporaries, and the fewest VGPRs that it can be allocated in.
    pub fn vector_function(target: Target, seed: u64) -> (Function, u32) {
        let mut this = Self::new(File::Vector, target, seed);
        let scalars = this.scalars;
        let mut arguments: Vec<_> = (0..2 + this.below(4) as u8)
            .map(|slot| this.any_result().with_role(Role::vgpr(slot)))
            .collect();
        arguments.extend(
            [16, 17]
                .into_iter()
                .zip(scalars)
                .map(|(slot, temp)| Operand::from(temp).with_role(Role::sgpr(slot))),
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

    fn true16(&self) -> bool {
        self.function.target.processor.true16
    }

    pub(super) fn vector_class(&mut self) -> Class {
        if self.true16() && self.below(2) == 0 { Class::HALF } else { Class::WORD }
    }

    fn any_result(&mut self) -> Operand {
        let class = self.vector_class();
        self.result(class)
    }

    fn results(&mut self, dwords: usize) -> Vec<Operand> {
        let tuple: Vec<_> = (0..dwords).map(|_| self.result(Class::WORD)).collect();
        self.tuples.push(tuple.clone());
        tuple
    }

    fn constant(&mut self, class: Class) -> Operand {
        let opcode = if class == Class::HALF { Opcode::VMovB16 } else { Opcode::VMovB32 };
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
            } else if class == Class::HALF {
                return Operand::from(temp).with_part([Part::Low, Part::High][self.below(2)]);
            }
        }
        self.constant(class)
    }

    pub(super) fn source_or_undefined(&mut self, class: Class) -> Operand {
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
            tuple.push(self.source_or_undefined(Class::WORD));
        }
        self.tuples.push(tuple.clone());
        in_slot(&tuple, slot)
    }

    fn arguments(&mut self) -> Vec<Operand> {
        let argument = |this: &mut Self, slot| {
            let class = this.vector_class();
            this.source(class).with_role(Role::vgpr(slot))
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
            _ => self.source(Class::HALF),
        };
        source.in_slot(slot)
    }

    pub(super) fn vector_instruction(&mut self) {
        use Opcode::*;
        let (class, target) = (self.vector_class(), self.function.target);
        let by_class = |half, word| if class == Class::HALF { half } else { word };
        let sources = |this: &mut Self, roles: &[Role]| -> Vec<_> {
            roles.iter().map(|&role| this.source(class).with_role(role)).collect()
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
                by_class(VFmacF16, if target.has(VFmacF32) { VFmacF32 } else { VMacF32 }).into(),
                vec![self.result(class)],
                sources(self, &[Role::Slot(0), Role::Slot(1), Role::Tied]),
            ),
            4 => (
                by_class(VFmaF16, VFmaF32).into(),
                vec![self.result(class)],
                sources(self, &[Role::Slot(0), Role::Slot(1), Role::Slot(2)]),
            ),
            5 => {
                let sources = [
                    vec![self.source(Class::WORD), self.source(Class::WORD).in_slot(1)],
                    self.tuple(2, 2),
                ];
                (
                    VMadU64U32.into(),
                    [self.results(2), vec![Operand::UNDEFINED.in_slot(1)]].concat(),
                    sources.concat(),
                )
            }
            6 if self.wide && target.has(VWmmaF32_16x16x16F16) => {
                let dwords =
                    |slot: usize| VWmmaF32_16x16x16F16.info().srcs[slot].ty.dwords(target).into();
                let sources = [0, 1, 2].map(|slot| self.tuple(dwords(slot), slot as u8)).concat();
                (VWmmaF32_16x16x16F16.into(), self.results(dwords(2)), sources)
            }
            6 if self.wide && target.has(VMfmaF32_4x4x4_16bF16) => {
                let (opcode, dwords) =
                    [(VMfmaF32_4x4x4_16bF16, 4), (VMfmaF64_16x16x4F64, 8)][self.below(2)];
                let sources = [self.tuple(2, 0), self.tuple(2, 1), self.tuple(dwords, 2)].concat();
                (opcode.into(), self.results(dwords), sources)
            }
            7 if self.calls => {
                let mut sources = self.arguments();
                sources.push(Operand::from(mc::Operand::Sgpr(4)).with_role(Role::Callee));
                let results: Vec<_> = (0..self.below(4) as u8)
                    .map(|slot| self.any_result().with_role(Role::vgpr(slot)))
                    .collect();
                self.push(Op::Call, &results, &sources);
                return;
            }
            11 if self.true16() => {
                // The moves of this pack must stay behind the scalar's definition.
                let (scalar, source) = (self.result(Class::scalar(1)), self.source(Class::WORD));
                self.push(VReadfirstlaneB32, &[scalar], &[source]);
                let sources = [scalar.with_part(Part::Low), self.pack_source(1)];
                (Op::Pack, vec![self.result(Class::WORD)], sources.into())
            }
            8..=10 if self.true16() => (
                Op::Pack,
                vec![self.result(Class::WORD)],
                vec![self.pack_source(0), self.pack_source(1)],
            ),
            _ => (
                by_class(VAddF16, VAddF32).into(),
                vec![self.result(class)],
                sources(self, &[Role::Slot(0), Role::Slot(1)]),
            ),
        };
        self.push(op, &results, &sources);
    }
}
