//! Dispatch: what a kernel starts with, barriers, and launches that are refused.

use halfwave_machine_code::object::{
    self, ArgumentKind, BufferSpace, Descriptor, Hidden, Input, Inputs, Kernel,
};
use halfwave_simulator::{Argument, Arguments, Dispatch, RegisterFile};

use crate::support::*;

const LDS_BYTES: u32 = 512;

/// The kernel `f(out, n: i32)`. It starts with `out` in `s[4:5]`, the argument segment in `s[0:1]`
/// and the workgroup's y in `s6`; after `body` it stores `v3` at `out + 4 * v2`.
pub fn kernel_object(target: Target, body: &[Inst]) -> Vec<u8> {
    let inputs: Inputs =
        [Input::KernargSegmentPtr, Input::WorkgroupIdX, Input::WorkgroupIdY].into_iter().collect();
    let user_sgprs = inputs.user_sgprs(target);
    let descriptor = Descriptor {
        lds_bytes: LDS_BYTES,
        kernarg_bytes: 16 + Hidden::BLOCK_BYTES,
        sgprs: 16,
        vgprs: 8,
        inputs,
        user_sgprs,
        last_workitem_id: 1,
        ..Descriptor::default()
    };
    let explicit = |offset, size, kind| object::Argument { name: None, offset, size, kind };
    let arguments = vec![
        explicit(0, 8, ArgumentKind::GlobalBuffer(BufferSpace::Global)),
        explicit(8, 4, ArgumentKind::ByValue),
        object::Argument::hidden(Hidden::BlockCountY, 16),
    ];
    let kernel = Kernel {
        descriptor,
        arguments,
        kernarg_alignment: 8,
        max_workgroup_size: 128,
        required_workgroup_size: None,
        uniform_workgroups: false,
    };
    let entry = [
        op(SMovB32, [s(6)], [s(user_sgprs as u8 + 1)]),
        op(SLoadDwordx2, [s(4)], [NONE, NONE, s(0)]),
    ];
    let exit = [
        op(VLshlrevB32, [v(2)], [int(2), v(2)]),
        op(GlobalStoreDword, [], [v(2), v(3), s(4)]),
        Inst::new(SEndpgm),
    ];
    code_object(target, [&entry, body, &exit].concat(), Some(kernel))
}

pub fn kernel(target: Target, body: &[Inst]) -> Program {
    Program::load(&kernel_object(target, body)).unwrap()
}

fn run(
    program: &Program,
    seed: u64,
    change: impl FnOnce(&mut Dispatch<'_>),
) -> Result<Vec<u32>, Error> {
    let mut device = Device::new(program, Options { seed, ..Options::default() });
    let out = device.allocate(&[0; 512]);
    let arguments = [Argument::Pointer(out), Argument::I32(7)];
    let mut dispatch = Dispatch {
        kernel: "f",
        workgroups: [1; 3],
        workgroup_size: [128, 1, 1],
        dynamic_lds: 0,
        arguments: Arguments::Typed(&arguments),
    };
    change(&mut dispatch);
    device.dispatch(&dispatch)?;
    Ok(device
        .read(out, 512)?
        .as_chunks()
        .0
        .iter()
        .map(|&bytes| u32::from_le_bytes(bytes))
        .collect())
}

#[test]
fn ids_and_a_partial_wave() {
    for target in [Target::GFX900, Target::GFX942, Target::GFX1100] {
        let unpack = [
            op(VBfeU32, [v(1)], [v(0), int(10), int(10)]),
            op(VBfeU32, [v(0)], [v(0), int(0), int(10)]),
        ];
        let index = [
            op(VMadU32U24, [v(2)], [v(1), int(10), v(0)]),
            op(VLshlOrB32, [v(3)], [v(1), int(8), v(0)]),
        ];
        let body =
            [if target.processor.packed_workitem_ids { &unpack[..] } else { &[] }, &index].concat();
        let out = run(&kernel(target, &body), 0, |dispatch| dispatch.workgroup_size = [10, 7, 1])
            .unwrap();
        assert_eq!(
            out,
            (0..128)
                .map(|item| if item < 70 { (item / 10) << 8 | (item % 10) } else { 0 })
                .collect::<Vec<_>>()
        );
    }
}

#[test]
fn only_listed_hidden_arguments_arrive() {
    let read = |hidden: Hidden| {
        let load = op(SLoadDword, [s(7)], [NONE, NONE, s(0)]).with_imm(16 + hidden.offset() as i32);
        let program = kernel(
            Target::GFX1100,
            &[load, op(VMovB32, [v(2)], [s(6)]), op(VMovB32, [v(3)], [s(7)])],
        );
        run(&program, 0, |dispatch| dispatch.workgroups = [2, 3, 1]).unwrap()[..4].to_vec()
    };
    assert_eq!(read(Hidden::BlockCountY), [3, 3, 3, 0]);
    assert_ne!(read(Hidden::BlockCountX)[0], 2);
}

#[test]
fn a_barrier_lets_waves_exchange_through_lds() {
    let exchange = |between| {
        let write = [
            op(VMovB32, [v(2)], [v(0)]),
            op(VLshlrevB32, [v(4)], [int(2), v(0)]),
            op(DsWriteB32, [], [v(4), v(0)]),
        ];
        let read =
            [between, op(VXorB32, [v(4)], [Literal(256), v(4)]), op(DsReadB32, [v(3)], [v(4)])];
        let program = kernel(Target::GFX900, &[write, read].concat());
        [0, 1].map(|seed| {
            run(&program, seed, |_| ()).unwrap()
                == (0..128).map(|item| item ^ 64).collect::<Vec<_>>()
        })
    };
    assert_eq!(exchange(Inst::new(SBarrier)), [true; 2]);
    assert_eq!(exchange(control(SNop, 0)), [false; 2]);
}

#[test]
fn a_register_beyond_the_descriptor_is_a_fault() {
    let beyond = |inst| fault(run(&kernel(Target::GFX900, &[inst]), 0, |_| ()));
    assert_eq!(
        beyond(op(VLshlrevB64, [v(7)], [int(0), v(0)])),
        Fault::Register { file: RegisterFile::Vector, needed: 9, granted: 8 }
    );
    assert!(matches!(
        beyond(op(SMovB32, [s(40)], [int(0)])),
        Fault::Register { file: RegisterFile::Scalar, needed: 41, .. }
    ));
}

#[test]
fn a_launch_that_does_not_fit_is_refused_with_its_cause() {
    let program = kernel(Target::GFX900, &[]);
    let refused = |change: fn(&mut Dispatch<'_>), cause: &str| {
        let error = run(&program, 0, change).unwrap_err().to_string();
        assert!(error.starts_with("cannot launch") && error.contains(cause), "{error}");
    };
    refused(|dispatch| dispatch.kernel = "g", "no kernel `g`");
    refused(|dispatch| dispatch.workgroup_size = [65, 2, 1], "allows 128 work-items");
    refused(|dispatch| dispatch.workgroups = [1, 0, 1], "empty grid");
    refused(|dispatch| dispatch.workgroups = [u32::MAX, 1, 1], "2^32");
    refused(|dispatch| dispatch.dynamic_lds = 65536 - LDS_BYTES + 1, "65537 bytes of LDS");
    refused(|dispatch| dispatch.arguments = Arguments::Raw(&[0; 8]), "takes 12 bytes");
    refused(
        |dispatch| dispatch.arguments = Arguments::Typed(&[Argument::I32(0)]),
        "takes 2 arguments",
    );
    refused(
        |dispatch| dispatch.arguments = Arguments::Typed(&[Argument::I32(0), Argument::I32(0)]),
        "argument 0 of `f` has 8 bytes",
    );
    assert!(matches!(Program::load(b"not an ELF file"), Err(Error::Load(_))));
}
