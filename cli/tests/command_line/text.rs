//! Text as people write it: other line ends, any names, and directives in the wrong place.

use crate::Folder;
use halfwave_machine_code::object::CodeObject;

const NAME: &str = "größe \"x\"\n.text; #'\\: 名";
const ESCAPED: &str = r"größe\20\22x\22\0a.text\3b\20#'\5c:\20名";

#[test]
fn line_ends_and_a_bom_change_nothing() {
    let folder = Folder::new();
    let text = String::from_utf8(folder.read("kernel.clif")).unwrap().replace('\r', "");
    folder.write("größe_名.clif", format!("\u{feff}{}", text.replace('\n', "\r\n")));
    folder.run("compile kernel.clif --target gfx942", 0);
    folder.run("compile größe_名.clif --target gfx942", 0);
    assert_eq!(folder.read("kernel.hsaco"), folder.read("größe_名.hsaco"));
}

#[test]
fn any_text_stays_one_name() {
    let folder = Folder::new();
    let clif = format!("function %k() {{\n;! kernel name=\"{ESCAPED}\"\nblock0:\nreturn\n}}");
    let llvm = format!("define amdgpu_kernel void @\"{ESCAPED}\"() {{\nret void\n}}");
    folder.write("k.clif", clif).write("k.ll", llvm);
    for input in ["k.clif", "k.ll"] {
        let compile =
            |options| folder.run(&format!("compile {input} --target gfx900 {options}"), 0);
        let stats = compile("--stats").stderr;
        let object = CodeObject::parse(&folder.read("k.hsaco")).unwrap();
        assert!(object.kernel(NAME).is_some() && object.symbol(NAME).is_some());
        assert!(stats.contains(&NAME.escape_debug().to_string()), "{stats}");
        assert!(compile("--emit clif").stdout.contains(ESCAPED));
        // An assembler reads a quoted name across lines, and has no escape for a line end.
        let label = format!("\n\"{}\":\n", NAME.replace('\\', r"\\").replace('"', "\\\""));
        assert!(compile("--emit asm").stdout.contains(&label));
    }
}

#[test]
fn a_clif_error_quotes_its_line_and_says_what_to_do() {
    let function = "function %f() {\nblock0:\n    v0 = iconst.i32 1\n    return\n}\n";
    for (text, place, help) in [
        (function.replace("%f", "%größe"), "bad.clif:1:1", "name=\"TEXT\""),
        (format!("{function};! kernel\n{function}"), "bad.clif:6:1", "inside its braces"),
        (function.replace("    return", "    ;! nuw\n    return"), "bad.clif:4:5", "a fact ends"),
    ] {
        let folder = Folder::new();
        folder.write("bad.clif", format!("\u{feff}{}", text.replace('\n', "\r\n")));
        let stderr = folder.run("compile bad.clif --target gfx900", 1).stderr;
        assert!([place, "^^^", help].iter().all(|part| stderr.contains(part)), "{stderr}");
    }
}
