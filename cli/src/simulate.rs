//! `halfwave run` and `halfwave check`.

use std::fmt::Display;
use std::path::Path;

use halfwave_hip::Gpu;
use halfwave_isa_amdgpu::{Steps, check_requirements};
use halfwave_machine_code::object::CodeObject;
use halfwave_machine_code::{Processor, Target, WaveSize};
use halfwave_simulator::check::check as check_object;
use halfwave_simulator::launch::Launch;
use halfwave_simulator::{Machine, Options, Printed, Program};

use crate::arguments::{Run, Sanitize};
use crate::failure::Failure;
use crate::files;
use crate::source::Source;

const ELF_MAGIC: &[u8] = b"\x7fELF";

pub fn run(arguments: &Run) -> Result<(), Failure> {
    let (input, bytes) = (files::name(&arguments.input), files::read(&arguments.input)?);
    let launch = Launch::read(&arguments.launch).map_err(Failure::new)?;
    let gpu = arguments.device.then(Gpu::open).transpose().map_err(Failure::new)?;
    let sanitize = arguments.sanitize != Sanitize::Off;
    let is_foreign = bytes.starts_with(ELF_MAGIC);
    let elf = if is_foreign {
        if !arguments.link.is_empty() {
            let failure = Failure::in_file(input, "nothing can be linked into a code object");
            return Err(failure.with_help("leave out --link"));
        }
        bytes
    } else {
        let source = Source::new(input, bytes, &arguments.link)?;
        let chosen = arguments.target.or(gpu.as_ref().map(|gpu| gpu.target));
        let target = chosen.map_or_else(|| default_target(&source, &launch), Ok)?;
        let target = arguments.tuning.target(target);
        let module = source.parse(target)?;
        require_allowed(&launch, target, &arguments.launch)?;
        // Faults and warnings name lines.
        let tuning = arguments.tuning.with_line_table();
        let compiled = tuning.compiler(target, Steps::NONE, launch.dynamic_lds()).compile(module);
        compiled.map_err(|error| source.refusal(&error))?.code_object().to_vec()
    };
    let program = Program::load(&elf).map_err(|error| Failure::in_file(input, error))?;
    let target = program.target();
    if let Some(asked) = arguments.target.filter(|asked| asked.name() != target.name()) {
        let message = format_args!("the code is for {}, not {}", target.name(), asked.name());
        return Err(Failure::in_file(input, message).with_help("leave out --target"));
    }
    require_allowed(&launch, target, &arguments.launch)?;
    // Other compilers cannot be held to rules that LLVM lacks, but halfwave's own code is.
    let (warnings, errors): (Vec<_>, Vec<_>) = check_object(program.code_object())
        .into_iter()
        .partition(|finding| is_foreign && finding.beyond_llvm);
    files::print_to_stderr(&lines("warning: ", &warnings));
    files::print(lines("", &errors))?;
    let Run { seed, perturb, cycles: model_cycles, streaming, .. } = *arguments;
    let options =
        Options { seed, perturb, model_cycles, streaming, sanitize, ..Options::default() };
    let mut before_error = Printed::default();
    let mut machine: Box<dyn Machine> = match gpu {
        Some(gpu) => Box::new(gpu.load(&elf).map_err(Failure::new)?),
        None => Box::new(launch.simulator(&program, options).map_err(Failure::new)?),
    };
    let mut saved = Ok(());
    let outcome = launch.run_on(&mut *machine, &mut before_error, |index, buffer| {
        if let Some(folder) = arguments.save.as_ref().filter(|_| saved.is_ok()) {
            saved = save(folder, index, buffer);
        }
    });
    let printed = outcome.as_ref().map_or(&before_error, |report| &report.printed);
    files::print(&printed.stdout)?;
    files::print_to_stderr(&printed.stderr);
    let bugs = outcome.as_ref().map_or_else(|_| machine.take_warnings(), |it| it.warnings.clone());
    let denies = arguments.sanitize == Sanitize::Deny && !bugs.is_empty();
    files::print_to_stderr(&lines(if denies { "error: " } else { "warning: " }, &bugs));
    let report = outcome.map_err(Failure::new)?;
    files::print(format!("{} on {}: {report}\n", launch.kernel().escape_debug(), target.name()))?;
    saved.and(Failure::unless(report.passed() && errors.is_empty() && !denies))
}

fn save(folder: &Path, index: usize, buffer: &[u8]) -> Result<(), Failure> {
    std::fs::create_dir_all(folder).map_err(|error| Failure::in_file(folder, error))?;
    files::replace(&folder.join(format!("arg{index}.bin")), buffer)
}

fn default_target(source: &Source, launch: &Launch) -> Result<Target, Failure> {
    let usual = [Target::GFX1100].into_iter().chain(Processor::ALL.map(Target::new));
    let first = usual.clone().find(|&target| launch.allows(target)).unwrap_or(Target::GFX1100);
    let module = source.parse(first)?;
    let named = module.targets.iter().filter_map(|name| name.parse().ok());
    // What is linked depends on the target.
    let suits = |&target: &Target| {
        source.parse(target).is_ok_and(|module| check_requirements(&module, target).is_ok())
    };
    let in_either_size = |target| [target, Target { wave: WaveSize::Wave64, ..target }];
    let candidates = named.flat_map(in_either_size).chain(usual);
    let mut allowed = candidates.filter(|&target| launch.allows(target));
    Ok(allowed.clone().find(suits).or(allowed.next()).unwrap_or(first))
}

fn require_allowed(launch: &Launch, target: Target, path: &Path) -> Result<(), Failure> {
    if launch.allows(target) {
        return Ok(());
    }
    let message = format_args!("the launch is not meant for {}", target.name());
    Err(Failure::in_file(path, message).with_help("choose one of its \"targets\""))
}

pub fn check(path: &Path, wave64: bool) -> Result<(), Failure> {
    let mut object = CodeObject::parse(&files::read(path)?)
        .map_err(|error| Failure::in_file(files::name(path), error))?;
    if wave64 {
        object.target.wave = WaveSize::Wave64;
    }
    let findings = check_object(&object);
    files::print(lines("", &findings))?;
    let count = |number: usize, noun: &str| {
        format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
    };
    let functions = count(object.functions().count(), "function");
    files::print(format!(
        "{} in {functions} for {}\n",
        count(findings.len(), "finding"),
        object.target.name()
    ))?;
    Failure::unless(findings.is_empty())
}

fn lines(prefix: &str, findings: &[impl Display]) -> String {
    findings.iter().map(|finding| format!("{prefix}{finding}\n")).collect()
}
