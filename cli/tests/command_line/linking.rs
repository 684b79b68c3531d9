//! `--link`.

use crate::Folder;

const LIBRARY: &str = "@__oclc_ISA_version = external addrspace(4) constant i32
define linkonce_odr i32 @version() {
  %v = load i32, ptr addrspace(4) @__oclc_ISA_version
  ret i32 %v
}
define linkonce_odr i32 @broken() {
  %v = call i32 @llvm.unheard.of()
  ret i32 %v
}";
const LLVM: &str = "declare i32 @version()
define amdgpu_kernel void @k() {
  %v = call i32 @version()
  %ok = icmp eq i32 %v, 9402
  br i1 %ok, label %end, label %bad
bad:
  call void @llvm.trap()
  unreachable
end:
  ret void
}";
const CLIF: &str = "function %k() {
    ;! kernel
    fn0 = %version() -> i32
block0:
    v0 = call fn0()
    v1 = iconst.i32 9402
    v2 = isub v0, v1
    trapnz v2, user1
    return
}";
pub const LAUNCH: &str =
    r#"{"kernel": "k", "workgroups": [1, 1, 1], "workgroup_size": [32, 1, 1], "args": []}"#;

#[test]
fn either_language_calls_a_library_that_knows_the_target() {
    let folder = Folder::new();
    folder
        .write("lib.ll", LIBRARY)
        .write("k.ll", LLVM)
        .write("k.clif", CLIF)
        .write("k.json", LAUNCH);
    for input in ["k.ll", "k.clif"] {
        let run =
            |options, code| folder.run(&format!("run {input} --launch k.json{options}"), code);
        run(" --link lib.ll --target gfx942", 0);
        assert!(run(" --link lib.ll", 1).stderr.contains("trap"));
        assert!(run("", 1).stderr.contains("link"));
        let clif =
            folder.run(&format!("compile {input} --link lib.ll --target gfx942 --emit clif"), 0);
        folder.write("linked.clif", clif.stdout).run("run linked.clif --launch k.json", 0);
    }
}

#[test]
fn an_error_in_a_library_quotes_the_library() {
    let folder = Folder::new();
    folder.write("lib.ll", LIBRARY).write("k.ll", LLVM.replace("version", "broken"));
    folder.write("cut.ll", "define i32 @f(");
    for (library, expected) in [
        ("lib.ll", "lib.ll:7:8"),
        ("cut.ll", "cut.ll:1:"),
        ("kernel.clif", "must be LLVM IR"),
        ("absent.ll", "cannot read absent.ll"),
        ("lib.ll -o lib.ll", "would replace the input"),
    ] {
        let stderr =
            folder.run(&format!("compile k.ll --target gfx900 --link {library}"), 1).stderr;
        assert!(stderr.contains(expected), "{stderr}");
    }
}
