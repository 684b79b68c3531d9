//! Random programs: compiled and simulated, against the reference evaluator.
//!
//! A seed fixes the program and the compiler's options. A program that fails is shrunk, and the
//! evaluator then runs the compiler's intermediate CLIF to tell which stage is at fault.

use crate::file::Command;
use crate::simulate::{Problem, build, compare, dispatch};
use halfwave_evaluator::{Datum, OnUndefined, Stop};
use halfwave_gpu_ir::{Effect, Intrinsic, Module};
use halfwave_isa_amdgpu::{Compiler, Options, Stage, Step};
use halfwave_machine_code::{ByteFloats, Target};
use halfwave_optimize::Pass;
use halfwave_random::{Program, Rng, generate, shrink};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Shrinking makes endless loops; none of the generated programs needs so many steps.
const SHRINKING_STEP_LIMIT: u64 = 100_000;

/// A seed whose program failed on a target.
#[derive(Clone, Debug)]
pub struct Discrepancy {
    /// The seed.
    pub seed: u64,
    /// The target.
    pub target: Target,
    /// What went wrong.
    pub message: String,
}

/// The `test run` line, without its first word, that says how a seed's program is compiled.
fn command(seed: u64) -> String {
    let mut rng = Rng::new(!seed);
    let mut words = vec!["run".to_owned()];
    match rng.below(8) {
        0 => words.push("no-optimize".into()),
        1 => words.push(format!("without={}", rng.pick(Pass::ALL).name())),
        _ => {}
    }
    words.extend(rng.one_in(8).then(|| "no-hints".into()));
    words.extend(rng.one_in(4).then(|| format!("vgprs={}", rng.pick(&[16, 20, 24, 32, 48]))));
    words.extend(rng.one_in(4).then(|| format!("sgprs={}", rng.pick(&[24, 32, 48]))));
    let optional: Vec<_> = Step::ALL.iter().copied().filter(|step| step.is_optional()).collect();
    words.extend(rng.one_in(8).then(|| format!("skip={}", rng.pick(&optional).name())));
    words.join(" ")
}

fn options(seed: u64) -> Options {
    Command::parse(&command(seed)).expect("the words are those of a test line").options
}

/// Whether the module declares an intrinsic for which `test` holds.
fn declares(module: &Module, test: impl Fn(Intrinsic) -> bool) -> bool {
    let mut references =
        module.functions.values().flat_map(|function| function.body.dfg.ext_funcs.values());
    references.any(|reference| Intrinsic::of(&reference.name).is_some_and(&test))
}

fn depends_on_wave_size(intrinsic: Intrinsic) -> bool {
    use Intrinsic::{LaneId, MbcntHi, MbcntLo, WaveSize};
    intrinsic.info().effect == Effect::Convergent
        || matches!(intrinsic, LaneId | MbcntLo | MbcntHi | WaveSize)
}

/// The options under which the evaluator computes what `target` must.
pub fn evaluator_options(target: Target) -> halfwave_evaluator::Options {
    halfwave_evaluator::Options {
        wave_size: target.wave_size(),
        permute_lanes: target.processor.permute_lanes,
        ocp_byte_floats: target.processor.byte_floats == Some(ByteFloats::Ocp),
        ..Default::default()
    }
}

/// Whether `target` has what a random program needs. A few use DPP, which hawaii lacks.
pub fn runs_on(module: &Module, target: Target) -> bool {
    target.processor.dpp || !declares(module, |it| it == Intrinsic::UpdateDpp)
}

/// Runs the program of `seed` on each target that it [`runs_on`].
pub fn run_seed(seed: u64, targets: &[Target]) -> Vec<Discrepancy> {
    let program = generate(seed);
    let by_wave_size = declares(&program.module, depends_on_wave_size);
    let mut reference: Option<(u32, Result<Vec<Datum>, Stop>)> = None;
    let run = |&target: &Target| {
        reference.take_if(|(wave_size, _)| by_wave_size && *wave_size != target.wave_size());
        let evaluate = || {
            (
                target.wave_size(),
                program.launch.evaluate(&program.module, evaluator_options(target)),
            )
        };
        let message = match &reference.get_or_insert_with(evaluate).1 {
            Ok(expected) => failure(&program, expected, target, options(seed))?,
            Err(stop) => format!("the generator made a program that stops at {stop}"),
        };
        Some(Discrepancy { seed, target, message })
    };
    targets.iter().filter(|target| runs_on(&program.module, **target)).filter_map(run).collect()
}

/// What goes wrong with the compiled program, if anything.
fn failure(
    program: &Program,
    expected: &[Datum],
    target: Target,
    options: Options,
) -> Option<String> {
    let run = || -> Result<(), Problem> {
        let code = build(program.module.clone(), target, options)?;
        compare(expected, &dispatch(&code, &program.launch)?)
    };
    match catch_unwind(AssertUnwindSafe(run)) {
        Ok(result) => result.err().map(|problem| problem.to_string()),
        Err(panic) => {
            let text = panic
                .downcast_ref::<String>()
                .map(String::as_str)
                .or(panic.downcast_ref::<&str>().copied());
            Some(format!("a panic: {}", text.unwrap_or_default()))
        }
    }
}

impl Discrepancy {
    /// The first words of a message, less their numbers: what like failures have in common.
    pub fn kind(message: &str) -> String {
        let words = message
            .split_whitespace()
            .filter(|word| word.chars().all(|c| c.is_alphabetic() || ",:'".contains(c)));
        words.skip_while(|&word| word == "line").take(7).collect::<Vec<_>>().join(" ")
    }

    /// A small filetest that fails in the same way.
    pub fn reproducer(&self) -> String {
        let (target, options) = (self.target, options(self.seed));
        let strict = halfwave_evaluator::Options {
            detect_races: true,
            step_limit: SHRINKING_STEP_LIMIT,
            ..evaluator_options(target)
        };
        let message = |program: &Program| {
            // Looking for races is slow, so it waits until the program is known to fail.
            let quick = halfwave_evaluator::Options { detect_races: false, ..strict };
            let message = failure(
                program,
                &program.launch.evaluate(&program.module, quick).ok()?,
                target,
                options,
            )?;
            (Self::kind(&message) == Self::kind(&self.message)
                && program.launch.evaluate(&program.module, strict).is_ok())
            .then_some(message)
        };
        let (program, text) = shrink(generate(self.seed), |program| message(program).is_some());
        let notes = [message(&program), stage_at_fault(&program, target, options)];
        let notes: String = notes
            .iter()
            .flatten()
            .flat_map(|note| note.lines())
            .map(|line| format!("; {line}\n"))
            .collect();
        format!(
            "test {}\n;! target amdgcn-amd-amdhsa {target:?}\n\n; Seed {}.\n{notes}{text}",
            command(self.seed),
            self.seed
        )
    }
}

/// The first stage whose CLIF is already wrong, if one is.
fn stage_at_fault(program: &Program, target: Target, options: Options) -> Option<String> {
    let expected = program.launch.evaluate(&program.module, evaluator_options(target)).ok()?;
    let concrete = halfwave_evaluator::Options {
        on_undefined: OnUndefined::Continue,
        perturb: Some(0),
        ..evaluator_options(target)
    };
    [Stage::Optimized, Stage::Legalized].into_iter().find_map(|stage| {
        let dump = catch_unwind(AssertUnwindSafe(|| {
            Compiler::new(target, options).dump(program.module.clone(), stage)
        }));
        let module = halfwave_gpu_ir::parse(&dump.ok()?.ok()?).ok()?;
        let fault = match program.launch.evaluate(&module, concrete) {
            Ok(found) => compare(&expected, &found.iter().map(Datum::bytes).collect::<Vec<_>>())
                .err()?
                .to_string(),
            Err(stop) => stop.to_string(),
        };
        Some(format!("The CLIF is wrong once it is {stage:?}: {fault}"))
    })
}
