//! Source lines, in line tables and in errors.

use crate::linking::LAUNCH;
use crate::{Folder, TARGETS};
use halfwave_machine_code::object::CodeObject;

const DEBUG_INFORMATION: &str = r#"
!0 = !DIFile(filename: "k.hip", directory: "/src")
!1 = distinct !DISubprogram(name: "k", file: !0, line: 10)
!2 = !DILocation(line: 11, column: 3, scope: !1)
!3 = !DILocation(line: 12, column: 7, scope: !1)
"#;

#[test]
fn a_line_table_changes_no_instruction() {
    let folder = Folder::new();
    for target in TARGETS {
        let [plain, with_lines] = ["", " -g"].map(|flag| {
            folder.run(&format!("compile kernel.clif --target {target}{flag}"), 0);
            CodeObject::parse(&folder.read("kernel.hsaco")).unwrap()
        });
        let symbol = plain.symbol("axpy_relu").unwrap();
        assert_eq!(plain.bytes(symbol), with_lines.bytes(symbol));
        for address in (symbol.address..symbol.address + symbol.size).step_by(4) {
            assert_eq!(plain.source_line(address), None);
            assert_eq!(with_lines.source_line(address).unwrap().file, "kernel.clif");
        }
        assert_eq!(with_lines.source_line(symbol.address + symbol.size), None);
    }
}

#[test]
fn a_fault_shows_its_line_after_inlining() {
    let text = "define internal void @poke() {
          store volatile i32 1, ptr addrspace(1) null, !dbg !3
          ret void
        }
        define amdgpu_kernel void @k() !dbg !1 {
          call void @poke(), !dbg !2
          ret void, !dbg !2
        }";
    let folder = Folder::new();
    folder.write("k.json", LAUNCH).write("k.ll", format!("{text}{DEBUG_INFORMATION}"));
    folder.write(
        "bare.ll",
        ["!dbg !1", ", !dbg !2", ", !dbg !3"]
            .iter()
            .fold(text.to_owned(), |text, part| text.replace(part, "")),
    );
    for target in TARGETS {
        let fault =
            |input| folder.run(&format!("run {input} --launch k.json --target {target}"), 1).stderr;
        assert!(fault("k.ll -g").contains(" from /src/k.hip:12:7 "));
        assert!(fault("bare.ll -g").contains(" from bare.ll:2 "));
        assert_eq!(fault("k.ll"), fault("k.ll -g"));
        folder.run(&format!("compile k.ll --target {target}"), 0);
        assert!(!fault("k.hsaco").contains(" from "));
    }
    let assembly = folder.run("compile k.ll -g --target gfx942 --emit asm", 0).stdout;
    assert!(assembly.contains(".file 1 \"/src/k.hip\"") && assembly.contains(".loc 1 12 7"));
}

#[test]
fn a_finding_shows_its_line() {
    const NOP: [u8; 4] = 0xbf80_0000u32.to_le_bytes();
    const WAITCNT_OPCODE: [u8; 2] = [0x8c, 0xbf];
    let folder = Folder::new();
    folder.run("compile kernel.clif -g --target gfx900", 0);
    let elf = folder.read("kernel.hsaco");
    let words = elf.chunks(4).map(|word| if word.ends_with(&WAITCNT_OPCODE) { &NOP } else { word });
    folder.write("broken.hsaco", words.collect::<Vec<_>>().concat());
    assert!(folder.run("check broken.hsaco", 1).stdout.contains("` from kernel.clif:"));
}

#[test]
fn the_backend_refuses_every_function_at_once() {
    let text = "define <4 x float> @a(<4 x half> %x, <4 x float> %c) {
          %r = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %x, <4 x half> %x, <4 x float> %c, i32 0, i32 0, i32 0), !dbg !2
          ret <4 x float> %r
        }
        define i32 @b(i32 %x) {
          %r = call i32 @llvm.amdgcn.permlanex16(i32 %x, i32 %x, i32 0, i32 0, i1 0, i1 0), !dbg !3
          ret i32 %r
        }";
    let folder = Folder::new();
    folder.write("k.ll", format!("{text}{DEBUG_INFORMATION}"));
    let stderr = folder.run("compile k.ll --target gfx900", 1).stderr;
    let parts = ["k.ll:2", "from /src/k.hip:11:3", "k.ll:6", "from /src/k.hip:12:7"];
    assert!(parts.iter().all(|part| stderr.contains(part)), "{stderr}");
}

#[test]
fn a_race_is_a_warning_with_its_line_unless_it_is_denied() {
    let text = "define amdgpu_kernel void @k(ptr addrspace(1) %out) {
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          store i32 %id, ptr addrspace(1) %out
          ret void
        }";
    let grid = r#""kernel": "k", "workgroups": [1, 1, 1], "workgroup_size": [2, 1, 1]"#;
    let folder = Folder::new();
    folder.write("k.ll", text).write("k.json", format!(r#"{{{grid}, "args": [{{"zeros": 4}}]}}"#));
    let run = |flags, code| folder.run(&format!("run k.ll --launch k.json{flags}"), code).stderr;
    let warning = run("", 0);
    assert!(warning.starts_with("warning: race on global") && warning.contains(" from k.ll:3 "));
    assert_eq!(run(" --sanitize deny", 1), warning.replace("warning", "error"));
    assert_eq!(run(" --sanitize off", 0), "");
}
