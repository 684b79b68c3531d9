//! Builds code objects from instructions.

pub use halfwave_machine_code::Opcode::*;
pub use halfwave_machine_code::Operand::{Literal, Sgpr as s, Vgpr as v};
use halfwave_machine_code::object::{self, Function, Kernel, Linkage};
pub use halfwave_machine_code::{Extra, Form, Inst, Modifiers, Opcode, Operand, Special, Target};
pub use halfwave_simulator::{Call, Device, Error, Fault, Lanes, Options, Program, Returned};

pub const EXEC: Operand = Operand::EXEC;
pub const M0: Operand = Operand::M0;
pub const NONE: Operand = Operand::None;

pub fn int(value: i64) -> Operand {
    Operand::inline_integer(value).unwrap()
}

pub fn op<const D: usize, const S: usize>(
    opcode: Opcode,
    dsts: [Operand; D],
    srcs: [Operand; S],
) -> Inst {
    Inst::new(opcode).with_dsts(dsts).with_srcs(srcs)
}

pub fn control(opcode: Opcode, immediate: i32) -> Inst {
    Inst::new(opcode).with_imm(immediate)
}

pub fn with(mut inst: Inst, change: impl FnOnce(&mut Modifiers)) -> Inst {
    change(&mut inst.mods);
    inst
}

pub fn each(value: impl Fn(u32) -> u32) -> Lanes {
    std::array::from_fn(|lane| value(lane as u32))
}

/// A code object with one function or kernel, called `f`.
pub fn code_object(target: Target, code: Vec<Inst>, kernel: Option<Kernel>) -> Vec<u8> {
    let function = Function {
        name: "f".into(),
        linkage: Linkage::Global,
        alignment: 4,
        kernel,
        code,
        references: Vec::new(),
    };
    object::Program::new(target, vec![function]).code_object().unwrap()
}

/// The function `f`: `body`, then a return.
pub fn function(target: Target, body: &[Inst]) -> Program {
    let code = [body, &[op(SSetpcB64, [], [s(30)])]].concat();
    Program::load(&code_object(target, code, None)).unwrap()
}

pub fn call(target: Target, body: &[Inst], call: Call<'_>) -> Result<Returned, Error> {
    Device::new(&function(target, body), Options::default()).call(&call)
}

/// `v0` after `body`, in all lanes.
pub fn lanes_after(target: Target, body: &[Inst], vgprs: &[Lanes]) -> Lanes {
    call(target, body, Call { vgprs, ..Call::new("f") }).unwrap().vgprs[0]
}

/// `v0` after `body`, when every lane starts with the same values.
pub fn after(target: Target, body: &[Inst], vgprs: &[u32]) -> u32 {
    let vgprs: Vec<_> = vgprs.iter().map(|&value| [value; 64]).collect();
    let lanes = lanes_after(target, body, &vgprs);
    assert!(lanes[..target.wave_size() as usize].iter().all(|&value| value == lanes[0]));
    lanes[0]
}

#[track_caller]
pub fn fault<T>(outcome: Result<T, Error>) -> Fault {
    match outcome {
        Err(Error::Fault { fault, .. }) => fault,
        Err(other) => panic!("not a fault: {other}"),
        Ok(_) => panic!("no fault"),
    }
}
