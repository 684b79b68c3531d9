//! The calling convention, and the ways in which a wave can stop.

use halfwave_simulator::Convention;

use crate::support::*;

fn clobber(target: Target, body: &[Inst]) -> Option<String> {
    match call(target, body, Call { exec: 0xff, ..Call::new("f") }) {
        Ok(_) => None,
        Err(Error::Convention { changed, .. }) => Some(changed),
        Err(other) => panic!("{other}"),
    }
}

#[test]
fn what_a_callee_must_keep() {
    let zero = |opcode, register| op(opcode, [register], [int(0)]);
    let check = |body: &[Inst], changed: Option<&str>| {
        assert_eq!(clobber(Target::GFX942, body).as_deref(), changed)
    };
    check(
        &[zero(VMovB32, v(39)), zero(VMovB32, v(48)), zero(SMovB32, s(40)), zero(SMovB32, s(0))],
        None,
    );
    check(&[zero(VMovB32, v(56))], Some("lane 0 of v56"));
    check(&[zero(VAccvgprWriteB32, Operand::Agpr(32))], Some("lane 0 of a32"));
    check(&[op(VWritelaneB32, [v(1)], [int(0), int(9), v(1)])], Some("the inactive lane 9 of v1"));
    check(&[op(SAddI32, [s(32)], [s(32), int(16)])], Some("s32"));
    check(&[op(SMovB64, [EXEC], [int(-1)])], Some("EXEC"));
    check(&[op(ScratchStoreDword, [], [NONE, v(0), NONE])], Some("its caller's frame"));
    assert_eq!(clobber(Target::GFX900, &[zero(SMovB32, s(0))]).as_deref(), Some("s0"));
    assert_eq!(
        clobber(Target::GFX1100, &[control(SDenormMode, 0)]).as_deref(),
        Some("the floating-point mode")
    );
}

#[test]
fn stack_arguments_lie_from_the_stack_pointer_up() {
    let arguments = Call { stack: &[[1; 64], [2; 64]], private: &[[3; 64]], ..Call::new("f") };
    let by_buffer = op(BufferLoadDword, [v(0)], [NONE, NONE, s(0), s(32)]).with_imm(4);
    let by_scratch = op(ScratchLoadDword, [v(0)], [NONE, NONE, s(32)]).with_imm(4);
    assert_eq!(call(Target::HAWAII, &[by_buffer], arguments).unwrap().vgprs[0][63], 2);
    assert_eq!(call(Target::GFX1100, &[by_scratch], arguments).unwrap().vgprs[0][31], 2);
}

#[test]
fn only_a_shader_may_run_off_its_end() {
    let program =
        Program::load(&code_object(Target::GFX1100, vec![op(SMovB32, [s(0)], [int(5)])], None))
            .unwrap();
    let mut device = Device::new(&program, Options::default());
    assert_eq!(
        device.call(&Call { convention: Convention::PixelShader, ..Call::new("f") }).unwrap().sgprs
            [0],
        5
    );
    assert_eq!(fault(device.call(&Call::new("f"))), Fault::RanOffEnd);
    assert_eq!(fault(call(Target::GFX900, &[Inst::new(SEndpgm)], Call::new("f"))), Fault::NoReturn);
}

#[test]
fn junk_depends_on_the_seed_alone() {
    let program = function(Target::GFX900, &[]);
    let run = |seed| {
        Device::new(&program, Options { seed, ..Options::default() })
            .call(&Call::new("f"))
            .unwrap()
            .vgprs[0]
    };
    assert_eq!(run(1), run(1));
    assert_ne!(run(1), run(2));
}

#[test]
fn an_endless_loop_and_a_wild_jump_are_faults() {
    let program = function(Target::GFX900, &[control(SBranch, -1)]);
    let options = Options { step_limit: 5000, ..Options::default() };
    assert_eq!(
        fault(Device::new(&program, options).call(&Call::new("f"))),
        Fault::EndlessLoop { limit: 5000 }
    );
    assert!(matches!(
        fault(call(Target::GFX900, &[op(SSetpcB64, [], [s(16)])], Call::new("f"))),
        Fault::BadJump { .. }
    ));
}

#[test]
fn an_unknown_word_is_a_fault_only_when_reached() {
    const MARK: i32 = 0x1234;
    let run = |skipped| {
        let code =
            vec![control(SBranch, skipped), control(SSleep, MARK), op(SSetpcB64, [], [s(30)])];
        let mut elf = code_object(Target::GFX900, code, None);
        let at = elf
            .windows(4)
            .position(|word| word == (0xbf8e_0000 | MARK as u32).to_le_bytes())
            .unwrap();
        elf[at..at + 4].fill(0xff);
        Device::new(&Program::load(&elf).unwrap(), Options::default()).call(&Call::new("f"))
    };
    assert!(run(1).is_ok());
    assert!(run(0).unwrap_err().to_string().contains("f+0x4 `.long 0xffffffff`"));
    assert!(matches!(fault(run(0)), Fault::UnknownInstruction(_)));
}

#[test]
fn a_trap_on_gfx11_needs_the_abort_sequence_to_be_certain() {
    let trap = control(STrap, 2);
    let abort = [trap, op(SMovB32, [M0], [Literal(0x400)]), control(SSendmsg, 1)];
    let traps = |target, body: &[Inst], perturb| {
        let program = function(target, body);
        Device::new(&program, Options { perturb, ..Options::default() })
            .call(&Call::new("f"))
            .is_err_and(|error| error.is_trap())
    };
    assert!(traps(Target::GFX900, &[trap], true) && traps(Target::GFX1100, &[trap], false));
    assert!(!traps(Target::GFX1100, &[trap], true) && traps(Target::GFX1100, &abort, true));
}
