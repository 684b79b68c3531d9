//! IR that was made for one target is refused for another, where that could change its results.

use crate::try_compile;
use halfwave_gpu_ir::ErrorKind;
use halfwave_isa_amdgpu::Passes;
use halfwave_machine_code::Target;

const ALL: &str =
    "hawaii gfx900 gfx906 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1201 gfx1100/64 gfx1201/64";
const WAVE32: &str = "gfx1030 gfx1100 gfx1201";
const WAVE64: &str = "hawaii gfx900 gfx906 gfx90a gfx942 gfx950 gfx1100/64 gfx1201/64";
const BALLOT: &str = "%r = call i64 @llvm.amdgcn.ballot(i1 true)";

fn kernel(attributes: &str, body: &str) -> String {
    format!(
        "define amdgpu_kernel void @k(ptr addrspace(3) %lds, ptr addrspace(8) %buffer, i32 %n) {attributes} {{
           {body}
           ret void
         }}"
    )
}

/// The names of the targets that `text` is not refused for as being made for another.
#[track_caller]
fn accepting(text: &str) -> String {
    let accepts = |&target: &Target| match try_compile(text, target, Passes::ALL) {
        Err(error) if error.message().contains("is written for") => {
            assert_eq!(error.kind(), ErrorKind::Unsupported);
            assert!(error.location().is_some() && error.help().is_some(), "{error}");
            false
        }
        result => result.map(|_| true).unwrap_or_else(|error| panic!("{error}, in\n{text}")),
    };
    let name = |target: Target| target.full_name().replace(":wavefrontsize64+", "/64");
    Target::PRIMARY.into_iter().filter(accepts).map(name).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_triple_binds() {
    let cases = [
        ("amdgcn", ALL),
        ("amdgpu", ALL),
        ("amdgpu7", "hawaii"),
        ("amdgpu9", "gfx900 gfx906"),
        ("amdgpu9.0c", "gfx900 gfx906"),
        ("amdgpu9.0a", "gfx90a"),
        ("amdgpu9.4", "gfx942 gfx950"),
        ("amdgpu9.42", "gfx942"),
        ("amdgpu11.51", "gfx1100 gfx1100/64"),
        ("amdgpu12.01", "gfx1201 gfx1201/64"),
    ];
    for (architecture, expected) in cases {
        let text = format!("target triple = \"{architecture}-amd-amdhsa\"\n{}", kernel("", ""));
        assert_eq!(accepting(&text), expected, "{architecture}");
    }
}

#[test]
fn attributes_bind_code_that_crosses_lanes() {
    let cases = [
        ("", ALL),
        (r#""target-cpu"="generic" "target-features"="+dpp,-wavefrontsize32""#, ALL),
        (r#""target-cpu"="hawaii""#, "hawaii"),
        (r#""target-cpu"="gfx942" "target-features"="+wavefrontsize64""#, "gfx942"),
        (r#""target-cpu"="gfx11-generic""#, "gfx1100 gfx1100/64"),
        (r#""target-cpu"="gfx1030""#, "gfx1030"),
        (r#""target-features"="+wavefrontsize32""#, WAVE32),
        (r#""target-features"="-wavefrontsize32,+wavefrontsize64""#, WAVE64),
    ];
    for (attributes, expected) in cases {
        assert_eq!(accepting(&kernel(attributes, BALLOT)), expected, "{attributes}");
    }
}

#[test]
fn only_some_operations_can_tell_targets_apart() {
    let made_for_gfx900 = |body| kernel(r#""target-cpu"="gfx900""#, body);
    let dpp = |control: u32, rows: u32| {
        format!(
            "call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %n, i32 {control}, i32 {rows}, i32 15, i1 false)"
        )
    };
    let (some_rows, broadcast, mirror) = (dpp(0x111, 3), dpp(0x142, 15), dpp(0x140, 15));
    let telling = [
        "call i32 @llvm.amdgcn.ds.bpermute(i32 128, i32 %n)",
        "call i32 @llvm.amdgcn.readfirstlane(i32 %n)",
        "call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)",
        "call void @llvm.amdgcn.wave.barrier()",
        "call void @llvm.amdgcn.s.waitcnt(i32 0)",
        "call i32 @llvm.amdgcn.raw.ptr.buffer.load(ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)",
        "load volatile i32, ptr addrspace(3) %lds",
        "atomicrmw add ptr addrspace(3) %lds, i32 1 syncscope(\"wavefront\") acq_rel",
        &some_rows,
        &broadcast,
    ];
    for body in telling {
        assert_eq!(accepting(&made_for_gfx900(body)), "gfx900 gfx906", "{body}");
    }
    let blind = [
        "store i32 64, ptr addrspace(3) %lds\ncall void @llvm.amdgcn.s.barrier()",
        "atomicrmw add ptr addrspace(3) %lds, i32 1 syncscope(\"workgroup\") acq_rel",
        "call i32 @llvm.amdgcn.ds.swizzle(i32 %n, i32 1055)",
        &mirror,
    ];
    for body in blind {
        assert_eq!(accepting(&made_for_gfx900(body)), ALL, "{body}");
    }
}

#[test]
fn a_caller_binds_its_callee_but_what_is_unused_binds_nothing() {
    let callee = format!("define internal void @f() {{ {BALLOT}\nret void }}");
    let caller = kernel(r#""target-cpu"="gfx942""#, "call void @f()");
    assert_eq!(accepting(&format!("{callee}\n{caller}")), "gfx942");
    let unused = r#"define internal void @g() "target-cpu"="gfx1201" { ret void }"#;
    assert_eq!(accepting(&format!("{unused}\n{}", kernel("", BALLOT))), ALL);
}

#[test]
fn a_wave_size_may_be_implied() {
    let narrow = "call i32 @llvm.amdgcn.ballot(i1 true)";
    assert_eq!(accepting(&kernel("", narrow)), WAVE32);
    assert_eq!(
        accepting(&kernel("", &format!("call i32 @llvm.amdgcn.wavefrontsize()\n{narrow}"))),
        ALL
    );
    let library = "@__oclc_wavefrontsize64 = weak_odr addrspace(4) constant i8 1";
    assert_eq!(accepting(&format!("{library}\n{}", kernel("", BALLOT))), WAVE64);
}
