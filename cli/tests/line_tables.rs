//! Line tables, held against LLVM 22's tools in both directions.

use std::collections::BTreeMap;
use std::fs;

use halfwave_isa_amdgpu::{Compiled, Compiler, Options};
use halfwave_machine_code::Target;
use halfwave_machine_code::object::CodeObject;
use halfwave_test_support::llvm::{self, Tool, Triple};
use halfwave_test_support::{corpus, pipe};

const SOURCE: &str = r#"
__attribute__((noinline)) float halve(float x) {
    return x * 0.5f;
}
static float square(float x) {
    return x * x;
}
kernel void sum(global float *data, int n) {
    float total = 0;
    for (int i = __builtin_amdgcn_workitem_id_x(); i < n; i += 64)
#line 40 "dir/gr\303\266\303\237e \"x\".cl"
        total += square(data[i]);
    data[n] = halve(total);
}"#;

/// The offset in its function of each instruction, and its `file:line` if it has one.
type Lines = BTreeMap<(String, u64), Option<String>>;

fn clang(target: Target, flags: &[&str]) -> Vec<u8> {
    let mut clang = Tool::Clang.command();
    clang.args(["-x", "cl", "-target", "amdgcn-amd-amdhsa", "-nogpulib", "-O2", "-", "-o", "-"]);
    pipe(clang.arg(format!("-mcpu={}", target.processor.name)).args(flags), SOURCE).unwrap()
}

fn compile(text: &str, target: Target, line_table: bool) -> halfwave_gpu_ir::Result<Compiled> {
    let options = Options { line_table, ..Options::default() };
    Compiler::new(target, options).compile(halfwave_llvm_import::import(text)?)
}

fn verify(elf: &[u8]) {
    pipe(Tool::Dwarfdump.command().args(["--verify", "-"]), elf).unwrap();
}

/// What halfwave reads in the table for each dword of code.
fn our_lines(elf: &[u8]) -> Lines {
    let object = CodeObject::parse(elf).unwrap();
    let mut lines = Lines::new();
    for symbol in object.functions() {
        for offset in (0..symbol.size).step_by(4) {
            let source = object.source_line(symbol.address + offset);
            let place = source.map(|source| format!("{}:{}", name(&source.file), source.line));
            lines.insert((symbol.name.clone(), offset), place);
        }
    }
    lines
}

/// Tools differ in which directories they put before it.
fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap()
}

/// Checks that `llvm-objdump -l` starts each run of a line where halfwave reads that line.
fn agree_with_objdump(elf: &[u8]) {
    let listing = String::from_utf8(pipe(Tool::Objdump.command().args(["-dl", "-"]), elf).unwrap());
    let (object, mut place, mut count) = (CodeObject::parse(elf).unwrap(), None, 0);
    for line in listing.unwrap().lines() {
        if let Some(comment) = line.strip_prefix("; ").filter(|text| !text.ends_with("():")) {
            place = Some(name(comment).to_owned());
        } else if let Some((_, encoding)) = line.split_once("// ")
            && let Some(place) = place.take()
        {
            let address = u64::from_str_radix(encoding.split(':').next().unwrap(), 16).unwrap();
            let ours = object.source_line(address).unwrap();
            assert_eq!(format!("{}:{}", name(&ours.file), ours.line), place, "{line}");
            count += 1;
        }
    }
    assert!(count > 5, "only {count} lines are shown");
}

#[test]
fn llvm_reads_our_tables_and_assembles_the_same() {
    for target in Target::PRIMARY {
        let text = String::from_utf8(clang(target, &["-g", "-S", "-emit-llvm"])).unwrap();
        let compiled = compile(&text, target, true).unwrap();
        let object = llvm::assemble(&compiled.assembly(), Triple::Hsa, target).unwrap();
        let lines = our_lines(compiled.code_object());
        for expected in ["<stdin>:3", "<stdin>:6", "größe \"x\".cl:40", "größe \"x\".cl:41"] {
            assert!(
                lines.values().flatten().any(|place| place == expected),
                "{expected}: {lines:?}"
            );
        }
        for elf in [compiled.code_object(), &llvm::link(&object).unwrap()] {
            verify(elf);
            assert_eq!(our_lines(elf), lines);
            // LLVM cannot disassemble hawaii.
            if target != Target::HAWAII {
                agree_with_objdump(elf);
            }
        }
    }
}

#[test]
fn we_read_llvms_tables_linked_or_not() {
    for version in ["-gdwarf-4", "-gdwarf-5"] {
        let object = clang(Target::GFX942, &[version, "-c"]);
        let linked = llvm::link(&object).unwrap();
        agree_with_objdump(&linked);
        assert_eq!(our_lines(&object), our_lines(&linked));
    }
}

#[test]
fn a_damaged_table_never_keeps_an_object_from_loading() {
    let text = String::from_utf8(clang(Target::GFX942, &["-g", "-S", "-emit-llvm"])).unwrap();
    let [plain, elf] = [false, true].map(|lines| compile(&text, Target::GFX942, lines).unwrap());
    let elf = elf.code_object();
    // The table is the last section, and the section headers follow it.
    let headers = |elf: &[u8]| u64::from_le_bytes(elf[40..48].try_into().unwrap()) as usize;
    let table_at_least = headers(plain.code_object()) + 64..headers(elf);
    for (index, byte) in
        table_at_least.flat_map(|index| [0, 1, 0x7f, 0xff].map(|byte| (index, byte)))
    {
        let mut damaged = elf.to_vec();
        damaged[index] = byte;
        assert_eq!(our_lines(&damaged).len(), our_lines(elf).len());
    }
}

#[test]
fn the_corpus_has_the_same_code_with_a_table_that_verifies() {
    let mut compared = 0;
    for (path, target) in corpus::sources(&["kernels"]).iter().zip(Target::PRIMARY.iter().cycle()) {
        let text = fs::read_to_string(path).unwrap();
        let Ok(plain) = compile(&text, *target, false) else { continue };
        let with_lines = compile(&text, *target, true).unwrap();
        verify(with_lines.code_object());
        let [plain, with_lines] = [plain, with_lines].map(|compiled| {
            let object = CodeObject::parse(compiled.code_object()).unwrap();
            Vec::from_iter(object.symbols.iter().map(|symbol| object.bytes(symbol).to_vec()))
        });
        assert!(plain == with_lines, "{}", path.display());
        compared += 1;
    }
    assert!(compared > 20, "only {compared} kernels compile");
}
