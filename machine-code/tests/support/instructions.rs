//! Random valid instructions, drawn by trial from what the table says about each slot.

use halfwave_machine_code::*;
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

const FORMS: [Form; 7] =
    [Form::Native, Form::Long, Form::Sdwa, Form::Dpp, Form::LongDpp, Form::DualX, Form::DualY];

/// `rounds` samples of every opcode in every form that the target has: each one instruction, or a
/// VOPD pair.
pub fn samples(target: Target, rounds: usize) -> Vec<Vec<Inst>> {
    let mut generator =
        Generator { rng: TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]), target };
    let all = Opcode::ALL.iter().flat_map(|&opcode| FORMS.map(|form| (opcode, form)));
    let present = all.filter(|&(opcode, form)| opcode.has_form(target, form));
    present
        .flat_map(|pair| std::iter::repeat_n(pair, rounds))
        .map(|(opcode, form)| generator.sample(opcode, form))
        .collect()
}

struct Generator {
    rng: TestRng,
    target: Target,
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.random_range(0..choices.len())]
    }

    fn sample(&mut self, opcode: Opcode, form: Form) -> Vec<Inst> {
        for _ in 0..20_000 {
            let code = match form {
                Form::DualX => vec![self.candidate(opcode, form), self.partner(Form::DualY)],
                Form::DualY => vec![self.partner(Form::DualX), self.candidate(opcode, form)],
                _ => vec![self.candidate(opcode, form)],
            };
            if encode(&code, self.target, &mut Vec::new()).is_ok()
                && !clobbers_a_source(&code[0], self.target)
                && !matches!(&code[..], [x, y] if shares_a_source(x, y))
            {
                return code;
            }
        }
        panic!("no valid {opcode:?} in form {form:?} on {}", self.target)
    }

    fn partner(&mut self, form: Form) -> Inst {
        loop {
            let opcode = self.pick(Opcode::ALL);
            if opcode.has_form(self.target, form) {
                return self.candidate(opcode, form);
            }
        }
    }

    fn operand(&mut self, slot: Slot, literal: u32) -> Operand {
        let number: u8 = self.rng.random();
        let number = number & self.pick(&[0xff, 0x7f, 0xfe, 0x7c]);
        let vgpr = Operand::Vgpr(number);
        let sgpr = Operand::Sgpr(number & 0x7f);
        let special = Operand::Special(self.pick(&Special::ALL));
        let inline = Operand::Inline(self.pick(&[128 + number % 81, 240 + number % 9]));
        match slot.class {
            OperandClass::None => Operand::None,
            OperandClass::Any => self.pick(&[
                vgpr,
                vgpr,
                vgpr,
                vgpr,
                sgpr,
                special,
                inline,
                Operand::Literal(literal),
            ]),
            OperandClass::Sgpr => {
                self.pick(&[sgpr, sgpr, special, Operand::Special(Special::VccLo), Operand::None])
            }
            OperandClass::Scalar => self.pick(&[sgpr, special, inline, Operand::Literal(literal)]),
            OperandClass::SgprOrInline => self.pick(&[sgpr, special, inline]),
            OperandClass::Vgpr => self.pick(&[vgpr, vgpr, vgpr, vgpr, Operand::None]),
            OperandClass::Agpr => Operand::Agpr(number),
            OperandClass::Vector => self.pick(&[vgpr, vgpr, Operand::Agpr(number), Operand::None]),
            OperandClass::VectorOrInline => self.pick(&[vgpr, Operand::Agpr(number), inline]),
            OperandClass::Literal => Operand::Literal(literal),
        }
    }

    fn candidate(&mut self, opcode: Opcode, form: Form) -> Inst {
        let info = opcode.info();
        let word: u32 = self.rng.random();
        let literal = self.pick(&[
            word,
            word,
            word & 0xffff,
            word & 0xffff,
            0,
            64,
            0x3c00,
            0xffff,
            0x3f80_0000,
            u32::MAX,
        ]);
        let mut inst = Inst::new(opcode).with_form(form);
        inst.dsts = info.dsts.map(|slot| self.operand(slot, literal));
        inst.srcs = info.srcs.map(|slot| self.operand(slot, literal));
        if info.unit == Unit::Valu {
            self.vector_modifiers(&mut inst);
        } else {
            let imm: i32 = self.rng.random();
            inst.mods.imm = self.pick(&[
                0,
                0,
                imm & 15,
                imm & 0x3fc,
                imm & 0xfff,
                imm & 0xffff,
                imm >> 19,
                imm >> 16,
                imm >> 11 & !3,
            ]);
        }
        if matches!(info.unit, Unit::Smem | Unit::Vmem) {
            let [glc, slc, dlc] = [0.5, 0.3, 0.3].map(|chance| self.rng.random_bool(chance));
            let any_scope = self.pick(&CacheScope::ALL);
            let scope = self.pick(&[CacheScope::default(), any_scope]);
            inst.mods.cache = CacheBits { glc, slc, dlc, scope };
        }
        if opcode.format(self.target) == Format::Mubuf && self.rng.random() {
            let address = self.pick(&[
                BufferAddress::Index,
                BufferAddress::IndexAndOffset,
                BufferAddress::Addr64,
            ]);
            inst.mods.extra = Extra::Buffer(address);
        }
        if opcode.format(self.target) == Format::Mubuf
            && inst.dsts[0] != Operand::None
            && inst.srcs[slot::DATA] != Operand::None
        {
            inst.dsts[0] = inst.srcs[slot::DATA];
        }
        if let Some(tied) = info.tied {
            inst.srcs[usize::from(tied)] = inst.dsts[0];
            if inst.dsts[1] != Operand::None {
                inst.dsts[1] = inst.srcs[0];
            }
        }
        inst
    }

    fn vector_modifiers(&mut self, inst: &mut Inst) {
        let allowed = inst.opcode.modifiers(self.target, inst.form);
        let bits: [u8; 12] = self.rng.random();
        inst.mods = Modifiers {
            neg: bits[0] & allowed.neg,
            abs: bits[1] & allowed.abs,
            op_sel: bits[2] & allowed.op_sel,
            op_sel_hi: bits[3] & allowed.op_sel_hi,
            clamp: allowed.clamp && bits[4] < 80,
            omod: if allowed.omod { bits[5] & bits[6] & 3 } else { 0 },
            imm: if inst.opcode.info().truth_table { bits[7].into() } else { 0 },
            ..Modifiers::default()
        };
        inst.mods.extra = match inst.form {
            Form::Sdwa => Extra::Sdwa(Sdwa {
                src_sel: [self.pick(&Select::ALL), self.pick(&Select::ALL)],
                sext: bits[7] & 3,
                dst_sel: self.pick(&Select::ALL),
                dst_unused: self.pick(&[Unused::Pad, Unused::Sext, Unused::Preserve]),
            }),
            Form::Dpp if bits[11] < 128 => Extra::Dpp8(Dpp8::new(self.rng.random(), bits[10] < 80)),
            Form::Dpp | Form::LongDpp => Extra::Dpp(Dpp {
                control: self.rng.random_range(0xe0..0x170),
                row_mask: bits[7] & 15,
                bank_mask: bits[8] & 15,
                bound_ctrl: bits[9] < 128,
                fetch_inactive: bits[10] < 80,
            }),
            _ if inst.opcode.info().is_scaled_product() => {
                Extra::Scaled { formats: [bits[8] & 7, bits[9] & 7], b_scales: bits[10] }
            }
            _ if inst.opcode.info().matrix.is_some() && bits[7] < 128 => {
                Extra::Mfma { cbsz: bits[8] & 7, abid: bits[9] & bits[11] & 15, blgp: bits[10] & 7 }
            }
            _ => Extra::None,
        };
    }
}

fn clobbers_a_source(inst: &Inst, target: Target) -> bool {
    let early = inst.opcode.early_clobber(target);
    let sources = (0..4)
        .filter(|&source| early >> source & 1 != 0 && !inst.opcode.info().is_tied(source))
        .filter_map(|source| inst.src_span(source, target));
    sources.into_iter().any(|src| inst.dst_span(0, target).is_some_and(|dst| dst.overlaps(src)))
}
