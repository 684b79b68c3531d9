//! Bad, unsupported and oversized input gets an error that names the cause, at its place.

use crate::assert_refused;
use halfwave_gpu_ir::ErrorKind::{Invalid, Limit, Syntax, Unsupported};
use halfwave_llvm_import::import;

fn in_function(body: &str) -> String {
    format!("define void @f(i32 %n, ptr %p) {{\nentry:\n  {body}\n  ret void\n}}")
}

#[test]
fn instructions() {
    let cases = [
        ("%a = add i32 %n ^1", Syntax, "expected `,`, found `1`"),
        ("%a = fadd float 1.0, ^0xH3C00", Syntax, "a value of float"),
        ("%a = load i32, ptr %p, align ^3", Syntax, "power of two"),
        ("%a = add i32 1, 1\n^next:", Syntax, "ends the block"),
        ("%a = add i32 ^%b, 1", Invalid, "%b is not defined"),
        ("^%n = add i32 1, 1", Invalid, "%n is defined twice"),
        ("%a = ^add i64 %n, 1", Invalid, "%n is i32, but is used as i64"),
        ("%a = ^add i32 %a, 1", Invalid, "not defined on every path"),
        ("%a = ^fadd i32 %n, %n", Invalid, "does not take i32"),
        ("%a = ^zext i32 %n to i8", Invalid, "cannot convert i32 to i8"),
        ("%a = ^bitcast i32 %n to <3 x i8>", Invalid, "cannot convert"),
        ("%a = freeze <2 x i8> <i8 1, ^i9 1>", Invalid, "must be i8"),
        ("%a = ^extractvalue {i8} poison, 1", Invalid, "no member 1"),
        ("^br label %entry\nnext:", Invalid, "not a block that can be jumped to"),
        (
            "br label %next\nnext: %a = ^phi i8 [0, %next]",
            Invalid,
            "no value for the jump on line 3",
        ),
        ("^switch i32 %n, label %a [i32 1, label %a i32 1, label %a]\na:", Invalid, "same value"),
        ("^ret i32 %n\nnext:", Invalid, "returns void"),
        ("^call void @g()", Invalid, "@g is not defined"),
        ("^invoke void @g() to label %a unwind label %b", Unsupported, "`invoke`"),
        ("%a = ^call double @llvm.exp.f64(double 1.0)", Unsupported, "@llvm.exp.f64 has no form"),
        ("%a = ^call i32 @llvm.amdgcn.ds.swizzle(i32 1, i32 %n)", Unsupported, "needs a constant"),
        ("call void @f(i32 1, ptr %p) [ ^\"deopt\"() ]", Unsupported, "deopt"),
        ("%a = freeze ^fp128 poison", Unsupported, "`fp128`"),
        ("%a = freeze <^vscale x 2 x i8> poison", Unsupported, "`vscale`"),
        ("%a = ^call double @llvm.pow(double 1.0, double 1.0)", Unsupported, "has no form"),
        ("%a = freeze ^<2 x i129> poison", Unsupported, "cannot hold i129"),
        ("%a = ^alloca i8, i32 %n", Unsupported, "variable size"),
        ("%a = ^load i8, ptr addrspace(2) null", Unsupported, "address space 2"),
        ("%a = ^load atomic i32, ptr %p acquire, align 2", Unsupported, "aligned"),
        ("%a = atomicrmw ^mul ptr %p, i32 1 monotonic", Unsupported, "`mul`"),
        ("fence syncscope(^\"galaxy\") acquire", Unsupported, "galaxy"),
        (
            "br label %l\nl: %a = alloca i8\n^store ptr %a, ptr %p\nbr label %l\nend:",
            Unsupported,
            "alloca in a loop",
        ),
        (
            "br label %l\nl: %a = alloca i8\n%b = call ptr @llvm.ptrmask(ptr %a, i64 -1)
             ^store ptr %b, ptr %p\nbr label %l\nend:",
            Unsupported,
            "alloca in a loop",
        ),
    ];
    for (body, kind, cause) in cases {
        assert_refused(&in_function(body), kind, cause);
    }
}

#[test]
fn modules() {
    let cases = [
        ("^function %f() {", Syntax, "found `function`"),
        ("declare ^/* void @f()", Syntax, "the function's name"),
        ("!0 = !^{!\"open}", Syntax, "not closed"),
        ("define void @f() {\n  ret void\n^", Syntax, "the end of the text"),
        ("@g = global i8 0\n^@g = global i8 1", Invalid, "@g is defined twice"),
        ("%t = type opaque\n^@g = global %t zeroinitializer", Invalid, "opaque"),
        ("^target triple = \"x86_64-linux\"", Unsupported, "not an AMD GPU"),
        ("^module asm \"nop\"", Unsupported, "assembly"),
        ("define ^amdgpu_vs void @f() { ret void }", Unsupported, "`amdgpu_vs`"),
        ("define void ^@f(...) { ret void }", Unsupported, "variable number"),
        ("define void @f() ^naked { ret void }", Unsupported, "`naked`"),
        (
            "define void @f() ^\"denormal-fp-math\"=\"positive-zero\" { ret void }",
            Unsupported,
            "denormal",
        ),
        (
            "define void ^@f() \"target-cpu\"=\"gfx1100\" \"target-features\"=\"+wavefrontsize64\" { ret void }",
            Unsupported,
            "wave64",
        ),
        (
            "declare void @g()\ndefine void @f() { ^call void @g()\nret void }",
            Unsupported,
            "not defined",
        ),
        ("^@g = addrspace(3) global i8 0", Unsupported, "LDS"),
        ("@g = ^thread_local global i8 0", Unsupported, "`thread_local`"),
        (
            "@g = addrspace(3) global i8 poison, ^!absolute_symbol !{i32 0, i32 1}",
            Unsupported,
            "absolute_symbol",
        ),
        (
            "define void @f(i32 ^\"amdgpu-hidden-argument\") { ret void }",
            Unsupported,
            "hidden-argument",
        ),
        ("define amdgpu_kernel void @k() ^!associated !{} { ret void }", Unsupported, "associated"),
        (
            "define amdgpu_kernel void @k() !reqd_work_group_size !{i32 8, i32 8^} { ret void }",
            Invalid,
            "three numbers",
        ),
        (
            "define amdgpu_kernel void @k(i32, ptr) !kernel_arg_base_type !0 { ret void }
             !0 = !{!\"int\", ^!\"image2d_array_t\"}",
            Unsupported,
            "image2d_array_t",
        ),
        ("^@llvm.global_ctors = appending global [1 x ptr] [ptr @f]", Unsupported, "constructors"),
    ];
    for (text, kind, cause) in cases {
        assert_refused(text, kind, cause);
    }
}

#[test]
fn attributes_that_are_not_obeyed() {
    let attributes = [
        r#""amdgpu-dx10-clamp"="false""#,
        r#""amdgpu-lds-size"="64""#,
        r#""amdgpu-gds-size"="4""#,
        r#""InitialPSInputAddr"="2""#,
        r#""device-init""#,
        r#""runtime-handle"="handle""#,
        r#""instrument-function-entry-inlined"="mcount""#,
    ];
    for attribute in attributes {
        let text =
            format!("define void @f() #0 {{ ret void }}\nattributes #0 = {{ ^{attribute} }}");
        assert_refused(&text, Unsupported, attribute.split('"').nth(1).unwrap());
    }
}

#[test]
fn hidden_arguments_of_another_system() {
    let function = in_function("^call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()");
    let text = format!("target triple = \"amdgcn-mesa-mesa3d\"\n{function}");
    assert_refused(&text, Unsupported, "mesa3d");
}

#[test]
fn a_chain_of_tail_calls() {
    let calling = |callee: &str| format!("define void @f(ptr %p) {{ {callee}(ptr %p)\nret void }}");
    assert_refused(&calling("^musttail call void @f"), Unsupported, "`musttail`");
    assert_refused(&calling("^musttail call void %p"), Unsupported, "`musttail`");
    assert!(import(&calling("tail call void @f")).is_ok());
    let leaf = "define void @leaf(ptr) { ret void }";
    assert!(import(&format!("{leaf}\n{}", calling("musttail call void @leaf"))).is_ok());
}

#[test]
fn what_is_named_must_be_there() {
    let cases = [
        "define void @f() ^#0 { ret void }",
        "define void @f() #0 { call void @f() ^#1\nret void }\nattributes #0 = {}",
        "declare void @f() ^#0",
        "@g = global i8 0 ^#0",
        "define void @f() !dbg ^!0 { ret void }",
        "define void @f() { ret void, !unknown ^!7 }\n!8 = !{}",
        "define void @f() { #dbg_value(i8 0, ^!1, !DIExpression(), !1)\nret void }",
        "declare !dbg ^!0 void @f()",
        "@g = global i8 0, !dbg ^!0",
        "!llvm.module.flags = !{^!0}",
        "!0 = !DILocation(line: 1,\n scope: ^!1)",
    ];
    for text in cases {
        assert_refused(text, Invalid, "is not defined");
    }
    assert!(import("!0 = !{!\"1\", !\"!2\"} ; !3").is_ok());
    assert!(import("define void @f() #0 { ret void }\nattributes #1 = {}").is_ok());
}

#[test]
fn a_module_cannot_be_cut_short_after_its_first_function() {
    let function = "define void @f(ptr %p) #0 {\n  store i8 0, ptr %p, !tbaa !1\n  ret void\n}";
    let rest = r#"
        declare void @g() #1
        attributes #0 = { nounwind "amdgpu-ieee"="false" }
        attributes #1 = { nounwind }
        !llvm.module.flags = !{!0}
        !0 = !{i32 1, !"amdhsa_code_object_version", i32 500}
        !1 = !{!2, !2, i64 0}
        !2 = distinct !DIBasicType(name: "char")"#;
    for end in 0..=rest.len() {
        let text = format!("{function}{}", &rest[..end]);
        assert_eq!(import(&text).is_ok(), end == rest.len(), "{text}");
    }
}

/// Version 4 has the grid's offset where version 5 has its size.
#[test]
fn hidden_arguments_of_an_older_layout() {
    let module = |call: &str, version: u32| {
        format!(
            "{}
            !llvm.module.flags = !{{!0, !1}}
            !0 = !{{i32 1, !\"wchar_size\", i32 4}}
            !1 = !{{i32 1, !\"amdgpu_code_object_version\", i32 {version}}}",
            in_function(&format!("{call}.ptr()"))
        )
    };
    let call = "call ptr addrspace(4) @llvm.amdgcn";
    assert_refused(&module(&format!("^{call}.implicitarg"), 400), Unsupported, "version 4");
    assert!(import(&module(&format!("{call}.implicitarg"), 500)).is_ok());
    assert!(import(&module(&format!("{call}.dispatch"), 400)).is_ok());
}

#[test]
fn limits() {
    let deep_type = format!("{}^{}", "{".repeat(64), "{".repeat(100_000));
    let chain: String = (0..100_000).map(|n| format!("%t{n} = type {{ %t{} }}\n", n + 1)).collect();
    let table = |name| {
        format!("@{name} = global {{[200000000 x i8], i8}} {{[200000000 x i8] poison, i8 1}}\n")
    };
    let lines = |count: u32, line: fn(u32) -> String| (0..count).map(line).collect::<String>();
    let addresses = |n| format!("@g{n} = global <1024 x ptr> splat (ptr @g0)\n");
    let variable = |n| format!("@g{n} = global i8 0\n");
    let case = |n| format!("i32 {n}, label %a\n");
    let cases = [
        (in_function("%a = ^add i2049 0, 0"), "2048 bits"),
        (in_function("%a = freeze ^<1025 x i8> poison"), "1024 elements"),
        (in_function("%a = ^load [4097 x i8], ptr %p"), "4096 scalars"),
        (in_function("%a = ^alloca [4294967296 x [4294967296 x i8]]"), "bytes in a variable"),
        (in_function(&format!("%a = ^fneg half 0.{}", "1".repeat(1024))), "characters"),
        (format!("@g = global {deep_type}"), "nesting"),
        ("@a = internal alias i8, ptr @a\n^@g = global ptr @a".to_owned(), "steps from an alias"),
        (format!("{chain}^@g = global %t0 poison"), "nesting"),
        ("%t = type { %t }\n^@g = global %t poison".to_owned(), "nesting"),
        ("define void ^@f([4096 x i8], i8) { ret void }".to_owned(), "4096 arguments"),
        (format!("{}^{}", table("a"), table("b")), "initial values"),
        (format!("{}^{}", lines(1024, addresses), addresses(1024)), "addresses in initial values"),
        (format!("{}^{}", lines(1 << 18, variable), variable(1 << 18)), "functions and variables"),
        (in_function(&format!("^switch i32 %n, label %a [{}]\na:", lines(65537, case))), "cases"),
        (format!("declare{}^ x", " x".repeat((1 << 24) - 1)), "tokens"),
        (in_function(&format!("{}^unreachable", "unreachable ".repeat(5 << 19))), "instructions"),
    ];
    for (text, cause) in cases {
        assert_refused(&text, Limit, cause);
    }
}

#[test]
fn small_text_cannot_expand_without_bound() {
    let phis: String = (0..16).map(|_| "phi [4096 x i8] [zeroinitializer, %entry]\n").collect();
    let cases = [
        (
            in_function(&"insertvalue [4096 x i8] poison, i8 0, 0\n".repeat(2000)),
            "scalars in one function",
        ),
        (in_function(&"store [4096 x i8] zeroinitializer, ptr %p\n".repeat(600)), "instructions"),
        (in_function(&format!("br label %next\nnext: {phis}")), "phis"),
        (" ".repeat((1 << 27) + 1), "bytes of text"),
    ];
    for (text, cause) in cases {
        let error = import(&text).expect_err(cause);
        assert!(error.kind() == Limit && error.message().contains(cause), "{error}");
    }
}
