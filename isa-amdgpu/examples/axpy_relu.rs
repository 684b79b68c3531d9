//! Writes `axpy_relu.hsaco`: `y[i] = max(a * x[i] + y[i], 0)` for `i < n`, in bf16.

use halfwave_isa_amdgpu::prelude::*;

pub(crate) fn axpy_relu() -> Function {
    let global = AddressSpace::Global;
    let kernel = Prototype::kernel("axpy_relu", Kernel::with_workgroup_size([64, 1, 1]));
    let kernel = kernel.pointer(global).pointer(global).value(types::F32).value(types::I32);
    kernel.define(|b, params| {
        let (x, y, a, n) = (params[0], params[1], params[2], params[3]);
        let i = b.global_id_x();
        let inside = b.ins().icmp(IntCC::UnsignedLessThan, i, n);
        b.if_then(inside, |b| {
            let xi = b.load_element(global, types::I16, x, i); // A bf16 value is an i16.
            let yi = b.load_element(global, types::I16, y, i);
            let (a, zero) = (b.bf16_from_float(a), b.bf16_const(0.0));
            let sum = b.bf16_fma(a, xi, yi);
            let result = b.bf16_maxnum(sum, zero);
            b.store_element(global, result, y, i);
        });
        b.ins().return_(&[]);
    })
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut compiler = Compiler::new("gfx942".parse()?, Options::default());
    let compiled = compiler.compile(Module::from(axpy_relu()))?;
    println!("{}", compiled.assembly());
    Ok(std::fs::write("axpy_relu.hsaco", compiled.code_object())?)
}
