//! The intrinsics that stand for one instruction, from LLVM IR to the simulator, against the
//! reference evaluator.
//!
//! With `--include-ignored`, llc's code runs too, which holds the simulator and the evaluator to
//! LLVM's choice of operands and fields, and LLVM's hazard recogniser reads ours. That needs LLVM 22
//! and the corpus.

mod kernel;

use halfwave_evaluator::Grid;
use halfwave_filetests::differential::evaluator_options;
use halfwave_filetests::simulate::{build, dispatch};
use halfwave_isa_amdgpu::{Compiler, Options};
use halfwave_llvm_import::import;
use halfwave_machine_code::Target;
use halfwave_random::{Argument, Launch};
use halfwave_simulator::Program;
use halfwave_test_support::{llvm, llvm_hazards};
use kernel::Call;
use libtest_mimic::{Arguments, Failed, Trial};
use std::collections::BTreeMap;

struct Case {
    ir: String,
    target: Target,
    launch: Launch,
}

impl Case {
    fn new(call: &Call, target: Target) -> Self {
        let lanes = target.wave_size();
        let [input, output] = call.buffers(lanes as usize);
        let launch = Launch {
            kernel: "k".to_owned(),
            grid: Grid { workgroup_size: [lanes, 1, 1], ..Grid::default() },
            arguments: vec![
                Argument::Seeded { seed: 1, len: input },
                Argument::Buffer(vec![0; output]),
            ],
        };
        Self { ir: call.kernel(target), target, launch }
    }

    fn ours(&self) -> Result<Program, Failed> {
        Ok(build(import(&self.ir)?, self.target, Options { validate: true, ..Options::default() })?)
    }

    /// What `program` stores, which the evaluator must allow, and mostly define.
    fn results(&self, program: &Program) -> Result<Vec<u8>, Failed> {
        let options = evaluator_options(self.target);
        let expected = self.launch.evaluate(&import(&self.ir)?, options)?.remove(1);
        let found = dispatch(program, &self.launch)?.remove(1);
        if let Some(at) = expected.first_difference(&found) {
            let (byte, wanted) = (found[at], expected.slice(at..at + 1));
            return Err(format!("byte {at} is {byte:#x}, not {wanted}, in\n{}", self.ir).into());
        }
        if 4 * expected.open_bytes() > found.len() {
            return Err("the evaluator leaves too much of the result open".into());
        }
        Ok(found)
    }

    fn beside_llvm(&self) -> Result<(), Failed> {
        let theirs = Program::load(&llvm::code_object(&self.ir, self.target)?)?;
        if self.results(&theirs)? != self.results(&self.ours()?)? {
            return Err("llc's code differs where the evaluator leaves the result open".into());
        }
        Ok(())
    }
}

fn check_hazards(modules: &[String], target: Target) -> Result<(), Failed> {
    let mut compiler = Compiler::new(target, Options::default());
    let assemble = |ir: &String| Ok(compiler.compile(import(ir)?)?.assembly());
    let assemblies = modules.iter().map(assemble).collect::<Result<Vec<_>, Failed>>()?;
    let findings = llvm_hazards(&assemblies, target)?.concat();
    if findings.is_empty() { Ok(()) } else { Err(findings.join("\n").into()) }
}

fn main() -> std::process::ExitCode {
    let (mut targets, mut trials) = (Vec::<Target>::new(), Vec::new());
    let mut modules = BTreeMap::new();
    for (line, number) in include_str!("calls.txt").lines().zip(1..) {
        if let Some(names) = line.strip_prefix('[').and_then(|line| line.strip_suffix(']')) {
            targets = names.split(' ').map(|name| name.parse().unwrap()).collect();
        } else if !line.is_empty() && !line.starts_with('#') {
            let llc_is_wrong = line.starts_with("! ");
            let call = Call::parse(line.trim_start_matches("! "));
            for &target in &targets {
                let name = format!("{}:{number}::{}", call.name, target.full_name());
                let [alone, beside] = [(); 2].map(|()| Case::new(&call, target));
                modules
                    .entry(target.full_name())
                    .or_insert((target, Vec::new()))
                    .1
                    .push(alone.ir.clone());
                let with_llvm =
                    Trial::test(format!("{name}::llvm"), move || match beside.beside_llvm() {
                        Ok(()) if llc_is_wrong => Err("llc is no longer wrong".into()),
                        Err(_) if llc_is_wrong => Ok(()),
                        outcome => outcome,
                    });
                trials.push(with_llvm.with_ignored_flag(true));
                trials.push(Trial::test(name, move || alone.results(&alone.ours()?).map(drop)));
            }
        }
    }
    for (name, (target, modules)) in modules {
        let trial =
            Trial::test(format!("hazards::{name}"), move || check_hazards(&modules, target));
        trials.push(trial.with_ignored_flag(true));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
