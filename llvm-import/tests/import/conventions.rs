//! The CLIF signatures that give LLVM's placement of arguments and results.

use crate::function;
use halfwave_gpu_ir::{AddressSpace, ParamKind};

#[track_caller]
fn assert_signature(header: &str, body: &str, expected: &str) {
    let signature = &function(&format!("define {header} {{ {body} }}")).body.signature;
    assert_eq!(signature.to_string(), format!("{expected} fast"));
}

#[test]
fn callable_functions_are_flattened() {
    let cases = [
        ("void @f(i1 zeroext, i16 signext, i24, i96)", "(i8 uext, i16 sext, i32, i64, i32)"),
        (
            "void @f(<3 x half>, <7 x bfloat>, <3 x i8>)",
            "(f16x2, f16, i16x4, i16x2, i16, i8, i8, i8)",
        ),
        ("{ float, [2 x i1] } @f({}, ptr addrspace(7))", "(i32x4, i32) -> f32, i8, i8"),
        ("<16 x double> @f(ptr addrspace(3))", "(i32) -> f64x16"),
        ("void @f(ptr addrspace(5) byval([5 x i8]), i8)", "(i32 sarg(8), i8)"),
        ("<17 x double> @f(ptr)", "(i32, i64)"),
    ];
    for (header, expected) in cases {
        assert_signature(header, "unreachable", expected);
    }
}

#[test]
fn kernel_arguments_keep_their_size_and_alignment() {
    let kernel = function(
        "define amdgpu_kernel void @k(i1, i48, <3 x i16>, ptr addrspace(3), i128, <9 x i1>,
                                      {i8, double}, ptr addrspace(4) byref([3 x i8]) align 32) { ret void }",
    );
    assert_eq!(kernel.body.signature.to_string(), "(i8, i64, i16x4, i32, i64, i64, i64, i64) fast");
    let described: Vec<_> =
        kernel.params[3..].iter().map(|param| (param.kind, 1 << param.align_log2)).collect();
    let reference = ParamKind::ByReference;
    let lds = ParamKind::Pointer(AddressSpace::Lds);
    assert_eq!(
        described,
        [(lds, 1), (reference(16), 8), (reference(2), 2), (reference(16), 8), (reference(3), 32)]
    );
}

#[test]
fn kernel_arguments_are_aligned_as_llvm_aligns_them() {
    let kernel = function(
        "define amdgpu_kernel void @k(ptr addrspace(7), ptr addrspace(4) byref(i8) align(64)) {
           ret void
         }",
    );
    let alignments: Vec<_> = kernel.params.iter().map(|param| 1 << param.align_log2).collect();
    assert_eq!(alignments, [16, 64]);
}

#[test]
fn a_shader_drops_unused_inputs() {
    assert_signature(
        "amdgpu_ps half @s(float, i32 inreg, half %x)",
        "ret half %x",
        "(i32, f16) -> f16",
    );
    assert_signature("amdgpu_ps i32 @s(float, i32 inreg %x)", "ret i32 %x", "(i64, i32) -> i32");
    let shader = function(
        "define amdgpu_ps {float, i32, double, bfloat, <2 x bfloat>} @s() { unreachable }",
    );
    assert_eq!(shader.scalar_results, [false, true, true, false, true]);
    assert!(!shader.float_mode.ieee);
}
