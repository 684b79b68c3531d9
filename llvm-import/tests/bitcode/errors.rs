//! Bitcode is refused for what its text is, and damaged bitcode never panics.

use super::{CONSTRUCTS, assemble, assemble_with_triton};
use halfwave_gpu_ir::{Error, ErrorKind};
use halfwave_llvm_import::{import, import_bitcode};

fn messages(error: &Error) -> Vec<&str> {
    error.all().map(Error::message).collect()
}

#[test]
fn what_text_refuses() {
    for (text, cause) in [
        (r#"target triple = "x86_64-linux-gnu""#, "not an AMD GPU"),
        (r#"target datalayout = "E""#, "data layout"),
        (r#"module asm "s_nop 0""#, "module-level assembly"),
        ("@v = thread_local addrspace(1) global i32 0", "thread_local"),
        ("@v = addrspace(1) global fp128 zeroinitializer", "fp128"),
        ("@v = addrspace(3) global i32 poison, !absolute_symbol !{i64 0, i64 1}", "absolute_symbol"),
        ("@v = addrspace(11) global i32 0", "address space"),
        ("@i = ifunc void (), ptr @f define ptr @f() { ret ptr null }", "ifunc"),
        ("define amdgpu_vs void @f() { ret void }", "amdgpu_vs"),
        ("define void @f() naked { unreachable }", "naked"),
        ("define void @f() prefix i32 1 { ret void }", "prefix"),
        ("define void @f() prologue i32 1 { ret void }", "prologue"),
        (r#"define void @f() gc "shadow-stack" { ret void }"#, "gc"),
        ("define void @f() personality ptr @f { ret void }", "personality"),
        (r#"define void @f() "amdgpu-gds-size"="4" { ret void }"#, "amdgpu-gds-size"),
        (r#"define void @f() "denormal-fp-math"="positive-zero" { ret void }"#, "positive-zero"),
        ("define void @f(ptr nest %p) { ret void }", "nest"),
        ("define void @f(ptr swiftself %p) { ret void }", "swiftself"),
        ("define void @f(ptr inalloca(i32) %p) { ret void }", "inalloca"),
        (r#"define void @f(i32 "amdgpu-hidden-argument" %x) { ret void }"#, "hidden-argument"),
        ("define void @f(<vscale x 2 x i32> %x) { ret void }", "vscale"),
        ("define void @f(<2048 x i8> %x) { ret void }", "elements in a vector"),
        ("define void @f(ptr %p) { indirectbr ptr %p, [] }", "indirectbr"),
        ("define void @f(ptr %p) {\n call void %p() [ \"deopt\"() ]\n ret void }", "deopt"),
        ("define void @f() {\n call void asm inteldialect \"\", \"\"()\n ret void }", "inteldialect"),
        ("define void @f(ptr %p) {\n musttail call void %p(ptr %p)\n ret void }", "musttail"),
        ("declare void @g() define void @f() {\n call void @g()\n ret void }", "not defined"),
        (
            r#"define amdgpu_kernel void @k(ptr addrspace(4) %s) !kernel_arg_base_type !{!"sampler_t"} { ret void }"#,
            "sampler_t",
        ),
        (
            "@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @f, ptr null }]
             define internal void @f() { ret void }",
            "constructors",
        ),
    ] {
        let [of_text, of_bitcode] =
            [import(text), import_bitcode(&assemble(text))].map(|result| result.expect_err(text));
        assert!(of_bitcode.message().contains(cause), "{of_bitcode}");
        assert_eq!(messages(&of_bitcode), messages(&of_text));
        assert_eq!((of_bitcode.kind(), of_bitcode.location()), (of_text.kind(), None), "{text}");
    }
}

#[test]
fn an_atomic_of_each_element_is_not_taken_for_another() {
    let bitcode = assemble_with_triton(
        "define void @f(ptr %p) {
           %x = atomicrmw elementwise add ptr %p, <2 x i32> zeroinitializer monotonic
           %y = load atomic elementwise <2 x i32>, ptr %p monotonic, align 8
           ret void
         }",
    );
    let error = import_bitcode(&bitcode).unwrap_err();
    let [first, second] = messages(&error)[..] else { panic!("{error}") };
    assert!(first.contains("elementwise") && second.contains("newer form"), "{error}");
}

#[test]
fn each_error_names_its_function_and_source_line() {
    let bitcode = assemble(
        r#"define void @first(ptr %p) !dbg !3 {
             fence syncscope("room") acquire, !dbg !DILocation(line: 11, column: 2, scope: !3)
             %x = load fp128, ptr %p, !dbg !DILocation(line: 12, column: 3, scope: !3)
             %y = fadd fp128 %x, %x
             call void @missing(), !dbg !DILocation(line: 13, column: 4, scope: !3)
             ret void
           }
           define void @second(ptr %p) !dbg !4 {
             indirectbr ptr %p, [], !dbg !DILocation(line: 21, column: 5, scope: !4)
           }
           define void @third(ptr nest %p) { ret void }
           declare void @missing()
           !llvm.module.flags = !{!0}
           !llvm.dbg.cu = !{!1}
           !0 = !{i32 2, !"Debug Info Version", i32 3}
           !1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2)
           !2 = !DIFile(filename: "k.c", directory: "/src")
           !3 = distinct !DISubprogram(name: "first", file: !2, line: 10, unit: !1, spFlags: DISPFlagDefinition)
           !4 = distinct !DISubprogram(name: "second", file: !2, line: 20, unit: !1, spFlags: DISPFlagDefinition)"#,
    );
    assert_eq!(
        import_bitcode(&bitcode).unwrap_err().to_string().lines().collect::<Vec<_>>(),
        [
            r#"in "first": the scope `"room"` is not supported (from /src/k.c:11:2)"#,
            r#"in "first": the type `fp128` is not supported (from /src/k.c:12:3)"#,
            r#"in "first": @missing is declared, but not defined (from /src/k.c:13:4)"#,
            r#"in "second": the instruction `indirectbr` is not supported (from /src/k.c:21:5)"#,
            r#"in "third": the attribute `nest` is not supported"#,
        ]
    );
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    let bitcode = assemble(CONSTRUCTS);
    for length in 0..bitcode.len() {
        let error = import_bitcode(&bitcode[..length]).expect_err("the string table comes last");
        assert_eq!(error.kind(), ErrorKind::Syntax, "{error}");
    }
}

#[test]
fn two_modules_are_refused() {
    let bitcode = assemble("");
    let error = import_bitcode(&[&bitcode, &bitcode[4..]].concat()).unwrap_err();
    assert!(error.message().contains("more than one module"), "{error}");
}

#[test]
fn a_flipped_bit_is_no_internal_error() {
    let mut bitcode = assemble(CONSTRUCTS);
    let mut refused = 0;
    for bit in (0..8 * bitcode.len()).step_by(37) {
        bitcode[bit / 8] ^= 1 << (bit % 8);
        if let Err(error) = import_bitcode(&bitcode) {
            assert_ne!(error.kind(), ErrorKind::Internal, "bit {bit}: {error}");
            refused += 1;
        }
        bitcode[bit / 8] ^= 1 << (bit % 8);
    }
    assert!(refused > 100);
}
