//! What the runtime is told of a kernel.

use crate::{compile, load};
use halfwave_machine_code::Target;

#[test]
fn a_grid_of_whole_workgroups_is_asked_for() {
    let cases = [
        (r#""uniform-work-group-size"="true""#, true),
        (r#""uniform-work-group-size""#, true),
        (r#""uniform-work-group-size"="false""#, false),
        ("", false),
    ];
    for (attribute, expected) in cases {
        let text = format!("define amdgpu_kernel void @k() {attribute} {{ ret void }}");
        let object = load(&text, Target::GFX900);
        assert_eq!(object.kernels[0].kernel.uniform_workgroups, expected, "{attribute}");
    }
}

#[test]
fn each_kernel_has_its_own_cu_mode() {
    let text = r#"
        define amdgpu_kernel void @on() "target-features"="+dpp,+cumode" { ret void }
        define amdgpu_kernel void @off() "target-features"="+cumode,-cumode" { ret void }"#;
    let object = load(text, Target::GFX1100);
    assert_eq!(
        ["on", "off"].map(|name| object.kernel(name).unwrap().launch.wgp_mode),
        [false, true]
    );
    let assembly = compile(text, Target::GFX1100).assembly();
    let modes = assembly.lines().filter(|line| line.contains("workgroup_processor_mode"));
    assert_eq!(modes.filter_map(|line| line.chars().last()).collect::<String>(), "0101");
    assert!(!compile(text, Target::GFX942).assembly().contains("workgroup_processor_mode"));
}

#[test]
fn a_workgroup_in_cu_mode_fits_on_one_compute_unit() {
    let crowded = "%v = load volatile <128 x i32>, ptr addrspace(1) %p
        store volatile <128 x i32> %v, ptr addrspace(1) %p";
    for (body, callee) in [(crowded, ""), ("call void @f(ptr addrspace(1) %p)", crowded)] {
        let usage = |feature: &str| {
            let text = format!(
                r#"define internal void @f(ptr addrspace(1) %p) noinline {{ {callee}
                     ret void
                   }}
                   define amdgpu_kernel void @k(ptr addrspace(1) %q) "target-features"="{feature}" {{
                     %i = call i32 @llvm.amdgcn.workitem.id.x()
                     %p = getelementptr <128 x i32>, ptr addrspace(1) %q, i32 %i
                     {body}
                     ret void
                   }}"#
            );
            compile(&text, Target::GFX1100).function("k").unwrap().clone()
        };
        let (spread, confined) = (usage("-cumode"), usage("+cumode"));
        assert!(spread.vgprs > 128);
        // 1,024 work-items are 16 waves on each of the unit's two SIMDs.
        assert_eq!(confined.occupancy, 16, "{confined:?}");
    }
}

#[test]
fn an_alignment_in_parentheses_places_an_argument() {
    let text =
        "define amdgpu_kernel void @k(i8, ptr addrspace(4) align(32) byref(i8)) { ret void }";
    assert_eq!(load(text, Target::GFX942).kernels[0].kernel.arguments[1].offset, 32);
}

#[test]
fn the_formats_of_printf_are_listed() {
    let text = r#"define amdgpu_kernel void @k() { ret void }
        !llvm.printf.fmts = !{!0, !1}
        !0 = !{!"1:1:4:first"}
        !1 = !{!"2:0:second"}"#;
    let listed = "amdhsa.printf:\n  - !str \"1:1:4:first\"\n  - !str \"2:0:second\"\n";
    assert!(compile(text, Target::GFX942).assembly().contains(listed));
}
