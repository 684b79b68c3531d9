//! Fuses an expression into one kernel, and runs that on the simulator.

use crate::Result;
use crate::expression::Tensor;
use halfwave_isa_amdgpu::Compiled;
use halfwave_isa_amdgpu::prelude::*;
use halfwave_simulator::{Argument, Arguments, Device, Dispatch, Program};

pub const KERNEL: &str = "fused";
const WORKGROUP_SIZE: [u32; 3] = [256, 1, 1];

/// A kernel that takes the number of elements, the output, and then `inputs` tensors.
pub fn fuse(expression: &Tensor, inputs: usize) -> Function {
    let global = AddressSpace::Global;
    let kernel = Prototype::kernel(KERNEL, Kernel::with_workgroup_size(WORKGROUP_SIZE));
    let kernel = (0..=inputs).fold(kernel.value(types::I32), |kernel, _| kernel.pointer(global));
    kernel.define(|b, params| {
        let (count, output, inputs) = (params[0], params[1], &params[2..]);
        let (body, exit) = (b.create_block(), b.create_block());
        let i = b.global_id_x();
        let inside = b.ins().icmp(IntCC::UnsignedLessThan, i, count);
        b.ins().brif(inside, body, &[], exit, &[]);

        b.switch_to_block(body);
        let elements: Vec<_> =
            inputs.iter().map(|&input| b.load_element(global, types::I16, input, i)).collect();
        let result = expression.emit(b, &elements);
        b.store_element(global, result, output, i);
        b.ins().jump(exit, &[]);

        b.switch_to_block(exit);
        b.ins().return_(&[]);
    })
}

/// The kernel's output for `inputs`, which have one length.
pub fn run(compiled: &Compiled, inputs: &[Vec<u16>]) -> Result<Vec<u16>> {
    let program = Program::load(compiled.code_object())?;
    let mut device = Device::new(&program, Default::default());
    let count = inputs[0].len();
    let output = device.allocate_junk(2 * count);
    let mut arguments = vec![Argument::I32(count.try_into()?), Argument::Pointer(output)];
    for input in inputs {
        let bytes: Vec<_> = input.iter().flat_map(|element| element.to_le_bytes()).collect();
        arguments.push(Argument::Pointer(device.allocate(&bytes)));
    }
    device.dispatch(&Dispatch {
        kernel: KERNEL,
        workgroups: [u32::try_from(count)?.div_ceil(WORKGROUP_SIZE[0]), 1, 1],
        workgroup_size: WORKGROUP_SIZE,
        dynamic_lds: 0,
        arguments: Arguments::Typed(&arguments),
    })?;
    let (halves, _) = device.read(output, 2 * count)?.as_chunks();
    Ok(halves.iter().map(|&bytes| u16::from_le_bytes(bytes)).collect())
}
