//! Measures the simulator on one core: lane operations a second in three loops, and the cost of
//! the smallest dispatch and call. Each figure is the best of several runs.

use std::error::Error;
use std::time::{Duration, Instant};

use halfwave_machine_code::Opcode::{self, *};
use halfwave_machine_code::Operand::{self, Literal, Sgpr, Vgpr};
use halfwave_machine_code::object::{self, Descriptor, Function, Inputs, Kernel, Linkage};
use halfwave_machine_code::{Inst, Target, offsets};
use halfwave_simulator::{Arguments, Call, Device, Dispatch, Options, Program, Stats};

const ITERATIONS: u32 = 1000;

fn inst(opcode: Opcode, to: Operand, from: &[Operand]) -> Inst {
    let mut inst = Inst::new(opcode).with_dsts([to]);
    inst.srcs[..from.len()].copy_from_slice(from);
    inst
}

fn int(value: i64) -> Operand {
    Operand::inline_integer(value).expect("a small integer")
}

/// Each loop starts from the lane's id in `v0` and a constant in `s5`.
fn bodies() -> [(&'static str, Vec<Inst>); 3] {
    let [id, a, b, c] = [0, 1, 2, 3].map(Vgpr);
    let integer = vec![
        inst(VXorB32, a, &[a, id]),
        inst(VMulLoU32, a, &[a, Sgpr(5)]),
        inst(VLshrrevB32, b, &[int(15), a]),
        inst(VBfeU32, c, &[a, int(3), int(9)]),
        inst(VAdd3U32, a, &[a, b, c]),
        inst(VMinU32, b, &[a, b]),
    ];
    let float = vec![
        inst(VCvtF32U32, a, &[id]),
        inst(VMulF32, b, &[a, a]),
        inst(VFmaF32, b, &[b, a, a]),
        inst(VMaxF32, b, &[a, b]),
        inst(VCvtF16F32, c, &[b]),
        inst(VAddF16, c, &[c, c]),
    ];
    let memory = vec![
        inst(VLshlrevB32, a, &[int(2), id]),
        inst(DsReadB32, b, &[a]),
        inst(VAddU32, b, &[b, id]),
        inst(DsWriteB32, Operand::None, &[a, b]),
    ];
    [("integer", integer), ("float", float), ("LDS", memory)]
}

/// The kernel `loop`, which repeats `body`, and the function `nothing`.
fn program(target: Target, body: &[Inst], iterations: u32) -> Result<Program, Box<dyn Error>> {
    let counter = Sgpr(4);
    let mut repeated =
        [body, &[inst(SSubU32, counter, &[counter, int(1)]), Inst::new(SCbranchScc0)]].concat();
    let length = offsets(&repeated, target)[repeated.len()];
    repeated[body.len() + 1].mods.imm = -(length as i32);
    let start = [
        inst(SMovB32, counter, &[Literal(iterations - 1)]),
        inst(SMovB32, Sgpr(5), &[Literal(0x9e37_79b9)]),
    ];

    let user_sgprs = Inputs::default().user_sgprs(target);
    let descriptor =
        Descriptor { lds_bytes: 256, sgprs: 16, vgprs: 32, user_sgprs, ..Descriptor::default() };
    let kernel = Kernel {
        descriptor,
        arguments: Vec::new(),
        kernarg_alignment: 4,
        max_workgroup_size: 64,
        required_workgroup_size: None,
        uniform_workgroups: false,
    };
    let function = |name: &str, kernel, code| Function {
        name: name.into(),
        linkage: Linkage::Global,
        alignment: 4,
        kernel,
        code,
        references: Vec::new(),
    };
    let functions = vec![
        function("loop", Some(kernel), [&start, &repeated[..], &[Inst::new(SEndpgm)]].concat()),
        function("nothing", None, vec![inst(SSetpcB64, Operand::None, &[Sgpr(30)])]),
    ];
    Ok(Program::load(&object::Program::new(target, functions).code_object()?)?)
}

/// The shortest time that `job` takes on a new device.
fn best(
    program: &Program,
    job: impl Fn(&mut Device<'_>) -> Result<Stats, halfwave_simulator::Error>,
) -> Result<(Duration, Stats), Box<dyn Error>> {
    let mut best = (Duration::MAX, Stats::default());
    for _ in 0..200 {
        let start = Instant::now();
        let stats = job(&mut Device::new(program, Options::default()))?;
        best = (best.0.min(start.elapsed()), stats);
    }
    Ok(best)
}

fn main() -> Result<(), Box<dyn Error>> {
    let dispatch = Dispatch {
        kernel: "loop",
        workgroups: [1; 3],
        workgroup_size: [64, 1, 1],
        dynamic_lds: 0,
        arguments: Arguments::Raw(&[]),
    };
    for target in [Target::GFX900, Target::GFX1100] {
        println!("{}", target.name());
        for (name, body) in bodies() {
            let (time, stats) =
                best(&program(target, &body, ITERATIONS)?, |device| device.dispatch(&dispatch))?;
            println!(
                "  {name:<10}{:>7.0} million lane operations a second",
                stats.lane_operations as f64 / time.as_secs_f64() / 1e6
            );
        }
        let empty = program(target, &[], 1)?;
        let (dispatching, _) = best(&empty, |device| device.dispatch(&dispatch))?;
        let (calling, _) = best(&empty, |device| Ok(device.call(&Call::new("nothing"))?.stats))?;
        for (name, time) in [("dispatch", dispatching), ("call", calling)] {
            println!("  {name:<10}{:>7.1} microseconds", time.as_secs_f64() * 1e6);
        }
    }
    Ok(())
}
