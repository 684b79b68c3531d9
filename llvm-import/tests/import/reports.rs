//! Errors that are reported together, and their source lines.

use halfwave_gpu_ir::{Error, ErrorKind};
use halfwave_llvm_import::import;

fn lines(error: &Error) -> Vec<u32> {
    error.all().map(|error| error.location().unwrap().line).collect()
}

#[test]
fn each_unsupported_construct_is_listed_once_with_its_source() {
    let text = r#"@t = thread_local global i32 0
        define i32 @f(ptr %p, i32 %n) {
          %a = load fp128, ptr %p, !dbg !2
          %b = fptosi fp128 %a to i32
          %c = call i32 @llvm.first(i32 %b), !dbg !3
          %d = call i32 @llvm.first(i32 %c)
          %e = add i32 %d, %b
          br label %next
        next:
          %g = phi i32 [ %e, %0 ]
          %h = call i32 @absent(i32 %g)
          ret i32 %h
        }
        define void @g() {
          call void @llvm.second()
          ret void
        }
        declare i32 @absent(i32)
        !0 = !DIFile(filename: "a.hip", directory: "/src/")
        !1 = distinct !DILexicalBlock(scope: !4, file: !0, line: 2)
        !2 = !DILocation(line: 7, column: 9, scope: !1)
        !3 = !DILocation(line: 8, scope: !4)
        !4 = distinct !DISubprogram(name: "f", file: !5, retainedNodes: !{})
        !5 = !DIFile(filename: "/include/b.h", directory: "/src")"#;
    let error = import(text).unwrap_err();
    assert_eq!(lines(&error), [1, 3, 5, 11, 15], "{error}");
    let sources: Vec<_> =
        error.all().filter_map(|e| Some(e.source_location()?.to_string())).collect();
    assert_eq!(sources, ["/src/a.hip:7:9", "/include/b.h:8"]);
    let functions: Vec<_> = error.all().map(Error::function).collect();
    assert_eq!(functions, [None, Some("f"), Some("f"), Some("f"), Some("g")]);
    assert!(error.all().all(|error| error.kind() == ErrorKind::Unsupported));
    assert!(error.all().all(|error| !error.help().unwrap().contains("docs/")));
    assert_eq!(error.to_string().lines().count(), 5);
}

#[test]
fn a_function_that_cannot_be_read_to_its_end_gives_what_came_before() {
    let text = "define void @f(ptr %p) {
          %a = load x86_fp80, ptr %p
          indirectbr ptr %p, []
        }";
    assert_eq!(lines(&import(text).unwrap_err()), [2, 3]);
}

#[test]
fn the_list_is_bounded() {
    let calls: String = (0..500).map(|n| format!("call void @llvm.absent{n}()\n")).collect();
    let error = import(&format!("define void @f() {{\n{calls}ret void }}")).unwrap_err();
    assert_eq!(error.all().count(), Error::MOST_REPORTED);
}
