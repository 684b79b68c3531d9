//! Runs an expression on this machine, through plain CLIF and Cranelift's JIT.

use crate::Result;
use crate::expression::Tensor;
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module as _, default_libcall_names};
use halfwave_isa_amdgpu::cranelift_codegen::Context;
use halfwave_isa_amdgpu::cranelift_codegen::ir::MemFlagsData;
use halfwave_isa_amdgpu::prelude::*;
use halfwave_isa_amdgpu::to_stock_clif;

/// The expression's value for `inputs`, which have one length.
pub fn run(expression: &Tensor, inputs: &[Vec<u16>]) -> Result<Vec<u16>> {
    let mut module = Module::new();
    let id = module.add_function(element(expression, inputs.len()));
    let mut context = Context::for_function(to_stock_clif(module)?.functions[id].body.clone());

    let mut jit = JITModule::new(JITBuilder::new(default_libcall_names())?);
    context.func.signature.call_conv = jit.isa().default_call_conv();
    let id = jit.declare_anonymous_function(&context.func.signature)?;
    jit.define_function(id, &mut context)?;
    jit.finalize_definitions()?;

    #[expect(unsafe_code, reason = "code made at run time can only be reached through a cast")]
    // SAFETY: the function has this signature in the host's convention, and `jit` outlives it. It
    // reads one element for each input, which is what a row holds.
    let evaluate = |row: &[u16]| unsafe {
        type Element = unsafe extern "C" fn(*const u16) -> u16;
        std::mem::transmute::<*const u8, Element>(jit.get_finalized_function(id))(row.as_ptr())
    };
    let row = |i: usize| inputs.iter().map(|input| input[i]).collect::<Vec<_>>();
    Ok((0..inputs[0].len()).map(|i| evaluate(&row(i))).collect())
}

/// A function from the address of one element of each input to that element of the result.
fn element(expression: &Tensor, inputs: usize) -> Function {
    let prototype = Prototype::callable("element").pointer(AddressSpace::Flat).result(types::I16);
    prototype.define(|b, params| {
        let load = |i| b.ins().load(types::I16, MemFlagsData::trusted(), params[0], 2 * i as i32);
        let elements: Vec<_> = (0..inputs).map(load).collect();
        let result = expression.emit(b, &elements);
        b.ins().return_(&[result]);
    })
}
