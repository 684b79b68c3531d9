//! Compiles what front ends print, unedited and with no `opt`, and runs it on the simulator.
//!
//! - `raw::`: Triton's and tinygrad's own text for the corpus, against its expected results.
//! - `unoptimised::`: the corpus's clang cases rebuilt at `-O0`, likewise.
//! - `production::`: Triton's production kernels, generated now, likewise.
//! - `unusual::`: the corpus's programs in `faults/refused`, likewise.
//! - `tinygrad::`: kernels rendered now by `.ci/tinygrad_kernels.py`, against LLVM's code.
//! - `language::`: `language.hip` at several levels of optimisation, against LLVM's code.
//!
//! Arguments filter the cases as in any test. Generated inputs are kept under `target/`, so that a failure can be run again with `halfwave run`.

mod tools;

use std::fs;
use std::path::{Path, PathBuf};

use halfwave_filetests::simulate::build;
use halfwave_isa_amdgpu::Passes;
use halfwave_machine_code::Target;
use halfwave_simulator::launch::Launch;
use halfwave_simulator::{Options, Program};
use halfwave_test_support::{corpus, workspace};
use libtest_mimic::{Arguments, Failed, Trial};

/// LLVM's code for this target is the reference, since it rounds wrongly on some others.
const REFERENCE: Target = Target::GFX942;
const PRODUCTION: [Target; 5] =
    [Target::GFX90A, Target::GFX942, Target::GFX950, Target::GFX1100, Target::GFX1201];

const FEWEST_TINYGRAD_KERNELS: usize = 200;

fn scratch(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("front_ends").join(name);
    fs::create_dir_all(&folder).unwrap();
    folder
}

/// The folders within `parent`, each with its name.
fn folders(parent: &Path) -> Vec<(String, PathBuf)> {
    let entries = parent.read_dir().unwrap_or_else(|error| panic!("{}: {error}", parent.display()));
    let named = |entry: fs::DirEntry| (entry.file_name().into_string().unwrap(), entry.path());
    let mut folders: Vec<_> =
        entries.map(Result::unwrap).map(named).filter(|(_, path)| path.is_dir()).collect();
    folders.sort();
    folders
}

fn run_on(
    target: Target,
    passes: Passes,
    text: &str,
    launch: &Launch,
) -> Result<(), Box<dyn std::error::Error>> {
    let module = halfwave_llvm_import::import(text)?;
    let options = halfwave_isa_amdgpu::Options { passes, validate: true, ..Default::default() };
    let report = launch.run(&build(module, target, options)?, Options::default())?;
    if report.passed() && report.compared > 0 { Ok(()) } else { Err(report.to_string().into()) }
}

/// Runs `text` on each target of `launch`, with the optimiser and without it.
fn run(text: &str, launch: &Launch) -> Result<(), Failed> {
    let mut failures = Vec::new();
    for target in Target::PRIMARY.into_iter().filter(|&target| launch.holds_on(target)) {
        for (passes, flag) in [(Passes::ALL, ""), (Passes::NONE, " --no-optimize")] {
            let error = run_on(target, passes, text, launch).err();
            failures.extend(
                error.map(|error| format!("--target {}{flag}: {error}", target.full_name())),
            );
        }
    }
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\n").into()) }
}

/// The launch in `folder`, expecting what LLVM's code for `text` gives.
fn launch_expecting_llvm(folder: &Path, text: &str) -> Result<Launch, Failed> {
    let mut launch = Launch::read(&folder.join("launch.json"))?;
    let target =
        [REFERENCE].into_iter().chain(Target::PRIMARY).find(|&target| launch.holds_on(target));
    let program = tools::llvm_code(text, target.ok_or("the launch has no target")?)?;
    launch.expect_results_of(&program, Options::default())?;
    Ok(launch)
}

fn corpus_trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for (name, folder) in folders(&corpus::path("kernels")) {
        let launch = Launch::read(&folder.join("launch.json")).unwrap();
        let source = ["kernel.cl", "kernel.hip"]
            .map(|file| folder.join(file))
            .into_iter()
            .find(|file| file.exists());
        trials.push(match source {
            None => Trial::test(format!("raw::{name}"), move || {
                run(&fs::read_to_string(folder.join("raw.ll"))?, &launch)
            }),
            Some(source) => Trial::test(format!("unoptimised::{name}"), move || {
                let source = fs::read_to_string(source)?;
                let command = source.lines().find_map(|line| line.strip_prefix("// clang "));
                let flags = command.ok_or("the source has no command")?.replace("-O2", "-O0");
                let text = tools::clang(&flags, &folder)?;
                fs::write(scratch("unoptimised").join(format!("{name}.ll")), &text)?;
                run(&text, &launch)
            }),
        });
    }
    trials
}

fn unusual_trials() -> Vec<Trial> {
    let trial = |(name, folder): (String, PathBuf)| {
        Trial::test(format!("unusual::{name}"), move || {
            let launch = Launch::read(&folder.join("launch.json"))?;
            run(&fs::read_to_string(folder.join("kernel.ll"))?, &launch)
        })
    };
    folders(&corpus::path("faults/refused")).into_iter().map(trial).collect()
}

/// A kernel that prints, or that needs more LDS than there is, has no launch.
fn production_trial(folder: &Path, target: Target) -> Result<(), Failed> {
    let (text, launch) =
        (fs::read_to_string(folder.join("kernel.ll"))?, folder.join("launch.json"));
    if launch.exists() {
        let launch = Launch::read(&launch)?;
        run_on(target, Passes::ALL, &text, &launch)?;
        let tritons = Program::load(&fs::read(folder.join("triton.hsaco"))?)?;
        let report = launch.run(&tritons, Options::default())?;
        if !report.passed() {
            return Err(format!("Triton's own code: {report}").into());
        }
    } else {
        build(halfwave_llvm_import::import(&text)?, target, Default::default())?;
    }
    Ok(())
}

fn production_trials() -> Vec<Trial> {
    let trials = PRODUCTION.into_iter().flat_map(|target| {
        let cases =
            corpus::production(target.name(), None).unwrap_or_else(|error| panic!("{error}"));
        folders(&cases).into_iter().map(move |(name, folder)| {
            let name = format!("production::{}::{name}", target.name());
            Trial::test(name, move || production_trial(&folder, target))
        })
    });
    trials.collect()
}

fn tinygrad_trials() -> Vec<Trial> {
    let cases = tools::tinygrad_cases(&workspace().join(".ci/tinygrad_kernels.py"));
    let cases = folders(&cases.unwrap_or_else(|error| panic!("{error}")));
    assert!(cases.len() >= FEWEST_TINYGRAD_KERNELS, "tinygrad gave {} kernels", cases.len());
    let trial = |(name, folder): (String, PathBuf)| {
        Trial::test(format!("tinygrad::{name}"), move || {
            let text = fs::read_to_string(folder.join("raw.ll"))?;
            run(&text, &launch_expecting_llvm(&folder, &text)?)
        })
    };
    cases.into_iter().map(trial).collect()
}

/// Each kernel of `language.hip` maps a buffer of words to another.
fn language_trial(kernel: &str, level: &str) -> Result<(), Failed> {
    const WORK_ITEMS: u32 = 192;
    let folder = scratch(&format!("language/{kernel}{level}"));
    let words =
        (1..=4 * WORK_ITEMS).map(|index| index.wrapping_mul(0x9e37_79b9).rotate_left(index));
    fs::write(folder.join("in.bin"), words.flat_map(u32::to_le_bytes).collect::<Vec<_>>())?;
    let buffer = r#"{"buffer": "in.bin", "expect": "in.bin", "type": "u32", "rtol": 0, "atol": 0}"#;
    let launch = format!(
        r#"{{"kernel": "{kernel}", "workgroups": [2, 1, 1], "workgroup_size": [{}, 1, 1], "args": [{buffer}, {buffer}]}}"#,
        WORK_ITEMS / 2
    );
    fs::write(folder.join("launch.json"), launch)?;
    let clang = |level: &str| {
        let flags = "-x hip --cuda-device-only --offload-arch=gfx900 -nogpuinc -nogpulib -std=c++20 -ffp-contract=off";
        let flags = format!("{flags} {level} -DCHOSEN={kernel} -S -emit-llvm language.hip");
        tools::clang(&flags, &workspace().join("filetests/tests/front_ends"))
    };
    let text = clang(level)?;
    fs::write(folder.join("kernel.ll"), &text)?;
    run(&text, &launch_expecting_llvm(&folder, &clang("-O1")?)?)
}

fn language_trials() -> Vec<Trial> {
    let lines = include_str!("language.hip").lines();
    let kernels = lines.filter_map(|line| line.strip_prefix("KERNEL(")?.split(')').next());
    let trials = kernels.flat_map(|kernel| {
        ["-O0", "-Os", "-O3"].map(|level| {
            Trial::test(format!("language::{kernel}{level}"), move || language_trial(kernel, level))
        })
    });
    trials.collect()
}

fn main() {
    let trials = [
        corpus_trials(),
        production_trials(),
        unusual_trials(),
        tinygrad_trials(),
        language_trials(),
    ];
    assert!(trials.iter().all(|group| !group.is_empty()), "a group of cases is missing");
    libtest_mimic::run(&Arguments::from_args(), trials.into_iter().flatten().collect()).exit();
}
