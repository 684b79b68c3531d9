//! Programs from assembly text.

use halfwave_machine_code::object::{self, Descriptor, Hidden, Input, Inputs, Kernel};
use halfwave_machine_code::parse_assembly;
use halfwave_simulator::{Arguments, Dispatch};

use crate::support::*;

#[track_caller]
pub fn code(target: Target, text: &str) -> Vec<Inst> {
    parse_assembly(text, target).unwrap()
}

/// The kernel `f`, with 1 KiB of LDS. Its one argument is `hidden`, and `s[0:1]` points at that.
pub fn kernel(target: Target, hidden: Hidden, formats: &[&str], text: &str) -> Program {
    let inputs: Inputs = [Input::KernargSegmentPtr].into_iter().collect();
    let kernel = Kernel {
        descriptor: Descriptor {
            lds_bytes: 1024,
            kernarg_bytes: 8,
            sgprs: 16,
            vgprs: 16,
            inputs,
            user_sgprs: inputs.user_sgprs(target),
            ..Descriptor::default()
        },
        arguments: vec![object::Argument { offset: 0, ..object::Argument::hidden(hidden, 0) }],
        kernarg_alignment: 8,
        max_workgroup_size: 128,
        required_workgroup_size: None,
        uniform_workgroups: false,
    };
    let function = object::Function {
        name: "f".into(),
        linkage: object::Linkage::Global,
        alignment: 4,
        kernel: Some(kernel),
        code: code(target, &format!("{text}\ns_endpgm")),
        references: Vec::new(),
    };
    let mut program = object::Program::new(target, vec![function]);
    program.printf_formats = formats.iter().map(|&format| format.into()).collect();
    Program::load(&program.code_object().unwrap()).unwrap()
}

pub fn dispatch(device: &mut Device<'_>, workgroups: u32, items: u32) -> Result<(), Error> {
    let dispatch = Dispatch {
        kernel: "f",
        workgroups: [workgroups, 1, 1],
        workgroup_size: [items, 1, 1],
        dynamic_lds: 0,
        arguments: Arguments::Typed(&[]),
    };
    device.dispatch(&dispatch).map(drop)
}
