//! Which symbols are kept, and what aliases stand for.

use crate::{assert_refused, import, result_with};
use halfwave_gpu_ir::ErrorKind::{Limit, Syntax, Unsupported};

fn names(text: &str) -> Vec<String> {
    let module = import(text);
    module.symbols().map(|symbol| module.name(symbol).to_owned()).collect()
}

#[test]
fn only_what_is_reached_must_be_defined() {
    let text = "define internal void @unused() { call void @missing()\n ret void }
        declare fp128 @also_unused(x86_fp80)
        @llvm.compiler.used = appending global [1 x ptr] [ptr @kept], section \"llvm.metadata\"
        define void @kept() { ret void }";
    assert_eq!(names(text), ["kept"]);
}

#[test]
fn only_what_is_reached_must_be_supported() {
    let definitions = [
        r#"define internal i8 @x(i8 %a) {
             %b = add i8 %a, 1, !range !{i8 0, i8 2}
             %c = call i8 asm ^unwind "} ;", "=v,0"(i8 %b)
             ret i8 %c
           }"#,
        "define linkonce_odr { i8, ^fp128 } @x() !note !{} { unreachable }",
        "define private ^amdgpu_gfx void @x() { ret void }",
        "define internal void @x() ^personality ptr @kept { ret void }",
        "define internal void @x(^target(\"a\") %a) { ret void }",
        "define internal void @x() #0 { ret void }\nattributes #0 = { ^naked }",
        "@x = internal ^thread_local global { i8 } { i8 1 }, align 4",
        "@x = internal ^ifunc void (), ptr @kept",
        "%inner = type { ^x86_fp80 }\n@x = internal global %inner zeroinitializer",
        "%outer = type { %inner }\n%inner = type { ^fp128 }\n@x = private global %outer poison",
    ];
    let kept = "define i8 @kept(i8 %a) { %b = add i8 %a, 200\n ret i8 %b }";
    for marked in definitions {
        let unused = marked.replace('^', "");
        assert_eq!(names(&format!("{unused}\n{kept}")), ["kept"]);
        assert_eq!(names(&format!("{kept}\n{unused}")), ["kept"]);
        let others = format!("{unused}\n{kept}");
        assert_eq!(result_with(&others, "%r = call i8 @kept(i8 1)", "i8", 1), 201);
        assert_refused(
            &format!("{marked}\n{kept}\n@user = global ptr @x"),
            Unsupported,
            "not supported",
        );
    }
    assert_refused("^%t = type { i4096 }\n@g = global %t poison", Limit, "2048 bits");
}

#[test]
fn what_the_host_can_name_or_is_malformed_is_never_skipped() {
    assert_refused(
        "define internal amdgpu_kernel void @k(^fp128) { ret void }",
        Unsupported,
        "fp128",
    );
    assert_refused(
        "@g = linkonce_odr externally_initialized global ^fp128 poison",
        Unsupported,
        "fp128",
    );
    assert_refused("define internal void @f() { ret i8 ^}", Syntax, "a value");
}

#[test]
fn a_copy_stands_in_only_for_a_constant() {
    let body = "%r = load i8, ptr @copy";
    assert_eq!(result_with("@copy = available_externally constant i8 7", body, "i8", 1), 7);
    let text = "@copy = available_externally global i8 7\n^@user = global ptr @copy";
    assert_refused(text, Unsupported, "not defined");
}

#[test]
fn an_alias_may_point_into_a_variable_through_others() {
    let others = "@table = addrspace(1) global [4 x i8] [i8 10, i8 20, i8 30, i8 40]
        @second = internal alias i8, getelementptr (i8, ptr addrspace(1) @table, i64 1)
        @flat = internal alias i8, addrspacecast (ptr addrspace(1) @second to ptr)
        @last = internal alias i8, ptr getelementptr (i8, ptr @flat, i64 2)
        @stored = global ptr @flat";
    let body = "%a = load i8, ptr @last
        %p = load ptr, ptr @stored
        %b = load i8, ptr %p
        %r = add i8 %a, %b";
    assert_eq!(result_with(others, body, "i8", 1), 60);
}

#[test]
fn the_callable_twin_of_an_opencl_kernel_is_kept_only_on_request() {
    let twin = "define protected void @__clang_ocl_kern_imp_k() { ret void }
        define amdgpu_kernel void @k() { ret void }";
    assert_eq!(names(twin), ["k"]);
    let listed = "@llvm.used = appending global [1 x ptr] [ptr @__clang_ocl_kern_imp_k]";
    let module = import(&format!("{twin}\n{listed}"));
    let linkages: Vec<_> = module.symbols().map(|symbol| module.linkage(symbol)).collect();
    assert_eq!(linkages, [halfwave_gpu_ir::Linkage::Export; 2]);
}
