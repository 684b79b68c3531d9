//! Each rule of the static checker: code that just obeys it, and code that just does not.

use halfwave_machine_code::Opcode::*;
use halfwave_machine_code::Operand::{Agpr, Literal, Sgpr, Vgpr};
use halfwave_machine_code::object::{
    self, AddressHalf, CodeObject, Function, Linkage, Reference, Referent,
};
use halfwave_machine_code::{
    Depctr, Dpp, Extra, Form, Inst, Opcode, Operand, OperandType, Sdwa, Select, Special, Target,
    Waitcnt, WaveSize,
};
use halfwave_simulator::check::{Finding, Rule, check};

const HAWAII: Target = Target::HAWAII;
const GFX900: Target = Target::GFX900;
const GFX942: Target = Target::GFX942;
const GFX1100: Target = Target::GFX1100;
const VCC: Operand = Operand::VCC;
const OFF: Operand = Operand::None;

fn op<const N: usize>(opcode: Opcode, dst: Operand, srcs: [Operand; N]) -> Inst {
    Inst::new(opcode).with_dsts([dst]).with_srcs(srcs)
}

fn bare(opcode: Opcode, imm: i32) -> Inst {
    Inst::new(opcode).with_imm(imm)
}

fn mov(dst: u8, src: u8) -> Inst {
    op(VMovB32, Vgpr(dst), [Vgpr(src)])
}

fn load(opcode: Opcode, dst: u8) -> Inst {
    op(opcode, Vgpr(dst), [Vgpr(100)])
}

fn store(opcode: Opcode, data: u8) -> Inst {
    op(opcode, OFF, [Vgpr(100), Vgpr(data)])
}

fn scalar_load(opcode: Opcode, dst: u8) -> Inst {
    op(opcode, Sgpr(dst), [OFF, OFF, Sgpr(20)])
}

fn vmcnt(vm: u8, target: Target) -> Inst {
    Waitcnt { vm, ..Waitcnt::NONE }.inst(target)
}

fn lgkmcnt(lgkm: u8, target: Target) -> Inst {
    Waitcnt { lgkm, ..Waitcnt::NONE }.inst(target)
}

fn compare(opcode: Opcode) -> Inst {
    op(opcode, VCC, [Vgpr(0), Vgpr(1)])
}

fn ret() -> Inst {
    op(SSetpcB64, OFF, [Sgpr(30)])
}

fn function(name: &str, code: &[Inst]) -> Function {
    Function {
        name: name.into(),
        linkage: Linkage::Global,
        alignment: 4,
        kernel: None,
        code: code.into(),
        references: vec![],
    }
}

fn build(target: Target, functions: Vec<Function>) -> CodeObject {
    CodeObject::parse(&object::Program::new(target, functions).code_object().unwrap()).unwrap()
}

fn findings(target: Target, code: &[Inst]) -> Vec<Finding> {
    check(&build(target, vec![function("f", code)]))
}

fn rules(findings: Vec<Finding>) -> Vec<Rule> {
    findings.iter().map(|finding| finding.rule).collect()
}

#[track_caller]
fn passes(target: Target, code: &[Inst]) {
    assert_eq!(findings(target, code), []);
}

#[track_caller]
fn breaks(rule: Rule, target: Target, code: &[Inst]) {
    assert_eq!(rules(findings(target, code)), [rule]);
}

/// The code passes, and breaks the rule without its instruction number `cure`.
#[track_caller]
fn needs(rule: Rule, target: Target, cure: usize, code: &[Inst]) {
    passes(target, code);
    breaks(rule, target, &[&code[..cure], &code[cure + 1..]].concat());
}

/// On hawaii, gfx900 and gfx942, the pair needs exactly these wait states, if it exists there.
#[track_caller]
fn separated(rule: Rule, states: [usize; 3], first: Inst, then: Inst) {
    for (target, states) in [Target::HAWAII, Target::GFX900, Target::GFX942].into_iter().zip(states)
    {
        if first.validate(target).is_ok() && then.validate(target).is_ok() {
            let code = [vec![first], vec![bare(SNop, 0); states], vec![then]].concat();
            if states == 0 { passes(target, &code) } else { needs(rule, target, 1, &code) }
        } else {
            assert_eq!(states, 0, "{target} lacks an instruction");
        }
    }
}

/// The findings for code whose dword number `word` has the bits of `flip` inverted.
fn patched(target: Target, code: &[Inst], word: usize, flip: u32) -> Vec<Rule> {
    let mut object = build(target, vec![function("f", code)]);
    let text = object.segments.iter_mut().find(|segment| segment.executable).unwrap();
    text.bytes[4 * word..]
        .iter_mut()
        .zip(flip.to_le_bytes())
        .for_each(|(byte, flip)| *byte ^= flip);
    rules(check(&object))
}

#[test]
fn findings_name_both_instructions() {
    let text = findings(GFX1100, &[load(GlobalLoadDword, 1), mov(2, 1)])[0].to_string();
    let expected = "f+0x8 `v_mov_b32_e32 v2, v1`: wait: v1 is read before a wait on vmcnt \
                    (after f+0x0 `global_load_b32 v1, v[100:101], off`)";
    assert_eq!(text, expected);
}

#[test]
fn loads_return_in_order() {
    for target in [GFX900, GFX1100] {
        let [a, b] = [1, 2].map(|dst| load(GlobalLoadDword, dst));
        needs(Rule::Wait, target, 2, &[a, b, vmcnt(1, target), mov(3, 1)]);
        breaks(Rule::Wait, target, &[a, b, vmcnt(1, target), mov(3, 2)]);
        needs(Rule::Wait, target, 1, &[a, vmcnt(0, target), mov(1, 3)]);
        passes(target, &[a, a]);
    }
    // Only before gfx10 does a store push a load along.
    let code = |target| {
        [
            load(GlobalLoadDword, 1),
            bare(SNop, 0),
            store(GlobalStoreDword, 2),
            vmcnt(1, target),
            mov(3, 1),
        ]
    };
    passes(GFX900, &code(GFX900));
    breaks(Rule::Wait, GFX1100, &code(GFX1100));
}

#[test]
fn a_load_to_one_half_blocks_the_other() {
    let low_half = op(VMovB16, Vgpr(1), [Vgpr(2)]);
    needs(Rule::Wait, GFX1100, 1, &[load(GlobalLoadShortD16Hi, 1), vmcnt(0, GFX1100), low_half]);
}

#[test]
fn scalar_and_flat_accesses_return_out_of_order() {
    let (lds, wait) = ([1, 2].map(|dst| load(DsReadB32, dst)), lgkmcnt(1, GFX900));
    passes(GFX900, &[lds[0], lds[1], wait, mov(3, 1)]);
    breaks(Rule::Wait, GFX900, &[scalar_load(SLoadDword, 0), lds[0], lds[1], wait, mov(3, 1)]);
    let flat =
        |target| [load(GlobalLoadDword, 1), load(FlatLoadDword, 2), vmcnt(1, target), mov(3, 1)];
    breaks(Rule::Wait, GFX900, &flat(GFX900));
    passes(GFX1100, &flat(GFX1100));
    needs(
        Rule::Wait,
        GFX900,
        2,
        &[load(FlatLoadDword, 1), vmcnt(0, GFX900), lgkmcnt(0, GFX900), mov(3, 1)],
    );
}

#[test]
fn waits_hold_on_every_path() {
    let (a, b) = (load(GlobalLoadDword, 1), load(GlobalLoadDword, 2));
    breaks(Rule::Wait, GFX1100, &[a, bare(SCbranchScc0, 2), b, vmcnt(1, GFX1100), mov(3, 1)]);
    breaks(Rule::Wait, GFX1100, &[mov(3, 1), a, bare(SCbranchScc0, -4)]);
    passes(GFX1100, &[a, bare(SBranch, 1), mov(3, 1), bare(SEndpgm, 0)]);
}

#[test]
fn counters_are_drained_at_entries_returns_and_barriers() {
    let all = Waitcnt::ALL.inst(GFX1100);
    assert_eq!(rules(findings(GFX1100, &[mov(0, 1), all, ret()])), [Rule::Wait]);
    needs(Rule::Drain, GFX1100, 2, &[all, load(GlobalLoadDword, 0), all, ret()]);
    passes(GFX1100, &[all, store(GlobalStoreDword, 0), ret()]);
    needs(
        Rule::Drain,
        GFX900,
        1,
        &[store(GlobalStoreDword, 0), vmcnt(0, GFX900), bare(SBarrier, 0)],
    );
    passes(GFX942, &[store(GlobalStoreDword, 0), bare(SBarrier, 0)]);
    needs(
        Rule::Drain,
        GFX942,
        1,
        &[Inst::new(BufferWbl2), vmcnt(0, GFX942), store(GlobalStoreDword, 0)],
    );
    passes(GFX942, &[Inst::new(BufferWbl2), store(ScratchStoreDword, 0)]);
}

#[test]
fn vccz_is_refreshed() {
    let (refresh, branch) = (op(SMovB64, VCC, [VCC]), bare(SCbranchVccz, 0));
    needs(Rule::Vccz, GFX900, 1, &[op(SMovB32, VCC, [Sgpr(0)]), refresh, branch]);
    let after_load =
        [compare(VCmpLtF32), scalar_load(SLoadDword, 0), lgkmcnt(0, HAWAII), refresh, branch];
    needs(Rule::Vccz, HAWAII, 2, &after_load);
    needs(Rule::Vccz, HAWAII, 3, &after_load);
}

#[test]
fn runs_of_memory_instructions_can_be_replayed() {
    let (first, own_address, nop) =
        (load(GlobalLoadDword, 1), load(GlobalLoadDword, 100), bare(SNop, 0));
    needs(Rule::Replay, GFX900, 1, &[first, nop, own_address]);
    needs(Rule::Replay, GFX900, 1, &[first, nop, load(GlobalLoadShortD16Hi, 2)]);
    needs(Rule::Replay, GFX942, 1, &[first, nop, store(GlobalStoreDword, 2)]);
    needs(Rule::Replay, GFX900, 1, &[store(GlobalStoreDword, 1), nop, first]);
    needs(Rule::Replay, GFX900, 1, &[scalar_load(SLoadDword, 0), nop, scalar_load(SLoadDword, 20)]);
    passes("gfx900:xnack-".parse().unwrap(), &[first, own_address]);
    passes(GFX900, &[scalar_load(SLoadDwordx4, 20).with_imm(16)]);
    breaks(Rule::Replay, GFX900, &[scalar_load(SLoadDwordx4, 20).with_imm(8)]);
}

fn dpp(src: u8) -> Inst {
    let mut inst = mov(9, src).with_form(Form::Dpp);
    inst.mods.extra = Extra::Dpp(Dpp::default());
    inst
}

#[test]
fn wait_states_follow_scalar_results() {
    let rule = Rule::ScalarResult;
    let lane = |dst| op(VReadfirstlaneB32, dst, [Vgpr(0)]);
    separated(
        rule,
        [5, 5, 5],
        lane(Sgpr(1)),
        op(BufferLoadDword, Vgpr(1), [OFF, OFF, Sgpr(4), Sgpr(1)]),
    );
    separated(rule, [4, 4, 4], lane(Sgpr(1)), op(VReadlaneB32, Sgpr(2), [Vgpr(1), Sgpr(1)]));
    separated(rule, [4, 4, 4], compare(VCmpLtF32), op(VDivFmasF32, Vgpr(0), [Vgpr(1); 3]));
    separated(
        rule,
        [0, 0, 2],
        compare(VCmpLtF32),
        op(VCndmaskB32, Vgpr(0), [Vgpr(1), Vgpr(2), VCC]),
    );
    separated(rule, [0, 0, 4], compare(VCmpxLtF32), lane(Sgpr(1)));
    separated(rule, [0, 5, 5], compare(VCmpxLtF32), dpp(2));
    separated(
        rule,
        [5, 5, 5],
        compare(VCmpLtF32),
        op(VMovB32, Vgpr(0), [Operand::Special(Special::Vccz)]),
    );
    separated(rule, [0, 0, 0], op(SMovB64, Operand::EXEC, [Sgpr(0)]), dpp(2));
}

#[test]
fn wait_states_follow_vector_results() {
    let rule = Rule::VectorResult;
    separated(rule, [0, 0, 1], mov(1, 0), op(VReadfirstlaneB32, Sgpr(0), [Vgpr(1)]));
    separated(rule, [0, 2, 2], mov(1, 0), dpp(1));
    separated(rule, [0, 2, 2], mov(9, 0), dpp(1));
    needs(rule, GFX900, 2, &[load(DsReadB32, 1), lgkmcnt(0, GFX900), bare(SNop, 0), dpp(1)]);
    let rcp = op(VRcpF32, Vgpr(1), [Vgpr(1)]);
    separated(Rule::Transcendental, [0, 0, 1], rcp, mov(2, 1));
    separated(Rule::Transcendental, [0, 0, 0], rcp, rcp);
    let mut narrow = mov(1, 0).with_form(Form::Sdwa);
    narrow.mods.extra = Extra::Sdwa(Sdwa { dst_sel: Select::Word1, ..Sdwa::default() });
    separated(rule, [0, 0, 1], narrow, mov(1, 2));
    let dot = |a| op(VDot2F32F16, Vgpr(1), [Vgpr(a), Vgpr(3), Vgpr(1)]);
    separated(rule, [0, 0, 0], dot(2), dot(2));
    separated(rule, [0, 0, 3], dot(2), dot(1));
    separated(rule, [0, 0, 3], dot(2), store(GlobalStoreDword, 1));
}

#[test]
fn wait_states_follow_wide_stores_and_control_registers() {
    let buffer = |offset| op(BufferStoreDwordx4, OFF, [OFF, Vgpr(4), Sgpr(4), offset]);
    separated(Rule::StoreData, [1, 1, 2], buffer(Operand::ZERO), mov(7, 0));
    separated(Rule::StoreData, [0, 0, 1], buffer(Sgpr(0)), mov(7, 0));
    separated(Rule::StoreData, [0, 0, 0], store(FlatStoreDwordx2, 4), mov(5, 0));
    let (rule, set_m0) = (Rule::ControlRegister, op(SMovB32, Operand::M0, [Sgpr(0)]));
    separated(rule, [1, 1, 1], set_m0, bare(SSendmsg, 1));
    separated(rule, [0, 1, 1], set_m0, op(SMovrelsB32, Sgpr(1), [Sgpr(2)]));
    let set_mode = op(SSetregB32, OFF, [Sgpr(0)]).with_imm(1);
    separated(rule, [2, 2, 2], set_mode, set_mode);
    separated(rule, [2, 2, 2], set_mode, op(SGetregB32, Sgpr(0), []).with_imm(0x801));
    separated(rule, [0, 0, 0], set_mode, op(SGetregB32, Sgpr(0), []).with_imm(2));
}

#[test]
fn wait_states_count_nops_and_back_edges() {
    let (write, read) = (compare(VCmpLtF32), op(VDivFmasF32, Vgpr(0), [Vgpr(1); 3]));
    passes(GFX900, &[write, bare(SNop, 3), read]);
    breaks(Rule::ScalarResult, GFX900, &[write, bare(SNop, 2), read]);
    breaks(Rule::ScalarResult, HAWAII, &[write, bare(SNop, 8), read]);
    breaks(Rule::ScalarResult, GFX900, &[read, write, bare(SNop, 1), bare(SCbranchScc0, -5)]);
}

#[test]
fn wait_states_surround_mfma() {
    let mfma = |opcode, dst, a, c| op(opcode, Agpr(dst), [a, Vgpr(2), Agpr(c)]);
    let after = |states, first, then| separated(Rule::Matrix, [0, 0, states], first, then);
    let [xdl, small, sgemm, dgemm] =
        [VMfmaF32_16x16x16F16, VMfmaF32_4x4x4_16bF16, VMfmaF32_16x16x4F32, VMfmaF64_16x16x4F64]
            .map(|opcode| mfma(opcode, 0, Vgpr(0), 0));
    let (read, stored) =
        (op(VAccvgprReadB32, Vgpr(9), [Agpr(1)]), op(GlobalStoreDword, OFF, [Vgpr(100), Agpr(1)]));
    after(0, xdl, xdl);
    after(2, small, small);
    after(5, xdl, mfma(VMfmaF32_16x16x16Bf16, 0, Vgpr(0), 0));
    after(7, xdl, mfma(VMfmaF32_16x16x16F16, 8, Agpr(0), 8));
    after(8, sgemm, mfma(VMfmaF32_16x16x16F16, 8, Vgpr(0), 2));
    [(7, xdl), (10, sgemm), (11, dgemm)]
        .into_iter()
        .for_each(|(states, first)| after(states, first, read));
    after(18, dgemm, stored);
    after(2, dgemm, op(VFmaF64, Vgpr(10), [Vgpr(12); 3]));
    after(3, mfma(VMfmaF32_16x16x16F16, 8, Vgpr(0), 0), op(VAccvgprWriteB32, Agpr(1), [Vgpr(9)]));
    after(2, mov(0, 9), xdl);
    after(4, compare(VCmpxLtF32), xdl);
}

#[test]
fn transcendentals_are_given_time_on_gfx1100() {
    let (rule, rcp, read, other) =
        (Rule::Transcendental, op(VRcpF32, Vgpr(1), [Vgpr(0)]), mov(2, 1), mov(4, 5));
    needs(rule, GFX1100, 1, &[rcp, Depctr::VALU_RESULTS.inst(), bare(SNop, 15), read]);
    needs(rule, GFX1100, 1, &[rcp, other, other, other, other, other, other, read]);
    let exp = op(VExpF32, Vgpr(4), [Vgpr(5)]);
    needs(rule, GFX1100, 1, &[rcp, exp, exp, read]);
    needs(rule, GFX1100, 1, &[rcp, store(DsWriteB32, 5), read]);
    let [x, y] = [other.with_form(Form::DualX), mov(7, 6).with_form(Form::DualY)];
    breaks(rule, GFX1100, &[rcp, x, y, x, y, x, y, read]);
    passes("gfx1151".parse().unwrap(), &[rcp, read]);
}

#[test]
fn the_other_hazards_of_gfx1100() {
    let permute = op(VPermlane16B32, Vgpr(2), [Vgpr(3), Sgpr(0), Sgpr(1), Vgpr(2)]);
    needs(
        Rule::Permlane,
        GFX1100,
        1,
        &[op(VCmpxLtF32, OFF, [Vgpr(0), Vgpr(1)]), mov(3, 3), Inst::new(VNop), permute],
    );
    let wmma = |dst, a| op(VWmmaF32_16x16x16F16, Vgpr(dst), [Vgpr(a), Vgpr(40), Vgpr(dst)]);
    needs(Rule::Matrix, GFX1100, 1, &[wmma(0, 8), Inst::new(VNop), wmma(16, 0)]);
    passes(GFX1100, &[wmma(0, 8), wmma(0, 8)]);
    let drain = op(SWaitcntVscnt, OFF, [Operand::NULL]);
    let release =
        [store(ScratchStoreDword, 1), drain, bare(SNop, 0), bare(SSendmsg, 3), bare(SEndpgm, 0)];
    needs(Rule::Dealloc, GFX1100, 1, &release);
    needs(Rule::Dealloc, GFX1100, 2, &release);
    needs(Rule::Trap, GFX1100, 1, &[bare(STrap, 2), bare(SSethalt, 5), bare(SEndpgm, 0)]);
}

#[test]
fn the_global_wave_sync_is_kept_from_m0_and_awaited_at_once() {
    let (sync, drain) = (op(DsGwsBarrier, OFF, [Vgpr(0)]), bare(SWaitcnt, 0));
    let set_m0 = op(SMovB32, Operand::M0, [Sgpr(0)]);
    for target in [HAWAII, GFX900, GFX942] {
        needs(Rule::ControlRegister, target, 1, &[set_m0, bare(SNop, 0), sync, drain]);
    }
    for target in Target::PRIMARY.into_iter().filter(|target| target.has(DsGwsBarrier)) {
        needs(Rule::Gws, target, 1, &[sync, drain, mov(1, 2), drain]);
    }
}

#[test]
fn operands_obey_the_bus_the_banks_and_overlap() {
    let add = op(VAddF32, Vgpr(0), [Sgpr(1), Sgpr(1)]).with_form(Form::Long);
    assert_eq!(
        [0, 2].map(|flip| patched(GFX900, &[add], 1, flip)),
        [vec![], vec![Rule::ConstantBus]]
    );
    let pair = |src| [mov(0, 4).with_form(Form::DualX), mov(1, src).with_form(Form::DualY)];
    passes(GFX1100, &pair(5));
    assert!(matches!(
        findings(GFX1100, &pair(6))[..],
        [Finding { rule: Rule::DualBanks, beyond_llvm: true, .. }]
    ));
    assert_eq!(patched(GFX1100, &pair(9), 1, 1), [Rule::DualBanks]);
    let mad = op(VMadU64U32, OFF, [Vgpr(2), Vgpr(3), Vgpr(0)]).with_dsts([Vgpr(0), VCC]);
    passes(GFX900, &[mad]);
    breaks(Rule::Overlap, GFX1100, &[mad]);
    breaks(Rule::Overlap, GFX942, &[op(VMfmaF32_32x32x8F16, Agpr(0), [Vgpr(0), Vgpr(2), Agpr(2)])]);
}

#[test]
fn code_that_cannot_be_followed_is_reported() {
    assert_eq!(patched(GFX900, &[bare(SNop, 0)], 0, 0x007f_0000), [Rule::Unreadable]);
    breaks(Rule::Unreadable, GFX900, &[bare(SBranch, 1), op(SMovB32, Sgpr(0), [Literal(99)])]);
}

/// A function that computes an address in `s[4:5]`, then goes on with `rest`.
fn with_address(referent: Referent, rest: &[Inst]) -> Function {
    let add = |opcode, sgpr| op(opcode, Sgpr(sgpr), [Sgpr(sgpr), Literal(0)]);
    let code = [&[op(SGetpcB64, Sgpr(4), []), add(SAddU32, 4), add(SAddcU32, 5)], rest].concat();
    let reference = |inst, half| Reference { inst, getpc: 0, referent, addend: 0, half };
    Function {
        references: vec![reference(1, AddressHalf::Low), reference(2, AddressHalf::High)],
        ..function("caller", &code)
    }
}

#[test]
fn paths_go_through_long_branches_and_calls() {
    let jump =
        [load(GlobalLoadDword, 1), op(SSetpcB64, OFF, [Sgpr(4)]), bare(SEndpgm, 0), mov(2, 1)];
    assert_eq!(
        rules(check(&build(GFX1100, vec![with_address(Referent::Inst(6), &jump)]))),
        [Rule::Wait]
    );

    let caller = |callee| {
        with_address(Referent::Function(callee), &[op(SSwappcB64, Sgpr(30), [Sgpr(4)]), mov(2, 0)])
    };
    let entry = Waitcnt::ALL.inst(GFX1100);
    let callees = [
        function("slow", &[entry, op(VRcpF32, Vgpr(0), [Vgpr(0)]), ret()]),
        function("fast", &[entry, ret()]),
    ];
    let calling = |callee| check(&build(GFX1100, [&callees[..], &[caller(callee)]].concat()));
    assert!(matches!(
        calling(0)[..],
        [Finding { rule: Rule::Transcendental, beyond_llvm: true, .. }]
    ));
    assert_eq!(calling(1), []);
}

#[test]
fn kernels_are_aligned_padded_and_given_enough_sgprs() {
    let descriptor = object::Descriptor { user_sgprs: 16, ..Default::default() };
    let kernel = object::Kernel {
        descriptor,
        arguments: vec![],
        kernarg_alignment: 16,
        max_workgroup_size: 64,
        required_workgroup_size: None,
        uniform_workgroups: false,
    };
    let damaged = |damage: fn(&mut CodeObject)| {
        let mut object = build(
            GFX1100,
            vec![Function { kernel: Some(kernel.clone()), ..function("k", &[bare(SEndpgm, 0)]) }],
        );
        damage(&mut object);
        rules(check(&object))
    };
    assert_eq!(damaged(|_| ()), []);
    assert_eq!(
        damaged(|object| object.kernels[0].kernel.descriptor.user_sgprs = 15),
        [Rule::Layout]
    );
    assert_eq!(damaged(|object| object.segments[1].size = 128), [Rule::Layout]);
    assert_eq!(damaged(|object| object.kernels[0].entry += 4), [Rule::Unreadable]);
    let misalign = |object: &mut CodeObject| {
        object.kernels[0].entry += 4;
        object.symbols.last_mut().unwrap().address += 4;
    };
    assert_eq!(damaged(misalign), [Rule::Layout]);
}

#[test]
fn a_hundred_thousand_instructions_in_nested_loops() {
    const BLOCKS: i32 = 20_000;
    for target in [GFX942, GFX1100] {
        let block = |n: i32| {
            // Each block is six dwords, and loops back over up to 4,000 earlier ones.
            let (reg, back) = ((n % 90) as u8, (n * 37 % 4000).min(n) + 1);
            [
                vmcnt(40, target),
                load(GlobalLoadDword, reg),
                mov(200, 201),
                mov(201, 202),
                bare(SCbranchScc0, -6 * back),
            ]
        };
        let mut code: Vec<_> = (0..BLOCKS).flat_map(block).collect();
        code.extend([vmcnt(0, target), mov(200, ((BLOCKS - 1) % 90) as u8)]);
        needs(Rule::Wait, target, code.len() - 2, &code);
    }
}

#[test]
fn a_report_is_bounded_and_says_so() {
    let code = [vec![load(GlobalLoadDword, 1)], vec![mov(2, 1); 20_000]].concat();
    let findings = check(&build(GFX1100, vec![function(&"é".repeat(100_000), &code)]));
    let last = findings.last().unwrap();
    assert_eq!((findings.len(), last.rule, last.at.offset), (10_001, Rule::Unreadable, 40_008));
    assert_eq!(last.at.function, "é".repeat(512) + "…");
}

#[test]
fn too_much_code_is_reported() {
    let mut object = build(GFX900, vec![function("f", &[bare(SNop, 0)])]);
    object.symbols[0].size = 1 << 30;
    assert_eq!(
        check(&object)[0].message,
        "the code passes 8388608 bytes here, and the rest is not checked"
    );
}

#[test]
fn paths_that_multiply_end_the_check() {
    // From each trap, a path runs past all the later ones.
    let code = [vec![bare(STrap, 2); 100_000], vec![bare(SSethalt, 5)]].concat();
    let [finding] = findings(GFX1100, &code).try_into().unwrap();
    assert_eq!(finding.message, "the code has too many paths, and the check stops here");
}

fn with_dpp(inst: Inst, form: Form) -> Inst {
    let mut inst = inst.with_form(form);
    inst.mods.extra = Extra::Dpp(Dpp { row_mask: 15, bank_mask: 15, ..Dpp::default() });
    inst
}

#[test]
fn dpp_on_a_reversed_integer_opcode() {
    let code = |opcode| [with_dpp(op(opcode, Vgpr(0), [Vgpr(1), Vgpr(2)]), Form::Dpp)];
    for target in [GFX900, GFX942, GFX1100] {
        breaks(Rule::ReversedDpp, target, &code(VSubrevU32));
        passes(target, &code(VSubU32));
        passes(target, &code(VSubrevF32));
    }
    for shift in [VLshlrevB32, VLshrrevB32, VAshrrevI32] {
        breaks(Rule::ReversedDpp, GFX942, &code(shift));
        passes(GFX1100, &code(shift));
    }
    breaks(Rule::ReversedDpp, GFX900, &code(VLshlrevB16));
}

#[test]
fn a_shift_amount_in_the_last_vgpr() {
    let shift = |amount| op(VLshrrevB64, Vgpr(0), [Vgpr(amount), Vgpr(2)]);
    needs(Rule::ShiftAmount, GFX942, 0, &[mov(16, 0), shift(15)]);
    passes(GFX942, &[shift(14)]);
    passes(GFX900, &[shift(15)]);

    let in_kernel = |vgprs| {
        let descriptor = object::Descriptor { vgprs, ..Default::default() };
        let kernel = Some(object::Kernel {
            descriptor,
            arguments: Vec::new(),
            kernarg_alignment: 4,
            max_workgroup_size: 64,
            required_workgroup_size: None,
            uniform_workgroups: false,
        });
        let code = function("k", &[shift(7), bare(SEndpgm, 0)]);
        rules(check(&build(GFX942, vec![Function { kernel, ..code }])))
    };
    assert_eq!(in_kernel(8), [Rule::ShiftAmount]);
    assert_eq!(in_kernel(9), []);
}

#[test]
fn a_pair_after_dpp_on_gfx1150() {
    let moved = with_dpp(mov(0, 1), Form::Dpp);
    let [x, y] = [mov(2, 0).with_form(Form::DualX), mov(3, 5).with_form(Form::DualY)];
    let gfx1150 = "gfx1150".parse().unwrap();
    needs(
        Rule::DualAfterDpp,
        gfx1150,
        3,
        &[moved, bare(SNop, 15), bare(SNop, 8), bare(SNop, 0), x, y],
    );
    needs(Rule::DualAfterDpp, gfx1150, 1, &[moved, mov(0, 1), x, y]);
    passes("gfx1151".parse().unwrap(), &[moved, x, y]);
}

#[test]
fn immediates_that_must_be_aligned() {
    let scalar = |imm| [scalar_load(SLoadDword, 0).with_imm(imm)];
    passes(GFX1100, &scalar(4));
    breaks(Rule::Offset, GFX1100, &scalar(2));

    let scratch =
        |lanes, imm| [op(ScratchStoreDwordx4, OFF, [lanes, Vgpr(0), Sgpr(32)]).with_imm(imm)];
    passes(GFX1100, &scratch(OFF, 16));
    breaks(Rule::Offset, GFX1100, &scratch(OFF, 8));
    passes(GFX1100, &scratch(Vgpr(4), 8));
    passes(GFX942, &scratch(OFF, 8));
}

#[test]
fn a_clamp_that_does_nothing() {
    let mut dot = op(VDot2F32F16, Vgpr(0), [Vgpr(1), Vgpr(2), Vgpr(3)]);
    dot.mods.clamp = true;
    passes(GFX942, &[dot]);
    breaks(Rule::IgnoredClamp, GFX1100, &[dot]);
}

#[test]
fn disputed_operands() {
    let one = Operand::inline(1f32.to_bits().into(), OperandType::F32, GFX942).unwrap();
    let mut mix = op(VFmaMixF32, Vgpr(0), [Vgpr(1), one, Operand::ZERO]);
    breaks(Rule::Disputed, GFX942, &[mix]);
    mix.mods.op_sel_hi = 2;
    passes(GFX942, &[mix]);

    let mut add = with_dpp(op(VAddF16, Vgpr(0), [Vgpr(1), Vgpr(2)]), Form::LongDpp);
    passes(GFX1100, &[add]);
    add.mods.op_sel = 8;
    breaks(Rule::Disputed, GFX1100, &[add]);
}

#[test]
fn an_invalidation_counts_after_a_load() {
    let code = [load(GlobalLoadDword, 1), bare(BufferInv, 0), vmcnt(1, GFX942), mov(2, 1)];
    needs(Rule::Wait, GFX942, 1, &code);
}

#[test]
fn writes_of_the_mode_keep_their_distance() {
    let set_mode = op(SSetregImm32B32, OFF, [Literal(3)]).with_imm(1 | 4 << 6 | 1 << 11);
    separated(Rule::ControlRegister, [2, 2, 2], set_mode, set_mode);
    passes(GFX1100, &[set_mode, set_mode, mov(0, 1)]);
}

#[test]
fn a_load_to_lds_follows_m0_at_a_distance_and_is_waited_for() {
    let set_m0 = op(SMovB32, Operand::M0, [Sgpr(0)]);
    let to_lds = op(BufferLoadLdsDword, OFF, [OFF, OFF, Sgpr(4), Operand::ZERO]);
    separated(Rule::ControlRegister, [0, 1, 1], set_m0, to_lds);
    separated(Rule::ControlRegister, [1, 1, 1], set_m0, bare(SSendmsghalt, 1));

    let (read, write) = (load(DsReadB32, 0), store(DsWriteB32, 1));
    let in_kernel = |code: &[Inst]| {
        let kernel = object::Kernel {
            descriptor: object::Descriptor::default(),
            arguments: vec![],
            kernarg_alignment: 4,
            max_workgroup_size: 64,
            required_workgroup_size: None,
            uniform_workgroups: false,
        };
        rules(check(&build(GFX942, vec![Function { kernel: Some(kernel), ..function("k", code) }])))
    };
    assert_eq!(in_kernel(&[to_lds, lgkmcnt(0, GFX942), read]), [Rule::Wait]);
    assert_eq!(in_kernel(&[to_lds, vmcnt(0, GFX942), read]), []);
    // Here the read may be of other bytes.
    assert_eq!(in_kernel(&[write, to_lds, read]), []);
}

#[test]
fn what_later_llvms_allow_is_marked() {
    let marks = |target, code: &[Inst]| -> Vec<_> {
        findings(target, code).iter().map(|finding| finding.beyond_llvm).collect()
    };
    let low = load(DsReadU16D16, 1);
    assert_eq!(marks(GFX1100, &[low, load(DsReadU16D16Hi, 1)]), [true]);
    assert_eq!(marks(GFX1100, &[low, low]), [false]);
    assert_eq!(marks(GFX1100, &[low, load(GlobalLoadShortD16Hi, 1)]), [false]);
    let (entry, store) = (Waitcnt::ALL.inst(GFX942), store(GlobalStoreDword, 1));
    assert_eq!(marks(GFX942, &[entry, store, ret()]), [true]);
    assert_eq!(marks(GFX942, &[entry, store, load(DsReadB32, 2), ret()]), [false]);
}

#[test]
fn gfx12_awaits_a_write_of_a_pair_that_a_valu_has_read() {
    let read = op(VMovB32, Vgpr(0), [Sgpr(4)]);
    let write = op(SMovB32, Sgpr(5), [Sgpr(0)]);
    let reread = op(SMovB32, Sgpr(8), [Sgpr(5)]);
    let wait = Depctr { sa_sdst: true, ..Depctr::NONE }.inst();
    needs(Rule::ScalarRead, Target::GFX1201, 2, &[read, write, wait, reread]);
    passes(Target::GFX1201, &[write, reread]);
    passes(GFX1100, &[read, write, reread]);
}

#[test]
fn gfx12_waits_between_two_loads_of_one_register() {
    let (load, wait) = (load(GlobalLoadDword, 1), bare(SWaitLoadcnt, 0));
    needs(Rule::Wait, Target::GFX1201, 1, &[load, wait, load]);
}

#[test]
fn waves_of_64_on_gfx11_await_masks_and_results_round_a_write_of_exec() {
    let rules_in = |wave, code: &[Inst]| {
        let mut object = build(Target { wave, ..GFX1100 }, vec![function("f", code)]);
        object.target.wave = wave;
        rules(check(&object))
    };
    let select = op(VCndmaskB32, Vgpr(0), [Vgpr(1), Vgpr(2), VCC]);
    let rewrite = op(SMovB32, VCC, [Sgpr(0)]);
    let enable = op(SMovB32, Operand::EXEC, [Sgpr(0)]);
    let sum = op(VAddF32, Vgpr(4), [Vgpr(1), Vgpr(2)]);
    let awaited = Depctr { sa_sdst: true, ..Depctr::NONE };
    for (rule, before, wait, then) in [
        (Rule::ScalarRead, &[select, rewrite][..], awaited, select),
        (Rule::PartialForwarding, &[mov(1, 9), enable, mov(2, 9)], Depctr::VALU_RESULTS, sum),
    ] {
        assert_eq!(rules_in(WaveSize::Wave64, &[before, &[then]].concat()), [rule]);
        assert_eq!(rules_in(WaveSize::Wave64, &[before, &[wait.inst(), then]].concat()), []);
        assert_eq!(rules_in(WaveSize::Wave32, &[before, &[then]].concat()), []);
    }
}

#[test]
fn forms_that_have_been_seen_to_fail_are_reported() {
    let mut fma = op(VPkFmaF32, Vgpr(0), [Vgpr(2), Vgpr(4), Vgpr(6)]);
    fma.mods.op_sel = 0b10;
    breaks(Rule::Unreliable, Target::GFX950, &[fma]);
    passes(GFX942, &[fma]);
    let mut store = store(GlobalStoreDword, 2);
    store.mods.cache.dlc = true;
    breaks(Rule::Unreliable, Target::GFX1030, &[store]);
    passes(GFX1100, &[store]);
}
