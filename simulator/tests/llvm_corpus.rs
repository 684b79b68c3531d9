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
const TRUNCATED_ON_HAWAII: [&str; 17] = [
    "axpy_bf16",
    "bf16_mul_round",
    "call_noinline_bf16",
    "cast_to_bf16",
    "dequant_table_bf16",
    "divergent_switch_bf16",
    "divide_sqrt_bf16x2",
    "dropout_residual_bf16x8",
    "gelu_bf16x4",
    "gemm_tile144_bf16",
    "prefix_scan_bf16",
    "private_segment_sum_bf16",
    "residual_ops_bf16x2",
    "rmsnorm_bf16",
    "rope_bf16",
    "softmax_masked_bf16",
    "welford_f64",
];

/// On hawaii LLVM computes this chain of f16 operations in f32, and rounds only at its end.
const UNROUNDED_ON_HAWAII: &str = "true16_high_regs";

/// With True16, LLVM replaces two loaded values of this case by `s0`. Without, its code is right.
const BROKEN_BY_TRUE16: &str = "tr_softmax_bf16_gfx1100";

fn cases() -> Vec<PathBuf> {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/corpus");
    let folders = ["kernels", "pitfalls"]
        .map(|name| fs::read_dir(corpus.join(name)).expect("the corpus is needed"));
    let mut cases: Vec<_> =
        folders.into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
    cases.sort();
    cases
}

fn compile(case: &Path, target: Target, more_flags: &[&str]) -> Program {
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
    run(Command::new("llc-22").args(flags).args(more_flags).arg(case.join("kernel.ll")));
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
        let on_hawaii = TRUNCATED_ON_HAWAII.contains(&name) || name == UNROUNDED_ON_HAWAII;
        let miscompiled = MISCOMPILED.contains(&name)
            || name == BROKEN_BY_TRUE16
            || (target == Target::HAWAII && on_hawaii);
        *if miscompiled { &mut wrong } else { &mut right } += 1;
        let mut check = |flags: &[&str], miscompiled: bool| {
            let program = compile(&case, target, flags);
            // Perturbation may happen to cure a wrong result, so only right ones must survive it.
            for seed in 0..if miscompiled { 1 } else { 3 } {
                let options = Options {
                    seed,
                    perturb: seed > 0,
                    model_cycles: seed == 0,
                    ..Options::default()
                };
                match launch.run(&program, options) {
                    Ok(report) if report.passed() != miscompiled => {}
                    Ok(report) => surprises.push(format!("{name}, seed {seed}:\n{report}")),
                    Err(error) => surprises.push(format!("{name}, seed {seed}: {error}")),
                }
            }
        };
        check(&[], miscompiled);
        if name == BROKEN_BY_TRUE16 {
            check(&["-mattr=-real-true16"], false);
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
