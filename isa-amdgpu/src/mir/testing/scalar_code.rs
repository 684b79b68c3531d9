//! Random instructions that exercise every constraint of the scalar allocator.

use super::generator::{File, Generator};
use crate::mir::{Class, Effect, Function, MaskOp, Op, Operand, Phase, Role, Temp, Test};
use halfwave_gpu_ir::AddressSpace;
use halfwave_machine_code::{self as mc, Opcode, Target};

/// Every vector operand.
const VGPR: Operand = Operand::fixed(mc::Operand::Vgpr(0));

const INVARIANT: Effect = Effect::Invariant(AddressSpace::Constant);

fn in_slots<const N: usize>(operands: [Operand; N]) -> [Operand; N] {
    std::array::from_fn(|slot| operands[slot].in_slot(slot as u8))
}

impl Generator {
    /// A function of scalar temporaries, as it is once VGPRs are allocated. It has wide loads only
    /// if it makes no call, and they take at most 32 SGPRs.
    pub fn scalar_function(target: Target, seed: u64) -> Function {
        let mut this = Self::new(File::Scalar, target, seed);
        this.function.phase = Phase::LaidOut;
        let [first, second] = this.scalars.map(Operand::from);
        let inputs = [
            this.result(Class::scalar(2)).with_role(Role::sgpr(4)),
            first.with_role(Role::sgpr(16)),
            second.with_role(Role::sgpr(17)),
        ];
        this.push(Op::Entry, &inputs, &[]);
        if this.wide && !this.calls {
            [8, 16, 8].into_iter().for_each(|dwords| this.scalar_load(dwords));
        }
        if this.reach > 100 {
            (0..this.below(200)).for_each(|_| this.scalar_instruction());
        }
        let length = 4 + this.below(40);
        this.region(length, 3);
        if this.below(2) == 0 {
            for temp in this.pool.clone().into_iter().rev().take(this.reach) {
                let last = Operand::from(temp).at_dword(this.function.temps[temp].sgprs() - 1);
                this.push(Opcode::VAddF32, &[VGPR], &in_slots([last, VGPR]));
            }
        }
        let results: Vec<_> = (0..this.below(4) as u8)
            .map(|slot| Operand::from(this.whole_scalar(1)).with_role(Role::sgpr(slot)))
            .collect();
        this.push(Op::Return, &[], &results);
        this.function
    }

    pub(super) fn scalar_class(&mut self) -> Class {
        Class::scalar([1, 1, 2, 2, 4][self.below(5)])
    }

    /// A temporary of which `fits` accepts the size, or else a new one of `dwords`.
    fn scalar_temp(&mut self, dwords: u8, fits: impl Fn(u8) -> bool) -> Temp {
        for _ in 0..8 {
            let back = self.below(self.reach.min(self.pool.len()));
            let temp = self.pool[self.pool.len() - 1 - back];
            if fits(self.function.temps[temp].sgprs()) {
                return temp;
            }
        }
        self.gather(&vec![self.scalars[0].into(); dwords.into()])
    }

    pub(super) fn whole_scalar(&mut self, dwords: u8) -> Temp {
        self.scalar_temp(dwords, |size| size == dwords)
    }

    /// An aligned part of a temporary, or all of one.
    fn scalar_source(&mut self, dwords: u8) -> Operand {
        let temp = self.scalar_temp(dwords, |size| size >= dwords);
        let part = self.below((self.function.temps[temp].sgprs() / dwords).into()) as u8;
        Operand::from(temp).at_dword(part * dwords)
    }

    /// A lane mask, which is most often new and so may be in `vcc`.
    fn mask(&mut self) -> Operand {
        match self.below(8) {
            0 => Operand::EXEC,
            1..4 => self.scalar_source(self.function.target.mask_dwords()),
            _ => self.compare(),
        }
    }

    fn compare(&mut self) -> Operand {
        let source = match self.below(3) {
            0 => mc::Operand::Literal(0x1234 + self.below(2) as u32).into(),
            _ => self.scalar_source(1),
        };
        let mask = self.result(self.function.mask_class());
        self.push(Opcode::VCmpEqU32, &[mask], &in_slots([source, VGPR]));
        mask
    }

    /// A tuple that one run defines part by part.
    fn gather(&mut self, words: &[Operand]) -> Temp {
        let tuple = self.function.temp(Class::scalar(words.len() as u8));
        for (&word, dword) in words.iter().zip(0..) {
            let part = Operand::from(tuple).at_dword(dword);
            self.push(Opcode::SNotB32, &[part], &[word]).glued = dword > 0;
        }
        tuple
    }

    fn scalar_load(&mut self, dwords: u8) {
        let opcode = Opcode::memory(mc::Space::Scalar, mc::Access::load(4 * dwords));
        let base = self.scalar_source(2).with_role(Role::BASE);
        let result = self.result(Class::scalar(dwords));
        self.push(opcode.expect("scalar loads have every power of two"), &[result], &[base])
            .effect = INVARIANT;
    }

    fn write_exec(&mut self) {
        let (mask, target) = (self.mask(), self.function.target);
        if self.below(2) == 0 {
            self.push(
                MaskOp::Xor.opcode(target),
                &[Operand::EXEC],
                &in_slots([Operand::EXEC, mask]),
            );
        } else {
            let saved = self.result(self.function.mask_class());
            self.push(MaskOp::SaveAndKeep.opcode(target), &[saved], &[mask]);
        }
    }

    pub(super) fn scalar_instruction(&mut self) {
        match self.below(12) {
            0 => {
                let dwords = self.scalar_class().sgprs();
                self.scalar_load(dwords);
            }
            1 => {
                let words: Vec<_> =
                    (0..self.scalar_class().sgprs()).map(|_| self.scalar_source(1)).collect();
                self.gather(&words);
            }
            2 => {
                let descriptor = self.scalar_source(4).with_role(Role::BASE);
                let offset = self.scalar_source(1).with_role(Role::OFFSET);
                self.push(Opcode::BufferLoadDword, &[VGPR], &[descriptor, offset]).effect =
                    INVARIANT;
            }
            3 => _ = self.compare(),
            4 => {
                let sources = in_slots([VGPR, VGPR, self.mask()]);
                self.push(Opcode::VCndmaskB32, &[VGPR], &sources);
            }
            5 | 6 => {
                let mask = self.mask().with_role(Role::ImplicitVcc);
                self.push(
                    Opcode::VDivFmasF32,
                    &[VGPR],
                    &[&in_slots([VGPR; 3])[..], &[mask]].concat(),
                );
            }
            7 => self.write_exec(),
            8 if self.calls => {
                let mut sources = vec![self.scalar_source(2).with_role(Role::Callee)];
                let slots = 16..16 + self.below(5) as u8;
                sources.extend(slots.map(|slot| self.scalar_source(1).with_role(Role::sgpr(slot))));
                self.push(Op::Call, &[], &sources);
            }
            choice => {
                let (opcode, dwords) = [(Opcode::SXorB32, 1), (Opcode::SXorB64, 2)][choice % 2];
                let sources = in_slots([self.scalar_source(dwords), self.scalar_source(dwords)]);
                let result = self.result(Class::scalar(dwords));
                self.push(opcode, &[result], &sources);
            }
        }
    }

    pub(super) fn scalar_test(&mut self) -> Test {
        match self.below(4) {
            0 => Test::AnyActive,
            1 => Test::Compare(Opcode::SCmpEqU32, [self.scalar_source(1), self.scalar_source(1)]),
            _ => {
                let mask = self.mask();
                (0..self.below(2)).for_each(|_| self.scalar_instruction());
                Test::Uniform(mask)
            }
        }
    }
}
