//! The corpus in `../shared`, on each target: Cranelift's run tests, the runnable kernels, the
//! booleans-to-bf16 matrix, and LLVM 22's opinion of all the code.

mod booleans;
mod llvm;

use halfwave_filetests::differential::runs_on;
use halfwave_filetests::simulate::{build, simulator_options};
use halfwave_filetests::{Settings, find, run_file};
use halfwave_gpu_ir::{Linkage, Module};
use halfwave_isa_amdgpu::{Options, Passes};
use halfwave_machine_code::{Processor, Target};
use halfwave_random::generate;
use halfwave_simulator::launch::Launch;
use halfwave_test_support::corpus;
use libtest_mimic::{Arguments, Failed, Trial};
use std::path::{Path, PathBuf};

type Check = fn(&Path, Target) -> Result<(), Failed>;

fn read(path: &Path) -> Result<Module, Failed> {
    let text = std::fs::read_to_string(path)?;
    let is_clif = path.extension().is_some_and(|extension| extension == "clif");
    Ok(if is_clif { halfwave_gpu_ir::parse(&text)? } else { halfwave_llvm_import::import(&text)? })
}

fn options() -> Options {
    Options { validate: true, ..Options::default() }
}

/// The run lines that no correct compiler need pass, by file and by a part of each line.
const FAULTY_LINES: [(&str, &str); 2] = [
    // Cranelift's interpreter converts 2^128 - 2^104 through `i128`, and so expects 2^127 - 1.
    ("i128-conversion.clif", "(0x1.fffffep127) == 170141183460469231731687303715884105727"),
    // The function writes past its stack slot.
    ("i128-load-store.clif", "; run: %i128_stack_store_load_inst_offset("),
];

fn run_lines(path: &Path, target: Target) -> Result<(), Failed> {
    let settings = Settings { target: Some(target), ..Settings::default() };
    let mut failures = run_file(path, &settings)?.failures;
    if let Some((_, faulty)) = FAULTY_LINES.iter().find(|(name, _)| path.ends_with(name)) {
        assert!(!failures.is_empty(), "the file is no longer faulty");
        let text = std::fs::read_to_string(path)?;
        let lines = text.lines().map(|line| if line.contains(faulty) { "" } else { line });
        let mended = tempfile::NamedTempFile::with_suffix(".clif")?;
        std::fs::write(&mended, lines.collect::<Vec<_>>().join("\n"))?;
        failures = run_file(mended.path(), &settings)?.failures;
    }
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\n").into()) }
}

fn launch_beside(path: &Path) -> Result<Launch, Failed> {
    Ok(Launch::read(&path.with_file_name("launch.json"))?)
}

fn run_kernel(path: &Path, target: Target) -> Result<(), Failed> {
    let (launch, module) = (launch_beside(path)?, read(path)?);
    let unoptimized = Options { passes: Passes::NONE, hints: false, ..options() };
    let spilling = Options { vgpr_limit: Some(32), sgpr_limit: Some(32), ..options() };
    for options in [options(), unoptimized, spilling] {
        let watched = halfwave_simulator::Options { sanitize: true, ..simulator_options() };
        let report = launch.run(&build(module.clone(), target, options)?, watched)?;
        if let Some(warning) = report.warnings.first() {
            return Err(format!("with {options:?}: {warning}").into());
        }
        if !report.passed() || report.compared == 0 {
            return Err(format!("with {options:?}: {report}").into());
        }
    }
    Ok(())
}

/// The functions of a folder of run tests as one module, since LLVM's tools are slow to start.
fn run_tests_in(folder: &Path) -> Result<Module, Failed> {
    let mut text = String::new();
    for (number, path) in find(&[folder.into()])?.iter().enumerate() {
        let file = std::fs::read_to_string(path)?;
        let functions = file.lines().skip_while(|line| !line.starts_with("function"));
        text.extend(functions.map(|line| line.replace('%', &format!("%f{number}_")) + "\n"));
    }
    let mut module = halfwave_gpu_ir::parse(&text)?;
    // Results of over 32 registers are refused unless the function is inlined, as run tests do.
    for function in module.functions.values_mut() {
        let results = function.body.signature.returns.iter();
        if results.map(|result| result.value_type.bytes().div_ceil(4)).sum::<u32>() > 32 {
            function.linkage = Linkage::Internal;
        }
    }
    Ok(module)
}

/// The primary targets that a launch holds on, and two other processors, which take turns.
fn targets(launch: Option<&Launch>, turn: usize) -> Vec<Target> {
    let others = Processor::ALL.map(Target::new).into_iter();
    let others = others.filter(|other| !Target::PRIMARY.contains(other)).cycle();
    let targets = Target::PRIMARY.into_iter().chain(others.skip(2 * turn).take(2));
    targets.filter(|&target| launch.is_none_or(|launch| launch.holds_on(target))).collect()
}

/// Each file in `places` with each of its targets, and the file's name in the corpus.
fn files(places: &[&str]) -> Result<Vec<(Target, String, PathBuf)>, Failed> {
    let (paths, mut files) =
        (find(&places.iter().map(corpus::path).collect::<Vec<_>>())?, Vec::new());
    // `raw.ll` is a front end's spelling of the `kernel.ll` beside it.
    for (turn, path) in paths.iter().filter(|path| !path.ends_with("raw.ll")).enumerate() {
        let launch = path.ends_with("kernel.ll").then(|| launch_beside(path)).transpose()?;
        let name = path.strip_prefix(corpus::path(""))?.display().to_string();
        files.extend(
            targets(launch.as_ref(), turn).into_iter().map(|it| (it, name.clone(), path.clone())),
        );
    }
    Ok(files)
}

/// A module whose code LLVM is asked about.
#[derive(Clone)]
enum Subject {
    File(PathBuf),
    RunTests(PathBuf),
    Random(u64),
}

impl Subject {
    fn module(&self) -> Result<Module, Failed> {
        match self {
            Self::File(path) => read(path),
            Self::RunTests(folder) => run_tests_in(folder),
            Self::Random(seed) => Ok(generate(*seed).module),
        }
    }

    fn all() -> Result<Vec<(Target, String, Self)>, Failed> {
        let files = files(&[corpus::RUNNABLE, corpus::MODULES].concat())?.into_iter();
        let mut all =
            Vec::from_iter(files.map(|(target, name, path)| (target, name, Self::File(path))));
        for target in Target::PRIMARY {
            for name in ["scalar", "simd", "i128"].map(|it| format!("cranelift-runtests/{it}")) {
                all.push((target, name.clone(), Self::RunTests(corpus::path(&name))));
            }
            let seeds = (0..).filter(|&seed| runs_on(&generate(seed).module, target)).take(20);
            all.extend(seeds.map(|seed| (target, format!("random/{seed}"), Self::Random(seed))));
        }
        Ok(all)
    }
}

fn main() -> Result<std::process::ExitCode, Failed> {
    let groups: [(&str, &[&str], Check); 3] = [
        ("run", &["cranelift-runtests"], run_lines),
        ("launch", &corpus::RUNNABLE, run_kernel),
        ("booleans", &["mission/i1-to-bf16.ll"], booleans::check),
    ];
    let (mut trials, subjects) = (Vec::new(), Subject::all()?);
    let mut recognised = Vec::new();
    for &(target, ..) in subjects.iter().filter(|it| llvm::has_recogniser(it.0)) {
        if !recognised.contains(&target) {
            recognised.push(target);
        }
    }
    for target in recognised {
        let own = Vec::from_iter(subjects.iter().filter(|it| it.0 == target).cloned());
        trials.push(Trial::test(format!("hazards::{target:?}"), move || {
            let modules = own.into_iter().map(|(_, name, subject)| Ok((name, subject.module()?)));
            llvm::check_hazards(modules.collect::<Result<_, Failed>>()?, target)
        }));
    }
    for (target, name, subject) in subjects {
        let check = move || llvm::check(subject.module()?, target);
        trials.push(Trial::test(format!("llvm::{target:?}::{name}"), check));
    }
    for (group, places, check) in groups {
        for (target, name, path) in files(places)? {
            trials.push(Trial::test(format!("{group}::{target:?}::{name}"), move || {
                check(&path, target)
            }));
        }
    }
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}
