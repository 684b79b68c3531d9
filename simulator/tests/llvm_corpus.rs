//! Proves the simulator on code that halfwave had no part in: every runnable case of the corpus,
//! compiled by `llc-22 -O2`, must give its expected results, except where LLVM is known to be wrong.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use halfwave_machine_code::Target;
use halfwave_simulator::launch::Launch;
use halfwave_simulator::{Options, Program};

/// LLVM rounds twice, or divides too coarsely, in these.
const MISCOMPILED: [&str; 4] = ["round_once_bf16", "bf16_fma_once", "bf16_from_wide", "div_24bit"];

/// On hawaii LLVM truncates to bf16, and the inputs of these cases show it.
const TRUNCATED_ON_HAWAII: &[&str] = &[];

fn cases() -> Vec<PathBuf> {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/corpus");
    let folders = ["kernels", "pitfalls"]
        .map(|name| fs::read_dir(corpus.join(name)).expect("the corpus is needed"));
    let mut cases: Vec<_> =
        folders.into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
    cases.sort();
    cases
}

fn compile(source: &Path, target: Target) -> Program {
    let folder = tempfile::tempdir().unwrap();
    let run = |command: &mut Command| {
        let output = command.current_dir(&folder).output().expect("LLVM 22 is needed");
        assert!(
            output.status.success(),
            "{command:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
    };
    let flags = [
        "-O2",
        "-mtriple=amdgcn-amd-amdhsa",
        "-mcpu",
        target.name(),
        "-filetype=obj",
        "-o",
        "kernel.o",
    ];
    run(Command::new("llc-22").args(flags).arg(source));
    run(Command::new("ld.lld-22").args(["-shared", "kernel.o", "-o", "kernel.hsaco"]));
    Program::load(&fs::read(folder.path().join("kernel.hsaco")).unwrap()).unwrap()
}

fn prove(target: Target) {
    let (mut right, mut wrong, mut surprises) = (0, 0, Vec::new());
    for case in cases() {
        let name = case.file_name().unwrap().to_str().unwrap();
        let launch = Launch::read(&case.join("launch.json")).unwrap();
        if !launch.allows(target) {
            continue;
        }
        let program = compile(&case.join("kernel.ll"), target);
        let miscompiled = MISCOMPILED.contains(&name)
            || (target == Target::HAWAII && TRUNCATED_ON_HAWAII.contains(&name));
        *if miscompiled { &mut wrong } else { &mut right } += 1;
        for seed in 0..3 {
            let options =
                Options { seed, perturb: seed > 0, model_cycles: seed == 0, ..Options::default() };
            match launch.run(&program, options) {
                // A perturbed reciprocal may happen to cure a division that is too coarse.
                Ok(report)
                    if report.passed() != miscompiled || (miscompiled && options.perturb) => {}
                Ok(report) => surprises.push(format!("{name}, seed {seed}:\n{report}")),
                Err(error) => surprises.push(format!("{name}, seed {seed}: {error}")),
            }
        }
    }
    assert!(surprises.is_empty(), "{}", surprises.join("\n"));
    assert!(right > 0 && wrong >= MISCOMPILED.len(), "the corpus is incomplete");
    println!(
        "{}: {right} cases as expected, {wrong} miscompiled ones reported as mismatches",
        target.name()
    );
}

#[test]
fn hawaii() {
    prove(Target::HAWAII);
}

#[test]
fn gfx900() {
    prove(Target::GFX900);
}

#[test]
fn gfx942() {
    prove(Target::GFX942);
}

#[test]
fn gfx1100() {
    prove(Target::GFX1100);
}
