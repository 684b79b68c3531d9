//! Finishes random control flow over a few crowded registers, and has the simulator's static
//! checker, which shares no logic with the passes, look for missing waits and hazards.

use halfwave_gpu_ir::AddressSpace;
use halfwave_isa_amdgpu::finish::{Code, Finisher, Kind, Order};
use halfwave_machine_code::object::{CodeObject, Function, Linkage, Program, Referent};
use halfwave_machine_code::{
    Dpp, Extra, Form, Inst, Opcode, Operand, OperandClass, OperandType, Sdwa, Select, Slot, Space,
    Special, Target, Unused, slot,
};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

const FUNCTIONS: u32 = 1000;

/// At least one opcode from each row of the tables of hazards.
const OPCODES: &[Opcode] = {
    use Opcode::*;
    &[
        VAddF32,
        VMulF32,
        VMovB32,
        VAndB32,
        VFmaF32,
        VFmaF16,
        VFmaF64,
        VPkAddF16,
        VFmaMixhiF16,
        VExpF32,
        VRcpF64,
        VCmpEqU32,
        VCmpxEqU32,
        VCndmaskB32,
        VAddCoU32,
        VAddcCoU32,
        VDivScaleF32,
        VDivFmasF32,
        VReadlaneB32,
        VReadfirstlaneB32,
        VWritelaneB32,
        VPermlane16B32,
        VSwapB32,
        VDot2F32F16,
        VDot4cI32I8,
        VAccvgprReadB32,
        VAccvgprWriteB32,
        VMfmaF32_4x4x4_16bF16,
        VMfmaF32_16x16x16F16,
        VMfmaF32_16x16x4F32,
        VMfmaF64_4x4x4_4bF64,
        VMfmaF64_16x16x4F64,
        VSmfmacF32_16x16x32F16,
        VCvtPkFp8F32,
        VCvtSrFp8F32,
        VWmmaF32_16x16x16F16,
        VSwmmacF32_16x16x32F16,
        VCvtScalef32PkFp8F32,
        VCvtScalef32SrPkFp4F16,
        SAddF32,
        SMovB32,
        SAndB64,
        SSetregB32,
        SGetregB32,
        SBarrier,
        SSendmsg,
        SSendmsghalt,
        SSendmsgRtnB32,
        SMemtime,
        SDcacheInv,
        SMovrelsB32,
        SLoadDword,
        DsReadB32,
        DsWriteB64,
        DsSwizzleB32,
        DsAppend,
        FlatLoadDword,
        FlatStoreDwordx4,
        GlobalLoadDwordx2,
        GlobalLoadShortD16Hi,
        GlobalStoreDword,
        GlobalStoreDwordx3,
        BufferLoadDword,
        BufferStoreDwordx4,
        BufferAtomicCmpswapX2,
        BufferLoadLdsDword,
        GlobalLoadLdsDword,
    ]
};

struct Generator {
    rng: TestRng,
    target: Target,
}

impl Generator {
    fn below(&mut self, bound: usize) -> usize {
        self.rng.next_u32() as usize % bound
    }

    fn operand(&mut self, Slot { ty, class }: Slot) -> Operand {
        let dwords = ty.dwords(self.target);
        let number = self.below(if dwords > 2 { 3 } else { 6 }) as u8 * dwords.next_power_of_two();
        let scalar = match self.below(8) {
            0 | 1 if dwords <= 2 => Operand::Special(Special::VccLo),
            2 if dwords == 1 && ty != OperandType::Mask => Operand::Special(Special::M0),
            _ => Operand::Sgpr(number),
        };
        match class {
            OperandClass::None => Operand::None,
            OperandClass::Sgpr | OperandClass::Scalar | OperandClass::SgprOrInline => scalar,
            OperandClass::Any if self.below(4) == 0 => scalar,
            OperandClass::Agpr => Operand::Agpr(number),
            _ => Operand::Vgpr(number),
        }
    }

    /// An instruction, if the choices made happen to be valid.
    fn inst(&mut self) -> Option<Inst> {
        let (opcode, target) = (OPCODES[self.below(OPCODES.len())], self.target);
        let info = opcode.info();
        let mut inst = Inst::new(opcode).with_form(opcode.general_form(target));
        inst.dsts = info.dsts.map(|slot| self.operand(slot));
        inst.srcs = info.srcs.map(|slot| self.operand(slot));
        if let Some(tied) = info.tied {
            inst.srcs[usize::from(tied)] = inst.dsts[0];
        }
        match (opcode, self.below(4)) {
            (Opcode::VDivScaleF32, _) => inst.srcs[0] = inst.srcs[1],
            (Opcode::VDivFmasF32, _) => inst.srcs[..3].fill(inst.dsts[0]),
            (Opcode::VSwapB32, _) => inst.srcs[0] = inst.dsts[1],
            (Opcode::VCmpxEqU32, _) if !target.processor.cmpx_writes_mask => {
                inst.dsts[0] = Operand::None
            }
            (Opcode::SLoadDword, _) => inst.srcs[slot::OFFSET] = Operand::None,
            (Opcode::SSetregB32 | Opcode::SGetregB32, _) => inst.mods.imm = 1,
            (Opcode::BufferAtomicCmpswapX2, _) => {
                (inst.dsts[0], inst.mods.cache.glc) = (inst.srcs[slot::DATA], true);
            }
            (Opcode::VFmaF16 | Opcode::VCvtPkFp8F32, 0 | 1) => inst.mods.op_sel = 8,
            (Opcode::VCvtSrFp8F32, byte) => inst.mods.op_sel = (byte as u8) << 2,
            (Opcode::VMovB32 | Opcode::VAddF32, 0) => {
                inst.form = Form::Dpp;
                inst.mods.extra = Extra::Dpp(Dpp { row_mask: 15, bank_mask: 15, ..Dpp::default() });
            }
            (Opcode::VMovB32 | Opcode::VAndB32, 1) => {
                inst.form = Form::Sdwa;
                let sdwa = Sdwa {
                    dst_sel: Select::Word1,
                    dst_unused: Unused::Preserve,
                    ..Sdwa::default()
                };
                inst.mods.extra = Extra::Sdwa(sdwa);
            }
            (_, 0) if info.memory.is_some_and(|memory| memory.space == Space::Buffer) => {
                inst.srcs[slot::OFFSET] = Operand::ZERO;
            }
            _ => {}
        }
        let apart = |source| {
            let spans = inst.dst_span(0, target).zip(inst.src_span(source, target));
            spans.is_none_or(|(dst, src)| {
                !dst.overlaps(src)
                    || (source == 2 && info.matrix.is_some() || info.tied == Some(source as u8))
                        && dst.first == src.first
            })
        };
        let valid =
            target.has(opcode) && inst.validate(target).is_ok() && inst.fits_constant_bus(target);
        let loses_half =
            opcode == Opcode::GlobalLoadShortD16Hi && !target.d16_loads_keep_other_half();
        (valid
            && !loses_half
            && (info.matrix.is_none() && info.conversion.is_none() || (0..4).all(apart)))
        .then_some(inst)
    }

    fn function(&mut self, number: u32, finisher: &mut Finisher) -> Function {
        use Opcode::*;
        let mut code = Code::default();
        code.reset(Kind::Callable);
        let blocks = 1 + self.below(6);
        for _ in 0..blocks {
            code.start_block();
            for _ in 0..self.below(12) {
                match self.inst() {
                    Some(inst) if inst.opcode.info().memory.is_some() => {
                        code.push_access(inst, AddressSpace::Flat, Order::Plain);
                    }
                    Some(inst) => code.push(inst),
                    None => {}
                }
            }
            let opcode = [SCbranchExecz, SCbranchVccnz, SCbranchExecnz][self.below(3)];
            match self.below(8) {
                0 if number > 0 => {
                    code.push_address(
                        16,
                        Referent::Function(self.below(number as usize) as u32),
                        0,
                    );
                    code.push(
                        Inst::new(SSwappcB64)
                            .with_dsts([Operand::Sgpr(30)])
                            .with_srcs([Operand::Sgpr(16)]),
                    );
                }
                1..6 => code.push_branch(opcode, self.below(blocks + 1) as u32),
                _ => {}
            }
        }
        code.start_block();
        code.push(Inst::new(SSetpcB64).with_srcs([Operand::Sgpr(30)]));
        let finished = finisher.finish(&mut code, self.target).unwrap();
        Function {
            name: format!("f{number}"),
            linkage: Linkage::Global,
            alignment: 4,
            kernel: None,
            code: finished.insts,
            references: finished.references,
        }
    }
}

#[test]
fn the_checker_finds_nothing() {
    let mut finisher = Finisher::default();
    for target in Target::PRIMARY.into_iter().chain("gfx1150".parse()) {
        let mut generator =
            Generator { rng: TestRng::deterministic_rng(RngAlgorithm::XorShift), target };
        let functions =
            (0..FUNCTIONS).map(|number| generator.function(number, &mut finisher)).collect();
        let program = Program::new(target, functions);
        // Kept for a look at a failure, and for other checkers.
        let path =
            format!("{}/random-hazards-{}.s", env!("CARGO_TARGET_TMPDIR"), target.full_name());
        std::fs::write(&path, program.assembly().unwrap()).unwrap();
        let mut object = CodeObject::parse(&program.code_object().unwrap()).unwrap();
        object.target.wave = target.wave;
        let findings: Vec<_> =
            halfwave_simulator::check::check(&object).iter().map(ToString::to_string).collect();
        assert!(findings.is_empty(), "in {path}:\n{}", findings.join("\n"));
    }
}
