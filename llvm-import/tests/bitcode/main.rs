//! Bitcode that LLVM writes gives what its text gives.

mod errors;
mod libraries;

use halfwave_gpu_ir::{Module, print};
use halfwave_llvm_import::{import, import_bitcode, is_bitcode};
use halfwave_test_support::{corpus, llvm, pipe};
use std::process::Command;

const CONSTRUCTS: &str = include_str!("constructs.ll");
const DATA_LAYOUT: &str =
    r#"target datalayout = "e-p2:32:32-p3:32:32-p5:32:32-p6:32:32-i64:64-A5-G1""#;

fn try_assemble(text: &str) -> halfwave_test_support::Result<Vec<u8>> {
    llvm::pipe_cached(&mut Command::new("llvm-as-22"), text)
}

#[track_caller]
fn assemble(text: &str) -> Vec<u8> {
    try_assemble(text).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn disassemble(bitcode: &[u8]) -> String {
    let text = llvm::pipe_cached(&mut Command::new("llvm-dis-22"), bitcode).unwrap();
    String::from_utf8(text).unwrap()
}

/// What `script` prints, which can use the `triton` package.
fn python(script: &str, input: &str) -> Vec<u8> {
    pipe(Command::new("python3").args(["-c", script]), input).unwrap()
}

/// The bitcode that Triton's LLVM 24 writes.
fn assemble_with_triton(text: &str) -> Vec<u8> {
    let script = "import sys; from triton._C.libtriton import llvm
sys.stdout.buffer.write(llvm.to_bitcode(sys.stdin.read()))";
    python(script, text)
}

/// The first line on which the two modules differ, if any.
fn difference(text: &Module, bitcode: &Module) -> Option<String> {
    let [text, bitcode] = [text, bitcode].map(|module| print(module) + "the end");
    let (text, bitcode) = text.lines().zip(bitcode.lines()).find(|(left, right)| left != right)?;
    Some(format!("text gives\n{text}\nbut bitcode gives\n{bitcode}"))
}

#[track_caller]
fn assert_agree(text: &str, bitcode: &[u8]) {
    let [text, bitcode] = [import(text), import_bitcode(bitcode)]
        .map(|module| module.unwrap_or_else(|error| panic!("{error}")));
    if let Some(difference) = difference(&text, &bitcode) {
        panic!("{difference}");
    }
}

/// The source location of each function and instruction.
fn locations(module: &Module) -> Vec<Option<String>> {
    let lines = module.functions.values().flat_map(|function| {
        let layout = &function.body.layout;
        let instructions = layout.blocks().flat_map(|block| layout.block_insts(block));
        instructions.map(|instruction| function.lines[instruction]).chain([function.line])
    });
    lines.map(|line| module.sources.source(line).map(|place| place.to_string())).collect()
}

#[test]
fn every_construct() {
    let bitcode = assemble(CONSTRUCTS);
    assert!(is_bitcode(&bitcode) && !is_bitcode(CONSTRUCTS.as_bytes()));
    assert_agree(&disassemble(&bitcode), &bitcode);
}

#[test]
fn llvm_24_writes_the_same_module() {
    assert_agree(&disassemble(&assemble(CONSTRUCTS)), &assemble_with_triton(CONSTRUCTS));
}

#[test]
fn what_is_new_in_llvm_24() {
    let text = r#"
        target triple = "amdgpu9.42-amd-amdhsa"
        @lanes = addrspace(1) global <2 x float> splat (float 1.0)
        @bytes = addrspace(1) global { b8, b128 } { b8 3, b128 -2 }
        define float @f(i32 %x) denormal_fpenv(ieee|preservesign, float: preservesign|ieee) {
          %u = uitofp nsz nneg i32 %x to float
          %s = sitofp afn i32 %x to float
          %r = fadd float %u, %s
          ret float %r
        }"#;
    assert_agree(text, &assemble_with_triton(text));
}

#[test]
fn typed_pointers_may_name_a_struct_before_it_is_defined() {
    assert_agree(include_str!("typed_pointers.ll"), include_bytes!("typed_pointers.bc"));
}

#[test]
fn a_wrapper_and_padding_are_skipped() {
    let bitcode = assemble(CONSTRUCTS);
    let header = [0x0b17_c0de, 0, 20, bitcode.len() as u32, 0].map(u32::to_le_bytes).concat();
    let wrapped = [&header, &bitcode, &[0xff; 12][..]].concat();
    assert!(is_bitcode(&wrapped));
    assert_agree(&disassemble(&bitcode), &wrapped);
    assert_agree(&disassemble(&bitcode), &[&bitcode, &[0; 12][..]].concat());
}

#[test]
fn clang_s_source_locations_are_kept() {
    let source = "static int twice(int x) { return 2 * x; }
        kernel void k(global int *p, int n) {
          for (int i = 0; i < n; i++) {
            p[i] = twice(p[i]);
          }
        }";
    for level in ["-O0", "-O2"] {
        let mut clang = llvm::Tool::Clang.command();
        clang.args([
            "-xcl",
            "--target=amdgcn-amd-amdhsa",
            "-mcpu=gfx942",
            "-nogpulib",
            "-g",
            level,
        ]);
        let bitcode =
            llvm::pipe_cached(clang.args(["-emit-llvm", "-c", "-o-", "-"]), source).unwrap();
        let text = disassemble(&bitcode);
        assert_agree(&text, &bitcode);
        let found = locations(&import_bitcode(&bitcode).unwrap());
        assert_eq!(found, locations(&import(&text).unwrap()));
        assert!(found.iter().flatten().any(|place| place.ends_with("<stdin>:4:18")), "{found:?}");
    }
}

#[test]
fn the_corpus() {
    let files = corpus::llvm_files();
    assert!(!files.is_empty());
    let mut failures = Vec::new();
    for path in files {
        let text = std::fs::read_to_string(&path).unwrap();
        // Without a layout, LLVM's assembler would fill in the alignments of another target.
        let layout = if text.contains("target datalayout") { "" } else { DATA_LAYOUT };
        let complete = format!("{layout}\n{text}");
        let bitcode = try_assemble(&complete).unwrap_or_else(|_| assemble_with_triton(&complete));
        let failure = match (import(&text), import_bitcode(&bitcode)) {
            (Ok(text), Ok(bitcode)) => difference(&text, &bitcode),
            (Err(error), _) | (_, Err(error)) => Some(error.to_string()),
        };
        failures.extend(failure.map(|failure| format!("{}: {failure}", path.display())));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
