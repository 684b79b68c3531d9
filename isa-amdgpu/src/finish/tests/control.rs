//! Tidying and branch distances.

use halfwave_machine_code::object::Referent;

use super::*;
use crate::finish::NeedsPair;

fn opcodes(kind: Kind, lines: &[Line]) -> Vec<(Opcode, i32)> {
    finish(Target::GFX900, kind, lines).iter().map(|inst| (inst.opcode, inst.mods.imm)).collect()
}

fn work() -> Line {
    op(VNotB32, &[V(0)], &[V(0)])
}

#[test]
fn a_branch_over_a_jump_is_inverted() {
    let lines = [Branch(SCbranchExecz, 2), Label, Branch(SBranch, 3), Label, work(), Label, end()];
    assert_eq!(opcodes(Kind::Kernel, &lines), [(SCbranchExecnz, 1), (VNotB32, 0), (SEndpgm, 0)]);
}

#[test]
fn a_jump_to_itself_stays() {
    let lines = [Label, Branch(SBranch, 2), Label, Branch(SBranch, 1)];
    assert_eq!(opcodes(Kind::Kernel, &lines), [(SBranch, -1)]);
}

#[test]
fn exec_is_restored_only_if_something_reads_it() {
    let restore = op(SOrB64, &[EXEC], &[EXEC, S(4)]);
    let lines = |last| [work(), Branch(SCbranchExecz, 2), Label, restore, Label, last];
    assert_eq!(opcodes(Kind::Kernel, &lines(end())), [(VNotB32, 0), (SEndpgm, 0)]);
    assert!(opcodes(Kind::Callable, &lines(ret())).contains(&(SOrB64, 0)));
}

#[test]
fn scc_is_not_computed_twice() {
    let and = op(SAndB32, &[S(0)], &[S(1), S(2)]);
    let tail = [Branch(SCbranchScc1, 2), Label, work(), Label];
    for (compare, branch) in [(SCmpLgU32, SCbranchScc1), (SCmpEqU32, SCbranchScc0)] {
        let lines = [&[and, op(compare, &[], &[S(0), ZERO])], &tail[..]].concat();
        assert_eq!(opcodes(Kind::Shader, &lines), [(SAndB32, 0), (branch, 1), (VNotB32, 0)]);
    }
    let compare = op(SCmpLtI32, &[], &[S(0), S(1)]);
    let compares = |first_result| {
        let select = |dst| op(SCselectB32, &[S(dst)], &[S(2), S(3)]);
        let opcodes = opcodes(Kind::Shader, &[compare, select(first_result), compare, select(5)]);
        opcodes.iter().filter(|inst| inst.0 == SCmpLtI32).count()
    };
    assert_eq!((compares(4), compares(1)), (1, 2));
}

fn long_loop(first: &[Line]) -> Code {
    let tail = [Branch(SCbranchExecnz, 1), Label, end()];
    code(Kind::Kernel, &[first, &[Label], &vec![work(); 32768][..], &tail].concat())
}

#[test]
fn a_long_branch_jumps_through_an_unused_pair() {
    let mut code = long_loop(&[op(VMovB32, &[V(0)], &[S(45)])]);
    let finished = Finisher::default().finish(&mut code, Target::GFX900).unwrap();
    let tail: Vec<_> = finished.insts[32769..].iter().map(|inst| inst.opcode).collect();
    assert_eq!(tail, [SCbranchExecz, SGetpcB64, SAddU32, SAddcU32, SSetpcB64, SEndpgm]);
    assert_eq!((finished.insts[32773].srcs[0], finished.sgprs), (S(46), 48));
    assert!(finished.references.iter().all(|reference| reference.referent == Referent::Inst(1)));
}

#[test]
fn a_long_branch_with_no_pair_is_refused() {
    let reads: Vec<_> = (0..102).map(|sgpr| op(VMovB32, &[V(0)], &[S(sgpr)])).collect();
    let mut code = long_loop(&reads);
    assert_eq!(Finisher::default().finish(&mut code, Target::GFX900), Err(NeedsPair));
}
