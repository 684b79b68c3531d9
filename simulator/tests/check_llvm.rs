//! The checker against LLVM: it is quiet on llc's code for the corpus, and notices when a wait or a
//! nop is deleted from that code wherever LLVM's own passes do.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use halfwave_machine_code::Target;
use halfwave_machine_code::object::CodeObject;
use halfwave_simulator::check::{Finding, check};

/// How many deletions of each mnemonic are tried on each target.
const DELETIONS: usize = 150;

fn shared(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared").join(path)
}

fn run(command: &mut Command) -> Output {
    command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"))
}

/// llc's assembly for each file of the corpus that it can compile for the target.
fn corpus_assembly(target: Target) -> Vec<String> {
    let mut sources = Vec::new();
    for folder in ["kernels", "pitfalls", "llvm-tests", "mission"] {
        let entries = fs::read_dir(shared("corpus").join(folder))
            .expect("the corpus")
            .map(|entry| entry.unwrap().path());
        sources
            .extend(entries.map(|path| if path.is_dir() { path.join("kernel.ll") } else { path }));
    }
    sources.retain(|path| path.extension().is_some_and(|extension| extension == "ll"));
    sources.sort();
    let compile = |source: &PathBuf| {
        let triple = if source.ends_with("kernel.ll") {
            "-mtriple=amdgcn-amd-amdhsa"
        } else {
            "-mtriple=amdgcn"
        };
        let output = run(Command::new("llc-22")
            .args(["-O2", triple, "-mcpu", target.processor.name, "-o", "-"])
            .arg(source));
        output.status.success().then(|| String::from_utf8(output.stdout).unwrap())
    };
    sources.iter().filter_map(compile).collect()
}

fn findings(assembly: &str, file: &Path, target: Target) -> Vec<Finding> {
    fs::write(file, assembly).unwrap();
    let triple = if assembly.contains(".amdgcn_target") {
        "-triple=amdgcn-amd-amdhsa"
    } else {
        "-triple=amdgcn"
    };
    let output = run(Command::new("llvm-mc-22")
        .args([triple, "-mcpu", target.processor.name, "-filetype=obj"])
        .arg(file));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    check(&CodeObject::parse(&output.stdout).unwrap())
}

fn compare_with_llvm(target: Target) {
    let directory = tempfile::tempdir().unwrap();
    let file = directory.path().join("code.s");
    let files = corpus_assembly(target);
    assert!(files.len() > 80);

    let (known, beyond): (Vec<_>, Vec<_>) =
        files.iter().flat_map(|text| findings(text, &file, target)).partition(|f| !f.beyond_llvm);
    let mut by_rule = BTreeMap::new();
    beyond.iter().for_each(|finding| by_rule.entry(finding.rule).or_insert((0, finding)).0 += 1);
    by_rule.values().for_each(|(count, example)| println!("{target}: {count} like {example}"));
    assert!(
        known.is_empty(),
        "{}",
        known.iter().map(|finding| format!("{finding}\n")).collect::<String>()
    );

    let mut candidates: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for text in &files {
        for (number, line) in text.lines().enumerate() {
            let mnemonic = line.split_whitespace().next().unwrap_or_default();
            if mnemonic.starts_with("s_waitcnt") || mnemonic.ends_with("_nop") {
                candidates.entry(mnemonic).or_default().push((text, number));
            }
        }
    }
    let (mut tried, mut caught, mut missed) = (0, 0, String::new());
    for &(text, number) in
        candidates.values().flat_map(|all| all.iter().step_by(all.len().div_ceil(DELETIONS)))
    {
        let mutant: String = text
            .lines()
            .enumerate()
            .flat_map(|(n, line)| [if n == number { "" } else { line }, "\n"])
            .collect();
        tried += 1;
        // LLVM is slow, and its verdict matters only where we say nothing.
        if findings(&mutant, &file, target).iter().any(|finding| !finding.beyond_llvm) {
            caught += 1;
            continue;
        }
        let verdict = run(Command::new(shared("tools/llvm-hazards")).arg(&file).arg(target.name()));
        assert_ne!(verdict.status.code(), Some(2), "{}", String::from_utf8_lossy(&verdict.stderr));
        missed.extend(
            String::from_utf8_lossy(&verdict.stdout).lines().next().map(|line| format!("{line}\n")),
        );
    }
    let misses = missed.lines().count();
    println!("{target}: of {tried} deletions we catch {caught}, and LLVM {misses} more\n{missed}");
    assert!(caught > 100 && 100 * misses <= 2 * (caught + misses));
}

#[test]
fn hawaii() {
    compare_with_llvm(Target::HAWAII);
}

#[test]
fn gfx900() {
    compare_with_llvm(Target::GFX900);
}

#[test]
fn gfx942() {
    compare_with_llvm(Target::GFX942);
}

#[test]
fn gfx1100() {
    compare_with_llvm(Target::GFX1100);
}
