//! What flags, attributes and metadata become.

use crate::{function, import};
use halfwave_gpu_ir::{AddressSpace, Denormals, Inlining, Kernel, Linkage};

#[test]
fn promises_become_facts() {
    let text = r#"
        define void @f(ptr addrspace(1) noalias readonly align 16 %p, i32 %i, float %x) #0 {
          %a = add nuw nsw i32 %i, 1
          %b = getelementptr inbounds i16, ptr addrspace(1) %p, i32 %a
          %c = load i16, ptr addrspace(1) %b, align 8, !range !0, !invariant.load !{}, !nontemporal !{i32 1}
          %d = fdiv arcp float %x, %x, !fpmath !1
          %e = call range(i32 0, 64) i32 @llvm.amdgcn.workitem.id.x()
          %f = call i32 @llvm.ctlz.i32(i32 %i, i1 true)
          %g = atomicrmw fadd ptr addrspace(1) %p, float %x monotonic, !amdgpu.no.remote.memory !{}
          fence release, !mmra !2
          fence acquire, !mmra !{!2, !3}
          ret void
        }
        attributes #0 = { "no-nans-fp-math"="true" "no-infs-fp-math"="false" }
        !0 = !{i16 1, i16 1025}
        !1 = !{float 2.5}
        !2 = !{!"amdgpu-synchronize-as", !"local"}
        !3 = !{!"amdgpu-synchronize-as", !"global"}"#;
    let printed = halfwave_gpu_ir::print(&import(text));
    let directives: Vec<_> =
        printed.lines().filter_map(|line| Some(line.split_once(";! ")?.1)).collect();
    let expected = [
        "param 0 pointer=global noalias readonly align=16",
        "nuw nsw",
        "nsw",
        "inbounds same_object",
        "nontemporal align=8 leading_zeros=5",
        "nnan arcp ulps=2.5",
        "leading_zeros=26",
        "nonzero",
        "local_device align=4",
        "lds_only",
    ];
    assert_eq!(directives, expected);
    assert!(printed.contains("load.i16 notrap aligned readonly"));
}

#[test]
fn a_constant_moved_past_an_index_is_not_in_bounds() {
    let text = "define ptr @f(ptr %p, i64 %i) {
          %q = getelementptr inbounds [8 x i8], ptr %p, i64 1, i64 %i
          ret ptr %q
        }";
    assert!(!halfwave_gpu_ir::print(&import(text)).contains("inbounds"));
}

#[test]
fn unsafe_atomics_are_only_those_of_floats() {
    let text = r#"define void @f(ptr %p) "amdgpu-unsafe-fp-atomics"="true" {
          atomicrmw fadd ptr %p, float 1.0 monotonic
          atomicrmw xor ptr %p, i32 1 monotonic
          ret void
        }"#;
    let printed = halfwave_gpu_ir::print(&import(text));
    assert_eq!(printed.matches("coarse_grained local_device").count(), 1);
}

#[test]
fn launch_bounds() {
    let kernel = |rest: &str| {
        *function(&format!("define amdgpu_kernel void @k() {rest} {{ ret void }}"))
            .kernel()
            .unwrap()
    };
    assert_eq!(kernel(""), Kernel::default());
    let bounded = kernel(r#""amdgpu-flat-work-group-size"="1,256" "amdgpu-waves-per-eu"="4,8""#);
    assert_eq!(
        bounded,
        Kernel {
            max_workgroup_size: 256,
            min_waves_per_eu: 4,
            max_waves_per_eu: 8,
            ..Kernel::default()
        }
    );
    assert_eq!(
        kernel("!reqd_work_group_size !{i32 8, i32 4, i32 2}"),
        Kernel::with_workgroup_size([8, 4, 2])
    );
}

#[test]
fn denormal_modes() {
    use Denormals::{Dynamic, Flush, FlushOperands, FlushResults, Keep};
    let cases = [
        (r#""denormal-fp-math"="preserve-sign""#, Flush, Flush),
        (
            r#""denormal-fp-math-f32"="ieee,ieee" "denormal-fp-math"="preserve-sign,preserve-sign""#,
            Keep,
            Flush,
        ),
        (r#""denormal-fp-math-f32"="preserve-sign,ieee""#, FlushResults, Keep),
        (r#""denormal-fp-math-f32"="ieee,preserve-sign""#, FlushOperands, Keep),
        (r#""denormal-fp-math"="positive-zero,ieee""#, Keep, Keep),
        ("denormal_fpenv(float: preservesign)", Flush, Keep),
        ("denormal_fpenv(preservesign|preservesign, float: dynamic)", Dynamic, Flush),
    ];
    for (attributes, single, others) in cases {
        let mode = function(&format!("define void @f() {attributes} {{ ret void }}")).float_mode;
        assert_eq!((mode.f32_denormals, mode.f16_f64_denormals), (single, others), "{attributes}");
        assert_eq!(mode.bf16_denormals, others, "{attributes}");
    }
}

#[test]
fn unoptimised_functions_can_be_inlined() {
    let inlining =
        |rest: &str| function(&format!("define void @f() {rest} {{ ret void }}")).inlining;
    assert_eq!(inlining("noinline"), Inlining::Never);
    assert_eq!(inlining("noinline optnone"), Inlining::Auto);
    assert_eq!(inlining("alwaysinline"), Inlining::Always);
}

#[test]
fn variables() {
    let module = import(
        "@fixed = addrspace(3) global [3 x i16] poison
         @dynamic = external addrspace(3) global [0 x i8], align 64
         @table = addrspace(4) constant [1000 x i8] zeroinitializer
         @set_by_host = linkonce_odr addrspace(4) externally_initialized constant i16 258",
    );
    let found: Vec<_> = module
        .globals
        .values()
        .map(|g| (g.space, g.linkage, g.size, g.align, &g.data[..]))
        .collect();
    let expected = [
        (AddressSpace::Lds, Linkage::Internal, 6, 8, &[][..]),
        (AddressSpace::Lds, Linkage::Internal, 0, 64, &[]),
        (AddressSpace::Constant, Linkage::Export, 1000, 16, &[]),
        (AddressSpace::Global, Linkage::Export, 2, 2, &[2, 1]),
    ];
    assert_eq!(found, expected);
}
