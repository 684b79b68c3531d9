//! Small functions in, assembly out.

mod control;
mod hazards;
mod instructions;
mod reordering;
mod waits;

use halfwave_gpu_ir::AddressSpace;
use halfwave_machine_code::Opcode::*;
use halfwave_machine_code::Operand::{Literal, Sgpr as S, Vgpr as V};
use halfwave_machine_code::{Accesses, Inst, Opcode, Operand, Special, Target, encode, listing};

use super::{Code, Finisher, Kind, Order};

const VCC: Operand = Operand::Special(Special::VccLo);
const EXEC: Operand = Operand::Special(Special::ExecLo);
const NONE: Operand = Operand::None;
const ZERO: Operand = Operand::ZERO;

#[derive(Clone, Copy, Debug)]
enum Line {
    /// The start of the next block.
    Label,
    Branch(Opcode, u32),
    Plain(Inst),
    Wait(Accesses),
    Access(Inst, AddressSpace, Order),
}
use Line::{Branch, Label};

fn inst(opcode: Opcode, dsts: &[Operand], srcs: &[Operand]) -> Inst {
    let mut inst = Inst::new(opcode);
    inst.dsts[..dsts.len()].copy_from_slice(dsts);
    inst.srcs[..srcs.len()].copy_from_slice(srcs);
    inst
}

fn op(opcode: Opcode, dsts: &[Operand], srcs: &[Operand]) -> Line {
    Line::Plain(inst(opcode, dsts, srcs))
}

fn global(opcode: Opcode, dsts: &[Operand], srcs: &[Operand]) -> Line {
    Line::Access(inst(opcode, dsts, srcs), AddressSpace::Global, Order::Plain)
}

/// A global load into this VGPR from the address in `v[100:101]`.
fn load(vgpr: u8) -> Line {
    global(GlobalLoadDword, &[V(vgpr)], &[V(100)])
}

fn end() -> Line {
    op(SEndpgm, &[], &[])
}

fn ret() -> Line {
    op(SSetpcB64, &[], &[S(30)])
}

fn code(kind: Kind, lines: &[Line]) -> Code {
    let mut code = Code::default();
    code.reset(kind);
    code.start_block();
    for &line in lines {
        match line {
            Label => drop(code.start_block()),
            Branch(opcode, block) => code.push_branch(opcode, block),
            Line::Plain(inst) => code.push(inst),
            Line::Wait(accesses) => code.push_wait(accesses),
            Line::Access(inst, space, order) => code.push_access(inst, space, order),
        }
    }
    code
}

/// The finished instructions, which are checked to be encodable.
fn finish(target: Target, kind: Kind, lines: &[Line]) -> Vec<Inst> {
    let insts = Finisher::default().finish(&mut code(kind, lines), target).unwrap().insts;
    encode(&insts, target, &mut Vec::new()).unwrap();
    insts
}

/// Compares the finished assembly with `expected`, whose instructions are separated by `; `.
#[track_caller]
fn check(target: Target, kind: Kind, lines: &[Line], expected: &str) {
    let listing = listing(&finish(target, kind, lines), target);
    assert_eq!(listing.lines().map(str::trim).collect::<Vec<_>>().join("; "), expected);
}

/// The same for a shader that runs off its end, so that every result is live.
#[track_caller]
fn check_shader(target: Target, lines: &[Line], expected: &str) {
    check(target, Kind::Shader, lines, expected);
}
