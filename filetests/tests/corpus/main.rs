//! The corpus in `../shared`, on each target: Cranelift's run tests, the runnable kernels, the
//! booleans-to-bf16 matrix, and LLVM 22's opinion of all the code.

mod booleans;
mod llvm;

use halfwave_filetests::simulate::{build, simulator_options};
use halfwave_filetests::{Settings, find, run_file};
use halfwave_gpu_ir::Module;
use halfwave_isa_amdgpu::Options;
use halfwave_machine_code::Target;
use halfwave_simulator::launch::Launch;
use libtest_mimic::{Arguments, Failed, Trial};
use std::path::{Path, PathBuf};

type Check = fn(&Path, Target) -> Result<(), Failed>;

fn shared() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared")
}

fn read(path: &Path) -> Result<Module, Failed> {
    let text = std::fs::read_to_string(path)?;
    let is_clif = path.extension().is_some_and(|extension| extension == "clif");
    Ok(if is_clif { halfwave_gpu_ir::parse(&text)? } else { halfwave_llvm_import::import(&text)? })
}

fn options() -> Options {
    Options { validate: true, ..Options::default() }
}

/// The functions whose run lines no correct compiler need pass.
const FAULTY_RUN_TESTS: [&str; 4] = [
    // Cranelift's interpreter converts 2^128 - 2^104 through `i128`, and so expects 2^127 - 1.
    "%fcvt_to_uint_i128",
    "%fcvt_to_uint_sat_i128",
    // It expects the same where the conversion traps.
    "%fcvt_to_sint_i128",
    // It writes past its stack slot.
    "%i128_stack_store_load_inst_offset",
];

fn run_lines(path: &Path, target: Target) -> Result<(), Failed> {
    let mut failures =
        run_file(path, &Settings { target: Some(target), ..Settings::default() })?.failures;
    failures
        .retain(|failure| !failure.split([' ', '(']).any(|word| FAULTY_RUN_TESTS.contains(&word)));
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\n").into()) }
}

fn launch_beside(path: &Path) -> Result<Launch, Failed> {
    Ok(Launch::read(&path.with_file_name("launch.json"))?)
}

fn run_kernel(path: &Path, target: Target) -> Result<(), Failed> {
    let report =
        launch_beside(path)?.run(&build(read(path)?, target, options())?, simulator_options())?;
    if report.passed() { Ok(()) } else { Err(report.into()) }
}

fn main() -> Result<std::process::ExitCode, Failed> {
    let corpus = shared().join("corpus");
    let groups: [(&str, &[&str], Check); 4] = [
        ("run", &["cranelift-runtests"], run_lines),
        ("launch", &["kernels", "pitfalls"], run_kernel),
        ("booleans", &["mission/i1-to-bf16.ll"], booleans::check),
        (
            "llvm",
            &["kernels", "pitfalls", "mission", "llvm-tests", "cranelift-runtests"],
            llvm::check,
        ),
    ];
    let mut trials = Vec::new();
    for (group, places, check) in groups {
        let paths = find(&places.iter().map(|place| corpus.join(place)).collect::<Vec<_>>())?;
        // `raw.ll` is a front end's spelling of the `kernel.ll` beside it.
        for path in paths.iter().filter(|path| !path.ends_with("raw.ll")) {
            let launch = path.ends_with("kernel.ll").then(|| launch_beside(path)).transpose()?;
            for target in Target::PRIMARY
                .into_iter()
                .filter(|&target| launch.as_ref().is_none_or(|launch| launch.allows(target)))
            {
                let (name, path) = (
                    format!("{group}::{target}::{}", path.strip_prefix(&corpus)?.display()),
                    path.clone(),
                );
                trials.push(Trial::test(name, move || check(&path, target)));
            }
        }
    }
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}
