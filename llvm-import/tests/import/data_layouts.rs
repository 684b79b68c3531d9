//! Sizes and offsets follow `target datalayout`.

use crate::{assert_refused, result_with};
use halfwave_gpu_ir::ErrorKind::Unsupported;

const POINTERS: &str = "p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32";
const NUMBERS: &str = "i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-\
                       v1024:1024-v2048:2048-n32:64-S32-A5-G1";

/// The offset of a `ty` after a byte, and its size.
fn measure(layout: &str, ty: &str) -> [u128; 2] {
    [format!("{{ i8, {ty} }}, ptr null, i32 0, i32 1"), format!("{ty}, ptr null, i32 1")].map(
        |step| {
            let body = format!("%p = getelementptr {step}\n%r = ptrtoint ptr %p to i32");
            result_with(&format!("target datalayout = \"{layout}\""), &body, "i32", 4)
        },
    )
}

#[test]
fn the_layouts_of_every_release_agree() {
    let buffers = "p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32";
    let layouts = [
        String::new(),
        format!("e-{POINTERS}-{NUMBERS}-ni:7"),
        format!("e-{POINTERS}-p7:160:256:256:32-p8:128:128-{NUMBERS}-ni:7:8"),
        format!("e-m:e-{POINTERS}-{buffers}-{NUMBERS}-ni:7:8:9"),
        format!("e-m:e-{POINTERS}-{buffers}-p10:32:32-p15:32:32-{NUMBERS}-ni:7:8:9"),
    ];
    let types = [
        ("i24", [4, 4]),
        ("i128", [8, 16]),
        ("<3 x i32>", [16, 16]),
        ("ptr addrspace(5)", [4, 4]),
        ("ptr addrspace(7)", [32, 32]),
        ("ptr addrspace(8)", [16, 16]),
    ];
    for layout in layouts {
        for (ty, expected) in types {
            assert_eq!(measure(&layout, ty), expected, "{ty} in {layout}");
        }
    }
}

#[test]
fn other_alignments_are_obeyed() {
    let cases = [
        ("i64:64-i128:128", "i128", [16, 16]),
        ("i64:64-i128:128", "i65", [16, 16]),
        ("e", "i64", [4, 8]),
        ("e", "i96", [4, 12]),
        ("i16:32", "[3 x i16]", [4, 12]),
        ("f64:32", "double", [4, 8]),
        ("f16:32", "bfloat", [4, 4]),
        ("v96:32", "<3 x float>", [4, 12]),
        ("a:64", "{ i8 }", [8, 8]),
        ("a:64", "<{ i8 }>", [1, 1]),
    ];
    for (layout, ty, expected) in cases {
        assert_eq!(measure(layout, ty), expected, "{ty} in {layout}");
    }
}

#[test]
fn initial_values_and_loads_follow_the_layout() {
    let others = "target datalayout = \"i16:32\"\n@g = global [2 x i16] [i16 1, i16 2]";
    assert_eq!(result_with(others, "%r = load i64, ptr @g", "i64", 8), 2 << 32 | 1);
    let body = "%a = load [2 x i16], ptr @g\n%r = extractvalue [2 x i16] %a, 1";
    assert_eq!(result_with(others, body, "i16", 2), 2);
}

#[test]
fn what_the_hardware_fixes_is_refused() {
    for entry in ["E", "p:32:32", "P1", "m:o", "Fi128", "i32:24", "z"] {
        assert_refused(&format!("^target datalayout = \"e-{entry}\""), Unsupported, entry);
    }
    let user = "define void @f(ptr addrspace(^3) %p) { ret void }";
    for layout in ["e", "p3:64:64", "p3:32:64", "p3:32:32:32:16"] {
        assert_eq!(measure(layout, "i32"), [4, 4], "no pointer into LDS is used");
        let line = format!("target datalayout = \"{layout}\"");
        assert_refused(&format!("{line}\n{user}"), Unsupported, "data layout");
        assert_refused(&format!("{}\n^{line}", user.replace('^', "")), Unsupported, "data layout");
    }
}
