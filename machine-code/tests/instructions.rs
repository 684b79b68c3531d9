//! The encoder, the decoder, the printer and the table's queries.

mod support {
    pub mod instructions;
}

use halfwave_machine_code::Operand::{Agpr, Literal, Sgpr, Vgpr};
use halfwave_machine_code::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const VCC: Operand = Operand::Special(Special::VccLo);

fn words(code: &[Inst], target: Target) -> Result<Vec<u32>, Misfit> {
    let mut words = Vec::new();
    encode(code, target, &mut words).map(|()| words).map_err(|error| error.reason)
}

fn binary(opcode: Opcode, dst: u8, a: Operand, b: Operand) -> Inst {
    Inst::new(opcode).with_dsts([Vgpr(dst)]).with_srcs([a, b])
}

#[test]
fn every_row_decodes_to_what_was_encoded() {
    for target in Target::PRIMARY {
        for code in support::instructions::samples(target, 4) {
            let words = words(&code, target).unwrap();
            let decoded =
                Decoded { inst: code[0], second: code.get(1).copied(), dwords: words.len() };
            assert_eq!(
                decode(&words, target),
                Ok(decoded),
                "{target}: {}",
                code[0].display(target)
            );
            assert_eq!(offsets(&code, target).last(), Some(&(words.len() as u32)));
            assert_eq!(
                decode(&words[..words.len() - 1], target).unwrap_err().reason,
                Undecodable::Truncated
            );
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 30_000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn whatever_decodes_prints_and_encodes_again(mut input: [u32; 3], sparse: [u32; 2], target in 0..Target::PRIMARY.len()) {
        // Few set bits make valid modifiers likely.
        input[0] &= sparse[0] | 0xffff_00ff;
        input[1] &= sparse[1];
        let target = Target::PRIMARY[target];
        if let Ok(Decoded { inst, second, .. }) = decode(&input, target) {
            let code: Vec<_> = [Some(inst), second].into_iter().flatten().collect();
            prop_assert!(listing(&code, target).ends_with('\n'));
            prop_assert!(inst.reads(target).iter().chain(inst.writes(target).iter()).all(|span| span.indices().end <= Reg::COUNT));
            match words(&code, target) {
                Ok(again) => prop_assert_eq!(decode(&again, target).map(|d| (d.inst, d.second)), Ok((inst, second))),
                Err(misfit) => prop_assert!(matches!(misfit, Misfit::ConstantBus | Misfit::DualBanks | Misfit::Literal)),
            }
        }
    }
}

#[test]
fn each_generation_has_its_own_bits_and_names() {
    let add = binary(Opcode::VAddCoU32, 1, Sgpr(2), Vgpr(3)).with_dsts([Vgpr(1), VCC]);
    let expected: [(&str, &[u32]); 4] = [
        ("v_add_i32_e32 v1, vcc, s2, v3", &[0x4a02_0602]),
        ("v_add_co_u32_e32 v1, vcc, s2, v3", &[0x3202_0602]),
        ("v_add_co_u32_e32 v1, vcc, s2, v3", &[0x3202_0602]),
        ("v_add_co_u32 v1, vcc_lo, s2, v3", &[0xd700_6a01, 0x0002_0602]),
    ];
    for (target, (text, bits)) in
        [Target::HAWAII, Target::GFX900, Target::GFX942, Target::GFX1100].into_iter().zip(expected)
    {
        assert_eq!(
            (add.display(target).to_string().as_str(), &words(&[add], target).unwrap()[..]),
            (text, bits)
        );
    }
}

#[test]
fn what_does_not_fit_is_refused() {
    use {Opcode::*, Target as T};
    let add = |a, b| binary(VAddF32, 0, a, b);
    let long = |a, b| add(a, b).with_form(Form::Long);
    let load =
        |opcode, dst, imm| Inst::new(opcode).with_dsts([dst]).with_srcs([Vgpr(0)]).with_imm(imm);
    let mut negated = add(Vgpr(1), Vgpr(2));
    negated.mods.neg = 1;
    let cases = [
        (T::HAWAII, binary(VAddF16, 0, Vgpr(1), Vgpr(2)), Misfit::Opcode),
        (T::GFX1100, add(Vgpr(1), Vgpr(2)).with_form(Form::Sdwa), Misfit::Form),
        (T::GFX900, add(Vgpr(1), Sgpr(2)), Misfit::Source(1)),
        (T::GFX900, long(Literal(77), Vgpr(2)), Misfit::Source(0)),
        (T::GFX900, long(Sgpr(1), Sgpr(2)), Misfit::ConstantBus),
        (
            T::GFX900,
            binary(VCndmaskB32, 0, Sgpr(1), Vgpr(2)).with_srcs([Sgpr(1), Vgpr(2), VCC]),
            Misfit::ConstantBus,
        ),
        (T::GFX1100, binary(VLshlrevB64, 0, Sgpr(1), Sgpr(2)), Misfit::ConstantBus),
        (
            T::GFX1100,
            Inst::new(VDivFmasF32).with_dsts([Vgpr(4)]).with_srcs([Sgpr(5), Vgpr(4), VCC]),
            Misfit::ConstantBus,
        ),
        (T::GFX1100, long(Literal(77), Literal(78)), Misfit::Literal),
        (T::GFX1100, binary(VAddF16, 128, Vgpr(1), Vgpr(2)), Misfit::HalfRange),
        (
            T::GFX1100,
            binary(VFmacF32, 0, Vgpr(1), Vgpr(2)).with_srcs([Vgpr(1), Vgpr(2), Vgpr(3)]),
            Misfit::Tie,
        ),
        (T::GFX1100, add(Vgpr(1), Vgpr(2)).with_form(Form::DualX), Misfit::Unpaired),
        (T::GFX900, negated, Misfit::Modifier("neg")),
        (T::HAWAII, add(Operand::Inline(248), Vgpr(2)), Misfit::Source(0)),
        (T::GFX900, add(Sgpr(102), Vgpr(2)), Misfit::RegisterRange),
        (T::GFX900, load(GlobalLoadDwordx4, Vgpr(253), 0), Misfit::RegisterRange),
        (T::GFX900, load(GlobalLoadDword, Agpr(0), 0), Misfit::RegisterRange),
        (T::GFX942, load(GlobalLoadDwordx2, Vgpr(3), 0), Misfit::Alignment),
        (T::GFX900, load(GlobalLoadDword, Vgpr(3), 4096), Misfit::Immediate),
        (T::GFX942, load(ScratchLoadDword, Vgpr(3), -4), Misfit::Immediate),
        (T::HAWAII, load(FlatLoadDword, Vgpr(3), 4), Misfit::Immediate),
        (
            T::GFX900,
            load(GlobalLoadDword, Vgpr(3), 0).with_srcs([Operand::None]),
            Misfit::Addressing,
        ),
        (T::GFX900, Inst::new(SBranch).with_imm(32768), Misfit::Immediate),
    ];
    for (target, inst, misfit) in cases {
        assert_eq!(words(&[inst], target), Err(misfit), "{target}: {}", inst.display(target));
    }
}

#[test]
fn dual_halves_need_different_banks_and_parity() {
    let pair = |y_dst, y_src| {
        [
            binary(Opcode::VMulF32, 0, Vgpr(4), Vgpr(5)).with_form(Form::DualX),
            binary(Opcode::VAndB32, y_dst, Vgpr(y_src), Vgpr(6)).with_form(Form::DualY),
        ]
    };
    let verdicts = |code: [Inst; 2]| {
        (
            words(&code, Target::GFX1100).is_ok(),
            validate_dual(&code[0], &code[1], Target::GFX1100).is_ok(),
        )
    };
    assert_eq!(verdicts(pair(1, 9)), (true, true));
    assert_eq!(verdicts(pair(1, 10)), (true, false), "encodable, but unsafe");
    assert_eq!(verdicts(pair(1, 8)), (false, false));
    assert_eq!(verdicts(pair(2, 9)), (false, false));
}

#[test]
fn long_forms_shrink_when_they_can() {
    let shrunk = |opcode, a, b| {
        binary(opcode, 0, a, b)
            .with_form(Form::Long)
            .shortest(Target::GFX900)
            .display(Target::GFX900)
            .to_string()
    };
    assert_eq!(shrunk(Opcode::VSubF32, Sgpr(1), Vgpr(2)), "v_sub_f32_e32 v0, s1, v2");
    assert_eq!(shrunk(Opcode::VSubF32, Vgpr(2), Sgpr(1)), "v_subrev_f32_e32 v0, s1, v2");
    assert_eq!(shrunk(Opcode::VLshlrevB32, Vgpr(2), Sgpr(1)), "v_lshlrev_b32_e64 v0, v2, s1");
}

#[test]
fn the_indices_invert_the_table() {
    for &opcode in Opcode::ALL {
        let info = opcode.info();
        assert!(info.compare.is_none_or(|compare| Opcode::compare(compare) == Some(opcode)));
        assert!(
            info.memory
                .filter(|_| !info.transposes())
                .is_none_or(|memory| Opcode::memory(memory.space, memory.access) == Some(opcode))
        );
        assert!(Target::PRIMARY.iter().any(|target| target.has(opcode)));
        for target in Target::PRIMARY.into_iter().filter(|target| target.has(opcode)) {
            assert!(
                opcode
                    .swapped(target)
                    .is_none_or(|swapped| swapped.swapped(target) == Some(opcode))
            );
        }
    }
    assert_eq!(Opcode::VCmpNltF32.swapped(Target::GFX900), Some(Opcode::VCmpNgtF32));
    assert_eq!(Condition::Lt.inverted(CompareType::F32), Some(Condition::NotLt));
    assert_eq!(Condition::Lt.inverted(CompareType::U32), Some(Condition::Ge));
    assert_eq!(Opcode::atomic(Space::Lds, AtomicOp::Swap, 4, false), Some(Opcode::DsWrxchgRtnB32));
    assert_eq!(Opcode::memory(Space::Global, Access::load(3)), None);
}

#[test]
fn constants_mean_what_their_operand_type_says() {
    use OperandType::*;
    let constant = |bits, ty| Operand::constant(bits, ty, Target::GFX900);
    let one = Some(Operand::Inline(242));
    assert_eq!(
        [constant(0x3c00, F16), constant(0x3f80_0000, I32), constant(0x3c00, PackedF16)],
        [one; 3]
    );
    assert_eq!(constant(0x3c00, I16), Some(Literal(0x3c00)));
    assert_eq!(constant(0x3c00_3c00, PackedF16), Some(Literal(0x3c00_3c00)));
    assert_eq!(
        [constant(0xfffe, I16), constant(0xffff_fffe, PackedI16)],
        [Operand::inline_integer(-2); 2]
    );
    assert_eq!(constant(1.5f64.to_bits(), F64), Some(Literal(0x3ff8_0000)));
    assert_eq!([constant(0.1f64.to_bits(), F64), constant(1 << 31, I64)], [Option::None; 2]);
    assert_eq!(Operand::inline(0x3e22_f983, F32, Target::HAWAII), Option::None);
    for ty in [I16, F16, Bf16, I32, F32, I64, F64, PackedI16, PackedF16, PackedBf16, PackedF32] {
        for bits in (0..=255).filter_map(|code| Operand::Inline(code).constant_value(ty)) {
            assert!(
                constant(bits, ty).is_some_and(|operand| operand.constant_value(ty) == Some(bits)),
                "{ty:?} {bits:#x}"
            );
        }
    }
}

#[test]
fn waits_and_delays_have_the_documented_bits() {
    let wait = Waitcnt { vm: 17, lgkm: 2, exp: Waitcnt::ANY };
    assert_eq!(
        [Target::HAWAII, Target::GFX900, Target::GFX1030, Target::GFX1100]
            .map(|target| wait.encode(target)),
        [0x027e, 0x4271, 0x4271, 0x4427]
    );
    assert_eq!(Waitcnt::decode(0x4271, Target::GFX900), wait);
    assert_eq!(
        wait.inst(Target::HAWAII).display(Target::HAWAII).to_string(),
        "s_waitcnt vmcnt(14) lgkmcnt(2)"
    );
    assert_eq!(Depctr::VALU_RESULTS.encode(), 0x0fff);
    let delay = DelayAlu { first: Delay::Transcendental(1), skip: 2, second: Delay::SaluCycles(1) };
    assert_eq!(
        (delay.encode(), DelayAlu::decode(0x4a5), DelayAlu::decode(0xc)),
        (0x4a5, Some(delay), None)
    );
}

#[test]
fn registers_include_halves_and_unnamed_ones() {
    let names = |spans: Spans| {
        spans
            .iter()
            .map(|span| format!("{}+{} {:?}", span.first, span.count, span.part))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let mut add = binary(Opcode::VAddF16, 1, Vgpr(2), Vgpr(3));
    assert_eq!(names(add.writes(Target::GFX900)), "v1+1 Whole");
    add.mods.op_sel = 0b1010;
    assert_eq!(names(add.reads(Target::GFX1100)), "v2+1 Low, v3+1 High, exec_lo+1 Whole");
    assert_eq!(names(add.writes(Target::GFX1100)), "v1+1 High");

    let load = Inst::new(Opcode::GlobalLoadShortD16Hi).with_dsts([Vgpr(7)]).with_srcs([
        Vgpr(2),
        Operand::None,
        Sgpr(4),
    ]);
    assert_eq!(names(load.reads(Target::GFX900)), "v2+1 Whole, s4+2 Whole, exec_lo+2 Whole");
    assert_eq!(
        [Target::GFX900, Target::GFX942].map(|target| names(load.writes(target))),
        ["v7+1 High", "v7+1 Whole"]
    );

    let save = Inst::new(Opcode::SAndSaveexecB64).with_dsts([Sgpr(2)]).with_srcs([VCC]);
    assert_eq!(names(save.writes(Target::HAWAII)), "s2+2 Whole, exec_lo+2 Whole, scc+1 Whole");
    let read = Inst::new(Opcode::DsReadB32).with_dsts([Vgpr(0)]).with_srcs([Vgpr(1)]);
    assert_eq!(names(read.reads(Target::HAWAII)), "v1+1 Whole, exec_lo+2 Whole, m0+1 Whole");
}

#[test]
fn listings_label_branch_targets() {
    let half = |opcode, dst, form| {
        Inst::new(opcode).with_dsts([Vgpr(dst)]).with_srcs([Literal(99)]).with_form(form)
    };
    let branch = |imm| Inst::new(Opcode::SCbranchExecz).with_imm(imm);
    let code = [
        half(Opcode::VMovB32, 0, Form::DualX),
        half(Opcode::VMovB32, 1, Form::DualY),
        branch(-4),
        branch(1),
        branch(9),
    ];
    let text = ".L0:\n    v_dual_mov_b32 v0, 0x63 :: v_dual_mov_b32 v1, 0x63\n    s_cbranch_execz .L0\n    s_cbranch_execz .L1\n    s_cbranch_execz 9\n.L1:\n";
    assert_eq!(listing(&code, Target::GFX1100), text);
}
