//! The functions of C's library that `cranelift-frontend` calls.

use cranelift_codegen::ir::LibCall;
use halfwave_isa_amdgpu::gpu_ir::{Inlining, Linkage};
use halfwave_isa_amdgpu::prelude::*;
use types::{I8, I32, I64};

pub(crate) fn define(libcall: LibCall) -> Option<Function> {
    let (second, result, intrinsic) = match libcall {
        LibCall::Memcpy => (I64, I64, Some(Intrinsic::Memcpy)),
        LibCall::Memmove => (I64, I64, Some(Intrinsic::Memmove)),
        LibCall::Memset => (I32, I64, Some(Intrinsic::Memset)),
        LibCall::Memcmp => (I64, I32, None),
        _ => return None,
    };
    let prototype = Prototype::callable(format!(".L{libcall}")).value(I64).value(second).value(I64);
    let function = prototype.result(result).define(|b, params| {
        let [first, second, size] = [params[0], params[1], params[2]];
        let flat = b.ins().iconst(I32, AddressSpace::Flat as i64);
        let mut result = first;
        match intrinsic {
            Some(Intrinsic::Memset) => {
                let byte = b.ins().ireduce(I8, second);
                b.call_intrinsic(Intrinsic::Memset, &[first, byte, size, flat], &[]);
            }
            Some(copy) => _ = b.call_intrinsic(copy, &[first, second, size, flat, flat], &[]),
            None => result = compare(b, [first, second], size),
        }
        b.ins().return_(&[result]);
    });
    Some(Function { linkage: Linkage::Internal, inlining: Inlining::Always, ..function })
}

fn compare(b: &mut FunctionBuilder, arrays: [Value; 2], size: Value) -> Value {
    b.for_range(0, size, 1, [], |b, index, nothing| {
        let [left, right] = arrays.map(|array| {
            let byte = b.load_element(AddressSpace::Flat, I8, array, index);
            b.ins().uextend(I32, byte)
        });
        let difference = b.ins().isub(left, right);
        b.if_then(difference, |b| _ = b.ins().return_(&[difference]));
        nothing
    });
    b.ins().iconst(I32, 0)
}
