//! The cycle model.

use halfwave_machine_code::{Delay, DelayAlu, Waitcnt};

use crate::support::*;

/// The cycles of `body`, without the return.
fn cycles(target: Target, body: &[Inst]) -> u64 {
    let run = |body| {
        let program = function(target, body);
        let mut device =
            Device::new(&program, Options { model_cycles: true, ..Options::default() });
        device.call(&Call::new("f")).unwrap().stats.cycles.unwrap()
    };
    run(body) - run(&[])
}

fn add(to: u8, from: u8) -> Inst {
    op(VAddF32, [v(to)], [v(from), v(from)])
}

#[test]
fn a_dependent_instruction_waits_for_its_operand() {
    assert_eq!(cycles(Target::GFX1100, &[add(1, 0), add(2, 0)]), 2);
    assert_eq!(cycles(Target::GFX1100, &[add(1, 0), add(2, 1)]), 6);
    assert_eq!(cycles(Target::GFX1100, &[op(VRcpF32, [v(1)], [v(0)]), add(2, 1)]), 11);
    assert_eq!(cycles(Target::GFX900, &[add(1, 0), add(2, 1)]), 8);
    assert_eq!(cycles(Target::GFX900, &[op(VRcpF32, [v(1)], [v(0)]), add(2, 0)]), 20);
}

#[test]
fn pairs_nops_and_branches() {
    assert_eq!(
        cycles(
            Target::GFX1100,
            &[add(2, 0).with_form(Form::DualX), add(3, 1).with_form(Form::DualY)]
        ),
        1
    );
    assert_eq!(cycles(Target::GFX942, &[control(SNop, 4)]), 20);
    assert_eq!(cycles(Target::GFX1100, &[control(SCbranchExecz, 0)]), 1);
    assert_eq!(cycles(Target::GFX1100, &[control(SCbranchExecnz, 0)]), 32);
}

#[test]
fn a_delay_is_free_only_if_it_is_needed() {
    let delay = DelayAlu { first: Delay::None, skip: 1, second: Delay::Valu(2) }.inst();
    assert_eq!(cycles(Target::GFX1100, &[add(1, 0), delay, add(2, 0), add(3, 1)]), 6);
    assert_eq!(cycles(Target::GFX1100, &[add(1, 0), delay, add(2, 0), add(3, 0)]), 6);
    assert_eq!(cycles(Target::GFX1100, &[add(1, 0), add(2, 0), add(3, 0)]), 3);
}

#[test]
fn loads_overlap_until_a_wait() {
    let load = |to| op(ScratchLoadDword, [v(to)], [NONE, NONE, s(32)]);
    let wait = |vm| Waitcnt { vm, ..Waitcnt::NONE }.inst(Target::GFX1100);
    assert_eq!(cycles(Target::GFX1100, &[load(0), load(1), wait(1)]), 321);
    assert_eq!(cycles(Target::GFX1100, &[load(0), load(1), wait(0)]), 322);
    assert_eq!(cycles(Target::GFX1100, &[load(0), wait(0), load(1), wait(0)]), 642);
}
