//! Proves the simulator on code that halfwave had no part in: every runnable case of the corpus,
//! compiled by `llc-22 -O2`, must give its expected results, except where LLVM is known to be wrong.

use std::fs;
use std::path::Path;

use halfwave_machine_code::Target;
use halfwave_simulator::launch::{Launch, Report};
use halfwave_simulator::{Error, Options, Program};
use halfwave_test_support::llvm::{Triple, code_object, link, llc, pipe_cached};
use halfwave_test_support::{corpus, test_each_target};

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

fn compile(source: &Path, target: Target, more_flags: &[&str]) -> Program {
    let object = pipe_cached(llc(Triple::Hsa, target).args(more_flags), fs::read(source).unwrap());
    Program::load(&link(&object.unwrap()).unwrap()).unwrap()
}

fn prove(target: Target) {
    let (mut right, mut wrong, mut surprises) = (0, 0, Vec::new());
    for source in corpus::sources(&corpus::RUNNABLE) {
        let case = source.parent().unwrap();
        let name = case.file_name().unwrap().to_str().unwrap();
        let launch = Launch::read(&case.join("launch.json")).unwrap();
        if !launch.holds_on(target) {
            continue;
        }
        let on_hawaii = TRUNCATED_ON_HAWAII.contains(&name) || name == UNROUNDED_ON_HAWAII;
        let miscompiled = MISCOMPILED.contains(&name)
            || name == BROKEN_BY_TRUE16
            || (target == Target::HAWAII && on_hawaii);
        *if miscompiled { &mut wrong } else { &mut right } += 1;
        let mut check = |flags: &[&str], miscompiled: bool| {
            let program = compile(&source, target, flags);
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

/// Runs `ir` as the kernel `k(out)`, in one work-item.
fn launch(ir: &str) -> Result<Report, Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let grid = r#""kernel": "k", "workgroups": [1, 1, 1], "workgroup_size": [1, 1, 1]"#;
    fs::write(&file, format!(r#"{{{grid}, "args": [{{"zeros": 4}}]}}"#)).unwrap();
    let program = Program::load(&code_object(ir, Target::GFX900).unwrap())?;
    Launch::read(file.path()).unwrap().run(&program, Options::default())
}

#[test]
fn the_unused_hidden_arguments_of_version_4_take_no_value() {
    let ir = r#"
        define amdgpu_kernel void @k(ptr addrspace(1) %out) {
          %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
          %offset = load i32, ptr addrspace(4) %hidden
          store i32 %offset, ptr addrspace(1) %out
          ret void
        }
        !llvm.module.flags = !{!0}
        !0 = !{i32 1, !"amdhsa_code_object_version", i32 400}"#;
    assert_eq!(launch(ir).unwrap().stats.waves, 1);
}

#[test]
fn a_symbol_that_is_not_defined_is_refused() {
    let ir = "
        @elsewhere = external addrspace(1) global i32
        define amdgpu_kernel void @k(ptr addrspace(1) %out) {
          %value = load i32, ptr addrspace(1) @elsewhere
          store i32 %value, ptr addrspace(1) %out
          ret void
        }";
    let cause = "it uses `elsewhere`, which it does not define";
    assert_eq!(launch(ir).unwrap_err(), Error::Load(cause.into()));
}

test_each_target!(prove);
